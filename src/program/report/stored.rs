//! A report that has been read back. Its cases stay as text until they are looked at, because
//! parsed they would take several times the size of the file.

use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use conformkit_suite::exact::{self, Read};
use conformkit_suite::files;
use conformkit_suite::limits::{MAX_REPORT_BYTES, MAX_VALUES};
use serde_json::value::RawValue;

use crate::types::report::{Case, Root};
use crate::{ErrorCode, Problem};
use conformkit_harness::ledger::tiers::FORMAT;
use conformkit_harness::ledger::{Tally, note_on_features};

/// A report that has been checked against its schema.
pub struct Stored {
    /// The report without its cases.
    pub head: Root,
    /// The counts of the cases, as they are and not as the summary says.
    pub tally: Tally,
    /// How long the run took. This is known only for a run that has just been made.
    pub timings: Option<Timings>,
    /// The text of the report's file, or of the file of each of its shards.
    texts: Vec<String>,
    /// Where each case is in `texts`, in the order of the suite.
    spans: Vec<CaseSpan>,
}

/// How long a run took. A report leaves that out, so that it is the same each time.
pub struct Timings {
    pub of_run: Duration,
    /// The time of each case, in the order of the report.
    pub of_cases: Vec<Duration>,
}

/// Where the JSON of a case is. The limit on a report's size keeps the offsets within 32 bits.
struct CaseSpan {
    text_index: u32,
    bytes: Range<u32>,
}

/// A report of which only the extent of each case has been parsed.
#[derive(serde::Deserialize)]
struct CaseTexts<'a> {
    #[serde(borrow)]
    cases: Vec<&'a RawValue>,
}

fn unusable(reason: impl Display) -> Problem {
    ErrorCode::UnusableReport.because(reason)
}

/// Parses the report in `text` with its cases, which are at `spans`, cut out.
fn parse_head(text: &str, spans: &[CaseSpan]) -> Result<Root, Problem> {
    let start = spans.first().map_or(0, |first| first.bytes.start as usize);
    let end = spans.last().map_or(0, |last| last.bytes.end as usize);
    let without_cases = [&text[..start], &text[end..]].concat();

    let head =
        exact::parse_within(&without_cases, MAX_VALUES).map_err(|error| unusable(error.message))?;
    head.deserialize_as().map_err(unusable)
}

fn parse_case(text: &str) -> Result<Case, String> {
    let tape = exact::Tape::parse(text, MAX_VALUES).map_err(|error| error.message)?;
    Case::read(tape.root()).map_err(|error| format!("a case is malformed {error}"))
}

