//! `catalogue`: for each property of a schema, values that it accepts and values that it rejects.

use std::collections::{BTreeSet, HashSet};

use conformkit_schemas::samples::{Sampler, Walker, other_values};
use conformkit_schemas::{Graph, LoadedSchema, NodeId, Place, Types};
use conformkit_suite::exact::Tape;
use conformkit_suite::files::GENERATED_MARKER;
use fastrand::Rng;

use crate::{Problem, Value};

/// How many random objects are tried to find one that has a property and is valid.
const ATTEMPTS: usize = 60;
/// How many random values each property gets, besides those at its limits.
const SAMPLES: usize = 3;
const UNKNOWN: &str = "unknown-member";

pub struct Catalogue {
    /// The file.
    pub text: String,
    pub cases: usize,
    pub properties: usize,
    /// The properties for which no valid object was found, which have no cases.
    pub missing: Vec<String>,
}

/// The cases of one object's subschema.
struct Cataloguer<'a, 'w> {
    walker: &'a mut Walker<'w>,
    object: NodeId,
    /// How a `$ref` beside the schema would name it.
    reference: String,
    cases: Vec<Value>,
}

/// Each subschema that declares properties is a schema of its own here, so a branch of a `oneOf` is too.
pub fn catalogue(schema: &LoadedSchema) -> Result<Catalogue, Problem> {
    let mut walker = Walker::with_definitions(schema)?;
    let is_own = |place: &&Place| *place.file == schema.documents[0].canonical_file();
    let declaring = walker.graph.nodes().filter(|(_, node)| !node.properties.is_empty());
    let mut objects =
        Vec::from_iter(declaring.filter_map(|(id, node)| {
            Some((node.place.as_ref().filter(is_own)?.pointer.clone(), id))
        }));
    objects.sort();
    objects.dedup_by_key(|(pointer, _)| pointer.clone());
    let (mut cases, mut properties, mut missing) = (Vec::new(), 0, Vec::new());
    for (pointer, object) in objects {
        let declared = walker.graph[object].properties.clone();
        let mut cataloguer =
            Cataloguer { walker: &mut walker, object, reference: format!("#{pointer}"), cases };
        for (name, property) in declared {
            properties += 1;
            if cataloguer.add_property(&name, property).is_none() {
                missing.push(format!("#{pointer} {name}"));
            }
        }
        if let Some(valid) = cataloguer.valid_object(None) {
            cataloguer.add(&valid, UNKNOWN, Some(true.into()));
        }
        cases = cataloguer.cases;
    }
    let lines = Vec::from_iter(cases.iter().map(|case| format!("    {case}")));
    let comment = Value::from(format!("{GENERATED_MARKER} from {}. Do not edit.", schema.name()));
    let text =
        format!("{{\n  \"$comment\": {comment},\n  \"cases\": [\n{}\n  ]\n}}\n", lines.join(",\n"));
    Ok(Catalogue { text, cases: cases.len(), properties, missing })
}

impl Cataloguer<'_, '_> {
    /// The keyword that `document` breaks, if any. `None` if the subschema cannot be checked alone.
    fn fault(&mut self, document: &Value) -> Option<Option<String>> {
        let validator = self.walker.validator(self.object)?;
        Some(validator.first_error(Tape::of(document).root()).map(|(_, keyword)| keyword))
    }

    /// A small valid object, which has the `wanted` property if one is given.
    fn valid_object(&mut self, wanted: Option<(&str, NodeId)>) -> Option<Value> {
        // A seed of its own, so that a change to one property leaves the cases of the others alone.
        let random = &mut Rng::with_seed(0);
        (0..ATTEMPTS).find_map(|attempt| {
            let (graph, fullness) = (&self.walker.graph, attempt * 100 / ATTEMPTS);
            let mut document = Sampler::new(graph, random, fullness).value([self.object]);
            if let (Value::Object(members), Some((name, property))) = (&mut document, wanted) {
                members.insert(
                    name.to_owned(),
                    Sampler::new(graph, random, fullness).value([property]),
                );
            }
            (document.as_object().is_some() && self.fault(&document)?.is_none()).then_some(document)
        })
    }

