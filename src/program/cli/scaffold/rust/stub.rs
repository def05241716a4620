//! `cargo test` runs the suite in this process; the program is an adapter for `conformkit run`.

use conformkit::Refusal;

conformkit::tests!(Subject);

struct Subject;

// IMPLEMENTATION

fn main() -> std::io::Result<()> {
    fixtures::serve(Subject)
}
