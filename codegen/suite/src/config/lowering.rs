//! From a table as written to a [`Kind`]. A key that would have no effect is refused here.

use std::path::Path;
use std::sync::Arc;

use toml_edit::{Item, TableLike};

use super::accounting::Accounted;
use super::written::{self, Fixtures, Reading, Recording, Written};
use super::{
    Change, Checks, Command, Completion, Files, Format, Input, Judge, Judging, Kind, Layout,
    Naming, REMARKS, Record, Sending, TierRule, Vocabulary, line_at, parse_toml, uses,
};
use crate::patterns::{Exclusions, Patterns};
use crate::{ErrorCode, Pointer, Problem, Segment, files};

/// The keys that say how answers are judged by checks.
const CHECK_KEYS: [&str; 6] = ["check", "fails", "accepts", "may_fail", "record", "steps"];
/// The keys about the parts of a file around a case.
const SURROUNDING_KEYS: [&str; 5] = ["inherit", "merge", "stack", "carry", "aside"];
/// The keys that need cases to be data of the suite's own shape.
const DATA_KEYS: [&str; 11] = [
    "envelope",
    "schema",
    "cases",
    "count",
    "defaults_from",
    "defaults",
    "rewrite",
    "input",
    "chunks",
    "judge",
    "judged",
];

/// The kind of each table in the config `text`, whose paths start at `root`.
pub(super) fn kinds(
    text: &str,
    tiers: &[TierRule],
    root: &Path,
) -> Result<Vec<Arc<Kind>>, Problem> {
    let written: Written = parse_toml(text, ErrorCode::UnusableConfig)?;
    let tables = written.fixtures.into_iter().zip(key_lines(text));
    tables.map(|(table, keys)| lower(table, &keys, tiers, root).map(Arc::new)).collect()
}

/// Where a table and its keys are in the config. A key that is empty or false is not given.
pub(super) struct KeyLines {
    table: u32,
    given: Vec<(String, u32)>,
}

fn key_lines(text: &str) -> Vec<KeyLines> {
    let Ok(document) = toml_edit::Document::parse(text) else { return Vec::new() };
    let says_nothing = |item: &Item| {
        item.as_bool() == Some(false) || item.as_array().is_some_and(|items| items.is_empty())
    };
    let lines = |table: &dyn TableLike, span| {
        let given = table.iter().filter(|(_, item)| !says_nothing(item)).map(|(name, _)| {
            (name.to_owned(), line_at(text, table.key(name).and_then(toml_edit::Key::span)))
        });
        KeyLines { table: line_at(text, span), given: given.collect() }
    };
    match document.get("fixtures") {
        Some(Item::ArrayOfTables(tables)) => {
            tables.iter().map(|table| lines(table, table.span())).collect()
        }
        Some(Item::Value(toml_edit::Value::Array(values))) => (values.iter())
            .filter_map(|value| Some(lines(value.as_inline_table()?, value.span())))
            .collect(),
        _ => Vec::new(),
    }
}

impl KeyLines {
    fn has(&self, key: &str) -> bool {
        self.given.iter().any(|(name, _)| name == key)
    }

    /// The line of `key`, or else of the table.
    pub(super) fn line_of(&self, key: &str) -> u32 {
        self.given.iter().find(|(name, _)| name == key).map_or(self.table, |(_, line)| *line)
    }

    pub(super) fn mistake(&self, key: &str, message: impl std::fmt::Display) -> Problem {
        ErrorCode::UnusableConfig.because(message).on_line(self.line_of(key))
    }

    /// Fails if any of `keys` is given, as it would have no effect in this `setting`.
    fn refuse(&self, keys: &[&str], setting: &str) -> Result<(), Problem> {
        match keys.iter().find(|key| self.has(key)) {
            Some(key) => Err(self.mistake(key, format!("`{key}` would be ignored {setting}"))),
            None => Ok(()),
        }
    }
}

