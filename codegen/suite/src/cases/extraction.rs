//! Takes the cases out of a document, as one kind describes them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::{
    Case, Expect, Origin, Sightings, Step, expectation, follow_up_label, scenario, unreached,
};
use crate::config::{Checks, Format, Input, Judging, Kind, Source, Surroundings};
use crate::exact::{Value, index_of};
use crate::limits::MAX_CHUNKS;
use crate::pointer::follow;
use crate::template::Whereabouts;
use crate::{ErrorCode, Fields, Held, Place, Pointer, Problem, Problems, odd};

/// The work on the cases of one kind in one file.
pub(crate) struct Extraction<'a> {
    kind: &'a Arc<Kind>,
    origin: &'a Origin,
    sightings: &'a mut Sightings,
    around: Surroundings,
    /// Whether no field is read twice, so that each can be moved out of its case.
    may_move_fields: bool,
}

impl<'a> Extraction<'a> {
    /// For a file of the suite at `root`.
    pub(crate) fn new(
        root: &Path,
        kind: &'a Arc<Kind>,
        origin: &'a Origin,
        sightings: &'a mut Sightings,
    ) -> Self {
        let read: Vec<&Pointer> = (kind.sending.listed().iter())
            .chain(kind.comparisons().iter().map(|check| &check.want))
            .chain(kind.checks().and_then(|checks| checks.steps.as_ref()))
            .collect();
        let is_apart = |(index, field): (usize, &&Pointer)| {
            !read[..index].iter().any(|other| other.overlaps(field))
        };
        let may_move_fields = read.iter().enumerate().all(is_apart);
        Self { kind, origin, sightings, around: Surroundings::new(root), may_move_fields }
    }

    /// The other files that the cases took values from, each with a digest of those.
    pub(crate) fn included(self) -> BTreeMap<String, String> {
        self.around.included.digests
    }

    /// The cases at `places`. Their ids are not yet unique, and problems lack the file's name. A case
    /// that is not sound is kept for its name, and has no steps.
    /// If `may_empty`, the cases are moved out of `document`.
    pub(crate) fn cases(
        &mut self,
        document: &mut Value,
        places: &[Place],
        may_empty: bool,
        problems: &mut Problems,
    ) -> Vec<Case> {
        let (mut cases, size) = (Vec::with_capacity(places.len()), size_in_memory(document));
        for (index, place) in places.iter().enumerate() {
            let Some(written) = place.pointer.get_mut(document) else { continue };
            // A case may have cases inside it; and a file that is one case, its defaults.
            let is_read_again = place.pointer.tokens().is_empty()
                && !self.kind.completion.is_empty()
                || self.kind.layout.items_per_case.is_some()
                || places.get(index + 1).is_some_and(|next| next.pointer.is_within(&place.pointer));
            let written =
                if may_empty && !is_read_again { std::mem::take(written) } else { written.clone() };
            if let Err(problem) = self.add_case(written, place, document, &mut cases) {
                let is_past_a_limit = problem.code == ErrorCode::LimitExceeded;
                problems.push(Problem { line: problem.line.or(Some(place.line)), ..problem });
                if is_past_a_limit {
                    break;
                }
            }
        }
        let weight =
            (size + self.around.copies.bytes() + self.around.repeated_bytes) / cases.len().max(1);
        cases.iter_mut().for_each(|case| case.weight = weight);
        cases
    }

