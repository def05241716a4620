//! Seeded random schemas and documents, through compiled types, against the validator.
//! `CONFORMKIT_SEED` tries another seed.

use std::path::PathBuf;

use conformkit::Value;
use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::compiled::Compiled;
use crate::support::Scratch;

// Few names and values, so that random documents often meet what random schemas ask for.
const NAMES: [&str; 3] = ["a", "b", "ab"];
const TYPES: [&str; 8] =
    ["null", "boolean", "integer", "number", "string", "array", "object", "object"];
const DRAFTS: [&str; 5] = [
    "https://json-schema.org/draft/2020-12/schema",
    "https://json-schema.org/draft/2019-09/schema",
    "http://json-schema.org/draft-07/schema#",
    "http://json-schema.org/draft-06/schema#",
    "http://json-schema.org/draft-04/schema#",
];

struct Maker(Rng);

impl Maker {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.0.usize(..options.len())].clone()
    }

    fn some_names(&mut self) -> Vec<&'static str> {
        let first = self.pick(&NAMES);
        NAMES.into_iter().filter(|name| *name == first || self.0.u8(..3) == 0).collect()
    }

    fn document(&mut self, depth: u8) -> Json {
        match if depth == 0 { 0 } else { self.0.u8(..5) } {
            0 => self.pick(&[
                json!(null),
                json!(true),
                json!(false),
                json!(0),
                json!(1),
                json!(-1),
                json!(1.0),
                json!(0.5),
                json!(u64::MAX),
                json!("x"),
                json!("y"),
                json!(""),
                json!([]),
                json!({}),
            ]),
            1 => (0..self.0.u8(1..4)).map(|_| self.smaller_document(depth)).collect(),
            _ => self
                .some_names()
                .into_iter()
                .map(|name| (name, self.smaller_document(depth)))
                .collect(),
        }
    }

    fn smaller_document(&mut self, depth: u8) -> Json {
        let depth = self.0.u8(..depth);
        self.document(depth)
    }

    fn schemas(&mut self, depth: u8, may_refer: bool) -> Json {
        (0..self.0.u8(2..4)).map(|_| self.schema(depth, may_refer)).collect()
    }

    /// Mostly a tuple.
    fn array_schema(&mut self, depth: u8) -> Json {
        let items = self.schemas(depth.min(1), true);
        let length = items.as_array().unwrap().len();
        match self.0.u8(..4) {
            0 => json!({"type": "array", "items": items[0]}),
            _ => {
                json!({"type": "array", "prefixItems": items, "minItems": length, "maxItems": length})
            }
        }
    }

    /// References are only made from inside a member or item, so that none loops in place.
    fn schema(&mut self, depth: u8, may_refer: bool) -> Json {
        let mut schema = serde_json::Map::new();
        let inner = depth.saturating_sub(1);
        for _ in 0..if depth == 0 { 1 } else { self.0.u8(1..4) } {
            let (keyword, value) = match self.0.u8(..if depth == 0 { 8 } else { 28 }) {
                0 | 1 => ("type", json!(self.pick(&TYPES))),
                2 => ("type", json!([self.pick(&TYPES[..3]), self.pick(&TYPES[3..])])),
                3 => ("const", self.document(0)),
                4 => ("enum", json!(["x", self.pick(&[json!("y"), json!(1), json!(null)])])),
                5 => (
                    self.pick(&["minimum", "maximum", "minItems", "maxItems"]),
                    json!(self.0.u8(..3)),
                ),
                6 if may_refer => ("$ref", json!(self.pick(&["#", "#/definitions/d"]))),
                6..=8 => ("required", json!(self.some_names())),
                9..=13 => (
                    "properties",
                    self.some_names()
                        .into_iter()
                        .map(|name| (name, self.schema(inner, true)))
                        .collect(),
                ),
                14 => (
                    self.pick(&[
                        "additionalProperties",
                        "unevaluatedProperties",
                        "unevaluatedItems",
                        "additionalItems",
                    ]),
                    json!(false),
                ),
                15 | 16 => (
                    self.pick(&["additionalProperties", "unevaluatedProperties", "items", "items"]),
                    self.schema(inner, true),
                ),
                17 => (
                    "patternProperties",
                    json!({ self.pick(&["^a", "b$", ".*"]): self.schema(inner, true) }),
                ),
                18 => ("prefixItems", self.schemas(inner, true)),
                25 => {
                    let branches = (0..self.0.u8(2..4)).map(|_| self.array_schema(inner));
                    ("anyOf", branches.collect())
                }
                19..=22 => (
                    self.pick(&["oneOf", "oneOf", "anyOf", "allOf"]),
                    self.schemas(inner, may_refer),
                ),
                23 => ("not", self.schema(inner, may_refer)),
                24 => ("dependentSchemas", json!({ "a": self.schema(inner, may_refer) })),
                _ => {
                    let tested = json!({"properties": {self.pick(&NAMES): {"const": self.document(0)}}, "required": self.some_names()});
                    schema.insert(
                        "then".into(),
                        json!({"properties": {self.pick(&NAMES): self.schema(inner, true)}}),
                    );
                    schema.insert("else".into(), self.schema(inner, may_refer));
                    ("if", if self.0.bool() { tested } else { self.schema(inner, may_refer) })
                }
            };
            schema.insert(keyword.into(), value);
        }
        schema.into()
    }
}

