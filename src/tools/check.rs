//! Everything that can be wrong with a suite, in one pass.

mod do_nothing;
mod overlooked;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use conformkit_suite::cases::{Case, Expect, Want, kind_of_schema};
use conformkit_suite::config::Source;
use conformkit_suite::registry::{REGISTRY_FILE, Registry};
use conformkit_suite::schemas::{LoadedSchema, SchemaLoader};
use conformkit_suite::{Document, FileSummary, FixtureFile, Result, Suite};
pub use do_nothing::Strategy;

use crate::dialects::Procedures;
use crate::tools::coverage::{Coverage, Property};
use crate::types::{fixture, manifest};
use crate::{ErrorCode, Problem, Problems, Value};

/// Properties that say nothing about behaviour, and so need no fixture.
const REMARKS: [&str; 4] = ["$schema", "$comment", "comment", "description"];

/// What [`check`] found.
#[derive(Debug, Default)]
pub struct Findings {
    /// By file and line.
    pub problems: Problems,
    /// How many cases there are.
    pub cases: usize,
    /// How many files hold them.
    pub files: usize,
    /// How many cases each [`Strategy`] passes.
    pub do_nothing: [usize; Strategy::ALL.len()],
}

/// The codes that say that a suite could test more, rather than that it is broken.
pub(crate) const GAPS_IN_COVERAGE: [ErrorCode; 4] = [
    ErrorCode::UnusedCode,
    ErrorCode::UncoveredRule,
    ErrorCode::UncoveredOperation,
    ErrorCode::UnexercisedProperty,
];

/// What one thread has gathered from its files.
#[derive(Default)]
struct Gathered {
    findings: Findings,
    read: BTreeMap<Arc<str>, FileSummary>,
    rules: BTreeSet<String>,
    operations: BTreeSet<String>,
    codes: BTreeSet<String>,
    schemas: BTreeSet<String>,
}

struct Checker<'a> {
    suite: &'a Suite,
    procedures: Procedures<'a>,
    schemas: HashMap<&'a str, (&'a LoadedSchema, Mutex<Coverage<'a>>)>,
    registry: Option<Registry>,
    registered: BTreeSet<String>,
    /// What registered codes start with, such as `KB-`.
    code_prefixes: BTreeSet<String>,
}

/// Checks `suite`. An error means that its config is unusable.
pub fn check(suite: &Suite) -> Result<Findings> {
    let (loader, mut problems) = (SchemaLoader::of_suite(suite), Problems::default());
    let loaded: Vec<_> = suite
        .schemas
        .iter()
        .filter_map(|path| {
            Some((path.as_str(), problems.absorb(loader.load(&suite.root.join(path)))?))
        })
        .collect();
    let is_exempt = |property: &Property| {
        REMARKS.contains(&property.name.as_str())
            || suite.config.unexercised.keys().any(|exemption| property.is_named_by(exemption))
    };
    let mut schemas = HashMap::new();
    for (path, schema) in &loaded {
        if let Some(mut coverage) = problems.absorb(Coverage::new(schema)) {
            coverage.exempt(is_exempt);
            schemas.insert(*path, (schema, Mutex::new(coverage)));
        }
    }
    let registry = problems.absorb(Registry::read(&suite.root)).flatten();
    let registered: BTreeSet<String> = registry
        .iter()
        .flat_map(|registry| &registry.entries)
        .map(|entry| entry.code.clone())
        .collect();
    let code_prefixes =
        registered.iter().filter_map(|code| numbered_prefix(code)).map(str::to_owned).collect();
    let checker = Checker {
        suite,
        procedures: Procedures::of(suite)?,
        schemas,
        registry,
        registered,
        code_prefixes,
    };

    let (next, all) = (AtomicUsize::new(0), Mutex::new(Gathered::default()));
    std::thread::scope(|scope| {
        for _ in
            0..std::thread::available_parallelism().map_or(1, usize::from).min(suite.files.len())
        {
            scope.spawn(|| {
                let mut own = Gathered::default();
                while let Some(file) = suite.files.get(next.fetch_add(1, Ordering::Relaxed)) {
                    checker.check_file(file, &mut own);
                }
                all.lock().unwrap_or_else(PoisonError::into_inner).add(own);
            });
        }
    });
    let mut all = all.into_inner().unwrap_or_else(PoisonError::into_inner);
    checker.check_whole(&all, &mut problems);
    problems.0.append(&mut all.findings.problems.0);
    problems.0.sort_by(|left, right| {
        (&left.file, left.line, left.code, &left.message).cmp(&(
            &right.file,
            right.line,
            right.code,
            &right.message,
        ))
    });
    problems.0.dedup();
    Ok(Findings { problems, ..all.findings })
}

/// `KB-` for `KB-0001`.
fn numbered_prefix(code: &str) -> Option<&str> {
    let prefix = code.trim_end_matches(|character: char| character.is_ascii_digit());
    (prefix.len() >= 2 && code.len() >= prefix.len() + 2).then_some(prefix)
}

