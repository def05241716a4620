//! Which tiers a suite has, and which file is in which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::discovery::Candidate;
use super::levels::{self, LevelManifest};
use super::manifest::FileFacts;
use super::{Suite, Tier};
use crate::config::DEFAULT_TIER;
use crate::{ErrorCode, Problem, Result, Template};

impl Suite {
    fn stored_files(&self) -> impl Iterator<Item = (&String, &FileFacts)> {
        let stored =
            self.inner_manifest().into_iter().flat_map(|manifest| &manifest.inventory.files);
        stored.filter_map(|(path, facts)| Some((path, facts.as_ref()?)))
    }

    /// Without tiers in the config, the manifest has them, and each builds on `core`.
    pub(super) fn declared_tiers(&self) -> Vec<Tier> {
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
    pub(super) fn fallback_tier(&self, path: &str) -> &str {
        if let Some(first) = self.config.tiers.first() {
            return &first.name;
        }
        let listed =
            self.inner_manifest().and_then(|manifest| manifest.inventory.files.get(path)?.as_ref());
        let neighbour = || {
            self.stored_files()
                .find(|(other, _)| Path::new(other).parent() == Path::new(path).parent())
        };
        listed
            .or_else(|| neighbour().map(|(_, facts)| facts))
            .map_or(DEFAULT_TIER, |facts| &facts.tier)
    }

    /// Adds the levels of one version as tiers, and their files; returns each such file's tier.
    pub(super) fn add_levels(
        &mut self,
        version: Option<&str>,
        found: &mut BTreeMap<String, Candidate>,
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
        let kind =
            self.config.kinds.iter().position(|kind| {
                kind.name.as_ref().and_then(Template::literal) == Some(&config.kind)
            });
        let kind = kind.ok_or_else(|| {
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
                found
                    .entry(path.clone())
                    .or_insert(Candidate { kinds: vec![kind], is_in_tool_folder: false });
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

    /// Operations in two levels, and missing files unless the config says that they are planned.
    pub(super) fn faults_in_levels(&self) -> Vec<Problem> {
        let is_planned = self.config.levels.as_ref().is_some_and(|levels| levels.planned);
        let mut faults = Vec::new();
        for manifest in &self.levels {
            faults.extend(manifest.repeated_operations(&self.root));
            if !is_planned {
                faults.extend(manifest.missing_files(&self.root));
            }
        }
        faults
    }

    /// The files that the levels in use name, and that are not written yet.
    pub fn planned_files(&self) -> Vec<Problem> {
        let is_in_use = |it: &&LevelManifest| Some(&it.version) == self.spec_version.as_ref();
        self.levels.iter().filter(is_in_use).flat_map(|it| it.missing_files(&self.root)).collect()
    }
}
