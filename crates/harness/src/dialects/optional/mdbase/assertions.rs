//! The keys of an mdbase `expect` that are not simply members of the reply.

use conformkit_suite::{Document, Pointer};

use super::collection::Collection;
use super::matching::{self, unless};
use crate::judge::Difference;
use crate::{Map, Value};

/// Where else a reply may have a member, by the reference runner's documentation and the fixtures.
const ALSO_AT: [(&str, &[&str]); 12] = [
    ("value", &["result"]),
    ("result", &["value"]),
    ("success", &["valid"]),
    ("from", &["old_path"]),
    ("to", &["new_path"]),
    ("total_count", &["meta", "total_count"]),
    ("batch_result", &[]),
    ("size", &["file", "size"]),
    ("mtime", &["file", "mtime"]),
    ("ctime", &["file", "ctime"]),
    ("events_contain", &["events"]),
    ("events_ordered", &["events"]),
];

/// What one operation left behind.
pub(super) struct Scene<'a> {
    pub collection: &'a Collection,
    pub input: &'a Value,
    pub reply: &'a Value,
    /// The text of the input's file before the operation.
    pub before: Option<&'a str>,
}

/// A file's frontmatter as written, and its body.
fn split(text: &str) -> (String, String) {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let mut fences = lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.trim_end() == "---")
        .map(|(index, _)| index);
    match (fences.next(), fences.next()) {
        (Some(0), Some(end)) => (lines[1..end].concat(), lines[end + 1..].concat()),
        _ => (String::new(), text.clone()),
    }
}

fn frontmatter(text: &str) -> Option<Value> {
    Some(Document::parse(&split(text).0, true).ok()?.value)
        .map(|value| if value == Value::Null { Value::Object(Map::default()) } else { value })
}

/// The reference runner reads files as YAML 1.1, and fixtures rely on it: where a boolean is wanted,
/// an unquoted `yes`, `no`, `on` or `off` is one.
fn with_old_booleans(mut written: Value, want: &Value, raw: &str) -> Value {
    for (name, _) in want.children().filter(|(_, wanted)| matches!(wanted, Value::Bool(_))) {
        let spelling = raw.lines().find_map(|line| line.strip_prefix(&*name)?.strip_prefix(':'));
        match spelling.unwrap_or_default().trim().to_lowercase().as_str() {
            "yes" | "on" => Pointer::of([name]).set(&mut written, true.into()),
            "no" | "off" => Pointer::of([name]).set(&mut written, false.into()),
            _ => {}
        }
    }
    written
}

