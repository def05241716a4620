//! Makes a new input by changing an old one.
//!
//! Each mutation is tried at random, and gives `None` if it does not apply to the input. The caller
//! then draws another. The result need not be valid: the generator checks that afterwards.

mod containers;
mod edge_values;
mod examples;
mod parts;
mod text;
mod text_examples;

use std::collections::BTreeSet;

use conformkit_schemas::NodeId;
use conformkit_schemas::samples::tokens::{self, Class};
use conformkit_schemas::samples::{Sampler, Walker, replacements};
use conformkit_suite::{Pointer, Problem};

use examples::{ExampleIndex, Examples};
use parts::Part;
use text::TextMutator;
pub(super) use text::TextScope;

use super::input_space::InputSpace;
use super::random::Random;
use crate::{Map, Number, Value};

/// How often a random step is repeated before it is given up.
const MAX_ATTEMPTS: usize = 20;
/// The chance, in percent, that a value made from a schema has each optional member.
const SAMPLE_FULLNESS: usize = 50;

/// The ways of changing an input.
#[derive(Clone, Copy)]
enum Mutation {
    ChangePart,
    RenameMember,
    CrossWithSeed,
    FollowSchema,
}

/// Which parts of an input a change is aimed at.
#[derive(Clone, Copy, PartialEq)]
enum Aim {
    /// Any part, and most often a field that is text.
    AnyPart,
    /// Lists and objects, and what is within them.
    Data,
}

/// Mutates the inputs of one kind.
pub(super) struct Mutator<'a> {
    space: &'a InputSpace,
    walker: Walker<'a>,
    examples: ExampleIndex,
}

impl<'a> Mutator<'a> {
    pub(super) fn new(space: &'a InputSpace) -> Result<Self, Problem> {
        let examples = ExampleIndex::of(&space.seeds);
        Ok(Self { space, walker: Walker::new(&space.schema)?, examples })
    }

    /// A copy of `parent` with a few changes.
    pub(super) fn mutate(
        &mut self,
        parent: &Value,
        scope: TextScope,
        random: &mut Random,
    ) -> Value {
        let mut input = parent.clone();
        self.add_required_fields(&mut input, random);
        let mut changes_left = random.weighted(&[(74, 1), (20, 2), (6, 3)]);

        // Text soon stops being valid in its language, while data can take many changes at once.
        if has_data(&input) && random.percent(35) {
            for _ in 0..2 + random.below(7) {
                self.change_part(&mut input, Aim::Data, scope, random);
            }
            if random.percent(60) {
                return input;
            }
            changes_left = 1;
        }

        for _ in 0..MAX_ATTEMPTS {
            if self.try_one_mutation(&mut input, scope, random).is_some() {
                changes_left -= 1;
            }
            if changes_left == 0 {
                break;
            }
        }
        input
    }

    /// Copies each required field that `input` lacks from some seed. A seed that must be rejected
    /// may lack such a field.
    fn add_required_fields(&self, input: &mut Value, random: &mut Random) {
        for name in &self.space.required_fields {
            if input.get(name).is_none() {
                let donated =
                    (0..MAX_ATTEMPTS).find_map(|_| random.pick(&self.space.seeds)?.input.get(name));
                Pointer::of([name]).set(input, donated.cloned().unwrap_or_default());
            }
        }
    }

    fn try_one_mutation(
        &mut self,
        input: &mut Value,
        scope: TextScope,
        random: &mut Random,
    ) -> Option<()> {
        let mutation = random.weighted(&[
            (87, Mutation::ChangePart),
            (5, Mutation::RenameMember),
            (4, Mutation::CrossWithSeed),
            (4, Mutation::FollowSchema),
        ]);
        match mutation {
            Mutation::ChangePart => self.change_part(input, Aim::AnyPart, scope, random),
            Mutation::RenameMember => self.rename_member(input, random),
            Mutation::CrossWithSeed => self.cross_with_seed(input, random),
            Mutation::FollowSchema => self.follow_schema(input, random),
        }
    }

    fn is_mode(&self, field: &str) -> bool {
        self.space.modes.contains_key(field)
    }

    /// Picks one value within `input`, and replaces it.
    fn change_part(
        &self,
        input: &mut Value,
        aim: Aim,
        scope: TextScope,
        random: &mut Random,
    ) -> Option<()> {
        let parts = parts::parts_of(input);
        let weights: Vec<usize> = parts.iter().map(|part| self.weight_of(part, aim)).collect();
        let index = random.weighted_index(weights.iter().copied());
        let part = parts.get(index)?;

        let examples = self.examples.pick_for(part, random)?;
        let new_value = PartChange { input, parts: &parts, part, examples }.value(scope, random)?;
        let path = parts::path_to(&parts, index);
        *parts::follow_path(&path, input)? = new_value;
        Some(())
    }

