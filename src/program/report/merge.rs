//! Puts the reports of a run's shards together, and refuses shards that do not add up to one run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use conformkit_harness::ledger::tiers;
use conformkit_suite::{Result, visible};

use super::stored::{ById, Stored};
use crate::types::report::{Root, Shard};
use crate::{ErrorCode, Map, Problem};

/// A report, with the path that a problem is reported at.
struct ReportFile<'a> {
    path: &'a Path,
    report: Stored,
}

/// Reads one report for each run: the shards of an implementation become one report. A report is
/// refused if its summary does not count its cases, or if it is of another suite than the first.
pub fn read_runs(paths: &[PathBuf]) -> Result<Vec<Stored>> {
    let mut runs = Runs::default();
    for path in paths {
        runs.add(ReportFile { path, report: Stored::read(path)? })?;
    }
    Ok(runs.merge()?)
}

/// The reports so far, with a list for each run. No list is empty.
#[derive(Default)]
struct Runs<'a>(Vec<Vec<ReportFile<'a>>>);

impl<'a> Runs<'a> {
    /// Adds `file` to the run that it is a shard of, or else as a run of its own.
    fn add(&mut self, file: ReportFile<'a>) -> Result<(), Problem> {
        let head = &file.report.head;
        if file.report.tally.summary() != head.summary {
            let message = "its summary does not count its cases";
            return Err(ErrorCode::ClaimDoesNotHold.because(message).in_file(file.path));
        }
        if let Some(first) = self.0.iter().flatten().next()
            && suite_name(&first.report.head) != suite_name(head)
        {
            let name = suite_name(&first.report.head).unwrap_or_default();
            let message = format!("it is of another suite than {} ({name})", first.path.display());
            return Err(ErrorCode::UnusableCall.because(message).in_file(file.path));
        }

        match self.0.iter_mut().find(|run| are_shards_of_one_run(&run[0].report.head, head)) {
            Some(run) => run.push(file),
            None => self.0.push(vec![file]),
        }
        Ok(())
    }

    fn merge(self) -> Result<Vec<Stored>, Problem> {
        self.0.into_iter().map(merge_run).collect()
    }
}

fn suite_name(head: &Root) -> Option<&str> {
    head.suite.as_ref().map(|suite| suite.name.as_str())
}

fn are_shards_of_one_run(left: &Root, right: &Root) -> bool {
    left.shard.is_some() && right.shard.is_some() && left.implementation == right.implementation
}

/// Makes the report that the run of `files` would have had without shards.
fn merge_run(mut files: Vec<ReportFile<'_>>) -> Result<Stored, Problem> {
    let first = files[0].report.head.clone();
    let Some(Shard { count: shard_count, .. }) = first.shard else {
        return Ok(files.remove(0).report);
    };

    let problems = Some(distinct_problems(&files));
    let left_out = total_left_out(&files);
    let shards = order_shards(files, &first, shard_count)?;
    let head = Root { shard: None, seconds: None, problems, left_out, ..first };
    let mut whole = Stored::of_shards(head, shards);

    if let Some(id) = ById::new(&whole).repeated().next() {
        let message = format!("{} is in two shards", visible(&id));
        return Err(ErrorCode::ShardsDoNotFit.because(message));
    }
    whole.head.summary = whole.tally.summary();
    tiers::fill_in_standings(&mut whole.head, &whole.tally);
    Ok(whole)
}

