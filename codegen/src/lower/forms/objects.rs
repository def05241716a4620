//! The forms of objects.

use std::collections::BTreeSet;

use conformkit_schemas::{NodeId, Types};
use conformkit_suite::limits::MAX_SHAPES;

use super::{Former, MAX_PARTS, either_within};
use crate::identifiers::camel_words;
use crate::ir::{Form, Member, NamePattern, Notes, Object};
use crate::lower::draft::{Conjunction, Expression, just};

impl Former<'_> {
    /// An option for each variant that the shaper would make.
    pub(super) fn objects(&mut self, expression: &Expression) -> Form {
        let alternatives = self.shaper.alternatives(expression, Types::OBJECT);
        let module = self.shaper.home(self.module, expression.iter().flatten());
        let (groups, _) = self.shaper.group(alternatives, Types::OBJECT, module);
        let identities =
            Vec::from_iter(groups.iter().map(|it| self.shaper.identity(&it.alternatives)));
        let options = identities.into_iter().map(|identity| self.variant(identity, module));
        either_within(options.collect(), Form::map(Form::Any))
    }

    fn variant(&mut self, identity: Expression, module: usize) -> Form {
        let key = (self.shaper.home(module, identity.iter().flatten()), identity);
        let in_rust = self.shaper.structs.get(&key).and_then(|draft| self.bodies.get(draft));
        let (_, identity) = key;
        let own_key = (self.module, identity.clone());
        if let Some(id) = in_rust.or(self.added.get(&own_key)) {
            return Form::Named(*id);
        } else if self.named_members(&identity).is_empty() {
            return self.object(&identity);
        } else if self.added.len() >= MAX_SHAPES {
            return Form::map(Form::Any);
        }
        let id = self.declare(&format!("{}Object", self.wanted_name), Notes::default());
        self.added.insert(own_key, id);
        self.unformed.push_back((id, identity));
        Form::Named(id)
    }

    /// The members that are declared, required, or forbidden by a `not`.
    fn named_members(&self, identity: &Expression) -> BTreeSet<String> {
        let named =
            |nodes| self.shaper.declared(nodes).into_iter().chain(self.shaper.negated(nodes));
        identity.iter().flat_map(named).collect()
    }

    /// The properties of the subschemas that apply only to some of the objects that satisfy `nodes`.
    /// A choice or a condition that has made variants is left out, as each of those has its own.
    fn occasional_members(&self, nodes: &Conjunction) -> Vec<String> {
        let graph = &self.shaper.graph;
        let is_taken = |branch: &NodeId| !graph.closure([*branch]).is_disjoint(nodes);
        let has_cases = nodes.iter().any(|id| graph[*id].place.is_none());
        let occasional = graph.reachable(nodes.iter().copied(), |node| {
            let choices =
                node.choices.iter().filter(|choice| !choice.branches.iter().any(is_taken));
            let condition = node.condition.filter(|it| !has_cases && !nodes.contains(&it.test));
            let outcomes = condition.into_iter().flat_map(|it| [it.then, it.otherwise]).flatten();
            let others = node.dependents.iter().map(|(_, schema)| *schema).chain(outcomes);
            Vec::from_iter(
                choices.flat_map(|it| &it.branches).chain(&node.all).copied().chain(others),
            )
        });
        occasional.into_iter().flat_map(|id| graph[id].properties.keys().cloned()).collect()
    }

    /// One object for all the conjunctions of `identity`.
    pub(super) fn object(&mut self, identity: &Expression) -> Form {
        let required = Vec::from_iter(identity.iter().map(|nodes| self.shaper.required(nodes)));
        let (owner, mut members) = (self.wanted_name.clone(), Vec::new());
        let mut names = self.named_members(identity);
        if !names.is_empty() {
            // Python's checkers refuse a member that is not listed, even in an open object.
            names.extend(identity.iter().flat_map(|nodes| self.occasional_members(nodes)));
        }
        for name in names {
            let expression: Expression =
                identity.iter().map(|it| self.shaper.member(it, &name)).collect();
            let is_required = required.iter().all(|required| required.contains(&name));
            let mut notes = self.shaper.notes(expression.iter().flatten().copied());
            if self.holds_bytes(&expression) {
                notes.description = Some("Bytes, as base64 text.".to_owned());
            }
            let default = self.shaper.default_of(&expression).filter(|_| !is_required);
            (self.wanted_name, self.parts_left) =
                (format!("{owner}{}", camel_words(&name)), MAX_PARTS);
            members.push(Member { form: self.form(expression), name, is_required, default, notes });
        }
        self.wanted_name = format!("{owner}Value");
        let rest = identity.iter().flat_map(|nodes| self.shaper.other_members(nodes)).collect();
        let mut object = Object::with(members, self.form(rest));
        if let Some(nodes) = identity.first().filter(|_| identity.len() == 1) {
            self.add_patterns(nodes, &mut object);
        }
        self.wanted_name = owner;
        Form::Object(Box::new(object))
    }

    fn holds_bytes(&self, expression: &Expression) -> bool {
        let nodes =
            self.shaper.graph.reachable(expression.iter().flatten().copied(), |it| it.items);
        nodes.contains(&self.shaper.bytes)
    }

    fn add_patterns(&mut self, nodes: &Conjunction, object: &mut Object) {
        for id in nodes {
            let (patterns, additional) =
                (self.shaper.graph[*id].patterns.clone(), self.shaper.graph[*id].additional);
            let plain = Vec::from_iter(
                patterns.iter().filter_map(|(it, node)| Some((name_pattern(it)?, *node))),
            );
            let is_closed =
                additional.is_some_and(|node| self.shaper.summary_of_node(node).is_never());
            object.has_only_patterns |= is_closed && plain.len() == patterns.len();
            for (pattern, node) in plain {
                // Both hold of such a member, so either will do.
                if object.patterns.iter().all(|(known, _)| *known != pattern) {
                    object.patterns.push((pattern, self.form(just(node))));
                }
            }
        }
        if !object.has_only_patterns {
            object.patterns.retain(|(_, form)| *form != Form::Any);
        }
        if object.rest == Form::NEVER {
            object.patterns.clear();
        }
        object.has_only_patterns &= !object.patterns.is_empty();
    }
}

/// The names that a regular expression finds, if it only looks for some letters.
fn name_pattern(pattern: &str) -> Option<NamePattern> {
    let (is_at_start, is_at_end) = (pattern.starts_with('^'), pattern.ends_with('$'));
    let text = &pattern[usize::from(is_at_start)..pattern.len() - usize::from(is_at_end)];
    let text = text.strip_suffix(".*").filter(|_| !is_at_end).unwrap_or(text);
    let is_plain = text.chars().all(|it| it.is_ascii_alphanumeric() || "-_/:@#".contains(it));
    let is_one_name = is_at_start && is_at_end;
    (is_plain && !text.is_empty() && !is_one_name).then(|| NamePattern {
        text: text.to_owned(),
        is_at_start,
        is_at_end,
    })
}
