//! `judge = "toml"`: toml-test's tagged JSON, in which numbers and dates are text that is
//! compared by value.

use conformkit_suite::cases::Case;
use conformkit_suite::config::Check;
use toml_edit::{Datetime, Offset};

use crate::judge::{Conversation, Failure, Procedure, Verdict, differences, output_of};
use crate::{ErrorCode, Problem, Value};

pub(super) struct TaggedJson;

impl Procedure for TaggedJson {
    fn validate(&self, case: &Case) -> Result<(), Problem> {
        case.fields
            .field("sidecar")
            .map(drop)
            .ok_or_else(|| ErrorCode::MalformedCase.because("the toml judge needs a `sidecar`"))
    }

    fn conduct(
        &self,
        case: &Case,
        implementation: &mut dyn Conversation,
    ) -> Result<Verdict, Failure> {
        let got = normalized(&output_of(implementation.ask(&case.steps[0].input)?)?);
        let want = case.fields.field("sidecar").map(normalized).unwrap_or_default();
        Failure::unless_empty(&differences(&Check::default(), &want, Some(&got)))
            .map(|()| Verdict::Passed)
    }
}

/// `value` with one spelling for each tagged value. What cannot be read stays as it is.
fn normalized(value: &Value) -> Value {
    let text = |name| value.get(name).and_then(Value::as_str);
    match (value, text("type"), text("value")) {
        (Value::Object(members), Some(tag), Some(text)) if members.len() == 2 => {
            let spelling = match tag {
                "integer" => text.parse::<i128>().ok().map(|whole| whole.to_string()),
                // Adding zero makes -0 the same as 0.
                "float" => text.parse::<f64>().ok().map(|float| format!("{:?}", float + 0.0)),
                "bool" => Some(text.to_lowercase()),
                "datetime" | "datetime-local" | "date-local" | "time-local" => {
                    text.parse().ok().map(moment)
                }
                _ => None,
            };
            Value::object([
                ("type", tag.into()),
                ("value", spelling.as_deref().unwrap_or(text).into()),
            ])
        }
        (Value::Object(members), ..) => {
            Value::object(members.iter().map(|(name, member)| (name, normalized(member))))
        }
        (Value::Array(items), ..) => items.iter().map(normalized).collect(),
        _ => value.clone(),
    }
}

/// A local date or time in full; one with an offset as seconds since 1970, which is the same in
/// every time zone.
fn moment(mut moment: Datetime) -> String {
    let Some(time) = &mut moment.time else { return moment.to_string() };
    let (second, nanosecond) = (*time.second.get_or_insert(0), *time.nanosecond.get_or_insert(0));
    let (Some(date), Some(offset)) = (moment.date, moment.offset) else {
        return moment.to_string();
    };
    // In years that start in March, the leap day comes last.
    let (year, month) =
        (i64::from(date.year) - i64::from(date.month < 3), (i64::from(date.month) + 9) % 12);
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let days = 365 * year + leap_days + (153 * month + 2) / 5 + i64::from(date.day) - 719_469;
    let ahead = if let Offset::Custom { minutes } = offset { i64::from(minutes) } else { 0 };
    let minutes = (days * 24 + i64::from(time.hour)) * 60 + i64::from(time.minute) - ahead;
    format!("unix:{}.{nanosecond:09}", minutes * 60 + i64::from(second))
}

#[test]
fn tagged_values_compare_by_value() {
    let tagged = |tag: &str, text: &str| {
        normalized(&Value::object([("type", tag.into()), ("value", text.into())]))
    };
    let pairs = [
        ("float", "1e3", "1000.0", true),
        ("float", "-nan", "nan", true),
        ("float", "+inf", "inf", true),
        ("float", "-inf", "inf", false),
        ("integer", "9007199254740993", "9007199254740992", false),
        ("string", "1.0", "1", false),
        ("datetime", "2000-03-01T00:30:00+01:00", "2000-02-29 23:30:00.000z", true),
        ("datetime", "2000-03-01T00:30:00+01:00", "2000-03-01T00:30:00Z", false),
        ("datetime", "2000-03-01T00:30:00", "2000-03-01T00:30:00Z", false),
        ("time-local", "10:32:00.500", "10:32:00.5", true),
        ("time-local", "10:32:00.000", "10:32", true),
    ];
    for (tag, left, right, is_equal) in pairs {
        assert_eq!(tagged(tag, left) == tagged(tag, right), is_equal, "{left} and {right}");
    }
    assert_eq!(moment("1970-01-01T00:00:01Z".parse().unwrap()), "unix:1.000000000");
}
