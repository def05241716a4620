//! A file that is named like a part of a case, and that no case uses, is a lost part of one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{FileSummary, Suite, discovery};
use crate::config::{Completion, Include, Kind};
use crate::patterns::{self, Patterns, Reach};
use crate::{ErrorCode, Problem};

/// What `if_present` includes and sidecars could name in a suite, and what they did.
struct Companions<'a> {
    suite: &'a Suite,
    included: BTreeSet<&'a str>,
    /// All files that have a use.
    used: BTreeSet<String>,
}

impl Suite {
    /// A problem for each such file, given what all fixture files have included.
    pub(super) fn files_never_used(&self, read: &BTreeMap<Arc<str>, FileSummary>) -> Vec<Problem> {
        let mut includes = Vec::new();
        for kind in &self.config.kinds {
            for step in &kind.completion {
                if let Completion::Include(include @ Include { if_present: true, .. }) = step {
                    includes.push((kind, include));
                }
            }
        }
        let unread_sidecars = self.unread_sidecars();
        if includes.is_empty() && unread_sidecars.is_empty() {
            return Vec::new();
        }

        let companions = Companions::of(self, read);
        let mut problems = Vec::new();
        for (kind, include) in includes {
            match companions.never_included(kind, include) {
                Ok(found) => problems.extend(found),
                Err(problem) => problems.push(problem),
            }
        }
        for (path, (kind, owner)) in unread_sidecars {
            if !companions.has_a_use(kind, &path) {
                let message = format!(
                    "it is named like an expectation of {owner}, whose table has no `sidecar`"
                );
                problems.push(self.lost_companion(&path, message));
            }
        }
        problems
    }

    /// The files that one table would take for the sidecars of the files of another, which has
    /// none. Each comes with that other table, and with its file.
    fn unread_sidecars(&self) -> BTreeMap<String, (&Kind, &str)> {
        let mut found = BTreeMap::new();
        for file in &self.files {
            let mut own = self.kinds_of(file);
            let Some(bare) = own
                .find(|kind| kind.format.properties().is_bytes && kind.format.sidecar().is_none())
            else {
                continue;
            };
            for path in self.config.kinds.iter().filter_map(|other| other.sidecar_of(&file.path)) {
                if self.root.join(&path).is_file() {
                    found.insert(path, (&**bare, &*file.path));
                }
            }
        }
        found
    }

    fn lost_companion(&self, path: &str, message: String) -> Problem {
        ErrorCode::MistypedFixture.because(message).in_file(self.root.join(path))
    }
}

impl<'a> Companions<'a> {
    fn of(suite: &'a Suite, read: &'a BTreeMap<Arc<str>, FileSummary>) -> Self {
        let included = read.values().flat_map(|summary| &summary.included).map(String::as_str);
        let mut used = suite.support_files().unwrap_or_default();
        for file in &suite.files {
            used.insert(file.path.to_string());
            used.extend(suite.kinds_of(file).filter_map(|kind| kind.sidecar_of(&file.path)));
        }
        Self { suite, included: included.collect(), used }
    }

    fn has_a_use(&self, kind: &Kind, path: &str) -> bool {
        let suite = self.suite;
        self.used.contains(path)
            || self.included.contains(path)
            || suite.config.exclude.covers(path)
            || kind.files.exclude.covers(path)
            || discovery::is_own_file(&suite.root, path, suite.keeps_own_manifest())
    }

    /// Patterns for the files that `include` could name.
    fn places_of(&self, kind: &Kind, include: &Include) -> Result<Patterns, Problem> {
        let mut texts: BTreeSet<String> = kind.patterns_of(&include.file).into_iter().collect();
        // A template that is only a hole could name any file. The files that it did name tell more.
        if texts.remove("?*") {
            texts.extend(self.included.iter().filter_map(|path| {
                let (folder, name) = path.rsplit_once('/')?;
                let (_, extension) = name.rsplit_once('.')?;
                Some(format!("{}/*.{}", patterns::literal(folder), patterns::literal(extension)))
            }));
        }
        let texts: Vec<String> = texts.into_iter().collect();
        Patterns::new(&texts)
    }

    fn never_included(&self, kind: &Kind, include: &Include) -> Result<Vec<Problem>, Problem> {
        let suite = self.suite;
        let places = self.places_of(kind, include)?;
        let found =
            patterns::search(&suite.root, &places, Reach::Everywhere, &[&suite.config.exclude])?;
        let mut problems: Vec<Problem> =
            found.dead_links.iter().map(|link| patterns::dead_link(link)).collect();
        for met in found.files {
            let path = met.path.as_str();
            let is_meant = places.matches(path)
                || discovery::corrections(path, &places).iter().any(|meant| places.matches(meant));
            if is_meant && !met.is_in_tool_folder && !self.has_a_use(kind, path) {
                let message = format!(
                    "it is named like the files that give {}, and no case includes it",
                    include.at
                );
                problems.push(suite.lost_companion(path, message));
            }
        }
        Ok(problems)
    }
}
