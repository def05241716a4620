//! The findings of `explore`, as text and as JSON.

use std::iter;
use std::path::Path;

use conformkit_harness::judge::{Failure, abridged, escaped};
use conformkit_suite::{counted, files, odd, visible};

use crate::program::cli::location::DescriptionArgs;
use crate::program::cli::terminal::{BAD, NOTE, shell_line};
use crate::program::tools::append::Target;
use crate::program::tools::archive::{OpenSuite, is_archive};
use crate::program::tools::explore::{Excuse, Explored, Finding, KindTally, Outcome};
use crate::types::exploration as wire;
use crate::{Answer, ErrorCode, Problems, Reply, Value};

/// How many of the last lines of stderr are shown with a failure.
const SHOWN_STDERR_LINES: usize = 3;

/// Formats the findings of one exploration.
pub struct Presenter<'a> {
    pub opened: &'a OpenSuite,
    /// The names of the implementations, in the order of each finding's outcomes.
    pub names: &'a [String],
}

impl Presenter<'_> {
    /// The `finding` as a numbered paragraph for the terminal.
    pub fn text(&self, number: usize, finding: &Finding) -> String {
        let mut text = heading(number, finding);
        text += &format!("  input: {}\n", json(&finding.input));
        for (name, outcome) in self.names.iter().zip(&finding.outcomes) {
            text += &format!("  {} {}\n", visible(name), outcome_in_words(outcome));
        }

        match self.majority(finding) {
            Some(names) => text += &format!("  majority: {}\n", visible(&names.join(", "))),
            None if self.names.len() >= 3 => text += "  majority: none\n",
            None => {}
        }
        text + &self.advice_on_keeping(finding)
    }

    /// The names of the implementations that are the majority, if there is one.
    fn majority(&self, finding: &Finding) -> Option<Vec<String>> {
        let indexes = finding.majority.as_ref()?;
        Some(indexes.iter().map(|&index| self.names[index].clone()).collect())
    }

    /// The lines that say how to keep `finding` as a case. There are none if nothing answered.
    fn advice_on_keeping(&self, finding: &Finding) -> String {
        if let Some(id) = &finding.case_with_input {
            return format!("  keep: the case {} has this input already\n", visible(id));
        }
        if finding.outcomes.iter().all(Result::is_err) {
            return String::new();
        }

        match self.commands_to_keep(finding) {
            Some(lines) => lines.concat(),
            None => "  keep: write the case by hand, as `ask --append` cannot\n".to_owned(),
        }
    }

    /// The lines with the `ask --append` commands that would make a case of `finding`, if any would.
    /// A rejection gets a command of its own if the suite only takes it with a field left out.
    fn commands_to_keep(&self, finding: &Finding) -> Option<Vec<String>> {
        let suite = &self.opened.suite;
        let file = suite.root.join(&*finding.file);
        if is_archive(&self.opened.source) || files::is_generated(&file) {
            return None;
        }
        let target = Target::new(suite, suite.file(&finding.file)?).ok()?;
        let name = format!("explored-{}", &files::digest(json(&finding.input))[..8]);

        let mut lines = Vec::new();
        for reply in finding.outcomes.iter().flatten() {
            let Some(input) = appendable_input(&target, &name, &finding.input, reply) else {
                continue;
            };
            let label =
                if input == finding.input { "keep" } else { "keep, if it is to be rejected" };
            let command = self.append_command(&file, &name, &input);
            lines.push(format!("  {label}: {command} --impl THE-RIGHT-ONE\n"));
        }

        // In reverse order, `keep:` comes before `keep, if`.
        lines.sort_by(|one, other| other.cmp(one));
        lines.dedup();
        (!lines.is_empty()).then_some(lines)
    }

    /// The shell command that appends `input` to `file` as the case `name`. It lacks `--impl`.
    fn append_command(&self, file: &Path, name: &str, input: &Value) -> String {
        let file = file.display().to_string();
        let mut words =
            ["conformkit", "ask", "--append", &file, "--name", name].map(str::to_owned).to_vec();
        words.extend(DescriptionArgs::words_for(&self.opened.suite.description));
        words.extend(["--input".to_owned(), json(input)]);
        shell_line(&words)
    }

    /// The document that `--json` prints.
    pub fn report(&self, explored: &Explored, faults: &Problems, seed: u64) -> wire::Root {
        let entries = explored.findings.iter().map(|finding| self.wire_finding(finding));
        let (findings, set_apart) = entries.partition(|entry| entry.reason.is_none());
        let faults = faults.0.iter().map(|fault| format!("[{}] {}", fault.code, fault.message));
        let kinds = explored.tallies.iter().map(|tally| (tally.name.clone(), wire_tally(tally)));
        wire::Root {
            tries: explored.tallies.iter().map(|tally| tally.tries as u64).sum(),
            findings,
            set_apart,
            faults: faults.collect(),
            kinds: kinds.collect(),
            unexplored: explored.unexplored.clone().into_iter().collect(),
            seed,
            partial: explored.is_interrupted,
        }
    }

    fn wire_finding(&self, finding: &Finding) -> wire::Finding {
        let outcomes = self.names.iter().zip(&finding.outcomes);
        wire::Finding {
            kind: finding.kind.clone(),
            input: finding.input.as_object().cloned().unwrap_or_default(),
            answers: outcomes.map(|(name, outcome)| wire_answer(name, outcome)).collect(),
            majority: self.majority(finding),
            count: finding.count as u64,
            shrunk: finding.is_shrunk,
            file: finding.file.to_string(),
            case: finding.case.clone(),
            reason: finding.excuse.as_ref().map(reason),
        }
    }
}

