//! The kinds of fixture in a suite, and the type of each one's input.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use conformkit_suite::cases::{Table, kind_of_schema};
use conformkit_suite::config::{Format, Reading};
use conformkit_suite::exact::Value;
use conformkit_suite::schemas::{Node, NodeId, Types};
use conformkit_suite::{Pointer, Problem, Problems, Segment, Suite, files};

use crate::identifiers::{Scope, camel};
use crate::model::Model;
use crate::shape::{Conjunction, Expression, Shaper, TypeId, just};

pub(crate) struct Kind {
    pub name: String,
    pub input: TypeId,
}

/// Which schema and kind each file has.
#[derive(Default)]
pub(crate) struct Survey {
    /// The files that hold cases or could not be read, each with its schema.
    pub files: BTreeMap<Arc<str>, Option<String>>,
    /// For each kind, the tables and schemas that it comes from.
    pub kinds: BTreeMap<String, BTreeSet<(usize, Option<String>)>>,
    /// The files' own tests will report these; they need not stop a build.
    pub problems: Problems,
}

impl Survey {
    /// Reads only the files whose schema the config leaves open.
    pub(crate) fn of(suite: &Suite) -> Self {
        let mut survey = Self::default();
        for file in &suite.files {
            for index in file.tables.iter().copied() {
                let config = &suite.tables[index].config;
                let mut schema = config.schema.as_ref().map(|path| files::slashed(path.as_ref()));
                let mut kind = config.kind.clone();
                if (config.envelope || schema.is_none())
                    && !matches!(config.format, Some(Format::Bytes | Format::Gherkin))
                {
                    let loaded = suite.load_inspecting(file, &mut |_, named| {
                        schema = schema.take().or(named.map(str::to_owned))
                    });
                    match survey
                        .problems
                        .absorb(loaded)
                        .map(|loaded| loaded.cases.into_iter().next())
                    {
                        Some(None) => continue,
                        Some(Some(case)) => kind = kind.or(Some(case.origin.kind.to_string())),
                        None => kind = kind.or(schema.as_deref().map(kind_of_schema)),
                    }
                }
                survey.files.insert(Arc::clone(&file.path), schema.clone());
                if let Some(kind) = kind {
                    survey.kinds.entry(kind).or_default().insert((index, schema));
                }
            }
        }
        // An envelope schema is a kind even before it has a file.
        let open = suite.tables.iter().position(|table| {
            table.config.envelope && table.config.kind.is_none() && table.config.schema.is_none()
        });
        if let Some(index) = open {
            let unused: Vec<_> = suite
                .schemas
                .iter()
                .filter(|schema| !survey.files.values().any(|used| used.as_ref() == Some(*schema)))
                .collect();
            for schema in unused.into_iter().filter(|schema| suite.describes_envelopes(schema)) {
                survey
                    .kinds
                    .entry(kind_of_schema(schema))
                    .or_default()
                    .insert((index, Some(schema.clone())));
            }
        }
        survey
    }

