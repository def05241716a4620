//! Reads the configs of earlier releases: their spellings of keys, and their copies of presets.

use super::shorthand::Inheritance;
use super::tables::{self, KeyLines, Table};
use super::written::{Fixtures, Persistence, Role};
use super::{LOCAL_KEYS, parse_toml, presets};
use crate::exact::{Map, Value};
use crate::{ErrorCode, Pointer, Problem, files};

/// Each key that a table could have in 0.2.0, with the key that has replaced it.
const OLD_KEYS: [(&str, &str); 5] = [
    ("persistent_loader", "loader"),
    ("merge", "inherit"),
    ("stack", "inherit"),
    ("defaults_from", "defaults"),
    ("runs_from", "runs"),
];

/// The key that has replaced `key`, if `key` is an old one.
pub(super) fn new_key(key: &str) -> Option<&'static str> {
    OLD_KEYS.iter().find(|(old, _)| *old == key).map(|(_, new)| *new)
}

/// Removes the old keys from a parser's `message` that lists the keys of a table, so that users are
/// not told of them.
pub(super) fn without_old_keys(message: String) -> String {
    OLD_KEYS.iter().fold(message, |message, (old, _)| message.replace(&format!(", `{old}`"), ""))
}

/// Moves what the old keys of `table` say into the new ones.
pub(super) fn respell(table: &mut Fixtures, keys: &KeyLines) -> Result<(), Problem> {
    if !table.persistent_loader.is_empty() {
        if !table.loader.is_empty() || table.persistent.is_some() {
            let message = "give the command as `loader` alone, with `persistent = true`";
            return Err(keys.mistake("persistent_loader", message));
        }
        table.loader = std::mem::take(&mut table.persistent_loader);
        table.persistent = Some(Persistence::Only(Role::Loader));
    }

    let merged = table.merge.drain(..).map(|name| (name, Inheritance::Merged));
    let stacked = table.stack.drain(..).map(|name| (name, Inheritance::Stacked));
    table.inherit.0.extend(merged.chain(stacked));

    move_pointer("defaults_from", &mut table.defaults_from, &mut table.defaults.pointer, keys)?;
    move_pointer("runs_from", &mut table.runs_from, &mut table.runs.pointer, keys)
}

/// Moves the pointer of the key `old_key` from `old` to `new`, and fails if both have a pointer.
fn move_pointer(
    old_key: &str,
    old: &mut Option<Pointer>,
    new: &mut Option<Pointer>,
    keys: &KeyLines,
) -> Result<(), Problem> {
    let Some(pointer) = old.take() else { return Ok(()) };
    if new.is_some() {
        return Err(keys.mistake(old_key, format!("`{old_key}` is a second pointer; delete it")));
    }
    *new = Some(pointer);
    Ok(())
}

/// Takes the old keys `typed` and `split` out of an `assertion`, and gives the conversion that
/// they stand for, as it would be written after the `|` of a hole.
pub(super) fn take_conversion(assertion: &mut Map) -> Result<Option<String>, &'static str> {
    match (assertion.shift_remove("typed"), assertion.shift_remove("split")) {
        (None | Some(Value::Bool(false)), None) => Ok(None),
        (Some(Value::Bool(true)), None) => Ok(Some("typed".to_owned())),
        (None | Some(Value::Bool(false)), Some(Value::String(separator))) => {
            Ok(Some(format!("split {separator}")))
        }
        _ => Err("say how text is converted in its hole, as in \"{0|typed}\" or \"{0|split ,}\""),
    }
}

/// The [`fingerprint`] of each preset of 0.2.0, both without and with its option.
const RELEASED_PRESETS: &str = "\
    00f27a1f2547 b88f15252d49 bb6594bea33a 2358f332dd56 9a56656bb780 1e15d0832ec5 68e9b64a8848 \
    c4743b2a8770 1d854cf33a52 12db71a01981 56e5babc096b 84f04a3a255e c509c854b5be 5af847b0f1e0 \
    5583291e34a7 2b68c3b36bfd 170e57e04794 6d8686c721b9 aa21dc8f03fd f8df228c3132 ad8f3dc484c8 \
    e9ac6d1477bf 09bfe239e724 ca61c062604f fc37b029877d a372e64675e6 34130a26d393";

/// If the config `text` is an unchanged copy of the preset `name` from 0.2.0, brings its `tables`
/// up to date and returns the preset's name.
///
/// Such a copy lacks the key `preset`, and sets fewer values aside than a config now must. A copy
/// inside a ZIP cannot be edited, so it takes both from today's preset. The suite's digest stays
/// the same.
pub(super) fn upgrade_released_preset(
    name: &str,
    text: &str,
    tables: &mut [Table],
) -> Result<Option<String>, Problem> {
    let Ok(today) = presets::text(name) else { return Ok(None) };
    let fingerprint = fingerprint(text)?;
    if !RELEASED_PRESETS.split_whitespace().any(|released| released == fingerprint) {
        return Ok(None);
    }
    for (table, current) in tables.iter_mut().zip(tables::read(&today)?) {
        table.fixtures.aside = current.fixtures.aside;
        table.fixtures.unchecked = current.fixtures.unchecked;
        table.fixtures.comments = current.fixtures.comments;
    }
    Ok(Some(name.to_owned()))
}

/// A short digest of what a config says. It leaves out comments, and the keys that `init` and
/// `infer` add to a copy of a preset.
fn fingerprint(text: &str) -> Result<String, Problem> {
    const HEX_DIGITS: usize = 12;

    let mut config: Value = parse_toml(text, ErrorCode::UnusableConfig)?;
    if let Value::Object(members) = &mut config {
        members.retain(|key, _| !LOCAL_KEYS.contains(&key.as_str()));
    }
    if let Some(Value::Array(tables)) = config.get_mut("fixtures") {
        for table in tables {
            Pointer::of(["schema"]).remove(table);
        }
    }
    Ok(files::digest(config.canonical())[..HEX_DIGITS].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(keys: &str) -> Result<String, String> {
        let tables =
            tables::read(&format!("[[fixtures]]\n{keys}")).map_err(|problem| problem.message)?;
        Ok(format!("{:?}", tables[0].fixtures))
    }

    #[test]
    fn an_old_spelling_is_read_as_the_new_one() {
        for (old, new) in [
            ("persistent_loader = ['a']", "loader = ['a']\npersistent = 'loader'"),
            (
                "stack = ['c']\nmerge = ['b']\ninherit = ['a']",
                "inherit = { a = 'nearest', b = 'merged', c = 'stacked' }",
            ),
            ("defaults_from = '/a'\ndefaults = { b = 1 }", "defaults = ['/a', { b = 1 }]"),
            ("runs_from = '/a'", "runs = '/a'"),
            (
                "runs_from = '/a'\nruns = [{ b = 1 }, { b = 2 }]",
                "runs = ['/a', { b = 1 }, { b = 2 }]",
            ),
            (
                "assertions.a = [{ got = '', want = '{0}', typed = true }, { got = '', want = '{1}', split = ', ' }]",
                "assertions.a = [{ got = '', want = '{0|typed}' }, { got = '', want = '{1|split , }' }]",
            ),
            (
                "assertions.a = [{ got = '', want = '7', typed = true }]",
                "assertions.a = [{ got = '', want = 7 }]",
            ),
        ] {
            assert_eq!(read(old).unwrap(), read(new).unwrap());
        }
    }

    #[test]
    fn two_spellings_of_one_thing_are_refused() {
        assert!(read("runs_from = '/a'\nruns = '/b'").is_err());
        assert!(read("persistent_loader = ['a']\nloader = ['b']").is_err());
    }
}
