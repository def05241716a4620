//! Questions about the keywords of a single subschema, without following its references.

use conformkit_schemas::{Node, Types};

/// The keywords that bound an integer or the length of an array, and so can change its type.
const BOUNDS: &[&str] =
    &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems"];

/// Whether `node` says anything about the inside of an array, if `json_type` is that, or else
/// about the inside of an object.
pub(super) fn has_structure(node: &Node, json_type: Types) -> bool {
    if json_type == Types::ARRAY {
        return node.items.is_some() || !node.prefix.is_empty();
    }
    describes_members(node) || !node.required.is_empty() || node.not.is_some()
}

/// Whether `node` gives any member of an object a schema.
pub(super) fn describes_members(node: &Node) -> bool {
    !node.properties.is_empty()
        || !node.patterns.is_empty()
        || node.additional.is_some()
        || node.unevaluated.is_some()
}

/// Whether `node` can change the type of a value, other than by referring to one other node.
/// Keywords such as `description` and `pattern` cannot.
pub(super) fn affects_shape(node: &Node) -> bool {
    node.types != Types::ALL
        || node.values.is_some()
        || BOUNDS.iter().any(|keyword| node.number(keyword).is_some())
        || has_structure(node, Types::ARRAY)
        || has_structure(node, Types::OBJECT)
        || !node.choices.is_empty()
        || node.condition.is_some()
        || node.all.len() > 1
}

/// The member that `node` requires, if requiring that one member is all that the node does.
pub(super) fn sole_requirement(node: &Node) -> Option<&String> {
    let only_requires = node.has_only(&["required", "type"]) && node.types.meets(Types::OBJECT);
    match node.required.as_slice() {
        [name] if only_requires => Some(name),
        _ => None,
    }
}

/// Whether `types` has no type besides `json_type` and null.
pub(super) fn is_only_or_null(types: Types, json_type: Types) -> bool {
    types.without(Types::NULL | json_type) == Types::NONE
}
