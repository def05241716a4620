//! `cargo test` runs the suite in this process; the program is an adapter for `conformkit run`.

use conformkit::Reply;

conformkit::tests!(Adapter);

struct Adapter;

// IMPLEMENTATION

fn main() -> std::io::Result<()> {
    fixtures::serve(Adapter)
}
