//! A suite as a ZIP: packing one reproducibly, and unpacking one safely.

mod unpacking;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use conformkit_harness::dialects::Dialects;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{CONFIG_FILE, Description};
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::scan::manifest::MANIFEST_FILE;
use conformkit_suite::scan::{Findings, Scan, Suite};
use conformkit_suite::{Result, USUAL_SUITE, files, visible};
use unpacking::unpack;
use zip::result::{ZipError, ZipResult};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter};

use crate::{ErrorCode, Problem, Problems};

const CHECKSUMS: &str = "SHA256SUMS";
/// The pattern of the documents that are packed with a suite.
const NOTES: &str = "{CHANGELOG,README,LICENSE,LICENCE,COPYING,NOTICE,ERROR-CODES}*";

/// A suite from a folder or a ZIP. What was unpacked is removed when this is dropped.
pub struct OpenSuite {
    /// The suite.
    pub suite: ValidatedSuite,
    /// The folder or ZIP, as it was named.
    pub source: PathBuf,
    _unpacked: Option<tempfile::TempDir>,
}

/// Whether `path` is a file that is named as a ZIP.
pub fn is_archive(path: &Path) -> bool {
    path.is_file()
        && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
}

impl OpenSuite {
    /// Opens an earlier release of a suite. `description` applies only to a folder, because a ZIP
    /// carries its own config.
    pub fn release(source: &Path, description: &Description) -> Result<Self> {
        Self::open(source, if is_archive(source) { &Description::Own } else { description }, None)
    }

    /// Opens a folder or a ZIP. A config that comes in a ZIP may not run commands.
    pub fn open(
        source: &Path,
        description: &Description,
        spec_version: Option<&str>,
    ) -> Result<Self> {
        if !is_archive(source) {
            let suite = ValidatedSuite::open_version(source, description, spec_version)?;
            return Ok(Self { suite, source: source.to_owned(), _unpacked: None });
        }

        let unusable = |message: &str| ErrorCode::UnusableArchive.because(message).in_file(source);
        let uses_packed_config = *description == Description::Own;
        let (folder, mut root) = unpack(source)?;
        if uses_packed_config {
            root = find_suite(root)?;
        }

        let (followed_root, _) = description.follow(&root)?;
        if followed_root != root {
            let message = "its config has the key `suite`, which would lead out of it";
            return Err(unusable(message).into());
        }

        let suite = ValidatedSuite::open_version(&root, description, spec_version)?;
        if uses_packed_config && suite.config.kinds.iter().any(|kind| kind.runs_commands()) {
            let message = "its config has a loader or judge command; if you trust that, unpack it and name the folder";
            return Err(unusable(message).into());
        }
        Ok(Self { suite, source: source.to_owned(), _unpacked: Some(folder) })
    }
}

/// The suite's folder in an archive that was unpacked to `root`. An archive of a whole repository
/// has its suite in a subfolder.
fn find_suite(root: PathBuf) -> Result<PathBuf> {
    if Suite::is_marked(&root) {
        return Ok(root);
    }

    let configured = Suite::configured_within(&root)?;
    let usual = root.join(USUAL_SUITE);
    if Suite::is_marked(&usual) {
        Ok(usual)
    } else if let [only] = configured.as_slice() {
        Ok(root.join(only))
    } else {
        Ok(root)
    }
}

/// The text of the checksum file, in the form that `sha256sum --check` reads.
fn checksums(digests: &BTreeMap<String, String>) -> String {
    digests.iter().map(|(name, digest)| format!("{digest}  {name}\n")).collect()
}

/// The digest of the suite in the archive at `path`.
fn digest_of_archive(path: &Path) -> Result<String> {
    let (_unpacked, root) = unpack(path)?;
    let suite = ValidatedSuite::open(root, &Description::Own)?;
    Ok(suite.digest(&Scan::inspect(&suite, &Dialects)?.sound()?)?)
}

/// Fails if `target` holds anything but an earlier archive of `release`, a name and a version,
/// with the same `digest`. Claims are verified against a release, so its cases must never change.
fn refuse_other_release(target: &Path, release: &str, digest: &str) -> Result<(), Problem> {
    if !files::has_contents(target) {
        return Ok(());
    }

    let message = match release_in(target) {
        None => "the file is there already, and is not an archive from conformkit".to_owned(),
        Some(old) if old != release => {
            format!("it is the release {}, and this is {}", visible(&old), visible(release))
        }
        Some(_) if digest_of_archive(target).is_ok_and(|old| old == digest) => return Ok(()),
        Some(old) => {
            format!("it is the release {}, and the suite has changed since", visible(&old))
        }
    };
    Err(ErrorCode::WouldOverwrite.because(message).in_file(target))
}

/// The suite's name and version, if the file at `path` is an archive that [`pack`] wrote.
fn release_in(path: &Path) -> Option<String> {
    let zip = ZipArchive::new(File::open(path).ok()?).ok()?;
    let has_checksums = zip.index_for_name(CHECKSUMS).is_some();
    has_checksums.then(|| String::from_utf8_lossy(zip.comment()).into_owned())
}

/// What was packed.
pub struct Packed {
    /// The suite's version.
    pub version: String,
    /// The names of the entries.
    pub entries: Vec<String>,
}

