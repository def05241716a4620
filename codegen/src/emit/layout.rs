//! Hands the shapes to typify, which lays them out as Rust items and boxes the recursive ones.
//!
//! typify is given placeholders for all names (`T7`, `f00001`), because it panics on some names
//! and merges others. [`super::items`] puts the real ones back.

use conformkit_suite::Problem;
use serde_json::{Value, json};
use typify::{TypeSpace, TypeSpaceSettings};

use crate::shape::{Definition, NamedType, Shape, TypeId};

const PROVIDED: [(&str, &str); 5] = [
    ("Any", "exact::Value"),
    ("Never", "exact::Never"),
    ("Number", "exact::Number"),
    ("Wide", "i128"),
    ("Bytes", "conformkit::Bytes"),
];

/// The type that a placeholder stands for.
pub(super) fn placeholder_id(name: &syn::Ident) -> Option<TypeId> {
    name.to_string().strip_prefix('T')?.parse().ok()
}

/// One struct or enum for each of `types`, in their order.
pub(super) fn lay_out(types: &[NamedType]) -> Result<Vec<syn::Item>, Problem> {
    let mut settings = TypeSpaceSettings::default();
    settings.with_map_type("exact::Map");
    for (name, path) in PROVIDED {
        settings.with_replacement(name, path, std::iter::empty());
    }
    let provided = PROVIDED.iter().map(|(name, _)| ((*name).to_owned(), json!({})));
    let own = types
        .iter()
        .enumerate()
        .map(|(id, named)| (format!("T{id}"), definition(&named.definition)));
    let definitions = provided.chain(own).map(|(name, schema)| {
        Ok((name, serde_json::from_value::<schemars::schema::Schema>(schema)?))
    });
    let definitions =
        definitions.collect::<Result<Vec<_>, serde_json::Error>>().map_err(super::internal)?;
    let mut space = TypeSpace::new(&settings);
    space.add_ref_types(definitions).map_err(super::internal)?;
    let file: syn::File = syn::parse2(space.to_stream()).map_err(super::internal)?;
    let mut items: Vec<Option<syn::Item>> = types.iter().map(|_| None).collect();
    for item in file.items {
        let (syn::Item::Struct(syn::ItemStruct { ident, .. })
        | syn::Item::Enum(syn::ItemEnum { ident, .. })) = &item
        else {
            continue;
        };
        if let Some(slot) = placeholder_id(ident).and_then(|id| items.get_mut(id)) {
            *slot = Some(item);
        }
    }
    items
        .into_iter()
        .collect::<Option<_>>()
        .ok_or_else(|| super::internal("typify left out a type"))
}

fn closed_object(members: impl Iterator<Item = (usize, Value)>, prefix: &str) -> Value {
    let properties: serde_json::Map<_, _> =
        members.map(|(index, schema)| (format!("{prefix}{index:06}"), schema)).collect();
    json!({ "type": "object", "required": Vec::from_iter(properties.keys()), "properties": properties, "additionalProperties": false })
}

fn definition(definition: &Definition) -> Value {
    match definition {
        // Every field is required here: typify would not keep an absent list apart from an empty one.
        Definition::Struct { fields, rest } => {
            let rest = rest.iter().map(|rest| schema(&Shape::Map(Box::new(rest.clone()))));
            closed_object(
                fields.iter().map(|field| schema(&field.shape)).chain(rest).enumerate(),
                "f",
            )
        }
        Definition::Strings(strings) => {
            json!({ "type": "string", "enum": Vec::from_iter((0..strings.len()).map(|index| format!("V{index}"))) })
        }
        Definition::Union(variants, _) => {
            let tagged = variants.iter().enumerate().map(|(index, variant)| {
                closed_object([(index, schema(&variant.shape))].into_iter(), "V")
            });
            json!({ "oneOf": Vec::from_iter(tagged) })
        }
        Definition::Newtype(shape) => closed_object([(0, schema(shape))].into_iter(), "f"),
    }
}

fn schema(shape: &Shape) -> Value {
    let reference = |name: &str| json!({ "$ref": format!("#/definitions/{name}") });
    match shape {
        Shape::Any => reference("Any"),
        Shape::Never => reference("Never"),
        Shape::Number => reference("Number"),
        Shape::I128 => reference("Wide"),
        Shape::Bytes => reference("Bytes"),
        Shape::Named(id) => reference(&format!("T{id}")),
        Shape::Null => json!({ "type": "null" }),
        Shape::Bool => json!({ "type": "boolean" }),
        Shape::I64 => json!({ "type": "integer", "format": "int64" }),
        Shape::U64 => json!({ "type": "integer", "format": "uint64" }),
        Shape::String => json!({ "type": "string" }),
        Shape::Nullable(inner) => json!({ "oneOf": [schema(inner), { "type": "null" }] }),
        Shape::List(item) => json!({ "type": "array", "items": schema(item) }),
        Shape::Map(value) => json!({ "type": "object", "additionalProperties": schema(value) }),
        Shape::Tuple(items) => {
            json!({ "type": "array", "items": Vec::from_iter(items.iter().map(schema)), "minItems": items.len(), "maxItems": items.len() })
        }
    }
}
