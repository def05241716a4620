use conformkit::Refusal;
use pulldown_cmark::{Parser, html::push_html};

conformkit::tests!(Subject);

struct Subject;

impl fixtures::TypedImplementation for Subject {
    fn render(&mut self, input: fixtures::RenderInput) -> Result<String, Refusal> {
        let mut html = String::new();
        push_html(&mut html, Parser::new(&input.markdown));
        Ok(html)
    }
}
