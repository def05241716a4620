//! `judge = "toml"` and `"toml-encoder"`: the procedures for the toml-test suite.
//!
//! The suite writes a TOML document as *tagged JSON*, in which each scalar is an object such as
//! `{"type": "integer", "value": "1"}`. A case's sidecar file holds the expected document.

mod tagged;

use conformkit_suite::cases::Case;
use conformkit_suite::config::{Check, Judge};

use crate::judge::{Conversation, Failure, Procedure, Verdict, abridged, differences, output_of};
use crate::{ErrorCode, Problem, Value};

/// The judge's option for an implementation whose only numbers are floats.
pub(super) const INT_AS_FLOAT: &str = "int-as-float";
/// 2^53 - 1. Up to this size, an `f64` holds every integer exactly.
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
    /// What an implementation with only floats gives in place of the wanted value with this `tag` and
    /// `text`. Returns `None` if it gives that value unchanged.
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
        match self {
            Self::Decoder => Some(mean_the_same),
            Self::Encoder => None,
        }
    }

    fn validate(&self, case: &Case) -> Result<(), Problem> {
        if case.fields.field("sidecar").is_none() {
            return Err(ErrorCode::MalformedCase.because("the toml judge needs a `sidecar`"));
        }
        Ok(())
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
        if has_option(case, INT_AS_FLOAT) {
            tagged::replace_values(&mut want, &|tag, text| self.without_integers(tag, text));
        }

        tagged::respell_like(&want, &mut got);
        Failure::unless_empty(&differences(&Check::default(), &want, Some(&got)))?;
        Ok(Verdict::Passed)
    }
}

fn has_option(case: &Case, name: &str) -> bool {
    let Some(Judge::BuiltIn(_, options)) = case.kind.judge() else { return false };
    options.iter().any(|option| option == name)
}

/// Whether two documents in tagged JSON differ at most in the spelling of their values.
fn mean_the_same(left: &Value, right: &Value) -> bool {
    let mut right = right.clone();
    tagged::respell_like(left, &mut right);
    *left == right
}

/// Parses the TOML that an encoder printed, and returns it as tagged JSON.
fn read_back(output: &Value) -> Result<Value, Failure> {
    let wrong = |reason: String| Failure::new(ErrorCode::WrongAnswer, abridged(&reason));
    let text = output.as_str().ok_or_else(|| wrong("the output is not text".to_owned()))?;
    let document: toml_edit::DocumentMut =
        text.parse().map_err(|error| wrong(format!("the output is not TOML: {error}")))?;
    Ok(tagged::of_item(document.as_item()))
}
