//! A generation that is worked out but not yet written, and the report that the user gets of it.

use std::path::{Path, PathBuf};

use conformkit_suite::{Problems, Result, counted, visible};

use crate::artefacts::Artefacts;
use crate::ir::{Ir, UntypedFields};
use crate::lower::Lowered;

/// A list with more items is shown only on request.
const SHORT_LIST: usize = 5;

/// What a generation would put on disk, and what it found.
pub struct Plan {
    /// The files.
    pub artefacts: Artefacts,
    /// How the schemas and kinds differ from the lock that is on disk.
    pub drift: Problems,
    /// The files and cases that leave the manifest.
    pub losses: Vec<String>,
    /// The parts of the schemas that have no type, or no better one than `Value`.
    pub notes: Vec<Note>,
    /// One line that counts the schemas, types, files and cases.
    pub summary: String,
}

/// A sentence that counts some things, and a line for each.
pub struct Note {
    /// The sentence, without its full stop.
    pub heading: String,
    items: Vec<String>,
}

impl Note {
    /// The note on the fields that can hold any JSON value.
    fn of_untyped_fields(ir: &Ir, has_rust: bool) -> Self {
        let UntypedFields { fields, total } = ir.untyped_fields();
        let heading = format!(
            "{} of {} {} {}, where the schema admits any JSON type",
            fields.len(),
            counted(total, "field"),
            if fields.len() == 1 { "holds" } else { "hold" },
            if has_rust { "a `Value`" } else { "any value" }
        );
        let lines = fields
            .iter()
            .map(|field| visible(format!("{}  {}", field.path, field.schema).trim_end()));
        Self { heading, items: lines.collect() }
    }

    fn to_text(&self, is_verbose: bool) -> String {
        match self.items.len() {
            0 => format!("{}.", self.heading),
            count if count > SHORT_LIST && !is_verbose => {
                format!("{}; `--verbose` lists them.", self.heading)
            }
            _ => format!("{}:\n  {}", self.heading, self.items.join("\n  ")),
        }
    }
}

impl Plan {
    /// A plan to write `artefacts`, which were made from `lowered`.
    pub(crate) fn of(lowered: &Lowered, artefacts: Artefacts, has_rust: bool) -> Self {
        let ir = &lowered.ir;
        let mut notes = Vec::new();
        if !lowered.left_out.is_empty() {
            let heading =
                format!("Left out {} of the schemas", counted(lowered.left_out.len(), "part"));
            notes.push(Note { heading, items: lowered.left_out.clone() });
        }
        notes.push(Note::of_untyped_fields(ir, has_rust));

        let summary =
            format!("{}, {}", counted(ir.modules.len(), "schema"), counted(ir.types.len(), "type"));
        Self { artefacts, drift: Problems::default(), losses: Vec::new(), notes, summary }
    }

    /// Writes the files, or with `only_check` fails if any would change. Returns the report for
    /// the user, which has long lists only if `is_verbose` is set.
    pub fn carry_out(self, only_check: bool, is_verbose: bool) -> Result<String> {
        let lines = if only_check { self.check(is_verbose)? } else { self.write(is_verbose)? };
        Ok(lines.join("\n"))
    }

    fn check(self, is_verbose: bool) -> Result<Vec<String>> {
        let mut problems = self.drift;
        problems.extend(self.artefacts.check());

        let mut lines = vec![format!("Up to date: {}.", self.summary)];
        if is_verbose {
            lines.extend(self.notes.iter().map(|note| note.to_text(is_verbose)));
        }
        problems.fail_or(lines)
    }

    fn write(self, is_verbose: bool) -> Result<Vec<String>> {
        let changed = self.artefacts.write()?;
        let (written, removed): (Vec<_>, Vec<_>) =
            changed.into_iter().partition(|path| path.exists());

        let mut lines = vec![format!("Generated: {}.", self.summary)];
        lines.extend(file_lines("wrote", &written, is_verbose));
        lines.extend(file_lines("removed", &removed, is_verbose));
        lines.extend(self.notes.iter().map(|note| note.to_text(is_verbose)));
        // These are never cut short, as the files that could tell them again have been replaced.
        lines.extend(self.drift.0.iter().map(|change| change.located()));
        lines.extend(self.losses.iter().map(|loss| format!("no longer in the manifest: {loss}")));
        Ok(lines)
    }
}

/// A line for each of `paths` that says what was done to it, or one line for a long list.
fn file_lines(action: &str, paths: &[PathBuf], is_verbose: bool) -> Vec<String> {
    if paths.len() > SHORT_LIST && !is_verbose {
        let folder = common_folder(paths).display();
        return vec![format!("{action} {} files in {folder}", paths.len())];
    }
    paths.iter().map(|path| format!("{action} {}", path.display())).collect()
}

/// The deepest folder that all `paths` are in.
fn common_folder(paths: &[PathBuf]) -> &Path {
    let has_all = |folder: &&Path| {
        *folder != Path::new("") && paths.iter().all(|path| path.starts_with(folder))
    };
    paths[0].ancestors().find(has_all).unwrap_or(Path::new("."))
}
