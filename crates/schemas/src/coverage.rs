//! Which properties of a schema are exercised by documents.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::samples::Walker;
use crate::{LoadedSchema, Node, NodeId, Place, Types};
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
    /// An exemption gives its name, its JSON Pointer, or `file#pointer`.
    pub fn is_named_by(&self, exemption: &str) -> bool {
        let (file, pointer) = exemption.split_once('#').unwrap_or(("", exemption));
        exemption == self.name || pointer == self.place.pointer && self.place.file.ends_with(file)
    }

    /// The problem that no document has it, placed in `schema`.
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
    missing: BTreeMap<NodeId, Vec<Property>>,
    parents: HashMap<NodeId, Vec<NodeId>>,
}

impl<'a> Coverage<'a> {
    /// Before any document has been seen.
    pub fn new(schema: &'a LoadedSchema) -> Result<Self, Problem> {
        let walker = Walker::new(schema)?;
        let graph = &walker.graph;
        let by_place: HashMap<&Place, &Node> =
            graph.nodes().filter_map(|(_, node)| Some((node.place.as_ref()?, node))).collect();
        // A branch that only narrows a property of the schema around it declares nothing new.
        let is_new = |place: &Place, name: &str| {
            let mut around =
                std::iter::successors(enclosing(&place.pointer), |pointer| enclosing(pointer));
            !around.any(|pointer| {
                by_place
                    .get(&Place { pointer: pointer.to_owned(), file: place.file.clone() })
                    .is_some_and(|node| node.properties.contains_key(name))
            })
        };
        let counted = |node: &Node, name: &str, id: NodeId| {
            graph[id].types != Types::NONE
                && node.place.as_ref().is_some_and(|place| is_new(place, name))
        };
        let next = |node: &Node| {
            let uncounted: BTreeSet<NodeId> = node
                .properties
                .iter()
                .filter(|(name, id)| !counted(node, name, **id))
                .map(|(_, id)| *id)
                .collect();
            node.in_place()
                .chain(node.children())
                .filter(|id| !uncounted.contains(id))
                .collect::<Vec<_>>()
        };
        let (mut missing, mut parents) =
            (BTreeMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for id in graph.reachable([walker.root], next) {
            let node = &graph[id];
            next(node).into_iter().for_each(|child| parents.entry(child).or_default().push(id));
            // The properties of a built-in meta-schema are not the author's to exercise.
            let Some(place) =
                node.place.as_ref().filter(|place| schema.document_of(place).is_some())
            else {
                continue;
            };
            for (name, _) in
                node.properties.iter().filter(|(name, schema)| counted(node, name, **schema))
            {
                let pointer = format!("{}/properties/{}", place.pointer, escape_token(name));
                missing.entry(id).or_default().push(Property {
                    place: Place { file: place.file.clone(), pointer },
                    name: name.clone(),
                });
            }
        }
        Ok(Self { exercised: Vec::new(), walker, missing, parents })
    }

    /// Stops looking for the properties that `is_exempt`.
    pub fn exempt(&mut self, is_exempt: impl Fn(&Property) -> bool) {
        self.missing
            .values_mut()
            .for_each(|properties| properties.retain(|property| !is_exempt(property)));
    }

    /// Notes what `document` exercises. Parts of the schema with nothing left to find are passed over.
    pub fn add(&mut self, document: &Value) {
        self.missing.retain(|_, properties| !properties.is_empty());
        let (mut wanted, mut pending) =
            (BTreeSet::new(), Vec::from_iter(self.missing.keys().copied()));
        while let Some(id) = pending.pop() {
            if wanted.insert(id) {
                pending.extend(self.parents.get(&id).into_iter().flatten());
            }
        }
        self.walker.walk(document, &|id| wanted.contains(&id), &mut |_, _, value, applying| {
            for id in applying {
                if let (Some(properties), Value::Object(members)) =
                    (self.missing.get_mut(id), value)
                {
                    self.exercised.extend(
                        properties.extract_if(.., |property| members.contains_key(&property.name)),
                    );
                }
            }
        });
    }

    /// The properties that no document has had.
    pub fn missing(&self) -> BTreeSet<Property> {
        self.missing.values().flatten().cloned().collect()
    }
}

/// The pointer of the schema that has the one at `pointer` as a branch.
fn enclosing(pointer: &str) -> Option<&str> {
    let (parent, last) = pointer.rsplit_once('/')?;
    let list =
        ["/allOf", "/anyOf", "/oneOf"].iter().find_map(|keyword| parent.strip_suffix(keyword));
    list.or((matches!(last, "then" | "else") && !parent.ends_with("/properties")).then_some(parent))
}
