//! A user's tests of the crate that is generated from `order.json` with `types.toml`.

use std::collections::HashSet;
use std::net::Ipv4Addr;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use shop::exact::{Number, Value};
use shop::order::{Card, Payment, Percent, Point, Root, Run, Speed, Step, StepObject, Tag};

fn number(text: &str) -> Number {
    text.parse().unwrap()
}

#[test]
fn values_are_built_and_validated() {
    let step = StepObject::from(Run::new("make"));
    let order = Root::new(7).with_note("soon").with_retries(2).with_step(step).with_kind("k");
    let text = r#"{"id":7,"note":"soon","retries":2,"step":{"run":"make"},"type":"k"}"#;
    assert_eq!(serde_json::to_string(&order).unwrap(), text);
    assert_eq!(order.validate(), Ok(()));
    assert_eq!(order.with_retries(10).validate().unwrap_err().pointer, "/retries");
    assert_eq!(Step::from("make"), Step::String("make".to_owned()));
    assert_eq!("fast".parse(), Ok(Speed::Quick));
    assert_eq!("slow".parse::<Speed>().unwrap_err().message, r#""slow" is not one of "fast", "safe""#);
    let card = serde_json::to_string(&Card::new("Ann", "4111").with_pin("0")).unwrap();
    assert_eq!(card, r#"{"by":"card","digits":"4111","owner":"Ann","pin":"0"}"#);
    let error = Payment::from_json(r#"{"by": "crad"}"#).unwrap_err();
    assert_eq!((&*error.pointer, &*error.message), ("/by", r#""crad" is not one of "card", "cash""#));
}

#[test]
fn a_definition_is_checked_against_its_own_subschema() {
    assert!(Percent::from(100).validate().is_ok() && Percent(101).validate().is_err());
    assert_eq!(*Percent::from_json("\u{feff} 5").unwrap(), 5);
    assert!(Percent::from_json("101").is_err());
}

#[test]
fn defaults_are_given_and_not_stored() {
    let order = Root::new(1);
    assert_eq!((order.note_or_default(), order.retries_or_default()), ("none", 3));
    assert_eq!((order.mode_or_default(), order.rate_or_default()), (Speed::Safe, number("0.5")));
    assert_eq!(order.origin_or_default(), Point::new(1, 2));
    assert_eq!(order.tags_or_default(), [Tag::from("a"), Tag::from(true)]);
    assert_eq!(serde_json::to_string(&order).unwrap(), r#"{"id":1}"#);
    assert_eq!(order.with_retries(0).retries_or_default(), 0);
}

#[test]
fn traits_are_derived_where_they_hold_and_where_asked() {
    let point = Point::new(1, 2);
    assert_eq!(HashSet::from([point, point]).len(), 1);
    assert!(point < Point::new(2, 0));
    let values = ["{\"a\": 1.0, \"b\": []}", "{\"b\": [], \"a\": 1}", "{\"b\": 1, \"a\": []}"];
    assert_eq!(HashSet::from(values.map(|text| text.parse::<Value>().unwrap())).len(), 2);
}

#[test]
fn replaced_types_are_read_after_the_schema_has_spoken() {
    let text = r#"{"folder":"a/b","hosts":["10.0.0.1",null],"id":1,"weight":1.5}"#;
    let order = Root::from_json(text).unwrap();
    assert_eq!(order.hosts, Some(vec![Some(Ipv4Addr::new(10, 0, 0, 1)), None]));
    assert_eq!((&order.folder, order.weight), (&Some(PathBuf::from("a/b")), Some(1.5)));
    assert_eq!(serde_json::to_string(&order).unwrap(), text);
    assert_eq!(Root::from_json(r#"{"id": 1, "mail": "nobody"}"#).unwrap_err().pointer, "/mail");
}

#[test]
fn an_error_from_text_has_its_line() {
    let text = "{\n  \"id\": 1,\n  \"origin\": {\"x\": 0,\n    \"y\": -1}\n}";
    let error = Root::from_json(text).unwrap_err();
    assert_eq!((error.pointer.as_str(), error.position), ("/origin/y", Some((4, 10))));
    let error = serde_json::from_str::<Root>(text).unwrap_err();
    assert_eq!((error.line(), error.column()), (4, 10));
    assert_eq!(Root::from_json("{\n\"id\": 1,\n}").unwrap_err().position, Some((3, 1)));
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Order(Root),
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "tag")]
enum Tagged {
    Order(Root),
}

#[derive(Serialize, Deserialize)]
struct Flattened {
    #[serde(flatten)]
    order: Root,
}

fn through<T: Serialize + for<'a> Deserialize<'a>>(text: &str) -> Option<Value> {
    Some(Value::from_serialize(&serde_json::from_str::<T>(text).ok()?).unwrap())
}

#[test]
fn inside_a_users_type_a_number_is_kept_or_refused() {
    for (members, is_kept) in [
        (r#""id": 18446744073709551615, "rate": 0.123456789012345, "other": [2.5]"#, true),
        (r#""id": 100000000000000000001"#, false),
        (r#""id": 1, "rate": 33.333333333333336, "other": [0.30000000000000004, 1e-300, 1e15]"#, true),
        (r#""id": 9007199254740993.0"#, false),
        (r#""id": 1, "rate": 18446744073709551617"#, false),
        (r#""id": 1, "other": [-9223372036854775809]"#, false),
    ] {
        let text = format!(r#"{{"tag": "Order", {members}}}"#);
        let expected = is_kept.then(|| text.parse::<Value>().unwrap());
        for found in [through::<Untagged>(&text), through::<Tagged>(&text), through::<Flattened>(&text)] {
            assert_eq!(found, expected, "{text}");
        }
        assert_eq!(through::<Root>(&text), text.parse().ok());
    }
}

#[test]
fn a_type_that_is_read_through_serde_keeps_the_place_of_its_error() {
    use shop::exact::{self, Read};
    let value: Value = r#"[{"id": "one"}]"#.parse().unwrap();
    let error = <Vec<exact::Foreign> as Read<Vec<Root>>>::read(exact::Tape::of(&value).root()).unwrap_err();
    assert_eq!(error.pointer, "/0/id");
    assert!(!error.message.contains("document") && !error.message.starts_with("at "), "{error}");
}

#[test]
fn other_formats_get_a_number_or_an_error() {
    let as_toml = |text: &str| toml_edit::ser::to_string(&Root::from_json(text).unwrap());
    let toml = as_toml(r#"{"id": -5, "pairs": {"a": ["b", 6]}, "rate": 0.30000000000000004, "zero": -0}"#);
    assert_eq!(toml.unwrap(), "id = -5\npairs = { a = [\"b\", 6] }\nrate = 0.30000000000000004\nzero = 0\n");
    let long = r#"{"id": 1, "rate": 0.12345678901234567890123}"#;
    assert!(as_toml(long).unwrap_err().to_string().contains("cannot hold the number 0.1234"));
    assert!(serde_json::to_value(Root::from_json(long).unwrap()).is_err());
    let order: Root = toml_edit::de::from_str("id = 1\nrate = 0.30000000000000004").unwrap();
    assert_eq!(order.rate, Some(number("0.30000000000000004")));
    let order: Root = toml_edit::de::from_str("id = 1\nnote = 2020-01-01").unwrap();
    assert_eq!(order.note_or_default(), "2020-01-01");
}
