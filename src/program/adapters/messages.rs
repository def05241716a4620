//! The `--errors` file, which says what the messages of one implementation's rejections must
//! contain. It serves the same end as toml-test's `-errors`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use conformkit_suite::cases::{Case, Expect, Want};
use conformkit_suite::config::{Check, Compare, Source, parse_toml};
use conformkit_suite::exact::FromValue;
use conformkit_suite::{Document, Held, Pointer, files, visible};

use crate::{ErrorCode, Map, Problem, Value};

/// For some cases that must be rejected, text that the error's message must contain.
#[derive(Debug)]
pub struct Messages {
    file: PathBuf,
    by_name: BTreeMap<String, Entry>,
    /// The check that looks for a text in the error's `message`.
    check: Arc<Check>,
}

#[derive(Debug)]
struct Entry {
    text: String,
    /// Whether the scan has met a case of this name.
    is_seen: AtomicBool,
}

/// Reads a table of names and texts, as JSON if `file` is named so and otherwise as TOML.
fn read_table(file: &Path) -> Result<Map<String, String>, Problem> {
    let text = files::read_text(file)?;
    let is_json = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    let table: Value = if is_json {
        Document::parse(&text, false)?.value
    } else {
        parse_toml(&text, ErrorCode::UnusableCall)?
    };

    Map::from_value(&table).map_err(|error| {
        ErrorCode::UnusableCall.because(format!("it gives a text for each quoted name; {error}"))
    })
}

impl Messages {
    /// Reads the messages in `file`.
    pub fn read(file: &Path) -> Result<Self, Problem> {
        let table = read_table(file).map_err(|problem| {
            Problem { code: ErrorCode::UnusableCall, ..problem }.in_file(file)
        })?;
        let entries = table
            .into_iter()
            .map(|(name, text)| (name, Entry { text, is_seen: AtomicBool::new(false) }));

        let check = Check {
            from: Source::Error,
            got: Pointer::of(["message"]),
            compare: Compare::Substring,
            ..Check::default()
        };
        Ok(Self { file: file.to_owned(), by_name: entries.collect(), check: Arc::new(check) })
    }

    /// The entries that name `case`, if it must be rejected. A name is the case's id, with or
    /// without its first folders. For a file that is one case, the extension may be left out too.
    fn entries_for(&self, case: &Case) -> Vec<&Entry> {
        let mut entries = Vec::new();
        if case.steps[0].expect != Expect::Reject {
            return entries;
        }

        let file = &*case.origin.file;
        let stem = match case.id.rsplit_once('.') {
            Some((stem, _extension)) if case.id == file => Some(stem),
            _ => None,
        };

        let after_each_folder = file.match_indices('/').map(|(slash, _)| slash + 1);
        for start in after_each_folder.chain([0]) {
            for full_name in std::iter::once(case.id.as_str()).chain(stem) {
                entries.extend(full_name.get(start..).and_then(|name| self.by_name.get(name)));
            }
        }
        entries
    }

    /// Notes that the suite has `case`, whether or not the case is selected.
    pub(super) fn mark_seen(&self, case: &Case) {
        for entry in self.entries_for(case) {
            entry.is_seen.store(true, Ordering::Relaxed);
        }
    }

    /// Makes `case` want the texts that are listed for it.
    pub(super) fn add_wants_to(&self, case: &mut Case) {
        for entry in self.entries_for(case) {
            let value = Held::Own(entry.text.as_str().into());
            case.steps[0].wants.push(Want { check: Arc::clone(&self.check), value });
        }
    }

    /// A problem for each name that no case was seen for.
    pub(super) fn unmatched(&self) -> impl Iterator<Item = Problem> {
        let unseen =
            self.by_name.iter().filter(|(_, entry)| !entry.is_seen.load(Ordering::Relaxed));
        unseen.map(|(name, _)| {
            let message = format!("{} is no case that must be rejected", visible(name));
            ErrorCode::NothingSelected.because(message).in_file(&self.file)
        })
    }
}