impl Gathered {
    fn add(&mut self, mut other: Self) {
        self.findings.problems.0.append(&mut other.findings.problems.0);
        self.findings.cases += other.findings.cases;
        self.findings.files += other.findings.files;
        self.findings
            .do_nothing
            .iter_mut()
            .zip(other.findings.do_nothing)
            .for_each(|(total, more)| *total += more);
        self.read.append(&mut other.read);
        self.rules.append(&mut other.rules);
        self.operations.append(&mut other.operations);
        self.codes.append(&mut other.codes);
        self.schemas.append(&mut other.schemas);
    }
}

fn note(names: &mut BTreeSet<String>, name: &str) {
    if !names.contains(name) {
        names.insert(name.to_owned());
    }
}

/// Places `problem` where the config has the string `name`.
fn in_config(suite: &Suite, problem: Problem, name: &str) -> Problem {
    let line = suite
        .config_text
        .lines()
        .position(|line| line.contains(&format!("\"{name}\"")))
        .unwrap_or(0);
    problem.in_file(suite.description.file(&suite.root)).on_line(line as u32 + 1)
}

impl Checker<'_> {
    fn check_file(&self, file: &FixtureFile, gathered: &mut Gathered) {
        let (path, mut found) = (self.suite.root.join(&*file.path), Vec::new());
        let is_envelope = file.tables.iter().any(|table| self.suite.tables[*table].config.envelope);
        let (loaded, mut problems) = self.suite.load_leniently(file, &mut |document, schema| {
            if let [only] = file.tables.as_slice() {
                found.extend(overlooked::in_file(&self.suite.tables[*only].config, document));
            }
            if let Some((path, (schema, coverage))) =
                schema.and_then(|path| self.schemas.get_key_value(path))
            {
                note(&mut gathered.schemas, path);
                found.extend(schema.violations(document));
                coverage.lock().unwrap_or_else(PoisonError::into_inner).add(&document.value);
            } else if is_envelope {
                found.extend(
                    document.typed::<fixture::Root>(ErrorCode::FixtureBreaksItsSchema).err(),
                );
            }
        });
        let mut first_lines: HashMap<&str, u32> = HashMap::new();
        for case in &loaded.cases {
            let written_name = case.name().rsplit_once(" #").map_or("", |(name, _)| name);
            if case.has_repeated_name
                && !case.table.config.repeated_names
                && let Some(first) = first_lines.insert(written_name, case.line)
            {
                found.push(
                    ErrorCode::DuplicateId
                        .because(format!("the name {written_name:?} is also on line {first}"))
                        .on_line(case.line),
                );
            }
            if problems.absorb(self.procedures.validate(case)).is_some() {
                self.check_case(case, gathered, &mut |problem| {
                    found.push(problem.on_line(case.line))
                });
            }
        }
        gathered.findings.cases += loaded.cases.len();
        gathered.findings.files += usize::from(!loaded.cases.is_empty());
        if problems.0.is_empty() {
            gathered.read.insert(Arc::clone(&file.path), loaded.summary);
        }
        gathered.findings.problems.0.extend(
            problems.0.into_iter().chain(found.into_iter().map(|problem| problem.in_file(&path))),
        );
    }

    fn check_case(&self, case: &Case, gathered: &mut Gathered, report: &mut dyn FnMut(Problem)) {
        let (config, wants) =
            (&case.table.config, || case.steps.iter().flat_map(|step| &step.wants));
        let is_idle = |step: &conformkit_suite::cases::Step| match step.expect {
            Expect::Reject => false,
            Expect::Unstated => !config.record && step.wants.is_empty(),
            Expect::Accept | Expect::Either => {
                !step.wants.is_empty() && step.wants.iter().all(Want::is_vacuous)
            }
        };
        // Loading has reported an envelope's case already.
        let needs_a_want =
            config.judge.is_none() && !case.is_skipped && !case.lacks_its_expectation();
        if needs_a_want && case.steps.iter().all(is_idle) {
            report(
                ErrorCode::AssertsNothing
                    .because(format!("case {:?} asserts nothing", case.name())),
            );
        }
        // What a case takes over from another is not its own mistake.
        let is_own = |want: &&Want| {
            want.check.want.tokens().first().is_some_and(|field| {
                !config.carry.contains(field)
                    && !config.inherit.contains(field)
                    && !config.defaults.contains_key(field)
            })
        };
        for step in &case.steps {
            for want in step
                .wants
                .iter()
                .filter(|want| {
                    want.is_moot(step.expect)
                        && !config
                            .fails
                            .iter()
                            .flat_map(|fails| fails.fields())
                            .any(|field| field.overlaps(&want.check.want))
                })
                .filter(is_own)
            {
                report(ErrorCode::MalformedCase.because(format!(
                    "case {:?} must be rejected, so {} is never checked",
                    case.name(),
                    want.check.want
                )));
            }
        }
        for rule in case.rules.iter().filter(|rule| {
            !self.suite.config.rules.is_empty() && !self.suite.config.rules.contains(rule)
        }) {
            report(ErrorCode::UncoveredRule.because(format!(
                "case {:?} names the rule {rule}, which the config does not list",
                case.name()
            )));
        }
        if self.registry.is_some() {
            let mut codes = Vec::new();
            wants().for_each(|want| {
                self.codes_in(
                    &want.value,
                    want.check.from != Source::Output
                        && (want.check.got.tokens().last().is_none_or(|last| last == "code")),
                    &mut codes,
                )
            });
            self.codes_in(&case.fields, false, &mut codes);
            for code in codes {
                if !self.registered.contains(code) {
                    report(ErrorCode::UnregisteredCode.because(format!(
                        "case {:?} expects {code}, which is not registered",
                        case.name()
                    )));
                } else if !case.is_skipped {
                    note(&mut gathered.codes, code);
                }
            }
        }
        // A case that is never run covers nothing.
        if !case.is_skipped {
            case.rules.iter().for_each(|rule| note(&mut gathered.rules, rule));
            note(&mut gathered.operations, case.operation.as_deref().unwrap_or(&case.origin.kind));
            for (strategy, passed) in Strategy::ALL.iter().zip(&mut gathered.findings.do_nothing) {
                *passed += usize::from(strategy.passes(case, &self.procedures));
            }
        }
    }

    /// The strings in `value` that are codes: where a code is wanted, or spelled like one.
    fn codes_in<'v>(&self, value: &'v Value, is_code: bool, codes: &mut Vec<&'v str>) {
        match value {
            Value::String(text)
                if is_code
                    || self.registered.contains(text)
                    || numbered_prefix(text)
                        .is_some_and(|prefix| self.code_prefixes.contains(prefix)) =>
            {
                codes.push(text)
            }
            Value::Array(items) => {
                items.iter().for_each(|item| self.codes_in(item, is_code, codes))
            }
            Value::Object(members) => members
                .iter()
                .for_each(|(name, member)| self.codes_in(member, is_code && name == "code", codes)),
            _ => {}
        }
    }

    fn check_whole(&self, all: &Gathered, problems: &mut Problems) {
        let (suite, config) = (self.suite, &self.suite.config);
        if let Some(inventory) = problems.absorb(suite.inventory(&all.read)) {
            problems.0.extend(suite.integrity(&inventory).0);
        }
        problems
            .0
            .extend(suite.levels.iter().flat_map(|manifest| manifest.missing_files(&suite.root)));
        if let Ok(Some(stored)) = &suite.manifest
            && let Ok(document) = Document::read(&stored.path)
        {
            problems.0.extend(
                document
                    .typed::<manifest::Root>(ErrorCode::StaleManifest)
                    .err()
                    .map(|problem| problem.in_file(&stored.path)),
            );
        }
        problems.0.extend(overlooked::in_suite(suite));
        let in_config = |problem: Problem, name: &str| in_config(suite, problem, name);
        for (listed, covered, code) in [
            (&config.rules, &all.rules, ErrorCode::UncoveredRule),
            (&config.operations, &all.operations, ErrorCode::UncoveredOperation),
        ] {
            let uncovered = listed.iter().filter(|name| !covered.contains(*name));
            problems.0.extend(
                uncovered
                    .map(|name| in_config(code.because(format!("no case covers {name}")), name)),
            );
        }
        let unexplained = config.unexercised.iter().filter(|(_, reason)| reason.trim().is_empty());
        problems.0.extend(unexplained.map(|(name, _)| {
            in_config(
                ErrorCode::UnexercisedProperty
                    .because(format!("{name} is exempted without a reason")),
                name,
            )
        }));
        for entry in
            self.registry.iter().flat_map(|registry| &registry.entries).filter(|entry| {
                entry.untested.trim().is_empty() && !all.codes.contains(&entry.code)
            })
        {
            let problem = ErrorCode::UnusedCode.because(format!("no case expects {}", entry.code));
            problems.0.push(problem.in_file(suite.root.join(REGISTRY_FILE)).on_line(entry.line));
        }
        // Schemas share definitions: a property is exercised if a fixture of any of them has it.
        let (mut missing, mut exercised) = (BTreeMap::new(), BTreeSet::new());
        for (path, (schema, coverage)) in &self.schemas {
            if all.schemas.contains(*path) {
                let coverage = coverage.lock().unwrap_or_else(PoisonError::into_inner);
                missing.extend(coverage.missing().into_iter().map(|property| (property, *schema)));
                exercised.extend(coverage.exercised.iter().cloned());
            } else if config.fixtures.iter().any(|table| table.envelope)
                && suite.describes_envelopes(path)
            {
                let problem = ErrorCode::UncoveredOperation
                    .because(format!("no case is of the kind {}", kind_of_schema(path)));
                problems.0.push(problem.in_file(suite.root.join(path)).on_line(1));
            }
        }
        problems.0.extend(
            missing
                .iter()
                .filter(|(property, _)| !exercised.contains(*property))
                .map(|(property, schema)| property.unexercised(schema)),
        );
    }
}
