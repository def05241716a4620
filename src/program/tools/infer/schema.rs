//! A schema for a set of documents, which accepts every one of them.

use conformkit_suite::Segment;
use conformkit_suite::config::{Completion, Kind};

use super::evidence;
use crate::{Map, Number, Value};

/// Below a case, what lies deeper than this is taken for payload.
const DEEPEST: usize = 8;

/// Where some values are in their documents.
#[derive(Clone, Copy)]
struct Place<'a> {
    /// The nearest member's name; empty within a map.
    name: &'a str,
    /// The steps from here to the cases, if they are here or further in.
    way: Option<&'a [Segment]>,
    /// Whether they are items of a list, or values of a map.
    is_an_entry: bool,
    /// How far from that way.
    depth: usize,
}

impl<'a> Place<'a> {
    fn child(self, name: &'a str, is_taken_by: impl Fn(&Segment) -> bool) -> Self {
        let step = self.way.and_then(<[Segment]>::split_first);
        let way = step.filter(|(first, _)| is_taken_by(first)).map(|(_, rest)| rest);
        Self { name, way, is_an_entry: true, depth: if way.is_some() { 0 } else { self.depth + 1 } }
    }

    fn is_case(self) -> bool {
        self.way.is_some_and(<[Segment]>::is_empty)
    }

    fn member(self, name: &'a str) -> Self {
        let is_taken_by = |step: &Segment| matches!(step, Segment::Name(wanted) if wanted == name);
        Self { is_an_entry: false, ..self.child(name, is_taken_by) }
    }

    fn item(self) -> Self {
        // A list that is found in place of a case stands for its items.
        if self.is_case() {
            return self;
        }
        self.child(self.name, |step| !matches!(step, Segment::Name(_)))
    }
}

struct Inference<'a> {
    kind: &'a Kind,
    /// The schema of a case, which gets a name.
    case: Option<Value>,
}

/// The keywords of a schema for `documents`, which are of `kind`, and in which `way` leads to the cases.
pub(super) fn of(documents: &[&Value], kind: &Kind, way: Option<&[Segment]>) -> Map {
    let mut inference = Inference { kind, case: None };
    let root = inference.any(documents, Place { name: "", way, is_an_entry: false, depth: 0 });
    let mut keywords = root.as_object().cloned().unwrap_or_default();
    keywords.extend(inference.case.map(|it| ("$defs".to_owned(), Value::object([("case", it)]))));
    keywords
}

fn typed<const N: usize>(name: &str, keywords: [(&str, Value); N]) -> Value {
    let says_something = |(_, value): &(&str, Value)| *value != anything();
    let keywords = keywords.into_iter().filter(says_something);
    Value::object([("type", name.into())].into_iter().chain(keywords))
}

fn anything() -> Value {
    Value::Object(Map::default())
}

fn number(numbers: &[&Number]) -> Value {
    if !numbers.iter().all(|it| it.is_written_as_integer() && it.as_integer::<i64>().is_some()) {
        return typed("number", []);
    }
    // These bounds make it an `i64`.
    let [least, most] = [i64::MIN, i64::MAX].map(|bound| Number::from(i128::from(bound)).into());
    typed("integer", [("minimum", least), ("maximum", most)])
}

/// `schema`, whose type is to be called `title`.
fn titled(title: &str, schema: Value) -> Value {
    let keywords =
        schema.as_object().into_iter().flatten().map(|(key, it)| (key.as_str(), it.clone()));
    Value::object([("title", title.into())].into_iter().chain(keywords))
}

/// One schema for what any of `forms` allows, each of which is for another type.
fn union(mut forms: Vec<Value>) -> Value {
    let is_bare = |form: &&Value| form.as_object().is_some_and(|it| it.len() == 1);
    let names =
        Vec::from_iter(forms.iter().filter(is_bare).filter_map(|it| it.get("type").cloned()));
    match forms.len() {
        0 => anything(),
        1 => forms.remove(0),
        count if count == names.len() => Value::object([("type", Value::Array(names))]),
        _ => Value::object([("anyOf", Value::Array(forms))]),
    }
}

