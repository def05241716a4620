//! The type of each kind's input: a schema is made from the config and the fixtures' schema.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_suite::config::{Effect, Format, Input, Kind, Syntax};
use conformkit_suite::exact::{Value, index_of};
use conformkit_suite::scan::Suite;
use conformkit_suite::schemas::{Node, NodeId, Types};
use conformkit_suite::{EACH, Pointer, Problem, Segment};

use super::draft::{Conjunction, Expression, just};
use super::shaper::Shaper;
use super::sources::Sources;
use crate::identifiers::{Scope, camel};
use crate::ir::{self, Role};

fn anything() -> Expression {
    Expression::from([Conjunction::new()])
}

/// Adds the module of input types, after those whose `roots` are given. Also returns, for the
/// lock, a line on each kind.
pub(super) fn add(
    sources: &Sources,
    suite: &Suite,
    roots: &[NodeId],
    shaper: &mut Shaper,
) -> Result<(Vec<ir::Kind>, BTreeMap<String, String>), Problem> {
    shaper.modules.push(Default::default());
    let (mut kinds, mut outline, mut scope) = (Vec::new(), BTreeMap::new(), Scope::default());
    for (name, sources) in &sources.kinds {
        let (mut inputs, mut described) = (Expression::new(), BTreeSet::new());
        for (table, schema) in sources {
            let module = schema.as_ref().and_then(|path| suite.schemas.position(path));
            let mut builder = InputBuilder {
                file: module.map_or_else(anything, |module| just(roots[module])),
                shaper: &mut *shaper,
                kind: &suite.config.kinds[*table],
                names: Vec::new(),
            };
            inputs.insert(Conjunction::from([builder.input()]));
            let schema = schema.as_deref().unwrap_or("no schema");
            described.insert(format!("{} of {schema}", builder.names.join(" ")));
        }
        let node = shaper.node_for(&inputs);
        let type_name = scope.take_numbered(&camel(&format!("{name} input")));
        let input = shaper.top_type(roots.len(), node, Role::Input, &type_name)?;
        kinds.push(ir::Kind { name: name.clone(), input });
        outline.insert(name.clone(), Vec::from_iter(described).join("; "));
    }
    Ok((kinds, outline))
}

/// What the schema says of one member.
#[derive(Default)]
struct Member {
    expression: Expression,
    is_declared: bool,
    is_required: bool,
}

/// An input field, or an object of them.
#[derive(Default)]
struct Field {
    node: Option<NodeId>,
    is_required: bool,
    fields: BTreeMap<String, Field>,
}

struct InputBuilder<'a> {
    shaper: &'a mut Shaper,
    kind: &'a Kind,
    /// What the kind's files are valid against.
    file: Expression,
    names: Vec<String>,
}

