//! From a loaded schema to nodes of a [`Graph`]: the one place that knows how drafts differ.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::path::Path;
use std::sync::Arc;

use jsonschema::{Draft, ReferencingError, Registry, Uri};
use referencing::Resolved;
use serde_json::Value as Json;

use crate::dialects::{Dialect, is_old};
use crate::graph::Identity;
use crate::loading::unresolved;
use crate::repair::fragment;
use crate::subschemas::find_definitions;
use crate::{Choice, Condition, Graph, LoadedSchema, Node, NodeId, Place, Types};
use conformkit_exact::escape_token;
use conformkit_suite::limits::MAX_SHAPES;
use conformkit_suite::{ErrorCode, Problem};

/// Keywords that say nothing about which values are valid.
pub const ANNOTATIONS: &[&str] = &[
    "$anchor",
    "$comment",
    "$defs",
    "$dynamicAnchor",
    "$id",
    "$recursiveAnchor",
    "$schema",
    "$vocabulary",
    "contentEncoding",
    "contentMediaType",
    "contentSchema",
    "default",
    "definitions",
    "deprecated",
    "description",
    "examples",
    "format",
    "id",
    "readOnly",
    "title",
    "writeOnly",
];
const VALIDATION: &[&str] = &[
    "const",
    "enum",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "maxItems",
    "maximum",
    "minItems",
    "minimum",
    "required",
    "type",
];

/// For each dynamic anchor, the outermost resource on the way here that has it. The anchor of
/// `$recursiveRef` has the empty name.
type Bindings = BTreeMap<String, Arc<Uri<String>>>;

#[derive(Clone)]
struct Subschema<'r> {
    contents: &'r Json,
    place: Place,
    base: Arc<Uri<String>>,
    dialect: Dialect,
    bindings: Bindings,
}

struct Compiler<'r, 'g> {
    graph: &'g mut Graph,
    schema: &'r LoadedSchema,
    registry: &'r Registry<'r>,
    /// How many nodes the graph may have.
    budget: usize,
    places: HashMap<*const Json, Place>,
    anchors: BTreeSet<String>,
    anchors_of: HashMap<Arc<Uri<String>>, Vec<String>>,
    pending: VecDeque<(NodeId, Subschema<'r>)>,
}

/// The entries of a schema's `$defs` and `definitions`, at any depth.
#[derive(Default)]
pub struct Definitions {
    /// In the order of their places.
    pub nodes: Vec<NodeId>,
    /// Why others, to which nothing refers, cannot be read.
    pub unusable: Vec<Problem>,
}

impl Graph {
    /// Adds `schema` and all that it leads to, and returns its root.
    pub fn add_schema(&mut self, schema: &LoadedSchema) -> Result<NodeId, Problem> {
        Ok(self.add_with_definitions(schema, &[])?.0)
    }

    /// Like [`Graph::add_schema`], and also adds the definitions to which nothing refers.
    pub fn add_whole_file(
        &mut self,
        schema: &LoadedSchema,
    ) -> Result<(NodeId, Definitions), Problem> {
        let mut pointers = Vec::new();
        find_definitions(&schema.documents[0].contents, "", &mut pointers);
        self.add_with_definitions(schema, &pointers)
    }

