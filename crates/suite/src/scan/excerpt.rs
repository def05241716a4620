//! Cuts a fixture file down to the cases of one kind, so that a kind which shares its files with
//! others can have a schema that says nothing of them.

use std::collections::BTreeSet;

use crate::config::{Completion, Kind};
use crate::exact::{Map, Value, index_of};
use crate::{Document, Pointer, Template, ValueLocation};

/// A schema that has this keyword set to `true` at its root describes excerpts, and not whole files.
pub const OWN_CASES_KEYWORD: &str = "x-own-cases";

/// Some cases of a file, within the lists and objects that are around them there. Those objects
/// keep only the members that the cases may take values from.
pub struct Excerpt {
    /// The contents. Its lines mean nothing.
    pub document: Document,
    /// Where the cases are in the excerpt.
    pub cases: Vec<ValueLocation>,
    kept: Kept,
}

/// What is kept of one value of the file.
#[derive(Default)]
struct Kept {
    is_whole: bool,
    /// The children that are kept, by their key or index in the file. Items are in their order.
    children: Map<String, Kept>,
}

impl Excerpt {
    /// The excerpt of `file` that has these `cases` of `kind`, which are in the order of the file.
    pub fn of(kind: &Kind, file: &Document, cases: &[ValueLocation]) -> Self {
        let mut kept = Kept::default();
        let mut moved_cases = Vec::new();
        for case in cases {
            let pointer = kept.keep(&file.value, case.pointer.tokens());
            moved_cases.push(ValueLocation { pointer, ..case.clone() });
            for item in further_items(kind, &case.pointer) {
                kept.keep(&file.value, item.tokens());
            }
        }
        for step in &kind.completion {
            if let Completion::FileDefaults(place) = step
                && place.get(&file.value).is_some()
            {
                kept.keep(&file.value, place.tokens());
            }
        }

        let mut document = Document::from(kept.copy(&file.value, &names_read_around_cases(kind)));
        document.has_repeats = file.has_repeats;
        Self { document, cases: moved_cases, kept }
    }

    /// Where the value at `pointer` in the excerpt is in the `file`. The two differ in the indexes
    /// of lists from which items were left out.
    pub fn pointer_in_file(&self, file: &Document, pointer: &Pointer) -> Pointer {
        let mut tokens = pointer.tokens().to_vec();
        let mut kept = &self.kept;
        let mut value = &file.value;
        for token in &mut tokens {
            let child = match value {
                _ if kept.is_whole => None,
                Value::Array(_) => index_of(token).and_then(|index| kept.children.get_index(index)),
                _ => kept.children.get_key_value(token.as_str()),
            };
            let Some((token_in_file, kept_child)) = child else { break };
            token.clone_from(token_in_file);
            kept = kept_child;
            value = value.get(token_in_file).unwrap_or(&Value::Null);
        }
        Pointer::of(tokens)
    }
}

impl Kept {
    /// Keeps all of what these `tokens` lead to in `value`. Returns its place in the excerpt.
    fn keep(&mut self, mut value: &Value, tokens: &[String]) -> Pointer {
        let mut kept = self;
        let mut moved = Vec::new();
        for token in tokens {
            let has_items_left_out = value.as_array().is_some() && !kept.is_whole;
            let is_within_whole = kept.is_whole;
            let entry = kept.children.entry(token.clone());
            moved.push(if has_items_left_out { entry.index().to_string() } else { token.clone() });

            kept = entry.or_default();
            kept.is_whole |= is_within_whole;
            value = value.get(token).unwrap_or(&Value::Null);
        }
        kept.is_whole = true;
        Pointer::of(moved)
    }

    /// Copies what is kept of `value`. Each object on the way also keeps its members of these `names`.
    fn copy(&self, value: &Value, names: &BTreeSet<&str>) -> Value {
        if self.is_whole {
            return value.clone();
        }
        let children = self
            .children
            .iter()
            .filter_map(|(token, kept)| Some((token.clone(), kept.copy(value.get(token)?, names))));
        if value.as_array().is_some() {
            return children.map(|(_, item)| item).collect();
        }

        let other_names = names.iter().filter(|name| !self.children.contains_key(**name));
        let others =
            other_names.filter_map(|&name| Some((name.to_owned(), value.get(name)?.clone())));
        Value::object(others.chain(children))
    }
}

