//! `catalogue`: for each property of a schema, values that it accepts and values that it rejects.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use conformkit_schemas::samples::{Sampler, Walker, replacements};
use conformkit_schemas::{Graph, LoadedSchema, Node, NodeId, Types};
use conformkit_suite::exact::Tape;
use conformkit_suite::files::GENERATED_MARKER;
use fastrand::Rng;

use crate::{Problem, Value};

/// How many random objects are tried to find one that has a property and is valid.
const ATTEMPTS: usize = 60;
/// Besides the values at its limits, each property gets a random value at each of these chances,
/// in percent, of having each optional member.
const SAMPLE_FULLNESSES: [usize; 3] = [0, 50, 100];
/// A longer value is cut short in the name of its case.
const MAX_NAME_CHARACTERS: usize = 40;
/// The name of a member that no schema is expected to declare.
const UNKNOWN: &str = "unknown-member";

/// A file of cases that is made from one schema.
pub struct Catalogue {
    /// The text of the file.
    pub text: String,
    pub cases: usize,
    pub properties: usize,
    /// The properties for which no valid object was found, which have no cases.
    pub missing: Vec<String>,
}

/// Makes the cases of one subschema that describes an object.
struct Cataloguer<'a, 'w> {
    walker: &'a mut Walker<'w>,
    object: NodeId,
    /// A `$ref` to that subschema, from within its file.
    reference: String,
    cases: &'a mut Vec<Value>,
}

/// Makes the catalogue of `schema`. Each subschema that declares properties is treated as a schema
/// of its own, even if it is only a branch of a `oneOf`.
pub fn catalogue(schema: &LoadedSchema) -> Result<Catalogue, Problem> {
    let mut walker = Walker::with_definitions(schema)?;
    let mut cases = Vec::new();
    let mut properties = 0;
    let mut missing = Vec::new();

    for (pointer, object) in object_subschemas(&walker.graph, schema) {
        let declared = walker.graph[object].properties.clone();
        properties += declared.len();

        let reference = format!("#{pointer}");
        let mut cataloguer =
            Cataloguer { walker: &mut walker, object, reference, cases: &mut cases };
        for (name, property) in declared {
            if cataloguer.add_property(&name, property).is_none() {
                missing.push(format!("#{pointer} {name}"));
            }
        }
        if let Some(valid) = cataloguer.valid_object(None) {
            cataloguer.add(&valid, UNKNOWN, Some(true.into()));
        }
    }
    Ok(Catalogue { text: file_text(schema, &cases), cases: cases.len(), properties, missing })
}

/// The subschemas in the file of `schema` itself that declare properties, by their JSON Pointers.
fn object_subschemas(graph: &Graph, schema: &LoadedSchema) -> BTreeMap<String, NodeId> {
    let file = schema.documents[0].canonical_file();
    let mut objects = BTreeMap::new();
    for (id, node) in graph.nodes().filter(|(_, node)| !node.properties.is_empty()) {
        if let Some(place) = &node.place
            && *place.file == file
        {
            objects.entry(place.pointer.clone()).or_insert(id);
        }
    }
    objects
}

/// The catalogue's file, with one case on each line.
fn file_text(schema: &LoadedSchema, cases: &[Value]) -> String {
    let lines: Vec<String> = cases.iter().map(|case| format!("    {case}")).collect();
    let comment = Value::from(format!("{GENERATED_MARKER} from {}. Do not edit.", schema.name()));
    format!("{{\n  \"$comment\": {comment},\n  \"cases\": [\n{}\n  ]\n}}\n", lines.join(",\n"))
}

impl Cataloguer<'_, '_> {
    /// Validates `document`; an error names the keyword that it breaks. `None` if the subschema
    /// cannot be checked on its own.
    fn validate(&mut self, document: &Value) -> Option<Result<(), String>> {
        let validator = self.walker.validator(self.object)?;
        Some(match validator.first_error(Tape::of(document).root()) {
            Some((_, keyword)) => Err(keyword),
            None => Ok(()),
        })
    }

    /// A small valid object, which has the `wanted` property if one is given.
    fn valid_object(&mut self, wanted: Option<(&str, NodeId)>) -> Option<Value> {
        // Each call starts afresh, so that a change to one property leaves the others' cases alone.
        let random = &mut Rng::with_seed(0);
        for attempt in 0..ATTEMPTS {
            let graph = &self.walker.graph;
            let fullness = attempt * 100 / ATTEMPTS;
            let mut document = Sampler::new(graph, random, fullness).value([self.object]);
            let Value::Object(members) = &mut document else { continue };

            if let Some((name, property)) = wanted {
                let value = Sampler::new(graph, random, fullness).value([property]);
                members.insert(name.to_owned(), value);
            }
            if self.validate(&document)?.is_ok() {
                return Some(document);
            }
        }
        None
    }

