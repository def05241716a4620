//! What the generated tests call.
//!
//! | Variable | Effect |
//! |---|---|
//! | `CONFORMKIT_CASE=<id>` | runs only that case |
//! | `CONFORMKIT_UPDATE=1` | brings the baseline up to date instead of failing |

use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;

use conformkit_suite::cases::Case;
use conformkit_suite::integrity::StoredManifest;
use conformkit_suite::schemas::SchemaLoader;
use conformkit_suite::{Description, Document, Result, Suite};
use serde::de::DeserializeOwned;

use crate::dialects::{Conversation, Procedures};
use crate::judge::{Failure, Verdict};
use crate::ledger::baseline::{Baseline, Mode};
use crate::{Driver, ErrorCode, Hello, Outcome, Problems, Reply, Value};

const CASE_VARIABLE: &str = "CONFORMKIT_CASE";
const UPDATE_VARIABLE: &str = "CONFORMKIT_UPDATE";

/// Where a suite is, as `build.rs` was told. Paths start at the crate's folder.
#[allow(missing_docs)]
pub struct Site {
    pub crate_folder: &'static str,
    pub folder: &'static str,
    pub config: Option<&'static str>,
    pub preset: Option<&'static str>,
    pub manifest: &'static str,
    pub baseline: &'static str,
    /// The command that regenerates.
    pub regenerate: &'static str,
    pub shared: Shared,
}

/// What is read once for all tests of a process.
pub struct Shared {
    suite: OnceLock<Result<Suite>>,
    baseline: OnceLock<Result<Baseline>>,
}

impl Shared {
    /// With nothing read yet.
    pub const fn unread() -> Self {
        Self { suite: OnceLock::new(), baseline: OnceLock::new() }
    }
}

/// Makes the implementation anew.
pub type MakeDriver<'a> = &'a mut dyn FnMut() -> Box<dyn Driver>;

