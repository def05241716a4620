//! `conformkit explain`, which prints what an error code means.

use std::path::PathBuf;

use clap::Args;
use conformkit_suite::scan::registry::Registry;
use conformkit_suite::{ErrorCode, Result, visible};

use super::location::default_suite;
use super::terminal::say;

/// Print the registry's entry for an error code, conformkit's own or a suite's
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit explain CK-1020
  conformkit explain TB-0001 examples/templates/conformance")]
pub struct Explain {
    code: String,
    /// The suite whose error-codes.json to look in
    #[arg(default_value_os_t = default_suite())]
    suite: PathBuf,
}

impl Explain {
    pub fn execute(self) -> Result<u8> {
        let texts = if let Some(code) = ErrorCode::from_code(&self.code.to_uppercase()) {
            [code.code(), code.title(), code.description(), code.help()].map(str::to_owned)
        } else {
            let entry = Registry::read(&self.suite)?
                .into_iter()
                .flat_map(|registry| registry.entries)
                .find(|entry| entry.code == self.code);
            let entry = entry.ok_or_else(|| {
                ErrorCode::UnusableCall.because(format!(
                    "{} is not a code of conformkit, or of the suite in {}",
                    self.code,
                    self.suite.display()
                ))
            })?;
            [entry.code, entry.title, entry.description, entry.help]
        };
        let [code, title, description, help] = texts.map(|text| visible(&text));
        say(format!("{code}: {title}\n\n{description}\n{help}").trim_end());
        Ok(0)
    }
}
