//! Patterns for a set of files.

use std::collections::BTreeSet;

pub use conformkit_suite::patterns::literal;

/// The folder of `path`, with its slash; empty at the top.
pub fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

/// The extension of `path`, with its dot; empty if there is none.
pub fn extension_of(path: &str) -> &str {
    let name = &path[folder_of(path).len()..];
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
    let (mut patterns, mut exclusions) = (Vec::new(), BTreeSet::new());
    for extension in BTreeSet::from_iter(wanted.iter().map(|file| extension_of(file))) {
        let own: BTreeSet<_> =
            wanted.iter().copied().filter(|it| extension_of(it) == extension).collect();
        let folder = common_folder(&own);
        let is_flat = own.iter().all(|file| folder_of(file) == folder);
        let is_reached = |path: &&String| {
            extension_of(path).eq_ignore_ascii_case(extension)
                && if is_flat { folder_of(path) == folder } else { path.starts_with(folder) }
        };
        let others = all.iter().filter(is_reached).filter(|path| !wanted.contains(path.as_str()));
        let others: BTreeSet<_> = others.map(|path| widest_without(path, wanted)).collect();
        if others.len() >= own.len() {
            patterns.extend(own.iter().map(|file| literal(file)));
        } else {
            let deeper = if is_flat { "" } else { "**/" };
            patterns.push(format!("{}{deeper}*{}", literal(folder), literal(extension)));
            exclusions.extend(others.into_iter().map(literal));
        }
    }
    (patterns, exclusions)
}

/// The highest folder around `path` that has none of the `wanted` files, or else `path`.
pub fn widest_without<'a>(path: &'a str, wanted: &BTreeSet<&str>) -> &'a str {
    let has_none =
        |folder: &&str| !wanted.range(*folder..).next().is_some_and(|it| it.starts_with(folder));
    let mut folders = path.match_indices('/').map(|(slash, _)| &path[..=slash]);
    folders.find(has_none).map_or(path, |folder| folder.trim_end_matches('/'))
}
