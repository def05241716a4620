//! New inputs, from changes to the values of old ones.

use std::collections::BTreeSet;

use conformkit_schemas::NodeId;
use conformkit_schemas::samples::tokens::{self, Class};
use conformkit_schemas::samples::{Sampler, Walker, other_values};
use conformkit_suite::{Pointer, Problem};
use foldhash::{HashMap, HashSet};

use super::dice::Dice;
use super::parts::{Part, at_end_of, mentions, parts_of, surroundings, way_to};
use super::space::Space;
use super::texts::{Reach, Surroundings, Texts};
use crate::{Map, Number, Value};

/// With fewer examples than this under one name, those of the whole field serve.
const FEW_EXAMPLES: usize = 8;
const MAX_SPLICED_BYTES: usize = 400;

/// What the suite's inputs have in one field, or under one name within it.
#[derive(Default)]
struct Examples {
    seen: HashSet<String>,
    values: Vec<Value>,
    names: Vec<String>,
    texts: Texts,
}

pub(super) struct Mutator<'a> {
    space: &'a Space,
    walker: Walker<'a>,
    /// By field, and then by name. The empty name has all of the field's.
    examples: HashMap<String, HashMap<String, Examples>>,
}

fn odd_value(dice: &mut Dice) -> Value {
    let plain = [
        "null", "true", "false", "0", "1", "-1", "1.5", "\"\"", "\"a\"", "\"0\"", "[]", "{}",
        "[null]", "[[]]", "[0,1]",
    ];
    plain[dice.below(plain.len())].parse().unwrap_or_default()
}

/// A number or a word from a field that is text, to stand in the place of `old`.
fn echo(input: &Value, old: &Value, dice: &mut Dice) -> Option<Value> {
    let texts = input.child_values().filter_map(Value::as_str);
    let found = Vec::from_iter(
        texts.flat_map(tokens::split).filter(|token| Class::of(token) != Class::Mark),
    );
    let token = *dice.pick(&found)?;
    Some(match (old, token.parse()) {
        (Value::Number(_), Ok(number)) if dice.percent(70) => number,
        (Value::String(text), _) if dice.percent(40) => {
            [format!("{text}{token}"), format!("{token}{text}")][dice.below(2)].as_str().into()
        }
        _ => token.into(),
    })
}

impl<'a> Mutator<'a> {
    pub(super) fn new(space: &'a Space) -> Result<Self, Problem> {
        let mut examples = HashMap::<String, HashMap<String, Examples>>::default();
        let mut seen_fields = HashSet::default();
        for seed in &space.seeds {
            // Many cases may share one large field.
            let is_new =
                |(name, value): &(_, &Value)| seen_fields.insert(format!("{name} {value}"));
            let own = Value::object(
                seed.input.children().filter(is_new).map(|(name, value)| (name, value.clone())),
            );
            for part in parts_of(&own) {
                let written = part.value.to_string();
                for name in ["", part.name] {
                    let known = examples
                        .entry(part.field.to_owned())
                        .or_default()
                        .entry(name.to_owned())
                        .or_default();
                    known.texts.add(part.value.as_str().unwrap_or_default());
                    if written.len() <= MAX_SPLICED_BYTES && known.seen.insert(written.clone()) {
                        known.values.push(part.value.clone());
                        known.names.extend(
                            part.value.as_object().into_iter().flat_map(|it| it.keys().cloned()),
                        );
                    }
                }
            }
        }
        Ok(Self { space, walker: Walker::new(&space.schema)?, examples })
    }

    /// `input` with a few changes. It may not be valid.
    pub(super) fn changed(&mut self, input: &Value, reach: Reach, dice: &mut Dice) -> Value {
        let mut input = input.clone();
        for name in &self.space.usual_fields {
            if input.get(name).is_none() {
                let donor = (0..20).find_map(|_| dice.pick(&self.space.seeds)?.input.get(name));
                Pointer::of([name]).set(&mut input, donor.cloned().unwrap_or_default());
            }
        }
        // Text soon stops being of its language, while data takes many changes at once.
        let has_several = |value: &Value| value.child_values().nth(1).is_some();
        let has_data = input
            .child_values()
            .any(|field| has_several(field) || field.child_values().any(has_several));
        let mut wanted = 1 + dice.weighted([74, 20, 6].into_iter());
        if has_data && dice.percent(35) {
            for _ in 0..2 + dice.below(7) {
                self.change_part(&mut input, true, reach, dice);
            }
            if dice.percent(60) {
                return input;
            }
            wanted = 1;
        }
        for _ in 0..20 {
            let is_changed = match dice.weighted([87, 5, 4, 4].into_iter()) {
                0 => self.change_part(&mut input, false, reach, dice),
                1 => self.rename(&mut input, dice),
                2 => self.cross(&mut input, dice),
                _ => self.follow_schema(&mut input, dice),
            };
            wanted -= usize::from(is_changed.is_some());
            if wanted == 0 {
                break;
            }
        }
        input
    }

