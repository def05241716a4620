//! `conformkit generate`, which writes or checks a suite's generated files.

use std::path::PathBuf;

use crate::ErrorCode;
use crate::program::tools::gallery::gallery;
use clap::Args;
use conformkit_codegen::Generator;
use conformkit_codegen::internal::Artefacts;
use conformkit_harness::dialects::Dialects;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::Result;
use conformkit_suite::config::{Description, Targets};

use super::languages::LanguageArgs;
use super::location::{DescriptionArgs, refuse_part_of_a_suite};
use super::outputs::OutputKind;
use super::terminal::say;

/// Write the committed files: types, lock, manifest and ERROR-CODES.md
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit generate
  conformkit generate --check
  conformkit generate --crate suite-types
  conformkit generate ../cts --preset jsonpath --out generated
  conformkit generate ../cts --preset jsonpath --python fixtures")]
pub struct Generate {
    /// The suite's folder [default: conformance]
    suite: Option<PathBuf>,
    #[command(flatten)]
    description_args: DescriptionArgs,
    /// List every file that is written, and every field that has no type
    #[arg(short, long)]
    verbose: bool,
    /// Write nothing; fail if anything would change
    #[arg(long)]
    check: bool,
    /// The folder for the types and the lock [default: `generated` in the suite's crate, or else in the suite]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write a Rust crate of the suite's types into DIR, which also names it
    #[arg(long = "crate", value_name = "DIR")]
    types_crate: Option<PathBuf>,
    #[command(flatten)]
    languages: LanguageArgs,
    /// A TOML file that adjusts the types: more derives, other names, types of your own
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Write only the lock and the manifest, for schemas whose text is not yours to copy
    #[arg(long)]
    lock_only: bool,
    /// Also write a page on which to browse the cases and the fields of their schemas
    #[arg(long, value_name = "FILE.html", conflicts_with = "schemas_only")]
    gallery: Option<PathBuf>,
    /// The folder holds schemas, and no fixtures
    #[arg(long, conflicts_with_all = ["config", "preset"])]
    schemas_only: bool,
}

impl Generate {
    pub fn execute(self) -> Result<u8> {
        let folder = self.description_args.suite_or_default(self.suite.as_deref());
        if let Some(page) = self.gallery.as_ref().filter(|_| !self.check) {
            OutputKind::Gallery.refuse_overwrite(page)?;
        }
        if !self.schemas_only {
            refuse_part_of_a_suite(&folder, &self.description_args.description())?;
        }
        let mut generator = match self.schemas_only {
            true => Generator::schemas(&folder),
            false => Generator::suite(&folder).described_by(self.description_args.description()),
        };
        let languages = self.languages.folders();
        // A suite that is described from outside is someone else's, and is not written to.
        let is_foreign = self.description_args.description() != Description::Own;
        let beside_types =
            languages.first().filter(|_| is_foreign).map(|(_, folder)| folder.clone());
        generator = generator.targets(Targets { types_crate: self.types_crate, languages });
        if let Some(out) = self.out.or(beside_types) {
            generator = generator.out(out);
        }
        if let Some(settings) = self.settings {
            generator = generator.settings(settings);
        }
        if self.lock_only {
            generator = generator.lock_only();
        }
        say(generator.plan(&Dialects)?.carry_out(self.check, self.verbose)?);
        // The gallery shows a sound suite, so the manifest has to be written first.
        if let Some(path) = self.gallery {
            let mut page = Artefacts::default();
            let text =
                gallery(&ValidatedSuite::open(&folder, &self.description_args.description())?)?;
            let mut sealed = Vec::new();
            let written =
                OutputKind::Gallery.write_sealed(&mut sealed, |out| out.write_all(text.as_bytes()));
            written.map_err(|error| ErrorCode::CannotWrite.because(error).in_file(&path))?;
            page.add(path.clone(), String::from_utf8_lossy(&sealed).into_owned());
            if self.check {
                page.check().fail_or(())?
            } else {
                page.write().map(|_| say(format!("wrote {}", path.display())))?
            }
        }
        Ok(0)
    }
}
