//! Writes files atomically, so that neither a crash nor a full disk leaves half a file.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::{ErrorCode, Problem};

/// How the name of a [`Staged`] file ends.
pub(crate) const STAGED_SUFFIX: &str = ".conformkit-new";

const BUFFER_BYTES: usize = 1 << 16;

/// The new contents of a file, complete on disk under a temporary name. Dropping this without
/// [`Staged::commit`] removes them, and leaves the file as it was.
pub struct Staged {
    temporary: PathBuf,
    target: PathBuf,
}

impl Staged {
    /// Has `write` fill a temporary file beside `path`. The folder is created if need be.
    pub fn new(
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self, Problem> {
        Self::stage(path, write)
            .map_err(|error| ErrorCode::CannotWrite.because(error).in_file(path))
    }

    fn stage(
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
        // Renaming over a link would replace the link, and leave the file that it names stale.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let existing = fs::metadata(&target).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }

        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        let temporary = folder.join(temporary_name());
        let file = File::create_new(&temporary)?;
        // From here on, an error drops `staged`, which removes the temporary file.
        let staged = Self { temporary, target };
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }

        let mut writer = BufWriter::with_capacity(BUFFER_BYTES, file);
        write(&mut writer)?;
        let file = writer.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.sync_data()?;
        Ok(staged)
    }

    /// Puts the new contents in the file's place, in one step.
    pub fn commit(self) -> Result<(), Problem> {
        fs::rename(&self.temporary, &self.target)
            .map_err(|error| ErrorCode::CannotWrite.because(error).in_file(&self.target))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.temporary);
    }
}

fn temporary_name() -> String {
    // The standard library seeds its hashers at random, which saves a crate for random numbers.
    let random = RandomState::new().hash_one(());
    format!(".{random:016x}{STAGED_SUFFIX}")
}

/// Replaces the file at `path` with `contents`, whole or not at all. A file that already has those
/// contents is left untouched.
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Problem> {
    let contents = contents.as_ref();
    if path.is_file() && fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    Staged::new(path, |out| out.write_all(contents))?.commit()
}
