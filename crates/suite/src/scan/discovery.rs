//! Finds the files of a suite.
//!
//! A file that a table's patterns match is a fixture file, unless the config excludes it or it has
//! another job: it may be a schema, the manifest or a *sidecar*, which holds the expectation of the
//! fixture file that it is named after.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::envelopes;
use super::manifest::MANIFEST_FILE;
use super::misnamed::{self, NameCheck};
use super::registry::REGISTRY_FILE;
use crate::config::{CONFIG_FILE, Config, Description, Kind, SchemaPath, Sidecar};
use crate::patterns::{self, Exclusions, FoundFile, Patterns, Reach};
use crate::{Document, ErrorCode, Problems, Result, files};

/// Where schemas are looked for if the config does not say.
const DEFAULT_SCHEMAS: [&str; 3] = ["**/*.schema.json", "schema/**/*.json", "schemas/**/*.json"];
/// The name of the lock, which is one of the generated files.
pub const LOCK_FILE: &str = "conformkit.lock";

/// A file that may hold cases, and has no tier yet.
#[derive(Default)]
pub(super) struct Candidate {
    /// The tables that read the file, as indexes into the config's `kinds`.
    pub kinds: Vec<usize>,
    pub is_in_tool_folder: bool,
}

/// The files of a suite, by their paths within it.
pub(super) struct Discovered {
    pub fixtures: BTreeMap<String, Candidate>,
    /// The schemas, sorted.
    pub schemas: Vec<String>,
    pub assets: BTreeSet<String>,
    /// The problems that make the suite unsound, and yet do not keep it from being opened.
    pub faults: Problems,
}

/// Finds the files of the suite at `root`. Fails if a pattern of fixture files matches nothing.
pub(super) fn discover(
    root: &Path,
    config: &Config,
    description: &Description,
    keeps_own_manifest: bool,
) -> Result<Discovered> {
    let mut discovery = Discovery::new(root, config, keeps_own_manifest)?;
    let mut fixtures: BTreeMap<String, Candidate> = BTreeMap::new();
    let mut fatal = Problems::default();
    for (kind_index, kind) in config.kinds.iter().enumerate() {
        for file in fatal.absorb(discovery.files_of(kind)).unwrap_or_default() {
            let candidate = fixtures.entry(file.path).or_default();
            candidate.kinds.push(kind_index);
            candidate.is_in_tool_folder = file.is_in_tool_folder;
        }
    }
    prefer_exact_spelling(config, &mut fixtures);

    if fixtures.is_empty() && fatal.is_empty() {
        let problem = ErrorCode::NoFixtureFiles.because("the suite has no fixture files");
        fatal.push(problem.in_file(root));
    }
    if fatal.is_empty() {
        Ok(discovery.finish(fixtures, description))
    } else if discovery.dead_links.is_empty() {
        Err(fatal)
    } else {
        // A link that leads nowhere is the likely reason why files are missing.
        Err(discovery.dead_link_problems())
    }
}

/// Patterns ignore case, so tables for `v/` and `V/` both match the files of either folder. This
/// leaves each file to the tables that spell its path exactly, if there are any.
fn prefer_exact_spelling(config: &Config, fixtures: &mut BTreeMap<String, Candidate>) {
    for (path, candidate) in fixtures {
        let is_exact = |index: &usize| config.kinds[*index].files.patterns.matches_exactly(path);
        if candidate.kinds.len() > 1 && candidate.kinds.iter().any(is_exact) {
            candidate.kinds.retain(is_exact);
        }
    }
}

/// Whether the file at `path` is conformkit's own: the config, the manifest, the registry of error
/// codes, or a generated file.
pub(super) fn is_own_file(root: &Path, path: &str, keeps_own_manifest: bool) -> bool {
    path == CONFIG_FILE
        || (keeps_own_manifest && [MANIFEST_FILE, REGISTRY_FILE].contains(&path))
        || is_generated(root, path)
}

/// Whether `conformkit generate` wrote the file at `path`.
fn is_generated(root: &Path, path: &str) -> bool {
    let file = root.join(path);
    match path.rsplit('/').next() {
        Some(LOCK_FILE) => true,
        Some(MANIFEST_FILE) => file.with_file_name(LOCK_FILE).exists(),
        _ => {
            (path.ends_with(".rs") || path.ends_with("ERROR-CODES.md"))
                && files::is_generated(&file)
        }
    }
}

