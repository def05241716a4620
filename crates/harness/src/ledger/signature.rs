//! How a case fails, as far as a baseline or a report tells failures apart.

use std::sync::Arc;

use conformkit_suite::visible;

use crate::judge::Way;

/// How a case fails, or is known to fail. A known failure excuses an observed one only if their
/// signatures match, so that a wrong answer which turns into a crash is noticed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FailureSignature {
    /// Whether the failure is a wrong answer, a crash or the like.
    pub way: Way,
    /// The sorted names of the checks that fail. An empty list stands for all checks.
    pub checks: Arc<[String]>,
}

impl FailureSignature {
    /// The `checks` may be in any order, and may repeat.
    pub fn new(way: Way, mut checks: Vec<String>) -> Self {
        checks.sort();
        checks.dedup();
        Self { way, checks: checks.into() }
    }

    /// The checks that this signature names and `other` does not.
    fn checks_not_in<'a>(&'a self, other: &Self) -> Vec<&'a str> {
        let extra = self.checks.iter().filter(|check| other.checks.binary_search(check).is_err());
        extra.map(String::as_str).collect()
    }

    /// Whether this signature allows the failure of each check that fails in `observed`.
    pub fn covers_checks_of(&self, observed: &Self) -> bool {
        if self.checks.is_empty() {
            return true;
        }
        !observed.checks.is_empty() && observed.checks_not_in(self).is_empty()
    }

    /// Says why this known signature does not excuse the `observed` one, or returns `None` if it does.
    pub(super) fn objection_to(&self, observed: &Self, is_flaky: bool) -> Option<String> {
        if self.way != observed.way && self.way != Way::Any {
            let now = observed.way.noun();
            let known = self.way.noun();
            return Some(format!("this is {now}, and the baseline knows it as {known}"));
        }

        if !self.covers_checks_of(observed) {
            let failing = if observed.checks.is_empty() {
                "every check".to_owned()
            } else {
                visible(&observed.checks_not_in(self).join(", "))
            };
            let known = visible(&self.checks.join(", "));
            return Some(format!("{failing} fails, and the baseline knows only of {known}"));
        }

        // A check of a flaky case may hold in one run and fail in the next.
        let mended = self.checks_not_in(observed);
        if !mended.is_empty() && !is_flaky {
            let mended = visible(&mended.join(", "));
            return Some(format!("{mended} no longer fails, and the baseline lists it"));
        }
        None
    }

    /// What an update records in place of this known signature. That is the `observed` signature,
    /// except that a flaky case keeps every check that has ever failed.
    pub(super) fn updated(&self, observed: Self, is_flaky: bool) -> Self {
        if !is_flaky {
            return observed;
        }

        let way = if self.way == Way::Any { Way::Any } else { observed.way };
        let may_all_fail = self.checks.is_empty() || observed.checks.is_empty();
        let checks =
            if may_all_fail { Vec::new() } else { [&*self.checks, &*observed.checks].concat() };
        Self::new(way, checks)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signature(way: Way, checks: &str) -> FailureSignature {
        FailureSignature::new(way, checks.split_whitespace().map(str::to_owned).collect())
    }

    fn wrong(checks: &str) -> FailureSignature {
        signature(Way::Wrong, checks)
    }

    #[test]
    fn a_list_of_checks_excuses_exactly_those() {
        for (known, observed, objection) in [
            ("/b /a", "/a /b", None),
            ("", "/a", None),
            ("", "", None),
            ("/a", "/a /b", Some("/b fails, and the baseline knows only of /a")),
            ("/a", "/b", Some("/b fails, and the baseline knows only of /a")),
            ("/a", "", Some("every check fails, and the baseline knows only of /a")),
            ("/a /b", "/a", Some("/b no longer fails, and the baseline lists it")),
        ] {
            assert_eq!(wrong(known).objection_to(&wrong(observed), false).as_deref(), objection);
        }
    }

    #[test]
    fn only_the_way_any_excuses_another_way() {
        let crash = signature(Way::Crash, "");
        let objection = wrong("").objection_to(&crash, true).unwrap();
        assert_eq!(objection, "this is a crash, and the baseline knows it as a wrong answer");
        assert_eq!(signature(Way::Any, "").objection_to(&crash, false), None);
    }

    #[test]
    fn a_flaky_case_gathers_the_checks_that_have_failed() {
        assert_eq!(wrong("/a /b").objection_to(&wrong("/a"), true), None);
        assert_eq!(wrong("/a").updated(wrong("/b"), true), wrong("/a /b"));
        assert_eq!(wrong("").updated(wrong("/b"), true), wrong(""));
        assert_eq!(signature(Way::Any, "").updated(wrong(""), true).way, Way::Any);
        assert_eq!(wrong("/a").updated(wrong("/b"), false), wrong("/b"));
    }
}
