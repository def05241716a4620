//! Turns a loaded schema into nodes of a [`Graph`]. Whatever uses the graph need not know how the
//! drafts of JSON Schema differ.

mod restate;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::path::Path;
use std::sync::Arc;

use jsonschema::{Draft, ReferencingError, Registry, Uri};
use referencing::Resolved;
use serde_json::Value as Json;

use crate::dialects::{Dialect, is_before_2019};
use crate::graph::Identity;
use crate::loading::unresolved;
use crate::repair::fragment;
use crate::{Choice, Condition, Graph, LoadedSchema, Node, NodeId, Place, Types};
use conformkit_exact::escape_token;
use conformkit_suite::limits::MAX_SHAPES;
use conformkit_suite::{ErrorCode, Problem};
pub use restate::{Keywords, Operand, Restatements, keywords_of_made_up};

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
/// The keywords of the validation vocabulary that a node has a use for.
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

/// How many nodes one schema may add to a graph.
const MAX_NODES: usize = 10 * MAX_SHAPES;

/// The dynamic scope: for each dynamic anchor, the outermost resource that declares it, among those
/// that were passed through to reach a subschema. The anchor of
/// `$recursiveRef` has the empty name.
type Bindings = BTreeMap<String, Arc<Uri<String>>>;

/// A subschema, with all that its meaning depends on.
#[derive(Clone)]
struct Subschema<'r> {
    contents: &'r Json,
    place: Place,
    /// The URI that its references are resolved against.
    base: Arc<Uri<String>>,
    dialect: Dialect,
    bindings: Bindings,
}

/// Adds the subschemas of one schema to a graph.
struct Compiler<'r, 'g> {
    graph: &'g mut Graph,
    schema: &'r LoadedSchema,
    registry: &'r Registry<'r>,
    /// How many nodes the graph may have.
    budget: usize,
    /// The place of each subschema, by the address of its contents.
    places: HashMap<*const Json, Place>,
    /// The names of all dynamic anchors that may be declared.
    anchors: BTreeSet<String>,
    /// The dynamic anchors that each resource declares, filled in as resources are reached.
    anchors_by_resource: HashMap<Arc<Uri<String>>, Vec<String>>,
    /// The subschemas that have an id, and whose node is still blank.
    pending: VecDeque<(NodeId, Subschema<'r>)>,
    /// The subschemas whose `propertyNames` has yet to be read.
    with_property_names: Vec<(NodeId, Subschema<'r>)>,
}

/// The entries of a schema's `$defs` and `definitions`, at any depth, and OpenAPI's components.
#[derive(Default)]
pub struct Definitions {
    /// The definitions, in the order in which the document has them.
    pub nodes: Vec<NodeId>,
    /// The problem of each definition that cannot be read. Nothing refers to such a definition.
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
        self.add_with_definitions(schema, &schema.documents[0].definitions())
    }

    /// Adds `schema`, and also the definitions at these `pointers` in its first document.
    fn add_with_definitions(
        &mut self,
        schema: &LoadedSchema,
        pointers: &[String],
    ) -> Result<(NodeId, Definitions), Problem> {
        let registry =
            schema.copies.registry().map_err(|error| unresolved(&error, &schema.documents))?;
        let mut compiler = Compiler::new(self, schema, &registry);
        let root = compiler.add("")?;
        let definitions = compiler.add_definitions(pointers)?;
        compiler.add_property_names();
        Ok((root, definitions))
    }
}

impl<'r, 'g> Compiler<'r, 'g> {
    fn new(graph: &'g mut Graph, schema: &'r LoadedSchema, registry: &'r Registry<'r>) -> Self {
        let mut compiler = Self {
            budget: graph.nodes.len() + MAX_NODES,
            graph,
            schema,
            registry,
            places: HashMap::new(),
            // The built-in meta-schemas, which are not indexed, declare these two.
            anchors: BTreeSet::from([String::new(), "meta".to_owned()]),
            anchors_by_resource: HashMap::new(),
            pending: VecDeque::new(),
            with_property_names: Vec::new(),
        };
        for (document, copy) in schema.documents.iter().zip(schema.copies.copies()) {
            compiler.index(copy, &document.canonical_file().into(), document.pointer.clone());
        }
        compiler
    }

