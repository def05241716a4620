//! The same implementation, as an adapter for `conformkit run`.

fn main() -> std::io::Result<()> {
    templates_example::fixtures::serve(templates_example::Engine)
}
