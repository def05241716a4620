//! A suite on disk, with its files found and not yet read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::levels::LevelManifest;
use super::manifest::{MANIFEST_FILE, StoredManifest};
use super::registry::Registry;
use super::{SchemaFiles, SchemaInspector, discovery, idle, ownership};
use crate::config::{CONFIG_FILE, Config, Description, Judge, Kind};
use crate::patterns::{self, Patterns, Reach};
use crate::{ErrorCode, Problem, Problems, Result, files};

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
    /// Whether it is in a folder that a tool fills, such as `node_modules`.
    pub is_in_tool_folder: bool,
    /// Whether a tier's pattern or a level names it.
    pub(super) is_named_by_tier: bool,
    /// The kinds that reach it, as indexes into the config's.
    pub(super) kinds: Vec<usize>,
}

/// An opened suite.
pub struct Suite {
    /// Its folder.
    pub root: PathBuf,
    /// Where its config came from.
    pub description: Description,
    /// Its config.
    pub config: Config,
    /// Sorted by path.
    pub files: Vec<FixtureFile>,
    /// Its schemas.
    pub schemas: SchemaFiles,
    /// The files that the config lists as `assets`.
    pub assets: BTreeSet<String>,
    /// The tiers that the config and manifests declare, lowest first.
    pub tiers: Vec<Tier>,
    /// Its level manifests, oldest first.
    pub levels: Vec<LevelManifest>,
    /// The version of the spec whose levels are among its tiers.
    pub spec_version: Option<String>,
    /// Whether it is someone else's, and so is never written to.
    pub is_foreign: bool,
    /// Its manifest, or else that of the test crate that names it. A broken one is kept as its problem, so that it can be regenerated.
    pub manifest: Result<Option<StoredManifest>, Problem>,
    /// Its error codes, if it has a sound registry of them.
    pub registry: Option<Registry>,
    /// What is wrong with it before any fixture is read.
    pub(super) faults: Problems,
    /// What holds its files to its schemas, if anything does.
    pub schema_inspector: Option<Arc<dyn SchemaInspector>>,
}

