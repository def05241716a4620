//! `conformkit init`, which starts a demo suite, or writes a config for existing fixtures.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;
use conformkit_codegen::Generator;
use conformkit_harness::dialects::Dialects;
use conformkit_harness::judge::abridged;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::{Case, Expect, Want};
use conformkit_suite::config::{CONFIG_FILE, Description, Interface, Source, parse_toml, presets};
use conformkit_suite::files::{is_generated, path_between, read_text, real_path, write_atomically};
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::scan::{Findings, Scan, Suite};
use conformkit_suite::{Document, Problem, Problems, Result, USUAL_SUITE, counted, odd, visible};

use super::infer::infer;
use super::location::refuse_part_of_a_suite;
use super::scaffold::{DEMO_CONFIG, DEMO_SUITE, Files, Language};
use super::terminal::{say, shell_line, shell_path};
use super::test_crate::TestCrate;
use crate::program::tools::init::{Guess, guess, presets_for};
use crate::{ErrorCode, Value};

const SHOWN_FAULTS: usize = 3;
/// The generated files that the Python and Node adapters import.
const IMPORTED_BY_ADAPTERS: [&str; 2] = ["generated/__init__.py", "generated/implementation.mjs"];
/// A folder that has only these files counts as empty.
const PLACEHOLDER_FILES: [&str; 2] = [".gitkeep", ".gitignore"];

/// Start a working suite with an adapter, or describe a folder that already has fixtures
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit init
  conformkit init spec-tests --adapter rust
  conformkit init path/to/existing/fixtures
  conformkit init path/to/existing/fixtures --test-crate conformance-tests")]
pub struct Init {
    /// The suite's folder
    #[arg(value_name = "DIR", default_value = USUAL_SUITE)]
    folder: PathBuf,
    /// The adapter's language
    #[arg(long, visible_alias = "lang", value_enum, default_value = "python")]
    adapter: Language,
    /// Write a crate of typed tests for the library around this folder, instead of an adapter
    #[arg(long, value_name = "DIR", conflicts_with = "adapter")]
    test_crate: Option<PathBuf>,
    /// Guess a config from the fixtures, even if the suite has a preset
    #[arg(long)]
    no_preset: bool,
}

impl Init {
    pub fn execute(self) -> Result<u8> {
        if self.folder.is_file() {
            let problem = ErrorCode::NoSuite.because("this is not a folder");
            return Err(problem.in_file(&self.folder).into());
        }
        if let Some(folder) = &self.test_crate {
            self.write_test_crate(&TestCrate::new(folder, &self.folder)?)?;
            return Ok(0);
        }

        refuse_existing(&self.folder, [CONFIG_FILE])?;
        match self.first_config()? {
            Some(guess) => self.describe(&guess)?,
            None => {
                self.write_demo(Some(self.adapter))?;
                say_written(&self.generator().plan(&Dialects)?.artefacts.write()?);
                self.say_what_is_next(None, false);
            }
        }
        Ok(0)
    }

    /// A preset that fits the folder, or else a draft. There is neither if it has no fixtures.
    fn first_config(&self) -> Result<Option<Guess>> {
        let presets = if self.no_preset { Vec::new() } else { presets_for(&self.folder) };
        if let Some((preset, others)) = presets.split_first() {
            let mut remarks = vec![format!(
                "It is a copy of the preset {preset}, whose comments say what to reply."
            )];
            remarks.extend(others.iter().map(|other| format!("The preset {other} fits too.")));
            return Ok(Some(Guess { config: presets::text(preset)?, remarks }));
        }

        let draft = guess(&self.folder, self.adapter.folder())?;
        if let Some(draft) = &draft {
            self.refuse_unusable(&draft.config)?;
        }
        Ok(draft)
    }

    /// Tries a drafted `config` on the folder, so that an unusable one is never written.
    fn refuse_unusable(&self, config: &str) -> Result<()> {
        let scratch = tempfile::tempdir()
            .map_err(|error| ErrorCode::CannotWrite.because(error).in_file(std::env::temp_dir()))?;
        let trial = scratch.path().join(CONFIG_FILE);
        write_atomically(&trial, config)?;
        let Err(problems) = ValidatedSuite::open(&self.folder, &Description::File(trial)) else {
            return Ok(());
        };

        let reasons: Vec<&str> =
            problems.0.iter().map(|problem| problem.message.as_str()).collect();
        let message = format!(
            "nothing was written, as the config that its files suggest cannot be used: {}\n\
             write one as docs/config.md describes",
            reasons.join("; ")
        );
        Err(ErrorCode::UnusableCall.because(message).in_file(&self.folder).into())
    }

