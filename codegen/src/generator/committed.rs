//! Works out the files that `conformkit generate` writes, and that users commit: the manifest, the
//! types in each language, and the lock.

use std::path::{Path, PathBuf};

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{Language, Targets};
use conformkit_suite::scan::manifest::{MANIFEST_FILE, StoredManifest};
use conformkit_suite::scan::{Findings, Inspector, Scan};
use conformkit_suite::{ErrorCode, Problems, Result, USUAL_SUITE, counted, files};

use super::{Generator, manifest_path};
use crate::artefacts::Artefacts;
use crate::backends::{SuiteFacts, TYPES_FOLDER, rust};
use crate::drift::{LOCK_FILE, Lock};
use crate::lower::with_deep_stack;
use crate::plan::Plan;
use crate::rendering::Rendering;
use crate::types_crate::{CrateWriter, SuiteParts};

impl Generator {
    /// Works out the committed files, without writing them. A broken suite is an error.
    #[doc(hidden)]
    pub fn plan(&self, inspector: &dyn Inspector) -> Result<Plan> {
        with_deep_stack(|| self.make_plan(inspector))
    }

    fn make_plan(&self, inspector: &dyn Inspector) -> Result<Plan> {
        let mut targets = self.wanted_targets()?;
        let (suite, mut rendering) = self.open(&targets)?;
        let out = self.out_folder();
        let lock_path = out.join(LOCK_FILE);
        let stored = Lock::read(&lock_path).ok().flatten();

        // A crate that was asked for once is kept up to date, so that it cannot go stale unseen.
        if targets.types_crate.is_none() {
            targets.types_crate = stored.as_ref().and_then(|lock| earlier_crate(lock, &out));
        }
        let targets = &targets;
        self.refuse_folders_of_others(&out, targets)?;

        let mut drift = Problems::default();
        if let Some(stored) = &stored {
            let changes = rendering.drift(stored, &self.folder, suite.as_ref());
            drift.extend(changes.of_schemas());
            drift.extend(changes.of_interface(&lock_path));
        }

        let mut artefacts = Artefacts::default();
        let mut losses = Vec::new();
        let mut counts = String::new();
        if let Some(suite) = &suite {
            let findings = inspect(suite, inspector, &drift)?;
            losses = add_manifest(suite, &findings, &out, &mut artefacts)?;
            counts = suite_counts(&rendering, &findings);
            add_error_code_page(suite, &mut artefacts);
            let facts = SuiteFacts::of(suite, &findings.inventory.version);
            add_targets(targets, &rendering, Some(&facts), &mut artefacts)?;
        } else {
            add_targets(targets, &rendering, None, &mut artefacts)?;
        }
        self.mark_folders(&out, targets, &mut artefacts)?;
        self.remove_dropped_languages(&out, &targets.languages, &mut artefacts);

        // A crate of types is there to be reviewed, so it needs no copies beside the lock.
        let has_crate = targets.types_crate.is_some();
        let has_rust = has_crate || targets.languages.is_empty() || is_in_a_crate(&out);
        if has_rust && !has_crate && self.commits_types {
            for (path, text) in rendering.review_files()? {
                rendering.lock.files.insert(path.clone(), files::digest(&text));
                artefacts.add(out.join(path), text);
            }
        }
        if let Some(folder) = &targets.types_crate {
            lock_sources(folder, &artefacts, &out, &mut rendering.lock);
        }
        self.name_suite_in_lock(&mut rendering.lock, stored.as_ref(), &out);
        artefacts.add_unmarked(lock_path, rendering.lock.to_text());
        artefacts.own_folder(out.join(TYPES_FOLDER), "rs");
        artefacts.own_folder(out, "rs");

        let plan = Plan::of(&rendering.lowered, artefacts, has_rust);
        Ok(Plan { drift, losses, summary: plan.summary + &counts, ..plan })
    }

    /// Has the files of a language removed once the config no longer names it. Options need not
    /// name every language at once, so nothing is removed when the `languages` come from options.
    fn remove_dropped_languages(
        &self,
        out: &Path,
        languages: &[(Language, PathBuf)],
        artefacts: &mut Artefacts,
    ) {
        if self.targets.is_empty() {
            for (_, folder) in languages {
                artefacts.own_languages_in(folder);
                artefacts.own_languages_in(out);
            }
        }
    }

