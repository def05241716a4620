//! All that is particular to one suite: the built-in judges, and judges that a suite brings.
//!
//! A judge is a [`Procedure`], for cases that a config's checks cannot describe. [`procedure`]
//! finds the one for a kind, and [`conduct`] runs it.

#[cfg_attr(not(feature = "suites"), path = "dialects/no_optional.rs")]
mod optional;
pub mod regelrecht;
mod toml;

use conformkit_suite::cases::Case;
use conformkit_suite::config::{Judge, Kind};
use conformkit_suite::scan::Inspector;

use crate::judge::{ByChecks, Conversation, Failure, Procedure, Verdict};
use crate::{ErrorCode, Problem};

/// The inspector that makes a scan report each kind and case that no procedure could judge.
pub struct Dialects;

impl Inspector for Dialects {
    fn check_kind(&self, kind: &Kind) -> Result<(), Problem> {
        procedure(kind)?;
        let Some(Judge::BuiltIn(name, options)) = kind.judge() else { return Ok(()) };

        let is_known = |option: &str| name.starts_with("toml") && option == toml::INT_AS_FLOAT;
        match options.iter().find(|option| !is_known(option)) {
            Some(option) => Err(ErrorCode::UnusableConfig
                .because(format!("the judge \"{name}\" has no option \"{option}\""))),
            None => Ok(()),
        }
    }

    fn case(&self, case: &Case) -> Result<(), Problem> {
        procedure(&case.kind)?.validate(case)
    }
}

/// The procedure that conducts the cases of `kind`. Fails if the kind names an unknown judge.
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

/// Puts `case` to `implementation` by the procedure of its kind, and returns the verdict.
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
