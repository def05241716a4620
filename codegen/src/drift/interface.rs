//! Finds the changes to the generated API that do not come from an edited schema: those of the
//! kinds, the settings and the error codes, and any that is left unexplained.

use std::collections::{BTreeMap, BTreeSet};

use super::lock::Lock;

/// A line for each change from the `stored` lock to the `current` one.
pub(super) fn changes(stored: &Lock, current: &Lock) -> Vec<String> {
    let mut changes = kind_changes(stored, current);
    changes.extend(settings_change(stored, current).map(str::to_owned));

    // A lock of an earlier release does not have the rest of the API.
    if stored.interface.is_none() {
        return changes;
    }
    if changes.is_empty() && has_same_schemas(stored, current) {
        changes.extend(unexplained_changes(stored, current));
    }
    changes.extend(error_code_changes(stored, current));
    changes
}

pub(super) fn keys_of_both<'a, T>(
    left: &'a BTreeMap<String, T>,
    right: &'a BTreeMap<String, T>,
) -> BTreeSet<&'a String> {
    left.keys().chain(right.keys()).collect()
}

fn kind_changes(stored: &Lock, current: &Lock) -> Vec<String> {
    let mut changes = Vec::new();
    for name in keys_of_both(&stored.kinds, &current.kinds) {
        changes.push(match (stored.kinds.get(name), current.kinds.get(name)) {
            (Some(before), Some(after)) if before == after => continue,
            (Some(before), Some(after)) => {
                format!("the input of the kind `{name}` was {before}, and is {after}")
            }
            (None, _) => {
                format!("the kind `{name}` was added; implementations need a method for it")
            }
            (_, None) => format!("the kind `{name}` was removed"),
        });
    }
    changes
}

fn settings_change(stored: &Lock, current: &Lock) -> Option<&'static str> {
    match (&stored.settings, &current.settings) {
        (before, after) if before == after => None,
        (None, _) => Some("the types were generated without settings, and now have some"),
        (_, None) => Some("the types were generated with settings, and now have none"),
        _ => Some("the settings of the types changed"),
    }
}

fn has_same_schemas(stored: &Lock, current: &Lock) -> bool {
    let old = stored.schemas.iter().map(|(name, schema)| (name, &schema.digest));
    old.eq(current.schemas.iter().map(|(name, schema)| (name, &schema.digest)))
}

/// The types that differ although the schemas, the kinds' inputs and the settings do not.
fn unexplained_changes(stored: &Lock, current: &Lock) -> Vec<String> {
    let mut changes = Vec::new();
    for ((name, old), new) in stored.schemas.iter().zip(current.schemas.values()) {
        if old.types != new.types {
            changes.push(format!(
                "the types of {name} change although the schema does not, as they may with a new version of conformkit"
            ));
        }
    }
    if changes.is_empty() && stored.interface != current.interface {
        changes.push(
            "the input or output type of a kind changes, as it may when the config does".to_owned(),
        );
    }
    changes
}

fn error_code_changes(stored: &Lock, current: &Lock) -> Vec<String> {
    let mut changes = Vec::new();
    for (code, before) in &stored.error_codes {
        match current.error_codes.get(code) {
            Some(after) if after == before => {}
            Some(after) => changes.push(format!(
                "the error code {code} was `ErrorCode::{before}`, and is `ErrorCode::{after}`"
            )),
            None => changes.push(format!("the error code {code} was removed")),
        }
    }
    for code in current.error_codes.keys().filter(|code| !stored.error_codes.contains_key(*code)) {
        changes.push(format!("the error code {code} was added"));
    }

    // `ErrorCode::ALL` and comparisons follow the order.
    if changes.is_empty() && !stored.error_codes.keys().eq(current.error_codes.keys()) {
        changes.push("the error codes were reordered".to_owned());
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lock_with_kinds(kinds: &[(&str, &str)]) -> Lock {
        let kinds = kinds.iter().map(|(name, input)| ((*name).to_owned(), (*input).to_owned()));
        Lock { kinds: kinds.collect(), ..Lock::default() }
    }

    #[test]
    fn each_changed_kind_is_reported_and_no_other() {
        let stored = lock_with_kinds(&[("edited", "/a"), ("gone", "/a"), ("same", "/a")]);
        let current = lock_with_kinds(&[("edited", "/b"), ("new", "/a"), ("same", "/a")]);

        let expected = [
            "the input of the kind `edited` was /a, and is /b",
            "the kind `gone` was removed",
            "the kind `new` was added; implementations need a method for it",
        ];
        assert_eq!(kind_changes(&stored, &current), expected);
    }

    #[test]
    fn a_change_of_settings_says_which_side_has_none() {
        let without = Lock::default();
        let with = Lock { settings: Some("digest".to_owned()), ..Lock::default() };

        assert_eq!(settings_change(&with, &with), None);
        assert!(settings_change(&without, &with).unwrap().ends_with("now have some"));
        assert!(settings_change(&with, &without).unwrap().ends_with("now have none"));
    }

    fn lock_with_codes(codes: &[(&str, &str)]) -> Lock {
        let codes = codes.iter().map(|(code, name)| ((*code).to_owned(), (*name).to_owned()));
        Lock {
            interface: Some("digest".to_owned()),
            error_codes: codes.collect(),
            ..Lock::default()
        }
    }

    #[test]
    fn each_changed_error_code_is_reported() {
        let stored = lock_with_codes(&[("E1", "Old"), ("E2", "Gone"), ("E3", "Same")]);
        let current = lock_with_codes(&[("E1", "New"), ("E3", "Same"), ("E4", "Added")]);

        let expected = [
            "the error code E1 was `ErrorCode::Old`, and is `ErrorCode::New`",
            "the error code E2 was removed",
            "the error code E4 was added",
        ];
        assert_eq!(changes(&stored, &current), expected);
    }

    #[test]
    fn the_order_of_error_codes_is_part_of_the_interface() {
        let stored = lock_with_codes(&[("E1", "A"), ("E2", "B")]);
        let current = lock_with_codes(&[("E2", "B"), ("E1", "A")]);
        assert_eq!(changes(&stored, &current), ["the error codes were reordered"]);
    }

    #[test]
    fn a_changed_output_is_drift_unless_the_lock_is_too_old_to_tell() {
        let current = lock_with_codes(&[]);
        let stored = Lock { interface: Some("other".to_owned()), ..Lock::default() };
        assert!(changes(&stored, &current)[0].starts_with("the input or output type of a kind"));
        assert!(changes(&Lock::default(), &lock_with_codes(&[("E1", "A")])).is_empty());
    }
}
