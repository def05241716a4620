//! Seeded choices, and the odd values that implementations tend to get wrong.

use conformkit_schemas::samples::{below, pick};
use fastrand::Rng;

const PUNCTUATION: &[u8] = b"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~";
const ODD_CHARACTERS: [char; 26] = [
    '\t',
    '\n',
    '\r',
    ' ',
    '\0',
    '\u{8}',
    '\u{b}',
    '\u{c}',
    '\u{1f}',
    '\u{7f}',
    '\u{80}',
    '\u{a0}',
    'é',
    'ß',
    'İ',
    'Ω',
    '\u{301}',
    '٣',
    '中',
    '\u{2028}',
    '\u{e000}',
    '\u{feff}',
    '\u{ffff}',
    '😀',
    '𐐷',
    '\u{10ffff}',
];
/// Names that a language, or a library, may take for its own.
const ODD_WORDS: [&str; 14] = [
    "null",
    "true",
    "false",
    "length",
    "size",
    "constructor",
    "__proto__",
    "toString",
    "this",
    "NaN",
    "e",
    "_",
    "a1",
    "A",
];

pub(super) struct Dice(pub Rng);

impl Dice {
    pub(super) fn below(&mut self, end: usize) -> usize {
        below(&mut self.0, end)
    }

    pub(super) fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub(super) fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        pick(&mut self.0, items)
    }

    /// Mostly a small number, and below `end`.
    pub(super) fn few(&mut self, end: usize) -> usize {
        let limit = 2 << self.below(5);
        self.below(end.min(limit))
    }

    /// The index of one of `weights`, each as likely as it is heavy.
    pub(super) fn weighted(&mut self, weights: impl Iterator<Item = usize> + Clone) -> usize {
        let mut left = self.below(weights.clone().sum());
        weights
            .take_while(|weight| left.checked_sub(*weight).map(|rest| left = rest).is_some())
            .count()
    }

    pub(super) fn character(&mut self) -> char {
        match self.below(10) {
            0..5 => char::from(PUNCTUATION[self.below(PUNCTUATION.len())]),
            5 => self.alphanumeric(),
            _ => ODD_CHARACTERS[self.below(ODD_CHARACTERS.len())],
        }
    }

    /// One at the end of some range, such as the octal or the hexadecimal digits.
    pub(super) fn alphanumeric(&mut self) -> char {
        char::from(b"0189aefgzAEFGZ"[self.below(14)])
    }

    /// The code of some character in so many hexadecimal digits, as escapes have it.
    pub(super) fn code(&mut self, digits: usize) -> String {
        let mut code = format!("{:08x}", u32::from(self.character()));
        if self.percent(30) {
            code.make_ascii_uppercase();
        }
        code.split_off(8 - digits)
    }

    pub(super) fn odd_word(&mut self) -> &'static str {
        ODD_WORDS[self.below(ODD_WORDS.len())]
    }

    /// A whole number near `old`, a small one, or one at the limit of some type or of so many digits.
    pub(super) fn integer(&mut self, old: i128) -> i128 {
        let nudge = self.below(3) as i128 - 1;
        match self.weighted([18, 24, 12, 12, 8, 18, 8].into_iter()) {
            0 => old.saturating_add([-2, -1, 1, 2][self.below(4)]),
            1 => self.below(13) as i128,
            2 => -1 - self.few(12) as i128,
            3 => (1 << [4, 5, 7, 8, 15, 16, 31, 32, 53, 63, 64][self.below(11)]) + nudge,
            4 => 10_i128.pow(1 + self.few(20) as u32) + nudge,
            5 => {
                let limit = [32, 100, 1000][self.below(3)];
                self.below(limit) as i128
            }
            _ => [old.saturating_neg(), old.saturating_mul(2), old.saturating_mul(10), old / 10]
                [self.below(4)],
        }
    }

    /// `old` with another value or another spelling, which JSON allows.
    pub(super) fn number(&mut self, old: &str) -> String {
        let whole =
            old.split(['.', 'e', 'E']).next().and_then(|it| it.parse().ok()).unwrap_or(0_i128);
        match self.weighted([70, 10, 4, 8, 2, 3, 3].into_iter()) {
            0 => self.integer(whole).to_string(),
            1 => format!("{whole}.5"),
            2 => format!("{whole}.0"),
            3 => {
                let digits = (0..=self.few(6)).map(|_| char::from(b"01234555599"[self.below(11)]));
                format!("{whole}.{}", String::from_iter(digits))
            }
            4 => "-0.0".to_owned(),
            5 => format!("{whole}e{}", ["1", "-1", "+2", "21", "-7"][self.below(5)]),
            _ => old.strip_prefix('-').map_or(format!("-{old}"), str::to_owned),
        }
    }
}
