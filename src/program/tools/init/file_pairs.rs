//! Guesses the tables of a suite in which each file is a case, and another file has its expectation.

use std::collections::{BTreeMap, BTreeSet};

use super::file_patterns::{common_folder, extension_of, folder_of, literal, stem_of};
use super::roles::Role;
use super::table::{Table, inline, quoted};
use super::words::{self, EXPECTATION, FAILURE, INPUT, LIKELY_INPUT};

/// How the files of one sort find their expectations.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Pairing<'a> {
    /// `a.in` and `a.out`, with these extensions.
    Extensions(&'a str, &'a str),
    /// `input/a.x` and `expected/a.y`, with these folders and extensions.
    Folders([&'a str; 2], [&'a str; 2]),
    /// `a/input.x` and `a/expected.y`, with these names.
    Names(&'a str, &'a str),
}

/// Files that are cases, each with the file of its expectation.
pub struct Pairs<'a> {
    pairing: Pairing<'a>,
    pub answers: BTreeMap<&'a str, &'a str>,
}

fn name_of(path: &str) -> &str {
    &path[folder_of(path).len()..]
}

/// The pairs among `files`, by their sort. No file is the input of two sorts.
pub fn find<'a>(files: &BTreeSet<&'a str>) -> Vec<Pairs<'a>> {
    let (mut by_stem, mut by_folder) =
        (BTreeMap::<_, Vec<&str>>::new(), BTreeMap::<_, Vec<&str>>::new());
    for file in files {
        by_stem.entry(stem_of(file).to_owned()).or_default().push(file);
        by_folder.entry(folder_of(file)).or_default().push(file);
    }
    let is_answer = |name: &str| words::suggests(name, EXPECTATION);
    let is_answer_extension = |path: &str| is_answer(extension_of(path)) || path.ends_with(".json");
    let parent = |folder: &'a str| folder_of(folder.trim_end_matches('/'));
    let mut sorts = BTreeMap::<Pairing<'a>, BTreeMap<&str, &str>>::new();
    for &answer in files {
        let mut add = |pairing, input| sorts.entry(pairing).or_default().insert(input, answer);
        let (folder, extension) = (folder_of(answer), extension_of(answer));
        if is_answer(name_of(folder.trim_end_matches('/'))) {
            let beside = |other: &&&'a str| **other != folder && parent(other) == parent(folder);
            for other in by_folder.keys().filter(beside) {
                for input in by_stem
                    .get(&format!("{other}{}", stem_of(name_of(answer))))
                    .into_iter()
                    .flatten()
                {
                    add(Pairing::Folders([other, folder], [extension_of(input), extension]), input);
                }
            }
        } else if words::is_among(stem_of(name_of(answer)), EXPECTATION) {
            let is_input = |path: &&&str| {
                [INPUT, LIKELY_INPUT]
                    .iter()
                    .any(|list| words::is_among(stem_of(name_of(path)), list))
            };
            for input in by_folder[folder].iter().filter(is_input) {
                add(Pairing::Names(name_of(input), name_of(answer)), input);
            }
        } else if is_answer_extension(answer) {
            let is_input = |path: &&&str| {
                **path != answer
                    && !is_answer(extension_of(path))
                    && !words::suggests(extension_of(path), FAILURE)
            };
            for input in by_stem[stem_of(answer)].iter().filter(is_input) {
                add(Pairing::Extensions(extension_of(input), extension), input);
            }
        }
    }
    let mut sorts: Vec<_> =
        sorts.into_iter().map(|(pairing, answers)| Pairs { pairing, answers }).collect();
    sorts.sort_by_key(|sort| std::cmp::Reverse(sort.answers.len()));
    let mut taken = BTreeSet::new();
    sorts.retain(|sort| {
        let mut own = sort.answers.iter().flat_map(|(input, answer)| [*input, *answer]);
        let is_new = !own.clone().any(|file| taken.contains(file));
        taken.extend(own.by_ref().filter(|_| is_new));
        is_new
    });
    sorts
}

impl<'f> Pairs<'f> {
    /// Whether `path` is named like one of the inputs.
    fn is_like_an_input(&self, path: &str) -> bool {
        match self.pairing {
            Pairing::Extensions(input, _) => extension_of(path) == input,
            Pairing::Folders([folder, _], [input, _]) => {
                folder_of(path) == folder && extension_of(path) == input
            }
            Pairing::Names(input, _) => name_of(path) == input,
        }
    }

    /// The table of the cases with an answer, and that of those which must be rejected, if any.
    /// With them come all the files that they read.
    pub fn tables(&self, files: &BTreeSet<&'f str>) -> (Vec<Table>, BTreeSet<&'f str>) {
        let inputs: BTreeSet<&str> =
            files.iter().copied().filter(|file| self.is_like_an_input(file)).collect();
        let folder = literal(common_folder(&inputs));
        let (name, sidecar) = self.name_and_sidecar();
        let deeper = if matches!(self.pairing, Pairing::Folders(..)) { "" } else { "**/" };
        let says_invalid = |name: &&str| words::verdict_in(name) == Some(false);
        let patterns_of_failure = |input: &&str| -> Vec<String> {
            let folders = folder_of(input).split('/').filter(says_invalid);
            let by_folder = folders.map(|invalid| format!("**/{}/**/{name}", literal(invalid)));
            let stem = stem_of(name_of(input));
            let end = stem.rfind(['_', '-', '.']).map(|at| &stem[at..]).filter(says_invalid);
            let extension = literal(extension_of(input));
            by_folder.chain(end.map(|end| format!("{folder}{deeper}*{end}{extension}"))).collect()
        };
        let (answered, lone): (Vec<&str>, Vec<&str>) =
            inputs.iter().partition(|input| self.answers.contains_key(*input));
        let mut failing: BTreeSet<String> = lone.iter().flat_map(patterns_of_failure).collect();
        for pattern in answered.iter().flat_map(patterns_of_failure) {
            failing.remove(&pattern);
        }

        let mut taken = inputs.clone();
        taken.extend(self.answers.values());
        let table_of_bytes = |patterns: &[String], exclusions: &BTreeSet<String>| {
            let mut table = Table::of_bytes(&inputs, patterns, exclusions);
            table.likeness.clone_from(&name);
            table
        };
        let mut accepted = table_of_bytes(&[format!("{folder}{deeper}{name}")], &failing);
        let first_answer = self.answers.values().next().copied().unwrap_or_default();
        accepted.fields.push(("sidecar".to_owned(), Role::Wanted, first_answer.to_owned()));
        accepted.set("sidecar", quoted(&sidecar));
        accepted.set("check", format!("[{}]", inline(&[("want", quoted("/sidecar"))])));
        let mut tables = vec![accepted];
        if !failing.is_empty() {
            let patterns: Vec<String> = failing.into_iter().collect();
            let mut rejected = table_of_bytes(&patterns, &BTreeSet::new());
            rejected.set_verdict(false);
            tables.push(rejected);
        }
        (tables, taken)
    }

    fn name_and_sidecar(&self) -> (String, String) {
        match self.pairing {
            Pairing::Extensions(input, answer) => {
                (format!("*{}", literal(input)), answer[1..].to_owned())
            }
            Pairing::Folders([_, folder], [input, answer]) => {
                (format!("*{}", literal(input)), format!("{folder}{{file.stem}}{answer}"))
            }
            Pairing::Names(input, answer) => (literal(input), format!("{{file.folder}}/{answer}")),
        }
    }
}
