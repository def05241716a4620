//! Multiplies out `anyOf`, `oneOf` and `if` into plain alternatives, and reads members and items
//! off those. Leaving a choice undecided is always safe: it only makes the shape wider.

use std::collections::BTreeSet;

use conformkit_schemas::{Condition, Graph, Node, NodeId, Types};
use conformkit_suite::exact::Value;

use super::draft::{Conjunction, Expression};
use super::shaper::Shaper;

const MAX_ALTERNATIVES: usize = 1024;
/// Independent conditions multiply; past this many variants, one struct is easier to use.
const MAX_CONDITIONAL_VARIANTS: usize = 16;

/// One way to be valid.
#[derive(Clone, Debug)]
pub(super) struct Alternative {
    /// Everything that applies.
    pub nodes: Conjunction,
    /// The branches taken, outermost first.
    pub trail: Vec<NodeId>,
    /// Whether being valid against `trail` proves that a value is this alternative.
    pub trail_is_proof: bool,
    decided: BTreeSet<(NodeId, usize)>,
}

/// Whether `node` itself says anything about the inside of a value of type `kind`.
pub(super) fn has_structure(node: &Node, kind: Types) -> bool {
    if kind == Types::ARRAY {
        return node.items.is_some() || !node.prefix.is_empty();
    }
    describes_members(node) || !node.required.is_empty() || node.not.is_some()
}

fn describes_members(node: &Node) -> bool {
    !node.properties.is_empty()
        || !node.patterns.is_empty()
        || node.additional.is_some()
        || node.unevaluated.is_some()
}

/// A branch of a choice: nodes to add, and the one to put on the trail.
type Branch = (Vec<NodeId>, Option<NodeId>);

impl Shaper {
    /// The ways in which a value of type `kind` can satisfy `expression`.
    pub(super) fn alternatives(
        &mut self,
        expression: &Expression,
        kind: Types,
    ) -> Vec<Alternative> {
        let mut found = Vec::new();
        for start in expression {
            let trail =
                if expression.len() > 1 { start.iter().copied().collect() } else { Vec::new() };
            let whole = Alternative {
                nodes: self.graph.closure(start.iter().copied()),
                trail,
                trail_is_proof: true,
                decided: BTreeSet::new(),
            };
            let conditions =
                whole.nodes.iter().filter(|node| self.graph[**node].condition.is_some()).count();
            let limit = MAX_CONDITIONAL_VARIANTS.max(2 * conditions + 2).min(MAX_ALTERNATIVES);
            let expanded =
                (kind == Types::OBJECT).then(|| self.expand(&whole, kind, Some(limit))).flatten();
            found.extend(
                expanded.or_else(|| self.expand(&whole, kind, None)).unwrap_or_else(|| vec![whole]),
            );
        }
        found
    }

    /// `None` if there are too many. Conditions are expanded only if given a limit of their own.
    fn expand(
        &mut self,
        whole: &Alternative,
        kind: Types,
        conditional_limit: Option<usize>,
    ) -> Option<Vec<Alternative>> {
        let (mut done, mut pending) = (Vec::new(), vec![whole.clone()]);
        for _ in 0..8 * MAX_ALTERNATIVES {
            let Some(mut alternative) = pending.pop() else { return Some(done) };
            if !self.is_possible(&alternative.nodes, kind) {
                continue;
            }
            let Some(branches) =
                self.next_choice(&mut alternative, &whole.nodes, kind, conditional_limit.is_some())
            else {
                done.push(alternative);
                let conditional = done.iter().filter(|done| !done.trail_is_proof).count();
                if done.len() > MAX_ALTERNATIVES
                    || conditional_limit.is_some_and(|limit| conditional > limit)
                {
                    return None;
                }
                continue;
            };
            for (nodes, taken) in branches.into_iter().rev() {
                let mut next = alternative.clone();
                next.nodes.extend(self.graph.closure(nodes));
                next.trail.extend(taken);
                next.trail_is_proof &= taken.is_some();
                pending.push(next);
            }
        }
        None
    }