/// The reason that the JSON report gives for a finding with this `excuse`.
pub fn reason(excuse: &Excuse) -> wire::Reason {
    match excuse {
        Excuse::Known(_) => wire::Reason::Known,
        Excuse::Allowed(_) => wire::Reason::Allowed,
        Excuse::Unsteady => wire::Reason::Unsteady,
    }
}

/// The first line of a finding.
fn heading(number: usize, finding: &Finding) -> String {
    let remark = match (&finding.excuse, &finding.case) {
        (Some(Excuse::Known(id)), _) => {
            format!("; set apart, as a baseline lists {}", visible(id))
        }
        (Some(Excuse::Allowed(id)), _) => {
            format!("; set apart, as {} allows each answer", visible(id))
        }
        (Some(Excuse::Unsteady), _) => {
            "; set apart, as the answers changed when it was asked again".to_owned()
        }
        (None, _) if !finding.is_shrunk => {
            "; the search ended before it was shrunk or asked again".to_owned()
        }
        (None, Some(id)) => format!("; the case {} shows it too", visible(id)),
        (None, None) => String::new(),
    };

    let style = if finding.excuse.is_none() { BAD } else { NOTE };
    let kind = visible(&finding.kind);
    let inputs = counted(finding.count, "input");
    format!("{style}{number}. {kind}{style:#}: {inputs} like this{remark}\n")
}

/// `value` as one line of JSON that is safe to print on a terminal.
fn json(value: &Value) -> String {
    escaped(&odd::as_written(&value.to_string()))
}

fn outcome_in_words(outcome: &Outcome) -> String {
    match outcome {
        Ok(reply) => reply_in_words(reply),
        Err(failure) => failure_in_words(failure),
    }
}

fn reply_in_words(reply: &Reply) -> String {
    let answer = match &reply.answer {
        Answer::Output(output) => format!("gives {}", abridged(&json(output))),
        Answer::Error(error) => format!("rejects it: {}", abridged(&json(error))),
        Answer::Unsupported(reason) => format!("declines: {}", visible(reason)),
    };
    if reply.diagnostics.is_empty() {
        return answer;
    }

    let diagnostics = Value::Array(reply.diagnostics.clone());
    format!("{answer}, with the diagnostics {}", json(&diagnostics))
}

fn failure_in_words(failure: &Failure) -> String {
    if failure.code == ErrorCode::Unsupported {
        return format!("declines: {}", visible(&failure.message));
    }

    let hidden_count = failure.stderr.lines().count().saturating_sub(SHOWN_STDERR_LINES);
    let end_of_stderr = failure.stderr.lines().skip(hidden_count);
    let lines = failure.message.lines().chain(failure.diff.lines()).chain(end_of_stderr);
    let lines: Vec<String> = lines.map(visible).collect();
    format!("[{}] {}", failure.code, lines.join("\n      "))
}

/// The input with which `reply` can be appended to `target`. That is `input` itself if possible.
/// A suite may forbid a field in cases that must be rejected, so a rejection may also lose a field.
fn appendable_input(
    target: &Target<'_>,
    name: &str,
    input: &Value,
    reply: &Reply,
) -> Option<Value> {
    let is_rejected = matches!(reply.answer, Answer::Error(_));
    let smaller_inputs = without_each_field(input).filter(|_| is_rejected);
    let mut candidates = iter::once(input.clone()).chain(smaller_inputs);
    candidates.find(|candidate| target.could_append(name, candidate, reply))
}

/// For each field of `input`, a copy that lacks that field.
fn without_each_field(input: &Value) -> impl Iterator<Item = Value> {
    input.children().map(|(field, _)| {
        let others = input.children().filter(|(name, _)| *name != field);
        Value::object(others.map(|(name, value)| (name, value.clone())))
    })
}

fn wire_tally(tally: &KindTally) -> wire::Tally {
    wire::Tally {
        tries: tally.tries as u64,
        accepted: tally.accepted as u64,
        declined: tally.declined as u64,
        crashed_all: tally.crashed_all as u64,
        partial_checks: tally.has_partial_checks,
    }
}

fn wire_answer(implementation: &str, outcome: &Outcome) -> wire::Answer {
    let mut answer = wire::Answer::new(implementation);
    match outcome {
        Ok(reply) => {
            match &reply.answer {
                Answer::Output(output) => answer.output = Some(output.clone()),
                Answer::Error(error) => answer.error = error.as_object().cloned(),
                Answer::Unsupported(reason) => answer.unsupported = Some(reason.clone()),
            }
            if !reply.diagnostics.is_empty() {
                answer.diagnostics = Some(reply.diagnostics.clone());
            }
        }
        Err(failure) if failure.code == ErrorCode::Unsupported => {
            answer.unsupported = Some(failure.message.clone())
        }
        Err(failure) => {
            let fault = format!("[{}] {}\n{}", failure.code, failure.message, failure.diff);
            answer.fault = Some(fault.trim_end().to_owned());
        }
    }
    answer
}
