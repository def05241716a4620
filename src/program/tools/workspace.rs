//! The Cargo package and workspace around a folder, and how a new crate there joins them.

use std::path::{Path, PathBuf};

use conformkit_suite::patterns::{self, Patterns, Reach};
use conformkit_suite::{Result, files};
use toml_edit::{Array, DocumentMut, Item, Table};

use crate::ErrorCode;

/// A `Cargo.toml`.
pub struct Manifest {
    /// Its folder, as a real path.
    pub folder: PathBuf,
    document: DocumentMut,
}

impl Manifest {
    /// The manifests in the folders around `folder`, nearest first.
    pub fn all_around(folder: &Path) -> Result<Vec<Self>> {
        let real = files::real_path(folder);
        let parents = real.ancestors().skip(1);
        parents.filter(|parent| parent.join("Cargo.toml").is_file()).map(Self::read).collect()
    }

    fn read(folder: &Path) -> Result<Self> {
        let file = folder.join("Cargo.toml");
        let document = (files::read_text(&file)?.parse())
            .map_err(|error| ErrorCode::UnusableCall.because(error).in_file(&file))?;
        Ok(Self { folder: folder.to_owned(), document })
    }

    /// The name of its package, if that has a library to depend on.
    pub fn library(&self) -> Option<&str> {
        let has_one = self.document.contains_key("lib") || self.folder.join("src/lib.rs").is_file();
        self.document.get("package")?.get("name")?.as_str().filter(|_| has_one)
    }

    fn list(&self, key: &str) -> Vec<&str> {
        let items = self.document.get("workspace").and_then(|table| table.get(key)?.as_array());
        let texts = items.into_iter().flatten().filter_map(toml_edit::Value::as_str);
        texts.map(|text| text.trim_start_matches("./").trim_end_matches('/')).collect()
    }

    fn place_of(&self, folder: &Path) -> String {
        files::path_between(&self.folder, folder)
    }

    fn lists(&self, folder: &Path) -> bool {
        Patterns::new(&self.list("members"))
            .is_ok_and(|members| members.matches(&self.place_of(folder)))
    }

    /// Whether this is a workspace that Cargo would look for a package in `folder` in.
    fn claims(&self, folder: &Path) -> bool {
        let is_excluded =
            self.list("exclude").iter().any(|path| folder.starts_with(self.folder.join(path)));
        self.document.contains_key("workspace") && (!is_excluded || self.lists(folder))
    }

    /// Packages below it that stand alone, and would be taken for members once it is a workspace.
    fn lone_packages(&self) -> Result<Array> {
        let found = patterns::find(&self.folder, "*/**/Cargo.toml", Reach::Authored)?;
        let is_lone = |folder: &&str| {
            Self::read(&self.folder.join(folder))
                .is_ok_and(|manifest| !manifest.document.contains_key("workspace"))
        };
        Ok(found
            .iter()
            .filter_map(|path| path.strip_suffix("/Cargo.toml"))
            .filter(is_lone)
            .collect())
    }
}

/// The manifest that must change for a crate in `folder` to join the workspace, and its new text.
/// That is the workspace of the nearest package `around` the folder. A package that has no
/// workspace becomes one.
pub fn joining(around: &[Manifest], folder: &Path) -> Result<Option<(PathBuf, String)>> {
    let Some(nearest) = around.first() else { return Ok(None) };
    let root = around.iter().find(|manifest| manifest.claims(&nearest.folder)).unwrap_or(nearest);
    if root.lists(folder) {
        return Ok(None);
    }

    let mut document = root.document.clone();
    let file = root.folder.join("Cargo.toml");
    if !document.contains_key("workspace") {
        let mut table = Table::new();
        let lone_packages = root.lone_packages()?;
        if !lone_packages.is_empty() {
            table.insert("exclude", toml_edit::value(lone_packages));
        }
        document.insert("workspace", Item::Table(table));
    }

    let workspace = document.get_mut("workspace").and_then(Item::as_table_like_mut);
    let members = workspace
        .and_then(|table| {
            table.entry("members").or_insert(toml_edit::value(Array::new())).as_array_mut()
        })
        .ok_or_else(|| {
            ErrorCode::UnusableCall.because("its `workspace.members` is not a list").in_file(&file)
        })?;

    // In a list with a member on each line, the new one gets a line too, after any comment.
    let before_last = members.iter().last().and_then(|member| member.decor().prefix()?.as_str());
    if let Some((_, indentation)) = before_last.and_then(|space| space.rsplit_once('\n')) {
        let comment = members.trailing().as_str().unwrap_or_default().trim_end();
        let prefix = format!("{comment}\n{indentation}");
        members.push_formatted(toml_edit::Value::from(root.place_of(folder)).decorated(prefix, ""));
        members.set_trailing("\n");
    } else {
        members.push(root.place_of(folder));
    }
    Ok(Some((file, document.to_string())))
}
