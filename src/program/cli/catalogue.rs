//! `conformkit catalogue`, which makes cases from the limits in a schema.

use std::path::PathBuf;

use clap::Args;
use conformkit_codegen::internal::Artefacts;
use conformkit_schemas::SchemaLoader;
use conformkit_suite::{Result, counted, visible};

use super::terminal::{complain, emit};
use super::types::mapping;
use crate::ErrorCode;
use crate::program::tools::catalogue::catalogue;

/// Write cases with accepted and rejected values for each property of a schema
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit catalogue components.schema.json
  conformkit catalogue components.schema.json --out conformance/catalogue.json --check")]
pub struct Catalogue {
    /// The JSON Schema
    schema: PathBuf,
    /// Write the cases to this file, and not to stdout
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write nothing; fail if the file would change
    #[arg(long, requires = "out")]
    check: bool,
    /// Read references that start with URL from DIR; nothing is ever fetched
    #[arg(long, value_name = "URL=DIR", value_parser = mapping)]
    map: Vec<(String, PathBuf)>,
}

impl Catalogue {
    pub fn execute(self) -> Result<u8> {
        let made = catalogue(
            &SchemaLoader::new(std::slice::from_ref(&self.schema), &self.map).load(&self.schema)?,
        )?;
        for property in &made.missing {
            complain(format!(
                "No valid object was found for {}, so it has no cases.",
                visible(property)
            ));
        }
        if made.cases == 0 {
            return Err(ErrorCode::NothingSelected
                .because("it has no property that a case could be made for")
                .in_file(&self.schema)
                .into());
        }
        if let Some(file) = self.out {
            let mut files = Artefacts::default();
            files.add(file, made.text);
            if self.check { files.check().fail_or(())? } else { files.write().map(drop)? }
        } else {
            emit(|out| out.write_all(made.text.as_bytes()))?;
        }
        complain(format!(
            "{} for {} of {} properties.",
            counted(made.cases, "case"),
            made.properties - made.missing.len(),
            made.properties
        ));
        Ok(0)
    }
}
