//! Configs for public suites, as they are checked out upstream.

use crate::{ErrorCode, Problem};

/// What describes a suite that has no `[[fixtures]]` of its own.
pub const ENVELOPE: &str = include_str!("../../presets/envelope.toml");

/// Each preset's name and text.
pub const ALL: &[(&str, &str)] = &[
    ("envelope", ENVELOPE),
    ("commonmark", include_str!("../../presets/commonmark.toml")),
    ("html5lib", include_str!("../../presets/html5lib.toml")),
    ("json-patch", include_str!("../../presets/json-patch.toml")),
    ("json-schema", include_str!("../../presets/json-schema.toml")),
    ("jsonata", include_str!("../../presets/jsonata.toml")),
    ("jsonpath", include_str!("../../presets/jsonpath.toml")),
    ("kdl", include_str!("../../presets/kdl.toml")),
    ("liquid", include_str!("../../presets/liquid.toml")),
    ("mdbase", include_str!("../../presets/mdbase.toml")),
    ("messageformat", include_str!("../../presets/messageformat.toml")),
    ("mustache", include_str!("../../presets/mustache.toml")),
    ("omni-ir", include_str!("../../presets/omni-ir.toml")),
    ("publicsuffix", include_str!("../../presets/publicsuffix.toml")),
    ("purl", include_str!("../../presets/purl.toml")),
    ("regelrecht", include_str!("../../presets/regelrecht.toml")),
    ("structured-fields", include_str!("../../presets/structured-fields.toml")),
    ("toml", include_str!("../../presets/toml.toml")),
    ("toml-1.1", include_str!("../../presets/toml-1.1.toml")),
    ("toml-1.1-encoder", include_str!("../../presets/toml-1.1-encoder.toml")),
    ("toml-encoder", include_str!("../../presets/toml-encoder.toml")),
    ("uritemplate", include_str!("../../presets/uritemplate.toml")),
    ("wpt-url", include_str!("../../presets/wpt-url.toml")),
    ("yaml", include_str!("../../presets/yaml.toml")),
];

/// A line that starts with this and a word belongs to that option, and counts only if it is given.
const OPTION_MARK: &str = "#+";

fn option_in(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix(OPTION_MARK)?.split_once(' ')
}

/// The text of a preset. `toml+int-as-float` is `toml` with the lines of that option switched on.
pub fn text(name_and_options: &str) -> Result<String, Problem> {
    let mut words = name_and_options.split('+');
    let name = words.next().unwrap_or_default();
    let Some((_, written)) = ALL.iter().find(|(known, _)| *known == name) else {
        let names = Vec::from_iter(ALL.iter().map(|(name, _)| *name)).join(", ");
        let message = format!("there is no preset `{name}`; there are {names}");
        return Err(ErrorCode::UnusableCall.because(message));
    };
    let mut text = (*written).to_owned();
    for option in words {
        let mark = format!("{OPTION_MARK}{option} ");
        if !written.contains(&mark) {
            let message = format!(
                "the preset `{name}` has no option `{option}`; `conformkit preset {name}` shows its own"
            );
            return Err(ErrorCode::UnusableCall.because(message));
        }
        text = text.replace(&mark, "");
    }
    Ok(text)
}

/// Whether `text` is that of a preset, with any of its options and whatever its schemas are.
pub(super) fn is_one(text: &str) -> bool {
    fn with_all_options(text: &str) -> impl Iterator<Item = &str> {
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with("schema = "));
        lines.map(|line| option_in(line).map_or(line, |(_, rest)| rest))
    }
    ALL.iter().any(|(_, preset)| with_all_options(preset).eq(with_all_options(text)))
}
