//! Edits the `[[known]]` tables of a baseline. Each table is one cause: a reason, how its cases
//! fail, and their ids.

use std::collections::{BTreeMap, HashMap, HashSet};

use toml_edit::{Array, ArrayOfTables, Item, Key, Table};

use super::id_list::{IdList, Line};
use super::{Edit, has_comment, quoted, raw, replace_keeping_remark};
use crate::judge::Way;
use crate::ledger::FailureSignature;

/// All that a table says besides its ids. Two tables with the same heading can be merged.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Heading {
    reason: String,
    signature: FailureSignature,
    is_flaky: bool,
}

/// One `[[known]]` table while it is edited.
struct CauseTable {
    /// The table as it was read. [`CauseTable::into_table`] writes the other fields back into it.
    table: Table,
    heading: Heading,
    ids: IdList,
    /// Whether `ids` was edited. If not, the list keeps the layout that it had.
    have_ids_changed: bool,
}

impl CauseTable {
    fn read(table: Table, default_way: Way) -> Self {
        let text = |key: &str| table.get(key).and_then(Item::as_str);
        let way = text("way").and_then(|way| way.parse().ok()).unwrap_or(default_way);
        let heading = Heading {
            reason: text("reason").unwrap_or_default().to_owned(),
            signature: FailureSignature::new(way, checks_in(&table)),
            is_flaky: table.get("flaky").and_then(Item::as_bool) == Some(true),
        };
        let ids = table.get("cases").and_then(Item::as_array).map(IdList::of).unwrap_or_default();
        Self { table, heading, ids, have_ids_changed: false }
    }

    fn new(heading: Heading, lines: Vec<Line>) -> Self {
        let mut table = Table::new();
        table.insert("reason", quoted(&heading.reason).into());
        if heading.is_flaky {
            table.insert("flaky", true.into());
        }

        let mut ids = IdList::default();
        ids.add(lines);
        Self { table, heading, ids, have_ids_changed: true }
    }

    /// The comments and blank lines above the line `[[known]]`.
    fn text_above(&self) -> &str {
        raw(self.table.decor().prefix())
    }

    /// Whether there is a comment above the line of `key`, or at the end of that line.
    fn has_comment_on(&self, key: &str) -> bool {
        let Some((key, item)) = self.table.get_key_value(key) else { return false };
        let above = key.leaf_decor().prefix();
        let after = item.as_value().and_then(|value| value.decor().suffix());
        has_comment(raw(above)) || has_comment(raw(after))
    }

    /// Whether the table has a comment anywhere outside its list of ids.
    fn has_comments(&self) -> bool {
        has_comment(self.text_above())
            || has_comment(raw(self.table.decor().suffix()))
            || self.table.iter().any(|(key, _)| self.has_comment_on(key))
    }

    /// Replaces each id that `new_ids` has a new id for.
    fn rename_ids(&mut self, new_ids: &HashMap<&str, &str>) {
        for line in &mut self.ids.lines {
            if let Some(new_id) = new_ids.get(line.id()) {
                line.rename(new_id);
                self.have_ids_changed = true;
            }
        }
    }

    fn remove_ids(&mut self, is_removed: impl FnMut(&str) -> bool) {
        let count = self.ids.lines.len();
        self.ids.remove(is_removed);
        if self.ids.lines.len() < count {
            self.have_ids_changed = true;
        }
    }

    /// Moves the ids that now fail differently to new tables with the same reason, and returns those.
    /// `new_signatures` has the signature of each id whose failure has changed.
    fn split_off(&mut self, new_signatures: &HashMap<&str, &FailureSignature>) -> Vec<Self> {
        let old = self.heading.signature.clone();
        let signature_of = |line: &Line| new_signatures.get(line.id()).copied().unwrap_or(&old);

        // If no id would stay, the table follows its first id instead, and so keeps its comments.
        if let Some(first) = self.ids.lines.first()
            && self.ids.lines.iter().all(|line| *signature_of(line) != old)
        {
            self.heading.signature = signature_of(first).clone();
        }

        let mut moved = BTreeMap::<FailureSignature, Vec<Line>>::new();
        let must_move = |line: &mut Line| *signature_of(line) != self.heading.signature;
        for line in self.ids.lines.extract_if(.., must_move) {
            moved.entry(signature_of(&line).clone()).or_default().push(line);
            self.have_ids_changed = true;
        }

        let new_table =
            |(signature, lines)| Self::new(Heading { signature, ..self.heading.clone() }, lines);
        moved.into_iter().map(new_table).collect()
    }