    fn add_property(&mut self, name: &str, property: NodeId) -> Option<()> {
        let is_forbidden = self.walker.graph[property].types == Types::NONE;
        let valid = self.valid_object(Some((name, property)).filter(|_| !is_forbidden))?;
        let (graph, random) = (&self.walker.graph, &mut Rng::with_seed(1));
        let mut values = Vec::from_iter(valid.get(name).cloned());
        values.extend(
            (0..SAMPLES).map(|number| Sampler::new(graph, random, 50 * number).value([property])),
        );
        let around: BTreeSet<NodeId> = graph.reachable([property], |node| node.in_place());
        let mut seen = HashSet::new();
        // One value of each type is enough to go to the limits from.
        let starts = Vec::from_iter(
            values.iter().filter(|value| seen.insert(value.type_name().to_owned())).cloned(),
        );
        for start in &starts {
            values.extend(other_values(graph, &around, start).into_iter().map(|(_, value)| value));
            values.extend(near_misses(graph, &around, start));
        }
        seen.clear();
        values.retain(|value| seen.insert(value.to_string()));
        for value in values.into_iter().map(Some).chain([None]) {
            self.add(&valid, name, value);
        }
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
        let Some(fault) = self.fault(&document) else { return };
        let fields = [
            ("name", format!("{} {property}: {}", self.reference, shortened(&change)).into()),
            ("subschema", self.reference.as_str().into()),
            ("property", property.into()),
            ("document", document),
            ("valid", fault.is_none().into()),
        ];
        self.cases.push(Value::object(
            fields.into_iter().chain(fault.map(|keyword| ("keyword", keyword.into()))),
        ));
    }
}

/// Values like `valid` that tend to break just one keyword, or to be the last that breaks none.
fn near_misses(graph: &Graph, around: &BTreeSet<NodeId>, valid: &Value) -> Vec<Value> {
    let numbers =
        |keyword| around.iter().filter_map(move |id| Some(graph[*id].number(keyword)?.as_f64()));
    let mut found = Vec::new();
    match valid {
        Value::String(text) => {
            let rest =
                text.get(text.chars().next().map_or(0, char::len_utf8)..).unwrap_or_default();
            found.extend(
                ["a", "A", "0", " ", "é", "😀"].map(|first| format!("{first}{rest}").into()),
            );
        }
        Value::Number(_) => {
            let limits = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]
                .into_iter()
                .flat_map(numbers);
            for (limit, step) in
                limits.flat_map(|limit| numbers("multipleOf").map(move |step| (limit, step)))
            {
                let multiples =
                    [-1.0, 0.0, 1.0].map(|steps| ((limit / step).round() + steps) * step);
                found.extend(multiples.iter().filter_map(|it| it.to_string().parse().ok()));
            }
        }
        Value::Array(own) => {
            let schemas = Vec::from_iter(around.iter().filter_map(|id| graph[*id].items));
            let (random, mut seen) = (&mut Rng::with_seed(2), HashSet::new());
            let mut items = Vec::from_iter(
                (0..ATTEMPTS).map(|_| Sampler::new(graph, random, 0).value(schemas.clone())),
            );
            items.retain(|item| seen.insert(item.canonical()));
            let lengths = numbers("minItems")
                .chain(numbers("maxItems"))
                .flat_map(|limit| [limit as usize, (limit as usize).saturating_add(1)]);
            found.extend(
                lengths.filter_map(|length| Some(Value::Array(items.get(..length)?.to_vec()))),
            );
            let inside = graph.reachable(schemas, |node| node.in_place());
            for first in own.first().or(items.first()).into_iter().filter(|_| !inside.is_empty()) {
                let others =
                    other_values(graph, &inside, first).into_iter().map(|(_, other)| other);
                found.extend(
                    others.map(|other| {
                        [other].into_iter().chain(own.iter().skip(1).cloned()).collect()
                    }),
                );
            }
        }
        _ => {}
    }
    found
}

/// A long value is named by its start and a digest.
fn shortened(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((cut, _)) => {
            format!("{}… {}", &text[..cut], &conformkit_suite::files::digest(text)[..8])
        }
        None => text.to_owned(),
    }
}
