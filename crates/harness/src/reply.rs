//! What an implementation answers.

mod finite;

use std::fmt::Display;
use std::ops::Deref;

use conformkit_suite::spelling;
use serde::{Serialize, Serializer};

use crate::exact::{self, Json, Read};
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

/// An implementation's own value that is not JSON is its fault, and is reported as its panic.
fn to_json(value: &impl Serialize) -> Value {
    if let Some(float) = finite::first_non_finite(value) {
        panic!("the reply is not JSON: it has {float}; give such a number as the suite spells it");
    }
    Value::from_serialize(value).unwrap_or_else(|error| panic!("the reply is not JSON: {error}"))
}

/// Members that the protocol does not know are allowed, so a misspelt one would switch off a check.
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
        Answer::Error(Value::object([
            ("code", code.to_string().into()),
            ("message", message.to_string().into()),
        ]))
        .into()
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

    /// Reads a line of the protocol, as its `seq` and either its reply or what it says of a crash.
    #[doc(hidden)]
    pub fn from_wire(line: Json<'_>) -> exact::Result<(u64, Result<Self, String>)> {
        let wire::Root { seq, output, error, unsupported, crashed, diagnostics, extra } =
            wire::Root::read(line)?;
        refuse_slips(&extra, &["diagnostics"])?;
        let answer = match (output, error.flatten(), unsupported.flatten(), crashed.flatten()) {
            (Some(output), None, None, None) => Answer::Output(output),
            (None, Some(error), None, None) => Answer::Error(Value::Object(error)),
            (None, None, Some(reason), None) => Answer::Unsupported(reason),
            (None, None, None, Some(account)) => return Ok((seq, Err(account))),
            _ => {
                return Err(exact::Error::new(
                    "a reply has exactly one of `output`, `error`, `unsupported` and `crashed`",
                ));
            }
        };
        Ok((seq, Ok(Self { answer, diagnostics: diagnostics.flatten().unwrap_or_default() })))
    }

    /// The members of its line in the protocol, without `seq`.
    #[doc(hidden)]
    pub fn into_members(self) -> Map {
        let answer = match self.answer {
            Answer::Output(output) => ("output", output),
            Answer::Error(error) => ("error", error),
            Answer::Unsupported(reason) => ("unsupported", reason.into()),
        };
        let diagnostics = (!self.diagnostics.is_empty())
            .then_some(("diagnostics", Value::Array(self.diagnostics)));
        [answer]
            .into_iter()
            .chain(diagnostics)
            .map(|(name, value)| (name.to_owned(), value))
            .collect()
    }

    /// What is pinned of it, and must agree between runs: all but the wording of an error.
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
        result.map_or_else(|refusal| refusal.into().0, Self::output)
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

impl crate::Hello {
    /// That of an implementation which says nothing about itself.
    #[doc(hidden)]
    pub fn silence() -> &'static Self {
        static SILENCE: std::sync::LazyLock<crate::Hello> =
            std::sync::LazyLock::new(Default::default);
        &SILENCE
    }
}

/// Bytes in an input: a whole file, or one chunk. JSON has them as base64.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bytes(pub Vec<u8>);

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Read for Bytes {
    fn read(json: Json<'_>) -> exact::Result<Self> {
        let decoded = data_encoding::BASE64.decode(json.string()?.as_bytes());
        decoded.map(Self).map_err(|error| exact::Error::new(format!("this is not base64: {error}")))
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        data_encoding::BASE64.encode(&self.0).serialize(serializer)
    }
}