    fn add_with_definitions(
        &mut self,
        schema: &LoadedSchema,
        pointers: &[String],
    ) -> Result<(NodeId, Definitions), Problem> {
        let registry =
            schema.copies.registry().map_err(|error| unresolved(&error, &schema.documents))?;
        let mut compiler = Compiler {
            budget: self.nodes.len() + 10 * MAX_SHAPES,
            graph: self,
            schema,
            registry: &registry,
            places: HashMap::new(),
            anchors: BTreeSet::from([String::new(), "meta".to_owned()]),
            anchors_of: HashMap::new(),
            pending: VecDeque::new(),
        };
        for (document, copy) in schema.documents.iter().zip(schema.copies.copies()) {
            compiler.index(copy, &document.canonical_file().into(), document.pointer.clone());
        }
        let root = compiler.add("")?;
        // Under dynamic anchors, a place is several nodes. The one that the root uses is meant.
        let file = schema.documents[0].canonical_file();
        let mut used = HashMap::new();
        for (id, node) in compiler.graph.nodes().filter(|(_, node)| node.is_dynamic) {
            if let Some(place) = node.place.as_ref().filter(|place| *place.file == file) {
                used.entry(place.pointer.clone()).or_insert(id);
            }
        }
        let mut definitions = Definitions::default();
        for pointer in pointers {
            let before = compiler.graph.nodes.len();
            match used.get(pointer).map_or_else(|| compiler.add(pointer), |id| Ok(*id)) {
                Ok(id) => definitions.nodes.push(id),
                Err(problem) if problem.code == ErrorCode::LimitExceeded => return Err(problem),
                Err(problem) => {
                    compiler.pending.clear();
                    compiler.graph.nodes.truncate(before);
                    compiler.graph.known.retain(|_, id| id.0 < before);
                    definitions.unusable.push(problem.within(format!("{pointer} has no type")));
                }
            }
        }
        Ok((root, definitions))
    }
}

impl<'r> Compiler<'r, '_> {
    /// Adds the subschema at `pointer` in the first document, and all that it leads to.
    fn add(&mut self, pointer: &str) -> Result<NodeId, Problem> {
        let documents = &self.schema.documents;
        let failed = |error: ReferencingError| unresolved(&error, documents);
        let uri = referencing::uri::from_str(&documents[0].uri).map_err(failed)?;
        let target = self.lookup(&uri, &fragment(pointer)).map_err(failed)?;
        let added = self.enter(target, "", &Bindings::new()).map_err(failed)?;
        while let Some((id, subschema)) = self.pending.pop_front() {
            self.graph.nodes[id.0] = self.node(&subschema).map_err(failed)?;
            if self.graph.nodes.len() > self.budget {
                let message =
                    format!("the schema expands past the limit of {} subschemas", 10 * MAX_SHAPES);
                return Err(ErrorCode::LimitExceeded.because(message).in_file(&documents[0].file));
            }
        }
        Ok(added)
    }

    /// The resolver hands back values, not places; their addresses lead back to the places.
    fn index(&mut self, value: &Json, file: &Arc<Path>, pointer: String) {
        self.anchors.extend(value.get("$dynamicAnchor").and_then(Json::as_str).map(str::to_owned));
        for (name, member) in value.as_object().into_iter().flatten() {
            self.index(member, file, format!("{pointer}/{}", escape_token(name)));
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            self.index(item, file, format!("{pointer}/{index}"));
        }
        if value.is_object() || value.is_boolean() {
            self.places.insert(value, Place { file: Arc::clone(file), pointer });
        }
    }