    fn add_case(
        &mut self,
        written: Value,
        place: &Place,
        document: &Value,
        cases: &mut Vec<Case>,
    ) -> Result<(), Problem> {
        let (kind, pointer) = (self.kind, &place.pointer);
        let at = Whereabouts { file: kind.file_name(&self.origin.file), place: pointer, document };
        let written = match kind.layout.items_per_case {
            Some(length) => flat_case(document, pointer, length)?,
            None => written,
        };
        let mut fields = match written {
            Value::Array(_) | Value::Object(_) => Fields::of(written)?,
            lone if kind.layout.has_positions => Fields::of(Value::Array(vec![lone]))?,
            other => {
                return Err(ErrorCode::MalformedCase.because(format!(
                    "expected an object or a list, found {}\n\
                     if it is a comment, set `comments = true`; if it is a case, name it with `positions`",
                    other.type_name()
                )));
            }
        };
        for step in &kind.completion {
            step.fill(&mut fields, at, &mut self.around)
                .inspect_err(|_| self.sightings.give_up())?;
        }
        let removed = self.rewrite(&mut fields, at)?;
        let naming = &kind.naming;
        let name = match &naming.id {
            Some(template) => template.fill(&fields, at),
            None => fields.field("name").map(Value::to_text).unwrap_or_default().into_owned(),
        };
        let mut origin = self.origin.clone();
        if let Some(tier) =
            naming.tier.as_ref().and_then(|template| template.fill_whole(&fields, at))
        {
            origin.tier = tier.into();
        }
        if let Some(template) = kind.name_by_case() {
            let name = template.fill_whole(&fields, at).filter(|name| !name.is_empty());
            let lacking = || ErrorCode::MalformedCase.because("it lacks what `kind` is made from");
            origin.kind_name = name.ok_or_else(lacking)?.into();
        }
        let is_whole_file = pointer.tokens().is_empty() && name.is_empty();
        let operation = naming.operation.as_ref().and_then(|field| fields.get(field));
        let mut case = Case {
            id: [&*origin.file, if is_whole_file { "" } else { "::" }, &name].concat(),
            origin,
            line: place.line,
            description: fields.field("description").and_then(Value::as_str).map(str::to_owned),
            tags: words(naming.tags.iter().filter_map(|field| fields.get(field))),
            rules: words(naming.rules.iter().filter_map(|field| fields.get(field))),
            operation: operation.map(|operation| operation.to_text().into_owned()),
            is_skipped: kind.skip.as_ref().is_some_and(|filter| filter.matches(&fields)),
            steps: Vec::with_capacity(1),
            fields: if kind.judge().is_some() { fields.clone() } else { Fields::default() },
            weight: 0,
            kind: Arc::clone(kind),
        };
        let judging = self.judging(&mut case, fields, &removed, at);
        if judging.is_err() {
            case.steps.clear();
        }
        cases.push(case);
        match judging {
            Ok(()) => Ok(()),
            Err(problem) if name.is_empty() => Err(problem),
            Err(problem) => Err(problem.within(format_args!("case {name:?}"))),
        }
    }

