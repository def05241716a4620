//! `judge = [COMMAND...]`: a program of the suite's own conducts each case.

use std::time::{Duration, Instant};

use conformkit_suite::cases::Case;
use conformkit_suite::config::Judge;
use conformkit_suite::limits::MAX_REPLY_BYTES;
use conformkit_suite::odd;

use crate::judge::{Conversation, Failure, Procedure, Verdict, abridged};
use crate::process::{Audience, Process, Silence, is_interrupted};
use crate::{Answer, ErrorCode, Value};

/// How long the judge may think before each line.
const PATIENCE: Duration = Duration::from_secs(60);
const TIME_TO_END: Duration = Duration::from_secs(10);
const MAX_QUESTIONS: usize = 1000;

pub(super) struct External;

fn broken(reason: impl std::fmt::Display) -> Failure {
    Failure::new(ErrorCode::CommandFailed, format!("the judge {reason}"))
}

fn stopped() -> Failure {
    Failure::new(ErrorCode::Interrupted, "the run was stopped")
}

impl External {
    fn converse(
        judge: &mut Process,
        case: &Case,
        implementation: &mut dyn Conversation,
    ) -> Result<Verdict, Failure> {
        let opening = Value::object([
            ("kind", (*case.origin.kind_name).into()),
            ("input", case.steps[0].input.to_value()),
            ("case", case.fields.to_value()),
        ]);
        judge.send(format!("{}\n", odd::as_written(&opening.to_string())).into_bytes());
        for asked in 0..=MAX_QUESTIONS {
            let line = next_line(judge)?;
            let text = |name| line.get(name).map(Value::to_text).unwrap_or_default().into_owned();
            match (line.get("ask"), text("verdict").as_str()) {
                (Some(Value::Object(input)), "") => {
                    let reply = implementation.ask(&input.clone().into_iter().collect())?;
                    if let Answer::Unsupported(reason) = &reply.answer {
                        return Err(Failure::new(ErrorCode::Unsupported, abridged(reason)));
                    }
                    judge.send(format!("{}\n", Value::Object(reply.into_members())).into_bytes());
                }
                (None, "passed" | "recorded") if asked == 0 => {
                    return Err(broken(
                        "gave a verdict without asking the implementation anything",
                    ));
                }
                (None, "passed") => return Ok(Verdict::Passed),
                (None, "recorded") => {
                    return Ok(Verdict::Recorded(line.get("answer").cloned().unwrap_or_default()));
                }
                (None, "failed") => {
                    return Err(Failure::new(ErrorCode::WrongAnswer, text("message")));
                }
                _ => {
                    return Err(broken(format!(
                        "printed neither an `ask` nor a `verdict`: {}",
                        abridged(&line.to_string())
                    )));
                }
            }
        }
        Err(broken(format!("asked more than the limit of {MAX_QUESTIONS} questions")))
    }
}

fn next_line(judge: &mut Process) -> Result<Value, Failure> {
    let line = judge.read_line(PATIENCE, MAX_REPLY_BYTES).map_err(|silence| match silence {
        Silence::Interrupted => stopped(),
        Silence::TooLong => {
            broken(format!("printed a line past the limit of {} MiB", MAX_REPLY_BYTES >> 20))
        }
        Silence::TimedOut => broken("did not finish a line in time; is it flushing?"),
        Silence::Ended => broken("ended without a verdict"),
    })?;
    odd::parse_reply(&String::from_utf8_lossy(&line), |json| json.to_value())
        .map_err(|error| broken(format!("did not print JSON: {error}")))
}

/// Lets a judge end that has given its verdict. That counts only if it ends well.
fn await_end(judge: &mut Process) -> Result<(), Failure> {
    let deadline = Instant::now() + TIME_TO_END;
    let surplus = judge.read_rest(deadline, MAX_REPLY_BYTES);
    match judge.status_by(deadline) {
        Some(_) if surplus.is_ok_and(|rest| !rest.trim_ascii().is_empty()) => {
            Err(broken("printed more after its verdict, which must be its last line"))
        }
        Some(status) if status.success() => Ok(()),
        Some(status) => Err(broken(format!("gave its verdict, and then failed ({status})"))),
        None if is_interrupted() => Err(stopped()),
        None => Err(broken("gave its verdict, and did not end when its input did")),
    }
}

impl Procedure for External {
    fn conduct(
        &self,
        case: &Case,
        implementation: &mut dyn Conversation,
    ) -> Result<Verdict, Failure> {
        let Some(Judge::Command(command)) = case.kind.judge() else {
            return Err(broken("is no command"));
        };
        let mut judge = Process::spawn(command.to_process(), Audience::Nobody)
            .map_err(|error| broken(format!("cannot start: {error}")))?;
        let verdict = Self::converse(&mut judge, case, implementation);
        judge.close_input();
        let verdict = verdict.and_then(|verdict| await_end(&mut judge).map(|()| verdict));
        // One that failed may have a folder to clear away too.
        judge.status_by(Instant::now() + Duration::from_secs(1));
        verdict.map_err(|failure| {
            if failure.code == ErrorCode::CommandFailed {
                Failure { stderr: judge.stderr(), ..failure }
            } else {
                failure
            }
        })
    }
}