/// The problems of all shards. A problem that several shards have is listed once.
fn distinct_problems(files: &[ReportFile<'_>]) -> Vec<String> {
    let mut problems = Vec::new();
    for problem in files.iter().flat_map(|file| file.report.problems()) {
        if !problems.contains(problem) {
            problems.push(problem.clone());
        }
    }
    problems
}

/// Adds up, for each feature, what the shards left out because it was not declared.
fn total_left_out(files: &[ReportFile<'_>]) -> Option<Map<String, u64>> {
    let mut totals = Map::<String, u64>::default();
    for file in files {
        for (feature, count) in file.report.head.left_out.iter().flatten() {
            let total = totals.entry(feature.clone()).or_default();
            *total = total.saturating_add(*count);
        }
    }
    totals.sort_keys();
    if totals.is_empty() { None } else { Some(totals) }
}

/// Sorts the shards by their index. Each of the `count` shards must be there exactly once.
fn order_shards(
    files: Vec<ReportFile<'_>>,
    first: &Root,
    count: u64,
) -> Result<Vec<Stored>, Problem> {
    let mut shards = BTreeMap::new();
    for ReportFile { path, report } in files {
        let misfit = |message: String| ErrorCode::ShardsDoNotFit.because(message).in_file(path);
        let index = checked_index(&report, first).map_err(misfit)?;
        if shards.insert(index, report).is_some() {
            return Err(misfit(format!("shard {index}/{count} is repeated")));
        }
    }

    if let Some(missing) = (1..=count).find(|index| !shards.contains_key(index)) {
        let message = format!("shard {missing}/{count} of {} is missing", super::title_of(first));
        return Err(ErrorCode::ShardsDoNotFit.because(message));
    }
    Ok(shards.into_values().collect())
}

/// The index of the shard in `report`, or the reason why it does not belong with the shard `first`.
fn checked_index(report: &Stored, first: &Root) -> Result<u64, String> {
    let shard = match &report.head.shard {
        Some(shard) if shard.index <= shard.count && divide_the_same_cases(first, &report.head) => {
            shard
        }
        _ => {
            let reason =
                "it is of a different suite, selection, format or number of shards than the first";
            return Err(reason.into());
        }
    };
    if first.features != report.head.features {
        return Err("its implementation declares other features than in the first".into());
    }

    // The selected cases are dealt out in turn, so the earlier shards may have one more.
    let Shard { index, count, selected } = *shard;
    let expected = selected.saturating_sub(index - 1).div_ceil(count);
    let present = report.count() as u64;
    if report.is_partial() || present != expected {
        return Err(format!("shard {index} is partial: it has {present} of its {expected} cases"));
    }
    Ok(index)
}

/// Whether two shards are of the same format, suite and selection, divided in the same way.
fn divide_the_same_cases(left: &Root, right: &Root) -> bool {
    let division = |head: &Root| head.shard.as_ref().map(|shard| (shard.count, shard.selected));
    left.report_format == right.report_format
        && left.suite == right.suite
        && left.selection == right.selection
        && division(left) == division(right)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::program::report::examples::{failed, passed, report, report_with};

    /// Shard `index` of 2, in a run of three cases. `members` are added to its report.
    fn shard(index: u64, mut members: Value, cases: &[Value]) -> Stored {
        members["shard"] = json!({"index": index, "count": 2, "selected": 3});
        report_with(members, cases)
    }

    fn first_shard(members: Value) -> Stored {
        shard(1, members, &[passed("a"), passed("c")])
    }

    fn second_shard(members: Value) -> Stored {
        shard(2, members, &[failed("b")])
    }

    fn merge(reports: impl IntoIterator<Item = Stored>) -> Result<Vec<Stored>, Problem> {
        let mut runs = Runs::default();
        for report in reports {
            runs.add(ReportFile { path: Path::new("report.json"), report })?;
        }
        runs.merge()
    }

    /// Why the first shard cannot be merged with `other`.
    fn refusal_of(other: Stored) -> String {
        merge([first_shard(json!({})), other]).err().unwrap().message
    }

    #[test]
    fn shards_in_any_order_give_the_cases_in_the_order_of_the_suite() {
        let runs = merge([second_shard(json!({})), first_shard(json!({}))]).unwrap();

        let [whole] = &runs[..] else { panic!("{} runs", runs.len()) };
        assert_eq!(whole.cases().map(|case| case.id).collect::<Vec<_>>(), ["a", "b", "c"]);
        assert_eq!(
            whole.head.summary,
            report(&[passed("a"), failed("b"), passed("c")]).head.summary
        );
        assert!(whole.head.shard.is_none());
    }

    #[test]
    fn problems_are_listed_once_and_left_out_checks_are_added_up() {
        let first = first_shard(json!({"problems": ["both"], "leftOut": {"x": 1}}));
        let second = second_shard(json!({"problems": ["both", "one"], "leftOut": {"x": 2}}));

        let whole = merge([first, second]).unwrap().remove(0);

        assert_eq!(whole.problems(), ["both", "one"]);
        assert_eq!(whole.head.left_out.unwrap()["x"], 3);
    }

    #[test]
    fn whole_runs_and_other_implementations_stay_apart() {
        let theirs = || json!({"implementation": {"name": "theirs"}});
        let reports = [
            first_shard(json!({})),
            first_shard(theirs()),
            report(&[passed("a")]),
            second_shard(theirs()),
            second_shard(json!({})),
        ];

        let titles: Vec<String> = merge(reports).unwrap().iter().map(Stored::title).collect();

        assert_eq!(titles, ["ours", "theirs", "ours"]);
    }

    #[test]
    fn every_case_must_be_there_once() {
        assert_eq!(refusal_of(report(&[])), "shard 2/2 of ours is missing");
        assert_eq!(refusal_of(first_shard(json!({}))), "shard 1/2 is repeated");
        assert_eq!(refusal_of(shard(2, json!({}), &[passed("a")])), "a is in two shards");
        assert!(refusal_of(shard(2, json!({}), &[])).contains("it has 0 of its 1 cases"));
        assert!(refusal_of(second_shard(json!({"partial": true}))).contains("shard 2 is partial"));
    }

    #[test]
    fn shards_must_have_been_run_alike() {
        let suite = json!({"name": "other", "version": "1", "digest": "", "cases": 3});
        let differences = [
            (json!({"selection": "tag \"a\""}), "different suite, selection"),
            (json!({"reportFormat": "1.1"}), "different suite, selection"),
            (json!({"features": ["a"]}), "declares other features"),
            (json!({"suite": suite}), "another suite"),
        ];
        for (members, reason) in differences {
            assert!(refusal_of(second_shard(members)).contains(reason), "{reason}");
        }
        assert!(refusal_of(shard(3, json!({}), &[passed("b")])).contains("number of shards"));
    }

    #[test]
    fn a_summary_must_count_the_cases() {
        let mut flattering = report(&[failed("a")]);
        flattering.head.summary = report(&[passed("a")]).head.summary;

        assert_eq!(refusal_of(flattering), "its summary does not count its cases");
    }
}
