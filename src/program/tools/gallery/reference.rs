//! The fields of each kind of case, with what the suite's schemas say of them.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use conformkit_schemas::samples::Walker;
use conformkit_schemas::{Graph, Node, NodeId, Types, ValidatedSuite};
use conformkit_suite::Result;
use conformkit_suite::scan::{Excerpt, Portion, SharedDocument};
use conformkit_suite::{Document, ValueLocation};
use serde::Serialize;

use crate::{Map, Value};

/// Members of members are listed down to this depth.
const MAX_DEPTH: usize = 3;

/// The files of a kind are walked until this many cases have been seen.
const ENOUGH_CASES: usize = 5000;

/// What cases do with a field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Use {
    Input,
    Expected,
}

/// For each kind, the fields that its cases send or expect, by their paths.
pub(super) type Uses = BTreeMap<String, Map<String, Use>>;

/// One kind's section of the reference.
#[derive(Default, Serialize)]
pub(super) struct Kind {
    name: String,
    description: Option<String>,
    fields: Vec<Field>,
}

#[derive(Default, Serialize)]
struct Field {
    name: String,
    r#use: Option<Use>,
    r#type: String,
    required: bool,
    description: Option<String>,
}

/// The subschemas of one schema that describe the cases of one kind.
#[derive(Default)]
struct CaseSchemas {
    /// The subschemas that apply to a case. Cases with the same ones share an entry.
    cases: BTreeSet<BTreeSet<NodeId>>,
    /// The subschemas of the values that enclose a case, from which it may inherit fields.
    enclosing: BTreeSet<NodeId>,
    case_count: usize,
}

/// Describes each kind in `uses`. Fields that are sent come first, then those that are expected.
pub(super) fn kinds(suite: &ValidatedSuite, uses: &Uses) -> Result<Vec<Kind>> {
    let survey = Survey::of(suite)?;
    let mut kinds = Vec::new();
    for (name, uses) in uses {
        let mut kind = Kind { name: name.clone(), ..Kind::default() };
        for (path, schemas) in survey.by_kind.get(name).into_iter().flatten() {
            kind.describe(&survey.walkers[path], schemas, uses);
        }
        kind.add_uses(uses);
        kinds.push(kind);
    }
    Ok(kinds)
}

/// Which subschemas apply to a suite's cases, found by walking its fixtures with their schemas.
#[derive(Default)]
struct Survey<'a> {
    /// The walker of each schema, by the schema's path.
    walkers: BTreeMap<String, Walker<'a>>,
    /// By the kind's name, and then by the schema's path.
    by_kind: BTreeMap<String, BTreeMap<String, CaseSchemas>>,
}

impl<'a> Survey<'a> {
    fn of(suite: &'a ValidatedSuite) -> Result<Self> {
        let mut survey = Self::default();
        for file in &suite.files {
            for SharedDocument { document, portions } in suite.unchecked_portions(file)? {
                for portion in
                    portions.iter().flat_map(|all| suite.split_by_kind(file, &document, all))
                {
                    survey.add(suite, &document, portion)?;
                }
            }
        }
        Ok(survey)
    }

    /// Walks the `portion` of `document`, whose cases are all of one kind.
    fn add(
        &mut self,
        suite: &'a ValidatedSuite,
        document: &Document,
        portion: Portion,
    ) -> Result<()> {
        let Some(path) = portion.identity.schema else { return Ok(()) };
        let Some(schema) = suite.loaded.get(&path) else { return Ok(()) };
        let walker = match self.walkers.entry(path.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Walker::new(schema)?),
        };

        let by_schema = self.by_kind.entry(portion.identity.kind_name).or_default();
        let schemas = by_schema.entry(path.clone()).or_default();
        if schemas.case_count >= ENOUGH_CASES {
            return Ok(());
        }

        if suite.describes_excerpts(&path) {
            let kind = &suite.config.kinds[portion.identity.kind];
            let excerpt = Excerpt::of(kind, document, &portion.cases);
            schemas.add(walker, &excerpt.document.value, &excerpt.cases);
        } else {
            schemas.add(walker, &document.value, &portion.cases);
        }
        Ok(())
    }
}

impl CaseSchemas {
    /// Adds the subschemas that apply to the cases of `document`, which are at `places`.
    fn add(&mut self, walker: &mut Walker<'_>, document: &Value, places: &[ValueLocation]) {
        let case_paths: Vec<_> = places.iter().map(|place| place.pointer.tokens()).collect();
        self.case_count += case_paths.len();
        let enclosing_paths: HashSet<&[String]> =
            case_paths.iter().flat_map(|path| (0..path.len()).map(|end| &path[..end])).collect();
        let case_paths: HashSet<&[String]> = case_paths.iter().copied().collect();

        walker.walk(document, &|_| true, &mut |_, path, _, applying| {
            if case_paths.contains(path) && !self.cases.contains(applying) {
                self.cases.insert(applying.clone());
            } else if enclosing_paths.contains(path) {
                self.enclosing.extend(applying);
            }
        });
    }
}

/// The members that any of `nodes` or of their alternatives declare, each with its subschemas.
fn members(graph: &Graph, nodes: impl IntoIterator<Item = NodeId>) -> BTreeMap<&str, Vec<NodeId>> {
    let mut members = BTreeMap::<_, Vec<_>>::new();
    for id in graph.reachable(nodes, Node::in_place) {
        for (name, &member) in &graph[id].properties {
            let is_forbidden = graph[member].types == Types::NONE;
            if !is_forbidden {
                members.entry(name.as_str()).or_default().push(member);
            }
        }
    }
    members
}

