//! Reports: counting a run, and writing it down.

pub mod merge;
pub mod views;
pub mod web;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Seek, Write};
use std::sync::Arc;

use conformkit_suite::Suite;
use conformkit_suite::cases::{Case, Expect};

use crate::drivers::adapters::Census;
use crate::ledger::baseline::Judged;
use crate::types::report;
use crate::{ErrorCode, Outcome, Problem, Value};

/// How much of a failing case's input a report keeps.
const MAX_INPUT_BYTES: usize = 4096;

/// How many cases had each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts([usize; Outcome::ALL.len()]);

impl Counts {
    /// Counts one more.
    pub fn add(&mut self, outcome: Outcome) {
        self.0[outcome as usize] += 1;
    }

    /// How many had `outcome`.
    pub fn of(&self, outcome: Outcome) -> usize {
        self.0[outcome as usize]
    }

    /// How many there are.
    pub fn all(&self) -> usize {
        self.0.iter().sum()
    }

    /// How many had something to be compared with.
    pub fn scored(&self) -> usize {
        self.all() - self.of(Outcome::Skipped) - self.of(Outcome::Recorded)
    }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let present = Outcome::ALL
            .iter()
            .filter(|outcome| self.of(**outcome) > 0 || **outcome == Outcome::Passed);
        formatter.write_str(
            &present
                .map(|outcome| format!("{} {outcome}", self.of(*outcome)))
                .collect::<Vec<_>>()
                .join(", "),
        )
    }
}

/// `part` of `whole`, rounded down so that only everything is 100%.
pub fn percent(part: usize, whole: usize) -> String {
    let tenths = (part * 1000).checked_div(whole).unwrap_or(0);
    format!("{}.{}%", tenths / 10, tenths % 10)
}

/// The counts of a run.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// Of all cases.
    pub total: Counts,
    /// By tier.
    pub tiers: BTreeMap<String, Counts>,
    /// Of the cases that must be accepted.
    pub to_accept: Counts,
    /// Of the cases that must be rejected.
    pub to_reject: Counts,
    /// How many of those were accepted, whether or not the baseline knows.
    pub wrongly_accepted: usize,
    /// How many known failures each cause has.
    pub causes: BTreeMap<Arc<str>, usize>,
}

impl Tally {
    /// The counts of the cases in a report.
    pub fn of(cases: &[report::Case]) -> Self {
        let mut tally = Self::default();
        cases
            .iter()
            .for_each(|case| tally.add(case.tier.as_deref().unwrap_or_default(), case.outcome));
        tally
    }

    fn add(&mut self, tier: &str, outcome: Outcome) {
        self.total.add(outcome);
        match self.tiers.get_mut(tier) {
            Some(counts) => counts.add(outcome),
            None => self.tiers.entry(tier.to_owned()).or_default().add(outcome),
        }
    }

    pub(crate) fn add_case(&mut self, case: &Case, judged: &Judged) {
        self.add(&case.origin.tier, judged.outcome);
        match case.steps[0].expect {
            Expect::Reject => self.to_reject.add(judged.outcome),
            Expect::Unstated if case.table.config.judge.is_none() => {}
            _ => self.to_accept.add(judged.outcome),
        }
        self.wrongly_accepted += usize::from(
            judged
                .failure
                .as_ref()
                .is_some_and(|failure| failure.code == ErrorCode::WronglyAccepted),
        );
        if let Some(reason) = judged.reason.as_ref().filter(|_| judged.outcome == Outcome::Xfailed)
        {
            *self.causes.entry(Arc::clone(reason)).or_default() += 1;
        }
    }

    /// The report's summary.
    pub fn summary(&self) -> report::Summary {
        let count = |outcome| self.total.of(outcome) as u64;
        report::Summary {
            total: self.total.all() as u64,
            passed: count(Outcome::Passed),
            failed: count(Outcome::Failed),
            errored: count(Outcome::Errored),
            unsupported: count(Outcome::Unsupported),
            skipped: count(Outcome::Skipped),
            xfailed: count(Outcome::Xfailed),
            xpassed: count(Outcome::Xpassed),
            recorded: count(Outcome::Recorded),
        }
    }

    /// Fills in how `tiers` stand. A tier is reached only if every case that the suite has in it
    /// passed, none of its files is missing, the tier below is reached and the run was whole.
    pub fn standings(&self, mut tiers: Vec<report::Tier>, is_partial: bool) -> Vec<report::Tier> {
        for index in 0..tiers.len() {
            let (below, [tier, ..]) = tiers.split_at_mut(index) else { break };
            tier.passed =
                self.tiers.get(&tier.name).map_or(0, |counts| counts.of(Outcome::Passed)) as u64;
            let stands = tier
                .builds_on
                .as_ref()
                .is_none_or(|base| below.iter().any(|other| other.name == *base && other.reached));
            tier.reached = !is_partial
                && stands
                && tier.cases > 0
                && tier.passed == tier.cases
                && tier.missing_files.is_none();
        }
        tiers
    }
}