/// With `flat`, a case is found at its `first` item. These are the places of its other items.
fn further_items(kind: &Kind, first: &Pointer) -> Vec<Pointer> {
    let Some(length) = kind.layout.items_per_case else { return Vec::new() };
    let Some((last, list)) = first.tokens().split_last() else { return Vec::new() };
    let Some(start) = index_of(last) else { return Vec::new() };
    let item_at = |index: usize| Pointer::of([list, &[index.to_string()]].concat());
    (start + 1..start + length).map(item_at).collect()
}

/// The members that a case of `kind` may read in the objects around it.
fn names_read_around_cases(kind: &Kind) -> BTreeSet<&str> {
    let inherited = kind.completion.iter().filter_map(Completion::inherited);
    let holes = kind.templates().flat_map(Template::values);
    let in_holes = holes.filter(|(levels, _)| *levels > 0).filter_map(|(_, place)| place.field());
    inherited.chain(in_holes).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{CONFIG_FILE, Config, Description};

    /// The `file`, and its excerpt for a table with these further `keys`.
    fn excerpt(keys: &str, file: &str) -> (Document, Excerpt) {
        let folder = tempfile::tempdir().unwrap();
        let table = format!("[[fixtures]]\nkind = 'k'\nfiles = ['*']\ninput = ['/in']\n{keys}");
        std::fs::write(folder.path().join(CONFIG_FILE), table).unwrap();
        let config = Config::read(folder.path(), &Description::Own).unwrap();

        let kind = &config.kinds[0];
        let file = Document::parse(file, false).unwrap();
        let (cases, _) = kind.layout.find_cases(&file);
        let excerpt = Excerpt::of(kind, &file, &cases);
        (file, excerpt)
    }

    #[track_caller]
    fn assert_keeps(keys: &str, file: &str, kept: &str) {
        let (_, excerpt) = excerpt(keys, file);
        assert_eq!(excerpt.document.value.canonical(), kept.parse::<Value>().unwrap().canonical());
    }

    #[test]
    fn what_is_around_the_cases_stays_only_if_they_may_read_it() {
        let file = r#"{"in": 1, "n": 2, "common": {"in": 3}, "a": [{}], "b": [{}]}"#;
        assert_keeps("cases = '$.a[*]'", file, r#"{"a": [{}]}"#);
        assert_keeps("cases = '$.a[*]'\ninherit = ['in']", file, r#"{"in": 1, "a": [{}]}"#);
        assert_keeps("cases = '$.a[*]'\nderive = { in = '{2/n}' }", file, r#"{"n": 2, "a": [{}]}"#);
        assert_keeps(
            "cases = '$.a[*]'\ndefaults = '/common'",
            file,
            r#"{"common": {"in": 3}, "a": [{}]}"#,
        );
    }

    #[test]
    fn a_case_in_a_flat_list_keeps_all_its_items() {
        let keys = "cases = '$.a[*]'\npositions = ['in', 'name']\nflat = true";
        assert_keeps(keys, r#"{"a": [1, "x", 2, "y"], "b": [3]}"#, r#"{"a": [1, "x", 2, "y"]}"#);
    }

    #[test]
    fn a_pointer_leads_back_past_the_items_that_were_left_out() {
        let file = r#"[{"t": [{"in": 0}]}, {"t": [{"in": 0}, {"in": [5, 6]}]}]"#;
        let (file, excerpt) = excerpt("cases = '$[*].t[?@.in != 0]'", file);
        assert_eq!(excerpt.cases[0].pointer.to_string(), "/0/t/0");

        let in_file = excerpt.pointer_in_file(&file, &"/0/t/0/in/1".parse().unwrap());
        assert_eq!(in_file.to_string(), "/1/t/1/in/1");
    }
}
