//! Mutations of text, which is often written in a small language.
//!
//! The syntax of that language is not known. So the text is edited token by token, with material
//! from examples in which it stands in a similar context.

use std::ops::Range;

use conformkit_schemas::samples::tokens::{self, Class};

use super::edge_values;
use super::text_examples::{MAX_TOKENS, Matching, TextExamples};
use crate::program::tools::explore::random::Random;

/// How many stretches of one example are tried for a splice.
const SPLICE_ATTEMPTS: usize = 4;
/// A splice replaces at most this many tokens.
const MAX_SPLICED_TOKENS: usize = 64;
/// The replaced tokens end at one of this many nearest places that fit.
const NEAREST_SPLICE_ENDS: usize = 3;
/// The characters that start an escape: in a URL, and in a string literal.
const ESCAPE_MARKS: [&str; 2] = ["%", "\\"];

/// What a mutation of text may touch.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::program::tools::explore) enum TextScope {
    /// Only numbers, words and what is between quotes, so that the syntax tends to stay valid.
    Values,
    Anything,
}

/// What a text may refer to in the rest of its input.
pub(super) struct Referents<'a> {
    pub member_names: Vec<&'a str>,
    pub list_lengths: Vec<usize>,
}

/// Puts `text` in the place of a range of tokens.
struct Edit {
    tokens: Range<usize>,
    text: String,
}

impl Edit {
    fn replace(tokens: Range<usize>, text: String) -> Self {
        Self { tokens, text }
    }

    fn insert(before_token: usize, text: String) -> Self {
        Self::replace(before_token..before_token, text)
    }

    fn remove(tokens: Range<usize>) -> Self {
        Self::replace(tokens, String::new())
    }
}

/// The ways of changing a text. Each has a method of [`TextMutator`].
#[derive(Clone, Copy)]
enum TextChange {
    Splice,
    SwapGroup,
    SwapToken,
    ChangeCharacter,
    Rearrange,
    AddExample,
    ReplaceAll,
    InsertAtEdge,
    Escape,
}

impl TextScope {
    /// The changes that are allowed, each with its weight.
    fn changes(self) -> &'static [(usize, TextChange)] {
        match self {
            Self::Values => &[
                (55, TextChange::SwapToken),
                (28, TextChange::ChangeCharacter),
                (5, TextChange::InsertAtEdge),
                (12, TextChange::Escape),
            ],
            Self::Anything => &[
                (25, TextChange::Splice),
                (6, TextChange::SwapGroup),
                (12, TextChange::SwapToken),
                (28, TextChange::ChangeCharacter),
                (13, TextChange::Rearrange),
                (3, TextChange::AddExample),
                (3, TextChange::ReplaceAll),
                (7, TextChange::InsertAtEdge),
                (3, TextChange::Escape),
            ],
        }
    }

    /// How likely a mark, such as an operator or a bracket, is to be changed.
    fn weight_of_mark(self) -> usize {
        match self {
            Self::Values => 0,
            Self::Anything => 1,
        }
    }
}

/// What may take the place of one token.
#[derive(Clone, Copy)]
enum TokenSwap {
    LeadingZero,
    ExtraDigit,
    FlipSign,
    /// A number near the length of a list in the input, which makes an index at its end.
    ListLength,
    Number,
    ReservedWord,
    /// The name of a member in the input.
    MemberName,
    /// Any token of the same class from the examples.
    SameClass,
    /// What follows the previous token in some example, such as another keyword.
    SameContext,
}

impl TokenSwap {
    /// The swaps for a token of this class, each with its weight.
    fn options_for(class: Class) -> &'static [(usize, Self)] {
        match class {
            Class::Digits => &[
                (1, Self::LeadingZero),
                (1, Self::ExtraDigit),
                (1, Self::FlipSign),
                (2, Self::ListLength),
                (3, Self::Number),
                (2, Self::SameContext),
            ],
            Class::Word => &[
                (1, Self::Number),
                (1, Self::ReservedWord),
                (3, Self::MemberName),
                (3, Self::SameClass),
                (2, Self::SameContext),
            ],
            Class::Mark => &[(8, Self::SameClass), (2, Self::SameContext)],
        }
    }
}

/// Makes one change to one text.
pub(super) struct TextMutator<'a, 'input> {
    text: &'a str,
    tokens: Vec<&'a str>,
    examples: &'a TextExamples,
    /// Few changes need the referents, so they are gathered only on demand.
    referents: &'a dyn Fn() -> Referents<'input>,
    scope: TextScope,
}

