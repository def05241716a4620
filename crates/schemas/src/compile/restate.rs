//! Restates subschemas in draft 2020-12, each by itself, so that they can stand in another document.
//!
//! A restated subschema has no `$id`, anchor or definition, and no keyword that its own draft would
//! ignore. The subschemas that it holds or refers to are given as nodes of the graph, and the caller
//! decides whether to write them in place or to refer to them.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use conformkit_exact::{Map, Value, escape_token};
use conformkit_suite::Problem;
use jsonschema::{Draft, ReferencingError};
use serde_json::Value as Json;

use super::{Compiler, Subschema, is_in_draft};
use crate::dialects::is_before_2019;
use crate::loading::unresolved;
use crate::{Graph, LoadedSchema, Node, NodeId, Types};

/// The keywords that only describe a value, and that mean the same in any document.
const DESCRIPTIVE: &[&str] = &[
    "contentEncoding",
    "contentMediaType",
    "default",
    "deprecated",
    "description",
    "examples",
    "format",
    "readOnly",
    "title",
    "writeOnly",
];
/// The keywords that limit a value, and that hold no subschema.
const LIMITING: &[&str] = &[
    "const",
    "dependentRequired",
    "enum",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "maxContains",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minContains",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
    "pattern",
    "required",
    "type",
    "uniqueItems",
];

/// The value of a keyword.
#[derive(Clone, Debug)]
pub enum Operand {
    /// A value that is no subschema, as that of `minimum`.
    Data(Value),
    /// A subschema, as that of `not`.
    One(NodeId),
    /// A list of subschemas, as that of `anyOf`.
    List(Vec<NodeId>),
    /// Subschemas by name, as that of `properties`.
    Named(Vec<(String, NodeId)>),
}

/// A subschema in draft 2020-12, by keyword. What it refers to is in its `allOf`.
pub type Keywords = BTreeMap<String, Operand>;

/// The restated subschemas of a graph.
#[derive(Default)]
pub struct Restatements {
    written: HashMap<NodeId, Keywords>,
    /// The nodes that a reference leads to.
    targets: HashSet<NodeId>,
}

impl Restatements {
    /// Restates the subschemas of `schema`, which must be in `graph` already. The graph gains a
    /// blank node for each subschema that it had no use for, such as that of `contains`.
    pub fn add(&mut self, graph: &mut Graph, schema: &LoadedSchema) -> Result<(), Problem> {
        let failed = |error| unresolved(&error, &schema.documents);
        let registry = schema.copies.registry().map_err(failed)?;
        let compiler = Compiler::new(graph, schema, &registry);
        let mut restater = Restater { compiler, done: self, pending: VecDeque::new() };

        restater.restate_from("").map_err(failed)?;
        for pointer in schema.documents[0].definitions() {
            // A definition with a broken reference has no type, which the user is told elsewhere.
            if restater.restate_from(&pointer).is_err() {
                restater.pending.clear();
            }
        }
        Ok(())
    }

    /// Whether a reference leads to `node`. Every cycle of subschemas has such a node.
    pub fn is_referred_to(&self, node: NodeId) -> bool {
        self.targets.contains(&node)
    }

    /// The keywords of `node`, whether it is written in a file or made up by the program.
    pub fn keywords(&self, graph: &Graph, node: NodeId) -> Keywords {
        self.written.get(&node).cloned().unwrap_or_else(|| keywords_of_made_up(&graph[node]))
    }
}

struct Restater<'r, 'g, 'd> {
    /// Resolves references, and knows the node of each subschema.
    compiler: Compiler<'r, 'g>,
    done: &'d mut Restatements,
    pending: VecDeque<(NodeId, Subschema<'r>)>,
}

impl<'r> Restater<'r, '_, '_> {
    /// Restates the subschema at `pointer` in the first document, and all that it leads to.
    fn restate_from(&mut self, pointer: &str) -> Result<(), ReferencingError> {
        let start = self.compiler.at_pointer(pointer)?;
        self.queue(start);

        while let Some((id, subschema)) = self.pending.pop_front() {
            if !self.done.written.contains_key(&id) {
                let keywords = self.restate(&subschema)?;
                self.done.written.insert(id, keywords);
            }
        }
        Ok(())
    }