fn lower(
    table: Fixtures,
    keys: &KeyLines,
    tiers: &[TierRule],
    root: &Path,
) -> Result<Kind, Problem> {
    if table.files.is_empty() {
        return Err(keys.mistake("files", "`files` is missing"));
    } else if table.kind.is_none() && !table.envelope {
        return Err(keys.mistake("kind", "`kind` is missing"));
    }
    let format = format(&table, keys, root)?;
    let is_gherkin = matches!(format, Format::Gherkin(_));
    if table.cases.plain() == Some(&[] as &[Segment]) {
        keys.refuse(&SURROUNDING_KEYS, "without `cases`, as the file is then one case")?;
    }
    let judging = judging(&table, &format, keys, root)?;
    let sending = sending(&table, &format, keys)?;
    let on_line = |key: &'static str| move |problem: Problem| problem.on_line(keys.line_of(key));
    let mut kind = Kind {
        name: table.kind.clone(),
        files: Files {
            patterns: Patterns::new(&table.files).map_err(on_line("files"))?,
            exclude: Exclusions::new(&table.exclude).map_err(on_line("exclude"))?,
            list: table.list.clone(),
            may_be_absent: table.if_present,
        },
        layout: Layout {
            is_envelope: table.envelope,
            schema: table.schema.as_ref().map(|path| files::slashed(Path::new(path))),
            cases: if is_gherkin { built_in("$[*]") } else { table.cases.clone() },
            aside: table.aside.clone(),
            count: table.count.clone(),
        },
        completion: completion(&table, keys)?,
        naming: naming(&table, is_gherkin, tiers),
        skip: table.skip.clone(),
        format,
        sending,
        judging,
        accounted: Accounted::default(),
        uses: uses::of(&table, keys)?,
    };
    kind.accounted = accounted(&kind, &table.unchecked);
    Ok(kind)
}

fn built_in<T: std::str::FromStr<Err = String>>(text: &str) -> T {
    text.parse().expect("built-in paths and templates are well-formed")
}

fn format(table: &Fixtures, keys: &KeyLines, root: &Path) -> Result<Format, Problem> {
    if table.format != Some(written::Format::Bytes) {
        keys.refuse(&["sidecar"], "without `format = \"bytes\"`")?;
    }
    if table.format != Some(written::Format::Gherkin) {
        keys.refuse(&["vocabulary", "assertions"], "without `format = \"gherkin\"`")?;
    }
    Ok(match (table.format, Command::new(table.loader.clone(), root)) {
        (Some(_), Some(_)) => {
            return Err(keys.mistake("loader", "give `format` or `loader`, not both"));
        }
        (None, Some(loader)) => Format::Loader(loader),
        (None, None) => Format::ByExtension,
        (Some(written::Format::Json), None) => Format::Json,
        (Some(written::Format::Yaml), None) => Format::Yaml,
        (Some(written::Format::Bytes), None) => {
            keys.refuse(&["envelope"], "with `format = \"bytes\"`")?;
            let extension = table.sidecar.as_deref().map(|text| text.trim_start_matches('.'));
            if extension.is_some_and(|text| text.is_empty() || text.contains(['/', '\\', '\0'])) {
                let message = "`sidecar` is an extension, such as \"json\", and not a path";
                return Err(keys.mistake("sidecar", message));
            }
            Format::Bytes(extension.map(str::to_owned))
        }
        (Some(written::Format::Gherkin), None) => {
            let ignored = [&CHECK_KEYS[..], &SURROUNDING_KEYS, &DATA_KEYS].concat();
            keys.refuse(&ignored, "in Gherkin, where steps are the input and the expectation")?;
            let path = table.vocabulary.as_ref().ok_or_else(|| {
                keys.mistake("format", "`format = \"gherkin\"` needs a `vocabulary`")
            })?;
            Format::Gherkin(Vocabulary::read(root, path)?)
        }
    })
}

