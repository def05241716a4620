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
            let message = "it has no fixtures that a schema could be written for: scenarios have none, a case needs what its `kind` is made from, and an envelope needs a `schema` that ends in .json";
            ErrorCode::NothingSelected.because(message).in_file(&folder)
        })?;
        if changes > 0 && self.out.is_none() {
            say("Read them, then run `conformkit generate` to bring the types up to date.");
        }
        Ok(0)
    }
}

/// Writes the schemas of the suite in `folder`, and points its config at them. If `out` is given,
/// the schemas go there instead and the config stays as it is.
///
/// Returns how many files changed, or `None` if the suite has nothing that a schema could describe.
pub fn infer(
    folder: &Path,
    description: &Description,
    out: Option<&Path>,
) -> Result<Option<usize>> {
    let suite = ValidatedSuite::open(folder, description)?;
    let schemas = schemas(&suite)?;
    let mut config_edit = None;
    if out.is_none() {
        config_edit = pointed_config(&suite, &schemas)?;
        refuse_to_change_foreign_suite(&suite, &schemas)?;
    }

    let mut changes = 0;
    for schema in &schemas {
        let file = match out {
            Some(out) => out.join(distinct_file_name(schema, &schemas)),
            None => schema.file.clone(),
        };
        if !is_replaceable(&file) {
            say(format!("kept {}, which someone wrote or edited", file.display()));
        } else if is_up_to_date(&file, schema) {
            say(format!("{} is up to date", file.display()));
        } else {
            write_atomically(&file, &schema.text)?;
            say(format!("wrote {}", file.display()));
            changes += 1;
        }
    }

    if let Some((config, text)) = config_edit {
        config.write(&text)?;
        say(format!("pointed {} at the schemas", suite.config.file.display()));
        changes += 1;
    }
    Ok((!schemas.is_empty()).then_some(changes))
}

/// Fails if `suite` is someone else's, and writing the `schemas` would change a file in it.
fn refuse_to_change_foreign_suite(suite: &ValidatedSuite, schemas: &[Inferred]) -> Result<()> {
    let has_own_config = suite.description == Description::Own;
    let changes_the_suite = |schema: &Inferred| {
        let is_written = is_replaceable(&schema.file) && !is_up_to_date(&schema.file, schema);
        let changes_its_config = has_own_config && !schema.unpointed.is_empty();
        (is_written && suite.contains(&schema.file)) || changes_its_config
    };

    if suite.is_foreign && schemas.iter().any(changes_the_suite) {
        let message = "it is someone else's suite, and its schemas belong inside it\n\
                       if it is yours, name this folder itself; otherwise give --out";
        return Err(ErrorCode::WouldOverwrite.because(message).in_file(&suite.root).into());
    }
    Ok(())
}

fn is_up_to_date(file: &Path, schema: &Inferred) -> bool {
    read_text(file).is_ok_and(|text| text == schema.text)
}

/// The name of `schema` when `all` schemas are written to one folder. If several have the same
/// file name, each is named after its whole path.
fn distinct_file_name(schema: &Inferred, all: &[Inferred]) -> String {
    let name = file_name(schema);
    match all.iter().filter(|other| file_name(other) == name).count() {
        1 => name.to_owned(),
        _ => schema.path.replace('/', "-"),
    }
}

fn file_name(schema: &Inferred) -> &str {
    schema.path.rsplit('/').next().unwrap_or_default()
}
