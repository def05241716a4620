//! Gives each type its true subschema, for descriptions of APIs.
//!
//! The subschema is restated in draft 2020-12. A subschema within it becomes a link if a type stands
//! for it, or if a reference leads to it, so that recursion ends. Any other is written in place.

use std::collections::{HashMap, HashSet};

use conformkit_schemas::{Keywords, LoadedSchema, NodeId, Operand, Restatements, Types};
use conformkit_suite::Problem;
use conformkit_suite::exact::{Map, Value, escape_token};

use super::expression::{Expression, only_node};
use super::name_paths::given_name;
use super::schema_set::SchemaSet;
use super::shaper::Shaper;
use crate::identifiers::camel;
use crate::ir::{ApiSchema, Body, Ir, Link, Role, Shape, TypeId};

/// The schema of each type of `ir`, and then those of the subschemas that they refer to and that no
/// type stands for. `drafts` has the draft that each type came from.
pub(super) fn api_schemas(
    shaper: &mut Shaper,
    loaded: &[LoadedSchema],
    ir: &Ir,
    drafts: &[TypeId],
) -> Result<Vec<ApiSchema>, Problem> {
    let subjects = subjects(shaper, ir, drafts);
    let mut restatements = Restatements::default();
    for schema in loaded {
        restatements.add(&mut shaper.schemas.graph, schema)?;
    }

    let mut writer = SchemaWriter {
        schemas: &shaper.schemas,
        restatements: &restatements,
        positions: owners(ir, &subjects),
        type_count: ir.types.len(),
        untyped: Vec::new(),
    };
    let mut written = Vec::new();
    for (id, subject) in subjects.iter().enumerate() {
        written.push(writer.named(type_name(ir, id), subject.node, subject.only_types));
    }

    // Writing one of these may add more.
    while let Some(node) = writer.untyped.get(written.len() - ir.types.len()).copied() {
        let name = untyped_name(&shaper.schemas, ir, &subjects, node);
        written.push(writer.named(name, node, None));
    }
    Ok(written)
}

/// The values that one type is for.
struct Subject {
    node: NodeId,
    /// The JSON types that the type holds, if `node` allows more. That is so for the struct of an
    /// object that may be null, say, since the null is in an `Option` around it.
    only_types: Option<Types>,
}

fn subjects(shaper: &mut Shaper, ir: &Ir, drafts: &[TypeId]) -> Vec<Subject> {
    let identities: HashMap<TypeId, &Expression> =
        shaper.structs.iter().map(|((_, identity), draft)| (*draft, identity)).collect();

    let mut subjects = Vec::new();
    for (id, draft_id) in drafts.iter().enumerate() {
        let draft = &shaper.drafts[*draft_id];
        // A struct is shared by all objects with its identity, whatever else they must satisfy.
        let expression = identities.get(draft_id).copied().unwrap_or(&draft.expression);
        let node = draft.node.or(only_node(expression));
        let node = node.unwrap_or_else(|| shaper.schemas.node_for(expression));

        let allowed = shaper.schemas.summary_of_node(node).types;
        let held = held_types(ir, &Shape::Named(id), &mut HashSet::new());
        let only_types = (allowed.without(held) != Types::NONE).then_some(allowed & held);
        subjects.push(Subject { node, only_types });
    }
    subjects
}

/// The JSON types of the values that `shape` can hold. `seen` has the types that are counted already.
fn held_types(ir: &Ir, shape: &Shape, seen: &mut HashSet<TypeId>) -> Types {
    match shape {
        Shape::Any => Types::ALL,
        Shape::Never => Types::NONE,
        Shape::Null => Types::NULL,
        Shape::Bool => Types::BOOLEAN,
        Shape::Integer { .. } => Types::INTEGER,
        Shape::Number => Types::NUMBER,
        Shape::String | Shape::Bytes => Types::STRING,
        Shape::List(_) | Shape::Tuple(_) => Types::ARRAY,
        Shape::Map(_) => Types::OBJECT,
        Shape::Nullable(inner) => Types::NULL | held_types(ir, inner, seen),
        Shape::Marked(_, inner) => held_types(ir, inner, seen),
        Shape::Named(id) if !seen.insert(*id) => Types::NONE,
        Shape::Named(id) => match &ir.types[*id].body {
            Body::Struct { .. } => Types::OBJECT,
            Body::Strings(_) => Types::STRING,
            Body::Newtype(inner) => held_types(ir, inner, seen),
            Body::Union { variants, .. } => variants
                .iter()
                .fold(Types::NONE, |types, variant| types | held_types(ir, &variant.shape, seen)),
        },
    }
}

