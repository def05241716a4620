//! From the fields of a complete case to its steps: what is sent, and what is wanted.

use super::expectation::{self, Expectation};
use super::scenario::Scenario;
use super::{Case, Expect, Extraction, Step, Want, follow_up_label, labels};
use crate::config::{self, Checks, Input, Judging, Kind};
use crate::exact::Value;
use crate::fates::{Claim, Source, Traced, is_empty_container};
use crate::limits::MAX_CHUNKS;
use crate::template::CaseLocation;
use crate::{ErrorCode, Fields, Held, Pointer, Problem};

/// The fields that rewrites have removed from a case, each with the source of what it held.
pub(super) type Removed<'a> = Vec<(&'a Pointer, Source)>;

/// Makes the steps of one case.
pub(super) struct StepMaker<'m, 'a> {
    extraction: &'m mut Extraction<'a>,
    kind: &'a Kind,
    at: CaseLocation<'m>,
    case: &'m mut Case,
    /// Whether any answer could fail a step so far.
    asserts: bool,
    /// The first want that a rewrite has removed.
    lost_want: Option<Problem>,
    /// The first step that must be rejected, and has no input.
    absent_input: Option<Problem>,
}

impl<'m, 'a> StepMaker<'m, 'a> {
    pub(super) fn new(
        extraction: &'m mut Extraction<'a>,
        at: CaseLocation<'m>,
        case: &'m mut Case,
    ) -> Self {
        let kind: &'a Kind = extraction.kind;
        Self { extraction, kind, at, case, asserts: false, lost_want: None, absent_input: None }
    }

    /// Gives the case its steps. Returns what it lacks to be judged, if anything.
    pub(super) fn make(
        mut self,
        fields: &mut Traced,
        removed: Removed<'a>,
    ) -> Result<Option<Problem>, Problem> {
        match (&self.kind.judging, self.kind.format.vocabulary()) {
            (Judging::Checks(checks), _) => return self.checked_steps(checks, fields, removed),
            (Judging::Assertions(assertions), Some(vocabulary)) => {
                self.claim_other_uses(fields, &removed)?;
                let scenario = Scenario {
                    fields,
                    is_skipped: self.case.is_skipped,
                    document: self.at.document,
                    fates: self.extraction.around.fates,
                    copies: &mut self.extraction.around.copies,
                };
                self.case.steps = scenario.steps(assertions, vocabulary)?;
            }
            (Judging::Judge(..) | Judging::Assertions(_), _) => {
                self.claim_other_uses(fields, &removed)?;
                for field in self.kind.judged() {
                    fields.claim(field, self.if_run(Claim::Judged), self.extraction.around.fates);
                }
                let input = self.input(fields)?;
                self.case.steps.push(Step::new(input, Expect::Unstated, Vec::new()));
            }
        }
        Ok(None)
    }

    /// Nothing is sent or compared of a case that is skipped.
    fn if_run(&self, claim: Claim) -> Claim {
        if self.case.is_skipped { Claim::Skipped } else { claim }
    }

    /// The case itself, and then its follow-ups, each of which may have its own.
    fn checked_steps(
        mut self,
        checks: &Checks,
        fields: &mut Traced,
        removed: Removed<'a>,
    ) -> Result<Option<Problem>, Problem> {
        let mut pending = self.checked_step(checks, fields, &removed, 0)?;
        let mut number = 1;
        while let Some((written, source)) = pending.pop() {
            let mut follow_up = Traced::of(written, &source, self.extraction.around.fates)?;
            let removed = self.extraction.rewrite(&mut follow_up, self.at)?;
            pending.extend(self.checked_step(checks, &mut follow_up, &removed, number)?);
            number += 1;
        }

        let is_open = |step: &Step| step.expect == Expect::Unstated;
        let is_pinned = checks.record.is_some() && self.case.steps.iter().all(is_open);
        if self.case.is_skipped || is_pinned {
            return Ok(None);
        } else if let Some(problem) = self.lost_want {
            return Err(problem);
        }
        let asserts_nothing = !self.asserts && checks.record.is_none();
        let gap = asserts_nothing.then(|| ErrorCode::AssertsNothing.because("it asserts nothing"));
        Ok(self.absent_input.or(gap))
    }

    /// Adds step `number` to the case. Returns its follow-ups, last first.
    fn checked_step(
        &mut self,
        checks: &Checks,
        fields: &mut Traced,
        removed: &Removed<'_>,
        number: usize,
    ) -> Result<Vec<(Value, Source)>, Problem> {
        let expectation = Expectation::of(checks, fields);
        expectation.claim(checks, fields, self.case.is_skipped, self.extraction.around.fates);
        self.claim_other_uses(fields, removed)?;
        if self.lost_want.is_none() {
            let mut lost = removed.iter();
            self.lost_want =
                lost.find_map(|(field, _)| expectation.lost_want(checks, fields, field));
        }

        let input = self.input(fields)?;
        if expectation.expect == Expect::Reject && self.absent_input.is_none() {
            self.absent_input = expectation::absent_input(self.kind, &input);
        }
        let may_move = self.extraction.may_move_fields;
        let wants = expectation.take_wants(fields, may_move, &mut self.extraction.around.copies)?;
        self.asserts |= expectation.is_stated || !wants.iter().all(Want::is_vacuous);

        let label = follow_up_label(number);
        self.add_runs(Step { input, expect: expectation.expect, wants, label })?;
        self.follow_ups(checks, fields)
    }

