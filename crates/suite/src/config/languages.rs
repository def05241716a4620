//! The languages that a config asks `conformkit generate` for, and their folders.

use std::path::{Path, PathBuf};

use super::written::Generate;
use crate::{ErrorCode, Problem};

/// A language besides Rust in which types can be generated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// TypeScript source files.
    TypeScript,
    /// Modules that Node runs as they are, with their declarations.
    JavaScript,
    /// A Python package.
    Python,
}

/// What `conformkit generate` writes, besides the lock and the files that go with it.
#[derive(Clone, Debug, Default)]
pub struct Targets {
    /// The folder of a Rust crate of types.
    pub types_crate: Option<PathBuf>,
    /// Each other language, with its folder.
    pub languages: Vec<(Language, PathBuf)>,
}

impl Targets {
    /// What `[generate]` asks for. `config` is the path of the config, at whose folder its paths start.
    pub(super) fn of(asked: Generate, config: &Path) -> Result<Self, Problem> {
        let Generate { rust, typescript, javascript, python } = asked;
        let settings = [
            (Language::TypeScript, typescript),
            (Language::JavaScript, javascript),
            (Language::Python, python),
        ];

        let mut languages = Vec::new();
        for (language, written) in settings {
            if let Some(written) = written {
                languages.push((language, folder(&written, config)?));
            }
        }
        let types_crate = rust.map(|written| folder(&written, config)).transpose()?;
        Ok(Self { types_crate, languages })
    }

    /// The folder of each target.
    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.languages.iter().map(|(_, folder)| folder).chain(&self.types_crate)
    }

    /// Whether there is no target.
    pub fn is_empty(&self) -> bool {
        self.folders().next().is_none()
    }
}

fn folder(written: &str, config: &Path) -> Result<PathBuf, Problem> {
    if Path::new(written).has_root() || Path::new(written).file_name().is_none() {
        let message = format!(
            "`generate` has the folder {written:?}; name a folder of its own, by a path that is relative to this file"
        );
        return Err(ErrorCode::UnusableConfig.because(message));
    }
    Ok(config.with_file_name("").join(written))
}