/// For each node that some type holds all the values of, that type. Where there are several, a root
/// or a definition comes before a type that is only a part.
fn owners(ir: &Ir, subjects: &[Subject]) -> HashMap<NodeId, usize> {
    let mut ids: Vec<TypeId> = (0..subjects.len()).collect();
    ids.retain(|id| subjects[*id].only_types.is_none() && !ir.types[*id].is_alias());
    ids.sort_by_key(|id| ir.types[*id].role == Role::Part);

    let mut owners = HashMap::new();
    for id in ids {
        owners.entry(subjects[id].node).or_insert(id);
    }
    owners
}

/// The name of a type in a description. `Root` would say nothing there, so its module names it.
fn type_name(ir: &Ir, id: TypeId) -> String {
    let named = &ir.types[id];
    match named.module {
        Some(module) if named.role == Role::Root => camel(&ir.modules[module].name),
        _ => named.name.clone(),
    }
}

/// The name of a `node` that is referred to, and that no type holds all the values of.
fn untyped_name(schemas: &SchemaSet, ir: &Ir, subjects: &[Subject], node: NodeId) -> String {
    let is_without_null = |subject: &Subject| subject.node == node && subject.only_types.is_some();
    let nullable = subjects.iter().position(is_without_null);
    if let Some(id) = nullable.filter(|id| ir.types[*id].subschema.is_some()) {
        return format!("Nullable{}", type_name(ir, id));
    }

    given_name(schemas, node).unwrap_or_else(|| {
        let source = schemas.source(node).unwrap_or_default();
        camel(source.rsplit('/').next().unwrap_or_default())
    })
}

/// Writes schemas as JSON.
struct SchemaWriter<'a> {
    schemas: &'a SchemaSet,
    restatements: &'a Restatements,
    /// The position among the API schemas of each node that has one.
    positions: HashMap<NodeId, usize>,
    type_count: usize,
    /// The nodes whose schemas come after those of the types.
    untyped: Vec<NodeId>,
}

impl SchemaWriter<'_> {
    /// The schema of `node`, limited to `only_types` if that is given.
    fn named(&mut self, name: String, node: NodeId, only_types: Option<Types>) -> ApiSchema {
        let mut keywords = self.keywords(node);
        let mut links = Vec::new();
        if let Some(types) = only_types {
            keywords.insert("type".to_owned(), Operand::Data(types.to_keyword()));
        }

        let contents = match only_types {
            Some(Types::NONE) => false.into(),
            _ => self.object(keywords, "", &mut links),
        };
        ApiSchema { name, contents, links }
    }

    fn keywords(&self, node: NodeId) -> Keywords {
        let mut keywords = self.restatements.keywords(&self.schemas.graph, node);
        if node == self.schemas.bytes {
            keywords.insert("contentEncoding".to_owned(), Operand::Data("base64".into()));
        }
        keywords
    }

    /// The subschema `node`, which stands at `pointer`. It may be added to the `links` instead.
    fn subschema(&mut self, node: NodeId, pointer: &str, links: &mut Vec<Link>) -> Value {
        if self.restatements.is_referred_to(node) && !self.positions.contains_key(&node) {
            self.positions.insert(node, self.type_count + self.untyped.len());
            self.untyped.push(node);
        }
        match self.positions.get(&node) {
            Some(target) => {
                links.push(Link { pointer: pointer.to_owned(), target: *target });
                true.into()
            }
            None => self.object(self.keywords(node), pointer, links),
        }
    }

    /// The subschema that has these `keywords`, in its shortest spelling.
    fn object(&mut self, keywords: Keywords, pointer: &str, links: &mut Vec<Link>) -> Value {
        if keywords.len() == 1 {
            if let Some(Operand::List(all)) = keywords.get("allOf")
                && let [only] = all[..]
            {
                return self.subschema(only, pointer, links);
            }
            if let Some(Operand::Data(_)) = keywords.get("not") {
                return false.into();
            }
        }

        let mut members = Map::default();
        for (keyword, operand) in keywords {
            let value = self.operand(operand, &format!("{pointer}/{keyword}"), links);
            members.insert(keyword, value);
        }
        Value::Object(members)
    }

    fn operand(&mut self, operand: Operand, pointer: &str, links: &mut Vec<Link>) -> Value {
        match operand {
            Operand::Data(value) => value,
            Operand::One(node) => self.subschema(node, pointer, links),
            Operand::List(nodes) => {
                let mut items = Vec::new();
                for (index, node) in nodes.into_iter().enumerate() {
                    items.push(self.subschema(node, &format!("{pointer}/{index}"), links));
                }
                Value::Array(items)
            }
            Operand::Named(mut nodes) => {
                // Generated code must not depend on the order of a schema's members.
                nodes.sort();
                let mut members = Map::default();
                for (name, node) in nodes {
                    let pointer = format!("{pointer}/{}", escape_token(&name));
                    members.insert(name, self.subschema(node, &pointer, links));
                }
                Value::Object(members)
            }
        }
    }
}
