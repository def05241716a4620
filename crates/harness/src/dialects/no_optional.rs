//! Stands in for the judges that need the feature `suites`, when that is off.

use conformkit_suite::config::Judge;

use crate::judge::Procedure;

/// Without the feature, no optional judge is known.
pub(super) fn procedure(_: &Judge) -> Option<&'static dyn Procedure> {
    None
}
