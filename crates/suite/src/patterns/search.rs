//! Walks the folders that patterns lead through.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::litter::{is_litter, is_tool_folder};
use super::{Exclusions, Patterns, WILDCARDS, has_unlimited_depth};
use crate::{ErrorCode, Problem, files};

/// Which files and folders a wildcard can match.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// All of them. Cases are looked for in this way, so that none is missed.
    Everywhere,
    /// Only what people wrote: no name that starts with a dot, and no folder that a tool fills.
    Authored,
}

/// A file that a search came upon.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FoundFile {
    /// The path from the folder that was searched, with forward slashes.
    pub path: String,
    /// Whether the file is in a folder such as `node_modules` or Cargo's `target`.
    pub is_in_tool_folder: bool,
}

/// The result of a [`search`].
#[derive(Default)]
pub(crate) struct Findings {
    pub files: BTreeSet<FoundFile>,
    /// The links that lead nowhere, and might have led to matching files.
    pub dead_links: BTreeSet<PathBuf>,
}

/// Makes the error for one of the [`Findings::dead_links`].
pub(crate) fn dead_link(path: &Path) -> Problem {
    let message = "this link leads nowhere, and cases may be missing with its target\n\
                   restore that or, if it holds no cases, list the link under `exclude`";
    ErrorCode::UnreadableFile.because(message).in_file(path)
}

/// The files under `root` that match `pattern`, sorted.
pub fn find(root: &Path, pattern: &str, reach: Reach) -> Result<BTreeSet<String>, Problem> {
    find_all(root, &Patterns::new(&[pattern])?, reach, &Exclusions::default())
}

/// The files under `root` that match any of `patterns`, and are not `excluded`.
pub fn find_all(
    root: &Path,
    patterns: &Patterns,
    reach: Reach,
    excluded: &Exclusions,
) -> Result<BTreeSet<String>, Problem> {
    let findings = search(root, patterns, reach, &[excluded])?;
    if let Some(link) = findings.dead_links.first() {
        return Err(dead_link(link));
    }
    let paths = findings.files.into_iter().map(|file| file.path);
    Ok(paths.filter(|path| patterns.matches(path) && !excluded.covers(path)).collect())
}

/// Lists every file in the folders that `patterns` lead through, whether or not the file matches.
pub(crate) fn search(
    root: &Path,
    patterns: &Patterns,
    reach: Reach,
    excluded: &[&Exclusions],
) -> Result<Findings, Problem> {
    let search = Search { root, patterns, reach, excluded };
    let mut findings = Findings::default();

    for pattern in patterns.texts() {
        // The walk starts after the parts of the pattern that have no wildcard.
        let parts: Vec<&str> = pattern.trim_start_matches("./").split('/').collect();
        let fixed_count = parts.iter().take_while(|part| !part.contains(WILDCARDS)).count();
        let max_depth =
            if has_unlimited_depth(pattern) { usize::MAX } else { parts.len() - fixed_count };

        let is_file = max_depth == 0;
        for start in paths_in_any_case(root, &parts[..fixed_count], is_file) {
            search.walk(&start, max_depth, &mut findings)?;
        }
    }
    Ok(findings)
}

/// The existing paths below `root` whose parts are `names` in any letter case. If `names` are those
/// of a file, and a file has exactly that path, no other spelling is looked for.
fn paths_in_any_case(root: &Path, names: &[&str], is_file: bool) -> Vec<PathBuf> {
    let exact = root.join(names.join("/"));
    if is_file && exact.symlink_metadata().is_ok() {
        return vec![exact];
    }

    let mut paths = vec![root.to_owned()];
    for name in names {
        paths = paths.iter().flat_map(|folder| entries_in_any_case(folder, name)).collect();
    }
    paths.retain(|path| path.symlink_metadata().is_ok());
    paths
}

/// The entries of `folder` that are called `name` in any letter case.
fn entries_in_any_case(folder: &Path, name: &str) -> Vec<PathBuf> {
    // A dead link is kept in place of its entries, so that the walk reports it.
    if leads_nowhere(folder) {
        return vec![folder.to_owned()];
    }

    let entries = folder.read_dir().into_iter().flatten().flatten();
    let listed: Vec<PathBuf> = entries
        .filter(|entry| entry.file_name().eq_ignore_ascii_case(name))
        .map(|entry| entry.path())
        .collect();
    // No folder lists `..`, and a folder that cannot be listed may still be entered.
    if listed.is_empty() { vec![folder.join(name)] } else { listed }
}

