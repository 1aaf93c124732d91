//! Any string is refused or read as a naive decoder reads it, and adding raises at most one register.

use respcheck::structures::hll::{DEFAULT_SPARSE_LIMIT, Hll, REGISTERS, Registers};

const DENSE_BYTES: usize = REGISTERS * 6 / 8;

pub fn check(data: &[u8]) {
    let Some((&shape, body)) = data.split_first() else { return };
    let header = |encoding: u8| [b"HYLL", &[encoding][..], &[0; 10], &[0x80]].concat();
    // Chance alone would hardly ever give the right number of registers.
    let string = match shape % 4 {
        0 => body.to_vec(),
        1 => [header(1), body.to_vec()].concat(),
        2 => [header(1), padded(body)].concat(),
        _ => [header(0), body.iter().copied().chain([0; 64]).cycle().take(DENSE_BYTES).collect()]
            .concat(),
    };
    let registers =
        |sketch: &Hll| Registers::of(sketch).ok().map(|registers| registers.ranks().to_vec());
    let before = decode(&string);
    let Ok(mut sketch) = Hll::from_bytes(string) else { return assert_eq!(before, None) };
    assert_eq!(registers(&sketch), before);
    assert_eq!(sketch.estimate().is_ok(), before.is_some());
    let added = sketch.add(data, if shape < 128 { DEFAULT_SPARSE_LIMIT } else { 32 });
    if let Some(before) = before {
        let after = decode(sketch.as_bytes()).expect("adding broke the sketch");
        assert!(before.iter().zip(&after).all(|(before, after)| before <= after));
        let raised = before.iter().zip(&after).filter(|(before, after)| before < after).count();
        assert_eq!(added.map(usize::from), Ok(raised));
    }
}

fn decode(string: &[u8]) -> Option<Vec<u8>> {
    let (header, body) = string.split_at_checked(16)?;
    let bit = |at: usize| body[at / 8] >> (at % 8) & 1;
    match header {
        [b'H', b'Y', b'L', b'L', 0, ..] if body.len() == DENSE_BYTES => Some(
            (0..REGISTERS)
                .map(|index| (0..6).map(|place| bit(index * 6 + place) << place).sum())
                .collect(),
        ),
        [b'H', b'Y', b'L', b'L', 1, ..] => {
            runs(body).filter(|registers| registers.len() == REGISTERS)
        }
        _ => None,
    }
}

fn runs(body: &[u8]) -> Option<Vec<u8>> {
    let (mut registers, mut bytes) = (Vec::new(), body.iter().map(|&byte| usize::from(byte)));
    while let Some(byte) = bytes.next().filter(|_| registers.len() <= REGISTERS) {
        let (rank, count) = match byte {
            0x00..0x40 => (0, byte),
            0x40..0x80 => (0, (byte - 0x40) * 256 + bytes.next()?),
            _ => ((byte - 0x80) / 4 + 1, byte % 4),
        };
        registers.extend(vec![rank as u8; count + 1]);
    }
    Some(registers)
}

/// The runs, and one of zeros that makes them cover every register.
fn padded(body: &[u8]) -> Vec<u8> {
    let missing = runs(body).and_then(|registers| (REGISTERS - 1).checked_sub(registers.len()));
    body.iter()
        .copied()
        .chain(missing.into_iter().flat_map(|count| (0x4000 | count as u16).to_be_bytes()))
        .collect()
}
