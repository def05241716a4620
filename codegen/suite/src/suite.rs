//! A suite on disk: which files it has, and what each of them holds.

mod loading;
mod summary;
mod tiers;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use loading::LoadedFile;
pub use summary::FileSummary;

use crate::cases::Table;
use crate::config::{Config, Fixtures};
use crate::integrity::{MANIFEST_FILE, StoredManifest};
use crate::levels::LevelManifest;
use crate::registry::REGISTRY_FILE;
use crate::{Document, ErrorCode, Problem, Problems, Result, discovery, files, presets};

/// The config's name within a suite.
pub const CONFIG_FILE: &str = "conformkit.toml";

const DEFAULT_SCHEMAS: [&str; 3] = ["**/*.schema.json", "schema/**/*.json", "schemas/**/*.json"];

/// What describes a suite.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Description {
    /// Its own `conformkit.toml` or, without one, the envelope format.
    #[default]
    Own,
    /// A config kept elsewhere.
    File(PathBuf),
    /// A built-in config.
    Preset(String),
}

impl Description {
    /// Where the config for the suite at `root` is, for messages.
    pub fn file(&self, root: &Path) -> PathBuf {
        match self {
            Self::Own => root.join(CONFIG_FILE),
            Self::File(path) => path.clone(),
            Self::Preset(name) => format!("preset {name}").into(),
        }
    }

    /// The config for the suite at `root`, and its text.
    pub fn read(&self, root: &Path) -> Result<(Config, String), Problem> {
        let file = self.file(root);
        let text = match self {
            Self::Own if !file.exists() => String::new(),
            Self::Own | Self::File(_) => files::read_text(&file)
                .map_err(|problem| Problem { code: ErrorCode::UnusableConfig, ..problem })?,
            Self::Preset(name) => presets::text(name)?.to_owned(),
        };
        let mut config = Config::parse(&text).map_err(|problem| problem.in_file(file))?;
        if config.fixtures.is_empty() {
            config.fixtures = Config::parse(presets::ENVELOPE)?.fixtures;
        }
        Ok((config, text))
    }
}

/// A tier, which is reached when all of its cases pass and the tier below is reached.
#[derive(Clone, Debug, PartialEq)]
pub struct Tier {
    /// Its name.
    pub name: String,
    /// The tier below.
    pub builds_on: Option<String>,
    /// How many files are planned for it and not yet written.
    pub missing_files: usize,
}

/// A file that may hold cases.
#[derive(Clone, Debug)]
pub struct FixtureFile {
    /// Its path within the suite, with forward slashes.
    pub path: Arc<str>,
    /// The tier of its cases, unless they state their own.
    pub tier: Arc<str>,
    /// The tables that describe it, as indexes into [`Suite::tables`].
    pub tables: Vec<usize>,
}

/// An opened suite. Its files are found, and not yet read.
#[derive(Debug)]
pub struct Suite {
    /// Its folder.
    pub root: PathBuf,
    /// Where its config came from.
    pub description: Description,
    /// Its config.
    pub config: Config,
    /// The config as written; empty if there is none.
    pub config_text: String,
    /// The config's `[[fixtures]]`, ready for use.
    pub tables: Vec<Arc<Table>>,
    /// Sorted by path.
    pub files: Vec<FixtureFile>,
    /// The paths of its schemas, sorted.
    pub schemas: Vec<String>,
    /// The tiers that the config and manifests declare, lowest first.
    pub tiers: Vec<Tier>,
    /// Its level manifests, oldest first.
    pub levels: Vec<LevelManifest>,
    /// The version of the spec whose levels are among its tiers.
    pub spec_version: Option<String>,
    /// Its own manifest. A broken one is kept as its problem, so that it can be regenerated.
    pub manifest: Result<Option<StoredManifest>, Problem>,
    schema_ids: std::sync::OnceLock<Vec<Option<String>>>,
}

impl Suite {
    /// Opens the suite at `root`, with the newest of its level manifests.
    pub fn open(root: impl AsRef<Path>, description: &Description) -> Result<Self> {
        Self::open_version(root.as_ref(), description, None)
    }

    /// Opens the suite at `root`, with the levels of `spec_version`.
    pub fn open_version(
        root: &Path,
        description: &Description,
        spec_version: Option<&str>,
    ) -> Result<Self> {
        if !root.is_dir() {
            return Err(ErrorCode::NoSuite.because("this is not a folder").in_file(root).into());
        }
        let (config, config_text) = description.read(root)?;
        let tables = config.fixtures.iter().map(|table| Table::new(table, root).map(Arc::new));
        let mut suite = Self {
            root: root.to_owned(),
            description: description.clone(),
            tables: tables.collect::<Result<_, _>>()?,
            config,
            config_text,
            files: Vec::new(),
            schemas: Vec::new(),
            tiers: Vec::new(),
            levels: Vec::new(),
            spec_version: None,
            manifest: Ok(None),
            schema_ids: std::sync::OnceLock::new(),
        };
        if suite.keeps_own_manifest() {
            suite.manifest = StoredManifest::read(&root.join(MANIFEST_FILE));
        }
        let mut found = suite.discover()?;
        suite.tiers = suite.declared_tiers();
        let level_tiers = suite.add_levels(spec_version, &mut found)?;
        let patterns = suite.config.tiers.iter().map(|tier| discovery::matcher(&tier.files));
        let patterns = patterns.collect::<Result<Vec<_>, _>>()?;
        for (path, tables) in found {
            let by_pattern = patterns.iter().rposition(|pattern| pattern.is_match(&path));
            let tier =
                level_tiers.get(&path).or(by_pattern.map(|index| &suite.config.tiers[index].name));
            let tier = tier.map_or_else(|| suite.fallback_tier(&path), String::as_str).into();
            suite.files.push(FixtureFile { path: path.into(), tier, tables });
        }
        Ok(suite)
    }

