//! `judge = "toml"` and `"toml-encoder"`: toml-test's tagged JSON, in which every value is text.

mod tagged;

use conformkit_suite::cases::Case;
use conformkit_suite::config::{Check, Judge};

use crate::judge::{Conversation, Failure, Procedure, Verdict, abridged, differences, output_of};
use crate::{ErrorCode, Problem, Value};

/// The option for an implementation that has only floats.
pub(super) const INT_AS_FLOAT: &str = "int-as-float";
/// Up to here, a float holds every integer.
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// Which way the implementation converts.
#[derive(PartialEq)]
pub(super) enum Toml {
    /// From TOML to tagged JSON.
    Decoder,
    /// From tagged JSON to TOML.
    Encoder,
}

impl Toml {
    /// What an implementation with only floats gives for a wanted value, if that is another.
    fn without_integers(&self, tag: &str, text: &str) -> Option<Value> {
        match (self, tag) {
            (Self::Decoder, "integer") => Some(tagged::new("float", text)),
            (Self::Encoder, "float") => {
                let is_whole =
                    |float: &f64| float.fract() == 0.0 && float.abs() <= MAX_SAFE_INTEGER;
                let whole = text.parse().ok().filter(is_whole)? as i64;
                Some(tagged::new("integer", &whole.to_string()))
            }
            _ => None,
        }
    }
}

impl Procedure for Toml {
    fn output_agreement(&self) -> Option<fn(&Value, &Value) -> bool> {
        (*self == Self::Decoder).then_some(|one, other| {
            let mut other = other.clone();
            tagged::respell_like(one, &mut other);
            *one == other
        })
    }

    fn validate(&self, case: &Case) -> Result<(), Problem> {
        let missing = || ErrorCode::MalformedCase.because("the toml judge needs a `sidecar`");
        case.fields.field("sidecar").map(drop).ok_or_else(missing)
    }

    fn conduct(
        &self,
        case: &Case,
        implementation: &mut dyn Conversation,
    ) -> Result<Verdict, Failure> {
        let mut got = output_of(implementation.ask(&case.steps[0].input)?)?;
        if *self == Self::Encoder {
            got = read_back(&got)?;
        }
        let mut want = case.fields.field("sidecar").cloned().unwrap_or_default();
        if matches!(case.kind.judge(), Some(Judge::BuiltIn(_, options)) if options.iter().any(|it| it == INT_AS_FLOAT))
        {
            tagged::replace_values(&mut want, &|tag, text| self.without_integers(tag, text));
        }
        tagged::respell_like(&want, &mut got);
        Failure::unless_empty(&differences(&Check::default(), &want, Some(&got)))?;
        Ok(Verdict::Passed)
    }
}

/// The tagged JSON of what an encoder printed.
fn read_back(output: &Value) -> Result<Value, Failure> {
    let wrong = |reason: String| Failure::new(ErrorCode::WrongAnswer, abridged(&reason));
    let text = output.as_str().ok_or_else(|| wrong("the output is not text".to_owned()))?;
    let document: toml_edit::DocumentMut =
        text.parse().map_err(|error| wrong(format!("the output is not TOML: {error}")))?;
    Ok(tagged::of_item(document.as_item()))
}
