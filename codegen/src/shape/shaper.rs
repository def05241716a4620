//! Chooses the Rust type for each expression over subschemas.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::path::Path;
use std::sync::Arc;

use conformkit_suite::exact::Value;
use conformkit_suite::limits::{MAX_DEPTH, MAX_SHAPES};
use conformkit_suite::schemas::{Graph, LoadedSchema, Node, NodeId, Place, Types};
use conformkit_suite::{ErrorCode, Problem};

use super::alternatives::{Alternative, has_structure};
use super::naming::ROOT;
use super::summary::Summary;
use super::{
    Arm, Conjunction, Definition, Expression, Fact, Hint, ModuleId, NamedType, Shape, TypeId,
    Variant, just,
};
use crate::identifiers::{camel, singular};

/// What a module's types may refer to at run time.
#[derive(Default)]
pub(crate) struct ModuleFiles {
    /// Its schema.
    pub file: Option<Arc<Path>>,
    /// The place and URI of each document embedded with it.
    documents: Vec<(Place, String)>,
}

/// The part of an expression that a shape is wanted for; `None` is all of it.
type Key = (ModuleId, Expression, Option<Types>);

pub(super) enum Known {
    Done(Shape),
    /// Being worked out. A list or map that turns out to contain itself needs a name.
    Started(Option<TypeId>),
}

pub(crate) struct Shaper {
    pub graph: Graph,
    pub types: Vec<NamedType>,
    pub modules: Vec<ModuleFiles>,
    /// The schema `false`.
    pub never: NodeId,
    /// Stands for bytes, which JSON has as base64 text.
    pub bytes: NodeId,
    pub(super) summaries: HashMap<NodeId, Summary>,
    pub(super) made_members: HashMap<(String, Option<NodeId>, bool), NodeId>,
    pub(super) titles: HashMap<Place, String>,
    pub(super) titled_nodes: usize,
    pub(super) known: HashMap<Key, Known>,
    pub(super) structs: HashMap<(ModuleId, Expression), TypeId>,
    pub(super) unfilled: VecDeque<(TypeId, Vec<Alternative>)>,
    depth: usize,
    budget: usize,
}

