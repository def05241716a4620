//! `judge = [COMMAND...]`: a program that comes with the suite conducts each case.
//!
//! The judge is sent the case as a line of JSON. It then prints either an `ask`, which is put to the
//! implementation and whose reply is sent back, or a `verdict`, which ends the case.

use std::time::Duration;

use conformkit_suite::cases::Case;
use conformkit_suite::config::Judge;
use conformkit_suite::limits::MAX_REPLY_BYTES;
use conformkit_suite::odd;
use conformkit_suite::process::{Helper, Running};

use crate::judge::{Conversation, Failure, Procedure, Verdict, abridged};
use crate::{Answer, ErrorCode, Problem, Reply, Value};

/// How long the judge may take to print each line.
const LINE_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the judge may take to print its verdict, once it is told that the implementation failed.
const ABANDON_TIMEOUT: Duration = Duration::from_secs(1);
/// How many inputs the judge may ask about in one case, so that a judge in a loop ends.
const MAX_QUESTIONS: usize = 1000;

pub(super) struct CommandJudge;

/// One line from a judge. `schema/judge.schema.json` describes it.
enum Line {
    /// An input to put to the implementation.
    Ask(Value),
    Verdict(Verdict),
}

/// The exchange with one judge's process about one case.
struct Session<'a> {
    /// The judge's command, which also keeps a persistent judge's idle processes.
    judge: &'a Helper,
    /// The process that was taken from `judge`. It is ended unless it is given back.
    running: Running,
    case: &'a Case,
}

impl Procedure for CommandJudge {
    fn conduct(
        &self,
        case: &Case,
        implementation: &mut dyn Conversation,
    ) -> Result<Verdict, Failure> {
        let Some(Judge::Command(judge)) = case.kind.judge() else {
            return Err(Failure::new(ErrorCode::CommandFailed, "the judge is no command"));
        };
        let running = judge.take(None).map_err(failure_of)?;
        Session { judge, running, case }.run(implementation)
    }
}

/// Puts the judge's `input` to the implementation. If that declines, the case fails as unsupported.
fn ask(implementation: &mut dyn Conversation, input: &Value) -> Result<Reply, Failure> {
    let fields = input.as_object().into_iter().flat_map(Clone::clone).collect();
    let reply = implementation.ask(&fields)?;
    if let Answer::Unsupported(reason) = &reply.answer {
        return Err(Failure::unsupported(reason));
    }
    Ok(reply)
}

/// Turns a problem with the judge's process into the failure of a case.
fn failure_of(problem: Problem) -> Failure {
    // What the judge wrote to stderr follows the first line, and must stay out of reports.
    let (message, stderr) = problem.message.split_once('\n').unwrap_or((&problem.message, ""));
    Failure { stderr: stderr.to_owned(), ..Failure::new(problem.code, message) }
}

impl Session<'_> {
    fn run(mut self, implementation: &mut dyn Conversation) -> Result<Verdict, Failure> {
        let case = self.case;
        self.send(&Value::object([
            ("id", case.id.as_str().into()),
            ("kind", (*case.origin.kind_name).into()),
            ("input", case.steps[0].input.to_value()),
            ("case", case.fields.to_value()),
        ]));

        for asked in 0..=MAX_QUESTIONS {
            let input = match self.next_line()? {
                Line::Ask(input) => input,
                Line::Verdict(verdict) => return self.conclude(verdict, asked),
            };
            match ask(implementation, &input) {
                Ok(reply) => self.send(&Value::Object(reply.into_members())),
                Err(failure) => return Err(self.abandon(failure)),
            }
        }
        Err(self.broken(format!("asked more than the limit of {MAX_QUESTIONS} questions")))
    }

    fn send(&mut self, message: &Value) {
        let line = format!("{}\n", odd::as_written(&message.to_string()));
        self.running.process.send(line.into_bytes());
    }

    /// The failure of a case whose judge broke the protocol, for this `reason`.
    fn broken(&mut self, reason: impl std::fmt::Display) -> Failure {
        let stderr = self.running.process.stderr();
        Failure { stderr, ..failure_of(self.judge.failed(reason)) }
    }

    fn next_line(&mut self) -> Result<Line, Failure> {
        let bytes = self.judge.read_line(&mut self.running, LINE_TIMEOUT, MAX_REPLY_BYTES);
        self.parse(&bytes.map_err(failure_of)?).map_err(|reason| self.broken(reason))
    }

    /// Reads one line of the judge. An error completes a sentence about the judge.
    fn parse(&self, bytes: &[u8]) -> Result<Line, String> {
        let line = odd::parse_reply(&String::from_utf8_lossy(bytes), |json| json.to_value())
            .map_err(|error| format!("did not print JSON: {error}"))?;
        let text = |name: &str| line.get(name).map(Value::to_text).unwrap_or_default();

        let verdict = match (line.get("ask"), &*text("verdict")) {
            (Some(input @ Value::Object(_)), "") => return Ok(Line::Ask(input.clone())),
            (None, "passed") => Verdict::Passed,
            (None, "recorded") => {
                Verdict::Recorded(line.get("answer").cloned().unwrap_or_default())
            }
            (None, "failed") => Failure::new(ErrorCode::WrongAnswer, text("message")).into(),
            _ => {
                let line = abridged(&line.to_string());
                return Err(format!(
                    "printed neither an `ask` nor a `verdict` of passed, failed or recorded: {line}"
                ));
            }
        };

        // Without the id, a line too many would become the verdict on the next case.
        if self.judge.is_persistent() && line.get("id") != Some(&self.case.id.as_str().into()) {
            return Err("is `persistent`, so its verdict must have the `id` of the case".to_owned());
        }
        Ok(Line::Verdict(verdict))
    }

    /// Ends the case with the judge's `verdict`, which came after it had `asked` so many questions.
    fn conclude(mut self, verdict: Verdict, asked: usize) -> Result<Verdict, Failure> {
        let has_failed = matches!(verdict, Verdict::Failed(_));
        if asked == 0 && !has_failed {
            return Err(self.broken("gave a verdict without asking the implementation anything"));
        }

        // Giving back a judge that is not persistent checks its exit status. That is left out after a
        // failed case, for which such a judge may well exit with an error.
        if self.judge.is_persistent() || !has_failed {
            self.judge.give_back(self.running, &self.case.id).map_err(failure_of)?;
        }
        Ok(verdict)
    }

    /// Ends the case with the implementation's `failure`, in which the judge has no say. A
    /// persistent judge is told, and is kept if it goes on to a verdict.
    fn abandon(mut self, failure: Failure) -> Failure {
        if !self.judge.is_persistent() {
            return failure;
        }

        let member = if failure.code == ErrorCode::Unsupported { "unsupported" } else { "crashed" };
        self.send(&Value::object([(member, failure.message.as_str().into())]));

        let line = self.running.process.read_line(ABANDON_TIMEOUT, MAX_REPLY_BYTES);
        if line.is_ok_and(|line| matches!(self.parse(&line), Ok(Line::Verdict(_)))) {
            // Giving back a persistent judge cannot fail.
            let _ = self.judge.give_back(self.running, &self.case.id);
        }
        failure
    }
}
