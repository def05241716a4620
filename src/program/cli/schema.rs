//! `conformkit schema`, which prints the schema of one of conformkit's formats.

use clap::Args;
use conformkit_suite::Result;
use conformkit_suite::config::Config;

use super::terminal::emit;

macro_rules! schemas {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../schema/", $name, ".schema.json")))),*] };
}

const SCHEMAS: [(&str, &str); 12] = schemas!(
    "answer",
    "baseline",
    "error-codes",
    "exploration",
    "fixture",
    "hello",
    "judge",
    "loader",
    "manifest",
    "reply",
    "report",
    "request"
);

/// Print the JSON Schema of one of conformkit's formats
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit schema report
  conformkit schema config > conformkit.schema.json")]
pub struct Schema {
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(SCHEMAS.iter().map(|(name, _)| *name).chain(["config"])))]
    format: String,
}

impl Schema {
    pub fn execute(self) -> Result<u8> {
        let text = SCHEMAS.iter().find(|(name, _)| *name == self.format).map_or_else(
            || format!("{:#}\n", Config::json_schema()),
            |(_, text)| (*text).to_owned(),
        );
        emit(|out| out.write_all(text.as_bytes()))?;
        Ok(0)
    }
}
