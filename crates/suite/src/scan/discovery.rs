//! Which files a suite has. A file that a pattern reaches is a fixture file unless the config sets
//! it aside, or it is the suite's schema, sidecar, manifest or other machinery.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::envelopes;
use super::manifest::MANIFEST_FILE;
use super::registry::REGISTRY_FILE;
use crate::config::{CONFIG_FILE, Config, Kind, Sidecar, Syntax};
use crate::patterns::{self, Exclusions, Met, Patterns, Reach};
use crate::{Document, ErrorCode, Problem, Problems, Result, files, formats, spelling};

const DEFAULT_SCHEMAS: [&str; 3] = ["**/*.schema.json", "schema/**/*.json", "schemas/**/*.json"];
/// The name of the lock, among the generated files.
pub const LOCK_FILE: &str = "conformkit.lock";

/// A file that may hold cases.
#[derive(Default)]
pub(super) struct Candidate {
    /// The indexes of the kinds that reach it.
    pub kinds: Vec<usize>,
    pub is_in_tool_folder: bool,
}

/// The files of a suite.
pub(super) struct Discovered {
    pub fixtures: BTreeMap<String, Candidate>,
    pub schemas: Vec<String>,
    pub assets: BTreeSet<String>,
    /// What is wrong with the set of files, and still leaves cases to run.
    pub faults: Problems,
}

struct Discovery<'a> {
    root: &'a Path,
    config: &'a Config,
    keeps_own_manifest: bool,
    schemas: BTreeSet<String>,
    assets: BTreeSet<String>,
    sidecars: BTreeSet<String>,
    /// The files that are named like sidecars.
    strays: BTreeSet<String>,
    dead_links: BTreeSet<PathBuf>,
    faults: Problems,
}

/// Fails if a pattern of fixture files matches nothing.
pub(super) fn discover(
    root: &Path,
    config: &Config,
    keeps_own_manifest: bool,
) -> Result<Discovered> {
    let schema_patterns =
        config.schemas.clone().map_or_else(|| Patterns::new(&DEFAULT_SCHEMAS), Ok)?;
    let mut discovery = Discovery {
        root,
        config,
        keeps_own_manifest,
        schemas: patterns::find_all(root, &schema_patterns, Reach::Authored, &config.exclude)?,
        assets: patterns::find_all(
            root,
            &config.assets,
            Reach::Everywhere,
            &Exclusions::default(),
        )?,
        sidecars: BTreeSet::new(),
        strays: BTreeSet::new(),
        dead_links: BTreeSet::new(),
        faults: Problems::default(),
    };
    discovery.schemas.retain(|path| !is_output(root, path));
    let (mut fixtures, mut unmatched) = (BTreeMap::<String, Candidate>::new(), Problems::default());
    for (index, kind) in config.kinds.iter().enumerate() {
        for met in unmatched.absorb(discovery.files_of(kind)).unwrap_or_default() {
            let candidate = fixtures.entry(met.path).or_default();
            candidate.kinds.push(index);
            candidate.is_in_tool_folder = met.is_in_tool_folder;
        }
    }
    // Where tables name `v/` and `V/`, each folder belongs to the one that spells it exactly.
    for (path, candidate) in fixtures.iter_mut().filter(|(_, it)| it.kinds.len() > 1) {
        let is_exact = |index: &usize| config.kinds[*index].files.patterns.matches_exactly(path);
        if candidate.kinds.iter().any(is_exact) {
            candidate.kinds.retain(is_exact);
        }
    }
    if fixtures.is_empty() && unmatched.is_empty() {
        let problem = ErrorCode::NoFixtureFiles.because("the suite has no fixture files");
        unmatched.push(problem.in_file(root));
    }
    let Discovery { mut schemas, assets, sidecars, strays, dead_links, mut faults, .. } = discovery;
    let dead_links: Problems = dead_links.iter().map(|link| patterns::dead_link(link)).collect();
    if !unmatched.is_empty() && !dead_links.is_empty() {
        // That is the likely cause.
        return Err(dead_links);
    }
    faults.extend(dead_links);
    faults
        .extend(strays.difference(&sidecars).map(|path| stray_sidecar().in_file(root.join(path))));
    schemas.retain(|path| !fixtures.contains_key(path));
    schemas.extend(config.kinds.iter().filter_map(|kind| kind.layout.schema.clone()));
    unmatched.or(Discovered { fixtures, schemas: schemas.into_iter().collect(), assets, faults })
}

