//! conformkit uses itself: types for its wire formats, and tests for its own suite.

use conformkit_codegen::Generator;

fn main() {
    Generator::schemas("schema").out("generated/schema").command("cargo codegen").build();
    // Typed tests leave this feature out. Their crates have no use for our suite, which would have
    // this library compiled again whenever CONFORMKIT_CASE changes.
    if cfg!(feature = "cli") {
        Generator::suite("conformance")
            .out("generated/conformance")
            .command("cargo codegen")
            .build();
    }
}
