//! What runs in `build.rs`: the drift check, then generation into `OUT_DIR`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{CONFIG_FILE, Description, Targets};
use conformkit_suite::scan::GENERATED;
use conformkit_suite::scan::manifest::StoredManifest;
use conformkit_suite::scan::registry::Registry;
use conformkit_suite::{ErrorCode, Problems, Result, USUAL_SUITE, files};
use proc_macro2::TokenStream;
use quote::quote;

use crate::backends::{SuiteFacts, rust};
use crate::drift::{LOCK_FILE, Lock};
use crate::generator::{Generator, manifest_path};
use crate::lower::with_deep_stack;
use crate::rendering::Rendering;
use crate::test_list::TestList;

impl Generator {
    /// Call this from `build.rs`. It fails the build on drift or on a broken schema, and writes
    /// nowhere but in `OUT_DIR`.
    pub fn build(&self) {
        if let Err(problems) = with_deep_stack(|| self.try_build()) {
            for line in problems.to_string().lines() {
                println!("cargo::error={}", line.strip_prefix("error").unwrap_or(line));
            }
        }
    }

    fn try_build(&self) -> Result<()> {
        let out_dir = std::env::var_os("OUT_DIR").map(PathBuf::from);
        let out_dir = out_dir.ok_or_else(|| {
            ErrorCode::UnusableCall.because("OUT_DIR is not set: call this from build.rs")
        })?;
        let committed = self.out.clone().unwrap_or_else(|| GENERATED.into());
        if let Some(variable) = &self.variable {
            println!("cargo::rerun-if-env-changed={variable}");
        }

        let (suite, rendering) = match self.open(&Targets::default()) {
            Ok(opened) => opened,
            Err(problems) if self.is_suite_absent() => {
                return self.write_placeholders(&problems, &out_dir);
            }
            Err(problems) => return Err(problems),
        };
        for path in self.watched_paths(suite.as_ref(), &rendering, &committed) {
            watch(&path, &out_dir);
        }
        if let Some(suite) = &suite {
            // A broken registry fails here, and not with a worse message as drift.
            Registry::read(&suite.root)?;
        }
        self.check_drift(&rendering, suite.as_ref(), &committed)?;

        let types_crate = self.types_crate(suite.is_some())?;
        let mut items = if types_crate.is_none() { rendering.types() } else { quote!() };
        if let Some(suite) = &suite {
            let manifest = manifest_path(suite, &committed);
            let version = suite_version(suite, &manifest);
            let facts = SuiteFacts::of(suite, &version);
            items.extend(rendering.suite_items(suite, &facts, types_crate.as_ref()));

            let tests = self.tests(suite, &rendering.sources)?;
            items.extend(self.tested_suite(suite, &manifest, &committed, &tests.subjects));
            self.write_tests(&tests, &out_dir)?;
        }
        self.write_output("", rust::source(items)?, &out_dir)
    }

    /// The path of the crate that has the types, if the options name one.
    fn types_crate(&self, has_suite: bool) -> Result<Option<syn::Path>> {
        let Some(name) = &self.types_from else { return Ok(None) };
        // Without the `::`, a module of the crate that has the crate's name would be ambiguous.
        let root = if name.contains("::") { "" } else { "::" };
        let text = format!("{root}{}", name.replace('-', "_"));
        let path = syn::parse::Parser::parse_str(syn::Path::parse_mod_style, &text);
        let message = match path {
            Ok(path) if has_suite => return Ok(Some(path)),
            Ok(_) => "`types_from` is for a suite; use a crate of other types directly".to_owned(),
            Err(_) => format!("`types_from` is given {name:?}; give it the name of a dependency"),
        };
        Err(ErrorCode::UnusableCall.because(message).into())
    }

    /// Writes a file for the macros of `conformkit` to include. Its name is that of the generated
    /// module, followed by `suffix`.
    fn write_output(&self, suffix: &str, text: String, out_dir: &Path) -> Result<()> {
        let path = out_dir.join("conformkit").join(format!("{}{suffix}.rs", self.name));
        Ok(files::write_atomically(&path, text)?)
    }

