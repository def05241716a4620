//! `conformkit init`.

use std::path::{Path, PathBuf};

use crate::ErrorCode;
use crate::dialects::Dialects;
use clap::{Args, ValueEnum};
use conformkit_codegen::Generator;
use conformkit_suite::config::{CONFIG_FILE, Description};
use conformkit_suite::files::write_atomically;
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::scan::Suite;
use conformkit_suite::{Problems, Result, USUAL_SUITE, counted, visible};

use super::location::refuse_part_of_a_suite;
use super::terminal::{say, shell_line};
use crate::tools::init::guess;

/// Start a working suite with an adapter, or describe a folder that already has fixtures
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit init
  conformkit init spec-tests --adapter rust
  conformkit init path/to/existing/fixtures")]
pub struct Init {
    /// The suite's folder
    #[arg(value_name = "DIR", default_value = USUAL_SUITE)]
    folder: PathBuf,
    /// The adapter's language
    #[arg(long, visible_alias = "lang", value_enum, default_value = "python")]
    adapter: Language,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    Rust,
    Python,
    Node,
}

const SUITE: [(&str, &str); 2] = [
    ("schema/divide-fixture.schema.json", include_str!("scaffold/divide-fixture.schema.json")),
    ("divide/basic.json", include_str!("scaffold/basic.json")),
];

/// The crate depends on the source that this program was built from while that is there, so that
/// the two agree; and otherwise on the published version.
fn cargo_manifest() -> String {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
    let source = |folder: PathBuf| match checkout.join("codegen/Cargo.toml").is_file() {
        true => format!("path = {}", toml_edit::Value::from(folder.to_string_lossy().as_ref())),
        false => format!("version = \"{}\"", env!("CARGO_PKG_VERSION")),
    };
    include_str!("scaffold/rust/Cargo.toml.in")
        .replace("CONFORMKIT", &source(checkout.to_owned()))
        .replace("CODEGEN", &source(checkout.join("codegen")))
}

impl Init {
    pub fn execute(self) -> Result<u8> {
        let folder = shell_line(&[self.folder.display().to_string()]);
        if self.folder.is_file() {
            return Err(ErrorCode::NoSuite
                .because("this is not a folder")
                .in_file(&self.folder)
                .into());
        } else if let Some(config) = guess::config(&self.folder)? {
            refuse_part_of_a_suite(&self.folder, &Description::Own)?;
            self.write_new(&[(CONFIG_FILE, &config)])?;
            let suite = Suite::open(&self.folder, &Description::Own)?;
            say(format!(
                "It describes {} by a guess. Read it, then try:\n  conformkit list {folder} --json --requests",
                counted(suite.files.len(), "file")
            ));
            return Ok(0);
        }
        let found = patterns::find(&self.folder, "**/*", Reach::Everywhere)?;
        if let Some(own) =
            found.iter().find(|path| ![".gitkeep", ".gitignore"].contains(&path.as_str()))
        {
            let message = format!(
                "nothing was written: it has files, such as {}, and none is plainly a fixture\n\
                 write a conformkit.toml for them as docs/config.md describes, or name a new folder for the demo",
                visible(own)
            );
            return Err(ErrorCode::WouldOverwrite.because(message).in_file(&self.folder).into());
        }
        let manifest = cargo_manifest();
        let (adapter, runner): (&[(&str, &str)], &[&str]) = match self.adapter {
            Language::Python => {
                (&[("adapter.py", include_str!("scaffold/adapter.py"))], &["python3"])
            }
            Language::Node => (&[("adapter.mjs", include_str!("scaffold/adapter.mjs"))], &["node"]),
            Language::Rust => (
                &[
                    ("adapter/Cargo.toml", &manifest),
                    ("adapter/build.rs", include_str!("scaffold/rust/build.rs")),
                    ("adapter/src/main.rs", include_str!("scaffold/rust/main.rs")),
                    ("adapter/.gitignore", "target/\n"),
                ],
                &["cargo", "run", "--quiet", "--manifest-path"],
            ),
        };
        let mut config = include_str!("scaffold/conformkit.toml").to_owned();
        if let Language::Rust = self.adapter {
            config += "exclude = [\"adapter\"]\n";
        }
        self.write_new(&[&[(CONFIG_FILE, config.as_str())], &SUITE[..], adapter].concat())?;
        let mut generator = Generator::suite(&self.folder);
        let entry = self.folder.join(adapter[0].0).display().to_string();
        say("Next:");
        if let Language::Rust = self.adapter {
            generator = generator.out(self.folder.join("adapter/generated"));
            let entry = shell_line(std::slice::from_ref(&entry));
            say(format!(
                "  cargo test --manifest-path {entry}\n  cargo build --manifest-path {entry}"
            ));
        }
        generator.plan(&Dialects)?.carry_out(false)?;
        let command = shell_line(
            &runner.iter().map(|word| (*word).to_owned()).chain([entry]).collect::<Vec<_>>(),
        );
        say(format!("  conformkit run {folder} --impl {}", shell_line(&[command])));
        Ok(0)
    }

    /// Writes all of `files`, or none if any is there already.
    fn write_new(&self, files: &[(&str, &str)]) -> Result<()> {
        let taken = files
            .iter()
            .map(|(path, _)| self.folder.join(path))
            .filter(|path| path.symlink_metadata().is_ok());
        Problems(
            taken
                .map(|path| ErrorCode::WouldOverwrite.because("it is there already").in_file(path))
                .collect(),
        )
        .or(())?;
        for (path, text) in files {
            write_atomically(&self.folder.join(path), text)?;
            say(format!("wrote {}", self.folder.join(path).display()));
        }
        Ok(())
    }
}
