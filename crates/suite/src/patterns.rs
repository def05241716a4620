//! Finding files by pattern. `*` stays within a folder, and `**` crosses folders.

use std::collections::BTreeSet;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

pub use globset::escape as literal;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use walkdir::{DirEntry, WalkDir};

use crate::{ErrorCode, Problem, files};

pub(crate) const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

fn glob_set(
    patterns: impl IntoIterator<Item = impl AsRef<str>>,
    ignores_case: bool,
) -> Result<GlobSet, Problem> {
    let unusable = |error: globset::Error| ErrorCode::UnusableConfig.because(error);
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let mut glob = GlobBuilder::new(pattern.as_ref().trim_start_matches("./"));
        glob.literal_separator(true).case_insensitive(ignores_case);
        set.add(glob.build().map_err(unusable)?);
    }
    set.build().map_err(unusable)
}

/// Patterns of files to take. They ignore letter case, so that `A.JSON` is not lost.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    texts: Vec<String>,
    set: GlobSet,
    exact_set: GlobSet,
}

impl Patterns {
    /// Fails if one is malformed.
    pub fn new(texts: &[impl AsRef<str>]) -> Result<Self, Problem> {
        let texts: Vec<String> = texts.iter().map(|text| text.as_ref().to_owned()).collect();
        Ok(Self { set: glob_set(&texts, true)?, exact_set: glob_set(&texts, false)?, texts })
    }

    /// The patterns as written.
    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    /// Whether any of them matches `path`.
    pub fn matches(&self, path: &str) -> bool {
        self.set.is_match(path)
    }

    /// Whether any of them matches `path` in its letter case too.
    pub(crate) fn matches_exactly(&self, path: &str) -> bool {
        self.exact_set.is_match(path)
    }

    /// How many folders all of them start with.
    pub(crate) fn fixed_folders(&self) -> usize {
        let folders = |text: &str| -> Vec<String> {
            let (folder, _) = text.trim_start_matches("./").rsplit_once('/').unwrap_or_default();
            let fixed =
                folder.split('/').take_while(|it| !it.is_empty() && !it.contains(WILDCARDS));
            fixed.map(str::to_owned).collect()
        };
        let all = Vec::from_iter(self.texts.iter().map(|text| folders(text)));
        let shared =
            |one: &Vec<String>| one.iter().zip(&all[0]).take_while(|(a, b)| a == b).count();
        all.iter().map(shared).min().unwrap_or(0)
    }

    /// The patterns that match none of `paths`.
    pub fn unmatched<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Vec<&str> {
        let mut is_matched = vec![false; self.texts.len()];
        for index in paths.flat_map(|path| self.set.matches(path)) {
            is_matched[index] = true;
        }
        let all = self.texts.iter().zip(is_matched);
        all.filter(|(_, is_matched)| !is_matched).map(|(text, _)| text.as_str()).collect()
    }
}

/// Patterns of files to leave out. They mind letter case, so that no more is left out than was
/// named. The name of a folder stands for all that is in it.
#[derive(Clone, Debug, Default)]
pub struct Exclusions {
    files: GlobSet,
    folders: GlobSet,
}

impl Exclusions {
    /// Fails if one is malformed.
    pub fn new(texts: &[String]) -> Result<Self, Problem> {
        let is_name = |text: &&str| !text.rsplit('/').next().unwrap_or(text).contains(WILDCARDS);
        let folders: Vec<&str> = (texts.iter().map(String::as_str))
            .filter_map(|text| {
                let marked = text.strip_suffix("/**").or(text.strip_suffix('/'));
                marked.or(Some(text).filter(is_name))
            })
            .collect();
        let contents = folders.iter().map(|folder| format!("{folder}/**"));
        Ok(Self {
            files: glob_set(texts.iter().cloned().chain(contents), false)?,
            folders: glob_set(folders, false)?,
        })
    }

    /// Whether the file at `path` is left out.
    pub fn covers(&self, path: &str) -> bool {
        self.files.is_match(path)
    }
}

/// Where a search goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// Wherever the pattern leads. Cases are looked for in this way.
    Everywhere,
    /// Wildcards pass over names that start with a dot, and over folders that tools fill.
    Authored,
}

/// A file that a search came upon.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Met {
    pub path: String,
    /// Whether it is in a folder such as `node_modules` or Cargo's `target`.
    pub is_in_tool_folder: bool,
}

/// What a search came upon.
#[derive(Default)]
pub(crate) struct Findings {
    pub files: BTreeSet<Met>,
    /// The links that lead nowhere, and might have led to matching files.
    pub dead_links: BTreeSet<PathBuf>,
}

/// The problem with one of the [`Findings::dead_links`].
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
    let found = search(root, patterns, reach, &[excluded])?;
    if let Some(link) = found.dead_links.first() {
        return Err(dead_link(link));
    }
    let paths = found.files.into_iter().map(|met| met.path);
    Ok(paths.filter(|path| patterns.matches(path) && !excluded.covers(path)).collect())
}

/// Every file in the folders that `patterns` lead through, whether or not it matches.
pub(crate) fn search(
    root: &Path,
    patterns: &Patterns,
    reach: Reach,
    excluded: &[&Exclusions],
) -> Result<Findings, Problem> {
    let search = Search { root, patterns, reach, excluded };
    let mut found = Findings::default();
    for pattern in patterns.texts() {
        let parts: Vec<&str> = pattern.trim_start_matches("./").split('/').collect();
        let fixed = parts.iter().take_while(|part| !part.contains(WILDCARDS)).count();
        let is_unbounded = pattern.contains('{') || pattern.contains("**");
        let depth = if is_unbounded { usize::MAX } else { parts.len() - fixed };
        for start in spellings(root, &parts[..fixed], depth == 0) {
            search.walk(&start, depth, &mut found)?;
        }
    }
    Ok(found)
}

