//! The judges that need more crates, and so the feature `suites`.

mod command;
mod mdbase;

use conformkit_suite::config::Judge;

use crate::judge::Procedure;

/// The procedure of `judge`, if it is mdbase or a command.
pub(super) fn procedure(judge: &Judge) -> Option<&'static dyn Procedure> {
    match judge {
        Judge::BuiltIn(name, _) if name == "mdbase" => Some(&mdbase::Mdbase),
        Judge::BuiltIn(..) => None,
        Judge::Command(_) => Some(&command::CommandJudge),
    }
}
