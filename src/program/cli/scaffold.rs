//! The files that `conformkit init` writes besides a config: a demo suite, adapters and test crates.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use conformkit_codegen::Generator;
use conformkit_codegen::internal::Artefacts;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::Result;

/// Each file's path within the suite, and its text.
pub type Files = Vec<(&'static str, String)>;

pub const DEMO_CONFIG: &str = include_str!("scaffold/conformkit.toml");
pub const DEMO_SUITE: [(&str, &str); 2] = [
    ("schema/divide-fixture.schema.json", include_str!("scaffold/divide-fixture.schema.json")),
    ("divide/basic.json", include_str!("scaffold/basic.json")),
];

/// A language in which `init` can write an adapter.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Language {
    Rust,
    Python,
    #[value(alias = "javascript", alias = "typescript")]
    Node,
}

impl Language {
    /// The folder of the adapter, if it needs one. The config must exclude it from the fixtures.
    pub fn folder(self) -> Option<&'static str> {
        (self == Self::Rust).then_some("adapter")
    }

    /// The command that starts the adapter: its first words, and the file that is its last word.
    pub fn command(self) -> (&'static [&'static str], &'static str) {
        match self {
            Self::Python => (&["python3"], "adapter.py"),
            Self::Node => (&["node"], "adapter.mjs"),
            Self::Rust => (&["cargo", "run", "--quiet", "--manifest-path"], "adapter/Cargo.toml"),
        }
    }

    /// The adapter that passes the demo suite.
    pub fn demo_adapter(self) -> Files {
        let source = match self {
            Self::Python => include_str!("scaffold/adapter.py"),
            Self::Node => include_str!("scaffold/adapter.mjs"),
            Self::Rust => include_str!("scaffold/rust/main.rs"),
        };
        self.adapter_files(source.to_owned(), false)
    }

    /// The lines of the config that name the adapter, and have the code that it imports generated.
    pub fn config_lines(self, suite_has_own_interface: bool) -> String {
        let (generate, name) = match self {
            Self::Python => ("generate.python = \"generated\"\n", "python"),
            Self::Node => ("generate.javascript = \"generated\"\n", "node"),
            Self::Rust => ("", "rust"),
        };
        let (runner, entry) = self.command();
        let persistent = if suite_has_own_interface { ", persistent = true" } else { "" };
        format!(
            "{generate}implementations.{name} = {{ command = \"{} {entry}\"{persistent} }}\n",
            runner.join(" ")
        )
    }

    /// An adapter for `suite` that declines each kind, and the generated files that it imports.
    /// `examples` has a sentence for each kind, which becomes a comment in the adapter.
    pub fn stub_adapter(
        self,
        suite: &ValidatedSuite,
        version: &str,
        examples: &BTreeMap<String, String>,
    ) -> Result<(Files, Artefacts)> {
        let generator = Generator::suite(&suite.root);
        let (imported, source) = if self == Self::Rust {
            let template = include_str!("scaffold/rust/stub.rs");
            let source = template.replace("// IMPLEMENTATION", generator.stub()?.trim_end());
            (Artefacts::default(), source)
        } else {
            let no_example = "No case of this kind could be read yet.";
            generator.adapter(version, &|kind| {
                examples.get(kind).map_or(no_example, String::as_str).to_owned()
            })?
        };
        Ok((self.adapter_files(source, needs_more_crates(suite)), imported))
    }

    /// The adapter's `source`, and any files that are needed to build it.
    fn adapter_files(self, source: String, needs_more_crates: bool) -> Files {
        match self {
            Self::Python | Self::Node => vec![(self.command().1, source)],
            Self::Rust => vec![
                (
                    "adapter/Cargo.toml",
                    cargo_manifest(include_str!("scaffold/rust/Cargo.toml.in"), needs_more_crates),
                ),
                ("adapter/build.rs", include_str!("scaffold/rust/build.rs").to_owned()),
                ("adapter/src/main.rs", source),
                ("adapter/.gitignore", "target/\n".to_owned()),
            ],
        }
    }
}

/// The files of the crate `name`, whose tests run `suite` on the implementation `stub`.
/// `library` is the name and path of the package under test. A crate that `stands_alone` is a
/// workspace of its own.
pub fn test_crate(
    name: &str,
    library: Option<(&str, String)>,
    suite: &ValidatedSuite,
    stub: &str,
    stands_alone: bool,
) -> Files {
    let quoted = |text: &str| toml_edit::Value::from(text).to_string();
    let dependency = library.map(|(name, path)| {
        format!("{} = {{ path = {} }}\n", toml_edit::Key::new(name), quoted(&path))
    });
    let template = format!(
        include_str!("scaffold/rust/TestCargo.toml.in"),
        name = quoted(name),
        library = dependency.unwrap_or_default(),
        workspace = if stands_alone { "\n[workspace]\n" } else { "" },
    );

    vec![
        ("Cargo.toml", cargo_manifest(&template, needs_more_crates(suite))),
        ("build.rs", include_str!("scaffold/rust/build.rs").replace("\"..\"", "\".\"")),
        (
            "tests/conformance.rs",
            include_str!("scaffold/rust/tests.rs").replace("// IMPLEMENTATION", stub.trim_end()),
        ),
    ]
}

/// The source folder that this program was built from, if it still exists.
pub fn checkout() -> Option<&'static Path> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    folder.join("codegen/Cargo.toml").is_file().then_some(folder)
}

/// Whether reading `suite` takes conformkit's feature `suites`, which brings in more crates.
fn needs_more_crates(suite: &ValidatedSuite) -> bool {
    suite
        .files
        .iter()
        .any(|file| suite.kinds_of(file).any(|kind| kind.needs_more_crates(&file.path)))
}

/// Fills in the dependencies on conformkit in `template`. They point at the [`checkout`] if there
/// is one, so that the crate agrees with this program, and otherwise at the published version.
fn cargo_manifest(template: &str, needs_more_crates: bool) -> String {
    let features = if needs_more_crates { ", features = [\"suites\"]" } else { "" };
    let dependency = |folder: Option<PathBuf>| match folder {
        Some(folder) => {
            let path = toml_edit::Value::from(folder.to_string_lossy().as_ref());
            format!("{{ path = {path}{features}")
        }
        None => format!("{{ version = \"{}\"{features}", env!("CARGO_PKG_VERSION")),
    };

    template
        .replace("{ CONFORMKIT", &dependency(checkout().map(Path::to_owned)))
        .replace("{ CODEGEN", &dependency(checkout().map(|root| root.join("codegen"))))
}
