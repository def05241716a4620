//! Generated types for SchemaStore's schemas, which are in the folder `$CONFORMKIT_SUITES`.

#[path = "../../../tests/end_to_end/compiled.rs"]
mod compiled;
#[path = "../../../tests/end_to_end/shared_build.rs"]
mod shared_build;

use std::path::{Path, PathBuf};

use compiled::Compiled;
use conformkit_codegen::internal::TypesCrate;
use conformkit_suite::Document;

/// So many schemas go into one crate, to bound the compiler's memory.
const PER_CRATE: usize = 12;

fn store(path: &str) -> PathBuf {
    let suites = std::env::var_os("CONFORMKIT_SUITES").expect("set CONFORMKIT_SUITES");
    Path::new(&suites).join("schemastore/src").join(path)
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

fn map() -> Vec<(String, PathBuf)> {
    let urls = ["https://json.schemastore.org/", "https://www.schemastore.org/"];
    urls.map(|url| (url.to_owned(), store("schemas/json"))).into()
}

/// Compiles `schemas` without warnings, and returns how many valid documents came back equal.
fn round_trip(schemas: &[PathBuf]) -> usize {
    let mut documents = Vec::new();
    for schema in schemas {
        let stem = schema.file_stem().unwrap().to_str().unwrap();
        let module = stem.replace(".schema", "").replace(['-', '.'], "_");
        for file in files_in(&store("test").join(stem)) {
            documents.push((module.clone(), Document::read(&file).unwrap().value, true));
        }
    }
    let folder = tempfile::tempdir().unwrap();
    // This schema names draft 4, and tells its variants apart by `const`, which came later.
    let has_function = schemas.iter().any(|schema| schema.ends_with("function.json"));
    let settings = folder.path().join("types.toml");
    std::fs::write(&settings, if has_function { "drafts.'function.json' = '7'" } else { "" })
        .unwrap();
    let compiled = Compiled::of(TypesCrate {
        schemas: schemas.to_vec(),
        map: map(),
        folder: Some(folder.path().join("store")),
        settings: Some(settings),
        ..TypesCrate::default()
    });
    compiled.assert_exact(&documents);
    compiled.assert_lossless_without_validation(&documents);
    compiled.assert_no_warnings();
    documents.len()
}

#[test]
fn some_compile_and_their_documents_survive() {
    let names = [
        "avro-avsc",
        "bun-lock",
        "cargo-make",
        "crowdin",
        "docker-bake",
        "feed",
        "function",
        "github-workflow",
        "prettierrc",
        "sarif",
        "webextension",
    ];
    assert!(round_trip(&names.map(|name| store(&format!("schemas/json/{name}.json")))) > 50);
}

#[test]
#[ignore = "it takes ten minutes"]
fn all_compile_and_their_documents_survive() {
    let schemas = files_in(&store("schemas/json"));
    let documents: usize = schemas.chunks(PER_CRATE).map(round_trip).sum();
    assert_eq!((schemas.len(), documents), (134, 401));
}

#[test]
fn all_load() {
    let types = TypesCrate {
        schemas: files_in(&store("schemas/json")),
        map: map(),
        ..TypesCrate::default()
    };
    let plan = types.plan().unwrap();
    assert!(plan.summary.starts_with("134 schemas"));
    println!("{}: {}", plan.summary, plan.notes.last().unwrap().heading);
}
