//! Records what becomes of each value in a fixture file, so that no value is silently ignored.
//!
//! Any code that uses a value says so with a `Claim`, such as "this is sent as input" or "this is
//! the case's name". The strongest claim on a value gives its [`Fate`]. A value that nothing claims
//! is an error, since it may be a misspelt expectation or a case that is never run.
//!
//! - `Fates` holds the claims on one document. It refers to a value by its *number*: the root is
//!   0, and the others follow in the order in which they begin in the file.
//! - A `Source` says which numbered values a field of a case was made from.
//! - `Traced` is a case whose fields keep their sources while they are inherited, merged or
//!   rewritten. So a claim on a field reaches the right place in the file.
//!
//! Only *leaves* need a use. A leaf is a scalar, an empty list or an empty object.

mod claim;
#[cfg(test)]
mod tests;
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

/// In a container of up to this many values, a child is found by walking past its siblings. A
/// larger container gets an index, so that looking up each of its children is not quadratic.
const MAX_UNINDEXED_VALUES: usize = 64;

/// Where a value in a case comes from.
#[derive(Clone, Debug, Default)]
pub(crate) enum Source {
    /// The value comes from the config, a key or the file's name, and so needs no use.
    #[default]
    Config,
    /// The value stands for the one with this number, and has the same shape.
    Written(usize),
    /// The value is a list or an object, and each of its children has a source of its own.
    Children(Vec<Source>),
    /// The value is text that a template put together from all of these.
    Joined(Vec<Source>),
}

impl Source {
    /// The whole document.
    pub(crate) const ROOT: Self = Self::Written(0);
}

/// A value that is not in the document: an included file, or a list or an object that a rewrite
/// parsed from text. Each of its leaves needs a use too.
pub(crate) struct Added {
    pub value: Arc<Value>,
    /// The text that the value was parsed from. It is `None` for an included file.
    pub made_from: Option<Source>,
    /// The field in which the value was first put, for messages.
    pub field: Pointer,
    /// The number of the case that has that field.
    pub case: usize,
}

/// An [`Added`] value, with the number that [`Fates::add`] gave it.
pub(crate) struct Addition {
    pub number: usize,
    pub added: Added,
}

/// The claims on the values of one document.
///
/// A claim on a list or an object is recorded on that container alone, until [`Fates::propagate`]
/// hands it down. So it is cheap for thousands of cases to claim one large value that they share.
pub(crate) struct Fates {
    /// For each value by its number, how many values it consists of, counting itself.
    sizes: Vec<u32>,
    /// The claims on each value, by its number.
    claims: Vec<Claims>,
    /// How many of the values are in the document. The added values are numbered after those.
    written_count: usize,
    additions: Vec<Addition>,
    /// The numbers of the children of each large container that has been looked into.
    child_indexes: HashMap<usize, Vec<usize>, foldhash::fast::RandomState>,
}

impl Fates {
    /// Starts with no claim on any value of `document`.
    pub(crate) fn new(document: &Document) -> Self {
        let sizes: Vec<u32> = document.sizes().collect();
        Self {
            claims: vec![Claims::default(); sizes.len()],
            written_count: sizes.len(),
            sizes,
            additions: Vec::new(),
            child_indexes: HashMap::default(),
        }
    }

    /// Records a use of every value that `source` refers to.
    pub(crate) fn claim(&mut self, source: &Source, claims: impl Into<Claims>) {
        let claims = claims.into();
        match source {
            Source::Config => {}
            Source::Written(number) => self.claims[*number].add(claims),
            Source::Children(parts) | Source::Joined(parts) => {
                for part in parts {
                    self.claim(part, claims);
                }
            }
        }
    }

    /// Numbers a value that is not in the document, so that it can be claimed. Returns its source.
    pub(crate) fn add(&mut self, added: Added) -> Source {
        // Text in the config needs no use, and neither does a value that is parsed from it.
        if matches!(added.made_from, Some(Source::Config)) {
            return Source::Config;
        }

        let number = self.sizes.len();
        push_sizes(&added.value, &mut self.sizes);
        self.claims.resize(self.sizes.len(), Claims::default());
        self.additions.push(Addition { number, added });
        Source::Written(number)
    }

    /// The numbers of a value and of all values inside it.
    pub(crate) fn span(&self, number: usize) -> Range<usize> {
        number..number + self.sizes[number] as usize
    }

    /// Whether the value with this number is a scalar, an empty list or an empty object.
    pub(crate) fn is_leaf(&self, number: usize) -> bool {
        self.sizes[number] == 1
    }

    /// The numbers of the items or members of the value `parent`.
    pub(crate) fn child_numbers(&self, parent: usize) -> impl Iterator<Item = usize> {
        let end = self.span(parent).end;
        let if_inside = move |number: usize| (number < end).then_some(number);
        // Each child begins where the one before it ends.
        std::iter::successors(if_inside(parent + 1), move |child| if_inside(self.span(*child).end))
    }

