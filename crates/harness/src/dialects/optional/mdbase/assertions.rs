//! Checks the `expect` of an mdbase operation. This file has the keys with rules of their own, such
//! as those about the file on disk. Every other key is matched with the reply by `matching`.

use conformkit_suite::Pointer;

use super::FOLLOW_UP_KEYS;
use super::collection::Collection;
use super::frontmatter::Markdown;
use super::matching::{self, mismatch, require};
use crate::judge::Difference;
use crate::{Map, Value};

/// For a member that a reply may lack, the path at which the reply may have it instead. These follow
/// the reference runner's documentation and the fixtures.
const FALLBACK_PATHS: [(&str, &[&str]); 12] = [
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

/// All that assertions can look at after one operation.
pub(super) struct OperationResult<'a> {
    pub collection: &'a Collection,
    pub input: &'a Value,
    pub reply: &'a Value,
    /// The text that the file named by the input had before the operation.
    pub text_before: Option<&'a str>,
}

impl OperationResult<'_> {
    /// Checks every key of `expect`. A key with no rule of its own must be a member of the reply, so
    /// no key is ever ignored.
    pub(super) fn differences(&self, expect: &Map) -> Vec<Difference> {
        let Value::Object(members) = self.reply else {
            return mismatch("", "", &Value::Object(Map::default()), Some(self.reply));
        };
        let reply = self.completed_reply(members);

        let assertions = expect.iter().filter(|(key, _)| !FOLLOW_UP_KEYS.contains(&key.as_str()));
        assertions.flat_map(|(key, want)| self.check(key, want, &reply)).collect()
    }

    /// The reply's `members`, with each missing member added that can be found elsewhere.
    fn completed_reply(&self, members: &Map) -> Value {
        let mut completed = members.clone();
        for (name, path) in FALLBACK_PATHS {
            if !members.contains_key(name)
                && let Some(value) = Pointer::of(path.iter().copied()).get(self.reply)
            {
                completed.insert(name.to_owned(), value.clone());
            }
        }

        if !members.contains_key("body")
            && !members.contains_key("error")
            && let Some(text) = self.text_on_disk()
        {
            completed.insert("body".to_owned(), Markdown::split(&text).body.into());
        }
        Value::Object(completed)
    }

    /// The text of the file that the operation was about, as it is now.
    fn text_on_disk(&self) -> Option<String> {
        let paths = [self.input.get("to"), self.input.get("path"), self.reply.get("path")];
        paths.into_iter().find_map(|path| self.collection.read(path?.as_str()?))
    }

    /// Checks the one assertion `key: want`.
    fn check(&self, key: &str, want: &Value, reply: &Value) -> Vec<Difference> {
        let place = format!("/{key}");
        let equals = |got: Option<Value>| {
            require(got.as_ref() == Some(want), &place, "", want, got.as_ref())
        };
        let result = reply.get("result");

        match key {
            "one_of" => {
                let alternatives = want.one_or_many().iter().filter_map(Value::as_object);
                let closest =
                    alternatives.map(|expect| self.differences(expect)).min_by_key(Vec::len);
                closest.unwrap_or_else(|| equals(None))
            }
            "results_count" => equals(length_of(reply, "results").map(Value::from)),
            "results_count_lte" => check_at_most(want, length_of(reply, "results"), &place),
            "max_event_count" => check_at_most(want, length_of(reply, "events"), &place),
            "result_type" => equals(result.map(|result| result.type_name().into())),
            "result_is_link" => equals(result.map(|result| is_link(result).into())),
            "message_present" => {
                let issues = reply.get("issues").and_then(Value::as_array);
                equals(issues.map(|issues| issues.iter().all(has_message).into()))
            }
            "frontmatter_not_match" => check_fields_differ(want, reply),
            "frontmatter_written"
            | "frontmatter_not_written"
            | "frontmatter_not_bare_null"
            | "frontmatter_changed"
            | "line_endings" => match self.text_on_disk() {
                None => mismatch(&place, "a file on disk with", want, None),
                Some(text) if key == "line_endings" => equals(Some(line_endings(&text).into())),
                Some(text) => self.check_frontmatter_on_disk(key, want, &text),
            },
            _ => matching::check_member(key, want, reply, ""),
        }
    }

    /// Checks an assertion about the frontmatter in `text`. `want` names one or more fields, except
    /// that `frontmatter_written` may also give their values.
    fn check_frontmatter_on_disk(&self, key: &str, want: &Value, text: &str) -> Vec<Difference> {
        let place = format!("/{key}");
        let file = Markdown::split(text);
        let Some(mut frontmatter) = file.frontmatter() else {
            return mismatch(&place, "frontmatter that parses, with", want, Some(&text.into()));
        };

        if key == "frontmatter_written" && want.as_object().is_some() {
            file.read_yaml_1_1_booleans(&mut frontmatter, want);
            return matching::check_data(want, Some(&frontmatter), &place);
        }

        let mut differences = Vec::new();
        for field in want.one_or_many() {
            let name = field.to_text();
            let got = frontmatter.get(&name);
            let (holds, relation) = match key {
                "frontmatter_written" => (got.is_some(), "a value for"),
                "frontmatter_not_written" => (got.is_none(), "no value for"),
                "frontmatter_changed" => (
                    got.is_some() && got != self.frontmatter_before().get(&name),
                    "a new value for",
                ),
                _ => (got != Some(&Value::Null) || !file.has_bare_key(&name), "no bare null for"),
            };
            differences.extend(require(holds, &place, relation, field, got));
        }
        differences
    }

    /// The frontmatter that the file had before the operation, or null if it had none that parses.
    fn frontmatter_before(&self) -> Value {
        self.text_before.and_then(|text| Markdown::split(text).frontmatter()).unwrap_or_default()
    }
}

/// How many items the member `list` of `reply` has, if it is a list.
fn length_of(reply: &Value, list: &str) -> Option<usize> {
    Some(reply.get(list)?.as_array()?.len())
}

fn check_at_most(want: &Value, count: Option<usize>, place: &str) -> Vec<Difference> {
    let limit = want.as_number().and_then(|limit| limit.as_integer::<usize>());
    let holds = matches!((count, limit), (Some(count), Some(limit)) if count <= limit);
    require(holds, place, "at most", want, count.map(Value::from).as_ref())
}

/// Requires that the reply's frontmatter has each field of `unwanted_fields`, with another value.
fn check_fields_differ(unwanted_fields: &Value, reply: &Value) -> Vec<Difference> {
    let mut differences = Vec::new();
    for (name, unwanted) in unwanted_fields.children() {
        let got = reply.get("frontmatter").and_then(|fields| fields.get(&name));
        let differs = got.is_some_and(|got| got != unwanted);
        let place = format!("/frontmatter/{name}");
        differences.extend(require(differs, &place, "other than", unwanted, got));
    }
    differences
}

/// Whether `result` is `[[a wiki link]]`, `[a Markdown](link)`, or an object with a `target`.
fn is_link(result: &Value) -> bool {
    match result.as_str() {
        Some(text) => text.starts_with('[') && (text.ends_with("]]") || text.ends_with(')')),
        None => result.get("target").is_some(),
    }
}

fn has_message(issue: &Value) -> bool {
    issue.get("message").and_then(Value::as_str).is_some_and(|message| !message.is_empty())
}

/// The suite's name for the line ends in `text`.
fn line_endings(text: &str) -> &'static str {
    let crlf_count = text.matches("\r\n").count();
    if crlf_count == 0 {
        "LF"
    } else if crlf_count == text.matches('\n').count() {
        "CRLF"
    } else {
        "mixed"
    }
}