    /// Writes the heading and the ids back into the table.
    fn into_table(mut self) -> Table {
        // `cases` is taken out and put back, so that it stays below any key that is added.
        let (key, mut list) =
            self.table.remove_entry("cases").unwrap_or_else(|| ("cases".into(), Item::None));
        self.write_signature();

        if self.have_ids_changed {
            let mut array = self.ids.into_array();
            *array.decor_mut() = list.as_value().map(|old| old.decor().clone()).unwrap_or_default();
            list = array.into();
        }
        self.table.insert_formatted(&key, list);
        self.table
    }

    /// Sets `way` and `checks`. A key with its default value is left out, unless it has a comment.
    fn write_signature(&mut self) {
        let FailureSignature { way, checks } = self.heading.signature.clone();

        if way == Way::Wrong && !self.has_comment_on("way") {
            self.table.remove("way");
        } else {
            replace_keeping_remark(&mut self.table["way"], quoted(way.as_str()));
        }

        // A list that already names the right checks keeps its order and layout.
        let written = FailureSignature::new(way, checks_in(&self.table));
        if checks.is_empty() && !self.has_comment_on("checks") {
            self.table.remove("checks");
        } else if written.checks != checks {
            let list: Array = checks.iter().map(|check| quoted(check)).collect();
            replace_keeping_remark(&mut self.table["checks"], list.into());
        }
    }
}

fn checks_in(table: &Table) -> Vec<String> {
    let Some(list) = table.get("checks").and_then(Item::as_array) else { return Vec::new() };
    list.iter().filter_map(|check| check.as_str().map(str::to_owned)).collect()
}

/// Returns the tables in the item `known`, whose key is `key`. If a person wrote them as a list of
/// inline tables, each becomes a `[[known]]` table with its comments above it.
pub(super) fn tables(key: &Key, known: Item) -> ArrayOfTables {
    let Some(list) = known.as_array() else {
        return known.into_array_of_tables().unwrap_or_default();
    };

    // The comments before and after the whole list go above the first table.
    let mut outer_comments =
        format!("{}\n{}", raw(key.leaf_decor().prefix()), raw(list.decor().suffix()));
    let mut tables = ArrayOfTables::new();
    for (value, own_comments) in IdList::of(list).into_commented_items() {
        let Ok(mut table) = Item::from(value).into_table() else { continue };
        let comments = format!("{}\n{own_comments}", std::mem::take(&mut outer_comments));

        let mut prefix = "\n".to_owned();
        for line in comments.lines().filter(|line| has_comment(line)) {
            prefix += &format!("{}\n", line.trim());
        }
        table.decor_mut().set_prefix(prefix);
        tables.push(table);
    }
    tables
}

/// Makes `edits` to the `old` tables. Returns the new tables, and any comments that stood above
/// removed tables at the end, for which the caller must find a place.
///
/// Another update may have been made since the edits were worked out. So if an id is to be listed
/// and already is, it keeps its reason.
pub(super) fn edited(
    old: ArrayOfTables,
    default_way: Way,
    edits: &[Edit],
) -> (ArrayOfTables, String) {
    let mut new_signatures = HashMap::new();
    // An id is settled once it is known to be removed, or has been found in a table. Dropping the
    // settled ids from each table thus also drops any second listing of an id.
    let mut settled = HashSet::new();
    for edit in edits {
        match edit {
            Edit::List { id, signature, .. } | Edit::Relist { id, signature } => {
                new_signatures.insert(id.as_str(), signature);
            }
            Edit::Unlist(id) | Edit::Forget(id) => {
                settled.insert(id.clone());
            }
            Edit::Pin(..) => {}
        }
    }

    let new_ids = renamed_ids(edits);
    let mut causes = Vec::new();
    for table in old {
        let mut cause = CauseTable::read(table, default_way);
        cause.rename_ids(&new_ids);
        cause.remove_ids(|id| !settled.insert(id.to_owned()));
        let split_off = cause.split_off(&new_signatures);
        causes.push(cause);
        causes.extend(split_off);
    }

    causes.extend(new_causes(edits, &settled));
    into_tables(merged(causes))
}

