//! The fields of each kind of case, with what the suite's schemas say of them.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use conformkit_schemas::samples::Walker;
use conformkit_schemas::{Graph, NodeId, Types, ValidatedSuite};
use conformkit_suite::Result;

use serde::Serialize;

use crate::{Map, Value};

/// Members of members are listed down to this depth.
const MAX_DEPTH: usize = 3;

/// The files of a kind are walked until they have shown so many cases.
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
struct Sighted {
    /// For each sort of case, those that apply to it.
    cases: BTreeSet<BTreeSet<NodeId>>,
    /// Those that apply to what lies around a case, which it may inherit from.
    around: BTreeSet<NodeId>,
    count: usize,
}

/// Each kind in `uses`. The fields that are sent come first, and then those that are expected.
pub(super) fn kinds(suite: &ValidatedSuite, uses: &Uses) -> Result<Vec<Kind>> {
    let (mut walkers, mut sighted) =
        (BTreeMap::new(), BTreeMap::<(String, String), Sighted>::new());
    for file in &suite.files {
        for identity in suite.identify(file)? {
            let Some((path, schema)) =
                identity.schema.and_then(|it| Some((it.clone(), suite.loaded.get(&it)?)))
            else {
                continue;
            };
            let walker = match walkers.entry(path.clone()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(Walker::new(schema)?),
            };
            let own = sighted.entry((identity.kind_name, path)).or_default();
            if own.count >= ENOUGH_CASES {
                continue;
            }
            let kind = &suite.config.kinds[identity.kind];
            let document = suite.unchecked_document(file, kind)?;
            let (places, _) = kind.layout.find_cases(&document);
            let ways: Vec<_> = places.iter().map(|place| place.pointer.tokens()).collect();
            own.add(walker, &document.value, &ways);
        }
    }
    let mut kinds = Vec::new();
    for (name, uses) in uses {
        let mut kind = Kind { name: name.clone(), ..Kind::default() };
        for ((_, schema), sighted) in sighted.iter().filter(|((own, _), _)| own == name) {
            kind.describe(&walkers[schema], sighted, uses);
        }
        kind.add_uses(uses);
        kinds.push(kind);
    }
    Ok(kinds)
}

impl Sighted {
    /// `ways` lead to the cases of `document`.
    fn add(&mut self, walker: &mut Walker<'_>, document: &Value, ways: &[&[String]]) {
        self.count += ways.len();
        let to_cases = HashSet::<&[String]>::from_iter(ways.iter().copied());
        let around = HashSet::<&[String]>::from_iter(
            ways.iter().flat_map(|way| (0..way.len()).map(|end| &way[..end])),
        );
        walker.walk(document, &|_| true, &mut |_, way, _, applying| {
            if to_cases.contains(way) && !self.cases.contains(applying) {
                self.cases.insert(applying.clone());
            } else if around.contains(way) {
                self.around.extend(applying);
            }
        });
    }
}

/// The members that any of `nodes` or of their alternatives declare, each with its subschemas.
fn members(graph: &Graph, nodes: impl IntoIterator<Item = NodeId>) -> BTreeMap<&str, Vec<NodeId>> {
    let mut members = BTreeMap::<_, Vec<_>>::new();
    for id in graph.reachable(nodes, |node| Vec::from_iter(node.in_place())) {
        for (name, member) in
            graph[id].properties.iter().filter(|(_, it)| graph[**it].types != Types::NONE)
        {
            members.entry(name.as_str()).or_default().push(*member);
        }
    }
    members
}

fn requires<'a>(graph: &Graph, nodes: impl IntoIterator<Item = &'a NodeId>, name: &str) -> bool {
    nodes.into_iter().any(|id| graph[*id].required.iter().any(|required| required == name))
}

