//! Tracks which of the properties that a schema declares appear in some document.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::samples::Walker;
use crate::{Graph, LoadedSchema, Node, NodeId, Place, Types};
use conformkit_exact::{Value, escape_token};

use conformkit_suite::{ErrorCode, Problem};

/// A property that a schema declares.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Property {
    /// Where its subschema is.
    pub place: Place,
    /// The name of the member.
    pub name: String,
}

impl Property {
    /// Whether `exemption` means this property. It may give the name, the JSON Pointer, or `file#pointer`.
    pub fn is_named_by(&self, exemption: &str) -> bool {
        let (file, pointer) = exemption.split_once('#').unwrap_or(("", exemption));
        exemption == self.name || pointer == self.place.pointer && self.place.file.ends_with(file)
    }

    /// The problem that no document has this property, placed at its line in `schema`.
    pub fn unexercised(&self, schema: &LoadedSchema) -> Problem {
        let problem = ErrorCode::UnexercisedProperty.because(format!(
            "no document has the property `{}`, at #{}",
            self.name, self.place.pointer
        ));
        match schema.document_of(&self.place) {
            Some((document, _)) => problem
                .in_file(&document.file)
                .on_line(document.source.line_of(&self.place.pointer)),
            None => problem,
        }
    }
}

/// The properties of one schema that no document has had so far.
pub struct Coverage<'a> {
    /// Finds the subschemas that apply to each part of a document.
    pub walker: Walker<'a>,
    /// The properties that some document has had.
    pub exercised: Vec<Property>,
    /// The properties that no document has had, by the subschema that declares them.
    missing: BTreeMap<NodeId, Vec<Property>>,
    /// For each subschema, the subschemas that lead to it.
    parents: HashMap<NodeId, Vec<NodeId>>,
}

impl<'a> Coverage<'a> {
    /// The coverage of `schema` before any document has been seen.
    pub fn new(schema: &'a LoadedSchema) -> Result<Self, Problem> {
        let walker = Walker::new(schema)?;
        let graph = &walker.graph;
        let declarations = Declarations::of(graph);

        let mut missing = BTreeMap::<_, Vec<_>>::new();
        let mut parents = HashMap::<_, Vec<_>>::new();
        for id in graph.reachable([walker.root], |node| declarations.successors(node)) {
            let node = &graph[id];
            for successor in declarations.successors(node) {
                parents.entry(successor).or_default().push(id);
            }

            // The properties of a built-in meta-schema are not the author's to exercise.
            let Some(place) = &node.place else { continue };
            if schema.document_of(place).is_none() {
                continue;
            }
            for name in node.properties.keys().filter(|name| declarations.counts(node, name)) {
                let pointer = format!("{}/properties/{}", place.pointer, escape_token(name));
                let place = Place { file: place.file.clone(), pointer };
                missing.entry(id).or_default().push(Property { place, name: name.clone() });
            }
        }
        Ok(Self { exercised: Vec::new(), walker, missing, parents })
    }

    /// Stops looking for each property that satisfies `is_exempt`.
    pub fn exempt(&mut self, is_exempt: impl Fn(&Property) -> bool) {
        self.missing
            .values_mut()
            .for_each(|properties| properties.retain(|property| !is_exempt(property)));
    }

    /// Notes the properties that `document` has.
    pub fn add(&mut self, document: &Value) {
        self.missing.retain(|_, properties| !properties.is_empty());
        let wanted = self.leading_to_missing();
        self.walker.walk(document, &|id| wanted.contains(&id), &mut |_, _, value, applying| {
            let Value::Object(members) = value else { return };
            for id in applying {
                if let Some(properties) = self.missing.get_mut(id) {
                    let is_present = |property: &mut Property| members.contains_key(&property.name);
                    self.exercised.extend(properties.extract_if(.., is_present));
                }
            }
        });
    }

    /// The subschemas that have a missing property or lead to one. No others need to be walked.
    fn leading_to_missing(&self) -> BTreeSet<NodeId> {
        let mut leading = BTreeSet::new();
        let mut pending: Vec<NodeId> = self.missing.keys().copied().collect();
        while let Some(id) = pending.pop() {
            if leading.insert(id) {
                pending.extend(self.parents.get(&id).into_iter().flatten());
            }
        }
        leading
    }

    /// The properties that no document has had.
    pub fn missing(&self) -> BTreeSet<Property> {
        self.missing.values().flatten().cloned().collect()
    }
}

/// Decides which entries of `properties` declare something that a document should have.
struct Declarations<'a> {
    graph: &'a Graph,
    nodes_by_place: HashMap<&'a Place, &'a Node>,
}

impl<'a> Declarations<'a> {
    fn of(graph: &'a Graph) -> Self {
        let placed = graph.nodes().filter_map(|(_, node)| Some((node.place.as_ref()?, node)));
        Self { graph, nodes_by_place: placed.collect() }
    }

    /// Whether the property `name` of `node` counts. A forbidden property does not. Nor does one
    /// with which a branch only narrows a property of the schema around it.
    fn counts(&self, node: &Node, name: &str) -> bool {
        let Some(place) = &node.place else { return false };
        let declares_it = |pointer: &str| {
            let place = Place { pointer: pointer.to_owned(), file: place.file.clone() };
            self.nodes_by_place.get(&place).is_some_and(|outer| outer.properties.contains_key(name))
        };
        let mut outer_pointers =
            std::iter::successors(enclosing(&place.pointer), |pointer| enclosing(pointer));
        self.graph[node.properties[name]].types != Types::NONE && !outer_pointers.any(declares_it)
    }

    /// The subschemas that `node` leads to, except through properties that do not count.
    fn successors(&self, node: &Node) -> Vec<NodeId> {
        let uncounted = node.properties.iter().filter(|(name, _)| !self.counts(node, name));
        let uncounted: BTreeSet<NodeId> = uncounted.map(|(_, id)| *id).collect();
        node.in_place().chain(node.children()).filter(|id| !uncounted.contains(id)).collect()
    }
}

/// If the subschema at `pointer` is a branch, the pointer of the schema that it is a branch of.
fn enclosing(pointer: &str) -> Option<&str> {
    let (parent, last) = pointer.rsplit_once('/')?;
    for keyword in ["/allOf", "/anyOf", "/oneOf"] {
        if let Some(outer) = parent.strip_suffix(keyword) {
            return Some(outer);
        }
    }
    // A property may happen to be called `then` or `else`.
    let is_conditional = matches!(last, "then" | "else") && !parent.ends_with("/properties");
    is_conditional.then_some(parent)
}
