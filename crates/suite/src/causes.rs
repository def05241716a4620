//! Groups problems by their cause. One typo in a config can break every case of a suite, and should
//! be reported once, with a count.

use crate::exact::Map;
use crate::{ErrorCode, Problem, Problems, counted};

/// How many places of one cause are named besides the first.
const MAX_OTHER_PLACES: usize = 3;
/// How many causes in one file are told apart. Any further ones are only counted, by their code.
const MAX_CAUSES: usize = 50;

/// The problems of one file, or of several, with one entry for each cause.
#[derive(Clone, Debug, Default)]
pub(crate) struct Causes(Map<CauseKey, Cause>);

/// Problems with the same key have the same cause.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct CauseKey {
    code: ErrorCode,
    /// What the problems have in common. It is empty for the causes past [`MAX_CAUSES`].
    signature: String,
}

#[derive(Clone, Debug)]
struct Cause {
    /// The first problem with this cause, which stands for them all.
    first: Problem,
    /// Where the next few problems are.
    other_places: Vec<Occurrence>,
    problem_count: usize,
    file_count: usize,
    remedy: Option<Remedy>,
}

/// Where a problem is.
#[derive(Clone, Debug, PartialEq)]
struct Occurrence {
    file: Option<String>,
    line: Option<u32>,
}

/// An entry that the user could add to a list in the config, such as `unchecked`, to ignore a
/// cause.
#[derive(Clone, Debug)]
pub(crate) struct Remedy {
    /// The advice up to the new entry, such as `the table at conformkit.toml:3 needs: unchecked =
    /// ["/a", `.
    pub lead_in: String,
    pub entry: String,
}

impl Causes {
    /// Adds `problem`. Problems that differ only in their place have the same cause.
    pub(crate) fn push(&mut self, problem: Problem) {
        self.push_of_case("", problem);
    }

    /// Adds a `problem` of the case called `name`, which may be empty.
    pub(crate) fn push_of_case(&mut self, name: &str, problem: Problem) {
        // A problem that names a file is in another file, such as an included one. There its place
        // is a part of its cause.
        let signature = match &problem.file {
            Some(_) => problem.located(),
            None => without_indexes(&problem.message),
        };
        self.push_with(problem.code, signature, problem.line, || (problem.of_case(name), None));
    }

    /// Counts one more problem whose cause is identified by `code` and `signature`. `describe` is
    /// called only for the first such problem, which saves wording all the others.
    pub(crate) fn push_with(
        &mut self,
        code: ErrorCode,
        signature: String,
        line: Option<u32>,
        describe: impl FnOnce() -> (Problem, Option<Remedy>),
    ) {
        let mut key = CauseKey { code, signature };
        let is_past_limit = self.0.len() >= MAX_CAUSES && !self.0.contains_key(&key);
        if is_past_limit {
            key.signature.clear();
        }

        if let Some(cause) = self.0.get_mut(&key) {
            // A problem in another file is still one problem, however many cases run into it.
            if cause.first.file.is_none() {
                cause.problem_count += 1;
                cause.add_place(Occurrence { file: None, line });
            }
            return;
        }

        let (problem, remedy) = if is_past_limit {
            (code.because("the file has more errors of this sort than are listed"), None)
        } else {
            describe()
        };
        let first = Problem { line, ..problem };
        let cause =
            Cause { first, other_places: Vec::new(), problem_count: 1, file_count: 1, remedy };
        self.0.insert(key, cause);
    }

    /// Names `file` in every problem that names no file yet. Call this before `merge`, as it takes
    /// all the places of a cause to be in one file.
    pub(crate) fn or_in_file(&mut self, file: &std::path::Path) {
        for cause in self.0.values_mut() {
            cause.first = cause.first.clone().or_in_file(file);
            for place in &mut cause.other_places {
                place.file.clone_from(&cause.first.file);
            }
        }
    }

