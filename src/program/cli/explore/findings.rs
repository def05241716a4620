//! The findings of `explore`, as text and as JSON.

use conformkit_suite::{counted, files, odd, visible};

use crate::program::cli::location::DescriptionArgs;
use crate::program::cli::terminal::{BAD, NOTE, shell_line};
use crate::program::tools::append::Target;
use crate::program::tools::archive::{OpenSuite, is_archive};
use crate::program::tools::explore::{Excuse, Explored, Finding, KindTally, Outcome};
use crate::types::exploration as wire;
use crate::{Answer, ErrorCode, Problems, Value};
use conformkit_harness::judge::{abridged, escaped};

pub struct Presenter<'a> {
    pub opened: &'a OpenSuite,
    /// Those of the implementations.
    pub names: &'a [String],
}

pub fn reason(excuse: &Excuse) -> wire::Reason {
    match excuse {
        Excuse::Known(_) => wire::Reason::Known,
        Excuse::Allowed(_) => wire::Reason::Allowed,
        Excuse::Unsteady => wire::Reason::Unsteady,
    }
}

fn json(value: &Value) -> String {
    escaped(&odd::as_written(&value.to_string()))
}

fn in_words(outcome: &Outcome) -> String {
    match outcome {
        Ok(reply) => {
            let answer = match &reply.answer {
                Answer::Output(output) => format!("gives {}", abridged(&json(output))),
                Answer::Error(error) => format!("rejects it: {}", abridged(&json(error))),
                Answer::Unsupported(reason) => format!("declines: {}", visible(reason)),
            };
            let diagnostics = Value::Array(reply.diagnostics.clone());
            if reply.diagnostics.is_empty() {
                answer
            } else {
                format!("{answer}, with the diagnostics {}", json(&diagnostics))
            }
        }
        Err(failure) if failure.code == ErrorCode::Unsupported => {
            format!("declines: {}", visible(&failure.message))
        }
        Err(failure) => {
            let details = failure
                .diff
                .lines()
                .chain(failure.stderr.lines().rev().take(3).collect::<Vec<_>>().into_iter().rev());
            let lines = failure.message.lines().chain(details).map(visible);
            format!("[{}] {}", failure.code, Vec::from_iter(lines).join("\n      "))
        }
    }
}

