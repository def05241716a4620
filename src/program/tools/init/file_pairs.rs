//! Guesses the tables of a suite in which each file is a case, and another file has its expectation.

use std::collections::{BTreeMap, BTreeSet};

use super::file_patterns::{common_folder, extension_of, folder_of, literal, name_of, stem_of};
use super::roles::Role;
use super::table::{Table, inline, quoted};
use super::words::{self, EXPECTATION, FAILURE};

/// How the file of an input leads to the file of its expectation.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Pairing<'a> {
    /// `a.in` and `a.out`, with these extensions.
    Extensions(&'a str, &'a str),
    /// `input/a.x` and `expected/a.y`, with these folders and extensions.
    Folders {
        input_folder: &'a str,
        answer_folder: &'a str,
        input_extension: &'a str,
        answer_extension: &'a str,
    },
    /// `a/input.x` and `a/expected.y`, with these names.
    Names(&'a str, &'a str),
}

/// Files that are cases, each with the file of its expectation.
pub struct Pairs<'a> {
    pairing: Pairing<'a>,
    /// The file of the expectation, by the file of the input.
    pub answers: BTreeMap<&'a str, &'a str>,
}

/// The pairs among `files`, grouped by their pairing, with the largest group first. A group that
/// shares a file with a larger one is dropped.
pub fn find<'a>(files: &BTreeSet<&'a str>) -> Vec<Pairs<'a>> {
    let index = FileIndex::of(files);
    let mut by_pairing = BTreeMap::<Pairing<'a>, BTreeMap<&str, &str>>::new();
    for &answer in files {
        for (pairing, input) in index.inputs_for(answer) {
            by_pairing.entry(pairing).or_default().insert(input, answer);
        }
    }

    let mut groups: Vec<_> =
        by_pairing.into_iter().map(|(pairing, answers)| Pairs { pairing, answers }).collect();
    groups.sort_by_key(|pairs| std::cmp::Reverse(pairs.answers.len()));

    let mut taken = BTreeSet::new();
    groups.retain(|pairs| {
        let files = pairs.files();
        let is_free = taken.is_disjoint(&files);
        if is_free {
            taken.extend(files);
        }
        is_free
    });
    groups
}

/// Finds the files that could be the input for a file of expectations.
struct FileIndex<'a> {
    /// The key is a path without its extension.
    by_stem: BTreeMap<&'a str, Vec<&'a str>>,
    by_folder: BTreeMap<&'a str, Vec<&'a str>>,
}

impl<'a> FileIndex<'a> {
    fn of(files: &BTreeSet<&'a str>) -> Self {
        let mut index = Self { by_stem: BTreeMap::new(), by_folder: BTreeMap::new() };
        for file in files {
            index.by_stem.entry(stem_of(file)).or_default().push(file);
            index.by_folder.entry(folder_of(file)).or_default().push(file);
        }
        index
    }

    /// The inputs for `answer`, if its folder, its name or its extension suggests that it is one.
    fn inputs_for(&self, answer: &'a str) -> Vec<(Pairing<'a>, &'a str)> {
        let folder_name = name_of(folder_of(answer).trim_end_matches('/'));
        if words::suggests(folder_name, EXPECTATION) {
            self.inputs_in_sibling_folders(answer)
        } else if words::is_among(stem_of(name_of(answer)), EXPECTATION) {
            self.inputs_by_name(answer)
        } else if words::suggests(extension_of(answer), EXPECTATION) || answer.ends_with(".json") {
            self.inputs_by_extension(answer)
        } else {
            Vec::new()
        }
    }

    fn inputs_in_sibling_folders(&self, answer: &'a str) -> Vec<(Pairing<'a>, &'a str)> {
        let answer_folder = folder_of(answer);
        let parent = |folder: &'a str| folder_of(folder.trim_end_matches('/'));
        let is_sibling =
            |folder: &'a str| folder != answer_folder && parent(folder) == parent(answer_folder);

        let mut inputs = Vec::new();
        for input_folder in self.by_folder.keys().copied().filter(|folder| is_sibling(folder)) {
            let stem = format!("{input_folder}{}", stem_of(name_of(answer)));
            for &input in self.by_stem.get(stem.as_str()).into_iter().flatten() {
                let pairing = Pairing::Folders {
                    input_folder,
                    input_extension: extension_of(input),
                    answer_folder,
                    answer_extension: extension_of(answer),
                };
                inputs.push((pairing, input));
            }
        }
        inputs
    }

    fn inputs_by_name(&self, answer: &'a str) -> Vec<(Pairing<'a>, &'a str)> {
        self.by_folder[folder_of(answer)]
            .iter()
            .filter(|path| words::names_an_input(stem_of(name_of(path))))
            .map(|&input| (Pairing::Names(name_of(input), name_of(answer)), input))
            .collect()
    }

