//! The key `schema` of a table: one path, or a path for each kind that the table gives.

use std::path::Path;

use crate::{Template, files};

/// Stands for the name of a kind in the path of a schema.
const KIND_HOLE: &str = "{kind}";

/// Every file that fits a path with a hole is taken for a schema. This ending keeps such a path
/// from swallowing fixture files.
const ENDING: &str = ".schema.json";

/// Where the config says that the schema of a table's files is.
#[derive(Clone, Debug, PartialEq)]
pub enum SchemaPath {
    /// All the cases of the table have this schema.
    Fixed(String),
    /// The table's `kind` is a template, and each kind has a schema of its own.
    ByKind(PathByKind),
}

/// A path with a hole for the name of a kind.
#[derive(Clone, Debug, PartialEq)]
pub struct PathByKind {
    before: String,
    after: String,
}

impl SchemaPath {
    /// Checks the path that is `written` in a table whose kind has this `name`.
    pub(super) fn lower(written: &str, name: Option<&Template>) -> Result<Self, &'static str> {
        let path = files::slashed(Path::new(written));
        let Some((before, after)) = path.split_once(KIND_HOLE) else {
            return Ok(Self::Fixed(path));
        };
        if after.contains(KIND_HOLE) || after.contains('/') || !after.ends_with(ENDING) {
            return Err(
                "`schema` may have `{kind}` once, in a file name that ends in .schema.json",
            );
        }

        let name = name.ok_or("`schema` has `{kind}`, and the table has no `kind`")?;
        let by_kind = PathByKind::new(before, after);
        Ok(match name.literal() {
            Some(name) => Self::Fixed(by_kind.path_of(name)),
            None => Self::ByKind(by_kind),
        })
    }
}

impl PathByKind {
    /// The path that has a kind's name between `before` and `after`.
    pub fn new(before: &str, after: &str) -> Self {
        Self { before: before.to_owned(), after: after.to_owned() }
    }

    /// The path for the kind called `name`.
    pub fn path_of(&self, name: &str) -> String {
        [&self.before, file_stem(name).as_str(), &self.after].concat()
    }

    /// The path as a config has it.
    pub fn written(&self) -> String {
        [&self.before, KIND_HOLE, &self.after].concat()
    }

    /// The paths of this form at which `folder` has a file.
    pub fn find_in(&self, folder: &Path) -> Vec<String> {
        let (subfolder, _) = self.before.split_at(self.before.rfind('/').map_or(0, |end| end + 1));
        let Ok(entries) = folder.join(".").join(subfolder).read_dir() else { return Vec::new() };
        let file_names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        file_names.map(|name| format!("{subfolder}{name}")).filter(|path| self.fits(path)).collect()
    }

    /// Whether `path` is the path for some kind.
    pub(crate) fn fits(&self, path: &str) -> bool {
        let name = path.strip_prefix(&self.before).and_then(|rest| rest.strip_suffix(&self.after));
        name.is_some_and(|name| !name.is_empty() && self.path_of(name) == path)
    }
}

/// A kind's `name` as part of a file name. Fixtures choose the name, so it must not lead to another
/// folder. Words are joined by `-`. In any other name, such as an operator, each sign is spelt as its
/// code, so that `+` and `*` get different files.
fn file_stem(name: &str) -> String {
    let is_in_a_word = |character: char| character.is_alphanumeric() || character == '_';
    let words: Vec<&str> = name.split(['-', ' ', '.', '/', ':']).collect();
    if words.iter().all(|word| !word.is_empty() && word.chars().all(is_in_a_word)) {
        return words.join("-");
    }

    let spelling = |character: char| {
        if is_in_a_word(character) {
            character.to_string()
        } else {
            format!("u{:04x}", u32::from(character))
        }
    };
    name.chars().map(spelling).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lower(written: &str, kind: &str) -> Result<SchemaPath, &'static str> {
        SchemaPath::lower(written, Some(&kind.parse().unwrap()))
    }

    #[test]
    fn the_hole_stays_only_if_the_kind_is_a_template() {
        let written = "s/{kind}.schema.json";
        assert_eq!(lower(written, "add"), Ok(SchemaPath::Fixed("s/add.schema.json".to_owned())));
        assert_eq!(lower(written, "{/op}"), Ok(SchemaPath::ByKind(PathByKind::new("s/", ENDING))));
    }

    #[test]
    fn the_hole_is_in_the_file_name_of_a_schema_and_needs_a_kind() {
        for written in ["{kind}.json", "{kind}/a.schema.json", "{kind}-{kind}.schema.json"] {
            assert!(lower(written, "{/op}").is_err(), "{written}");
        }
        assert!(SchemaPath::lower("{kind}.schema.json", None).is_err());
    }

    #[test]
    fn operators_get_paths_of_their_own() {
        let by_kind = PathByKind::new("s/", ENDING);
        let paths = ["+", "-", "/", "<=", "a+b", "a-b"].map(|name| by_kind.path_of(name));
        for (index, path) in paths.iter().enumerate() {
            assert!(by_kind.fits(path) && !paths[..index].contains(path), "{path}");
        }
    }

    #[test]
    fn a_name_cannot_lead_to_another_folder() {
        let by_kind = PathByKind::new("s/", ENDING);
        assert_eq!(by_kind.path_of("a/b c_d"), "s/a-b-c_d.schema.json");
        assert_eq!(by_kind.path_of("../a"), "s/u002eu002eu002fa.schema.json");
        assert!(!by_kind.fits("s/deeper/a.schema.json"));
    }
}
