//! Configs for public suites, as they are checked out upstream.

use crate::{ErrorCode, Problem};

/// What describes a suite that has no `[[fixtures]]` of its own.
pub const ENVELOPE: &str = include_str!("../../presets/envelope.toml");

/// Each preset's name and text.
pub const ALL: &[(&str, &str)] = &[
    ("envelope", ENVELOPE),
    ("json-schema", include_str!("../../presets/json-schema.toml")),
    ("jsonpath", include_str!("../../presets/jsonpath.toml")),
    ("liquid", include_str!("../../presets/liquid.toml")),
    ("mdbase", include_str!("../../presets/mdbase.toml")),
    ("messageformat", include_str!("../../presets/messageformat.toml")),
    ("omni-ir", include_str!("../../presets/omni-ir.toml")),
    ("purl", include_str!("../../presets/purl.toml")),
    ("regelrecht", include_str!("../../presets/regelrecht.toml")),
    ("toml", include_str!("../../presets/toml.toml")),
    ("toml-1.1", include_str!("../../presets/toml-1.1.toml")),
    ("yaml", include_str!("../../presets/yaml.toml")),
];

/// The text of the preset called `name`.
pub fn text(name: &str) -> Result<&'static str, Problem> {
    ALL.iter().find(|(known, _)| *known == name).map(|(_, text)| *text).ok_or_else(|| {
        let names: Vec<&str> = ALL.iter().map(|(name, _)| *name).collect();
        ErrorCode::UnusableCall
            .because(format!("there is no preset `{name}`; there are {}", names.join(", ")))
    })
}
