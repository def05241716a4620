//! What a generation would put on disk, and telling the user of it.

use conformkit_suite::{Problems, Result};

use crate::artefacts::Artefacts;
use crate::model::UntypedField;

/// What a generation would put on disk, and what it found.
pub struct Plan {
    /// The files.
    pub artefacts: Artefacts,
    /// How the schemas and kinds differ from the lock that is on disk.
    pub drift: Problems,
    /// The fields that can hold any JSON value.
    pub untyped_fields: Vec<UntypedField>,
    /// One line that counts the schemas, types, files and cases.
    pub summary: String,
}

impl Plan {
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
        lines.push(untyped_note(&self.untyped_fields));
        lines.push(format!("Generated: {}.", self.summary));
        Ok(lines.join("\n"))
    }
}

/// How many fields hold any JSON value, and where.
fn untyped_note(fields: &[UntypedField]) -> String {
    let listed: String = fields.iter().map(|field| format!("\n  {field}")).collect();
    let (subject, end) = (
        if fields.len() == 1 { "field holds" } else { "fields hold" },
        if fields.is_empty() { '.' } else { ':' },
    );
    format!(
        "{} {subject} a `Value`, where the schema admits any JSON type{end}{listed}",
        fields.len()
    )
}
