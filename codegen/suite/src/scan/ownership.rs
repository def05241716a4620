//! Whose a suite is, and so where its manifest is kept.

use std::path::{Path, PathBuf};

use super::LOCK_FILE;
use super::manifest::MANIFEST_FILE;
use crate::config::{CONFIG_FILE, Description};
use crate::files::real_path;
use crate::{Document, USUAL_SUITE};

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

/// Whether the suite at `root` is someone else's. One that a `referrer` names is its user's own
/// only if it has a config, and is in the same repository.
pub(super) fn is_foreign(root: &Path, description: &Description, referrer: Option<&Path>) -> bool {
    let repository = |folder: &Path| {
        real_path(folder)
            .ancestors()
            .find(|around| around.join(".git").exists())
            .map(Path::to_owned)
    };
    let is_apart = |referrer: &Path| {
        !root.join(CONFIG_FILE).exists() || repository(root) != repository(referrer)
    };
    *description != Description::Own || referrer.is_some_and(is_apart)
}

/// The manifest that `generate` wrote for a `referrer`: in its own folder, or in the crate around it.
pub(super) fn manifest_of(referrer: &Path) -> Option<PathBuf> {
    let own = referrer.join(GENERATED).join(MANIFEST_FILE);
    if own.exists() {
        return Some(own);
    }
    let referrer = real_path(referrer);
    let around = referrer.ancestors().find(|folder| folder.join("Cargo.toml").is_file())?;
    let lock = Document::read(&around.join(GENERATED).join(LOCK_FILE)).ok()?;
    let owner = lock.value.get("suite").and_then(|suite| suite.as_str()).unwrap_or(USUAL_SUITE);
    (real_path(&around.join(owner)) == referrer).then(|| around.join(GENERATED).join(MANIFEST_FILE))
}
