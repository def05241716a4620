//! The `[[known]]` tables of a baseline, while they are edited.

use std::collections::{BTreeMap, HashMap, HashSet};

use toml_edit::{Array, ArrayOfTables, Item, Key, Table};

use super::id_list::{IdList, Line, raw};
use super::{Edit, quoted, replace_keeping_remark};
use crate::judge::Way;
use crate::ledger::Manner;

/// What tells causes apart.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Heading {
    reason: String,
    manner: Manner,
    is_flaky: bool,
}

struct Cause {
    table: Table,
    heading: Heading,
    ids: IdList,
    /// If not, the list keeps its layout.
    has_changed: bool,
}

impl Cause {
    fn read(table: Table, usual_way: Way) -> Self {
        let text = |key: &str| table.get(key).and_then(Item::as_str);
        let way = text("way").and_then(|way| way.parse().ok());
        let heading = Heading {
            reason: text("reason").unwrap_or_default().to_owned(),
            manner: Manner::new(way.unwrap_or(usual_way), checks_in(&table)),
            is_flaky: table.get("flaky").and_then(Item::as_bool) == Some(true),
        };
        let ids = table.get("cases").and_then(Item::as_array).map(IdList::of).unwrap_or_default();
        Self { table, heading, ids, has_changed: false }
    }

    fn new(heading: Heading, lines: Vec<Line>) -> Self {
        let (mut table, mut ids) = (Table::new(), IdList::default());
        table.insert("reason", quoted(&heading.reason).into());
        if heading.is_flaky {
            table.insert("flaky", true.into());
        }
        ids.add(lines);
        Self { table, heading, ids, has_changed: true }
    }

    fn comments(&self) -> &str {
        raw(self.table.decor().prefix())
    }

    /// Whether there is a comment above the line of `key`, or at its end.
    fn has_remark_on(&self, key: &str) -> bool {
        let Some((key, item)) = self.table.get_key_value(key) else { return false };
        let after = item.as_value().and_then(|value| value.decor().suffix());
        [key.leaf_decor().prefix(), after].into_iter().any(|text| raw(text).contains('#'))
    }

    /// Whether people have written in it, outside its list.
    fn has_comments(&self) -> bool {
        self.comments().contains('#')
            || raw(self.table.decor().suffix()).contains('#')
            || self.table.iter().any(|(key, _)| self.has_remark_on(key))
    }

    /// Takes out the ids that now fail in another manner than the cause's, as causes of their own.
    /// If none would stay, the cause takes the manner of its first id instead.
    fn split(&mut self, manners: &HashMap<&str, &Manner>) -> Vec<Self> {
        let listed = self.heading.manner.clone();
        let manner_of = |line: &Line| manners.get(line.id()).copied().unwrap_or(&listed);
        if let Some(first) = self.ids.lines.first()
            && self.ids.lines.iter().all(|line| *manner_of(line) != listed)
        {
            self.heading.manner = manner_of(first).clone();
        }
        let mut moved = BTreeMap::<Manner, Vec<Line>>::new();
        for line in self.ids.lines.extract_if(.., |line| *manner_of(line) != self.heading.manner) {
            moved.entry(manner_of(&line).clone()).or_default().push(line);
            self.has_changed = true;
        }
        let apart = |(manner, lines)| Self::new(Heading { manner, ..self.heading.clone() }, lines);
        moved.into_iter().map(apart).collect()
    }

    fn into_table(mut self) -> Table {
        let cases = self.table.remove_entry("cases");
        let Manner { way, checks } = self.heading.manner.clone();
        if way == Way::Wrong && !self.has_remark_on("way") {
            self.table.remove("way");
        } else {
            replace_keeping_remark(&mut self.table["way"], quoted(way.as_str()));
        }
        if checks.is_empty() && !self.has_remark_on("checks") {
            self.table.remove("checks");
        } else if Manner::new(way, checks_in(&self.table)).checks != checks {
            let list: Array = checks.iter().map(|check| quoted(check)).collect();
            replace_keeping_remark(&mut self.table["checks"], list.into());
        }
        let (key, mut list) = cases.unwrap_or_else(|| ("cases".into(), Item::None));
        if self.has_changed {
            let mut array = self.ids.into_array();
            *array.decor_mut() = list.as_value().map(|old| old.decor().clone()).unwrap_or_default();
            list = array.into();
        }
        self.table.insert_formatted(&key, list);
        self.table
    }
}

fn checks_in(table: &Table) -> Vec<String> {
    let list = table.get("checks").and_then(Item::as_array).into_iter().flatten();
    list.filter_map(|check| check.as_str().map(str::to_owned)).collect()
}

