//! The one pass over a suite: discover its files, read and validate each, account for all that is
//! in them, and take an inventory. Every command reads a suite through here, so none of them can
//! disagree about whether it is sound.

mod accounts;
mod companions;
mod discovery;
mod envelopes;
mod explanation;
mod identity;
mod idle;
mod inventory;
pub mod levels;
pub mod manifest;
mod ownership;
mod reading;
pub mod registry;
mod schema_files;
mod suite;
mod tiers;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;

pub use discovery::LOCK_FILE;
pub use envelopes::{declares_a_draft, kind_of_schema};
pub use explanation::{Explained, Explanation, Part};
pub use identity::Identity;
use manifest::Inventory;
pub use ownership::GENERATED;
pub use reading::{FileReport, FileSummary, Reading};
pub use schema_files::SchemaFiles;
pub use suite::{FixtureFile, Suite, Tier};

use crate::cases::{Case, UsageTally};
use crate::causes::Causes;
use crate::config::{Config, Kind};
use crate::{Document, ErrorCode, Place, Problem, Problems, Result};

/// Each reader holds a file or two in memory.
const MAX_READERS: usize = 8;
/// A file takes many times its size once it is parsed, so large ones get fewer readers.
const BYTES_READ_AT_ONCE: u64 = 16 << 20;
/// Validating recurses through both the document and the schema.
const READER_STACK_BYTES: usize = 16 << 20;

/// Sees what a scan reads, from any thread, and may find more wrong with it.
pub trait Inspector: Sync {
    /// Says why no case of `kind` could be judged.
    fn kind(&self, _kind: &Kind) -> Result<(), Problem> {
        Ok(())
    }

    /// Is shown a fixture file, with the path of its schema.
    fn document(&self, _document: &Document, _schema: &str) {}

    /// Says why `case` could never be judged.
    fn case(&self, _case: &Case) -> Result<(), Problem> {
        Ok(())
    }
}

/// Adds nothing to what a scan itself finds.
impl Inspector for () {}

/// Holds a suite to its schemas, which this crate cannot do. It is given to the [`Suite`], so that
/// it takes part in every reading of it.
pub trait SchemaInspector: Send + Sync {
    /// What is wrong with the schemas themselves.
    fn schemas(&self) -> Vec<Problem>;

    /// Each place where `document` breaks the schema at the path `schema`.
    fn document(&self, schema: &str, document: &Document) -> Vec<Problem>;

    /// The same for a fixture of `kind`, whose `cases` are completed by the `config`. It may have no `schema`.
    fn fixture(
        &self,
        config: &Config,
        kind: &Kind,
        schema: Option<&str>,
        document: &Document,
        cases: &[Place],
    ) -> Vec<Problem>;
}

/// A pass over a suite, under way.
pub struct Scan<'a> {
    suite: &'a Suite,
    inspector: &'a dyn Inspector,
    /// If not, each reader frees the cases that it made, which is much faster than another thread.
    hands_on_cases: bool,
    /// The files to read, in the suite's order.
    chosen: Vec<&'a FixtureFile>,
    /// How many of them have been read.
    done: usize,
    /// Whether those are all the files, and each could be parsed, so that what was not seen is not there.
    is_all_seen: bool,
    /// What is wrong with the files that have been read.
    causes: Causes,
    files: BTreeMap<Arc<str>, FileSummary>,
    tiers: Vec<TierSize>,
    /// For each kind.
    usage: Vec<UsageTally>,
}

/// What a scan found.
#[derive(Clone, Debug)]
pub struct Findings {
    /// What is broken, by file and line.
    pub faults: Problems,
    /// How the suite differs from its own manifest. Regenerating mends these.
    pub manifest_differences: Problems,
    /// What its manifest should list.
    pub inventory: Inventory,
    /// What each readable file held.
    pub files: BTreeMap<Arc<str>, FileSummary>,
    /// Each tier that has cases, in the order met.
    pub tiers: Vec<TierSize>,
}

/// How many cases a tier has.
#[derive(Clone, Debug)]
pub struct TierSize {
    /// The tier.
    pub name: Arc<str>,
    /// All of its cases.
    pub cases: usize,
    /// Those that the suite skips.
    pub skipped: usize,
}

impl TierSize {
    fn add_to(self, tiers: &mut Vec<Self>) {
        match tiers.iter_mut().find(|known| known.name == self.name) {
            Some(known) => {
                known.cases += self.cases;
                known.skipped += self.skipped;
            }
            None => tiers.push(self),
        }
    }
}

impl<'a> Scan<'a> {
    /// Fails if the config is unusable.
    pub fn new(suite: &'a Suite, inspector: &'a dyn Inspector) -> Result<Self, Problem> {
        for kind in &suite.config.kinds {
            inspector.kind(kind).map_err(|problem| suite.config.place(problem, "judge"))?;
        }
        Ok(Self {
            suite,
            inspector,
            hands_on_cases: true,
            chosen: suite.files.iter().collect(),
            done: 0,
            is_all_seen: true,
            causes: Causes::default(),
            files: BTreeMap::new(),
            tiers: Vec::new(),
            usage: suite.config.kinds.iter().map(|kind| UsageTally::new(kind)).collect(),
        })
    }

    /// It reads only the `chosen` files. Of the others, it finds only whether they are missing.
    pub fn only(self, chosen: Vec<&'a FixtureFile>) -> Self {
        Self { is_all_seen: chosen.len() == self.suite.files.len(), chosen, ..self }
    }

    /// Scans all of `suite`, showing `visit` each sound case in order.
    pub fn whole(
        suite: &'a Suite,
        inspector: &'a dyn Inspector,
        mut visit: impl FnMut(&Case),
    ) -> Result<Findings, Problem> {
        let mut scan = Self::new(suite, inspector)?;
        scan.read(|cases| {
            cases.iter().for_each(&mut visit);
            ControlFlow::Continue(())
        });
        Ok(scan.findings())
    }

