//! The built-in configs, which describe public suites as they are checked out from upstream.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::tables::Table;
use super::{parse_toml, tables, uses};
use crate::exact::Value;
use crate::{ErrorCode, Problem};

/// The config for a suite that has no `[[fixtures]]` table of its own.
pub const ENVELOPE: &str = include_str!("../../presets/envelope.toml");

/// Each preset's name and text.
pub const ALL: &[(&str, &str)] = &[
    ("envelope", ENVELOPE),
    ("commonmark", include_str!("../../presets/commonmark.toml")),
    ("fhirpath", include_str!("../../presets/fhirpath.toml")),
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

/// A line of a preset such as `#+name key = 1` is a comment, unless the option `name` is asked for.
const OPTION_MARK: &str = "#+";

/// The text of a preset. `toml+int-as-float` is `toml` with the lines of that option switched on.
pub fn text(name_and_options: &str) -> Result<String, Problem> {
    let mut words = name_and_options.split('+');
    let name = words.next().unwrap_or_default();
    let Some((_, written)) = ALL.iter().find(|(known, _)| *known == name) else {
        let names: Vec<&str> = ALL.iter().map(|(name, _)| *name).collect();
        let message = format!("there is no preset `{name}`; there are {}", names.join(", "));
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

/// Every pointer, pattern and other name that the preset `name` has, with all its options on.
pub(crate) fn names_in(name: &str) -> Result<BTreeSet<String>, Problem> {
    let config = with_all_options(&text(name)?);

    let mut names = BTreeSet::new();
    add_strings_and_keys(&parse_toml(&config, ErrorCode::UnusableConfig)?, &mut names);

    // The fields in filters and the holes in templates are only parts of those strings.
    for Table { fixtures, keys } in tables::read(&config)? {
        let checks: Vec<_> = fixtures
            .check
            .iter()
            .flat_map(|entry| entry.for_each_field().unwrap_or_default())
            .map(Arc::new)
            .collect();
        let uses = uses::in_table(&fixtures, &checks, &keys)?;
        names.extend(uses.into_iter().map(|used| used.text));
    }
    Ok(names)
}

/// Switches on the lines of every option in the text of a `preset`.
fn with_all_options(preset: &str) -> String {
    let lines = preset.lines().map(|line| match line.strip_prefix(OPTION_MARK) {
        Some(option) => option.split_once(' ').map_or("", |(_, setting)| setting),
        None => line,
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn add_strings_and_keys(value: &Value, names: &mut BTreeSet<String>) {
    if let Some(text) = value.as_str() {
        names.insert(text.to_owned());
    }
    if let Some(members) = value.as_object() {
        names.extend(members.keys().cloned());
    }
    for child in value.child_values() {
        add_strings_and_keys(child, names);
    }
}
