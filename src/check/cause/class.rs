//! Sorts arguments into the classes that bugs depend on.

/// What is special about an argument, from plainest to oddest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Plain,
    Zero,
    Negative,
    /// `*`, `$`, `>`, `+`, `-`, `~`, `=` or `#` on its own.
    Symbol(u8),
    AutoSequence,
    Exclusive,
    Fraction,
    Exponent,
    Large,
    Past31Bits,
    Past32Bits,
    Past53Bits,
    Past63Bits,
    Infinite,
    Empty,
    Pattern,
    /// Two or more `*` and nothing else.
    Stars,
    /// A number to C's parsers and not to Redis's integer grammar: `+1`, `01`, `-0`, ` 1`.
    LaxNumber,
    Hexadecimal,
    Underscored,
    NotANumber,
    Binary,
    Long,
}

/// Values past this many bytes leave the compact encodings.
const SHORT: usize = 64;

impl Class {
    /// The classes that are about a number's size.
    pub const MAGNITUDES: [Class; 5] =
        [Class::Large, Class::Past31Bits, Class::Past32Bits, Class::Past53Bits, Class::Past63Bits];

    pub fn of(argument: &[u8]) -> Class {
        match argument {
            [] => Class::Empty,
            [symbol] if b"*$>+-~=#".contains(symbol) => Class::Symbol(*symbol),
            _ if argument.iter().all(|&byte| byte == b'*') => Class::Stars,
            _ if argument.len() > SHORT => Class::Long,
            _ if argument.iter().any(|byte| !matches!(byte, b' '..=b'~')) => Class::Binary,
            [b'(', bound @ ..] => Class::of(bound).max(Class::Exclusive),
            [b'[', bound @ ..] if !bound.contains(&b']') => Class::of(bound),
            [b'#', offset @ ..] => Class::of(offset).max(Class::Symbol(b'#')),
            [ms @ .., b'-', b'*'] if argument[0].is_ascii_digit() => {
                Class::of(ms).max(Class::AutoSequence)
            }
            _ => Class::of_text(&String::from_utf8_lossy(argument)),
        }
    }

    fn of_text(text: &str) -> Class {
        let is_number = |text: &str| text.parse::<f64>().is_ok();
        let unsigned = text.trim_prefix(['+', '-']);
        match (text.parse::<i128>(), text.parse::<f64>()) {
            (Ok(integer), _) if integer.to_string() != text => Class::LaxNumber,
            (Ok(integer), _) => Class::of_integer(integer),
            (_, Ok(float)) if float.is_nan() => Class::NotANumber,
            (_, Ok(0.0)) if text.starts_with("-0") => Class::LaxNumber,
            (_, Ok(_)) if unsigned.starts_with(['i', 'I']) => Class::Infinite,
            (_, Ok(float)) if text.contains(['e', 'E']) && float.abs() < 1e9 => Class::Exponent,
            (_, Ok(float)) => Class::of_integer(float as i128).max(Class::Fraction),
            _ if is_number(text.trim()) => Class::LaxNumber,
            _ if is_number(&text.replace('_', "")) => Class::Underscored,
            _ if unsigned.to_lowercase().starts_with("0x") => Class::Hexadecimal,
            _ if text.contains(['*', '?', '[', '\\']) => Class::Pattern,
            _ => match text.split_once('-') {
                Some((ms, sequence)) if is_number(ms) && is_number(sequence) => {
                    let odd = Class::of_text(ms).max(Class::of_text(sequence));
                    if odd == Class::Zero && text != "0-0" { Class::Plain } else { odd }
                }
                _ => Class::Plain,
            },
        }
    }

    fn of_integer(integer: i128) -> Class {
        match integer.unsigned_abs() {
            0 => Class::Zero,
            _ if i64::try_from(integer).is_err() => Class::Past63Bits,
            0x20_0000_0000_0000.. => Class::Past53Bits,
            0x1_0000_0000.. => Class::Past32Bits,
            0x8000_0000.. => Class::Past31Bits,
            _ if integer < 0 => Class::Negative,
            1000.. => Class::Large,
            _ => Class::Plain,
        }
    }

    /// The trait that an argument of this class gives its request.
    pub fn name(self) -> Option<String> {
        let name = match self {
            Class::Plain => return None,
            Class::Symbol(symbol) => return Some(char::from(symbol).into()),
            Class::Zero => "zero",
            Class::Negative => "negative number",
            Class::AutoSequence => "ms-*",
            Class::Exclusive => "exclusive bound",
            Class::Fraction => "fraction",
            Class::Exponent => "exponent",
            Class::Large => "large number",
            Class::Past31Bits => "number past 31 bits",
            Class::Past32Bits => "number past 32 bits",
            Class::Past53Bits => "number past 53 bits",
            Class::Past63Bits => "number past 63 bits",
            Class::Infinite => "infinity",
            Class::Empty => "empty argument",
            Class::Pattern => "glob pattern",
            Class::Stars => "only stars",
            Class::LaxNumber => "lax number",
            Class::Hexadecimal => "hex number",
            Class::Underscored => "number with underscore",
            Class::NotANumber => "nan",
            Class::Binary => "binary argument",
            Class::Long => "long argument",
        };
        Some(name.into())
    }
}