impl Suite {
    /// Opens the suite that `folder` stands for, with the levels of `spec_version` or else the newest.
    /// Nothing holds it to its schemas yet: `conformkit_schemas::ValidatedSuite` adds that.
    pub fn open_unvalidated(
        folder: &Path,
        asked: &Description,
        spec_version: Option<&str>,
    ) -> Result<Self> {
        let (root, description) = &asked.follow(folder)?;
        if !root.is_dir() {
            return Err(ErrorCode::NoSuite.because("this is not a folder").in_file(root).into());
        } else if root.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            let message =
                "the folder is empty; if it is a submodule, run `git submodule update --init`";
            return Err(ErrorCode::NoFixtureFiles.because(message).in_file(root).into());
        }
        let config = Config::read(root, description)?;
        if *description == Description::Own
            && !Self::is_marked(root)
            && let Some(inner) = Self::configured_within(root)?.first()
        {
            let message =
                format!("it has no config, and its folder {inner} has one; name that folder");
            return Err(ErrorCode::NoSuite.because(message).in_file(root).into());
        }
        let misnamed = root.join(format!("{CONFIG_FILE}.txt"));
        if *description == Description::Own && !Self::is_marked(root) && misnamed.exists() {
            let message = format!("it is not read as the config; rename it to {CONFIG_FILE}");
            return Err(ErrorCode::UnusableConfig.because(message).in_file(misnamed).into());
        }
        let keeps_own_manifest = keeps_own_manifest(description, &config);
        let mut found = discovery::discover(root, &config, keeps_own_manifest)?;
        let referrer = ownership::referrer(root, folder, asked);
        let is_foreign = ownership::is_foreign(root, description, referrer.as_deref());
        let inner_manifest = root.join(MANIFEST_FILE);
        let manifest =
            if keeps_own_manifest && (!is_foreign || inner_manifest.symlink_metadata().is_ok()) {
                StoredManifest::read(&inner_manifest)
            } else {
                ownership::outer_manifest(root, description, referrer.as_deref())
            };
        let mut suite = Self {
            is_foreign,
            root: root.to_owned(),
            description: description.clone(),
            files: Vec::new(),
            schemas: SchemaFiles::new(root, found.schemas, &config, description),
            assets: found.assets,
            tiers: Vec::new(),
            levels: Vec::new(),
            spec_version: None,
            manifest,
            registry: found.faults.absorb(Registry::read(root)).flatten(),
            faults: found.faults,
            schema_inspector: None,
            config,
        };
        suite.tiers = suite.declared_tiers();
        let level_tiers = suite.add_levels(spec_version, &mut found.fixtures)?;
        let patterns = suite.config.tiers.iter().map(|tier| Patterns::new(&tier.files));
        let patterns = patterns.collect::<Result<Vec<_>, _>>()?;
        for (path, candidate) in found.fixtures {
            let by_pattern = patterns.iter().rposition(|patterns| patterns.matches(&path));
            let named =
                level_tiers.get(&path).or(by_pattern.map(|index| &suite.config.tiers[index].name));
            suite.files.push(FixtureFile {
                tier: named.map_or_else(|| suite.fallback_tier(&path), String::as_str).into(),
                is_named_by_tier: named.is_some(),
                is_in_tool_folder: candidate.is_in_tool_folder,
                kinds: candidate.kinds,
                path: path.into(),
            });
        }
        suite.faults.extend(suite.faults_in_levels());
        suite.faults.extend(idle::patterns(&suite)?);
        suite.faults.extend(idle::assertions(&suite.config));
        Ok(suite)
    }

    /// Whether `folder` has a config or a manifest, and so is the top of a suite.
    pub fn is_marked(folder: &Path) -> bool {
        let manifest = || files::read_text(&folder.join(MANIFEST_FILE));
        folder.join(CONFIG_FILE).is_file()
            || manifest().is_ok_and(|text| text.contains("\"manifestFormat\""))
    }

    /// The folders within `folder` that have a config.
    pub fn configured_within(folder: &Path) -> Result<Vec<String>, Problem> {
        let configs = patterns::find(folder, &format!("*/**/{CONFIG_FILE}"), Reach::Authored)?;
        Ok(configs.iter().filter_map(|path| Some(path.rsplit_once('/')?.0.to_owned())).collect())
    }

    /// Whether `path` leads into the suite's folder.
    pub fn contains(&self, path: &Path) -> bool {
        files::real_path(path).starts_with(files::real_path(&self.root))
    }

    /// The manifest in the suite's own folder, if it has a sound one.
    pub fn inner_manifest(&self) -> Option<&StoredManifest> {
        let stored = self.manifest.as_ref().ok()?.as_ref();
        stored.filter(|stored| stored.path == self.root.join(MANIFEST_FILE))
    }

    /// Whether `manifest.json` in the suite, if there is one, is conformkit's.
    pub fn keeps_own_manifest(&self) -> bool {
        keeps_own_manifest(&self.description, &self.config)
    }

    /// The config's name, or else `conformance`: a folder's name would differ between copies.
    pub fn name(&self) -> &str {
        self.config.name.as_deref().unwrap_or("conformance")
    }

    /// The version that the config or the manifest states.
    pub fn stated_version(&self) -> Option<&str> {
        let listed = self.inner_manifest().map(|manifest| manifest.inventory.version.as_str());
        self.config.version.as_deref().or(listed)
    }

    /// Where the file is that the suite calls `path`. A schema or a vocabulary may be beside the config.
    pub fn place_of(&self, path: &str) -> PathBuf {
        let is_vocabulary = |kind: &Arc<Kind>| {
            kind.format.vocabulary().is_some_and(|vocabulary| vocabulary.path == path)
        };
        if self.schemas.position(path).is_some() || self.config.kinds.iter().any(is_vocabulary) {
            return self.description.locate(&self.root, path);
        }
        self.root.join(path)
    }

    /// Ends the loaders that wait for work, and says which have failed.
    pub(super) fn finish_loaders(&self) -> Vec<Problem> {
        let loaders = self.config.kinds.iter().filter_map(|kind| kind.format.loader());
        loaders.flat_map(|loader| loader.finish()).collect()
    }

    /// Ends the judges that wait for work, and says which have failed.
    pub fn finish_judges(&self) -> Vec<Problem> {
        let finish = |kind: &Arc<Kind>| match kind.judge() {
            Some(Judge::Command(judge)) => judge.finish(),
            _ => Vec::new(),
        };
        self.config.kinds.iter().flat_map(finish).collect()
    }

    /// The fixture file at `path` within the suite.
    pub fn file(&self, path: &str) -> Option<&FixtureFile> {
        let index = self.files.binary_search_by(|file| (*file.path).cmp(path)).ok()?;
        Some(&self.files[index])
    }

    /// The fixture file that a case with this id would be in.
    pub fn file_of_id(&self, id: &str) -> Option<&FixtureFile> {
        self.file(id).or_else(|| id.match_indices("::").find_map(|(at, _)| self.file(&id[..at])))
    }

    /// How many bytes `file` has; 0 if that cannot be told.
    pub fn size_of(&self, file: &FixtureFile) -> u64 {
        self.root.join(&*file.path).metadata().map_or(0, |it| it.len())
    }

    /// The kinds that reach `file`.
    pub fn kinds_of<'a>(&'a self, file: &'a FixtureFile) -> impl Iterator<Item = &'a Arc<Kind>> {
        file.kinds.iter().map(|index| &self.config.kinds[*index])
    }
}

/// In a suite that is described from outside, that name may mean anything, unless it is of envelopes.
fn keeps_own_manifest(description: &Description, config: &Config) -> bool {
    *description == Description::Own || config.has_envelopes()
}
