//! The rows about generated types: how fast they run, and how fast they compile.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::Bench;
use crate::building::cargo;
use crate::measure::{fact, medians, must, row};

/// Schemas whose largest document typify's types can read. The code was not profiled on these.
const SCHEMAS: [&str; 10] = [
    "avro-avsc",
    "codex-hooks",
    "docker-bake",
    "esquio",
    "kustomization",
    "now",
    "npmpackagejsonlintrc",
    "ocelot",
    "publiccode",
    "sergen",
];
const SERDE: &str = "serde = { version = \"1\", features = [\"derive\"] }\nserde_json = \"1\"";
const FIELDS: usize = 800;

impl Bench {
    fn store(&self, path: &str) -> PathBuf {
        self.suites.join("schemastore/src").join(path)
    }

    /// Runs `conformkit types`, and returns the crate's folder.
    fn types_crate(&self, name: &str, schemas: &[PathBuf]) -> PathBuf {
        let folder = self.scratch.path().join(name);
        let mut types = self.conformkit("types", &schemas[0]);
        types.args(&schemas[1..]).arg("--crate").arg(&folder);
        for url in ["https://json.schemastore.org/", "https://www.schemastore.org/"] {
            types.arg("--map").arg(format!("{url}={}", self.store("schemas/json").display()));
        }
        must(&mut types);
        folder
    }

    /// Returns the crate's folder.
    fn plain_crate(&self, name: &str, dependencies: &str, file: &str, source: &str) -> PathBuf {
        self.write(&format!("{name}/src/{file}"), source);
        let manifest = format!(
            "[package]\nname = \"{name}\"\nedition = \"2024\"\n[dependencies]\n{dependencies}"
        );
        self.write(&format!("{name}/Cargo.toml"), manifest).with_file_name("")
    }

    /// Cargo, with the versions of this checkout.
    fn locked_cargo(&self, folder: &Path, arguments: &str) -> Command {
        std::fs::copy(self.checkout.join("examples/Cargo.lock"), folder.join("Cargo.lock"))
            .unwrap();
        cargo(folder, arguments)
    }

    /// Compiles the crate in `folder` afresh each time, its dependencies only now.
    fn rebuilding(&self, folder: &Path) -> impl FnMut() + use<> {
        let mut build = self.locked_cargo(folder, "build");
        let library = folder.join("src/lib.rs");
        must(build.env("CARGO_INCREMENTAL", "0"));
        move || {
            std::fs::write(&library, std::fs::read(&library).unwrap()).unwrap();
            assert!(must(&mut build).contains("Compiling"));
        }
    }
}

/// typify's types for one schema, with a root called `TheRoot`.
fn typify_types(schema: &Path) -> typify::TypeSpace {
    let mut schema: Value = serde_json::from_slice(&std::fs::read(schema).unwrap()).unwrap();
    schema["title"] = "TheRoot".into();
    let mut space = typify::TypeSpace::default();
    space.add_root_schema(serde_json::from_value(schema).unwrap()).unwrap();
    space
}

/// The lines of a manifest for the crates that these types use, and no others.
fn typify_dependencies(all_types: &[typify::TypeSpace]) -> String {
    let mut lines = vec![SERDE];
    if all_types.iter().any(typify::TypeSpace::uses_regress) {
        lines.push("regress = \"*\"");
    }
    if all_types.iter().any(typify::TypeSpace::uses_chrono) {
        lines.push("chrono = { version = \"*\", features = [\"serde\"] }");
    }
    if all_types.iter().any(typify::TypeSpace::uses_uuid) {
        lines.push("uuid = { version = \"*\", features = [\"serde\"] }");
    }
    lines.join("\n")
}

fn largest_file(folder: &Path) -> PathBuf {
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let json = files.filter(|file| file.extension().is_some_and(|extension| extension == "json"));
    json.max_by_key(|file| file.metadata().unwrap().len()).unwrap()
}