    fn examples(&self, part: &Part<'_>, dice: &mut Dice) -> Option<&Examples> {
        let by_name = self.examples.get(part.field)?;
        let is_enough = |it: &&Examples| {
            it.values.len().max(it.texts.count()) >= FEW_EXAMPLES || dice.percent(30)
        };
        by_name.get(part.name).filter(is_enough).filter(|_| dice.percent(85)).or(by_name.get(""))
    }

    fn change_part(
        &self,
        input: &mut Value,
        is_for_data: bool,
        reach: Reach,
        dice: &mut Dice,
    ) -> Option<()> {
        let parts = parts_of(input);
        let weight = |part: &Part<'_>| match part.value {
            _ if self.space.modes.contains_key(part.field) => 0,
            // Each part is then as likely as any other, however deep it is.
            _ if is_for_data && part.holder.is_some() => part.weight.isqrt().isqrt() + 1,
            _ if is_for_data => usize::from(part.value.child_values().next().is_some()),
            Value::String(_) if part.holder.is_none() => 2 * part.weight,
            Value::Bool(_) | Value::Null if part.holder.is_none() => part.weight / 4,
            _ => part.weight,
        };
        let weights = Vec::from_iter(parts.iter().map(weight));
        let index = dice.weighted(weights.iter().copied());
        let part = parts.get(index)?;
        let examples = self.examples(part, dice)?;
        let is_a_leaf =
            |it: &&Part<'_>| it.field == part.field && it.value.child_values().next().is_none();
        let is_a_language =
            part.value.as_str().is_some() && parts.iter().filter(is_a_leaf).nth(1).is_none();
        let new = match part.value {
            _ if !is_a_language && dice.percent(8) => dice.pick(&examples.values)?.clone(),
            // Values that are equal, or nearly, are where comparisons go wrong.
            _ if !is_a_language && dice.percent(8) => {
                dice.pick(&parts).filter(|it| it.field == part.field)?.value.clone()
            }
            Value::String(_) | Value::Number(_) if !is_a_language && dice.percent(15) => {
                echo(input, part.value, dice)?
            }
            _ if dice.percent(if is_a_language { 1 } else { 8 }) => odd_value(dice),
            _ if !is_a_language && dice.percent(3) => Value::Array(vec![part.value.clone()]),
            Value::String(text) => {
                examples.texts.changed(text, &|| surroundings(&parts), reach, dice)?.into()
            }
            Value::Number(number) => {
                let new: Number = dice.number(&number.to_string()).parse().ok()?;
                // A field of its own is often read as an integer, for which few adapters take `1.0`.
                let is_respelled = new.is_integer()
                    && !new.is_written_as_integer()
                    && number.is_written_as_integer();
                Some(Value::Number(new)).filter(|_| !is_respelled || part.holder.is_some())?
            }
            Value::Bool(flag) => (!flag).into(),
            Value::Null => odd_value(dice),
            Value::Array(items) => Value::Array(changed_items(items, examples, dice)?),
            Value::Object(members) => {
                Value::Object(changed_members(members, examples, &mentions(input), dice)?)
            }
        };
        *at_end_of(&way_to(&parts, index), input)? = new;
        Some(())
    }

    /// Gives a member another name wherever it is written, so that what refers to it still does.
    fn rename(&self, input: &mut Value, dice: &mut Dice) -> Option<()> {
        let (parts, mut words) = (parts_of(input), Vec::new());
        tokens::each_text(input, &mut |text| words.extend(tokens::split(text)));
        let mut names = surroundings(&parts).names;
        names.retain(|name| words.iter().filter(|word| *word == name).count() > 1);
        let old = (*dice.pick(&names)?).to_owned();
        let new = match dice.below(6) {
            0 => dice.odd_word().to_owned(),
            1 => dice.below(12).to_string(),
            2 => dice.character().to_string().repeat(1 + dice.below(2)),
            3 => format!("{}{old}", dice.character()),
            4 => format!("{old}{}{old}", dice.character()),
            _ => format!("{old}{}", dice.character()),
        };
        let Value::Object(fields) = input else { return None };
        for (_, field) in
            fields.iter_mut().filter(|(name, _)| !self.space.modes.contains_key(*name))
        {
            *field = tokens::renamed(field, &old, &new);
        }
        Some(())
    }

    /// Takes a field from another case, or joins two cases.
    fn cross(&self, input: &mut Value, dice: &mut Dice) -> Option<()> {
        let (donor, Value::Object(fields)) =
            (dice.pick(&self.space.seeds)?.input.as_object()?, input)
        else {
            return None;
        };
        // A mode may decide the types of the other fields.
        if donor.iter().any(|(name, theirs)| {
            fields.get(name).is_some_and(|own| {
                own.type_name() != theirs.type_name() && !self.space.modes.is_empty()
            })
        }) {
            return None;
        } else if dice.percent(60) {
            let (name, theirs) = donor.get_index(dice.below(donor.len()))?;
            fields.insert(name.clone(), theirs.clone());
            return Some(());
        }
        for (name, theirs) in donor.iter().filter(|(name, _)| !self.space.modes.contains_key(*name))
        {
            match (fields.entry(name.clone()).or_insert(Value::Null), theirs) {
                (Value::String(own), Value::String(theirs)) => *own += theirs,
                (Value::Array(own), Value::Array(theirs)) => own.extend(theirs.iter().cloned()),
                (Value::Object(own), Value::Object(theirs)) => own.extend(theirs.clone()),
                (own @ Value::Null, _) => *own = theirs.clone(),
                _ => {}
            }
        }
        Some(())
    }

    /// Puts in a value at one of the schema's limits, or one that is made from the schema alone.
    fn follow_schema(&mut self, input: &mut Value, dice: &mut Dice) -> Option<()> {
        let mut described = Vec::<(Pointer, BTreeSet<NodeId>)>::new();
        self.walker.walk(input, &|_| true, &mut |_, way, _, applying| {
            described.push((Pointer::of(way), applying.clone()))
        });
        let (graph, (place, applying)) = (&self.walker.graph, dice.pick(&described)?);
        let part = place.get_mut(input)?;
        let declared = Vec::from_iter(applying.iter().flat_map(|id| &graph[*id].properties));
        if let (Value::Object(members), Some((name, schema))) = (&mut *part, dice.pick(&declared)) {
            if !members.contains_key(*name) || dice.percent(50) {
                members.insert(
                    (*name).clone(),
                    Sampler::new(graph, &mut dice.0, 50).value([**schema]),
                );
            } else {
                members.shift_remove(*name);
            }
        } else if dice.percent(50) {
            *part = dice.pick(&other_values(graph, applying, part))?.1.clone();
        } else {
            *part = Sampler::new(graph, &mut dice.0, 50).value(applying.iter().copied());
        }
        Some(())
    }
}

