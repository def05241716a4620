//! What the library makes of a field, in the suite's JSON. Both sorts of tests need this.

use serde_json::{Value, json};
use sfv::{BareItem, Dictionary, FieldType, Item, List, ListEntry, Parameters, Parser};

fn bare(item: &BareItem) -> Value {
    let tagged = |tag: &str, value: Value| json!({ "__type": tag, "value": value });
    match item {
        BareItem::Decimal(number) => json!(f64::from(*number)),
        BareItem::Integer(number) => json!(i64::from(*number)),
        BareItem::String(text) => json!(text.as_str()),
        BareItem::Boolean(flag) => json!(flag),
        BareItem::ByteSequence(bytes) => {
            tagged("binary", json!(data_encoding::BASE32.encode(bytes)))
        }
        BareItem::Token(token) => tagged("token", json!(token.as_str())),
        BareItem::Date(date) => tagged("date", json!(i64::from(date.unix_seconds()))),
        BareItem::DisplayString(text) => tagged("displaystring", json!(text)),
    }
}

fn parameters(all: &Parameters) -> Value {
    all.iter().map(|(key, value)| json!([key.as_str(), bare(value)])).collect()
}

fn item(item: &Item) -> Value {
    json!([bare(&item.bare_item), parameters(&item.params)])
}

fn entry(entry: &ListEntry) -> Value {
    match entry {
        ListEntry::Item(one) => item(one),
        ListEntry::InnerList(list) => {
            json!([list.items.iter().map(item).collect::<Value>(), parameters(&list.params)])
        }
    }
}

/// The value of the field `raw`, and the lines that it is written back as.
pub fn parse(header_type: &str, raw: &[String]) -> Result<(Value, Vec<String>), sfv::Error> {
    let text = raw.join(", ");
    let parser = Parser::new(&text);
    match header_type {
        "item" => parser.parse().map(|parsed: Item| (item(&parsed), vec![parsed.serialize()])),
        "list" => parser.parse().map(|parsed: List| {
            (parsed.iter().map(entry).collect(), parsed.serialize().into_iter().collect())
        }),
        _ => parser.parse().map(|parsed: Dictionary| {
            let members = parsed.iter().map(|(key, value)| json!([key.as_str(), entry(value)]));
            (members.collect(), parsed.serialize().into_iter().collect())
        }),
    }
}
