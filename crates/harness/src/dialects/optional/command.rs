//! `judge = [COMMAND...]`: a program of the suite's own conducts each case.

use std::time::Duration;

use conformkit_suite::cases::Case;
use conformkit_suite::config::Judge;
use conformkit_suite::limits::MAX_REPLY_BYTES;
use conformkit_suite::odd;
use conformkit_suite::process::{Helper, Running};

use crate::judge::{Conversation, Failure, Procedure, Verdict, abridged};
use crate::{Answer, ErrorCode, Problem, Value};

/// How long the judge may think before each line.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long it gets to leave a case that has ended without it.
const TIME_TO_GIVE_UP: Duration = Duration::from_secs(1);
const MAX_QUESTIONS: usize = 1000;

pub(super) struct External;

/// One line from a judge. `schema/judge.schema.json` describes it.
enum Line {
    Ask(Value),
    Verdict(Verdict),
}

/// The work of one judge's process on one case.
struct Hearing<'a> {
    judge: &'a Helper,
    running: Running,
    case: &'a Case,
}

impl Procedure for External {
    fn conduct(
        &self,
        case: &Case,
        implementation: &mut dyn Conversation,
    ) -> Result<Verdict, Failure> {
        let Some(Judge::Command(judge)) = case.kind.judge() else {
            return Err(Failure::new(ErrorCode::CommandFailed, "the judge is no command"));
        };
        let running = judge.take(None).map_err(failure_of)?;
        Hearing { judge, running, case }.hold(implementation)
    }
}

fn failure_of(problem: Problem) -> Failure {
    // What the judge wrote to stderr follows the first line, and must stay out of reports.
    let (message, stderr) = problem.message.split_once('\n').unwrap_or((&problem.message, ""));
    Failure { stderr: stderr.to_owned(), ..Failure::new(problem.code, message) }
}

impl Hearing<'_> {
    fn hold(mut self, implementation: &mut dyn Conversation) -> Result<Verdict, Failure> {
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
            let fields = input.as_object().into_iter().flat_map(Clone::clone).collect();
            let reply = implementation.ask(&fields).and_then(|reply| match &reply.answer {
                Answer::Unsupported(why) => {
                    Err(Failure::new(ErrorCode::Unsupported, abridged(why)))
                }
                _ => Ok(reply),
            });
            match reply {
                Ok(reply) => self.send(&Value::Object(reply.into_members())),
                Err(failure) => return Err(self.give_up(failure)),
            }
        }
        Err(self.broken(format!("asked more than the limit of {MAX_QUESTIONS} questions")))
    }

    fn send(&mut self, message: &Value) {
        let line = format!("{}\n", odd::as_written(&message.to_string()));
        self.running.process.send(line.into_bytes());
    }

    fn broken(&mut self, reason: impl std::fmt::Display) -> Failure {
        let stderr = self.running.process.stderr();
        Failure { stderr, ..failure_of(self.judge.failed(reason)) }
    }

    fn next_line(&mut self) -> Result<Line, Failure> {
        let bytes = self.judge.read_line(&mut self.running, PATIENCE, MAX_REPLY_BYTES);
        self.parse(&bytes.map_err(failure_of)?).map_err(|reason| self.broken(reason))
    }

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
        // A line too many would otherwise become the verdict on the next case.
        if self.judge.is_persistent() && line.get("id") != Some(&self.case.id.as_str().into()) {
            return Err("is `persistent`, so its verdict must have the `id` of the case".to_owned());
        }
        Ok(Line::Verdict(verdict))
    }

    fn conclude(mut self, verdict: Verdict, asked: usize) -> Result<Verdict, Failure> {
        let has_failed = matches!(verdict, Verdict::Failed(_));
        if asked == 0 && !has_failed {
            return Err(self.broken("gave a verdict without asking the implementation anything"));
        }
        // A judge for one case may well exit with an error when that case has failed.
        if self.judge.is_persistent() || !has_failed {
            self.judge.give_back(self.running, &self.case.id).map_err(failure_of)?;
        }
        Ok(verdict)
    }

    /// Ends the case with the implementation's `failure`, in which the judge has no say. A
    /// persistent judge is told, and is kept if it goes on to a verdict.
    fn give_up(mut self, failure: Failure) -> Failure {
        if self.judge.is_persistent() {
            let member =
                if failure.code == ErrorCode::Unsupported { "unsupported" } else { "crashed" };
            self.send(&Value::object([(member, failure.message.as_str().into())]));
            let line = self.running.process.read_line(TIME_TO_GIVE_UP, MAX_REPLY_BYTES);
            if line.is_ok_and(|line| matches!(self.parse(&line), Ok(Line::Verdict(_)))) {
                // This fails only for a judge that is not persistent.
                let _ = self.judge.give_back(self.running, &self.case.id);
            }
        }
        failure
    }
}
