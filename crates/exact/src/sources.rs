//! The source of this crate, for generated crates that are to stand alone.

/// Pairs each path with the text of its file.
macro_rules! files {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!($path))),*] };
}

/// Every file that the copy needs, besides `lib.rs`.
const FILES: &[(&str, &str)] = files![
    "bytes.rs",
    "decimal.rs",
    "deserialize.rs",
    "error.rs",
    "format.rs",
    "no_validation.rs",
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

/// The files of a copy of this crate, each with its path in the copy's folder of sources. `root` is
/// what the copy calls `lib.rs`, which is `mod.rs` if the copy is a module.
pub fn copy(root: &'static str) -> Vec<(&'static str, String)> {
    let mut files: Vec<(&str, String)> =
        FILES.iter().map(|(path, text)| (*path, (*text).to_owned())).collect();
    files.push((root, root_of_a_copy()));
    files
}

/// `lib.rs` without this module, and without the plain comments, which are about this crate.
fn root_of_a_copy() -> String {
    let is_left_out = |line: &str| line == "pub mod sources;" || line.starts_with("// ");
    let lines = include_str!("lib.rs").lines().filter(|line| !is_left_out(line));
    lines.map(|line| format!("{line}\n")).collect()
}
