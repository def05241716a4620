//! `conformkit generate` and `conformkit types`.

use std::path::PathBuf;

use clap::Args;
use conformkit::gallery::gallery;
use conformkit::suite::{Result, Suite};
use conformkit_codegen::{Artefacts, Generator, TypesCrate};

use crate::DescriptionArgs;
use crate::terminal::say;

/// Write the committed files: types, lock, manifest and ERROR-CODES.md
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit generate
  conformkit generate --check
  conformkit generate ../cts --preset jsonpath --out generated")]
pub struct Generate {
    /// The suite's folder
    #[arg(default_value = "conformance")]
    suite: PathBuf,
    #[command(flatten)]
    described: DescriptionArgs,
    /// Write nothing; fail if anything would change
    #[arg(long)]
    check: bool,
    /// The folder for the types and the lock [default: `generated` in the suite's crate, or else in the suite]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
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
        let mut generator = match self.schemas_only {
            true => Generator::schemas(&self.suite),
            false => Generator::suite(&self.suite).described_by(self.described.description()),
        };
        if let Some(out) = self.out {
            generator = generator.out(out);
        }
        if self.lock_only {
            generator = generator.lock_only();
        }
        say(generator.plan()?.carry_out(self.check)?);
        // The gallery shows a sound suite, so the manifest has to be written first.
        if let Some(path) = self.gallery {
            let mut page = Artefacts::default();
            page.add(
                path.clone(),
                gallery(&Suite::open(&self.suite, &self.described.description())?)?,
            );
            if self.check {
                page.check().or(())?
            } else {
                page.write().map(|_| say(format!("wrote {}", path.display())))?
            }
        }
        Ok(0)
    }
}

/// Write a standalone crate of exact types for any JSON Schemas
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit types schema/*.json --crate spec-types
  conformkit types api.json --crate api-types --map https://example.com/schemas/=vendor
  conformkit types schema/*.json --bundle bundled")]
pub struct Types {
    /// The schemas; each becomes a module that exports `Root`
    #[arg(required = true, value_name = "SCHEMA")]
    schemas: Vec<PathBuf>,
    /// The crate's folder, which also names it
    #[arg(long = "crate", value_name = "DIR", required_unless_present = "bundle")]
    folder: Option<PathBuf>,
    /// Read references that start with URL from DIR; nothing is ever fetched
    #[arg(long, value_name = "URL=DIR", value_parser = mapping)]
    map: Vec<(String, PathBuf)>,
    /// Write each schema into DIR as one self-contained document
    #[arg(long, value_name = "DIR")]
    bundle: Option<PathBuf>,
    /// Write nothing; fail if anything would change
    #[arg(long)]
    check: bool,
}

fn mapping(text: &str) -> Result<(String, PathBuf), String> {
    let (url, folder) = text.split_once('=').ok_or("write it as URL=DIR")?;
    let folder = PathBuf::from(folder);
    if folder.exists() {
        Ok((url.to_owned(), folder))
    } else {
        Err(format!("{} does not exist", folder.display()))
    }
}

impl Types {
    pub fn execute(self) -> Result<u8> {
        if let Some(missing) = self.schemas.iter().find(|schema| !schema.is_file()) {
            return Err(conformkit::ErrorCode::UnusableCall
                .because("there is no such file")
                .in_file(missing)
                .into());
        }
        let types = TypesCrate {
            schemas: self.schemas,
            map: self.map,
            folder: self.folder,
            bundles: self.bundle,
        };
        say(types.plan()?.carry_out(self.check)?);
        Ok(0)
    }
}