    /// Writes the test crate. A suite that has no config is often someone else's, so a new config
    /// goes into the crate and not into the suite.
    fn write_test_crate(&self, test_crate: &TestCrate<'_>) -> Result<()> {
        if test_crate.has_config() {
            return test_crate.write();
        }

        refuse_part_of_a_suite(&self.folder, &Description::Own)?;
        if Suite::is_marked(&self.folder) {
            test_crate.write_config("")?;
        } else if let Some(Guess { config, remarks }) = self.first_config()? {
            test_crate.write_config(&format!("\n{config}"))?;
            say_remarks(&remarks);
        } else {
            self.write_demo(None)?;
            test_crate.write_config("")?;
        }
        test_crate.write()
    }

    /// Writes the demo suite, with an adapter if there is a `language` for one.
    fn write_demo(&self, language: Option<Language>) -> Result<()> {
        self.refuse_unless_empty()?;

        let mut config = DEMO_CONFIG.to_owned();
        if let Some(language) = language {
            config += &language.config_lines(false);
            if let Some(folder) = language.folder() {
                config += &format!("exclude = [\"{folder}\"]\n");
            }
        }

        let mut files = vec![(CONFIG_FILE, config)];
        files.extend(DEMO_SUITE.map(|(path, text)| (path, text.to_owned())));
        if let Some(language) = language {
            files.extend(language.demo_adapter());
        }

        say(format!(
            "There are no fixtures in {}, so it gets a demo suite.",
            self.folder.display()
        ));
        write_new(&self.folder, &files)
    }

    /// Fails unless the folder is free for the demo suite. Files that are in it may be fixtures
    /// that were not recognised, and an empty submodule has fixtures that were not checked out.
    fn refuse_unless_empty(&self) -> Result<(), Problem> {
        let paths = patterns::find(&self.folder, "**/*", Reach::Everywhere)?;
        if paths.is_empty() && self.is_submodule() {
            let message = "nothing was written: it is a submodule with no files; run `git submodule update --init`";
            return Err(ErrorCode::NoFixtureFiles.because(message).in_file(&self.folder));
        }

        // A file that cannot be parsed may be the reason why no fixtures were found.
        for path in &paths {
            let file = self.folder.join(path);
            if path.ends_with(".json") || Document::is_yaml(&file) {
                Document::read(&file)?;
            }
        }

        if let Some(example) = paths.iter().find(|path| !PLACEHOLDER_FILES.contains(&path.as_str()))
        {
            let message = format!(
                "nothing was written: it has files, such as {}, and it is not plain where their cases are\n\
                 write {} for them as docs/config.md describes (lines of text need `format = \"text\"`), or name a new folder for the demo",
                visible(example),
                self.test_crate.as_ref().unwrap_or(&self.folder).join(CONFIG_FILE).display()
            );
            return Err(ErrorCode::UnusableCall.because(message).in_file(&self.folder));
        }
        Ok(())
    }

    /// Whether a `.gitmodules` in any enclosing folder lists the suite's folder.
    fn is_submodule(&self) -> bool {
        let folder = real_path(&self.folder);
        folder.ancestors().any(|ancestor| {
            let entry = format!("path = {}", path_between(ancestor, &folder));
            read_text(&ancestor.join(".gitmodules"))
                .is_ok_and(|text| text.lines().any(|line| line.trim() == entry))
        })
    }