    /// Records in `lock` where the suite is. That may differ between machines, so the path in the
    /// `stored` lock is kept unless the lock changes anyway.
    fn name_suite_in_lock(&self, lock: &mut Lock, stored: Option<&Lock>, out: &Path) {
        if let Some(stored) = stored {
            lock.suite.clone_from(&stored.suite);
            if lock.to_text() == stored.to_text() {
                return;
            }
        }
        let path = self.suite_path_from(out.parent().unwrap_or(out));
        lock.suite = (path != USUAL_SUITE).then_some(path);
    }
}

/// Adds the types of `rendering` in each language of the `targets`.
fn add_targets(
    targets: &Targets,
    rendering: &Rendering,
    facts: Option<&SuiteFacts<'_>>,
    artefacts: &mut Artefacts,
) -> Result<()> {
    let ir = &rendering.lowered.ir;
    artefacts.add_languages(&targets.languages, ir, facts);

    let Some(folder) = &targets.types_crate else { return Ok(()) };
    let suite =
        facts.map(|facts| SuiteParts { facts, fingerprint: rendering.lock.fingerprint(facts) });
    CrateWriter { folder, ir, settings: &rendering.settings, suite }.add_to(artefacts)
}

/// The folder of the crate of types that the `lock` in `out` was written with, if it is still there.
fn earlier_crate(lock: &Lock, out: &Path) -> Option<PathBuf> {
    let folder = out.join(lock.types_crate()?);
    let is_there = files::is_generated(&folder.join("src/lib.rs"));
    // Messages name the crate's files, so its path is kept short.
    is_there.then(|| Path::new(".").join(files::path_between(Path::new("."), &folder)))
}

/// Records the sources of the crate in `folder`, so that a build notices an edit of one. `lib.rs`
/// is left out, as it is the one file that rustfmt may change.
fn lock_sources(folder: &Path, artefacts: &Artefacts, out: &Path, lock: &mut Lock) {
    let source = folder.join("src");
    let library = source.join("lib.rs");
    for (path, text) in artefacts.texts_in(&source).filter(|(path, _)| *path != library) {
        lock.files.insert(files::path_between(out, path), files::digest(text));
    }
}

fn is_in_a_crate(folder: &Path) -> bool {
    files::real_path(folder).ancestors().any(|ancestor| ancestor.join("Cargo.toml").is_file())
}

/// Reads every case of `suite`, and fails if any is broken. A difference from the manifest is no
/// fault here, as the manifest is about to be written.
fn inspect(
    suite: &ValidatedSuite,
    inspector: &dyn Inspector,
    drift: &Problems,
) -> Result<Findings> {
    let findings = Scan::inspect(suite, inspector)?;
    // A change to a schema may be why a fixture breaks it, so the `drift` is then reported too.
    if findings.faults.0.iter().any(|fault| fault.code == ErrorCode::FixtureBreaksItsSchema) {
        return Err(drift.clone().into_iter().chain(findings.faults).collect());
    }
    findings.faults.clone().fail_or(findings)
}

/// What a suite adds to the summary of a plan.
fn suite_counts(rendering: &Rendering, findings: &Findings) -> String {
    format!(
        ", {}, {}, {}",
        counted(rendering.sources.kinds.len(), "kind"),
        counted(findings.fixture_files().count(), "fixture file"),
        counted(findings.cases(), "case")
    )
}

/// Adds the manifest, if it has changed. Returns a line for each file and case that leaves it.
fn add_manifest(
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
        return differences.fail_or(Vec::new());
    }

    let is_ours = |text: String| text.contains("\"manifestFormat\"") || text.trim().is_empty();
    if manifest.exists() && !files::read_text(&manifest).is_ok_and(is_ours) {
        let problem = ErrorCode::WouldOverwrite.because("this is some other kind of manifest");
        return Err(problem.in_file(manifest).into());
    }

    // The contents are compared, so that a manifest that another tool has formatted is up to date.
    let stored = StoredManifest::read(&manifest).ok().flatten();
    let losses = stored.iter().flat_map(|stored| stored.losses(&findings.inventory)).collect();
    if stored.is_none_or(|stored| stored.inventory != findings.inventory) {
        artefacts.add_unmarked(manifest, findings.inventory.to_manifest());
    }
    Ok(losses)
}

/// Adds `ERROR-CODES.md`, unless the suite is someone else's or a person wrote that page.
fn add_error_code_page(suite: &ValidatedSuite, artefacts: &mut Artefacts) {
    let page = suite.root.join("ERROR-CODES.md");
    if !suite.is_foreign
        && (!page.exists() || files::is_generated(&page))
        && let Some(registry) = &suite.registry
    {
        artefacts.add(page, rust::error_code_page(registry));
    }
}
