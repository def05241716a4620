//! What each alternative of a union says of its children, in a form that is quick to compare.
//!
//! A child is a member of an object, or an item of an array, which is named by its index.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_schemas::Types;

use super::alternatives::Alternative;
use super::expression::Conjunction;
use super::items::{Items, Length, TUPLE_LENGTHS, tuple_length};
use super::members;
use super::schema_set::SchemaSet;
use super::summary::Summary;
use crate::ir::{Address, ModuleId};

/// What one alternative says of its children.
pub(super) struct Profile {
    pub alternative: Alternative,
    /// The children that the alternative requires.
    pub required: BTreeSet<String>,
    /// What the alternative allows for each child that any alternative requires. A child of which
    /// it says nothing is left out.
    pub children: BTreeMap<String, Summary>,
    /// The subschemas against which the validator can prove a value to be this alternative.
    pub proof: Option<Vec<Address>>,
    pub tuple_length: Option<usize>,
    /// The children that tell this alternative from others. Comparing the profiles fills this in.
    pub discriminators: BTreeSet<String>,
    /// Whether only the `proof` tells this alternative from some other. Comparing sets this too.
    pub needs_proof: bool,
}

/// The profile of each of `alternatives`, for a union in `module`.
pub(super) fn profiles(
    schemas: &mut SchemaSet,
    alternatives: Vec<Alternative>,
    json_type: Types,
    module: ModuleId,
) -> Vec<Profile> {
    let required_by_any: BTreeSet<String> = alternatives
        .iter()
        .flat_map(|alternative| required_children(schemas, &alternative.nodes, json_type))
        .collect();

    let mut profiles = Vec::new();
    for alternative in alternatives {
        let mut children = BTreeMap::new();
        for name in &required_by_any {
            let nodes = child(schemas, &alternative.nodes, json_type, name);
            if !nodes.is_empty() {
                children.insert(name.clone(), schemas.summary_of_all(&nodes));
            }
        }
        profiles.push(Profile {
            required: required_children(schemas, &alternative.nodes, json_type),
            children,
            proof: proof(schemas, &alternative, module),
            tuple_length: tuple_length(schemas, &alternative.nodes),
            discriminators: BTreeSet::new(),
            needs_proof: false,
            alternative,
        });
    }
    profiles
}

/// The required members of an object, or the indexes of the first required items of an array.
fn required_children(
    schemas: &mut SchemaSet,
    nodes: &Conjunction,
    json_type: Types,
) -> BTreeSet<String> {
    if json_type == Types::OBJECT {
        return members::required(schemas, nodes);
    }
    // One item past the longest tuple is enough to tell a longer list from every tuple.
    let count = Length::of(schemas, nodes).min.min(TUPLE_LENGTHS.end() + 1);
    (0..count).map(|index| index.to_string()).collect()
}

/// The subschemas that apply to the child `name` of a value that satisfies `nodes`.
fn child(
    schemas: &mut SchemaSet,
    nodes: &Conjunction,
    json_type: Types,
    name: &str,
) -> Conjunction {
    match name.parse::<usize>() {
        Ok(index) if json_type == Types::ARRAY => {
            if index >= Length::of(schemas, nodes).max {
                return Conjunction::from([schemas.never]);
            }
            Items::of(schemas, nodes).into_item(index)
        }
        _ => members::named(schemas, nodes, name),
    }
}

/// The address of each branch that `alternative` took, if a value that is valid against all of
/// them must be this alternative.
fn proof(schemas: &SchemaSet, alternative: &Alternative, module: ModuleId) -> Option<Vec<Address>> {
    // A dynamic subschema means something else when validation starts at it.
    let has_dynamic_branch =
        alternative.branches.iter().any(|branch| schemas.graph[*branch].is_dynamic);
    if alternative.is_conditional || alternative.branches.is_empty() || has_dynamic_branch {
        return None;
    }
    alternative.branches.iter().map(|branch| schemas.address(*branch, module)).collect()
}
