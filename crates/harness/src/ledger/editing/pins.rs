//! Edits the `[recorded]` table of a baseline, which maps ids to pinned answers.

use std::collections::HashSet;

use toml_edit::{DocumentMut, Item, Table, Value};

use super::{Edit, has_comment, raw, replace_keeping_remark};

/// Sets and removes the pins that `edits` name. Returns any comments that stood above removed pins
/// at the end of the table, for which the caller must find a place.
pub(super) fn edit(document: &mut DocumentMut, edits: &[Edit]) -> String {
    // Pins are removed all at once, since removing one moves all that follow it.
    let mut removed = HashSet::new();
    for edit in edits {
        match edit {
            Edit::Pin(id, Some(answer)) => {
                let pins = document.entry("recorded").or_insert(toml_edit::table());
                replace_keeping_remark(&mut pins[id], answer.to_string().into());
            }
            Edit::Pin(id, None) => {
                removed.insert(id.as_str());
            }
            _ => {}
        }
    }

    match document.get_mut("recorded") {
        Some(Item::Table(pins)) => remove_keeping_comments(pins, &removed),
        Some(Item::Value(Value::InlineTable(pins))) => {
            pins.retain(|id, _| !removed.contains(id));
            String::new()
        }
        _ => String::new(),
    }
}

/// Removes pins, and moves the comments above each to the next pin that stays. Returns the comments
/// that no pin follows.
fn remove_keeping_comments(pins: &mut Table, removed: &HashSet<&str>) -> String {
    let mut pending = String::new();
    for (mut id, _) in pins.iter_mut() {
        pending += raw(id.leaf_decor().prefix());
        if !removed.contains(id.get()) {
            id.leaf_decor_mut().set_prefix(std::mem::take(&mut pending));
        } else if !has_comment(&pending) {
            // Blank lines alone are not worth keeping.
            pending.clear();
        }
    }
    pins.retain(|id, _| !removed.contains(id));
    pending
}
