//! Where a suite's config comes from: the suite's own folder, a file elsewhere, or a preset.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::languages::Targets;
use super::schema_path::{PathByKind, SchemaPath};
use super::written::{Fixtures, Implementation, Written};
use super::{LOCAL_KEYS, parse_config, presets, tables};
use crate::patterns::{self, Reach};
use crate::{ErrorCode, Problem, files};

/// The config's name within a suite.
pub const CONFIG_FILE: &str = "conformkit.toml";

/// The folder that the `config` is in.
fn folder_of(config: &Path) -> PathBuf {
    let parent = config.parent().filter(|parent| !parent.as_os_str().is_empty());
    parent.unwrap_or(Path::new(".")).to_owned()
}

/// Which config describes a suite.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Description {
    /// The suite's own `conformkit.toml` or, if it has none, the envelope format.
    #[default]
    Own,
    /// A config kept elsewhere.
    File(PathBuf),
    /// A built-in config.
    Preset(String),
}

impl Description {
    /// Follows the key `suite`, by which a config in `folder` says that the suite is elsewhere.
    /// Returns the suite's folder and its description, which are unchanged if there is no such key.
    pub fn follow(&self, folder: &Path) -> Result<(PathBuf, Self), Problem> {
        let unchanged = || Ok((folder.to_owned(), self.clone()));
        let is_in_folder = match self {
            Self::Own => true,
            Self::File(config) => files::real_path(&folder_of(config)) == files::real_path(folder),
            Self::Preset(_) => false,
        };
        if !is_in_folder {
            return unchanged();
        }

        // A syntax error is reported later, when the whole config is read.
        let Ok(config) = toml_edit::Document::parse(self.text(folder)?) else { return unchanged() };
        let Some(suite) = config.get("suite").and_then(toml_edit::Item::as_str) else {
            return unchanged();
        };

        // A config that only points at a suite leaves that suite to describe itself.
        let describes_suite =
            config.iter().any(|(key, _)| key != "suite" && !LOCAL_KEYS.contains(&key));
        let description = if describes_suite { Self::File(self.file(folder)) } else { Self::Own };
        Ok((folder.join(suite), description))
    }

    /// The folder to use when the user names a config and no suite. That is the config's own
    /// folder, if the config has the key `suite`.
    pub fn usual_folder(&self) -> Option<PathBuf> {
        let Self::File(config) = self else { return None };
        let folder = folder_of(config);
        let (suite, _) = self.follow(&folder).ok()?;
        (suite.as_os_str() != folder.as_os_str()).then_some(folder)
    }

    /// What the config for `folder` asks `generate` for.
    pub fn targets(&self, folder: &Path) -> Result<Targets, Problem> {
        let file = self.file(folder);
        let written = self.parse(folder)?;
        Targets::of(written.generate, &file).map_err(|problem| problem.in_file(&file))
    }

    /// The implementations that the config for `folder` names.
    pub fn implementations(
        &self,
        folder: &Path,
    ) -> Result<BTreeMap<String, Implementation>, Problem> {
        let written = self.parse(folder)?;
        // A name that could be a command would take the place of that command in `--impl`.
        if let Some(name) =
            written.implementations.keys().find(|name| !Implementation::is_name(name))
        {
            let message =
                format!("the implementation {name:?} needs a name of letters, digits, `-` and `_`");
            return Err(ErrorCode::UnusableConfig.because(message).in_file(self.file(folder)));
        }
        Ok(written.implementations)
    }

    /// Finds the schema or the vocabulary that the config calls `path`. It is looked for in the
    /// suite at `root`, and then beside a config that is kept elsewhere.
    pub(crate) fn locate(&self, root: &Path, path: &str) -> PathBuf {
        self.only_beside(root, path).unwrap_or_else(|| root.join(path))
    }