/// Maps the old id of each failing case whose file was renamed to its new id, so that the case keeps
/// its reason. A rename shows as one forgotten id and one new failure with the same name after `::`.
fn renamed_ids(edits: &[Edit]) -> HashMap<&str, &str> {
    #[derive(Default)]
    struct Namesakes<'a> {
        forgotten: Vec<&'a str>,
        listed: Vec<&'a str>,
    }

    let mut by_name = HashMap::<&str, Namesakes<'_>>::new();
    for edit in edits {
        let (Edit::Forget(id) | Edit::List { id, .. }) = edit else { continue };
        let Some((_, name)) = id.split_once("::") else { continue };
        let namesakes = by_name.entry(name).or_default();
        if matches!(edit, Edit::Forget(_)) {
            namesakes.forgotten.push(id);
        } else {
            namesakes.listed.push(id);
        }
    }

    let mut new_ids = HashMap::new();
    for Namesakes { forgotten, listed } in by_name.into_values() {
        if let ([old_id], [new_id]) = (&forgotten[..], &listed[..]) {
            new_ids.insert(*old_id, *new_id);
        }
    }
    new_ids
}

/// Makes tables for the new failures in `edits`, apart from those whose ids are `settled`.
fn new_causes(edits: &[Edit], settled: &HashSet<String>) -> Vec<CauseTable> {
    let mut lines_by_heading = BTreeMap::<Heading, Vec<Line>>::new();
    for edit in edits {
        if let Edit::List { id, signature, reason } = edit
            && !settled.contains(id)
        {
            let heading =
                Heading { reason: reason.clone(), signature: signature.clone(), is_flaky: false };
            lines_by_heading.entry(heading).or_default().push(Line::new(id));
        }
    }

    let mut causes = Vec::new();
    for (heading, mut lines) in lines_by_heading {
        lines.sort_by(|left, right| left.id().cmp(right.id()));
        causes.push(CauseTable::new(heading, lines));
    }
    causes
}

/// Merges each table into the first one with the same heading. A table with comments of its own
/// stays apart, since merging would lose them.
fn merged(causes: Vec<CauseTable>) -> Vec<CauseTable> {
    let mut kept: Vec<CauseTable> = Vec::new();
    let mut first_by_heading = HashMap::new();
    let mut lists_to_add = BTreeMap::<usize, Vec<IdList>>::new();
    for cause in causes {
        match first_by_heading.get(&cause.heading) {
            Some(first) if !cause.has_comments() => {
                lists_to_add.entry(*first).or_default().push(cause.ids);
            }
            _ => {
                first_by_heading.entry(cause.heading.clone()).or_insert(kept.len());
                kept.push(cause);
            }
        }
    }

    for (index, lists) in lists_to_add {
        kept[index].ids.absorb(lists);
        kept[index].have_ids_changed = true;
    }
    kept
}

/// Writes out the tables, without those that the edits have emptied. The comments that outlive such
/// a table move to the next one. Those that no table follows are returned.
fn into_tables(causes: Vec<CauseTable>) -> (ArrayOfTables, String) {
    let mut tables = ArrayOfTables::new();
    let mut pending = String::new();
    for (index, mut cause) in causes.into_iter().enumerate() {
        if cause.ids.lines.is_empty() && cause.have_ids_changed {
            pending += &surviving_comments(cause.text_above(), index == 0);
            continue;
        }
        if !pending.is_empty() {
            let comments = std::mem::take(&mut pending) + cause.text_above();
            cause.table.decor_mut().set_prefix(comments);
        }
        tables.push(cause.into_table());
    }
    (tables, pending)
}

/// What is kept of the text above a table that is removed.
///
/// A comment that touches the table is about the table, and goes with it. A comment that is set off
/// by a blank line stays. So does one with no blank line before it above the first table, which may
/// be the heading of the whole file.
fn surviving_comments(text_above: &str, is_first_table: bool) -> String {
    match text_above.rsplit_once("\n\n") {
        Some((set_off, _)) => format!("{set_off}\n"),
        None if is_first_table && text_above.starts_with('#') => text_above.to_owned(),
        None => String::new(),
    }
}
