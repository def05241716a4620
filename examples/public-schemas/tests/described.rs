//! The impls of `schemars::JsonSchema`: the schema that a type gives must accept what its own does.

#[allow(dead_code)]
#[path = "../../../tests/end_to_end/compiled.rs"]
mod compiled;
#[path = "../../../tests/end_to_end/shared_build.rs"]
mod shared_build;
mod suites;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use compiled::Compiled;
use conformkit::Value;
use conformkit_codegen::internal::TypesCrate;
use conformkit_schemas::SchemaLoader;
use conformkit_suite::Document;
use serde_json::json;
use suites::{Groups, suites};

fn with_json_schema(folder: &Path, name: &str, schemas: Vec<PathBuf>) -> Compiled {
    let settings = folder.join("types.toml");
    std::fs::write(&settings, "derive.'*' = ['schemars::JsonSchema']").unwrap();
    Compiled::of(TypesCrate {
        schemas,
        map: vec![("http://localhost:1234/".to_owned(), suites().join("json-schema/remotes"))],
        folder: Some(folder.join(name)),
        settings: Some(settings),
        ..TypesCrate::default()
    })
}

/// What schemars gives for each of `types`, which are paths from the top of the crate.
fn schemas_of(compiled: &Compiled, types: &[String], prelude: &str) -> BTreeMap<String, Value> {
    let name = compiled.folder.file_name().unwrap().to_str().unwrap();
    let entries: String =
        types.iter().map(|path| format!("({path:?}, schemars::schema_for!({path})),\n")).collect();
    let main = format!(
        "use {name}::*;\n{prelude}\nfn main() {{ let all = std::collections::BTreeMap::from([{entries}]);\n\
         println!(\"{{}}\", serde_json::to_string(&all).unwrap()); }}"
    );
    std::fs::create_dir_all(compiled.folder.join("examples")).unwrap();
    std::fs::write(compiled.folder.join(format!("examples/of_{name}.rs")), main).unwrap();

    let printed = compiled.cargo(&format!("run --no-default-features --example of_{name}"));
    serde_json::from_str(&printed).unwrap()
}

/// Asserts that the schema of each module's `Root` gives each of its documents the right verdict.
fn assert_same_verdicts(folder: &Path, name: &str, groups: Groups) {
    let compiled = with_json_schema(folder, name, groups.schemas);
    let mut roots: Vec<String> =
        groups.documents.iter().map(|(module, ..)| format!("{module}::Root")).collect();
    roots.dedup();

    let mut loaded = BTreeMap::new();
    for (root, schema) in schemas_of(&compiled, &roots, "") {
        let file = folder.join("described.json");
        std::fs::write(&file, schema.to_string()).unwrap();
        loaded.insert(root, (SchemaLoader::new(&[], &[]).load(&file).unwrap(), schema));
    }

    let mut wrong = Vec::new();
    for (module, document, is_valid) in &groups.documents {
        let (validator, schema) = &loaded[&format!("{module}::Root")];
        if validator.accepts(document) != *is_valid {
            wrong.push(format!("{module}: {document} (valid: {is_valid}) under {schema}"));
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
    compiled.cargo("clippy --lib --no-default-features -- -D warnings");
}

#[test]
fn the_verdicts_of_the_json_schema_suite_hold() {
    for (draft, meta_schema) in [
        ("draft2020-12", "https://json-schema.org/draft/2020-12/schema"),
        ("draft7", "http://json-schema.org/draft-07/schema#"),
        ("draft4", "http://json-schema.org/draft-04/schema#"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let groups = Groups::write(folder.path(), draft, "*", meta_schema);
        let name = format!("described_{}", draft.replace('-', "_"));
        assert_same_verdicts(folder.path(), &name, groups);
    }
}

#[test]
fn the_verdicts_of_sarif_hold() {
    let store = suites().join("schemastore/src");
    let files = store.join("test/sarif").read_dir().unwrap();
    let valid = files.map(|file| Document::read(&file.unwrap().path()).unwrap().value);
    let mut documents: Vec<_> =
        valid.map(|document| ("sarif".to_owned(), document, true)).collect();
    let invalid = json!({"version": "2.1.0", "runs": [{"tool": {"driver": {}}}]});
    documents.push(("sarif".to_owned(), Value::from(&invalid), false));

    let folder = tempfile::tempdir().unwrap();
    let groups = Groups { schemas: vec![store.join("schemas/json/sarif.json")], documents };
    assert_same_verdicts(folder.path(), "described_sarif", groups);
}

#[test]
fn a_part_has_its_own_subschema_and_stands_in_a_users_type() {
    let folder = tempfile::tempdir().unwrap();
    let schema = json!({
        "type": "object",
        "properties": {"size": {"$ref": "#/$defs/size"}, "owner": {"$ref": "#/$defs/owner"}},
        "$defs": {
            "size": {"type": "number", "exclusiveMinimum": 0},
            "owner": {"type": ["object", "null"], "properties": {"name": {"minLength": 1}}},
        },
    });
    let file = folder.path().join("parcel.json");
    std::fs::write(&file, schema.to_string()).unwrap();
    let compiled = with_json_schema(folder.path(), "described_parts", vec![file]);

    let users = "#[derive(schemars::JsonSchema)] #[allow(dead_code)]\n\
                 struct Request { parcel: parcel::Root, rate: exact::Number, more: exact::Map }";
    let types = ["parcel::Owner", "Request"].map(String::from);
    let found = schemas_of(&compiled, &types, users);

    let owner = found["parcel::Owner"].to_serde();
    assert_eq!(owner["type"], "object", "the struct has no room for the null");
    assert_eq!(owner["properties"], json!({"name": {"minLength": 1}}));

    let request = found["Request"].to_serde();
    assert_eq!(request["properties"]["parcel"], json!({"$ref": "#/$defs/Parcel"}));
    assert_eq!(request["properties"]["rate"], json!({"type": "number"}));
    assert_eq!(request["$defs"]["Size"], schema["$defs"]["size"]);
    assert_eq!(request["$defs"]["NullableOwner"], schema["$defs"]["owner"]);
}
