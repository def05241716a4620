//! Changes to text, which is often a small language. Its syntax is known only from the suite's examples.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use conformkit_suite::samples::tokens::{self, Class};

use super::dice::Dice;

/// Longer examples teach little more, and make slow inputs.
const MAX_TOKENS: usize = 400;

/// The examples of one sort of text.
#[derive(Default)]
pub(super) struct Texts {
    seen: HashSet<String>,
    /// The tokens of each.
    examples: Vec<Vec<String>>,
    /// For a token, or for the stand-in of its class: each example that has it, and the position after it.
    places: HashMap<String, Vec<(usize, usize)>>,
    /// Each distinct token of a class.
    vocabulary: HashMap<Class, Vec<String>>,
}

/// The token at `index`, or the empty text beyond the ends. If `is_loose`, all words are alike, and so are numbers.
fn context(all: &[impl AsRef<str>], index: Option<usize>, is_loose: bool) -> &str {
    match index.and_then(|index| all.get(index)).map_or("", AsRef::as_ref) {
        word if is_loose && Class::of(word) == Class::Word => "any word",
        digits if is_loose && Class::of(digits) == Class::Digits => "any digits",
        token => token,
    }
}

/// These tokens become that text.
type Change = (Range<usize>, String);

impl Texts {
    pub(super) fn count(&self) -> usize {
        self.examples.len()
    }

    pub(super) fn add(&mut self, text: &str) {
        let all = Vec::from_iter(tokens::split(text).take(MAX_TOKENS + 1).map(str::to_owned));
        if all.len() > MAX_TOKENS || !self.seen.insert(text.to_owned()) {
            return;
        }
        for position in 0..=all.len() {
            let [exact, loose] =
                [false, true].map(|is_loose| context(&all, position.checked_sub(1), is_loose));
            if position > 0 && !self.places.contains_key(exact) {
                self.vocabulary.entry(Class::of(exact)).or_default().push(exact.to_owned());
            }
            for key in [Some(exact), Some(loose).filter(|_| loose != exact)].into_iter().flatten() {
                self.places
                    .entry(key.to_owned())
                    .or_default()
                    .push((self.examples.len(), position));
            }
        }
        self.examples.push(all);
    }

    pub(super) fn token(&self, class: Class, dice: &mut Dice) -> Option<&str> {
        dice.pick(self.vocabulary.get(&class)?).map(String::as_str)
    }

    pub(super) fn example(&self, dice: &mut Dice) -> Option<String> {
        dice.pick(&self.examples).map(|all| all.concat())
    }

    /// `text` with one change, or `None` if the one that was tried has no place in it. `names` are words
    /// from the rest of the input, which it may refer to.
    pub(super) fn changed(&self, text: &str, names: &[&str], dice: &mut Dice) -> Option<String> {
        let all = Vec::from_iter(tokens::split(text));
        let (range, new) = match dice.weighted([26, 7, 22, 22, 11, 7, 5].into_iter()) {
            0 => self.splice(&all, dice)?,
            1 => self.swap_group(&all, dice)?,
            2 => self.swap_token(&all, names, dice)?,
            3 => self.change_character(&all, dice)?,
            4 => rearrange(&all, dice)?,
            5 => self.combine(&all, dice)?,
            _ => (0..all.len(), self.anew(text, dice)?),
        };
        Some([all[..range.start].concat(), new, all[range.end..].concat()].concat())
    }

    /// Puts in a stretch of an example that stands between the same two tokens, so that it tends to fit.
    fn splice(&self, all: &[&str], dice: &mut Dice) -> Option<Change> {
        let (start, is_loose, keeps_balance) =
            (dice.below(all.len() + 1), dice.percent(50), dice.percent(85));
        let (example, from) =
            *dice.pick(self.places.get(context(all, start.checked_sub(1), is_loose))?)?;
        let donor = &self.examples[example];
        (0..4).find_map(|_| {
            let to = from + dice.few(donor.len() - from + 1);
            let (after, imbalance) =
                (context(donor, Some(to), is_loose), tokens::imbalance(&donor[from..to]));
            let fits = |end: &usize| {
                context(all, Some(*end), is_loose) == after
                    && (!keeps_balance || tokens::imbalance(&all[start..*end]) == imbalance)
            };
            let ends = Vec::from_iter((start..=all.len().min(start + 64)).filter(fits).take(3));
            let end = *if dice.percent(60) { ends.first() } else { dice.pick(&ends) }?;
            Some((start..end, donor[from..to].concat()))
        })
    }

    /// Puts in, or beside, a group of an example that has the same brackets or quotes.
    fn swap_group(&self, all: &[&str], dice: &mut Dice) -> Option<Change> {
        let own = dice.pick(&tokens::groups(all))?.clone();
        let (example, after) = *dice.pick(self.places.get(all[own.start])?)?;
        let donor = &self.examples[example];
        let group = tokens::groups(donor).into_iter().find(|group| group.start + 1 == after)?;
        let range = if dice.percent(60) { own } else { own.end..own.end };
        Some((range, donor[group].concat()))
    }

