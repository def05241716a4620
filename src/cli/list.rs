//! `conformkit list` and `conformkit preset`.

use clap::Args;
use conformkit::Value;
use conformkit::procedure::Procedures;
use conformkit::run::Census;
use conformkit::suite::cases::Case;
use conformkit::suite::{Result, counted, presets, visible};

use crate::location::SelectionArgs;
use crate::terminal::{complain, emit, warn};

/// List the cases of a suite
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit list
  conformkit list ../toml-test --preset toml --grep datetime
  conformkit list --json --requests --id 'render/if.json::else-branch'")]
pub struct List {
    #[command(flatten)]
    selection: SelectionArgs,
    /// Print an array of objects with `id`, `file`, `line`, `kind`, `tier`, `tags` and `skipped`
    #[arg(long)]
    json: bool,
    /// Add `requests`, the inputs that an adapter gets, and `wants`, what is expected
    #[arg(long, requires = "json")]
    requests: bool,
}

impl List {
    pub fn execute(self) -> Result<u8> {
        let (opened, selection) = self.selection.open()?;
        let suite = &opened.suite;
        let (procedures, mut census) = (Procedures::of(suite)?, Census::new(suite, &selection));
        let cases = suite.files.iter().flat_map(|file| census.take(file, &procedures));
        let lines: Vec<String> = cases
            .map(|case| if self.json { self.entry(&case).to_string() } else { visible(&case.id) })
            .collect();
        census.conclude()?;
        let (open, between, close) = if self.json { ("[\n", ",\n", "\n]") } else { ("", "\n", "") };
        emit(|out| writeln!(out, "{open}{}{close}", lines.join(between)))?;
        suite.planned_files().iter().for_each(warn);
        complain(counted(lines.len(), "case"));
        Ok(0)
    }

    fn entry(&self, case: &Case) -> Value {
        let mut members = vec![
            ("id", case.id.as_str().into()),
            ("file", (*case.origin.file).into()),
            ("line", (case.line as usize).into()),
            ("kind", (*case.origin.kind).into()),
            ("tier", (*case.origin.tier).into()),
            ("tags", case.tags.iter().cloned().collect()),
            ("skipped", case.is_skipped.into()),
        ];
        if self.requests {
            members.push(("requests", case.runs().map(|run| run.input.into_owned()).collect()));
            members.push((
                "wants",
                case.steps
                    .iter()
                    .flat_map(|step| &step.wants)
                    .map(|want| want.value.clone())
                    .collect(),
            ));
        }
        Value::object(members)
    }
}

/// Print a built-in config, to read or to edit; with no name, list them
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit preset
  conformkit preset liquid > liquid.toml")]
pub struct Preset {
    name: Option<String>,
}

impl Preset {
    pub fn execute(self) -> Result<u8> {
        let names = || presets::ALL.iter().map(|(name, _)| format!("{name}\n")).collect::<String>();
        let text = self
            .name
            .map_or_else(|| Ok(names()), |name| presets::text(&name).map(str::to_owned))?;
        emit(|out| out.write_all(text.as_bytes()))?;
        Ok(0)
    }
}
