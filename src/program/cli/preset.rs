//! `conformkit preset`, which prints a built-in config.

use clap::Args;
use conformkit_suite::Result;
use conformkit_suite::config::presets;

use super::terminal::emit;

/// Print a built-in config, to read or to edit; with no name, list them
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit preset
  conformkit preset liquid > liquid.toml")]
pub struct Preset {
    name: Option<String>,
}

impl Preset {
    pub fn execute(self) -> Result<u8> {
        let names = || presets::ALL.iter().map(|(name, _)| format!("{name}\n")).collect::<String>();
        let text = self.name.map_or_else(|| Ok(names()), |name| presets::text(&name))?;
        emit(|out| out.write_all(text.as_bytes()))?;
        Ok(0)
    }
}