    /// Scans all of `suite`, for its findings alone.
    pub fn inspect(suite: &'a Suite, inspector: &'a dyn Inspector) -> Result<Findings, Problem> {
        let mut scan = Self { hands_on_cases: false, ..Self::new(suite, inspector)? };
        scan.read(|_| ControlFlow::Continue(()));
        Ok(scan.findings())
    }

    /// Whether every file that is to be read has been.
    pub fn is_complete(&self) -> bool {
        self.done == self.chosen.len()
    }

    /// Reads on, and hands `take` the sound cases of each file in order until it breaks off.
    pub fn read(&mut self, mut take: impl FnMut(Vec<Case>) -> ControlFlow<()>) {
        let Self { suite, inspector, hands_on_cases, .. } = *self;
        let read = move |file: &FixtureFile| {
            let Reading { cases, report } = suite.read(file, inspector);
            Reading { cases: if hands_on_cases { cases } else { Vec::new() }, report }
        };
        let files = &self.chosen[self.done..].to_vec();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let affordable = BYTES_READ_AT_ONCE
            / files.iter().map(|file| suite.size_of(file)).max().unwrap_or(0).max(1);
        let count = cores.min(MAX_READERS).min(affordable.max(1) as usize).min(files.len());
        std::thread::scope(|scope| {
            // Files are dealt out in turn, so taking readings in turn keeps their order.
            let start_reader = |first: usize| {
                let (sender, readings) = sync_channel(usize::from(affordable > 0));
                let mut own_files = files.iter().skip(first).step_by(count);
                let read_all = move || own_files.all(|file| sender.send(read(file)).is_ok());
                // Files whose reader cannot start are read below.
                let _ = std::thread::Builder::new()
                    .stack_size(READER_STACK_BYTES)
                    .spawn_scoped(scope, read_all);
                readings
            };
            let readers: Vec<_> = (0..count).map(start_reader).collect();
            for (file, reader) in files.iter().zip(readers.iter().cycle()) {
                let reading = reader.recv().unwrap_or_else(|_| read(file));
                self.add(reading.report);
                if take(reading.cases).is_break() {
                    break;
                }
            }
        });
    }

    /// Takes in the report on the next file, which has been read elsewhere.
    pub fn add(&mut self, report: FileReport) {
        let file = self.chosen[self.done];
        self.done += 1;
        self.causes.merge(report.causes);
        self.is_all_seen &= report.summary.is_some();
        self.files.extend(report.summary.map(|summary| (Arc::clone(&file.path), summary)));
        for (kind, usage) in &report.usage {
            self.usage[*kind].add(usage);
        }
        for tier in report.tiers {
            tier.add_to(&mut self.tiers);
        }
    }

    /// What has been found. Until the scan is complete, this lacks all that takes the whole suite.
    pub fn findings(&self) -> Findings {
        let suite = self.suite;
        let mut faults = self.causes.to_problems();
        faults.extend(suite.faults.clone());
        faults.extend(suite.schema_inspector.iter().flat_map(|inspector| inspector.schemas()));
        faults.extend(suite.finish_loaders());
        let mut inventory = suite.inventory(&self.files);
        if self.chosen.len() < suite.files.len() {
            // A file that is not read may hold no cases, and is then rightly not listed.
            let is_listed = |path: &String| {
                suite.manifest.iter().flatten().any(|it| it.inventory.files.contains_key(path))
            };
            inventory.files.retain(|path, facts| facts.is_some() || is_listed(path));
        }
        let has_cases = self.files.values().any(|summary| summary.cases > 0);
        if !self.is_complete() || !self.is_all_seen {
            // Whatever seems to be missing may be in a file that was not read.
        } else if has_cases {
            // A case that could not be read may be the one that includes a file.
            if faults.is_empty() {
                faults.extend(suite.files_never_used(&self.files));
            }
            faults.extend(idle::in_tables(&suite.config, &self.usage));
        } else if faults.is_empty() {
            let message = "no file is an envelope of `schema`, `version` and `cases`, and no config says otherwise";
            faults.push(ErrorCode::NoFixtureFiles.because(message).in_file(&suite.root));
        }
        faults.sort();
        let manifest_differences = match &suite.manifest {
            Ok(stored) => {
                stored.iter().flat_map(|it| it.compare(&suite.root, &inventory)).collect()
            }
            Err(problem) => problem.clone().into(),
        };
        let (files, tiers) = (self.files.clone(), self.tiers.clone());
        Findings { faults, manifest_differences, inventory, files, tiers }
    }
}

impl Findings {
    /// All that makes the suite broken.
    pub fn problems(&self) -> Problems {
        self.faults.clone().into_iter().chain(self.manifest_differences.clone()).collect()
    }

    /// These findings, unless the suite is broken.
    pub fn sound(self) -> Result<Self> {
        self.problems().or(self)
    }

    /// Says so if the suite is sound, and yet no run of it could judge anything.
    pub fn all_skipped(&self) -> Option<Problem> {
        let problem = ErrorCode::NothingJudged.because("the suite skips every case that it has");
        (self.faults.is_empty() && self.tiers.iter().all(|tier| tier.skipped == tier.cases))
            .then_some(problem)
    }

    /// How many cases the suite has.
    pub fn cases(&self) -> usize {
        self.files.values().map(|summary| summary.cases).sum()
    }

    /// The paths of the files that hold them.
    pub fn fixture_files(&self) -> impl Iterator<Item = &Arc<str>> {
        self.files.iter().filter(|(_, summary)| summary.cases > 0).map(|(path, _)| path)
    }
}
