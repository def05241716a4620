//! The source of this crate, for generated crates that are to stand alone.

macro_rules! files {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!($path))),*] };
}

const FILES: &[(&str, &str)] = files![
    "decimal.rs",
    "deserialize.rs",
    "error.rs",
    "number.rs",
    "parse.rs",
    "read.rs",
    "schema.rs",
    "serialize.rs",
    "tape.rs",
    "validation.rs",
    "validation/blame.rs",
    "validation/keywords.rs",
    "validation/representation.rs",
    "validation/validator.rs",
    "value.rs",
    "variants.rs",
];

/// The files of a module that does all that this crate does with the feature `validate`, each with
/// its path in that module's folder.
pub fn as_a_module() -> Vec<(&'static str, String)> {
    let is_left_out = |line: &str| {
        ["#[cfg_attr(", "pub mod sources;", "// "].iter().any(|start| line.starts_with(start))
    };
    let root = include_str!("lib.rs").lines().filter(|line| !is_left_out(line));
    let root = root.map(|line| format!("{line}\n")).collect();

    let others = FILES.iter().map(|(path, text)| (*path, (*text).to_owned()));
    others.chain([("mod.rs", root)]).collect()
}
