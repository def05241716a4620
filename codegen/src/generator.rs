//! Writes and checks the committed files.

mod folders;

use std::path::{Path, PathBuf};

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{Description, Language};
use conformkit_suite::scan::manifest::{MANIFEST_FILE, StoredManifest};
use conformkit_suite::scan::registry::Registry;
use conformkit_suite::scan::{Findings, GENERATED, Inspector, Scan};
use conformkit_suite::{ErrorCode, Problems, Result, USUAL_SUITE, counted, files};

use crate::artefacts::Artefacts;
use crate::backends::{self, SuiteFacts, TYPES_FOLDER, rust};
use crate::drift::{LOCK_FILE, Lock};
use crate::lower::with_deep_stack;
use crate::plan::Plan;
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
    pub(crate) variable: Option<String>,
    pub(crate) out: Option<PathBuf>,
    pub(crate) name: String,
    pub(crate) baseline: PathBuf,
    pub(crate) command: Option<String>,
    pub(crate) settings: Option<PathBuf>,
    /// Those to write in place of the ones that the config asks for.
    pub(crate) languages: Vec<(Language, PathBuf)>,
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
            languages: Vec::new(),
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

    /// Writes these languages, each to its folder, in place of those that the config asks for.
    #[doc(hidden)]
    pub fn languages(self, languages: Vec<(Language, PathBuf)>) -> Self {
        Self { languages, ..self }
    }

    fn wanted_languages(&self) -> Result<Vec<(Language, PathBuf)>> {
        match &self.description {
            Some(description) if self.languages.is_empty() => {
                Ok(description.languages(&self.folder)?)
            }
            _ => Ok(self.languages.clone()),
        }
    }

    pub(crate) fn open(
        &self,
        languages: &[(Language, PathBuf)],
    ) -> Result<(Option<ValidatedSuite>, Rendering)> {
        if let Some(variable) =
            self.variable.as_ref().filter(|_| self.folder.as_os_str().is_empty())
        {
            return Err(ErrorCode::NoSuite
                .because(format!("set {variable} to the suite's folder"))
                .into());
        }
        let suite = self
            .description
            .as_ref()
            .map(|description| ValidatedSuite::open(&self.folder, description))
            .transpose()?;
        let mut settings = Settings::read(self.settings.as_deref())?;
        settings.wants_forms = !languages.is_empty();
        let rendering = match &suite {
            Some(suite) => Rendering::of_suite(suite, &settings)?,
            None => Rendering::of_schemas(&self.folder, &settings)?,
        };
        Ok((suite, rendering))
    }

    /// The source of an implementation, for a type `Subject`, that declines every case.
    #[doc(hidden)]
    pub fn stub(&self) -> Result<String> {
        with_deep_stack(|| Ok(rust::formatted(self.open(&[])?.1.stub)?))
    }

    /// The types that `build.rs` would generate, as one module.
    #[doc(hidden)]
    pub fn types_source(&self) -> Result<String> {
        with_deep_stack(|| {
            let (_, rendering) = self.open(&[])?;
            Ok(rust::source(rendering.types())?)
        })
    }

    /// The files of the other languages, even for a suite whose cases are broken, and an adapter in
    /// the first of them that declines every case. Each method has what `remark` says of its kind.
    #[doc(hidden)]
    pub fn adapter(
        &self,
        version: &str,
        remark: &(dyn Fn(&str) -> String + Sync),
    ) -> Result<(Artefacts, String)> {
        with_deep_stack(|| {
            let languages = &self.wanted_languages()?;
            let (suite, rendering) = self.open(languages)?;
            let (ir, facts) =
                (&rendering.lowered.ir, suite.as_ref().map(|suite| facts(suite, version)));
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
        let out = self.out.clone().unwrap_or_else(|| self.default_out());
        let Some(stored) = Lock::read(&out.join(LOCK_FILE))? else {
            return Ok(Problems::default());
        };
        with_deep_stack(|| {
            let (suite, rendering) = self.open(&[])?;
            Ok(rendering.drift(&stored, &self.folder, suite.as_ref()).of_schemas())
        })
    }

    /// Works out the committed files, without writing them. A broken suite is an error.
    #[doc(hidden)]
    pub fn plan(&self, inspector: &dyn Inspector) -> Result<Plan> {
        with_deep_stack(|| {
            let languages = &self.wanted_languages()?;
            let (suite, mut rendering) = self.open(languages)?;
            let out = self.out.clone().unwrap_or_else(|| self.default_out());
            self.refuse_folders_of_others(&out, languages)?;
            let mut artefacts = Artefacts::default();
            let mut losses = Vec::new();
            let lock_path = out.join(LOCK_FILE);
            let stored = Lock::read(&lock_path).ok().flatten();
            let mut drift = Problems::default();
            if let Some(stored) = &stored {
                let changes = rendering.drift(stored, &self.folder, suite.as_ref());
                drift.extend(
                    changes.of_schemas().into_iter().chain(changes.of_the_rest(&lock_path)),
                );
            }
            let (mut counts, mut version) = (String::new(), String::new());
            if let Some(suite) = &suite {
                // How it differs from its manifest is no fault here, as that is about to be written.
                let findings = Scan::inspect(suite, inspector)?;
                // A change to a schema may be why a fixture breaks it.
                if findings.faults.0.iter().any(|it| it.code == ErrorCode::FixtureBreaksItsSchema) {
                    return Err(drift.into_iter().chain(findings.faults).collect());
                }
                findings.faults.clone().or(())?;
                losses = add_suite_files(suite, &findings, &out, &mut artefacts)?;
                version.clone_from(&findings.inventory.version);
                counts = format!(
                    ", {}, {}, {}",
                    counted(rendering.sources.kinds.len(), "kind"),
                    counted(findings.fixture_files().count(), "fixture file"),
                    counted(findings.cases(), "case")
                );
            }
            let facts = suite.as_ref().map(|suite| facts(suite, &version));
            artefacts.add_languages(languages, &rendering.lowered.ir, facts.as_ref());
            self.mark_folders(&out, languages, &mut artefacts)?;
            // A config names all of its languages at once, which options need not.
            if self.languages.is_empty() {
                for (_, folder) in languages {
                    artefacts.own_languages_in(folder);
                    artefacts.own_languages_in(&out);
                }
            }
            let is_in_a_crate =
                files::real_path(&out).ancestors().any(|it| it.join("Cargo.toml").is_file());
            let has_rust = languages.is_empty() || is_in_a_crate;
            let review_files =
                if has_rust && self.commits_types { rendering.review_files()? } else { Vec::new() };
            for (path, text) in review_files {
                rendering.lock.files.insert(path.clone(), files::digest(&text));
                artefacts.add(out.join(path), text);
            }
            // Where a suite is checked out may differ between machines, and alone changes nothing.
            rendering.lock.suite = stored.as_ref().and_then(|stored| stored.suite.clone());
            if stored.as_ref().is_none_or(|stored| stored.to_text() != rendering.lock.to_text()) {
                let place = self.place_in(out.parent().unwrap_or(&out));
                rendering.lock.suite = Some(place).filter(|place| place != USUAL_SUITE);
            }
            artefacts.add_unmarked(lock_path, rendering.lock.to_text());
            artefacts.own_folder(out.join(TYPES_FOLDER), "rs");
            artefacts.own_folder(out, "rs");
            let plan = Plan::of(&rendering.lowered, artefacts, has_rust);
            Ok(Plan { drift, losses, summary: plan.summary + &counts, ..plan })
        })
    }
}

pub(crate) fn facts<'a>(suite: &'a ValidatedSuite, version: &'a str) -> SuiteFacts<'a> {
    SuiteFacts { version, registry: suite.registry.as_ref().filter(|_| suite.keeps_own_manifest()) }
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

/// Where the manifest of `suite` is kept. For one that is someone else's and has none, that is `out`.
pub(crate) fn manifest_path(suite: &ValidatedSuite, out: &Path) -> PathBuf {
    let inner = suite.root.join(MANIFEST_FILE);
    let is_inner = suite.keeps_own_manifest() && (!suite.is_foreign || inner.exists());
    if is_inner { inner } else { out.join(MANIFEST_FILE) }
}

/// Adds the manifest and the page of error codes. Returns a line for all that leaves the manifest.
fn add_suite_files(
    suite: &ValidatedSuite,
    findings: &Findings,
    out: &Path,
    artefacts: &mut Artefacts,
) -> Result<Vec<String>> {
    let manifest = manifest_path(suite, out);
    if suite.is_foreign && manifest == suite.root.join(MANIFEST_FILE) {
        let advice = "\nthe suite is someone else's, so its manifest stays as it is; if it is yours, run `conformkit generate` on its own folder";
        let mut differences = findings.manifest_differences.clone();
        if let Some(first) = differences.0.first_mut() {
            first.message += advice;
        }
        return differences.or(Vec::new());
    }
    let is_ours = |text: String| text.contains("\"manifestFormat\"") || text.trim().is_empty();
    if manifest.exists() && !files::read_text(&manifest).is_ok_and(is_ours) {
        return Err(ErrorCode::WouldOverwrite
            .because("this is some other kind of manifest")
            .in_file(manifest)
            .into());
    }
    // A manifest that another tool has formatted is still up to date.
    let stored = StoredManifest::read(&manifest).ok().flatten();
    let losses = stored.iter().flat_map(|stored| stored.losses(&findings.inventory)).collect();
    if stored.is_none_or(|stored| stored.inventory != findings.inventory) {
        artefacts.add_unmarked(manifest, findings.inventory.to_manifest());
    }
    let page = suite.root.join("ERROR-CODES.md");
    // A page that people wrote is theirs to keep.
    if !suite.is_foreign
        && (!page.exists() || files::is_generated(&page))
        && let Some(registry) = &suite.registry
    {
        artefacts.add(page, rust::error_code_page(registry));
    }
    Ok(losses)
}
