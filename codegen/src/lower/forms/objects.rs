//! The forms of objects.

use std::collections::BTreeSet;

use conformkit_schemas::{Node, NodeId, Types};
use conformkit_suite::limits::MAX_SHAPES;

use super::keys::listed_keys;
use super::{FormBuilder, MAX_PARTS, either_within};
use crate::identifiers::camel_words;
use crate::ir::{Form, Member, ModuleId, NamePattern, Notes, Object};
use crate::lower::alternatives::{Alternative, alternatives};
use crate::lower::expression::{Conjunction, Expression, just, nodes_in};
use crate::lower::schema_set::SchemaSet;
use crate::lower::{members, objects, unions};

impl FormBuilder<'_> {
    /// A union with an option for each variant that the shaper would make of `expression`.
    pub(super) fn objects(&mut self, expression: &Expression) -> Form {
        let alternatives = alternatives(self.schemas, expression, Types::OBJECT);
        let module = self.schemas.home_module(self.current.module, expression);
        let plan = unions::plan(self.schemas, alternatives, Types::OBJECT, module);

        let options =
            plan.variants.iter().map(|variant| self.variant(&variant.alternatives, module));
        either_within(options.collect(), Form::map(Form::Any))
    }

    /// The form of the object of these `alternatives`, which a union in `module` has. An object with
    /// members needs a name, so it is declared here unless it has a declaration already.
    fn variant(&mut self, alternatives: &[Alternative], module: ModuleId) -> Form {
        let identity = objects::identity(self.schemas, alternatives);
        let struct_key = (self.schemas.home_module(module, &identity), identity.clone());
        let added_key = (self.current.module, identity.clone());
        let in_rust = self.structs.get(&struct_key).and_then(|draft| self.bodies.get(draft));
        if let Some(id) = in_rust.or(self.added_objects.get(&added_key)) {
            return Form::Named(*id);
        }
        if named_members(self.schemas, &identity).is_empty() {
            // No other use shares a map, so it can heed subschemas that are not in its identity.
            let applying = alternatives.iter().map(|alternative| alternative.nodes.clone());
            return self.map(&identity, &applying.collect());
        }
        if self.added_objects.len() >= MAX_SHAPES {
            return Form::map(Form::Any);
        }

        let id = self.declare(&format!("{}Object", self.current.name_prefix), Notes::default());
        self.added_objects.insert(added_key, id);
        self.pending_objects.push_back((id, identity));
        Form::Named(id)
    }

    /// One object for all the conjunctions of `identity`, written out.
    pub(super) fn object(&mut self, identity: &Expression) -> Form {
        let mut names = named_members(self.schemas, identity);
        if names.is_empty() {
            return self.map(identity, identity);
        }

        let object = match listed_keys(&self.schemas.graph, identity) {
            Some(keys) => self.closed_object(identity, names, &keys),
            None => {
                // Python's checkers refuse a member that is not listed, even in an open object.
                for nodes in identity {
                    names.extend(occasional_members(self.schemas, nodes));
                }
                let members = self.members(identity, names);
                self.with_undeclared_members(identity, members)
            }
        };
        Form::Object(Box::new(object))
    }

    /// The form of an `identity` that names no member. Its keys are those that `applying` allows.
    fn map(&mut self, identity: &Expression, applying: &Expression) -> Form {
        let mut object = self.with_undeclared_members(identity, Vec::new());
        if let Some(keys) = listed_keys(&self.schemas.graph, applying) {
            if keys.is_empty() || object.rest == Form::NEVER {
                return Form::map(Form::NEVER);
            }
            // `rest` allows the values of every pattern too.
            object = Object::new(Vec::new(), object.rest);
            object.keys = self.form_of_keys(applying, &keys);
        }
        Form::Object(Box::new(object))
    }

    /// An object that can have only these `keys`. Those that are not `named` become members too.
    fn closed_object(
        &mut self,
        identity: &Expression,
        named: BTreeSet<String>,
        keys: &[String],
    ) -> Object {
        let keys: BTreeSet<String> = keys.iter().cloned().collect();
        let mut members = self.members(identity, &named | &keys);
        for member in &mut members {
            if !keys.contains(&member.name) {
                member.form = Form::NEVER;
            }
        }
        members.retain(|member| named.contains(&member.name) || member.form != Form::NEVER);
        Object::new(members, Form::NEVER)
    }

    /// The members of `identity` that have these `names`.
    fn members(&mut self, identity: &Expression, names: BTreeSet<String>) -> Vec<Member> {
        let required: Vec<BTreeSet<String>> =
            identity.iter().map(|nodes| members::required(self.schemas, nodes)).collect();

        let object_name = self.current.name_prefix.clone();
        let mut listed = Vec::new();
        for name in names {
            self.current.name_prefix = format!("{object_name}{}", camel_words(&name));
            self.current.parts_left = MAX_PARTS;
            let is_required = required.iter().all(|required| required.contains(&name));
            listed.push(self.member(identity, name, is_required));
        }
        self.current.name_prefix = object_name;
        listed
    }

    /// An object with the `listed` members, and with whatever others `identity` allows.
    fn with_undeclared_members(&mut self, identity: &Expression, listed: Vec<Member>) -> Object {
        let object_name = self.current.name_prefix.clone();
        self.current.name_prefix = format!("{object_name}Value");
        let rest =
            identity.iter().flat_map(|nodes| members::undeclared(self.schemas, nodes)).collect();
        let mut object = Object::new(listed, self.form(rest));
        if let Some(nodes) = identity.first()
            && identity.len() == 1
        {
            self.add_patterns(nodes, &mut object);
        }

        self.current.name_prefix = object_name;
        object
    }

    fn member(&mut self, identity: &Expression, name: String, is_required: bool) -> Member {
        let schemas = &*self.schemas;
        let expression: Expression =
            identity.iter().map(|nodes| members::named(schemas, nodes, &name)).collect();

        let mut notes = schemas.notes(nodes_in(&expression));
        let with_items = schemas.graph.reachable(nodes_in(&expression), |node| node.items);
        if with_items.contains(&schemas.bytes) {
            notes.description = Some("Bytes, as base64 text.".to_owned());
        }
        let default = if is_required { None } else { schemas.default_of(&expression) };
        Member { form: self.form(expression), name, is_required, default, notes }
    }

    /// Adds to `object` those `patternProperties` of `nodes` that a type can express.
    fn add_patterns(&mut self, nodes: &Conjunction, object: &mut Object) {
        for id in nodes {
            let node = &self.schemas.graph[*id];
            let simple: Vec<(NamePattern, NodeId)> = node
                .patterns
                .iter()
                .filter_map(|(pattern, schema)| Some((name_pattern(pattern)?, *schema)))
                .collect();
            let are_all_simple = simple.len() == node.patterns.len();
            let additional = node.additional;
            let is_closed =
                additional.is_some_and(|schema| self.schemas.summary_of_node(schema).is_never());
            object.has_only_patterns |= is_closed && are_all_simple;

            for (pattern, schema) in simple {
                // If two subschemas have one pattern, a member satisfies both, so either will do.
                if object.patterns.iter().all(|(known, _)| *known != pattern) {
                    object.patterns.push((pattern, self.form(just(schema))));
                }
            }
        }

        // Drop the patterns that say nothing.
        if !object.has_only_patterns {
            object.patterns.retain(|(_, form)| *form != Form::Any);
        }
        if object.rest == Form::NEVER {
            object.patterns.clear();
        }
        object.has_only_patterns &= !object.patterns.is_empty();
    }
}

