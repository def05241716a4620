//! What becomes of each value of a fixture file. A value is an error until something claims it.
//!
//! The code that uses a value records that use here. For that, each field of a case keeps its
//! source while it is inherited, merged or rewritten.

mod claim;
mod traced;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

pub use claim::Fate;
pub(crate) use claim::{Claim, Claims};
pub(crate) use traced::{Traced, children_mut};

use crate::document::text_of_element;
use crate::exact::Value;
use crate::{Document, Pointer};

/// In a container with more values than this, a child is found by a table and not by counting.
const COUNTED: usize = 64;

/// Where a value comes from.
#[derive(Clone, Debug, Default)]
pub(crate) enum Source {
    /// The config, a key or the file's name. These need no accounting.
    #[default]
    Config,
    /// The value with this number, which has the same shape.
    Written(usize),
    /// It is a list or an object, and each of its children has a source of its own.
    Children(Vec<Source>),
    /// It is text that was put together from all of these.
    Joined(Vec<Source>),
}

impl Source {
    /// The whole document.
    pub(crate) const ROOT: Self = Self::Written(0);
}

/// A value that is in no fixture file as it stands: an included file, or a list or an object that
/// a rewrite made of text. Its parts need fates too.
pub(crate) struct Added {
    pub value: Arc<Value>,
    /// The text that it was made from; none for an included file.
    pub made_from: Option<Source>,
    /// The field of the case that first had it.
    pub field: Pointer,
    /// The number of that case's value.
    pub case: usize,
}

/// The claims on the values of one document.
///
/// Values are numbered in the order in which they begin. A claim on a list or an object is noted
/// once, and [`Fates::settle`] hands it down, so a value that many cases share costs each little.
pub(crate) struct Fates {
    /// For each value, how many values it spans with itself.
    sizes: Vec<u32>,
    claims: Vec<Claims>,
    /// How many of the values are the document's. The added ones follow.
    written: usize,
    /// Each with its number.
    added: Vec<(usize, Added)>,
    children_of_large: HashMap<usize, Vec<usize>, foldhash::fast::RandomState>,
}

impl Fates {
    /// No value of `document` is claimed yet.
    pub(crate) fn new(document: &Document) -> Self {
        let sizes: Vec<u32> = document.sizes().collect();
        Self {
            claims: vec![Claims::default(); sizes.len()],
            written: sizes.len(),
            sizes,
            added: Vec::new(),
            children_of_large: HashMap::default(),
        }
    }

    /// Records a use of all that comes from `source`.
    pub(crate) fn claim(&mut self, source: &Source, claims: impl Into<Claims>) {
        let claims = claims.into();
        match source {
            Source::Config => {}
            Source::Written(number) => self.claims[*number].add(claims),
            Source::Children(parts) | Source::Joined(parts) => {
                parts.iter().for_each(|part| self.claim(part, claims));
            }
        }
    }

    /// Numbers the parts of a new value, and returns its source.
    pub(crate) fn add(&mut self, added: Added) -> Source {
        if matches!(added.made_from, Some(Source::Config)) {
            return Source::Config;
        }
        let number = self.sizes.len();
        push_sizes(&added.value, &mut self.sizes);
        self.claims.resize(self.sizes.len(), Claims::default());
        self.added.push((number, added));
        Source::Written(number)
    }

    /// The numbers of a value and of all values inside it.
    pub(crate) fn span(&self, number: usize) -> Range<usize> {
        number..number + self.sizes[number] as usize
    }

    /// The numbers of the items or members of a value.
    pub(crate) fn child_numbers(&self, parent: usize) -> impl Iterator<Item = usize> {
        let end = self.span(parent).end;
        let inside = move |number: usize| (number < end).then_some(number);
        std::iter::successors(inside(parent + 1), move |child| inside(self.span(*child).end))
    }

    /// The source of each item or member of `value`, which comes from `source`.
    pub(crate) fn children(&self, value: &Value, source: &Source) -> Vec<Source> {
        let mut children = match source {
            Source::Written(parent) => self.child_numbers(*parent).map(Source::Written).collect(),
            Source::Children(children) => children.clone(),
            Source::Config | Source::Joined(_) => Vec::new(),
        };
        children.resize(value.child_values().count(), Source::Config);
        children
    }

    fn child(&mut self, source: &Source, position: usize) -> Source {
        let number = match source {
            Source::Written(parent) if self.span(*parent).len() <= COUNTED => {
                self.child_numbers(*parent).nth(position)
            }
            Source::Written(parent) => {
                if !self.children_of_large.contains_key(parent) {
                    let children = self.child_numbers(*parent).collect();
                    self.children_of_large.insert(*parent, children);
                }
                self.children_of_large[parent].get(position).copied()
            }
            Source::Children(children) => {
                return children.get(position).cloned().unwrap_or_default();
            }
            Source::Config | Source::Joined(_) => None,
        };
        number.map(Source::Written).unwrap_or_default()
    }