    /// Writes the config of `guess`, schemas and an adapter, and shows what the config makes of the
    /// fixtures. An adapter that is there already is left as it is.
    fn describe(&self, guess: &Guess) -> Result<()> {
        refuse_part_of_a_suite(&self.folder, &Description::Own)?;
        let needs_adapter = !self.has_adapter();
        if needs_adapter {
            self.refuse_handwritten_imports()?;
        }
        self.write_config(&guess.config, needs_adapter)?;
        say_remarks(&guess.remarks);

        // A fixture that cannot be read makes inference fail too. The scan's faults explain that
        // better, so the error of inference counts only if there are none.
        let inferred = infer(&self.folder, &Description::Own, None);
        let suite = ValidatedSuite::open(&self.folder, &Description::Own)?;
        let (findings, examples) = scan_for_examples(&suite)?;
        let has_faults = !findings.faults.is_empty();
        if !has_faults {
            inferred?;
        }

        if needs_adapter {
            self.write_stub_adapter(&suite, &findings.inventory.version, &examples)?;
        }
        say_what_was_found(&findings);
        for (kind, case) in &examples {
            say_example(kind, case);
        }
        say_questions(&suite, &findings.faults);

        if self.adapter == Language::Rust && needs_adapter && !has_faults {
            self.generator().plan(&Dialects)?.carry_out(false, false)?;
        }
        let existing_adapter_interface = (!needs_adapter).then_some(suite.config.interface);
        self.say_what_is_next(existing_adapter_interface, needs_adapter && has_faults);
        Ok(())
    }

    /// Whether any file of an adapter in the chosen language is there already.
    fn has_adapter(&self) -> bool {
        let paths = self.adapter.demo_adapter().into_iter().map(|(path, _)| path);
        refuse_existing(&self.folder, paths).is_err()
    }

    /// Fails if generating what an adapter imports would overwrite a file that someone wrote.
    fn refuse_handwritten_imports(&self) -> Result<()> {
        let paths = IMPORTED_BY_ADAPTERS.into_iter();
        refuse_existing(&self.folder, paths.filter(|path| !is_generated(&self.folder.join(path))))
    }

    /// Writes `config`. If it `names_adapter`, the lines for the new adapter come first.
    fn write_config(&self, config: &str, names_adapter: bool) -> Result<()> {
        let settings = parse_toml::<Value>(config, ErrorCode::UnusableConfig)?;
        let has_own_interface =
            settings.get("interface").is_some_and(|interface| interface.as_str() != Some("lines"));
        let adapter_lines = if names_adapter {
            self.adapter.config_lines(has_own_interface)
        } else {
            String::new()
        };
        write_new(&self.folder, &vec![(CONFIG_FILE, format!("{adapter_lines}{config}"))])
    }

    /// Writes an adapter that declines each kind, with a comment on the example of each.
    fn write_stub_adapter(
        &self,
        suite: &ValidatedSuite,
        version: &str,
        examples: &BTreeMap<String, Case>,
    ) -> Result<()> {
        let mut comments = BTreeMap::new();
        for (kind, case) in examples {
            comments.insert(kind.clone(), format!("Given {}, {}.", input_of(case), wants_of(case)));
        }

        let (adapter, imported) = self.adapter.stub_adapter(suite, version, &comments)?;
        say_written(&imported.write()?);
        write_new(&self.folder, &adapter)
    }

    /// Where generated code goes, if the adapter has a folder of its own.
    fn generated_folder(&self) -> Option<PathBuf> {
        Some(self.folder.join(self.adapter.folder()?).join("generated"))
    }

    fn generator(&self) -> Generator {
        let generator = Generator::suite(&self.folder);
        if let Some(out) = self.generated_folder() { generator.out(out) } else { generator }
    }

    /// Prints the commands to run next. An adapter that was there before is not in the config, so
    /// `run` must be told how to start it. Only then is the suite's `interface` given.
    fn say_what_is_next(&self, interface: Option<Interface>, must_generate: bool) {
        let folder = shell_path(&self.folder);
        let (runner, entry) = self.adapter.command();
        let entry = shell_path(&self.folder.join(entry));

        say("Next:");
        if must_generate {
            let out = self.generated_folder().map(|out| format!(" --out {}", shell_path(&out)));
            say(format!("  conformkit generate {folder}{}", out.unwrap_or_default()));
        }
        if self.adapter == Language::Rust {
            say(format!(
                "  cargo test --manifest-path {entry}\n  cargo build --manifest-path {entry}"
            ));
        }

        match interface {
            Some(interface) => {
                let command = shell_line(&[format!("{} {entry}", runner.join(" "))]);
                let persistent = if interface == Interface::Lines { "" } else { " --persistent" };
                say(format!("  conformkit run {folder}{persistent} --impl {command}"));
            }
            None if self.folder == Path::new(USUAL_SUITE) => say("  conformkit run"),
            None => say(format!("  conformkit run {folder}")),
        }
    }
}