    /// How likely `part` is to be the one that is changed.
    fn weight_of(&self, part: &Part<'_>, aim: Aim) -> usize {
        if self.is_mode(part.field) {
            return 0;
        }
        match (aim, part.value) {
            // The fourth root makes deep parts almost as likely as shallow ones.
            (Aim::Data, _) if !part.is_field() => part.weight.isqrt().isqrt() + 1,
            (Aim::Data, _) if part.is_leaf() => 0,
            (Aim::Data, _) => 1,
            (Aim::AnyPart, Value::String(_)) if part.is_field() => 2 * part.weight,
            (Aim::AnyPart, Value::Bool(_) | Value::Null) if part.is_field() => part.weight / 4,
            (Aim::AnyPart, _) => part.weight,
        }
    }

    /// Renames a member wherever its name is written, so that text which refers to it still does.
    fn rename_member(&self, input: &mut Value, random: &mut Random) -> Option<()> {
        let mut all_tokens = Vec::new();
        tokens::each_text(input, &mut |text| all_tokens.extend(tokens::split(text)));
        let mut repeated_names = parts::referents(&parts::parts_of(input)).member_names;
        repeated_names.retain(|name| all_tokens.iter().filter(|token| *token == name).count() > 1);

        let old_name = (*random.pick(&repeated_names)?).to_owned();
        let new_name = edge_values::name_instead_of(&old_name, random);
        let Value::Object(fields) = input else { return None };
        for (name, field) in fields.iter_mut() {
            if !self.is_mode(name) {
                *field = tokens::renamed(field, &old_name, &new_name);
            }
        }
        Some(())
    }

    /// Takes one field from another seed, or joins all the fields of both.
    fn cross_with_seed(&self, input: &mut Value, random: &mut Random) -> Option<()> {
        let donor = random.pick(&self.space.seeds)?.input.as_object()?;
        let Value::Object(fields) = input else { return None };

        // A mode may decide the types of the other fields, so those types must not be mixed.
        let differs_in_type = |(name, donated): (&String, &Value)| {
            fields.get(name).is_some_and(|field| field.type_name() != donated.type_name())
        };
        if !self.space.modes.is_empty() && donor.iter().any(differs_in_type) {
            return None;
        }

        if random.percent(60) {
            let (name, donated) = donor.get_index(random.below(donor.len()))?;
            fields.insert(name.clone(), donated.clone());
        } else {
            for (name, donated) in donor.iter().filter(|(name, _)| !self.is_mode(name)) {
                append(fields.entry(name.clone()).or_insert(Value::Null), donated);
            }
        }
        Some(())
    }

    /// Changes one value as its schema suggests: adds or removes a declared member, or puts in a
    /// value that lies at a limit or is made from the schema alone.
    fn follow_schema(&mut self, input: &mut Value, random: &mut Random) -> Option<()> {
        let mut described = Vec::<(Pointer, BTreeSet<NodeId>)>::new();
        self.walker.walk(input, &|_| true, &mut |_, path, _, subschemas| {
            described.push((Pointer::of(path), subschemas.clone()));
        });
        let (pointer, subschemas) = random.pick(&described)?;
        let value = pointer.get_mut(input)?;

        let graph = &self.walker.graph;
        let properties: Vec<_> = subschemas.iter().flat_map(|id| &graph[*id].properties).collect();
        let property = random.pick(&properties).copied();
        if let Value::Object(members) = value
            && let Some((name, schema)) = property
        {
            if !members.contains_key(name) || random.percent(50) {
                let sample = Sampler::new(graph, random.rng(), SAMPLE_FULLNESS).value([*schema]);
                members.insert(name.clone(), sample);
            } else {
                members.shift_remove(name);
            }
        } else if random.percent(50) {
            *value = random.pick(&replacements(graph, subschemas, value))?.value.clone();
        } else {
            let sampler = Sampler::new(graph, random.rng(), SAMPLE_FULLNESS);
            *value = sampler.value(subschemas.iter().copied());
        }
        Some(())
    }
}