/// Whether any of `nodes` requires the member `name`.
fn requires<'a>(graph: &Graph, nodes: impl IntoIterator<Item = &'a NodeId>, name: &str) -> bool {
    nodes.into_iter().any(|id| graph[*id].required.iter().any(|required| required == name))
}

impl Kind {
    /// Adds what one schema says about the kind and its fields.
    fn describe(&mut self, walker: &Walker<'_>, schemas: &CaseSchemas, uses: &Map<String, Use>) {
        let graph = &walker.graph;
        let case_nodes = || schemas.cases.iter().flatten().copied();
        if self.description.is_none() {
            let description =
                case_nodes().chain([walker.root]).find_map(|id| graph.description(id));
            self.description = description.map(str::to_owned);
        }

        // A member of an enclosing object is a field of the cases only if they use it.
        let is_used = |name: &str| uses.keys().any(|path| path.split('/').next() == Some(name));
        let mut inherited = members(graph, schemas.enclosing.iter().copied());
        inherited.retain(|name, _| is_used(name));

        for (name, nodes) in members(graph, case_nodes()).into_iter().chain(inherited) {
            let is_required = schemas.cases.iter().all(|case| requires(graph, case, name));
            self.add_field(graph, name.to_owned(), &nodes, is_required, &mut Vec::new());
        }
    }

    /// Adds the field that `nodes` describe, and its members. `ancestors` has a node for each field
    /// that encloses it, so that a recursive schema is listed only once.
    fn add_field(
        &mut self,
        graph: &Graph,
        name: String,
        nodes: &[NodeId],
        required: bool,
        ancestors: &mut Vec<NodeId>,
    ) {
        if self.fields.iter().any(|field| field.name == name) {
            return;
        }

        let mut types: Vec<_> = nodes.iter().map(|id| type_of(graph, *id, MAX_DEPTH)).collect();
        // The first type is shown, and any other says more than "any" does.
        types.sort_by_key(|name| name == "any");
        let description = nodes.iter().find_map(|id| graph.description(*id)).map(str::to_owned);
        self.fields.push(Field {
            name: name.clone(),
            r#use: None,
            r#type: types.swap_remove(0),
            required,
            description,
        });

        if ancestors.len() + 1 == MAX_DEPTH || ancestors.contains(&nodes[0]) {
            return;
        }
        ancestors.push(nodes[0]);
        let of_field = graph.closure(nodes.iter().copied());
        let of_items = graph.closure(of_field.iter().filter_map(|id| graph[*id].items));
        for (separator, parent) in [("/", of_field), ("/*/", of_items)] {
            for (member, nodes) in members(graph, parent.iter().copied()) {
                let path = format!("{name}{separator}{member}");
                let is_required = requires(graph, &parent, member);
                self.add_field(graph, path, &nodes, is_required, ancestors);
            }
        }
        ancestors.pop();
    }

    /// Says how each field is used, and adds those that no schema has.
    fn add_uses(&mut self, uses: &Map<String, Use>) {
        for name in uses.keys().filter(|name| !name.is_empty()) {
            if self.fields.iter().all(|field| field.name != *name) {
                self.fields.push(Field { name: name.clone(), ..Field::default() });
            }
        }

        // A member is used in the same way as the outermost field that encloses it and has a use.
        for field in &mut self.fields {
            let ancestors = field.name.match_indices('/').map(|(slash, _)| &field.name[..slash]);
            field.r#use = ancestors.chain([&*field.name]).find_map(|name| uses.get(name).copied());
        }
        self.fields.sort_by_key(|field| (field.r#use.is_none(), field.r#use));
    }
}

/// The type of the node `id` in words, with `depth` more levels of nested types.
fn type_of(graph: &Graph, id: NodeId, depth: usize) -> String {
    let nodes: Vec<_> = graph.closure([id]).into_iter().map(|id| &graph[id]).collect();
    let inner =
        |id: NodeId| if depth == 0 { "…".to_owned() } else { type_of(graph, id, depth - 1) };
    let types = nodes.iter().fold(Types::ALL, |types, node| types & node.types);
    let values = nodes.iter().find_map(|node| node.values.as_ref());
    let choice = nodes.iter().find_map(|node| node.choices.first());
    let items = nodes.iter().find_map(|node| node.items);

    let options: Vec<String> = match (values, choice) {
        (Some(values), _) => values.iter().map(Value::to_string).collect(),
        (None, Some(choice)) if types == Types::ALL => {
            choice.branches.iter().map(|branch| inner(*branch)).collect()
        }
        _ if types == Types::ALL => vec!["any".to_owned()],
        _ if types == Types::NONE => vec!["not allowed".to_owned()],
        _ => Types::NAMED
            .iter()
            .filter(|(_, kind)| types.meets(*kind))
            .map(|(name, kind)| match items {
                Some(items) if *kind == Types::ARRAY => format!("list of {}", inner(items)),
                _ if types & *kind == Types::INTEGER => "integer".to_owned(),
                _ => (*name).to_owned(),
            })
            .collect(),
    };
    options.join(" or ")
}