    /// The source of each item or member of `value`, given the `source` of the whole.
    pub(crate) fn children(&self, value: &Value, source: &Source) -> Vec<Source> {
        let mut children = match source {
            Source::Written(parent) => self.child_numbers(*parent).map(Source::Written).collect(),
            Source::Children(children) => children.clone(),
            Source::Config | Source::Joined(_) => Vec::new(),
        };
        children.resize(value.child_values().count(), Source::Config);
        children
    }

    /// The source of the child at `position`, given the `source` of its parent.
    fn child(&mut self, source: &Source, position: usize) -> Source {
        match source {
            Source::Written(parent) => {
                self.child_number(*parent, position).map_or(Source::Config, Source::Written)
            }
            Source::Children(children) => children.get(position).cloned().unwrap_or_default(),
            Source::Config | Source::Joined(_) => Source::Config,
        }
    }

    /// The number of the child at `position`. A large parent is indexed on the first call.
    fn child_number(&mut self, parent: usize, position: usize) -> Option<usize> {
        if self.span(parent).len() <= MAX_UNINDEXED_VALUES {
            return self.child_numbers(parent).nth(position);
        }
        if !self.child_indexes.contains_key(&parent) {
            let children = self.child_numbers(parent).collect();
            self.child_indexes.insert(parent, children);
        }
        self.child_indexes[&parent].get(position).copied()
    }

    /// Follows the `tokens` of a pointer into `value`, which comes from `source`. Returns the part
    /// that they lead to, with the source of that part.
    pub(crate) fn locate<'v>(
        &mut self,
        value: &'v Value,
        source: &Source,
        tokens: &[impl AsRef<str>],
    ) -> Option<(&'v Value, Source)> {
        let [token, rest @ ..] = tokens else { return Some((value, source.clone())) };
        let (position, child) = child_of(value, token.as_ref())?;
        let child_source = self.child(source, position);
        self.locate(child, &child_source, rest)
    }

    /// Hands the claims on each container down to the values inside it, and the claims on each
    /// parsed value back to its text. Call this once all cases are read, before asking what is
    /// used.
    pub(crate) fn propagate(&mut self) {
        // A value can be parsed from a part of an earlier addition, so the latest goes first.
        for index in (0..self.additions.len()).rev() {
            let span = self.span(self.additions[index].number);
            self.hand_down(span.clone());

            if let Some(text) = self.additions[index].added.made_from.clone() {
                let mut claims_on_any_part = Claims::default();
                for number in span {
                    claims_on_any_part.add(self.claims[number]);
                }
                self.claim(&text, claims_on_any_part);
            }
        }
        self.hand_down(0..self.written_count);
    }

    /// Copies the claims on each of these values to its children. A parent has a lower number than
    /// its children, so one pass reaches every depth.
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

    /// The claims on one value. After [`Fates::propagate`], they include those on its containers.
    pub(crate) fn claims_on(&self, number: usize) -> Claims {
        self.claims[number]
    }

    /// Whether any of these values is a leaf that is accounted for.
    pub(crate) fn has_used_leaf(&self, mut numbers: Range<usize>) -> bool {
        numbers.any(|number| self.is_leaf(number) && self.claims[number].account_for_value())
    }

    /// Whether any of these values is a leaf that nothing accounts for.
    pub(crate) fn has_unused_leaf(&self, mut numbers: Range<usize>) -> bool {
        numbers.any(|number| self.is_leaf(number) && !self.claims[number].account_for_value())
    }

    /// The added values that have an unused leaf to report. A parsed value of which nothing is used
    /// is left out, because the text that it was parsed from is reported instead.
    pub(crate) fn additions_with_unused_leaves(&self) -> impl Iterator<Item = &Addition> {
        self.additions.iter().filter(|addition| {
            let span = self.span(addition.number);
            let is_included_file = addition.added.made_from.is_none();
            self.has_unused_leaf(span.clone()) && (is_included_file || self.has_used_leaf(span))
        })
    }
}

/// The item or member of `value` that `token` names, with its position among its siblings.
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

/// Appends the size of `value`, and then the size of each value inside it.
fn push_sizes(value: &Value, sizes: &mut Vec<u32>) {
    let number = sizes.len();
    sizes.push(0);
    for child in value.child_values() {
        push_sizes(child, sizes);
    }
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

/// Whether `value` is a single XML element that has nothing in it, such as `<error/>`.
pub(crate) fn is_empty_element(value: &Value) -> bool {
    text_of_element(value).is_some_and(|text| text.trim().is_empty())
}

/// Whether `value` is null or empty text. That is how a format with a place for every field, such
/// as CSV, says that a case does not have the field.
pub fn is_blank(value: &Value) -> bool {
    *value == Value::Null || value.as_str() == Some("")
}
