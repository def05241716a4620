//! `conformkit list`.

use std::ops::ControlFlow;

use crate::Value;
use clap::Args;
use conformkit_suite::cases::Case;
use conformkit_suite::{Result, counted, visible};

use super::location::SelectionArgs;
use super::terminal::{complain, emit, warn};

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
        let mut lines = Vec::new();
        let take = |cases: Vec<Case>| {
            for case in &cases {
                lines.push(if self.json {
                    self.entry(case).to_string()
                } else {
                    visible(&case.id)
                });
            }
            ControlFlow::Continue(())
        };
        let selected = selection.scan(&opened.suite, |_| {}, take)?;
        // The sound cases of a broken suite are listed, as they would be run.
        if lines.is_empty() || !selected.mistakes.is_empty() {
            return Err(selected.problems());
        }
        let (open, between, close) = if self.json { ("[\n", ",\n", "\n]") } else { ("", "\n", "") };
        emit(|out| writeln!(out, "{open}{}{close}", lines.join(between)))?;
        selected.warnings.iter().for_each(warn);
        complain(counted(lines.len(), "case"));
        selected.problems().or(0)
    }

    fn entry(&self, case: &Case) -> Value {
        let mut members = vec![
            ("id", case.id.as_str().into()),
            ("file", (*case.origin.file).into()),
            ("line", (case.line as usize).into()),
            ("kind", (*case.origin.kind_name).into()),
            ("tier", (*case.origin.tier).into()),
            ("tags", case.tags.iter().cloned().collect()),
            ("skipped", case.is_skipped.into()),
        ];
        if self.requests {
            members.push(("requests", case.runs().map(|run| run.input.to_value()).collect()));
            members.push((
                "wants",
                case.steps
                    .iter()
                    .flat_map(|step| &step.wants)
                    .map(|want| Value::clone(&want.value))
                    .collect(),
            ));
        }
        Value::object(members)
    }
}
