//! Whose a suite is, and so where its manifest is kept.

use std::path::{Path, PathBuf};

use super::LOCK_FILE;
use super::manifest::{MANIFEST_FILE, StoredManifest};
use crate::config::{CONFIG_FILE, Description};
use crate::files::{read_text, real_path};
use crate::{Document, ErrorCode, Problem, USUAL_SUITE};

/// The folder of the committed files, unless another is named.
pub const GENERATED: &str = "generated";

/// The folder whose config has the key `suite`, and names `root` by it: a test crate, as a rule.
/// `folder` and `description` are what the suite was opened with.
pub(super) fn referrer(root: &Path, folder: &Path, description: &Description) -> Option<PathBuf> {
    let referrer = description.usual_folder().unwrap_or_else(|| folder.to_owned());
    let (named, _) = description.follow(&referrer).ok()?;
    let is_elsewhere = real_path(&referrer) != real_path(root);
    (is_elsewhere && real_path(&named) == real_path(root)).then_some(referrer)
}

/// The top of the git repository that `folder` is in.
fn repository(folder: &Path) -> Option<PathBuf> {
    real_path(folder).ancestors().find(|around| around.join(".git").exists()).map(Path::to_owned)
}

/// Whether the suite at `root` is someone else's. One that a `referrer` names is its user's own
/// only if it has a config, and is in the same project.
pub(super) fn is_foreign(root: &Path, description: &Description, referrer: Option<&Path>) -> bool {
    let is_apart =
        |referrer: &Path| !root.join(CONFIG_FILE).exists() || !are_in_one_project(root, referrer);
    *description != Description::Own || referrer.map_or_else(|| is_in_a_submodule(root), is_apart)
}

/// Whether both are in one repository or, with no git at all, in one crate.
fn are_in_one_project(root: &Path, referrer: &Path) -> bool {
    match (repository(root), repository(referrer)) {
        (None, None) => crate_around(root).is_some_and(|top| real_path(referrer).starts_with(top)),
        (one, other) => one == other,
    }
}

fn crate_around(folder: &Path) -> Option<PathBuf> {
    real_path(folder)
        .ancestors()
        .find(|around| around.join("Cargo.toml").is_file())
        .map(Path::to_owned)
}

/// Whether `root` is in a submodule of the repository in which this process runs.
fn is_in_a_submodule(root: &Path) -> bool {
    let Some(inner) = repository(root) else { return false };
    let git_folder = read_text(&inner.join(".git")).unwrap_or_default().replace('\\', "/");
    let is_around = |outer: PathBuf| inner != outer && inner.starts_with(outer);
    git_folder.contains("/modules/") && repository(Path::new(".")).is_some_and(is_around)
}

/// The manifest that `generate` keeps outside the suite at `root`, beside the lock.
pub(super) fn outer_manifest(
    root: &Path,
    description: &Description,
    referrer: Option<&Path>,
) -> Result<Option<StoredManifest>, Problem> {
    let own = referrer.map(|referrer| referrer.join(GENERATED));
    let source = real_path(referrer.unwrap_or(root));
    let own_crate = crate_around(&source);
    let beside_config = real_path(&description.file(root).with_file_name(""));
    let is_for_it = |around: &&Path| {
        let Ok(lock) = Document::read(&around.join(GENERATED).join(LOCK_FILE)) else {
            return false;
        };
        let owner = lock.value.get("suite").and_then(|suite| suite.as_str());
        real_path(&around.join(owner.unwrap_or(USUAL_SUITE))) == source && owner != Some("")
    };
    let mut others = own_crate.as_deref().into_iter().chain([&*beside_config, Path::new(".")]);
    let folder = own.filter(|own| own.join(LOCK_FILE).exists());
    let Some(folder) = folder.or_else(|| Some(others.find(is_for_it)?.join(GENERATED))) else {
        return Ok(None);
    };
    let path = folder.join(MANIFEST_FILE);
    let missing =
        || ErrorCode::StaleManifest.because("there is a lock, and no manifest").in_file(&path);
    StoredManifest::read(&path)?.ok_or_else(missing).map(Some)
}
