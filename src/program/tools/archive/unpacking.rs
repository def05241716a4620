//! Unpacks a ZIP that anyone may have made, into a temporary folder and within limits.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};

use conformkit_suite::limits::{
    MAX_ARCHIVE_BYTES, MAX_ARCHIVE_ENTRIES, MAX_ARCHIVE_RATIO, MAX_FILE_BYTES,
};
use conformkit_suite::{files, patterns};
use zip::ZipArchive;

use super::{CHECKSUMS, checksums};
use crate::{ErrorCode, Problem};

/// How many links may lead through one another, as on Linux.
const MAX_CHAINED_LINKS: usize = 40;
const MAX_LINK_TARGET_BYTES: u64 = 4096;
/// Even the smallest archive may expand to this size.
const MIN_ALLOWED_BYTES: u64 = 16 << 20;

/// Returns the temporary folder, and the path in it at which the archive's contents start.
pub(super) fn unpack(archive: &Path) -> Result<(tempfile::TempDir, PathBuf), Problem> {
    try_unpack(archive).map_err(|error| ErrorCode::UnusableArchive.because(error).in_file(archive))
}

fn too_large() -> io::Error {
    io::Error::other("it expands past the limits of an archive; docs/limits.md lists them")
}

fn leads_out(name: &str) -> io::Error {
    io::Error::other(format!("the entry {name} leads out of the folder"))
}

/// The files that have been unpacked so far.
struct Unpacked {
    folder: tempfile::TempDir,
    /// How many more bytes may be written.
    room: u64,
    /// The digest of each file, by its name.
    digests: BTreeMap<String, String>,
}

fn try_unpack(archive: &Path) -> io::Result<(tempfile::TempDir, PathBuf)> {
    let file = File::open(archive)?;
    let room =
        (file.metadata()?.len() * MAX_ARCHIVE_RATIO).clamp(MIN_ALLOWED_BYTES, MAX_ARCHIVE_BYTES);
    let mut zip = ZipArchive::new(io::BufReader::new(file))?;

    let states_too_much = zip.decompressed_size().is_some_and(|size| size > room.into());
    if zip.len() > MAX_ARCHIVE_ENTRIES || states_too_much {
        return Err(too_large());
    }
    if has_more_entries(archive, zip.central_directory_start(), zip.len())? {
        return Err(io::Error::other("two of its entries have one name, so one would be lost"));
    }

    let folder = tempfile::Builder::new().prefix("conformkit-").tempdir()?;
    let mut unpacked = Unpacked { folder, room, digests: BTreeMap::new() };
    let mut links = BTreeMap::new();
    for index in 0..zip.len() {
        let entry = zip.by_index(index)?;
        // Windows PowerShell separates folders with backslashes.
        let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
        if !files::stays_inside(&name) {
            return Err(leads_out(&name));
        }

        if entry.is_symlink() {
            let target = io::read_to_string(entry.take(MAX_LINK_TARGET_BYTES))?;
            let target = target_of(&name, &target).ok_or_else(|| leads_out(&name))?;
            links.insert(files::slashed(Path::new(&name)), target);
        } else if !name.ends_with('/') {
            unpacked.write(files::slashed(Path::new(&name)), entry)?;
        }
    }

    unpacked.copy_link_targets(links)?;
    unpacked.finish()
}

/// Whether the central directory, at the offset `start`, has more than `count` entries. The ZIP
/// reader silently keeps one entry of each name, so this is how a repeated name is noticed.
fn has_more_entries(archive: &Path, start: u64, count: usize) -> io::Result<bool> {
    const SIGNATURE: &[u8] = b"PK\x01\x02";
    /// Where a header has the lengths of the name, the extra field and the comment that follow it.
    const LENGTHS: [usize; 3] = [28, 30, 32];

    let mut directory = io::BufReader::new(File::open(archive)?);
    directory.seek(SeekFrom::Start(start))?;
    let mut header = [0; 46];
    for _ in 0..count {
        directory.read_exact(&mut header)?;
        let lengths = LENGTHS.map(|at| i64::from(u16::from_le_bytes([header[at], header[at + 1]])));
        directory.seek_relative(lengths.iter().sum())?;
    }
    Ok(directory.read_exact(&mut header).is_ok() && header.starts_with(SIGNATURE))
}

/// What the link `name` leads to, unless that is outside the archive.
fn target_of(name: &str, target: &str) -> Option<String> {
    let mut path = Path::new(name).parent()?.to_owned();
    for part in Path::new(target).components() {
        match part {
            Component::Normal(name) => path.push(name),
            Component::CurDir => {}
            Component::ParentDir if path.pop() => {}
            _ => return None,
        }
    }
    Some(files::slashed(&path))
}

