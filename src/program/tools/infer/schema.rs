//! Builds a schema that accepts every one of some documents.

use conformkit_suite::Segment;
use conformkit_suite::config::{Completion, Kind};

use super::evidence::{self, Variants};
use crate::{Map, Number, Value};

/// What lies deeper than this within a case may be any JSON.
const MAX_DEPTH: usize = 8;

/// Where some values are in their documents.
#[derive(Clone, Copy)]
struct Position<'a> {
    /// The name of the nearest member around the values; empty within a map.
    name: &'a str,
    /// The steps from here to the cases. `None` within a case, and beside the path to the cases.
    path_to_cases: Option<&'a [Segment]>,
    /// Whether the values are items of a list or values of a map, and so have no name of their own.
    is_an_entry: bool,
    /// How many levels below a case, or off the path to the cases, the values are.
    depth: usize,
}

impl<'a> Position<'a> {
    /// The position of an entry one level down. The path to the cases goes on through that entry
    /// if its next step satisfies `leads_there`.
    fn child(self, name: &'a str, leads_there: impl Fn(&Segment) -> bool) -> Self {
        match self.path_to_cases {
            Some([step, rest @ ..]) if leads_there(step) => {
                Self { name, path_to_cases: Some(rest), is_an_entry: true, depth: 0 }
            }
            _ => Self { name, path_to_cases: None, is_an_entry: true, depth: self.depth + 1 },
        }
    }

    fn is_case(self) -> bool {
        self.path_to_cases.is_some_and(<[Segment]>::is_empty)
    }

    fn member(self, name: &'a str) -> Self {
        let leads_there = |step: &Segment| matches!(step, Segment::Name(wanted) if wanted == name);
        Self { is_an_entry: false, ..self.child(name, leads_there) }
    }

    fn item(self) -> Self {
        // A list that is found in place of a case stands for its items.
        if self.is_case() {
            return self;
        }
        self.child(self.name, |step| !matches!(step, Segment::Name(_)))
    }
}

/// The state of inferring one schema.
struct Inference<'a> {
    kind: &'a Kind,
    /// The schema of a case, once it is known. It becomes a definition, so that its type gets a name.
    case: Option<Value>,
}

/// The keywords of a schema for `documents`, which are of `kind`. `path_to_cases` says where their
/// cases are, if that is known.
pub(super) fn of(documents: &[&Value], kind: &Kind, path_to_cases: Option<&[Segment]>) -> Map {
    let mut inference = Inference { kind, case: None };
    let root = inference
        .any(documents, Position { name: "", path_to_cases, is_an_entry: false, depth: 0 });
    let mut keywords = root.as_object().cloned().unwrap_or_default();
    if let Some(case) = inference.case {
        keywords.insert("$defs".to_owned(), Value::object([("case", case)]));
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

/// One schema for what any of `forms` allows, each of which is for another type.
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
            && (position.depth > MAX_DEPTH || evidence::is_payload(values, position.name));
        // Null alone tells nothing of what else may stand there.
        if is_payload || values.iter().all(|value| **value == Value::Null) {
            return anything();
        }
        if position.is_case()
            && let Some(schema) = self.cases_or_lists(values, position)
        {
            return schema;
        }

        let objects: Vec<_> = values.iter().filter_map(|value| value.as_object()).collect();
        let arrays: Vec<_> = values.iter().filter_map(|value| value.as_array()).collect();
        let texts: Vec<_> = values.iter().filter_map(|value| value.as_str()).collect();
        let numbers: Vec<_> = values.iter().filter_map(|value| value.as_number()).collect();

        let mut forms = Vec::new();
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
        if self.case.is_some() {
            return schema;
        }
        self.case = Some(schema);
        Value::object([("$ref", "#/$defs/case".into())])
    }

    /// A schema for `objects`: as maps, as groups around cases, as a tagged union or as structs.
    fn object(&mut self, objects: &[&Map], position: Position<'_>) -> Value {
        let is_struct = match position.path_to_cases {
            Some([Segment::Each, ..]) => false,
            Some(_) => true,
            None => evidence::is_struct(objects, position.name),
        };
        if !is_struct {
            let values: Vec<_> = evidence::members(objects).into_values().flatten().collect();
            let inside = position.child("", |step| *step == Segment::Each);
            return typed("object", [("additionalProperties", self.any(&values, inside))]);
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

    /// A `oneOf` with a branch for each of the `variants` that `objects` fall into.
    fn tagged(
        &mut self,
        objects: &[&Map],
        variants: Variants<'_>,
        position: Position<'_>,
    ) -> Value {
        // One variant alone has too few of a field's values to show that the field takes anything.
        let mut payloads = evidence::members(objects);
        payloads.retain(|name, values| evidence::is_payload(values, name));

        let mut branches = Vec::new();
        for (word, group) in variants.objects_by_word {
            let mut known: Map<&str, Value> =
                payloads.keys().map(|name| (*name, anything())).collect();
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
        let inside = Position {
            name: "item",
            path_to_cases: None,
            is_an_entry: true,
            depth: position.depth + 1,
        };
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
