//! Decides whether an object is a map or a struct, and which fields a struct has.

use std::collections::{BTreeSet, HashMap};

use conformkit_schemas::{NodeId, Types};
use conformkit_suite::exact::Value;

use super::alternatives::Alternative;
use super::expression::{Conjunction, Expression, nodes_in};
use super::keywords::has_structure;
use super::members;
use super::schema_set::SchemaSet;
use crate::identifiers::{Scope, snake};
use crate::ir::{Body, Field, Notes, Rest, Shape};

/// The expression for the values of the map that `alternatives` describe. `None` if they describe
/// a struct, because they declare a member or allow none.
pub(super) fn map_values(
    schemas: &mut SchemaSet,
    alternatives: &[Alternative],
) -> Option<Expression> {
    let has_fields = alternatives
        .iter()
        .any(|alternative| !members::declared(schemas, &alternative.nodes).is_empty());
    if has_fields {
        return None;
    }
    let values = undeclared_members(schemas, alternatives);
    (!schemas.summary(&values).is_never()).then_some(values)
}

/// The expression for the members that none of `alternatives` gives a field.
pub(super) fn undeclared_members(schemas: &SchemaSet, alternatives: &[Alternative]) -> Expression {
    alternatives
        .iter()
        .flat_map(|alternative| members::undeclared(schemas, &alternative.nodes))
        .collect()
}

/// The subschemas of `alternatives` that decide the members of their struct. Objects with equal
/// identities share one struct.
pub(super) fn identity(schemas: &SchemaSet, alternatives: &[Alternative]) -> Expression {
    alternatives.iter().map(|alternative| structural_nodes(schemas, &alternative.nodes)).collect()
}

fn structural_nodes(schemas: &SchemaSet, nodes: &Conjunction) -> Conjunction {
    let is_structural = |node: &NodeId| has_structure(&schemas.graph[*node], Types::OBJECT);
    nodes.iter().copied().filter(is_structural).collect()
}

/// The innermost subschema that by itself gives `alternative` all of its members. For
/// `allOf: [A]` that is `A`, whose name the struct then takes.
pub(super) fn defining_node(schemas: &SchemaSet, alternative: &Alternative) -> Option<NodeId> {
    let structure = structural_nodes(schemas, &alternative.nodes);
    alternative
        .nodes
        .iter()
        .map(|node| (*node, schemas.graph.closure([*node])))
        .filter(|(_, closure)| structural_nodes(schemas, closure) == structure)
        .min_by_key(|(_, closure)| closure.len())
        .map(|(node, _)| node)
}

/// A field whose shape is not yet worked out.
pub(super) struct FieldPlan {
    pub member: String,
    /// What the member must satisfy.
    pub expression: Expression,
    is_required: bool,
    rank: usize,
    default: Option<Value>,
    notes: Notes,
}

/// A field for each member that any of `alternatives` declares. The field is required only if all
/// of them require the member.
pub(super) fn fields(schemas: &SchemaSet, alternatives: &[Alternative]) -> Vec<FieldPlan> {
    let conjunctions = || alternatives.iter().map(|alternative| &alternative.nodes);
    let declared: BTreeSet<String> =
        conjunctions().flat_map(|nodes| members::declared(schemas, nodes)).collect();
    let required: Vec<BTreeSet<String>> =
        conjunctions().map(|nodes| members::required(schemas, nodes)).collect();

    let mut ranks: HashMap<&str, usize> = HashMap::new();
    for member in conjunctions().flatten().flat_map(|node| &schemas.graph[*node].required) {
        let next = ranks.len();
        ranks.entry(member).or_insert(next);
    }

    let mut fields = Vec::new();
    for member in declared {
        let expression: Expression =
            conjunctions().map(|nodes| members::named(schemas, nodes, &member)).collect();
        let is_required = required.iter().all(|required| required.contains(&member));
        fields.push(FieldPlan {
            is_required,
            rank: ranks.get(member.as_str()).copied().unwrap_or_default(),
            default: if is_required { None } else { schemas.default_of(&expression) },
            notes: schemas.notes(nodes_in(&expression)),
            expression,
            member,
        });
    }
    fields
}

/// The struct of these fields, each with its shape. `rest` is the shape of an undeclared member.
pub(super) fn struct_body(mut shaped: Vec<(FieldPlan, Shape)>, rest: Shape) -> Body {
    // An optional member that allows no value is forbidden, and needs no field.
    shaped.retain(|(plan, shape)| plan.is_required || *shape != Shape::Never);

    let mut scope = Scope::default();
    let members: Vec<&str> = shaped.iter().map(|(plan, _)| plan.member.as_str()).collect();
    let names = scope.take_all(&members, snake);
    let fields = shaped.into_iter().zip(names).map(|((plan, shape), name)| {
        let FieldPlan { member, is_required, rank, default, notes, .. } = plan;
        Field { member, name, shape, is_required, rank, default, notes }
    });

    let name = scope.take("extra").unwrap_or_else(|| scope.take_numbered("extra_members"));
    let rest = (rest != Shape::Never).then_some(Rest { name, shape: rest });
    Body::Struct { fields: fields.collect(), rest }
}
