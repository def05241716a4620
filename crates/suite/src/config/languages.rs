//! The languages besides Rust that a config asks `conformkit generate` for.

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

/// Lists each language that `[generate]` asks for, with its folder. `config` is the path of the
/// config, at whose folder those paths start.
pub(super) fn folders(asked: Generate, config: &Path) -> Result<Vec<(Language, PathBuf)>, Problem> {
    let Generate { typescript, javascript, python } = asked;
    let settings = [
        (Language::TypeScript, typescript),
        (Language::JavaScript, javascript),
        (Language::Python, python),
    ];
    let mut folders = Vec::new();
    for (language, folder) in settings {
        let Some(folder) = folder else { continue };
        if Path::new(&folder).has_root() || Path::new(&folder).file_name().is_none() {
            let message = format!(
                "`generate` has the folder {folder:?}; name a folder of its own, by a path that is relative to this file"
            );
            return Err(ErrorCode::UnusableConfig.because(message));
        }
        folders.push((language, config.with_file_name("").join(folder)));
    }
    Ok(folders)
}
