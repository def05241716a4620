//! From the drafts to the IR: drops those that nothing uses, and names the rest.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_suite::{Problems, Result};

use super::marks::marked;
use super::shaper::Shaper;
use crate::ir::{Body, Ir, Kind, Mark, Module, Role, Shape, Type, TypeId};
use crate::settings::Settings;

impl Shaper {
    /// Also returns the draft of each type.
    pub(super) fn freeze(
        &mut self,
        modules: Vec<Module>,
        mut kinds: Vec<Kind>,
        settings: &Settings,
    ) -> Result<(Ir, Vec<TypeId>)> {
        self.replace_copies();
        self.mark_named_types();
        let (used, marks) = self.used_types();
        self.assign_names(&used);
        let new_ids: BTreeMap<TypeId, TypeId> = used.iter().copied().zip(0..).collect();
        let freeze = |id: &TypeId| {
            let draft = &self.types[*id];
            let mut body = draft.body.clone();
            body.edit_shapes(|shape| {
                if let Shape::Named(id) = shape {
                    *id = new_ids[id];
                }
            });
            let mut notes = self.notes(draft.node);
            if draft.role == Role::Root {
                notes.description =
                    notes.description.or_else(|| self.graph[draft.node?].title.clone());
            }
            Type {
                module: Some(draft.module).filter(|module| *module < modules.len()),
                name: draft.name.clone(),
                role: draft.role,
                notes,
                subschema: draft.node.and_then(|node| self.address(node, draft.module)),
                body,
            }
        };
        let mut types = Vec::from_iter(used.iter().map(freeze));
        for kind in &mut kinds {
            kind.input = new_ids[&kind.input];
            types[kind.input].notes.description =
                Some(format!("The input of a case of the kind \"{}\".", kind.name));
            kind.output = new_ids[&kind.output];
            types[kind.output].notes.description = Some(format!(
                "What is checked of an answer to a case of the kind \"{}\".",
                kind.name
            ));
        }
        let ir = Ir {
            modules,
            types,
            kinds,
            declarations: Vec::new(),
            has_whole_floats: settings.keys.whole_floats,
        };
        self.unused_marks(&marks, settings).or((ir, Vec::from_iter(used)))
    }

    /// A use within a type's own recursion, or as a variant, has not yet been marked.
    fn mark_named_types(&mut self) {
        let mark_of = |draft: &super::draft::Draft| {
            self.marks.get(&draft.node?).filter(|mark| matches!(mark, Mark::Place(_))).cloned()
        };
        let marks = Vec::from_iter(self.types.iter().map(mark_of));
        for draft in &mut self.types {
            draft.body.edit_shapes(|shape| match shape {
                Shape::Named(id) if let Some(mark) = &marks[*id] => {
                    *shape = marked(mark.clone(), shape.clone())
                }
                Shape::Marked(mark, inner) => *shape = marked(mark.clone(), (**inner).clone()),
                _ => {}
            });
        }
    }

    /// The types that a root, a definition or an input leads to, and the marks in them.
    fn used_types(&mut self) -> (BTreeSet<TypeId>, BTreeSet<Mark>) {
        let (mut used, mut marks) = (BTreeSet::new(), BTreeSet::new());
        let mut pending =
            Vec::from_iter((0..self.types.len()).filter(|id| self.types[*id].role != Role::Part));
        while let Some(id) = pending.pop() {
            if used.insert(id) {
                Body::edit_shapes(&mut self.types[id].body, |shape| match shape {
                    Shape::Named(other) => pending.push(*other),
                    Shape::Marked(mark, _) => drop(marks.insert(mark.clone())),
                    _ => {}
                });
            }
        }
        (used, marks)
    }

    fn unused_marks(&self, used: &BTreeSet<Mark>, settings: &Settings) -> Problems {
        let places = settings.keys.replace.keys().cloned().map(Mark::Place);
        let marks = places.chain(settings.keys.formats.keys().cloned().map(Mark::Format));
        let nodes = || self.graph.nodes();
        let problem = |mark: Mark| match &mark {
            Mark::Place(key) | Mark::Format(key)
                if self.marks.values().any(|found| *found == mark) =>
            {
                settings.fault(
                    key,
                    "replaces nothing, as no field, item or variant has just that schema",
                )
            }
            Mark::Place(key) => {
                settings.unknown(key, "subschema", nodes().filter_map(|(id, _)| self.source(id)))
            }
            Mark::Format(key) => {
                let formats = nodes().filter_map(|(_, node)| node.format.clone());
                settings.unknown(key, "format of these schemas", formats)
            }
        };
        marks.filter(|mark| !used.contains(mark)).map(problem).collect()
    }
}
