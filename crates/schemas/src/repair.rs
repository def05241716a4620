//! Repairs references and patterns that the drafts do not allow, but that published schemas have
//! because validators in JavaScript accept them.

use std::borrow::Cow;
use std::sync::LazyLock;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use regex::Regex;

use crate::subschemas::edit_each;
use conformkit_exact::{Map, Value};

/// The characters that must be escaped anywhere in a URI. Brackets are allowed in a host.
const NOT_IN_URI: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');
const NOT_IN_FRAGMENT: &AsciiSet = &NOT_IN_URI.add(b'[').add(b']').add(b'#');

/// Repairs `document`. Its members are also sorted, so that nothing depends on their order in a file.
pub(crate) fn repair(document: &mut Value) {
    sort(document);
    edit_each(document, &(), &mut |schema, ()| {
        for (keyword, value) in schema {
            match (keyword.as_str(), value) {
                ("$ref" | "$dynamicRef" | "$id" | "id", Value::String(uri)) => *uri = encoded(uri),
                ("pattern", Value::String(pattern)) => *pattern = usable(pattern).into_owned(),
                ("patternProperties", Value::Object(patterns)) => repair_keys(patterns),
                _ => {}
            }
        }
    });
}

fn sort(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(sort),
        Value::Object(members) => {
            members.sort_keys();
            members.values_mut().for_each(sort);
        }
        _ => {}
    }
}

/// A reference to the subschema at `pointer`, within its own document.
pub(crate) fn fragment(pointer: &str) -> String {
    encoded(&format!("#{}", pointer.replace('%', "%25")))
}

/// `uri` with all that it may not have percent-encoded. Escapes that it has already are kept.
pub(crate) fn encoded(uri: &str) -> String {
    static PERCENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("%([0-9a-fA-F]{2})?").expect("the pattern is valid"));
    let mut uri = Cow::from(uri);
    if uri.contains('%') {
        // A percent sign that starts no escape is itself escaped.
        let keep = |escape: &regex::Captures<'_>| {
            format!("%{}", escape.get(1).map_or("25", |hex| hex.as_str()))
        };
        uri = PERCENT.replace_all(&uri, keep).into_owned().into();
    }
    match uri.split_once('#') {
        Some((base, fragment)) => {
            let fragment = utf8_percent_encode(fragment, NOT_IN_FRAGMENT);
            format!("{}#{fragment}", utf8_percent_encode(base, NOT_IN_URI))
        }
        None => utf8_percent_encode(&uri, NOT_IN_URI).to_string(),
    }
}

/// Repairs the keys of a `patternProperties`.
fn repair_keys(patterns: &mut Map) {
    let keys: Vec<String> = patterns.keys().cloned().collect();
    for written in keys {
        let Cow::Owned(mut pattern) = usable(&written) else { continue };
        // Two keys may be repaired to the same text, and must stay apart.
        while patterns.contains_key(&pattern) {
            pattern = format!("(?:{pattern})");
        }
        let schema = patterns.shift_remove(&written).unwrap_or_default();
        patterns.insert(pattern, schema);
    }
}

/// `pattern`, spelt so that the validator reads it as ECMA-262 does.
fn usable(pattern: &str) -> Cow<'_, str> {
    let strict = in_strict_syntax(pattern);
    crate::loose_patterns::with_ascii_boundaries(&strict).map_or(strict, Cow::Owned)
}

/// `pattern` in the syntax of the `u` flag. A pattern that is broken in any reading stays as it is,
/// to be reported.
fn in_strict_syntax(pattern: &str) -> Cow<'_, str> {
    let compiles = |pattern: &str| {
        jsonschema::validator_for(&serde_json::json!({ "pattern": pattern })).is_ok()
    };
    // The validator lets `\<` and `\>` pass as escapes, and then takes them for the edges of words.
    let has_angles = pattern.contains("\\<") || pattern.contains("\\>");
    if jsonschema_regex::is_valid_ecma_regex(pattern) && !has_angles {
        return pattern.into();
    }
    let strict = crate::loose_patterns::strict(pattern);
    if strict != pattern && compiles(&strict) { strict.into() } else { pattern.into() }
}

#[test]
fn references_are_encoded_once() {
    for (written, meant) in [
        ("#/definitions/Top<A|B[]>", "#/definitions/Top%3CA%7CB%5B%5D%3E"),
        ("größe 1.json#/a%20b/100%", "gr%C3%B6%C3%9Fe%201.json#/a%20b/100%25"),
        ("http://[::1]/a?b=c#/$defs/d~1e", "http://[::1]/a?b=c#/$defs/d~1e"),
    ] {
        assert_eq!(encoded(written), meant);
    }
}
