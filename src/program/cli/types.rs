//! `conformkit types`, which writes types for schemas that need not belong to a suite.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use conformkit_codegen::internal::TypesCrate;
use conformkit_suite::Result;

use super::languages::LanguageArgs;
use super::outputs::refuse_input;
use super::terminal::say;

/// Write types for any JSON Schemas, in Rust, TypeScript or Python
#[derive(Args)]
#[command(group = ArgGroup::new("output").required(true).multiple(true).args(["folder", "typescript", "javascript", "python", "bundle"]))]
#[command(after_help = "\
Examples:
  conformkit types schema/*.json --crate spec-types
  conformkit types schema/*.json --typescript src/spec --python spec_types
  conformkit types api.json --crate api-types --map https://example.com/schemas/=vendor
  conformkit types schema/*.json --bundle bundled")]
pub struct Types {
    /// The schemas or OpenAPI documents; each becomes a module
    #[arg(required = true, value_name = "SCHEMA")]
    schemas: Vec<PathBuf>,
    /// Write a Rust crate into DIR, which also names it
    #[arg(long = "crate", value_name = "DIR")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    languages: LanguageArgs,
    /// Read references that start with URL from DIR; nothing is ever fetched
    #[arg(long, value_name = "URL=DIR", value_parser = mapping)]
    map: Vec<(String, PathBuf)>,
    /// Write each schema into DIR as one self-contained document
    #[arg(long, value_name = "DIR")]
    bundle: Option<PathBuf>,
    /// A TOML file that adjusts the types: more derives, other names, types of your own
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// List every file that is written, and every field that has no type
    #[arg(short, long)]
    verbose: bool,
    /// Write nothing; fail if anything would change
    #[arg(long)]
    check: bool,
}

pub fn mapping(text: &str) -> Result<(String, PathBuf), String> {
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
            return Err(crate::ErrorCode::UnusableCall
                .because(if missing.is_dir() {
                    "this is a folder; name the schemas in it or, for a suite, run `conformkit generate` with --crate"
                } else {
                    "there is no such file"
                })
                .in_file(missing)
                .into());
        }
        let types = TypesCrate {
            schemas: self.schemas,
            map: self.map,
            folder: self.folder,
            languages: self.languages.folders(),
            bundles: self.bundle,
            settings: self.settings,
        };
        let plan = types.plan()?;
        if !self.check {
            plan.artefacts.paths().try_for_each(|output| refuse_input(&types.schemas, output))?;
        }
        say(plan.carry_out(self.check, self.verbose)?);
        Ok(0)
    }
}