    /// Adds the definitions at `pointers`. A broken one is left out, and its problem is noted.
    fn add_definitions(&mut self, pointers: &[String]) -> Result<Definitions, Problem> {
        let dynamic_nodes = self.first_dynamic_nodes();
        let mut definitions = Definitions::default();
        for pointer in pointers {
            if let Some(id) = dynamic_nodes.get(pointer) {
                definitions.nodes.push(*id);
                continue;
            }

            let node_count = self.graph.nodes.len();
            match self.add(pointer) {
                Ok(id) => definitions.nodes.push(id),
                Err(problem) if problem.code == ErrorCode::LimitExceeded => return Err(problem),
                Err(problem) => {
                    self.roll_back_to(node_count);
                    definitions.unusable.push(problem.within(format!("{pointer} has no type")));
                }
            }
        }
        Ok(definitions)
    }

    /// Under dynamic anchors, one place becomes a node for each scope that it is reached in. This
    /// gives the first such node for each pointer of the first document: the one that the root uses.
    fn first_dynamic_nodes(&self) -> HashMap<String, NodeId> {
        let file = self.schema.documents[0].canonical_file();
        let mut nodes = HashMap::new();
        for (id, node) in self.graph.nodes().filter(|(_, node)| node.is_dynamic) {
            if let Some(place) = &node.place
                && *place.file == file
            {
                nodes.entry(place.pointer.clone()).or_insert(id);
            }
        }
        nodes
    }

    /// Forgets all nodes but the first `node_count`.
    fn roll_back_to(&mut self, node_count: usize) {
        self.pending.clear();
        self.with_property_names.retain(|(id, _)| id.0 < node_count);
        self.graph.nodes.truncate(node_count);
        self.graph.known.retain(|_, id| id.0 < node_count);
    }

    /// Adds the subschema at `pointer` in the first document, and all that it leads to.
    fn add(&mut self, pointer: &str) -> Result<NodeId, Problem> {
        let subschema =
            self.at_pointer(pointer).map_err(|error| unresolved(&error, &self.schema.documents))?;
        let added = self.intern(subschema);
        self.read_pending()?;
        Ok(added)
    }

    /// The subschema at `pointer` in the first document.
    fn at_pointer(&self, pointer: &str) -> Result<Subschema<'r>, ReferencingError> {
        let uri = referencing::uri::from_str(&self.schema.documents[0].uri)?;
        let target = self.lookup(&uri, &fragment(pointer))?;
        Ok(self.enter(target, "", &Bindings::new()))
    }

    /// Adds the subschema of each `propertyNames`. These come last, as the order of the other nodes
    /// can decide the names of Rust types. One that cannot be read is left out, and limits nothing.
    fn add_property_names(&mut self) {
        while let Some((id, parent)) = self.with_property_names.pop() {
            let node_count = self.graph.nodes.len();
            let names = self.child(&parent, &parent.contents["propertyNames"], "propertyNames");
            match names {
                Ok(names) if self.read_pending().is_ok() => {
                    self.graph.nodes[id.0].property_names = Some(names);
                }
                _ => self.roll_back_to(node_count),
            }
        }
    }

    /// Fills in the node of each pending subschema, and of all that those lead to.
    fn read_pending(&mut self) -> Result<(), Problem> {
        let documents = &self.schema.documents;
        while let Some((id, subschema)) = self.pending.pop_front() {
            let node = self.node(&subschema).map_err(|error| unresolved(&error, documents))?;
            if node.assertions.iter().any(|keyword| keyword == "propertyNames") {
                self.with_property_names.push((id, subschema));
            }
            self.graph.nodes[id.0] = node;
            if self.graph.nodes.len() > self.budget {
                let message =
                    format!("the schema expands past the limit of {MAX_NODES} subschemas");
                return Err(ErrorCode::LimitExceeded.because(message).in_file(&documents[0].file));
            }
        }
        Ok(())
    }

    /// Records the dynamic anchors within `value`, and the place of each possible subschema. The
    /// resolver returns values without their places, so a place is found again by its address.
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

