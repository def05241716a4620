//! A suite on disk: which files it has, and what each of them holds.

mod loading;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use loading::LoadedFile;

use crate::cases::Table;
use crate::config::{Config, Fixtures, parse_toml};
use crate::exact::Value;
use crate::integrity::{FileFacts, Inventory, MANIFEST_FILE, StoredManifest};
use crate::levels::{self, LevelManifest};
use crate::registry::{REGISTRY_FILE, Registry};
use crate::{ErrorCode, Problem, Problems, Result, discovery, files, presets};

/// The config's name within a suite.
pub const CONFIG_FILE: &str = "conformkit.toml";

const DEFAULT_TIER: &str = "core";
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
                if !(is_schema || is_ours || table.envelope && schemas.contains(&path)) {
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

    fn stored_files(&self) -> impl Iterator<Item = (&String, &FileFacts)> {
        let stored = self.manifest.iter().flatten().flat_map(|manifest| &manifest.inventory.files);
        stored.filter_map(|(path, facts)| Some((path, facts.as_ref()?)))
    }

    /// Without tiers in the config, the manifest has them, and each builds on `core`.
    fn declared_tiers(&self) -> Vec<Tier> {
        let tier = |name: &str, builds_on: Option<&str>| Tier {
            name: name.to_owned(),
            builds_on: builds_on.map(str::to_owned),
            missing_files: 0,
        };
        if !self.config.tiers.is_empty() {
            return self
                .config
                .tiers
                .iter()
                .map(|rule| tier(&rule.name, rule.builds_on.as_deref()))
                .collect();
        }
        let mut names: BTreeSet<&str> =
            self.stored_files().map(|(_, facts)| facts.tier.as_str()).collect();
        let base = names.take(DEFAULT_TIER);
        base.map(|name| tier(name, None))
            .into_iter()
            .chain(names.into_iter().map(|name| tier(name, base)))
            .collect()
    }

    /// The first tier of the config; or what the manifest says of the file, or of its folder.
    fn fallback_tier(&self, path: &str) -> &str {
        if let Some(first) = self.config.tiers.first() {
            return &first.name;
        }
        let listed = self
            .manifest
            .iter()
            .flatten()
            .find_map(|manifest| manifest.inventory.files.get(path)?.as_ref());
        let neighbour = || {
            self.stored_files()
                .find(|(other, _)| Path::new(other).parent() == Path::new(path).parent())
        };
        listed
            .or_else(|| neighbour().map(|(_, facts)| facts))
            .map_or(DEFAULT_TIER, |facts| &facts.tier)
    }

    /// Adds the levels of one version as tiers, and their files; returns each such file's tier.
    fn add_levels(
        &mut self,
        version: Option<&str>,
        found: &mut BTreeMap<String, Vec<usize>>,
    ) -> Result<BTreeMap<String, String>> {
        let mut tiers = BTreeMap::new();
        if let Some(config) = &self.config.levels {
            self.levels = levels::read_all(&self.root, &config.manifests)?;
        }
        let is_wanted = |manifest: &&LevelManifest| {
            version.is_none_or(|name| {
                manifest.version.trim_start_matches('v') == name.trim_start_matches('v')
            })
        };
        let (Some(config), Some(manifest)) =
            (&self.config.levels, self.levels.iter().rfind(is_wanted))
        else {
            let unknown = |name| {
                ErrorCode::NothingSelected
                    .because(format!("the suite has no levels for version {name}"))
                    .into()
            };
            return version.map(unknown).map_or(Ok(tiers), Err);
        };
        let table =
            self.config.fixtures.iter().position(|table| table.kind.as_ref() == Some(&config.kind));
        let table = table.ok_or_else(|| {
            ErrorCode::UnusableConfig
                .because(format!("`levels.kind` is `{}`, which no [[fixtures]] has", config.kind))
        })?;
        self.spec_version = Some(manifest.version.clone());
        let mut builds_on = None;
        for level in &manifest.levels {
            let name = manifest.tier(level);
            let (present, missing): (Vec<_>, Vec<_>) =
                level.files.iter().partition(|path| self.root.join(path).is_file());
            for path in present {
                found.entry(path.clone()).or_insert_with(|| vec![table]);
                tiers.insert(path.clone(), name.clone());
            }
            self.tiers.push(Tier {
                builds_on: builds_on.replace(name.clone()),
                name,
                missing_files: missing.len(),
            });
        }
        Ok(tiers)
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

    /// What is there, given what each file turned out to hold. Files that are not in `read` count
    /// as unreadable; those that hold no cases, such as notes beside envelopes, do not count.
    pub fn inventory(&self, read: &BTreeMap<Arc<str>, FileSummary>) -> Result<Inventory, Problem> {
        let newest = read
            .values()
            .filter_map(|summary| summary.version.as_deref())
            .max_by_key(|version| levels::version_order(version));
        let version = self.stated_version().or(newest).unwrap_or("0.0.0").to_owned();
        let facts = |own: &Option<String>, cases: usize, tier: &str| FileFacts {
            version: own.clone().unwrap_or_else(|| version.clone()),
            cases,
            tier: tier.to_owned(),
        };
        let mut files = BTreeMap::new();
        for file in &self.files {
            let summary = read.get(&file.path);
            if summary.is_none_or(|summary| summary.cases > 0) {
                files.insert(
                    file.path.to_string(),
                    summary.map(|summary| facts(&summary.version, summary.cases, &file.tier)),
                );
            }
        }
        let mut inventory = Inventory { version, files };
        if self.keeps_own_manifest() {
            self.add_registry(&mut inventory)?;
        }
        Ok(inventory)
    }

    /// Lists `error-codes.json`, if there is one, as a suite's own manifest does.
    pub fn add_registry(&self, inventory: &mut Inventory) -> Result<(), Problem> {
        if let Some(registry) = Registry::read(&self.root)? {
            let (version, tier) = (
                registry.version.unwrap_or(inventory.version.clone()),
                self.fallback_tier(REGISTRY_FILE).to_owned(),
            );
            inventory.files.insert(
                REGISTRY_FILE.to_owned(),
                Some(FileFacts { version, cases: registry.entries.len(), tier }),
            );
        }
        Ok(())
    }

    /// What is wrong with the suite as a whole, given its `inventory`: differences from its own
    /// manifest, faults in its level manifests, and having no cases at all.
    pub fn integrity(&self, inventory: &Inventory) -> Problems {
        let mut problems = match &self.manifest {
            Ok(stored) => {
                stored.iter().flat_map(|stored| stored.compare(&self.root, inventory)).collect()
            }
            Err(problem) => vec![problem.clone()],
        };
        if inventory.files.keys().all(|path| path == REGISTRY_FILE) {
            let message = "no file is an envelope of `schema`, `version` and `cases`, and no config says otherwise";
            problems.push(ErrorCode::NoFixtureFiles.because(message).in_file(&self.root));
        }
        for manifest in &self.levels {
            problems.extend(manifest.repeated_operations(&self.root));
            if self.config.levels.as_ref().is_some_and(|levels| !levels.planned) {
                problems.extend(manifest.missing_files(&self.root));
            }
        }
        Problems(problems)
    }

    /// The files that the levels in use name, and that are not written yet.
    pub fn planned_files(&self) -> Vec<Problem> {
        let in_use = self
            .levels
            .iter()
            .filter(|manifest| Some(&manifest.version) == self.spec_version.as_ref());
        in_use.flat_map(|manifest| manifest.missing_files(&self.root)).collect()
    }

    /// The files besides fixtures that decide what the cases are: schemas, lists, vocabularies,
    /// level manifests, the registry and the config's `assets`.
    pub fn support_files(&self) -> Result<BTreeSet<String>, Problem> {
        let mut paths = discovery::find_all(&self.root, &self.config.assets)?;
        paths.extend(self.schemas.iter().cloned());
        paths.extend(self.levels.iter().map(|manifest| manifest.path.clone()));
        for table in &self.config.fixtures {
            paths.extend(table.list.iter().chain(&table.vocabulary).cloned());
        }
        for folder in self.config.map.values() {
            paths.extend(discovery::find(
                &self.root,
                &format!("{}/**/*.json", folder.trim_end_matches('/')),
            )?);
        }
        paths.insert(REGISTRY_FILE.to_owned());
        paths.retain(|path| self.root.join(path).is_file());
        Ok(paths)
    }

    /// A digest of the config and all files, given each fixture file's own. Comments in the
    /// config, byte order marks and CRLF do not change it, except in files whose bytes are the case.
    pub fn digest(&self, read: &BTreeMap<Arc<str>, FileSummary>) -> Result<String, Problem> {
        let mut listing =
            parse_toml::<Value>(&self.config_text, ErrorCode::UnusableConfig)?.canonical();
        for file in &self.files {
            if let Some(summary) = read.get(&file.path).filter(|summary| summary.cases > 0) {
                listing += &format!("\n{:?} {:?} {}", file.path, file.tier, summary.digest);
            }
        }
        for path in self.support_files()? {
            let file = self.root.join(&path);
            let contents = files::read_text(&file)
                .map(String::into_bytes)
                .or_else(|_| files::read_bytes(&file))?;
            listing += &format!("\n{path:?} {}", files::digest(contents));
        }
        Ok(format!("sha256:{}", files::digest(listing)))
    }
}

/// What is remembered of a file once its cases are gone.
#[derive(Clone, Debug, Default)]
pub struct FileSummary {
    /// The version that it states.
    pub version: Option<String>,
    /// How many cases it has.
    pub cases: usize,
    /// The digest of its contents.
    pub digest: String,
}