/// Whether the file at `path` is conformkit's own: the config, manifest or registry, or an output.
pub(super) fn is_own_file(root: &Path, path: &str, keeps_own_manifest: bool) -> bool {
    path == CONFIG_FILE
        || keeps_own_manifest && [MANIFEST_FILE, REGISTRY_FILE].contains(&path)
        || is_output(root, path)
}

/// Whether `generate` wrote the file at `path`.
fn is_output(root: &Path, path: &str) -> bool {
    let file = root.join(path);
    match path.rsplit('/').next() {
        Some(LOCK_FILE) => true,
        Some(MANIFEST_FILE) => file.with_file_name(LOCK_FILE).exists(),
        _ => {
            [".rs", "ERROR-CODES.md"].iter().any(|end| path.ends_with(end))
                && files::is_generated(&file)
        }
    }
}

impl Discovery<'_> {
    fn is_excluded(&self, kind: &Kind, path: &str) -> bool {
        self.config.exclude.covers(path) || kind.files.exclude.covers(path)
    }

    fn files_of(&mut self, kind: &Kind) -> Result<Vec<Met>> {
        let patterns = &kind.files.patterns;
        let exclusions = [&self.config.exclude, &kind.files.exclude];
        let met = patterns::search(self.root, patterns, Reach::Everywhere, &exclusions)?;
        self.dead_links.extend(met.dead_links);
        let (matching, others): (Vec<Met>, Vec<Met>) =
            met.files.into_iter().partition(|met| patterns.matches(&met.path));
        let sidecars: BTreeSet<String> = (matching.iter())
            .filter_map(|met| kind.sidecar_of(&met.path).filter(|it| *it != met.path))
            .collect();
        let mut found = matching;
        found.retain(|met| !self.is_excluded(kind, &met.path));
        if found.is_empty() && kind.files.may_be_absent {
            return Ok(found);
        }
        let unmatched = patterns.unmatched(found.iter().map(|met| met.path.as_str()));
        let no_match = |pattern| {
            let root = self.root.display();
            let message = format!("no file matches `{pattern}` in the folder {root}");
            self.config.place(ErrorCode::NoFixtureFiles.because(message), pattern)
        };
        unmatched.into_iter().map(no_match).collect::<Problems>().or(())?;
        found.retain(|met| !sidecars.contains(&met.path) && !self.is_machinery(kind, &met.path));
        let is_sidecar = |met: &mut Met| kind.format.stem_of_sidecar(&met.path).is_some();
        let orphans: Vec<Met> = found.extract_if(.., is_sidecar).collect();
        for met in others.iter().filter(|met| !sidecars.contains(&met.path)).chain(&orphans) {
            if !self.has_another_use(kind, met)
                && let Some(problem) = self.mistake_in(kind, &met.path)
                && !self.is_machinery(kind, &met.path)
            {
                self.faults.push(problem.in_file(self.root.join(&met.path)));
            }
        }
        self.note_stray_sidecars(kind)?;
        self.sidecars.extend(sidecars);
        if patterns.matches(REGISTRY_FILE) && self.keeps_own_manifest {
            self.refuse_cases_in_registry(kind);
        }
        match &kind.files.list {
            Some(list) => self.listed(kind, list, found),
            None => Ok(found),
        }
    }

    /// A file that a template for sidecars could name shows that a case is lost, unless it turns out
    /// to be the sidecar of a file in some table.
    fn note_stray_sidecars(&mut self, kind: &Kind) -> Result<()> {
        let Some(Sidecar::Path(template)) = kind.format.sidecar() else { return Ok(()) };
        let places = Patterns::new(&kind.patterns_of(template))?;
        for met in patterns::search(self.root, &places, Reach::Everywhere, &[])?.files {
            if places.matches(&met.path)
                && !kind.files.patterns.matches(&met.path)
                && !self.has_another_use(kind, &met)
                && !self.is_machinery(kind, &met.path)
            {
                self.strays.insert(met.path);
            }
        }
        Ok(())
    }

    /// Whether the file at `path` serves the suite in another way than by holding cases.
    fn is_machinery(&self, kind: &Kind, path: &str) -> bool {
        let is_named = |kind: &Kind| {
            let vocabulary = kind.format.vocabulary().map(|vocabulary| &vocabulary.path);
            let mut named = kind.layout.schema.iter().chain(&kind.files.list).chain(vocabulary);
            named.any(|named| named == path)
        };
        is_own_file(self.root, path, self.keeps_own_manifest)
            || self.config.kinds.iter().any(|kind| is_named(kind))
            || self.is_schema(kind, path)
    }

    /// A folder called `schema` can hold fixtures too, and a fixture can be named like a schema.
    fn is_schema(&self, kind: &Kind, path: &str) -> bool {
        if !self.schemas.contains(path)
            || !(path.ends_with(".schema.json") || kind.layout.is_envelope)
        {
            return false;
        } else if kind.format.properties().is_bytes {
            return self.config.schemas.is_some();
        }
        let Ok(document) = Document::read(&self.root.join(path)) else { return true };
        !holds_cases(kind, &document)
            || !kind.layout.is_envelope && envelopes::declares_a_draft(&document.value)
    }

    /// Whether the config, or a tool, explains a file that lies among those of `kind`.
    fn has_another_use(&self, kind: &Kind, met: &Met) -> bool {
        let path = met.path.as_str();
        let mut others = self.config.kinds.iter().filter(|other| !std::ptr::eq(&***other, kind));
        met.is_in_tool_folder
            || self.is_excluded(kind, path)
            || self.assets.contains(path)
            || self.schemas.contains(path)
            || others.any(|other| other.files.patterns.matches(path))
    }

    /// Says so if the file at `path`, which `kind` does not run, shows that a case is lost.
    fn mistake_in(&self, kind: &Kind, path: &str) -> Option<Problem> {
        let patterns = &kind.files.patterns;
        let is_missing = |meant: &String| {
            patterns.matches(meant)
                && !self.is_excluded(kind, meant)
                && !self.root.join(meant).exists()
        };
        if let Some(stem) = kind.format.stem_of_sidecar(path) {
            let mut owners = extensions(patterns).map(|extension| format!("{stem}.{extension}"));
            if patterns.matches(path) || owners.any(|owner| is_missing(&owner)) {
                return Some(stray_sidecar());
            }
        }
        let has_cases = |syntax: Option<Syntax>| match (kind.format.data_options(), syntax) {
            (Some(options), Some(syntax)) => {
                formats::read_data(&self.root.join(path), syntax, options)
                    .is_ok_and(|contents| holds_cases(kind, &contents.document))
            }
            _ => true,
        };
        let mut corrections = corrections(path, patterns).into_iter();
        if let Some(meant) =
            corrections.find(|meant| is_missing(meant) && has_cases(kind.format.syntax_of(meant)))
        {
            let message = format!("no pattern matches it; is it meant to be {meant}?");
            return Some(ErrorCode::MistypedFixture.because(message));
        }

        // Such as `c.yaml` among `*.json`. If `c.json` is there, this is taken for its source.
        let (stem, _) = path.rsplit_once('.')?;
        let syntax = Syntax::by_extension(path).filter(|_| kind.format.data_options().is_some())?;
        let named_alike = extensions(patterns).map(|extension| format!("{stem}.{extension}"));
        let named_alike: Vec<String> = named_alike.filter(|name| patterns.matches(name)).collect();
        let is_lost = !named_alike.is_empty() && named_alike.iter().all(is_missing);
        let message = "it holds cases, and no pattern has its extension; add that to `files`";
        (is_lost && has_cases(Some(syntax))).then(|| ErrorCode::MistypedFixture.because(message))
    }

    fn refuse_cases_in_registry(&mut self, kind: &Kind) {
        let file = self.root.join(REGISTRY_FILE);
        let Ok(document) = Document::read(&file) else { return };
        let (places, _) = kind.layout.find_cases(&document);
        let mut cases = places.iter().filter_map(|place| place.pointer.get(&document.value));
        if cases.any(|case| kind.has_expectation(case)) {
            let message = "it holds cases, and its name is kept for the registry of error codes";
            self.faults.push(ErrorCode::MistypedFixture.because(message).in_file(file));
        }
    }

    /// Those of the `found` files that the file `list` names.
    fn listed(&mut self, kind: &Kind, list: &str, found: Vec<Met>) -> Result<Vec<Met>> {
        let file = self.root.join(list);
        let folder = Path::new(list).parent().unwrap_or(Path::new(""));
        let text = files::read_text(&file)?;
        let lines: BTreeMap<String, u32> = (text.lines().map(str::trim).zip(1..))
            .filter(|(name, _)| !name.is_empty() && !name.starts_with('#'))
            .map(|(name, line)| (files::slashed(&folder.join(name)), line))
            .collect();
        for (path, line) in &lines {
            let problem = if self.is_excluded(kind, path) {
                continue;
            } else if !self.root.join(path).exists() {
                ErrorCode::MissingFile.because(format!("{path} is listed, and is missing"))
            } else if self.is_beyond_the_patterns(kind, path) {
                let message = format!("{path} is listed, and no pattern matches it");
                ErrorCode::MistypedFixture.because(message)
            } else {
                continue;
            };
            self.faults.push(problem.in_file(&file).on_line(*line));
        }
        let listed = Vec::from_iter(found.into_iter().filter(|met| lines.contains_key(&met.path)));
        if listed.is_empty() {
            let problem = ErrorCode::NoFixtureFiles.because("it lists none of the matching files");
            return Err(problem.in_file(&file).into());
        }
        Ok(listed)
    }

    /// Whether `path` has the folder and extension of a pattern of `kind`, and no table reads it.
    fn is_beyond_the_patterns(&self, kind: &Kind, path: &str) -> bool {
        let is_alike = |pattern: &String| {
            let around = pattern.split_once('*').zip(pattern.rsplit_once('*'));
            around.is_some_and(|((start, _), (_, end))| {
                path.starts_with(start) && path.ends_with(end)
            })
        };
        kind.files.patterns.texts().iter().any(is_alike)
            && !self.config.kinds.iter().any(|any| any.files.patterns.matches(path))
    }
}

