//! Multiplies out `anyOf`, `oneOf` and `if` into alternatives, each a plain list of subschemas that
//! all apply. Leaving a choice undecided is always safe: it only makes the type wider.

use std::collections::BTreeSet;

use conformkit_schemas::{Choice, Graph, Node, NodeId, Types};

use super::expression::{Conjunction, Expression};
use super::keywords::{describes_members, has_structure, sole_requirement};
use super::schema_set::SchemaSet;
use super::{conditions, members};

const MAX_ALTERNATIVES: usize = 1024;
/// Impossible alternatives are dropped and so never reach the limit above. This limit bounds the
/// time that is spent on them.
const MAX_STEPS: usize = 8 * MAX_ALTERNATIVES;
/// Independent conditions multiply; past this many variants, one struct is easier to use.
const MAX_CONDITIONAL_VARIANTS: usize = 16;

/// One way for a value to be valid.
#[derive(Clone, Debug)]
pub(super) struct Alternative {
    /// Every subschema that applies.
    pub nodes: Conjunction,
    /// The branch that was taken at each choice, outermost first.
    pub branches: Vec<NodeId>,
    /// Whether the case of an `if` was taken too. No subschema stands for such a case, so being
    /// valid against the `branches` then does not prove that a value is this alternative.
    pub is_conditional: bool,
    /// The forks that have been taken or passed over.
    decided: BTreeSet<Fork>,
}

/// A point at which an alternative can split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fork {
    /// One of a node's choices, by its index.
    Choice(NodeId, usize),
    /// A node's `if`.
    Condition(NodeId),
}

/// One way to go at a fork.
struct Outcome {
    /// The subschemas that then apply.
    nodes: Vec<NodeId>,
    /// The branch of the choice; `None` for the case of a condition.
    branch: Option<NodeId>,
}

/// The ways in which a value of `json_type` can satisfy `expression`.
pub(super) fn alternatives(
    schemas: &mut SchemaSet,
    expression: &Expression,
    json_type: Types,
) -> Vec<Alternative> {
    let mut alternatives = Vec::new();
    for nodes in expression {
        // An expression of several conjunctions is itself a choice.
        let branches =
            if expression.len() > 1 { nodes.iter().copied().collect() } else { Vec::new() };
        let start = Alternative {
            nodes: schemas.graph.closure(nodes.iter().copied()),
            branches,
            is_conditional: false,
            decided: BTreeSet::new(),
        };

        // If there are too many alternatives, leave the conditions undecided, and then everything.
        let mut expanded = None;
        if json_type == Types::OBJECT {
            let limit = conditional_limit(&schemas.graph, &start.nodes);
            expanded = expand(schemas, &start, json_type, Some(limit));
        }
        let expanded = expanded.or_else(|| expand(schemas, &start, json_type, None));
        alternatives.extend(expanded.unwrap_or_else(|| vec![start]));
    }
    alternatives
}

/// How many alternatives the conditions among `nodes` may give. The limit grows with their
/// number, so that a long list of conditions on one tag still becomes an enum.
fn conditional_limit(graph: &Graph, nodes: &Conjunction) -> usize {
    let conditions = nodes.iter().filter(|node| graph[**node].condition.is_some()).count();
    (2 * conditions + 2).clamp(MAX_CONDITIONAL_VARIANTS, MAX_ALTERNATIVES)
}

