//! New inputs, from changes to the values of old ones.

use std::collections::{BTreeSet, HashMap, HashSet};

use conformkit_suite::samples::tokens::{self, Class};
use conformkit_suite::samples::{Sampler, Walker, other_values};
use conformkit_suite::schemas::NodeId;
use conformkit_suite::{Pointer, Problem};

use super::dice::Dice;
use super::space::Space;
use super::texts::Texts;
use crate::{Map, Value};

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

/// A value within an input.
struct Part<'a> {
    value: &'a Value,
    /// The index of the part that holds it, and its position there.
    holder: Option<(usize, usize)>,
    /// The input's field that it is in, and the nearest name of a member.
    field: &'a str,
    name: &'a str,
    /// How likely it is to be changed.
    weight: usize,
}

pub(super) struct Mutator<'a> {
    space: &'a Space,
    walker: Walker<'a>,
    /// By field, and then by name. The empty name has all of the field's.
    examples: HashMap<String, HashMap<String, Examples>>,
}

/// The words of the fields that are text, which tend to refer to the other fields' members.
fn mentions(input: &Value) -> Vec<&str> {
    let texts = input.children().filter_map(|(_, field)| field.as_str());
    texts.flat_map(tokens::split).filter(|token| Class::of(token) == Class::Word).collect()
}

/// The names of the members within the fields.
fn member_names<'a>(parts: &[Part<'a>]) -> Vec<&'a str> {
    parts.iter().filter(|part| part.name != part.field).map(|part| part.name).collect()
}

/// The fields and all within them. The fields share the weight, and so do the parts of each.
fn parts_of(input: &Value) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    for (name, value) in input.as_object().into_iter().flatten() {
        parts.push(Part { value, holder: None, field: name, name, weight: 1 << 20 });
    }
    let mentioned = mentions(input);
    for index in 0.. {
        let Some(&Part { value, field, name, weight, .. }) = parts.get(index) else { break };
        let children: Vec<(&str, &Value, usize)> = match value {
            Value::Array(items) => items.iter().map(|item| (name, item, 1)).collect(),
            Value::Object(members) => {
                let share = |name: &str| if mentioned.contains(&name) { 20 } else { 1 };
                members.iter().map(|(name, member)| (name.as_str(), member, share(name))).collect()
            }
            _ => continue,
        };
        let shares: usize = children.iter().map(|(.., share)| share).sum();
        parts[index].weight = if shares == 0 { weight / 2 } else { weight / 4 };
        for (position, (name, value, share)) in children.into_iter().enumerate() {
            let weight = weight * 3 / 4 * share / shares + 1;
            parts.push(Part { value, holder: Some((index, position)), field, name, weight });
        }
    }
    parts
}

fn place_of(parts: &[Part<'_>], mut index: usize) -> Pointer {
    let mut way = Vec::new();
    while let Some((holder, position)) = parts[index].holder {
        way.push(if parts[holder].value.as_array().is_some() {
            position.to_string()
        } else {
            parts[index].name.to_owned()
        });
        index = holder;
    }
    way.push(parts[index].field.to_owned());
    Pointer::of(way.into_iter().rev())
}

fn odd_value(dice: &mut Dice) -> Value {
    let plain = [
        "null", "true", "false", "0", "1", "-1", "1.5", "\"\"", "\"a\"", "\"0\"", "[]", "{}",
        "[null]", "[[]]", "[0,1]",
    ];
    plain[dice.below(plain.len())].parse().unwrap_or_default()
}

impl<'a> Mutator<'a> {
    pub(super) fn new(space: &'a Space) -> Result<Self, Problem> {
        let mut examples = HashMap::<String, HashMap<String, Examples>>::new();
        let mut seen_fields = HashSet::new();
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
    pub(super) fn changed(&mut self, input: &Value, dice: &mut Dice) -> Value {
        let mut input = input.clone();
        for name in &self.space.usual_fields {
            if input.get(name).is_none() {
                let donor = (0..20).find_map(|_| dice.pick(&self.space.seeds)?.input.get(name));
                Pointer::of([name]).set(&mut input, donor.cloned().unwrap_or_default());
            }
        }
        let mut wanted = 1 + dice.weighted([50, 28, 14, 8].into_iter());
        for _ in 0..20 {
            let is_changed = match dice.weighted([84, 5, 7, 4].into_iter()) {
                0 => self.change_part(&mut input, dice),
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

    fn change_part(&self, input: &mut Value, dice: &mut Dice) -> Option<()> {
        let parts = parts_of(input);
        let weight = |part: &Part<'_>| match part.value {
            _ if self.space.modes.contains_key(part.field) => 0,
            Value::String(_) if part.holder.is_none() => 2 * part.weight,
            Value::Bool(_) | Value::Null if part.holder.is_none() => part.weight / 4,
            _ => part.weight,
        };
        let index = dice.weighted(parts.iter().map(weight));
        let part = parts.get(index)?;
        let examples = self.examples(part, dice)?;
        let is_a_language = part.holder.is_none() && part.value.as_str().is_some();
        let new = match part.value {
            _ if !is_a_language && dice.percent(14) => dice.pick(&examples.values)?.clone(),
            _ if dice.percent(if is_a_language { 1 } else { 10 }) => odd_value(dice),
            _ if !is_a_language && dice.percent(3) => Value::Array(vec![part.value.clone()]),
            Value::String(text) => {
                examples.texts.changed(text, &member_names(&parts), dice)?.into()
            }
            Value::Number(number) => dice.number(&number.to_string()).parse().ok()?,
            Value::Bool(flag) => (!flag).into(),
            Value::Null => odd_value(dice),
            Value::Array(items) => Value::Array(changed_items(items, examples, dice)?),
            Value::Object(members) => {
                Value::Object(changed_members(members, examples, &mentions(input), dice)?)
            }
        };
        let place = place_of(&parts, index);
        *place.get_mut(input)? = new;
        Some(())
    }

    /// Gives a member another name wherever it is written, so that what refers to it still does.
    fn rename(&self, input: &mut Value, dice: &mut Dice) -> Option<()> {
        let (parts, mut words) = (parts_of(input), Vec::new());
        tokens::each_text(input, &mut |text| words.extend(tokens::split(text)));
        let mut names = member_names(&parts);
        names.retain(|name| words.iter().filter(|word| *word == name).count() > 1);
        let old = (*dice.pick(&names)?).to_owned();
        let new = match dice.below(6) {
            0 => dice.odd_word().to_owned(),
            1 => dice.below(12).to_string(),
            2 => dice.character().to_string(),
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
    match dice.weighted([20, 6, 16, 18, 8, 12, 10, 10].into_iter()) {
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
    let name = match dice.below(8) {
        0..3 if !mentioned.is_empty() => (*dice.pick(mentioned)?).to_owned(),
        0..5 => dice.pick(&examples.names)?.clone(),
        5 => dice.odd_word().to_owned(),
        _ => examples.texts.changed(
            members.get_index(at).map_or("", |(name, _)| name),
            mentioned,
            dice,
        )?,
    };
    match dice.weighted([18, 4, 30, 20, 16, 12].into_iter()) {
        0 => drop(members.shift_remove_index(at)),
        1 => members.clear(),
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
