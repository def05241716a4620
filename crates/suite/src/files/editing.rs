//! Reads a file and writes it back changed. The edit is made under a lock and atomically, and it
//! keeps the file's byte order mark and line ends.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::reading::{BYTE_ORDER_MARK, normalized};
use super::{read_verbatim, real_path, write_atomically};
use crate::{ErrorCode, Problem};

/// How the name of a lock file ends. The lock stands beside the file that it guards, so that every
/// process which can write the file finds it.
pub(crate) const LOCK_SUFFIX: &str = ".conformkit-lock";

/// A file that no other process or thread edits until this is dropped.
pub struct Editing {
    path: PathBuf,
    /// The file's text exactly as it was on disk.
    saved: String,
    _lock: Lock,
}

impl Editing {
    /// Waits for any other edit to end, and reads the file. A missing file is read as empty.
    pub fn begin(path: &Path) -> Result<Self, Problem> {
        let lock = Lock::take(&real_path(path))
            .map_err(|error| ErrorCode::CannotWrite.because(error).in_file(path))?;
        let saved = if path.exists() { read_verbatim(path)? } else { String::new() };
        Ok(Self { path: path.to_owned(), saved, _lock: lock })
    }

    /// The file's text, without a byte order mark and with LF line ends.
    pub fn text(&self) -> String {
        normalized(self.saved.clone())
    }

    /// Saves `text`, which is a changed copy of [`Editing::text`].
    pub fn write(&self, text: &str) -> Result<(), Problem> {
        write_atomically(&self.path, saved_like(&self.saved, text))
    }
}

/// Gives `text`, which has LF line ends, the byte order mark and the line ends of `saved`, which it
/// is to replace.
///
/// Everything before the first change and after the last keeps its bytes, so that a diff shows only
/// the change. The lines in between end as most lines of `saved` do.
pub fn saved_like(saved: &str, text: &str) -> String {
    let old = normalized(saved.to_owned());
    let prefix = common_prefix_length(&old, text);
    let suffix = common_suffix_length(&old[prefix..], &text[prefix..]);

    let is_mostly_crlf = saved.matches("\r\n").count() * 2 > saved.matches('\n').count();
    let line_end = if is_mostly_crlf { "\r\n" } else { "\n" };
    let changed = text[prefix..text.len() - suffix].replace('\n', line_end);

    let before = &saved[..offset_in_saved(saved, &old, prefix)];
    let after = &saved[offset_in_saved(saved, &old, old.len() - suffix)..];
    [before, &changed, after].concat()
}

/// How many bytes, in whole characters, two texts have in common at their start.
fn common_prefix_length(old: &str, new: &str) -> usize {
    let pairs = old.bytes().zip(new.bytes());
    new.floor_char_boundary(pairs.take_while(|(old, new)| old == new).count())
}

/// How many bytes, in whole characters, two texts have in common at their end.
fn common_suffix_length(old: &str, new: &str) -> usize {
    let pairs = old.bytes().rev().zip(new.bytes().rev());
    let same_bytes = pairs.take_while(|(old, new)| old == new).count();
    new.len() - new.ceil_char_boundary(new.len() - same_bytes)
}

/// Maps an `offset` in `normalized`, the normalized form of `saved`, to the same place in `saved`.
fn offset_in_saved(saved: &str, normalized: &str, offset: usize) -> usize {
    let mark_length =
        if saved.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len_utf8() } else { 0 };
    let lines_before = normalized[..offset].matches('\n').count();
    let earlier_lines = saved.split_inclusive('\n').take(lines_before);
    let carriage_returns = earlier_lines.filter(|line| line.ends_with("\r\n")).count();
    mark_length + offset + carriage_returns
}

/// The right to edit one file. An edit replaces that file, so the lock is held on a second file,
/// which exists only for the length of the edit.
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
            // The last holder removes the lock file, and another process may have made a new one
            // while this one waited. The lock counts only if it is on the file that is there now.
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
    let mut random = fastrand::Rng::with_seed(1);
    let mut text_of = |pieces: &[&str]| -> String {
        (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect()
    };
    for _ in 0..2000 {
        let saved = text_of(&["a", "é", "è", "©", "\n", "\r\n"]);
        let new = text_of(&["a", "é", "è", "©", "\n"]);
        assert_eq!(normalized(saved_like(&saved, &new)), new, "{saved:?}");
        assert_eq!(saved_like(&saved, &normalized(saved.clone())), saved);
    }
}
