//! A suite on disk, whose files have been found and not yet read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::levels::LevelManifest;
use super::manifest::{MANIFEST_FILE, StoredManifest};
use super::registry::Registry;
use super::{SchemaFiles, SchemaInspector};
use crate::config::{Config, Description, Judge, Kind};
use crate::{Problem, Problems, files};

/// A named group of cases. An implementation reaches a tier when it passes all of the tier's cases,
/// and has reached the tier below.
#[derive(Clone, Debug, PartialEq)]
pub struct Tier {
    /// The name of the tier.
    pub name: String,
    /// The name of the tier below.
    pub builds_on: Option<String>,
    /// How many files a level manifest plans for this tier that are not written yet.
    pub missing_files: usize,
}

/// A file that may hold cases.
#[derive(Clone, Debug)]
pub struct FixtureFile {
    /// The file's path within the suite, with forward slashes.
    pub path: Arc<str>,
    /// The tier of its cases, unless they state their own.
    pub tier: Arc<str>,
    /// Whether the file is in a folder that a tool fills, such as `node_modules`.
    pub is_in_tool_folder: bool,
    /// Whether a tier's pattern or a level gave the file its tier, which is otherwise a fallback.
    pub(super) is_named_by_tier: bool,
    /// The tables that read the file, as indexes into the config's `kinds`. It is never empty.
    pub(super) kinds: Vec<usize>,
}

/// An opened suite.
pub struct Suite {
    /// The suite's folder.
    pub root: PathBuf,
    /// Where the config came from: the suite itself, another file or a preset.
    pub description: Description,
    /// The config, which says how the files are read.
    pub config: Config,
    /// The files that may hold cases, sorted by path.
    pub files: Vec<FixtureFile>,
    /// The suite's JSON Schemas.
    pub schemas: SchemaFiles,
    /// The files that the config lists as `assets`.
    pub assets: BTreeSet<String>,
    /// The tiers that the config and the manifests declare, lowest first.
    pub tiers: Vec<Tier>,
    /// The level manifests, oldest first.
    pub levels: Vec<LevelManifest>,
    /// The version of the spec whose levels are among the tiers.
    pub spec_version: Option<String>,
    /// Whether the suite is someone else's, and so is never written to.
    pub is_foreign: bool,
    /// The suite's manifest, or else that of the test crate that names the suite. A broken manifest
    /// is kept as its problem, so that the suite still opens and the manifest can be regenerated.
    pub manifest: Result<Option<StoredManifest>, Problem>,
    /// The suite's error codes, if it has a sound registry of them.
    pub registry: Option<Registry>,
    /// What was found wrong with the suite before any fixture file was read.
    pub(super) faults: Problems,
    /// Validates the files against the schemas. Without it, they are not validated.
    pub schema_inspector: Option<Arc<dyn SchemaInspector>>,
}

impl Suite {
    /// Whether `path` leads into the suite's folder, once links are followed.
    pub fn contains(&self, path: &Path) -> bool {
        files::real_path(path).starts_with(files::real_path(&self.root))
    }

    /// The manifest in the suite's own folder, if there is a sound one.
    pub fn inner_manifest(&self) -> Option<&StoredManifest> {
        match &self.manifest {
            Ok(Some(manifest)) if manifest.path == self.root.join(MANIFEST_FILE) => Some(manifest),
            _ => None,
        }
    }

    /// Whether a `manifest.json` in the suite's folder is to be taken for conformkit's.
    pub fn keeps_own_manifest(&self) -> bool {
        keeps_own_manifest(&self.description, &self.config)
    }

    /// The name in the config, or else `conformance`. The folder's name is not used, as it would
    /// differ between copies of the suite.
    pub fn name(&self) -> &str {
        self.config.name.as_deref().unwrap_or("conformance")
    }

    /// The version that the config states, or else the one in the suite's own manifest.
    pub fn stated_version(&self) -> Option<&str> {
        let in_manifest = self.inner_manifest().map(|manifest| manifest.inventory.version.as_str());
        self.config.version.as_deref().or(in_manifest)
    }

    /// Where the file is on disk that the suite calls `path`. A schema or a vocabulary may lie
    /// beside the config, and so outside the suite's folder.
    pub fn place_of(&self, path: &str) -> PathBuf {
        let has_it_as_vocabulary = |kind: &Arc<Kind>| {
            kind.format.vocabulary().is_some_and(|vocabulary| vocabulary.path == path)
        };
        let is_schema = self.schemas.position(path).is_some();
        if is_schema || self.config.kinds.iter().any(has_it_as_vocabulary) {
            self.description.locate(&self.root, path)
        } else {
            self.root.join(path)
        }
    }

    pub(super) fn path_on_disk(&self, file: &FixtureFile) -> PathBuf {
        self.root.join(&*file.path)
    }

    /// Ends the loader processes that are waiting for work. Returns a problem for each that failed.
    pub(super) fn finish_loaders(&self) -> Vec<Problem> {
        let loaders = self.config.kinds.iter().filter_map(|kind| kind.format.loader());
        loaders.flat_map(|loader| loader.finish()).collect()
    }

    /// Ends the judge processes that are waiting for work. Returns a problem for each that failed.
    pub fn finish_judges(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        for kind in &self.config.kinds {
            if let Some(Judge::Command(judge)) = kind.judge() {
                problems.extend(judge.finish());
            }
        }
        problems
    }

    /// The fixture file at `path` within the suite.
    pub fn file(&self, path: &str) -> Option<&FixtureFile> {
        let index = self.files.binary_search_by(|file| (*file.path).cmp(path)).ok()?;
        Some(&self.files[index])
    }

    /// The fixture file that a case with this id would be in.
    pub fn file_of_id(&self, id: &str) -> Option<&FixtureFile> {
        // An id is a path, or `path::name`. Both the path and the name may contain `::`.
        let mut prefixes = id.match_indices("::").map(|(offset, _)| &id[..offset]);
        self.file(id).or_else(|| prefixes.find_map(|path| self.file(path)))
    }

    /// The size of `file` in bytes, or 0 if that cannot be found out.
    pub fn size_of(&self, file: &FixtureFile) -> u64 {
        self.path_on_disk(file).metadata().map_or(0, |metadata| metadata.len())
    }

    /// The tables of the config that read `file`.
    pub fn kinds_of<'a>(&'a self, file: &'a FixtureFile) -> impl Iterator<Item = &'a Arc<Kind>> {
        file.kinds.iter().map(|index| &self.config.kinds[*index])
    }
}

/// Whether a `manifest.json` in a suite is to be taken for conformkit's. A suite whose config comes
/// from outside may use that name for anything, unless it consists of envelopes.
pub(super) fn keeps_own_manifest(description: &Description, config: &Config) -> bool {
    *description == Description::Own || config.has_envelopes()
}
