//! From command-line paths and filters to a suite and a selection of its cases.

use std::path::{Path, PathBuf};

use crate::ErrorCode;
use crate::program::selection::{Criterion, Selection, Shard};
use crate::program::tools::archive::{OpenSuite, is_archive};
use clap::Args;
use conformkit_suite::config::{CONFIG_FILE, Description};
use conformkit_suite::scan::Suite;
use conformkit_suite::{Result, USUAL_SUITE, files};

use super::outputs::is_same_file;

/// The suite of a command that names none: `conformance` or, within a suite or test crate, this folder.
pub fn usual_suite() -> PathBuf {
    let is_here = !Path::new(USUAL_SUITE).exists() && Path::new(CONFIG_FILE).is_file();
    if is_here { "." } else { USUAL_SUITE }.into()
}

/// What describes the suite, if not its own conformkit.toml or the envelope format.
#[derive(Args, Clone, Debug, Default)]
pub struct DescriptionArgs {
    /// Describe the suite by this config; paths in it still start at the suite
    #[arg(long, value_name = "FILE", conflicts_with = "preset")]
    config: Option<PathBuf>,
    /// Describe the suite by a built-in config
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
}

impl DescriptionArgs {
    /// The arguments that give `description`.
    pub fn words_for(description: &Description) -> Vec<String> {
        match description {
            Description::Own => Vec::new(),
            Description::File(file) => vec!["--config".to_owned(), file.display().to_string()],
            Description::Preset(name) => vec!["--preset".to_owned(), name.clone()],
        }
    }

    /// The suite that is `named`, or else the one that the config names, or else the usual one.
    pub fn suite_or_usual(&self, named: Option<&Path>) -> PathBuf {
        let named = named.map(Path::to_owned);
        named.or_else(|| self.description().usual_folder()).unwrap_or_else(usual_suite)
    }

    pub fn description(&self) -> Description {
        let config = self.config.clone().map(Description::File);
        config.or(self.preset.clone().map(Description::Preset)).unwrap_or_default()
    }
}

#[derive(Args, Clone, Debug)]
pub struct SelectionArgs {
    /// The suite's folder or ZIP, or any mix of its files and folders [default: conformance]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The suite's folder or ZIP, if it is not to be found from the paths
    #[arg(long, value_name = "DIR")]
    suite: Option<PathBuf>,
    #[command(flatten)]
    pub described: DescriptionArgs,
    /// Only the case with this id
    #[arg(long, help_heading = "Selection", allow_hyphen_values = true)]
    id: Vec<String>,
    /// Only cases whose id contains this
    #[arg(long, value_name = "TEXT", help_heading = "Selection")]
    grep: Vec<String>,
    /// Only cases with this tag or category
    #[arg(long, visible_alias = "category", help_heading = "Selection")]
    tag: Vec<String>,
    /// No cases with this tag
    #[arg(long, value_name = "TAG", help_heading = "Selection")]
    skip_tag: Vec<String>,
    /// Only cases in this tier
    #[arg(long, help_heading = "Selection")]
    tier: Vec<String>,
    /// Only cases in this level
    #[arg(long, help_heading = "Selection")]
    level: Vec<String>,
    /// Only cases of this kind
    #[arg(long, help_heading = "Selection")]
    kind: Vec<String>,
    /// Only this file, named from here or from within the suite
    #[arg(long, help_heading = "Selection")]
    file: Vec<PathBuf>,
    /// Only every nth of the selected cases, starting with the ith
    #[arg(long, value_name = "i/n", help_heading = "Selection")]
    shard: Option<Shard>,
    /// Use the levels of this version of the spec [default: the newest]
    #[arg(long, value_name = "VERSION", help_heading = "Selection")]
    spec_version: Option<String>,
}

impl SelectionArgs {
    pub fn open(&self) -> Result<(OpenSuite, Selection)> {
        let description = self.described.description();
        let (root, mut paths) = (self.root(&description)?, self.paths.clone());
        // The suite itself narrows nothing, and must not widen what --file names.
        paths
            .retain(|path| !is_same_file(path, &root) || self.file.is_empty() && !is_archive(path));
        let suite = OpenSuite::open(&root, &description, self.spec_version.as_deref())?;
        // Neither does a folder whose config names the suite.
        paths.retain(|path| !is_same_file(path, &root) || is_same_file(path, &suite.suite.root));
        let within = |path: &PathBuf| Ok(Criterion::Path(within_suite(&suite.suite.root, path)?));
        let mut criteria =
            paths.iter().chain(&self.file).map(within).collect::<Result<Vec<_>>>()?;
        let sorts = [
            (&self.id, Criterion::Id as fn(String) -> Criterion),
            (&self.grep, Criterion::Containing),
            (&self.tag, Criterion::Tag),
            (&self.skip_tag, Criterion::WithoutTag),
            (&self.tier, Criterion::Tier),
            (&self.level, Criterion::Level),
            (&self.kind, Criterion::Kind),
        ];
        criteria
            .extend(sorts.into_iter().flat_map(|(values, sort)| values.iter().cloned().map(sort)));
        Ok((suite, Selection::new(criteria, self.shard)))
    }

