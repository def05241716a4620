use liquid::partials::{InMemorySource, LazyCompiler};

pub fn render(
    template: &str,
    data: Option<impl serde::Serialize>,
    templates: impl Iterator<Item = (String, String)>,
) -> Result<String, liquid::Error> {
    let mut partials = LazyCompiler::<InMemorySource>::empty();
    for (name, source) in templates {
        partials.add(name, source);
    }
    let data = data.map(|data| liquid::to_object(&data)).transpose()?.unwrap_or_default();
    liquid::ParserBuilder::with_stdlib().partials(partials).build()?.parse(template)?.render(&data)
}
