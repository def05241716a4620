//! Reads a suite's `error-codes.json`, which registers the error codes that its cases may expect,
//! and finds the codes in a case.

use std::collections::HashSet;
use std::path::Path;

use super::manifest::text_member;
use crate::cases::Case;
use crate::config::Source;
use crate::exact::{Value, escape_token};
use crate::{Document, ErrorCode, Problem};

/// The registry's name within a suite.
pub const REGISTRY_FILE: &str = "error-codes.json";

/// The shortest prefix, and the fewest digits after it, by which text looks like a numbered code.
const MIN_PREFIX_LENGTH: usize = 2;
const MIN_DIGITS: usize = 2;

/// The error codes that a suite's cases may expect.
#[derive(Clone, Debug)]
pub struct Registry {
    /// The file's own version.
    pub version: Option<String>,
    /// The registered codes, in the order of the file.
    pub entries: Vec<Entry>,
    /// The same codes, for looking them up.
    codes: HashSet<String>,
    /// What the numbered codes start with, such as `KB-`.
    prefixes: HashSet<String>,
}

/// One registered code. Text that the file does not give is empty.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The code itself.
    pub code: String,
    /// Its `title`, or else its `name`.
    pub title: String,
    /// What the error means.
    pub description: String,
    /// What to do about the error.
    pub help: String,
    /// The reason why no case expects this code.
    pub untested: String,
    /// The entry's line in the registry.
    pub line: u32,
}

impl Registry {
    /// Reads the registry of the suite at `root`, if it has one.
    pub fn read(root: &Path) -> Result<Option<Self>, Problem> {
        let path = root.join(REGISTRY_FILE);
        if !path.exists() {
            return Ok(None);
        }
        let document = Document::read(&path)?;
        Self::from_document(&document).map(Some).map_err(|problem| problem.in_file(&path))
    }

    fn from_document(document: &Document) -> Result<Self, Problem> {
        let malformed = |message: &str| ErrorCode::MalformedRegistry.because(message);
        let Some((list_name, items)) = list_of_codes(&document.value) else {
            return Err(malformed("there is no list `codes`"));
        };

        let mut entries = Vec::new();
        let mut codes = HashSet::new();
        for (index, item) in items.iter().enumerate() {
            let line = document.line_of(&format!("/{}/{index}", escape_token(list_name)));
            let Some(code) = text_member(item, "code") else {
                return Err(malformed("an entry has no `code`").on_line(line));
            };
            if !codes.insert(code.clone()) {
                return Err(malformed(&format!("{code} is registered twice")).on_line(line));
            }
            entries.push(Entry {
                code,
                title: text_member(item, "title")
                    .or_else(|| text_member(item, "name"))
                    .unwrap_or_default(),
                description: text_member(item, "description").unwrap_or_default(),
                help: text_member(item, "help").unwrap_or_default(),
                untested: text_member(item, "untested").unwrap_or_default(),
                line,
            });
        }

        let prefixes =
            codes.iter().filter_map(|code| numbered_prefix(code)).map(str::to_owned).collect();
        Ok(Self { version: text_member(&document.value, "version"), entries, codes, prefixes })
    }

    /// The codes that `case` expects, registered or not.
    pub fn codes_of<'a>(&self, case: &'a Case) -> Vec<&'a str> {
        let mut codes = Vec::new();
        for want in case.steps.iter().flat_map(|step| &step.wants) {
            // The check compares a whole error or diagnostic, or the `code` of one.
            let is_place_for_code = want.check.from != Source::Output
                && want.check.got.tokens().last().is_none_or(|last| last == "code");
            self.collect_codes(&want.value, is_place_for_code, &mut codes);
        }
        for (_, field) in case.fields.iter() {
            self.collect_codes(field, false, &mut codes);
        }
        codes
    }

    /// A problem for each code that `case` expects, and that is not registered.
    pub(super) fn unregistered(&self, case: &Case) -> Vec<Problem> {
        self.codes_of(case)
            .into_iter()
            .filter(|code| !self.codes.contains(*code))
            .map(|code| {
                ErrorCode::UnregisteredCode.because(format!("{code} is not in {REGISTRY_FILE}"))
            })
            .collect()
    }

    /// Adds each string in `value` that is a code to `codes`. Where `is_place_for_code`, any string
    /// is one. Elsewhere a string must be registered, or be spelt like the registered codes.
    fn collect_codes<'a>(
        &self,
        value: &'a Value,
        is_place_for_code: bool,
        codes: &mut Vec<&'a str>,
    ) {
        match value {
            Value::String(text) if is_place_for_code || self.looks_like_a_code(text) => {
                codes.push(text)
            }
            Value::Array(items) => {
                for item in items {
                    self.collect_codes(item, is_place_for_code, codes);
                }
            }
            Value::Object(members) => {
                for (name, member) in members {
                    self.collect_codes(member, is_place_for_code && name == "code", codes);
                }
            }
            _ => {}
        }
    }

    fn looks_like_a_code(&self, text: &str) -> bool {
        self.codes.contains(text)
            || numbered_prefix(text).is_some_and(|prefix| self.prefixes.contains(prefix))
    }
}

/// The name and the items of the list that has the codes. It is the list `codes`, or else the only
/// list in the file, as some suites call it `errors` or `cases`.
fn list_of_codes(registry: &Value) -> Option<(&String, &[Value])> {
    let members = registry.as_object()?.iter();
    let lists: Vec<_> =
        members.filter_map(|(name, value)| Some((name, value.as_array()?))).collect();
    match lists[..] {
        [only] => Some(only),
        _ => lists.into_iter().find(|(name, _)| *name == "codes"),
    }
}

/// What comes before the number that `code` ends in: `KB-` for `KB-0001`.
fn numbered_prefix(code: &str) -> Option<&str> {
    let prefix = code.trim_end_matches(|character: char| character.is_ascii_digit());
    let digits = code.len() - prefix.len();
    (prefix.len() >= MIN_PREFIX_LENGTH && digits >= MIN_DIGITS).then_some(prefix)
}
