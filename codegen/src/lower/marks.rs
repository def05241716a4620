//! The subschemas that the settings give a type of the user's own.

use std::path::Path;

use conformkit_schemas::{NodeId, Place, Types};

use super::alternatives::has_structure;
use super::draft::{Conjunction, Expression};
use super::shaper::Shaper;
use crate::ir::{Mark, Shape};
use crate::settings::Settings;

/// Whether `written`, as `file#/pointer`, means `place`. The file may be any end of its path.
fn means(written: &str, place: &Place) -> bool {
    let (file, pointer) = written.split_once('#').unwrap_or((written, ""));
    pointer == place.pointer && place.file.ends_with(Path::new(file))
}

/// `shape` under `mark`, which does not stand for its `null`.
pub(super) fn marked(mark: Mark, shape: Shape) -> Shape {
    match shape {
        Shape::Nullable(inner) => Shape::Nullable(Box::new(marked(mark, *inner))),
        Shape::Marked(Mark::Place(_), _) => shape,
        Shape::Marked(_, inner) => Shape::Marked(mark, inner),
        shape => Shape::Marked(mark, Box::new(shape)),
    }
}

impl Shaper {
    pub(super) fn note_marks(&mut self, settings: &Settings) {
        for (id, node) in self.graph.nodes() {
            let mut places = settings.keys.replace.keys();
            let place = node.place.as_ref().and_then(|place| places.find(|it| means(it, place)));
            let format = node.format.as_ref().filter(|it| settings.keys.formats.contains_key(*it));
            let mark = place.cloned().map(Mark::Place).or(format.cloned().map(Mark::Format));
            self.marks.extend(mark.map(|mark| (id, mark)));
        }
    }

    /// The mark that every value of `expression` is under, or every such value of type `kind`.
    pub(super) fn mark(&mut self, expression: &Expression, kind: Option<Types>) -> Option<Mark> {
        if self.marks.is_empty() {
            return None;
        }
        let mut marks = Vec::new();
        for nodes in expression {
            let types = self.summary_of_all(nodes).types;
            if types.meets(kind.unwrap_or(Types::ALL.without(Types::NULL))) {
                let closure = self.graph.closure(nodes.iter().copied());
                // The outermost subschema speaks first.
                let mut marked = nodes.iter().chain(&closure);
                marks.push(marked.find_map(|node| self.mark_of(*node, &closure, types, kind))?);
            }
        }
        marks.dedup();
        marks.pop().filter(|_| marks.is_empty())
    }

    fn mark_of(
        &mut self,
        node: NodeId,
        all: &Conjunction,
        types: Types,
        kind: Option<Types>,
    ) -> Option<Mark> {
        let mark = self.marks.get(&node)?.clone();
        let applies = match (&mark, kind) {
            (Mark::Format(_), None) => false,
            (Mark::Format(_), Some(kind)) => {
                kind == if types.meets(Types::STRING) { Types::STRING } else { Types::NUMBER }
            }
            (Mark::Place(_), kind) => {
                // The user's type has no room for members that other subschemas add.
                let own = self.graph.closure([node]);
                let adds_structure = all.difference(&own).any(|other| {
                    [Types::OBJECT, Types::ARRAY]
                        .iter()
                        .any(|kind| has_structure(&self.graph[*other], *kind))
                });
                let is_all_of_it = |kind| types.without(Types::NULL | kind) == Types::NONE;
                !adds_structure && kind.is_none_or(is_all_of_it)
            }
        };
        applies.then_some(mark)
    }
}