fn stray_sidecar() -> Problem {
    ErrorCode::MissingFile.because(
        "this is a sidecar, and its file is missing\n\
         is that misnamed? If it is gone for good, delete the sidecar too, or list it under `exclude`",
    )
}

/// The extensions that `patterns` end in: `json` and `yaml` for `*.{json,yaml}`.
fn extensions(patterns: &Patterns) -> impl Iterator<Item = &str> {
    let ends = patterns.texts().iter().filter_map(|pattern| pattern.rsplit_once('.'));
    ends.flat_map(|(_, end)| end.split(['{', ',', '}']))
        .filter(|end| !end.is_empty() && end.chars().all(char::is_alphanumeric))
}

/// The paths that `path` could be a slip for, given the words of `patterns`.
pub(super) fn corrections(path: &str, patterns: &Patterns) -> Vec<String> {
    let is_separator = |character: char| !character.is_alphanumeric();
    let meant_words = patterns.texts().iter().flat_map(|pattern| pattern.split(is_separator));
    let mut corrections = vec![path.trim_end().to_owned()];
    // Editors add this to a name as they save the file.
    corrections.extend(path.strip_suffix(".txt").map(str::to_owned));
    for meant in meant_words {
        let mut start = 0;
        for piece in path.split_inclusive(is_separator) {
            let word = piece.trim_end_matches(is_separator);
            if spelling::is_slip(word, meant) {
                corrections.push([&path[..start], meant, &path[start + word.len()..]].concat());
            }
            start += piece.len();
        }
    }
    corrections
}

/// Whether `document` has something that `kind` would take for a case.
fn holds_cases(kind: &Kind, document: &Document) -> bool {
    if kind.layout.is_envelope {
        return envelopes::has_cases(&document.value)
            || envelopes::likeness(&document.value).is_some();
    }
    let (places, _) = kind.layout.find_cases(document);
    let mut cases = places.iter().filter_map(|place| place.pointer.get(&document.value));
    cases.any(|case| kind.has_input(case) || kind.layout.has_positions && case.as_array().is_some())
}
