//! Hands the shapes to typify, which gives each its Rust type and boxes the recursive ones.
//!
//! typify is given placeholders for all names (`T7`, `f000001`), because it panics on some names
//! and merges others.

use std::collections::{BTreeMap, HashMap};

use conformkit_suite::Problem;
use serde_json::{Value, json};
use typify::{TypeDetails, TypeEnumVariant, TypeSpace, TypeSpaceSettings};

use super::internal;
use super::replacements::Replacements;
use super::rust_type::RustType;
use crate::ir::{Body, Ir, Shape, TypeId, Width};

/// For each type of `ir`, those of its fields and then its other members, or of its variants, or
/// of what it wraps.
pub(super) fn lay_out(ir: &Ir, replacements: &Replacements) -> Result<Vec<Vec<RustType>>, Problem> {
    let mut input = Input { replacements, provided: HashMap::new() };
    let own = Vec::from_iter(
        ir.types
            .iter()
            .enumerate()
            .map(|(id, named)| (format!("T{id}"), input.definition(&named.body))),
    );
    let provided: BTreeMap<_, _> =
        input.provided.into_iter().map(|(leaf, name)| (name, leaf)).collect();
    let mut settings = TypeSpaceSettings::default();
    for name in provided.keys() {
        settings.with_replacement(name, name, std::iter::empty());
    }
    let ids = own.iter().map(|(name, _)| name.clone()).zip(0..).collect();
    let definitions =
        (provided.keys().map(|name| (name.clone(), json!({}))).chain(own)).map(|(name, schema)| {
            Ok((name, serde_json::from_value::<schemars::schema::Schema>(schema)?))
        });
    let mut space = TypeSpace::new(&settings);
    let definitions =
        definitions.collect::<Result<Vec<_>, serde_json::Error>>().map_err(internal)?;
    space.add_ref_types(definitions).map_err(internal)?;
    Output { space: &space, ids, provided }.all_parts()
}

/// Makes the schemas that typify is given.
struct Input<'a> {
    replacements: &'a Replacements,
    /// The placeholder of each type that typify does not know.
    provided: HashMap<RustType, String>,
}

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{name}") })
}

fn closed_object(members: impl IntoIterator<Item = (usize, Value)>, prefix: &str) -> Value {
    let properties: serde_json::Map<_, _> = members
        .into_iter()
        .map(|(index, schema)| (format!("{prefix}{index:06}"), schema))
        .collect();
    json!({ "type": "object", "required": Vec::from_iter(properties.keys()), "properties": properties, "additionalProperties": false })
}

impl Input<'_> {
    fn definition(&mut self, body: &Body) -> Value {
        match body {
            // Every field is required here: typify would not keep an absent list apart from an empty one.
            Body::Struct { fields, rest } => {
                let rest = rest.as_ref().map(|rest| Shape::Map(Box::new(rest.shape.clone())));
                let shapes = fields.iter().map(|field| &field.shape).chain(&rest);
                closed_object(shapes.map(|shape| self.schema(shape)).enumerate(), "f")
            }
            Body::Strings(_) => closed_object([], "f"),
            Body::Union { variants, .. } => {
                let shapes = variants.iter().map(|variant| self.schema(&variant.shape));
                json!({ "oneOf": Vec::from_iter(shapes.enumerate().map(|tagged| closed_object([tagged], "V"))) })
            }
            Body::Newtype(shape) => closed_object([(0, self.schema(shape))], "f"),
        }
    }

    fn provide(&mut self, leaf: RustType) -> Value {
        let next = self.provided.len();
        reference(self.provided.entry(leaf).or_insert_with(|| format!("Provided{next}")))
    }

    fn schema(&mut self, shape: &Shape) -> Value {
        match shape {
            Shape::Any => self.provide(RustType::Value),
            Shape::Never => self.provide(RustType::Never),
            Shape::Number => self.provide(RustType::Number),
            Shape::Bytes => self.provide(RustType::Bytes),
            Shape::Marked(mark, _) => self.provide(self.replacements.marked[mark].clone()),
            Shape::Integer { minimum, maximum } => match Width::of(*minimum, *maximum) {
                Width::Signed64 => json!({ "type": "integer", "format": "int64" }),
                Width::Unsigned64 => json!({ "type": "integer", "format": "uint64" }),
                Width::Unbounded => self.provide(self.replacements.integer.clone()),
            },
            Shape::Named(id) => reference(&format!("T{id}")),
            Shape::Null => json!({ "type": "null" }),
            Shape::Bool => json!({ "type": "boolean" }),
            Shape::String => json!({ "type": "string" }),
            Shape::Nullable(inner) => json!({ "oneOf": [self.schema(inner), { "type": "null" }] }),
            Shape::List(item) => json!({ "type": "array", "items": self.schema(item) }),
            Shape::Map(value) => {
                json!({ "type": "object", "additionalProperties": self.schema(value) })
            }
            Shape::Tuple(items) => {
                let schemas = Vec::from_iter(items.iter().map(|item| self.schema(item)));
                json!({ "type": "array", "items": schemas, "minItems": items.len(), "maxItems": items.len() })
            }
        }
    }
}

