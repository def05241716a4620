//! Finds fields whose values are the names of other files.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_suite::files::simplified;

use super::file_patterns::folder_of;

/// The files that a field names.
pub struct Reference {
    /// Their path, with `{}` for the field.
    pub template: String,
    /// Each of them, and any others that such a field could name.
    pub files: BTreeSet<String>,
}

/// The files of a folder, by what a field could call them.
pub struct Directory<'a> {
    files: &'a BTreeSet<String>,
    /// For each name without its extension, what comes before and after it in a path.
    around_stem: BTreeMap<&'a str, Vec<(&'a str, &'a str)>>,
}

impl<'a> Directory<'a> {
    pub fn of(files: &'a BTreeSet<String>) -> Self {
        let mut around_stem = BTreeMap::<_, Vec<_>>::new();
        for path in files {
            let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
            let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
            around_stem.entry(stem).or_default().push((folder, extension));
            around_stem.entry(name).or_default().push((folder, ""));
        }
        Self { files, around_stem }
    }

    /// Where the files are, if each of the `values`, which come with their fixture files, names one.
    pub fn reference(&self, values: &[(&str, &str)]) -> Option<Reference> {
        let all_there = |path_of: &dyn Fn(&str, &str) -> String| {
            let paths = values.iter().map(|(file, value)| path_of(file, value));
            paths
                .map(|path| simplified(&path).filter(|path| self.files.contains(path)))
                .collect::<Option<BTreeSet<_>>>()
        };
        let (_, first) = values.first()?;
        if let Some(files) = all_there(&|file, value| format!("{}{value}", folder_of(file))) {
            return Some(Reference { template: "{file.folder}/{}".to_owned(), files });
        }
        let around = self.around_stem.get(first).into_iter().flatten().chain([&("", "")]);
        // A word that is the name of a fixture file beside it is more likely a remark.
        let is_apart = |folder: &str| values.iter().all(|(file, _)| folder_of(file) != folder);
        let is_likely = |(folder, extension): &&(&str, &str)| {
            !folder.contains(['{', '}']) && (extension.is_empty() || is_apart(folder))
        };
        around.filter(is_likely).find_map(|(folder, extension)| {
            let mut files = all_there(&|_, value| format!("{folder}{value}{extension}"))?;
            if !folder.is_empty() && is_apart(folder) {
                files.extend(self.files.iter().filter(|path| folder_of(path) == *folder).cloned());
            }
            Some(Reference { template: format!("{folder}{{}}{extension}"), files })
        })
    }
}
