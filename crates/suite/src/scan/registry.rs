//! A suite's `error-codes.json`.

use std::collections::HashSet;
use std::path::Path;

use crate::cases::Case;
use crate::config::Source;
use crate::exact::{Value, escape_token};
use crate::{Document, ErrorCode, Problem};

/// The registry's name within a suite.
pub const REGISTRY_FILE: &str = "error-codes.json";

/// The error codes that a suite's cases may expect.
#[derive(Clone, Debug)]
pub struct Registry {
    /// The file's own version.
    pub version: Option<String>,
    /// In the order of the file.
    pub entries: Vec<Entry>,
    codes: HashSet<String>,
    /// What the codes start with, such as `KB-`.
    prefixes: HashSet<String>,
}

/// One registered code. Text that the file does not give is empty.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The code itself.
    pub code: String,
    /// Its `title`, or else its `name`.
    pub title: String,
    /// What it means.
    pub description: String,
    /// What to do about it.
    pub help: String,
    /// Why no case expects it.
    pub untested: String,
    /// Its line.
    pub line: u32,
}

impl Registry {
    /// The registry of the suite at `root`, if it has one.
    pub fn read(root: &Path) -> Result<Option<Self>, Problem> {
        let path = root.join(REGISTRY_FILE);
        if !path.exists() {
            return Ok(None);
        }
        let document = Document::read(&path)?;
        let malformed =
            |message: String| ErrorCode::MalformedRegistry.because(message).in_file(&path);
        let text = |value: &Value, member: &str| {
            value.get(member).and_then(Value::as_str).map(str::to_owned)
        };
        // Suites call the list `codes`, `errors` or `cases`; it is the only list in the file.
        let members = document.value.as_object().into_iter().flatten();
        let lists: Vec<_> =
            members.filter_map(|(name, value)| Some((name, value.as_array()?))).collect();
        let (list, items) = lists
            .iter()
            .find(|(name, _)| *name == "codes" || lists.len() == 1)
            .ok_or_else(|| malformed("there is no list `codes`".to_owned()))?;
        let (mut entries, mut seen) = (Vec::new(), HashSet::new());
        for (index, item) in items.iter().enumerate() {
            let line = document.line_of(&format!("/{}/{index}", escape_token(list)));
            let code = text(item, "code")
                .ok_or_else(|| malformed("an entry has no `code`".to_owned()).on_line(line))?;
            if !seen.insert(code.clone()) {
                return Err(malformed(format!("{code} is registered twice")).on_line(line));
            }
            entries.push(Entry {
                code,
                title: text(item, "title").or_else(|| text(item, "name")).unwrap_or_default(),
                description: text(item, "description").unwrap_or_default(),
                help: text(item, "help").unwrap_or_default(),
                untested: text(item, "untested").unwrap_or_default(),
                line,
            });
        }
        let prefixes =
            seen.iter().filter_map(|code| numbered_prefix(code)).map(str::to_owned).collect();
        Ok(Some(Self { version: text(&document.value, "version"), entries, codes: seen, prefixes }))
    }

    /// The codes that `case` expects, registered or not.
    pub fn codes_of<'a>(&self, case: &'a Case) -> Vec<&'a str> {
        let mut codes = Vec::new();
        for want in case.steps.iter().flat_map(|step| &step.wants) {
            let is_code = want.check.from != Source::Output
                && want.check.got.tokens().last().is_none_or(|last| last == "code");
            self.gather(&want.value, is_code, &mut codes);
        }
        for (_, field) in case.fields.iter() {
            self.gather(field, false, &mut codes);
        }
        codes
    }

    /// A problem for each code that `case` expects, and that is not registered.
    pub(super) fn unregistered(&self, case: &Case) -> Vec<Problem> {
        let unknown = self.codes_of(case).into_iter().filter(|code| !self.codes.contains(*code));
        let problem =
            |code| ErrorCode::UnregisteredCode.because(format!("{code} is not in {REGISTRY_FILE}"));
        unknown.map(problem).collect()
    }

    /// Adds the strings in `value` that are codes: where a code is wanted, or spelled like one.
    fn gather<'a>(&self, value: &'a Value, is_code: bool, codes: &mut Vec<&'a str>) {
        match value {
            Value::String(text) => {
                let is_like_one =
                    || numbered_prefix(text).is_some_and(|it| self.prefixes.contains(it));
                if is_code || self.codes.contains(text) || is_like_one() {
                    codes.push(text);
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.gather(item, is_code, codes);
                }
            }
            Value::Object(members) => {
                for (name, member) in members {
                    self.gather(member, is_code && name == "code", codes);
                }
            }
            _ => {}
        }
    }
}

/// `KB-` for `KB-0001`.
fn numbered_prefix(code: &str) -> Option<&str> {
    let prefix = code.trim_end_matches(|character: char| character.is_ascii_digit());
    (prefix.len() >= 2 && code.len() >= prefix.len() + 2).then_some(prefix)
}
