//! A report that is read back. Its cases stay as text until they are looked at, as parsed they
//! would take several times the size of the file.

use std::hash::BuildHasher;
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
    /// All of it but its cases.
    pub head: Root,
    /// The counts of its cases.
    pub tally: Tally,
    /// Only the report of a run that has just been made has them.
    pub timings: Option<Timings>,
    /// The text of its file, or of each of its shards.
    texts: Vec<String>,
    places: Vec<Place>,
}

/// How long a run took. A report leaves that out, so that it is the same each time.
pub struct Timings {
    /// All of it.
    pub of_run: Duration,
    /// Each case, in order.
    pub of_cases: Vec<Duration>,
}

/// Where a case is. The limit on a report's size keeps these within 32 bits.
#[derive(Clone)]
struct Place {
    text: u32,
    bytes: Range<u32>,
}

#[derive(serde::Deserialize)]
struct CaseTexts<'a> {
    #[serde(borrow)]
    cases: Vec<&'a RawValue>,
}

fn parse_case(text: &str) -> Result<Case, String> {
    let tape = exact::Tape::parse(text, MAX_VALUES).map_err(|error| error.message)?;
    Case::read(tape.root()).map_err(|error| format!("a case is malformed {error}"))
}

impl Stored {
    /// Reads the report at `path`.
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let unusable = |problem: Problem| Problem { code: ErrorCode::UnusableReport, ..problem };
        files::read_text_within(path, MAX_REPORT_BYTES)
            .and_then(Self::parse)
            .map_err(|problem| unusable(problem).in_file(path))
    }

    /// The report that `text` is.
    pub fn parse(text: String) -> Result<Self, Problem> {
        let unusable = |reason: &dyn std::fmt::Display| ErrorCode::UnusableReport.because(reason);
        if text.len() > MAX_REPORT_BYTES {
            return Err(unusable(&format_args!(
                "it is larger than the limit of {} MiB",
                MAX_REPORT_BYTES >> 20
            )));
        }
        let CaseTexts { cases } = serde_json::from_str(&text).map_err(|error| unusable(&error))?;
        let (mut tally, mut places) = (Tally::default(), Vec::with_capacity(cases.len()));
        for case in cases {
            let start = case.get().as_ptr().addr() - text.as_ptr().addr();
            let line = || files::line_at(&text, start);
            let parsed =
                parse_case(case.get()).map_err(|error| unusable(&error).on_line(line()))?;
            tally.add(parsed.tier.as_deref().unwrap_or_default(), parsed.outcome);
            places.push(Place { text: 0, bytes: start as u32..(start + case.get().len()) as u32 });
        }
        let start = places.first().map_or(0, |first| first.bytes.start as usize);
        let end = places.last().map_or(0, |last| last.bytes.end as usize);
        let head = exact::parse_within(&[&text[..start], &text[end..]].concat(), MAX_VALUES)
            .map_err(|error| unusable(&error.message))?;
        let head = head.deserialize_as().map_err(|error| unusable(&error))?;
        Ok(Self { head, tally, timings: None, texts: vec![text], places })
    }

    /// What stands in for the report of a run that has not ended.
    pub fn unfinished() -> Self {
        let tally = Tally::default();
        let problem = ErrorCode::Interrupted.because("the run did not finish");
        let head = Root {
            report_format: Some(FORMAT),
            partial: Some(true),
            problems: Some(vec![super::problem_line(&problem)]),
            ..Root::new(tally.summary(), Vec::new())
        };
        Self { head, tally, timings: None, texts: Vec::new(), places: Vec::new() }
    }

    /// The report with `head`, whose cases were dealt out in turn to `shards`.
    pub(super) fn of_shards(head: Root, shards: Vec<Self>) -> Self {
        let mut whole = Self {
            head,
            tally: Tally::default(),
            timings: None,
            texts: Vec::new(),
            places: Vec::new(),
        };
        for round in 0..shards.first().map_or(0, Self::count) {
            for (text, shard) in (0..).zip(&shards) {
                let place = shard.places.get(round).cloned();
                whole.places.extend(place.map(|place| Place { text, ..place }));
            }
        }
        for mut shard in shards {
            whole.texts.append(&mut shard.texts);
            whole.tally.absorb(&shard.tally);
        }
        whole
    }

    /// How many cases it has.
    pub fn count(&self) -> usize {
        self.places.len()
    }

    /// The JSON of the case at `index`.
    pub fn text_of(&self, index: usize) -> &str {
        let Place { text, bytes } = &self.places[index];
        &self.texts[*text as usize][bytes.start as usize..bytes.end as usize]
    }

    /// The case at `index`.
    pub fn case(&self, index: usize) -> Case {
        parse_case(self.text_of(index)).expect("each case was parsed when the report was read")
    }

    /// Its cases, in order.
    pub fn cases(&self) -> impl Iterator<Item = Case> {
        (0..self.count()).map(|index| self.case(index))
    }

    /// What it calls its implementation.
    pub fn title(&self) -> String {
        super::title_of(&self.head)
    }

    /// Whether `other` is a run of the same implementation, in any version.
    pub fn is_of_one_implementation_with(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|it| it.head.implementation.as_ref().map(|it| &it.name));
        own == others
    }

    /// How many cases of its suite it does not have.
    pub fn not_run(&self) -> usize {
        self.head
            .suite
            .as_ref()
            .map_or(0, |suite| (suite.cases as usize).saturating_sub(self.count()))
    }

    /// What failed the run besides its cases.
    pub fn problems(&self) -> &[String] {
        self.head.problems.as_deref().unwrap_or_default()
    }

    /// Whether its format records features and failing checks.
    pub fn is_detailed(&self) -> bool {
        self.head.report_format == Some(FORMAT)
    }

    /// Says which optional checks were left out, if any were.
    pub fn note_on_features(&self) -> Option<String> {
        note_on_features(self.head.left_out.as_ref()?)
    }

    /// Whether cases may be missing from it.
    pub fn is_partial(&self) -> bool {
        self.head.partial == Some(true)
    }

    /// Whether the run failed besides its cases.
    pub fn failed_as_a_whole(&self) -> bool {
        self.is_partial() || !self.problems().is_empty()
    }
}