    /// Adds the module of input types to `model`. Also returns, for the lock, a line on each kind.
    pub(crate) fn add_inputs(
        &self,
        suite: &Suite,
        model: &mut Model,
    ) -> Result<(Vec<Kind>, BTreeMap<String, String>), Problem> {
        model.shaper.modules.push(Default::default());
        let (mut kinds, mut outline, mut scope) = (Vec::new(), BTreeMap::new(), Scope::default());
        for (name, sources) in &self.kinds {
            let (mut inputs, mut described) = (Expression::new(), BTreeSet::new());
            for (table, schema) in sources {
                let module = suite.schemas.iter().position(|path| Some(path) == schema.as_ref());
                let root = module.map_or_else(
                    || Expression::from([Conjunction::new()]),
                    |module| just(model.modules[module].node),
                );
                let mut builder = InputBuilder {
                    shaper: &mut model.shaper,
                    table: &suite.tables[*table],
                    names: Vec::new(),
                };
                inputs.insert(Conjunction::from([builder.input(root)]));
                described.insert(format!(
                    "{} of {}",
                    builder.names.join(" "),
                    schema.as_deref().unwrap_or("no schema")
                ));
            }
            let node = model.shaper.node_for(&inputs);
            let input = model.shaper.top_type(
                model.modules.len(),
                node,
                &scope.take_numbered(&camel(&format!("{name} input"))),
            )?;
            model.shaper.types[input].description =
                Some(format!("The input of a case of the kind \"{name}\"."));
            kinds.push(Kind { name: name.clone(), input });
            outline.insert(name.clone(), Vec::from_iter(described).join("; "));
        }
        Ok((kinds, outline))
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
struct Input {
    node: Option<NodeId>,
    is_required: bool,
    fields: BTreeMap<String, Input>,
}

struct InputBuilder<'a> {
    shaper: &'a mut Shaper,
    table: &'a Table,
    names: Vec<String>,
}

impl InputBuilder<'_> {
    /// A schema for the input that is taken from the cases of a file valid against `root`.
    fn input(&mut self, root: Expression) -> NodeId {
        let config = &self.table.config;
        let mut levels = vec![root.clone()];
        match config.cases.plain() {
            Some(segments) => {
                segments.iter().for_each(|segment| levels.insert(0, self.step(&levels[0], segment)))
            }
            None => levels.insert(0, Expression::from([Conjunction::new()])),
        }
        let defaults = config
            .defaults_from
            .as_ref()
            .map(|pointer| self.follow(root, pointer.tokens()).expression);
        let (mut pointers, mut rest) = (config.input.clone(), self.shaper.never);
        if config.envelope && pointers.is_empty() {
            let alternatives = self.shaper.alternatives(&levels[0], Types::OBJECT);
            let declared: BTreeSet<String> = alternatives
                .iter()
                .flat_map(|alternative| self.shaper.declared(&alternative.nodes))
                .collect();
            pointers.extend(
                declared
                    .iter()
                    .filter(|name| self.table.is_envelope_input(name))
                    .map(|name| Pointer::of([name])),
            );
            let others = alternatives
                .iter()
                .flat_map(|alternative| self.shaper.other_members(&alternative.nodes))
                .collect();
            rest = self.shaper.node_for(&others);
        } else if pointers.is_empty() {
            rest = self.shaper.graph.add(Node::default());
        }
        let mut input = Input::default();
        for pointer in &pointers {
            let (node, is_required) = self.field(pointer, &levels, defaults.as_ref());
            self.names.push(pointer.to_string());
            let place = pointer.tokens().iter().fold(&mut input, |parent, name| {
                let field = parent.fields.entry(name.clone()).or_default();
                field.is_required |= is_required;
                field
            });
            place.node = Some(node);
        }
        for name in config.runs.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
            let node =
                Some(self.shaper.node_like(config.runs.iter().filter_map(|run| run.get(name))));
            let is_required = config.runs.iter().all(|run| run.contains_key(name));
            self.names.push(format!("/{name}"));
            input.fields.insert(name.clone(), Input { node, is_required, fields: BTreeMap::new() });
        }
        self.object(input, rest)
    }

    fn object(&mut self, input: Input, rest: NodeId) -> NodeId {
        let mut node = Node { types: Types::OBJECT, additional: Some(rest), ..Node::default() };
        for (name, field) in input.fields {
            node.required.extend(field.is_required.then(|| name.clone()));
            node.properties
                .insert(name, field.node.unwrap_or_else(|| self.object(field, self.shaper.never)));
        }
        self.shaper.graph.add(node)
    }

    /// The schema of one input field, and whether every request has it.
    fn field(
        &mut self,
        pointer: &Pointer,
        levels: &[Expression],
        defaults: Option<&Expression>,
    ) -> (NodeId, bool) {
        let config = &self.table.config;
        let first = &pointer.tokens()[0];
        let is_inherited = config.inherit.contains(first) || config.merge.contains(first);
        let mut sources: Vec<Member> = Vec::new();
        for (index, level) in levels
            .iter()
            .take(if is_inherited { levels.len() } else { 1 })
            .chain(defaults)
            .enumerate()
        {
            let mut member = self.follow(level.clone(), pointer.tokens());
            // A file need not have its defaults, and a nearer object may shadow a farther one.
            member.is_required &=
                index == 0 || is_inherited && index < levels.len() && pointer.tokens().len() == 1;
            sources.push(member);
        }
        let default = config.defaults.get(first).filter(|_| pointer.tokens().len() == 1);
        let mut is_required = default.is_some()
            || sources.iter().any(|member| member.is_required) && !config.carry.contains(first);
        let is_declared = sources.iter().any(|member| member.is_declared);
        let mut expression: Expression = sources
            .into_iter()
            .filter(|member| member.is_declared || !is_declared)
            .flat_map(|member| member.expression)
            .collect();
        expression = self.shaper.normalized(expression);
        if let Some(default) = default.filter(|_| expression.is_empty()) {
            expression = just(self.shaper.node_like([default]));
        }
        let rewrite =
            config.rewrite.iter().rfind(|rewrite| rewrite.at.iter().any(|at| at.overlaps(pointer)));
        let text = Value::from("");
        let node = match (config.format, first.as_str(), rewrite) {
            _ if config.chunks.as_ref().is_some_and(|chunks| chunks.at == *pointer) => {
                is_required = true;
                self.shaper.graph.add(Node {
                    types: Types::ARRAY,
                    items: Some(self.shaper.bytes),
                    ..Node::default()
                })
            }
            _ if config.chunks.as_ref().is_some_and(|chunks| chunks.at.overlaps(pointer))
                || config.merge.contains(first) =>
            {
                self.shaper.graph.add(Node::default())
            }
            (Some(Format::Bytes), "base64", _) => return (self.shaper.bytes, true),
            (Some(Format::Bytes), "text", _) => self.shaper.node_like([&text]),
            (_, _, Some(rewrite))
                if rewrite.reading != Some(Reading::Json) && rewrite.at.contains(pointer) =>
            {
                self.shaper.node_like([&text])
            }
            (_, _, Some(_)) => {
                is_required = false;
                self.shaper.graph.add(Node::default())
            }
            _ => self.shaper.node_for(&expression),
        };
        // Follow-up steps have the same input type, and may lack any field.
        (node, is_required && config.steps.is_none())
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

    fn step(&mut self, expression: &Expression, segment: &Segment) -> Expression {
        if let Segment::Name(name) = segment {
            let found = self.follow(expression.clone(), std::slice::from_ref(name)).expression;
            return self.shaper.normalized(found);
        }
        let mut found = Expression::new();
        for alternative in self.shaper.alternatives(expression, Types::ARRAY) {
            let (first, rest) = self.shaper.items(&alternative.nodes);
            found.extend(first.into_iter().chain([rest]));
        }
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
