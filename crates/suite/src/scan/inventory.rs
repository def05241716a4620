//! Describes a suite as a whole once its files are read: its inventory, and its digest.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::manifest::{FileFacts, Inventory};
use super::registry::REGISTRY_FILE;
use super::{FileSummary, Findings, Suite, levels};
use crate::config::parse_toml;
use crate::exact::Value;
use crate::patterns::{self, Reach};
use crate::{ErrorCode, Pointer, Problem, files};

impl Suite {
    /// What the manifest should list, given the `summaries` of the files that could be read. A file
    /// without a summary is listed as unreadable. A file that has no cases, such as other data
    /// beside envelopes, is not listed.
    pub(super) fn inventory(&self, summaries: &BTreeMap<Arc<str>, FileSummary>) -> Inventory {
        let file_versions = summaries.values().filter_map(|summary| summary.version.as_deref());
        let newest = file_versions.max_by_key(|version| levels::version_order(version));
        let version = self.stated_version().or(newest).unwrap_or("0.0.0").to_owned();

        let mut files = BTreeMap::new();
        for file in &self.files {
            let facts = match summaries.get(&file.path) {
                None => None,
                Some(summary) if summary.cases == 0 => continue,
                Some(summary) => Some(FileFacts {
                    version: summary.version.clone().unwrap_or_else(|| version.clone()),
                    cases: summary.cases,
                    tier: file.tier.to_string(),
                }),
            };
            files.insert(file.path.to_string(), facts);
        }

        let mut inventory = Inventory { version, files };
        if self.keeps_own_manifest() {
            self.add_registry(&mut inventory);
        }
        inventory
    }

    /// Adds `error-codes.json` to `inventory`, if the suite has that file. Its codes count as
    /// cases.
    pub fn add_registry(&self, inventory: &mut Inventory) {
        let facts = self.registry.as_ref().map(|registry| FileFacts {
            version: registry.version.clone().unwrap_or_else(|| inventory.version.clone()),
            cases: registry.entries.len(),
            tier: self.fallback_tier(REGISTRY_FILE).to_owned(),
        });
        if self.root.join(REGISTRY_FILE).exists() {
            inventory.files.insert(REGISTRY_FILE.to_owned(), facts);
        }
    }

    /// The files besides fixtures and their sidecars that decide what the cases are: schemas,
    /// lists, vocabularies, level manifests, the registry and the config's `assets`.
    pub fn support_files(&self) -> Result<BTreeSet<String>, Problem> {
        let mut paths = self.assets.clone();
        paths.extend(self.schemas.paths().iter().cloned());
        paths.extend(self.levels.iter().map(|manifest| manifest.path.clone()));
        for kind in &self.config.kinds {
            paths.extend(kind.files.list.clone());
            if let Some(vocabulary) = kind.format.vocabulary() {
                paths.insert(vocabulary.path.clone());
            }
        }
        for folder in self.config.map.values() {
            let pattern = format!("{}/**/*.json", folder.trim_end_matches('/'));
            paths.extend(patterns::find(&self.root, &pattern, Reach::Authored)?);
        }
        paths.insert(REGISTRY_FILE.to_owned());

        paths.retain(|path| self.place_of(path).is_file());
        Ok(paths)
    }

    /// A digest of a support file. For text, a byte order mark and CRLF do not change it.
    pub fn digest_of(&self, path: &str) -> Result<String, Problem> {
        let file = self.place_of(path);
        match files::read_text(&file) {
            Ok(text) => Ok(files::digest(text)),
            Err(_) => Ok(files::digest(files::read_bytes(&file)?)),
        }
    }

    /// A digest of the config and all files. Comments in the config, byte order marks and CRLF do
    /// not change it, except in files whose bytes are the case.
    pub fn digest(&self, findings: &Findings) -> Result<String, Problem> {
        let mut config: Value = parse_toml(&self.config.shared_text(), ErrorCode::UnusableConfig)?;
        // The key `preset` only says where the config was copied from, which changes no case.
        Pointer::of(["preset"]).remove(&mut config);

        let mut listing = config.canonical();
        for file in &self.files {
            if let Some(summary) = findings.files.get(&file.path)
                && summary.cases > 0
            {
                listing += &format!("\n{:?} {:?} {}", file.path, file.tier, summary.digest);
            }
        }
        for path in self.support_files()? {
            listing += &format!("\n{path:?} {}", self.digest_of(&path)?);
        }
        Ok(format!("sha256:{}", files::digest(listing)))
    }
}
