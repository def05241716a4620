//! The source of this crate, for generated crates that are to stand alone.

/// Pairs each path with the text of its file.
macro_rules! files {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!($path))),*] };
}

/// Every file that the copy needs, besides `lib.rs`.
const FILES: &[(&str, &str)] = files![
    "decimal.rs",
    "deserialize.rs",
    "error.rs",
    "format.rs",
    "number.rs",
    "parse.rs",
    "parse/parser.rs",
    "read.rs",
    "schema.rs",
    "serialize.rs",
    "tape.rs",
    "validation.rs",
    "validation/error_limit.rs",
    "validation/explanation.rs",
    "validation/keywords.rs",
    "validation/representation.rs",
    "validation/validator.rs",
    "value.rs",
    "variants.rs",
];

/// The files of a module that does all that this crate does with the feature `validate`, each with
/// its path in that module's folder.
pub fn as_a_module() -> Vec<(&'static str, String)> {
    let mut files: Vec<(&str, String)> =
        FILES.iter().map(|(path, text)| (*path, (*text).to_owned())).collect();
    files.push(("mod.rs", module_root()));
    files
}

/// `lib.rs` as the root of a module. It loses the switch that turns validation off, this module,
/// and the plain comments, which are about this crate.
fn module_root() -> String {
    let is_left_out = |line: &str| {
        ["#[cfg_attr(", "pub mod sources;", "// "].iter().any(|start| line.starts_with(start))
    };
    let lines = include_str!("lib.rs").lines().filter(|line| !is_left_out(line));
    lines.map(|line| format!("{line}\n")).collect()
}