/// The names in `entries` that are `path` or are in it.
fn within<'a, T>(
    entries: &'a BTreeMap<String, T>,
    path: &'a str,
) -> impl Iterator<Item = &'a String> {
    // `0` follows `/` in ASCII, so this range has all names that start with `path/`.
    let inside = entries.range(format!("{path}/")..format!("{path}0"));
    entries.get_key_value(path).into_iter().chain(inside).map(|(name, _)| name)
}

impl Unpacked {
    fn write(&mut self, name: String, contents: impl Read) -> io::Result<()> {
        // The sizes that an archive states can be false, so the bytes are counted as they are read.
        let limit = self.room.min(MAX_FILE_BYTES as u64);
        let mut bytes = Vec::new();
        let size = contents.take(limit + 1).read_to_end(&mut bytes)? as u64;
        if size > limit || self.digests.len() >= MAX_ARCHIVE_ENTRIES {
            return Err(too_large());
        }
        self.room -= size;

        let target = self.folder.path().join(&name);
        fs::create_dir_all(target.parent().unwrap_or(self.folder.path()))?;
        File::create_new(target)?.write_all(&bytes)?;
        self.digests.insert(name, files::digest(bytes));
        Ok(())
    }

    /// Writes each link as a copy of its target. A copy counts against the limits, and cannot lead
    /// anywhere else. `links` has the target of each link, by the link's name.
    fn copy_link_targets(&mut self, mut links: BTreeMap<String, String>) -> io::Result<()> {
        // A link to a folder that holds it is skipped, as it is when a checkout is read.
        links.retain(|name, target| !Path::new(name).starts_with(target));

        for _ in 0..MAX_CHAINED_LINKS {
            let ready: Vec<(String, String)> = links
                .iter()
                .filter(|(_, target)| !involves_a_link(target, &links))
                .map(|(name, target)| (name.clone(), target.clone()))
                .collect();
            for (name, target) in ready {
                self.copy(&target, &name)?;
                links.remove(&name);
            }
        }

        match links.keys().next() {
            Some(name) => Err(io::Error::other(format!("the link {name} leads round in a circle"))),
            None => Ok(()),
        }
    }

    /// Copies the unpacked file or folder `from` to the name `to`.
    fn copy(&mut self, from: &str, to: &str) -> io::Result<()> {
        let sources: Vec<String> = within(&self.digests, from).cloned().collect();
        for source in sources {
            let file = File::open(self.folder.path().join(&source))?;
            self.write(format!("{to}{}", &source[from.len()..]), file)?;
        }
        Ok(())
    }

    /// Verifies the checksums, if the archive has any, and finds where its contents start.
    fn finish(self) -> io::Result<(tempfile::TempDir, PathBuf)> {
        let Self { folder, mut digests, .. } = self;
        // The macOS Finder adds a folder of its own beside the one that was compressed.
        digests.retain(|name, _| {
            !Path::new(name).ancestors().any(|part| patterns::is_litter(&folder.path().join(part)))
        });

        let wrapper = wrapping_folder(&digests).unwrap_or_default();
        let checksums_folder = if digests.contains_key(CHECKSUMS) { "" } else { &wrapper };
        verify_checksums(digests, checksums_folder)?;

        let root = folder.path().join(wrapper);
        Ok((folder, root))
    }
}

/// Whether `target` is, holds or lies within one of the `links`, which must then be copied first.
fn involves_a_link(target: &str, links: &BTreeMap<String, String>) -> bool {
    within(links, target).next().is_some()
        || Path::new(target)
            .ancestors()
            .any(|ancestor| links.contains_key(&files::slashed(ancestor)))
}

/// The top folder, with its slash, if one holds every file but the checksums. Other tools often
/// wrap an archive's contents in one.
fn wrapping_folder(digests: &BTreeMap<String, String>) -> Option<String> {
    let top_folders: BTreeSet<Option<String>> = digests
        .keys()
        .filter(|name| *name != CHECKSUMS)
        .map(|name| name.split_once('/').map(|(top, _)| format!("{top}/")))
        .collect();
    if top_folders.len() == 1 { top_folders.into_iter().next().flatten() } else { None }
}

/// Fails if `folder`, which holds all the files, has a checksum file that does not match them.
fn verify_checksums(digests: BTreeMap<String, String>, folder: &str) -> io::Result<()> {
    let mut digests: BTreeMap<String, String> = digests
        .into_iter()
        .map(|(name, digest)| (name[folder.len()..].to_owned(), digest))
        .collect();
    let Some(digest_of_checksums) = digests.remove(CHECKSUMS) else { return Ok(()) };

    if digest_of_checksums != files::digest(checksums(&digests)) {
        return Err(io::Error::other(format!("its files do not match its {CHECKSUMS}")));
    }
    Ok(())
}