    /// Adds the cases of one property. `None` if no valid object was found to start from.
    fn add_property(&mut self, name: &str, property: NodeId) -> Option<()> {
        let is_forbidden = self.walker.graph[property].types == Types::NONE;
        let valid = self.valid_object(if is_forbidden { None } else { Some((name, property)) })?;
        for value in values_to_try(&self.walker.graph, property, valid.get(name)) {
            self.add(&valid, name, Some(value));
        }
        self.add(&valid, name, None);
        Some(())
    }
    /// Adds the case in which the property of `valid` has this value, or is absent.
    fn add(&mut self, valid: &Value, property: &str, value: Option<Value>) {
        let mut members = valid.as_object().cloned().unwrap_or_default();
        let change = value.as_ref().map_or("absent".to_owned(), Value::to_string);
        match value {
            Some(value) => drop(members.insert(property.to_owned(), value)),
            None => drop(members.shift_remove(property)),
        }
        let document = Value::Object(members);

        let Some(verdict) = self.validate(&document) else { return };
        let fields = [
            ("name", format!("{} {property}: {}", self.reference, shortened(&change)).into()),
            ("subschema", self.reference.as_str().into()),
            ("property", property.into()),
            ("document", document),
            ("valid", verdict.is_ok().into()),
        ];
        self.cases.push(Value::object(
            fields.into_iter().chain(verdict.err().map(|keyword| ("keyword", keyword.into()))),
        ));
    }
}

/// Distinct values for `property`: the `valid` one, random ones, and ones at its limits.
fn values_to_try(graph: &Graph, property: NodeId, valid: Option<&Value>) -> Vec<Value> {
    let random = &mut Rng::with_seed(1);
    let mut values: Vec<Value> = valid.cloned().into_iter().collect();
    for fullness in SAMPLE_FULLNESSES {
        values.push(Sampler::new(graph, random, fullness).value([property]));
    }

    // One value of each type is enough to go to the limits from.
    let mut starts = values.clone();
    let mut seen_types = HashSet::new();
    starts.retain(|value| seen_types.insert(value.type_name()));

    let schemas = graph.reachable([property], Node::in_place);
    for start in &starts {
        values.extend(
            replacements(graph, &schemas, start).into_iter().map(|replacement| replacement.value),
        );
        values.extend(near_misses(graph, &schemas, start));
    }

    let mut seen = HashSet::new();
    values.retain(|value| seen.insert(value.to_string()));
    values
}

/// Values like `valid` that tend to break just one keyword of `schemas`, or only just to break none.
fn near_misses(graph: &Graph, schemas: &BTreeSet<NodeId>, valid: &Value) -> Vec<Value> {
    match valid {
        Value::String(text) => {
            let rest: String = text.chars().skip(1).collect();
            let first_characters = ["a", "A", "0", " ", "é", "😀"];
            first_characters.iter().map(|first| format!("{first}{rest}").into()).collect()
        }
        Value::Number(_) => multiples_at_limits(graph, schemas),
        Value::Array(items) => lists_like(graph, schemas, items),
        _ => Vec::new(),
    }
}

/// The values of a numeric `keyword` among `schemas`.
fn numbers_of(
    graph: &Graph,
    schemas: &BTreeSet<NodeId>,
    keyword: &str,
) -> impl Iterator<Item = f64> {
    schemas.iter().filter_map(move |id| Some(graph[*id].number(keyword)?.as_f64()))
}

/// The three multiples of each `multipleOf` that are nearest to each minimum and maximum.
fn multiples_at_limits(graph: &Graph, schemas: &BTreeSet<NodeId>) -> Vec<Value> {
    let mut multiples = Vec::new();
    for keyword in ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"] {
        for limit in numbers_of(graph, schemas, keyword) {
            for step in numbers_of(graph, schemas, "multipleOf") {
                for offset in [-1.0, 0.0, 1.0] {
                    let multiple = ((limit / step).round() + offset) * step;
                    multiples.extend(multiple.to_string().parse::<Value>().ok());
                }
            }
        }
    }
    multiples
}

/// Lists of distinct items with lengths at the limits, and the `valid` list with other first items.
fn lists_like(graph: &Graph, schemas: &BTreeSet<NodeId>, valid: &[Value]) -> Vec<Value> {
    let item_schemas: Vec<NodeId> = schemas.iter().filter_map(|id| graph[*id].items).collect();
    let random = &mut Rng::with_seed(2);
    let mut seen = HashSet::new();
    let distinct_items: Vec<Value> = (0..ATTEMPTS)
        .map(|_| Sampler::new(graph, random, 0).value(item_schemas.clone()))
        .filter(|item| seen.insert(item.canonical()))
        .collect();

    let mut lists = Vec::new();
    for limit in
        numbers_of(graph, schemas, "minItems").chain(numbers_of(graph, schemas, "maxItems"))
    {
        let limit = limit as usize;
        for length in [limit, limit.saturating_add(1)] {
            lists.extend(distinct_items.get(..length).map(|items| Value::Array(items.to_vec())));
        }
    }

    let item_schemas = graph.reachable(item_schemas, Node::in_place);
    if !item_schemas.is_empty()
        && let Some(first) = valid.first().or(distinct_items.first())
    {
        for replacement in replacements(graph, &item_schemas, first) {
            let rest = valid.iter().skip(1).cloned();
            lists.push(std::iter::once(replacement.value).chain(rest).collect());
        }
    }
    lists
}

/// `text` for the name of a case. A long text is given by its start and a digest.
fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_NAME_CHARACTERS) {
        Some((cut, _)) => {
            format!("{}… {}", &text[..cut], &conformkit_suite::files::digest(text)[..8])
        }
        None => text.to_owned(),
    }
}