    /// The arguments that open the same suite again.
    pub fn to_words(&self, opened: &OpenSuite) -> Vec<String> {
        let mut words = vec!["--suite".to_owned(), opened.source.display().to_string()];
        words.extend(DescriptionArgs::words_for(&self.described.description()));
        words.extend(
            self.spec_version
                .iter()
                .flat_map(|version| ["--spec-version".to_owned(), version.clone()]),
        );
        words
    }

    fn root(&self, description: &Description) -> Result<PathBuf> {
        if let Some(suite) = &self.suite {
            return Ok(suite.clone());
        }
        if let Some(folder) = folder_for(&self.paths, description) {
            return Ok(folder);
        }
        let Some(first) = self.paths.first() else {
            // A preset is also used from inside its checkout.
            let is_elsewhere = *description == Description::Own
                || Path::new(USUAL_SUITE).is_dir() && is_top(Path::new(USUAL_SUITE), description)?;
            return Ok(if is_elsewhere || !is_top(Path::new("."), description)? {
                usual_suite()
            } else {
                ".".into()
            });
        };
        if is_archive(first) { Ok(first.clone()) } else { root_around(&self.paths, description) }
    }
}

/// The folder of a config that names a suite elsewhere, if all the `paths` are within that suite.
/// That config is the one given, or else the one here.
pub fn folder_for(paths: &[PathBuf], description: &Description) -> Option<PathBuf> {
    let folder = description.usual_folder().unwrap_or_else(usual_suite);
    let (suite, _) = description.follow(&folder).ok()?;
    let is_within =
        |path: &PathBuf| within_suite(&suite, path).is_ok() && !is_same_file(path, &folder);
    (suite.as_os_str() != folder.as_os_str() && paths.iter().all(is_within)).then_some(folder)
}

/// The nearest folder, at or above `paths`, that looks like the top of such a suite.
pub fn root_around(paths: &[PathBuf], description: &Description) -> Result<PathBuf> {
    let first = paths.first().map_or(Path::new(USUAL_SUITE), PathBuf::as_path);
    if let Some(missing) = paths.iter().find(|path| !path.exists()) {
        return Err(ErrorCode::NoSuite
            .because("there is no such file or folder")
            .in_file(missing)
            .into());
    }
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let (start, here) = (real(first), real(Path::new(".")));
    let around_all: Vec<&Path> = start
        .ancestors()
        .filter(|folder| folder.is_dir() && paths.iter().all(|path| real(path).starts_with(folder)))
        .collect();
    let mut top = around_all.first().copied().unwrap_or(&start);
    for folder in &around_all {
        if is_top(folder, description)? {
            top = folder;
            break;
        }
    }
    let as_given = first
        .ancestors()
        .find(|folder| real(folder) == top)
        .or_else(|| top.strip_prefix(&here).ok())
        .unwrap_or(top);
    Ok(Path::new(if as_given.as_os_str().is_empty() { "." } else { "" }).join(as_given))
}

fn is_top(folder: &Path, description: &Description) -> Result<bool> {
    if let Some(fits) = description.fits(folder)? {
        return Ok(fits);
    }
    Ok(Suite::is_marked(folder) || folder.ends_with(USUAL_SUITE))
}

/// Fails if `folder` has no config or manifest, and a folder around it has: it is then a part of
/// that suite, and taking it for one of its own would change its ids.
pub fn refuse_part_of_a_suite(folder: &Path, description: &Description) -> Result<()> {
    let real = files::real_path(folder);
    match real.ancestors().find(|around| Suite::is_marked(around)) {
        Some(top) if top != real && *description == Description::Own => {
            let message =
                format!("it is a part of the suite in {}; name that folder", top.display());
            Err(ErrorCode::NoSuite.because(message).in_file(folder).into())
        }
        _ => Ok(()),
    }
}

/// `path`, given from here or from the suite, as a path within the suite.
pub fn within_suite(root: &Path, path: &Path) -> Result<String> {
    let inside = |candidate: PathBuf| {
        // A linked fixture counts where the link is, not where it leads.
        let by_name = || {
            Some(
                std::path::absolute(&candidate)
                    .ok()?
                    .strip_prefix(std::path::absolute(root).ok()?)
                    .ok()?
                    .to_owned(),
            )
        };
        let by_target = || {
            Some(
                candidate
                    .canonicalize()
                    .ok()?
                    .strip_prefix(root.canonicalize().ok()?)
                    .ok()?
                    .to_owned(),
            )
        };
        by_target()
            .or_else(by_name)
            .filter(|_| candidate.exists())
            .map(|path| files::slashed(&path))
    };
    let found = [path.to_owned(), root.join(path), root.join("tests").join(path)]
        .into_iter()
        .find_map(inside);
    found.ok_or_else(|| {
        ErrorCode::NothingSelected
            .because(format!("this is not a file or folder of the suite {}", root.display()))
            .in_file(path)
            .into()
    })
}
