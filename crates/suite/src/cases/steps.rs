//! Turns the fields of a completed case into its steps: what is sent, and what is wanted.

use super::expectation::{self, Expectation};
use super::scenario::Scenario;
use super::{Case, Expect, Extraction, Step, Want, follow_up_label, labels};
use crate::config::{self, Checks, Input, Judging, Kind};
use crate::exact::Value;
use crate::fates::{Claim, Source, Traced, is_empty_container};
use crate::limits::MAX_CHUNKS;
use crate::template::CaseLocation;
use crate::{ErrorCode, Fields, Held, Pointer, Problem};

/// Roughly what the copy of a step costs in memory, if it shares its values.
const STEP_BYTES: usize = 512;

/// A field that a rewrite has removed from a case, because it could not parse the field's text.
pub(super) struct RemovedField<'a> {
    pub field: &'a Pointer,
    /// Where that text came from.
    pub source: Source,
}

/// A further step that is written inside a case, and is read much like a case.
struct FollowUp {
    written: Value,
    source: Source,
}

/// The work of making the steps of one case.
pub(super) struct StepMaker<'m, 'a> {
    extraction: &'m mut Extraction<'a>,
    kind: &'a Kind,
    location: CaseLocation<'m>,
    case: &'m mut Case,
    /// Whether some answer could fail one of the steps so far.
    asserts_something: bool,
    /// The problem for the first wanted value that a rewrite has removed.
    lost_want: Option<Problem>,
    /// The problem for the first step that must be rejected, and has no input.
    missing_input: Option<Problem>,
}

impl<'m, 'a> StepMaker<'m, 'a> {
    pub(super) fn new(
        extraction: &'m mut Extraction<'a>,
        location: CaseLocation<'m>,
        case: &'m mut Case,
    ) -> Self {
        let kind: &'a Kind = extraction.kind;
        Self {
            extraction,
            kind,
            location,
            case,
            asserts_something: false,
            lost_want: None,
            missing_input: None,
        }
    }

