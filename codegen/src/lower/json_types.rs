//! Decides which JSON types of an expression get a shape of their own.

use conformkit_schemas::Types;

use super::alternatives::alternatives;
use super::expression::Expression;
use super::keywords::has_structure;
use super::schema_set::SchemaSet;
use super::summary::Summary;
use crate::identifiers::camel;
use crate::ir::{Arm, Body, Fact, Notes, Shape, Variant};

/// The values of an expression, split by their JSON type.
pub(super) struct TypeSplit {
    /// The JSON types that get a shape. Null is never among them.
    pub parts: Vec<Part>,
    /// Whether the expression allows every JSON type, as a schema without `type` does. Then only
    /// the types that it describes are `parts`, and all other values are held as they are.
    pub is_open: bool,
    /// Whether the shape must be made nullable.
    pub is_nullable: bool,
}

/// The values of one JSON type.
pub(super) struct Part {
    pub json_type: Types,
    /// What its variant is called, if there are several parts.
    pub variant_name: String,
}

impl TypeSplit {
    pub(super) fn of(schemas: &mut SchemaSet, expression: &Expression) -> Self {
        let summary = schemas.summary(expression);
        let is_open = summary.types == Types::ALL;

        let mut parts = Vec::new();
        for (keyword, json_type) in summary.types.without(Types::NULL).keywords() {
            if !is_open || is_described(schemas, expression, json_type, &summary) {
                parts.push(Part { json_type, variant_name: camel(keyword) });
            }
        }
        Self { parts, is_open, is_nullable: summary.types.meets(Types::NULL) && !is_open }
    }

    /// `shape`, made nullable if the expression calls for that.
    pub(super) fn with_null(&self, shape: Shape) -> Shape {
        if self.is_nullable { Shape::Nullable(Box::new(shape)) } else { shape }
    }

    /// The union with a variant for each part, given the parts' `shapes`.
    pub(super) fn union_body(&self, shapes: Vec<Shape>) -> Body {
        let mut variants = Vec::new();
        let mut arms = Vec::new();
        for (part, shape) in self.parts.iter().zip(shapes) {
            let named = Types::NAMED.iter().filter(|(_, json_type)| *json_type == part.json_type);
            let facts = named.map(|(name, _)| Fact::Is(name)).collect();
            arms.push(Arm { variant: variants.len(), facts, branches: Vec::new() });
            let name = part.variant_name.clone();
            variants.push(Variant { name, shape, notes: Notes::default() });
        }

        if self.is_open {
            let description = "A value of any other type, which the schema allows as it is.";
            let notes = Notes { description: Some(description.to_owned()), ..Notes::default() };
            arms.push(Arm { variant: variants.len(), facts: Vec::new(), branches: Vec::new() });
            variants.push(Variant { name: "Other".to_owned(), shape: Shape::Any, notes });
        }
        Body::Union { variants, arms }
    }
}

/// Whether `expression` says enough about the values of `json_type` to give them a shape.
fn is_described(
    schemas: &mut SchemaSet,
    expression: &Expression,
    json_type: Types,
    summary: &Summary,
) -> bool {
    match json_type {
        Types::STRING => summary.strings.is_some(),
        Types::ARRAY | Types::OBJECT => {
            alternatives(schemas, expression, json_type).iter().all(|alternative| {
                let mut nodes = alternative.nodes.iter().map(|node| &schemas.graph[*node]);
                nodes.any(|node| has_structure(node, json_type) && !node.has_only(&["not"]))
            })
        }
        _ => false,
    }
}
