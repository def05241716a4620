//! The `Cargo.toml` of a crate of types. It is the user's to edit, so a later run only adds what
//! the generated code has come to need.

use std::path::{Path, PathBuf};

use conformkit_suite::files::{self, GENERATED_MARKER, is_generated};
use conformkit_suite::{ErrorCode, Problem};
use toml_edit::{Array, DocumentMut, InlineTable, Item, RawString, Table, TableLike, Value};

use crate::artefacts::Artefacts;
use crate::backends::rust::is_keyword;
use crate::identifiers::snake;
use crate::settings::Settings;

/// The package of the support library.
const SUPPORT_PACKAGE: &str = "conformkit-exact";
/// The feature that a crate of types has by default.
const VALIDATE: &str = "validate";

/// What the support library depends on.
const SUPPORT_DEPENDENCIES: &str = r#"data-encoding = "2"
foldhash = "0.2"
indexmap = { version = "2", features = ["serde"] }
jsonschema = { version = "0.68", default-features = false, optional = true }
serde = { version = "1", features = ["derive"] }
serde_json = { version = "1", features = ["float_roundtrip", "raw_value"] }
"#;

/// The feature lets a type of the user's that has an `exact::Map` derive `JsonSchema`.
const SCHEMARS: &str = r#"schemars = { version = "1", features = ["indexmap2"] }"#;

/// The generated crate cannot be called like a crate that it uses.
const TAKEN_CRATE_NAMES: &[&str] = &[
    "conformkit_exact",
    "core",
    "data_encoding",
    "foldhash",
    "indexmap",
    "jsonschema",
    "schemars",
    "serde",
    "serde_json",
    "std",
    "test",
];

/// The manifest of a crate, with all that its generated code needs.
pub(super) struct Manifest {
    path: PathBuf,
    document: DocumentMut,
    /// The file's text, if it is there and belongs to a generated crate.
    stored: Option<String>,
}

/// A dependency on the support library, which the user has added in place of a copy.
pub(super) struct SharedSupport {
    /// Where the library is, if the dependency has a `path`.
    pub folder: Option<PathBuf>,
}

impl Manifest {
    pub(super) fn of(folder: &Path, settings: &Settings) -> Result<Self, Problem> {
        let path = folder.join("Cargo.toml");
        let is_of_generated_crate =
            is_generated(&path) || (path.exists() && is_generated(&folder.join("src/lib.rs")));
        let stored = is_of_generated_crate.then(|| files::read_text(&path)).transpose()?;

        let text = match &stored {
            Some(text) => text.clone(),
            None => new_manifest(&crate_name(folder)?),
        };
        let unusable = |reason: &str| {
            let message = format!("this manifest cannot be read: {reason}; mend it, or delete it");
            ErrorCode::UnusableCall.because(message).in_file(&path)
        };
        let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
            let start = error.span().map_or(0, |span| span.start);
            unusable(error.message().trim()).on_line(files::line_at(&text, start))
        })?;

        complete(&mut document, settings.schemars() == Some("schemars"))
            .ok_or_else(|| unusable("its features or dependencies are not as Cargo wants them"))?;
        Ok(Self { path, document, stored })
    }

    pub(super) fn shared_support(&self) -> Option<SharedSupport> {
        let dependency = self.document.get("dependencies")?.get(SUPPORT_PACKAGE)?;
        let path = dependency.get("path").and_then(Item::as_str);
        Some(SharedSupport { folder: path.map(|path| self.path.with_file_name("").join(path)) })
    }

    pub(super) fn add_to(self, artefacts: &mut Artefacts) {
        let text = self.document.to_string();
        match self.stored {
            None => artefacts.add(self.path, text),
            Some(_) => artefacts.add_unmarked(self.path, text),
        }
    }
}

