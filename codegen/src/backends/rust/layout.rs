//! Hands the shapes to typify, which gives each its Rust type and boxes the recursive ones.
//!
//! typify is given placeholders for all names (`T7`, `f000001`), because it panics on some names
//! and merges others.

use std::collections::{BTreeMap, HashMap};

use conformkit_suite::Problem;
use serde_json::{Value, json};
use typify::{TypeDetails, TypeEnumVariant, TypeSpace, TypeSpaceSettings};

use super::internal_error;
use super::replacements::Replacements;
use super::rust_type::RustType;
use crate::ir::{Body, Ir, Shape, TypeId, Width};

/// For each type of an IR, the Rust types of its parts. The parts of a struct are its fields and
/// then the map of its other members, those of a union are its variants, and that of a newtype is
/// what it wraps.
pub(super) type Layout = Vec<Vec<RustType>>;

pub(super) fn lay_out(ir: &Ir, replacements: &Replacements) -> Result<Layout, Problem> {
    let mut input = TypifyInput { replacements, provided: HashMap::new() };
    let type_schemas: Vec<Value> =
        ir.types.iter().map(|named| input.definition(&named.body)).collect();
    let provided: BTreeMap<String, RustType> =
        input.provided.into_iter().map(|(rust_type, name)| (name, rust_type)).collect();

    let mut settings = TypeSpaceSettings::default();
    let mut definitions = Vec::new();
    for name in provided.keys() {
        settings.with_replacement(name, name, std::iter::empty());
        definitions.push((name.clone(), parse_schema(json!({}))?));
    }
    let mut ids = HashMap::new();
    for (id, schema) in type_schemas.into_iter().enumerate() {
        ids.insert(placeholder(id), id);
        definitions.push((placeholder(id), parse_schema(schema)?));
    }

    let mut space = TypeSpace::new(&settings);
    space.add_ref_types(definitions).map_err(internal_error)?;
    TypifyOutput { space: &space, ids, provided }.layout()
}

/// What typify is told that the type `id` is called.
fn placeholder(id: TypeId) -> String {
    format!("T{id}")
}

fn parse_schema(schema: Value) -> Result<schemars::schema::Schema, Problem> {
    serde_json::from_value(schema).map_err(internal_error)
}

/// Makes the schemas that typify is given.
struct TypifyInput<'a> {
    replacements: &'a Replacements,
    /// The placeholder of each type that typify does not know.
    provided: HashMap<RustType, String>,
}

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{name}") })
}

/// The schema of an object that has exactly these `members`. Their names are padded with zeros,
/// because typify sorts them.
fn closed_object(members: impl IntoIterator<Item = (usize, Value)>, prefix: &str) -> Value {
    let properties: serde_json::Map<_, _> = members
        .into_iter()
        .map(|(index, schema)| (format!("{prefix}{index:06}"), schema))
        .collect();
    let required: Vec<&String> = properties.keys().collect();
    json!({ "type": "object", "required": required, "properties": properties, "additionalProperties": false })
}

impl TypifyInput<'_> {
    /// A schema from which typify makes a struct or an enum with the parts of `body`.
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
                let branches: Vec<Value> =
                    shapes.enumerate().map(|variant| closed_object([variant], "V")).collect();
                json!({ "oneOf": branches })
            }
            Body::Newtype(shape) => closed_object([(0, self.schema(shape))], "f"),
        }
    }

    /// A reference to a placeholder that typify passes through, and that stands for `leaf`.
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
            Shape::Named(id) => reference(&placeholder(*id)),
            Shape::Null => json!({ "type": "null" }),
            Shape::Bool => json!({ "type": "boolean" }),
            Shape::String => json!({ "type": "string" }),
            Shape::Nullable(inner) => json!({ "oneOf": [self.schema(inner), { "type": "null" }] }),
            Shape::List(item) => json!({ "type": "array", "items": self.schema(item) }),
            Shape::Map(value) => {
                json!({ "type": "object", "additionalProperties": self.schema(value) })
            }
            Shape::Tuple(items) => {
                let schemas: Vec<Value> = items.iter().map(|item| self.schema(item)).collect();
                json!({ "type": "array", "items": schemas, "minItems": items.len(), "maxItems": items.len() })
            }
        }
    }
}

/// Reads typify's result.
struct TypifyOutput<'a> {
    space: &'a TypeSpace,
    /// The type that each placeholder such as `T7` stands for.
    ids: HashMap<String, TypeId>,
    /// The type that each placeholder such as `Provided0` stands for.
    provided: BTreeMap<String, RustType>,
}

impl TypifyOutput<'_> {
    fn layout(&self) -> Result<Layout, Problem> {
        let mut layout = vec![None; self.ids.len()];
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
                layout[*id] = parts;
            }
        }
        layout
            .into_iter()
            .collect::<Option<_>>()
            .ok_or_else(|| internal_error("typify left out a type"))
    }

    /// The type that `variant` holds. typify spreads a tuple over the variant's fields.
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

    /// `None` for a sort of type that none of our schemas should give.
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
