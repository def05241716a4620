//! Builds a schema that accepts every one of some documents.

use std::collections::{BTreeSet, HashMap};

use conformkit_suite::Segment;
use conformkit_suite::config::{Completion, Kind};

use super::definitions::{Definitions, reference_to};
use super::evidence::{self, Variants};
use super::nests::Nest;
use super::position::Position;
use super::trees::Trees;
use crate::{Map, Number, Value};

/// What lies deeper than this within a case, or within a node of a tree, may be any JSON.
const MAX_DEPTH: usize = 8;
/// The name of the definition of a case.
const CASE: &str = "case";

/// The state of inferring one schema.
struct Inference<'a> {
    kind: &'a Kind,
    definitions: Definitions,
    trees: &'a Trees<'a>,
    /// The name of the definition of each tree that has been referred to, in that order.
    tree_names: Map<usize, String>,
    /// For each list or map in a nest, by its address, the name of the nest's definition.
    nest_names: HashMap<*const Value, String>,
}

/// The keywords of a schema for `documents`, which are of `kind`. `path_to_cases` says where their
/// cases are, if that is known.
pub(super) fn of(documents: &[&Value], kind: &Kind, path_to_cases: Option<&[Segment]>) -> Map {
    let position = Position::root(path_to_cases);
    let trees = &Trees::find(documents, position, kind.layout.has_positions);
    let mut inference = Inference {
        kind,
        definitions: Definitions::default(),
        trees,
        tree_names: Map::default(),
        nest_names: HashMap::new(),
    };
    let root = inference.any(documents, position);

    let mut keywords = root.as_object().cloned().unwrap_or_default();
    let definitions = inference.into_definitions();
    if !definitions.is_empty() {
        keywords.insert("$defs".to_owned(), Value::Object(definitions));
    }
    keywords
}

/// A schema of the type `name`, with those of the `keywords` whose value is not [`anything`].
fn typed<const N: usize>(name: &str, keywords: [(&str, Value); N]) -> Value {
    let says_something = |(_, value): &(&str, Value)| *value != anything();
    let keywords = keywords.into_iter().filter(says_something);
    Value::object([("type", name.into())].into_iter().chain(keywords))
}

/// The schema that allows every value.
fn anything() -> Value {
    Value::Object(Map::default())
}

/// The schema of `numbers`. If all are integers that fit, it has the bounds of an `i64`.
fn number(numbers: &[&Number]) -> Value {
    let is_i64 =
        |number: &&Number| number.is_written_as_integer() && number.as_integer::<i64>().is_some();
    if !numbers.iter().all(is_i64) {
        return typed("number", []);
    }
    let bound = |limit: i64| Value::Number(i128::from(limit).into());
    typed("integer", [("minimum", bound(i64::MIN)), ("maximum", bound(i64::MAX))])
}

/// The schema of the `texts` of the field `name`: an enum if they look like one.
fn string(texts: &[&str], name: &str) -> Value {
    match evidence::words(texts, name) {
        Some(words) if !name.is_empty() => typed("string", [("enum", words.into_iter().collect())]),
        _ => typed("string", []),
    }
}

/// `schema`, whose type is to be called `title`.
fn titled(title: &str, schema: Value) -> Value {
    let keywords =
        schema.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value.clone()));
    Value::object([("title", title.into())].into_iter().chain(keywords))
}

/// One schema for what any of `forms` allows.
fn union(mut forms: Vec<Value>) -> Value {
    // Forms that only name a type can be written as one list of names.
    let is_bare = |form: &&Value| form.as_object().is_some_and(|keywords| keywords.len() == 1);
    let names: Vec<Value> =
        forms.iter().filter(is_bare).filter_map(|form| form.get("type").cloned()).collect();
    match forms.len() {
        0 => anything(),
        1 => forms.remove(0),
        count if count == names.len() => Value::object([("type", Value::Array(names))]),
        _ => Value::object([("anyOf", Value::Array(forms))]),
    }
}

