//! Glob patterns, and finding files by them. `*` stays within a folder, and `**` crosses folders.

mod litter;
mod search;

pub use globset::escape as literal;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
pub use litter::is_litter;
pub(crate) use search::{FoundFile, dead_link, search};
pub use search::{Reach, find, find_all};

use crate::{ErrorCode, Problem};

/// The characters that have a special meaning in a pattern.
pub(crate) const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// Whether `pattern` may match at any depth. Braces count, as the alternatives may hold slashes.
pub(crate) fn has_unlimited_depth(pattern: &str) -> bool {
    pattern.contains("**") || pattern.contains('{')
}

#[derive(Clone, Copy, PartialEq)]
enum LetterCase {
    Ignored,
    Matched,
}

fn glob_set(
    patterns: impl IntoIterator<Item = impl AsRef<str>>,
    letter_case: LetterCase,
) -> Result<GlobSet, Problem> {
    let unusable = |error: globset::Error| ErrorCode::UnusableConfig.because(error);
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let mut glob = GlobBuilder::new(pattern.as_ref().trim_start_matches("./"));
        glob.literal_separator(true).case_insensitive(letter_case == LetterCase::Ignored);
        set.add(glob.build().map_err(unusable)?);
    }
    set.build().map_err(unusable)
}

/// Patterns of files to take. They ignore letter case, so that `A.JSON` is not lost.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    texts: Vec<String>,
    set: GlobSet,
    /// The same patterns, compiled to tell upper case from lower.
    exact_set: GlobSet,
}

impl Patterns {
    /// Compiles the patterns, and fails if one is malformed.
    pub fn new(texts: &[impl AsRef<str>]) -> Result<Self, Problem> {
        let texts: Vec<String> = texts.iter().map(|text| text.as_ref().to_owned()).collect();
        Ok(Self {
            set: glob_set(&texts, LetterCase::Ignored)?,
            exact_set: glob_set(&texts, LetterCase::Matched)?,
            texts,
        })
    }

    /// The patterns as written.
    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    /// Whether any of the patterns matches `path`.
    pub fn matches(&self, path: &str) -> bool {
        self.set.is_match(path)
    }

    /// Whether any of the patterns matches `path` when letter case counts.
    pub(crate) fn matches_exactly(&self, path: &str) -> bool {
        self.exact_set.is_match(path)
    }

    /// How many leading folders all the patterns have in common. For `a/b/*` and `a/c/*` it is 1.
    pub(crate) fn fixed_folders(&self) -> usize {
        let Some(first) = self.texts.first() else { return 0 };
        let shared_with_first = |text: &String| {
            let pairs = leading_folders(first).zip(leading_folders(text));
            pairs.take_while(|(left, right)| left == right).count()
        };
        self.texts.iter().map(shared_with_first).min().unwrap_or(0)
    }

    /// The patterns that match none of `paths`.
    pub fn unmatched<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Vec<&str> {
        let mut is_matched = vec![false; self.texts.len()];
        for index in paths.flat_map(|path| self.set.matches(path)) {
            is_matched[index] = true;
        }
        let outcomes = self.texts.iter().zip(is_matched);
        outcomes.filter(|(_, is_matched)| !is_matched).map(|(text, _)| text.as_str()).collect()
    }
}

/// The folders that `pattern` names before its first wildcard.
fn leading_folders(pattern: &str) -> impl Iterator<Item = &str> {
    let (folders, _) = pattern.trim_start_matches("./").rsplit_once('/').unwrap_or_default();
    folders.split('/').take_while(|folder| !folder.is_empty() && !folder.contains(WILDCARDS))
}

/// Patterns of files to leave out. They mind letter case, so that no more is left out than was
/// named. The name of a folder stands for all that is in it.
#[derive(Clone, Debug, Default)]
pub struct Exclusions {
    files: GlobSet,
    /// The folders that are left out whole, and that a search need not enter.
    folders: GlobSet,
}

impl Exclusions {
    /// Compiles the patterns, and fails if one is malformed.
    pub fn new(texts: &[String]) -> Result<Self, Problem> {
        let folders: Vec<&str> = texts.iter().filter_map(|text| as_folder(text)).collect();
        let contents = folders.iter().map(|folder| format!("{folder}/**"));
        Ok(Self {
            files: glob_set(texts.iter().cloned().chain(contents), LetterCase::Matched)?,
            folders: glob_set(folders, LetterCase::Matched)?,
        })
    }

    /// Whether the file at `path` is left out.
    pub fn covers(&self, path: &str) -> bool {
        self.files.is_match(path)
    }
}

/// The folder that an excluding `pattern` may stand for. `a/**`, `a/` and `a` all give `a`.
fn as_folder(pattern: &str) -> Option<&str> {
    if let Some(folder) = pattern.strip_suffix("/**").or(pattern.strip_suffix('/')) {
        return Some(folder);
    }
    let last_part = pattern.rsplit('/').next().unwrap_or(pattern);
    if last_part.contains(WILDCARDS) { None } else { Some(pattern) }
}
