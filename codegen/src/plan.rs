//! What a generation would put on disk, and telling the user of it.

use std::path::{Path, PathBuf};

use conformkit_suite::{Problems, Result, counted, visible};

use crate::artefacts::Artefacts;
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
    /// What has no type, or no better one than `Value`.
    pub notes: Vec<List>,
    /// One line that counts the schemas, types, files and cases.
    pub summary: String,
}

/// A sentence that counts some things, and a line for each.
pub struct List {
    /// The sentence, without its end.
    pub heading: String,
    items: Vec<String>,
}

impl List {
    fn told(&self, is_verbose: bool) -> String {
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
        let crate::ir::UntypedFields { fields: untyped, total: fields } = ir.untyped_fields();
        let mut notes = Vec::new();
        if !lowered.left_out.is_empty() {
            let heading =
                format!("Left out {} of the schemas", counted(lowered.left_out.len(), "part"));
            notes.push(List { heading, items: lowered.left_out.clone() });
        }
        let heading = format!(
            "{} of {} {} {}, where the schema admits any JSON type",
            untyped.len(),
            counted(fields, "field"),
            if untyped.len() == 1 { "holds" } else { "hold" },
            if has_rust { "a `Value`" } else { "any value" }
        );
        let lines = untyped
            .iter()
            .map(|field| visible(format!("{}  {}", field.path, field.schema).trim_end()));
        notes.push(List { heading, items: lines.collect() });
        let summary =
            format!("{}, {}", counted(ir.modules.len(), "schema"), counted(ir.types.len(), "type"));
        Self { artefacts, drift: Problems::default(), losses: Vec::new(), notes, summary }
    }

    /// Writes the files, or with `only_check` fails if any would change. Returns what to tell the
    /// user, which has long lists only if it `is_verbose`.
    pub fn carry_out(self, only_check: bool, is_verbose: bool) -> Result<String> {
        let notes = self.notes.iter().map(|note| note.told(is_verbose));
        if only_check {
            let problems: Problems = self.drift.into_iter().chain(self.artefacts.check()).collect();
            let lines = [format!("Up to date: {}.", self.summary)]
                .into_iter()
                .chain(notes.filter(|_| is_verbose));
            return problems.or(Vec::from_iter(lines).join("\n"));
        }
        let mut lines = vec![format!("Generated: {}.", self.summary)];
        let (written, removed): (Vec<_>, _) =
            self.artefacts.write()?.into_iter().partition(|path| path.exists());
        for (action, paths) in [("wrote", written), ("removed", removed)] {
            if paths.len() > SHORT_LIST && !is_verbose {
                lines.push(format!(
                    "{action} {} files in {}",
                    paths.len(),
                    folder_around(&paths).display()
                ));
            } else {
                lines.extend(paths.iter().map(|path| format!("{action} {}", path.display())));
            }
        }
        lines.extend(notes);
        // These are never cut short, as the files that could tell them again have been replaced.
        lines.extend(self.drift.0.iter().map(|change| change.located()));
        lines.extend(self.losses.iter().map(|loss| format!("no longer in the manifest: {loss}")));
        Ok(lines.join("\n"))
    }
}

/// The deepest folder that all `paths` are in.
fn folder_around(paths: &[PathBuf]) -> &Path {
    let has_all =
        |folder: &&Path| *folder != Path::new("") && paths.iter().all(|it| it.starts_with(folder));
    paths[0].ancestors().find(has_all).unwrap_or(Path::new("."))
}
