//! Tagged values, and which spellings of one toml-test takes for equal.

use toml_edit::{Datetime, Item, Offset, Table};

use crate::Value;

pub(super) fn new(tag: &str, text: &str) -> Value {
    Value::object([("type", tag.into()), ("value", text.into())])
}

/// The tag and text of `value`, unless it is a table or an array.
fn parts(value: &Value) -> Option<(&str, &str)> {
    let members = value.as_object().filter(|members| members.len() == 2)?;
    members.get("type")?.as_str().zip(members.get("value")?.as_str())
}

/// The tagged JSON of a part of a TOML document.
pub(super) fn of_item(item: &Item) -> Value {
    match item {
        Item::None => Value::Null,
        Item::Value(value) => of_value(value),
        Item::Table(table) => of_table(table),
        Item::ArrayOfTables(tables) => tables.iter().map(of_table).collect(),
    }
}

fn of_table(table: &Table) -> Value {
    Value::object(table.iter().map(|(name, item)| (name, of_item(item))))
}

fn of_value(value: &toml_edit::Value) -> Value {
    use toml_edit::Value as Toml;
    match value {
        Toml::String(text) => new("string", text.value()),
        Toml::Integer(whole) => new("integer", &whole.value().to_string()),
        Toml::Float(float) => new("float", &format!("{:?}", float.value())),
        Toml::Boolean(flag) => new("bool", &flag.value().to_string()),
        Toml::Datetime(moment) => {
            let mut moment = *moment.value();
            if let Some(time) = &mut moment.time {
                time.second.get_or_insert(0);
            }
            let tag = match (moment.date, moment.time, moment.offset) {
                (_, _, Some(_)) => "datetime",
                (Some(_), Some(_), None) => "datetime-local",
                (Some(_), None, None) => "date-local",
                (None, _, None) => "time-local",
            };
            new(tag, &moment.to_string())
        }
        Toml::Array(items) => items.iter().map(of_value).collect(),
        Toml::InlineTable(table) => {
            Value::object(table.iter().map(|(name, member)| (name, of_value(member))))
        }
    }
}

/// Replaces each tagged value for whose tag and text `change` gives another.
pub(super) fn replace_values(value: &mut Value, change: &dyn Fn(&str, &str) -> Option<Value>) {
    if let Some(changed) = parts(value).and_then(|(tag, text)| change(tag, text)) {
        *value = changed;
    } else if let Value::Array(items) = value {
        items.iter_mut().for_each(|item| replace_values(item, change));
    } else if let Value::Object(members) = value {
        members.values_mut().for_each(|member| replace_values(member, change));
    }
}

/// Spells each value in `got` as `want` does, if it means the same. What is left is what differs.
pub(super) fn respell_like(want: &Value, got: &mut Value) {
    if let Some(meant) = meaning(want) {
        if meaning(got) == Some(meant) {
            got.clone_from(want);
        }
        return;
    }
    for (token, wanted) in want.children() {
        if let Some(given) = got.get_mut(&token) {
            respell_like(wanted, given);
        }
    }
}

/// One text for all spellings of a float, a boolean or a moment. Integers have only one.
fn meaning(value: &Value) -> Option<String> {
    let (tag, text) = parts(value)?;
    let spelling = match tag {
        "float" => {
            let is_spelled_out = text.to_lowercase().contains("inf");
            let float = text.parse().ok().filter(|it: &f64| !it.is_infinite() || is_spelled_out)?;
            // Adding zero makes -0 the same as 0.
            format!("{:?}", float + 0.0)
        }
        "bool" => text.to_lowercase(),
        "datetime" | "datetime-local" | "date-local" | "time-local" => moment(text.parse().ok()?)?,
        _ => return None,
    };
    Some(format!("{tag} {spelling}"))
}

/// A local date or time in full; one with an offset as seconds since 1970, which is the same in
/// every time zone. `None` for a time without seconds.
fn moment(mut moment: Datetime) -> Option<String> {
    let Some(time) = &mut moment.time else { return Some(moment.to_string()) };
    let (second, nanosecond) = (time.second?, *time.nanosecond.get_or_insert(0));
    let (Some(date), Some(offset)) = (moment.date, moment.offset) else {
        return Some(moment.to_string());
    };
    // In years that start in March, the leap day comes last.
    let (year, month) =
        (i64::from(date.year) - i64::from(date.month < 3), (i64::from(date.month) + 9) % 12);
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let days = 365 * year + leap_days + (153 * month + 2) / 5 + i64::from(date.day) - 719_469;
    let ahead = if let Offset::Custom { minutes } = offset { i64::from(minutes) } else { 0 };
    let minutes = (days * 24 + i64::from(time.hour)) * 60 + i64::from(time.minute) - ahead;
    Some(format!("unix:{}.{nanosecond:09}", minutes * 60 + i64::from(second)))
}

#[test]
fn values_are_equal_as_upstream_has_them() {
    let pairs = [
        ("float", "1e3", "1000.0", true),
        ("float", "nan", "-NaN", true),
        ("float", "inf", "+Infinity", true),
        ("float", "inf", "-inf", false),
        ("float", "inf", "1e999", false),
        ("integer", "1", "+001", false),
        ("bool", "true", "True", true),
        ("string", "1.0", "1", false),
        ("datetime", "2000-03-01T00:30:00+01:00", "2000-02-29 23:30:00.000z", true),
        ("datetime", "2000-03-01T00:30:00+01:00", "2000-03-01T00:30:00Z", false),
        ("datetime", "2000-03-01T00:30:00Z", "2000-03-01T00:30:00", false),
        ("datetime", "2000-03-01T00:30:00Z", "2000-03-01T00:30Z", false),
        ("time-local", "10:32:00.500", "10:32:00.5", true),
        ("time-local", "13:37:00", "13:37", false),
    ];
    for (tag, wanted, given, is_equal) in pairs {
        let (want, mut got) = (new(tag, wanted), new(tag, given));
        respell_like(&want, &mut got);
        assert_eq!(want == got, is_equal, "{wanted} and {given}");
    }
    assert_eq!(moment("1970-01-01T00:00:01Z".parse().unwrap()).unwrap(), "unix:1.000000000");
}