impl Scene<'_> {
    /// The file that the operation was about, as it is on disk.
    fn file(&self) -> Option<String> {
        let named = [self.input.get("to"), self.input.get("path"), self.reply.get("path")];
        named.into_iter().find_map(|path| self.collection.read(path?.as_str()?))
    }

    /// Every key is judged: one with no rule of its own must be a member of the reply.
    pub(super) fn differences(&self, expect: &Map) -> Vec<Difference> {
        let Value::Object(members) = self.reply else {
            return unless(false, "", "", &Value::Object(Map::default()), Some(self.reply));
        };
        let is_follow_up = |key: &str| super::FOLLOW_UPS.contains(&key);
        let mut reply = members.clone();
        for (name, elsewhere) in
            ALSO_AT.into_iter().filter(|(name, _)| !members.contains_key(*name))
        {
            reply.extend(
                Pointer::of(elsewhere.iter().copied())
                    .get(self.reply)
                    .map(|value| (name.to_owned(), value.clone())),
            );
        }
        if !reply.contains_key("body") {
            reply.extend(
                self.file()
                    .filter(|_| !members.contains_key("error"))
                    .map(|text| ("body".to_owned(), split(&text).1.into())),
            );
        }
        let reply = Value::Object(reply);
        expect
            .iter()
            .filter(|(key, _)| !is_follow_up(key))
            .flat_map(|(key, want)| self.assert(key, want, &reply))
            .collect()
    }

    fn assert(&self, key: &str, want: &Value, reply: &Value) -> Vec<Difference> {
        let place = format!("/{key}");
        let count = |list: &str| reply.get(list).and_then(Value::as_array).map(<[Value]>::len);
        let at_most = |list: &str| {
            let limit = want.as_number().and_then(|limit| limit.as_integer::<usize>());
            unless(
                count(list).zip(limit).is_some_and(|(count, limit)| count <= limit),
                &place,
                "at most",
                want,
                count(list).map(Value::from).as_ref(),
            )
        };
        let equals =
            |got: Option<Value>| unless(got.as_ref() == Some(want), &place, "", want, got.as_ref());
        match key {
            "one_of" => {
                let alternatives = want
                    .one_or_many()
                    .iter()
                    .filter_map(Value::as_object)
                    .map(|expect| self.differences(expect));
                alternatives.min_by_key(Vec::len).unwrap_or_else(|| equals(None))
            }
            "results_count" => equals(count("results").map(Value::from)),
            "results_count_lte" => at_most("results"),
            "max_event_count" => at_most("events"),
            "result_type" => equals(reply.get("result").map(|result| result.type_name().into())),
            "result_is_link" => equals(reply.get("result").map(|result| {
                let is_written_as_link = |text: &str| {
                    text.starts_with('[') && (text.ends_with("]]") || text.ends_with(')'))
                };
                (result.as_str().is_some_and(is_written_as_link) || result.get("target").is_some())
                    .into()
            })),
            "message_present" => {
                equals(reply.get("issues").and_then(Value::as_array).map(|issues| {
                    issues
                        .iter()
                        .all(|issue| {
                            issue
                                .get("message")
                                .and_then(Value::as_str)
                                .is_some_and(|message| !message.is_empty())
                        })
                        .into()
                }))
            }
            "frontmatter_not_match" => want
                .children()
                .flat_map(|(name, unwanted)| {
                    let got = reply.get("frontmatter").and_then(|fields| fields.get(&name));
                    unless(
                        got.is_some_and(|got| got != unwanted),
                        &format!("/frontmatter/{name}"),
                        "other than",
                        unwanted,
                        got,
                    )
                })
                .collect(),
            "frontmatter_written"
            | "frontmatter_not_written"
            | "frontmatter_not_bare_null"
            | "frontmatter_changed"
            | "line_endings" => match self.file() {
                Some(text) => self.assert_on_disk(key, want, &text),
                None => unless(false, &place, "a file on disk with", want, None),
            },
            _ => matching::member(key, want, reply, ""),
        }
    }

    fn assert_on_disk(&self, key: &str, want: &Value, text: &str) -> Vec<Difference> {
        let place = format!("/{key}");
        if key == "line_endings" {
            let style = match (text.matches("\r\n").count(), text.matches('\n').count()) {
                (0, _) => "LF",
                (crlf, all) if crlf == all => "CRLF",
                _ => "mixed",
            };
            return unless(want.as_str() == Some(style), &place, "", want, Some(&style.into()));
        }
        let Some(written) = frontmatter(text) else {
            return unless(
                false,
                &place,
                "frontmatter that parses, with",
                want,
                Some(&text.into()),
            );
        };
        if key == "frontmatter_written" && want.as_object().is_some() {
            return matching::data(
                want,
                Some(&with_old_booleans(written, want, &split(text).0)),
                &place,
            );
        }
        let field = |name: &Value| {
            let (name_text, raw) = (name.to_text(), split(text).0);
            let got = written.get(&name_text);
            let (holds, relation) = match key {
                "frontmatter_written" => (got.is_some(), "a value for"),
                "frontmatter_not_written" => (got.is_none(), "no value for"),
                "frontmatter_changed" => (
                    got.is_some()
                        && got
                            != self
                                .before
                                .and_then(frontmatter)
                                .unwrap_or_default()
                                .get(&name_text),
                    "a new value for",
                ),
                _ => (
                    got != Some(&Value::Null)
                        || !raw
                            .lines()
                            .any(|line| line.trim_end().strip_suffix(':') == Some(&name_text)),
                    "no bare null for",
                ),
            };
            unless(holds, &place, relation, name, got)
        };
        want.one_or_many().iter().flat_map(field).collect()
    }
}
