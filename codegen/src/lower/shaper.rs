//! Chooses the shape of each expression over subschemas.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::path::Path;
use std::sync::Arc;

use conformkit_schemas::{Definitions, Graph, LoadedSchema, Node, NodeId, Place, Types};
use conformkit_suite::Problem;
use conformkit_suite::exact::Value;
use conformkit_suite::limits::MAX_DEPTH;

use super::alternatives::{Alternative, has_structure};
use super::draft::{Draft, Expression, Hint, just, only_node};
use super::marks::marked;
use super::summary::Summary;
use super::unions::Group;
use crate::identifiers::{Scope, camel};
use crate::ir::{
    Address, Arm, Body, Fact, Mark, ModuleId, Notes, Role, Shape, TypeId, Variant, Word,
};

/// What a module's types may refer to at run time.
#[derive(Default)]
pub(super) struct ModuleFiles {
    /// Its schema.
    pub file: Option<Arc<Path>>,
    /// The place of each document embedded with it.
    documents: Vec<Place>,
}

/// The part of an expression that a shape is wanted for; `None` is all of it.
type Key = (ModuleId, Expression, Option<Types>);

pub(super) enum Known {
    Done(Shape),
    /// Being worked out. A list or map that turns out to contain itself needs a name.
    Started(Option<TypeId>),
}

/// A type whose parts are worked out later, so that recursion ends.
pub(super) enum Unfilled {
    Struct(Vec<Alternative>),
    Arrays(Vec<Group>, Vec<Arm>),
}

pub(super) struct Shaper {
    pub graph: Graph,
    pub types: Vec<Draft>,
    pub modules: Vec<ModuleFiles>,
    /// The schema `false`.
    pub never: NodeId,
    /// Stands for bytes, which JSON has as base64 text.
    pub bytes: NodeId,
    pub(super) summaries: HashMap<NodeId, Summary>,
    pub(super) made_members: HashMap<(String, Option<NodeId>, bool), NodeId>,
    pub(super) negations: HashMap<NodeId, NodeId>,
    pub(super) titles: HashMap<Place, String>,
    pub(super) marks: HashMap<NodeId, Mark>,
    pub(super) known: HashMap<Key, Known>,
    pub(super) structs: HashMap<(ModuleId, Expression), TypeId>,
    pub(super) unfilled: VecDeque<(TypeId, Unfilled)>,
    depth: usize,
    /// How many more shapes may be worked out.
    pub(super) budget: usize,
}

impl Shaper {
    pub(super) fn new() -> Self {
        let mut graph = Graph::default();
        let [never, bytes] =
            [Types::NONE, Types::STRING].map(|types| graph.add(Node { types, ..Node::default() }));
        Self {
            graph,
            types: Vec::new(),
            modules: Vec::new(),
            never,
            bytes,
            summaries: HashMap::new(),
            made_members: HashMap::new(),
            negations: HashMap::new(),
            titles: HashMap::new(),
            marks: HashMap::new(),
            known: HashMap::new(),
            structs: HashMap::new(),
            unfilled: VecDeque::new(),
            depth: 0,
            budget: 0,
        }
    }

    /// Adds the next module, and returns the root and the definitions of its schema.
    pub(super) fn add_module(
        &mut self,
        schema: &LoadedSchema,
    ) -> Result<(NodeId, Definitions), Problem> {
        let places = schema.documents.iter().map(|document| Place {
            file: document.canonical_file().into(),
            pointer: document.pointer.clone(),
        });
        let documents = Vec::from_iter(places);
        self.modules.push(ModuleFiles { file: Some(Arc::clone(&documents[0].file)), documents });
        self.graph.add_whole_file(schema)
    }

    /// How code in `module` can have a value checked against `node`.
    pub(super) fn address(&self, node: NodeId, module: ModuleId) -> Option<Address> {
        let place = self.graph[node].place.as_ref()?;
        self.modules[module].documents.iter().enumerate().find_map(|(document, start)| {
            let pointer =
                place.pointer.strip_prefix(&start.pointer).filter(|_| start.file == place.file)?;
            Some(Address { document, pointer: pointer.to_owned() })
        })
    }

