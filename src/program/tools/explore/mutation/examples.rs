//! The values that the seeds have, indexed so that a mutation can borrow one that is likely to fit.

use foldhash::{HashMap, HashSet};

use super::parts::{Part, parts_of};
use super::text_examples::TextExamples;
use crate::Value;
use crate::program::tools::explore::input_space::Seed;
use crate::program::tools::explore::random::Random;

/// With fewer examples than this under one name, those of the whole field are mostly used instead.
const ENOUGH_EXAMPLES: usize = 8;
/// A larger value is not copied into other inputs.
const MAX_VALUE_BYTES: usize = 400;
/// In place of a member's name, this key has the examples of a whole field.
const WHOLE_FIELD: &str = "";

/// What the seeds have within one field, or under one member name within that field.
#[derive(Default)]
pub(super) struct Examples {
    /// The distinct small values.
    pub values: Vec<Value>,
    /// The names of the members of those values, with repeats.
    pub member_names: Vec<String>,
    pub texts: TextExamples,
    /// Each of `values` as JSON.
    seen: HashSet<String>,
}

impl Examples {
    fn add(&mut self, value: &Value, json: &str) {
        self.texts.add(value.as_str().unwrap_or_default());
        if json.len() > MAX_VALUE_BYTES || !self.seen.insert(json.to_owned()) {
            return;
        }
        self.values.push(value.clone());
        if let Value::Object(members) = value {
            self.member_names.extend(members.keys().cloned());
        }
    }

    fn are_enough(&self) -> bool {
        self.values.len().max(self.texts.count()) >= ENOUGH_EXAMPLES
    }
}

/// The examples of one kind, by the input's field and then by member name.
pub(super) struct ExampleIndex(HashMap<String, HashMap<String, Examples>>);

impl ExampleIndex {
    pub(super) fn of(seeds: &[Seed]) -> Self {
        let mut index = Self(HashMap::default());
        let mut seen_fields = HashSet::default();
        for seed in seeds {
            // Many cases may share one large field, which needs to be taken apart only once.
            let new_fields = (seed.input.children())
                .filter(|(name, value)| seen_fields.insert(format!("{name} {value}")))
                .map(|(name, value)| (name, value.clone()));
            for part in parts_of(&Value::object(new_fields)) {
                index.add(&part);
            }
        }
        index
    }

    fn add(&mut self, part: &Part<'_>) {
        let json = part.value.to_string();
        let by_name = self.0.entry(part.field.to_owned()).or_default();
        for name in [WHOLE_FIELD, part.name] {
            by_name.entry(name.to_owned()).or_default().add(part.value, &json);
        }
    }

    /// The examples to change `part` with: mostly those under the same name, and otherwise those
    /// of its whole field.
    pub(super) fn pick_for(&self, part: &Part<'_>, random: &mut Random) -> Option<&Examples> {
        let by_name = self.0.get(part.field)?;
        if let Some(examples) = by_name.get(part.name)
            && (examples.are_enough() || random.percent(30))
            && random.percent(85)
        {
            return Some(examples);
        }
        by_name.get(WHOLE_FIELD)
    }
}
