//! `conformkit list`, which lists the selected cases.

use std::io::{self, BufWriter, Seek, Write};
use std::ops::ControlFlow;

use crate::{ErrorCode, Value};
use clap::Args;
use conformkit_suite::cases::Case;
use conformkit_suite::{Result, counted, odd, visible};

use super::location::SelectionArgs;
use super::terminal::{complain, emit, warn};

const MAX_BYTES_IN_MEMORY: usize = 32 << 20;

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
        let (open, between, close) = if self.json { ("[\n", ",\n", "\n]") } else { ("", "\n", "") };
        // Nothing is printed until the selection is known to be right, and requests can be large.
        let mut lines = BufWriter::new(tempfile::spooled_tempfile(MAX_BYTES_IN_MEMORY));
        let (mut count, mut written) = (0, Ok(()));
        let take = |cases: Vec<Case>| {
            written = cases.iter().try_for_each(|case| {
                let line = if self.json {
                    odd::as_written(&self.entry(case).to_string()).into_owned()
                } else {
                    visible(&case.id)
                };
                count += 1;
                write!(lines, "{}{line}", if count == 1 { open } else { between })
            });
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let selected = selection.scan(&opened.suite, |_| {}, take)?;
        (written.and_then(|()| lines.rewind()))
            .map_err(|error| ErrorCode::CannotWrite.because(error).in_file(std::env::temp_dir()))?;
        // The sound cases of a broken suite are listed, as they would be run.
        if count == 0 || !selected.mistakes.is_empty() {
            return Err(selected.problems());
        }
        emit(|out| io::copy(lines.get_mut(), out).and_then(|_| writeln!(out, "{close}")))?;
        selected.warnings.iter().for_each(warn);
        complain(counted(count, "case"));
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
                    .filter(|want| !want.check.is_implied)
                    .map(|want| Value::clone(&want.value))
                    .collect(),
            ));
        }
        Value::object(members)
    }
}