    fn is_possible(&mut self, nodes: &Conjunction, kind: Types) -> bool {
        nodes.iter().all(|node| self.summary_of_node(*node).types.meets(kind))
            && (kind != Types::OBJECT
                || self.required(nodes).iter().all(|name| {
                    let member = self.member(nodes, name);
                    !self.summary_of_all(&member).is_never()
                }))
    }

    fn next_choice(
        &mut self,
        alternative: &mut Alternative,
        base: &Conjunction,
        kind: Types,
        with_conditions: bool,
    ) -> Option<Vec<Branch>> {
        for id in alternative.nodes.clone() {
            for (index, choice) in self.graph[id].choices.clone().into_iter().enumerate() {
                if !alternative.decided.insert((id, index)) {
                    continue;
                }
                let inside = self.graph.reachable(choice.branches.iter().copied(), Node::in_place);
                // An `anyOf` that only asks for some member or other is no union: several may be there.
                let matters = |node: &Node| {
                    if choice.is_exclusive || kind == Types::ARRAY {
                        has_structure(node, kind)
                    } else {
                        describes_members(node)
                    }
                };
                if inside.iter().any(|node| matters(&self.graph[*node])) {
                    let rivals = if choice.is_exclusive && kind == Types::OBJECT {
                        choice.branches.as_slice()
                    } else {
                        &[]
                    };
                    return Some(
                        choice
                            .branches
                            .iter()
                            .map(|branch| (self.excluding(*branch, rivals), Some(*branch)))
                            .collect(),
                    );
                }
            }
            if let Some(condition) = self.graph[id].condition.filter(|_| with_conditions)
                && alternative.decided.insert((id, usize::MAX))
                && self.adds_types(condition, base)
                && let Some(branches) = self.cases_of(condition)
            {
                return Some(branches);
            }
        }
        None
    }

    /// In a `oneOf`, a branch that only requires one member forbids it in all the others.
    fn excluding(&mut self, branch: NodeId, rivals: &[NodeId]) -> Vec<NodeId> {
        let names: Vec<String> = rivals
            .iter()
            .filter(|rival| **rival != branch)
            .filter_map(|rival| self.only_requires(*rival))
            .collect();
        names.iter().map(|name| self.without_member(name)).chain([branch]).collect()
    }

    fn only_requires(&self, node: NodeId) -> Option<String> {
        let node = &self.graph[node];
        let is_plain = node.has_only(&["required", "type"])
            && node.types.meets(Types::OBJECT)
            && node.required.len() == 1;
        is_plain.then(|| node.required[0].clone())
    }

    /// Whether an outcome gives a type to a member that would otherwise be any value.
    fn adds_types(&mut self, condition: Condition, base: &Conjunction) -> bool {
        let outcomes = self
            .graph
            .reachable(condition.then.into_iter().chain(condition.otherwise), Node::in_place);
        let declared: Vec<(String, NodeId)> =
            outcomes.iter().flat_map(|node| self.graph[*node].properties.clone()).collect();
        declared.into_iter().any(|(name, narrowed)| {
            let before = self.member(base, &name);
            let has_fields = |start: Conjunction| {
                self.graph
                    .reachable(start, Node::in_place)
                    .iter()
                    .any(|node| !self.graph[*node].properties.is_empty())
            };
            (has_fields(Conjunction::from([narrowed])) && !has_fields(before.clone()))
                || self.summary_of_all(&before).types == Types::ALL
                    && ![Types::ALL, Types::NONE].contains(&self.summary_of_node(narrowed).types)
        })
    }

