//! The same implementation, as an adapter for `conformkit run`.

fn main() -> std::io::Result<()> {
    jsonpath_example::fixtures::serve(jsonpath_example::SerdeJsonPath)
}
