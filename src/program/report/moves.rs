//! Finds the files that were moved or renamed between two runs.
//!
//! A file is known by the names of its cases or, if it is one case, by its own name. Only hashes
//! are kept, as a report can have as many files as cases.

use std::collections::HashMap;

use conformkit_suite::cases::split_id;
use conformkit_suite::files::quick_hash;

use super::stored::Stored;

/// Files with the same cases are told apart by at most this many of the last parts of their paths.
const DEEPEST: usize = 3;

struct File {
    path: u64,
    names: u64,
    /// The index of one of its cases.
    case: u32,
    is_paired: bool,
}

/// The files of `report`, sorted by the hashes of their paths.
fn files(report: &Stored) -> Vec<File> {
    let mut files = Vec::with_capacity(report.count());
    for (case, entry) in (0..).zip(report.cases()) {
        let (path, name) = split_id(&entry.id);
        let name = if name.is_empty() { path.rsplit('/').next().unwrap_or(path) } else { name };
        files.push(File {
            path: quick_hash(path),
            names: quick_hash(name),
            case,
            is_paired: false,
        });
    }
    files.sort_unstable_by_key(|file| file.path);
    files.dedup_by(|file, first| {
        let is_same = file.path == first.path;
        first.names ^= if is_same { file.names } else { 0 };
        is_same
    });
    files.shrink_to_fit();
    files
}

/// The positions of the `files` that are not paired yet, and that no other such file is like in its
/// cases and the last `depth` parts of its path; sorted by the hash of those.
fn unique(files: &[File], report: &Stored, depth: usize) -> Vec<(u64, usize)> {
    let key = |(position, file): (usize, &File)| {
        let id = report.case(file.case as usize).id;
        (
            quick_hash((file.names, Vec::from_iter(split_id(&id).0.rsplit('/').take(depth)))),
            position,
        )
    };
    let mut keys =
        Vec::from_iter(files.iter().enumerate().filter(|(_, file)| !file.is_paired).map(key));
    keys.sort_unstable();
    let alike = keys.chunk_by(|one, other| one.0 == other.0);
    alike.filter(|alike| alike.len() == 1).map(|alike| alike[0]).collect()
}

/// Where the files of a later run were in an earlier one.
pub(super) struct Moves<'a> {
    before: &'a Stored,
    /// For the hash of a new path, the index of a case with the old one.
    origins: HashMap<u64, u32>,
}

impl<'a> Moves<'a> {
    pub(super) fn between(before: &'a Stored, after: &Stored) -> Self {
        let (mut old, mut new, mut origins) = (files(before), files(after), HashMap::new());
        for file in &mut new {
            if let Ok(position) = old.binary_search_by_key(&file.path, |other| other.path) {
                (file.is_paired, old[position].is_paired) = (true, true);
            }
        }
        for depth in 0..=DEEPEST {
            let gone = unique(&old, before, depth);
            for (key, position) in unique(&new, after, depth) {
                if let Ok(found) = gone.binary_search_by_key(&key, |(other, _)| *other) {
                    let (from, to) = (&mut old[gone[found].1], &mut new[position]);
                    (from.is_paired, to.is_paired) = (true, true);
                    origins.insert(to.path, from.case);
                }
            }
        }
        Self { before, origins }
    }

    /// The id that the case `id` had in the earlier run.
    pub(super) fn old_id(&self, id: &str) -> String {
        let (path, name) = split_id(id);
        match self.origins.get(&quick_hash(path)) {
            Some(case) => format!("{}{name}", split_id(&self.before.case(*case as usize).id).0),
            None => id.to_owned(),
        }
    }
}
