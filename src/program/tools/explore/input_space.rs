//! The inputs that one kind can have, and the seeds that new inputs are made from.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_schemas::{LoadedSchema, ValidatedSuite};
use conformkit_suite::cases::{Case, Expect, Step};
use conformkit_suite::{Document, Fields, Result, files, odd};

use super::comparison::Comparison;
use crate::program::tools::infer;
use crate::{Map, Value};

/// A field that sets a mode has at most this many different words.
const MAX_MODE_WORDS: usize = 16;
/// The same limit for a field that lists words, such as the names of extensions.
const MAX_LISTED_MODE_WORDS: usize = 128;
/// A field that sets a mode is in at least this many cases for each of its words.
const MIN_CASES_PER_MODE_WORD: usize = 4;

/// One step of one of the suite's cases, as a starting point for mutation.
pub(super) struct Seed {
    /// The case, with only that step.
    pub case: Case,
    /// The step's input. The field `base64` is left out where it only repeats `text`.
    pub input: Value,
}

impl Seed {
    /// `None` if the input cannot be mutated: it is bytes that are not text, or plain JSON cannot
    /// hold it.
    fn of(case: &Case, step: &Step) -> Option<Self> {
        let mut input = Value::object(step.input.iter().map(|(name, value)| (name, value.clone())));
        if has_bytes_format(case)
            && let Value::Object(fields) = &mut input
        {
            if !fields.contains_key("text") {
                return None;
            }
            fields.shift_remove("base64");
        }
        if odd::is_in(&input) {
            return None;
        }
        Some(Self { case: Case { steps: vec![step.clone()], ..case.clone() }, input })
    }

    fn sends_base64(&self) -> bool {
        has_bytes_format(&self.case) && self.case.steps[0].input.field("base64").is_some()
    }

    /// A case that sends `input` in the way that this seed's case sends its own, and expects nothing.
    pub(super) fn case_sending(&self, input: Value) -> Case {
        let base64_field = self.sends_base64().then(|| {
            let text = input.get("text").and_then(Value::as_str).unwrap_or_default();
            ("base64".to_owned(), data_encoding::BASE64.encode(text.as_bytes()).into())
        });
        let members = if let Value::Object(members) = input { members } else { Map::default() };

        let mut fields: Fields = base64_field.into_iter().chain(members).collect();
        fields.share_all();
        self.case.sending(fields)
    }

    /// Gives back the input that [`Self::case_sending`] put into `case`.
    pub(super) fn take_input(&self, mut case: Case) -> Value {
        let fields = std::mem::take(&mut case.steps[0].input);
        let added_fields = if self.sends_base64() { 1 } else { 0 };
        Value::object(fields.into_members().skip(added_fields))
    }

    /// What an implementation receives for `input`, once it is chunked, encoded and so on.
    fn as_received(&self, input: &Value) -> Value {
        let case = self.case_sending(input.clone());
        case.run(&case.steps[0], 0).input.to_value()
    }
}

fn has_bytes_format(case: &Case) -> bool {
    case.kind.format.properties().is_bytes
}

/// What is known about the inputs of one kind, and about how to compare their answers.
pub(super) struct InputSpace {
    /// The name of the kind.
    pub name: String,
    pub seeds: Vec<Seed>,
    pub comparison: Comparison,
    /// The schema of what an implementation receives.
    pub schema: LoadedSchema,
    /// The fields that every accepted case has. An adapter may count on them, so no input lacks them.
    pub required_fields: BTreeSet<String>,
    /// The fields that set a mode, such as a dialect or a locale, each with the values that the
    /// cases give it. No input gets another value.
    pub modes: BTreeMap<String, Vec<Value>>,
}

impl InputSpace {
    /// The space of the kind that has these `cases`. `None` if no case has an input that can be
    /// mutated. Without a `declared_schema` of the input, a schema is inferred.
    pub(super) fn of(
        suite: &ValidatedSuite,
        cases: &[Case],
        declared_schema: Option<&Value>,
    ) -> Result<Option<Self>> {
        let mut seeds = Vec::new();
        for case in cases {
            seeds.extend(case.steps.iter().filter_map(|step| Seed::of(case, step)));
        }
        let has_any_field = seeds.iter().any(|seed| seed.input.child_values().next().is_some());
        if !has_any_field {
            return Ok(None);
        }

        let schema = declared_schema.cloned().unwrap_or_else(|| infer_schema(&seeds));
        Ok(Some(Self {
            name: seeds[0].case.origin.kind_name.to_string(),
            comparison: Comparison::of(cases),
            schema: load_schema(suite, &schema)?,
            required_fields: fields_of_all_accepted(&seeds),
            modes: find_modes(&seeds),
            seeds,
        }))
    }

