//! What an implementation answers, and how an answer is read from the protocol and written to it.

mod finite;

use std::fmt::Display;
use std::sync::LazyLock;

use conformkit_suite::spelling;
use serde::Serialize;

use crate::exact::{self, Json, Read};
use crate::types::hello::Root as Hello;
use crate::types::reply as wire;
use crate::{Map, Value};

/// An implementation's answer to one request.
///
/// ```
/// # use conformkit_harness as conformkit;
/// use conformkit::Reply;
///
/// fn parse(text: &str) -> Reply {
///     match text.parse::<u8>() {
///         Ok(number) => Reply::output(number),
///         Err(error) => Reply::error("not-a-byte", error),
///     }
/// }
/// assert_eq!(parse("7"), Reply::from("7".parse::<u8>()));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// The answer itself.
    #[doc(hidden)]
    pub answer: Answer,
    /// Warnings or soft failures.
    #[doc(hidden)]
    pub diagnostics: Vec<Value>,
}

/// The kinds of answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// The input is accepted, with this result.
    Output(Value),
    /// The input is rejected. The object usually has `code` and `message`.
    Error(Value),
    /// The implementation cannot answer, for this reason.
    Unsupported(String),
}

/// Converts a value that the implementation gave. Panics if JSON cannot hold the value. That is the
/// implementation's fault, and a panic is counted against it.
fn to_json(value: &impl Serialize) -> Value {
    if let Some(float) = finite::first_non_finite(value) {
        panic!("the reply is not JSON: it has {float}; give such a number as the suite spells it");
    }
    Value::from_serialize(value).unwrap_or_else(|error| panic!("the reply is not JSON: {error}"))
}

/// Fails if the name of one of the `unknown` members looks like a misspelling of a `known` name. The
/// protocol allows unknown members, so a misspelt one would otherwise switch off a check silently.
pub fn refuse_slips(unknown: &Map, known: &[&str]) -> exact::Result<()> {
    for name in unknown.keys() {
        if let Some(meant) = known.iter().find(|meant| spelling::is_slip(name, meant)) {
            return Err(exact::Error::new(format!("it has `{name}`; is `{meant}` meant?")));
        }
    }
    Ok(())
}

impl Reply {
    /// Accepts the input.
    ///
    /// # Panics
    /// If `output` cannot be written as JSON, as NaN and the infinities cannot.
    pub fn output(output: impl Serialize) -> Self {
        Answer::Output(to_json(&output)).into()
    }

    /// Rejects the input, with a code that cases can expect.
    pub fn error(code: impl Display, message: impl Display) -> Self {
        let members = [("code", code.to_string().into()), ("message", message.to_string().into())];
        Answer::Error(Value::object(members)).into()
    }

    /// Rejects the input, with no code.
    pub fn rejected(message: impl Display) -> Self {
        Answer::Error(Value::object([("message", message.to_string().into())])).into()
    }

    /// Declines to answer. The case does not pass.
    pub fn unsupported(reason: impl Display) -> Self {
        Answer::Unsupported(reason.to_string()).into()
    }

    /// Adds diagnostics: codes, or objects.
    ///
    /// # Panics
    /// If one cannot be written as JSON.
    pub fn with_diagnostics(
        mut self,
        diagnostics: impl IntoIterator<Item = impl Serialize>,
    ) -> Self {
        self.diagnostics.extend(diagnostics.into_iter().map(|diagnostic| to_json(&diagnostic)));
        self
    }

    /// Reads one line of the protocol. Returns its `seq`, with either the reply or, if the adapter
    /// caught a crash, the adapter's description of that crash.
    #[doc(hidden)]
    pub fn from_wire(line: Json<'_>) -> exact::Result<(u64, Result<Self, String>)> {
        let wire::Root { seq, output, error, unsupported, crashed, diagnostics, extra } =
            wire::Root::read(line)?;
        refuse_slips(&extra, &["diagnostics"])?;

        // Each of these but `output` may be null, which means the same as leaving it out.
        let answer = match (output, error.flatten(), unsupported.flatten(), crashed.flatten()) {
            (Some(output), None, None, None) => Answer::Output(output),
            (None, Some(error), None, None) => Answer::Error(Value::Object(error)),
            (None, None, Some(reason), None) => Answer::Unsupported(reason),
            (None, None, None, Some(crash)) => return Ok((seq, Err(crash))),
            _ => {
                return Err(exact::Error::new(
                    "a reply has exactly one of `output`, `error`, `unsupported` and `crashed`",
                ));
            }
        };
        Ok((seq, Ok(Self { answer, diagnostics: diagnostics.flatten().unwrap_or_default() })))
    }

    /// The members of this reply's line in the protocol, without `seq`.
    #[doc(hidden)]
    pub fn into_members(self) -> Map {
        let (name, answer) = match self.answer {
            Answer::Output(output) => ("output", output),
            Answer::Error(error) => ("error", error),
            Answer::Unsupported(reason) => ("unsupported", reason.into()),
        };

        let mut members = Map::default();
        members.insert(name.to_owned(), answer);
        if !self.diagnostics.is_empty() {
            members.insert("diagnostics".to_owned(), Value::Array(self.diagnostics));
        }
        members
    }

    /// The part of the reply that is pinned, and on which runs must agree. That is all of it except
    /// the wording of an error.
    #[doc(hidden)]
    pub fn essence(&self) -> Value {
        let mut essence = self.clone();
        if let Answer::Error(Value::Object(error)) = &mut essence.answer {
            error.shift_remove("message");
        }
        Value::Object(essence.into_members())
    }
}

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Self {
        Self { answer, diagnostics: Vec::new() }
    }
}

impl<T: Serialize, E: Into<Refusal>> From<Result<T, E>> for Reply {
    fn from(result: Result<T, E>) -> Self {
        match result {
            Ok(output) => Self::output(output),
            Err(refusal) => refusal.into().0,
        }
    }
}

/// Why an implementation gives no output. With `?`, any error that can be printed becomes a rejection.
///
/// ```
/// # use conformkit_harness as conformkit;
/// use conformkit::{Refusal, Reply};
///
/// fn half(text: &str) -> Result<u8, Refusal> {
///     match text.parse::<u8>()? {
///         number if number % 2 == 1 => Err(Refusal::error("odd", "it has no half")),
///         number => Ok(number / 2),
///     }
/// }
/// assert_eq!(Reply::from(half("7")), Reply::error("odd", "it has no half"));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal(Reply);

impl Refusal {
    /// Rejects the input, with a code that cases can expect.
    pub fn error(code: impl Display, message: impl Display) -> Self {
        Self(Reply::error(code, message))
    }

    /// Declines to answer. The case does not pass.
    pub fn unsupported(reason: impl Display) -> Self {
        Self(Reply::unsupported(reason))
    }
}

/// Rejects the input, with no code.
impl<E: Display> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(Reply::rejected(error))
    }
}

impl Hello {
    /// The hello of an implementation that says nothing about itself.
    #[doc(hidden)]
    pub fn silence() -> &'static Self {
        static SILENCE: LazyLock<Hello> = LazyLock::new(Default::default);
        &SILENCE
    }
}