/// Adds to a manifest what it lacks. Returns `None` if a table or a list in it is something else.
fn complete(document: &mut DocumentMut, needs_schemars: bool) -> Option<()> {
    let dependencies = table(document, "dependencies")?;
    let shares_support = dependencies.contains_key(SUPPORT_PACKAGE);
    if !shares_support {
        require_all(dependencies, SUPPORT_DEPENDENCIES)?;
    }
    if needs_schemars {
        require_all(dependencies, SCHEMARS)?;
    }

    let features = table(document, "features")?;
    // Once the feature is there, it is for the user to say whether it is a default.
    if !features.contains_key(VALIDATE) {
        include(list(features, "default")?, VALIDATE);
    }
    let of_shared_support = format!("{SUPPORT_PACKAGE}/{VALIDATE}");
    let (needed, stale) = match shares_support {
        true => (of_shared_support.as_str(), "dep:jsonschema"),
        false => ("dep:jsonschema", of_shared_support.as_str()),
    };
    let enabled = list(features, VALIDATE)?;
    let position = enabled.iter().position(|entry| entry.as_str() == Some(stale));
    if let Some(position) = position {
        enabled.replace(position, needed);
    }
    include(enabled, needed);
    Some(())
}

/// The table called `name`, which is added if it is missing.
fn table<'a>(document: &'a mut DocumentMut, name: &str) -> Option<&'a mut dyn TableLike> {
    document.entry(name).or_insert(Item::Table(Table::new())).as_table_like_mut()
}

/// The list called `name`, which is added if it is missing.
fn list<'a>(table: &'a mut dyn TableLike, name: &str) -> Option<&'a mut Array> {
    if !table.contains_key(name) {
        append(table, name, Array::new());
    }
    table.get_mut(name)?.as_array_mut()
}

/// Adds a key at the end of `table`, and keeps the table's comments.
fn append(table: &mut dyn TableLike, name: &str, value: impl Into<Value>) {
    // The space before an inline table's `}` belongs to its last value, and would stay behind.
    if let Some((_, Item::Value(last))) = table.iter_mut().last()
        && last.decor().suffix().and_then(RawString::as_str) == Some(" ")
    {
        last.decor_mut().set_suffix("");
    }
    table.insert(name, toml_edit::value(value));
}

fn include(list: &mut Array, entry: &str) {
    if list.iter().all(|present| present.as_str() != Some(entry)) {
        list.push(entry);
    }
}

/// Adds each dependency that the TOML `text` has.
fn require_all(dependencies: &mut dyn TableLike, text: &str) -> Option<()> {
    let needed: DocumentMut = text.parse().ok()?;
    needed.iter().try_for_each(|(name, needed)| require_dependency(dependencies, name, needed))
}

/// Adds the dependency `name` as it is `needed`. One that is there keeps its version, and gains
/// the features that it lacks.
fn require_dependency(dependencies: &mut dyn TableLike, name: &str, needed: &Item) -> Option<()> {
    let Some(present) = dependencies.get_mut(name) else {
        dependencies.insert(name, needed.clone());
        return Some(());
    };
    if needed.is_str() {
        return Some(());
    }

    if let Item::Value(Value::String(version)) = present {
        let mut table = InlineTable::from_iter([("version", version.value())]);
        table.decor_mut().clone_from(version.decor());
        *present = Item::Value(table.into());
    }
    let present = present.as_table_like_mut()?;
    if needed.get("optional").is_some() && !present.contains_key("optional") {
        append(present, "optional", true);
    }
    let features = needed.get("features").and_then(Item::as_array);
    for feature in features.into_iter().flatten().filter_map(Value::as_str) {
        include(list(present, "features")?, feature);
    }
    Some(())
}

/// The manifest of a new crate, before it is [completed](complete). Its dependencies come last, so
/// that a line which is added to the file is one more.
fn new_manifest(name: &str) -> String {
    format!(
        r#"# {GENERATED_MARKER}, once. This file is yours to edit: later runs only add what the code needs.
[package]
name = "{name}"
version = "0.1.0"
edition = "2024"
description = "Types generated from JSON Schemas"

[features]

[dependencies]
"#
    )
}

/// The manifest of a copy of the support library. Cargo cannot lock two packages with one name and
/// version, so it has a version that the original never has.
pub(super) fn shared_support_manifest() -> String {
    format!(
        r#"# {GENERATED_MARKER}. Do not edit.
[package]
name = "{SUPPORT_PACKAGE}"
version = "0.0.0"
edition = "2024"
description = "What the types that conformkit generates have in common"
publish = false

[features]
{VALIDATE} = ["dep:jsonschema"]

[dependencies]
{SUPPORT_DEPENDENCIES}"#
    )
}

