//! Makes up a schema for an implementation's output. It has the parts that the checks read, each
//! typed like the value that the check wants there.

use std::collections::BTreeMap;

use conformkit_schemas::{Node, NodeId, Types};
use conformkit_suite::config::{Check, Compare, Source};
use conformkit_suite::exact::index_of;
use conformkit_suite::{EACH, Filter};

use super::cases::{CaseSchema, one_or_each, without_types};
use super::expression::{Expression, anything, just};
use super::schema_set::SchemaSet;

/// A part of an output that one check reads.
pub(super) struct CheckedPart {
    /// The names of the members that lead to the part.
    path: Vec<String>,
    expression: Expression,
    /// Whether every implementation is held to the check, and not only those with some feature.
    is_required: bool,
}

/// The part of an output that each check reads, unless no case could want anything of that part.
pub(super) fn checked_parts(cases: &mut CaseSchema<'_>) -> Vec<CheckedPart> {
    let kind = cases.kind;
    let mut parts = Vec::new();
    for check in kind.comparisons().iter().filter(|check| check.from == Source::Output) {
        let tokens = check.got.tokens();
        let is_member_name = |token: &&String| *token != EACH && index_of(token).is_none();
        let path: Vec<String> = tokens.iter().take_while(is_member_name).cloned().collect();

        let is_in_a_list = path.len() < tokens.len();
        let expression = if is_in_a_list { anything() } else { answers_for(cases, check) };
        if !expression.is_empty() {
            parts.push(CheckedPart { path, expression, is_required: check.requires.is_none() });
        }
    }
    parts
}

/// An expression for the answers that could pass `check`. Where the rule lets an answer have more
/// items than are wanted, those are taken to be of the same type.
fn answers_for(cases: &mut CaseSchema<'_>, check: &Check) -> Expression {
    if check.want.field().is_none() || check.want.tokens().iter().any(|token| token == EACH) {
        return anything();
    }
    let field = cases.field(&check.want);
    let schemas = &mut *cases.schemas;

    // Removing no type leaves the expression empty if the field allows no value.
    let mut wanted = without_types(schemas, &just(field.node), Types::NONE);
    if check.any_of {
        wanted = one_or_each(schemas, &wanted);
    }

    // A suite may write `false` in place of an answer, to say that a case must fail.
    let fails = cases.kind.checks().and_then(|checks| checks.fails.as_ref());
    let marks_failure = fails.into_iter().flat_map(Filter::fields).any(|read| *read == check.want);
    if marks_failure && wanted != anything() {
        wanted = without_types(schemas, &wanted, Types::BOOLEAN);
    }

    let wants_only_strings = schemas.summary(&wanted).types == Types::STRING;
    match check.compare {
        _ if wanted.is_empty() => wanted,
        Compare::Pattern | Compare::Substring | Compare::Html => {
            just(schemas.node_of_types(Types::STRING))
        }
        Compare::Prefix if wants_only_strings => just(schemas.node_of_types(Types::STRING)),
        Compare::Length => just(schemas.node_of_types(Types::ARRAY)),
        Compare::Exact | Compare::Subset | Compare::TopSubset => wanted,
        Compare::Set | Compare::Multiset | Compare::Includes | Compare::Prefix => wanted,
    }
}

/// The schema of an output that has all of these `parts`.
pub(super) fn output_schema(schemas: &mut SchemaSet, parts: Vec<CheckedPart>) -> NodeId {
    let (whole, nested): (Vec<_>, Vec<_>) =
        parts.into_iter().partition(|part| part.path.is_empty());
    match (whole.is_empty(), nested.is_empty()) {
        (false, true) => {
            let expression = whole.into_iter().flat_map(|part| part.expression).collect();
            let expression = schemas.normalized(expression);
            schemas.node_for(&expression)
        }
        (true, false) => object_with(schemas, nested),
        // Nothing is checked, or the value is checked both as a whole and by its members.
        _ => schemas.node_of_anything(),
    }
}

/// The schema of an object with a member for each name that the path of a part starts with.
fn object_with(schemas: &mut SchemaSet, parts: Vec<CheckedPart>) -> NodeId {
    let mut by_member: BTreeMap<String, Vec<CheckedPart>> = BTreeMap::new();
    for mut part in parts {
        by_member.entry(part.path.remove(0)).or_default().push(part);
    }

    let mut object =
        Node { types: Types::OBJECT, additional: Some(schemas.never), ..Node::default() };
    for (name, parts) in by_member {
        if parts.iter().any(|part| part.is_required) {
            object.required.push(name.clone());
        }
        object.properties.insert(name, output_schema(schemas, parts));
    }
    schemas.graph.add(object)
}
