//! Finds the fixture files that were moved or renamed between two runs.
//!
//! A file is recognised by the names of its cases or, if the file is one case, by its own name.
//! Only hashes are kept, as a report can have as many files as cases.

use std::collections::HashMap;

use conformkit_suite::cases::split_id;
use conformkit_suite::files::quick_hash;

use super::stored::Stored;

/// Files with the same cases are told apart by at most this many of the last parts of their paths.
const MAX_PATH_PARTS: usize = 3;

/// A fixture file, as far as a report shows it.
struct File {
    path_hash: u64,
    /// A hash of the names of the file's cases, which does not depend on their order.
    names_hash: u64,
    /// The index in the report of one of the file's cases, whose id has the file's path.
    case_index: u32,
    /// Whether the same file has been found in the other report.
    is_paired: bool,
}

/// The path of the file that has the case at `case_index`.
fn path_of_case(report: &Stored, case_index: u32) -> String {
    let mut id = report.case(case_index as usize).id;
    let (path, _name) = split_id(&id);
    id.truncate(path.len());
    id
}

/// The files of `report`, sorted by the hashes of their paths.
fn files_of(report: &Stored) -> Vec<File> {
    let mut files = Vec::with_capacity(report.count());
    for (case_index, case) in (0..).zip(report.cases()) {
        let (path, name) = split_id(&case.id);
        let name = if name.is_empty() { path.rsplit('/').next().unwrap_or(path) } else { name };
        files.push(File {
            path_hash: quick_hash(path),
            names_hash: quick_hash(name),
            case_index,
            is_paired: false,
        });
    }

    // So far there is an entry for each case. The entries of one file are now folded into one.
    files.sort_unstable_by_key(|file| file.path_hash);
    files.dedup_by(|entry, kept| {
        let is_same_file = entry.path_hash == kept.path_hash;
        if is_same_file {
            kept.names_hash ^= entry.names_hash;
        }
        is_same_file
    });
    files.shrink_to_fit();
    files
}

/// A file that has not been paired yet.
#[derive(Clone, Copy)]
struct Candidate {
    /// A hash of the names of the file's cases and of the end of its path.
    signature: u64,
    /// The position of the file in its list.
    position: usize,
}

/// The unpaired `files` that differ from all other unpaired ones in their cases, or in the last so
/// many `path_parts`. They are sorted by their signatures.
fn unambiguous_candidates(files: &[File], report: &Stored, path_parts: usize) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for (position, file) in files.iter().enumerate().filter(|(_, file)| !file.is_paired) {
        let path = path_of_case(report, file.case_index);
        let end_of_path: Vec<&str> = path.rsplit('/').take(path_parts).collect();
        let signature = quick_hash((file.names_hash, end_of_path));
        candidates.push(Candidate { signature, position });
    }

    candidates.sort_unstable_by_key(|candidate| candidate.signature);
    let groups = candidates.chunk_by(|left, right| left.signature == right.signature);
    groups.filter(|alike| alike.len() == 1).map(|alike| alike[0]).collect()
}

/// Where the files of a later run were in an earlier one.
pub(super) struct Moves<'a> {
    before: &'a Stored,
    /// For the hash of a moved file's new path, the index in `before` of a case with the old path.
    origins: HashMap<u64, u32>,
}

impl<'a> Moves<'a> {
    pub(super) fn between(before: &'a Stored, after: &Stored) -> Self {
        let mut old_files = files_of(before);
        let mut new_files = files_of(after);

        // A file that has kept its path has not moved.
        for new in &mut new_files {
            if let Ok(position) =
                old_files.binary_search_by_key(&new.path_hash, |old| old.path_hash)
            {
                new.is_paired = true;
                old_files[position].is_paired = true;
            }
        }

        // The others are paired by their cases alone, and then with more and more of their paths.
        let mut origins = HashMap::new();
        for path_parts in 0..=MAX_PATH_PARTS {
            let gone = unambiguous_candidates(&old_files, before, path_parts);
            for arrived in unambiguous_candidates(&new_files, after, path_parts) {
                if let Ok(index) =
                    gone.binary_search_by_key(&arrived.signature, |old| old.signature)
                {
                    let old = &mut old_files[gone[index].position];
                    let new = &mut new_files[arrived.position];
                    old.is_paired = true;
                    new.is_paired = true;
                    origins.insert(new.path_hash, old.case_index);
                }
            }
        }
        Self { before, origins }
    }

    /// The id that the case `id` had in the earlier run.
    pub(super) fn old_id(&self, id: &str) -> String {
        let (path, name) = split_id(id);
        match self.origins.get(&quick_hash(path)) {
            Some(case_index) => path_of_case(self.before, *case_index) + name,
            None => id.to_owned(),
        }
    }
}
