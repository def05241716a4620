//! Generates a crate of types, compiles it, and puts documents through its `Root` types.

use std::path::{Path, PathBuf};

use conformkit::Value;
use conformkit_codegen::internal::TypesCrate;

use crate::shared_build;

pub struct Compiled {
    pub folder: PathBuf,
}

const PROBE: &str = r#"
fn through<T: serde::Serialize + serde::de::DeserializeOwned>(text: &str) -> Result<String, String> {
    serde_json::from_str::<T>(text).and_then(|root| serde_json::to_string(&root)).map_err(|error| error.to_string())
}

fn main() {
    let asked: Vec<(String, String)> = serde_json::from_str(&std::fs::read_to_string("asked.json").unwrap()).unwrap();
    let answers = asked.iter().map(|(module, text)| match module.as_str() {
        ARMS
        other => panic!("no module {other}"),
    });
    println!("{}", serde_json::to_string(&answers.collect::<Vec<_>>()).unwrap());
}
"#;

impl Compiled {
    /// Writes the crate into `folder`, whose name must be a plain identifier.
    #[allow(dead_code, reason = "not every test program that includes this file calls it")]
    pub fn generate(folder: &Path, schemas: Vec<PathBuf>, map: Vec<(String, PathBuf)>) -> Self {
        Self::of(TypesCrate {
            schemas,
            map,
            folder: Some(folder.to_owned()),
            ..TypesCrate::default()
        })
    }

    pub fn of(types: TypesCrate) -> Self {
        types.plan().unwrap().carry_out(false, false).unwrap();
        let folder = types.folder.unwrap();
        shared_build::join(&folder);
        Self { folder }
    }

    /// Runs Cargo on the crate, with warnings from rustdoc denied, and returns what it printed.
    #[track_caller]
    pub fn cargo(&self, arguments: &str) -> String {
        let output = shared_build::cargo(&self.folder)
            .args(arguments.split(' '))
            .env("RUSTDOCFLAGS", "-D warnings")
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "cargo {arguments}:\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn assert_no_warnings(&self) {
        self.cargo("clippy --lib -- -D warnings");
        self.cargo("doc --no-deps");
    }

    /// For each module and JSON text: what `Root` serializes back to, or why it refused.
    #[allow(dead_code, reason = "not every test program that includes this file calls it")]
    pub fn round_trip(&self, asked: &[(String, String)]) -> Vec<Result<Value, String>> {
        self.round_trip_by("run", asked)
    }

    /// `run` is the command of Cargo that starts the probe.
    fn round_trip_by(&self, run: &str, asked: &[(String, String)]) -> Vec<Result<Value, String>> {
        let name = self.folder.file_name().unwrap().to_str().unwrap();
        let modules: std::collections::BTreeSet<&String> =
            asked.iter().map(|(module, _)| module).collect();
        let arms: String = modules
            .iter()
            .map(|module| format!("{module:?} => through::<{name}::r#{module}::Root>(text),\n"))
            .collect();
        std::fs::create_dir_all(self.folder.join("examples")).unwrap();
        std::fs::write(
            self.folder.join(format!("examples/probe_{name}.rs")),
            PROBE.replace("ARMS", &arms),
        )
        .unwrap();
        std::fs::write(self.folder.join("asked.json"), serde_json::to_string(asked).unwrap())
            .unwrap();
        let answers: Vec<Result<String, String>> =
            serde_json::from_str(&self.cargo(&format!("{run} --example probe_{name}"))).unwrap();
        assert_eq!(answers.len(), asked.len());
        answers.into_iter().map(|answer| answer.map(|text| text.parse().unwrap())).collect()
    }

    /// Asserts that each document is refused if it is invalid, and otherwise comes back equal.
    pub fn assert_exact(&self, documents: &[(String, Value, bool)]) {
        self.assert_exact_by("run", documents);
    }

    /// Asserts that each valid document also comes back equal without the feature `validate`.
    pub fn assert_lossless_without_validation(&self, documents: &[(String, Value, bool)]) {
        let valid: Vec<_> = documents.iter().filter(|(.., is_valid)| *is_valid).cloned().collect();
        self.assert_exact_by("run --no-default-features", &valid);
    }

    fn assert_exact_by(&self, run: &str, documents: &[(String, Value, bool)]) {
        let asked: Vec<_> = documents
            .iter()
            .map(|(module, document, _)| (module.clone(), document.to_string()))
            .collect();
        let answers = self.round_trip_by(run, &asked);
        let wrong = documents.iter().zip(&answers).filter(|((_, document, is_valid), answer)| {
            answer.as_ref().ok() != is_valid.then_some(document)
        });
        let wrong: Vec<String> = wrong
            .map(|((module, document, is_valid), answer)| {
                format!("{module}: {document} (valid: {is_valid}) gave {answer:?}")
            })
            .collect();
        assert!(
            wrong.is_empty(),
            "{} wrong:\n{}",
            wrong.len(),
            wrong[..wrong.len().min(20)].join("\n")
        );
    }
}
