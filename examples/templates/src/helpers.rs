//! The suite's standard library, which its tier `full` is about.

use std::sync::{Arc, Mutex};

use conformkit::Map;
use handlebars::{
    Context, Handlebars, Helper, HelperDef, JsonRender, RenderContext, RenderError, ScopedJson,
};
use serde_json::Value;

use crate::fixtures::ErrorCode;

/// What helpers can read, and the soft failures that they report.
#[derive(Default)]
pub struct Environment {
    properties: Map<String, String>,
    clock: Option<String>,
    soft_fails: Mutex<Vec<&'static str>>,
}

impl Environment {
    pub fn new(properties: Map<String, String>, clock: Option<String>) -> Self {
        Self { properties, clock, ..Self::default() }
    }

    pub fn soft_fails(&self) -> Vec<&'static str> {
        self.soft_fails.lock().map(|codes| codes.clone()).unwrap_or_default()
    }

    fn call(&self, helper: &str, first: &Value, second: &Value) -> Result<Value, ErrorCode> {
        Ok(match (helper, first) {
            ("upcase", Value::String(text)) => text.to_uppercase().into(),
            ("downcase", Value::String(text)) => text.to_lowercase().into(),
            ("trim", Value::String(text)) => text.trim().into(),
            ("size", Value::String(text)) => text.chars().count().into(),
            ("size", Value::Array(items)) => items.len().into(),
            ("join", Value::Array(items)) => items
                .iter()
                .map(JsonRender::render)
                .collect::<Vec<_>>()
                .join(second.as_str().unwrap_or(", "))
                .into(),
            ("fallback", _) => if first.is_null() { second } else { first }.clone(),
            ("env", Value::String(name)) => {
                self.properties.get(name).ok_or(ErrorCode::UnknownProperty)?.clone().into()
            }
            ("now", _) => self.clock.clone().ok_or(ErrorCode::UnknownProperty)?.into(),
            _ => return Err(ErrorCode::WrongType),
        })
    }
}

struct Library(Arc<Environment>);

impl HelperDef for Library {
    fn call_inner<'reg: 'rc, 'rc>(
        &self,
        helper: &Helper<'rc>,
        _: &'reg Handlebars<'reg>,
        _: &'rc Context,
        _: &mut RenderContext<'reg, 'rc>,
    ) -> Result<ScopedJson<'rc>, RenderError> {
        let argument =
            |index| helper.param(index).map_or(&Value::Null, |parameter| parameter.value());
        let value = self.0.call(helper.name(), argument(0), argument(1)).unwrap_or_else(|code| {
            self.0.soft_fails.lock().into_iter().for_each(|mut codes| codes.push(code.code()));
            "".into()
        });
        Ok(value.into())
    }
}

pub fn register(engine: &mut Handlebars<'_>, environment: &Arc<Environment>) {
    for name in ["upcase", "downcase", "trim", "size", "join", "fallback", "env", "now"] {
        engine.register_helper(name, Box::new(Library(Arc::clone(environment))));
    }
}