    /// Adds the causes of another file.
    pub(crate) fn merge(&mut self, other: Self) {
        for (key, new) in other.0 {
            let Some(known) = self.0.get_mut(&key) else {
                self.0.insert(key, new);
                continue;
            };
            // Two fixture files that include the same broken file report the same problem.
            if known.first.file != new.first.file {
                known.problem_count += new.problem_count;
                known.file_count += new.file_count;
                known.add_place(Occurrence { file: new.first.file, line: new.first.line });
            }
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Makes one problem for each cause, sorted by file and line.
    pub(crate) fn to_problems(&self) -> Problems {
        let mut causes: Vec<&Cause> = self.0.values().collect();
        causes.sort_by_key(|cause| (&cause.first.file, cause.first.line));

        // Remedies with the same lead-in add to the same list in the config.
        let mut remedies_by_list = Map::<&str, Vec<&Remedy>>::default();
        for remedy in causes.iter().filter_map(|cause| cause.remedy.as_ref()) {
            remedies_by_list.entry(&remedy.lead_in).or_default().push(remedy);
        }

        let mut problems = Problems::default();
        for cause in causes {
            let mut problem = cause.to_problem();
            if let Some(remedy) = &cause.remedy {
                problem.message += &remedy.advice(&remedies_by_list[remedy.lead_in.as_str()]);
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

impl Remedy {
    /// Tells the user what to write. The last of several remedies for the `same_list` also gives
    /// the line that has them all.
    fn advice(&self, same_list: &[&Self]) -> String {
        let Self { lead_in, entry } = self;
        let mut advice = format!("\nto ignore it, {lead_in}{entry}]");

        if let [_, .., last] = same_list
            && std::ptr::eq(*last, self)
        {
            let entries: Vec<&str> = same_list.iter().map(|remedy| remedy.entry.as_str()).collect();
            advice +=
                &format!("\nto ignore all {}, {lead_in}{}]", entries.len(), entries.join(", "));
        }
        advice
    }
}

impl Cause {
    /// Remembers `place`, unless it is known already or there are enough places.
    fn add_place(&mut self, place: Occurrence) {
        let is_in_first_file = place.file.is_none() || place.file == self.first.file;
        let is_first = is_in_first_file && place.line == self.first.line;
        let is_known = is_first || self.other_places.contains(&place);
        if !is_known && self.other_places.len() < MAX_OTHER_PLACES {
            self.other_places.push(place);
        }
    }

    /// The first problem, with a line that says how often it recurs.
    fn to_problem(&self) -> Problem {
        if self.problem_count == 1 {
            return self.first.clone();
        }
        // What happened comes first, then how often, and last what to do.
        let extent = self.extent();
        let mut lines: Vec<&str> = self.first.message.lines().collect();
        lines.insert(lines.len().min(1), &extent);
        Problem { message: lines.join("\n"), ..self.first.clone() }
    }

    /// Says how often and where the problem occurs.
    fn extent(&self) -> String {
        let files = counted(self.file_count, "file");
        let mut extent = format!("this occurs {} times in {files}", self.problem_count);
        if !self.other_places.is_empty() {
            let places: Vec<String> =
                self.other_places.iter().map(|place| self.describe_place(place)).collect();
            extent += &format!(", also at {}", places.join(", "));
        }
        extent
    }

    /// Names the file of `place` only if that is not the file of the first problem.
    fn describe_place(&self, place: &Occurrence) -> String {
        match &place.file {
            Some(file) if place.file != self.first.file => match place.line {
                Some(line) => format!("{file}:{line}"),
                None => file.clone(),
            },
            _ => format!("line {}", place.line.unwrap_or(1)),
        }
    }
}

/// Removes the indexes from the pointers in `message`: `/tests/7/name` becomes `/tests//name`.
fn without_indexes(message: &str) -> String {
    let mut parts = message.split_inclusive('/');
    // The first part follows no slash, so it is no token of a pointer.
    let mut stripped = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let after_digits = part.trim_start_matches(|character: char| character.is_ascii_digit());
        let is_index = after_digits.is_empty() || after_digits.starts_with(['/', ' ', ':']);
        stripped.push_str(if is_index { after_digits } else { part });
    }
    stripped
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_file(file: &str, problems: &[(&str, u32)]) -> Causes {
        let mut causes = Causes::default();
        for (message, line) in problems {
            causes.push(ErrorCode::MalformedCase.because(message).on_line(*line));
        }
        causes.or_in_file(file.as_ref());
        causes
    }

    #[test]
    fn causes_past_the_limit_are_only_counted() {
        let messages: Vec<String> = (0..200).map(|number| format!("x{number} is odd")).collect();
        let problems: Vec<(&str, u32)> = messages.iter().map(String::as_str).zip(1..).collect();
        let reported = of_file("a", &problems).to_problems().0;
        assert_eq!(reported.len(), MAX_CAUSES + 1);
        assert!(reported[MAX_CAUSES].message.contains("this occurs 150 times"));
    }

    #[test]
    fn one_cause_in_many_places_is_one_problem() {
        let mut causes =
            of_file("a", &[("/t/1/x is odd\nmend it", 2), ("/t/22/x is odd\nmend it", 5)]);
        causes.merge(of_file("b", &[("/t/0/x is odd\nmend it", 7), ("/t/0/y is odd", 8)]));
        let reported: Vec<String> = causes.to_problems().0.iter().map(Problem::located).collect();
        let first =
            "a:2: /t/1/x is odd\n  this occurs 3 times in 2 files, also at line 5, b:7\n  mend it";
        assert_eq!(reported, [first, "b:8: /t/0/y is odd"]);
    }
}
