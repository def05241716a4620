//! The type of each kind's input: a schema is made from the config and the fixtures' schema.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_schemas::{Node, NodeId, Types, ValidatedSuite};
use conformkit_suite::config::{Completion, Effect, Format, Input, Kind, Syntax};
use conformkit_suite::exact::{Value, index_of};
use conformkit_suite::{EACH, Pointer, Problem, Segment};

use super::draft::{Conjunction, Expression, just};
use super::outputs::Wanted;
use super::shaper::Shaper;
use super::sources::Sources;
use crate::identifiers::{Scope, camel};
use crate::ir::{self, Role};

pub(super) fn anything() -> Expression {
    Expression::from([Conjunction::new()])
}

/// Adds the module of input and output types, after those whose `roots` are given. Also returns, for the
/// lock, a line on each kind.
pub(super) fn add(
    sources: &Sources,
    suite: &ValidatedSuite,
    roots: &[NodeId],
    shaper: &mut Shaper,
) -> Result<(Vec<ir::Kind>, BTreeMap<String, String>), Problem> {
    shaper.modules.push(Default::default());
    let (mut kinds, mut outline, mut scope) = (Vec::new(), BTreeMap::new(), Scope::default());
    for (name, sources) in &sources.kinds {
        let KindNodes { input: node, wanted, described } =
            KindNodes::of(sources, suite, roots, shaper);
        let type_name = scope.take_numbered(&camel(&format!("{name} input")));
        let input = shaper.top_type(roots.len(), node, Role::Input, &type_name)?;
        let node = super::outputs::node(shaper, wanted);
        let type_name = scope.take_numbered(&camel(&format!("{name} output")));
        let output = shaper.top_type(roots.len(), node, Role::Output, &type_name)?;
        kinds.push(ir::Kind { name: name.clone(), input, output });
        outline.insert(name.clone(), Vec::from_iter(described).join("; "));
    }
    Ok((kinds, outline))
}

/// What the tables of one kind say of its input and output.
pub(super) struct KindNodes {
    pub input: NodeId,
    wanted: Vec<Wanted>,
    /// The input fields of each table, and its schema.
    described: BTreeSet<String>,
}

