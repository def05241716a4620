//! A suite as a whole, once its files are read: its inventory, integrity and digest.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Suite;
use crate::config::parse_toml;
use crate::exact::Value;
use crate::integrity::{FileFacts, Inventory};
use crate::registry::{REGISTRY_FILE, Registry};
use crate::{ErrorCode, Problem, Problems, Result, discovery, files, levels};

impl Suite {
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
