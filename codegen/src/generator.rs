//! [`Generator`]: the options that `conformkit generate` and `build.rs` share, and the opening of
//! the suite or the schemas that they name.

mod committed;
mod folders;

use std::path::{Path, PathBuf};

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{Description, Targets};
use conformkit_suite::scan::GENERATED;
use conformkit_suite::scan::manifest::MANIFEST_FILE;
use conformkit_suite::scan::registry::Registry;
use conformkit_suite::{ErrorCode, Problems, Result};

use crate::artefacts::Artefacts;
use crate::backends::{self, SuiteFacts, rust};
use crate::drift::{LOCK_FILE, Lock};
use crate::lower::with_deep_stack;
use crate::rendering::Rendering;
use crate::settings::Settings;

/// Generates from a suite, or from a folder of schemas.
///
/// ```no_run
/// // build.rs, for a suite that is checked out elsewhere
/// conformkit_codegen::Generator::suite_from_env("JSONPATH_SUITE").preset("jsonpath").build();
/// ```
#[derive(Clone, Debug)]
pub struct Generator {
    pub(crate) folder: PathBuf,
    /// `None` for a folder of schemas.
    pub(crate) description: Option<Description>,
    /// The environment variable that `folder` was read from.
    pub(crate) variable: Option<String>,
    pub(crate) out: Option<PathBuf>,
    pub(crate) name: String,
    pub(crate) baseline: PathBuf,
    pub(crate) command: Option<String>,
    pub(crate) settings: Option<PathBuf>,
    /// What to write, in place of what the config asks for.
    pub(crate) targets: Targets,
    /// The crate that has the suite's types, if the build script is not to generate them.
    pub(crate) types_from: Option<String>,
    pub(crate) commits_types: bool,
    pub(crate) tests_each_case: bool,
}