/// The arguments of one call of [`search`].
struct Search<'a> {
    root: &'a Path,
    patterns: &'a Patterns,
    reach: Reach,
    excluded: &'a [&'a Exclusions],
}

impl Search<'_> {
    fn relative(&self, path: &Path) -> String {
        files::slashed(path.strip_prefix(self.root).unwrap_or(path))
    }

    fn is_excluded_folder(&self, path: &str) -> bool {
        self.excluded.iter().any(|excluded| excluded.folders.is_match(path))
    }

    /// Adds to `findings` the files that are at most `max_depth` levels below `start`.
    fn walk(&self, start: &Path, max_depth: usize, findings: &mut Findings) -> Result<(), Problem> {
        let mut entries = WalkDir::new(start).follow_links(true).max_depth(max_depth).into_iter();
        // While the walk is inside a folder that a tool fills, this is the depth of that folder.
        let mut tool_folder_depth: Option<usize> = None;

        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let is_in_tool_folder =
                        tool_folder_depth.is_some_and(|depth| error.depth() > depth);
                    if !self.is_harmless(&error, max_depth, is_in_tool_folder) {
                        record_failure(&error, start, findings)?;
                    }
                    continue;
                }
            };
            let is_folder = entry.file_type().is_dir();
            // The pattern spells out `start`, which is therefore never passed over.
            let is_below_start = entry.depth() > 0;

            if tool_folder_depth.is_none_or(|depth| entry.depth() <= depth) {
                let enters_tool_folder =
                    is_folder && is_below_start && is_tool_folder(entry.path());
                tool_folder_depth = enters_tool_folder.then_some(entry.depth());
            }
            let is_in_tool_folder = tool_folder_depth.is_some();

            let path = self.relative(entry.path());
            let is_passed_over = is_below_start && self.passes_over(&entry, is_in_tool_folder);
            if is_folder && (is_passed_over || self.is_excluded_folder(&path)) {
                entries.skip_current_dir();
            } else if entry.file_type().is_file() && !is_passed_over {
                findings.files.insert(FoundFile { path, is_in_tool_folder });
            }
        }
        Ok(())
    }

    /// Whether `entry` is beyond the reach of a wildcard.
    fn passes_over(&self, entry: &DirEntry, is_in_tool_folder: bool) -> bool {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_authored = !is_in_tool_folder && !is_hidden;
        is_litter(entry.path()) || (self.reach == Reach::Authored && !is_authored)
    }

    /// Whether the walk can go on after `error` without missing a file that was asked for.
    fn is_harmless(
        &self,
        error: &walkdir::Error,
        max_depth: usize,
        is_in_tool_folder: bool,
    ) -> bool {
        // A link to an enclosing folder leads only to files that are found anyway.
        if error.loop_ancestor().is_some() {
            return true;
        }
        let Some(path) = error.path() else { return false };
        let relative = self.relative(path);
        if is_litter(path) || self.is_excluded_folder(&relative) {
            return true;
        }

        if leads_nowhere(path) {
            // Nothing tells whether the link led to a file or to a folder, so both are considered.
            let could_be_entered = self.reach == Reach::Everywhere && error.depth() < max_depth;
            let could_be_wanted = could_be_entered || self.patterns.matches(&relative);
            let is_excluded = self.excluded.iter().any(|excluded| excluded.covers(&relative));
            return is_in_tool_folder || is_excluded || !could_be_wanted;
        }

        // Another program may remove a file while the walk is under way.
        error.io_error().is_some_and(|error| error.kind() == ErrorKind::NotFound)
    }
}

/// Notes a dead link in `findings`, and turns any other `error` of a walk from `start` into a
/// problem.
fn record_failure(
    error: &walkdir::Error,
    start: &Path,
    findings: &mut Findings,
) -> Result<(), Problem> {
    let path = error.path().unwrap_or(start);
    if error.path().is_some_and(leads_nowhere) {
        findings.dead_links.insert(path.to_owned());
        return Ok(());
    }
    let reason = error.io_error().map_or(error.to_string(), ToString::to_string);
    Err(ErrorCode::UnreadableFile.because(reason).in_file(path))
}

fn leads_nowhere(path: &Path) -> bool {
    path.is_symlink() && !path.exists()
}