/// Splits `start` at every fork, depth first. Returns `None` if that gives too many alternatives.
/// Conditions are split only if there is a `conditional_limit`.
fn expand(
    schemas: &mut SchemaSet,
    start: &Alternative,
    json_type: Types,
    conditional_limit: Option<usize>,
) -> Option<Vec<Alternative>> {
    let splits_conditions = conditional_limit.is_some();
    let mut done: Vec<Alternative> = Vec::new();
    let mut pending = vec![start.clone()];

    for _ in 0..MAX_STEPS {
        let Some(mut alternative) = pending.pop() else { return Some(done) };
        if !is_possible(schemas, &alternative.nodes, json_type) {
            continue;
        }

        let fork = next_fork(schemas, &mut alternative, &start.nodes, json_type, splits_conditions);
        let Some(outcomes) = fork else {
            done.push(alternative);
            let conditional = done.iter().filter(|finished| finished.is_conditional).count();
            if done.len() > MAX_ALTERNATIVES
                || conditional_limit.is_some_and(|limit| conditional > limit)
            {
                return None;
            }
            continue;
        };

        // In reverse, so that the first outcome is popped first.
        for outcome in outcomes.into_iter().rev() {
            let mut next = alternative.clone();
            next.nodes.extend(schemas.graph.closure(outcome.nodes));
            match outcome.branch {
                Some(branch) => next.branches.push(branch),
                None => next.is_conditional = true,
            }
            pending.push(next);
        }
    }
    None
}

/// Whether `nodes` allow `json_type` and, for an object, some value for each required member.
fn is_possible(schemas: &mut SchemaSet, nodes: &Conjunction, json_type: Types) -> bool {
    if !nodes.iter().all(|node| schemas.summary_of_node(*node).types.meets(json_type)) {
        return false;
    }
    if json_type != Types::OBJECT {
        return true;
    }
    members::required(schemas, nodes).iter().all(|name| {
        let member = members::named(schemas, nodes, name);
        !schemas.summary_of_all(&member).is_never()
    })
}

/// The outcomes of the first undecided fork of `alternative` that is worth taking. That fork and
/// those before it are marked as decided. `unconditional` is what applied before any fork.
fn next_fork(
    schemas: &mut SchemaSet,
    alternative: &mut Alternative,
    unconditional: &Conjunction,
    json_type: Types,
    splits_conditions: bool,
) -> Option<Vec<Outcome>> {
    for id in alternative.nodes.iter().copied() {
        for (index, choice) in schemas.graph[id].choices.clone().into_iter().enumerate() {
            if alternative.decided.insert(Fork::Choice(id, index))
                && affects_structure(&schemas.graph, &choice, json_type)
            {
                return Some(outcomes_of_choice(schemas, &choice, json_type));
            }
        }

        if splits_conditions
            && let Some(condition) = schemas.graph[id].condition
            && alternative.decided.insert(Fork::Condition(id))
            && conditions::adds_types(schemas, condition, unconditional)
            && let Some(cases) = conditions::cases(schemas, condition)
        {
            return Some(cases.into_iter().map(|nodes| Outcome { nodes, branch: None }).collect());
        }
    }
    None
}

/// Whether the branches of `choice` say anything about the inside of a value of `json_type`.
fn affects_structure(graph: &Graph, choice: &Choice, json_type: Types) -> bool {
    let inside = graph.reachable(choice.branches.iter().copied(), Node::in_place);
    inside.iter().any(|node| {
        if choice.is_exclusive || json_type == Types::ARRAY {
            has_structure(&graph[*node], json_type)
        } else {
            // An `anyOf` that only requires one member or another is no union: both may be there.
            describes_members(&graph[*node])
        }
    })
}

fn outcomes_of_choice(schemas: &mut SchemaSet, choice: &Choice, json_type: Types) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    for branch in &choice.branches {
        let mut nodes = Vec::new();
        // In a `oneOf`, a branch that only requires one member forbids it in all the others.
        if choice.is_exclusive && json_type == Types::OBJECT {
            for sibling in choice.branches.iter().filter(|sibling| *sibling != branch) {
                if let Some(name) = sole_requirement(&schemas.graph[*sibling]).cloned() {
                    nodes.push(schemas.without_member(&name));
                }
            }
        }
        nodes.push(*branch);
        outcomes.push(Outcome { nodes, branch: Some(*branch) });
    }
    outcomes
}