    /// Whether `manifest.json` in the suite is conformkit's to read and write. A suite that is
    /// described from outside is left as it is.
    pub fn keeps_own_manifest(&self) -> bool {
        self.description == Description::Own
            || self.config.fixtures.iter().any(|table| table.envelope)
    }

    fn discover(&mut self) -> Result<BTreeMap<String, Vec<usize>>> {
        let mut schemas = match &self.config.schemas {
            Some(patterns) => discovery::find_all(&self.root, patterns)?,
            None => discovery::find_all(&self.root, &DEFAULT_SCHEMAS)?,
        };
        let named = self.config.fixtures.iter().filter_map(|table| table.schema.as_deref());
        let named: BTreeSet<String> = named.map(|path| files::slashed(Path::new(path))).collect();
        let mut found: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        let mut problems = Problems::default();
        for (index, table) in self.config.fixtures.iter().enumerate() {
            for path in problems.absorb(self.files_of(table)).unwrap_or_default() {
                let is_schema = named.contains(&path)
                    || path.ends_with(".schema.json") && schemas.contains(&path);
                let is_ours = self.keeps_own_manifest()
                    && [MANIFEST_FILE, REGISTRY_FILE].contains(&path.as_str());
                // A folder called `schema` can hold fixtures too.
                let has_cases = || {
                    Document::read(&self.root.join(&path))
                        .is_ok_and(|file| file.value.get("cases").is_some())
                };
                if !(is_schema
                    || is_ours
                    || table.envelope && schemas.contains(&path) && !has_cases())
                {
                    found.entry(path).or_default().push(index);
                }
            }
        }
        if found.is_empty() && problems.0.is_empty() {
            problems.0.push(
                ErrorCode::NoFixtureFiles
                    .because("the suite has no fixture files")
                    .in_file(&self.root),
            );
        }
        schemas.retain(|path| !found.contains_key(path));
        schemas.extend(named);
        self.schemas = schemas.into_iter().collect();
        problems.or(found)
    }

    fn files_of(&self, table: &Fixtures) -> Result<BTreeSet<String>> {
        let excluded = discovery::matcher(&table.exclude)?;
        let mut problems = Problems::default();
        let mut found = BTreeSet::new();
        for pattern in &table.files {
            let mut matched = discovery::find(&self.root, pattern)?;
            matched.retain(|path| !excluded.is_match(path));
            if matched.is_empty() {
                problems.0.push(
                    ErrorCode::NoFixtureFiles
                        .because(format!("no file matches `{pattern}`"))
                        .in_file(&self.root),
                );
            }
            found.extend(matched);
        }
        if let Some(list) = table.list.as_ref().filter(|_| problems.0.is_empty()) {
            let (file, folder) =
                (self.root.join(list), Path::new(list).parent().unwrap_or(Path::new("")));
            let wanted = discovery::matcher(&table.files)?;
            let mut listed = BTreeSet::new();
            for (line, name) in (1..).zip(files::read_text(&file)?.lines()) {
                let path = files::slashed(&folder.join(name.trim()));
                if found.contains(&path) {
                    listed.insert(path);
                } else if wanted.is_match(&path) && !excluded.is_match(&path) {
                    let message = format!("{path} is listed, and is missing");
                    problems
                        .0
                        .push(ErrorCode::MissingFile.because(message).in_file(&file).on_line(line));
                }
            }
            if listed.is_empty() {
                problems.0.push(
                    ErrorCode::NoFixtureFiles
                        .because("it lists none of the matching files")
                        .in_file(&file),
                );
            }
            found = listed;
        }
        problems.or(found)
    }

    /// The config's name, or else `conformance`: a folder's name would differ between copies.
    pub fn name(&self) -> &str {
        self.config.name.as_deref().unwrap_or("conformance")
    }

    /// The version that the config or the manifest states.
    pub fn stated_version(&self) -> Option<&str> {
        let stored = self.manifest.iter().flatten().next();
        self.config
            .version
            .as_deref()
            .or(stored.map(|manifest| manifest.inventory.version.as_str()))
    }

    /// The fixture file at `path` within the suite.
    pub fn file(&self, path: &str) -> Option<&FixtureFile> {
        self.files
            .binary_search_by(|file| (*file.path).cmp(path))
            .ok()
            .map(|index| &self.files[index])
    }

    /// The fixture file that a case with this id would be in.
    pub fn file_of_id(&self, id: &str) -> Option<&FixtureFile> {
        self.file(id).or_else(|| id.match_indices("::").find_map(|(at, _)| self.file(&id[..at])))
    }
}
