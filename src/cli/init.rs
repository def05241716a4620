//! `conformkit init`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use conformkit_codegen::Generator;
use conformkit_suite::cases::{Case, Expect};
use conformkit_suite::config::{CONFIG_FILE, Description, Interface, Source, presets};
use conformkit_suite::files::write_atomically;
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::scan::{Scan, Suite};
use conformkit_suite::{Problems, Result, USUAL_SUITE, counted, odd, visible};

use super::location::refuse_part_of_a_suite;
use super::scaffold::{DEMO_CONFIG, DEMO_SUITE, Files, Language};
use super::terminal::{say, shell_line};
use crate::dialects::Dialects;
use crate::judge::abridged;
use crate::tools::init::{guess, presets_for};
use crate::{ErrorCode, Value};

const SHOWN_FAULTS: usize = 3;

/// Start a working suite with an adapter, or describe a folder that already has fixtures
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit init
  conformkit init spec-tests --adapter rust
  conformkit init path/to/existing/fixtures")]
pub struct Init {
    /// The suite's folder
    #[arg(value_name = "DIR", default_value = USUAL_SUITE)]
    folder: PathBuf,
    /// The adapter's language
    #[arg(long, visible_alias = "lang", value_enum, default_value = "python")]
    adapter: Language,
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
        self.refuse_taken([CONFIG_FILE])?;
        let presets = if self.no_preset { Vec::new() } else { presets_for(&self.folder) };
        if let [preset, others @ ..] = presets.as_slice() {
            let mut remarks = vec![format!(
                "It is a copy of the preset {preset}, whose comments say what to reply."
            )];
            remarks.extend(others.iter().map(|other| format!("The preset {other} fits too.")));
            self.describe(presets::text(preset)?, &remarks)?;
        } else if let Some(mut guess) = guess(&self.folder, self.adapter.folder())? {
            guess.remarks.insert(0, "It is a guess from the fixtures, so read it.".to_owned());
            self.describe(guess.config, &guess.remarks)?;
        } else {
            self.write_demo()?;
        }
        Ok(0)
    }

    fn write_demo(&self) -> Result<()> {
        let found = patterns::find(&self.folder, "**/*", Reach::Everywhere)?;
        if let Some(own) =
            found.iter().find(|path| ![".gitkeep", ".gitignore"].contains(&path.as_str()))
        {
            let message = format!(
                "nothing was written: it has files, such as {}, and it is not plain where their cases are\n\
                 write a conformkit.toml for them as docs/config.md describes, or name a new folder for the demo",
                visible(own)
            );
            return Err(ErrorCode::UnusableCall.because(message).in_file(&self.folder).into());
        }
        let exclusion = self.adapter.folder().map(|folder| format!("exclude = [\"{folder}\"]\n"));
        let mut files =
            vec![(CONFIG_FILE, format!("{DEMO_CONFIG}{}", exclusion.unwrap_or_default()))];
        files.extend(DEMO_SUITE.map(|(path, text)| (path, text.to_owned())));
        files.extend(self.adapter.demo_adapter());
        self.write_new(&files)?;
        self.generator().plan(&Dialects)?.carry_out(false)?;
        self.say_what_is_next(Interface::Lines, false);
        Ok(())
    }

    /// Writes `config` and an adapter, and shows what the config makes of the fixtures.
    fn describe(&self, config: String, remarks: &[String]) -> Result<()> {
        refuse_part_of_a_suite(&self.folder, &Description::Own)?;
        self.write_new(&vec![(CONFIG_FILE, config)])?;
        remarks.iter().for_each(|remark| say(format!("  {remark}")));
        let suite = Suite::open(&self.folder, &Description::Own)?;
        let mut examples: BTreeMap<String, Case> = BTreeMap::new();
        let findings = Scan::whole(&suite, &Dialects, |case| {
            // One that wants an output shows the most.
            let known = examples.get(&*case.origin.kind_name).map(|it| it.steps[0].expect);
            if known.is_none_or(|it| it != Expect::Accept && case.steps[0].expect == Expect::Accept)
            {
                examples.insert(case.origin.kind_name.to_string(), case.clone());
            }
        })?;
        let line_on = |(kind, case): (&String, &Case)| {
            (kind.clone(), format!("Given {}, {}.", input_of(case), wants_of(case)))
        };
        let adapter =
            self.adapter.stub_adapter(&self.folder, &examples.iter().map(line_on).collect())?;
        let is_new = self.refuse_taken(adapter.iter().map(|(path, _)| *path)).is_ok();
        if is_new {
            self.write_new(&adapter)?;
        }
        let files = counted(findings.fixture_files().count(), "file");
        say(format!("Found {} in {files}.", counted(findings.cases(), "case")));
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
        let faults = &findings.faults.0;
        if !faults.is_empty() {
            say(format!(
                "No run is green until the config settles {}, such as:",
                counted(faults.len(), "question")
            ));
            faults
                .iter()
                .take(SHOWN_FAULTS)
                .for_each(|fault| say(format!("  {}", fault.located())));
        }
        let needs_types = self.adapter == Language::Rust && is_new;
        if needs_types && faults.is_empty() {
            self.generator().plan(&Dialects)?.carry_out(false)?;
        }
        self.say_what_is_next(suite.config.interface, needs_types && !faults.is_empty());
        Ok(())
    }

    fn generated(&self) -> Option<PathBuf> {
        Some(self.folder.join(self.adapter.folder()?).join("generated"))
    }

    fn generator(&self) -> Generator {
        let generator = Generator::suite(&self.folder);
        if let Some(out) = self.generated() { generator.out(out) } else { generator }
    }

    fn say_what_is_next(&self, interface: Interface, must_generate: bool) {
        let shown = |path: &PathBuf| shell_line(&[path.display().to_string()]);
        let (folder, (runner, entry)) = (shown(&self.folder), self.adapter.command());
        let entry = self.folder.join(entry);
        say("Next:");
        if let Some(out) = self.generated() {
            if must_generate {
                say(format!("  conformkit generate {folder} --out {}", shown(&out)));
            }
            let entry = shown(&entry);
            say(format!(
                "  cargo test --manifest-path {entry}\n  cargo build --manifest-path {entry}"
            ));
        }
        let command = shell_line(&[format!("{} {}", runner.join(" "), shown(&entry))]);
        let lines = if interface == Interface::Lines { "" } else { " --persistent" };
        say(format!("  conformkit run {folder}{lines} --impl {command}"));
    }

    fn refuse_taken<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let paths = paths.into_iter().map(|path| self.folder.join(path));
        let taken = paths.filter(|path| path.symlink_metadata().is_ok());
        let problem = |path| ErrorCode::WouldOverwrite.because("it is there already").in_file(path);
        taken.map(problem).collect::<Problems>().or(())
    }

    /// Writes all of `files`, or none if any is there already.
    fn write_new(&self, files: &Files) -> Result<()> {
        self.refuse_taken(files.iter().map(|(path, _)| *path))?;
        for (path, text) in files {
            write_atomically(&self.folder.join(path), text)?;
            say(format!("wrote {}", self.folder.join(path).display()));
        }
        Ok(())
    }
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
