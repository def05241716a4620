//! Changes to text, which is often a small language. Its syntax is known only from the suite's examples.

use std::ops::Range;

use conformkit_schemas::samples::tokens::{self, Class, Gist};

use foldhash::{HashMap, HashSet};

use super::dice::Dice;

/// Longer examples teach little more, and make slow inputs.
const MAX_TOKENS: usize = 400;

/// What a change to text may touch.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// Only its numbers, its words and what it quotes, so that its syntax tends to stay.
    Values,
    Anything,
}

/// What the rest of an input has that a text may refer to.
pub(super) struct Surroundings<'a> {
    /// Those of members.
    pub names: Vec<&'a str>,
    /// Those of lists.
    pub lengths: Vec<usize>,
}

/// The examples of one sort of text.
#[derive(Default)]
pub(super) struct Texts {
    seen: HashSet<String>,
    /// The tokens of each.
    examples: Vec<Vec<String>>,
    /// For a token, or for the stand-in of its class: each example that has it, and the position after it.
    places: HashMap<String, Vec<(usize, usize)>>,
    /// How often each two tokens stand in a row, with all words alike and all numbers.
    pairs: HashMap<[Gist; 2], u32>,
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

/// Stands for the tokens on both sides of `position`.
fn pair_at(all: &[impl AsRef<str>], position: usize) -> [Gist; 2] {
    [position.checked_sub(1), Some(position)].map(|index| Gist::of(context(all, index, false)))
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
            *self.pairs.entry(pair_at(&all, position)).or_default() += 1;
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

    /// `text` with one change, or `None` if the one that was tried has no place in it.
    pub(super) fn changed<'a>(
        &self,
        text: &str,
        around: &dyn Fn() -> Surroundings<'a>,
        reach: Reach,
        dice: &mut Dice,
    ) -> Option<String> {
        let mut all = Vec::with_capacity(text.len().min(MAX_TOKENS));
        all.extend(tokens::split(text));
        let weights = match reach {
            Reach::Values => [0, 0, 55, 28, 0, 0, 0, 5, 12],
            Reach::Anything => [25, 6, 12, 28, 13, 3, 3, 7, 3],
        };
        let (range, new) = match dice.weighted(weights.into_iter()) {
            0 => self.splice(&all, dice)?,
            1 => self.swap_group(&all, dice)?,
            2 => self.swap_token(&all, around, reach, dice)?,
            3 => self.change_character(&all, reach, dice)?,
            4 => rearrange(&all, self.position(&all, |_| 1, dice), dice)?,
            5 => self.combine(&all, dice)?,
            6 => (0..all.len(), self.anew(text, dice)?),
            7 => {
                let at = edge(&all, dice);
                (at..at, dice.character().to_string())
            }
            _ if dice.percent(50) => change_escape(&all, dice)?,
            _ => self.add_escape(&all, dice)?,
        };
        let [start, end] =
            [range.start, range.end].map(|at| all[..at].iter().map(|it| it.len()).sum());
        Some([&text[..start], &new, &text[end..]].concat())
    }

    /// The index of a token, which is as likely as it is heavy. Half of the time, one in a rare construct is preferred.
    fn position(&self, all: &[&str], weight: impl Fn(usize) -> usize, dice: &mut Dice) -> usize {
        let rarity = |position| {
            let count = self.pairs.get(&pair_at(all, position)).copied().unwrap_or(0);
            4096 / (1 + f64::from(count).sqrt() as usize)
        };
        let rarities =
            if dice.percent(50) { Vec::from_iter((0..=all.len()).map(rarity)) } else { Vec::new() };
        let near = |at: usize| {
            rarities.iter().skip(at.saturating_sub(1)).take(4).max().copied().unwrap_or(1)
        };
        let weights = Vec::from_iter((0..all.len()).map(|at| weight(at) * near(at)));
        dice.weighted(weights.iter().copied())
    }

