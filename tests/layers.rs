//! Each crate declares its modules in layers: a module may use only those declared before it.

use std::collections::BTreeMap;
use std::path::Path;

use conformkit_suite::patterns::{self, Reach};
use regex::Regex;

/// A file that declares modules in layers, and the path by which those modules name each other.
struct Parent {
    file: &'static str,
    path: &'static str,
}

const PARENTS: [Parent; 7] = [
    Parent { file: "crates/suite/src/lib.rs", path: "crate" },
    Parent { file: "crates/harness/src/lib.rs", path: "crate" },
    Parent { file: "crates/schemas/src/lib.rs", path: "crate" },
    Parent { file: "codegen/src/lib.rs", path: "crate" },
    Parent { file: "codegen/src/lower.rs", path: "crate::lower" },
    Parent { file: "src/lib.rs", path: "crate" },
    Parent { file: "src/program.rs", path: "crate::program" },
];

fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|character: char| !character.is_alphanumeric() && character != '_');
    parts.filter(|word| !word.is_empty())
}

/// The layer of each module that `parent_text` declares, and of each name that it takes from one.
fn layers(parent_text: &str) -> BTreeMap<&str, usize> {
    let declaration = Regex::new(r"(?m)^(?:pub\S* )?mod (\w+);").unwrap();
    let mut layers = BTreeMap::new();
    for (layer, found) in declaration.captures_iter(parent_text).enumerate() {
        layers.insert(found.get(1).unwrap().as_str(), layer);
    }

    let import = Regex::new(r"(?m)^(?:pub\S* )?use (\w+)::([^;]+);").unwrap();
    for found in import.captures_iter(parent_text) {
        let (_, [module, names]) = found.extract();
        let Some(layer) = layers.get(module).copied() else { continue };
        for name in words(names) {
            layers.entry(name).or_insert(layer);
        }
    }
    layers
}

/// Each use of a later module. `files` has the text of each file below the parent, by its path.
fn upward_uses(parent_text: &str, path: &str, files: &BTreeMap<String, String>) -> Vec<String> {
    let layers = layers(parent_text);
    let full_use = format!(r"\b{path}::(\w+|\{{[^;]*\}})");
    let full_or_super_use = format!(r"(?m)(?:\b{path}|^use super)::(\w+|\{{[^;]*\}})");

    let mut upward = Vec::new();
    for (file, text) in files {
        let module = words(file).next().unwrap();
        let Some(own_layer) = layers.get(module) else { continue };

        // In a module's own top file, `super` is the parent.
        let pattern = if file.contains('/') { &full_use } else { &full_or_super_use };
        for found in Regex::new(pattern).unwrap().captures_iter(text) {
            for name in words(&found[1]) {
                if layers.get(name).is_some_and(|layer| layer > own_layer) {
                    upward.push(format!("{file} uses {name}"));
                }
            }
        }
    }
    upward
}

#[test]
fn no_module_uses_a_later_one() {
    let mut upward = Vec::new();
    for parent in PARENTS {
        let parent_file = Path::new(env!("CARGO_MANIFEST_DIR")).join(parent.file);
        let folder = match parent.path {
            "crate" => parent_file.with_file_name(""),
            _ => parent_file.with_extension(""),
        };

        let mut files = BTreeMap::new();
        for file in patterns::find(&folder, "**/*.rs", Reach::Authored).unwrap() {
            let text = std::fs::read_to_string(folder.join(&file)).unwrap();
            files.insert(file, text);
        }

        let parent_text = std::fs::read_to_string(parent_file).unwrap();
        for found in upward_uses(&parent_text, parent.path, &files) {
            upward.push(format!("below {}, {found}", parent.file));
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn a_use_of_a_later_module_is_found() {
    let parent_text = "mod low;\n\npub mod high;\n\npub use high::Top;";
    let files = [
        ("low.rs", "use super::high::Other;"),
        ("low/inner.rs", "use crate::{Top, low};\nuse super::high;\nfn f() { crate::high::g() }"),
        ("high.rs", "use crate::low;"),
    ];
    let files = files.map(|(path, text)| (path.to_owned(), text.to_owned()));

    let upward = upward_uses(parent_text, "crate", &files.into());

    assert_eq!(upward, ["low.rs uses high", "low/inner.rs uses Top", "low/inner.rs uses high"]);
}

/// All other code asks a format for its properties, so that a new format needs no change there.
#[test]
fn only_two_files_tell_the_formats_apart() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let variant = Regex::new(r"\b(Format|Syntax)::[A-Z]").unwrap();

    let mut naming_a_variant = Vec::new();
    for pattern in ["crates/*/src/**/*.rs", "codegen/src/**/*.rs", "src/**/*.rs"] {
        for file in patterns::find(root, pattern, Reach::Authored).unwrap() {
            let text = std::fs::read_to_string(root.join(&file)).unwrap();
            if variant.is_match(&text) {
                naming_a_variant.push(file);
            }
        }
    }

    // Tests may name a format, and so may the two commands that guess and write files.
    let exempt = ["/tests.rs", "/tools/init/", "/tools/append"];
    naming_a_variant.retain(|file| !exempt.iter().any(|part| file.contains(part)));

    let allowed = ["crates/suite/src/config/format.rs", "crates/suite/src/formats.rs"];
    assert_eq!(naming_a_variant, allowed);
}
