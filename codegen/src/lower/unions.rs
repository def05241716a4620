//! Sorts the alternatives of an object or an array into variants, and works out how generated
//! code can tell the variants apart.

use std::collections::BTreeSet;

use conformkit_schemas::Types;

use super::alternatives::Alternative;
use super::members;
use super::profiles::{Profile, profiles};
use super::schema_set::SchemaSet;
use super::summary::Summary;
use super::variant_names::VariantProfiles;
use crate::identifiers::Scope;
use crate::ir::{Arm, Fact, ModuleId, Notes};

/// Alternatives, sorted into variants. With fewer than two variants, no enum is needed.
pub(super) struct UnionPlan {
    pub variants: Vec<VariantPlan>,
    /// One arm for each alternative.
    pub arms: Vec<Arm>,
}

/// A variant whose shape is not yet worked out.
pub(super) struct VariantPlan {
    pub name: String,
    pub notes: Notes,
    pub alternatives: Vec<Alternative>,
}

/// How generated code can tell two alternatives apart.
struct Distinction {
    /// The children that it should look at.
    children: Vec<String>,
    /// Whether a value may pass the tests of both, so that the validator must decide.
    needs_proof: bool,
}

/// Sorts the `alternatives` of a value of `json_type` into variants, for a union in `module`.
/// Alternatives that nothing tells apart become one variant.
pub(super) fn plan(
    schemas: &mut SchemaSet,
    alternatives: Vec<Alternative>,
    json_type: Types,
    module: ModuleId,
) -> UnionPlan {
    let mut profiles = profiles(schemas, alternatives, json_type, module);
    let variant_of = assign_variants(schemas, &mut profiles, json_type);
    let variant_count = variant_of.iter().max().map_or(0, |last| last + 1);

    let mut scope = Scope::default();
    let mut variants = Vec::new();
    for index in 0..variant_count {
        let mut variant = VariantProfiles { inside: Vec::new(), outside: Vec::new() };
        for (profile, assigned) in profiles.iter().zip(&variant_of) {
            if *assigned == index {
                variant.inside.push(profile);
            } else {
                variant.outside.push(profile);
            }
        }

        let branches = variant.exclusive_branches();
        let notes = schemas.notes(branches.iter().copied());
        let name = variant.name(schemas, &branches, notes.description.as_deref(), json_type);
        let alternatives =
            variant.inside.iter().map(|profile| profile.alternative.clone()).collect();
        variants.push(VariantPlan { name: scope.take_numbered(&name), notes, alternatives });
    }

    let arms =
        profiles.iter().zip(variant_of).map(|(profile, variant)| arm(profile, json_type, variant));
    UnionPlan { variants, arms: arms.collect() }
}

/// Compares every pair of `profiles`, and notes in both what tells them apart. Returns the index
/// of each profile's variant.
fn assign_variants(schemas: &SchemaSet, profiles: &mut [Profile], json_type: Types) -> Vec<usize> {
    // Each profile starts in a group of its own. A group is known by its first profile.
    let mut group_of: Vec<usize> = (0..profiles.len()).collect();
    for right in 0..profiles.len() {
        for left in 0..right {
            match distinction(schemas, &profiles[left], &profiles[right], json_type) {
                Some(Distinction { children, needs_proof }) => {
                    for index in [left, right] {
                        profiles[index].discriminators.extend(children.iter().cloned());
                        profiles[index].needs_proof |= needs_proof;
                    }
                }
                None => merge_groups(&mut group_of, left, right),
            }
        }
    }

    let mut groups = group_of.clone();
    groups.sort_unstable();
    groups.dedup();
    group_of.iter().map(|group| groups.partition_point(|earlier| earlier < group)).collect()
}

/// Puts the profiles `left` and `right`, with all that share a group with either, in one group.
fn merge_groups(group_of: &mut [usize], left: usize, right: usize) {
    let kept = group_of[left].min(group_of[right]);
    let dropped = group_of[left].max(group_of[right]);
    for group in group_of {
        if *group == dropped {
            *group = kept;
        }
    }
}

/// `None` if the two alternatives should be one variant.
fn distinction(
    schemas: &SchemaSet,
    left: &Profile,
    right: &Profile,
    json_type: Types,
) -> Option<Distinction> {
    if let Some(child) = discriminator(left, right) {
        return Some(Distinction { children: vec![child], needs_proof: false });
    }

    let are_provable = left.proof.is_some() && right.proof.is_some();
    if are_provable && are_different_things(schemas, left, right, json_type) {
        let children = left.required.symmetric_difference(&right.required).cloned().collect();
        return Some(Distinction { children, needs_proof: true });
    }
    None
}

/// A child that one alternative requires, and for which no value suits both. A tag, which both
/// limit to listed strings, is preferred.
fn discriminator(left: &Profile, right: &Profile) -> Option<String> {
    let anything = Summary::default();
    let lists_strings = |summary: &Summary| {
        summary.values.is_some()
            && summary.strings.as_ref().is_some_and(|strings| !strings.is_empty())
    };

    let mut first = None;
    for name in left.required.union(&right.required) {
        let in_left = left.children.get(name).unwrap_or(&anything);
        let in_right = right.children.get(name).unwrap_or(&anything);
        if in_left.is_disjoint_from(in_right) {
            if lists_strings(in_left) && lists_strings(in_right) {
                return Some(name.clone());
            }
            first.get_or_insert(name);
        }
    }
    first.cloned()
}

/// Whether two overlapping alternatives deserve a variant each. Two objects do if each has a
/// member that the other lacks, and two arrays do if either is a tuple.
fn are_different_things(
    schemas: &SchemaSet,
    left: &Profile,
    right: &Profile,
    json_type: Types,
) -> bool {
    if json_type == Types::ARRAY {
        return left.tuple_length.is_some() || right.tuple_length.is_some();
    }

    let neither_includes_the_other = |left: &BTreeSet<String>, right: &BTreeSet<String>| {
        !left.is_subset(right) && !right.is_subset(left)
    };
    let declared = |profile: &Profile| members::declared(schemas, &profile.alternative.nodes);
    neither_includes_the_other(&left.required, &right.required)
        || neither_includes_the_other(&declared(left), &declared(right))
}

/// The arm that recognizes the alternative of `profile` as this `variant`.
fn arm(profile: &Profile, json_type: Types, variant: usize) -> Arm {
    let mut facts = vec![Fact::Is(if json_type == Types::ARRAY { "array" } else { "object" })];
    for child in &profile.discriminators {
        if profile.required.contains(child) {
            facts.push(Fact::Has(child.clone()));
        }
        if let Some(summary) = profile.children.get(child) {
            facts.extend(facts_about(child, summary));
        }
    }

    let branches = match &profile.proof {
        Some(proof) if profile.needs_proof => proof.clone(),
        _ => Vec::new(),
    };
    Arm { variant, facts, branches }
}

/// The tests that `child` passes if it fits `summary`.
fn facts_about(child: &str, summary: &Summary) -> Vec<Fact> {
    if summary.is_never() {
        return vec![Fact::Lacks(child.to_owned())];
    }
    if let Some(values) = &summary.values {
        return vec![Fact::ChildIn(child.to_owned(), values.values().cloned().collect())];
    }

    let mut facts = Vec::new();
    let type_names = summary.type_names();
    if type_names.len() < Types::NAMED.len() {
        facts.push(Fact::ChildIs(child.to_owned(), type_names));
    }
    if !summary.excluded.is_empty() {
        let excluded = summary.excluded.values().cloned().collect();
        facts.push(Fact::ChildNotIn(child.to_owned(), excluded));
    }
    facts
}
