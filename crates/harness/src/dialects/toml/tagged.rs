//! Makes tagged JSON from TOML, and knows which spellings of a value toml-test takes to be equal.

use toml_edit::{Date, Datetime, Item, Offset, Table};

use crate::Value;

/// The tagged value of the TOML type `tag` that is written as `text`.
pub(super) fn new(tag: &str, text: &str) -> Value {
    Value::object([("type", tag.into()), ("value", text.into())])
}

/// The tag and text of `value`, unless it is a table or an array.
fn tag_and_text(value: &Value) -> Option<(&str, &str)> {
    let members = value.as_object().filter(|members| members.len() == 2)?;
    let tag = members.get("type")?.as_str()?;
    let text = members.get("value")?.as_str()?;
    Some((tag, text))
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
        Toml::Datetime(datetime) => of_datetime(*datetime.value()),
        Toml::Array(items) => items.iter().map(of_value).collect(),
        Toml::InlineTable(table) => {
            Value::object(table.iter().map(|(name, member)| (name, of_value(member))))
        }
    }
}

fn of_datetime(mut datetime: Datetime) -> Value {
    // TOML may leave out the seconds, and tagged JSON always has them.
    if let Some(time) = &mut datetime.time {
        time.second.get_or_insert(0);
    }
    let tag = match (datetime.date, datetime.time, datetime.offset) {
        (_, _, Some(_)) => "datetime",
        (Some(_), Some(_), None) => "datetime-local",
        (Some(_), None, None) => "date-local",
        (None, _, None) => "time-local",
    };
    new(tag, &datetime.to_string())
}

/// Calls `change` with the tag and text of each tagged value in `value`, and puts in any value that
/// it returns.
pub(super) fn replace_values(value: &mut Value, change: &dyn Fn(&str, &str) -> Option<Value>) {
    if let Some(changed) = tag_and_text(value).and_then(|(tag, text)| change(tag, text)) {
        *value = changed;
    } else if let Value::Array(items) = value {
        items.iter_mut().for_each(|item| replace_values(item, change));
    } else if let Value::Object(members) = value {
        members.values_mut().for_each(|member| replace_values(member, change));
    }
}

/// Replaces each value in `got` with its counterpart in `want`, if the two mean the same. An exact
/// comparison then finds only the differences that count.
pub(super) fn respell_like(want: &Value, got: &mut Value) {
    if let Some(meaning) = canonical_spelling(want) {
        if canonical_spelling(got) == Some(meaning) {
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

/// One text for all spellings of a float, a boolean, a date or a time. Returns `None` for a malformed
/// value and for any other type, which must then be spelled exactly as is wanted.
fn canonical_spelling(value: &Value) -> Option<String> {
    let (tag, text) = tag_and_text(value)?;
    let spelling = match tag {
        "float" => canonical_float(text)?,
        "bool" => text.to_lowercase(),
        "datetime" | "datetime-local" | "date-local" | "time-local" => {
            canonical_datetime(text.parse().ok()?)?
        }
        _ => return None,
    };
    Some(format!("{tag} {spelling}"))
}

fn canonical_float(text: &str) -> Option<String> {
    let float: f64 = text.parse().ok()?;

    // Rust reads a number that overflows, such as 1e999, as infinity. toml-test refuses it.
    if float.is_infinite() && !text.to_lowercase().contains("inf") {
        return None;
    }
    // Adding zero makes -0 the same as 0.
    Some(format!("{:?}", float + 0.0))
}

/// Writes a local date or time in full. One with an offset is written as seconds since 1970, which
/// is the same in every time zone. Returns `None` for a time without seconds.
fn canonical_datetime(mut datetime: Datetime) -> Option<String> {
    let Some(time) = &mut datetime.time else { return Some(datetime.to_string()) };
    let second = time.second?;
    let nanosecond = *time.nanosecond.get_or_insert(0);
    let (Some(date), Some(offset)) = (datetime.date, datetime.offset) else {
        return Some(datetime.to_string());
    };

    let offset_minutes = match offset {
        Offset::Custom { minutes } => i64::from(minutes),
        Offset::Z => 0,
    };
    let hours = days_since_1970(date) * 24 + i64::from(time.hour);
    let minutes = hours * 60 + i64::from(time.minute) - offset_minutes;
    let seconds = minutes * 60 + i64::from(second);
    Some(format!("unix:{seconds}.{nanosecond:09}"))
}

fn days_since_1970(date: Date) -> i64 {
    /// From 1 March of the year 0 to 1 January 1970.
    const DAYS_BEFORE_1970: i64 = 719_468;

    // Years are counted from March, so that a leap day is the last day of its year.
    let year = if date.month < 3 { i64::from(date.year) - 1 } else { i64::from(date.year) };
    let months_since_march = (i64::from(date.month) + 9) % 12;

    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    // From March on, the lengths 31, 30, 31, 30, 31 repeat, which makes 153 days in five months.
    let days_before_month = (153 * months_since_march + 2) / 5;
    365 * year + leap_days + days_before_month + i64::from(date.day) - 1 - DAYS_BEFORE_1970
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
        let want = new(tag, wanted);
        let mut got = new(tag, given);
        respell_like(&want, &mut got);
        assert_eq!(want == got, is_equal, "{wanted} and {given}");
    }
    assert_eq!(
        canonical_datetime("1970-01-01T00:00:01Z".parse().unwrap()).unwrap(),
        "unix:1.000000000"
    );
}
