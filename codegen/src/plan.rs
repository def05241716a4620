//! What a generation would put on disk, and telling the user of it.

use conformkit_suite::{Problems, Result, counted};

use crate::artefacts::Artefacts;
use crate::lower::Lowered;

/// What a generation would put on disk, and what it found.
pub struct Plan {
    /// The files.
    pub artefacts: Artefacts,
    /// How the schemas and kinds differ from the lock that is on disk.
    pub drift: Problems,
    /// Lines on what has no type, or no better one than `Value`.
    pub notes: Vec<String>,
    /// One line that counts the schemas, types, files and cases.
    pub summary: String,
}

impl Plan {
    /// A plan to write `artefacts`, which were made from `lowered`.
    pub(crate) fn of(lowered: &Lowered, artefacts: Artefacts, has_rust: bool) -> Self {
        let (ir, (untyped, fields)) = (&lowered.ir, lowered.ir.untyped_fields());
        let mut notes = lowered.left_out.clone();
        let (verb, end) = (
            if untyped.len() == 1 { "holds" } else { "hold" },
            if untyped.is_empty() { '.' } else { ':' },
        );
        notes.push(format!(
            "{} of {} {verb} {}, where the schema admits any JSON type{end}",
            untyped.len(),
            counted(fields, "field"),
            if has_rust { "a `Value`" } else { "any value" }
        ));
        notes.extend(untyped.iter().map(|field| {
            conformkit_suite::visible(&format!("  {}  {}", field.path, field.schema))
                .trim_end()
                .to_owned()
        }));
        let summary =
            format!("{}, {}", counted(ir.modules.len(), "schema"), counted(ir.types.len(), "type"));
        Self { artefacts, drift: Problems::default(), notes, summary }
    }

    /// Writes the files, or with `only_check` fails if any would change. Returns what to tell the user.
    pub fn carry_out(self, only_check: bool) -> Result<String> {
        if only_check {
            let problems: Problems = self.drift.into_iter().chain(self.artefacts.check()).collect();
            return problems.or(format!("Up to date: {}.", self.summary));
        }
        let mut lines: Vec<String> = self.drift.0.iter().map(|change| change.located()).collect();
        for path in self.artefacts.write()? {
            let action = if path.exists() { "wrote" } else { "removed" };
            lines.push(format!("{action} {}", path.display()));
        }
        lines.extend(self.notes);
        lines.push(format!("Generated: {}.", self.summary));
        Ok(lines.join("\n"))
    }
}