/// The search for a suite's files, which goes through the tables one by one.
struct Discovery<'a> {
    root: &'a Path,
    config: &'a Config,
    keeps_own_manifest: bool,
    /// The files that match the patterns for schemas. Some may turn out to be fixture files.
    schemas: BTreeSet<String>,
    assets: BTreeSet<String>,
    /// The paths at which the fixture files found so far have their sidecars.
    sidecars: BTreeSet<String>,
    /// The files that fit a template for sidecars. Each must turn out to be one of `sidecars`.
    named_like_sidecars: BTreeSet<String>,
    dead_links: BTreeSet<PathBuf>,
    faults: Problems,
}

impl<'a> Discovery<'a> {
    /// Starts by finding the schemas and the assets, which are the same for all tables.
    fn new(root: &'a Path, config: &'a Config, keeps_own_manifest: bool) -> Result<Self> {
        let schema_patterns = match &config.schemas {
            Some(configured) => configured.clone(),
            None => Patterns::new(&DEFAULT_SCHEMAS)?,
        };
        let mut schemas =
            patterns::find_all(root, &schema_patterns, Reach::Authored, &config.exclude)?;
        schemas.retain(|path| !is_generated(root, path));
        let assets =
            patterns::find_all(root, &config.assets, Reach::Everywhere, &Exclusions::default())?;

        Ok(Self {
            root,
            config,
            keeps_own_manifest,
            schemas,
            assets,
            sidecars: BTreeSet::new(),
            named_like_sidecars: BTreeSet::new(),
            dead_links: BTreeSet::new(),
            faults: Problems::default(),
        })
    }

    /// Completes the result, now that the `fixtures` of all tables are known.
    fn finish(
        mut self,
        fixtures: BTreeMap<String, Candidate>,
        description: &Description,
    ) -> Discovered {
        self.faults.extend(self.dead_link_problems());
        for path in self.named_like_sidecars.difference(&self.sidecars) {
            self.faults.push(misnamed::stray_sidecar().in_file(self.root.join(path)));
        }

        self.schemas.retain(|path| !fixtures.contains_key(path));
        for schema in self.config.kinds.iter().filter_map(|kind| kind.layout.schema.as_ref()) {
            match schema {
                SchemaPath::Fixed(path) => self.schemas.extend([path.clone()]),
                SchemaPath::ByKind(paths) => {
                    self.schemas.extend(description.find_all(self.root, paths));
                }
            }
        }
        Discovered {
            fixtures,
            schemas: self.schemas.into_iter().collect(),
            assets: self.assets,
            faults: self.faults,
        }
    }

    fn dead_link_problems(&self) -> Problems {
        self.dead_links.iter().map(|link| patterns::dead_link(link)).collect()
    }

    fn is_excluded(&self, kind: &Kind, path: &str) -> bool {
        self.config.exclude.covers(path) || kind.files.exclude.covers(path)
    }

    /// The fixture files of one table. The files around them are checked for signs of lost cases.
    fn files_of(&mut self, kind: &Kind) -> Result<Vec<FoundFile>> {
        let patterns = &kind.files.patterns;
        let exclusions = [&self.config.exclude, &kind.files.exclude];
        let nearby = patterns::search(self.root, patterns, Reach::Everywhere, &exclusions)?;
        self.dead_links.extend(nearby.dead_links);
        let (mut fixtures, mut neighbours): (Vec<FoundFile>, Vec<FoundFile>) =
            nearby.files.into_iter().partition(|file| patterns.matches(&file.path));

        // An excluded file still owns its sidecar, so the sidecars are worked out first.
        let sidecars = sidecars_of(kind, &fixtures);
        fixtures.retain(|file| !self.is_excluded(kind, &file.path));
        if fixtures.is_empty() && kind.files.may_be_absent {
            return Ok(fixtures);
        }
        self.refuse_unmatched_patterns(patterns, &fixtures)?;

        fixtures.retain(|file| {
            !sidecars.contains(&file.path) && !self.has_another_job(kind, &file.path)
        });
        neighbours.retain(|file| !sidecars.contains(&file.path));
        // A wide pattern also matches the sidecars whose own files are gone.
        let is_named_like_a_sidecar =
            |file: &mut FoundFile| kind.format.stem_of_sidecar(&file.path).is_some();
        neighbours.extend(fixtures.extract_if(.., is_named_like_a_sidecar));

        self.report_misnamed(kind, &neighbours);
        self.note_files_named_like_sidecars(kind)?;
        self.sidecars.extend(sidecars);
        if patterns.matches(REGISTRY_FILE) && self.keeps_own_manifest {
            self.report_cases_in_registry(kind);
        }

        match &kind.files.list {
            Some(list_path) => self.keep_listed(kind, list_path, fixtures),
            None => Ok(fixtures),
        }
    }