    /// The branches of an `if` that only tests members for presence and for constants: it holds,
    /// or it fails at its first test, or at its second, and so on.
    fn cases_of(&mut self, condition: Condition) -> Option<Vec<Branch>> {
        let test = self.graph[condition.test].clone();
        let is_constant = |node: &Node| {
            let fits = node.values.as_ref().is_some_and(|values| {
                values
                    .iter()
                    .all(|value| value.as_number().is_none() && node.types.meets(Types::of(value)))
            });
            node.has_only(&["const"]) && node.values.is_some()
                || node.has_only(&["enum"]) && node.values.is_some()
                || fits && (node.has_only(&["const", "type"]) || node.has_only(&["enum", "type"]))
        };
        if !test.has_only(&["properties", "required", "type"])
            || !test.types.meets(Types::OBJECT)
            || !test.properties.values().all(|node| is_constant(&self.graph[*node]))
        {
            return None;
        }
        let mut names: Vec<&String> = test
            .required
            .iter()
            .chain(test.properties.keys())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        // Strings come first, as they make the best names for variants.
        names.sort_by_key(|name| {
            test.properties.get(*name).is_none_or(|node| {
                self.graph[*node].values.iter().flatten().any(|value| value.as_str().is_none())
            })
        });
        let mut branches =
            vec![([condition.test].into_iter().chain(condition.then).collect(), None)];
        let mut held: Vec<NodeId> = condition.otherwise.into_iter().collect();
        for name in names {
            let (is_required, constant) =
                (test.required.contains(name), test.properties.get(name).copied());
            let mut failures = Vec::from_iter(is_required.then(|| self.without_member(name)));
            if let Some(constant) = constant {
                let other = self.other_than(constant);
                failures.push(self.with_member(name, Some(other), true));
            }
            branches.extend(
                failures
                    .into_iter()
                    .map(|failure| (held.iter().copied().chain([failure]).collect(), None)),
            );
            held.push(self.with_member(name, constant, is_required));
        }
        Some(branches)
    }

    /// Made once, like all such nodes, so that a condition which recurs gives the same types.
    fn other_than(&mut self, constant: NodeId) -> NodeId {
        *self.negations.entry(constant).or_insert_with(|| {
            let bare = self.graph.add(Node {
                values: self.graph[constant].values.clone(),
                assertions: vec!["enum".to_owned()],
                ..Node::default()
            });
            self.graph.add(Node { not: Some(bare), ..Node::default() })
        })
    }

    fn with_member(&mut self, name: &str, schema: Option<NodeId>, is_required: bool) -> NodeId {
        *self.made_members.entry((name.to_owned(), schema, is_required)).or_insert_with(|| {
            let properties = schema.map(|schema| (name.to_owned(), schema)).into_iter().collect();
            self.graph.add(Node {
                properties,
                required: Vec::from_iter(is_required.then(|| name.to_owned())),
                ..Node::default()
            })
        })
    }

    fn without_member(&mut self, name: &str) -> NodeId {
        self.with_member(name, Some(self.never), false)
    }

    pub(super) fn required(&self, nodes: &Conjunction) -> BTreeSet<String> {
        nodes.iter().flat_map(|node| self.graph[*node].required.iter().cloned()).collect()
    }

    /// The members that `nodes` name, as properties or as required.
    pub(super) fn declared(&self, nodes: &Conjunction) -> BTreeSet<String> {
        let named = nodes
            .iter()
            .map(|node| &self.graph[*node])
            .flat_map(|node| node.properties.keys().chain(&node.required));
        named.cloned().collect()
    }

    /// What applies to the member `name` of an object that satisfies `nodes`.
    pub(super) fn member(&self, nodes: &Conjunction, name: &str) -> Conjunction {
        let mut found = Conjunction::new();
        for id in nodes {
            found.extend(self.graph.member(*id, name));
            if let Some((unevaluated, evaluators)) = self.unevaluated(*id) {
                found.extend(
                    evaluators
                        .iter()
                        .all(|node| self.graph.member(*node, name).is_empty())
                        .then_some(unevaluated),
                );
            }
        }
        found.extend(self.negated(nodes).iter().any(|it| it == name).then_some(self.never));
        found
    }

