//! Opens a suite: reads its config and its manifest, finds its files, and gives each a tier.

use std::collections::BTreeMap;
use std::path::Path;

use super::discovery::{self, Candidate};
use super::manifest::{MANIFEST_FILE, StoredManifest};
use super::registry::Registry;
use super::suite::keeps_own_manifest;
use super::{FixtureFile, SchemaFiles, Suite, ownership, unmatched};
use crate::config::{CONFIG_FILE, Config, Description};
use crate::patterns::{self, Patterns, Reach};
use crate::{ErrorCode, Problem, Result, files};

impl Suite {
    /// Opens the suite in `folder`, or the one that the config there names by its key `suite`.
    ///
    /// `requested` says where the config comes from. If the suite has levels, those of
    /// `spec_version` are used, or else the newest. The suite is not validated against its schemas:
    /// for that, open it as a `conformkit_schemas::ValidatedSuite`.
    pub fn open_unvalidated(
        folder: &Path,
        requested: &Description,
        spec_version: Option<&str>,
    ) -> Result<Self> {
        let (root, description) = &requested.follow(folder)?;
        refuse_missing_or_empty(root)?;
        let config = Config::read(root, description)?;
        if *description == Description::Own && !Self::is_marked(root) {
            refuse_misplaced_config(root)?;
        }

        let keeps_own_manifest = keeps_own_manifest(description, &config);
        let mut discovered = discovery::discover(root, &config, description, keeps_own_manifest)?;

        let referrer = ownership::referrer(root, folder, requested);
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
            schemas: SchemaFiles::new(root, discovered.schemas, &config, description),
            assets: discovered.assets,
            tiers: Vec::new(),
            levels: Vec::new(),
            spec_version: None,
            manifest,
            registry: discovered.faults.absorb(Registry::read(root)).flatten(),
            faults: discovered.faults,
            schema_inspector: None,
            config,
        };
        suite.tiers = suite.declared_tiers();
        let level_tiers = suite.add_levels(spec_version, &mut discovered.fixtures)?;
        suite.files = suite.assign_tiers(discovered.fixtures, &level_tiers)?;

        suite.faults.extend(suite.faults_in_levels());
        suite.faults.extend(unmatched::file_patterns(&suite)?);
        suite.faults.extend(unmatched::assertions(&suite.config));
        Ok(suite)
    }

    /// Makes a fixture file of each candidate. Its tier is its level in `level_tiers`, or else the
    /// last tier of the config whose patterns match it, or else the fallback.
    fn assign_tiers(
        &self,
        candidates: BTreeMap<String, Candidate>,
        level_tiers: &BTreeMap<String, String>,
    ) -> Result<Vec<FixtureFile>, Problem> {
        let mut tier_patterns = Vec::new();
        for tier in &self.config.tiers {
            tier_patterns.push((&tier.name, Patterns::new(&tier.files)?));
        }

        let mut fixture_files = Vec::new();
        for (path, candidate) in candidates {
            let matching = tier_patterns.iter().rfind(|(_, patterns)| patterns.matches(&path));
            let named_tier = level_tiers.get(&path).or(matching.map(|(name, _)| *name));
            fixture_files.push(FixtureFile {
                tier: named_tier.map_or_else(|| self.fallback_tier(&path), String::as_str).into(),
                is_named_by_tier: named_tier.is_some(),
                is_in_tool_folder: candidate.is_in_tool_folder,
                kinds: candidate.kinds,
                path: path.into(),
            });
        }
        Ok(fixture_files)
    }

    /// Whether `folder` has a config or a manifest, either of which marks the top of a suite.
    pub fn is_marked(folder: &Path) -> bool {
        let read_manifest = || files::read_text(&folder.join(MANIFEST_FILE));
        folder.join(CONFIG_FILE).is_file()
            || read_manifest().is_ok_and(|text| text.contains("\"manifestFormat\""))
    }

    /// The folders below `folder` that have a config, as paths from `folder`.
    pub fn configured_within(folder: &Path) -> Result<Vec<String>, Problem> {
        let configs = patterns::find(folder, &format!("*/**/{CONFIG_FILE}"), Reach::Authored)?;
        let folders = configs.iter().filter_map(|path| path.rsplit_once('/'));
        Ok(folders.map(|(folder, _)| folder.to_owned()).collect())
    }
}

/// Fails unless `root` is a folder with something in it.
fn refuse_missing_or_empty(root: &Path) -> Result<(), Problem> {
    if !root.is_dir() {
        return Err(ErrorCode::NoSuite.because("this is not a folder").in_file(root));
    }
    if root.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        let message =
            "the folder is empty; if it is a submodule, run `git submodule update --init`";
        return Err(ErrorCode::NoFixtureFiles.because(message).in_file(root));
    }
    Ok(())
}

/// For a `root` that has no config: fails if one is in a subfolder, or was saved as `.txt`. The
/// folder would otherwise be read as a suite of envelopes, with errors that hide the real mistake.
fn refuse_misplaced_config(root: &Path) -> Result<(), Problem> {
    if let Some(inner) = Suite::configured_within(root)?.first() {
        let message = format!("it has no config, and its folder {inner} has one; name that folder");
        return Err(ErrorCode::NoSuite.because(message).in_file(root));
    }

    let misnamed = root.join(format!("{CONFIG_FILE}.txt"));
    if misnamed.exists() {
        let message = format!("it is not read as the config; rename it to {CONFIG_FILE}");
        return Err(ErrorCode::UnusableConfig.because(message).in_file(misnamed));
    }
    Ok(())
}