    /// Whether `input`, which descends from the seed with this index, is valid and may be sent.
    pub(super) fn allows(&self, seed: usize, input: &Value) -> bool {
        let has_required_fields = input.as_object().is_some()
            && self.required_fields.iter().all(|name| input.get(name).is_some());
        if !has_required_fields || !self.has_only_known_modes(input) {
            return false;
        }

        // Only text can be cut into chunks, or encoded as bytes.
        let seed = &self.seeds[seed];
        let sending = &seed.case.kind.sending;
        let is_text = |value: Option<&Value>| value.and_then(Value::as_str).is_some();
        if sending.chunks.as_ref().is_some_and(|chunks| !is_text(chunks.at.get(input))) {
            return false;
        }
        let is_bytes = has_bytes_format(&seed.case);
        if is_bytes && !is_text(input.get("text")) {
            return false;
        }

        let is_sent_unchanged = sending.chunks.is_none() && sending.runs.is_empty() && !is_bytes;
        if is_sent_unchanged {
            self.schema.accepts(input)
        } else {
            self.schema.accepts(&seed.as_received(input))
        }
    }

    fn has_only_known_modes(&self, input: &Value) -> bool {
        self.modes.iter().all(|(name, known_values)| {
            input.get(name).is_none_or(|value| known_values.contains(value))
        })
    }
}

fn infer_schema(seeds: &[Seed]) -> Value {
    let inputs: Vec<Value> = seeds.iter().map(|seed| seed.as_received(&seed.input)).collect();
    infer::input_schema(&inputs, &seeds[0].case.kind)
}

/// Loads `schema` as if it were a file of `suite`, so that it can refer to the suite's schemas.
fn load_schema(suite: &ValidatedSuite, schema: &Value) -> Result<LoadedSchema> {
    let path = files::real_path(&suite.root).join("input of a kind.json");
    let document = Document::parse(&schema.to_string(), false)?;
    suite.loaded.loader().as_if([(path.clone(), document)]).load(&path)
}

/// The names of the fields that every seed has, apart from the seeds that must be rejected.
fn fields_of_all_accepted(seeds: &[Seed]) -> BTreeSet<String> {
    let field_names = |seed: &Seed| -> BTreeSet<String> {
        seed.input.children().map(|(name, _)| name.into_owned()).collect()
    };
    let accepted = seeds.iter().filter(|seed| seed.case.steps[0].expect != Expect::Reject);
    accepted.map(field_names).reduce(|common, names| &common & &names).unwrap_or_default()
}

/// Finds the fields that set a mode, and their distinct values. A schema seldom lists the modes
/// that an adapter knows, and an unknown mode would only be rejected.
fn find_modes(seeds: &[Seed]) -> BTreeMap<String, Vec<Value>> {
    let mut values_by_field = BTreeMap::<String, Vec<&Value>>::new();
    for (name, value) in seeds.iter().flat_map(|seed| seed.input.children()) {
        values_by_field.entry(name.into_owned()).or_default().push(value);
    }

    let mut modes = BTreeMap::new();
    // If the only field were a mode, there would be nothing left to mutate.
    if values_by_field.len() == 1 {
        return modes;
    }
    for (name, values) in values_by_field {
        if look_like_modes(&values) {
            let by_text: BTreeMap<String, &Value> =
                values.into_iter().map(|value| (value.to_string(), value)).collect();
            modes.insert(name, by_text.into_values().cloned().collect());
        }
    }
    modes
}

/// Whether the `values` of a field are words, or lists of words, of which a few recur many times.
fn look_like_modes(values: &[&Value]) -> bool {
    let mut words = BTreeSet::new();
    for item in values.iter().flat_map(|value| value.one_or_many()) {
        match item.as_str() {
            Some(text) if is_mode_word(text) => words.insert(text),
            _ => return false,
        };
    }

    let are_lists = values.iter().all(|value| value.as_array().is_some());
    let max_words = if are_lists { MAX_LISTED_MODE_WORDS } else { MAX_MODE_WORDS };
    (1..=max_words).contains(&words.len()) && words.len() * MIN_CASES_PER_MODE_WORD <= values.len()
}

/// Whether `text` is a name, a locale, a URI or the like.
fn is_mode_word(text: &str) -> bool {
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || "_-./:#".contains(character);
    text.starts_with(|first: char| first.is_ascii_alphabetic()) && text.chars().all(is_allowed)
}