    /// Applies the rewrites, and returns the fields that they removed.
    fn rewrite(
        &mut self,
        fields: &mut Fields,
        at: Whereabouts<'_>,
    ) -> Result<Vec<&'a Pointer>, Problem> {
        let kind: &'a Kind = self.kind;
        self.sightings.look(kind, fields, at);
        let mut removed = Vec::new();
        for step in &kind.completion {
            removed.extend(step.rewrite(fields, &mut self.around)?);
        }
        if !kind.completion.is_empty() {
            self.sightings.look(kind, fields, at);
        }
        Ok(removed)
    }

    /// Gives `case` its steps.
    fn judging(
        &mut self,
        case: &mut Case,
        mut fields: Fields,
        removed: &[&Pointer],
        at: Whereabouts<'_>,
    ) -> Result<(), Problem> {
        let kind: &'a Kind = self.kind;
        match (&kind.judging, &kind.format) {
            (Judging::Checks(checks), _) => {
                let mut pending = vec![(fields, removed.to_vec())];
                let (mut asserts, mut lost_want, mut number) = (false, None, 0);
                while let Some((mut fields, removed)) = pending.pop() {
                    let (step, is_asserted) =
                        self.checked_step(checks, &mut fields, case, &removed, &mut lost_want)?;
                    asserts |= is_asserted;
                    self.add_step(Step { label: follow_up_label(number), ..step }, case)?;
                    number += 1;
                    let follow_ups = self.follow_ups(checks, &mut fields, at)?;
                    pending.extend(follow_ups.into_iter().rev());
                }
                let is_open = |step: &Step| step.expect == Expect::Unstated;
                let is_pinned = checks.record.is_some() && case.steps.iter().all(is_open);
                match lost_want {
                    _ if case.is_skipped || is_pinned => {}
                    Some(problem) => return Err(problem),
                    None if asserts || checks.record.is_some() => {}
                    None => return Err(ErrorCode::AssertsNothing.because("it asserts nothing")),
                }
            }
            (Judging::Assertions(assertions), Format::Gherkin(vocabulary)) => {
                case.steps = scenario::steps(&fields, assertions, vocabulary)?;
                self.account(&mut fields, case.is_skipped)?;
            }
            (Judging::Judge(..) | Judging::Assertions(_), _) => {
                let rest = self.account(&mut fields, case.is_skipped)?;
                let input = self.input(&mut fields, rest)?;
                case.steps.push(Step::new(input, Expect::Unstated, Vec::new()));
            }
        }
        Ok(())
    }

    /// Adds `step` to `case` or, with `runs_from`, a step for each item of that list.
    fn add_step(&mut self, mut step: Step, case: &mut Case) -> Result<(), Problem> {
        let list = self.kind.sending.runs_from.as_ref();
        let found = list.and_then(|list| Some((list, step.input.get(list)?.as_array()?.to_vec())));
        let Some((list, items)) = found else {
            case.steps.push(step);
            return Ok(());
        };
        if items.is_empty() {
            let message = format!("{list} is empty, so the case would never be sent");
            return Err(ErrorCode::MalformedCase.because(message));
        }
        step.input.set(list, Held::Own(Value::Null));
        step.input.share_all();
        step.wants.iter_mut().for_each(|want| drop(want.value.share()));
        for item in items {
            const STEP_BYTES: usize = 512;
            let mut run = step.clone();
            self.around.copies.count_bytes(STEP_BYTES)?;
            if let Some(around) = list.field().and_then(|name| run.input.held_mut(name)) {
                self.around.copies.count_shared(around)?;
            }
            let comma = if run.label.is_empty() { "" } else { ", " };
            run.label += &format!("{comma}with {item} for {list}");
            run.input.set(list, Held::Own(item));
            case.steps.push(run);
        }
        Ok(())
    }

    /// One step, and whether any answer could fail it. `lost_want` is set if a rewrite has `removed`
    /// what it wants.
    fn checked_step(
        &mut self,
        checks: &Checks,
        fields: &mut Fields,
        case: &Case,
        removed: &[&Pointer],
        lost_want: &mut Option<Problem>,
    ) -> Result<(Step, bool), Problem> {
        let applying = expectation::applying(checks, fields);
        let verdict = expectation::verdict(checks, &applying, fields);
        if lost_want.is_none() {
            *lost_want = expectation::lost_want(checks, fields, verdict.expect, removed);
        }
        let rest = self.account(fields, case.is_skipped)?;
        if verdict.expect == Expect::Reject {
            expectation::refuse_moot_wants(self.kind, &applying, fields)?;
        }
        let input = self.input(fields, rest)?;
        if verdict.expect == Expect::Reject && !case.is_skipped {
            expectation::refuse_absent_input(self.kind, &input)?;
        }
        let wants =
            expectation::wants(&applying, fields, self.may_move_fields, &mut self.around.copies)?;
        let is_asserted = verdict.is_stated || !wants.iter().all(super::Want::is_vacuous);
        Ok((Step::new(input, verdict.expect, wants), is_asserted))
    }

    fn follow_ups(
        &mut self,
        checks: &Checks,
        fields: &mut Fields,
        at: Whereabouts<'_>,
    ) -> Result<Vec<(Fields, Vec<&'a Pointer>)>, Problem> {
        let written = checks.steps.as_ref().and_then(|field| fields.get(field));
        let mut follow_ups = Vec::new();
        for step in written.map_or(&[][..], Value::one_or_many) {
            self.around.copies.count(step)?;
            let mut fields = Fields::of(step.clone())?;
            let removed = self.rewrite(&mut fields, at)?;
            follow_ups.push((fields, removed));
        }
        Ok(follow_ups)
    }

    /// Fails unless every field has a use, and is read rightly. Takes out those that are input
    /// because they have no other.
    fn account(&self, fields: &mut Fields, is_skipped: bool) -> Result<Fields, Problem> {
        let kind = self.kind;
        // A wanted output may well be false, and a filter may well ask whether there is one.
        let is_wanted = |field: &Pointer| {
            let mut checks = kind.comparisons().iter();
            checks.any(|check| check.from == Source::Output && field.is_within(&check.want))
        };
        for (key, filter) in kind.filters() {
            filter.refuse_misread(key, |field| fields.get(field).filter(|_| !is_wanted(field)))?;
        }
        unreached::refuse_nested_cases(kind, fields)?;
        let rest = match kind.sending.input {
            Input::Rest => fields.extract(|name| kind.is_envelope_input(name)),
            Input::Listed(_) | Input::Actions => Fields::default(),
        };
        let left_over = kind.accounted.left_over(fields, is_skipped);
        if left_over.is_empty() {
            return Ok(rest);
        }
        let names: Vec<String> = left_over
            .iter()
            .map(Pointer::to_string)
            .filter(|it| odd::repeated(it).is_none())
            .collect();
        let mut message = format!("the config does not account for {}", names.join(", "));
        let is_left_over = |field: &Pointer| left_over.iter().any(|part| part.is_within(field));
        if let Some(check) = kind.comparisons().iter().find(|check| is_left_over(&check.want))
            && let Some(when) = &check.when
        {
            message += &format!("\nit is checked only when `{}`", when.as_str());
        } else if let Some((key, filter)) =
            kind.filters().find(|(_, filter)| filter.fields().any(is_left_over))
        {
            message +=
                &format!("\n`{key}` is `{}`, which does not compare that value", filter.as_str());
        }
        Err(ErrorCode::UnaccountedField.because(message))
    }

    /// Adds the listed fields to `input`. Fails if it could not be sent.
    fn input(&mut self, fields: &mut Fields, mut input: Fields) -> Result<Fields, Problem> {
        let sending = &self.kind.sending;
        for field in sending.listed() {
            for field in fields.each(field).iter() {
                let copies = &mut self.around.copies;
                if let Some(value) = fields.take(field, self.may_move_fields, copies)? {
                    input.add_lists_like(fields, field);
                    input.set(field, value);
                }
            }
        }
        let mut added = sending.runs.iter().flat_map(|run| run.keys());
        if let Some(name) = added.find(|name| input.field(name).is_some()) {
            let message = format!("`runs` would replace its own `{name}`");
            return Err(ErrorCode::MalformedCase.because(message));
        }
        let Some(chunks) = &sending.chunks else { return Ok(input) };
        let text = input.get(&chunks.at).and_then(Value::as_str).ok_or_else(|| {
            let message = format!("{} must be input, and text, to be split into chunks", chunks.at);
            ErrorCode::MalformedCase.because(message)
        })?;
        if chunks.sizes.iter().any(|size| text.len() / size.get() > MAX_CHUNKS) {
            let message =
                format!("{} splits into more than the limit of {MAX_CHUNKS} chunks", chunks.at);
            return Err(ErrorCode::LimitExceeded.because(message));
        }
        Ok(input)
    }
}

