//! Finds the fields of a case that the config has no use for: that is how an expectation that
//! nobody checks is caught.

use crate::Pointer;
use crate::exact::Value;

/// The pointers that have a use, as a tree.
#[derive(Clone, Debug, Default)]
pub(super) struct Accounted {
    is_whole: bool,
    children: Vec<(String, Accounted)>,
}

impl Accounted {
    pub(super) fn add(&mut self, pointer: &Pointer) {
        let mut node = self;
        for token in pointer.tokens() {
            let index =
                node.children.iter().position(|(name, _)| name == token).unwrap_or_else(|| {
                    node.children.push((token.clone(), Self::default()));
                    node.children.len() - 1
                });
            node = &mut node.children[index].1;
        }
        node.is_whole = true;
    }

    pub(super) fn child(&self, token: &str) -> Option<&Self> {
        self.children.iter().find(|(name, _)| name == token).map(|(_, child)| child)
    }

    /// The parts of `value` that have no use.
    pub(super) fn left_over(&self, value: &Value) -> Vec<Pointer> {
        let mut found = Vec::new();
        let mut visit = |token: &str, child: &Value| {
            let inner = self
                .child(token)
                .map_or_else(|| vec![Pointer::default()], |node| node.left_over(child));
            found.extend(inner.iter().map(|rest| {
                Pointer::of([token].into_iter().chain(rest.tokens().iter().map(String::as_str)))
            }));
        };
        match value {
            _ if self.is_whole => {}
            Value::Object(members) => members.iter().for_each(|(name, member)| visit(name, member)),
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(index, item)| visit(&index.to_string(), item))
            }
            _ => return vec![Pointer::default()],
        }
        found
    }
}
