//! Sorts the alternatives of an object or an array into variants, and works out how to tell them
//! apart. The items of an array count as members, named by their indexes.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_schemas::{NodeId, Types};
use conformkit_suite::exact::Value;

use super::alternatives::Alternative;
use super::arrays::TUPLE_LENGTHS;
use super::draft::Conjunction;
use super::shaper::Shaper;
use super::summary::Summary;
use crate::identifiers::{Scope, camel, camel_words};
use crate::ir::{Address, Arm, Fact, ModuleId, Notes};

/// The name of a variant of which nothing better can be said.
pub(super) const OTHER: &str = "Other";

/// The alternatives that make one variant.
pub(super) struct Group {
    pub name: String,
    pub notes: Notes,
    pub alternatives: Vec<Alternative>,
}

/// What one alternative says of its members.
struct Profile {
    alternative: Alternative,
    required: BTreeSet<String>,
    members: BTreeMap<String, Summary>,
    /// The subschemas that prove a value to be this alternative.
    proof: Option<Vec<Address>>,
    tuple_length: Option<usize>,
    /// The members that tell it from others.
    telling: BTreeSet<String>,
    needs_proof: bool,
}

impl Shaper {
    /// Alternatives that nothing tells apart become one variant. One group means no union.
    pub(super) fn group(
        &mut self,
        alternatives: Vec<Alternative>,
        kind: Types,
        module: ModuleId,
    ) -> (Vec<Group>, Vec<Arm>) {
        let demanded: BTreeSet<String> = alternatives
            .iter()
            .flat_map(|alternative| self.sure_children(&alternative.nodes, kind))
            .collect();
        let mut profiles: Vec<Profile> = alternatives
            .into_iter()
            .map(|alternative| self.profile(alternative, kind, &demanded, module))
            .collect();
        let mut group_of: Vec<usize> = (0..profiles.len()).collect();
        for right in 0..profiles.len() {
            for left in 0..right {
                let (one, other) = (&profiles[left], &profiles[right]);
                let (telling, needs_proof) = match witness(one, other) {
                    Some(name) => (vec![name], false),
                    None if self.can_be_proved_apart(one, other, kind) => (
                        one.required.symmetric_difference(&other.required).cloned().collect(),
                        true,
                    ),
                    None => {
                        let (kept, merged) = (
                            group_of[left].min(group_of[right]),
                            group_of[left].max(group_of[right]),
                        );
                        group_of
                            .iter_mut()
                            .filter(|group| **group == merged)
                            .for_each(|group| *group = kept);
                        continue;
                    }
                };
                for index in [left, right] {
                    profiles[index].telling.extend(telling.iter().cloned());
                    profiles[index].needs_proof |= needs_proof;
                }
            }
        }
        let leaders: Vec<usize> =
            group_of.iter().copied().collect::<BTreeSet<_>>().into_iter().collect();
        let variant_of = |index: usize| leaders.partition_point(|leader| *leader < group_of[index]);
        let arms = profiles
            .iter()
            .enumerate()
            .map(|(index, profile)| arm(profile, kind, variant_of(index)))
            .collect();
        let mut scope = Scope::default();
        let groups = (0..leaders.len()).map(|variant| {
            let (own, others): (Vec<_>, Vec<_>) =
                profiles.iter().enumerate().partition(|(index, _)| variant_of(*index) == variant);
            let [own, others] = [own, others].map(|profiles| {
                profiles.into_iter().map(|(_, profile)| profile).collect::<Vec<_>>()
            });
            let is_own_branch = |node: &&NodeId| {
                own.iter().all(|profile| profile.alternative.trail.contains(node))
                    && others.iter().all(|profile| !profile.alternative.trail.contains(node))
            };
            let branches: Vec<NodeId> =
                own[0].alternative.trail.iter().filter(is_own_branch).copied().collect();
            let notes = self.notes(branches.iter().copied());
            let name =
                branches.iter().find_map(|branch| self.given_name(self.see_through(*branch)?));
            let name = name
                .or_else(|| name_by_constants(&own))
                .or_else(|| name_by_members(&own, &others).filter(|_| kind == Types::OBJECT))
                .or_else(|| super::naming::short_name(notes.description.as_deref()?))
                .or_else(|| (kind == Types::ARRAY).then(|| name_by_length(own[0].tuple_length)));
            let name = scope.take_numbered(&camel(name.as_deref().unwrap_or(OTHER)));
            Group {
                name,
                notes,
                alternatives: own.iter().map(|profile| profile.alternative.clone()).collect(),
            }
        });
        (groups.collect(), arms)
    }

    /// The members that are required, or the first of the items that are.
    fn sure_children(&mut self, nodes: &Conjunction, kind: Types) -> BTreeSet<String> {
        if kind == Types::OBJECT {
            return self.required(nodes);
        }
        (0..self.lengths(nodes).0.min(TUPLE_LENGTHS.end() + 1))
            .map(|index| index.to_string())
            .collect()
    }

    fn child(&mut self, nodes: &Conjunction, kind: Types, name: &str) -> Conjunction {
        let Some(index) = name.parse::<usize>().ok().filter(|_| kind == Types::ARRAY) else {
            return self.member(nodes, name);
        };
        if index >= self.lengths(nodes).1 {
            return Conjunction::from([self.never]);
        }
        let (first, rest) = self.items(nodes);
        first.into_iter().nth(index).unwrap_or(rest)
    }

