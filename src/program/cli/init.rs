//! `conformkit init`, which starts a demo suite, or writes a config for existing fixtures.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;
use conformkit_codegen::Generator;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::{Case, Expect};
use conformkit_suite::config::{CONFIG_FILE, Description, Interface, Source, parse_toml, presets};
use conformkit_suite::files::{is_generated, path_between, read_text, real_path, write_atomically};
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::scan::{Findings, Scan, Suite};
use conformkit_suite::{Document, Problems, Result, USUAL_SUITE, counted, odd, visible};

use super::infer::infer;
use super::location::refuse_part_of_a_suite;
use super::scaffold::{DEMO_CONFIG, DEMO_SUITE, Files, Language};
use super::terminal::{say, shell_line, shell_path};
use super::test_crate::TestCrate;
use crate::program::tools::init::{Guess, guess, presets_for};
use crate::{ErrorCode, Value};
use conformkit_harness::dialects::Dialects;
use conformkit_harness::judge::abridged;

const SHOWN_FAULTS: usize = 3;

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
            return Err(ErrorCode::NoSuite
                .because("this is not a folder")
                .in_file(&self.folder)
                .into());
        }
        if let Some(folder) = &self.test_crate {
            return self.write_test_crate(&TestCrate::new(folder, &self.folder)?).map(|()| 0);
        }
        refuse_taken(&self.folder, [CONFIG_FILE])?;
        match self.first_config()? {
            Some(Guess { config, remarks }) => self.describe(config, &remarks)?,
            None => {
                self.write_demo(Some(self.adapter))?;
                say_written(&self.generator().plan(&Dialects)?.artefacts.write()?);
                self.say_what_is_next(None, false);
            }
        }
        Ok(0)
    }

    /// A preset that fits the folder, or else a guess.
    fn first_config(&self) -> Result<Option<Guess>> {
        let presets = if self.no_preset { Vec::new() } else { presets_for(&self.folder) };
        let Some((preset, others)) = presets.split_first() else {
            let draft = guess(&self.folder, self.adapter.folder())?;
            draft.iter().try_for_each(|draft| self.refuse_unusable(&draft.config))?;
            return Ok(draft);
        };
        let mut remarks =
            vec![format!("It is a copy of the preset {preset}, whose comments say what to reply.")];
        remarks.extend(others.iter().map(|other| format!("The preset {other} fits too.")));
        Ok(Some(Guess { config: presets::text(preset)?, remarks }))
    }

    /// Tries a drafted `config` on the folder, so that none is written that cannot be read.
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

    /// A suite that has no config is often someone else's, so its config goes into the crate.
    fn write_test_crate(&self, test_crate: &TestCrate<'_>) -> Result<()> {
        if test_crate.has_config() {
            return test_crate.write();
        }
        refuse_part_of_a_suite(&self.folder, &Description::Own)?;
        if Suite::is_marked(&self.folder) {
            test_crate.write_config("")?;
        } else if let Some(Guess { config, remarks }) = self.first_config()? {
            test_crate.write_config(&format!("\n{config}"))?;
            remarks.iter().for_each(|remark| say(format!("  {remark}")));
        } else {
            self.write_demo(None)?;
            test_crate.write_config("")?;
        }
        test_crate.write()
    }

    /// Writes the demo suite, with an adapter if there is a `language` for one.
    fn write_demo(&self, language: Option<Language>) -> Result<()> {
        let found = patterns::find(&self.folder, "**/*", Reach::Everywhere)?;
        let unreadable = |path: &String| {
            let file = self.folder.join(path);
            (path.ends_with(".json") || Document::is_yaml(&file))
                .then(|| Document::read(&file).err())?
        };
        if found.is_empty() && self.is_submodule() {
            let message = "nothing was written: it is a submodule with no files; run `git submodule update --init`";
            return Err(ErrorCode::NoFixtureFiles.because(message).in_file(&self.folder).into());
        } else if let Some(problem) = found.iter().find_map(unreadable) {
            return Err(problem.into());
        } else if let Some(own) =
            found.iter().find(|path| ![".gitkeep", ".gitignore"].contains(&path.as_str()))
        {
            let message = format!(
                "nothing was written: it has files, such as {}, and it is not plain where their cases are\n\
                 write {} for them as docs/config.md describes (lines of text need `format = \"text\"`), or name a new folder for the demo",
                visible(own),
                self.test_crate.as_ref().unwrap_or(&self.folder).join(CONFIG_FILE).display()
            );
            return Err(ErrorCode::UnusableCall.because(message).in_file(&self.folder).into());
        }
        let mut config = DEMO_CONFIG.to_owned();
        config.extend(language.map(|it| it.config_lines(false)));
        config.extend(
            language.and_then(Language::folder).map(|folder| format!("exclude = [\"{folder}\"]\n")),
        );
        let mut files = vec![(CONFIG_FILE, config)];
        files.extend(DEMO_SUITE.map(|(path, text)| (path, text.to_owned())));
        files.extend(language.into_iter().flat_map(Language::demo_adapter));
        say(format!(
            "There are no fixtures in {}, so it gets a demo suite.",
            self.folder.display()
        ));
        write_new(&self.folder, &files)
    }

    fn is_submodule(&self) -> bool {
        let real = real_path(&self.folder);
        real.ancestors().any(|around| {
            let line = format!("path = {}", path_between(around, &real));
            read_text(&around.join(".gitmodules"))
                .is_ok_and(|it| it.lines().any(|it| it.trim() == line))
        })
    }

    /// Writes `config` and an adapter, and shows what the config makes of the fixtures.
    fn describe(&self, config: String, remarks: &[String]) -> Result<()> {
        refuse_part_of_a_suite(&self.folder, &Description::Own)?;
        let paths = self.adapter.demo_adapter().into_iter().map(|(path, _)| path);
        let is_new = refuse_taken(&self.folder, paths).is_ok();
        let imported = ["generated/__init__.py", "generated/implementation.mjs"].into_iter();
        refuse_taken(
            &self.folder,
            imported.filter(|it| is_new && !is_generated(&self.folder.join(it))),
        )?;
        let stated = parse_toml::<Value>(&config, ErrorCode::UnusableConfig)?;
        let has_own_interface =
            stated.get("interface").is_some_and(|it| it.as_str() != Some("lines"));
        let request =
            if is_new { self.adapter.config_lines(has_own_interface) } else { String::new() };
        write_new(&self.folder, &vec![(CONFIG_FILE, format!("{request}{config}"))])?;
        remarks.iter().for_each(|remark| say(format!("  {remark}")));
        // What keeps a file from being read is among the questions below.
        let inferred = infer(&self.folder, &Description::Own, None);
        let suite = ValidatedSuite::open(&self.folder, &Description::Own)?;
        let mut examples: BTreeMap<String, Case> = BTreeMap::new();
        let findings = Scan::whole(&suite, &Dialects, |case| {
            // One that is run, and wants an output, shows the most.
            let merit = |case: &Case| (!case.is_skipped, case.steps[0].expect == Expect::Accept);
            let known = examples.get(&*case.origin.kind_name);
            if known.is_none_or(|known| merit(known) < merit(case)) {
                examples.insert(case.origin.kind_name.to_string(), case.clone());
            }
        })?;
        if findings.faults.is_empty() {
            inferred?;
        }
        let line_on = |(kind, case): (&String, &Case)| {
            (kind.clone(), format!("Given {}, {}.", input_of(case), wants_of(case)))
        };
        if is_new {
            let lines = examples.iter().map(line_on).collect();
            let (adapter, imported) =
                self.adapter.stub_adapter(&suite, &findings.inventory.version, &lines)?;
            say_written(&imported.write()?);
            write_new(&self.folder, &adapter)?;
        }
        say_what_was_found(&findings);
        for (kind, case) in &examples {
            let request = format!(
                "{{\"seq\":1,\"kind\":{},\"input\":{}}}",
                Value::from(kind.as_str()),
                input_of(case)
            );
            say(format!(
                "For {}, the adapter gets\n  {}\n  and {}.",
                visible(&case.id),
                visible(&request),
                visible(&wants_of(case))
            ));
        }
        let faults = &findings.faults;
        say_questions(&suite, faults);
        if self.adapter == Language::Rust && is_new && faults.is_empty() {
            self.generator().plan(&Dialects)?.carry_out(false, false)?;
        }
        self.say_what_is_next(
            (!is_new).then_some(suite.config.interface),
            is_new && !faults.is_empty(),
        );
        Ok(())
    }

    fn generated(&self) -> Option<PathBuf> {
        Some(self.folder.join(self.adapter.folder()?).join("generated"))
    }

    fn generator(&self) -> Generator {
        let generator = Generator::suite(&self.folder);
        if let Some(out) = self.generated() { generator.out(out) } else { generator }
    }

    /// The suite's `interface` is given if the adapter was there before, and is not in the config.
    fn say_what_is_next(&self, interface: Option<Interface>, must_generate: bool) {
        let (folder, (runner, entry)) = (shell_path(&self.folder), self.adapter.command());
        let entry = self.folder.join(entry);
        say("Next:");
        if must_generate {
            let out = self.generated().map(|out| format!(" --out {}", shell_path(&out)));
            say(format!("  conformkit generate {folder}{}", out.unwrap_or_default()));
        }
        if self.adapter == Language::Rust {
            let entry = shell_path(&entry);
            say(format!(
                "  cargo test --manifest-path {entry}\n  cargo build --manifest-path {entry}"
            ));
        }
        let Some(interface) = interface else {
            let is_usual = self.folder == Path::new(USUAL_SUITE);
            return say(if is_usual {
                "  conformkit run".to_owned()
            } else {
                format!("  conformkit run {folder}")
            });
        };
        let command = shell_line(&[format!("{} {}", runner.join(" "), shell_path(&entry))]);
        let lines = if interface == Interface::Lines { "" } else { " --persistent" };
        say(format!("  conformkit run {folder}{lines} --impl {command}"));
    }
}

