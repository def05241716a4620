//! Reading within limits, writing atomically, and digests.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Component, Path};

use sha2::{Digest, Sha256};

use crate::limits::MAX_FILE_BYTES;
use crate::{ErrorCode, Problem};

/// The bytes of a file that is within the size limit.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Problem> {
    read_bytes_within(path, MAX_FILE_BYTES)
}

fn read_bytes_within(path: &Path, limit: usize) -> Result<Vec<u8>, Problem> {
    let unreadable = |error: io::Error| ErrorCode::UnreadableFile.because(error).in_file(path);
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    let limit = limit as u64;
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.reserve_exact(size as usize + 1);
        // A pipe or device has no size to ask for.
        file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if size > limit || bytes.len() as u64 > limit {
        let message = format!("the file is larger than the limit of {} MiB", limit >> 20);
        return Err(ErrorCode::LimitExceeded.because(message).in_file(path));
    }
    Ok(bytes)
}

/// The text of a UTF-8 file, without a byte order mark and with LF line ends.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    read_text_within(path, MAX_FILE_BYTES)
}

/// Like [`read_text`], for a kind of file with a limit of its own.
pub fn read_text_within(path: &Path, limit: usize) -> Result<String, Problem> {
    let mut text = String::from_utf8(read_bytes_within(path, limit)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.iter().filter(|byte| **byte == b'\n').count() as u32 + 1;
        ErrorCode::UnreadableFile.because("the text is not UTF-8").in_file(path).on_line(line)
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n") } else { text })
}

/// A file's new contents, complete on disk but not yet in its place.
pub struct Staged {
    temporary: tempfile::TempPath,
    target: std::path::PathBuf,
}

impl Staged {
    /// Writes beside `path`, creating its folder.
    pub fn new(
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self, Problem> {
        let stage = || {
            // Renaming over a link would replace the link and leave the file it names stale.
            let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            let existing = fs::metadata(&target).ok();
            if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
                return Err(io::Error::other("it is not a regular file"));
            }
            let folder = target.parent().unwrap_or(&target);
            fs::create_dir_all(folder)?;
            let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
            if let Some(existing) = existing {
                file.as_file().set_permissions(existing.permissions())?;
            }
            let mut writer = BufWriter::with_capacity(1 << 16, file);
            write(&mut writer)?;
            let file = writer.into_inner().map_err(io::IntoInnerError::into_error)?;
            file.as_file().sync_data()?;
            Ok(Self { temporary: file.into_temp_path(), target })
        };
        stage().map_err(|error| ErrorCode::CannotWrite.because(error).in_file(path))
    }

    /// Puts the file in its place, in one step.
    pub fn commit(self) -> Result<(), Problem> {
        let Self { temporary, target } = self;
        temporary
            .persist(&target)
            .map_err(|failed| ErrorCode::CannotWrite.because(failed.error).in_file(&target))
    }
}

/// Replaces `path` with `contents`, whole or not at all. Equal contents leave it untouched.
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Problem> {
    let contents = contents.as_ref();
    if path.is_file() && fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    Staged::new(path, |out| out.write_all(contents))?.commit()
}

/// The SHA-256 of `bytes`, in hex.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(bytes.as_ref()))
}

/// `path` with forward slashes, as it stands in ids and manifests.
pub fn slashed(path: &Path) -> String {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// Whether joining `relative` to a folder stays inside that folder, on every platform.
pub fn stays_inside(relative: &str) -> bool {
    let is_plain = |part: Component<'_>| matches!(part, Component::Normal(_) | Component::CurDir);
    !relative.starts_with('\\')
        && relative.split(['/', '\\']).all(|part| part != "..")
        && Path::new(relative).components().all(is_plain)
}