    /// Fails with a problem for each of the `patterns` that matches none of the `fixtures`.
    fn refuse_unmatched_patterns(&self, patterns: &Patterns, fixtures: &[FoundFile]) -> Result<()> {
        let mut problems = Problems::default();
        for pattern in patterns.unmatched(fixtures.iter().map(|file| file.path.as_str())) {
            let message =
                format!("no file matches `{pattern}` in the folder {}", self.root.display());
            problems.push(
                self.config.point_at_text(ErrorCode::NoFixtureFiles.because(message), pattern),
            );
        }
        problems.fail_or(())
    }

    /// Reports each of the `neighbours` of a table's files whose name shows that a case is lost.
    fn report_misnamed(&mut self, kind: &Kind, neighbours: &[FoundFile]) {
        let name_check = NameCheck { root: self.root, config: self.config, kind };
        for file in neighbours {
            if !self.is_explained(kind, file)
                && let Some(problem) = name_check.problem_with(&file.path)
                && !self.has_another_job(kind, &file.path)
            {
                self.faults.push(problem.in_file(self.root.join(&file.path)));
            }
        }
    }

    /// If `kind` finds its sidecars by a template, remembers each file that the template could
    /// name. Whether that file has an owner is known only once all tables have been searched.
    fn note_files_named_like_sidecars(&mut self, kind: &Kind) -> Result<()> {
        let Some(Sidecar::Path(template)) = kind.format.sidecar() else { return Ok(()) };
        let sidecar_patterns = Patterns::new(&kind.patterns_of(template))?;
        for file in patterns::search(self.root, &sidecar_patterns, Reach::Everywhere, &[])?.files {
            if sidecar_patterns.matches(&file.path)
                && !kind.files.patterns.matches(&file.path)
                && !self.is_explained(kind, &file)
                && !self.has_another_job(kind, &file.path)
            {
                self.named_like_sidecars.insert(file.path);
            }
        }
        Ok(())
    }

    /// Whether the file at `path` serves the suite in another way than by holding cases: it is one
    /// of conformkit's own files, a schema, a list of files or a vocabulary.
    fn has_another_job(&self, kind: &Kind, path: &str) -> bool {
        is_own_file(self.root, path, self.keeps_own_manifest)
            || self.config.kinds.iter().any(|table| names_support_file(table, path))
            || self.is_schema(kind, path)
    }

    /// Whether the file at `path` is a schema and not a fixture file of `kind`. Its name cannot
    /// decide that, as a folder called `schema` can hold fixtures, and a fixture can be named like
    /// a schema.
    fn is_schema(&self, kind: &Kind, path: &str) -> bool {
        let may_be_a_schema = self.schemas.contains(path)
            && (path.ends_with(".schema.json") || kind.layout.is_envelope);
        if !may_be_a_schema {
            return false;
        }
        // Any bytes can be a case, so only the config's own `schemas` can say that these are none.
        if kind.format.properties().is_bytes {
            return self.config.schemas.is_some();
        }

        let Ok(document) = Document::read(&self.root.join(path)) else { return true };
        !misnamed::holds_cases(kind, &document)
            || (!kind.layout.is_envelope && envelopes::declares_a_draft(&document.value))
    }

    /// Whether there is a known reason for a `file` that `kind` does not read to lie among those
    /// that it does: it is a tool's, is excluded, is an asset or a schema, or is another table's.
    fn is_explained(&self, kind: &Kind, file: &FoundFile) -> bool {
        let path = file.path.as_str();
        let mut other_tables =
            self.config.kinds.iter().filter(|table| !std::ptr::eq(table.as_ref(), kind));
        file.is_in_tool_folder
            || self.is_excluded(kind, path)
            || self.assets.contains(path)
            || self.schemas.contains(path)
            || other_tables.any(|table| table.files.patterns.matches(path))
    }