    /// Gives the case its steps. Fails if the case is malformed. If it only lacks an input or an
    /// expectation, that problem is returned as `Ok(Some(..))`, to become its
    /// [`omission`](super::Extracted::omission).
    pub(super) fn make_steps(
        mut self,
        fields: &mut Traced,
        removed: &[RemovedField<'_>],
    ) -> Result<Option<Problem>, Problem> {
        match (&self.kind.judging, self.kind.format.vocabulary()) {
            (Judging::Checks(checks), _) => {
                self.add_checked_steps(checks, fields, removed)?;
                return self.omission(checks);
            }
            (Judging::Assertions(assertions), Some(vocabulary)) => {
                self.claim_other_uses(fields, removed)?;
                let scenario = Scenario {
                    fields,
                    is_skipped: self.case.is_skipped,
                    document: self.location.document,
                    assertions,
                    vocabulary,
                    fates: self.extraction.file_state.fates,
                    copies: &mut self.extraction.file_state.copies,
                };
                self.case.steps = scenario.into_steps()?;
            }
            (Judging::Judge(..) | Judging::Assertions(_), _) => {
                self.add_judged_step(fields, removed)?;
            }
        }
        Ok(None)
    }

    /// `claim`, or `Skipped` if the case is skipped, since nothing of it is then sent or compared.
    fn unless_skipped(&self, claim: Claim) -> Claim {
        if self.case.is_skipped { Claim::Skipped } else { claim }
    }

    /// Adds the one step of a case that has a judge. It has no wants, as the judge reads the
    /// fields.
    fn add_judged_step(
        &mut self,
        fields: &mut Traced,
        removed: &[RemovedField<'_>],
    ) -> Result<(), Problem> {
        self.claim_other_uses(fields, removed)?;
        let claim = self.unless_skipped(Claim::Judged);
        for field in self.kind.judged() {
            fields.claim(field, claim, self.extraction.file_state.fates);
        }

        let input = self.take_input(fields)?;
        self.case.steps.push(Step::new(input, Expect::Unstated, Vec::new()));
        Ok(())
    }

    /// Adds a step for the case itself, and then one for each follow-up. A follow-up may have
    /// follow-ups of its own, which come right after it.
    fn add_checked_steps(
        &mut self,
        checks: &Checks,
        fields: &mut Traced,
        removed: &[RemovedField<'_>],
    ) -> Result<(), Problem> {
        self.add_checked_step(checks, fields, removed, 0)?;

        let mut pending = self.follow_ups_last_first(checks, fields)?;
        let mut number = 1;
        while let Some(FollowUp { written, source }) = pending.pop() {
            let mut follow_up = Traced::of(written, &source, self.extraction.file_state.fates)?;
            let removed = self.extraction.rewrite(&mut follow_up, self.location)?;
            self.add_checked_step(checks, &mut follow_up, &removed, number)?;
            pending.extend(self.follow_ups_last_first(checks, &follow_up)?);
            number += 1;
        }
        Ok(())
    }

    /// What the case lacks to be judged, now that it has all of its steps. Fails if it has lost a
    /// want. A case that is skipped, or whose answer is only recorded, needs nothing.
    fn omission(self, checks: &Checks) -> Result<Option<Problem>, Problem> {
        let is_only_recorded = checks.record.is_some()
            && self.case.steps.iter().all(|step| step.expect == Expect::Unstated);
        if self.case.is_skipped || is_only_recorded {
            Ok(None)
        } else if let Some(problem) = self.lost_want {
            Err(problem)
        } else if let Some(problem) = self.missing_input {
            Ok(Some(problem))
        } else if !self.asserts_something && checks.record.is_none() {
            Ok(Some(ErrorCode::AssertsNothing.because("it asserts nothing")))
        } else {
            Ok(None)
        }
    }

    /// Adds the step with this `number`, which is made from the `fields` of the case or a
    /// follow-up.
    fn add_checked_step(
        &mut self,
        checks: &Checks,
        fields: &mut Traced,
        removed: &[RemovedField<'_>],
        number: usize,
    ) -> Result<(), Problem> {
        let expectation = Expectation::new(checks, fields);
        let fates = &mut *self.extraction.file_state.fates;
        expectation.claim_wanted_fields(checks, fields, self.case.is_skipped, fates);
        self.claim_other_uses(fields, removed)?;
        if self.lost_want.is_none() {
            self.lost_want = removed
                .iter()
                .find_map(|removed| expectation.lost_want(checks, fields, removed.field));
        }

        let input = self.take_input(fields)?;
        if expectation.expect == Expect::Reject && self.missing_input.is_none() {
            self.missing_input = expectation::missing_input(self.kind, &input);
        }

        let may_move = self.extraction.may_move_fields;
        let wants =
            expectation.take_wants(fields, may_move, &mut self.extraction.file_state.copies)?;
        self.asserts_something |= expectation.is_stated || !wants.iter().all(Want::is_vacuous);

        let label = follow_up_label(number);
        self.push_step(Step { input, expect: expectation.expect, wants, label })
    }

    /// Claims the fields that have another use than being sent or compared. Fails if a filter would
    /// misread one of them.
    fn claim_other_uses(
        &mut self,
        fields: &Traced,
        removed: &[RemovedField<'_>],
    ) -> Result<(), Problem> {
        self.claim_filtered_fields(fields);

        let kind = self.kind;
        let fates = &mut *self.extraction.file_state.fates;
        labels::claim_in_case(fields, fates);
        for unchecked in &kind.unchecked {
            if unchecked.when.as_ref().is_none_or(|filter| filter.matches(fields)) {
                fields.claim(&unchecked.at, Claim::Unchecked, fates);
            }
        }
        for field in &kind.nested_fields {
            fields.claim_blanks_on_the_way(field, fates);
        }

        // A removed expectation is dealt with by `lost_want`. Removed input is reported as unused,
        // unless it was empty.
        for RemovedField { field, source } in removed {
            let is_input = kind.sending.listed().iter().any(|sent| sent.overlaps(field));
            if !is_input && kind.expectations().any(|expectation| expectation.overlaps(field)) {
                fates.claim(source, Claim::Rewrite);
            }
        }
        refuse_misread_flags(kind, fields)
    }

    /// Claims the fields that filters such as `fails` and `skip` compare.
    fn claim_filtered_fields(&mut self, fields: &Traced) {
        let fates = &mut *self.extraction.file_state.fates;
        let is_follow_up = !self.case.steps.is_empty();
        for filtered in &self.kind.filtered {
            // Only a whole case can be skipped, so in a follow-up that filter's field has no use.
            if is_follow_up && filtered.is_only_read_by(Claim::Skip) {
                continue;
            }
            if let Some((value, source)) = fields.locate(&filtered.field, fates) {
                filtered.claim(value, &source, self.case.is_skipped, fates);
            }
        }
    }

    /// Claims the input, and takes it out of `fields`. Fails if it could not be sent.
    fn take_input(&mut self, fields: &mut Traced) -> Result<Fields, Problem> {
        let kind = self.kind;
        let sends_the_rest = matches!(kind.sending.input, Input::Rest);
        let claim =
            self.unless_skipped(if sends_the_rest { Claim::EnvelopeInput } else { Claim::Input });
        let may_move = self.extraction.may_move_fields;
        let file_state = &mut self.extraction.file_state;

        let mut input = if sends_the_rest {
            fields.extract(|name| kind.is_envelope_input(name), claim, file_state.fates)
        } else {
            Fields::default()
        };
        for listed in kind.sending.listed() {
            fields.claim(listed, claim, file_state.fates);
            for field in fields.expand(listed).iter() {
                if let Some(value) = fields.take(field, may_move, &mut file_state.copies)? {
                    input.add_lists_like(fields, field);
                    input.set(field, value);
                }
            }
        }

        refuse_unsendable(kind, &input)?;
        Ok(input)
    }

    /// Adds `step` to the case or, if `runs` names a list in its input, a step for each item of
    /// that.
    fn push_step(&mut self, step: Step) -> Result<(), Problem> {
        let kind = self.kind;
        if let Some(list) = &kind.sending.runs_from
            && let Some(items) = step.input.get(list).and_then(Value::as_array)
        {
            let items = items.to_vec();
            return self.push_step_for_each_item(step, list, items);
        }
        self.case.steps.push(step);
        Ok(())
    }

    /// Adds a copy of `step` for each of the `items`, with that item in place of the whole `list`.
    fn push_step_for_each_item(
        &mut self,
        mut step: Step,
        list: &Pointer,
        items: Vec<Value>,
    ) -> Result<(), Problem> {
        if items.is_empty() {
            let message = format!("{list} is empty, so the case would never be sent");
            return Err(ErrorCode::MalformedCase.because(message));
        }

        // The copies share all of their values but the item.
        step.input.set(list, Held::Own(Value::Null));
        step.input.share_all();
        for want in &mut step.wants {
            want.value.share();
        }

        let copies = &mut self.extraction.file_state.copies;
        for item in items {
            let mut copy = step.clone();
            copies.count_bytes(STEP_BYTES)?;
            // Putting the item into a shared field copies that field.
            if let Some(field_with_list) = list.field().and_then(|name| copy.input.held_mut(name)) {
                copies.count_shared(field_with_list)?;
            }

            let comma = if copy.label.is_empty() { "" } else { ", " };
            copy.label += &format!("{comma}with {item} for {list}");
            copy.input.set(list, Held::Own(item));
            self.case.steps.push(copy);
        }
        Ok(())
    }

    /// The follow-ups that are written in `fields`, in reverse order, so that they can be popped.
    fn follow_ups_last_first(
        &mut self,
        checks: &Checks,
        fields: &Traced,
    ) -> Result<Vec<FollowUp>, Problem> {
        let file_state = &mut self.extraction.file_state;
        let Some(field) = &checks.steps else { return Ok(Vec::new()) };
        let Some((written, source)) = fields.locate(field, file_state.fates) else {
            return Ok(Vec::new());
        };
        file_state.copies.count(written)?;

        let Some(items) = written.as_array() else {
            return Ok(vec![FollowUp { written: written.clone(), source }]);
        };
        if is_empty_container(written) {
            file_state.fates.claim(&source, Claim::Blank);
        }
        let sources = file_state.fates.children(written, &source);
        let follow_ups = items
            .iter()
            .zip(sources)
            .map(|(item, source)| FollowUp { written: item.clone(), source });
        Ok(follow_ups.rev().collect())
    }
}

/// Fails if a filter of `kind` would read a field against its author's intent. For example,
/// `skip = "@.skip"` asks whether the member exists, and so also holds for `"skip": false`.
fn refuse_misread_flags(kind: &Kind, fields: &Fields) -> Result<(), Problem> {
    // A wanted output is no flag: it may well be false, and a filter may well ask if there is one.
    let is_wanted_output = |field: &Pointer| {
        kind.comparisons()
            .iter()
            .any(|check| check.from == config::Source::Output && field.is_within(&check.want))
    };
    let value_of_flag = |field: &Pointer| {
        let value = fields.get(field)?;
        if is_wanted_output(field) { None } else { Some(value) }
    };

    for (key, filter) in kind.filters() {
        filter.refuse_misread(key, value_of_flag)?;
    }
    Ok(())
}

/// Fails if the table's `runs` or `chunks` could not be applied to `input`.
fn refuse_unsendable(kind: &Kind, input: &Fields) -> Result<(), Problem> {
    let mut added_names = kind.sending.runs.iter().flat_map(|run| run.keys());
    if let Some(name) = added_names.find(|name| input.field(name).is_some()) {
        let message = format!("`runs` would replace its own `{name}`");
        return Err(ErrorCode::MalformedCase.because(message));
    }

    let Some(chunks) = &kind.sending.chunks else { return Ok(()) };
    let Some(text) = input.get(&chunks.at).and_then(Value::as_str) else {
        let message = format!("{} must be input, and text, to be split into chunks", chunks.at);
        return Err(ErrorCode::MalformedCase.because(message));
    };
    if chunks.sizes.iter().any(|size| text.len() / size.get() > MAX_CHUNKS) {
        let message =
            format!("{} splits into more than the limit of {MAX_CHUNKS} chunks", chunks.at);
        return Err(ErrorCode::LimitExceeded.because(message));
    }
    Ok(())
}