    fn queue(&mut self, mut subschema: Subschema<'r>) -> NodeId {
        self.compiler.bind_dynamic_anchors(&mut subschema);
        let id = self.compiler.intern(subschema.clone());
        self.pending.push_back((id, subschema));
        id
    }

    fn restate(&mut self, subschema: &Subschema<'r>) -> Result<Keywords, ReferencingError> {
        if subschema.contents == &Json::Bool(false) {
            return Ok(nothing());
        }

        let dialect = subschema.dialect;
        let has_only_its_ref =
            is_before_2019(dialect.draft) && subschema.contents["$ref"].is_string();
        let mut keywords = Keywords::new();
        for (keyword, value) in subschema.contents.as_object().into_iter().flatten() {
            let keyword = keyword.as_str();
            let counts =
                has_meaning_in(keyword, dialect.draft) && (!has_only_its_ref || keyword == "$ref");
            let limits = counts && dialect.has_validation && LIMITING.contains(&keyword);

            if limits || DESCRIPTIVE.contains(&keyword) {
                let exact = self.compiler.schema.copies.exact(value);
                keywords.insert(keyword.to_owned(), Operand::Data(exact));
            } else if counts && (dialect.has_applicators || keyword.starts_with('$')) {
                self.restate_applicator(subschema, keyword, value, &mut keywords)?;
            }
        }

        restate_exclusive_bound(&mut keywords, "minimum", "exclusiveMinimum");
        restate_exclusive_bound(&mut keywords, "maximum", "exclusiveMaximum");
        Ok(keywords)
    }

    /// Adds to `keywords` what a keyword that holds subschemas says. Any other is passed over.
    fn restate_applicator(
        &mut self,
        parent: &Subschema<'r>,
        keyword: &str,
        value: &'r Json,
        keywords: &mut Keywords,
    ) -> Result<(), ReferencingError> {
        let has_tuple = parent.contents["items"].is_array();
        let (name, operand) = match keyword {
            "$ref" | "$dynamicRef" | "$recursiveRef" => {
                let reference = value.as_str().unwrap_or("#");
                let target = self.compiler.target(parent, keyword, reference)?;
                let target = self.queue(target);
                self.done.targets.insert(target);
                add_to_all_of(keywords, vec![target]);
                return Ok(());
            }
            "allOf" => {
                add_to_all_of(keywords, self.list(parent, keyword, value)?);
                return Ok(());
            }
            "dependencies" => {
                add_to_all_of(keywords, vec![self.dependencies(parent, value)?]);
                return Ok(());
            }
            "items" if has_tuple => {
                ("prefixItems", Operand::List(self.list(parent, keyword, value)?))
            }
            "additionalItems" if has_tuple => {
                ("items", Operand::One(self.child(parent, value, keyword)?))
            }
            "anyOf" | "oneOf" | "prefixItems" => {
                (keyword, Operand::List(self.list(parent, keyword, value)?))
            }
            "dependentSchemas" | "patternProperties" | "properties" => {
                (keyword, Operand::Named(self.named(parent, keyword, value)?))
            }
            "additionalProperties"
            | "contains"
            | "else"
            | "if"
            | "items"
            | "not"
            | "propertyNames"
            | "then"
            | "unevaluatedItems"
            | "unevaluatedProperties" => {
                (keyword, Operand::One(self.child(parent, value, keyword)?))
            }
            _ => return Ok(()),
        };

        // Before draft 6 a list could be empty, and it then says nothing.
        if !matches!(&operand, Operand::List(nodes) if nodes.is_empty()) {
            keywords.insert(name.to_owned(), operand);
        }
        Ok(())
    }

    /// A subschema that says what `dependencies` does, with the two keywords that replaced it.
    fn dependencies(
        &mut self,
        parent: &Subschema<'r>,
        value: &'r Json,
    ) -> Result<NodeId, ReferencingError> {
        let members = value.as_object().into_iter().flatten();
        let required: Map = members
            .filter(|(_, dependency)| dependency.is_array())
            .map(|(name, names)| (name.clone(), Value::from(names)))
            .collect();
        let schemas = self.named(parent, "dependencies", value)?;

        let mut keywords = Keywords::new();
        if !required.is_empty() {
            keywords.insert("dependentRequired".to_owned(), Operand::Data(Value::Object(required)));
        }
        if !schemas.is_empty() {
            keywords.insert("dependentSchemas".to_owned(), Operand::Named(schemas));
        }
        let id = self.compiler.graph.add(Node::default());
        self.done.written.insert(id, keywords);
        Ok(id)
    }