    /// The part of `value` that `tokens` lead to, with its source.
    pub(crate) fn locate<'v>(
        &mut self,
        value: &'v Value,
        source: &Source,
        tokens: &[impl AsRef<str>],
    ) -> Option<(&'v Value, Source)> {
        let [token, rest @ ..] = tokens else { return Some((value, source.clone())) };
        let (position, child) = child_of(value, token.as_ref())?;
        let source = self.child(source, position);
        self.locate(child, &source, rest)
    }

    /// Hands each claim down to the values inside, and from added values back to their text.
    pub(crate) fn settle(&mut self) {
        // A value can be made from a part of an earlier one, so the last comes first.
        for index in (0..self.added.len()).rev() {
            let span = self.span(self.added[index].0);
            self.hand_down(span.clone());
            let mut of_any_part = Claims::default();
            span.for_each(|number| of_any_part.add(self.claims[number]));
            if let Some(text) = self.added[index].1.made_from.clone() {
                self.claim(&text, of_any_part);
            }
        }
        self.hand_down(0..self.written);
    }

    fn hand_down(&mut self, numbers: Range<usize>) {
        for parent in numbers {
            let claims = self.claims[parent];
            let end = self.span(parent).end;
            let mut child = parent + 1;
            while child < end {
                self.claims[child].add(claims);
                child = self.span(child).end;
            }
        }
    }

    /// The claims on one value. Those from around it count once all is settled.
    pub(crate) fn claims_on(&self, number: usize) -> Claims {
        self.claims[number]
    }

    /// For each scalar and each empty list or object in a value, whether it has a use.
    pub(crate) fn settled_within(&self, number: usize) -> impl Iterator<Item = bool> {
        let leaves = self.span(number).filter(|inner| self.sizes[*inner] == 1);
        leaves.map(|leaf| self.claims[leaf].is_settled())
    }

    /// Whether any of these values is a leaf that has no use.
    pub(crate) fn has_unsettled(&self, mut numbers: Range<usize>) -> bool {
        numbers.any(|number| self.sizes[number] == 1 && !self.claims[number].is_settled())
    }

    /// The added values of which some part has no use, each with its number. If no part of what
    /// was made of a text has one, it is enough to say so of the text.
    pub(crate) fn unsettled_additions(&self) -> impl Iterator<Item = &(usize, Added)> {
        self.added.iter().filter(|(number, added)| {
            let is_partly_used = self.settled_within(*number).any(|is_settled| is_settled);
            self.has_unsettled(self.span(*number)) && (is_partly_used || added.made_from.is_none())
        })
    }
}

/// The item or member `token` of `value`, with its position.
fn child_of<'v>(value: &'v Value, token: &str) -> Option<(usize, &'v Value)> {
    match value {
        Value::Object(members) => {
            let (position, _, member) = members.get_full(token)?;
            Some((position, member))
        }
        Value::Array(items) => {
            let position = crate::exact::index_of(token)?;
            Some((position, items.get(position)?))
        }
        _ => None,
    }
}

fn push_sizes(value: &Value, sizes: &mut Vec<u32>) {
    let number = sizes.len();
    sizes.push(0);
    value.child_values().for_each(|child| push_sizes(child, sizes));
    sizes[number] = (sizes.len() - number) as u32;
}

/// Whether `value` is neither a list nor an object.
pub fn is_scalar(value: &Value) -> bool {
    !matches!(value, Value::Array(_) | Value::Object(_))
}

/// Whether `value` is `[]` or `{}`.
pub(crate) fn is_empty_container(value: &Value) -> bool {
    !is_scalar(value) && value.child_values().next().is_none()
}

/// Whether `value` is one element of XML that has nothing in it, such as `<error/>`.
pub(crate) fn is_empty_element(value: &Value) -> bool {
    text_of_element(value).is_some_and(|text| text.trim().is_empty())
}

/// Whether `value` is how a format with a place for every field says that there is nothing there.
pub fn is_blank(value: &Value) -> bool {
    *value == Value::Null || value.as_str() == Some("")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unused_leaves(fates: &Fates) -> Vec<usize> {
        let leaves = fates.settled_within(0).enumerate();
        leaves.filter(|(_, is_settled)| !is_settled).map(|(position, _)| position).collect()
    }

    #[test]
    fn a_claim_on_a_container_holds_for_all_that_is_in_it() {
        let document = Document::parse(r#"{"a": [1, {"b": 2}], "c": [], "d": 3}"#, false).unwrap();
        let mut fates = Fates::new(&document);
        let (_, source) = fates.locate(&document.value, &Source::ROOT, &["a"]).unwrap();
        fates.claim(&source, Claim::Input);
        fates.settle();
        assert_eq!(unused_leaves(&fates), [2, 3]);
    }

    #[test]
    fn an_item_of_a_long_list_is_found() {
        let list: Value = (0..200).map(|number| Value::from_iter([number, number])).collect();
        let document = Document::from(list);
        let mut fates = Fates::new(&document);
        let (_, source) = fates.locate(&document.value, &Source::ROOT, &["150", "1"]).unwrap();
        assert!(matches!(source, Source::Written(453)));
    }

    #[test]
    fn text_has_the_fate_of_what_was_made_of_it() {
        let document = Document::from(Value::from("a b"));
        let mut fates = Fates::new(&document);
        let value = Arc::new(Value::from_iter(["a", "b"]));
        let made_from = Some(Source::ROOT);
        let made = fates.add(Added { value, made_from, field: Pointer::default(), case: 0 });
        let first = fates.child(&made, 0);
        fates.claim(&first, Claim::Check);
        fates.settle();
        assert_eq!(fates.claims_on(0).fate().0, Fate::Compared);
        assert_eq!(fates.settled_within(1).collect::<Vec<_>>(), [true, false]);
    }
}
