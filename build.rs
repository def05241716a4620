//! conformkit uses itself: types for its wire formats, and tests for its own suite.

use conformkit_codegen::Generator;

fn main() {
    Generator::schemas("schema").out("generated/schema").command("cargo codegen").build();
    Generator::suite("conformance").out("generated/conformance").command("cargo codegen").build();
}
