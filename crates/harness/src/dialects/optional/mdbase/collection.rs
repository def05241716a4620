//! The temporary folder in which one mdbase case runs.

use std::io;
use std::path::PathBuf;

use conformkit_suite::files;

use super::setup::Setup;
use crate::judge::Failure;
use crate::{ErrorCode, Problem, Value};

/// What reports show in place of the folder's path.
const PLACEHOLDER: &str = "<collection>";

/// A folder of files for an implementation to work on. It is removed when this is dropped.
pub(super) struct Collection {
    /// The collection is a folder inside this one, so that what an implementation wrongly writes
    /// to `..` is cleared away too.
    _temporary: tempfile::TempDir,
    folder: PathBuf,
}

impl Collection {
    pub(super) fn create(setup: &Setup) -> Result<Self, Problem> {
        Self::write(setup).map_err(|error| {
            ErrorCode::CannotWrite.because(format!("the collection cannot be set up: {error}"))
        })
    }

    fn write(setup: &Setup) -> io::Result<Self> {
        let temporary = tempfile::Builder::new().prefix("conformkit-").tempdir()?;
        let folder = temporary.path().canonicalize()?.join("collection");
        std::fs::create_dir(&folder)?;

        for (path, bytes) in &setup.files {
            let file = folder.join(path);
            std::fs::create_dir_all(file.parent().unwrap_or(&folder))?;
            std::fs::write(file, bytes)?;
        }
        Ok(Self { _temporary: temporary, folder })
    }

    /// The absolute path of the folder.
    pub(super) fn path(&self) -> String {
        self.folder.to_string_lossy().into_owned()
    }

    /// The text of a file, with its line ends as they are. A path that leads outside is not read.
    pub(super) fn read(&self, path: &str) -> Option<String> {
        let file = self.folder.join(path).canonicalize().ok()?;
        if !file.starts_with(&self.folder) || !file.is_file() {
            return None;
        }
        Some(String::from_utf8_lossy(&files::read_bytes(&file).ok()?).into_owned())
    }

    /// Takes the folder's random path out of `value`, so that reports do not vary with it.
    pub(super) fn anonymize(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                *text = text.replace(&*self.folder.to_string_lossy(), PLACEHOLDER)
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.anonymize(item)),
            Value::Object(members) => {
                members.values_mut().for_each(|member| self.anonymize(member))
            }
            _ => {}
        }
    }

    /// Takes the folder's random path out of the message of `failure`.
    pub(super) fn anonymized(&self, failure: Failure) -> Failure {
        Failure { message: failure.message.replace(&self.path(), PLACEHOLDER), ..failure }
    }
}
