//! Problems, grouped by cause: one slip in a config can strike every case of a suite.

use crate::exact::Map;
use crate::{ErrorCode, Problem, Problems, counted};

/// How many places of one cause are named besides the first.
const MORE_PLACES: usize = 3;
/// How many causes in one file are told apart. The others are counted by their code.
const MAX_CAUSES: usize = 50;

/// The problems of one file, or of several, with one entry for each cause.
#[derive(Clone, Debug, Default)]
pub(crate) struct Causes(Map<(ErrorCode, String), Cause>);

#[derive(Clone, Debug)]
struct Cause {
    /// Where it was met first.
    first: Problem,
    /// The next few places, each as a file and a line.
    more: Vec<(Option<String>, Option<u32>)>,
    count: usize,
    files: usize,
    remedy: Option<Remedy>,
}

/// One more entry for a list in the config, with which a cause would be set aside.
#[derive(Clone, Debug)]
pub(crate) struct Remedy {
    /// Which table needs it, and the line of that list up to the new entry.
    pub lead_in: String,
    pub entry: String,
}

impl Causes {
    /// Adds `problem`. Those that differ only in their place have one cause.
    pub(crate) fn push(&mut self, problem: Problem) {
        self.push_of_case("", problem);
    }

    /// Adds a `problem` of the case called `name`, which may be empty.
    pub(crate) fn push_of_case(&mut self, name: &str, problem: Problem) {
        // A problem in another file, such as an included one, is not met anew by each case.
        let cause = match &problem.file {
            Some(_) => problem.located(),
            None => without_indexes(&problem.message),
        };
        self.push_with(problem.code, cause, problem.line, || (problem.of_case(name), None));
    }

    /// Counts one more of `cause`. Only the first is put into words, by `describe`.
    pub(crate) fn push_with(
        &mut self,
        code: ErrorCode,
        cause: String,
        line: Option<u32>,
        describe: impl FnOnce() -> (Problem, Option<Remedy>),
    ) {
        let mut key = (code, cause);
        let is_one_too_many = self.0.len() >= MAX_CAUSES && !self.0.contains_key(&key);
        if is_one_too_many {
            key.1.clear();
        }
        let Some(known) = self.0.get_mut(&key) else {
            let (first, remedy) = match is_one_too_many {
                true => {
                    (code.because("the file has more errors of this sort than are listed"), None)
                }
                false => describe(),
            };
            let first = Problem { line, ..first };
            self.0.insert(key, Cause { first, more: Vec::new(), count: 1, files: 1, remedy });
            return;
        };
        if known.first.file.is_none() {
            known.count += 1;
            known.add_place((None, line));
        }
    }

    /// Names `file` wherever none is named.
    pub(crate) fn in_file(&mut self, file: &std::path::Path) {
        for cause in self.0.values_mut() {
            cause.first = cause.first.clone().or_in_file(file);
            for (other, _) in &mut cause.more {
                other.clone_from(&cause.first.file);
            }
        }
    }

