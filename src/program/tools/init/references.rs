//! Finds fields whose values are the names of other files.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_suite::files::simplified;

use super::file_patterns::{extension_of, folder_of, name_of, stem_of};

/// The files that a field names.
pub struct Reference {
    /// Their path, with `{}` for the field.
    pub template: String,
    /// The files that are named, and the rest of their folder if it holds none of the fixtures.
    pub files: BTreeSet<String>,
}

/// The files of a suite, indexed by the names that a field could use for them.
pub struct Directory<'a> {
    files: &'a BTreeSet<String>,
    /// For each file name, with or without its extension, the folders and extensions that complete
    /// it to a path.
    completions: BTreeMap<&'a str, Vec<(&'a str, &'a str)>>,
}

impl<'a> Directory<'a> {
    pub fn of(files: &'a BTreeSet<String>) -> Self {
        let mut completions = BTreeMap::<_, Vec<_>>::new();
        for path in files {
            let folder = folder_of(path);
            let name = name_of(path);
            completions.entry(stem_of(name)).or_default().push((folder, extension_of(name)));
            completions.entry(name).or_default().push((folder, ""));
        }
        Self { files, completions }
    }

    /// The files that a field names, if each of its values names one. `values` has pairs of a
    /// fixture file and the field's value in it.
    pub fn reference(&self, values: &[(&str, &str)]) -> Option<Reference> {
        let (_, first_value) = values.first()?;
        let beside_fixtures =
            values.iter().map(|(file, value)| format!("{}{value}", folder_of(file)));
        if let Some(files) = self.all_existing(beside_fixtures) {
            return Some(Reference { template: "{file.folder}/{}".to_owned(), files });
        }

        // The last resort is that each value is a whole path from the suite's root.
        let completions = self.completions.get(first_value).into_iter().flatten();
        completions
            .chain([&("", "")])
            .find_map(|(folder, extension)| self.reference_in(folder, extension, values))
    }

    /// The files that `values` name, if each is in `folder` and has this `extension` added.
    fn reference_in(
        &self,
        folder: &str,
        extension: &str,
        values: &[(&str, &str)],
    ) -> Option<Reference> {
        // A bare word that happens to be the stem of a neighbouring file is more likely a remark.
        let is_apart_from_fixtures = values.iter().all(|(file, _)| folder_of(file) != folder);
        let is_likely = extension.is_empty() || is_apart_from_fixtures;
        let fits_in_template = !folder.contains(['{', '}']);
        if !is_likely || !fits_in_template {
            return None;
        }

        let paths = values.iter().map(|(_, value)| format!("{folder}{value}{extension}"));
        let mut files = self.all_existing(paths)?;
        if !folder.is_empty() && is_apart_from_fixtures {
            files.extend(self.files.iter().filter(|path| folder_of(path) == folder).cloned());
        }
        Some(Reference { template: format!("{folder}{{}}{extension}"), files })
    }

    /// The simplified `paths`, if each is a file of the suite.
    fn all_existing(&self, paths: impl Iterator<Item = String>) -> Option<BTreeSet<String>> {
        paths.map(|path| simplified(&path).filter(|path| self.files.contains(path))).collect()
    }
}