pub fn running(bench: &Bench) {
    let schemas = SCHEMAS.map(|name| bench.store(&format!("schemas/json/{name}.json")));
    // Cargo builds a crate with one set of features, so the types are generated twice.
    bench.types_crate("checked", &schemas);
    bench.types_crate("unchecked", &schemas);

    let their_types = schemas.each_ref().map(|schema| typify_types(schema));
    let mut theirs = "#![allow(warnings)]\n".to_owned();
    let mut calls = String::new();
    for ((name, schema), types) in SCHEMAS.iter().zip(&schemas).zip(&their_types) {
        let module = name.replace(['-', '.'], "_");
        let document = largest_file(&bench.store(&format!("test/{name}")));
        theirs += &format!("pub mod {module} {{ {} }}\n", types.to_stream());
        calls += &format!(
            "compare::<_, _, theirs::{module}::TheRoot>({name:?}, {schema:?}, {document:?}, \
             checked::{module}::Root::from_json, unchecked::{module}::Root::from_json),\n"
        );
    }
    bench.plain_crate("theirs", &typify_dependencies(&their_types), "lib.rs", &theirs);

    let main = format!("{}\nfn main() {{ print(&[{calls}]) }}", include_str!("../timed/types.rs"));
    let dependencies = [
        SERDE,
        "checked.path = \"../checked\"",
        "unchecked = { path = \"../unchecked\", default-features = false }",
        "theirs.path = \"../theirs\"",
        "jsonschema = { version = \"0.68\", default-features = false }",
    ];
    let timer = bench.plain_crate("timer", &dependencies.join("\n"), "main.rs", &main);
    print!("{}", must(&mut bench.locked_cargo(&timer, "run --quiet --release")));
}

/// What a crate of types without validation costs its users' first build.
pub fn weight(bench: &Bench) {
    let schema = bench.store("schemas/json/sarif.json");
    let ours = bench.types_crate("sarif-types", std::slice::from_ref(&schema));
    let types = [typify_types(&schema)];
    let source = format!("#![allow(warnings)]\n{}", types[0].to_stream());
    let theirs = bench.plain_crate("sarif-typify", &typify_dependencies(&types), "lib.rs", &source);
    for folder in [&ours, &theirs] {
        must(&mut bench.locked_cargo(folder, "fetch"));
    }

    let cold_build = |folder: &Path| {
        let target = folder.join("target");
        std::fs::remove_dir_all(&target).unwrap_or_default();
        must(cargo(folder, "build --offline --no-default-features").env("CARGO_TARGET_DIR", target))
    };
    let mut printed = String::new();
    let [ours, theirs] =
        medians(3, [&mut || printed = cold_build(&ours), &mut || drop(cold_build(&theirs))]);
    row(
        ("a cold build of SARIF's types, without `validate`", ours),
        ("typify's types", theirs),
        Some(1.25),
    );

    let compiled = printed.lines().filter(|line| line.trim_start().starts_with("Compiling "));
    let dependencies = compiled.count() - 1;
    fact("crates under that crate", &dependencies.to_string(), "at most 20", dependencies <= 20);
}

pub fn compiling(bench: &Bench) {
    let types = [("string", "String"), ("boolean", "bool"), ("integer", "i128"), ("number", "f64")];
    let fields =
        |count: usize| (0..count).map(move |index| (format!("f{index}"), types[index % 4]));
    let [mut empty, mut wide, mut wider] = [0, FIELDS, 4 * FIELDS].map(|count| {
        let properties: Value =
            fields(count).map(|(name, (json, _))| (name, json!({ "type": json }))).collect();
        let schema = json!({ "type": "object", "properties": properties });
        let file = bench.write(&format!("wide{count}.json"), schema.to_string());
        bench.rebuilding(&bench.types_crate(&format!("wide{count}"), &[file]))
    });
    let declared: String = fields(FIELDS)
        .map(|(name, (_, rust))| {
            format!(
                "#[serde(skip_serializing_if = \"Option::is_none\")] pub {name}: Option<{rust}>,\n"
            )
        })
        .collect();
    let source = format!(
        "#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]\npub struct Root {{ {declared} }}"
    );
    let mut derived = bench.rebuilding(&bench.plain_crate("derived", SERDE, "lib.rs", &source));
    let [empty, wide, wider, derived] =
        medians(3, [&mut empty, &mut wide, &mut wider, &mut derived]);
    row(
        ("compiling a crate with a struct of 800 fields", wide),
        ("serde's derives", derived),
        Some(1.5),
    );
    row(
        ("the same, less a crate with no fields", wide - empty),
        ("serde's derives", derived),
        None,
    );
    row(("the same with 3,200 fields", wider), ("itself with 800", wide), Some(4.0));
    let mut package = bench.rebuilding(
        &bench.types_crate("package-types", &[bench.store("schemas/json/package.json")]),
    );
    let [seconds] = medians(1, [&mut package]);
    fact(
        "compiling SchemaStore's package.json",
        &format!("{seconds:.2} s"),
        "at most 45 s",
        seconds <= 45.0,
    );
}
