//! Template data that keeps its member order. The liquid crate's own object is a hash map, with
//! which loops over an object would pass or fail by chance.

use conformkit::{Map, Value};
use liquid_core::model::{
    self, DisplayCow, KStringCow, ObjectRender, ObjectSource, ObjectView, State, ValueView,
};

#[derive(Debug, Default)]
pub struct Object(Map<String, Member>);

#[derive(Debug)]
enum Member {
    Object(Object),
    Other(model::Value),
}

impl Member {
    fn view(&self) -> &dyn ValueView {
        match self {
            Self::Object(object) => object,
            Self::Other(value) => value,
        }
    }
}

fn plain(value: &Value) -> model::Value {
    match value {
        Value::Null => model::Value::Nil,
        Value::Bool(flag) => model::Value::scalar(*flag),
        Value::Number(number) => number
            .to_string()
            .parse::<i64>()
            .map_or(model::Value::scalar(number.as_f64()), model::Value::scalar),
        Value::String(text) => model::Value::scalar(text.clone()),
        Value::Array(items) => model::Value::array(items.iter().map(plain)),
        Value::Object(members) => Object::from(members).to_value(),
    }
}

impl From<&Map> for Object {
    fn from(members: &Map) -> Self {
        let member = |value: &Value| {
            value
                .as_object()
                .map_or_else(|| Member::Other(plain(value)), |inner| Member::Object(inner.into()))
        };
        Self(members.iter().map(|(name, value)| (name.clone(), member(value))).collect())
    }
}

impl ValueView for Object {
    fn as_debug(&self) -> &dyn std::fmt::Debug {
        self
    }

    fn render(&self) -> DisplayCow<'_> {
        DisplayCow::Owned(Box::new(ObjectRender::new(self)))
    }

    fn source(&self) -> DisplayCow<'_> {
        DisplayCow::Owned(Box::new(ObjectSource::new(self)))
    }

    fn type_name(&self) -> &'static str {
        "object"
    }

    fn query_state(&self, state: State) -> bool {
        state == State::Truthy || self.0.is_empty()
    }

    fn to_kstr(&self) -> KStringCow<'_> {
        self.render().to_string().into()
    }

    fn to_value(&self) -> model::Value {
        model::Value::Object(
            ObjectView::iter(self)
                .map(|(name, value)| (name.into_owned(), value.to_value()))
                .collect(),
        )
    }

    fn as_object(&self) -> Option<&dyn ObjectView> {
        Some(self)
    }
}

impl ObjectView for Object {
    fn as_value(&self) -> &dyn ValueView {
        self
    }

    fn size(&self) -> i64 {
        self.0.len() as i64
    }

    fn keys<'k>(&'k self) -> Box<dyn Iterator<Item = KStringCow<'k>> + 'k> {
        Box::new(self.0.keys().map(Into::into))
    }

    fn values<'k>(&'k self) -> Box<dyn Iterator<Item = &'k dyn ValueView> + 'k> {
        Box::new(self.0.values().map(Member::view))
    }

    fn iter<'k>(&'k self) -> Box<dyn Iterator<Item = (KStringCow<'k>, &'k dyn ValueView)> + 'k> {
        Box::new(self.keys().zip(self.values()))
    }

    fn contains_key(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    fn get<'s>(&'s self, name: &str) -> Option<&'s dyn ValueView> {
        self.0.get(name).map(Member::view)
    }
}
