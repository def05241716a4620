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

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Language {
    Rust,
    Python,
    #[value(alias = "javascript", alias = "typescript")]
    Node,
}

impl Language {
    /// The folder that its adapter needs, which holds no cases.
    pub fn folder(self) -> Option<&'static str> {
        (self == Self::Rust).then_some("adapter")
    }

    /// The words that start its adapter, and the file that follows them.
    pub fn command(self) -> (&'static [&'static str], &'static str) {
        match self {
            Self::Python => (&["python3"], "adapter.py"),
            Self::Node => (&["node"], "adapter.mjs"),
            Self::Rust => (&["cargo", "run", "--quiet", "--manifest-path"], "adapter/Cargo.toml"),
        }
    }

    /// The adapter that passes the demo suite.
    pub fn demo_adapter(self) -> Files {
        self.files(
            match self {
                Self::Python => include_str!("scaffold/adapter.py").to_owned(),
                Self::Node => include_str!("scaffold/adapter.mjs").to_owned(),
                Self::Rust => include_str!("scaffold/rust/main.rs").to_owned(),
            },
            false,
        )
    }

    /// The lines of the config that ask for what its adapter imports, and that name the adapter.
    pub fn config_lines(self, suite_has_own_interface: bool) -> String {
        let (request, name) = match self {
            Self::Python => ("generate.python = \"generated\"\n", "python"),
            Self::Node => ("generate.javascript = \"generated\"\n", "node"),
            Self::Rust => ("", "rust"),
        };
        let (runner, entry) = self.command();
        let persistent = if suite_has_own_interface { ", persistent = true" } else { "" };
        format!(
            "{request}implementations.{name} = {{ command = \"{} {entry}\"{persistent} }}\n",
            runner.join(" ")
        )
    }

    /// An adapter for `suite` that declines each kind, and the files that it imports. `examples` has
    /// a line on each kind.
    pub fn stub_adapter(
        self,
        suite: &ValidatedSuite,
        version: &str,
        examples: &BTreeMap<String, String>,
    ) -> Result<(Files, Artefacts)> {
        let generator = Generator::suite(&suite.root);
        let (imported, source) = if self == Self::Rust {
            let template = include_str!("scaffold/rust/stub.rs");
            (
                Artefacts::default(),
                template.replace("// IMPLEMENTATION", generator.stub()?.trim_end()),
            )
        } else {
            let none = "No case of this kind could be read yet.";
            generator.adapter(version, &|kind| {
                examples.get(kind).map_or(none, String::as_str).to_owned()
            })?
        };
        Ok((self.files(source, needs_more_crates(suite)), imported))
    }

    fn files(self, source: String, needs_more_crates: bool) -> Files {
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

/// The crate `name`, whose tests run `suite` on `stub`. `library` is a package's name and path.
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

/// The source that this program was built from, while that is there.
pub fn checkout() -> Option<&'static Path> {
    Some(Path::new(env!("CARGO_MANIFEST_DIR"))).filter(|it| it.join("codegen/Cargo.toml").is_file())
}

fn needs_more_crates(suite: &ValidatedSuite) -> bool {
    suite.files.iter().any(|file| suite.kinds_of(file).any(|it| it.needs_more_crates(&file.path)))
}

/// The crate depends on the [`checkout`], so that it agrees with this program; and otherwise on the
/// published version.
fn cargo_manifest(template: &str, needs_more_crates: bool) -> String {
    let features = if needs_more_crates { ", features = [\"suites\"]" } else { "" };
    let source = |folder: Option<PathBuf>| match folder {
        Some(it) => {
            format!("{{ path = {}{features}", toml_edit::Value::from(it.to_string_lossy().as_ref()))
        }
        None => format!("{{ version = \"{}\"{features}", env!("CARGO_PKG_VERSION")),
    };
    template
        .replace("{ CONFORMKIT", &source(checkout().map(Path::to_owned)))
        .replace("{ CODEGEN", &source(checkout().map(|it| it.join("codegen"))))
}