impl Generator {
    /// For the suite in `folder`, as its own `conformkit.toml` or the envelope format describes it.
    pub fn suite(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            description: Some(Description::Own),
            variable: None,
            out: None,
            name: "fixtures".to_owned(),
            baseline: "conformkit-baseline.toml".into(),
            command: None,
            settings: None,
            targets: Targets::default(),
            types_from: None,
            commits_types: true,
            tests_each_case: false,
        }
    }

    /// For the suite in the folder that the environment variable names.
    pub fn suite_from_env(variable: &str) -> Self {
        Self {
            variable: Some(variable.to_owned()),
            ..Self::suite(std::env::var_os(variable).unwrap_or_default())
        }
    }

    /// For every JSON file under `folder`, each a schema. This gives types and a drift check, and
    /// no tests. The module is called `types`.
    pub fn schemas(folder: impl Into<PathBuf>) -> Self {
        Self { description: None, name: "types".to_owned(), ..Self::suite(folder) }
    }

    /// Says what describes the suite.
    #[doc(hidden)]
    pub fn described_by(self, description: Description) -> Self {
        Self { description: Some(description), ..self }
    }

    /// Describes the suite by a config that is kept outside it.
    pub fn config(self, file: impl Into<PathBuf>) -> Self {
        self.described_by(Description::File(file.into()))
    }

    /// Describes the suite by a built-in config.
    pub fn preset(self, name: &str) -> Self {
        self.described_by(Description::Preset(name.to_owned()))
    }

    /// The folder of the committed files; by default `generated`, beside `Cargo.toml`.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        Self { out: Some(folder.into()), ..self }
    }

    /// The name of the generated module, for a crate with several suites.
    pub fn name(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// The file of known failures; by default `conformkit-baseline.toml`, beside `Cargo.toml`.
    pub fn baseline(self, file: impl Into<PathBuf>) -> Self {
        Self { baseline: file.into(), ..self }
    }

    /// The command that the drift message names, if it is not `conformkit generate`.
    pub fn command(self, command: &str) -> Self {
        Self { command: Some(command.to_owned()), ..self }
    }

    /// Adjusts the types by a TOML file: more derives, other names, and types of your own.
    pub fn settings(self, file: impl Into<PathBuf>) -> Self {
        Self { settings: Some(file.into()), ..self }
    }

    /// Gives each case a `#[test]`, where the default is one for each file.
    pub fn test_per_case(self) -> Self {
        Self { tests_each_case: true, ..self }
    }

    /// Commits only the lock and the manifest, for schemas whose text is not yours to copy.
    pub fn lock_only(self) -> Self {
        Self { commits_types: false, ..self }
    }

    /// Takes the suite's types from a crate that `conformkit generate --crate` wrote, and that is
    /// a dependency with this `name`. The build fails if that crate is out of date, so it needs no lock.
    pub fn types_from(self, name: &str) -> Self {
        Self { types_from: Some(name.to_owned()), ..self.lock_only() }
    }

    /// Writes these targets, in place of those that the config asks for.
    #[doc(hidden)]
    pub fn targets(self, targets: Targets) -> Self {
        Self { targets, ..self }
    }

    /// The targets that the options name, or else those that the config does.
    fn wanted_targets(&self) -> Result<Targets> {
        match &self.description {
            Some(description) if self.targets.is_empty() => Ok(description.targets(&self.folder)?),
            _ => Ok(self.targets.clone()),
        }
    }

    /// Opens the suite, if there is one, and works out its types for Rust and for the `targets`.
    pub(crate) fn open(&self, targets: &Targets) -> Result<(Option<ValidatedSuite>, Rendering)> {
        if let Some(variable) = &self.variable
            && self.folder.as_os_str().is_empty()
        {
            let message = format!("set {variable} to the suite's folder");
            return Err(ErrorCode::NoSuite.because(message).into());
        }

        let suite = match &self.description {
            Some(description) => Some(ValidatedSuite::open(&self.folder, description)?),
            None => None,
        };
        let mut settings = Settings::read(self.settings.as_deref())?;
        settings.wants_forms = !targets.languages.is_empty();
        let rendering = match &suite {
            Some(suite) => Rendering::of_suite(suite, settings)?,
            None => Rendering::of_schemas(&self.folder, settings)?,
        };
        Ok((suite, rendering))
    }

    /// The source of an implementation, for a type `Subject`, that declines every case.
    #[doc(hidden)]
    pub fn stub(&self) -> Result<String> {
        with_deep_stack(|| {
            let (_, rendering) = self.open(&Targets::default())?;
            Ok(rust::formatted(rendering.traits.stub())?)
        })
    }

    /// The types that `build.rs` would generate, as one module.
    #[doc(hidden)]
    pub fn types_source(&self) -> Result<String> {
        with_deep_stack(|| {
            let (_, rendering) = self.open(&Targets::default())?;
            Ok(rust::source(rendering.types())?)
        })
    }

    /// The files of the other languages, even for a suite whose cases are broken, and an adapter in
    /// the first of them that declines every case. `remark` gives the comment in each kind's method.
    #[doc(hidden)]
    pub fn adapter(
        &self,
        version: &str,
        remark: &(dyn Fn(&str) -> String + Sync),
    ) -> Result<(Artefacts, String)> {
        with_deep_stack(|| {
            let targets = self.wanted_targets()?;
            let languages = &targets.languages;
            let (suite, rendering) = self.open(&targets)?;
            let ir = &rendering.lowered.ir;
            let facts = suite.as_ref().map(|suite| SuiteFacts::of(suite, version));

            let mut artefacts = Artefacts::default();
            artefacts.add_languages(languages, ir, facts.as_ref());
            let stub = languages
                .first()
                .map(|(language, _)| backends::languages::stub(*language, ir, GENERATED, remark));
            Ok((artefacts, stub.unwrap_or_default()))
        })
    }

    /// How each schema has changed since the lock was written, if there is a lock.
    #[doc(hidden)]
    pub fn schema_changes(&self) -> Result<Problems> {
        let Some(stored) = Lock::read(&self.out_folder().join(LOCK_FILE))? else {
            return Ok(Problems::default());
        };
        with_deep_stack(|| {
            let (suite, rendering) = self.open(&Targets::default())?;
            Ok(rendering.drift(&stored, &self.folder, suite.as_ref()).of_schemas())
        })
    }
}

/// The enum that a suite's `error-codes.json` becomes, as a file of its own.
pub fn error_codes_file(suite: &Path, target: &Path) -> Result<Artefacts> {
    let registry = Registry::read(suite)?.ok_or_else(|| {
        ErrorCode::MissingFile.because("there is no error-codes.json").in_file(suite)
    })?;
    let mut artefacts = Artefacts::default();
    artefacts.add(target.to_owned(), rust::source(rust::error_code_enum(&registry))?);
    Ok(artefacts)
}

/// Where the manifest of `suite` is kept: in the suite, or in `out` if the suite is someone else's
/// and has none.
pub(crate) fn manifest_path(suite: &ValidatedSuite, out: &Path) -> PathBuf {
    let inner = suite.root.join(MANIFEST_FILE);
    let is_inner = suite.keeps_own_manifest() && (!suite.is_foreign || inner.exists());
    if is_inner { inner } else { out.join(MANIFEST_FILE) }
}
