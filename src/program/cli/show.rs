//! `conformkit show`, which shows what becomes of each value in a fixture file.

use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use clap::Args;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::exact::escape_token;
use conformkit_suite::fates::Fate;
use conformkit_suite::scan::{Explanation, FixtureFile, Part};
use conformkit_suite::{Result, counted, odd, sample, visible};

use super::location::{DescriptionArgs, config_folder_for, root_around, within_suite};
use super::terminal::{BAD, emit, say};
use crate::program::tools::archive::OpenSuite;
use crate::{ErrorCode, Value};
use conformkit_harness::dialects::Dialects;

const FATES: [Fate; 6] =
    [Fate::Sent, Fate::Compared, Fate::Steers, Fate::Label, Fate::Aside, Fate::Unused];
/// A list or an object with one fate stands on one row, if it has no more values than this.
const VALUES_IN_A_ROW: usize = 12;
const ROW_CHARACTERS: usize = 60;

/// Show what becomes of each value in a fixture file
#[derive(Args)]
#[command(after_help = "\
Fates:
  sent      the implementation gets it
  compared  an answer is compared with it
  steers    it decides how its case is run, judged or sorted
  label     it is a name or a remark
  aside     it is knowingly ignored
  unused    nothing claims it, so the suite is broken

Examples:
  conformkit show conformance/divide/basic.json
  conformkit show ../golden-liquid/tests/tags/if.json --preset liquid --json")]
pub struct Show {
    /// The fixture file, named from here or from within the suite
    file: PathBuf,
    /// The suite's folder or ZIP, if it is not to be found from the file
    #[arg(long, value_name = "DIR")]
    suite: Option<PathBuf>,
    #[command(flatten)]
    description_args: DescriptionArgs,
    /// Print `values`, with `pointer`, `line`, `fate` and `key` for each scalar and each empty list or object
    #[arg(long)]
    json: bool,
}

impl Show {
    pub fn execute(self) -> Result<u8> {
        let description = self.description_args.description();
        let paths = std::slice::from_ref(&self.file);
        let root = match self.suite.clone().or_else(|| config_folder_for(paths, &description)) {
            Some(root) => root,
            None if self.file.exists() => root_around(paths, &description)?,
            None => self.description_args.suite_or_default(None),
        };
        let opened = OpenSuite::open(&root, &description, None)?;
        let suite = &opened.suite;
        let explanation = suite.explain(self.fixture_file(suite)?, &Dialects);

        if self.json {
            emit(|out| writeln!(out, "{}", as_json(&explanation)))?;
        } else if !explanation.documents.is_empty() {
            say(as_table(&explanation));
        }
        explanation.problems.fail_or(0)
    }

    fn fixture_file<'a>(&self, suite: &'a ValidatedSuite) -> Result<&'a FixtureFile> {
        let path = within_suite(&suite.root, &self.file)?;
        let is_its_sidecar = |file: &&FixtureFile| {
            suite.kinds_of(file).any(|kind| kind.sidecar_of(&file.path).as_ref() == Some(&path))
        };
        let found = suite.file(&path).or_else(|| suite.files.iter().find(is_its_sidecar));
        found.ok_or_else(|| {
            let message = format!(
                "it is no fixture file: the `files` of {} do not reach it, or `exclude` leaves it out",
                suite.config.file.display()
            );
            ErrorCode::NothingSelected.because(message).in_file(&self.file).into()
        })
    }
}

/// Shows `visit` each scalar and each empty list or object in `part`, which is at `pointer`.
fn for_each_leaf(part: Part<'_>, pointer: &str, visit: &mut dyn FnMut(&str, Part<'_>)) {
    let mut children = part.children().peekable();
    if children.peek().is_none() {
        visit(pointer, part);
    }
    for (token, child) in children {
        let name = odd::repeated(&token).unwrap_or(&token);
        for_each_leaf(child, &format!("{pointer}/{}", escape_token(name)), visit);
    }
}

fn as_json(explanation: &Explanation) -> String {
    let mut entries = Vec::new();
    for document in &explanation.documents {
        for_each_leaf(document.root(), "", &mut |pointer, leaf| {
            let (fate, key) = leaf.fate().unwrap_or((Fate::Unused, ""));
            let entry = Value::object([
                ("pointer", pointer.into()),
                ("line", (leaf.line() as usize).into()),
                ("fate", fate.as_str().into()),
                ("key", if key.is_empty() { Value::Null } else { key.into() }),
            ]);
            entries.push(format!("\n{}", odd::as_written(&entry.to_string())));
        });
    }
    format!("{{\"values\": [{}\n]}}", entries.join(","))
}

fn as_table(explanation: &Explanation) -> String {
    let mut rows = vec![format!("{:>5}  {:8}  {:12}  value", "line", "fate", "given by")];
    let mut counts = [0; FATES.len()];
    for document in &explanation.documents {
        let root = document.root();
        if root.children().next().is_none() {
            add_rows("", root, 0, &mut rows);
        }
        root.children().for_each(|(name, child)| add_rows(&name, child, 0, &mut rows));
        for_each_leaf(root, "", &mut |_, leaf| {
            let position =
                FATES.iter().position(|fate| leaf.fate().is_some_and(|(own, _)| own == *fate));
            counts[position.unwrap_or_default()] += 1;
        });
    }

    let present = FATES.iter().zip(counts).filter(|(_, count)| *count > 0);
    let by_fate: Vec<String> =
        present.map(|(fate, count)| format!("{count} {}", fate.as_str())).collect();
    rows.push(format!("{}: {}", counted(counts.iter().sum(), "value"), by_fate.join(", ")));
    rows.join("\n")
}

/// Adds a row for `part`, which is called `name`, and rows for its children unless they fit in it.
fn add_rows(name: &str, part: Part<'_>, depth: usize, rows: &mut Vec<String>) {
    let name = odd::repeated(name).unwrap_or(name);
    let heading = format!("{}{}:", "  ".repeat(depth), visible(name));
    let line = part.line();
    if let Some((fate, key)) = fits_in_a_row(part).then(|| part.fate()).flatten() {
        let style = style_of(fate);
        let value = visible(&sample(part.value));
        // The mark makes these easy to find without colour.
        let key = if fate == Fate::Unused { "<<<<<<<<" } else { key };
        rows.push(format!(
            "{line:>5}  {style}{:8}  {key:12}  {heading} {value}{style:#}",
            fate.as_str()
        ));
        return;
    }
    rows.push(format!("{line:>5}  {:22}  {heading}", ""));
    for (name, child) in part.children() {
        add_rows(&name, child, depth + 1, rows);
    }
}

fn fits_in_a_row(part: Part<'_>) -> bool {
    part.size() == 1
        || part.size() <= VALUES_IN_A_ROW
            && part.value.to_string().chars().count() <= ROW_CHARACTERS
}

fn style_of(fate: Fate) -> Style {
    match fate {
        Fate::Sent => AnsiColor::Cyan.on_default(),
        Fate::Compared => AnsiColor::Green.on_default(),
        Fate::Steers => AnsiColor::Magenta.on_default(),
        Fate::Label => Style::new(),
        Fate::Aside => Style::new().dimmed(),
        Fate::Unused => BAD,
    }
}
