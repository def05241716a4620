//! Reads the configs of earlier releases: their spellings of keys, and their copies of presets.

use super::sources::Inheritance;
use super::tables::{self, KeyLines};
use super::written::{Fixtures, Persistence, Role};
use super::{LOCAL_KEYS, parse_toml, presets};
use crate::exact::{Map, Value};
use crate::{ErrorCode, Problem, files};

/// Each key that a table could have in 0.2.0, with the one that now does its work.
const OLD_KEYS: [(&str, &str); 5] = [
    ("persistent_loader", "loader"),
    ("merge", "inherit"),
    ("stack", "inherit"),
    ("defaults_from", "defaults"),
    ("runs_from", "runs"),
];

/// The key that has taken the place of `key`, if that is an old one.
pub(super) fn new_key(key: &str) -> Option<&'static str> {
    OLD_KEYS.iter().find(|(old, _)| *old == key).map(|(_, new)| *new)
}

/// A `message` that lists the keys of a table, without the old ones.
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

    for (key, old, new) in [
        ("defaults_from", table.defaults_from.take(), &mut table.defaults.pointer),
        ("runs_from", table.runs_from.take(), &mut table.runs.pointer),
    ] {
        if old.is_some() && std::mem::replace(new, old).is_some() {
            return Err(keys.mistake(key, format!("`{key}` is a second pointer; delete it")));
        }
    }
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

/// The [`fingerprint`] of each preset of 0.2.0, without and with its option.
const RELEASED: &str = "\
    00f27a1f2547 b88f15252d49 bb6594bea33a 2358f332dd56 9a56656bb780 1e15d0832ec5 68e9b64a8848 \
    c4743b2a8770 1d854cf33a52 12db71a01981 56e5babc096b 84f04a3a255e c509c854b5be 5af847b0f1e0 \
    5583291e34a7 2b68c3b36bfd 170e57e04794 6d8686c721b9 aa21dc8f03fd f8df228c3132 ad8f3dc484c8 \
    e9ac6d1477bf 09bfe239e724 ca61c062604f fc37b029877d a372e64675e6 34130a26d393";

/// If `text`, whose suite is called `name`, is a copy of a preset of 0.2.0, completes its `tables`
/// and names its preset.
///
/// Such a copy lacks the key `preset`, and sets less aside than a config now must. A ZIP cannot be
/// edited, so an unchanged copy takes both from today's preset. Its digest stays the same.
pub(super) fn of_released_preset(
    name: &str,
    text: &str,
    tables: &mut [(Fixtures, KeyLines)],
) -> Result<Option<String>, Problem> {
    let Ok(today) = presets::text(name) else { return Ok(None) };
    let fingerprint = fingerprint(text)?;
    if !RELEASED.split_whitespace().any(|released| released == fingerprint) {
        return Ok(None);
    }
    for ((table, _), (model, _)) in tables.iter_mut().zip(tables::of(&today)?) {
        table.aside = model.aside;
        table.unchecked = model.unchecked;
        table.comments = model.comments;
    }
    Ok(Some(name.to_owned()))
}

/// A digest of what a config says, but for its comments and what `init` and `infer` add to a copy.
fn fingerprint(text: &str) -> Result<String, Problem> {
    let mut config: Value = parse_toml(text, ErrorCode::UnusableConfig)?;
    if let Value::Object(members) = &mut config {
        members.retain(|key, _| !LOCAL_KEYS.contains(&key.as_str()));
    }
    if let Some(Value::Array(tables)) = config.get_mut("fixtures") {
        for table in tables {
            crate::Pointer::of(["schema"]).remove(table);
        }
    }
    Ok(files::digest(config.canonical())[..12].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(keys: &str) -> Result<String, String> {
        let tables =
            tables::of(&format!("[[fixtures]]\n{keys}")).map_err(|problem| problem.message)?;
        Ok(format!("{:?}", tables[0].0))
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
