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
    around: Vec<Manifest>,
}

impl<'a> TestCrate<'a> {
    /// Fails if it cannot go into `folder`.
    pub fn new(folder: &'a Path, suite: &'a Path) -> Result<Self> {
        let (around, real) = (Manifest::all_around(folder)?, real_path(folder));
        let is_for_cargo = |package: &Manifest| {
            real.starts_with(package.folder.join("src"))
                || ["tests", "examples", "benches"].iter().any(|it| real == package.folder.join(it))
        };
        let is_foreign =
            |path: &String| !path.starts_with("conformkit") && !path.starts_with("schema/");
        let mut found = patterns::find(folder, "**/*", Reach::Authored)?.into_iter();
        let objection = if folder.join("Cargo.toml").exists() {
            let advice = "it is a crate already; to bring a test crate up to date, run `conformkit infer` and `conformkit generate` on it";
            advice.to_owned()
        } else if real.starts_with(real_path(suite)) {
            "its files would be taken for the suite's; name a folder outside it".to_owned()
        } else if around.iter().any(is_for_cargo) {
            "Cargo looks for the library's own code there; name another folder".to_owned()
        } else if let Some(own) = found.find(is_foreign) {
            format!("it has files, such as {}; name a new folder for the test crate", visible(&own))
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

    /// Writes all the rest, given its config.
    pub fn write(&self) -> Result<()> {
        let (named, _) = Description::Own.follow(self.folder)?;
        if real_path(&named) != real_path(self.suite) {
            let message =
                format!("its first line must say where the suite is: {}", self.line_on_suite());
            let problem = ErrorCode::UnusableConfig.because(message.trim_end());
            return Err(problem.in_file(self.folder.join(CONFIG_FILE)).into());
        }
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
        let library = self
            .around
            .first()
            .and_then(|it| Some((it.library()?, path_between(self.folder, &it.folder))));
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
        say(match self.around.is_empty() {
            true => {
                format!(
                    "  cargo test --manifest-path {}",
                    shell_path(&self.folder.join("Cargo.toml"))
                )
            }
            false => format!("  cargo test -p {name}"),
        });
        Ok(())
    }

    /// After the library and the folder, as a library may have several.
    fn name(&self, library: Option<&str>) -> String {
        let real = real_path(self.folder);
        let own = real.file_name().unwrap_or_default().to_string_lossy();
        let words = own.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let own = Some(Vec::from_iter(words).join("-")).filter(|own| !own.is_empty());
        let (own, first) = (own.unwrap_or("tests".to_owned()), library.unwrap_or("suite"));
        if own.starts_with(&format!("{first}-")) { own } else { format!("{first}-{own}") }
    }
}
