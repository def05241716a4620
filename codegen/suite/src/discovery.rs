//! Finding files by pattern.

use std::collections::BTreeSet;
use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use walkdir::WalkDir;

use crate::{ErrorCode, Problem, files};

/// `*` stays within a folder, and `**` crosses folders.
pub(crate) fn matcher(patterns: &[impl AsRef<str>]) -> Result<GlobSet, Problem> {
    let mut set = GlobSetBuilder::new();
    let unusable = |error: globset::Error| ErrorCode::UnusableConfig.because(error);
    for pattern in patterns {
        let pattern = pattern.as_ref().trim_start_matches("./");
        set.add(
            GlobBuilder::new(pattern)
                .literal_separator(true)
                .case_insensitive(true)
                .build()
                .map_err(unusable)?,
        );
    }
    set.build().map_err(unusable)
}

/// Folders that tools fill, recognized by a file that the tool leaves in them.
fn is_tool_output(folder: &Path) -> bool {
    folder.ends_with("node_modules")
        || ["CACHEDIR.TAG", "conformkit.lock", "pyvenv.cfg"]
            .iter()
            .any(|marker| folder.join(marker).exists())
}

/// The files under `root` that match `pattern`, sorted. As in a shell, wildcards pass over names
/// that start with a dot.
pub fn find(root: &Path, pattern: &str) -> Result<BTreeSet<String>, Problem> {
    let pattern = pattern.trim_start_matches("./");
    let wanted = matcher(&[pattern])?;
    let parts: Vec<&str> = pattern.split('/').collect();
    let literal =
        parts.iter().take_while(|part| !part.contains(['*', '?', '[', '{', '\\'])).count();
    let start = root.join(parts[..literal].join("/"));
    let mut found = BTreeSet::new();
    if start.symlink_metadata().is_err() {
        return Ok(found);
    }
    let depth = if pattern.contains(['{']) || pattern.contains("**") {
        usize::MAX
    } else {
        parts.len() - literal
    };
    let walk = WalkDir::new(&start).follow_links(true).max_depth(depth).sort_by_file_name();
    let is_hidden = |path: &Path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let entries = walk.into_iter().filter_entry(|entry| {
        entry.depth() == 0
            || !(is_hidden(entry.path())
                || entry.file_type().is_dir() && is_tool_output(entry.path()))
    });
    let relative = |path: &Path| files::slashed(path.strip_prefix(root).unwrap_or(path));
    for entry in entries {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                found.extend(Some(relative(entry.path())).filter(|path| wanted.is_match(path)));
            }
            Ok(_) => {}
            // All that a link to a folder around it leads to is found anyway.
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => {
                let path = error.path().unwrap_or(&start);
                let is_dead_link = path.is_symlink() && !path.exists();
                if !is_hidden(path) && (!is_dead_link || wanted.is_match(relative(path))) {
                    return Err(ErrorCode::UnreadableFile.because(&error).in_file(path));
                }
            }
        }
    }
    Ok(found)
}

/// The files that match any of `patterns`.
pub(crate) fn find_all(
    root: &Path,
    patterns: &[impl AsRef<str>],
) -> Result<BTreeSet<String>, Problem> {
    let mut found = BTreeSet::new();
    for pattern in patterns {
        found.extend(find(root, pattern.as_ref())?);
    }
    Ok(found)
}