impl<'a, 'input> TextMutator<'a, 'input> {
    pub(super) fn new(
        text: &'a str,
        examples: &'a TextExamples,
        referents: &'a dyn Fn() -> Referents<'input>,
        scope: TextScope,
    ) -> Self {
        let mut tokens = Vec::with_capacity(text.len().min(MAX_TOKENS));
        tokens.extend(tokens::split(text));
        Self { text, tokens, examples, referents, scope }
    }

    /// The text with one change. `None` if the change that was drawn does not apply to it.
    pub(super) fn mutate(&self, random: &mut Random) -> Option<String> {
        let edit = match random.weighted(self.scope.changes()) {
            TextChange::Splice => self.splice(random)?,
            TextChange::SwapGroup => self.swap_group(random)?,
            TextChange::SwapToken => self.swap_token(random)?,
            TextChange::ChangeCharacter => self.change_character(random)?,
            TextChange::Rearrange => self.rearrange(random)?,
            TextChange::AddExample => self.add_example(random)?,
            TextChange::ReplaceAll => self.replace_all(random)?,
            TextChange::InsertAtEdge => self.insert_at_edge(random),
            TextChange::Escape if random.percent(50) => self.change_escape(random)?,
            TextChange::Escape => self.add_escape(random)?,
        };

        let before = &self.text[..self.byte_offset(edit.tokens.start)];
        let after = &self.text[self.byte_offset(edit.tokens.end)..];
        Some([before, &edit.text, after].concat())
    }

    /// Where the token with this index starts in the text.
    fn byte_offset(&self, index: usize) -> usize {
        self.tokens[..index].iter().map(|token| token.len()).sum()
    }

    /// The index of a token, each as likely as its `weight`. Half of the time, tokens in a
    /// construct that few examples have are preferred. If no token has any weight, the result is
    /// the index just past the end.
    fn pick_weighted_token(&self, weight: impl Fn(usize) -> usize, random: &mut Random) -> usize {
        let mut gap_rarities = Vec::new();
        if random.percent(50) {
            let gaps = 0..=self.tokens.len();
            gap_rarities.extend(gaps.map(|gap| self.examples.rarity_at(&self.tokens, gap)));
        }
        // A token is as rare as the rarest of the two gaps on either side of it.
        let rarity = |index: usize| {
            gap_rarities.iter().skip(index.saturating_sub(1)).take(4).max().copied().unwrap_or(1)
        };

        let weights: Vec<usize> =
            (0..self.tokens.len()).map(|index| weight(index) * rarity(index)).collect();
        random.weighted_index(weights.iter().copied())
    }

    fn pick_any_token(&self, random: &mut Random) -> usize {
        self.pick_weighted_token(|_| 1, random)
    }

    /// The start or the end of the text, or of what a pair of brackets or quotes holds. Trimming
    /// and lookahead go wrong at such places.
    fn pick_edge(&self, random: &mut Random) -> usize {
        let mut edges = Vec::new();
        for group in tokens::groups(&self.tokens) {
            edges.extend([group.start + 1, group.end - 1]);
        }
        edges.extend([0, self.tokens.len()]);
        random.one_of(&edges)
    }

    /// Replaces a stretch of tokens with a stretch of an example. Both stand between the same two
    /// tokens, so the result tends to be valid.
    fn splice(&self, random: &mut Random) -> Option<Edit> {
        let tokens = &self.tokens;
        // The stretch starts before the token that is picked, or after it.
        let start = self.pick_any_token(random) + random.below(2).min(tokens.len());
        let matching = random.weighted(&[(50, Matching::ByClass), (50, Matching::Exact)]);
        let keeps_balance = random.percent(85);
        let (donor, donor_start) =
            self.examples.pick_after(matching.key_before(tokens, start), random)?;

        for _ in 0..SPLICE_ATTEMPTS {
            let donor_end = donor_start + random.small_below(donor.len() - donor_start + 1);
            let donated = &donor[donor_start..donor_end];
            let next_key = matching.key_at(donor, donor_end);
            let imbalance = tokens::imbalance(donated);

            let fits = |end: &usize| {
                matching.key_at(tokens, *end) == next_key
                    && (!keeps_balance || tokens::imbalance(&tokens[start..*end]) == imbalance)
            };
            let last_end = tokens.len().min(start + MAX_SPLICED_TOKENS);
            let ends: Vec<usize> =
                (start..=last_end).filter(fits).take(NEAREST_SPLICE_ENDS).collect();

            let end = if random.percent(60) { ends.first() } else { random.pick(&ends) };
            if let Some(&end) = end {
                return Some(Edit::replace(start..end, donated.concat()));
            }
        }
        None
    }