/// Reads typify's result.
struct Output<'a> {
    space: &'a TypeSpace,
    ids: HashMap<String, TypeId>,
    provided: BTreeMap<String, RustType>,
}

impl Output<'_> {
    fn all_parts(&self) -> Result<Vec<Vec<RustType>>, Problem> {
        let mut all = vec![None; self.ids.len()];
        for laid_out in self.space.iter_types() {
            let parts = match laid_out.details() {
                TypeDetails::Struct(details) => {
                    details.properties().map(|(_, id)| self.rust_type(&id)).collect()
                }
                TypeDetails::Enum(details) => {
                    details.variants().map(|(_, variant)| self.payload(variant)).collect()
                }
                _ => continue,
            };
            if let Some(id) = self.ids.get(&laid_out.name()) {
                all[*id] = parts;
            }
        }
        all.into_iter().collect::<Option<_>>().ok_or_else(|| internal("typify left out a type"))
    }

    /// typify spreads a tuple over the variant's fields.
    fn payload(&self, variant: TypeEnumVariant<'_>) -> Option<RustType> {
        match variant {
            TypeEnumVariant::Tuple(ids) if ids.len() == 1 => self.rust_type(&ids[0]),
            TypeEnumVariant::Tuple(ids) => self.tuple(ids),
            TypeEnumVariant::Simple | TypeEnumVariant::Struct(_) => None,
        }
    }

    fn tuple(&self, ids: impl IntoIterator<Item = typify::TypeId>) -> Option<RustType> {
        ids.into_iter().map(|id| self.rust_type(&id)).collect::<Option<_>>().map(RustType::Tuple)
    }

    fn rust_type(&self, id: &typify::TypeId) -> Option<RustType> {
        let laid_out = self.space.get_type(id).ok()?;
        let inner = |id| self.rust_type(&id).map(Box::new);
        Some(match laid_out.details() {
            TypeDetails::Struct(_) | TypeDetails::Enum(_) => {
                RustType::Named(*self.ids.get(&laid_out.name())?)
            }
            TypeDetails::Option(id) => RustType::Option(inner(id)?),
            TypeDetails::Box(id) => RustType::Box(inner(id)?),
            TypeDetails::Vec(id) => RustType::Vec(inner(id)?),
            TypeDetails::Map(_, id) => RustType::Map(inner(id)?),
            TypeDetails::Tuple(ids) => self.tuple(ids)?,
            TypeDetails::Builtin(name) => {
                self.provided.get(name).cloned().unwrap_or_else(|| RustType::of_path(name))
            }
            TypeDetails::Unit => RustType::Unit,
            TypeDetails::String => RustType::String,
            TypeDetails::Newtype(_) | TypeDetails::Set(_) | TypeDetails::Array(..) => return None,
        })
    }
}