/// The members that `identity` declares, requires, or forbids with a `not`.
fn named_members(schemas: &SchemaSet, identity: &Expression) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for nodes in identity {
        names.extend(members::declared(schemas, nodes));
        names.extend(members::forbidden(schemas, nodes));
    }
    names
}

/// The properties of the subschemas that apply only to some of the objects that satisfy `nodes`.
/// A choice or a condition that has made variants is left out, as each variant has its own object.
fn occasional_members(schemas: &SchemaSet, nodes: &Conjunction) -> Vec<String> {
    let graph = &schemas.graph;
    let is_taken = |branch: &NodeId| !graph.closure([*branch]).is_disjoint(nodes);
    // Splitting a condition leaves a synthetic node, or else the test itself, among the nodes.
    let has_synthetic_node = nodes.iter().any(|id| graph[*id].place.is_none());

    let undecided_subschemas = |node: &Node| {
        let mut subschemas = node.all.clone();
        subschemas.extend(node.dependents.iter().map(|(_, schema)| *schema));
        for choice in &node.choices {
            if !choice.branches.iter().any(is_taken) {
                subschemas.extend(&choice.branches);
            }
        }
        if let Some(condition) = node.condition
            && !has_synthetic_node
            && !nodes.contains(&condition.test)
        {
            subschemas.extend(condition.then);
            subschemas.extend(condition.otherwise);
        }
        subschemas
    };
    let occasional = graph.reachable(nodes.iter().copied(), undecided_subschemas);
    occasional.into_iter().flat_map(|id| graph[id].properties.keys().cloned()).collect()
}

/// The names that a regular expression matches, if it only looks for some fixed text in them.
fn name_pattern(pattern: &str) -> Option<NamePattern> {
    let is_at_start = pattern.starts_with('^');
    let is_at_end = pattern.ends_with('$');
    let text = pattern.strip_prefix('^').unwrap_or(pattern);
    let text = text.strip_suffix('$').or(text.strip_suffix(".*")).unwrap_or(text);

    let is_literal =
        |character: char| character.is_ascii_alphanumeric() || "-_/:@#".contains(character);
    let is_one_name = is_at_start && is_at_end;
    if text.is_empty() || is_one_name || !text.chars().all(is_literal) {
        return None;
    }
    Some(NamePattern { text: text.to_owned(), is_at_start, is_at_end })
}
