//! golden-liquid against the liquid crate.

mod ordered;

use conformkit::{Hello, Reply, Value};
use liquid::partials::{InMemorySource, LazyCompiler};

conformkit::generated!(pub mod fixtures);

pub struct Liquid;

/// An order that chance decides shows in this many renderings, but for once in billions.
const RENDERINGS: usize = 32;

fn render(input: &fixtures::RenderInput) -> Result<Reply, liquid::Error> {
    let mut partials = LazyCompiler::<InMemorySource>::empty();
    for (name, source) in input.templates.iter().flatten() {
        partials.add(name, source);
    }
    let template =
        liquid::ParserBuilder::with_stdlib().partials(partials).build()?.parse(&input.template)?;
    let data = input.data.as_ref().and_then(Value::as_object);
    let render_once = || template.render(&data.map(ordered::Object::from).unwrap_or_default());
    let first = render_once()?;
    // Filters copy objects into hash maps. A verdict by chance could not be kept in a baseline.
    let is_steady = (1..RENDERINGS).all(|_| render_once().is_ok_and(|again| again == first));
    Ok(if is_steady {
        Reply::output(first)
    } else {
        Reply::unsupported("the output depends on hash order")
    })
}

impl fixtures::Implementation for Liquid {
    fn render(&mut self, input: fixtures::RenderInput) -> Reply {
        render(&input).unwrap_or_else(Reply::rejected)
    }

    fn hello(&self) -> Hello {
        Hello {
            name: Some("liquid (Rust)".into()),
            version: Some("0.26.11".into()),
            ..Hello::default()
        }
    }
}
