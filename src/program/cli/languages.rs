//! The options that ask for types in a language besides Rust.

use std::path::PathBuf;

use clap::Args;
use conformkit_suite::config::Language;

#[derive(Args)]
pub struct LanguageArgs {
    /// Write TypeScript into DIR
    #[arg(long, value_name = "DIR")]
    typescript: Option<PathBuf>,
    /// Write modules that Node runs as they are, and their declarations, into DIR
    #[arg(long, value_name = "DIR")]
    javascript: Option<PathBuf>,
    /// Write Python into the package DIR
    #[arg(long, value_name = "DIR")]
    python: Option<PathBuf>,
}

impl LanguageArgs {
    /// Each language that is asked for, with its folder.
    pub fn folders(self) -> Vec<(Language, PathBuf)> {
        let all = [
            (Language::TypeScript, self.typescript),
            (Language::JavaScript, self.javascript),
            (Language::Python, self.python),
        ];
        all.into_iter().filter_map(|(language, folder)| Some((language, folder?))).collect()
    }
}
