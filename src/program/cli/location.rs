//! Finds the suite that the paths on the command line mean, and turns filters into a selection.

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
pub fn default_suite() -> PathBuf {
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

    /// The suite that is `named`, or else the one that the config names, or else the default.
    pub fn suite_or_default(&self, named: Option<&Path>) -> PathBuf {
        let named = named.map(Path::to_owned);
        named.or_else(|| self.description().usual_folder()).unwrap_or_else(default_suite)
    }

    pub fn description(&self) -> Description {
        match (&self.config, &self.preset) {
            (Some(file), _) => Description::File(file.clone()),
            (None, Some(name)) => Description::Preset(name.clone()),
            (None, None) => Description::Own,
        }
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
    pub description_args: DescriptionArgs,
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
    /// Opens the suite, and makes the selection of its cases.
    pub fn open(&self) -> Result<(OpenSuite, Selection)> {
        let description = self.description_args.description();
        let source = self.source(&description)?;
        let opened = OpenSuite::open(&source, &description, self.spec_version.as_deref())?;
        let root = &opened.suite.root;

        // The path by which the suite was found selects the whole suite, whatever other paths say.
        // It is passed over if it would widen what --file names, or if it is a ZIP or the folder
        // of a config for a suite elsewhere.
        let selects_cases = |path: &&PathBuf| {
            !is_same_file(path, &source)
                || (self.file.is_empty() && !is_archive(path) && is_same_file(path, root))
        };
        let mut criteria = Vec::new();
        for path in self.paths.iter().filter(selects_cases).chain(&self.file) {
            criteria.push(Criterion::Path(within_suite(root, path)?));
        }

        criteria.extend(self.id.iter().cloned().map(Criterion::Id));
        criteria.extend(self.grep.iter().cloned().map(Criterion::Containing));
        criteria.extend(self.tag.iter().cloned().map(Criterion::Tag));
        criteria.extend(self.skip_tag.iter().cloned().map(Criterion::WithoutTag));
        criteria.extend(self.tier.iter().cloned().map(Criterion::Tier));
        criteria.extend(self.level.iter().cloned().map(Criterion::Level));
        criteria.extend(self.kind.iter().cloned().map(Criterion::Kind));
        Ok((opened, Selection::new(criteria, self.shard)))
    }

    /// The arguments that open the same suite again.
    pub fn to_words(&self, opened: &OpenSuite) -> Vec<String> {
        let mut words = vec!["--suite".to_owned(), opened.source.display().to_string()];
        words.extend(DescriptionArgs::words_for(&self.description_args.description()));
        if let Some(version) = &self.spec_version {
            words.extend(["--spec-version".to_owned(), version.clone()]);
        }
        words
    }

    /// The folder or ZIP to open as the suite.
    fn source(&self, description: &Description) -> Result<PathBuf> {
        if let Some(suite) = &self.suite {
            return Ok(suite.clone());
        }
        if let Some(folder) = config_folder_for(&self.paths, description) {
            return Ok(folder);
        }
        match self.paths.first() {
            Some(first) if is_archive(first) => Ok(first.clone()),
            Some(_) => root_around(&self.paths, description),
            None if is_checkout_here(description)? => Ok(".".into()),
            None => Ok(default_suite()),
        }
    }
}

/// Whether the current folder is the suite that a preset or `--config` describes. A `conformance`
/// folder that fits the description comes first.
fn is_checkout_here(description: &Description) -> Result<bool> {
    let default = Path::new(USUAL_SUITE);
    if *description == Description::Own || (default.is_dir() && is_root(default, description)?) {
        return Ok(false);
    }
    is_root(Path::new("."), description)
}

/// A config can name a suite that lies elsewhere, as that of a test crate does. If all `paths` are
/// within such a suite, this gives the folder of the config: the one given, or else the one here.
pub fn config_folder_for(paths: &[PathBuf], description: &Description) -> Option<PathBuf> {
    let folder = description.usual_folder().unwrap_or_else(default_suite);
    let (suite, _) = description.follow(&folder).ok()?;
    if suite.as_os_str() == folder.as_os_str() {
        return None;
    }

    let is_within =
        |path: &PathBuf| within_suite(&suite, path).is_ok() && !is_same_file(path, &folder);
    paths.iter().all(is_within).then_some(folder)
}

/// The nearest folder, at or above all `paths`, that looks like the root of a suite with this
/// `description`. If none does, it is the nearest folder that holds them all.
pub fn root_around(paths: &[PathBuf], description: &Description) -> Result<PathBuf> {
    if let Some(missing) = paths.iter().find(|path| !path.exists()) {
        let problem = ErrorCode::NoSuite.because("there is no such file or folder");
        return Err(problem.in_file(missing).into());
    }

    let first = paths.first().map_or(Path::new(USUAL_SUITE), PathBuf::as_path);
    let start = canonical(first);
    let holds_all = |folder: &&Path| {
        folder.is_dir() && paths.iter().all(|path| canonical(path).starts_with(folder))
    };
    let candidates: Vec<&Path> = start.ancestors().filter(holds_all).collect();

    for folder in &candidates {
        if is_root(folder, description)? {
            return Ok(spelt_like(folder, first));
        }
    }
    Ok(spelt_like(candidates.first().copied().unwrap_or(&start), first))
}

fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Spells the canonical `folder` as the user would: as the start of the `given` path if it is that,
/// or else from the current folder. The result appears in messages and suggested commands.
fn spelt_like(folder: &Path, given: &Path) -> PathBuf {
    let here = canonical(Path::new("."));
    let spelling = given
        .ancestors()
        .find(|ancestor| canonical(ancestor) == folder)
        .or_else(|| folder.strip_prefix(&here).ok())
        .unwrap_or(folder);
    if spelling.as_os_str().is_empty() { Path::new(".").join("") } else { spelling.to_owned() }
}

/// Whether `folder` looks like the root of a suite with this `description`.
fn is_root(folder: &Path, description: &Description) -> Result<bool> {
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

/// Turns `path` into a path within the suite at `root`. It may be given from the current folder,
/// from the suite, or from the suite's `tests` folder.
pub fn within_suite(root: &Path, path: &Path) -> Result<String> {
    for candidate in [path.to_owned(), root.join(path), root.join("tests").join(path)] {
        // A fixture that is a link out of the suite counts where the link is, not where it leads.
        let relative = relative_to(root, &candidate, Path::canonicalize)
            .or_else(|| relative_to(root, &candidate, |path| std::path::absolute(path)));
        if candidate.exists()
            && let Some(relative) = relative
        {
            return Ok(files::slashed(&relative));
        }
    }

    let message = format!("this is not a file or folder of the suite {}", root.display());
    Err(ErrorCode::NothingSelected.because(message).in_file(path).into())
}

/// The part of `path` below `root`, if it lies there once `resolve` has made both absolute.
fn relative_to(
    root: &Path,
    path: &Path,
    resolve: fn(&Path) -> std::io::Result<PathBuf>,
) -> Option<PathBuf> {
    let root = resolve(root).ok()?;
    let path = resolve(path).ok()?;
    path.strip_prefix(root).ok().map(Path::to_owned)
}
