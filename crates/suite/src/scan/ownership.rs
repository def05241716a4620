//! Decides whether a suite is the user's own or someone else's, and so where its manifest is kept.
//!
//! A foreign suite is never written to. Its manifest is kept among the user's generated files.

use std::path::{Path, PathBuf};

use super::LOCK_FILE;
use super::manifest::{MANIFEST_FILE, StoredManifest};
use crate::config::{CONFIG_FILE, Description};
use crate::files::{read_text, real_path};
use crate::{Document, ErrorCode, Problem, USUAL_SUITE};

/// The folder of the generated files that are committed, unless another is named.
pub const GENERATED: &str = "generated";

/// The folder whose config points to the suite at `root` with the key `suite`, if there is one. It
/// is usually a test crate. `folder` and `description` are what the suite was opened with.
pub(super) fn referrer(root: &Path, folder: &Path, description: &Description) -> Option<PathBuf> {
    let referrer = description.usual_folder().unwrap_or_else(|| folder.to_owned());
    let (target, _) = description.follow(&referrer).ok()?;
    let is_elsewhere = real_path(&referrer) != real_path(root);
    let points_to_root = real_path(&target) == real_path(root);
    if is_elsewhere && points_to_root { Some(referrer) } else { None }
}

/// Whether the suite at `root` is someone else's.
///
/// It is if its config comes from outside. A suite that a `referrer` points to is the user's own
/// only if it has a config and is in the same project. Any other is foreign if it is in a
/// submodule.
pub(super) fn is_foreign(root: &Path, description: &Description, referrer: Option<&Path>) -> bool {
    if *description != Description::Own {
        return true;
    }
    match referrer {
        Some(referrer) => !root.join(CONFIG_FILE).exists() || !are_in_one_project(root, referrer),
        None => is_in_a_submodule(root),
    }
}

/// Whether both folders are in one git repository or, if neither is in any, in one crate.
fn are_in_one_project(root: &Path, referrer: &Path) -> bool {
    match (enclosing_repository(root), enclosing_repository(referrer)) {
        (None, None) => {
            enclosing_crate(root).is_some_and(|top| real_path(referrer).starts_with(top))
        }
        (suite_repository, referrer_repository) => suite_repository == referrer_repository,
    }
}

/// The top of the git repository that `folder` is in.
fn enclosing_repository(folder: &Path) -> Option<PathBuf> {
    real_path(folder)
        .ancestors()
        .find(|ancestor| ancestor.join(".git").exists())
        .map(Path::to_owned)
}

/// The top of the nearest crate that `folder` is in.
fn enclosing_crate(folder: &Path) -> Option<PathBuf> {
    real_path(folder)
        .ancestors()
        .find(|ancestor| ancestor.join("Cargo.toml").is_file())
        .map(Path::to_owned)
}

/// Whether `root` is in a submodule of the repository in which this process runs.
fn is_in_a_submodule(root: &Path) -> bool {
    let Some(inner) = enclosing_repository(root) else { return false };
    // In a submodule, `.git` is a file that points into `.git/modules/` of the outer repository.
    let git_link = read_text(&inner.join(".git")).unwrap_or_default().replace('\\', "/");
    git_link.contains("/modules/")
        && enclosing_repository(Path::new("."))
            .is_some_and(|outer| inner != outer && inner.starts_with(outer))
}

/// The manifest that `conformkit generate` keeps for the suite at `root` outside that suite, beside
/// the lock. It is `None` if there is no such lock.
pub(super) fn outer_manifest(
    root: &Path,
    description: &Description,
    referrer: Option<&Path>,
) -> Result<Option<StoredManifest>, Problem> {
    let Some(folder) = generated_folder(root, description, referrer) else { return Ok(None) };
    let path = folder.join(MANIFEST_FILE);
    match StoredManifest::read(&path)? {
        Some(manifest) => Ok(Some(manifest)),
        None => {
            Err(ErrorCode::StaleManifest.because("there is a lock, and no manifest").in_file(&path))
        }
    }
}

/// Finds the generated files of the suite at `root`. They may be in the `referrer`, in the
/// enclosing crate, beside the config or in the current folder, and are looked for in that order.
fn generated_folder(
    root: &Path,
    description: &Description,
    referrer: Option<&Path>,
) -> Option<PathBuf> {
    if let Some(referrer) = referrer
        && referrer.join(GENERATED).join(LOCK_FILE).exists()
    {
        return Some(referrer.join(GENERATED));
    }

    let suite_folder = real_path(referrer.unwrap_or(root));
    let crate_folder = enclosing_crate(&suite_folder);
    let config_folder = real_path(&description.file(root).with_file_name(""));
    let candidates = [crate_folder.as_deref(), Some(&config_folder), Some(Path::new("."))];
    let project =
        candidates.into_iter().flatten().find(|project| has_lock_for(project, &suite_folder))?;
    Some(project.join(GENERATED))
}

/// Whether the folder `project` has a lock that was generated from the suite in `suite_folder`.
fn has_lock_for(project: &Path, suite_folder: &Path) -> bool {
    let Ok(lock) = Document::read(&project.join(GENERATED).join(LOCK_FILE)) else { return false };
    let locked_suite =
        lock.value.get("suite").and_then(|suite| suite.as_str()).unwrap_or(USUAL_SUITE);
    !locked_suite.is_empty() && real_path(&project.join(locked_suite)) == suite_folder
}