    /// The `target` that `reference` has been resolved to, in the dynamic scope `bindings`.
    fn enter(&self, target: Resolved<'r>, reference: &str, bindings: &Bindings) -> Subschema<'r> {
        let (contents, resolver, draft) = target.into_inner();
        let base = resolver.base_uri();
        let place = match self.places.get(&std::ptr::from_ref(contents)) {
            Some(place) => place.clone(),
            None => place_in_meta_schema(&base, reference),
        };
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
        subschema
    }

    /// The id of `subschema`. A new subschema gets a blank node, and is queued to be read.
    fn intern(&mut self, mut subschema: Subschema<'r>) -> NodeId {
        self.bind_dynamic_anchors(&mut subschema);
        let bindings = subschema.bindings.iter();
        let identity = Identity {
            place: subschema.place.clone(),
            draft: subschema.dialect.draft,
            dynamic_scope: bindings.map(|(name, uri)| (name.clone(), uri.to_string())).collect(),
        };
        if let Some(known) = self.graph.known.get(&identity) {
            return *known;
        }

        let id = self.graph.add(Node::default());
        self.graph.known.insert(identity, id);
        self.pending.push_back((id, subschema));
        id
    }

    /// Binds each dynamic anchor that the resource of `subschema` declares, unless an outer
    /// resource has bound it.
    fn bind_dynamic_anchors(&mut self, subschema: &mut Subschema<'r>) {
        let resource = &subschema.base;
        if !self.anchors_by_resource.contains_key(resource) {
            let is_declared = |name: &&String| {
                self.lookup(resource, &format!("#{name}"))
                    .is_ok_and(|target| is_dynamic_anchor(target.contents(), name))
            };
            let declared = self.anchors.iter().filter(is_declared).cloned().collect();
            self.anchors_by_resource.insert(Arc::clone(resource), declared);
        }
        for name in &self.anchors_by_resource[resource] {
            subschema.bindings.entry(name.clone()).or_insert_with(|| Arc::clone(resource));
        }
    }

    /// The id of the subschema with these `contents`, which is at `path` within `parent`.
    fn child(
        &mut self,
        parent: &Subschema<'r>,
        contents: &'r Json,
        path: &str,
    ) -> Result<NodeId, ReferencingError> {
        let subschema = self.within(parent, contents, path)?;
        Ok(self.intern(subschema))
    }

    /// The subschema with these `contents`, which is at `path` within `parent`.
    fn within(
        &self,
        parent: &Subschema<'r>,
        contents: &'r Json,
        path: &str,
    ) -> Result<Subschema<'r>, ReferencingError> {
        let mut subschema = Subschema { contents, ..parent.clone() };
        subschema.place.pointer = format!("{}/{path}", parent.place.pointer);
        subschema.dialect = parent.dialect.within(contents, self.registry);
        let resolver = self.registry.resolver((*parent.base).clone());
        subschema.base = resolver
            .in_subresource(subschema.dialect.draft.create_resource_ref(contents))?
            .base_uri();
        Ok(subschema)
    }