impl KindNodes {
    /// `sources` has the index of each table, with a schema.
    pub(super) fn of(
        sources: &BTreeSet<(usize, Option<String>)>,
        suite: &ValidatedSuite,
        roots: &[NodeId],
        shaper: &mut Shaper,
    ) -> Self {
        let (mut inputs, mut wanted, mut described) =
            (Expression::new(), Vec::new(), BTreeSet::new());
        for (table, schema) in sources {
            let module = schema.as_ref().and_then(|path| suite.schemas.position(path));
            let mut builder = InputBuilder {
                file: module.map_or_else(anything, |module| just(roots[module])),
                shaper: &mut *shaper,
                kind: &suite.config.kinds[*table],
                names: Vec::new(),
                reads_wants: false,
            };
            inputs.insert(Conjunction::from([builder.input()]));
            wanted.extend(builder.wanted());
            let schema = schema.as_deref().unwrap_or("no schema");
            described.insert(format!("{} of {schema}", builder.names.join(" ")));
        }
        Self { input: shaper.node_for(&inputs), wanted, described }
    }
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

pub(super) struct InputBuilder<'a> {
    pub shaper: &'a mut Shaper,
    pub kind: &'a Kind,
    /// What the kind's files are valid against.
    file: Expression,
    names: Vec<String>,
    /// Whether it is done with the input, and at what the checks want.
    pub reads_wants: bool,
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
    pub(super) fn levels(&mut self) -> Vec<Expression> {
        let mut levels = vec![self.file.clone()];
        let Some(segments) = self.kind.layout.cases.outline() else {
            return vec![anything(), self.file.clone()];
        };
        for segment in &segments {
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

        let (node, is_required) = match pointer.field() {
            _ if chunked == Some(pointer) => {
                let items = Some(self.shaper.bytes);
                (
                    self.shaper.graph.add(Node { types: Types::ARRAY, items, ..Node::default() }),
                    true,
                )
            }
            _ if chunked.is_none() && kind.sending.runs_from.as_ref() == Some(pointer) => {
                let each = self.one_or_each(&just(node));
                (self.shaper.node_for(&each), is_required)
            }
            _ if chunked
                .iter()
                .copied()
                .chain(&kind.sending.runs_from)
                .any(|it| it.overlaps(pointer)) =>
            {
                (self.shaper.graph.add(Node::default()), is_required)
            }

            Some("base64") if is_bytes => return (self.shaper.bytes, true),
            Some("text") if is_bytes => (self.text(), is_required),
            _ => (node, is_required),
        };
        // Follow-up steps have the same input type, and may lack any field.
        let has_steps = kind.checks().is_some_and(|checks| checks.steps.is_some());
        (node, is_required && !has_steps)
    }

    pub(super) fn text(&mut self) -> NodeId {
        self.shaper.node_like([&Value::from("")])
    }

    /// `expression` less its lists, and their items instead.
    pub(super) fn one_or_each(&mut self, expression: &Expression) -> Expression {
        let mut found = self.without(expression, Types::ARRAY);
        found.extend(self.items(expression));
        self.shaper.normalized(found)
    }

    /// `expression` less the values of these `types`.
    pub(super) fn without(&mut self, expression: &Expression, types: Types) -> Expression {
        let others = Types::ALL.without(types);
        let only_others = self.shaper.graph.add(Node { types: others, ..Node::default() });
        let mut found = Expression::new();
        for nodes in expression {
            let allowed = self.shaper.summary_of_all(nodes).types;
            if allowed.meets(others) {
                found.insert(
                    nodes
                        .iter()
                        .copied()
                        .chain(allowed.meets(types).then_some(only_others))
                        .collect(),
                );
            }
        }
        found
    }

    /// The schema of one field of a completed case, and whether every such case has it.
    pub(super) fn completed_field(
        &mut self,
        pointer: &Pointer,
        levels: &[Expression],
    ) -> (NodeId, bool) {
        self.field_after(&self.kind.completion, pointer, levels)
    }

    /// The same, with only these `steps` of its completion.
    fn field_after(
        &mut self,
        steps: &[Completion],
        pointer: &Pointer,
        levels: &[Expression],
    ) -> (NodeId, bool) {
        let effects: Vec<Effect<'_>> =
            steps.iter().filter_map(|step| step.effect_on(pointer)).collect();
        if let Some(Effect::CopyOf(source)) = effects.last() {
            let before =
                steps.iter().rposition(|step| step.effect_on(pointer).is_some()).unwrap_or(0);
            let source = Pointer::of([source.tokens(), &pointer.tokens()[1..]].concat());
            return self.field_after(&steps[..before], &source, levels);
        } else if effects.is_empty()
            && matches!(self.kind.format, Format::Text(_) | Format::Data(Some(Syntax::Csv), _))
            && levels[0] == anything()
        {
            return (self.text(), false);
        }
        let (mut members, mut default) =
            (vec![self.follow(levels[0].clone(), pointer.tokens())], None);
        // A follow-up step has the fields of a case.
        if let Some(place) = self.kind.checks().and_then(|checks| checks.steps.as_ref()) {
            let list = self.follow(levels[0].clone(), place.tokens()).expression;
            let steps = self.one_or_each(&list);
            let member = self.follow(steps, pointer.tokens());
            members.extend(member.is_declared.then_some(Member { is_required: false, ..member }));
        }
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
                    let mut is_allowed =
                        |types| !self.shaper.alternatives(&levels[0], types).is_empty();
                    if tokens == ["0"] && plain.into_iter().any(&mut is_allowed) {
                        members.push(Member { expression: levels[0].clone(), ..Member::default() });
                    } else if plain.into_iter().any(is_allowed) {
                        members.iter_mut().for_each(|member| member.is_required = false);
                    }
                }
                Effect::AlwaysText => rewritten = Some(*effect),
                Effect::Defaulted(value) => default = Some(value),
                Effect::Text | Effect::Unknown => rewritten = Some(*effect),
                Effect::CopyOf(_) => rewritten = Some(Effect::Unknown),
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

    /// A schema for what any of `members` allows, and for the `default`.
    fn any_of(&mut self, mut members: Vec<Member>, default: Option<&Value>) -> NodeId {
        if members.iter().any(|member| member.is_declared) {
            members.retain(|member| member.is_declared);
        }
        let expression = members.into_iter().flat_map(|member| member.expression).collect();
        let mut expression = self.shaper.normalized(expression);
        match default.filter(|default| !self.has_room_for(&expression, default)) {
            Some(default) if expression.is_empty() => return self.shaper.node_like([default]),
            Some(default) => expression.extend(just(self.shaper.node_like([default]))),
            None => {}
        }
        self.shaper.node_for(&expression)
    }

    /// Whether `expression` allows the type of `value` and, if it lists values, that one.
    fn has_room_for(&mut self, expression: &Expression, value: &Value) -> bool {
        let lists_it = |shaper: &Shaper, node: &NodeId| {
            shaper.graph[*node].values.as_ref().is_none_or(|all| all.contains(value))
        };
        let alternatives = self.shaper.alternatives(expression, Types::of(value));
        alternatives.iter().any(|it| it.nodes.iter().all(|node| lists_it(self.shaper, node)))
    }

    fn follow(&mut self, expression: Expression, tokens: &[String]) -> Member {
        let mut member = Member { expression, is_declared: true, is_required: true };
        for name in tokens {
            let alternatives = self.shaper.alternatives(&member.expression, Types::OBJECT);
            if let Some(position) = index_of(name).filter(|_| alternatives.is_empty()) {
                member = self.item_at(&member, position);
                continue;
            }
            let declares = |nodes| self.shaper.declared(nodes).contains(name);
            let is_declared = alternatives.iter().any(|it| declares(&it.nodes));
            let is_required = member.is_required
                && !alternatives.is_empty()
                && alternatives.iter().all(|it| self.shaper.required(&it.nodes).contains(name));
            // A case of a sort that has no such field wants nothing of an answer.
            let ignores_others = self.reads_wants && is_declared;
            let counted = Vec::from_iter(
                alternatives.iter().filter(|it| !ignores_others || declares(&it.nodes)),
            );
            let expression =
                counted.into_iter().map(|it| self.shaper.member(&it.nodes, name)).collect();
            member = Member { expression, is_declared, is_required };
        }
        member
    }

    fn item_at(&mut self, list: &Member, position: usize) -> Member {
        let alternatives = self.shaper.alternatives(&list.expression, Types::ARRAY);
        let is_required = list.is_required && !alternatives.is_empty();
        let mut item = Member { is_required, ..Member::default() };
        for alternative in alternatives {
            let (first, rest) = self.shaper.items(&alternative.nodes);
            item.is_required &= self.shaper.lengths(&alternative.nodes).0 > position;
            item.expression.insert(first.into_iter().nth(position).unwrap_or(rest));
        }
        item
    }

    pub(super) fn items(&mut self, expression: &Expression) -> Expression {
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