    /// Takes a group with the same brackets or quotes from an example, and puts it in the place of
    /// one of the text's groups, or after it.
    fn swap_group(&self, random: &mut Random) -> Option<Edit> {
        let group = random.pick(&tokens::groups(&self.tokens))?.clone();
        let (donor, after_opener) = self.examples.pick_after(self.tokens[group.start], random)?;
        let donor_group =
            tokens::groups(donor).into_iter().find(|group| group.start + 1 == after_opener)?;

        let donated = donor[donor_group].concat();
        Some(if random.percent(60) {
            Edit::replace(group, donated)
        } else {
            Edit::insert(group.end, donated)
        })
    }

    /// Replaces one token, most often a number.
    fn swap_token(&self, random: &mut Random) -> Option<Edit> {
        let weight = |index: usize| match Class::of(self.tokens[index]) {
            Class::Digits => 12,
            Class::Word => 4,
            Class::Mark => self.scope.weight_of_mark(),
        };
        let index = self.pick_weighted_token(weight, random);
        let old = *self.tokens.get(index)?;
        let class = Class::of(old);

        let new = match random.weighted(TokenSwap::options_for(class)) {
            TokenSwap::LeadingZero => format!("0{old}"),
            TokenSwap::ExtraDigit => format!("{old}{}", random.below(10)),
            TokenSwap::FlipSign if index > 0 && self.tokens[index - 1] == "-" => {
                return Some(Edit::remove(index - 1..index));
            }
            TokenSwap::FlipSign => format!("-{old}"),
            TokenSwap::ListLength => match random.pick(&(self.referents)().list_lengths) {
                Some(&length) => random.one_of(&[length - 1, length, length + 1]).to_string(),
                None => number_instead_of(old, random),
            },
            TokenSwap::Number if class == Class::Digits => number_instead_of(old, random),
            TokenSwap::Number => number_instead_of("1", random),
            TokenSwap::ReservedWord => edge_values::reserved_word(random).to_owned(),
            TokenSwap::MemberName => match random.pick(&(self.referents)().member_names) {
                Some(&name) => name.to_owned(),
                None => self.examples.pick_token(class, random)?.to_owned(),
            },
            TokenSwap::SameClass => self.examples.pick_token(class, random)?.to_owned(),
            TokenSwap::SameContext => {
                let previous = Matching::ByClass.key_before(&self.tokens, index);
                let (donor, next) = self.examples.pick_after(previous, random)?;
                donor.get(next)?.clone()
            }
        };
        Some(Edit::replace(index..index + 1, new))
    }

    /// Changes the characters within one token.
    fn change_character(&self, random: &mut Random) -> Option<Edit> {
        let mut quotations = tokens::groups(&self.tokens);
        quotations.retain(|group| matches!(self.tokens[group.start], "'" | "\""));

        // Most odd characters are valid only in a word or between quotes.
        let weight = |index: usize| {
            if quotations.iter().any(|group| group.start < index && index + 1 < group.end) {
                8
            } else if Class::of(self.tokens[index]) == Class::Mark {
                self.scope.weight_of_mark()
            } else {
                3
            }
        };
        let index = self.pick_weighted_token(weight, random);
        let mut characters: Vec<char> = self.tokens.get(index).unwrap_or(&"").chars().collect();
        let position = random.below(characters.len());

        let is_quoted = quotations.iter().any(|group| group.contains(&index));
        let new = self.pick_character(is_quoted, random)?;
        edit_characters(&mut characters, position, new, random)?;

        let end = self.tokens.len().min(index + 1);
        Some(Edit::replace(index..end, characters.into_iter().collect()))
    }

    /// A character to put into a token. Where the syntax is to stay, it is a letter or a digit.
    fn pick_character(&self, is_quoted: bool, random: &mut Random) -> Option<char> {
        let may_be_any = self.scope == TextScope::Anything || is_quoted;
        if random.one_in(4) {
            let mark = self.examples.pick_token(Class::Mark, random)?;
            if may_be_any { mark.chars().next() } else { None }
        } else if may_be_any {
            Some(edge_values::character(random))
        } else {
            Some(edge_values::alphanumeric(random))
        }
    }

