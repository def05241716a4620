//! The types as text, without their descriptions. The snapshot tests compare this text, and the
//! lock has its digest, so a change to its format makes every lock out of date.

use super::{Arm, Body, Field, Ir, Mark, ModuleId, Notes, Role, Shape, Type, TypeId, Width};

/// How much a listing shows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    /// Only what code that uses the types can see.
    Interface,
    /// Also the subschema of each type, the bounds of integers, and how variants are recognized.
    #[cfg_attr(not(test), allow(dead_code, reason = "only the snapshot tests ask for it"))]
    Everything,
}

impl Ir {
    /// The types of `module`, the root first and then by name.
    pub(crate) fn types_of(&self, module: Option<ModuleId>) -> Vec<TypeId> {
        let mut ids: Vec<TypeId> =
            (0..self.types.len()).filter(|id| self.types[*id].module == module).collect();
        ids.sort_by_key(|id| (self.types[*id].role != Role::Root, &self.types[*id].name));
        ids
    }

    /// The types of `module` as text: a line for each type, and an indented line for each part.
    pub(crate) fn listing(&self, module: Option<ModuleId>, detail: Detail) -> String {
        let mut text = String::new();
        for id in self.types_of(module) {
            let listing = Listing { ir: self, listed: &self.types[id], detail };
            text += &listing.lines().join("\n  ");
            text += "\n";
        }
        text
    }
}

/// Lists one type.
struct Listing<'a> {
    ir: &'a Ir,
    listed: &'a Type,
    detail: Detail,
}

impl Listing<'_> {
    fn lines(&self) -> Vec<String> {
        let mut lines = vec![self.heading()];
        match &self.listed.body {
            Body::Struct { fields, rest } => {
                lines.extend(fields.iter().map(|field| self.field(field)));
                if let Some(rest) = rest {
                    lines.push(format!("..{}: {}", rest.name, self.shape(&rest.shape)));
                }
            }
            Body::Strings(variants) => {
                for variant in variants {
                    let deprecated = deprecation(&variant.notes);
                    lines.push(format!("{} = {:?}{deprecated}", variant.name, variant.text));
                }
            }
            Body::Union { variants, arms } => {
                for (index, variant) in variants.iter().enumerate() {
                    let shape = self.shape(&variant.shape);
                    lines.push(format!("{}({shape}){}", variant.name, deprecation(&variant.notes)));
                    if self.detail == Detail::Everything {
                        lines.extend(arms.iter().filter(|arm| arm.variant == index).map(arm_line));
                    }
                }
            }
            Body::Newtype(shape) => lines.push(format!("= {}", self.shape(shape))),
        }
        lines
    }

    fn heading(&self) -> String {
        let Type { name, role, notes, subschema, .. } = self.listed;
        let address = match subschema {
            Some(address) if self.detail == Detail::Everything => {
                format!(" at {}#{}", address.document, address.pointer)
            }
            _ => String::new(),
        };
        format!("{name} ({role:?}{address}){}", deprecation(notes))
    }

    /// Such as `size?: number = 1`, or `type_!0 "type": string` for the first required field.
    fn field(&self, field: &Field) -> String {
        let Field { name, member, .. } = field;
        let presence = if field.is_required { format!("!{}", field.rank) } else { "?".to_owned() };
        let member = if member == name { String::new() } else { format!(" {member:?}") };
        let shape = self.shape(&field.shape);
        let default = match &field.default {
            Some(value) => format!(" = {}", value.canonical()),
            None => String::new(),
        };
        format!("{name}{presence}{member}: {shape}{default}{}", deprecation(&field.notes))
    }

    fn shape(&self, shape: &Shape) -> String {
        let parts: Vec<String> = shape.parts().iter().map(|part| self.shape(part)).collect();
        let parts = parts.join(", ");
        match shape {
            Shape::Integer { minimum, maximum } if self.detail == Detail::Everything => {
                format!("Integer({}..{})", bound_text(*minimum), bound_text(*maximum))
            }
            Shape::Integer { minimum, maximum } => format!("{:?}", Width::of(*minimum, *maximum)),
            Shape::Nullable(_) => format!("Nullable({parts})"),
            Shape::List(_) => format!("List({parts})"),
            Shape::Map(_) => format!("Map({parts})"),
            Shape::Tuple(_) => format!("({parts})"),
            Shape::Marked(Mark::Subschema(key) | Mark::Format(key), _) => {
                format!("{parts} marked {key:?}")
            }
            Shape::Named(id) if self.ir.types[*id].module == self.listed.module => {
                self.ir.types[*id].name.clone()
            }
            Shape::Named(id) => self.ir.path_of(&self.ir.types[*id]),
            plain => format!("{plain:?}").to_lowercase(),
        }
    }
}

fn deprecation(notes: &Notes) -> &'static str {
    if notes.is_deprecated { " deprecated" } else { "" }
}

fn bound_text(bound: Option<i128>) -> String {
    bound.map(|bound| bound.to_string()).unwrap_or_default()
}

fn arm_line(arm: &Arm) -> String {
    let mut line = "  if".to_owned();
    for fact in &arm.facts {
        line += &format!(" {fact:?}");
    }
    for branch in &arm.branches {
        line += &format!(" valid at {}#{}", branch.document, branch.pointer);
    }
    line
}