fn changed_items(items: &[Value], examples: &Examples, dice: &mut Dice) -> Option<Vec<Value>> {
    let (mut items, at) = (items.to_vec(), dice.below(items.len() + 1));
    match dice.weighted([18, 6, 14, 18, 8, 10, 8, 18].into_iter()) {
        0 => drop(items.drain(at..items.len().min(at + 1))),
        1 => items.clear(),
        2 => items.insert(at, dice.pick(&items)?.clone()),
        3 => {
            let donor = dice.pick(&examples.values)?;
            items.insert(at, dice.pick(donor.one_or_many())?.clone());
        }
        4 => items.insert(at, odd_value(dice)),
        5 => items.rotate_left(at),
        6 => items.reverse(),
        // Past one digit, an index sorts and parses differently.
        _ => items = items.iter().cycle().take(3 + dice.below(12)).cloned().collect(),
    }
    Some(items)
}

fn changed_members(
    members: &Map,
    examples: &Examples,
    mentioned: &[&str],
    dice: &mut Dice,
) -> Option<Map> {
    let (mut members, at) = (members.clone(), dice.below(members.len()));
    let name = match dice.below(10) {
        0..3 if !mentioned.is_empty() => (*dice.pick(mentioned)?).to_owned(),
        0..5 => dice.pick(&examples.names)?.clone(),
        5 => dice.odd_word().to_owned(),
        6 | 7 => dice.character().to_string().repeat(1 + dice.below(2)),
        _ => examples.texts.changed(
            members.get_index(at).map_or("", |(name, _)| name),
            &|| Surroundings { names: mentioned.to_vec(), lengths: Vec::new() },
            Reach::Anything,
            dice,
        )?,
    };
    match dice.weighted([18, 4, 30, 20, 16, 12].into_iter()) {
        0 => drop(members.shift_remove_index(at)),
        1 => members.clear(),
        2 if dice.percent(40) => drop(members.insert(name, odd_value(dice))),
        2 => drop(members.insert(name, dice.pick(&examples.values)?.clone())),
        3 => {
            let (_, moved) = members.shift_remove_index(at)?;
            members.insert(name, moved);
        }
        4 => {
            let donor = dice.pick(&examples.values)?.as_object()?;
            let (name, member) = donor.get_index(dice.below(donor.len()))?;
            members.insert(name.clone(), member.clone());
        }
        _ => members.reverse(),
    }
    Some(members)
}