/// Whether the manifest at `path` is that of the support library, or of a copy of it.
pub(super) fn is_of_support(path: &Path) -> bool {
    let document = files::read_text(path).ok().and_then(|text| text.parse::<DocumentMut>().ok());
    let name = document.as_ref().and_then(|document| document.get("package")?.get("name"));
    name.and_then(Item::as_str) == Some(SUPPORT_PACKAGE)
}

/// The name of the crate in `folder`: the folder's name, changed only as far as Cargo needs.
fn crate_name(folder: &Path) -> Result<String, Problem> {
    let absolute =
        folder.canonicalize().or_else(|_| std::path::absolute(folder)).unwrap_or_default();
    let name = absolute.file_name().ok_or_else(|| {
        ErrorCode::UnusableCall.because("the folder has no name to give the crate").in_file(folder)
    })?;

    let name = name.to_string_lossy();
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let name = if is_plain { name.into_owned() } else { snake(&name).trim_matches('_').to_owned() };

    let in_code = name.replace('-', "_");
    Ok(if TAKEN_CRATE_NAMES.contains(&in_code.as_str()) || is_keyword(&in_code) {
        format!("schema-{}", name.trim_start_matches('-'))
    } else {
        name
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn completed(text: &str) -> String {
        let mut document = text.parse().unwrap();
        complete(&mut document, false).unwrap();
        document.to_string()
    }

    #[test]
    fn a_new_manifest_ends_in_its_dependencies_and_is_then_complete() {
        let text = completed(&new_manifest("a"));
        let features = "[features]\ndefault = [\"validate\"]\nvalidate = [\"dep:jsonschema\"]\n";
        assert!(
            text.ends_with(&format!("{features}\n[dependencies]\n{SUPPORT_DEPENDENCIES}")),
            "{text}"
        );
        assert_eq!(completed(&text), text);
    }

    #[test]
    fn an_edited_manifest_keeps_its_versions_and_comments() {
        let text = completed(
            "[dependencies]\njsonschema = { version = \"0.68.1\" } # pinned\nserde = \"1.0.200\"\n\
             [dependencies.serde_json]\nworkspace = true\nfeatures = [\"raw_value\"]\n",
        );
        for expected in [
            "jsonschema = { version = \"0.68.1\", optional = true } # pinned\n",
            "serde = { version = \"1.0.200\", features = [\"derive\"] }\n",
            "workspace = true\nfeatures = [\"raw_value\", \"float_roundtrip\"]\n",
            "default = [\"validate\"]\n",
        ] {
            assert!(text.contains(expected), "{expected} is not in:\n{text}");
        }
    }

    #[test]
    fn no_comment_is_lost() {
        let text = completed(
            "[features]\n# 1\nextras = [] # 2\n# 3\nvalidate = [ # 4\n\"conformkit-exact/validate\", # 5\n]\n\
             [dependencies]\n# 6\nserde = \"1\" # 7\n\
             [dependencies.jsonschema]\n# 8\nversion = \"0.68\" # 9\n",
        );
        for number in 1..=9 {
            assert!(text.contains(&format!("# {number}\n")), "{number} is not in:\n{text}");
        }
    }

    #[test]
    fn validation_that_the_user_made_optional_stays_so() {
        let text = completed("[features]\ndefault = []\nvalidate = [\"dep:jsonschema\"]\n");
        assert!(text.contains("default = []\n"), "{text}");
    }

    #[test]
    fn the_feature_follows_the_support_library_into_a_crate_and_back() {
        let own = "[features]\nvalidate = [\"dep:jsonschema\"]\n[dependencies]\n";
        let dependency = "conformkit-exact.path = \"../exact\"\n";
        let shared = completed(&format!("{own}{dependency}"));
        assert_eq!(shared, own.replace("dep:jsonschema", "conformkit-exact/validate") + dependency);
        assert!(completed(&shared.replace(dependency, "")).starts_with(own));
    }

    #[test]
    fn a_copy_has_the_dependencies_of_the_original() {
        let names =
            |table: &Table| table.iter().map(|(name, _)| name.to_owned()).collect::<Vec<_>>();
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/exact/Cargo.toml");
        let original: DocumentMut = files::read_text(&path).unwrap().parse().unwrap();
        let copy: DocumentMut = SUPPORT_DEPENDENCIES.parse().unwrap();
        assert_eq!(names(&copy), names(original["dependencies"].as_table().unwrap()));
    }
}
