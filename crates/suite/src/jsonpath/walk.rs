//! Goes through a document, and notes the place of each value that a query has selected.

use std::collections::HashSet;

use serde_json_path::{JsonPath, PathElement};

use super::Segment;
use crate::document::{Key, Node};
use crate::fates::is_empty_container;
use crate::{Document, Pointer};

/// Where a query found something.
#[derive(Clone, Debug)]
pub struct ValueLocation {
    /// The way to it.
    pub pointer: Pointer,
    /// Its line.
    pub line: u32,
    /// Its number among the values of the document.
    pub(crate) index: usize,
}

/// Which places a selected value gives.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keep {
    /// Its own.
    Match,
    /// Those of its items, if it is a list and is not itself an item. Otherwise its own.
    ItemsOfList,
    /// Its own, if it is `[]` or `{}`.
    EmptyContainer,
}

/// The places that a plain path leads to, in the order of the file.
pub(super) fn follow(document: &Document, segments: &[Segment], keep: Keep) -> Vec<ValueLocation> {
    let mut walk = Walk { keep, path: Vec::new(), places: Vec::new() };
    walk.follow(document.root(), segments);
    walk.places
}

/// The places that any query selects, in the order of the file. This costs a copy of the document.
pub(super) fn evaluate(document: &Document, query: &JsonPath, keep: Keep) -> Vec<ValueLocation> {
    let copy = document.value.to_serde();
    let selected = query.query_located(&copy);
    let paths = selected.locations().map(|path| path.iter().map(key_of).collect()).collect();

    let mut walk = Walk { keep, path: Vec::new(), places: Vec::new() };
    walk.search(document.root(), &paths);

    // An item may have been selected itself, and also by way of its list.
    walk.places.sort_by_key(|place| place.index);
    walk.places.dedup_by_key(|place| place.index);
    walk.places
}

fn key_of<'a>(element: &PathElement<'a>) -> Key<'a> {
    match *element {
        PathElement::Name(name) => Key::Name(name),
        PathElement::Index(position) => Key::Position(position),
    }
}

struct Walk<'a> {
    keep: Keep,
    /// The way from the root to the value that is being visited.
    path: Vec<Key<'a>>,
    places: Vec<ValueLocation>,
}

impl<'a> Walk<'a> {
    /// Visits only the values on the way of `segments`.
    fn follow(&mut self, node: Node<'a>, segments: &[Segment]) {
        let [segment, rest @ ..] = segments else { return self.note_selected(node) };
        for (key, child) in node.children().filter(|(key, _)| segment.selects(*key)) {
            self.path.push(key);
            self.follow(child, rest);
            self.path.pop();
        }
    }

    /// Visits every value, and notes those whose paths are among the `selected`.
    fn search(&mut self, node: Node<'a>, selected: &HashSet<Vec<Key<'a>>>) {
        if selected.contains(&self.path) {
            self.note_selected(node);
        }
        for (key, child) in node.children() {
            self.path.push(key);
            self.search(child, selected);
            self.path.pop();
        }
    }

    fn note_selected(&mut self, node: Node<'a>) {
        let is_item = matches!(self.path.last(), Some(Key::Position(_)));
        match self.keep {
            Keep::ItemsOfList if !is_item && node.value.as_array().is_some() => {
                for (key, item) in node.children() {
                    self.path.push(key);
                    self.add_place(item);
                    self.path.pop();
                }
            }
            Keep::EmptyContainer if !is_empty_container(node.value) => {}
            _ => self.add_place(node),
        }
    }

    fn add_place(&mut self, node: Node<'a>) {
        let pointer = Pointer::of(self.path.iter().map(Key::to_string));
        self.places.push(ValueLocation { pointer, line: node.line(), index: node.index });
    }
}