impl Inference<'_> {
    /// A schema for `values` of any types, which are all at one `position`.
    fn any(&mut self, values: &[&Value], position: Position<'_>) -> Value {
        let is_payload = position.path_to_cases.is_none()
            && (position.depth > MAX_DEPTH || self.is_payload(values, position.name));
        // Null alone tells nothing of what else may stand there.
        if is_payload || values.iter().all(|value| **value == Value::Null) {
            return anything();
        }
        if position.is_case()
            && let Some(schema) = self.cases_or_lists(values, position)
        {
            return schema;
        }

        if position.path_to_cases.is_none() {
            self.define_nests(values, position);
        }
        let mut recursive_types = BTreeSet::new();
        let mut values = values.to_vec();
        values.retain(|value| {
            let Some(name) = self.definition_of(value, position.name) else { return true };
            recursive_types.insert(name);
            false
        });

        let objects: Vec<_> = values.iter().filter_map(|value| value.as_object()).collect();
        let arrays: Vec<_> = values.iter().filter_map(|value| value.as_array()).collect();
        let texts: Vec<_> = values.iter().filter_map(|value| value.as_str()).collect();
        let numbers: Vec<_> = values.iter().filter_map(|value| value.as_number()).collect();

        let mut forms: Vec<Value> = recursive_types.iter().map(|name| reference_to(name)).collect();
        if !objects.is_empty() {
            forms.push(self.object(&objects, position));
        }
        if !arrays.is_empty() {
            forms.push(self.array(&arrays, position));
        }
        if !texts.is_empty() {
            forms.push(string(&texts, position.name));
        }
        if !numbers.is_empty() {
            forms.push(number(&numbers));
        }
        for name in ["boolean", "null"] {
            if values.iter().any(|value| value.type_name() == name) {
                forms.push(typed(name, []));
            }
        }
        union(forms)
    }

    /// Whether the `values` of the field `name` are arbitrary JSON. Nodes of a tree are not, however
    /// deep they nest.
    fn is_payload(&self, values: &[&Value], name: &str) -> bool {
        let others: Vec<&Value> =
            values.iter().copied().filter(|value| !self.holds_nodes(value)).collect();
        evidence::is_payload(&others, name)
    }

    /// Whether `value` has a recursive type, or is a list with a node of a tree.
    fn holds_nodes(&self, value: &Value) -> bool {
        self.is_in_a_nest(value) || value.one_or_many().iter().any(|item| self.trees.is_node(item))
    }

    fn is_in_a_nest(&self, value: &Value) -> bool {
        self.nest_names.contains_key(&std::ptr::from_ref(value))
    }

    /// The name of the recursive type that `value` has, if it has one. It is met in the member `field`.
    fn definition_of(&mut self, value: &Value, field: &str) -> Option<String> {
        if let Some(name) = self.nest_names.get(&std::ptr::from_ref(value)) {
            return Some(name.clone());
        }

        let tree = self.trees.tree_of(value.as_object()?)?;
        // The first tree is `node`, and any other is called after the field that it is first met in.
        let field = if self.tree_names.is_empty() { "" } else { field };
        let name = self.tree_names.entry(tree);
        Some(name.or_insert_with(|| self.definitions.reserve(field, "node")).clone())
    }

    /// Defines a recursive type for the lists among `values` if they nest, and likewise for the maps.
    fn define_nests(&mut self, values: &[&Value], position: Position<'_>) {
        let is_list = |value: &Value| value.as_array().is_some() && !self.is_in_a_nest(value);
        if let Some(nest) = Nest::find(values, is_list) {
            let name = self.name_nest(&nest, position.name, "list");
            let lists: Vec<_> = nest.containers.iter().filter_map(|list| list.as_array()).collect();
            let schema = self.array(&lists, position);
            self.definitions.define(&name, schema);
        }

        let is_map = |value: &Value| value.as_object().is_some() && !self.holds_nodes(value);
        if let Some(nest) = Nest::find(values, is_map) {
            let name = self.name_nest(&nest, position.name, "map");
            let maps: Vec<_> = nest.containers.iter().filter_map(|map| map.as_object()).collect();
            let schema = self.map(&maps, position);
            self.definitions.define(&name, schema);
        }
    }

    /// Takes a name for the definition of `nest`. From now on, each of its containers refers to that.
    fn name_nest(&mut self, nest: &Nest<'_>, field: &str, noun: &str) -> String {
        let name = self.definitions.reserve(field, noun);
        for container in &nest.containers {
            self.nest_names.insert(std::ptr::from_ref(*container), name.clone());
        }
        name
    }

    /// All the definitions, now with that of each tree that has been referred to.
    fn into_definitions(mut self) -> Map {
        // The nodes of one tree may refer to another, which is then added to the names.
        let mut next = 0;
        while let Some((tree, name)) = self.tree_names.get_index(next) {
            let name = name.clone();
            let nodes = self.trees.nodes(*tree);
            let position = Position::root(None);
            let schema = match evidence::variants_of_nodes(nodes) {
                Some(variants) => self.tagged(nodes, variants, position),
                None => self.fields(nodes, position, Map::default()),
            };
            self.definitions.define(&name, schema);
            next += 1;
        }
        self.definitions.into_schemas()
    }

    /// One schema for the cases, if some of `values` are cases and the others are lists of them.
    fn cases_or_lists(&mut self, values: &[&Value], position: Position<'_>) -> Option<Value> {
        let has_type = |name: &str| values.iter().any(|value| value.type_name() == name);
        if !has_type("object") || !has_type("array") {
            return None;
        }
        let cases = values.iter().flat_map(|value| value.one_or_many());
        let cases: Vec<&Map> = cases.map(Value::as_object).collect::<Option<_>>()?;
        let case = self.object(&cases, position);
        Some(union(vec![case.clone(), typed("array", [("items", case)])]))
    }

    /// Puts the first schema of a case among the definitions, so that its type is called `Case`.
    fn named_case(&mut self, schema: Value) -> Value {
        if self.definitions.has(CASE) {
            return schema;
        }
        self.definitions.define(CASE, schema);
        reference_to(CASE)
    }

    /// A schema for `objects`: as maps, as groups around cases, as a tagged union or as structs.
    fn object(&mut self, objects: &[&Map], position: Position<'_>) -> Value {
        let is_struct = match position.path_to_cases {
            Some([Segment::Each, ..]) => false,
            Some(_) => true,
            None => evidence::is_struct(objects, position.name),
        };
        if !is_struct {
            return self.map(objects, position);
        }

        let holds_cases = position.path_to_cases.is_some() && !position.is_case();
        if holds_cases {
            let schema = self.fields(objects, position, Map::default());
            // The type of a member is named after its key, and the root after its file. An entry needs a title.
            return if position.is_an_entry { titled("Group", schema) } else { schema };
        }

        let schema = match evidence::variants(objects) {
            Some(variants) => self.tagged(objects, variants, position),
            None => self.fields(objects, position, Map::default()),
        };
        if position.path_to_cases.is_some() { self.named_case(schema) } else { schema }
    }

    /// A schema for `objects` as maps, whose keys are data.
    fn map(&mut self, objects: &[&Map], position: Position<'_>) -> Value {
        let values: Vec<_> = evidence::members(objects).into_values().flatten().collect();
        typed("object", [("additionalProperties", self.any(&values, position.map_value()))])
    }

    /// A `oneOf` with a branch for each of the `variants` that `objects` fall into.
    fn tagged(
        &mut self,
        objects: &[&Map],
        variants: Variants<'_>,
        position: Position<'_>,
    ) -> Value {
        // One variant alone has too few of a field's values to show that the field takes anything.
        let mut payloads = evidence::members(objects);
        payloads.retain(|name, values| self.is_payload(values, name));

        let mut branches = Vec::new();
        for (word, group) in variants.objects_by_word {
            let mut known = Map::default();
            for (name, values) in evidence::members(&group) {
                if payloads.contains_key(name)
                    && !values.iter().any(|value| self.holds_nodes(value))
                {
                    known.insert(name, anything());
                }
            }
            known.insert(variants.tag, Value::object([("const", word.into())]));
            branches.push(self.fields(&group, position, known));
        }
        Value::object([("oneOf", Value::Array(branches))])
    }

    /// A schema for `objects` as structs. It allows no other members, so that a mistyped field is an
    /// error. `known` has the schemas of the fields that need not be inferred.
    fn fields(
        &mut self,
        objects: &[&Map],
        position: Position<'_>,
        known: Map<&str, Value>,
    ) -> Value {
        let mut members = evidence::members(objects);
        let always = members.iter().filter(|(_, values)| values.len() == objects.len());
        let required: Vec<_> = always.map(|(name, _)| Value::from(*name)).collect();

        // The config's defaults are held to the schema of a case too, so they count as values.
        for step in &self.kind.completion {
            if position.is_case()
                && let Completion::Default(name, default) = step
                && let Some(values) = members.get_mut(name.as_str())
            {
                values.push(default);
            }
        }
        let field = |(name, values): (&&str, &Vec<&Value>)| {
            let schema = known.get(name).cloned();
            ((*name).to_owned(), schema.unwrap_or_else(|| self.any(values, position.member(name))))
        };
        let properties = Value::object(members.iter().map(field));
        let required = if required.is_empty() { anything() } else { Value::Array(required) };
        typed(
            "object",
            [
                ("required", required),
                ("additionalProperties", false.into()),
                ("properties", properties),
            ],
        )
    }

    /// A schema for `arrays`, as tuples or as lists.
    fn array(&mut self, arrays: &[&[Value]], position: Position<'_>) -> Value {
        let layout = &self.kind.layout;
        let are_cases =
            position.is_case() && layout.has_positions && layout.items_per_case.is_none();
        if are_cases && arrays.iter().any(|items| !items.is_empty()) {
            let field_names = self.kind.completion.iter().find_map(|step| match step {
                Completion::Positions { names, .. } => Some(names.as_slice()),
                _ => None,
            });
            let schema = self.tuple(arrays, field_names.unwrap_or_default(), position);
            return self.named_case(schema);
        }
        if position.path_to_cases.is_none() && evidence::are_tuples(arrays) {
            return self.tuple(arrays, &[], position);
        }

        let items: Vec<&Value> = arrays.iter().copied().flatten().collect();
        typed("array", [("items", self.any(&items, position.item()))])
    }

    /// A schema for `arrays` as tuples, whose first items have these `names`.
    fn tuple(&mut self, arrays: &[&[Value]], names: &[String], position: Position<'_>) -> Value {
        let inside = position.within_tuple();
        let mut items = Vec::new();
        for (index, column) in evidence::columns(arrays).iter().enumerate() {
            items.push(match names.get(index) {
                Some(name) => titled(name, self.any(column, Position { name, ..inside })),
                None => self.any(column, inside),
            });
        }

        let shortest = arrays.iter().map(|items| items.len()).min().unwrap_or(0);
        typed(
            "array",
            [
                ("minItems", shortest.into()),
                ("prefixItems", Value::Array(items)),
                ("items", false.into()),
            ],
        )
    }
}