impl Stored {
    /// Reads the report at `path`.
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let report = files::read_text_within(path, MAX_REPORT_BYTES).and_then(Self::parse);
        report
            .map_err(|problem| Problem { code: ErrorCode::UnusableReport, ..problem }.in_file(path))
    }

    /// Checks and counts the report in `text`, and keeps the text.
    pub fn parse(text: String) -> Result<Self, Problem> {
        if text.len() > MAX_REPORT_BYTES {
            let mebibytes = MAX_REPORT_BYTES >> 20;
            return Err(unusable(format!("it is larger than the limit of {mebibytes} MiB")));
        }

        let CaseTexts { cases } = serde_json::from_str(&text).map_err(unusable)?;
        let mut tally = Tally::default();
        let mut spans = Vec::with_capacity(cases.len());
        for json in cases.into_iter().map(RawValue::get) {
            // The JSON of a case is a slice of `text`, so its address tells where it starts.
            let start = json.as_ptr().addr() - text.as_ptr().addr();
            let case = parse_case(json)
                .map_err(|error| unusable(error).on_line(files::line_at(&text, start)))?;

            tally.add(case.tier.as_deref().unwrap_or_default(), case.outcome);
            spans
                .push(CaseSpan { text_index: 0, bytes: start as u32..(start + json.len()) as u32 });
        }

        let head = parse_head(&text, &spans)?;
        Ok(Self { head, tally, timings: None, texts: vec![text], spans })
    }

    /// A report that says only that its run did not finish.
    pub fn unfinished() -> Self {
        let tally = Tally::default();
        let problem = ErrorCode::Interrupted.because("the run did not finish");
        let head = Root {
            report_format: Some(FORMAT),
            partial: Some(true),
            problems: Some(vec![super::problem_line(&problem)]),
            ..Root::new(tally.summary(), Vec::new())
        };
        Self { head, tally, timings: None, texts: Vec::new(), spans: Vec::new() }
    }

    /// Makes the report with this `head`, whose cases were dealt out in turn to `shards`.
    pub(super) fn of_shards(head: Root, shards: Vec<Self>) -> Self {
        // No shard has more cases than the first.
        let rounds = shards.first().map_or(0, Self::count);
        let mut spans = Vec::new();
        for round in 0..rounds {
            for (text_index, shard) in (0..).zip(&shards) {
                if let Some(span) = shard.spans.get(round) {
                    spans.push(CaseSpan { text_index, bytes: span.bytes.clone() });
                }
            }
        }

        let mut texts = Vec::new();
        let mut tally = Tally::default();
        for shard in shards {
            tally.absorb(&shard.tally);
            texts.extend(shard.texts);
        }
        Self { head, tally, timings: None, texts, spans }
    }

    /// How many cases the report has.
    pub fn count(&self) -> usize {
        self.spans.len()
    }

    /// The JSON of the case at `index`.
    pub fn text_of(&self, index: usize) -> &str {
        let CaseSpan { text_index, bytes } = &self.spans[index];
        &self.texts[*text_index as usize][bytes.start as usize..bytes.end as usize]
    }

    /// Parses the case at `index`.
    pub fn case(&self, index: usize) -> Case {
        parse_case(self.text_of(index)).expect("each case was parsed when the report was read")
    }

    /// Parses the cases one at a time, in order.
    pub fn cases(&self) -> impl Iterator<Item = Case> {
        (0..self.count()).map(|index| self.case(index))
    }

    /// The name and version of the implementation.
    pub fn title(&self) -> String {
        super::title_of(&self.head)
    }

    /// Whether `other` is a run of the same implementation, in any version.
    pub fn has_same_implementation_as(&self, other: &Self) -> bool {
        self.implementation_name() == other.implementation_name()
    }

    fn implementation_name(&self) -> Option<&str> {
        Some(&self.head.implementation.as_ref()?.name)
    }

    /// How many cases of the suite are not in the report.
    pub fn not_run(&self) -> usize {
        let Some(suite) = &self.head.suite else { return 0 };
        (suite.cases as usize).saturating_sub(self.count())
    }

    /// The problems that failed the run as a whole, rather than one of its cases.
    pub fn problems(&self) -> &[String] {
        self.head.problems.as_deref().unwrap_or_default()
    }

    /// Whether the report's format is new enough to record features and failing checks.
    pub fn is_detailed(&self) -> bool {
        self.head.report_format == Some(FORMAT)
    }

    /// Says which optional checks were left out, if any were.
    pub fn note_on_features(&self) -> Option<String> {
        note_on_features(self.head.left_out.as_ref()?)
    }

    /// Whether the run ended early, so that selected cases may be missing.
    pub fn is_partial(&self) -> bool {
        self.head.partial == Some(true)
    }

    /// Whether the run failed for a reason other than the outcomes of its cases.
    pub fn failed_as_a_whole(&self) -> bool {
        self.is_partial() || !self.problems().is_empty()
    }
}

/// An index of a report's cases by their ids. It keeps only hashes of the ids, to save memory.
pub struct ById<'a> {
    report: &'a Stored,
    hasher: RandomState,
    /// An entry for each case, sorted.
    entries: Vec<IndexEntry>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct IndexEntry {
    id_hash: u64,
    case_index: usize,
}

impl<'a> ById<'a> {
    /// Indexes the cases of `report`.
    pub fn new(report: &'a Stored) -> Self {
        let hasher = RandomState::new();
        let mut entries = Vec::with_capacity(report.count());
        for (case_index, case) in report.cases().enumerate() {
            entries.push(IndexEntry { id_hash: hasher.hash_one(&case.id), case_index });
        }
        entries.sort_unstable();
        Self { report, hasher, entries }
    }

    /// The first case with `id`, after its index in the report.
    pub fn find(&self, id: &str) -> Option<(usize, Case)> {
        let hash = self.hasher.hash_one(id);
        let start = self.entries.partition_point(|entry| entry.id_hash < hash);

        // Different ids can have the same hash.
        for entry in self.entries[start..].iter().take_while(|entry| entry.id_hash == hash) {
            let case = self.report.case(entry.case_index);
            if case.id == id {
                return Some((entry.case_index, case));
            }
        }
        None
    }

    /// The id of each case that has the same id as an earlier case.
    pub fn repeated(&self) -> impl Iterator<Item = String> {
        let same_hash = self.entries.windows(2).filter(|pair| pair[0].id_hash == pair[1].id_hash);
        same_hash.filter_map(|pair| {
            let later_index = pair[1].case_index;
            let id = self.report.case(later_index).id;
            let (first_index, _) = self.find(&id)?;
            (first_index != later_index).then_some(id)
        })
    }
}
