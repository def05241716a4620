//! `conformkit check`, `pack`, `explain` and `schema`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use conformkit::ErrorCode;
use conformkit::archive::{self, OpenSuite};
use conformkit::check::{self, Strategy};
use conformkit::report::percent;
use conformkit::run::Census;
use conformkit::suite::config::Config;
use conformkit::suite::registry::Registry;
use conformkit::suite::{Description, Result, Suite, counted, visible};

use crate::DescriptionArgs;
use crate::location::{files_of, spare};
use crate::terminal::{BAD, GOOD, complain, emit, say};

/// Report everything that is wrong with a suite
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit check
  conformkit check ../golden-liquid --preset liquid
  conformkit check suite-1.2.0.zip")]
pub struct Check {
    /// The suite's folder or ZIP
    #[arg(default_value = "conformance")]
    suite: PathBuf,
    #[command(flatten)]
    described: DescriptionArgs,
}

impl Check {
    pub fn execute(self) -> Result<u8> {
        let findings = check::check(
            &OpenSuite::open(&self.suite, &self.described.description(), None)?.suite,
        )?;
        let count = findings.problems.0.len();
        if count > 0 {
            complain(&findings.problems);
        }
        say("Cases that an implementation would pass by doing nothing");
        for (strategy, passed) in Strategy::ALL.iter().zip(findings.do_nothing) {
            say(format!(
                "  {:<13}  {passed} of {} ({})",
                strategy.name(),
                findings.cases,
                percent(passed, findings.cases)
            ));
        }
        let verdict = if count == 0 {
            format!("{GOOD}ok{GOOD:#}")
        } else {
            format!("{BAD}{}{BAD:#}", counted(count, "problem"))
        };
        say(format!(
            "{verdict}: {} in {}",
            counted(findings.cases, "case"),
            counted(findings.files, "file")
        ));
        Ok(findings.problems.exit_status())
    }
}

/// Write a suite as a ZIP with checksums, the same bytes every time
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit pack --out suite-1.2.0.zip
  conformkit pack --out suite-1.3.0.zip --since suite-1.2.0.zip")]
pub struct Pack {
    /// The suite's folder
    #[arg(default_value = "conformance")]
    suite: PathBuf,
    #[command(flatten)]
    described: DescriptionArgs,
    /// The ZIP to write
    #[arg(long, value_name = "FILE.zip", required_unless_present = "since")]
    out: Option<PathBuf>,
    /// Print the cases added, removed and changed since this release, as a draft for the changelog
    #[arg(long, value_name = "OLD")]
    since: Option<PathBuf>,
}

/// The suite's version, and each case's fingerprint by id.
fn fingerprints(suite: &Suite) -> Result<(String, BTreeMap<String, String>)> {
    let mut cases = BTreeMap::new();
    let census =
        Census::of_all(suite, &mut |case| drop(cases.insert(case.id.clone(), case.fingerprint())))?;
    Ok((suite.inventory(&census.read)?.version, cases))
}

fn changelog_draft(old: &Suite, new: &Suite) -> Result<String> {
    let ((old_version, old), (version, new)) = (fingerprints(old)?, fingerprints(new)?);
    let sections: [(&str, Vec<&String>); 3] = [
        ("Added", new.keys().filter(|id| !old.contains_key(*id)).collect()),
        ("Removed", old.keys().filter(|id| !new.contains_key(*id)).collect()),
        (
            "Changed",
            new.keys()
                .filter(|id| old.get(*id).is_some_and(|before| *before != new[*id]))
                .collect(),
        ),
    ];
    let mut draft = format!("## {}\n", visible(&version));
    for (heading, ids) in sections.iter().filter(|(_, ids)| !ids.is_empty()) {
        draft += &format!("\n### {heading}\n\n");
        draft.extend(
            ids.iter().map(|id| format!("- {}\n", conformkit::report::views::markdown_text(id))),
        );
    }
    if old == new {
        draft += "\nNo case was added, removed or changed.\n";
    } else if old_version == version {
        complain(format!("The cases changed, and the version is still {}.", visible(&version)));
    }
    Ok(draft)
}

impl Pack {
    pub fn execute(self) -> Result<u8> {
        let description = self.described.description();
        let suite = Suite::open(&self.suite, &description)?;
        if let Some(since) = &self.since {
            // An archive carries its own config.
            let old = OpenSuite::open(
                since,
                if archive::is_archive(since) { &Description::Own } else { &description },
                None,
            )?;
            say(changelog_draft(&old.suite, &suite)?);
        }
        if let Some(out) = &self.out {
            spare(files_of(&suite)?, out)?;
            let packed = archive::pack(&suite, out)?;
            let has_changelog =
                packed.entries.iter().any(|name| name.to_uppercase().starts_with("CHANGELOG"));
            let remark = if has_changelog { "" } else { "; the suite has no CHANGELOG.md" };
            complain(format!(
                "wrote {}: {} {}, {} files{remark}",
                out.display(),
                visible(suite.name()),
                visible(&packed.version),
                packed.entries.len()
            ));
        }
        Ok(0)
    }
}

/// Print the registry's entry for an error code, conformkit's own or a suite's
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit explain CK-1020
  conformkit explain TB-0001 examples/templates/conformance")]
pub struct Explain {
    code: String,
    /// The suite whose error-codes.json to look in
    #[arg(default_value = "conformance")]
    suite: PathBuf,
}

impl Explain {
    pub fn execute(self) -> Result<u8> {
        let texts = if let Some(code) = ErrorCode::from_code(&self.code.to_uppercase()) {
            [code.code(), code.title(), code.description(), code.help()].map(str::to_owned)
        } else {
            let entry = Registry::read(&self.suite)?
                .into_iter()
                .flat_map(|registry| registry.entries)
                .find(|entry| entry.code == self.code);
            let entry = entry.ok_or_else(|| {
                ErrorCode::UnusableCall.because(format!(
                    "{} is not a code of conformkit, or of the suite in {}",
                    self.code,
                    self.suite.display()
                ))
            })?;
            [entry.code, entry.title, entry.description, entry.help]
        };
        let [code, title, description, help] = texts.map(|text| visible(&text));
        say(format!("{code}: {title}\n\n{description}\n{help}").trim_end());
        Ok(0)
    }
}

macro_rules! schemas {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../schema/", $name, ".schema.json")))),*] };
}

const SCHEMAS: [(&str, &str); 9] = schemas!(
    "answer",
    "baseline",
    "error-codes",
    "fixture",
    "hello",
    "manifest",
    "reply",
    "report",
    "request"
);

/// Print the JSON Schema of one of conformkit's formats
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit schema report
  conformkit schema config > conformkit.schema.json")]
pub struct Schema {
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(SCHEMAS.iter().map(|(name, _)| *name).chain(["config"])))]
    format: String,
}

impl Schema {
    pub fn execute(self) -> Result<u8> {
        let text = SCHEMAS.iter().find(|(name, _)| *name == self.format).map_or_else(
            || format!("{:#}\n", Config::json_schema()),
            |(_, text)| (*text).to_owned(),
        );
        emit(|out| out.write_all(text.as_bytes()))?;
        Ok(0)
    }
}
