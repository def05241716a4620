//! Adds an answer to a fixture file as a new case, leaving every other byte as it is.

use std::sync::Arc;

use conformkit_suite::cases::Case;
use conformkit_suite::config::{Checks, Compare, Kind, Source, Syntax};
use conformkit_suite::scan::{FixtureFile, Reading, Suite};
use conformkit_suite::{Document, Fields, Filter, PerField, Pointer, Result, files};

use crate::dialects::Dialects;
use crate::judge::{Verdict, judge};
use crate::{Answer, ErrorCode, Hello, Problem, Reply, Value};

fn fingerprints(cases: &[Case]) -> Vec<String> {
    let mut digests = PerField::digests();
    cases.iter().map(|case| case.fingerprint(&mut digests)).collect()
}

/// A fixture file that can take one more case.
pub struct Target<'a> {
    suite: &'a Suite,
    file: &'a FixtureFile,
    /// The kind of its last case, which the new one will have too.
    kind: &'a Kind,
    kind_name: Arc<str>,
    checks: &'a Checks,
    is_yaml: bool,
    cases: Vec<Case>,
}

impl<'a> Target<'a> {
    /// Fails if `file` is broken, or its cases are not items of a list in JSON or YAML.
    pub fn new(suite: &'a Suite, file: &'a FixtureFile) -> Result<Self> {
        let Reading { cases, report } = suite.read(file, &Dialects);
        report.problems.or(())?;
        let target = || {
            let last = cases.last()?;
            let kind = suite.kinds_of(file).find(|kind| Arc::ptr_eq(kind, &last.kind))?;
            Some(Self {
                suite,
                file,
                kind,
                kind_name: Arc::clone(&last.origin.kind_name),
                checks: kind.checks()?,
                is_yaml: match kind.format.syntax_of(&file.path)? {
                    Syntax::Json => false,
                    Syntax::Yaml => true,
                    _ => return None,
                },
                cases,
            })
        };
        let reason = "its cases are not plain JSON or YAML that checks describe";
        target().ok_or_else(|| cannot(reason).in_file(&*file.path).into())
    }

    /// The kind of its cases.
    pub fn kind(&self) -> &str {
        &self.kind_name
    }

    /// Appends the case, and returns its id. Nothing is written unless the file is then valid, has
    /// its old cases unchanged, and has a new one that sends `input` and that `reply` passes.
    pub fn append(&self, name: &str, input: &Value, reply: &Reply) -> Result<String> {
        let path = self.suite.root.join(&*self.file.path);
        let old = files::read_verbatim(&path)?;
        let (mark, old) = old.split_at(if old.starts_with('\u{feff}') { 3 } else { 0 });
        let new = (self.with_case(old, &self.case(name, input, reply)))
            .map_err(|problem| problem.in_file(&path))?;
        let id = self.verify(&new, input, reply).map_err(|problems| problems.in_file(&path))?;
        files::write_atomically(&path, format!("{mark}{new}"))?;
        if let Ok(Some(stored)) = &self.suite.manifest {
            let mut inventory = stored.inventory.clone();
            if let Some(Some(facts)) = inventory.files.get_mut(&*self.file.path) {
                facts.cases += 1;
            }
            files::write_atomically(&stored.path, inventory.to_manifest())?;
        }
        Ok(id)
    }

    /// The config, read backwards: each check's `want` is set to what its `got` finds.
    fn case(&self, name: &str, input: &Value, reply: &Reply) -> Value {
        let mut case = Value::Null;
        let name_field = match &self.kind.naming.id {
            Some(template) => template.fields().last().cloned(),
            None => Some(Pointer::of(["name"])),
        };
        if let Some(field) = name_field {
            field.set(&mut case, name.into());
        }
        for (field, value) in input.children() {
            Pointer::of([field]).set(&mut case, value.clone());
        }
        let is_envelope = self.kind.layout.is_envelope;
        let written =
            |item: &Value| item.get("code").filter(|_| is_envelope).unwrap_or(item).clone();
        for check in &self.checks.checks {
            let answer = match (check.from, &reply.answer) {
                _ if check.any_of || check.compare == Compare::Pattern => None,
                _ if check.echo || !check.stands_in_for.is_empty() => None,
                (Source::Output, Answer::Output(value)) | (Source::Error, Answer::Error(value)) => {
                    check.got.get(value).cloned()
                }
                (Source::Diagnostics, _) if !reply.diagnostics.is_empty() => {
                    Some(reply.diagnostics.iter().map(written).collect())
                }
                _ => None,
            };
            if let Some(answer) = answer {
                check.want.set(&mut case, answer);
            }
        }
        match (&self.checks.fails, &reply.answer) {
            (Some(fails), Answer::Error(_)) => flagged(case, fails),
            _ => case,
        }
    }

