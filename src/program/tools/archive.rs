//! A suite as a ZIP: packing one reproducibly, and unpacking one safely.

mod unpacking;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{CONFIG_FILE, Description};
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::scan::manifest::MANIFEST_FILE;
use conformkit_suite::scan::{Scan, Suite};
use conformkit_suite::{Result, USUAL_SUITE, files, visible};
use unpacking::unpack;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter};

use crate::{ErrorCode, Problem, Problems};
use conformkit_harness::dialects::Dialects;

const CHECKSUMS: &str = "SHA256SUMS";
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
    /// An earlier release of a suite that has this `description`. A ZIP carries its own config.
    pub fn release(source: &Path, description: &Description) -> Result<Self> {
        Self::open(source, if is_archive(source) { &Description::Own } else { description }, None)
    }

    /// Opens a folder or a ZIP. A config that comes in a ZIP may not run commands.
    pub fn open(
        source: &Path,
        description: &Description,
        spec_version: Option<&str>,
    ) -> Result<Self> {
        let mut unpacked = is_archive(source).then(|| unpack(source)).transpose()?;
        // An archive of a whole repository has its suite in some folder.
        if let Some((_, root)) = &mut unpacked
            && *description == Description::Own
            && !Suite::is_marked(root)
        {
            match Suite::configured_within(root)?.as_slice() {
                _ if Suite::is_marked(&root.join(USUAL_SUITE)) => root.push(USUAL_SUITE),
                [only] => root.push(only),
                _ => {}
            }
        }
        let root = unpacked.as_ref().map_or(source, |(_, root)| root);
        if unpacked.is_some() && description.follow(root)?.0 != root {
            let message = "its config has the key `suite`, which would lead out of it";
            return Err(ErrorCode::UnusableArchive.because(message).in_file(source).into());
        }
        let suite = ValidatedSuite::open_version(root, description, spec_version)?;
        let has_commands = suite.config.kinds.iter().any(|kind| kind.runs_commands());
        if unpacked.is_some() && has_commands && *description == Description::Own {
            let message = "its config has a loader or judge command; if you trust that, unpack it and name the folder";
            return Err(ErrorCode::UnusableArchive.because(message).in_file(source).into());
        }
        Ok(Self { suite, source: source.to_owned(), _unpacked: unpacked.map(|(folder, _)| folder) })
    }
}

/// In the form that `sha256sum --check` reads.
fn checksums(sums: &BTreeMap<String, String>) -> String {
    sums.iter().map(|(name, digest)| format!("{digest}  {name}\n")).collect()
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
    let zip = File::open(target).ok().and_then(|file| ZipArchive::new(file).ok());
    let packed = zip.filter(|zip| zip.index_for_name(CHECKSUMS).is_some());
    let message = match packed.map(|zip| String::from_utf8_lossy(zip.comment()).into_owned()) {
        None => "the file is there already, and is not an archive from conformkit".to_owned(),
        Some(held) if held != release => {
            format!("it is the release {}, and this is {}", visible(&held), visible(release))
        }
        Some(_) if digest_of_archive(target).is_ok_and(|held| held == digest) => return Ok(()),
        Some(held) => {
            format!("it is the release {}, and the suite has changed since", visible(&held))
        }
    };
    Err(ErrorCode::WouldOverwrite.because(message).in_file(target))
}

/// What was packed.
pub struct Packed {
    /// The suite's version.
    pub version: String,
    /// The names of the entries.
    pub entries: Vec<String>,
}

/// Writes `suite` to `target`: its fixtures, all that they depend on, its config, a manifest, its
/// notes and checksums. A suite that is broken is refused; one that could cover more is not.
pub fn pack(suite: &ValidatedSuite, target: &Path) -> Result<Packed> {
    Problems::from_iter(suite.config.unconfirmed()).or(())?;
    let findings = Scan::inspect(suite, &Dialects)?.sound()?;
    let release = format!("{} {}", suite.name(), findings.inventory.version);
    let digest = suite.digest(&findings)?;
    refuse_other_release(target, &release, &digest)?;
    let mut paths = suite.support_files()?;
    paths.extend(patterns::find(&suite.root, NOTES, Reach::Authored)?);
    paths.extend(
        suite
            .levels
            .iter()
            .flat_map(|manifest| &manifest.levels)
            .flat_map(|level| &level.files)
            .filter(|path| suite.root.join(path).is_file())
            .cloned(),
    );
    for file in findings.fixture_files().filter_map(|path| suite.file(path)) {
        paths.extend(suite.kinds_of(file).filter_map(|kind| kind.sidecar_of(&file.path)));
        paths.extend(findings.files[&file.path].included.iter().cloned());
        paths.insert(file.path.to_string());
    }
    let outside = paths.iter().filter(|path| !files::stays_inside(path));
    Problems(
        outside
            .map(|path| {
                ErrorCode::UnsafePath.because(format!(
                    "the suite needs {path}, which an archive of it could not hold"
                ))
            })
            .collect(),
    )
    .or(())?;
    let mut inventory = findings.inventory.clone();
    suite.add_registry(&mut inventory);
    let mut made = BTreeMap::from([(MANIFEST_FILE, inventory.to_manifest())]);
    made.extend((!suite.config.text.is_empty()).then(|| (CONFIG_FILE, suite.config.shared_text())));
    paths.extend(made.keys().map(|name| (*name).to_owned()));

    let cannot_write =
        |error: zip::result::ZipError| ErrorCode::CannotWrite.because(error).in_file(target);
    let (mut zip, mut sums) = (ZipWriter::new(io::Cursor::new(Vec::new())), BTreeMap::new());
    let mut add = |name: &str, bytes: &[u8]| {
        // Nothing of the machine or the moment goes in. What compresses too well for the limit on
        // unpacking would make an archive that cannot be opened, so the level is kept low.
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .compression_level(Some(1));
        zip.start_file(
            name,
            options
                .last_modified_time(DateTime::default())
                .unix_permissions(0o644)
                .system(zip::System::Unix),
        )?;
        Ok(zip.write_all(bytes)?)
    };
    for path in &paths {
        let bytes = made.get(path.as_str()).map_or_else(
            || files::read_bytes(&suite.place_of(path)),
            |text| Ok(text.clone().into_bytes()),
        )?;
        add(path, &bytes).map_err(cannot_write)?;
        sums.insert(path.clone(), files::digest(bytes));
    }
    add(CHECKSUMS, checksums(&sums).as_bytes()).map_err(cannot_write)?;
    zip.set_comment(release).map_err(cannot_write)?;
    let bytes = zip.finish().map_err(cannot_write)?.into_inner();

    // It must hold the same suite, and a whole one, before it takes the place of an older archive.
    let trial = tempfile::tempdir().map_err(|error| cannot_write(error.into()))?;
    files::write_atomically(&trial.path().join("trial.zip"), &bytes)?;
    let difference = match digest_of_archive(&trial.path().join("trial.zip")) {
        Ok(of_copy) if of_copy == digest => None,
        Ok(_) => Some(String::new()),
        Err(problems) => problems.0.first().map(|problem| format!(" ({})", problem.message)),
    };
    if let Some(difference) = difference {
        let message = format!(
            "the archive would not hold the same suite{difference}; list what is missing under `assets`"
        );
        return Err(ErrorCode::UnusableArchive.because(message).in_file(target).into());
    }
    files::write_atomically(target, bytes)?;
    Ok(Packed { version: inventory.version, entries: paths.into_iter().collect() })
}