impl Shaper {
    pub(crate) fn new() -> Self {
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
            titles: HashMap::new(),
            titled_nodes: 0,
            known: HashMap::new(),
            structs: HashMap::new(),
            unfilled: VecDeque::new(),
            depth: 0,
            budget: 0,
        }
    }

    /// Adds the next module, and returns the root of its schema.
    pub(crate) fn add_module(&mut self, schema: &LoadedSchema) -> Result<NodeId, Problem> {
        let documents: Vec<_> = schema
            .documents
            .iter()
            .map(|document| {
                (
                    Place {
                        file: document.canonical_file().into(),
                        pointer: document.pointer.clone(),
                    },
                    document.uri.clone(),
                )
            })
            .collect();
        self.modules.push(ModuleFiles { file: Some(Arc::clone(&documents[0].0.file)), documents });
        let root = self.graph.add_schema(schema)?;
        self.note_titles();
        Ok(root)
    }

    /// The type called `Root` in `module`.
    pub(crate) fn root(&mut self, module: ModuleId, node: NodeId) -> Result<TypeId, Problem> {
        self.top_type(module, node, ROOT)
    }

    /// A type called `name` for `node`: the one made for it, or else a newtype around its shape.
    pub(crate) fn top_type(
        &mut self,
        module: ModuleId,
        node: NodeId,
        name: &str,
    ) -> Result<TypeId, Problem> {
        self.budget = 5 * MAX_SHAPES;
        let (first, hint) =
            (self.types.len(), Hint { module, parent: None, suffix: "Content".to_owned() });
        let shape = self.shape(just(node), &hint);
        let is_made_for_it = |id: TypeId| {
            let named = &self.types[id];
            let stands_for_it = named.node.filter(|own| self.graph[*own].place.is_some()).map_or(
                id >= first,
                |own| {
                    own == node
                        || name == ROOT && self.is_file_root(own) && self.is_in_module(own, module)
                },
            );
            named.module == module && named.name.is_empty() && stands_for_it
        };
        let id = match shape {
            Shape::Named(id) if is_made_for_it(id) => id,
            shape => self.add_type(&hint, None, Definition::Newtype(shape)),
        };
        name.clone_into(&mut self.types[id].name);
        self.types[id].description =
            self.graph.description(node).or(self.graph[node].title.as_deref()).map(str::to_owned);
        while let Some((id, alternatives)) = self.unfilled.pop_front() {
            self.types[id].definition = self.struct_of(id, &alternatives);
            if self.types.len() - first > MAX_SHAPES {
                self.budget = 0;
            }
        }
        if self.budget == 0 {
            let message = format!(
                "the schema expands past the limit of {MAX_SHAPES} types, or nests lists and maps deeper than {MAX_DEPTH}"
            );
            return Err(ErrorCode::LimitExceeded.because(message));
        }
        Ok(id)
    }

    fn is_in_module(&self, node: NodeId, module: ModuleId) -> bool {
        self.graph[node].place.as_ref().map(|place| &place.file)
            == self.modules[module].file.as_ref()
    }

    /// The URI and pointer by which code in `module` can have a value checked against `node`.
    pub(super) fn address(&self, node: NodeId, module: ModuleId) -> Option<(String, String)> {
        let place = self.graph[node].place.as_ref().filter(|_| !self.graph[node].is_dynamic)?;
        let mut documents = self.modules[module]
            .documents
            .iter()
            .filter(|(document, _)| document.file == place.file);
        documents.find_map(|(document, uri)| {
            Some((uri.clone(), place.pointer.strip_prefix(&document.pointer)?.to_owned()))
        })
    }

    pub(super) fn add_type(
        &mut self,
        hint: &Hint,
        node: Option<NodeId>,
        definition: Definition,
    ) -> TypeId {
        let description = node.and_then(|node| self.graph.description(node)).map(str::to_owned);
        self.types.push(NamedType {
            module: hint.module,
            name: String::new(),
            node,
            hint: hint.clone(),
            description,
            definition,
        });
        self.types.len() - 1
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
    pub(crate) fn normalized(&mut self, expression: Expression) -> Expression {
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
    pub(super) fn moved_home<'a>(
        &self,
        hint: &Hint,
        nodes: impl Iterator<Item = &'a NodeId>,
    ) -> Hint {
        let files: BTreeSet<&Arc<Path>> =
            nodes.filter_map(|node| Some(&self.graph[*node].place.as_ref()?.file)).collect();
        let is_home = |module: &ModuleFiles| {
            files.len() == 1 && module.file.as_ref() == files.first().copied()
        };
        let home = if is_home(&self.modules[hint.module]) {
            None
        } else {
            self.modules.iter().position(is_home)
        };
        Hint { module: home.unwrap_or(hint.module), ..hint.clone() }
    }

    pub(super) fn shape(&mut self, expression: Expression, hint: &Hint) -> Shape {
        let expression = self.normalized(expression);
        self.remembered(expression, None, hint)
    }

    fn remembered(&mut self, expression: Expression, kind: Option<Types>, hint: &Hint) -> Shape {
        let hint = self.moved_home(hint, expression.iter().flatten());
        let key = (hint.module, expression, kind);
        match self.known.get(&key) {
            Some(Known::Done(shape)) => return shape.clone(),
            Some(Known::Started(Some(id))) => return Shape::Named(*id),
            Some(Known::Started(None)) => {
                let id = self.add_type(&hint, only_node(&key.1), Definition::Newtype(Shape::Any));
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
            self.types[*id].definition = Definition::Newtype(shape);
            shape = Shape::Named(*id);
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
        let id =
            self.add_type(hint, only_node(expression), Definition::Union(Vec::new(), Vec::new()));
        self.known.insert(key.clone(), Known::Done(nullable(Shape::Named(id))));
        let (mut variants, mut arms) = (Vec::new(), Vec::new());
        for (type_name, kind) in kinds {
            let name =
                camel(if summary.types & kind == Types::INTEGER { "integer" } else { type_name });
            let shape = self.narrowed_part(
                expression,
                kind,
                &Hint { module: hint.module, parent: Some(id), suffix: name.clone() },
            );
            arms.push(Arm {
                variant: variants.len(),
                facts: vec![Fact::Is(type_name)],
                branches: Vec::new(),
            });
            variants.push(Variant { name, shape, description: None });
        }
        if is_open {
            let description =
                Some("A value of any other type, which the schema allows as it is.".to_owned());
            arms.push(Arm { variant: variants.len(), facts: Vec::new(), branches: Vec::new() });
            variants.push(Variant { name: "Other".to_owned(), shape: Shape::Any, description });
        }
        self.types[id].definition = Definition::Union(variants, arms);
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

    /// Goes down through choices in which only one branch allows `kind`, to share its type.
    fn narrowed_part(&mut self, expression: &Expression, kind: Types, hint: &Hint) -> Shape {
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
        self.remembered(expression, Some(kind), hint)
    }

    fn part(&mut self, expression: &Expression, kind: Types, hint: &Hint) -> Shape {
        let summary = self.summary(expression);
        // A subschema of several types lends its name to the enum of them, not to each part.
        let node = only_node(expression)
            .filter(|_| summary.types.without(Types::NULL | kind) == Types::NONE);
        match kind {
            Types::BOOLEAN => Shape::Bool,
            Types::NUMBER if summary.types.meets(Types::FRACTION) => Shape::Number,
            Types::NUMBER => match (summary.minimum, summary.maximum) {
                (Some(0..), most) if most.is_none_or(|most| most <= u64::MAX.into()) => Shape::U64,
                (Some(least), Some(most))
                    if least >= i64::MIN.into() && most <= i64::MAX.into() =>
                {
                    Shape::I64
                }
                _ => Shape::I128,
            },
            Types::STRING => summary.strings.map_or(Shape::String, |strings| {
                let described = self.described_constants(expression);
                let strings = strings
                    .values()
                    .filter_map(Value::as_str)
                    .map(|text| (text.to_owned(), described.get(text).cloned()));
                Shape::Named(self.add_type(hint, node, Definition::Strings(strings.collect())))
            }),
            Types::ARRAY => self.array(expression, hint),
            _ => self.object(expression, node, summary.types, hint),
        }
    }

    /// The descriptions of branches that each allow one string.
    fn described_constants(&self, expression: &Expression) -> HashMap<String, String> {
        let inside = self.graph.reachable(expression.iter().flatten().copied(), Node::in_place);
        let described = inside.iter().map(|node| &self.graph[*node]).filter_map(|node| match node
            .values
            .as_deref()?
        {
            [Value::String(text)] => {
                Some((text.clone(), node.description.clone().or(node.title.clone())?))
            }
            _ => None,
        });
        described.collect()
    }

    fn array(&mut self, expression: &Expression, hint: &Hint) -> Shape {
        let alternatives = self.alternatives(expression, Types::ARRAY);
        let items: Vec<_> =
            alternatives.iter().map(|alternative| self.items(&alternative.nodes)).collect();
        if let ([only], [(first, rest)]) = (alternatives.as_slice(), items.as_slice()) {
            let mut least =
                only.nodes.iter().filter_map(|node| self.graph[*node].number("minItems"));
            if (2..=6).contains(&first.len())
                && least.any(|least| least.as_f64() >= first.len() as f64)
                && self.summary_of_all(rest).is_never()
            {
                let shape = |(index, nodes): (usize, &Conjunction)| {
                    self.shape(
                        Expression::from([nodes.clone()]),
                        &Hint { suffix: format!("{}Item{index}", hint.suffix), ..hint.clone() },
                    )
                };
                return Shape::Tuple(first.iter().enumerate().map(shape).collect());
            }
        }
        let any_item =
            items.into_iter().flat_map(|(first, rest)| first.into_iter().chain([rest])).collect();
        Shape::List(Box::new(
            self.shape(any_item, &Hint { suffix: singular(&hint.suffix), ..hint.clone() }),
        ))
    }
}

fn only_node(expression: &Expression) -> Option<NodeId> {
    let nodes = expression.first().filter(|nodes| expression.len() == 1 && nodes.len() == 1)?;
    nodes.first().copied()
}
