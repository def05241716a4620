//! The one way to read a file and write it back: under a lock, atomically, and as it was saved.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::{normalized, read_verbatim, real_path, write_atomically};
use crate::{ErrorCode, Problem};

/// How the name of a lock ends. The lock stands beside its file, where every process that can
/// write the file will meet it.
pub(crate) const LOCK_SUFFIX: &str = ".conformkit-lock";

/// A file that no other process or thread edits until this is dropped.
pub struct Editing {
    path: PathBuf,
    saved: String,
    _lock: Lock,
}

impl Editing {
    /// Waits for any other edit to end, and reads the file. One that is not there is empty.
    pub fn begin(path: &Path) -> Result<Self, Problem> {
        let lock = Lock::take(&real_path(path))
            .map_err(|error| ErrorCode::CannotWrite.because(error).in_file(path))?;
        let saved = if path.exists() { read_verbatim(path)? } else { String::new() };
        Ok(Self { path: path.to_owned(), saved, _lock: lock })
    }

    /// What the file holds, without a byte order mark and with LF line ends.
    pub fn text(&self) -> String {
        normalized(self.saved.clone())
    }

    /// Replaces [`Editing::text`] with `text`.
    pub fn write(&self, text: &str) -> Result<(), Problem> {
        write_atomically(&self.path, saved_like(&self.saved, text))
    }
}

/// `text`, which has LF line ends, as it is to be saved in place of `saved`. All before the first
/// change and after the last keeps its bytes. The lines between end as most lines did.
pub fn saved_like(saved: &str, text: &str) -> String {
    let body = saved.strip_prefix('\u{feff}').unwrap_or(saved);
    let old = normalized(saved.to_owned());
    let same_start = old.bytes().zip(text.bytes()).take_while(|(old, new)| old == new).count();
    let same_start = text.floor_char_boundary(same_start);
    let from_the_end = old[same_start..].bytes().rev().zip(text[same_start..].bytes().rev());
    let same_end = from_the_end.take_while(|(old, new)| old == new).count();
    let same_end = text.len() - text.ceil_char_boundary(text.len() - same_end);

    let in_saved = |offset: usize| {
        let line_ends = body.match_indices('\n').take(old[..offset].matches('\n').count());
        let dropped = line_ends.filter(|(at, _)| body[..*at].ends_with('\r')).count();
        saved.len() - body.len() + offset + dropped
    };
    let has_crlf = body.matches("\r\n").count() * 2 > body.matches('\n').count();
    let changed = &text[same_start..text.len() - same_end];
    let changed = changed.replace('\n', if has_crlf { "\r\n" } else { "\n" });
    [&saved[..in_saved(same_start)], &changed, &saved[in_saved(old.len() - same_end)..]].concat()
}

/// An edit replaces its file, so the lock is on another one, which is there only meanwhile.
struct Lock {
    path: PathBuf,
    _held: Handle,
}

impl Lock {
    fn take(file: &Path) -> io::Result<Self> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let path = file.with_file_name(format!(".{name}{LOCK_SUFFIX}"));
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        loop {
            let opened = File::options().create(true).read(true).append(true).open(&path)?;
            opened.lock()?;
            // Whoever held it before has removed it, and a third may have made a new one since.
            let held = Handle::from_file(opened)?;
            if Handle::from_path(&path).is_ok_and(|current| current == held) {
                return Ok(Self { path, _held: held });
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

#[test]
fn an_edit_keeps_the_mark_and_the_line_ends() {
    assert_eq!(saved_like("", "a\n"), "a\n");
    assert_eq!(saved_like("\u{feff}a\r\nb\r\n", "a\nc\nd\n"), "\u{feff}a\r\nc\r\nd\r\n");
    assert_eq!(saved_like("a\r\nb\nc\r\n", "a\nb,\nx\nc\n"), "a\r\nb,\r\nx\nc\r\n");
    assert_eq!(saved_like("é\r\n©", "è\né"), "è\r\né");
}

#[test]
fn what_is_saved_reads_as_the_new_text() {
    let mut dice = fastrand::Rng::with_seed(1);
    let mut text_of = |pieces: &[&str]| -> String {
        (0..dice.usize(..8)).map(|_| pieces[dice.usize(..pieces.len())]).collect()
    };
    for _ in 0..2000 {
        let saved = text_of(&["a", "é", "è", "©", "\n", "\r\n"]);
        let new = text_of(&["a", "é", "è", "©", "\n"]);
        assert_eq!(normalized(saved_like(&saved, &new)), new, "{saved:?}");
        assert_eq!(saved_like(&saved, &normalized(saved.clone())), saved);
    }
}
