//! Recognises files that were meant to hold cases, and that no pattern matches because of their
//! names. Nothing else would show that their cases are never run.

use std::path::Path;

use super::envelopes;
use crate::config::{Config, Kind, Syntax};
use crate::patterns::Patterns;
use crate::{Document, ErrorCode, Problem, formats, spelling};

/// Examines the files that lie among those of one table, and that the table does not read.
pub(super) struct NameCheck<'a> {
    pub root: &'a Path,
    pub config: &'a Config,
    pub kind: &'a Kind,
}

impl NameCheck<'_> {
    /// A problem if the file at `path` shows that a case is lost.
    pub(super) fn problem_with(&self, path: &str) -> Option<Problem> {
        if self.is_sidecar_of_missing_file(path) {
            Some(stray_sidecar())
        } else if let Some(meant) = self.intended_path(path) {
            let message = format!("no pattern matches it; is it meant to be {meant}?");
            Some(ErrorCode::MistypedFixture.because(message))
        } else if self.has_cases_in_another_syntax(path) {
            let message = "it holds cases, and no pattern has its extension; add that to `files`";
            Some(ErrorCode::MistypedFixture.because(message))
        } else {
            None
        }
    }

    /// Whether the table would read a file at `path`, and there is none.
    fn is_missing_fixture(&self, path: &str) -> bool {
        self.kind.files.patterns.matches(path)
            && !self.config.exclude.covers(path)
            && !self.kind.files.exclude.covers(path)
            && !self.root.join(path).exists()
    }

    /// Whether `path` has the extension of the table's sidecars, and its fixture file is missing.
    fn is_sidecar_of_missing_file(&self, path: &str) -> bool {
        let Some(stem) = self.kind.format.stem_of_sidecar(path) else { return false };
        self.kind.files.patterns.matches(path)
            || self.with_each_extension(stem).any(|owner| self.is_missing_fixture(&owner))
    }

    /// The path of a missing fixture file for which `path` is a misspelling, if there is one.
    fn intended_path(&self, path: &str) -> Option<String> {
        corrections(path, &self.kind.files.patterns).into_iter().find(|meant| {
            self.is_missing_fixture(meant)
                && self.may_hold_cases(path, self.kind.format.syntax_of(meant))
        })
    }

    /// Whether `path` is a file such as `c.yaml` that holds cases, where the table reads `*.json`.
    /// If `c.json` exists too, it is taken to be generated from `c.yaml`, and nothing is lost.
    fn has_cases_in_another_syntax(&self, path: &str) -> bool {
        let Some((stem, _)) = path.rsplit_once('.') else { return false };
        let Some(syntax) = Syntax::by_extension(path) else { return false };
        if self.kind.format.data_options().is_none() {
            return false;
        }

        let patterns = &self.kind.files.patterns;
        let counterparts: Vec<String> =
            self.with_each_extension(stem).filter(|name| patterns.matches(name)).collect();
        !counterparts.is_empty()
            && counterparts.iter().all(|counterpart| self.is_missing_fixture(counterpart))
            && self.may_hold_cases(path, Some(syntax))
    }

    /// Whether the file at `path` has cases when it is parsed in `syntax`. If the table's files are
    /// not data, their contents cannot tell, and the answer is yes.
    fn may_hold_cases(&self, path: &str, syntax: Option<Syntax>) -> bool {
        let Some(options) = self.kind.format.data_options() else { return true };
        let Some(syntax) = syntax else { return true };
        formats::read_data(&self.root.join(path), syntax, options)
            .is_ok_and(|contents| holds_cases(self.kind, &contents.document))
    }

    /// `stem` with each extension that the table's patterns end in.
    fn with_each_extension(&self, stem: &str) -> impl Iterator<Item = String> {
        extensions(&self.kind.files.patterns).map(move |extension| format!("{stem}.{extension}"))
    }
}

/// The problem with a sidecar whose fixture file is missing.
pub(super) fn stray_sidecar() -> Problem {
    ErrorCode::MissingFile.because(
        "this is a sidecar, and its file is missing\n\
         is that misnamed? If it is gone for good, delete the sidecar too, or list it under `exclude`",
    )
}

/// The extensions that `patterns` end in: `json` and `yaml` for `*.{json,yaml}`.
fn extensions(patterns: &Patterns) -> impl Iterator<Item = &str> {
    patterns
        .texts()
        .iter()
        .filter_map(|pattern| pattern.rsplit_once('.'))
        .flat_map(|(_, ending)| ending.split(['{', ',', '}']))
        .filter(|extension| !extension.is_empty() && extension.chars().all(char::is_alphanumeric))
}

/// The paths of which `path` could be a misspelling. Most replace one of its words by a similar
/// word from `patterns`, as in `a.json` for `a.jsno`.
pub(super) fn corrections(path: &str, patterns: &Patterns) -> Vec<String> {
    let mut corrections = vec![path.trim_end().to_owned()];
    // Some editors add `.txt` to a name as they save the file.
    corrections.extend(path.strip_suffix(".txt").map(str::to_owned));

    let is_separator = |character: char| !character.is_alphanumeric();
    for meant in patterns.texts().iter().flat_map(|pattern| pattern.split(is_separator)) {
        let mut start = 0;
        for word_and_separator in path.split_inclusive(is_separator) {
            let word = word_and_separator.trim_end_matches(is_separator);
            if spelling::is_slip(word, meant) {
                corrections.push([&path[..start], meant, &path[start + word.len()..]].concat());
            }
            start += word_and_separator.len();
        }
    }
    corrections
}

/// Whether `document` has something that `kind` would take for a case.
pub(super) fn holds_cases(kind: &Kind, document: &Document) -> bool {
    if kind.layout.is_envelope {
        return envelopes::has_cases(&document.value)
            || envelopes::sign_of_a_fixture(&document.value).is_some();
    }
    let (places, _comments) = kind.layout.find_cases(document);
    let mut cases = places.iter().filter_map(|place| place.pointer.get(&document.value));
    cases.any(|case| {
        kind.has_input(case) || (kind.layout.has_positions && case.as_array().is_some())
    })
}
