//! conformkit uses itself: a drift check for its wire formats, and tests for its own suite.

// Typed tests leave the program out. Their crates have no use for any of this, and our suite would
// have this library compiled again whenever CONFORMKIT_CASE changes.
#[cfg(feature = "cli")]
mod steps {
    use conformkit_codegen::Generator;

    pub fn run() {
        // The types of these schemas are committed in the harness, which has no build script.
        Generator::schemas("schema")
            .out("generated/schema")
            .lock_only()
            .command("cargo codegen")
            .build();
        Generator::suite("conformance")
            .out("generated/conformance")
            .command("cargo codegen")
            .build();
    }
}

#[cfg(not(feature = "cli"))]
mod steps {
    pub fn run() {
        println!("cargo::rerun-if-changed=build.rs");
    }
}

fn main() {
    steps::run();
}
