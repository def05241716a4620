//! Each crate's `lib.rs` declares its modules in layers: one may use only those before it.

use std::collections::BTreeMap;
use std::path::Path;

use conformkit_suite::patterns::{self, Reach};
use regex::Regex;

fn captures(pattern: &str, text: &str) -> Vec<Vec<String>> {
    let groups = |found: regex::Captures<'_>| {
        found.iter().skip(1).map(|group| group.map_or("", |it| it.as_str()).to_owned()).collect()
    };
    Regex::new(pattern).unwrap().captures_iter(text).map(groups).collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let parts = text.split(|character: char| !character.is_alphanumeric() && character != '_');
    parts.filter(|word| !word.is_empty()).map(str::to_owned)
}

/// Each use of a later module, in the crate whose files are given by their paths in `src`.
fn upward_uses(files: &BTreeMap<String, String>) -> Vec<String> {
    let lib = &files["lib.rs"];
    let modules: Vec<String> = captures(r"(?m)^(?:pub )?mod (\w+);", lib).concat();
    let mut layers: BTreeMap<String, usize> = modules.iter().cloned().zip(0..).collect();
    // A name that the crate's root re-exports is in the layer that it comes from.
    for export in captures(r"(?m)^pub use (\w+)::([^;]+);", lib) {
        if let Some(layer) = layers.get(&export[0]).copied() {
            layers.extend(
                words(&export[1]).filter(|name| !modules.contains(name)).map(|it| (it, layer)),
            );
        }
    }
    let mut found = Vec::new();
    for (path, text) in files {
        let Some(own) = words(path).next().and_then(|module| layers.get(&module)) else { continue };
        for used in captures(r"\bcrate::(\w+|\{[^;]*\})", text).concat() {
            let later =
                words(&used).filter(|name| layers.get(name).is_some_and(|layer| layer > own));
            found.extend(later.map(|name| format!("{path} uses {name}")));
        }
    }
    found
}

#[test]
fn no_module_uses_a_later_one() {
    for folder in ["src", "codegen/src", "codegen/suite/src"] {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        let read = |path: String| (path.clone(), std::fs::read_to_string(root.join(path)).unwrap());
        let paths = patterns::find(&root, "**/*.rs", Reach::Authored).unwrap();
        assert_eq!(upward_uses(&paths.into_iter().map(read).collect()), [""; 0], "in {folder}");
    }
}

#[test]
fn a_use_of_a_later_module_is_found() {
    let files = [
        ("lib.rs", "mod low;\n\npub mod high;\n\npub use high::Top;"),
        ("low/inner.rs", "use crate::{Top, low};\nfn f() { crate::high::g() }"),
        ("high.rs", "use crate::low;"),
    ];
    let files = files.map(|(path, text)| (path.to_owned(), text.to_owned()));
    assert_eq!(upward_uses(&files.into()), ["low/inner.rs uses Top", "low/inner.rs uses high"]);
}
