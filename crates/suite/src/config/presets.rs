//! Configs for public suites, as they are checked out upstream.

use std::collections::BTreeSet;

use super::{parse_toml, tables, uses};
use crate::exact::Value;
use crate::{ErrorCode, Problem};

/// What describes a suite that has no `[[fixtures]]` of its own.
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

/// A line that starts with this and a word belongs to that option, and counts only if it is given.
const OPTION_MARK: &str = "#+";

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

/// All the pointers, patterns and other names in the preset `name`, with any of its options.
pub(crate) fn names_in(name: &str) -> Result<BTreeSet<String>, Problem> {
    fn add_strings(value: &Value, names: &mut BTreeSet<String>) {
        names.extend(value.as_str().map(str::to_owned));
        names.extend(value.as_object().into_iter().flat_map(|members| members.keys().cloned()));
        value.child_values().for_each(|child| add_strings(child, names));
    }
    let written = text(name)?;
    let lines = written.lines().map(|line| match line.strip_prefix(OPTION_MARK) {
        Some(option) => option.split_once(' ').map_or("", |(_, setting)| setting),
        None => line,
    });
    let with_all_options = lines.collect::<Vec<_>>().join("\n");

    let mut names = BTreeSet::new();
    add_strings(&parse_toml(&with_all_options, ErrorCode::UnusableConfig)?, &mut names);
    for (table, keys) in tables::of(&with_all_options)? {
        let checks =
            table.check.iter().flat_map(|check| check.for_each_field().unwrap_or_default());
        let checks: Vec<_> = checks.map(std::sync::Arc::new).collect();
        names.extend(uses::of(&table, &checks, &keys)?.into_iter().map(|used| used.text));
    }
    Ok(names)
}