    /// Removes, repeats or reorders some of the text's own tokens.
    fn rearrange(&self, random: &mut Random) -> Option<Edit> {
        #[derive(Clone, Copy)]
        enum Rearrangement {
            Remove,
            Repeat,
            /// `(a)` becomes `()`.
            KeepOnlyEnds,
            /// `(a)` becomes `((a))`.
            DoubleEnds,
            SwapTwoTokens,
        }

        let start = self.pick_any_token(random);
        if start >= self.tokens.len() {
            return None;
        }
        let length = 1 + random.small_below(self.tokens.len() - start);
        let range = if random.percent(40) {
            random.pick(&tokens::groups(&self.tokens))?.clone()
        } else {
            start..start + length
        };
        let stretch = &self.tokens[range.clone()];
        let first = stretch[0];
        let last = stretch[stretch.len() - 1];

        let rearrangement = random.weighted(&[
            (2, Rearrangement::Remove),
            (1, Rearrangement::Repeat),
            (1, Rearrangement::KeepOnlyEnds),
            (1, Rearrangement::DoubleEnds),
            (1, Rearrangement::SwapTwoTokens),
        ]);
        Some(match rearrangement {
            Rearrangement::Remove => Edit::remove(range),
            Rearrangement::Repeat => {
                Edit::insert(range.end, stretch.concat().repeat(1 + random.small_below(12)))
            }
            Rearrangement::KeepOnlyEnds => Edit::replace(range, [first, last].concat()),
            Rearrangement::DoubleEnds => {
                Edit::replace(range, [first, &stretch.concat(), last].concat())
            }
            Rearrangement::SwapTwoTokens => {
                self.exchange(start, random.below(self.tokens.len()))?
            }
        })
    }

    /// Exchanges the tokens at two indexes. `None` if the indexes are the same.
    fn exchange(&self, index: usize, other_index: usize) -> Option<Edit> {
        let left = index.min(other_index);
        let right = index.max(other_index);
        let between = self.tokens.get(left + 1..right)?.concat();
        Some(Edit::replace(
            left..right + 1,
            [self.tokens[right], &between, self.tokens[left]].concat(),
        ))
    }

    /// Puts a whole example before the text, after it or within it.
    fn add_example(&self, random: &mut Random) -> Option<Edit> {
        #[derive(Clone, Copy)]
        enum Side {
            Before,
            After,
            Within,
        }

        let example = self.examples.pick_text(random)?;
        let index_within = random.below(self.tokens.len() + 1);
        let mark = self.examples.pick_token(Class::Mark, random).unwrap_or_default();
        let separator = random.weighted(&[(2, ""), (1, " "), (1, "\n"), (1, mark)]);
        Some(match random.one_of(&[Side::Before, Side::After, Side::Within]) {
            Side::Before => Edit::insert(0, example + separator),
            Side::After => Edit::insert(self.tokens.len(), format!("{separator}{example}")),
            Side::Within => Edit::insert(index_within, example),
        })
    }

    /// Replaces or transforms the whole text.
    fn replace_all(&self, random: &mut Random) -> Option<Edit> {
        #[derive(Clone, Copy)]
        enum Whole {
            Empty,
            UpperCase,
            LowerCase,
            Number,
            WindowsLineEnds,
            OddCharacters,
            Example,
        }

        let whole = random.weighted(&[
            (1, Whole::Empty),
            (1, Whole::UpperCase),
            (1, Whole::LowerCase),
            (1, Whole::Number),
            (1, Whole::WindowsLineEnds),
            (1, Whole::OddCharacters),
            (2, Whole::Example),
        ]);
        let text = match whole {
            Whole::Empty => String::new(),
            Whole::UpperCase => self.text.to_uppercase(),
            Whole::LowerCase => self.text.to_lowercase(),
            Whole::Number => edge_values::number_near("1", random),
            Whole::WindowsLineEnds => self.text.replace('\n', "\r\n"),
            Whole::OddCharacters => {
                let count = random.one_of(&[1, 2, 3]);
                (0..count).map(|_| edge_values::character(random)).collect()
            }
            Whole::Example => self.examples.pick_text(random)?,
        };
        Some(Edit::replace(0..self.tokens.len(), text))
    }

    fn insert_at_edge(&self, random: &mut Random) -> Edit {
        let index = self.pick_edge(random);
        Edit::insert(index, edge_values::character(random).to_string())
    }