/// The tiers of a suite that has been read, with nothing passed yet.
pub fn tiers_of(suite: &Suite, census: &Census<'_>) -> Vec<report::Tier> {
    let cases = |name: &str| {
        census.tiers.iter().find(|(tier, _)| **tier == *name).map_or(0, |(_, count)| *count as u64)
    };
    let declared = |name: &str| suite.tiers.iter().find(|tier| tier.name == name);
    let is_empty =
        |name: &str| cases(name) == 0 && declared(name).is_none_or(|tier| tier.missing_files == 0);
    let met = census.tiers.iter().map(|(name, _)| &**name).filter(|name| declared(name).is_none());
    let names =
        suite.tiers.iter().map(|tier| tier.name.as_str()).chain(met).filter(|name| !is_empty(name));
    let below = |name: &str| declared(name)?.builds_on.as_deref();
    let tier = |name: &str| report::Tier {
        name: name.to_owned(),
        builds_on: std::iter::successors(below(name), |name| below(name))
            .take(suite.tiers.len())
            .find(|name| !is_empty(name))
            .map(str::to_owned),
        cases: cases(name),
        missing_files: declared(name)
            .map(|tier| tier.missing_files as u64)
            .filter(|count| *count > 0),
        passed: 0,
        reached: false,
    };
    names.map(tier).collect()
}

/// What a report says of a suite that has been read.
pub fn suite_facts(
    suite: &Suite,
    census: &Census<'_>,
    version: String,
) -> Result<report::Suite, Problem> {
    Ok(report::Suite {
        name: suite.name().to_owned(),
        version,
        digest: suite.digest(&census.read)?,
        cases: census.tiers.iter().map(|(_, count)| *count as u64).sum(),
        spec_version: suite.spec_version.clone(),
    })
}

/// A problem as a report has it: without paths of the machine, and without the adapter's stderr.
pub(crate) fn problem_line(problem: &Problem) -> String {
    format!("[{}] {}", problem.code, problem.message.lines().next().unwrap_or_default())
}

pub(crate) fn cut_short(text: String, limit: usize) -> String {
    if text.len() > limit {
        format!("{}…", &text[..text.floor_char_boundary(limit)])
    } else {
        text
    }
}

/// The entry of one case.
pub fn entry(case: &Case, judged: Judged) -> report::Case {
    let failure = judged.failure.map(|failure| {
        let input = cut_short(format!("{:#}", case.steps[0].input), MAX_INPUT_BYTES);
        report::Failure {
            code: failure.code.to_string(),
            message: failure.message,
            input: Some(input),
            diff: Some(failure.diff).filter(|diff| !diff.is_empty()),
        }
    });
    report::Case {
        id: case.id.clone(),
        outcome: judged.outcome,
        tier: Some(case.origin.tier.to_string()),
        line: Some(case.line.into()),
        failure,
        reason: judged.reason.map(|reason| reason.to_string()),
    }
}

/// Writes a report whose cases come before its summary is known. They wait in a temporary file.
pub struct ReportWriter {
    spool: BufWriter<std::fs::File>,
    is_empty: bool,
}

impl ReportWriter {
    /// With no cases yet.
    pub fn new() -> io::Result<Self> {
        Ok(Self { spool: BufWriter::with_capacity(1 << 16, tempfile::tempfile()?), is_empty: true })
    }

    /// Adds the next case.
    pub fn add(&mut self, case: &report::Case) -> io::Result<()> {
        self.spool.write_all(if std::mem::take(&mut self.is_empty) {
            b"\n    "
        } else {
            b",\n    "
        })?;
        Ok(serde_json::to_writer(&mut self.spool, case)?)
    }

    /// Writes all of `report` but its `cases`, then the cases that were added, one to a line.
    pub fn finish(self, report: &report::Root, out: &mut dyn Write) -> io::Result<()> {
        let mut head = Value::from_serialize(report)?;
        conformkit_suite::Pointer::of(["cases"]).remove(&mut head);
        write!(out, "{},\n  \"cases\": [", format!("{head:#}").trim_end_matches('}').trim_end())?;
        let mut spool = self.spool.into_inner().map_err(io::IntoInnerError::into_error)?;
        spool.rewind()?;
        io::copy(&mut io::BufReader::with_capacity(1 << 16, spool), out)?;
        out.write_all(b"\n  ]\n}\n")
    }
}
