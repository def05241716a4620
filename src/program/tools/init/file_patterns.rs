//! Takes paths apart, and writes the glob patterns for a set of files.

use std::collections::BTreeSet;

pub use conformkit_suite::patterns::literal;

/// The folder of `path`, with its slash; empty at the top.
pub fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

/// `path` without its folder.
pub fn name_of(path: &str) -> &str {
    &path[folder_of(path).len()..]
}

/// The extension of `path`, with its dot; empty if there is none.
pub fn extension_of(path: &str) -> &str {
    let name = name_of(path);
    name.rfind('.').map_or("", |dot| &name[dot..])
}

/// `path` without its extension.
pub fn stem_of(path: &str) -> &str {
    &path[..path.len() - extension_of(path).len()]
}

/// The deepest folder that has all of `files`, with its slash.
pub fn common_folder<'a>(files: &BTreeSet<&'a str>) -> &'a str {
    let mut folder = folder_of(files.first().copied().unwrap_or_default());
    while !files.iter().all(|file| file.starts_with(folder)) {
        folder = folder_of(&folder[..folder.len() - 1]);
    }
    folder
}

/// The `files` and the `exclude` of a table that has `wanted`, and none of the others among `all`.
/// The patterns are wide, so that they also reach files that are added later.
pub fn patterns_for(
    wanted: &BTreeSet<&str>,
    all: &BTreeSet<String>,
) -> (Vec<String>, BTreeSet<String>) {
    let mut patterns = Vec::new();
    let mut exclusions = BTreeSet::new();
    let extensions: BTreeSet<&str> = wanted.iter().map(|file| extension_of(file)).collect();
    for extension in extensions {
        let files: BTreeSet<&str> =
            wanted.iter().copied().filter(|file| extension_of(file) == extension).collect();
        let folder = common_folder(&files);
        let is_flat = files.iter().all(|file| folder_of(file) == folder);

        let matches_wide_pattern = |path: &str| {
            let is_in_reach =
                if is_flat { folder_of(path) == folder } else { path.starts_with(folder) };
            is_in_reach && extension_of(path).eq_ignore_ascii_case(extension)
        };
        let unwanted: BTreeSet<&str> = all
            .iter()
            .filter(|path| matches_wide_pattern(path) && !wanted.contains(path.as_str()))
            .map(|path| widest_without(path, wanted))
            .collect();

        // If a wide pattern needs as many exclusions as it has files, a list of the files is shorter.
        if unwanted.len() >= files.len() {
            patterns.extend(files.iter().map(|file| literal(file)));
        } else {
            let deeper = if is_flat { "" } else { "**/" };
            patterns.push(format!("{}{deeper}*{}", literal(folder), literal(extension)));
            exclusions.extend(unwanted.into_iter().map(literal));
        }
    }
    (patterns, exclusions)
}

/// The highest folder around `path` that has none of the `wanted` files, or else `path`.
pub fn widest_without<'a>(path: &'a str, wanted: &BTreeSet<&str>) -> &'a str {
    let has_none = |folder: &&str| {
        // The set is sorted, so if any file is in the folder, the first one from there on is.
        let next_file = wanted.range(*folder..).next();
        next_file.is_none_or(|file| !file.starts_with(folder))
    };
    let mut folders = path.match_indices('/').map(|(slash, _)| &path[..=slash]);
    folders.find(has_none).map_or(path, |folder| folder.trim_end_matches('/'))
}