    fn profile(
        &mut self,
        alternative: Alternative,
        kind: Types,
        demanded: &BTreeSet<String>,
        module: ModuleId,
    ) -> Profile {
        let summarize = |name: &String| {
            let member = self.child(&alternative.nodes, kind, name);
            (!member.is_empty()).then(|| (name.clone(), self.summary_of_all(&member)))
        };
        let members = demanded.iter().filter_map(summarize).collect();
        let proof = alternative
            .trail
            .iter()
            // What a dynamic subschema means depends on the way to it.
            .map(|node| self.address(*node, module).filter(|_| !self.graph[*node].is_dynamic))
            .collect::<Option<Vec<_>>>();
        Profile {
            required: self.sure_children(&alternative.nodes, kind),
            tuple_length: self.tuple_length(&alternative.nodes),
            members,
            proof: proof.filter(|proof| alternative.trail_is_proof && !proof.is_empty()),
            telling: BTreeSet::new(),
            needs_proof: false,
            alternative,
        }
    }

    /// Whether two overlapping alternatives are different things, which the validator can tell.
    fn can_be_proved_apart(&self, one: &Profile, other: &Profile, kind: Types) -> bool {
        let both_ways = |left: &BTreeSet<String>, right: &BTreeSet<String>| {
            !left.is_subset(right) && !right.is_subset(left)
        };
        let declared = |profile: &Profile| self.declared(&profile.alternative.nodes);
        let differ = || match kind {
            Types::ARRAY => one.tuple_length.is_some() || other.tuple_length.is_some(),
            _ => {
                both_ways(&one.required, &other.required)
                    || both_ways(&declared(one), &declared(other))
            }
        };
        one.proof.is_some() && other.proof.is_some() && differ()
    }
}

/// A member that one requires and the other cannot have in that form. Constants are preferred.
fn witness(one: &Profile, other: &Profile) -> Option<String> {
    let anything = Summary::default();
    let apart = one.required.union(&other.required).filter_map(|name| {
        let [left, right] =
            [one, other].map(|profile| profile.members.get(name).unwrap_or(&anything));
        let has_strings = |summary: &Summary| {
            summary.values.is_some()
                && summary.strings.as_ref().is_some_and(|strings| !strings.is_empty())
        };
        left.is_apart_from(right).then_some((!(has_strings(left) && has_strings(right)), name))
    });
    apart.min().map(|(_, name)| name.clone())
}

fn arm(profile: &Profile, kind: Types, variant: usize) -> Arm {
    let mut facts = vec![Fact::Is(if kind == Types::ARRAY { "array" } else { "object" })];
    for name in &profile.telling {
        facts.extend(profile.required.contains(name).then(|| Fact::Has(name.clone())));
        match profile.members.get(name) {
            None => {}
            Some(summary) if summary.is_never() => facts.push(Fact::Lacks(name.clone())),
            Some(Summary { values: Some(values), .. }) => {
                facts.push(Fact::ChildIn(name.clone(), values.values().cloned().collect()))
            }
            Some(summary) => {
                facts.extend(
                    Some(summary.type_names())
                        .filter(|names| names.len() < 6)
                        .map(|names| Fact::ChildIs(name.clone(), names)),
                );
                facts.extend((!summary.excluded.is_empty()).then(|| {
                    Fact::ChildNotIn(name.clone(), summary.excluded.values().cloned().collect())
                }));
            }
        }
    }
    Arm {
        variant,
        facts,
        branches: profile.proof.clone().filter(|_| profile.needs_proof).unwrap_or_default(),
    }
}

fn name_by_length(tuple_length: Option<usize>) -> String {
    match tuple_length {
        None => "List".to_owned(),
        Some(2) => "Pair".to_owned(),
        Some(3) => "Triple".to_owned(),
        Some(length) => format!("TupleOf{length}"),
    }
}

/// By the constants that tell the variant apart.
fn name_by_constants(own: &[&Profile]) -> Option<String> {
    let is_required = |name: &&String| own.iter().all(|profile| profile.required.contains(*name));
    let mut constants: Vec<(bool, String)> = Vec::new();
    for name in own[0].telling.iter().filter(is_required) {
        let lists = own
            .iter()
            .map(|profile| profile.members.get(name)?.values.as_ref())
            .collect::<Option<Vec<_>>>();
        let values: BTreeMap<&String, &Value> = lists.into_iter().flatten().flatten().collect();
        let words = values.values().map(|value| match value {
            Value::String(text) => camel_words(text),
            Value::Bool(true) => camel_words(name),
            Value::Bool(false) => format!("Not{}", camel_words(name)),
            other => camel_words(&format!("{name} {other}")),
        });
        let is_any_boolean =
            values.contains_key(&"true".to_owned()) && values.contains_key(&"false".to_owned());
        if (1..=2).contains(&values.len()) && !is_any_boolean {
            constants.push((
                values.values().any(|value| value.as_str().is_none()),
                words.collect::<Vec<_>>().join("Or"),
            ));
        }
    }
    constants.sort_by_key(|(is_not_text, _)| *is_not_text);
    (!constants.is_empty()).then(|| constants.into_iter().map(|(_, words)| words).collect())
}

/// By a member that only the variant requires, or by the type that it gives a member.
fn name_by_members(own: &[&Profile], others: &[&Profile]) -> Option<String> {
    let is_required = |name: &&String| own.iter().all(|profile| profile.required.contains(*name));
    let sharers =
        |name: &String| others.iter().filter(|profile| profile.required.contains(name)).count();
    let rare =
        own[0].required.iter().filter(is_required).filter(|name| sharers(name) < others.len());
    rare.min_by_key(|name| (sharers(name), name.len())).cloned().or_else(|| {
        let name = own[0].telling.iter().find(is_required)?;
        let types = own[0].members.get(name)?.type_names();
        let has_own_type = others.iter().all(|profile| {
            profile.members.get(name).is_none_or(|summary| summary.type_names() != types)
        });
        has_own_type.then(|| format!("{} {name}", types.join(" or ")))
    })
}
