//! Works out a suite's tiers from its config, its manifest or its level manifests.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::discovery::Candidate;
use super::levels::{self, LevelManifest};
use super::manifest::FileFacts;
use super::{Suite, Tier};
use crate::config::{Config, DEFAULT_TIER};
use crate::{ErrorCode, Problem, Result, Template};

impl Tier {
    fn new(name: &str, builds_on: Option<&str>) -> Self {
        Self { name: name.to_owned(), builds_on: builds_on.map(str::to_owned), missing_files: 0 }
    }
}

impl Suite {
    /// Each file that the suite's own manifest lists, with what it says of that file.
    fn listed_files(&self) -> impl Iterator<Item = (&String, &FileFacts)> {
        let files =
            self.inner_manifest().into_iter().flat_map(|manifest| &manifest.inventory.files);
        files.filter_map(|(path, facts)| Some((path, facts.as_ref()?)))
    }

    /// The tiers of the config. If it has none, these are the tiers that the manifest gives its
    /// files: `core` comes first if it is among them, and each of the others then builds on it.
    pub(super) fn declared_tiers(&self) -> Vec<Tier> {
        if !self.config.tiers.is_empty() {
            let configured = self.config.tiers.iter();
            return configured
                .map(|tier| Tier::new(&tier.name, tier.builds_on.as_deref()))
                .collect();
        }

        let mut names: BTreeSet<&str> =
            self.listed_files().map(|(_, facts)| facts.tier.as_str()).collect();
        let base = names.take(DEFAULT_TIER);
        let mut tiers = Vec::new();
        if let Some(base) = base {
            tiers.push(Tier::new(base, None));
        }
        tiers.extend(names.into_iter().map(|name| Tier::new(name, base)));
        tiers
    }

    /// The tier of a file that no pattern or level names. It is the first tier of the config, or
    /// else the one that the manifest gives this file or another in its folder, or else `core`.
    pub(super) fn fallback_tier(&self, path: &str) -> &str {
        if let Some(first) = self.config.tiers.first() {
            return &first.name;
        }
        if let Some(manifest) = self.inner_manifest()
            && let Some(Some(facts)) = manifest.inventory.files.get(path)
        {
            return &facts.tier;
        }

        let folder = Path::new(path).parent();
        let sibling = self.listed_files().find(|(listed, _)| Path::new(listed).parent() == folder);
        sibling.map_or(DEFAULT_TIER, |(_, facts)| &facts.tier)
    }

    /// Reads the level manifests, and adds the levels of `version`, or of the newest, as tiers. The
    /// files that those levels name are added to `candidates`. Returns the tier of each, by its
    /// path.
    pub(super) fn add_levels(
        &mut self,
        version: Option<&str>,
        candidates: &mut BTreeMap<String, Candidate>,
    ) -> Result<BTreeMap<String, String>> {
        let mut tier_by_path = BTreeMap::new();
        let Some(settings) = &self.config.levels else {
            return match version {
                Some(version) => Err(no_levels_for(version).into()),
                None => Ok(tier_by_path),
            };
        };
        self.levels = levels::read_all(&self.root, &settings.manifests)?;
        let Some(manifest) = choose_manifest(&self.levels, version)? else {
            return Ok(tier_by_path);
        };
        let kind_index = table_for_levels(&self.config, &settings.kind)?;
        self.spec_version = Some(manifest.version.clone());

        let mut tier_below: Option<String> = None;
        for level in &manifest.levels {
            let mut tier = Tier::new(&manifest.tier(level), tier_below.as_deref());
            for path in &level.files {
                if self.root.join(path).is_file() {
                    let candidate = Candidate { kinds: vec![kind_index], is_in_tool_folder: false };
                    candidates.entry(path.clone()).or_insert(candidate);
                    tier_by_path.insert(path.clone(), tier.name.clone());
                } else {
                    tier.missing_files += 1;
                }
            }
            tier_below = Some(tier.name.clone());
            self.tiers.push(tier);
        }
        Ok(tier_by_path)
    }

    /// What is wrong with the level manifests of all versions: operations that are in two levels,
    /// and missing files unless the config says that those are planned.
    pub(super) fn faults_in_levels(&self) -> Vec<Problem> {
        let are_missing_files_planned =
            self.config.levels.as_ref().is_some_and(|levels| levels.planned);
        let mut faults = Vec::new();
        for manifest in &self.levels {
            faults.extend(manifest.repeated_operations(&self.root));
            if !are_missing_files_planned {
                faults.extend(manifest.missing_files(&self.root));
            }
        }
        faults
    }

    /// A problem for each file that the levels in use name, and that is not written yet.
    pub fn planned_files(&self) -> Vec<Problem> {
        self.levels
            .iter()
            .filter(|manifest| Some(&manifest.version) == self.spec_version.as_ref())
            .flat_map(|manifest| manifest.missing_files(&self.root))
            .collect()
    }
}

/// The manifest of `version`, with or without a leading `v`, or the newest if no version is given.
fn choose_manifest<'a>(
    manifests: &'a [LevelManifest],
    version: Option<&str>,
) -> Result<Option<&'a LevelManifest>, Problem> {
    let Some(version) = version else { return Ok(manifests.last()) };
    let number = version.trim_start_matches('v');
    match manifests.iter().rfind(|manifest| manifest.version.trim_start_matches('v') == number) {
        Some(manifest) => Ok(Some(manifest)),
        None => Err(no_levels_for(version)),
    }
}

fn no_levels_for(version: &str) -> Problem {
    ErrorCode::NothingSelected.because(format!("the suite has no levels for version {version}"))
}

/// The index of the first table with this `kind_name`, which reads the files that only a level
/// names.
fn table_for_levels(config: &Config, kind_name: &str) -> Result<usize, Problem> {
    let mut names = config.kinds.iter().map(|kind| kind.name.as_ref().and_then(Template::literal));
    names.position(|name| name == Some(kind_name)).ok_or_else(|| {
        let message = format!("`levels.kind` is `{kind_name}`, which no [[fixtures]] has");
        ErrorCode::UnusableConfig.because(message)
    })
}
