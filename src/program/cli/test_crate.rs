//! `conformkit init --test-crate`: a crate that runs a suite on the library around it.

use std::path::Path;

use conformkit_codegen::Generator;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{CONFIG_FILE, Description};
use conformkit_suite::files::{Editing, path_between, real_path};
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::scan::Scan;
use conformkit_suite::{Result, visible};

use super::infer::infer;
use super::init::{say_questions, say_what_was_found, write_new};
use super::scaffold;
use super::terminal::{say, shell_path};
use crate::ErrorCode;
use crate::program::tools::workspace::{Manifest, joining};
use conformkit_harness::dialects::Dialects;

/// A test crate that is yet to be written.
pub struct TestCrate<'a> {
    folder: &'a Path,
    suite: &'a Path,
    /// The `Cargo.toml` files in the folders around it, nearest first.
    around: Vec<Manifest>,
}

/// Whether Cargo would take the files in `folder` for the own code of `package`.
fn is_searched_by_cargo(folder: &Path, package: &Manifest) -> bool {
    let target_folders = ["tests", "examples", "benches"];
    folder.starts_with(package.folder.join("src"))
        || target_folders.iter().any(|name| folder == package.folder.join(name))
}

/// A file in `folder` that no earlier call of `init` can have written.
fn foreign_file(folder: &Path) -> Result<Option<String>> {
    let files = patterns::find(folder, "**/*", Reach::Authored)?;
    let is_ours = |path: &str| path.starts_with("conformkit") || path.starts_with("schema/");
    Ok(files.into_iter().find(|path| !is_ours(path)))
}

impl<'a> TestCrate<'a> {
    /// Fails if a test crate cannot go into `folder`.
    pub fn new(folder: &'a Path, suite: &'a Path) -> Result<Self> {
        let around = Manifest::all_around(folder)?;
        let real_folder = real_path(folder);

        let objection = if folder.join("Cargo.toml").exists() {
            let advice = "it is a crate already; to bring a test crate up to date, run `conformkit infer` and `conformkit generate` on it";
            advice.to_owned()
        } else if real_folder.starts_with(real_path(suite)) {
            "its files would be taken for the suite's; name a folder outside it".to_owned()
        } else if around.iter().any(|package| is_searched_by_cargo(&real_folder, package)) {
            "Cargo looks for the library's own code there; name another folder".to_owned()
        } else if let Some(file) = foreign_file(folder)? {
            let file = visible(&file);
            format!("it has files, such as {file}; name a new folder for the test crate")
        } else {
            return Ok(Self { folder, suite, around });
        };
        Err(ErrorCode::UnusableCall.because(objection).in_file(folder).into())
    }

    /// Whether its folder has a config already, which describes the suite.
    pub fn has_config(&self) -> bool {
        self.folder.join(CONFIG_FILE).is_file()
    }

    /// Writes its config: where the suite is and, for a suite with none of its own, the `rest`.
    pub fn write_config(&self, rest: &str) -> Result<()> {
        write_new(self.folder, &vec![(CONFIG_FILE, self.line_on_suite() + rest)])
    }

    fn line_on_suite(&self) -> String {
        format!("suite = {}\n", toml_edit::Value::from(path_between(self.folder, self.suite)))
    }

    fn require_config_to_name_suite(&self) -> Result<()> {
        let (named, _) = Description::Own.follow(self.folder)?;
        if real_path(&named) == real_path(self.suite) {
            return Ok(());
        }
        let message =
            format!("its first line must say where the suite is: {}", self.line_on_suite());
        let problem = ErrorCode::UnusableConfig.because(message.trim_end());
        Err(problem.in_file(self.folder.join(CONFIG_FILE)).into())
    }

    /// The name of the library around the test crate, and the path to it.
    fn library(&self) -> Option<(&str, String)> {
        let nearest = self.around.first()?;
        Some((nearest.library()?, path_between(self.folder, &nearest.folder)))
    }

    /// Writes every file but the config, which must be there already.
    pub fn write(&self) -> Result<()> {
        self.require_config_to_name_suite()?;

        let workspace = joining(&self.around, self.folder)?;
        let workspace = workspace.map(|(file, _)| Editing::begin(&file)).transpose()?;
        // It may have changed before the lock was taken.
        let joined = joining(&Manifest::all_around(self.folder)?, self.folder)?;

        let inferred = infer(self.folder, &Description::Own, None);
        let suite = ValidatedSuite::open(self.folder, &Description::Own)?;
        let findings = Scan::inspect(&suite, &Dialects)?;
        // What keeps a file from being read is among the questions below.
        let is_left_alone = inferred.as_ref().is_err_and(|problems| {
            problems.0.iter().all(|problem| problem.code == ErrorCode::WouldOverwrite)
        });
        if findings.faults.is_empty() && !is_left_alone {
            inferred?;
        }

        let generator = Generator::suite(self.folder);
        let library = self.library();
        let name = self.name(library.as_ref().map(|(name, _)| *name));
        let files = scaffold::test_crate(
            &name,
            library.clone(),
            &suite,
            &generator.stub()?,
            self.around.is_empty(),
        );
        write_new(self.folder, &files)?;
        if let Some((editing, (file, text))) = workspace.zip(joined) {
            editing.write(&text)?;
            say(format!("added it to the workspace in {}", file.display()));
        }

        if let Some(checkout) = scaffold::checkout() {
            say(format!(
                "It depends on conformkit in {}. Before you commit it, make that a git dependency, which every machine can follow.",
                checkout.display()
            ));
        }
        if library.is_none() {
            say("No library lies around it, so add yours to its dev-dependencies.");
        }
        say_what_was_found(&findings);
        say_questions(&suite, &findings.faults);

        if findings.faults.is_empty() {
            say(generator.plan(&Dialects)?.carry_out(false, false)?);
            say("Next:");
        } else {
            say(format!(
                "Next:\n  conformkit infer {0}\n  conformkit generate {0}",
                shell_path(self.folder)
            ));
        }
        say(format!(
            "  write the methods in {}",
            shell_path(&self.folder.join("tests/conformance.rs"))
        ));
        if self.around.is_empty() {
            let manifest = shell_path(&self.folder.join("Cargo.toml"));
            say(format!("  cargo test --manifest-path {manifest}"));
        } else {
            say(format!("  cargo test -p {name}"));
        }
        Ok(())
    }

    /// The name of the package. It has the folder's name in it, as a library may have several
    /// test crates.
    fn name(&self, library: Option<&str>) -> String {
        let real_folder = real_path(self.folder);
        let folder_name = real_folder.file_name().unwrap_or_default().to_string_lossy();
        let words: Vec<&str> = folder_name
            .split(|character: char| !character.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let suffix = if words.is_empty() { "tests".to_owned() } else { words.join("-") };

        let prefix = format!("{}-", library.unwrap_or("suite"));
        if suffix.starts_with(&prefix) { suffix } else { prefix + &suffix }
    }
}