    fn lookup(
        &self,
        base: &Uri<String>,
        reference: &str,
    ) -> Result<Resolved<'r>, ReferencingError> {
        self.registry.resolver(base.clone()).lookup(reference)
    }

    fn enter(
        &mut self,
        target: Resolved<'r>,
        reference: &str,
        bindings: &Bindings,
    ) -> Result<NodeId, ReferencingError> {
        let (contents, resolver, draft) = target.into_inner();
        let base = resolver.base_uri();
        let place = self.places.get(&std::ptr::from_ref(contents)).cloned().unwrap_or_else(|| {
            let fragment = reference.split_once('#').map_or("", |(_, fragment)| fragment);
            let pointer =
                if fragment.starts_with('/') { fragment.to_owned() } else { String::new() };
            Place { file: Path::new(base.as_str()).into(), pointer }
        });
        let mut subschema = Subschema {
            contents,
            place,
            base,
            dialect: Dialect::of(draft),
            bindings: bindings.clone(),
        };
        if let Ok(resource) = self.lookup(&subschema.base, "") {
            subschema.dialect = subschema.dialect.within(resource.contents(), self.registry);
        }
        Ok(self.intern(subschema))
    }

    fn intern(&mut self, mut subschema: Subschema<'r>) -> NodeId {
        if !self.anchors_of.contains_key(&subschema.base) {
            let declares = |name: &&String| {
                self.lookup(&subschema.base, &format!("#{name}"))
                    .is_ok_and(|found| is_dynamic_anchor(found.contents(), name))
            };
            self.anchors_of.insert(
                Arc::clone(&subschema.base),
                self.anchors.iter().filter(declares).cloned().collect(),
            );
        }
        for name in &self.anchors_of[&subschema.base] {
            subschema.bindings.entry(name.clone()).or_insert_with(|| Arc::clone(&subschema.base));
        }
        let bound =
            subschema.bindings.iter().map(|(name, uri)| (name.clone(), uri.to_string())).collect();
        let identity = Identity(subschema.place.clone(), subschema.dialect.draft, bound);
        if let Some(known) = self.graph.known.get(&identity) {
            return *known;
        }
        let id = self.graph.add(Node::default());
        self.graph.known.insert(identity, id);
        self.pending.push_back((id, subschema));
        id
    }

    fn child(
        &mut self,
        parent: &Subschema<'r>,
        contents: &'r Json,
        path: &str,
    ) -> Result<NodeId, ReferencingError> {
        let mut subschema = Subschema { contents, ..parent.clone() };
        subschema.place.pointer = format!("{}/{path}", parent.place.pointer);
        subschema.dialect = parent.dialect.within(contents, self.registry);
        let resolver = self.registry.resolver((*parent.base).clone());
        subschema.base = resolver
            .in_subresource(subschema.dialect.draft.create_resource_ref(contents))?
            .base_uri();
        Ok(self.intern(subschema))
    }

    fn reference(
        &mut self,
        subschema: &Subschema<'r>,
        keyword: &str,
        reference: &str,
    ) -> Result<NodeId, ReferencingError> {
        let mut target = self.lookup(&subschema.base, reference)?;
        let anchor = reference.split_once('#').map_or("", |(_, fragment)| fragment);
        let is_dynamic = keyword != "$ref"
            && anchor.is_empty() == (keyword == "$recursiveRef")
            && is_dynamic_anchor(target.contents(), anchor);
        if let Some(outermost) = subschema.bindings.get(anchor).filter(|_| is_dynamic) {
            target = self.lookup(outermost, &format!("#{anchor}"))?;
        }
        self.enter(target, reference, &subschema.bindings)
    }

    fn node(&mut self, subschema: &Subschema<'r>) -> Result<Node, ReferencingError> {
        let text = |keyword: &str| {
            subschema.contents.get(keyword).and_then(Json::as_str).map(str::to_owned)
        };
        let mut node = Node {
            place: Some(subschema.place.clone()),
            is_dynamic: !subschema.bindings.is_empty(),
            title: text("title"),
            description: text("description"),
            format: text("format"),
            default: subschema.contents.get("default").map(|value| self.schema.copies.exact(value)),
            is_deprecated: subschema.contents["deprecated"] == true,
            ..Node::default()
        };
        if subschema.contents == &Json::Bool(false) {
            node.types = Types::NONE;
            node.assertions.push("type".to_owned());
        }
        let only_refers = is_old(subschema.dialect.draft) && text("$ref").is_some();
        // Sorted, so that nothing depends on the order in which a file has its members.
        let keywords: BTreeMap<&str, &'r Json> = subschema
            .contents
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, value)| (name.as_str(), value))
            .collect();
        for (keyword, value) in keywords {
            if ANNOTATIONS.contains(&keyword) || only_refers && keyword != "$ref" {
                continue;
            }
            let is_on = keyword.starts_with('$')
                || if VALIDATION.contains(&keyword) {
                    subschema.dialect.validates
                } else {
                    subschema.dialect.applies
                };
            if is_on && is_in_draft(keyword, subschema.dialect.draft) {
                node.assertions.push(keyword.to_owned());
                self.read_keyword(subschema, keyword, value, &mut node)?;
            } else {
                // Under another name, so that nothing takes the node for one without assertions.
                node.assertions.push(format!("ignored {keyword}"));
                node.foreign_keywords.extend(is_on.then(|| keyword.to_owned()));
            }
        }
        Ok(node)
    }

    fn read_keyword(
        &mut self,
        subschema: &Subschema<'r>,
        keyword: &str,
        value: &'r Json,
        node: &mut Node,
    ) -> Result<(), ReferencingError> {
        let strings = || {
            value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice)
                .iter()
                .filter_map(Json::as_str)
        };
        let has_prefix_items = subschema.dialect.draft == Draft::Draft202012;
        match keyword {
            "$ref" | "$dynamicRef" | "$recursiveRef" => {
                node.all.push(self.reference(subschema, keyword, value.as_str().unwrap_or("#"))?)
            }
            "type" => {
                node.types = strings().fold(Types::NONE, |types, name| types | Types::named(name))
            }
            "const" => node.values = Some(vec![self.schema.copies.exact(value)]),
            "enum" if node.values.is_none() => {
                node.values = self.schema.copies.exact(value).as_array().map(<[_]>::to_vec)
            }
            "required" => node.required = strings().map(str::to_owned).collect(),
            "properties" => {
                node.properties = self.by_name(subschema, keyword, value)?.into_iter().collect()
            }
            "patternProperties" => node.patterns = self.by_name(subschema, keyword, value)?,
            "dependencies" | "dependentSchemas" => {
                node.dependents.extend(self.by_name(subschema, keyword, value)?)
            }
            "additionalProperties" => {
                node.additional = Some(self.child(subschema, value, keyword)?)
            }
            "unevaluatedProperties" => {
                node.unevaluated = Some(self.child(subschema, value, keyword)?)
            }
            "prefixItems" | "items" if value.is_array() => {
                node.prefix = self.in_order(subschema, keyword, value)?
            }
            "items" => node.items = Some(self.child(subschema, value, keyword)?),
            "additionalItems" if !has_prefix_items && subschema.contents["items"].is_array() => {
                node.items = Some(self.child(subschema, value, keyword)?)
            }
            "unevaluatedItems"
                if node.has_only(&["type", "prefixItems", "minItems", "maxItems", keyword]) =>
            {
                node.items = Some(self.child(subschema, value, keyword)?);
            }
            "allOf" => node.all.extend(self.in_order(subschema, keyword, value)?),
            "anyOf" | "oneOf" => node.choices.push(Choice {
                branches: self.in_order(subschema, keyword, value)?,
                is_exclusive: keyword == "oneOf",
            }),
            "not" => node.not = Some(self.child(subschema, value, keyword)?),
            "if" => {
                let mut outcome = |name: &str| {
                    subschema
                        .contents
                        .get(name)
                        .map(|contents| self.child(subschema, contents, name))
                        .transpose()
                };
                let (then, otherwise) = (outcome("then")?, outcome("else")?);
                node.condition = Some(Condition {
                    test: self.child(subschema, value, keyword)?,
                    then,
                    otherwise,
                });
            }
            _ if !value.is_object() && !value.is_array() => {
                drop(node.scalars.insert(keyword.to_owned(), self.schema.copies.exact(value)))
            }
            _ => {}
        }
        Ok(())
    }

    fn by_name(
        &mut self,
        subschema: &Subschema<'r>,
        keyword: &str,
        value: &'r Json,
    ) -> Result<Vec<(String, NodeId)>, ReferencingError> {
        let schemas: BTreeMap<_, _> = value
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, member)| !member.is_array())
            .collect();
        let compile = |(name, member): (&String, &'r Json)| {
            Ok((
                name.clone(),
                self.child(subschema, member, &format!("{keyword}/{}", escape_token(name)))?,
            ))
        };
        schemas.into_iter().map(compile).collect()
    }

    fn in_order(
        &mut self,
        subschema: &Subschema<'r>,
        keyword: &str,
        value: &'r Json,
    ) -> Result<Vec<NodeId>, ReferencingError> {
        let items = value.as_array().into_iter().flatten().enumerate();
        items
            .map(|(index, item)| self.child(subschema, item, &format!("{keyword}/{index}")))
            .collect()
    }
}

fn is_in_draft(keyword: &str, draft: Draft) -> bool {
    match keyword {
        "const" => draft != Draft::Draft4,
        "if" => !matches!(draft, Draft::Draft4 | Draft::Draft6),
        "dependentSchemas" | "unevaluatedItems" | "unevaluatedProperties" => !is_old(draft),
        "$recursiveRef" => draft == Draft::Draft201909,
        "$dynamicRef" | "prefixItems" => !is_old(draft) && draft != Draft::Draft201909,
        _ => true,
    }
}

fn is_dynamic_anchor(contents: &Json, name: &str) -> bool {
    if name.is_empty() {
        contents["$recursiveAnchor"] == true
    } else {
        contents["$dynamicAnchor"] == name
    }
}