fn say_written(generated: &[PathBuf]) {
    generated.iter().for_each(|path| say(format!("wrote {}", path.display())));
}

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

fn refuse_taken<'a>(folder: &Path, paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let paths = paths.into_iter().map(|path| folder.join(path));
    let taken = paths.filter(|path| path.symlink_metadata().is_ok());
    let problem = |path| ErrorCode::WouldOverwrite.because("it is there already").in_file(path);
    taken.map(problem).collect::<Problems>().or(())
}

/// Writes all of `files` in `folder`, or none if any is there already.
pub fn write_new(folder: &Path, files: &Files) -> Result<()> {
    refuse_taken(folder, files.iter().map(|(path, _)| *path))?;
    for (path, text) in files {
        write_atomically(&folder.join(path), text)?;
        say(format!("wrote {}", folder.join(path).display()));
    }
    Ok(())
}

fn input_of(case: &Case) -> String {
    abridged(&case.run(&case.steps[0], 0).input.to_string())
}

/// What an answer to `case` is held to, in words.
fn wants_of(case: &Case) -> String {
    let step = &case.steps[0];
    let wants = step.wants.iter().map(|want| {
        let source = match want.check.from {
            Source::Output => "output",
            Source::Error => "error",
            Source::Diagnostics => "diagnostics",
        };
        format!(
            "{source}{} is compared with {}",
            want.check.got,
            odd::as_written(&want.value.to_string())
        )
    });
    match (Vec::from_iter(wants).join("; "), step.expect) {
        (wants, _) if !wants.is_empty() => format!("its {}", abridged(&wants)),
        (_, Expect::Reject) => "it must give an error".to_owned(),
        _ if case.kind.judge().is_some() => "the suite's judge reads its answer".to_owned(),
        _ => "it must give an output".to_owned(),
    }
}