/// The tables in `known`. A list of inline tables becomes `[[known]]`, with its comments above.
pub(super) fn tables(key: &Key, known: Item) -> ArrayOfTables {
    let Some(list) = known.as_array() else {
        return known.into_array_of_tables().unwrap_or_default();
    };
    let mut outside = [key.leaf_decor().prefix(), list.decor().suffix()].map(raw).join("\n");
    let table = |(value, own): (toml_edit::Value, String)| {
        let mut table = Item::from(value).into_table().ok()?;
        let all = format!("{}\n{own}", std::mem::take(&mut outside));
        let comments =
            all.lines().filter(|line| line.contains('#')).map(|line| format!("{}\n", line.trim()));
        table.decor_mut().set_prefix(format!("\n{}", String::from_iter(comments)));
        Some(table)
    };
    IdList::of(list).into_commented().into_iter().filter_map(table).collect()
}

/// For each id that is forgotten, the one new failure with the same name in another file. That is
/// the same case, and its file has been renamed.
fn renamings(edits: &[Edit]) -> HashMap<&str, &str> {
    let mut by_name = HashMap::<&str, [Vec<&str>; 2]>::new();
    for edit in edits {
        let (id, side) = match edit {
            Edit::Forget(id) => (id, 0),
            Edit::List { id, .. } => (id, 1),
            _ => continue,
        };
        if let Some((_, name)) = id.split_once("::") {
            by_name.entry(name).or_default()[side].push(id);
        }
    }
    let pairs = by_name.into_values().filter(|sides| sides.iter().all(|ids| ids.len() == 1));
    pairs.map(|[old, new]| (old[0], new[0])).collect()
}

/// The causes after `edits`, and the comments of removed ones that are left for the end of the file.
///
/// Another update may have been made since the edits were worked out, so an id that is to be listed
/// and already is keeps its cause.
pub(super) fn edited(
    old: ArrayOfTables,
    usual_way: Way,
    edits: &[Edit],
) -> (ArrayOfTables, String) {
    let (mut manners, mut settled) = (HashMap::new(), HashSet::new());
    for edit in edits {
        match edit {
            Edit::List { id, manner, .. } | Edit::Relist { id, manner } => {
                manners.insert(&**id, manner);
            }
            Edit::Unlist(id) | Edit::Forget(id) => drop(settled.insert(id.clone())),
            Edit::Pin(..) => {}
        }
    }
    let (mut causes, renamings) = (Vec::new(), renamings(edits));
    for table in old {
        let mut cause = Cause::read(table, usual_way);
        let count = cause.ids.lines.len();
        for line in &mut cause.ids.lines {
            if let Some(new) = renamings.get(line.id()) {
                line.rename(new);
                cause.has_changed = true;
            }
        }
        // This also removes an id that is there for the second time.
        cause.ids.remove(|id| !settled.insert(id.to_owned()));
        cause.has_changed |= cause.ids.lines.len() < count;
        let apart = cause.split(&manners);
        causes.push(cause);
        causes.extend(apart);
    }
    let mut added = BTreeMap::<Heading, Vec<Line>>::new();
    for edit in edits {
        if let Edit::List { id, manner, reason } = edit
            && !settled.contains(id)
        {
            let heading =
                Heading { reason: reason.clone(), manner: manner.clone(), is_flaky: false };
            added.entry(heading).or_default().push(Line::new(id));
        }
    }
    for (heading, mut lines) in added {
        lines.sort_by(|one, other| one.id().cmp(other.id()));
        causes.push(Cause::new(heading, lines));
    }
    into_tables(joined(causes))
}

/// Puts causes with one heading together, unless the later one has comments of its own.
fn joined(causes: Vec<Cause>) -> Vec<Cause> {
    let (mut kept, mut first_with) = (Vec::<(Cause, Vec<IdList>)>::new(), HashMap::new());
    for cause in causes {
        let first = *first_with.entry(cause.heading.clone()).or_insert(kept.len());
        match kept.get_mut(first) {
            Some((_, others)) if !cause.has_comments() => others.push(cause.ids),
            _ => kept.push((cause, Vec::new())),
        }
    }
    let join = |(mut cause, others): (Cause, Vec<IdList>)| {
        cause.has_changed |= !others.is_empty();
        cause.ids.absorb(others);
        cause
    };
    kept.into_iter().map(join).collect()
}

fn into_tables(causes: Vec<Cause>) -> (ArrayOfTables, String) {
    let (mut tables, mut orphaned) = (ArrayOfTables::new(), String::new());
    for (index, mut cause) in causes.into_iter().enumerate() {
        if cause.ids.lines.is_empty() && cause.has_changed {
            // A comment that touches the table is about it; one set off by a blank line is not.
            if let Some((apart, _)) = cause.comments().rsplit_once("\n\n") {
                orphaned += &format!("{apart}\n");
            } else if index == 0 && cause.comments().starts_with('#') {
                // It may be the heading of the whole file.
                orphaned += cause.comments();
            }
            continue;
        }
        if !orphaned.is_empty() {
            let comments = std::mem::take(&mut orphaned) + cause.comments();
            cause.table.decor_mut().set_prefix(comments);
        }
        tables.push(cause.into_table());
    }
    (tables, orphaned)
}