    fn child(
        &mut self,
        parent: &Subschema<'r>,
        contents: &'r Json,
        path: &str,
    ) -> Result<NodeId, ReferencingError> {
        let subschema = self.compiler.within(parent, contents, path)?;
        Ok(self.queue(subschema))
    }

    fn list(
        &mut self,
        parent: &Subschema<'r>,
        keyword: &str,
        value: &'r Json,
    ) -> Result<Vec<NodeId>, ReferencingError> {
        let items = value.as_array().into_iter().flatten().enumerate();
        items.map(|(index, item)| self.child(parent, item, &format!("{keyword}/{index}"))).collect()
    }

    fn named(
        &mut self,
        parent: &Subschema<'r>,
        keyword: &str,
        value: &'r Json,
    ) -> Result<Vec<(String, NodeId)>, ReferencingError> {
        let members = value.as_object().into_iter().flatten();
        let mut children = Vec::new();
        for (name, contents) in members.filter(|(_, member)| !member.is_array()) {
            let path = format!("{keyword}/{}", escape_token(name));
            children.push((name.clone(), self.child(parent, contents, &path)?));
        }
        Ok(children)
    }
}

/// Whether `draft` has `keyword`, including the keywords that the graph has no use for.
fn has_meaning_in(keyword: &str, draft: Draft) -> bool {
    match keyword {
        "contains" => draft != Draft::Draft4,
        "then" | "else" => is_in_draft("if", draft),
        "dependentRequired" | "maxContains" | "minContains" => !is_before_2019(draft),
        _ => is_in_draft(keyword, draft),
    }
}

/// The keywords of a schema that allows no value.
fn nothing() -> Keywords {
    Keywords::from([("not".to_owned(), Operand::Data(Value::Object(Map::default())))])
}

fn add_to_all_of(keywords: &mut Keywords, nodes: Vec<NodeId>) {
    match keywords.get_mut("allOf") {
        Some(Operand::List(all)) => all.extend(nodes),
        _ if nodes.is_empty() => {}
        _ => drop(keywords.insert("allOf".to_owned(), Operand::List(nodes))),
    }
}

/// In draft 4, the `exclusive` keyword is a flag on the `inclusive` one. Later it is a bound itself.
fn restate_exclusive_bound(keywords: &mut Keywords, inclusive: &str, exclusive: &str) {
    let Some(Operand::Data(Value::Bool(is_exclusive))) = keywords.get(exclusive) else { return };
    let is_exclusive = *is_exclusive;

    keywords.remove(exclusive);
    if is_exclusive && let Some(bound) = keywords.remove(inclusive) {
        keywords.insert(exclusive.to_owned(), bound);
    }
}

/// The keywords of a node that the program made up. Such a node has only a few of them, and at most
/// one choice.
pub fn keywords_of_made_up(node: &Node) -> Keywords {
    if node.types == Types::NONE || node.choices.iter().any(|choice| choice.branches.is_empty()) {
        return nothing();
    }

    let mut keywords = Keywords::new();
    let mut set = |keyword: &str, operand: Option<Operand>| {
        keywords.extend(operand.map(|operand| (keyword.to_owned(), operand)));
    };
    let required: Vec<Value> = node.required.iter().map(|name| name.as_str().into()).collect();
    let properties: Vec<(String, NodeId)> = node.properties.clone().into_iter().collect();

    set("type", (node.types != Types::ALL).then(|| Operand::Data(node.types.to_keyword())));
    set("enum", node.values.clone().map(|values| Operand::Data(Value::Array(values))));
    set("required", (!required.is_empty()).then_some(Operand::Data(Value::Array(required))));
    set("properties", (!properties.is_empty()).then_some(Operand::Named(properties)));
    set("additionalProperties", node.additional.map(Operand::One));
    set("items", node.items.map(Operand::One));
    set("not", node.not.map(Operand::One));
    set("anyOf", node.choices.first().map(|choice| Operand::List(choice.branches.clone())));
    add_to_all_of(&mut keywords, node.all.clone());
    keywords
}
