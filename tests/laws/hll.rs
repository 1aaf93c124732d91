use respcheck::structures::hll::{Hll, Registers};

fn sketch<'a>(elements: impl IntoIterator<Item = &'a u16>, sparse_limit: u8) -> Hll {
    let mut sketch = Hll::new();
    for element in elements {
        sketch.add(&element.to_le_bytes(), sparse_limit.into()).unwrap();
    }
    sketch
}

fn same_registers(a: &Hll, b: &Hll) -> bool {
    Registers::of(a).unwrap().ranks() == Registers::of(b).unwrap().ranks()
}

#[test]
fn order_repeats_and_encoding_change_nothing() {
    fn law(elements: Vec<u16>, limit: u8, other_limit: u8) -> bool {
        let again = sketch(elements.iter().rev().chain(&elements), other_limit);
        same_registers(&sketch(&elements, limit), &again)
    }
    crate::check(law as fn(_, _, _) -> _);
}

#[test]
fn a_merge_is_the_sketch_of_the_union() {
    fn law(a: Vec<u16>, b: Vec<u16>, limit: u8) -> bool {
        let mut merged = sketch(&a, limit);
        let mut union = Registers::of(&merged).unwrap();
        union.absorb(&sketch(&b, limit)).unwrap();
        merged.assign(&union, limit.into());
        same_registers(&merged, &sketch(a.iter().chain(&b), limit))
    }
    crate::check(law as fn(_, _, _) -> _);
}
