//! The same implementation, as an adapter for `conformkit run`.

fn main() -> std::io::Result<()> {
    yaml_example::fixtures::serve(yaml_example::Saphyr)
}
