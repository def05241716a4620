//! The YAML test suite against saphyr, from a string and from a reader.

use std::io::BufReader;

use conformkit::{Hello, Number, Reply, Value};
use saphyr::{LoadableYamlNode, Scalar, Yaml};
use utf8_chars::BufReadCharsExt;

conformkit::generated!(pub mod fixtures);

pub struct Saphyr;

/// Keys become text, and what JSON cannot hold becomes a description of itself.
fn to_json(node: &Yaml<'_>) -> Value {
    match node {
        Yaml::Value(Scalar::Null) => Value::Null,
        Yaml::Value(Scalar::Boolean(flag)) => (*flag).into(),
        Yaml::Value(Scalar::Integer(whole)) => Value::Number(i128::from(*whole).into()),
        Yaml::Value(Scalar::FloatingPoint(float)) => {
            Number::from_f64(float.0).map_or(float.to_string().into(), Value::Number)
        }
        Yaml::Value(Scalar::String(text)) | Yaml::Representation(text, ..) => text.as_ref().into(),
        Yaml::Sequence(items) => items.iter().map(to_json).collect(),
        Yaml::Mapping(members) => Value::object(
            members
                .iter()
                .map(|(key, value)| (to_json(key).to_text().into_owned(), to_json(value))),
        ),
        Yaml::Tagged(_, inner) => to_json(inner),
        other => format!("{other:?}").into(),
    }
}

impl fixtures::Implementation for Saphyr {
    fn load(&mut self, input: fixtures::LoadInput) -> Reply {
        let Some(text) = input.yaml else { return Reply::unsupported("there is no text") };
        let mut reader = BufReader::with_capacity(3, text.as_bytes());
        let loaded = match input.mode.as_str() {
            "reader" => Yaml::load_from_iter(reader.chars().map_while(Result::ok)),
            _ => Yaml::load_from_str(&text),
        };
        let output = loaded.map(|documents| match documents.as_slice() {
            [only] => Value::object([("json", to_json(only))]),
            all => Value::object([("documents", all.iter().map(to_json).collect())]),
        });
        output.into()
    }

    fn hello(&self) -> Hello {
        Hello { name: Some("saphyr".into()), version: Some("0.5.0".into()), ..Hello::default() }
    }
}