    /// Records the uses besides being sent or compared. Fails if a filter would misread a flag.
    fn claim_other_uses(&mut self, fields: &Traced, removed: &Removed<'_>) -> Result<(), Problem> {
        let kind = self.kind;
        let fates = &mut *self.extraction.around.fates;
        labels::claim_in_case(fields, fates);
        for filtered in &kind.filtered {
            // Only the case itself can be skipped, and not one of its follow-ups.
            let is_idle = !self.case.steps.is_empty() && filtered.is_only_read_by(Claim::Skip);
            if let Some((value, source)) =
                fields.locate(&filtered.field, fates).filter(|_| !is_idle)
            {
                filtered.claim(value, &source, self.case.is_skipped, fates);
            }
        }
        for unchecked in &kind.unchecked {
            if unchecked.when.as_ref().is_none_or(|filter| filter.matches(fields)) {
                fields.claim(&unchecked.at, Claim::Unchecked, fates);
            }
        }
        for field in &kind.nested_fields {
            fields.claim_blanks_on_the_way(field, fates);
        }
        for (field, source) in removed {
            let is_input = kind.sending.listed().iter().any(|sent| sent.overlaps(field));
            let mut wanted = kind.expectations();
            if !is_input && wanted.any(|expectation| expectation.overlaps(field)) {
                fates.claim(source, Claim::Rewrite);
            }
        }

        // A wanted output may well be false, and a filter may well ask whether there is one.
        let is_wanted = |field: &Pointer| {
            let mut checks = kind.comparisons().iter();
            checks.any(|check| check.from == config::Source::Output && field.is_within(&check.want))
        };
        kind.filters().try_for_each(|(key, filter)| {
            filter.refuse_misread(key, |field| fields.get(field).filter(|_| !is_wanted(field)))
        })
    }

    /// Takes the input out of `fields`. Fails if it could not be sent.
    fn input(&mut self, fields: &mut Traced) -> Result<Fields, Problem> {
        let kind = self.kind;
        let sending = &kind.sending;
        let is_rest = matches!(sending.input, Input::Rest);
        let claim = self.if_run(if is_rest { Claim::EnvelopeInput } else { Claim::Input });
        let around = &mut self.extraction.around;

        let mut input = Fields::default();
        if is_rest {
            input = fields.extract(|name| kind.is_envelope_input(name), claim, around.fates);
        }
        for listed in sending.listed() {
            fields.claim(listed, claim, around.fates);
            for field in fields.each(listed).iter() {
                let may_move = self.extraction.may_move_fields;
                if let Some(value) = fields.take(field, may_move, &mut around.copies)? {
                    input.add_lists_like(fields, field);
                    input.set(field, value);
                }
            }
        }
        refuse_unsendable(kind, &input)?;
        Ok(input)
    }

    /// Adds `step` to the case or, if `runs` names a list, a step for each item of that.
    fn add_runs(&mut self, mut step: Step) -> Result<(), Problem> {
        const STEP_BYTES: usize = 512;
        let list = self.kind.sending.runs_from.as_ref();
        let found = list.and_then(|list| Some((list, step.input.get(list)?.as_array()?.to_vec())));
        let Some((list, items)) = found else {
            self.case.steps.push(step);
            return Ok(());
        };
        if items.is_empty() {
            let message = format!("{list} is empty, so the case would never be sent");
            return Err(ErrorCode::MalformedCase.because(message));
        }

        step.input.set(list, Held::Own(Value::Null));
        step.input.share_all();
        step.wants.iter_mut().for_each(|want| drop(want.value.share()));
        let copies = &mut self.extraction.around.copies;
        for item in items {
            let mut run = step.clone();
            copies.count_bytes(STEP_BYTES)?;
            if let Some(around) = list.field().and_then(|name| run.input.held_mut(name)) {
                copies.count_shared(around)?;
            }
            let comma = if run.label.is_empty() { "" } else { ", " };
            run.label += &format!("{comma}with {item} for {list}");
            run.input.set(list, Held::Own(item));
            self.case.steps.push(run);
        }
        Ok(())
    }

    /// The follow-ups of a step as they are written, last first.
    fn follow_ups(
        &mut self,
        checks: &Checks,
        fields: &Traced,
    ) -> Result<Vec<(Value, Source)>, Problem> {
        let around = &mut self.extraction.around;
        let found = checks.steps.as_ref().and_then(|field| fields.locate(field, around.fates));
        let Some((written, source)) = found else { return Ok(Vec::new()) };
        around.copies.count(written)?;
        let Some(items) = written.as_array() else { return Ok(vec![(written.clone(), source)]) };
        if is_empty_container(written) {
            around.fates.claim(&source, Claim::Blank);
        }
        Ok(items.iter().cloned().zip(around.fates.children(written, &source)).rev().collect())
    }
}

/// Fails if `runs` or `chunks` could not be applied to `input`.
fn refuse_unsendable(kind: &Kind, input: &Fields) -> Result<(), Problem> {
    let mut added = kind.sending.runs.iter().flat_map(|run| run.keys());
    if let Some(name) = added.find(|name| input.field(name).is_some()) {
        let message = format!("`runs` would replace its own `{name}`");
        return Err(ErrorCode::MalformedCase.because(message));
    }
    let Some(chunks) = &kind.sending.chunks else { return Ok(()) };
    let text = input.get(&chunks.at).and_then(Value::as_str).ok_or_else(|| {
        let message = format!("{} must be input, and text, to be split into chunks", chunks.at);
        ErrorCode::MalformedCase.because(message)
    })?;
    if chunks.sizes.iter().any(|size| text.len() / size.get() > MAX_CHUNKS) {
        let message =
            format!("{} splits into more than the limit of {MAX_CHUNKS} chunks", chunks.at);
        return Err(ErrorCode::LimitExceeded.because(message));
    }
    Ok(())
}