    /// `text` with `case` after the last case, indented like it.
    fn with_case(&self, text: &str, case: &Value) -> Result<String, Problem> {
        let document = Document::parse_fixture(text, self.is_yaml)?;
        let last = self.kind.layout.find_cases(&document).0.pop();
        let last = last.ok_or_else(|| cannot("it has no case to follow"))?;
        let (place, line) = (last.pointer, last.line);
        let is_in_list = place
            .tokens()
            .split_last()
            .and_then(|(_, list)| Pointer::of(list).get(&document.value)?.as_array())
            .is_some();
        if !is_in_list {
            return Err(cannot("its cases are not the items of a list"));
        }
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let start_of = |index: usize| lines[..index].iter().map(|line| line.len()).sum::<usize>();
        let indent_of = |line: &'_ str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let first = (line as usize - 1).min(lines.len() - 1);
        let (at, addition) = if self.is_yaml {
            let dash = (0..=first)
                .rev()
                .find(|index| lines[*index].trim_start().starts_with('-'))
                .unwrap_or(first);
            let indent = &lines[dash][..indent_of(lines[dash])];
            let next = (dash + 1..lines.len()).find(|index| {
                !lines[*index].trim().is_empty() && indent_of(lines[*index]) <= indent.len()
            });
            let fields = case.children().map(|(name, value)| {
                format!(
                    "{}: {value}",
                    if name.chars().all(char::is_alphanumeric) {
                        name.into_owned()
                    } else {
                        Value::from(&*name).to_string()
                    }
                )
            });
            let at = start_of(next.unwrap_or(lines.len()));
            (
                at,
                format!(
                    "{}{indent}- {}\n",
                    if text[..at].ends_with('\n') { "" } else { "\n" },
                    Vec::from_iter(fields).join(&format!("\n{indent}  "))
                ),
            )
        } else {
            let (end, indent) = (
                document.mark_of(&place.to_string()).end as usize,
                &lines[first][..indent_of(lines[first])],
            );
            let unit = lines
                .get(first + 1)
                .filter(|_| end > start_of(first + 1))
                .and_then(|line| line[..indent_of(line)].strip_prefix(indent));
            let reindented = |unit: &str| {
                format!("{case:#}")
                    .lines()
                    .map(|line| {
                        format!(
                            "{}{}",
                            unit.repeat(indent_of(line) / 2),
                            line.trim_start_matches(' ')
                        )
                    })
                    .collect::<Vec<_>>()
            };
            (
                end,
                format!(
                    ",\n{indent}{}",
                    unit.map_or(case.to_string(), |unit| reindented(unit)
                        .join(&format!("\n{indent}")))
                ),
            )
        };
        let addition =
            if text.contains("\r\n") { addition.replace('\n', "\r\n") } else { addition };
        Ok([&text[..at], &addition, &text[at..]].concat())
    }

    fn verify(&self, text: &str, input: &Value, reply: &Reply) -> Result<String> {
        let document = Document::parse_fixture(text, self.is_yaml)?;
        let Reading { mut cases, report } = self.suite.read_instead(self.file, &document);
        if let Some(problem) = report.problems.0.first() {
            return Err(match problem.code {
                ErrorCode::DuplicateId => cannot("it has a case of that name already"),
                _ => {
                    problem.clone().within("nothing was appended, as the file would then have this")
                }
            }
            .into());
        }
        let new = cases.pop().ok_or_else(|| cannot("the new case is not found again"))?;
        let (sent, replies) = (&new.steps[0].input, vec![reply.clone(); new.runs_per_step()]);
        if fingerprints(&self.cases) != fingerprints(&cases) {
            Err(cannot("its layout is not one that a case can be added to").into())
        } else if sent.to_value() != *input {
            Err(cannot(&format!("the case would send {sent}, which is not what was asked")).into())
        } else if judge(&new, &replies, &Hello::default()) != Verdict::Passed {
            Err(cannot("the config has no way to write this answer as an expectation").into())
        } else {
            Ok(new.id)
        }
    }
}

/// `case`, with one of the flags that `fails` reads set so that it holds, unless it holds already.
fn flagged(case: Value, fails: &Filter) -> Value {
    let holds = |case: &Value| Fields::of(case.clone()).is_ok_and(|fields| fails.matches(&fields));
    if holds(&case) {
        return case;
    }
    for field in fails.fields() {
        for flag in [true, false] {
            let mut flagged = case.clone();
            field.set(&mut flagged, flag.into());
            if holds(&flagged) {
                return flagged;
            }
        }
    }
    case
}

fn cannot(reason: &str) -> Problem {
    ErrorCode::UnusableCall.because(format!("nothing was appended: {reason}"))
}