impl InputBuilder<'_> {
    /// A schema for the input that is taken from the cases of a file.
    fn input(&mut self) -> NodeId {
        let (sending, levels) = (&self.kind.sending, self.levels());
        let (pointers, rest) = match &sending.input {
            Input::Listed(pointers) => (pointers.clone(), self.shaper.never),
            Input::Rest => self.envelope_fields(&levels[0]),
            Input::Actions => (Vec::new(), self.shaper.graph.add(Node::default())),
        };
        let mut input = Field::default();
        for pointer in &pointers {
            let list = self.list_on_the_way(pointer, &levels[0]);
            let (node, is_required) = match list {
                // What is sent of the list is not what the schema says of it.
                Some(_) => (self.shaper.graph.add(Node::default()), false),
                None => self.sent_field(pointer, &levels),
            };
            self.names.push(pointer.to_string());
            let mut place = &mut input;
            for name in list.unwrap_or(pointer.tokens()) {
                place = place.fields.entry(name.clone()).or_default();
                place.is_required |= is_required;
            }
            place.node = Some(node);
        }
        for name in sending.runs.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
            let node =
                Some(self.shaper.node_like(sending.runs.iter().filter_map(|run| run.get(name))));
            let is_required = sending.runs.iter().all(|run| run.contains_key(name));
            self.names.push(format!("/{name}"));
            input.fields.insert(name.clone(), Field { node, is_required, fields: BTreeMap::new() });
        }
        self.object(input, rest)
    }

    /// The start of `pointer`, if that could be a list of which it names some items.
    fn list_on_the_way<'p>(
        &mut self,
        pointer: &'p Pointer,
        case: &Expression,
    ) -> Option<&'p [String]> {
        let tokens = pointer.tokens();
        let depth = (1..tokens.len()).find(|depth| {
            let could_be_an_item = tokens[*depth] == EACH || index_of(&tokens[*depth]).is_some();
            could_be_an_item && {
                let around = self.follow(case.clone(), &tokens[..*depth]);
                !around.is_declared
                    || !self.shaper.alternatives(&around.expression, Types::ARRAY).is_empty()
            }
        })?;
        Some(&tokens[..depth])
    }

    /// The schema of a case, and then of each value around it, out to the file.
    fn levels(&mut self) -> Vec<Expression> {
        let mut levels = vec![self.file.clone()];
        let Some(segments) = self.kind.layout.cases.plain() else {
            return vec![anything(), self.file.clone()];
        };
        for segment in segments {
            levels.insert(0, self.step(&levels[0], segment));
        }
        if !self.kind.layout.has_positions {
            // A list stands for its items. Of a schema that does not describe any, none is meant.
            let items = self.items(&levels[0]);
            if !items.contains(&Conjunction::new()) {
                levels[0].extend(items);
            }
        }
        levels
    }

    /// The declared fields of an envelope's `case` that are input, and the schema of the others.
    fn envelope_fields(&mut self, case: &Expression) -> (Vec<Pointer>, NodeId) {
        let alternatives = self.shaper.alternatives(case, Types::OBJECT);
        let nodes = || alternatives.iter().map(|alternative| &alternative.nodes);
        let mut names: BTreeSet<String> =
            nodes().flat_map(|nodes| self.shaper.declared(nodes)).collect();
        names.retain(|name| self.kind.is_envelope_input(name));
        let others = nodes().flat_map(|nodes| self.shaper.other_members(nodes)).collect();
        let pointers = names.into_iter().map(|name| Pointer::of([name])).collect();
        (pointers, self.shaper.node_for(&others))
    }

    fn object(&mut self, input: Field, rest: NodeId) -> NodeId {
        let mut node = Node { types: Types::OBJECT, additional: Some(rest), ..Node::default() };
        for (name, field) in input.fields {
            node.required.extend(field.is_required.then(|| name.clone()));
            node.properties
                .insert(name, field.node.unwrap_or_else(|| self.object(field, self.shaper.never)));
        }
        self.shaper.graph.add(node)
    }

    /// The schema of one field as it is sent, and whether every request has it.
    fn sent_field(&mut self, pointer: &Pointer, levels: &[Expression]) -> (NodeId, bool) {
        let kind = self.kind;
        let (node, is_required) = self.completed_field(pointer, levels);
        let chunked = kind.sending.chunks.as_ref().map(|chunks| &chunks.at);
        let is_bytes = matches!(kind.format, Format::Bytes(_));
        let is_all_text =
            matches!(kind.format, Format::Text(_) | Format::Data(Some(Syntax::Csv), _));
        let (node, is_required) = match pointer.field() {
            _ if chunked == Some(pointer) => {
                let items = Some(self.shaper.bytes);
                (
                    self.shaper.graph.add(Node { types: Types::ARRAY, items, ..Node::default() }),
                    true,
                )
            }
            _ if chunked
                .iter()
                .copied()
                .chain(&kind.sending.runs_from)
                .any(|it| it.overlaps(pointer)) =>
            {
                (self.shaper.graph.add(Node::default()), is_required)
            }
            _ if is_all_text
                && kind.completion.iter().all(|it| it.effect_on(pointer).is_none()) =>
            {
                (self.text(), is_required)
            }
            Some("base64") if is_bytes => return (self.shaper.bytes, true),
            Some("text") if is_bytes => (self.text(), is_required),
            _ => (node, is_required),
        };
        // Follow-up steps have the same input type, and may lack any field.
        let has_steps = kind.checks().is_some_and(|checks| checks.steps.is_some());
        (node, is_required && !has_steps)
    }

    fn text(&mut self) -> NodeId {
        self.shaper.node_like([&Value::from("")])
    }

    /// The schema of one field of a completed case, and whether every such case has it.
    fn completed_field(&mut self, pointer: &Pointer, levels: &[Expression]) -> (NodeId, bool) {
        let effects: Vec<Effect<'_>> =
            self.kind.completion.iter().filter_map(|step| step.effect_on(pointer)).collect();
        let (mut members, mut default) =
            (vec![self.follow(levels[0].clone(), pointer.tokens())], None);
        let mut rewritten = None;
        for effect in &effects {
            match *effect {
                Effect::FromEnclosing | Effect::Merged => {
                    for level in &levels[1..] {
                        let member = self.follow(level.clone(), pointer.tokens());
                        // A nearer object that lacks the part may shadow a farther one.
                        let is_required = member.is_required && pointer.tokens().len() == 1;
                        members.push(Member { is_required, ..member });
                    }
                }
                Effect::FromFileDefaults(place) => {
                    let defaults = self.follow(self.file.clone(), place.tokens()).expression;
                    let member = self.follow(defaults, pointer.tokens());
                    members.push(Member { is_required: false, ..member });
                }
                Effect::FromPosition(position) => {
                    let tokens = [&[position.to_string()], &pointer.tokens()[1..]].concat();
                    members.push(self.follow(levels[0].clone(), &tokens));
                    // A plain value is a list of one.
                    let plain = [Types::STRING, Types::NUMBER, Types::BOOLEAN, Types::NULL];
                    let is_allowed =
                        |types| !self.shaper.alternatives(&levels[0], types).is_empty();
                    if tokens == ["0"] && plain.into_iter().any(is_allowed) {
                        members.push(Member { expression: levels[0].clone(), ..Member::default() });
                    }
                }
                Effect::AlwaysText => rewritten = Some(*effect),
                Effect::Defaulted(value) => default = Some(value),
                Effect::Text | Effect::Unknown => rewritten = Some(*effect),
                Effect::MayBeCancelled => {}
            }
        }
        let is_required = default.is_some()
            || members.iter().any(|member| member.is_required)
                && !effects.contains(&Effect::MayBeCancelled);
        match rewritten {
            _ if effects.contains(&Effect::Merged) => {
                (self.shaper.graph.add(Node::default()), is_required)
            }
            Some(Effect::AlwaysText) => (self.text(), true),
            Some(Effect::Text) => (self.text(), is_required),
            Some(_) => (self.shaper.graph.add(Node::default()), false),
            None => (self.any_of(members, default), is_required),
        }
    }

    /// A schema for what any of `members` allows or, if they allow nothing, for the `default`.
    fn any_of(&mut self, mut members: Vec<Member>, default: Option<&Value>) -> NodeId {
        if members.iter().any(|member| member.is_declared) {
            members.retain(|member| member.is_declared);
        }
        let expression = members.into_iter().flat_map(|member| member.expression).collect();
        let expression = self.shaper.normalized(expression);
        match default {
            Some(default) if expression.is_empty() => self.shaper.node_like([default]),
            _ => self.shaper.node_for(&expression),
        }
    }

    fn follow(&mut self, expression: Expression, tokens: &[String]) -> Member {
        let mut member = Member { expression, is_declared: true, is_required: true };
        for name in tokens {
            let alternatives = self.shaper.alternatives(&member.expression, Types::OBJECT);
            let is_position = alternatives.is_empty() && name.parse::<usize>().is_ok();
            member = Member {
                is_declared: alternatives
                    .iter()
                    .any(|alternative| self.shaper.declared(&alternative.nodes).contains(name)),
                is_required: member.is_required
                    && !alternatives.is_empty()
                    && alternatives
                        .iter()
                        .all(|alternative| self.shaper.required(&alternative.nodes).contains(name)),
                expression: match is_position {
                    true => self.step(&member.expression, &Segment::Each),
                    false => alternatives
                        .iter()
                        .map(|alternative| self.shaper.member(&alternative.nodes, name))
                        .collect(),
                },
            };
        }
        member
    }

    fn items(&mut self, expression: &Expression) -> Expression {
        let mut found = Expression::new();
        for alternative in self.shaper.alternatives(expression, Types::ARRAY) {
            let (first, rest) = self.shaper.items(&alternative.nodes);
            found.extend(first.into_iter().chain([rest]));
        }
        found
    }

    fn step(&mut self, expression: &Expression, segment: &Segment) -> Expression {
        if let Segment::Name(name) = segment {
            let found = self.follow(expression.clone(), std::slice::from_ref(name)).expression;
            return self.shaper.normalized(found);
        }
        let mut found = self.items(expression);
        let is_list = !found.is_empty() && !found.contains(&Conjunction::new());
        for alternative in
            self.shaper.alternatives(expression, Types::OBJECT).into_iter().filter(|_| !is_list)
        {
            found.extend(
                self.shaper
                    .declared(&alternative.nodes)
                    .iter()
                    .map(|name| self.shaper.member(&alternative.nodes, name)),
            );
            found.extend(self.shaper.other_members(&alternative.nodes));
        }
        self.shaper.normalized(found)
    }
}