/// The files of 200 schemas, and documents with their module and whether they are valid.
fn sample(scratch: &Scratch) -> (Vec<PathBuf>, Vec<(String, Value, bool)>) {
    let seed = std::env::var("CONFORMKIT_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut maker = Maker(Rng::with_seed(seed));
    let mut schemas = Vec::new();
    let mut documents = Vec::new();
    for index in 0..200 {
        let mut schema = maker.schema(3, false);
        schema["definitions"] = json!({ "d": maker.schema(2, false) });
        schema["$schema"] = DRAFTS[index % 8 % 5].into();
        let validator = jsonschema::validator_for(&schema).unwrap();
        let tried = (0..600)
            .map(|_| maker.document(3))
            .map(|document| (validator.is_valid(&document), document));
        let (valid, invalid): (Vec<_>, Vec<_>) = tried.partition(|(is_valid, _)| *is_valid);
        let kept = valid.into_iter().take(150).chain(invalid.into_iter().take(20));
        documents.extend(
            kept.map(|(is_valid, document)| {
                (format!("s{index}"), Value::from(&document), is_valid)
            }),
        );
        schemas.push(
            scratch
                .write(&format!("s{index}.json"), schema.to_string())
                .path(&format!("s{index}.json")),
        );
    }
    assert!(documents.iter().filter(|(.., is_valid)| *is_valid).count() > 10_000);
    (schemas, documents)
}

#[test]
#[ignore = "it needs tsc, Python and mypy; CI runs it"]
fn no_valid_document_is_refused_in_another_language() {
    let scratch = Scratch::new();
    let (mut schemas, mut documents) = sample(&scratch);
    documents.retain(|(.., is_valid)| *is_valid);
    let patterned = json!({"properties": {"a": {}}, "patternProperties": {"^x-": {"type": "string"}, "^x": {"type": "array"}}});
    schemas.push(scratch.write("patterned.json", patterned.to_string()).path("patterned.json"));
    documents.push(("patterned".to_owned(), Value::from(&json!({"toString": 1})), true));
    documents.sort_by_cached_key(|(module, value, _)| (module.clone(), value.to_string()));
    documents.dedup();
    crate::checkers::assert_accepted(&scratch, &schemas, &documents);
}

#[test]
#[ignore = "it builds a crate; CI runs it"]
fn no_loss_without_validation() {
    let scratch = Scratch::new();
    let (schemas, documents) = sample(&scratch);
    Compiled::generate(&scratch.path("unchecked_random"), schemas, Vec::new())
        .assert_lossless_without_validation(&documents);
}

#[test]
fn no_panic_wrong_verdict_or_loss() {
    let scratch = Scratch::new();
    let (schemas, documents) = sample(&scratch);
    Compiled::generate(&scratch.path("random_schemas"), schemas, Vec::new())
        .assert_exact(&documents);
}