    fn swap_token(&self, all: &[&str], names: &[&str], dice: &mut Dice) -> Option<Change> {
        let weight = |token: &&str| match Class::of(token) {
            Class::Digits => 8,
            Class::Word => 4,
            Class::Mark => 1,
        };
        let at = dice.weighted(all.iter().map(weight));
        let old = *all.get(at)?;
        let new = match (Class::of(old), dice.below(10)) {
            (Class::Digits, 0) => format!("0{old}"),
            (Class::Digits, 1..8) | (Class::Word, 0) => {
                dice.number(if Class::of(old) == Class::Digits { old } else { "1" })
            }
            (Class::Word, 1) => dice.odd_word().to_owned(),
            (Class::Word, 2..5) if !names.is_empty() => (*dice.pick(names)?).to_owned(),
            (_, 8..) => {
                // What follows the same token elsewhere, such as another keyword.
                let (example, next) =
                    *dice.pick(self.places.get(context(all, at.checked_sub(1), true))?)?;
                self.examples[example].get(next)?.clone()
            }
            (class, _) => self.token(class, dice)?.to_owned(),
        };
        Some((at..at + 1, new))
    }

    fn change_character(&self, all: &[&str], dice: &mut Dice) -> Option<Change> {
        // Most odd characters are at home only in a word or between quotes.
        let at = dice
            .weighted(all.iter().map(|token| if Class::of(token) == Class::Mark { 1 } else { 3 }));
        let mut characters =
            Vec::from_iter(all.get(at).into_iter().flat_map(|token| token.chars()));
        let position = dice.below(characters.len());
        let new = match dice.percent(25) {
            true => self.token(Class::Mark, dice)?.chars().next()?,
            false => dice.character(),
        };
        match (
            dice.weighted([40, 18, 10, 12, 8, 6, 6].into_iter()),
            characters.get(position).copied(),
        ) {
            (0, _) | (_, None) => characters.insert(dice.below(characters.len() + 1), new),
            (1, _) => characters[position] = new,
            (2, _) => drop(characters.remove(position)),
            (3, Some(old)) if old.is_ascii_lowercase() => {
                characters[position] = old.to_ascii_uppercase()
            }
            (3, Some(old)) => characters[position] = old.to_ascii_lowercase(),
            (4, Some(old)) => {
                characters[position] = char::from_u32(u32::from(old) ^ (1 + dice.below(3) as u32))?
            }
            (5, _) => characters.insert(dice.below(2) * characters.len(), ' '),
            (_, Some(old)) => {
                drop(characters.splice(position..position, vec![old; 1 + dice.few(20)]))
            }
        }
        Some((at..all.len().min(at + 1), String::from_iter(characters)))
    }

    /// Puts a whole example before it, after it or within it.
    fn combine(&self, all: &[&str], dice: &mut Dice) -> Option<Change> {
        let (other, at) = (self.example(dice)?, dice.below(all.len() + 1));
        let between =
            ["", "", " ", "\n", self.token(Class::Mark, dice).unwrap_or_default()][dice.below(5)];
        Some(match dice.below(3) {
            0 => (0..0, other + between),
            1 => (all.len()..all.len(), format!("{between}{other}")),
            _ => (at..at, other),
        })
    }

    fn anew(&self, text: &str, dice: &mut Dice) -> Option<String> {
        Some(match dice.below(8) {
            0 => String::new(),
            1 => text.to_uppercase(),
            2 => text.to_lowercase(),
            3 => dice.number("1"),
            4 => text.replace('\n', "\r\n"),
            5 => (0..=dice.below(3)).map(|_| dice.character()).collect(),
            _ => self.example(dice)?,
        })
    }
}

/// Removes, repeats or reorders some of its own tokens.
fn rearrange(all: &[&str], dice: &mut Dice) -> Option<Change> {
    let start = dice.below(all.len());
    let stretch = start..start + 1 + dice.few(all.len().checked_sub(start + 1)? + 1);
    let range = match dice.percent(40) {
        true => dice.pick(&tokens::groups(all))?.clone(),
        false => stretch,
    };
    let (own, end) = (&all[range.clone()], range.end);
    Some(match dice.below(6) {
        0 | 1 => (range, String::new()),
        2 => (end..end, own.concat().repeat(1 + dice.few(12))),
        3 => (range, [own[0], own[own.len() - 1]].concat()),
        4 => (range, [own[0], &own.concat(), own[own.len() - 1]].concat()),
        _ => {
            let other = dice.below(all.len());
            let (first, second) = (start.min(other), start.max(other));
            let between = all.get(first + 1..second)?.concat();
            (first..second + 1, [all[second], &between, all[first]].concat())
        }
    })
}
