//! Random characters, names and numbers of the sorts that implementations tend to get wrong.

use crate::Value;
use crate::program::tools::explore::random::Random;

const PUNCTUATION: &[u8] = b"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~";
/// Letters and digits at the ends of ranges, such as the octal or the hexadecimal digits.
const BOUNDARY_ALPHANUMERICS: &[u8] = b"0189aefgzAEFGZ";
#[rustfmt::skip]
const UNUSUAL_CHARACTERS: [char; 26] = [
    // White space and control characters.
    '\t', '\n', '\r', ' ', '\0', '\u{8}', '\u{b}', '\u{c}', '\u{1f}', '\u{7f}', '\u{80}', '\u{a0}',
    // Letters with irregular case, a combining accent, and other scripts.
    'é', 'ß', 'İ', 'Ω', '\u{301}', '٣', '中',
    // The line separator, private use, the byte order mark and a noncharacter.
    '\u{2028}', '\u{e000}', '\u{feff}', '\u{ffff}',
    // Characters that take two units in UTF-16.
    '😀', '𐐷', '\u{10ffff}',
];
#[rustfmt::skip]
const RESERVED_WORDS: [&str; 14] = [
    "null", "true", "false", "length", "size", "constructor", "__proto__", "toString", "this",
    "NaN", "e", "_", "a1", "A",
];
const SMALL_VALUES: [&str; 15] = [
    "null", "true", "false", "0", "1", "-1", "1.5", "\"\"", "\"a\"", "\"0\"", "[]", "{}", "[null]",
    "[[]]", "[0,1]",
];
/// Widths in bits at which some integer type, or the exact range of a double, ends.
const INTEGER_WIDTHS: [u32; 11] = [4, 5, 7, 8, 15, 16, 31, 32, 53, 63, 64];
/// The digits of a fraction. Fives and nines are the most common, as they test rounding.
const FRACTION_DIGITS: &[u8] = b"01234555599";

/// A small JSON value of any type.
pub(super) fn value(random: &mut Random) -> Value {
    random.one_of(&SMALL_VALUES).parse().unwrap_or_default()
}

/// A character that may have a special meaning, or need special handling.
pub(super) fn character(random: &mut Random) -> char {
    #[derive(Clone, Copy)]
    enum Sort {
        Punctuation,
        Alphanumeric,
        Unusual,
    }
    match random.weighted(&[(5, Sort::Punctuation), (1, Sort::Alphanumeric), (4, Sort::Unusual)]) {
        Sort::Punctuation => char::from(random.one_of(PUNCTUATION)),
        Sort::Alphanumeric => alphanumeric(random),
        Sort::Unusual => random.one_of(&UNUSUAL_CHARACTERS),
    }
}

pub(super) fn character_once_or_twice(random: &mut Random) -> String {
    character(random).to_string().repeat(random.one_of(&[1, 2]))
}

pub(super) fn alphanumeric(random: &mut Random) -> char {
    char::from(random.one_of(BOUNDARY_ALPHANUMERICS))
}

/// The last hexadecimal `digits` of the code of some character, as an escape would have them.
pub(super) fn character_code(digits: usize, random: &mut Random) -> String {
    let mut code = format!("{:08x}", u32::from(character(random)));
    if random.percent(30) {
        code.make_ascii_uppercase();
    }
    code.split_off(code.len() - digits)
}

/// A name that a language or a library may treat specially.
pub(super) fn reserved_word(random: &mut Random) -> &'static str {
    random.one_of(&RESERVED_WORDS)
}

/// An awkward name for a member that is called `old`.
pub(super) fn name_instead_of(old: &str, random: &mut Random) -> String {
    #[derive(Clone, Copy)]
    enum Name {
        Reserved,
        Numeric,
        Character,
        Prefixed,
        Doubled,
        Suffixed,
    }
    use Name::*;

    match random.one_of(&[Reserved, Numeric, Character, Prefixed, Doubled, Suffixed]) {
        Reserved => reserved_word(random).to_owned(),
        Numeric => random.below(12).to_string(),
        Character => character_once_or_twice(random),
        Prefixed => format!("{}{old}", character(random)),
        Doubled => format!("{old}{}{old}", character(random)),
        Suffixed => format!("{old}{}", character(random)),
    }
}

#[derive(Clone, Copy)]
enum IntegerChange {
    Step,
    Small,
    SmallNegative,
    PowerOfTwo,
    PowerOfTen,
    Moderate,
    Scale,
}

/// An integer to put in the place of `old`: a related one, a small one, or one at a boundary.
pub(super) fn integer_near(old: i128, random: &mut Random) -> i128 {
    let offset_from_power = random.one_of(&[-1, 0, 1]);
    let change = random.weighted(&[
        (18, IntegerChange::Step),
        (24, IntegerChange::Small),
        (12, IntegerChange::SmallNegative),
        (12, IntegerChange::PowerOfTwo),
        (8, IntegerChange::PowerOfTen),
        (18, IntegerChange::Moderate),
        (8, IntegerChange::Scale),
    ]);
    match change {
        IntegerChange::Step => old.saturating_add(random.one_of(&[-2, -1, 1, 2])),
        IntegerChange::Small => random.below(13) as i128,
        IntegerChange::SmallNegative => -1 - random.small_below(12) as i128,
        IntegerChange::PowerOfTwo => 2_i128.pow(random.one_of(&INTEGER_WIDTHS)) + offset_from_power,
        IntegerChange::PowerOfTen => {
            10_i128.pow(1 + random.small_below(20) as u32) + offset_from_power
        }
        IntegerChange::Moderate => {
            let limit = random.one_of(&[32, 100, 1000]);
            random.below(limit) as i128
        }
        IntegerChange::Scale => random.one_of(&[
            old.saturating_neg(),
            old.saturating_mul(2),
            old.saturating_mul(10),
            old / 10,
        ]),
    }
}

#[derive(Clone, Copy)]
enum NumberChange {
    Integer,
    Half,
    ZeroFraction,
    LongFraction,
    NegativeZero,
    Exponent,
    FlipSign,
}

/// A number to put in the place of `old`, with another value or another spelling that JSON allows.
pub(super) fn number_near(old: &str, random: &mut Random) -> String {
    let whole_digits = old.split(['.', 'e', 'E']).next().unwrap_or_default();
    let whole: i128 = whole_digits.parse().unwrap_or(0);
    let change = random.weighted(&[
        (70, NumberChange::Integer),
        (10, NumberChange::Half),
        (4, NumberChange::ZeroFraction),
        (8, NumberChange::LongFraction),
        (2, NumberChange::NegativeZero),
        (3, NumberChange::Exponent),
        (3, NumberChange::FlipSign),
    ]);
    match change {
        NumberChange::Integer => integer_near(whole, random).to_string(),
        NumberChange::Half => format!("{whole}.5"),
        NumberChange::ZeroFraction => format!("{whole}.0"),
        NumberChange::LongFraction => {
            let length = 1 + random.small_below(6);
            let fraction: String =
                (0..length).map(|_| char::from(random.one_of(FRACTION_DIGITS))).collect();
            format!("{whole}.{fraction}")
        }
        NumberChange::NegativeZero => "-0.0".to_owned(),
        NumberChange::Exponent => {
            format!("{whole}e{}", random.one_of(&["1", "-1", "+2", "21", "-7"]))
        }
        NumberChange::FlipSign => match old.strip_prefix('-') {
            Some(magnitude) => magnitude.to_owned(),
            None => format!("-{old}"),
        },
    }
}