impl Inference<'_> {
    fn any(&mut self, values: &[&Value], place: Place<'_>) -> Value {
        let is_free = place.depth > DEEPEST || evidence::is_payload(values, place.name);
        // Null alone tells nothing of what else may stand there.
        if place.way.is_none() && is_free || values.iter().all(|it| **it == Value::Null) {
            return anything();
        }
        if place.is_case()
            && let Some(schema) = self.cases_or_lists(values, place)
        {
            return schema;
        }
        let objects = Vec::from_iter(values.iter().filter_map(|it| it.as_object()));
        let arrays = Vec::from_iter(values.iter().filter_map(|it| it.as_array()));
        let texts = Vec::from_iter(values.iter().filter_map(|it| it.as_str()));
        let numbers = Vec::from_iter(values.iter().filter_map(|it| it.as_number()));
        let mut forms = Vec::new();
        forms.extend((!objects.is_empty()).then(|| self.object(&objects, place)));
        forms.extend((!arrays.is_empty()).then(|| self.array(&arrays, place)));
        if !texts.is_empty() {
            let words = evidence::words(&texts, place.name).filter(|_| !place.name.is_empty());
            forms.push(typed("string", [("enum", words.map_or_else(anything, Value::from_iter))]));
        }
        if !numbers.is_empty() {
            forms.push(number(&numbers));
        }
        for name in ["boolean", "null"] {
            forms.extend(values.iter().any(|it| it.type_name() == name).then(|| typed(name, [])));
        }
        union(forms)
    }

    /// One schema for the cases, if some of `values` are cases and the others are lists of them.
    fn cases_or_lists(&mut self, values: &[&Value], place: Place<'_>) -> Option<Value> {
        let has = |sort: &str| values.iter().any(|value| value.type_name() == sort);
        let cases = values.iter().flat_map(|value| value.one_or_many()).map(Value::as_object);
        let cases: Vec<&Map> =
            cases.collect::<Option<_>>().filter(|_| has("object") && has("array"))?;
        let case = self.object(&cases, place);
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

    fn object(&mut self, objects: &[&Map], place: Place<'_>) -> Value {
        let is_struct = match place.way {
            Some([Segment::Each, ..]) => false,
            Some(_) => true,
            None => evidence::is_struct(objects, place.name),
        };
        if !is_struct {
            let values = Vec::from_iter(evidence::members(objects).into_values().flatten());
            let inside = place.child("", |step| *step == Segment::Each);
            return typed("object", [("additionalProperties", self.any(&values, inside))]);
        } else if place.way.is_some_and(|way| !way.is_empty()) {
            let schema = self.fields(objects, place, Map::default());
            // A member is named by its key, and the file by its own name.
            return if place.is_an_entry { titled("Group", schema) } else { schema };
        }
        let schema = match evidence::variants(objects) {
            Some((tag, groups)) => self.tagged(objects, tag, groups, place),
            None => self.fields(objects, place, Map::default()),
        };
        if place.way.is_some() { self.named_case(schema) } else { schema }
    }

    fn tagged(
        &mut self,
        objects: &[&Map],
        tag: &str,
        groups: Map<&str, Vec<&Map>>,
        place: Place<'_>,
    ) -> Value {
        // One variant has too few of the values to show that a field takes anything.
        let mut payloads = evidence::members(objects);
        payloads.retain(|name, values| evidence::is_payload(values, name));
        let variant = |(word, group): (&str, Vec<&Map>)| {
            let mut known = Map::from_iter(payloads.keys().map(|name| (*name, anything())));
            known.insert(tag, Value::object([("const", word.into())]));
            self.fields(&group, place, known)
        };
        Value::object([("oneOf", groups.into_iter().map(variant).collect())])
    }

    /// A closed object, so that a mistyped field is an error. `known` has some of its fields' schemas.
    fn fields(&mut self, objects: &[&Map], place: Place<'_>, known: Map<&str, Value>) -> Value {
        let mut members = evidence::members(objects);
        let always = members.iter().filter(|(_, values)| values.len() == objects.len());
        let required = Vec::from_iter(always.map(|(name, _)| Value::from(*name)));
        // The config's defaults are held to the schema of a case too.
        for step in self.kind.completion.iter().filter(|_| place.is_case()) {
            if let Completion::Default(name, default) = step
                && let Some(values) = members.get_mut(name.as_str())
            {
                values.push(default);
            }
        }
        let field = |(name, values): (&&str, &Vec<&Value>)| {
            let schema = known.get(name).cloned();
            ((*name).to_owned(), schema.unwrap_or_else(|| self.any(values, place.member(name))))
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

    fn array(&mut self, arrays: &[&[Value]], place: Place<'_>) -> Value {
        let is_case = self.kind.layout.has_positions
            && self.kind.layout.items_per_case.is_none()
            && place.is_case();
        let may_be_tuple = is_case || place.way.is_none();
        let Some(columns) = may_be_tuple
            .then(|| evidence::positions(arrays, is_case))
            .flatten()
            .filter(|it| !it.is_empty())
        else {
            let items = Vec::from_iter(arrays.iter().copied().flatten());
            return typed("array", [("items", self.any(&items, place.item()))]);
        };
        let inside = Place { name: "item", way: None, is_an_entry: true, depth: place.depth + 1 };
        let names = self.kind.completion.iter().find_map(|step| match step {
            Completion::Positions { names, .. } if is_case => Some(names),
            _ => None,
        });
        let item = |(position, column): (usize, &Vec<&Value>)| match names
            .and_then(|it| it.get(position))
        {
            Some(name) => titled(name, self.any(column, Place { name, ..inside })),
            None => self.any(column, inside),
        };
        let first = columns.iter().enumerate().map(item).collect();
        let shortest = columns.iter().filter(|column| column.len() == arrays.len()).count();
        let schema = typed(
            "array",
            [("minItems", shortest.into()), ("prefixItems", first), ("items", false.into())],
        );
        if is_case { self.named_case(schema) } else { schema }
    }
}
