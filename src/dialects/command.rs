//! `judge = [COMMAND...]`: a program of the suite's own conducts each case.

use std::time::{Duration, Instant};

use conformkit_suite::cases::Case;
use conformkit_suite::config::Judge;
use conformkit_suite::limits::MAX_REPLY_BYTES;
use conformkit_suite::odd;

use crate::judge::{Conversation, Failure, Procedure, Verdict, abridged};
use crate::process::{Audience, Output, Process, is_interrupted};
use crate::{Answer, ErrorCode, Value};

/// How long the judge may think before each line.
const PATIENCE: Duration = Duration::from_secs(60);
const MAX_QUESTIONS: usize = 1000;

pub(super) struct External;

fn broken(reason: impl std::fmt::Display) -> Failure {
    Failure::new(ErrorCode::CommandFailed, format!("the judge {reason}"))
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
        let mut received = Vec::new();
        for asked in 0..=MAX_QUESTIONS {
            let line = next_line(judge, &mut received)?;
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

fn next_line(judge: &mut Process, received: &mut Vec<u8>) -> Result<Value, Failure> {
    let (deadline, mut searched) = (Instant::now() + PATIENCE, 0);
    loop {
        if let Some(length) = received[searched..].iter().position(|byte| *byte == b'\n') {
            let line: Vec<u8> = received.drain(..=searched + length).collect();
            return odd::parse_reply(&String::from_utf8_lossy(&line), |json| json.to_value())
                .map_err(|error| broken(format!("did not print JSON: {error}")));
        }
        searched = received.len();
        match judge.read() {
            _ if is_interrupted() => {
                return Err(Failure::new(ErrorCode::Interrupted, "the run was stopped"));
            }
            _ if searched > MAX_REPLY_BYTES => {
                return Err(broken(format!(
                    "printed a line past the limit of {} MiB",
                    MAX_REPLY_BYTES >> 20
                )));
            }
            _ if Instant::now() > deadline => {
                return Err(broken("did not finish a line in time; is it flushing?"));
            }
            Output::Bytes(bytes) => received.extend(bytes),
            Output::Quiet => {}
            Output::Ended => return Err(broken("ended without a verdict")),
        }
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
        let mut verdict = Self::converse(&mut judge, case, implementation);
        // It may have a folder to clear away.
        judge.close_input();
        let status = judge.status_by(Instant::now() + Duration::from_secs(1));
        if let (Ok(_), Some(status)) = (&verdict, status.filter(|status| !status.success())) {
            verdict = Err(broken(format!("gave its verdict, and then failed ({status})")));
        }
        verdict.map_err(|failure| {
            if failure.code == ErrorCode::CommandFailed {
                Failure { stderr: judge.stderr(), ..failure }
            } else {
                failure
            }
        })
    }
}
