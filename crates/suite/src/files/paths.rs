//! Resolves, compares and spells paths in the same way on every platform.

use std::path::{Component, Path, PathBuf};

/// Makes `path` absolute, and resolves the links in as much of it as exists.
pub fn real_path(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolve_through = |ancestor: &Path| {
        let rest = absolute.strip_prefix(ancestor).ok()?;
        Some(ancestor.canonicalize().ok()?.join(rest))
    };
    let resolved = absolute.ancestors().find_map(resolve_through);
    // Joining an empty rest leaves a slash at the end, which this removes.
    resolved.as_ref().unwrap_or(&absolute).components().collect()
}

/// Spells `path` with forward slashes, as it stands in ids and manifests.
pub fn slashed(path: &Path) -> String {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// The relative path that leads from one folder to another, with forward slashes.
pub fn path_between(from: &Path, to: &Path) -> String {
    let from = real_path(from);
    let to = real_path(to);
    let pairs = from.components().zip(to.components());
    let shared = pairs.take_while(|(left, right)| left == right).count();

    let up = from.components().skip(shared).map(|_| "..".into());
    let down = to.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

/// Resolves the `.` and `..` in a relative `path`, without looking at the disk. Returns `None` if
/// the path leads out of the folder that it starts at.
pub fn simplified(path: &str) -> Option<String> {
    if path.starts_with('/') {
        return None;
    }

    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            _ => parts.push(part),
        }
    }
    let simple = parts.join("/");
    stays_inside(&simple).then_some(simple)
}

/// Whether joining `relative` to a folder stays inside that folder, on every platform.
pub fn stays_inside(relative: &str) -> bool {
    let is_plain = |part: Component<'_>| matches!(part, Component::Normal(_) | Component::CurDir);
    !relative.starts_with('\\')
        && relative.split(['/', '\\']).all(|part| part != "..")
        && Path::new(relative).components().all(is_plain)
}
