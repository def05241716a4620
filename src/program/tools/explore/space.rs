//! The inputs that one kind can have, and the cases that new ones are made from.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_schemas::{LoadedSchema, ValidatedSuite};
use conformkit_suite::cases::{Case, Expect};
use conformkit_suite::config::{Format, Input};

use conformkit_suite::{Document, Fields, Result, files, odd};

use super::agreement::Agreement;
use crate::program::tools::infer;
use crate::{Map, Value};
use conformkit_harness::dialects;

/// A field with no more words than this, each in several cases, sets a mode and is no text.
const MOST_MODES: usize = 16;
const CASES_PER_MODE: usize = 4;

/// One step of a case.
pub(super) struct Seed {
    pub case: Case,
    /// Its input, without what follows from the rest.
    pub input: Value,
}

pub(super) struct Space {
    pub name: String,
    pub seeds: Vec<Seed>,
    pub agreement: Agreement,
    /// That of what an implementation is sent.
    pub schema: LoadedSchema,
    /// The fields that every accepted case has, so that an adapter may count on them.
    pub usual_fields: BTreeSet<String>,
    /// The fields that set a mode, with the values that they have.
    pub modes: BTreeMap<String, Vec<Value>>,
}

/// Why inputs like that of `case` cannot be made up or compared, if that is so.
pub(super) fn obstacle(case: &Case) -> Option<&'static str> {
    let is_comparable =
        dialects::procedure(&case.kind).is_ok_and(|it| it.output_agreement().is_some());
    if matches!(case.kind.sending.input, Input::Actions) {
        Some("its cases are scenarios, whose assertions depend on their input")
    } else if case.kind.judge().is_some() && !is_comparable {
        Some("its judge needs an expected answer")
    } else {
        None
    }
}

fn seeds_of(case: &Case) -> impl Iterator<Item = Seed> {
    case.steps.iter().filter_map(|step| {
        let mut input = Value::object(step.input.iter().map(|(name, value)| (name, value.clone())));
        if let (Format::Bytes(_), Value::Object(fields)) = (&case.kind.format, &mut input) {
            fields.get("text")?;
            fields.shift_remove("base64");
        }
        (!odd::is_in(&input))
            .then(|| Seed { case: Case { steps: vec![step.clone()], ..case.clone() }, input })
    })
}

impl Seed {
    fn sends_bytes(&self) -> bool {
        matches!(self.case.kind.format, Format::Bytes(_))
            && self.case.steps[0].input.field("base64").is_some()
    }

    /// A case that sends `input` as this one sends its own, and wants nothing.
    pub(super) fn with_input(&self, input: Value) -> Case {
        let bytes = self.sends_bytes().then(|| {
            let text = input.get("text").and_then(Value::as_str).unwrap_or_default();
            ("base64".to_owned(), data_encoding::BASE64.encode(text.as_bytes()).into())
        });
        let own = if let Value::Object(fields) = input { fields } else { Map::default() };
        let mut input = Fields::from_iter(bytes.into_iter().chain(own));
        input.share_all();
        self.case.sending(input)
    }

    /// Gives back what [`Self::with_input`] took.
    pub(super) fn input_of(&self, mut case: Case) -> Value {
        let sent = std::mem::take(&mut case.steps[0].input);
        Value::object(sent.into_members().skip(usize::from(self.sends_bytes())))
    }

    fn sent(&self, input: &Value) -> Value {
        let case = self.with_input(input.clone());
        case.run(&case.steps[0], 0).input.to_value()
    }
}

impl Space {
    /// `None` if none of `cases` has an input that can be changed. `written` is the schema of its input, if any.
    pub(super) fn of(
        suite: &ValidatedSuite,
        cases: &[Case],
        written: Option<&Value>,
    ) -> Result<Option<Self>> {
        let seeds = Vec::from_iter(cases.iter().flat_map(seeds_of));
        let Some(first) = seeds
            .first()
            .filter(|_| seeds.iter().any(|it| it.input.child_values().next().is_some()))
        else {
            return Ok(None);
        };
        let mut agreement = Agreement::default();
        cases.iter().for_each(|case| agreement.learn(case));
        let inferred = || {
            infer::input_schema(
                &Vec::from_iter(seeds.iter().map(|it| it.sent(&it.input))),
                &first.case.kind,
            )
        };
        let place = files::real_path(&suite.root).join("input of a kind.json");
        let document =
            Document::parse(&written.cloned().unwrap_or_else(inferred).to_string(), false)?;
        let schema = suite.loaded.loader().as_if([(place.clone(), document)]).load(&place)?;
        let accepted = seeds.iter().filter(|seed| seed.case.steps[0].expect != Expect::Reject);
        let names = |seed: &Seed| {
            BTreeSet::from_iter(seed.input.children().map(|(name, _)| name.into_owned()))
        };
        Ok(Some(Self {
            name: first.case.origin.kind_name.to_string(),
            usual_fields: accepted.map(names).reduce(|all, own| &all & &own).unwrap_or_default(),
            modes: modes_of(&seeds),
            seeds,
            agreement,
            schema,
        }))
    }

    /// Whether `input`, which is made from the seed of this index, may be sent.
    pub(super) fn allows(&self, seed: usize, input: &Value) -> bool {
        let (seed, is_text) =
            (&self.seeds[seed], |value: Option<&Value>| value.and_then(Value::as_str).is_some());
        let (sending, is_bytes) =
            (&seed.case.kind.sending, matches!(seed.case.kind.format, Format::Bytes(_)));
        let is_sent_as_it_is = sending.chunks.is_none() && sending.runs.is_empty() && !is_bytes;
        input.as_object().is_some()
            && self.usual_fields.iter().all(|name| input.get(name).is_some())
            && self
                .modes
                .iter()
                .all(|(name, values)| input.get(name).is_none_or(|own| values.contains(own)))
            && sending.chunks.as_ref().is_none_or(|chunks| is_text(chunks.at.get(input)))
            && (!is_bytes || is_text(input.get("text")))
            && if is_sent_as_it_is {
                self.schema.accepts(input)
            } else {
                self.schema.accepts(&seed.sent(input))
            }
    }
}

/// A schema seldom lists the modes that an adapter knows, such as dialects and locales.
fn modes_of(seeds: &[Seed]) -> BTreeMap<String, Vec<Value>> {
    let is_word = |value: &Value| {
        let is_part = |it: char| it.is_ascii_alphanumeric() || "_-./:#".contains(it);
        value.as_str().is_some_and(|text| {
            text.starts_with(|it: char| it.is_ascii_alphabetic()) && text.chars().all(is_part)
        })
    };
    let mut fields = BTreeMap::<String, Vec<&Value>>::new();
    for (name, value) in seeds.iter().flat_map(|seed| seed.input.children()) {
        fields.entry(name.into_owned()).or_default().push(value);
    }
    let has_other_fields = fields.len() > 1;
    let modes = fields.into_iter().filter_map(|(name, values)| {
        let distinct =
            BTreeMap::from_iter(values.iter().map(|value| (value.to_string(), (*value).clone())));
        let words = BTreeSet::from_iter(
            values.iter().flat_map(|it| it.one_or_many()).map(Value::to_string),
        );
        let are_words =
            values.iter().flat_map(|it| it.one_or_many()).all(is_word) && !words.is_empty();
        let is_list = values.iter().all(|it| it.as_array().is_some());
        let are_few = words.len() <= if is_list { 8 * MOST_MODES } else { MOST_MODES }
            && words.len() * CASES_PER_MODE <= values.len();
        (has_other_fields && are_words && are_few).then(|| (name, distinct.into_values().collect()))
    });
    modes.collect()
}