    /// Takes in those of another file.
    pub(crate) fn merge(&mut self, other: Self) {
        for (key, new) in other.0 {
            let Some(known) = self.0.get_mut(&key) else {
                self.0.insert(key, new);
                continue;
            };
            if known.first.file != new.first.file {
                known.count += new.count;
                known.files += new.files;
                known.add_place((new.first.file, new.first.line));
            }
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// One problem for each cause, by file and line.
    pub(crate) fn to_problems(&self) -> Problems {
        let mut causes: Vec<&Cause> = self.0.values().collect();
        causes.sort_by_key(|cause| (&cause.first.file, cause.first.line));
        // Each cause has its own line of config, and the last for a list has the line for them all.
        let mut entries = Map::<&str, Vec<&str>>::default();
        for Remedy { lead_in, entry } in causes.iter().filter_map(|cause| cause.remedy.as_ref()) {
            entries.entry(lead_in).or_default().push(entry);
        }
        let mut problems = Problems::default();
        for cause in causes {
            let mut problem = cause.to_problem();
            if let Some(Remedy { lead_in, entry }) = &cause.remedy {
                problem.message += &format!("\nto ignore it, {lead_in}{entry}]");
                let all = &entries[lead_in.as_str()];
                if all.len() > 1
                    && all.last().is_some_and(|last| std::ptr::eq(*last, entry.as_str()))
                {
                    problem.message +=
                        &format!("\nto ignore all {}, {lead_in}{}]", all.len(), all.join(", "));
                }
            }
            problems.push(problem);
        }
        problems.sort();
        problems
    }
}

impl Extend<Problem> for Causes {
    fn extend<I: IntoIterator<Item = Problem>>(&mut self, problems: I) {
        problems.into_iter().for_each(|problem| self.push(problem));
    }
}

impl Cause {
    fn add_place(&mut self, place: (Option<String>, Option<u32>)) {
        let is_first =
            place.1 == self.first.line && (place.0.is_none() || place.0 == self.first.file);
        if self.more.len() < MORE_PLACES && !is_first && !self.more.contains(&place) {
            self.more.push(place);
        }
    }

    fn to_problem(&self) -> Problem {
        if self.count == 1 {
            return self.first.clone();
        }
        let mut extent =
            format!("this occurs {} times in {}", self.count, counted(self.files, "file"));
        for (position, (file, line)) in self.more.iter().enumerate() {
            extent += if position == 0 { ", also at " } else { ", " };
            extent += &match (file.as_deref().filter(|_| *file != self.first.file), line) {
                (Some(other), Some(line)) => format!("{other}:{line}"),
                (Some(other), None) => other.to_owned(),
                (None, line) => format!("line {}", line.unwrap_or(1)),
            };
        }
        // What happened comes first, then how often, and last what to do.
        let mut lines: Vec<&str> = self.first.message.lines().collect();
        lines.insert(lines.len().min(1), &extent);
        Problem { message: lines.join("\n"), ..self.first.clone() }
    }
}

/// `message` without the indexes in its pointers: `/tests/7/name` becomes `/tests//name`.
fn without_indexes(message: &str) -> String {
    let parts = message.split_inclusive('/').enumerate();
    let without_index = |(position, part): (usize, &'_ str)| -> String {
        let rest = part.trim_start_matches(|character: char| character.is_ascii_digit());
        let is_index = position > 0 && (rest.is_empty() || rest.starts_with(['/', ' ', ':']));
        if is_index { rest } else { part }.to_owned()
    };
    parts.map(without_index).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_file(file: &str, problems: &[(&str, u32)]) -> Causes {
        let mut causes = Causes::default();
        for (message, line) in problems {
            causes.push(ErrorCode::MalformedCase.because(message).on_line(*line));
        }
        causes.in_file(file.as_ref());
        causes
    }

    #[test]
    fn causes_past_the_limit_are_only_counted() {
        let messages: Vec<String> = (0..200).map(|number| format!("x{number} is odd")).collect();
        let problems: Vec<(&str, u32)> = messages.iter().map(String::as_str).zip(1..).collect();
        let told = of_file("a", &problems).to_problems().0;
        assert_eq!(told.len(), MAX_CAUSES + 1);
        assert!(told[MAX_CAUSES].message.contains("this occurs 150 times"));
    }

    #[test]
    fn one_cause_in_many_places_is_one_problem() {
        let mut all =
            of_file("a", &[("/t/1/x is odd\nmend it", 2), ("/t/22/x is odd\nmend it", 5)]);
        all.merge(of_file("b", &[("/t/0/x is odd\nmend it", 7), ("/t/0/y is odd", 8)]));
        let told: Vec<String> = all.to_problems().0.iter().map(Problem::located).collect();
        let first =
            "a:2: /t/1/x is odd\n  this occurs 3 times in 2 files, also at line 5, b:7\n  mend it";
        assert_eq!(told, [first, "b:8: /t/0/y is odd"]);
    }
}