/// Scans `suite`, and picks a case of each kind to show as an example.
fn scan_for_examples(suite: &ValidatedSuite) -> Result<(Findings, BTreeMap<String, Case>)> {
    // The best example is a case that is not skipped, and that expects an output.
    let merit = |case: &Case| (!case.is_skipped, case.steps[0].expect == Expect::Accept);

    let mut examples: BTreeMap<String, Case> = BTreeMap::new();
    let findings = Scan::whole(suite, &Dialects, |case| {
        let best = examples.get(&*case.origin.kind_name);
        if best.is_none_or(|best| merit(best) < merit(case)) {
            examples.insert(case.origin.kind_name.to_string(), case.clone());
        }
    })?;
    Ok((findings, examples))
}

/// Shows the request that an adapter gets for `case`, and what it must answer.
fn say_example(kind: &str, case: &Case) {
    let request = format!(r#"{{"seq":1,"kind":{},"input":{}}}"#, Value::from(kind), input_of(case));
    say(format!(
        "For {}, the adapter gets\n  {}\n  and {}.",
        visible(&case.id),
        visible(&request),
        visible(&wants_of(case))
    ));
}

fn say_remarks(remarks: &[String]) {
    for remark in remarks {
        say(format!("  {remark}"));
    }
}

fn say_written(paths: &[PathBuf]) {
    for path in paths {
        say(format!("wrote {}", path.display()));
    }
}

/// Says how many cases and files a scan found.
pub fn say_what_was_found(findings: &Findings) {
    let files = counted(findings.fixture_files().count(), "file");
    say(format!("Found {} in {files}.", counted(findings.cases(), "case")));
}

/// Says what keeps a run of `suite` from being green.
pub fn say_questions(suite: &ValidatedSuite, faults: &Problems) {
    if suite.config.is_guessed {
        let config = suite.config.file.display();
        say(format!(
            "No run is green until you have read {config}, and deleted its line `guessed = true`."
        ));
    }
    if !faults.is_empty() {
        let questions = counted(faults.0.len(), "question");
        say(format!("The config must settle {questions}, such as:"));
        for fault in faults.0.iter().take(SHOWN_FAULTS) {
            say(format!("  {}", fault.located().lines().next().unwrap_or_default()));
        }
    }
}

/// Fails with a problem for each of `paths` that exists in `folder`, even as a broken link.
fn refuse_existing<'a>(folder: &Path, paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let problems: Problems = paths
        .into_iter()
        .map(|path| folder.join(path))
        .filter(|file| file.symlink_metadata().is_ok())
        .map(|file| ErrorCode::WouldOverwrite.because("it is there already").in_file(file))
        .collect();
    problems.fail_or(())
}

/// Writes all of `files` in `folder`, or none if any is there already.
pub fn write_new(folder: &Path, files: &Files) -> Result<()> {
    refuse_existing(folder, files.iter().map(|(path, _)| *path))?;
    for (path, text) in files {
        write_atomically(&folder.join(path), text)?;
        say(format!("wrote {}", folder.join(path).display()));
    }
    Ok(())
}

/// The first input that `case` sends, abridged.
fn input_of(case: &Case) -> String {
    abridged(&case.run(&case.steps[0], 0).input.to_string())
}

/// What an answer to `case` is held to, in words.
fn wants_of(case: &Case) -> String {
    let step = &case.steps[0];
    if !step.wants.is_empty() {
        let wants: Vec<String> = step.wants.iter().map(want_in_words).collect();
        format!("its {}", abridged(&wants.join("; ")))
    } else if step.expect == Expect::Reject {
        "it must give an error".to_owned()
    } else if case.kind.judge().is_some() {
        "the suite's judge reads its answer".to_owned()
    } else {
        "it must give an output".to_owned()
    }
}

fn want_in_words(want: &Want) -> String {
    let source = match want.check.from {
        Source::Output => "output",
        Source::Error => "error",
        Source::Diagnostics => "diagnostics",
    };
    let value = want.value.to_string();
    format!("{source}{} is compared with {}", want.check.got, odd::as_written(&value))
}