    /// Where `node` is written, as `file#/pointer`.
    pub(super) fn source(&self, node: NodeId) -> Option<String> {
        let place = self.graph[node].place.as_ref()?;
        Some(format!("{}#{}", place.file.file_name()?.display(), place.pointer))
    }

    /// What `nodes`, which describe one thing, say of it. Any of them can deprecate it.
    pub(super) fn notes(&self, nodes: impl IntoIterator<Item = NodeId> + Clone) -> Notes {
        let all = || nodes.clone().into_iter();
        Notes {
            description: all().find_map(|node| self.graph.description(node)).map(str::to_owned),
            is_deprecated: all()
                .flat_map(|node| self.graph.with_targets(node))
                .any(|node| node.is_deprecated),
            source: all().find_map(|node| self.source(node)),
        }
    }

    pub(super) fn add_type(&mut self, hint: &Hint, node: Option<NodeId>, body: Body) -> TypeId {
        self.types.push(Draft {
            module: hint.module,
            name: String::new(),
            role: Role::Part,
            node,
            expression: Expression::new(),
            kind: None,
            hint: hint.clone(),
            body,
        });
        self.types.len() - 1
    }

    /// A union with no variants yet. It is known at once, as a variant may hold it again.
    pub(super) fn add_union(
        &mut self,
        expression: &Expression,
        kind: Option<Types>,
        node: Option<NodeId>,
        hint: &Hint,
    ) -> TypeId {
        let id = self.add_type(hint, node, Body::Union { variants: Vec::new(), arms: Vec::new() });
        (self.types[id].expression, self.types[id].kind) = (expression.clone(), kind);
        self.known.insert((hint.module, expression.clone(), kind), Known::Done(Shape::Named(id)));
        id
    }

    /// The node that `id` only refers to; `None` if it has no bearing on the shape at all.
    pub(super) fn see_through(&self, mut id: NodeId) -> Option<NodeId> {
        let mut seen = HashSet::new();
        while seen.insert(id) {
            let node = &self.graph[id];
            let has_bounds = [
                "minimum",
                "maximum",
                "exclusiveMinimum",
                "exclusiveMaximum",
                "minItems",
                "maxItems",
            ]
            .iter()
            .any(|keyword| node.number(keyword).is_some());
            let has_own = node.types != Types::ALL
                || self.marks.contains_key(&id)
                || node.values.is_some()
                || has_bounds
                || has_structure(node, Types::ARRAY)
                || has_structure(node, Types::OBJECT);
            if has_own || !node.choices.is_empty() || node.condition.is_some() || node.all.len() > 1
            {
                return Some(id);
            }
            id = *node.all.first()?;
        }
        None
    }

    /// One spelling for equal expressions, so that they share a type.
    pub(super) fn normalized(&mut self, expression: Expression) -> Expression {
        let mut plain: Expression = expression
            .iter()
            .map(|nodes| nodes.iter().filter_map(|node| self.see_through(*node)).collect())
            .collect();
        plain.retain(|nodes| !self.summary_of_all(nodes).is_never());
        plain
            .iter()
            .filter(|nodes| !plain.iter().any(|other| other != *nodes && other.is_subset(nodes)))
            .cloned()
            .collect()
    }

