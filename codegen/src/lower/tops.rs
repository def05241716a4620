//! The types that exist for their own sake: roots, definitions and inputs.

use conformkit_schemas::NodeId;
use conformkit_suite::limits::{MAX_DEPTH, MAX_SHAPES};
use conformkit_suite::{ErrorCode, Problem};

use super::draft::{Hint, just};
use super::shaper::{Shaper, Unfilled};
use crate::ir::{Body, ModuleId, Role, Shape, TypeId, Variant};

pub(super) const ROOT: &str = "Root";

impl Shaper {
    /// A type called `name` for `node`: the one made for it, or else a newtype around its shape.
    pub(super) fn top_type(
        &mut self,
        module: ModuleId,
        node: NodeId,
        role: Role,
        name: &str,
    ) -> Result<TypeId, Problem> {
        let first = self.types.len();
        let (shape, hint) = self.top_shape(module, node, "Content");
        let is_made_for_it = |id: TypeId| {
            let written = self.types[id].node.filter(|own| self.graph[*own].place.is_some());
            let wraps = |own| self.is_file_root(own) && self.is_in_module(own, module);
            self.is_unclaimed(id, module)
                && written
                    .map_or(id >= first, |own| own == node || role == Role::Root && wraps(own))
        };
        let id = match shape {
            Shape::Named(id) if is_made_for_it(id) => id,
            shape => self.add_type(&hint, None, Body::Newtype(shape)),
        };
        name.clone_into(&mut self.types[id].name);
        self.claim(id, node, role);
        self.fill(first).map(|()| id)
    }

    /// Sees to it that each of `definitions` has a type.
    pub(super) fn define(
        &mut self,
        module: ModuleId,
        definitions: &[NodeId],
    ) -> Result<(), Problem> {
        let first = self.types.len();
        for node in definitions.iter().copied() {
            let (shape, hint) = self.top_shape(module, node, "");
            let mut core = &shape;
            while let Shape::Nullable(inner) | Shape::Marked(_, inner) = core {
                core = inner;
            }
            let id = match *core {
                Shape::Named(id) if self.is_unclaimed(id, module) && self.stands_for(id, node) => {
                    id
                }
                _ => self.add_type(&hint, None, Body::Newtype(shape)),
            };
            self.claim(id, node, Role::Definition);
            self.fill(first)?;
        }
        Ok(())
    }

    fn top_shape(&mut self, module: ModuleId, node: NodeId, ending: &str) -> (Shape, Hint) {
        self.budget = 5 * MAX_SHAPES;
        let word = self.given_name(node).filter(|_| ending.is_empty()).unwrap_or_default();
        let hint = Hint { module, parent: None, word, ending: ending.to_owned() };
        (self.shape(just(node), &hint), hint)
    }

    fn is_unclaimed(&self, id: TypeId, module: ModuleId) -> bool {
        self.types[id].module == module && self.types[id].role == Role::Part
    }

    fn claim(&mut self, id: TypeId, node: NodeId, role: Role) {
        (self.types[id].node, self.types[id].role) = (Some(node), role);
    }

    /// Whether the type `id` is made from `definition` itself, and has no name from elsewhere.
    fn stands_for(&self, id: TypeId, definition: NodeId) -> bool {
        let is_inside = |node: NodeId| {
            let places = self.graph[node].place.as_ref().zip(self.graph[definition].place.as_ref());
            places.is_some_and(|(inner, outer)| {
                let rest = inner.pointer.strip_prefix(&outer.pointer);
                inner.file == outer.file
                    && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            })
        };
        match self.types[id].node {
            None => self.see_through(definition).is_some_and(is_inside),
            Some(own) => {
                is_inside(own)
                    && self
                        .given_name(own)
                        .is_none_or(|name| Some(name) == self.given_name(definition))
            }
        }
    }

    fn is_in_module(&self, node: NodeId, module: ModuleId) -> bool {
        self.graph[node].place.as_ref().map(|place| &place.file)
            == self.modules[module].file.as_ref()
    }

    /// Works out all that was left for later. The limit is on the types from `first` on.
    fn fill(&mut self, first: TypeId) -> Result<(), Problem> {
        while let Some((id, unfilled)) = self.unfilled.pop_front() {
            self.types[id].body = match unfilled {
                Unfilled::Struct(alternatives) => self.struct_of(id, &alternatives),
                Unfilled::Arrays(groups, arms) => {
                    let variants = groups.into_iter().map(|group| Variant {
                        shape: self.array_variant(id, &group.name, &group.alternatives),
                        name: group.name,
                        notes: group.notes,
                    });
                    Body::Union { variants: variants.collect(), arms }
                }
            };
            if self.types.len() - first > MAX_SHAPES {
                self.budget = 0;
            }
        }
        if self.budget == 0 {
            let message = format!(
                "the schema expands past the limit of {MAX_SHAPES} types, or nests lists and maps deeper than {MAX_DEPTH}"
            );
            return Err(ErrorCode::LimitExceeded.because(message));
        }
        Ok(())
    }
}