/// The paths that are `names` in any letter case. A file that is named exactly stands alone.
fn spellings(root: &Path, names: &[&str], is_file: bool) -> Vec<PathBuf> {
    let exact = root.join(names.join("/"));
    if is_file && exact.symlink_metadata().is_ok() {
        return vec![exact];
    }
    let mut paths = vec![root.to_owned()];
    for name in names {
        let inside = |folder: &PathBuf| -> Vec<PathBuf> {
            // The search is to meet such a link, and say that it is dead.
            if leads_nowhere(folder) {
                return vec![folder.clone()];
            }
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let listed: Vec<PathBuf> = entries
                .filter(|entry| entry.file_name().eq_ignore_ascii_case(name))
                .map(|entry| entry.path())
                .collect();
            // No folder lists `..`, and one that cannot be listed may still be entered.
            if listed.is_empty() { vec![folder.join(name)] } else { listed }
        };
        paths = paths.iter().flat_map(inside).collect();
    }
    paths.retain(|path| path.symlink_metadata().is_ok());
    paths
}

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

    fn walk(&self, start: &Path, depth: usize, found: &mut Findings) -> Result<(), Problem> {
        let mut entries = WalkDir::new(start).follow_links(true).max_depth(depth).into_iter();
        let mut tool_folder_depth = None;
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error)
                    if tool_folder_depth.is_some_and(|depth| error.depth() > depth)
                        && is_dead_link(&error) =>
                {
                    continue;
                }
                Err(error) if self.is_harmless(&error, depth) => continue,
                Err(error) if is_dead_link(&error) => {
                    found.dead_links.insert(error.path().unwrap_or(start).to_owned());
                    continue;
                }
                Err(error) => {
                    let path = error.path().unwrap_or(start);
                    let reason = error.io_error().map_or(error.to_string(), ToString::to_string);
                    return Err(ErrorCode::UnreadableFile.because(reason).in_file(path));
                }
            };
            tool_folder_depth = tool_folder_depth.filter(|depth| entry.depth() > *depth);
            let is_folder = entry.file_type().is_dir();
            let is_by_wildcard = entry.depth() > 0;
            if is_folder && is_by_wildcard && tool_folder_depth.is_none() {
                tool_folder_depth = is_tool_folder(entry.path()).then_some(entry.depth());
            }
            let is_in_tool_folder = tool_folder_depth.is_some();
            let path = self.relative(entry.path());
            let is_passed_over = is_by_wildcard
                && (is_litter(entry.path())
                    || self.reach == Reach::Authored && (is_in_tool_folder || is_dotted(&entry)));
            if is_folder && (is_passed_over || self.is_excluded_folder(&path)) {
                entries.skip_current_dir();
            } else if entry.file_type().is_file() && !is_passed_over {
                found.files.insert(Met { path, is_in_tool_folder });
            }
        }
        Ok(())
    }

    /// `depth` is how deep the search goes.
    fn is_harmless(&self, error: &walkdir::Error, depth: usize) -> bool {
        // All that a link to a folder around it leads to is found anyway.
        if error.loop_ancestor().is_some() {
            return true;
        }
        let Some(path) = error.path() else { return false };
        let relative = self.relative(path);
        let is_gone = error.io_error().is_some_and(|error| error.kind() == ErrorKind::NotFound);
        if is_litter(path) || self.is_excluded_folder(&relative) {
            true
        } else if is_dead_link(error) {
            // Nothing tells whether it led to a file or to a folder.
            let could_be_entered = self.reach == Reach::Everywhere && error.depth() < depth;
            let is_excluded = self.excluded.iter().any(|excluded| excluded.covers(&relative));
            is_excluded || !could_be_entered && !self.patterns.matches(&relative)
        } else {
            is_gone
        }
    }
}

fn is_dead_link(error: &walkdir::Error) -> bool {
    error.path().is_some_and(leads_nowhere)
}

fn leads_nowhere(path: &Path) -> bool {
    path.is_symlink() && !path.exists()
}

fn is_dotted(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// Folders that tools fill, recognized by their name or by a file that the tool leaves in them.
fn is_tool_folder(folder: &Path) -> bool {
    folder.ends_with("node_modules")
        || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|marker| folder.join(marker).exists())
}

/// What git, macOS and Emacs leave beside a file. Nobody wrote it, so it cannot be a case.
pub fn is_litter(path: &Path) -> bool {
    const APPLE_DOUBLE: [u8; 4] = [0, 5, 0x16, 7];
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let has_apple_header = || {
        let mut header = [0; 4];
        let read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut header));
        read.is_ok() && header == APPLE_DOUBLE
    };
    // These hold other versions of the files around them, or facts about them.
    let of_version_control = matches!(name, b".git" | b".hg" | b".svn" | b".jj" | b".stversions");
    let of_jupyter = matches!(name, b".ipynb_checkpoints" | b".virtual_documents");
    of_version_control
        || of_jupyter
        || matches!(name, b".DS_Store" | b"__MACOSX")
        || [files::LOCK_SUFFIX, files::STAGED_SUFFIX, files::OWNER_FILE]
            .iter()
            .any(|own| name.ends_with(own.as_bytes()))
        || name.starts_with(b".#") && path.is_symlink()
        || name.starts_with(b"._") && has_apple_header()
}
