use respcheck::internals::engine::float::{self, LongDouble, Text};

#[test]
fn a_printed_score_reads_back_equal() {
    fn law(bits: u64, digits: i32, scale: i8) -> bool {
        let decimal = f64::from(digits) * 10f64.powi(i32::from(scale) / 4);
        [f64::from_bits(bits), decimal].into_iter().filter(|score| !score.is_nan()).all(|score| {
            let text = Text::new(score);
            [float::parse(&text), float::parse_bound(&text)].map(|read| read.map(f64::to_bits))
                == [Some(score.to_bits()); 2]
        })
    }
    crate::check(law as fn(_, _, _) -> _);
}

#[test]
fn a_long_double_holds_every_64_bit_integer() {
    fn law(a: i64, b: i64) -> bool {
        let [a_read, b_read] =
            [a, b].map(|it| LongDouble::parse(it.to_string().as_bytes()).unwrap());
        let sum = i128::from(a) + i128::from(b);
        a_read.checked_add(b_read).unwrap().to_text() == sum.to_string().as_bytes()
    }
    crate::check(law as fn(_, _) -> _);
}

#[test]
fn a_long_double_prints_a_double_as_rust_does() {
    fn law(significand: u64, exponent: i8) -> bool {
        let (significand, exponent) = (significand >> 11, i32::from(exponent));
        let text = format!("{:.17}", significand as f64 * 2f64.powi(exponent));
        let read = LongDouble::parse(format!("{significand:#x}p{exponent}").as_bytes()).unwrap();
        read.to_text() == text.trim_end_matches('0').trim_end_matches('.').as_bytes()
    }
    crate::check(law as fn(_, _) -> _);
}
