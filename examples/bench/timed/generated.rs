//! golden-liquid through conformkit's generated tests.

mod render;

conformkit::tests!(Liquid);

struct Liquid;

impl fixtures::Implementation for Liquid {
    fn render(&mut self, input: fixtures::RenderInput) -> conformkit::Reply {
        render::render(&input.template, input.data, input.templates.into_iter().flatten()).into()
    }
}
