//! `conformkit list`, which lists the selected cases.

use std::io::{self, BufWriter, Seek, Write};
use std::ops::ControlFlow;

use clap::Args;
use conformkit_suite::cases::Case;
use conformkit_suite::{Result, counted, odd, visible};

use super::location::SelectionArgs;
use super::terminal::{complain, emit, warn};
use crate::{ErrorCode, Value};

/// A longer listing waits in a temporary file.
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

        // A mistake in the selection shows only when the scan ends, so the listing is held back
        // until then.
        let mut listing = BufWriter::new(tempfile::spooled_tempfile(MAX_BYTES_IN_MEMORY));
        let mut count = 0;
        let mut write_result = Ok(());
        let write_cases = |cases: Vec<Case>| {
            write_result = cases.iter().try_for_each(|case| {
                let separator = if count == 0 { open } else { between };
                count += 1;
                write!(listing, "{separator}{}", self.line(case))
            });
            if write_result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let selected = selection.scan(&opened.suite, |_| {}, write_cases)?;
        write_result
            .and_then(|()| listing.rewind())
            .map_err(|error| ErrorCode::CannotWrite.because(error).in_file(std::env::temp_dir()))?;

        if count == 0 || !selected.mistakes.is_empty() {
            return Err(selected.problems());
        }

        // The sound cases of a broken suite would be run, so they are listed before its problems.
        emit(|out| {
            io::copy(listing.get_mut(), out)?;
            writeln!(out, "{close}")
        })?;
        selected.warnings.iter().for_each(warn);
        complain(counted(count, "case"));
        selected.problems().fail_or(0)
    }

    fn line(&self, case: &Case) -> String {
        if self.json {
            odd::as_written(&self.json_entry(case).to_string()).into_owned()
        } else {
            visible(&case.id)
        }
    }

    fn json_entry(&self, case: &Case) -> Value {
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
            members.push(("wants", stated_wants(case)));
        }
        Value::object(members)
    }
}

/// A list of the expected values that `case` states, over all its steps.
fn stated_wants(case: &Case) -> Value {
    let wants = case.steps.iter().flat_map(|step| &step.wants);
    wants.filter(|want| !want.check.is_implied).map(|want| Value::clone(&want.value)).collect()
}
