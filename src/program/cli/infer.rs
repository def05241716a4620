//! `conformkit infer`, which writes schemas that fit the fixtures.

use std::path::{Path, PathBuf};

use clap::Args;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::Result;
use conformkit_suite::config::Description;
use conformkit_suite::files::{read_text, write_atomically};

use super::location::{DescriptionArgs, refuse_part_of_a_suite};
use super::terminal::say;
use crate::ErrorCode;
use crate::program::tools::infer::{Inferred, is_replaceable, pointed_config, schemas};

/// Write a schema for each kind from its fixtures, and point the config at it
#[derive(Args)]
#[command(after_help = "\
A schema that someone wrote or edited is never replaced.

Examples:
  conformkit infer
  conformkit infer path/to/suite --out /tmp/compare")]
pub struct Infer {
    /// The suite's folder, or a test crate's [default: conformance]
    suite: Option<PathBuf>,
    #[command(flatten)]
    description_args: DescriptionArgs,
    /// Write the schemas to this folder instead, and leave the config as it is
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Infer {
    pub fn execute(self) -> Result<u8> {
        let folder = self.description_args.suite_or_default(self.suite.as_deref());
        let description = self.description_args.description();
        refuse_part_of_a_suite(&folder, &description)?;
        let changes = infer(&folder, &description, self.out.as_deref())?.ok_or_else(|| {
            let message = "it has no fixtures that a schema could be written for: scenarios have none, and an envelope needs a `schema` that ends in .json";
            ErrorCode::NothingSelected.because(message).in_file(&folder)
        })?;
        if changes > 0 && self.out.is_none() {
            say("Read them, then run `conformkit generate` to bring the types up to date.");
        }
        Ok(0)
    }
}

/// Fails if `suite` is someone else's, and one of the `schemas` or its config would change it.
fn refuse_to_write_into_another(suite: &ValidatedSuite, schemas: &[Inferred]) -> Result<()> {
    let has_its_config = suite.description == Description::Own;
    let changes_it = |schema: &Inferred| {
        let is_new = is_replaceable(&schema.file)
            && !read_text(&schema.file).is_ok_and(|text| text == schema.text);
        is_new && suite.contains(&schema.file) || has_its_config && !schema.unpointed.is_empty()
    };
    if suite.is_foreign && schemas.iter().any(changes_it) {
        let message = "it is someone else's suite, and its schemas belong inside it\n\
                       if it is yours, name this folder itself; otherwise give --out";
        return Err(ErrorCode::WouldOverwrite.because(message).in_file(&suite.root).into());
    }
    Ok(())
}

/// Writes the schemas of the suite in `folder`. Says how many files changed, if it can have any schemas.
pub fn infer(
    folder: &Path,
    description: &Description,
    out: Option<&Path>,
) -> Result<Option<usize>> {
    let suite = ValidatedSuite::open(folder, description)?;
    let schemas = schemas(&suite)?;
    let mut config = None;
    if out.is_none() {
        config = pointed_config(&suite, &schemas)?;
        refuse_to_write_into_another(&suite, &schemas)?;
    }
    let name_of = |it: &Inferred| it.path.rsplit('/').next().unwrap_or_default().to_owned();
    let mut changes = 0;
    for schema in &schemas {
        let name = match schemas.iter().filter(|other| name_of(other) == name_of(schema)).count() {
            1 => name_of(schema),
            _ => schema.path.replace('/', "-"),
        };
        let file = out.map_or_else(|| schema.file.clone(), |out| out.join(name));
        if !is_replaceable(&file) {
            say(format!("kept {}, which someone wrote or edited", file.display()));
        } else if read_text(&file).is_ok_and(|text| text == schema.text) {
            say(format!("{} is up to date", file.display()));
        } else {
            write_atomically(&file, &schema.text)?;
            say(format!("wrote {}", file.display()));
            changes += 1;
        }
    }
    if let Some((file, text)) = config {
        file.write(&text)?;
        say(format!("pointed {} at the schemas", suite.config.file.display()));
        changes += 1;
    }
    Ok((!schemas.is_empty()).then_some(changes))
}