impl Presenter<'_> {
    pub fn text(&self, number: usize, finding: &Finding) -> String {
        let about = match (&finding.excuse, &finding.case) {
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
        let mut text = format!(
            "{style}{number}. {}{style:#}: {} like this{about}\n",
            visible(&finding.kind),
            counted(finding.count, "input")
        );
        text += &format!("  input: {}\n", json(&finding.input));
        for (name, outcome) in self.names.iter().zip(&finding.outcomes) {
            text += &format!("  {} {}\n", visible(name), in_words(outcome));
        }
        match self.majority(finding) {
            Some(names) => text += &format!("  majority: {}\n", visible(&names.join(", "))),
            None if self.names.len() >= 3 => text += "  majority: none\n",
            None => {}
        }
        let by_hand = "  keep: write the case by hand, as `ask --append` cannot\n";
        if let Some(id) = &finding.case_with_input {
            text += &format!("  keep: the case {} has this input already\n", visible(id));
        } else if finding.outcomes.iter().any(Result::is_ok) {
            text += &self.commands_to_keep(finding).map_or(by_hand.to_owned(), |all| all.concat());
        }
        text
    }

    fn majority(&self, finding: &Finding) -> Option<Vec<String>> {
        Some(finding.majority.as_ref()?.iter().map(|index| self.names[*index].clone()).collect())
    }

    /// A command for each input with which some answer could become a case. There are two if a
    /// case that must be rejected may not have one of the fields.
    fn commands_to_keep(&self, finding: &Finding) -> Option<Vec<String>> {
        let suite = &self.opened.suite;
        let file = suite.root.join(&*finding.file);
        if is_archive(&self.opened.source) || files::is_generated(&file) {
            return None;
        }
        let target = Target::new(suite, suite.file(&finding.file)?).ok()?;
        let name = format!("explored-{}", &files::digest(json(&finding.input))[..8]);
        let mut commands = Vec::new();
        for reply in finding.outcomes.iter().flatten() {
            let is_rejected = matches!(reply.answer, Answer::Error(_));
            let smaller = without_each_field(&finding.input).filter(|_| is_rejected);
            let mut inputs = [finding.input.clone()].into_iter().chain(smaller);
            let Some(input) = inputs.find(|input| target.could_append(&name, input, reply)) else {
                continue;
            };
            let file = file.display().to_string();
            let mut words = ["conformkit", "ask", "--append", &file, "--name", &name]
                .map(str::to_owned)
                .to_vec();
            words.extend(DescriptionArgs::words_for(&suite.description));
            words.extend(["--input".to_owned(), json(&input)]);
            let lead =
                if input == finding.input { "keep" } else { "keep, if it is to be rejected" };
            commands.push(format!("  {lead}: {} --impl THE-RIGHT-ONE\n", shell_line(&words)));
        }
        // In reverse order, `keep:` comes before `keep, if`.
        commands.sort_by(|one, other| other.cmp(one));
        commands.dedup();
        Some(commands).filter(|commands| !commands.is_empty())
    }

    pub fn report(&self, explored: &Explored, faults: &Problems, seed: u64) -> wire::Root {
        let entries = explored.findings.iter().map(|finding| self.entry(finding));
        let (findings, set_apart) = entries.partition(|entry| entry.reason.is_none());
        wire::Root {
            tries: explored.tallies.iter().map(|tally| tally.tries as u64).sum(),
            findings,
            set_apart,
            faults: faults
                .0
                .iter()
                .map(|fault| format!("[{}] {}", fault.code, fault.message))
                .collect(),
            kinds: explored.tallies.iter().map(|it| (it.name.clone(), tally(it))).collect(),
            unexplored: explored.unexplored.clone().into_iter().collect(),
            seed,
            partial: explored.is_interrupted,
        }
    }

    fn entry(&self, finding: &Finding) -> wire::Finding {
        wire::Finding {
            kind: finding.kind.clone(),
            input: finding.input.as_object().cloned().unwrap_or_default(),
            answers: self
                .names
                .iter()
                .zip(&finding.outcomes)
                .map(|(name, it)| answer(name, it))
                .collect(),
            majority: self.majority(finding),
            count: finding.count as u64,
            shrunk: finding.is_shrunk,
            file: finding.file.to_string(),
            case: finding.case.clone(),
            reason: finding.excuse.as_ref().map(reason),
        }
    }
}

fn without_each_field(input: &Value) -> impl Iterator<Item = Value> {
    input.children().map(|(field, _)| {
        let others = input.children().filter(|(name, _)| *name != field);
        Value::object(others.map(|(name, value)| (name, value.clone())))
    })
}

fn tally(own: &KindTally) -> wire::Tally {
    let [tries, accepted, declined, crashed_all] =
        [own.tries, own.accepted, own.declined, own.crashed_all].map(|it| it as u64);
    wire::Tally { tries, accepted, declined, crashed_all, partial_checks: own.has_partial_checks }
}

fn answer(implementation: &str, outcome: &Outcome) -> wire::Answer {
    let mut answer = wire::Answer::new(implementation);
    match outcome {
        Ok(reply) => {
            match &reply.answer {
                Answer::Output(output) => answer.output = Some(output.clone()),
                Answer::Error(error) => answer.error = error.as_object().cloned(),
                Answer::Unsupported(reason) => answer.unsupported = Some(reason.clone()),
            }
            answer.diagnostics = Some(reply.diagnostics.clone()).filter(|all| !all.is_empty());
        }
        Err(failure) if failure.code == ErrorCode::Unsupported => {
            answer.unsupported = Some(failure.message.clone())
        }
        Err(failure) => {
            answer.fault = Some(
                format!("[{}] {}\n{}", failure.code, failure.message, failure.diff)
                    .trim_end()
                    .to_owned(),
            )
        }
    }
    answer
}