fn exit(result: Result<bool>) -> ExitCode {
    let is_green = result.unwrap_or_else(|problems| {
        eprintln!("{problems}");
        false
    });
    if is_green { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn only_case() -> Option<String> {
    std::env::var(CASE_VARIABLE).ok().filter(|id| !id.is_empty())
}

impl Site {
    fn path(&self, path: &str) -> PathBuf {
        Path::new(self.crate_folder).join(path)
    }

    /// The suite.
    pub fn suite(&self) -> Result<&Suite> {
        let description = || match (self.config, self.preset) {
            (Some(config), _) => Description::File(self.path(config)),
            (None, Some(preset)) => Description::Preset(preset.to_owned()),
            (None, None) => Description::Own,
        };
        self.shared
            .suite
            .get_or_init(|| Suite::open(self.path(self.folder), &description()))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// Reads the fixture file at `path` within the suite as its schema's `Root`.
    pub fn load<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let file = self.path(self.folder).join(path);
        Ok(Document::read(&file)?
            .typed(ErrorCode::FixtureBreaksItsSchema)
            .map_err(|problem| problem.in_file(&file))?)
    }

    fn baseline(&self, in_scope: impl Fn(&str) -> bool) -> Result<Baseline> {
        let open = || {
            let is_updating = std::env::var(UPDATE_VARIABLE)
                .is_ok_and(|value| !matches!(value.as_str(), "" | "0"));
            Ok(Baseline::open(
                &self.path(self.baseline),
                if is_updating { Mode::Update } else { Mode::Check },
            )?)
        };
        self.shared
            .baseline
            .get_or_init(open)
            .as_ref()
            .map(|whole| whole.part(in_scope))
            .map_err(Clone::clone)
    }

    /// The verdict on each case of one file, with no baseline: for showing that the suite catches
    /// an implementation that is wrong on purpose.
    pub fn verdicts(
        &self,
        path: &str,
        make_driver: MakeDriver<'_>,
    ) -> Result<Vec<(Case, Verdict)>> {
        self.judge_file(path, make_driver, &mut |_| true)
    }

    fn judge_file(
        &self,
        path: &str,
        make_driver: MakeDriver<'_>,
        is_wanted: &mut dyn FnMut(&Case) -> bool,
    ) -> Result<Vec<(Case, Verdict)>> {
        let suite = self.suite()?;
        let file = suite.file(path).ok_or_else(|| {
            ErrorCode::MissingFile.because("the suite has no such fixture file").in_file(path)
        })?;
        let (procedures, mut driver) = (Procedures::of(suite)?, None);
        let judge = |case: Case| {
            procedures.validate(&case)?;
            let verdict = run_case(&case, &procedures, &mut driver, make_driver);
            Ok((case, verdict))
        };
        suite.load(file)?.cases.into_iter().filter(is_wanted).map(judge).collect()
    }

    /// Runs every case of one file, and reports each that does not hold.
    pub fn test_file(&self, path: &str, make_driver: MakeDriver<'_>) -> ExitCode {
        exit(self.try_test_file(path, make_driver))
    }

    fn try_test_file(&self, path: &str, make_driver: MakeDriver<'_>) -> Result<bool> {
        let suite = self.suite()?;
        let is_here = |id: &str| {
            id.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
        };
        let only = only_case();
        if only.as_deref().is_some_and(|id| !is_here(id) && suite.file_of_id(id).is_some()) {
            println!("not run: {CASE_VARIABLE} names a case of another file");
            return Ok(true);
        }
        let (mut baseline, mut counts) =
            (self.baseline(is_here)?, BTreeMap::<Outcome, usize>::new());
        let verdicts = self.judge_file(path, make_driver, &mut |case| {
            baseline.note_case(&case.id);
            only.as_ref().is_none_or(|id| *id == case.id)
        })?;
        for (case, verdict) in verdicts {
            let judged = baseline.classify(&case.id, verdict);
            if judged.outcome.is_red() {
                let (id, thread) =
                    (shlex::try_quote(&case.id).unwrap_or_default(), std::thread::current());
                let test = thread.name().filter(|name| *name != "main").unwrap_or_default();
                eprintln!(
                    "{}\n  rerun: {CASE_VARIABLE}={id} cargo test {test}\n",
                    judged.describe(&case, Path::new(self.folder))
                );
            }
            *counts.entry(judged.outcome).or_default() += 1;
        }
        if counts.is_empty() {
            let message = only.map_or("it holds no cases".to_owned(), |id| {
                format!("{CASE_VARIABLE} is {id:?}, which is the id of no case")
            });
            return Err(ErrorCode::NothingSelected.because(message).in_file(path).into());
        }
        let tally: Vec<String> =
            counts.iter().map(|(outcome, count)| format!("{count} {outcome}")).collect();
        println!("{path}: {} cases: {}", counts.values().sum::<usize>(), tally.join(", "));
        let is_green = counts.keys().all(|outcome| !outcome.is_red());
        if !is_green {
            eprintln!("To record these in {}: {UPDATE_VARIABLE}=1 cargo test", self.baseline);
        }
        baseline.finish()?.into_iter().for_each(|note| println!("{note}"));
        Ok(is_green)
    }

    /// Checks the suite itself: its files against the manifest and their schemas, and that each
    /// entry of the baseline belongs to some file.
    pub fn test_integrity(&self) -> ExitCode {
        exit(self.try_test_integrity().map(|()| true).map_err(|mut problems| {
            if problems.exit_status() == 3 && let Some(last) = problems.0.last_mut() {
                last.message += &format!("\nthe suite is at fault, not the implementation; if it was meant to change, run `{}`", self.regenerate);
            }
            problems
        }))
    }

    fn try_test_integrity(&self) -> Result<()> {
        let suite = self.suite()?;
        let (mut problems, mut read) = (Problems::default(), BTreeMap::new());
        let (loader, mut schemas) = (SchemaLoader::of_suite(suite), HashMap::new());
        for file in &suite.files {
            let loaded = suite.load_inspecting(file, &mut |document, schema| {
                let Some(path) = schema else { return };
                let schema = schemas
                    .entry(path.to_owned())
                    .or_insert_with(|| problems.absorb(loader.load(&suite.root.join(path))));
                let violations = schema.iter().flat_map(|schema| schema.violations(document));
                problems.0.extend(
                    violations.map(|problem| problem.in_file(suite.root.join(&*file.path))),
                );
            });
            read.extend(problems.absorb(loaded).map(|loaded| (file.path.clone(), loaded.summary)));
        }
        let inventory = suite.inventory(&read)?;
        problems.0.extend(suite.integrity(&inventory).0);
        let manifest = self.path(self.manifest);
        if !manifest.exists() {
            problems
                .0
                .push(ErrorCode::StaleManifest.because("there is no manifest").in_file(&manifest));
        } else if !suite.keeps_own_manifest() {
            problems.0.extend(
                StoredManifest::read(&manifest)?
                    .iter()
                    .flat_map(|stored| stored.compare(&suite.root, &inventory)),
            );
        }
        // A file that has gone missing must not take its entries with it in an update.
        problems.or(())?;
        let has_test = |id: &str| {
            suite.file_of_id(id).is_some_and(|file| inventory.files.contains_key(&*file.path))
        };
        self.baseline(|id| !has_test(id))?.finish()?;
        if let Some(id) = only_case().filter(|id| !has_test(id)) {
            return Err(ErrorCode::NothingSelected
                .because(format!("{CASE_VARIABLE} is {id:?}, which is the id of no case"))
                .into());
        }
        println!(
            "{} cases in {} files",
            read.values().map(|summary| summary.cases).sum::<usize>(),
            read.values().filter(|summary| summary.cases > 0).count()
        );
        Ok(())
    }
}

struct InProcess<'a> {
    driver: &'a mut dyn Driver,
    kind: &'a str,
}

impl Conversation for InProcess<'_> {
    fn ask(&mut self, input: Value) -> Result<Reply, Failure> {
        let untyped = |error| {
            Failure::new(
                ErrorCode::FixtureBreaksItsSchema,
                format!("the input is not of its generated type: {error}"),
            )
        };
        self.driver.answer(self.kind, input).map_err(untyped)
    }

    fn hello(&self) -> Hello {
        self.driver.hello()
    }
}

/// After a panic the implementation may be in any state, so the next case gets a new one.
fn run_case(
    case: &Case,
    procedures: &Procedures<'_>,
    driver: &mut Option<Box<dyn Driver>>,
    make_driver: MakeDriver<'_>,
) -> Verdict {
    let attempt = catch_unwind(AssertUnwindSafe(|| {
        procedures.conduct(
            case,
            &mut InProcess {
                driver: &mut **driver.get_or_insert_with(make_driver),
                kind: &case.origin.kind,
            },
        )
    }));
    attempt.unwrap_or_else(|panic| {
        *driver = None;
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Failure::new(
            ErrorCode::Panicked,
            format!("the implementation panicked: {}", message.unwrap_or("(no message)")),
        )
        .into()
    })
}