/// The item at `first` and those after it, which are one case of `length` items.
fn flat_case(document: &Value, first: &Pointer, length: usize) -> Result<Value, Problem> {
    let items = first.tokens().split_last().and_then(|(index, list)| {
        let (list, index) = (follow(document, list)?.as_array()?, index_of(index)?);
        list.get(index..index + length)
    });
    let message = || format!("with `flat`, a case is {length} items of a list, and fewer are left");
    Ok(Value::Array(items.ok_or_else(|| ErrorCode::MalformedCase.because(message()))?.to_vec()))
}

fn size_in_memory(value: &Value) -> usize {
    let inside = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size_in_memory).sum(),
        Value::Object(members) => {
            members.iter().map(|(name, it)| name.len() + size_in_memory(it)).sum()
        }
        _ => 0,
    };
    size_of::<Value>() + inside
}

/// The items of lists, and the words of strings.
fn words<'a>(fields: impl Iterator<Item = &'a Value>) -> Vec<String> {
    let mut found = Vec::new();
    for field in fields {
        match field {
            Value::Null => {}
            Value::String(text) => found.extend(text.split_whitespace().map(str::to_owned)),
            other => {
                found.extend(other.one_or_many().iter().map(|item| item.to_text().into_owned()))
            }
        }
    }
    found
}