/// Whether some field of `input`, or a value directly within one, has several items or members.
fn has_data(input: &Value) -> bool {
    let has_several = |value: &Value| value.child_values().nth(1).is_some();
    input.child_values().any(|field| has_several(field) || field.child_values().any(has_several))
}

/// Appends `addition` to a `target` of the same type, or puts it in the place of a null.
fn append(target: &mut Value, addition: &Value) {
    match (target, addition) {
        (Value::String(text), Value::String(more)) => *text += more,
        (Value::Array(items), Value::Array(more)) => items.extend(more.iter().cloned()),
        (Value::Object(members), Value::Object(more)) => members.extend(Map::clone(more)),
        (null @ Value::Null, _) => *null = addition.clone(),
        _ => {}
    }
}

/// A part that is to be changed, with all that its new value may be drawn from.
struct PartChange<'a> {
    input: &'a Value,
    /// All parts of the input.
    parts: &'a [Part<'a>],
    part: &'a Part<'a>,
    examples: &'a Examples,
}

impl PartChange<'_> {
    /// The part's new value. Now and then it is an unrelated value, but mostly an edit of the old.
    fn value(&self, scope: TextScope, random: &mut Random) -> Option<Value> {
        let old = self.part.value;
        if self.is_source_text() {
            return if random.percent(1) {
                Some(edge_values::value(random))
            } else {
                self.edited_value(scope, random)
            };
        }

        if random.percent(8) {
            random.pick(&self.examples.values).cloned()
        } else if random.percent(8) {
            // Comparisons go wrong on values that are equal, so another part of the field is copied.
            let source = random.pick(self.parts)?;
            (source.field == self.part.field).then(|| source.value.clone())
        } else if matches!(old, Value::String(_) | Value::Number(_)) && random.percent(15) {
            self.token_from_text_field(random)
        } else if random.percent(8) {
            Some(edge_values::value(random))
        } else if random.percent(3) {
            Some(Value::Array(vec![old.clone()]))
        } else {
            self.edited_value(scope, random)
        }
    }

    /// Whether the part is a string that is all its field holds. Such a string is likely to be
    /// written in the language under test, such as a query or a template.
    fn is_source_text(&self) -> bool {
        let mut leaves_of_field =
            self.parts.iter().filter(|part| part.field == self.part.field && part.is_leaf());
        self.part.value.as_str().is_some() && leaves_of_field.nth(1).is_none()
    }

    /// An edit of the old value that suits its type.
    fn edited_value(&self, scope: TextScope, random: &mut Random) -> Option<Value> {
        Some(match self.part.value {
            Value::Null => edge_values::value(random),
            Value::Bool(flag) => (!flag).into(),
            Value::Number(number) => Value::Number(self.edited_number(number, random)?),
            Value::String(text) => {
                let referents = || parts::referents(self.parts);
                TextMutator::new(text, &self.examples.texts, &referents, scope)
                    .mutate(random)?
                    .into()
            }
            Value::Array(items) => {
                Value::Array(containers::mutate_items(items, self.examples, random)?)
            }
            Value::Object(members) => {
                let mentioned = parts::words_of_text_fields(self.input);
                Value::Object(containers::mutate_members(
                    members,
                    self.examples,
                    &mentioned,
                    random,
                )?)
            }
        })
    }

    fn edited_number(&self, old: &Number, random: &mut Random) -> Option<Number> {
        let new: Number = edge_values::number_near(&old.to_string(), random).parse().ok()?;

        // An adapter often reads a whole field as an integer, and few take `1.0` for one.
        let gains_needless_fraction =
            old.is_written_as_integer() && new.is_integer() && !new.is_written_as_integer();
        if gains_needless_fraction && self.part.is_field() {
            return None;
        }
        Some(new)
    }

    /// A word or a number from a field that is text. A query, say, then meets its own literals in
    /// the data.
    fn token_from_text_field(&self, random: &mut Random) -> Option<Value> {
        let texts = self.input.child_values().filter_map(Value::as_str);
        let words_and_numbers: Vec<&str> =
            texts.flat_map(tokens::split).filter(|token| Class::of(token) != Class::Mark).collect();
        let token = *random.pick(&words_and_numbers)?;

        if let Value::Number(_) = self.part.value
            && let Ok(parsed) = token.parse()
            && random.percent(70)
        {
            return Some(parsed);
        }
        if let Value::String(old) = self.part.value
            && random.percent(40)
        {
            let pieces = random.one_of(&[[old.as_str(), token], [token, old.as_str()]]);
            return Some(pieces.concat().into());
        }
        Some(token.into())
    }
}
