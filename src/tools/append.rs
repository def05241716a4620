//! Adds an answer to a fixture file as a new case, leaving every other byte as it is.

use std::sync::Arc;

use conformkit_suite::cases::{Case, Origin, Table};
use conformkit_suite::config::{Compare, Format, Source};
use conformkit_suite::schemas::SchemaLoader;
use conformkit_suite::{Document, FixtureFile, Pointer, Result, Suite, files};

use crate::judge::{Verdict, judge};
use crate::{Answer, ErrorCode, Hello, Problem, Problems, Reply, Value};

/// A fixture file that can take one more case.
pub struct Target<'a> {
    suite: &'a Suite,
    file: &'a FixtureFile,
    table: Arc<Table>,
    origin: Origin,
    schema: Option<String>,
    cases: Vec<Case>,
}

impl<'a> Target<'a> {
    /// Fails if `file` is broken, or its cases are not items of a list in JSON or YAML.
    pub fn new(suite: &'a Suite, file: &'a FixtureFile) -> Result<Self> {
        let loaded = suite.load(file)?;
        let is_plain = |case: &&Case| {
            let config = &case.table.config;
            config.loader.is_empty()
                && config.judge.is_none()
                && !matches!(config.format, Some(Format::Bytes | Format::Gherkin))
        };
        let last = loaded.cases.last().filter(is_plain).ok_or_else(|| {
            cannot("its cases are not plain JSON or YAML that checks describe").in_file(&*file.path)
        })?;
        Ok(Self {
            suite,
            file,
            table: Arc::clone(&last.table),
            origin: last.origin.clone(),
            schema: loaded.schema,
            cases: loaded.cases,
        })
    }

    /// The kind of its cases.
    pub fn kind(&self) -> &str {
        &self.origin.kind
    }

    /// Appends the case, and returns its id. Nothing is written unless the file is then valid, has
    /// its old cases unchanged, and has a new one that sends `input` and that `reply` passes.
    pub fn append(&self, name: &str, input: &Value, reply: &Reply) -> Result<String> {
        let path = self.suite.root.join(&*self.file.path);
        let in_file = |problems: Problems| {
            Problems(problems.0.into_iter().map(|problem| problem.in_file(&path)).collect())
        };
        let old = String::from_utf8_lossy(&files::read_bytes(&path)?).into_owned();
        let (mark, old) = old.split_at(if old.starts_with('\u{feff}') { 3 } else { 0 });
        let is_yaml = self
            .table
            .config
            .format
            .map_or(Document::is_yaml(&path), |format| format == Format::Yaml);
        let new = self
            .with_case(old, is_yaml, &self.case(name, input, reply))
            .map_err(|problem| in_file(problem.into()))?;
        let id = self.verify(&new, is_yaml, input, reply).map_err(in_file)?;
        files::write_atomically(&path, format!("{mark}{new}"))?;
        if let Ok(Some(stored)) = &self.suite.manifest {
            let mut inventory = stored.inventory.clone();
            inventory
                .files
                .get_mut(&*self.file.path)
                .into_iter()
                .flatten()
                .for_each(|facts| facts.cases += 1);
            files::write_atomically(&stored.path, inventory.to_manifest())?;
        }
        Ok(id)
    }

    /// The config, read backwards: each check's `want` is set to what its `got` finds.
    fn case(&self, name: &str, input: &Value, reply: &Reply) -> Value {
        let (config, mut case) = (&self.table.config, Value::Null);
        let name_field = config
            .id
            .as_ref()
            .map_or(Some(Pointer::of(["name"])), |template| template.fields().last().cloned());
        name_field.into_iter().for_each(|field| field.set(&mut case, name.into()));
        input
            .children()
            .for_each(|(field, value)| Pointer::of([field]).set(&mut case, value.clone()));
        for check in
            config.check.iter().filter(|check| !check.any_of && check.compare != Compare::Pattern)
        {
            let codes = || {
                reply
                    .diagnostics
                    .iter()
                    .map(|item| {
                        if config.envelope { item.get("code").unwrap_or(item) } else { item }
                            .clone()
                    })
                    .collect()
            };
            let answer = match (check.from, &reply.answer) {
                (Source::Output, Answer::Output(value)) | (Source::Error, Answer::Error(value)) => {
                    check.got.get(value).cloned()
                }
                (Source::Diagnostics, _) if !reply.diagnostics.is_empty() => Some(codes()),
                _ => None,
            };
            answer.into_iter().for_each(|answer| check.want.set(&mut case, answer));
        }
        if let (Some(fails), Answer::Error(_)) = (&config.fails, &reply.answer)
            && !fails.matches(&case)
        {
            let flagged = fails.fields().iter().flat_map(|field| {
                [true, false].map(|flag| {
                    let mut flagged = case.clone();
                    field.set(&mut flagged, flag.into());
                    flagged
                })
            });
            return flagged.into_iter().find(|flagged| fails.matches(flagged)).unwrap_or(case);
        }
        case
    }

    /// `text` with `case` after the last case, indented like it.
    fn with_case(&self, text: &str, is_yaml: bool, case: &Value) -> Result<String, Problem> {
        let document = Document::parse(text, is_yaml)?;
        let (place, line) = self
            .table
            .config
            .cases
            .find(&document)
            .pop()
            .ok_or_else(|| cannot("it has no case to follow"))?;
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
        let (at, addition) = if is_yaml {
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

    fn verify(&self, text: &str, is_yaml: bool, input: &Value, reply: &Reply) -> Result<String> {
        let (document, mut problems) = (Document::parse(text, is_yaml)?, Problems::default());
        if let Some(schema) = &self.schema {
            problems.0 = SchemaLoader::of_suite(self.suite)
                .load(&self.suite.root.join(schema))?
                .violations(&document);
        }
        let mut cases = self.table.extract(document, &self.origin, &mut problems);
        problems.0.iter_mut().for_each(|problem| {
            problem
                .message
                .insert_str(0, "nothing was appended, as the file would then have this: ")
        });
        problems.or(())?;
        conformkit_suite::cases::make_ids_unique(&mut cases);
        let new = cases.pop().ok_or_else(|| cannot("the new case is not found again"))?;
        let old = self.cases.iter().filter(|case| Arc::ptr_eq(&case.table, &self.table));
        if new.has_repeated_name && !self.table.config.repeated_names {
            Err(cannot("it has a case of that name already").into())
        } else if !old.map(Case::fingerprint).eq(cases.iter().map(Case::fingerprint)) {
            Err(cannot("its layout is not one that a case can be added to").into())
        } else if new.steps[0].input != *input {
            Err(cannot(&format!(
                "the case would send {}, which is not what was asked",
                new.steps[0].input
            ))
            .into())
        } else if judge(&new, &vec![reply.clone(); new.runs_per_step()], &Hello::default())
            != Verdict::Passed
        {
            Err(cannot("the config has no way to write this answer as an expectation").into())
        } else {
            Ok(new.id)
        }
    }
}

fn cannot(reason: &str) -> Problem {
    ErrorCode::UnusableCall.because(format!("nothing was appended: {reason}"))
}