/// Writes `suite` to `target`: its fixtures, all that they depend on, its config, a manifest, its
/// notes and checksums. A broken suite is refused, but gaps in its coverage do not matter.
pub fn pack(suite: &ValidatedSuite, target: &Path) -> Result<Packed> {
    if let Some(problem) = suite.config.unconfirmed() {
        return Err(problem.into());
    }
    let findings = Scan::inspect(suite, &Dialects)?.sound()?;
    let release = format!("{} {}", suite.name(), findings.inventory.version);
    let digest = suite.digest(&findings)?;
    refuse_other_release(target, &release, &digest)?;

    let mut paths = files_to_pack(suite, &findings)?;
    refuse_paths_outside(&paths)?;
    let generated = generated_files(suite, &findings);
    paths.extend(generated.keys().map(|&name| name.to_owned()));

    let mut archive = ArchiveWriter::new();
    for path in &paths {
        let bytes = match generated.get(path.as_str()) {
            Some(text) => text.clone().into_bytes(),
            None => files::read_bytes(&suite.place_of(path))?,
        };
        archive.add(path, &bytes).map_err(|error| cannot_write(target, error))?;
    }
    let bytes = archive.finish(release).map_err(|error| cannot_write(target, error))?;

    refuse_incomplete_archive(&bytes, &digest, target)?;
    files::write_atomically(target, bytes)?;
    Ok(Packed { version: findings.inventory.version, entries: paths.into_iter().collect() })
}

/// The paths of the suite's fixtures, of all that they depend on, and of its notes.
fn files_to_pack(suite: &ValidatedSuite, findings: &Findings) -> Result<BTreeSet<String>> {
    let mut paths = suite.support_files()?;
    paths.extend(patterns::find(&suite.root, NOTES, Reach::Authored)?);

    for level in suite.levels.iter().flat_map(|manifest| &manifest.levels) {
        paths.extend(level.files.iter().filter(|path| suite.root.join(path).is_file()).cloned());
    }

    for file in findings.fixture_files().filter_map(|path| suite.file(path)) {
        paths.extend(suite.kinds_of(file).filter_map(|kind| kind.sidecar_of(&file.path)));
        paths.extend(findings.files[&file.path].included.iter().cloned());
        paths.insert(file.path.to_string());
    }
    Ok(paths)
}

/// Fails with a problem for each of `paths` that leads out of the suite's folder.
fn refuse_paths_outside(paths: &BTreeSet<String>) -> Result<()> {
    let mut problems = Problems::default();
    for path in paths.iter().filter(|path| !files::stays_inside(path)) {
        let message = format!("the suite needs {path}, which an archive of it could not hold");
        problems.push(ErrorCode::UnsafePath.because(message));
    }
    problems.fail_or(())
}

/// The texts of the manifest and the config, which are written anew and not copied from disk.
fn generated_files(suite: &ValidatedSuite, findings: &Findings) -> BTreeMap<&'static str, String> {
    let mut inventory = findings.inventory.clone();
    suite.add_registry(&mut inventory);

    let mut texts = BTreeMap::from([(MANIFEST_FILE, inventory.to_manifest())]);
    if !suite.config.text.is_empty() {
        texts.insert(CONFIG_FILE, suite.config.shared_text());
    }
    texts
}

/// Fails unless the archive `bytes` unpack to a sound suite with this `digest`. This catches a file
/// that the suite needs and that was not packed, before the archive replaces anything at `target`.
fn refuse_incomplete_archive(bytes: &[u8], digest: &str, target: &Path) -> Result<(), Problem> {
    let scratch = tempfile::tempdir().map_err(|error| cannot_write(target, error.into()))?;
    let trial = scratch.path().join("trial.zip");
    files::write_atomically(&trial, bytes)?;

    let detail = match digest_of_archive(&trial) {
        Ok(packed_digest) if packed_digest == digest => return Ok(()),
        Ok(_) => String::new(),
        Err(problems) => match problems.0.first() {
            Some(problem) => format!(" ({})", problem.message),
            None => return Ok(()),
        },
    };
    let message = format!(
        "the archive would not hold the same suite{detail}; list what is missing under `assets`"
    );
    Err(ErrorCode::UnusableArchive.because(message).in_file(target))
}

fn cannot_write(target: &Path, error: ZipError) -> Problem {
    ErrorCode::CannotWrite.because(error).in_file(target)
}

/// Builds a ZIP in memory. The same files always give the same bytes.
struct ArchiveWriter {
    zip: ZipWriter<io::Cursor<Vec<u8>>>,
    /// The digest of each file, by its name.
    digests: BTreeMap<String, String>,
}

impl ArchiveWriter {
    fn new() -> Self {
        Self { zip: ZipWriter::new(io::Cursor::new(Vec::new())), digests: BTreeMap::new() }
    }

    fn add(&mut self, name: &str, bytes: &[u8]) -> ZipResult<()> {
        // Unpacking refuses an archive that expands too much, so the compression level is low.
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .compression_level(Some(1))
            .last_modified_time(DateTime::default())
            .unix_permissions(0o644)
            .system(zip::System::Unix);
        self.zip.start_file(name, options)?;
        self.zip.write_all(bytes)?;
        self.digests.insert(name.to_owned(), files::digest(bytes));
        Ok(())
    }

    /// Adds the checksums and the archive's `comment`, and returns the archive.
    fn finish(mut self, comment: String) -> ZipResult<Vec<u8>> {
        let checksums = checksums(&self.digests);
        self.add(CHECKSUMS, checksums.as_bytes())?;
        self.zip.set_comment(comment)?;
        Ok(self.zip.finish()?.into_inner())
    }
}
