//! Tests of lowering as a whole. Some compare the IR of sample schemas with the files in
//! `snapshots`, which `UPDATE_EXPECT=1` rewrites.

use std::path::{Path, PathBuf};

use conformkit_schemas::{SchemaLoader, ValidatedSuite};
use conformkit_suite::Document;
use conformkit_suite::config::Description;
use expect_test::expect_file;

use super::{Sources, module_names};
use crate::ir::{Detail, Ir};
use crate::settings::Settings;

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn json_files(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.sort();
    files
}

fn lower_folder(folder: &Path, settings: &Settings) -> Ir {
    let files = json_files(folder);
    super::schemas(folder, &files, &SchemaLoader::new(&files, &[]), settings).unwrap().ir
}

/// The types of the schemas in `folder`, as text.
fn listing(folder: &Path, settings: &Settings) -> String {
    let ir = lower_folder(folder, settings);
    let mut text = String::new();
    for (index, module) in ir.modules.iter().enumerate() {
        text += &format!("# {}\n{}\n", module.name, ir.listing(Some(index), Detail::Everything));
    }
    text
}

/// Each type of `schema`, as its name and the pointer of its subschema.
fn type_names(schema: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.json"), schema).unwrap();
    let ir = lower_folder(folder.path(), &Settings::default());

    let types = ir.types_of(Some(0)).into_iter().map(|id| &ir.types[id]);
    types
        .map(|named| format!("{}#{}", named.name, named.subschema.as_ref().unwrap().pointer))
        .collect()
}

#[test]
fn schema_cases() {
    let folder = tempfile::tempdir().unwrap();
    for file in json_files(&in_checkout("tests/schema-cases")) {
        let schema = Document::read(&file).unwrap().value.get("schema").unwrap().to_string();
        std::fs::write(folder.path().join(file.file_name().unwrap()), schema).unwrap();
    }
    expect_file!["../../snapshots/schema-cases.txt"]
        .assert_eq(&listing(folder.path(), &Settings::default()));
}

#[test]
fn shapes_and_names() {
    let listing = listing(&in_checkout("codegen/snapshots/schemas"), &Settings::default());
    expect_file!["../../snapshots/schemas.txt"].assert_eq(&listing);
}

#[test]
fn with_settings() {
    let settings = Settings::read(Some(&in_checkout("tests/types-user/types.toml"))).unwrap();
    expect_file!["../../snapshots/settings.txt"]
        .assert_eq(&listing(&in_checkout("tests/types-user"), &settings));
}

#[test]
fn the_inputs_of_a_suite() {
    let suite = ValidatedSuite::open(in_checkout("conformance"), &Description::Own).unwrap();
    let ir = super::suite(&suite, &Sources::of(&suite), &Settings::default()).unwrap().ir;
    expect_file!["../../snapshots/inputs.txt"].assert_eq(&ir.listing(None, Detail::Everything));
}

#[test]
fn an_answer_that_only_starts_with_a_listed_string_is_any_string() {
    let folder = tempfile::tempdir().unwrap();
    let config = "[[fixtures]]\nkind = 'k'\nfiles = ['a.json']\nschema = 's.json'\ninput = ['/in']\n\
                  check = [{ want = '/want', compare = 'prefix' }]";
    let schema = r#"{"type": "array", "items": {"properties": {"want": {"enum": ["he", "ho"]}}}}"#;
    let cases = r#"[{"in": 1, "want": "he"}]"#;
    for (name, text) in [("conformkit.toml", config), ("s.json", schema), ("a.json", cases)] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }

    let suite = ValidatedSuite::open(folder.path(), &Description::Own).unwrap();
    let ir = super::suite(&suite, &Sources::of(&suite), &Settings::default()).unwrap().ir;
    let listing = ir.listing(None, Detail::Interface);
    assert!(listing.contains("KOutput (Output)\n  = string\n"), "{listing}");
}

#[test]
fn a_definition_keeps_its_name_against_a_title_and_a_property() {
    let names = type_names(
        r#"{"type": "object",
            "properties": {"a": {"title": "Mode", "enum": ["x"]}, "mode": {"enum": ["y"]}},
            "$defs": {"mode": {"enum": ["z"]}}}"#,
    );
    assert_eq!(
        names,
        ["Root#", "A#/properties/a", "Mode#/$defs/mode", "RootMode#/properties/mode"]
    );
}

#[test]
fn only_a_name_that_the_author_gave_may_hide_the_prelude() {
    let names = type_names(
        r#"{"type": "object", "properties": {"default": {"enum": ["x"]}},
            "$defs": {"result": {"enum": ["y"]}, "option": {"enum": ["z"]}}}"#,
    );
    let expected = [
        "Root#",
        "OptionType#/$defs/option",
        "Result#/$defs/result",
        "RootDefault#/properties/default",
    ];
    assert_eq!(names, expected);
}

#[test]
fn the_shallowest_file_keeps_a_shared_module_name() {
    let files = ["v2/case.json", "case.schema.json", "load.json"].map(PathBuf::from);
    assert_eq!(module_names(&files, &["load"]), ["v2_case", "case", "schema_load"]);
}