    /// The subschema that a `$ref`, `$dynamicRef` or `$recursiveRef` leads to.
    fn target(
        &self,
        subschema: &Subschema<'r>,
        keyword: &str,
        reference: &str,
    ) -> Result<Subschema<'r>, ReferencingError> {
        let mut target = self.lookup(&subschema.base, reference)?;
        let anchor = reference.split_once('#').map_or("", |(_, fragment)| fragment);
        let may_be_dynamic = match keyword {
            "$ref" => false,
            "$recursiveRef" => anchor.is_empty(),
            _ => !anchor.is_empty(),
        };
        if may_be_dynamic
            && is_dynamic_anchor(target.contents(), anchor)
            && let Some(outermost) = subschema.bindings.get(anchor)
        {
            target = self.lookup(outermost, &format!("#{anchor}"))?;
        }
        Ok(self.enter(target, reference, &subschema.bindings))
    }

    /// Reads the keywords of `subschema`. The subschemas within it are only queued.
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

        let ignores_siblings_of_ref =
            is_before_2019(subschema.dialect.draft) && text("$ref").is_some();
        // The keywords are sorted, so that nothing depends on the order in which a file has them.
        let members = subschema.contents.as_object().into_iter().flatten();
        let keywords: BTreeMap<&str, &'r Json> =
            members.map(|(name, value)| (name.as_str(), value)).collect();
        for (keyword, value) in keywords {
            if ANNOTATIONS.contains(&keyword) || (ignores_siblings_of_ref && keyword != "$ref") {
                continue;
            }
            let is_on = is_switched_on(keyword, subschema.dialect);
            if is_on && is_in_draft(keyword, subschema.dialect.draft) {
                node.assertions.push(keyword.to_owned());
                self.read_keyword(subschema, keyword, value, &mut node)?;
            } else {
                // It is listed under another name, so that the node is not taken for an empty one.
                node.assertions.push(format!("ignored {keyword}"));
                if is_on {
                    node.foreign_keywords.push(keyword.to_owned());
                }
            }
        }
        Ok(node)
    }

    /// Stores one keyword of `subschema` in `node`. Keywords must come in alphabetical order.
    fn read_keyword(
        &mut self,
        subschema: &Subschema<'r>,
        keyword: &str,
        value: &'r Json,
        node: &mut Node,
    ) -> Result<(), ReferencingError> {
        let one_or_many = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let strings = || one_or_many.iter().filter_map(Json::as_str);
        let has_prefix_items = subschema.dialect.draft == Draft::Draft202012;
        match keyword {
            "$ref" | "$dynamicRef" | "$recursiveRef" => {
                let target = self.target(subschema, keyword, value.as_str().unwrap_or("#"))?;
                node.all.push(self.intern(target));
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
                node.properties =
                    self.children_by_name(subschema, keyword, value)?.into_iter().collect()
            }
            "patternProperties" => {
                node.patterns = self.children_by_name(subschema, keyword, value)?
            }
            "dependencies" | "dependentSchemas" => {
                node.dependents.extend(self.children_by_name(subschema, keyword, value)?)
            }
            "additionalProperties" => {
                node.additional = Some(self.child(subschema, value, keyword)?)
            }
            "unevaluatedProperties" => {
                node.unevaluated = Some(self.child(subschema, value, keyword)?)
            }
            "prefixItems" | "items" if value.is_array() => {
                node.prefix = self.children_in_order(subschema, keyword, value)?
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
            "allOf" => node.all.extend(self.children_in_order(subschema, keyword, value)?),
            "anyOf" | "oneOf" => node.choices.push(Choice {
                branches: self.children_in_order(subschema, keyword, value)?,
                is_exclusive: keyword == "oneOf",
            }),
            "not" => node.not = Some(self.child(subschema, value, keyword)?),
            "if" => node.condition = Some(self.condition(subschema, value)?),
            _ if !value.is_object() && !value.is_array() => {
                node.scalars.insert(keyword.to_owned(), self.schema.copies.exact(value));
            }
            _ => {}
        }
        Ok(())
    }

    /// The condition of `subschema`, whose `if` is `test`.
    fn condition(
        &mut self,
        subschema: &Subschema<'r>,
        test: &'r Json,
    ) -> Result<Condition, ReferencingError> {
        let mut branch = |keyword: &str| match subschema.contents.get(keyword) {
            Some(contents) => self.child(subschema, contents, keyword).map(Some),
            None => Ok(None),
        };
        let then = branch("then")?;
        let otherwise = branch("else")?;
        Ok(Condition { test: self.child(subschema, test, "if")?, then, otherwise })
    }

    /// The subschemas of a keyword such as `properties`, sorted by name.
    fn children_by_name(
        &mut self,
        subschema: &Subschema<'r>,
        keyword: &str,
        value: &'r Json,
    ) -> Result<Vec<(String, NodeId)>, ReferencingError> {
        // In `dependencies`, a list holds the names of members, and is no schema.
        let members = value.as_object().into_iter().flatten();
        let schemas: BTreeMap<_, _> = members.filter(|(_, member)| !member.is_array()).collect();

        let mut children = Vec::new();
        for (name, contents) in schemas {
            let path = format!("{keyword}/{}", escape_token(name));
            children.push((name.clone(), self.child(subschema, contents, &path)?));
        }
        Ok(children)
    }

    /// The subschemas of a keyword such as `allOf`.
    fn children_in_order(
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

/// The place of a subschema of a built-in meta-schema, which only the `reference` to it tells.
fn place_in_meta_schema(base: &Uri<String>, reference: &str) -> Place {
    let fragment = reference.split_once('#').map_or("", |(_, fragment)| fragment);
    let pointer = if fragment.starts_with('/') { fragment.to_owned() } else { String::new() };
    Place { file: Path::new(base.as_str()).into(), pointer }
}

/// Whether the vocabulary of `keyword` is one that `dialect` uses.
fn is_switched_on(keyword: &str, dialect: Dialect) -> bool {
    if keyword.starts_with('$') {
        true
    } else if VALIDATION.contains(&keyword) {
        dialect.has_validation
    } else {
        dialect.has_applicators
    }
}

/// Whether `draft` has `keyword`. Only keywords that shape the graph are told apart.
fn is_in_draft(keyword: &str, draft: Draft) -> bool {
    match keyword {
        "const" | "propertyNames" => draft != Draft::Draft4,
        "if" => !matches!(draft, Draft::Draft4 | Draft::Draft6),
        "dependentSchemas" | "unevaluatedItems" | "unevaluatedProperties" => !is_before_2019(draft),
        "$recursiveRef" => draft == Draft::Draft201909,
        "$dynamicRef" | "prefixItems" => !is_before_2019(draft) && draft != Draft::Draft201909,
        _ => true,
    }
}

/// Whether a subschema declares the dynamic anchor `name`. The empty name means `$recursiveAnchor`.
fn is_dynamic_anchor(contents: &Json, name: &str) -> bool {
    if name.is_empty() {
        contents["$recursiveAnchor"] == true
    } else {
        contents["$dynamicAnchor"] == name
    }
}