fn judging(
    table: &Fixtures,
    format: &Format,
    keys: &KeyLines,
    root: &Path,
) -> Result<Judging, Problem> {
    if !matches!(table.judge, Some(written::Judge::BuiltIn(_))) {
        keys.refuse(&["judge_options"], "without a built-in `judge`")?;
    }
    if let Format::Gherkin(_) = format {
        (table.assertions.values().flatten().try_for_each(|assertion| assertion.validate()))
            .map_err(|mistake| keys.mistake("assertions", mistake))?;
        return Ok(Judging::Assertions(table.assertions.clone()));
    }
    if let Some(judge) = &table.judge {
        let ignored = [&CHECK_KEYS[..], &["runs", "chunks"]].concat();
        keys.refuse(&ignored, "with a `judge`, which conducts the whole case")?;
        let judge = match judge {
            written::Judge::BuiltIn(name) => {
                Judge::BuiltIn(name.clone(), table.judge_options.clone())
            }
            written::Judge::Command(words) => Judge::Command(
                Command::new(words.clone(), root)
                    .ok_or_else(|| keys.mistake("judge", "`judge` is an empty command"))?,
            ),
        };
        return Ok(Judging::Judge(judge, table.judged.clone()));
    }
    keys.refuse(&["judged"], "without a `judge`")?;
    (table.check.iter().try_for_each(|check| check.validate()))
        .map_err(|mistake| keys.mistake("check", mistake))?;
    Ok(Judging::Checks(Box::new(Checks {
        checks: table.check.iter().cloned().map(Arc::new).collect(),
        fails: table.fails.clone(),
        accepts: table.accepts.clone(),
        may_fail: table.may_fail.clone(),
        record: match table.record {
            None | Some(Recording::Flag(false)) => None,
            Some(Recording::Flag(true)) => Some(Record::Answer),
            Some(Recording::Of(record)) => Some(record),
        },
        steps: table.steps.clone(),
    })))
}

fn sending(table: &Fixtures, format: &Format, keys: &KeyLines) -> Result<Sending, Problem> {
    let refuse = |message: &str| Err(keys.mistake("input", message));
    let input = match format {
        Format::Gherkin(_) => Input::Actions,
        Format::Bytes(_) if table.input.is_empty() => {
            Input::Listed(vec![Pointer::of(["base64"]), Pointer::of(["text"])])
        }
        Format::Bytes(_) if table.input.contains(&Pointer::of(["path"])) => {
            return refuse("`/path` cannot be input: a file's path gives the answer away");
        }
        _ if table.input.contains(&Pointer::default()) => {
            return refuse("`input` names fields, not the whole case");
        }
        _ if !table.input.is_empty() => Input::Listed(table.input.clone()),
        _ if table.envelope => Input::Rest,
        _ => return refuse("`input` is missing: list the fields that the adapter sees"),
    };
    let sending = Sending { input, runs: table.runs.clone(), chunks: table.chunks.clone() };
    let sender_of = |field: &Pointer| sending.listed().iter().find(|sent| field.overlaps(sent));
    for check in &table.check {
        let message = match (sender_of(&check.want), check.echo) {
            (Some(sent), false) => format!(
                "the adapter would get the answer: {} is wanted, and {sent} is input\n\
                 list only the other fields as input or, for a round trip, add `echo = true` to the check",
                check.want
            ),
            (None, true) => format!("`echo` would be ignored, as {} is not input", check.want),
            _ => continue,
        };
        return Err(keys.mistake("check", message));
    }
    if let Some(sent) = table.steps.as_ref().and_then(sender_of) {
        let message =
            format!("the adapter would get the answers of the `steps`, as {sent} is input");
        return Err(keys.mistake("steps", message));
    }
    let is_input = |name: &&String| sending.listed().iter().any(|sent| sent.field() == Some(name));
    if let Some(name) = table.runs.iter().flat_map(|run| run.keys()).find(is_input) {
        return Err(keys.mistake("runs", format!("`runs` would replace the case's own `{name}`")));
    }
    Ok(sending)
}