impl Kind {
    fn describe(
        &mut self,
        Walker { graph, root, .. }: &Walker<'_>,
        sighted: &Sighted,
        uses: &Map<String, Use>,
    ) {
        let own = || sighted.cases.iter().flatten().copied();
        let description = own().chain([*root]).find_map(|id| graph.description(id));
        self.description = self.description.take().or(description.map(str::to_owned));
        let is_used = |name: &str| uses.keys().any(|path| path.split('/').next() == Some(name));
        let inherited = members(graph, sighted.around.iter().copied())
            .into_iter()
            .filter(|(name, _)| is_used(name));
        for (name, nodes) in members(graph, own()).into_iter().chain(inherited) {
            let is_required = sighted.cases.iter().all(|case| requires(graph, case, name));
            self.add_field(graph, name.to_owned(), &nodes, is_required, &mut Vec::new());
        }
    }

    /// Adds the field that `nodes` describe, and its members. `holders` describe what it is a member of.
    fn add_field(
        &mut self,
        graph: &Graph,
        name: String,
        nodes: &[NodeId],
        required: bool,
        holders: &mut Vec<NodeId>,
    ) {
        if self.fields.iter().any(|field| field.name == name) {
            return;
        }
        let mut types: Vec<_> = nodes.iter().map(|id| type_of(graph, *id, MAX_DEPTH)).collect();
        types.sort_by_key(|it| it == "any");
        let description = nodes.iter().find_map(|id| graph.description(*id)).map(str::to_owned);
        self.fields.push(Field {
            name: name.clone(),
            r#use: None,
            r#type: types.swap_remove(0),
            required,
            description,
        });
        if holders.len() + 1 == MAX_DEPTH || holders.contains(&nodes[0]) {
            return;
        }
        holders.push(nodes[0]);
        let own = graph.closure(nodes.iter().copied());
        let of_items = graph.closure(own.iter().filter_map(|id| graph[*id].items));
        for (step, holder) in [("/", own), ("/*/", of_items)] {
            for (member, nodes) in members(graph, holder.iter().copied()) {
                let is_required = requires(graph, &holder, member);
                self.add_field(
                    graph,
                    format!("{name}{step}{member}"),
                    &nodes,
                    is_required,
                    holders,
                );
            }
        }
        holders.pop();
    }

    /// Says how each field is used, and adds those that no schema has.
    fn add_uses(&mut self, uses: &Map<String, Use>) {
        for name in uses.keys().filter(|name| !name.is_empty()) {
            if self.fields.iter().all(|field| field.name != *name) {
                self.fields.push(Field { name: name.clone(), ..Field::default() });
            }
        }
        for field in &mut self.fields {
            let holders = field.name.match_indices('/').map(|(at, _)| &field.name[..at]);
            field.r#use = holders.chain([&*field.name]).find_map(|name| uses.get(name).copied());
        }
        self.fields.sort_by_key(|field| (field.r#use.is_none(), field.r#use));
    }
}

fn type_of(graph: &Graph, id: NodeId, depth: usize) -> String {
    let nodes: Vec<_> = graph.closure([id]).into_iter().map(|id| &graph[id]).collect();
    let inner =
        |id: NodeId| if depth == 0 { "…".to_owned() } else { type_of(graph, id, depth - 1) };
    let types = nodes.iter().fold(Types::ALL, |types, node| types & node.types);
    let options: Vec<String> = match (
        nodes.iter().find_map(|node| node.values.as_ref()),
        nodes.iter().find_map(|node| node.choices.first()),
    ) {
        (Some(values), _) => values.iter().map(Value::to_string).collect(),
        (None, Some(choice)) if types == Types::ALL => {
            choice.branches.iter().map(|branch| inner(*branch)).collect()
        }
        _ if types == Types::ALL => vec!["any".to_owned()],
        _ if types == Types::NONE => vec!["not allowed".to_owned()],
        _ => Types::NAMED
            .iter()
            .filter(|(_, kind)| types.meets(*kind))
            .map(|(name, kind)| match nodes.iter().find_map(|node| node.items) {
                Some(items) if *kind == Types::ARRAY => format!("list of {}", inner(items)),
                _ if types & *kind == Types::INTEGER => "integer".to_owned(),
                _ => (*name).to_owned(),
            })
            .collect(),
    };
    options.join(" or ")
}
