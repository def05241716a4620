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

/// The folder, and the suite's place in it.
pub(super) fn unpack(archive: &Path) -> Result<(tempfile::TempDir, PathBuf), Problem> {
    try_unpack(archive).map_err(|error| ErrorCode::UnusableArchive.because(error).in_file(archive))
}

fn too_large() -> io::Error {
    io::Error::other("it expands past the limits of an archive; docs/limits.md lists them")
}

fn leads_out(name: &str) -> io::Error {
    io::Error::other(format!("the entry {name} leads out of the folder"))
}

struct Unpacked {
    folder: tempfile::TempDir,
    /// How many more bytes may be written.
    room: u64,
    /// The digest of each file, by its name.
    sums: BTreeMap<String, String>,
}

fn try_unpack(archive: &Path) -> io::Result<(tempfile::TempDir, PathBuf)> {
    let file = File::open(archive)?;
    let room = (file.metadata()?.len() * MAX_ARCHIVE_RATIO).clamp(16 << 20, MAX_ARCHIVE_BYTES);
    let mut zip = ZipArchive::new(io::BufReader::new(file))?;
    if zip.len() > MAX_ARCHIVE_ENTRIES
        || zip.decompressed_size().is_some_and(|size| size > room.into())
    {
        return Err(too_large());
    } else if has_more_entries(archive, zip.central_directory_start(), zip.len())? {
        return Err(io::Error::other("two of its entries have one name, so one would be lost"));
    }
    let folder = tempfile::Builder::new().prefix("conformkit-").tempdir()?;
    let (mut unpacked, mut links) =
        (Unpacked { folder, room, sums: BTreeMap::new() }, BTreeMap::new());
    for index in 0..zip.len() {
        let entry = zip.by_index(index)?;
        // Windows PowerShell writes its own separator.
        let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
        if !files::stays_inside(&name) {
            return Err(leads_out(&name));
        } else if entry.is_symlink() {
            let target = io::read_to_string(entry.take(4096))?;
            let target = target_of(&name, &target).ok_or_else(|| leads_out(&name))?;
            links.insert(files::slashed(Path::new(&name)), target);
        } else if !name.ends_with('/') {
            unpacked.write(files::slashed(Path::new(&name)), entry)?;
        }
    }
    unpacked.copy_for(links)?;
    unpacked.finish()
}

/// Whether the directory at `start` has more than `count` entries. The reader keeps one of each name.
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
    let inside = entries.range(format!("{path}/")..format!("{path}0"));
    entries.get_key_value(path).into_iter().chain(inside).map(|(name, _)| name)
}

impl Unpacked {
    fn write(&mut self, name: String, contents: impl Read) -> io::Result<()> {
        // The sizes that an archive states can be false.
        let (limit, mut bytes) = (self.room.min(MAX_FILE_BYTES as u64), Vec::new());
        if contents.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
            || self.sums.len() >= MAX_ARCHIVE_ENTRIES
        {
            return Err(too_large());
        }
        self.room -= bytes.len() as u64;
        let target = self.folder.path().join(&name);
        fs::create_dir_all(target.parent().unwrap_or(self.folder.path()))?;
        File::create_new(target)?.write_all(&bytes)?;
        self.sums.insert(name, files::digest(bytes));
        Ok(())
    }

    /// A link becomes a copy of what it leads to, so that it counts against the limits, and can
    /// lead nowhere else. One to a folder around it is passed over, as it is in a checkout.
    fn copy_for(&mut self, mut links: BTreeMap<String, String>) -> io::Result<()> {
        links.retain(|name, target| !Path::new(name).starts_with(target));
        for _ in 0..MAX_CHAINED_LINKS {
            let waits = |target: &str| {
                within(&links, target).next().is_some()
                    || Path::new(target)
                        .ancestors()
                        .any(|around| links.contains_key(&files::slashed(around)))
            };
            let ready = links.iter().filter(|(_, target)| !waits(target));
            for (name, target) in Vec::from_iter(ready.map(|(name, to)| (name.clone(), to.clone())))
            {
                for source in Vec::from_iter(within(&self.sums, &target).cloned()) {
                    let file = File::open(self.folder.path().join(&source))?;
                    self.write(format!("{name}{}", &source[target.len()..]), file)?;
                }
                links.remove(&name);
            }
        }
        match links.keys().next() {
            Some(name) => Err(io::Error::other(format!("the link {name} leads round in a circle"))),
            None => Ok(()),
        }
    }

    fn finish(self) -> io::Result<(tempfile::TempDir, PathBuf)> {
        let Self { folder, mut sums, .. } = self;
        // Finder adds a folder of its own beside the one that was compressed.
        sums.retain(|name, _| {
            !Path::new(name).ancestors().any(|part| patterns::is_litter(&folder.path().join(part)))
        });
        let top_of = |name: &str| name.split_once('/').map(|(top, _)| format!("{top}/"));
        let tops: BTreeSet<_> =
            sums.keys().filter(|name| *name != CHECKSUMS).map(|name| top_of(name)).collect();
        // Archives from elsewhere often wrap the suite in one folder.
        let wrapper = if tops.len() == 1 { tops.into_iter().next().flatten() } else { None };
        let start =
            wrapper.as_deref().filter(|_| !sums.contains_key(CHECKSUMS)).unwrap_or_default();
        let mut own = BTreeMap::from_iter(
            sums.into_iter().map(|(name, sum)| (name[start.len()..].to_owned(), sum)),
        );
        if own.remove(CHECKSUMS).is_some_and(|listed| listed != files::digest(checksums(&own))) {
            return Err(io::Error::other(format!("its files do not match its {CHECKSUMS}")));
        }
        let root = folder.path().join(wrapper.unwrap_or_default());
        Ok((folder, root))
    }
}