    /// The members that a `not` among `nodes` forbids.
    pub(super) fn negated(&self, nodes: &Conjunction) -> Vec<String> {
        let mut names = Vec::new();
        for not in nodes.iter().filter_map(|id| self.graph[*id].not) {
            let choices =
                self.graph[not].choices.iter().filter(|_| self.graph[not].has_only(&["anyOf"]));
            let negated = choices.flat_map(|choice| &choice.branches).chain([&not]);
            names.extend(negated.filter_map(|node| self.only_requires(*node)));
        }
        names
    }

    /// A node's `unevaluatedProperties`, with every node that might evaluate a member first.
    fn unevaluated(&self, id: NodeId) -> Option<(NodeId, Conjunction)> {
        let schema = self.graph[id].unevaluated?;
        let evaluators = self.graph.evaluators(id);
        evaluators
            .iter()
            .all(|node| *node == id || self.graph[*node].unevaluated.is_none())
            .then_some((schema, evaluators))
    }

    /// What applies to the members that no property of `nodes` names.
    pub(super) fn other_members(&self, nodes: &Conjunction) -> Expression {
        let mut found = Expression::from([Conjunction::new()]);
        for id in nodes {
            let node = &self.graph[*id];
            let for_all =
                node.patterns.iter().filter(|(pattern, _)| Graph::matches_everything(pattern));
            let for_all = Vec::from_iter(for_all.map(|(_, schema)| *schema));
            if !for_all.is_empty() {
                found = found
                    .into_iter()
                    .map(|nodes| nodes.into_iter().chain(for_all.clone()).collect())
                    .collect();
                continue;
            }
            let unevaluated = self.unevaluated(*id).filter(|(_, evaluators)| {
                // Properties that only may apply have no field, and so end up among the others.
                let takes_nothing_else = |other: &NodeId| {
                    let node = &self.graph[*other];
                    node.additional.is_none()
                        && (other == id || node.patterns.is_empty())
                        && (nodes.contains(other) || node.properties.is_empty())
                };
                evaluators.iter().all(takes_nothing_else)
            });
            let Some(fallback) = node.additional.or(unevaluated.map(|(schema, _)| schema)) else {
                continue;
            };
            let options: Vec<NodeId> =
                node.patterns.iter().map(|(_, schema)| *schema).chain([fallback]).collect();
            if found.len() * options.len() <= MAX_ALTERNATIVES {
                found = found
                    .iter()
                    .flat_map(|nodes| {
                        options.iter().map(|option| nodes.iter().chain([option]).copied().collect())
                    })
                    .collect();
            }
        }
        found
    }

    /// What applies to each of the first items of an array that satisfies `nodes`, and to the rest.
    pub(super) fn items(&self, nodes: &Conjunction) -> (Vec<Conjunction>, Conjunction) {
        let at = |index: usize| {
            nodes
                .iter()
                .filter_map(|node| {
                    self.graph[*node].prefix.get(index).copied().or(self.graph[*node].items)
                })
                .collect()
        };
        let longest = nodes.iter().map(|node| self.graph[*node].prefix.len()).max().unwrap_or(0);
        let is_capped = nodes
            .iter()
            .filter_map(|node| self.graph[*node].number("maxItems"))
            .any(|most| most.as_f64() <= longest as f64);
        (
            (0..longest).map(at).collect(),
            if is_capped && longest > 0 { Conjunction::from([self.never]) } else { at(longest) },
        )
    }

    /// A node that stands for `expression`.
    pub(super) fn node_for(&mut self, expression: &Expression) -> NodeId {
        let mut all_of = |nodes: &Conjunction| {
            self.graph.add(Node { all: nodes.iter().copied().collect(), ..Node::default() })
        };
        let branches: Vec<NodeId> = expression.iter().map(&mut all_of).collect();
        match branches.as_slice() {
            [only] => *only,
            _ => self.graph.add(Node {
                choices: vec![conformkit_schemas::Choice { branches, is_exclusive: false }],
                ..Node::default()
            }),
        }
    }

    /// A node that allows the JSON types of `values`.
    pub(super) fn node_like<'a>(&mut self, values: impl IntoIterator<Item = &'a Value>) -> NodeId {
        self.graph.add(Node { types: Types::of_all(values), ..Node::default() })
    }
}
