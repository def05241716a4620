//! Finds the fragments of OpenAPI 3.0 documents: the files that they refer to, and that name no
//! draft of their own. A fragment is read by the rules of 3.0.
//!
//! That is decided once for all the files of a loader. The type of a schema is shared between
//! modules, so a file must mean the same whichever way it is reached.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::locator::{Locator, absolute_id, file_uri};
use crate::openapi::Version;
use crate::repair::encoded;
use conformkit_exact::Value;
use conformkit_suite::files;

/// The canonical path of each fragment that the files of `locator` lead to.
pub(crate) fn find(locator: &Locator) -> HashSet<PathBuf> {
    let mut fragments = HashSet::new();
    let mut seen = HashSet::new();
    let mut pending: Vec<(PathBuf, bool)> =
        locator.files().iter().map(|file| (files::real_path(file), false)).collect();

    while let Some((file, is_reached_from_3_0)) = pending.pop() {
        if !seen.insert((file.clone(), is_reached_from_3_0)) {
            continue;
        }
        // A broken file is reported if a schema turns out to need it.
        let Ok(source) = locator.read(&file) else { continue };
        let Ok(version) = Version::of(&source, &file) else { continue };

        let is_fragment =
            is_reached_from_3_0 && version.is_none() && source.value.get("$schema").is_none();
        let is_3_0 = is_fragment || version == Some(Version::V3_0);
        for target in files_referred_to(&source.value, &file, locator) {
            pending.push((target, is_3_0));
        }
        if is_fragment {
            fragments.insert(file);
        }
    }
    fragments
}

/// The canonical paths of the files that `document`, which is in `file`, refers to.
pub(crate) fn files_referred_to(document: &Value, file: &Path, locator: &Locator) -> Vec<PathBuf> {
    let own_uri = file_uri(file);
    let base = absolute_id(document, &own_uri).unwrap_or(own_uri);
    let Ok(base) = referencing::uri::from_str(&base) else { return Vec::new() };

    let locate = |address: &str| {
        let uri = referencing::uri::resolve_against(&base.borrow(), &encoded(address)).ok()?;
        Some(files::real_path(&locator.locate(uri.as_str())?.file))
    };
    addresses_in(document).into_iter().filter_map(locate).collect()
}

/// The part before `#` of each `$ref` that leads out of `document`.
fn addresses_in(document: &Value) -> HashSet<&str> {
    let mut addresses = HashSet::new();
    let mut pending = vec![document];
    while let Some(value) = pending.pop() {
        if let Some(reference) = value.get("$ref").and_then(Value::as_str) {
            addresses.extend(reference.split('#').next());
        }
        pending.extend(value.child_values());
    }
    addresses.remove("");
    addresses
}