    /// Makes an escape such as `%2e`, `\x2e` or `\u00e9` stand for another character.
    fn change_escape(&self, random: &mut Random) -> Option<Edit> {
        let follows_mark = |index: &usize| ESCAPE_MARKS.contains(&self.tokens[index - 1]);
        let starts: Vec<usize> = (1..self.tokens.len()).filter(follows_mark).collect();
        let start = *random.pick(&starts)?;

        // A code such as `2e` is two tokens: digits, and then a word.
        let end = self.tokens.len().min(start + 2);
        let escape = self.tokens[start..end].concat();
        let code_range = match escape.chars().next() {
            Some('u') => 1..5,
            Some('x') => 1..3,
            _ => 0..2,
        };
        let old_code = escape.get(code_range.clone())?;
        if !old_code.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }

        let new_code = edge_values::character_code(old_code.len(), random);
        let text = [&escape[..code_range.start], &new_code, &escape[code_range.end..]].concat();
        Some(Edit::replace(start..end, text))
    }

    /// Inserts an escaped character, if the examples have escapes of the sort that is drawn.
    fn add_escape(&self, random: &mut Random) -> Option<Edit> {
        let character = edge_values::character(random);
        let mark = random.one_of(&ESCAPE_MARKS);
        if !self.examples.has_token(mark) {
            return None;
        }
        // A text that has the mark already is likely to allow one more escape.
        if !self.tokens.contains(&mark) && !random.percent(20) {
            return None;
        }

        let mut escape: String = if mark == "%" {
            character.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect()
        } else {
            let mut buffer = [0; 2];
            let units = character.encode_utf16(&mut buffer);
            units.iter().map(|unit| format!("\\u{unit:04x}")).collect()
        };
        if random.percent(30) {
            // Only the digits go into upper case.
            escape = escape.to_ascii_uppercase().replace('U', "u");
        }

        let index =
            if random.percent(50) { self.pick_edge(random) } else { self.pick_any_token(random) };
        Some(Edit::insert(index, escape))
    }
}

/// A number to put in the place of these `digits`.
fn number_instead_of(digits: &str, random: &mut Random) -> String {
    if random.percent(60) {
        edge_values::integer_near(digits.parse().unwrap_or(0), random).to_string()
    } else {
        edge_values::number_near(digits, random)
    }
}

#[derive(Clone, Copy)]
enum CharacterEdit {
    Insert,
    Replace,
    Remove,
    FlipCase,
    /// The character becomes one of its neighbours in Unicode.
    FlipLowBits,
    PadWithSpace,
    Repeat,
    /// Some bugs spare the first occurrence of a character, or need two.
    InsertTwice,
}

/// Makes one edit to the `characters` of a token. Most edits are at `position`, and some use `new`.
fn edit_characters(
    characters: &mut Vec<char>,
    position: usize,
    new: char,
    random: &mut Random,
) -> Option<()> {
    let edit = random.weighted(&[
        (34, CharacterEdit::Insert),
        (18, CharacterEdit::Replace),
        (8, CharacterEdit::Remove),
        (16, CharacterEdit::FlipCase),
        (6, CharacterEdit::FlipLowBits),
        (6, CharacterEdit::PadWithSpace),
        (4, CharacterEdit::Repeat),
        (8, CharacterEdit::InsertTwice),
    ]);
    let Some(&old) = characters.get(position) else {
        insert_anywhere(characters, new, random);
        return Some(());
    };

    match edit {
        CharacterEdit::Insert => insert_anywhere(characters, new, random),
        CharacterEdit::Replace => characters[position] = new,
        CharacterEdit::Remove => {
            characters.remove(position);
        }
        CharacterEdit::FlipCase if old.is_ascii_lowercase() => {
            characters[position].make_ascii_uppercase();
        }
        CharacterEdit::FlipCase => characters[position].make_ascii_lowercase(),
        CharacterEdit::FlipLowBits => {
            let bits = random.one_of(&[0b01, 0b10, 0b11]);
            characters[position] = char::from_u32(u32::from(old) ^ bits)?;
        }
        CharacterEdit::PadWithSpace => {
            characters.insert(random.one_of(&[0, characters.len()]), ' ');
        }
        CharacterEdit::Repeat => {
            let copies = std::iter::repeat_n(old, 1 + random.small_below(20));
            characters.splice(position..position, copies);
        }
        CharacterEdit::InsertTwice => {
            characters.insert(position, new);
            insert_anywhere(characters, new, random);
        }
    }
    Some(())
}

fn insert_anywhere(characters: &mut Vec<char>, new: char, random: &mut Random) {
    characters.insert(random.below(characters.len() + 1), new);
}
