//! The same implementation, as an adapter for `conformkit run`.

fn main() -> std::io::Result<()> {
    omni_ir_example::fixtures::serve(omni_ir_example::Client)
}