    /// The `paths` at which there is a file, in the suite at `root` or beside its config.
    pub(crate) fn find_all(&self, root: &Path, paths: &PathByKind) -> Vec<String> {
        let mut found = paths.find_in(root);
        if let Self::File(config) = self {
            found.extend(paths.find_in(&folder_of(config)));
        }
        found
    }

    /// Finds `path` beside a config that is kept elsewhere, unless the suite at `root` has that
    /// path too.
    pub(super) fn only_beside(&self, root: &Path, path: &str) -> Option<PathBuf> {
        let Self::File(config) = self else { return None };
        let beside = folder_of(config).join(path);
        (beside.exists() && !root.join(path).exists()).then_some(beside)
    }

    /// Where the config for the suite at `root` is, for messages.
    pub fn file(&self, root: &Path) -> PathBuf {
        match self {
            Self::Own => root.join(CONFIG_FILE),
            Self::File(path) => path.clone(),
            Self::Preset(name) => format!("preset {name}").into(),
        }
    }

    /// Reads the config for the suite at `root`. A suite that has no config gives empty text.
    pub(super) fn text(&self, root: &Path) -> Result<String, Problem> {
        let file = self.file(root);
        match self {
            Self::Own if file.symlink_metadata().is_err() => Ok(String::new()),
            Self::File(_) if !file.exists() || file.is_dir() => {
                let message = "there is no such file; give the path of the config itself";
                Err(ErrorCode::UnusableConfig.because(message).in_file(file))
            }
            Self::Own | Self::File(_) => files::read_text(&file)
                .map_err(|problem| Problem { code: ErrorCode::UnusableConfig, ..problem }),
            Self::Preset(name) => presets::text(name),
        }
    }

    fn parse(&self, folder: &Path) -> Result<Written, Problem> {
        parse_config(&self.text(folder)?).map_err(|problem| problem.in_file(self.file(folder)))
    }

    /// Whether `folder` has the files that a preset or a config from elsewhere names. Returns
    /// `None` if that tells nothing: the config is the suite's own, or describes only envelopes.
    pub fn fits(&self, folder: &Path) -> Result<Option<bool>, Problem> {
        if *self == Self::Own {
            return Ok(None);
        }
        let text = self.text(folder)?;
        let tables = parse_config(&text)
            .and_then(|_| tables::read(&text))
            .map_err(|problem| problem.in_file(self.file(folder)))?;
        if tables.iter().all(|table| table.fixtures.envelope) {
            return Ok(None);
        }

        let mut has_any_files = false;
        for table in &tables {
            if self.has_files_of(&table.fixtures, folder) {
                has_any_files = true;
            } else if !table.fixtures.if_present {
                return Ok(Some(false));
            }
        }
        Ok(Some(has_any_files))
    }

    /// Whether `folder` has the schema, the list and the fixtures that `table` names.
    fn has_files_of(&self, table: &Fixtures, folder: &Path) -> bool {
        let has_schema = |written: &String| match SchemaPath::lower(written, table.kind.as_ref()) {
            Ok(SchemaPath::Fixed(path)) => self.locate(folder, &path).exists(),
            Ok(SchemaPath::ByKind(paths)) => !self.find_all(folder, &paths).is_empty(),
            Err(_) => false,
        };
        table.schema.as_ref().is_none_or(has_schema)
            && table.list.as_ref().is_none_or(|path| folder.join(path).exists())
            && table.files.iter().all(|pattern| may_match_in(folder, pattern))
    }
}

/// Whether `pattern` may match a file in `folder`, as far as a quick look can tell.
fn may_match_in(folder: &Path, pattern: &str) -> bool {
    let fixed_start: PathBuf =
        pattern.split('/').take_while(|part| !part.contains(patterns::WILDCARDS)).collect();
    if !folder.join(fixed_start).exists() {
        return false;
    }
    // `folder` may be any folder, so a search of unlimited depth could walk the whole disk.
    if patterns::has_unlimited_depth(pattern) {
        return true;
    }
    patterns::find(folder, pattern, Reach::Everywhere).is_ok_and(|paths| !paths.is_empty())
}
