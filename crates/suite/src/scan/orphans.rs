//! Finds orphans: files that are named like the included file or the sidecar of a case, and that no
//! case uses. An orphan is probably an expectation that a misspelt name has cut off from its case.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{FileSummary, Suite, discovery, misnamed};
use crate::config::{Completion, Include, Kind};
use crate::patterns::{self, Patterns, Reach};
use crate::{ErrorCode, Problem};

/// The file pattern that comes of a template which is nothing but one hole.
const ANY_FILE: &str = "?*";

/// The fixture file that a sidecar would belong to, and the table that reads that file.
struct Owner<'a> {
    kind: &'a Kind,
    path: &'a str,
}

impl Suite {
    /// A problem for each orphan. `summaries` must cover every fixture file of the suite.
    pub(super) fn orphaned_files(
        &self,
        summaries: &BTreeMap<Arc<str>, FileSummary>,
    ) -> Vec<Problem> {
        let optional_includes = self.optional_includes();
        let unread_sidecars = self.unread_sidecars();
        if optional_includes.is_empty() && unread_sidecars.is_empty() {
            return Vec::new();
        }

        let used_files = UsedFiles::new(self, summaries);
        let mut problems = Vec::new();
        for (kind, include) in optional_includes {
            match used_files.never_included(kind, include) {
                Ok(orphans) => problems.extend(orphans),
                Err(problem) => problems.push(problem),
            }
        }
        for (path, owner) in unread_sidecars {
            if !used_files.has_a_use(owner.kind, &path) {
                let message = format!(
                    "it is named like an expectation of {}, whose table has no `sidecar`",
                    owner.path
                );
                problems.push(self.orphan_problem(&path, message));
            }
        }
        problems
    }

    /// Each include that has `if_present`, with its table. Only these can miss a file in silence.
    fn optional_includes(&self) -> Vec<(&Kind, &Include)> {
        let mut includes = Vec::new();
        for kind in &self.config.kinds {
            for completion in &kind.completion {
                if let Completion::Include(include @ Include { if_present: true, .. }) = completion
                {
                    includes.push((&**kind, include));
                }
            }
        }
        includes
    }

    /// The files that would be sidecars by the rule of one table, while their owner is read by a
    /// table that has no sidecars. An example is `invalid/a.json` beside `invalid/a.toml`, where
    /// only the table for `valid/` has `sidecar = "json"`.
    fn unread_sidecars(&self) -> BTreeMap<String, Owner<'_>> {
        let lacks_sidecars = |kind: &&Arc<Kind>| {
            kind.format.properties().is_bytes && kind.format.sidecar().is_none()
        };

        let mut sidecars = BTreeMap::new();
        for file in &self.files {
            let Some(kind) = self.kinds_of(file).find(lacks_sidecars) else { continue };
            for path in self.config.kinds.iter().filter_map(|table| table.sidecar_of(&file.path)) {
                if self.root.join(&path).is_file() {
                    sidecars.insert(path, Owner { kind, path: &file.path });
                }
            }
        }
        sidecars
    }

    fn orphan_problem(&self, path: &str, message: String) -> Problem {
        ErrorCode::MistypedFixture.because(message).in_file(self.root.join(path))
    }
}

/// The files of a suite that have a use, and so are not orphans.
struct UsedFiles<'a> {
    suite: &'a Suite,
    /// The files that some case includes.
    included: BTreeSet<&'a str>,
    /// The fixture files, their sidecars and the support files.
    configured: BTreeSet<String>,
}

impl<'a> UsedFiles<'a> {
    fn new(suite: &'a Suite, summaries: &'a BTreeMap<Arc<str>, FileSummary>) -> Self {
        let included =
            summaries.values().flat_map(|summary| &summary.included).map(String::as_str).collect();

        let mut configured = suite.support_files().unwrap_or_default();
        for file in &suite.files {
            configured.insert(file.path.to_string());
            configured.extend(suite.kinds_of(file).filter_map(|kind| kind.sidecar_of(&file.path)));
        }
        Self { suite, included, configured }
    }

    /// Whether the file at `path` is used, is excluded by the config or by `kind`, or is
    /// conformkit's.
    fn has_a_use(&self, kind: &Kind, path: &str) -> bool {
        let suite = self.suite;
        self.configured.contains(path)
            || self.included.contains(path)
            || suite.config.exclude.covers(path)
            || kind.files.exclude.covers(path)
            || discovery::is_own_file(&suite.root, path, suite.keeps_own_manifest())
    }

    /// Patterns for the files that `include` could name.
    fn patterns_of(&self, kind: &Kind, include: &Include) -> Result<Patterns, Problem> {
        let mut texts: BTreeSet<String> = kind.patterns_of(&include.file).into_iter().collect();
        // A bare hole could name any file, so look only beside the files that were included.
        if texts.remove(ANY_FILE) {
            texts.extend(self.included.iter().filter_map(|path| pattern_for_siblings(path)));
        }
        let texts: Vec<String> = texts.into_iter().collect();
        Patterns::new(&texts)
    }

    /// A problem for each file that `include` could name, or nearly, and that has no use.
    fn never_included(&self, kind: &Kind, include: &Include) -> Result<Vec<Problem>, Problem> {
        let suite = self.suite;
        let includable = self.patterns_of(kind, include)?;
        let exclusions = [&suite.config.exclude];
        let nearby = patterns::search(&suite.root, &includable, Reach::Everywhere, &exclusions)?;

        let mut problems: Vec<Problem> =
            nearby.dead_links.iter().map(|link| patterns::dead_link(link)).collect();
        for file in nearby.files {
            let path = file.path.as_str();
            let is_named_alike = includable.matches(path)
                || misnamed::corrections(path, &includable)
                    .iter()
                    .any(|meant| includable.matches(meant));
            if is_named_alike && !file.is_in_tool_folder && !self.has_a_use(kind, path) {
                let message = format!(
                    "it is named like the files that give {}, and no case includes it",
                    include.at
                );
                problems.push(suite.orphan_problem(path, message));
            }
        }
        Ok(problems)
    }
}

/// The pattern for the files with the same folder and extension as `path`, if it has both.
fn pattern_for_siblings(path: &str) -> Option<String> {
    let (folder, name) = path.rsplit_once('/')?;
    let (_, extension) = name.rsplit_once('.')?;
    Some(format!("{}/*.{}", patterns::literal(folder), patterns::literal(extension)))
}
