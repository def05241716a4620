//! Where a suite's config comes from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::languages::{self, Language};
use super::written::{Fixtures, Implementation};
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

/// What describes a suite.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Description {
    /// Its own `conformkit.toml` or, without one, the envelope format.
    #[default]
    Own,
    /// A config kept elsewhere.
    File(PathBuf),
    /// A built-in config.
    Preset(String),
}

impl Description {
    /// The suite that `folder` stands for, and what describes it: another, if the config in `folder`
    /// has the key `suite`.
    pub fn follow(&self, folder: &Path) -> Result<(PathBuf, Self), Problem> {
        let is_beside =
            |config: &Path| files::real_path(&folder_of(config)) == files::real_path(folder);
        let text = match self {
            Self::Own => self.text(folder)?,
            Self::File(config) if is_beside(config) => self.text(folder)?,
            Self::File(_) | Self::Preset(_) => String::new(),
        };
        // What else is wrong with the config is said when it is read.
        let config = toml_edit::Document::parse(text).ok();
        let Some((place, keys)) = config.as_ref().and_then(|it| {
            Some((
                it.get("suite")?.as_str()?,
                it.iter().filter(|(key, _)| !LOCAL_KEYS.contains(key)).count(),
            ))
        }) else {
            return Ok((folder.to_owned(), self.clone()));
        };
        Ok((folder.join(place), if keys == 1 { Self::Own } else { Self::File(self.file(folder)) }))
    }

    /// The folder that stands for the suite, if this is a config that has the key `suite`.
    pub fn usual_folder(&self) -> Option<PathBuf> {
        let Self::File(config) = self else { return None };
        let folder = folder_of(config);
        let (suite, _) = self.follow(&folder).ok()?;
        (suite.as_os_str() != folder.as_os_str()).then_some(folder)
    }

    /// The languages that the config in or for `folder` asks `generate` for, each with its folder.
    pub fn languages(&self, folder: &Path) -> Result<Vec<(Language, PathBuf)>, Problem> {
        let (text, file) = (self.text(folder)?, self.file(folder));
        parse_config(&text)
            .and_then(|written| languages::folders(written.generate, &file))
            .map_err(|problem| problem.in_file(&file))
    }

    /// The implementations that the config in or for `folder` names.
    pub fn implementations(
        &self,
        folder: &Path,
    ) -> Result<BTreeMap<String, Implementation>, Problem> {
        let written = parse_config(&self.text(folder)?)
            .map_err(|problem| problem.in_file(self.file(folder)))?;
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

    /// The schema or the vocabulary that the config calls `path`. It is in the suite at `root` or,
    /// if it is not there, beside a config that is kept elsewhere.
    pub(crate) fn locate(&self, root: &Path, path: &str) -> PathBuf {
        self.only_beside(root, path).unwrap_or_else(|| root.join(path))
    }

    /// The file at `path` from the config's folder, if it is there and is not in the suite at `root`.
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

    /// Whether `folder` has the files and folders that a config from outside names. `None` if the
    /// config names none, or is the suite's own.
    pub fn fits(&self, folder: &Path) -> Result<Option<bool>, Problem> {
        if *self == Self::Own {
            return Ok(None);
        }
        let text = self.text(folder)?;
        let tables = parse_config(&text)
            .and_then(|_| tables::of(&text))
            .map_err(|problem| problem.in_file(self.file(folder)))?;
        let tables = || tables.iter().map(|(table, _)| table);
        if tables().all(|table| table.envelope) {
            return Ok(None);
        }
        let is_there = |pattern: &String| {
            // Only a pattern's fixed folders are looked for: a wildcard could walk the whole disk.
            let fixed: PathBuf =
                pattern.split('/').take_while(|part| !part.contains(patterns::WILDCARDS)).collect();
            let is_cheap = !pattern.contains("**") && !pattern.contains('{');
            let has_match = || {
                patterns::find(folder, pattern, Reach::Everywhere)
                    .is_ok_and(|found| !found.is_empty())
            };
            folder.join(fixed).exists() && (!is_cheap || has_match())
        };
        let has_files = |table: &Fixtures| {
            table.schema.iter().all(|path| self.locate(folder, path).exists())
                && table.list.iter().all(|path| folder.join(path).exists())
                && table.files.iter().all(is_there)
        };
        Ok(Some(
            tables().any(has_files) && tables().all(|table| table.if_present || has_files(table)),
        ))
    }
}
