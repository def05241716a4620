//! The template suite in `conformance/`, against the handlebars crate.

mod helpers;

use std::sync::Arc;

use conformkit::{Hello, Map, Reply, Value};
use fixtures::ErrorCode;
use handlebars::{Handlebars, RenderErrorReason, Template};

conformkit::generated!(pub mod fixtures);

pub struct Engine;

fn render(
    template: &str,
    data: Option<Value>,
    partials: Map<String, String>,
    environment: helpers::Environment,
) -> Reply {
    let mut engine = Handlebars::new();
    let environment = Arc::new(environment);
    helpers::register(&mut engine, &environment);
    let mut sources = partials
        .iter()
        .map(|(name, source)| (name.as_str(), source.as_str()))
        .chain([("main", template)]);
    if let Err(error) =
        sources.try_for_each(|(name, source)| engine.register_template_string(name, source))
    {
        return Reply::error(ErrorCode::Syntax, error);
    }
    match engine.render("main", &data) {
        Ok(text) => Reply::output(text).with_diagnostics(environment.soft_fails()),
        Err(error) => match error.reason() {
            RenderErrorReason::PartialNotFound(_) => Reply::error(ErrorCode::UnknownPartial, error),
            RenderErrorReason::HelperNotFound(_) => Reply::error(ErrorCode::UnknownHelper, error),
            _ => Reply::rejected(error),
        },
    }
}

impl fixtures::Implementation for Engine {
    fn grammar(&mut self, input: fixtures::GrammarInput) -> Reply {
        match Template::compile(&input.template) {
            Ok(_) => Reply::output("parses"),
            Err(error) => Reply::error(ErrorCode::Syntax, error),
        }
    }

    fn prepass(&mut self, input: fixtures::PrepassInput) -> Reply {
        render(&input.template, input.data, Map::default(), Default::default())
    }

    fn render(&mut self, input: fixtures::RenderInput) -> Reply {
        render(&input.template, input.data, Map::default(), Default::default())
    }

    fn partials(&mut self, input: fixtures::PartialsInput) -> Reply {
        render(&input.template, input.data, input.partials, Default::default())
    }

    fn env_property(&mut self, input: fixtures::EnvPropertyInput) -> Reply {
        let environment =
            helpers::Environment::new(input.properties.unwrap_or_default(), input.clock);
        render(&input.template, input.data, Map::default(), environment)
    }

    fn hello(&self) -> Hello {
        Hello {
            name: Some("handlebars (Rust)".into()),
            suite_version: Some(fixtures::SUITE_VERSION.into()),
            ..Hello::default()
        }
    }
}
