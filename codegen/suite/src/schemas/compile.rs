//! From a loaded schema to nodes of a [`Graph`]: the one place that knows how drafts differ.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::path::Path;
use std::sync::Arc;

use jsonschema::{Draft, ReferencingError, Registry, Uri};
use referencing::{Resolved, Vocabulary};
use serde_json::Value as Json;

use super::{Choice, Condition, Graph, LoadedSchema, Node, NodeId, Place, Types, unresolved};
use crate::exact::{Value, escape_token};
use crate::limits::MAX_SHAPES;
use crate::{ErrorCode, Problem};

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

/// What makes two subschemas the same node.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Identity(Place, Draft, Vec<(String, String)>);

#[derive(Clone)]
struct Site<'r> {
    contents: &'r Json,
    place: Place,
    base: Arc<Uri<String>>,
    draft: Draft,
    /// A custom meta-schema can switch off the validation keywords, or the applicators.
    validates: bool,
    applies: bool,
    bindings: Bindings,
}

struct Compiler<'r, 'g> {
    graph: &'g mut Graph,
    registry: &'r Registry<'r>,
    places: HashMap<*const Json, Place>,
    anchors: BTreeSet<String>,
    anchors_of: HashMap<Arc<Uri<String>>, Vec<String>>,
    pending: VecDeque<(NodeId, Site<'r>)>,
}

impl Graph {
    /// Adds `schema` and all that it leads to, and returns its root.
    pub fn add_schema(&mut self, schema: &LoadedSchema) -> Result<NodeId, Problem> {
        let registry = schema.registry()?;
        let budget = self.nodes.len() + 10 * MAX_SHAPES;
        let mut compiler = Compiler {
            graph: self,
            registry: &registry,
            places: HashMap::new(),
            anchors: BTreeSet::from([String::new(), "meta".to_owned()]),
            anchors_of: HashMap::new(),
            pending: VecDeque::new(),
        };
        for document in &schema.documents {
            compiler.index(
                &document.contents,
                &document.canonical_file().into(),
                document.pointer.clone(),
            );
        }
        let failed = |error: ReferencingError| unresolved(&error, &schema.documents);
        let uri = referencing::uri::from_str(&schema.documents[0].uri).map_err(failed)?;
        let root = registry
            .resolver(uri)
            .lookup("")
            .and_then(|root| compiler.enter(root, "", &Bindings::new()))
            .map_err(failed)?;
        while let Some((id, site)) = compiler.pending.pop_front() {
            compiler.graph.nodes[id.0] = compiler.node(&site).map_err(failed)?;
            if compiler.graph.nodes.len() > budget {
                let message =
                    format!("the schema expands past the limit of {} subschemas", 10 * MAX_SHAPES);
                return Err(ErrorCode::LimitExceeded
                    .because(message)
                    .in_file(&schema.documents[0].file));
            }
        }
        Ok(root)
    }
}

impl<'r> Compiler<'r, '_> {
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
        let mut site = Site {
            contents,
            place,
            base,
            draft,
            validates: true,
            applies: true,
            bindings: bindings.clone(),
        };
        if let Ok(resource) = self.lookup(&site.base, "") {
            self.read_dialect(&mut site, resource.contents());
        }
        Ok(self.intern(site))
    }

    fn read_dialect(&self, site: &mut Site<'r>, resource: &Json) {
        if resource.get("$schema").is_some() {
            site.draft = self.registry.detect_draft(site.draft, resource);
            if Draft::default().detect(resource) == Draft::Unknown && !is_old(site.draft) {
                let vocabularies = self.registry.find_vocabularies(Draft::Unknown, resource);
                site.validates = vocabularies.contains(&Vocabulary::Validation);
                site.applies = vocabularies.contains(&Vocabulary::Applicator);
            }
        }
    }

    fn intern(&mut self, mut site: Site<'r>) -> NodeId {
        if !self.anchors_of.contains_key(&site.base) {
            let declares = |name: &&String| {
                self.lookup(&site.base, &format!("#{name}"))
                    .is_ok_and(|found| is_dynamic_anchor(found.contents(), name))
            };
            self.anchors_of.insert(
                Arc::clone(&site.base),
                self.anchors.iter().filter(declares).cloned().collect(),
            );
        }
        for name in &self.anchors_of[&site.base] {
            site.bindings.entry(name.clone()).or_insert_with(|| Arc::clone(&site.base));
        }
        let bound =
            site.bindings.iter().map(|(name, uri)| (name.clone(), uri.to_string())).collect();
        let identity = Identity(site.place.clone(), site.draft, bound);
        if let Some(known) = self.graph.known.get(&identity) {
            return *known;
        }
        let id = self.graph.add(Node::default());
        self.graph.known.insert(identity, id);
        self.pending.push_back((id, site));
        id
    }

    fn child(
        &mut self,
        parent: &Site<'r>,
        contents: &'r Json,
        path: &str,
    ) -> Result<NodeId, ReferencingError> {
        let mut site = Site { contents, ..parent.clone() };
        site.place.pointer = format!("{}/{path}", parent.place.pointer);
        self.read_dialect(&mut site, contents);
        let resolver = self.registry.resolver((*parent.base).clone());
        site.base = resolver.in_subresource(site.draft.create_resource_ref(contents))?.base_uri();
        Ok(self.intern(site))
    }

    fn reference(
        &mut self,
        site: &Site<'r>,
        keyword: &str,
        reference: &str,
    ) -> Result<NodeId, ReferencingError> {
        let mut target = self.lookup(&site.base, reference)?;
        let anchor = reference.split_once('#').map_or("", |(_, fragment)| fragment);
        let is_dynamic = keyword != "$ref"
            && anchor.is_empty() == (keyword == "$recursiveRef")
            && is_dynamic_anchor(target.contents(), anchor);
        if let Some(outermost) = site.bindings.get(anchor).filter(|_| is_dynamic) {
            target = self.lookup(outermost, &format!("#{anchor}"))?;
        }
        self.enter(target, reference, &site.bindings)
    }

    fn node(&mut self, site: &Site<'r>) -> Result<Node, ReferencingError> {
        let text =
            |keyword: &str| site.contents.get(keyword).and_then(Json::as_str).map(str::to_owned);
        let mut node = Node {
            place: Some(site.place.clone()),
            is_dynamic: !site.bindings.is_empty(),
            title: text("title"),
            description: text("description"),
            ..Node::default()
        };
        if site.contents == &Json::Bool(false) {
            node.types = Types::NONE;
            node.assertions.push("type".to_owned());
        }
        let only_refers = is_old(site.draft) && text("$ref").is_some();
        // Sorted, so that nothing depends on the order in which a file has its members.
        let keywords: BTreeMap<&str, &'r Json> = site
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
                || if VALIDATION.contains(&keyword) { site.validates } else { site.applies };
            if is_on && is_in_draft(keyword, site.draft) {
                node.assertions.push(keyword.to_owned());
                self.read_keyword(site, keyword, value, &mut node)?;
            } else {
                // Under another name, so that nothing takes the node for one without assertions.
                node.assertions.push(format!("ignored {keyword}"));
            }
        }
        Ok(node)
    }

    fn read_keyword(
        &mut self,
        site: &Site<'r>,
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
        let has_prefix_items = site.draft == Draft::Draft202012;
        match keyword {
            "$ref" | "$dynamicRef" | "$recursiveRef" => {
                node.all.push(self.reference(site, keyword, value.as_str().unwrap_or("#"))?)
            }
            "type" => {
                node.types = strings().fold(Types::NONE, |types, name| types | Types::named(name))
            }
            "const" => node.values = Some(vec![value.into()]),
            "enum" if node.values.is_none() => {
                node.values =
                    value.as_array().map(|values| values.iter().map(Value::from).collect())
            }
            "required" => node.required = strings().map(str::to_owned).collect(),
            "properties" => {
                node.properties = self.by_name(site, keyword, value)?.into_iter().collect()
            }
            "patternProperties" => node.patterns = self.by_name(site, keyword, value)?,
            "dependencies" | "dependentSchemas" => {
                node.dependents.extend(self.by_name(site, keyword, value)?)
            }
            "additionalProperties" => node.additional = Some(self.child(site, value, keyword)?),
            "unevaluatedProperties" => node.unevaluated = Some(self.child(site, value, keyword)?),
            "prefixItems" | "items" if value.is_array() => {
                node.prefix = self.in_order(site, keyword, value)?
            }
            "items" => node.items = Some(self.child(site, value, keyword)?),
            "additionalItems" if !has_prefix_items && site.contents["items"].is_array() => {
                node.items = Some(self.child(site, value, keyword)?)
            }
            "unevaluatedItems"
                if node.has_only(&["type", "prefixItems", "minItems", "maxItems", keyword]) =>
            {
                node.items = Some(self.child(site, value, keyword)?);
            }
            "allOf" => node.all.extend(self.in_order(site, keyword, value)?),
            "anyOf" | "oneOf" => node.choices.push(Choice {
                branches: self.in_order(site, keyword, value)?,
                is_exclusive: keyword == "oneOf",
            }),
            "not" => node.not = Some(self.child(site, value, keyword)?),
            "if" => {
                let mut outcome = |name: &str| {
                    site.contents
                        .get(name)
                        .map(|contents| self.child(site, contents, name))
                        .transpose()
                };
                let (then, otherwise) = (outcome("then")?, outcome("else")?);
                node.condition =
                    Some(Condition { test: self.child(site, value, keyword)?, then, otherwise });
            }
            _ if !value.is_object() && !value.is_array() => {
                drop(node.scalars.insert(keyword.to_owned(), value.into()))
            }
            _ => {}
        }
        Ok(())
    }

    fn by_name(
        &mut self,
        site: &Site<'r>,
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
                self.child(site, member, &format!("{keyword}/{}", escape_token(name)))?,
            ))
        };
        schemas.into_iter().map(compile).collect()
    }

    fn in_order(
        &mut self,
        site: &Site<'r>,
        keyword: &str,
        value: &'r Json,
    ) -> Result<Vec<NodeId>, ReferencingError> {
        let items = value.as_array().into_iter().flatten().enumerate();
        items.map(|(index, item)| self.child(site, item, &format!("{keyword}/{index}"))).collect()
    }
}

fn is_old(draft: Draft) -> bool {
    matches!(draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7)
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