    /// Types live with the schema that they come from, if that has a module.
    pub(super) fn home<'a>(
        &self,
        user: ModuleId,
        nodes: impl Iterator<Item = &'a NodeId>,
    ) -> ModuleId {
        let files: BTreeSet<&Arc<Path>> =
            nodes.filter_map(|node| Some(&self.graph[*node].place.as_ref()?.file)).collect();
        let is_home = |module: &ModuleFiles| {
            files.len() == 1 && module.file.as_ref() == files.first().copied()
        };
        if is_home(&self.modules[user]) {
            user
        } else {
            self.modules.iter().position(is_home).unwrap_or(user)
        }
    }

    pub(super) fn shape(&mut self, expression: Expression, hint: &Hint) -> Shape {
        let expression = self.normalized(expression);
        self.remembered(expression, None, hint)
    }

    fn remembered(&mut self, expression: Expression, kind: Option<Types>, hint: &Hint) -> Shape {
        let hint =
            Hint { module: self.home(hint.module, expression.iter().flatten()), ..hint.clone() };
        let key = (hint.module, expression, kind);
        match self.known.get(&key) {
            Some(Known::Done(shape)) => return shape.clone(),
            Some(Known::Started(Some(id))) => return Shape::Named(*id),
            Some(Known::Started(None)) => {
                let id = self.add_type(&hint, only_node(&key.1), Body::Newtype(Shape::Any));
                (self.types[id].expression, self.types[id].kind) = (key.1.clone(), kind);
                self.known.insert(key, Known::Started(Some(id)));
                return Shape::Named(id);
            }
            None if self.budget == 0 || self.depth > 2 * MAX_DEPTH => {
                self.budget = 0;
                return Shape::Any;
            }
            None => self.budget -= 1,
        }
        self.known.insert(key.clone(), Known::Started(None));
        self.depth += 1;
        let mut shape = match kind {
            None => self.whole(&key, &hint),
            Some(kind) => self.part(&key.1, kind, &hint),
        };
        self.depth -= 1;
        if let Some(Known::Started(Some(id))) = self.known.get(&key) {
            self.types[*id].body = Body::Newtype(shape);
            shape = Shape::Named(*id);
        }
        if let Some(mark) = self.mark(&key.1, kind) {
            shape = marked(mark, shape);
        }
        self.known.insert(key, Known::Done(shape.clone()));
        shape
    }

    /// One variant for each JSON type that is allowed, with null as an `Option` around them.
    fn whole(&mut self, key: &Key, hint: &Hint) -> Shape {
        let expression = &key.1;
        if *expression == just(self.bytes) {
            return Shape::Bytes;
        }
        let summary = self.summary(expression);
        let mut kinds: Vec<(&'static str, Types)> = Types::NAMED[1..]
            .iter()
            .filter(|(_, kind)| summary.types.meets(*kind))
            .copied()
            .collect();
        let is_open = summary.types == Types::ALL;
        if is_open {
            kinds.retain(|(_, kind)| self.is_described(expression, *kind, &summary));
        }
        let nullable = |shape: Shape| {
            if summary.types.meets(Types::NULL) && !is_open {
                Shape::Nullable(Box::new(shape))
            } else {
                shape
            }
        };
        match kinds.as_slice() {
            [] if is_open => return Shape::Any,
            [] => return if summary.is_never() { Shape::Never } else { Shape::Null },
            [(_, kind)] if !is_open => {
                return nullable(self.narrowed_part(expression, *kind, hint));
            }
            _ => {}
        }
        let id = self.add_union(expression, None, only_node(expression), hint);
        self.known.insert(key.clone(), Known::Done(nullable(Shape::Named(id))));
        let (mut variants, mut arms) = (Vec::new(), Vec::new());
        for (type_name, kind) in kinds {
            let name =
                camel(if summary.types & kind == Types::INTEGER { "integer" } else { type_name });
            // The items of a list are named for the union, and not for its variant.
            let ending = if kind == Types::ARRAY { "" } else { &name };
            let shape =
                self.narrowed_part(expression, kind, &Hint::within(hint.module, id, "", ending));
            arms.push(Arm {
                variant: variants.len(),
                facts: vec![Fact::Is(type_name)],
                branches: Vec::new(),
            });
            variants.push(Variant { name, shape, notes: Notes::default() });
        }
        if is_open {
            let description =
                Some("A value of any other type, which the schema allows as it is.".to_owned());
            arms.push(Arm { variant: variants.len(), facts: Vec::new(), branches: Vec::new() });
            variants.push(Variant {
                name: "Other".to_owned(),
                shape: Shape::Any,
                notes: Notes { description, ..Notes::default() },
            });
        }
        self.types[id].body = Body::Union { variants, arms };
        nullable(Shape::Named(id))
    }

    /// Whether the schema says enough about values of type `kind` to give them a type.
    fn is_described(&mut self, expression: &Expression, kind: Types, summary: &Summary) -> bool {
        if kind != Types::ARRAY && kind != Types::OBJECT {
            return kind == Types::STRING && summary.strings.is_some();
        }
        let alternatives = self.alternatives(expression, kind);
        alternatives.iter().all(|alternative| {
            let is_shaped = |node: &Node| has_structure(node, kind) && !node.has_only(&["not"]);
            alternative.nodes.iter().any(|node| is_shaped(&self.graph[*node]))
        })
    }

    fn narrowed_part(&mut self, expression: &Expression, kind: Types, hint: &Hint) -> Shape {
        let expression = self.narrowed(expression, kind);
        self.remembered(expression, Some(kind), hint)
    }

    /// Goes down through choices in which only one branch allows `kind`, to share its type.
    pub(super) fn narrowed(&mut self, expression: &Expression, kind: Types) -> Expression {
        let (mut expression, mut seen) = (expression.clone(), HashSet::new());
        while let Some(id) = only_node(&expression).filter(|id| seen.insert(*id)) {
            let node = self.graph[id].clone();
            let ([choice], true) = (
                node.choices.as_slice(),
                node.place.is_none() && node.properties.is_empty()
                    || node.has_only(&["anyOf", "oneOf"]),
            ) else {
                break;
            };
            let fitting: Vec<NodeId> = choice
                .branches
                .iter()
                .copied()
                .filter(|branch| self.summary_of_node(*branch).types.meets(kind))
                .collect();
            let [branch] = fitting.as_slice() else { break };
            expression = self.normalized(just(*branch));
        }
        expression
    }

    fn part(&mut self, expression: &Expression, kind: Types, hint: &Hint) -> Shape {
        let summary = self.summary(expression);
        // A subschema of several types lends its name to the enum of them, not to each part.
        let node = only_node(expression)
            .filter(|_| summary.types.without(Types::NULL | kind) == Types::NONE);
        match kind {
            Types::BOOLEAN => Shape::Bool,
            Types::NUMBER if summary.types.meets(Types::FRACTION) => Shape::Number,
            Types::NUMBER => Shape::Integer { minimum: summary.minimum, maximum: summary.maximum },
            Types::STRING => summary.strings.map_or(Shape::String, |strings| {
                let texts = Vec::from_iter(strings.values().filter_map(Value::as_str));
                let id = self.add_type(hint, node, Body::Strings(self.words(expression, &texts)));
                self.types[id].expression.clone_from(expression);
                Shape::Named(id)
            }),
            Types::ARRAY => self.array(expression, node, hint),
            _ => self.object(expression, node, summary.types, hint),
        }
    }

    /// A branch that allows just one of `texts` describes it.
    fn words(&self, expression: &Expression, texts: &[&str]) -> Vec<Word> {
        let mut notes: HashMap<&str, Notes> = HashMap::new();
        for id in self.graph.reachable(expression.iter().flatten().copied(), Node::in_place) {
            let node = &self.graph[id];
            if let Some([Value::String(text)]) = node.values.as_deref() {
                let notes = notes.entry(text).or_default();
                notes.description =
                    (node.description.clone().or(node.title.clone())).or(notes.description.take());
                notes.is_deprecated |= node.is_deprecated && texts.len() > 1;
            }
        }
        let names = Scope::reserving(&["ALL"]).take_all(texts, camel);
        let word = |(text, name): (&&str, String)| Word {
            text: (*text).to_owned(),
            name,
            notes: notes.remove(*text).unwrap_or_default(),
        };
        texts.iter().zip(names).map(word).collect()
    }
}
