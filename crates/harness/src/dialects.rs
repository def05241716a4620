//! All that is particular to one suite: the built-in judges, and judges that a suite brings.

#[cfg_attr(not(feature = "suites"), path = "dialects/no_optional.rs")]
mod optional;
pub mod regelrecht;
mod toml;

use conformkit_suite::cases::Case;
use conformkit_suite::config::{Judge, Kind};
use conformkit_suite::scan::Inspector;

use crate::judge::{ByChecks, Conversation, Failure, Procedure, Verdict};
use crate::{ErrorCode, Problem};

/// Makes a scan find the kinds and cases that no procedure could judge.
pub struct Dialects;

impl Inspector for Dialects {
    fn kind(&self, kind: &Kind) -> Result<(), Problem> {
        procedure(kind)?;
        let Some(Judge::BuiltIn(name, options)) = kind.judge() else { return Ok(()) };
        match options.iter().find(|it| !name.starts_with("toml") || *it != toml::INT_AS_FLOAT) {
            Some(option) => Err(ErrorCode::UnusableConfig
                .because(format!("the judge \"{name}\" has no option \"{option}\""))),
            None => Ok(()),
        }
    }

    fn case(&self, case: &Case) -> Result<(), Problem> {
        procedure(&case.kind)?.validate(case)
    }
}

/// How the cases of `kind` are conducted.
pub fn procedure(kind: &Kind) -> Result<&'static dyn Procedure, Problem> {
    match kind.judge() {
        None => Ok(&ByChecks),
        Some(Judge::BuiltIn(name, _)) if name == "toml" => Ok(&toml::Toml::Decoder),
        Some(Judge::BuiltIn(name, _)) if name == "toml-encoder" => Ok(&toml::Toml::Encoder),
        Some(judge) => optional::procedure(judge).ok_or_else(|| {
            ErrorCode::UnusableConfig.because(
                "a `judge` is \"toml\", \"toml-encoder\" or, with conformkit's feature `suites`, \"mdbase\" or a list of words",
            )
        }),
    }
}

/// The verdict on `case`.
pub fn conduct(case: &Case, implementation: &mut dyn Conversation) -> Verdict {
    if case.is_skipped {
        return Verdict::Skipped;
    }
    let verdict = match procedure(&case.kind) {
        Ok(procedure) => procedure.conduct(case, implementation),
        Err(problem) => Err(Failure::new(problem.code, problem.message)),
    };
    verdict.unwrap_or_else(Verdict::from)
}
