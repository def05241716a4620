//! What runs in `build.rs`: the drift check, then generation into `OUT_DIR`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{CONFIG_FILE, Description};
use conformkit_suite::scan::GENERATED;
use conformkit_suite::scan::manifest::StoredManifest;
use conformkit_suite::scan::registry::Registry;
use conformkit_suite::{ErrorCode, Problems, Result, USUAL_SUITE, files};
use proc_macro2::TokenStream;
use quote::quote;

use crate::backends::rust;
use crate::drift::{LOCK_FILE, Lock};
use crate::generator::{Generator, facts, manifest_path};
use crate::lower::with_deep_stack;
use crate::rendering::Rendering;
use crate::test_list::by_name;

/// What the names of the files that `tests!` includes end in.
const TEST_FILES: [&str; 2] = ["_tests", "_named_tests"];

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
        let target =
            |suffix: &str| out_dir.join("conformkit").join(format!("{}{suffix}.rs", self.name));
        let write_tests = |sources: [TokenStream; 2]| {
            let mut files = TEST_FILES.into_iter().zip(sources);
            files.try_for_each(|(suffix, it)| {
                files::write_atomically(&target(suffix), it.to_string())
            })
        };
        let (suite, rendering) = match self.open(&[]) {
            Ok(opened) => opened,
            // What does not use the suite, such as the library itself, still builds without it.
            Err(problems) if self.is_suite_absent() => {
                // A folder that is moved back keeps its old times, so run until it is there.
                println!("cargo::rerun-if-changed={}", out_dir.join("never written").display());
                let message = problems.to_string();
                let message = message.strip_prefix("error").unwrap_or(&message);
                files::write_atomically(
                    &target(""),
                    quote!(compile_error!(#message);).to_string(),
                )?;
                return Ok(write_tests([quote!(), by_name(Vec::new(), &quote!())])?);
            }
            Err(problems) => return Err(problems),
        };
        let own_config = self.folder.join(CONFIG_FILE);
        let sources = match &suite {
            Some(suite) => vec![&suite.root, &suite.config.file, &own_config],
            None => vec![&self.folder],
        };
        let referenced = rendering
            .lowered
            .schemas
            .iter()
            .flat_map(|schema| &schema.documents)
            .map(|document| &document.file);
        for path in sources.into_iter().chain([&committed]).chain(&self.settings).chain(referenced)
        {
            watch(path, &out_dir);
        }
        self.check_drift(&rendering, suite.as_ref(), &committed)?;
        let mut items = rendering.types();
        if let Some(suite) = &suite {
            let manifest = manifest_path(suite, &committed);
            let stored = StoredManifest::read(&manifest).ok().flatten();
            let version = stored
                .as_ref()
                .map(|stored| stored.inventory.version.as_str())
                .or(suite.stated_version());
            // Without its registry, the code that names `ErrorCode` would fail with a worse message.
            Registry::read(&suite.root)?;
            items.extend(rendering.suite_items(suite, &facts(suite, version.unwrap_or("0.0.0"))));
            let tests = self.tests(suite, &rendering.sources)?;
            items.extend(self.tested_suite(suite, &manifest, &committed, &tests.subjects));
            write_tests(tests.sources)?;
        }
        Ok(files::write_atomically(&target(""), rust::source(items)?)?)
    }

    /// Whether the suite's folder is not there or is empty, as a submodule is until it is fetched.
    fn is_suite_absent(&self) -> bool {
        let followed = self.description.as_ref().and_then(|it| it.follow(&self.folder).ok());
        followed
            .is_some_and(|(folder, _)| !folder.read_dir().is_ok_and(|mut it| it.next().is_some()))
    }

    fn check_drift(
        &self,
        rendering: &Rendering,
        suite: Option<&ValidatedSuite>,
        committed: &Path,
    ) -> Result<()> {
        let lock_path = committed.join(LOCK_FILE);
        let mut problems = Problems::default();
        match problems.absorb(Lock::read(&lock_path)) {
            None => {}
            Some(None) => problems
                .0
                .push(ErrorCode::Drift.because("there is no lock yet").in_file(&lock_path)),
            Some(Some(stored)) => {
                let drift = rendering.drift(&stored, &self.folder, suite);
                let others = drift.of_the_rest(&lock_path);
                problems = drift.of_schemas();
                // A file that cannot be read has no kind, which only looks like drift.
                if problems.is_empty() && !others.is_empty() {
                    rendering.sources.problems.clone().or(())?;
                }
                problems.extend(others);
                for (path, digest) in &stored.files {
                    let path = committed.join(path);
                    if files::read_text(&path).map(files::digest).ok().as_ref() != Some(digest) {
                        let state = if path.exists() { "was edited by hand" } else { "is missing" };
                        problems.0.push(
                            ErrorCode::GeneratedFileDiffers
                                .because(format!("this generated file {state}"))
                                .in_file(path),
                        );
                    }
                }
            }
        }
        if let Some(last) = problems.0.last_mut() {
            last.message += &format!("\nrun `{}`", self.regenerate_command(committed));
        }
        problems.or(())
    }

    /// The command, for the crate's folder, that writes what this generator expects.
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
        words.extend((self.folder != Path::new(USUAL_SUITE)).then(|| text(&self.folder)));
        match &self.description {
            None => words.push("--schemas-only".to_owned()),
            Some(Description::Own) => {}
            Some(Description::File(path)) => words.extend(["--config".to_owned(), text(path)]),
            Some(Description::Preset(name)) => words.extend(["--preset".to_owned(), name.clone()]),
        }
        if files::real_path(&self.default_out()) != files::real_path(committed) {
            words.extend(["--out".to_owned(), text(committed)]);
        }
        words.extend(self.settings.iter().flat_map(|file| ["--settings".to_owned(), text(file)]));
        words.extend((!self.commits_types).then(|| "--lock-only".to_owned()));
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
    }

    /// Tells the generated tests and loaders where the suite is.
    fn tested_suite(
        &self,
        suite: &ValidatedSuite,
        manifest: &Path,
        committed: &Path,
        subjects: &BTreeSet<String>,
    ) -> TokenStream {
        let [folder, manifest, baseline] =
            [&suite.root, manifest, &self.baseline].map(|path| path.to_string_lossy().into_owned());
        let none = quote!(None);
        let (config, preset) = match &suite.description {
            Description::Own => (none.clone(), none),
            Description::File(path) => {
                (path.to_str().map_or(none.clone(), |path| quote!(Some(#path))), none)
            }
            Description::Preset(name) => (none, quote!(Some(#name))),
        };
        let (command, tests_each_case) = (self.regenerate_command(committed), self.tests_each_case);
        let variable = self.variable.as_ref().map_or(quote!(None), |name| quote!(Some(#name)));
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

/// Has the build run again when `path` changes. Watching a path that is missing, or a folder that
/// the build itself writes into, would make it run every time.
fn watch(path: &Path, out_dir: &Path) {
    let Ok(real) = path.canonicalize() else { return };
    if !out_dir.starts_with(&real) {
        println!("cargo::rerun-if-changed={}", path.display());
    } else if !real.join("CACHEDIR.TAG").exists() {
        let entries = real.read_dir().into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name() != ".git")
            .for_each(|entry| watch(&entry.path(), out_dir));
    }
}