/// The nearest source wins: the case before, the enclosing objects, the file's defaults, and then
/// the config's.
fn completion(table: &Fixtures, keys: &KeyLines) -> Result<Vec<Completion>, Problem> {
    let mut steps = Vec::new();
    steps.extend(table.carry.iter().cloned().map(Completion::Carry));
    steps.extend(table.inherit.iter().cloned().map(Completion::Inherit));
    steps.extend(table.merge.iter().cloned().map(Completion::Merge));
    steps.extend(table.stack.iter().cloned().map(Completion::Stack));
    steps.extend(table.defaults_from.clone().map(Completion::FileDefaults));
    for (name, value) in &table.defaults {
        steps.push(Completion::Default(name.clone(), Arc::new(value.clone())));
    }
    for rewrite in &table.rewrite {
        let change = match (&rewrite.replace, &rewrite.with, rewrite.reading) {
            (Some(pattern), Some(with), None) => Change::Replace(pattern.0.clone(), with.clone()),
            (None, None, Some(Reading::Joined)) => Change::Join,
            (None, None, Some(Reading::Json)) => Change::ParseJson(rewrite.otherwise.clone()),
            _ => {
                return Err(
                    keys.mistake("rewrite", "a `rewrite` has `replace` and `with`, or `as`")
                );
            }
        };
        if rewrite.at.is_empty() || rewrite.at.contains(&Pointer::default()) {
            return Err(keys.mistake("rewrite", "`at` lists the fields to rewrite"));
        }
        if rewrite.otherwise.is_some()
            && (rewrite.reading != Some(Reading::Json) || rewrite.at.len() > 1)
        {
            return Err(
                keys.mistake("rewrite", "`otherwise` needs `as = \"json\"`, and one field in `at`")
            );
        }
        steps.extend(rewrite.at.iter().map(|at| Completion::Rewrite(at.clone(), change.clone())));
    }
    Ok(steps)
}

fn naming(table: &Fixtures, is_gherkin: bool, tiers: &[TierRule]) -> Naming {
    let rules = Pointer::of(["rules"]);
    let mut read = table.input.iter().chain(table.check.iter().map(|check| &check.want));
    let has_other_use = read.any(|field| field.overlaps(&rules))
        || table.steps.as_ref().is_some_and(|field| field.overlaps(&rules));
    let mut naming = Naming {
        id: table.id.clone(),
        repeated_names: table.repeated_names,
        tags: table.tags.clone(),
        tier: table.tier.clone(),
        usual_tier: None,
        rules: table.rules.clone().or((!has_other_use).then_some(rules)),
        operation: table.operation.clone(),
    };
    if is_gherkin {
        if naming.tags.is_empty() {
            naming.tags.push(Pointer::of(["tags"]));
        }
        naming.tier.get_or_insert_with(|| built_in("{/tier}"));
        naming.usual_tier = tiers.iter().map(|tier| tier.name.clone()).find(|name| name == "core");
    }
    naming
}

fn accounted(kind: &Kind, unchecked: &[Pointer]) -> Accounted {
    let of_format: &[&str] = match kind.format {
        Format::Bytes(_) => &["path", "base64", "text"],
        Format::Gherkin(_) => &["steps", "tags", "tier"],
        _ => &[],
    };
    let implied = Vec::from_iter(REMARKS.iter().chain(of_format).map(|name| Pointer::of([*name])));
    let Naming { id, tier, tags, rules, operation, .. } = &kind.naming;
    let whole = (kind.sending.listed().iter())
        .chain(kind.comparisons().iter().map(|check| &check.want))
        .chain(kind.checks().and_then(|checks| checks.steps.as_ref()))
        .chain(kind.judged())
        .chain(tags.iter().chain(rules).chain(operation))
        .chain(id.iter().chain(tier).flat_map(|template| template.fields()))
        .chain(unchecked)
        .chain(&implied);
    let mut accounted = Accounted::default();
    for field in whole {
        accounted.add_whole(field);
    }
    for (_, filter) in kind.filters() {
        accounted.add_filter(filter);
    }
    for field in kind.skip.iter().flat_map(|skip| skip.fields()) {
        accounted.add_reason_to_skip(field);
    }
    accounted
}