/// Finds the cases of a report by their ids, without keeping the ids.
pub struct ById<'a> {
    report: &'a Stored,
    hasher: std::hash::RandomState,
    /// The hash of each case's id, and its index; sorted.
    hashes: Vec<(u64, usize)>,
}

impl<'a> ById<'a> {
    /// For the cases of `report`.
    pub fn new(report: &'a Stored) -> Self {
        let hasher = std::hash::RandomState::new();
        let mut hashes = Vec::with_capacity(report.count());
        hashes.extend(report.cases().map(|case| hasher.hash_one(&case.id)).zip(0..));
        hashes.sort_unstable();
        Self { report, hasher, hashes }
    }

    /// The first case with `id`, and its index.
    pub fn find(&self, id: &str) -> Option<(usize, Case)> {
        let hash = self.hasher.hash_one(id);
        let from = &self.hashes[self.hashes.partition_point(|(other, _)| *other < hash)..];
        let alike = from.iter().take_while(|(other, _)| *other == hash);
        alike.map(|(_, index)| (*index, self.report.case(*index))).find(|(_, case)| case.id == id)
    }

    /// The ids that an earlier case has too.
    pub fn repeated(&self) -> impl Iterator<Item = String> {
        let suspects = self.hashes.windows(2).filter(|pair| pair[0].0 == pair[1].0);
        suspects.filter_map(|pair| {
            let (index, id) = (pair[1].1, self.report.case(pair[1].1).id);
            self.find(&id).is_some_and(|(first, _)| first != index).then_some(id)
        })
    }
}