    fn inputs_by_extension(&self, answer: &'a str) -> Vec<(Pairing<'a>, &'a str)> {
        let could_be_input = |path: &str| {
            let extension = extension_of(path);
            !words::suggests(extension, EXPECTATION) && !words::suggests(extension, FAILURE)
        };
        self.by_stem[stem_of(answer)]
            .iter()
            .filter(|&&path| path != answer && could_be_input(path))
            .map(|&input| (Pairing::Extensions(extension_of(input), extension_of(answer)), input))
            .collect()
    }
}

impl Pairing<'_> {
    /// Whether `path` is named like an input.
    fn matches_input(&self, path: &str) -> bool {
        match *self {
            Self::Extensions(input, _) => extension_of(path) == input,
            Self::Folders { input_folder, input_extension, .. } => {
                folder_of(path) == input_folder && extension_of(path) == input_extension
            }
            Self::Names(input, _) => name_of(path) == input,
        }
    }

    /// The pattern for the file name of an input.
    fn name_pattern(&self) -> String {
        match *self {
            Self::Extensions(input_extension, _) | Self::Folders { input_extension, .. } => {
                format!("*{}", literal(input_extension))
            }
            Self::Names(input, _) => literal(input),
        }
    }

    /// The value of the key `sidecar`, which leads from an input to its expectation.
    fn sidecar(&self) -> String {
        match *self {
            Self::Extensions(_, answer) => answer[1..].to_owned(),
            Self::Folders { answer_folder, answer_extension, .. } => {
                format!("{answer_folder}{{file.stem}}{answer_extension}")
            }
            Self::Names(_, answer) => format!("{{file.folder}}/{answer}"),
        }
    }
}

impl<'a> Pairs<'a> {
    /// Both files of each pair.
    pub fn files(&self) -> BTreeSet<&'a str> {
        self.answers.iter().flat_map(|(&input, &answer)| [input, answer]).collect()
    }

    /// Returns the table of the cases that have an answer, then that of any that must be rejected.
    /// Also returns which of `files` those tables read.
    pub fn tables(&self, files: &BTreeSet<&'a str>) -> (Vec<Table>, BTreeSet<&'a str>) {
        let inputs: BTreeSet<&str> =
            files.iter().copied().filter(|file| self.pairing.matches_input(file)).collect();
        let name = self.pairing.name_pattern();
        let deeper = if matches!(self.pairing, Pairing::Folders { .. }) { "" } else { "**/" };
        let folder_pattern = format!("{}{deeper}", literal(common_folder(&inputs)));
        let rejected_patterns = self.rejected_patterns(&inputs, &folder_pattern);

        let new_table = |patterns: &[String], exclusions: &BTreeSet<String>| {
            let mut table = Table::of_bytes(&inputs, patterns, exclusions);
            table.kind_key.clone_from(&name);
            table
        };

        let mut accepted = new_table(&[format!("{folder_pattern}{name}")], &rejected_patterns);
        let first_answer = self.answers.values().next().copied().unwrap_or_default();
        accepted.fields.push(("sidecar".to_owned(), Role::Wanted, first_answer.to_owned()));
        accepted.set("sidecar", quoted(&self.pairing.sidecar()));
        accepted.set("check", format!("[{}]", inline(&[("want", quoted("/sidecar"))])));
        let mut tables = vec![accepted];

        if !rejected_patterns.is_empty() {
            let patterns: Vec<String> = rejected_patterns.into_iter().collect();
            let mut rejected = new_table(&patterns, &BTreeSet::new());
            rejected.set_verdict(false);
            tables.push(rejected);
        }

        let mut taken = inputs;
        taken.extend(self.answers.values());
        (tables, taken)
    }

    /// The patterns for the `inputs` that must be rejected: those that have no answer, and whose
    /// path says that they are invalid. A pattern is dropped if it also fits an input with an answer.
    fn rejected_patterns(&self, inputs: &BTreeSet<&str>, folder_pattern: &str) -> BTreeSet<String> {
        let (answered, unanswered): (Vec<&str>, Vec<&str>) =
            inputs.iter().partition(|input| self.answers.contains_key(*input));
        let patterns_of = |inputs: Vec<&str>| -> BTreeSet<String> {
            inputs
                .into_iter()
                .flat_map(|input| self.invalid_patterns(input, folder_pattern))
                .collect()
        };
        &patterns_of(unanswered) - &patterns_of(answered)
    }

    /// A pattern for each part of the path `input` that says it is invalid. That can be a folder,
    /// as in `invalid/a.in`, or the end of the stem, as in `a_fail.in`.
    fn invalid_patterns(&self, input: &str, folder_pattern: &str) -> Vec<String> {
        let says_invalid = |name: &&str| words::verdict_in(name) == Some(false);

        let mut patterns = Vec::new();
        for folder in folder_of(input).split('/').filter(says_invalid) {
            patterns.push(format!("**/{}/**/{}", literal(folder), self.pairing.name_pattern()));
        }

        let stem = stem_of(name_of(input));
        let suffix = stem.rfind(['_', '-', '.']).map(|separator| &stem[separator..]);
        if let Some(suffix) = suffix.filter(says_invalid) {
            patterns.push(format!("{folder_pattern}*{suffix}{}", literal(extension_of(input))));
        }
        patterns
    }
}