    fn write_tests(&self, tests: &TestList, out_dir: &Path) -> Result<()> {
        self.write_output("_tests", tests.unnamed.to_string(), out_dir)?;
        self.write_output("_named_tests", tests.by_name.to_string(), out_dir)
    }

    /// For a suite that is absent, writes a module that fails with `problems` when it is compiled.
    /// Code that does not use the suite, such as the library itself, then still builds.
    fn write_placeholders(&self, problems: &Problems, out_dir: &Path) -> Result<()> {
        // A folder that is moved back keeps its old times, so run on every build until it is there.
        println!("cargo::rerun-if-changed={}", out_dir.join("never written").display());

        let message = problems.to_string();
        let message = message.strip_prefix("error").unwrap_or(&message);
        self.write_output("", quote!(compile_error!(#message);).to_string(), out_dir)?;
        self.write_tests(&TestList::empty(), out_dir)
    }

    /// Whether the suite's folder is not there or is empty, as a submodule is until it is fetched.
    fn is_suite_absent(&self) -> bool {
        let Some(description) = &self.description else { return false };
        let Ok((folder, _)) = description.follow(&self.folder) else { return false };
        !folder.read_dir().is_ok_and(|mut entries| entries.next().is_some())
    }

    /// Every file and folder that the generated code, or the drift check, depends on.
    fn watched_paths(
        &self,
        suite: Option<&ValidatedSuite>,
        rendering: &Rendering,
        committed: &Path,
    ) -> Vec<PathBuf> {
        let mut paths = match suite {
            Some(suite) => {
                vec![suite.root.clone(), suite.config.file.clone(), self.folder.join(CONFIG_FILE)]
            }
            None => vec![self.folder.clone()],
        };
        paths.push(committed.to_owned());
        paths.extend(self.settings.clone());
        if let Ok(Some(lock)) = Lock::read(&committed.join(LOCK_FILE)) {
            paths.extend(lock.types_crate().map(|folder| committed.join(folder).join("src")));
        }

        let documents = rendering.lowered.schemas.iter().flat_map(|schema| &schema.documents);
        paths.extend(documents.map(|document| document.file.clone()));
        paths
    }

    /// Fails, with the command to run, unless the files in `committed` are up to date.
    fn check_drift(
        &self,
        rendering: &Rendering,
        suite: Option<&ValidatedSuite>,
        committed: &Path,
    ) -> Result<()> {
        let lock_path = committed.join(LOCK_FILE);
        let mut problems = match Lock::read(&lock_path) {
            Err(problem) => problem.into(),
            // The generated code itself checks that a crate of types is up to date.
            Ok(None) if self.types_from.is_some() => Problems::default(),
            Ok(None) => ErrorCode::Drift.because("there is no lock yet").in_file(&lock_path).into(),
            Ok(Some(stored)) => {
                let drift = rendering.drift(&stored, &self.folder, suite);
                let mut problems = drift.of_schemas();
                let of_interface = drift.of_interface(&lock_path);
                // A file that cannot be read has no kind, which only looks like drift.
                if problems.is_empty() && !of_interface.is_empty() {
                    rendering.sources.problems.clone().fail_or(())?;
                }
                problems.extend(of_interface);
                problems.extend(edited_files(&stored, committed));
                problems
            }
        };

        if let Some(last) = problems.0.last_mut() {
            last.message += &format!("\nrun `{}`", self.regenerate_command(committed));
        }
        problems.fail_or(())
    }

    /// The command that writes the files which this generator expects, when run in the crate.
    fn regenerate_command(&self, committed: &Path) -> String {
        if let Some(command) = &self.command {
            return command.clone();
        }

        // Cargo is seldom run in the folder of a test crate, so its paths are given whole.
        let is_test_crate = self.folder == Path::new(".");
        let text = |path: &Path| {
            let shown = if is_test_crate { files::real_path(path) } else { path.to_owned() };
            shown.to_string_lossy().into_owned()
        };

        let mut words = vec!["conformkit".to_owned(), "generate".to_owned()];
        if self.folder != Path::new(USUAL_SUITE) {
            words.push(text(&self.folder));
        }
        match &self.description {
            None => words.push("--schemas-only".to_owned()),
            Some(Description::Own) => {}
            Some(Description::File(path)) => words.extend(["--config".to_owned(), text(path)]),
            Some(Description::Preset(name)) => words.extend(["--preset".to_owned(), name.clone()]),
        }
        if files::real_path(&self.default_out()) != files::real_path(committed) {
            words.extend(["--out".to_owned(), text(committed)]);
        }
        if let Some(file) = &self.settings {
            words.extend(["--settings".to_owned(), text(file)]);
        }
        if !self.commits_types {
            words.push("--lock-only".to_owned());
        }
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
    }

    /// The `static` that tells the generated tests and loaders where the suite is.
    fn tested_suite(
        &self,
        suite: &ValidatedSuite,
        manifest: &Path,
        committed: &Path,
        subjects: &BTreeSet<String>,
    ) -> TokenStream {
        let folder = suite.root.to_string_lossy();
        let manifest = manifest.to_string_lossy();
        let baseline = self.baseline.to_string_lossy();
        let config = match &suite.description {
            Description::File(path) => rust::optional_str(path.to_str()),
            _ => quote!(None),
        };
        let preset = match &suite.description {
            Description::Preset(name) => quote!(Some(#name)),
            _ => quote!(None),
        };
        let variable = rust::optional_str(self.variable.as_deref());
        let command = self.regenerate_command(committed);
        let tests_each_case = self.tests_each_case;

        quote! {
            /// Where the suite and the files that go with it are.
            #[allow(dead_code)]
            #[doc(hidden)]
            pub static SUITE: conformkit::internal::TestedSuite = conformkit::internal::TestedSuite {
                crate_folder: env!("CARGO_MANIFEST_DIR"),
                crate_name: env!("CARGO_PKG_NAME"),
                folder: #folder,
                variable: #variable,
                tests_each_case: #tests_each_case,
                subjects: &[#(#subjects),*],
                config: #config,
                preset: #preset,
                manifest: #manifest,
                baseline: #baseline,
                regenerate: #command,
                open: conformkit::internal::open_suite,
                cache: conformkit::internal::Cache::empty(),
            };
        }
    }
}

/// The version in the `manifest` of `suite`, or else the version that the suite states.
fn suite_version(suite: &ValidatedSuite, manifest: &Path) -> String {
    match StoredManifest::read(manifest) {
        Ok(Some(stored)) => stored.inventory.version,
        _ => suite.stated_version().unwrap_or("0.0.0").to_owned(),
    }
}

/// A problem for each generated file in `committed` that is not as its `lock` says.
fn edited_files(lock: &Lock, committed: &Path) -> Problems {
    let mut problems = Problems::default();
    // A package does not hold the crates that it depends on, which Cargo then fetches.
    if lock.types_crate().is_some_and(|folder| !committed.join(folder).join("src").exists()) {
        return problems;
    }
    for (path, digest) in &lock.files {
        let path = committed.join(path);
        if !files::read_text(&path).is_ok_and(|text| files::digest(text) == *digest) {
            let state = if path.exists() { "was edited by hand" } else { "is missing" };
            let message = format!("this generated file {state}");
            problems.push(ErrorCode::GeneratedFileDiffers.because(message).in_file(path));
        }
    }
    problems
}

/// Has the build run again when `path` changes. Watching a path that is missing, or a folder that
/// the build itself writes into, would make it run every time.
fn watch(path: &Path, out_dir: &Path) {
    let Ok(real) = path.canonicalize() else { return };
    if !out_dir.starts_with(&real) {
        println!("cargo::rerun-if-changed={}", path.display());
        return;
    }

    // The folder holds the build's output, so watch its entries, down to Cargo's target folder.
    let is_target_folder = real.join("CACHEDIR.TAG").exists();
    if !is_target_folder && let Ok(entries) = real.read_dir() {
        for entry in entries.flatten().filter(|entry| entry.file_name() != ".git") {
            watch(&entry.path(), out_dir);
        }
    }
}
