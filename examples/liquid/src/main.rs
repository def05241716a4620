//! The same implementation, as an adapter for `conformkit run`.

fn main() -> std::io::Result<()> {
    liquid_example::fixtures::serve(liquid_example::Liquid)
}
