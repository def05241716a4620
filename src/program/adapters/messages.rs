//! The wording that one implementation wants of its own rejections, as toml-test's `-errors` has it.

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
    /// Each with whether a case has been seen for it.
    texts: BTreeMap<String, (String, AtomicBool)>,
    check: Arc<Check>,
}

impl Messages {
    /// Reads a table of texts, in JSON if `file` is named so and otherwise in TOML.
    pub fn read(file: &Path) -> Result<Self, Problem> {
        let read = || {
            let text = files::read_text(file)?;
            let table: Value =
                match file.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")) {
                    true => Document::parse(&text, false)?.value,
                    false => parse_toml(&text, ErrorCode::UnusableCall)?,
                };
            Map::<String, String>::from_value(&table).map_err(|error| {
                ErrorCode::UnusableCall
                    .because(format!("it gives a text for each quoted name; {error}"))
            })
        };
        let texts = read().map_err(|problem| {
            Problem { code: ErrorCode::UnusableCall, ..problem }.in_file(file)
        })?;
        let (got, compare) = (Pointer::of(["message"]), Compare::Substring);
        Ok(Self {
            file: file.to_owned(),
            texts: texts.into_iter().map(|(name, text)| (name, (text, false.into()))).collect(),
            check: Arc::new(Check { from: Source::Error, got, compare, ..Check::default() }),
        })
    }

    /// A case is named by its id, with or without its first folders and its extension.
    fn of<'a>(&'a self, case: &'a Case) -> impl Iterator<Item = &'a (String, AtomicBool)> {
        let (id, file) = (case.id.as_str(), &*case.origin.file);
        let stem = id.rsplit_once('.').map(|(stem, _)| stem).filter(|_| id == file);
        let starts = file.match_indices('/').map(|(at, _)| at + 1).chain([0]);
        let names = starts.flat_map(move |start| [Some(id), stem].map(|name| name?.get(start..)));
        let must_be_rejected = case.steps[0].expect == Expect::Reject;
        must_be_rejected
            .then(|| names.filter_map(|name| self.texts.get(name?)))
            .into_iter()
            .flatten()
    }

    /// Notes that the suite has `case`.
    pub(super) fn see(&self, case: &Case) {
        for (_, is_seen) in self.of(case) {
            is_seen.store(true, Ordering::Relaxed);
        }
    }

    /// Adds to `case` what is wanted of its message.
    pub(super) fn add_to(&self, case: &mut Case) {
        let wants = Vec::from_iter(self.of(case).map(|(text, _)| Want {
            check: Arc::clone(&self.check),
            value: Held::Own(text.as_str().into()),
        }));
        case.steps[0].wants.extend(wants);
    }

    /// A problem for each name that no case was seen for.
    pub(super) fn unmatched(&self) -> impl Iterator<Item = Problem> {
        let unseen = self.texts.iter().filter(|(_, (_, is_seen))| !is_seen.load(Ordering::Relaxed));
        unseen.map(|(name, _)| {
            let message = format!("{} is no case that must be rejected", visible(name));
            ErrorCode::NothingSelected.because(message).in_file(&self.file)
        })
    }
}
