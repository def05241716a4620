//! Finds the files and the commands that a config names.

use std::path::{Path, PathBuf};

use super::Description;
use super::written::{Fixtures, Persistence, Role};
use crate::process::Helper;

/// The two places where a path in a config may start: the suite's folder and, if the config is
/// kept elsewhere, the config's own folder.
pub(super) struct Origin<'a> {
    /// The suite's folder.
    pub root: &'a Path,
    pub description: &'a Description,
}

impl Origin<'_> {
    /// Finds the file that the config calls `path`.
    pub(super) fn locate(&self, path: &str) -> PathBuf {
        self.description.locate(self.root, path)
    }

    /// Makes the loader or the judge of `table` from the `words` of its command. Returns `None` if
    /// there are no words.
    pub(super) fn helper(&self, table: &Fixtures, role: Role, words: &[String]) -> Option<Helper> {
        let role_name = match role {
            Role::Loader => "loader",
            Role::Judge => "judge",
        };
        let is_persistent = match table.persistent {
            None => false,
            Some(Persistence::All(is_on)) => is_on,
            Some(Persistence::Only(persistent_role)) => persistent_role == role,
        };

        // Only a file counts: a word such as `run` or `test` may happen to name a folder.
        let file_beside_config = |word: &str| {
            self.description.only_beside(self.root, word).filter(|path| path.is_file())
        };
        Helper::new(role_name, words, self.root, is_persistent, file_beside_config)
    }
}