    /// Puts in a stretch of an example that stands between the same two tokens, so that it tends to fit.
    fn splice(&self, all: &[&str], dice: &mut Dice) -> Option<Change> {
        let (start, is_loose, keeps_balance) = (
            self.position(all, |_| 1, dice) + dice.below(2).min(all.len()),
            dice.percent(50),
            dice.percent(85),
        );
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

    fn swap_token<'a>(
        &self,
        all: &[&str],
        around: &dyn Fn() -> Surroundings<'a>,
        reach: Reach,
        dice: &mut Dice,
    ) -> Option<Change> {
        let weight = |at: usize| match Class::of(all[at]) {
            Class::Digits => 12,
            Class::Word => 4,
            Class::Mark => usize::from(reach == Reach::Anything),
        };
        let at = self.position(all, weight, dice);
        let old = *all.get(at)?;
        let new = match (Class::of(old), dice.below(10)) {
            (Class::Digits, 0) => format!("0{old}"),
            (Class::Digits, 1) => format!("{old}{}", dice.below(10)),
            (Class::Digits, 2) if at > 0 && all[at - 1] == "-" => {
                return Some((at - 1..at, String::new()));
            }
            (Class::Digits, 2) => format!("-{old}"),
            (Class::Digits, 3 | 4) if let Some(length) = dice.pick(&around().lengths) => {
                (length + dice.below(3)).saturating_sub(1).to_string()
            }
            (Class::Digits, 3..8) | (Class::Word, 0) => {
                let old = if Class::of(old) == Class::Digits { old } else { "1" };
                match dice.percent(60) {
                    true => dice.integer(old.parse().unwrap_or(0)).to_string(),
                    false => dice.number(old),
                }
            }
            (Class::Word, 1) => dice.odd_word().to_owned(),
            (Class::Word, 2..5) if let Some(name) = dice.pick(&around().names) => {
                (*name).to_owned()
            }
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

    fn change_character(&self, all: &[&str], reach: Reach, dice: &mut Dice) -> Option<Change> {
        // Most odd characters are at home only in a word or between quotes.
        let quoted = Vec::from_iter(
            tokens::groups(all).into_iter().filter(|it| ["'", "\""].contains(&all[it.start])),
        );
        let weight = |at: usize| match Class::of(all[at]) {
            _ if quoted.iter().any(|group| group.start < at && at + 1 < group.end) => 8,
            Class::Mark => usize::from(reach == Reach::Anything),
            _ => 3,
        };
        let at = self.position(all, weight, dice);
        let mut characters =
            Vec::from_iter(all.get(at).into_iter().flat_map(|token| token.chars()));
        let position = dice.below(characters.len());
        let is_quoted = quoted.iter().any(|group| group.contains(&at));
        let new = match dice.below(4) {
            1.. if reach == Reach::Values && !is_quoted => dice.alphanumeric(),
            0 => self
                .token(Class::Mark, dice)
                .filter(|_| reach == Reach::Anything || is_quoted)?
                .chars()
                .next()?,
            _ => dice.character(),
        };
        match (
            dice.weighted([34, 18, 8, 16, 6, 6, 4, 8].into_iter()),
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
            (7, _) => {
                // Some bugs spare the first of a character, or need two of it.
                characters.insert(position, new);
                characters.insert(dice.below(characters.len() + 1), new);
            }
            (_, Some(old)) => {
                drop(characters.splice(position..position, vec![old; 1 + dice.few(20)]))
            }
        }
        Some((at..all.len().min(at + 1), String::from_iter(characters)))
    }

    /// Puts in a character as an escape of a sort that the examples have.
    fn add_escape(&self, all: &[&str], dice: &mut Dice) -> Option<Change> {
        let (character, mark) = (dice.character(), ["%", "\\"][dice.below(2)]);
        // A text that has the mark already is likely to allow one more.
        self.places.get(mark).filter(|_| all.contains(&mark) || dice.percent(20))?;
        let mut escape: String = match mark {
            "%" => character.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect(),
            _ => character
                .encode_utf16(&mut [0; 2])
                .iter()
                .map(|unit| format!("\\u{unit:04x}"))
                .collect(),
        };
        if dice.percent(30) {
            escape = escape.to_ascii_uppercase().replace('U', "u");
        }
        let at = if dice.percent(50) { edge(all, dice) } else { self.position(all, |_| 1, dice) };
        Some((at..at, escape))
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

/// The start or the end of the text, or of what a group holds. Trimming and lookahead go wrong there.
fn edge(all: &[&str], dice: &mut Dice) -> usize {
    let inside = tokens::groups(all).into_iter().flat_map(|group| [group.start + 1, group.end - 1]);
    let edges = Vec::from_iter(inside.chain([0, all.len()]));
    edges[dice.below(edges.len())]
}

/// Has what looks like an escape, such as `%2e` or `\u00e9`, stand for another character.
fn change_escape(all: &[&str], dice: &mut Dice) -> Option<Change> {
    let starts = Vec::from_iter((1..all.len()).filter(|at| ["%", "\\"].contains(&all[at - 1])));
    let start = *dice.pick(&starts)?;
    let end = all.len().min(start + 2);
    let old = all[start..end].concat();
    let (letter, digits) =
        if old.starts_with('u') { (1, 4) } else { (usize::from(old.starts_with('x')), 2) };
    old.get(letter..letter + digits)
        .filter(|code| code.bytes().all(|it| it.is_ascii_hexdigit()))?;
    Some((start..end, [&old[..letter], &dice.code(digits), &old[letter + digits..]].concat()))
}

/// Removes, repeats or reorders some of its own tokens.
fn rearrange(all: &[&str], start: usize, dice: &mut Dice) -> Option<Change> {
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
