//! The types as text, without their prose. Tests compare it, and the lock has its digest.

use super::{Arm, Body, Ir, Mark, ModuleId, Notes, Role, Shape, Type};

impl Ir {
    /// The types of `module`, the root first and then by name.
    pub(crate) fn types_of(&self, module: Option<ModuleId>) -> Vec<usize> {
        let mut ids =
            Vec::from_iter((0..self.types.len()).filter(|id| self.types[*id].module == module));
        ids.sort_by_key(|id| (self.types[*id].role != Role::Root, &self.types[*id].name));
        ids
    }

    /// What code can see of the types of `module`. `with_tests` adds what only the validator and
    /// the choice of a variant need.
    pub(crate) fn listing(&self, module: Option<ModuleId>, with_tests: bool) -> String {
        let listed = self.types_of(module).into_iter().map(|id| {
            Listing { ir: self, of: &self.types[id], with_tests }.lines().join("\n  ") + "\n"
        });
        listed.collect()
    }
}

struct Listing<'a> {
    ir: &'a Ir,
    of: &'a Type,
    with_tests: bool,
}

fn flag(notes: &Notes) -> &'static str {
    if notes.is_deprecated { " deprecated" } else { "" }
}

impl Listing<'_> {
    fn lines(&self) -> Vec<String> {
        let Type { name, role, notes, subschema, body, .. } = self.of;
        let address = subschema.as_ref().filter(|_| self.with_tests);
        let address = address.map(|it| format!(" at {}#{}", it.document, it.pointer));
        let mut lines =
            vec![format!("{name} ({role:?}{}){}", address.unwrap_or_default(), flag(notes))];
        match body {
            Body::Struct { fields, rest } => {
                for field in fields {
                    let (name, member, shape) =
                        (&field.name, &field.member, self.shape(&field.shape));
                    let optional =
                        if field.is_required { format!("!{}", field.rank) } else { "?".to_owned() };
                    let member =
                        if member == name { String::new() } else { format!(" {member:?}") };
                    let default =
                        field.default.as_ref().map(|value| format!(" = {}", value.canonical()));
                    let default = default.unwrap_or_default();
                    lines.push(format!(
                        "{name}{optional}{member}: {shape}{default}{}",
                        flag(&field.notes)
                    ));
                }
                lines.extend(
                    rest.iter().map(|rest| format!("..{}: {}", rest.name, self.shape(&rest.shape))),
                );
            }
            Body::Strings(words) => {
                lines.extend(
                    words
                        .iter()
                        .map(|it| format!("{} = {:?}{}", it.name, it.text, flag(&it.notes))),
                );
            }
            Body::Union { variants, arms } => {
                for (index, variant) in variants.iter().enumerate() {
                    let (shape, flag) = (self.shape(&variant.shape), flag(&variant.notes));
                    lines.push(format!("{}({shape}){flag}", variant.name));
                    lines.extend(
                        arms.iter()
                            .filter(|arm| arm.variant == index && self.with_tests)
                            .map(tests_of),
                    );
                }
            }
            Body::Newtype(shape) => lines.push(format!("= {}", self.shape(shape))),
        }
        lines
    }

    fn shape(&self, shape: &Shape) -> String {
        let parts = Vec::from_iter(shape.parts().iter().map(|part| self.shape(part))).join(", ");
        match shape {
            Shape::Integer { minimum, maximum } if self.with_tests => {
                let [least, most] =
                    [minimum, maximum].map(|it| it.map(|it| it.to_string()).unwrap_or_default());
                format!("Integer({least}..{most})")
            }
            Shape::Integer { minimum, maximum } => {
                format!("{:?}", super::Width::of(*minimum, *maximum))
            }
            Shape::Nullable(_) => format!("Nullable({parts})"),
            Shape::List(_) => format!("List({parts})"),
            Shape::Map(_) => format!("Map({parts})"),
            Shape::Tuple(_) => format!("({parts})"),
            Shape::Marked(Mark::Place(mark) | Mark::Format(mark), _) => {
                format!("{parts} marked {mark:?}")
            }
            Shape::Named(id) if self.ir.types[*id].module == self.of.module => {
                self.ir.types[*id].name.clone()
            }
            Shape::Named(id) => self.ir.path_of(&self.ir.types[*id]),
            plain => format!("{plain:?}").to_lowercase(),
        }
    }
}

fn tests_of(arm: &Arm) -> String {
    let facts = arm.facts.iter().map(|fact| format!(" {fact:?}"));
    let branches =
        arm.branches.iter().map(|it| format!(" valid at {}#{}", it.document, it.pointer));
    format!("  if{}", String::from_iter(facts.chain(branches)))
}