    /// Reports it if `error-codes.json` has cases of `kind`, as that file is never read for cases.
    fn report_cases_in_registry(&mut self, kind: &Kind) {
        let file = self.root.join(REGISTRY_FILE);
        let Ok(document) = Document::read(&file) else { return };
        let (places, _comments) = kind.layout.find_cases(&document);
        let mut cases = places.iter().filter_map(|place| place.pointer.get(&document.value));
        if cases.any(|case| kind.has_expectation(case)) {
            let message = "it holds cases, and its name is kept for the registry of error codes";
            self.faults.push(ErrorCode::MistypedFixture.because(message).in_file(file));
        }
    }

    /// Keeps those of the `fixtures` that the file at `list_path` names, and reports the entries of
    /// that list which lead to no fixture file. Fails if nothing is left.
    fn keep_listed(
        &mut self,
        kind: &Kind,
        list_path: &str,
        mut fixtures: Vec<FoundFile>,
    ) -> Result<Vec<FoundFile>> {
        let list_file = self.root.join(list_path);
        let listed = parse_file_list(&files::read_text(&list_file)?, list_path);
        for (path, line) in &listed {
            if self.is_excluded(kind, path) {
                continue;
            }
            let problem = if !self.root.join(path).exists() {
                ErrorCode::MissingFile.because(format!("{path} is listed, and is missing"))
            } else if self.narrowly_misses_patterns(kind, path) {
                let message = format!("{path} is listed, and no pattern matches it");
                ErrorCode::MistypedFixture.because(message)
            } else {
                continue;
            };
            self.faults.push(problem.in_file(&list_file).on_line(*line));
        }

        fixtures.retain(|file| listed.contains_key(&file.path));
        if fixtures.is_empty() {
            let problem = ErrorCode::NoFixtureFiles.because("it lists none of the matching files");
            return Err(problem.in_file(&list_file).into());
        }
        Ok(fixtures)
    }

    /// Whether `path` starts and ends like a pattern of `kind`, and yet no table reads it. An
    /// example is `valid/more/a.toml`, where the pattern is `valid/*.toml`.
    fn narrowly_misses_patterns(&self, kind: &Kind, path: &str) -> bool {
        let starts_and_ends_alike = |pattern: &String| {
            let Some((prefix, _)) = pattern.split_once('*') else { return false };
            let Some((_, suffix)) = pattern.rsplit_once('*') else { return false };
            path.starts_with(prefix) && path.ends_with(suffix)
        };
        kind.files.patterns.texts().iter().any(starts_and_ends_alike)
            && !self.config.kinds.iter().any(|table| table.files.patterns.matches(path))
    }
}

/// The paths at which `kind` looks for the sidecars of these `fixtures`. No file is its own
/// sidecar.
fn sidecars_of(kind: &Kind, fixtures: &[FoundFile]) -> BTreeSet<String> {
    let sidecar_of =
        |file: &FoundFile| kind.sidecar_of(&file.path).filter(|sidecar| *sidecar != file.path);
    fixtures.iter().filter_map(sidecar_of).collect()
}

/// Whether `kind` names `path` as its schema, its list of files or its vocabulary.
fn names_support_file(kind: &Kind, path: &str) -> bool {
    let is_its_schema = match &kind.layout.schema {
        Some(SchemaPath::Fixed(schema)) => schema == path,
        Some(SchemaPath::ByKind(schemas)) => schemas.fits(path),
        None => false,
    };
    is_its_schema
        || kind.files.list.as_deref() == Some(path)
        || kind.format.vocabulary().is_some_and(|vocabulary| vocabulary.path == path)
}

/// Each path in the `text` of a list of files, with its line. The list's entries start at its own
/// folder, and the paths that are returned start at the suite's.
fn parse_file_list(text: &str, list_path: &str) -> BTreeMap<String, u32> {
    let folder = Path::new(list_path).parent().unwrap_or(Path::new(""));
    let mut listed = BTreeMap::new();
    for (line, entry) in (1..).zip(text.lines().map(str::trim)) {
        if !entry.is_empty() && !entry.starts_with('#') {
            listed.insert(files::slashed(&folder.join(entry)), line);
        }
    }
    listed
}
