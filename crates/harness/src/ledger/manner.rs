//! How a case fails, as far as a baseline or a report tells failures apart.

use std::sync::Arc;

use conformkit_suite::visible;

use crate::judge::Way;

/// How a case fails, or is known to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Manner {
    /// Whether it is a wrong answer, a crash or the like.
    pub way: Way,
    /// The sorted names of the checks that fail. With none, all of them may.
    pub checks: Arc<[String]>,
}

impl Manner {
    /// The `checks` may be in any order, and may repeat.
    pub fn new(way: Way, mut checks: Vec<String>) -> Self {
        checks.sort();
        checks.dedup();
        Self { way, checks: checks.into() }
    }

    fn checks_beyond<'a>(&'a self, other: &Self) -> Vec<&'a str> {
        let beyond = self.checks.iter().filter(|check| other.checks.binary_search(check).is_err());
        beyond.map(String::as_str).collect()
    }

    /// Whether each check that fails in `found` is one that may fail in this.
    pub fn covers_checks_of(&self, found: &Self) -> bool {
        self.checks.is_empty() || !found.checks.is_empty() && found.checks_beyond(self).is_empty()
    }

    /// Says how `found` differs from this known manner, unless this excuses it. One run does not
    /// show all that may fail in a case that `is_flaky`.
    pub(super) fn objection_to(&self, found: &Self, is_flaky: bool) -> Option<String> {
        let listed = |checks: Vec<&str>| visible(&checks.join(", "));
        let new = found.checks_beyond(self);
        let mended = self.checks_beyond(found);
        if self.way != found.way && self.way != Way::Any {
            let (known, found) = (self.way.noun(), found.way.noun());
            Some(format!("this is {found}, and the baseline knows it as {known}"))
        } else if !self.covers_checks_of(found) {
            let new = if new.is_empty() { "every check".to_owned() } else { listed(new) };
            let known = listed(self.checks.iter().map(String::as_str).collect());
            Some(format!("{new} fails, and the baseline knows only of {known}"))
        } else if !mended.is_empty() && !is_flaky {
            Some(format!("{} no longer fails, and the baseline lists it", listed(mended)))
        } else {
            None
        }
    }

    /// What an update makes of this known manner, given what was `found`.
    pub(super) fn updated(&self, found: Self, is_flaky: bool) -> Self {
        if !is_flaky {
            return found;
        }
        let way = if self.way == Way::Any { Way::Any } else { found.way };
        let may_all_fail = self.checks.is_empty() || found.checks.is_empty();
        let checks =
            if may_all_fail { Vec::new() } else { [&*self.checks, &*found.checks].concat() };
        Self::new(way, checks)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrong(checks: &str) -> Manner {
        Manner::new(Way::Wrong, checks.split_whitespace().map(str::to_owned).collect())
    }

    #[test]
    fn a_list_of_checks_excuses_exactly_those() {
        let is_excused = |known, found| wrong(known).objection_to(&wrong(found), false).is_none();
        assert!(is_excused("/b /a", "/a /b") && is_excused("", "/a") && is_excused("", ""));
        assert!(!is_excused("/a", "/a /b") && !is_excused("/a", "/b") && !is_excused("/a", ""));
        assert!(!is_excused("/a /b", "/a"));
    }

    #[test]
    fn a_flaky_case_gathers_the_checks_that_have_failed() {
        assert_eq!(wrong("/a /b").objection_to(&wrong("/a"), true), None);
        assert_eq!(wrong("/a").updated(wrong("/b"), true), wrong("/a /b"));
        assert_eq!(wrong("").updated(wrong("/b"), true), wrong(""));
    }
}
