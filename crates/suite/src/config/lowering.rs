//! From a table as written to a [`Kind`]. A key that would have no effect is refused here.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::format::Properties;
use super::sources::Inheritance;
use super::tables::KeyLines;
use super::written::{self, Fixtures, Persistence, Recording, Role, Written};
use super::{
    Check, Checks, Completion, Description, Files, FilteredField, Format, Include, Input, Judge,
    Judging, Kind, Layout, Naming, Record, Rewrite, Sending, TierRule, is_label, uses,
};
use crate::fates::Claim;
use crate::patterns::{Exclusions, Patterns};
use crate::process::Helper;
use crate::{Filter, Pointer, Problem, Segment, files};

/// The keys that say how answers are judged by checks.
pub(super) const CHECK_KEYS: [&str; 6] =
    ["check", "fails", "accepts", "may_fail", "record", "steps"];
/// The keys that need cases to be data of the suite's own shape.
pub(super) const DATA_KEYS: [&str; 16] = [
    "carry",
    "inherit",
    "aside",
    "positions",
    "derive",
    "include",
    "envelope",
    "schema",
    "cases",
    "count",
    "defaults",
    "rewrite",
    "input",
    "chunks",
    "judge",
    "judged",
];

/// Where the files are that a config names.
pub(super) struct Origin<'a> {
    /// The suite's folder.
    pub root: &'a Path,
    pub description: &'a Description,
}

impl Origin<'_> {
    pub(super) fn locate(&self, path: &str) -> PathBuf {
        self.description.locate(self.root, path)
    }

    /// The command of `table` that has this `role`; `None` if there are no `words`.
    pub(super) fn helper(&self, table: &Fixtures, role: Role, words: &[String]) -> Option<Helper> {
        let asked_for = [Persistence::All(true), Persistence::Only(role)];
        let is_persistent = table.persistent.is_some_and(|own| asked_for.contains(&own));
        let name = if role == Role::Loader { "loader" } else { "judge" };
        // A word such as `run` or `test` may happen to be the name of a folder there.
        let beside = |word: &str| {
            self.description.only_beside(self.root, word).filter(|place| place.is_file())
        };
        Helper::new(name, words, self.root, is_persistent, beside)
    }
}

/// The kind that `table` describes.
pub(super) fn kind(
    table: Fixtures,
    keys: &KeyLines,
    config: &Written,
    origin: &Origin<'_>,
) -> Result<Kind, Problem> {
    if table.files.is_empty() {
        return Err(keys.mistake("files", "`files` is missing"));
    } else if table.kind.is_none() && !table.envelope {
        return Err(keys.mistake("kind", "`kind` is missing"));
    }
    refuse_idle_persistence(&table, keys)?;
    let format = Format::of(&table, keys, origin)?;
    let has_scenarios = format.properties().has_scenarios;
    if table.cases.plain() == Some(&[] as &[Segment]) {
        keys.refuse(&["inherit"], "without `cases`, as no object is then around a case")?;
    }
    if table.positions.is_empty() {
        keys.refuse(&["flat"], "without `positions`")?;
    } else if table.flat && (table.comments.is_on() || table.cases.plain().is_none()) {
        return Err(keys.mistake("flat", "`flat` takes every item, so no `comments` and no filter"));
    }
    let judging = judging(&table, &format, keys, origin)?;
    let sending = sending(&table, &format, &judging, config.guessed, keys)?;
    let checks = if let Judging::Checks(checks) = &judging { &checks.checks[..] } else { &[] };
    let uses = uses::of(&table, checks, keys)?;
    // These files are lists of cases, whatever the cases look like.
    let is_a_list =
        format.properties().is_a_list || table.cases.as_str() == "$" && !table.positions.is_empty();
    let on_line = |key: &'static str| move |problem: Problem| problem.on_line(keys.line_of(key));
    let patterns = Patterns::new(&table.files).map_err(on_line("files"))?;
    let mut kind = Kind {
        name: table.kind.clone(),
        files: Files {
            fixed_folders: patterns.fixed_folders(),
            patterns,
            exclude: Exclusions::new(&table.exclude).map_err(on_line("exclude"))?,
            list: table.list.clone(),
            may_be_absent: table.if_present,
        },
        layout: Layout {
            is_envelope: table.envelope,
            schema: table.schema.as_ref().map(|path| files::slashed(Path::new(path))),
            cases: if is_a_list { built_in("$[*]") } else { table.cases.clone() },
            has_positions: !table.positions.is_empty() || uses::names_a_position(&table, checks),
            items_per_case: table.flat.then_some(table.positions.len()),
            required_items: uses::required_items(&table, &uses),
            has_comments: table.comments.is_on(),
            aside: table.aside.clone(),
            count: table.count.clone(),
        },
        completion: completion(&table, &sending, keys)?,
        naming: naming(&table, checks, has_scenarios, &config.tiers),
        skip: table.skip.clone(),
        format,
        sending,
        judging,
        unchecked: table.unchecked.clone(),
        filtered: Vec::new(),
        nested_fields: Vec::new(),
        line: keys.table_line(),
        uses,
    };
    kind.filtered = filtered_fields(&kind);
    let nested: BTreeSet<&Pointer> =
        kind.fields().filter(|field| field.tokens().len() > 1).collect();
    kind.nested_fields = nested.into_iter().cloned().collect();
    refuse_unused_additions(&kind, &table, keys)?;
    Ok(kind)
}

fn refuse_idle_persistence(table: &Fixtures, keys: &KeyLines) -> Result<(), Problem> {
    let has_loader = !table.loader.is_empty();
    let has_judge = matches!(table.judge, Some(written::Judge::Command(_)));
    let has_effect = match table.persistent {
        Some(Persistence::Only(Role::Loader)) => has_loader,
        Some(Persistence::Only(Role::Judge)) => has_judge,
        _ => has_loader || has_judge,
    };
    if has_effect { Ok(()) } else { keys.refuse(&["persistent"], "without such a command") }
}

fn filtered_fields(kind: &Kind) -> Vec<FilteredField> {
    let mut fields = Vec::new();
    for (key, filter) in kind.filters() {
        let claim = match key {
            "fails" => Claim::Fails,
            "may_fail" => Claim::MayFail,
            "accepts" => Claim::Accepts,
            "skip" => Claim::Skip,
            "when" => Claim::When,
            _ => continue,
        };
        FilteredField::gather(&mut fields, filter, claim);
    }
    // A `when` that reads a `want` picks cases, and checks nothing of those that it leaves out.
    for filtered in &mut fields {
        if kind.comparisons().iter().any(|check| check.want.overlaps(&filtered.field)) {
            filtered.forget(Claim::When);
        }
    }
    fields
}

/// A field that the config itself adds is in no fixture, so only here can a slip in its name show.
fn refuse_unused_additions(kind: &Kind, table: &Fixtures, keys: &KeyLines) -> Result<(), Problem> {
    let defaults = table.defaults.tables.iter().flatten().map(|(name, _)| ("defaults", name));
    let derived = table.derive.keys().map(|name| ("derive", name));
    for (key, name) in defaults.chain(derived) {
        let is_named = kind.fields().any(|field| field.field().is_none_or(|first| first == name));
        if !is_named && !kind.is_envelope_input(name) && !is_label(name) {
            let message =
                format!("`{key}` gives cases the field `{name}`, and no other key names it");
            return Err(keys.mistake(key, message));
        }
    }
    Ok(())
}

fn built_in<T: std::str::FromStr<Err = String>>(text: &str) -> T {
    text.parse().expect("built-in paths and templates are well-formed")
}

fn judging(
    table: &Fixtures,
    format: &Format,
    keys: &KeyLines,
    origin: &Origin<'_>,
) -> Result<Judging, Problem> {
    if !matches!(table.judge, Some(written::Judge::BuiltIn(_))) {
        keys.refuse(&["judge_options"], "without a built-in `judge`")?;
    }
    if format.properties().has_scenarios {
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
                origin
                    .helper(table, Role::Judge, words)
                    .ok_or_else(|| keys.mistake("judge", "`judge` is an empty command"))?,
            ),
        };
        return Ok(Judging::Judge(judge, table.judged.clone()));
    }
    keys.refuse(&["judged"], "without a `judge`")?;
    let mut checks = Vec::new();
    for written in &table.check {
        let each = written.for_each_field().map_err(|mistake| keys.mistake("check", mistake))?;
        let is_sent = |check: &Check| sender_of(table, &table.input, &check.want).is_some();
        if written.echo && !each.iter().any(is_sent) {
            let message = format!("`echo` would be ignored, as {} is not input", each[0].want);
            return Err(keys.mistake("check", message));
        }
        checks.extend(
            each.into_iter().map(|it| Arc::new(Check { echo: it.echo && is_sent(&it), ..it })),
        );
    }
    Ok(Judging::Checks(Box::new(Checks {
        checks,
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

fn sending(
    table: &Fixtures,
    format: &Format,
    judging: &Judging,
    is_guessed: bool,
    keys: &KeyLines,
) -> Result<Sending, Problem> {
    let refuse = |message: &str| Err(keys.mistake("input", message));
    let input = match format.properties() {
        Properties { has_scenarios: true, .. } => Input::Actions,
        Properties { is_bytes: true, .. } if table.input.is_empty() => {
            Input::Listed(vec![Pointer::of(["base64"]), Pointer::of(["text"])])
        }
        Properties { is_bytes: true, .. }
            if sender_of(table, &table.input, &Pointer::of(["path"])).is_some() =>
        {
            return refuse("`/path` cannot be input: a file's path gives the answer away");
        }
        _ if table.input.contains(&Pointer::default()) => {
            return refuse("`input` names fields, not the whole case");
        }
        _ if !table.input.is_empty() => Input::Listed(table.input.clone()),
        _ if table.envelope => Input::Rest,
        // A draft may leave it to a person to say what the input is.
        _ if is_guessed => Input::Listed(Vec::new()),
        _ => return refuse("`input` is missing: list the fields that the adapter sees"),
    };
    let sending = Sending {
        input,
        runs: table.runs.tables.clone(),
        runs_from: table.runs.pointer.clone(),
        chunks: table.chunks.clone(),
    };
    let sender_of = |field: &Pointer| sender_of(table, sending.listed(), field);
    let checks = if let Judging::Checks(checks) = judging { &checks.checks[..] } else { &[] };
    for check in checks.iter().filter(|check| !check.echo) {
        if let Some(sent) = sender_of(&check.want) {
            let message = format!(
                "the adapter would get the answer: {} is wanted, and {sent} is input\n\
                 list only the other fields as input or, for a round trip, add `echo = true` to the check",
                check.want
            );
            return Err(keys.mistake("check", message));
        }
    }
    if let Some(list) = &table.runs.pointer
        && (list.wildcards() > 0 || !sending.listed().iter().any(|sent| list.is_within(sent)))
    {
        return Err(
            keys.mistake("runs", "a pointer in `runs` names one field of `input`, with no `*`")
        );
    }
    let filters = [&table.fails, &table.may_fail, &table.accepts, &table.skip].into_iter();
    let mut filtered =
        filters.chain(checks.iter().map(|it| &it.when)).flatten().flat_map(Filter::fields);
    if let Some(list) =
        table.runs.pointer.as_ref().filter(|list| filtered.any(|it| it.overlaps(list)))
    {
        let message = format!(
            "a filter reads {list}, and would see the whole list and not the item of a run"
        );
        return Err(keys.mistake("runs", message));
    }
    if let Some(sent) = table.steps.as_ref().and_then(sender_of) {
        let message =
            format!("the adapter would get the answers of the `steps`, as {sent} is input");
        return Err(keys.mistake("steps", message));
    }
    let is_input = |name: &&String| sending.lists_field(name);
    if let Some(name) = table.runs.tables.iter().flat_map(|run| run.keys()).find(is_input) {
        return Err(keys.mistake("runs", format!("`runs` would replace the case's own `{name}`")));
    }
    Ok(sending)
}

/// `field`, and the fields that `derive` makes it from.
fn sources<'a>(table: &'a Fixtures, field: &'a Pointer) -> Vec<&'a Pointer> {
    let (mut found, mut next) = (vec![field], 0);
    while let Some(field) = found.get(next) {
        let template = field.field().and_then(|name| table.derive.get(name));
        let new = template.iter().flat_map(|it| it.pointers()).filter(|it| !found.contains(it));
        found.extend(Vec::from_iter(new));
        next += 1;
    }
    found
}

/// The field among `input`, or in the name of the kind, from which an adapter could tell `field`.
fn sender_of<'a>(
    table: &'a Fixtures,
    input: &'a [Pointer],
    field: &Pointer,
) -> Option<&'a Pointer> {
    let tells = |sent: &&Pointer| {
        sources(table, sent)
            .iter()
            .any(|it| sources(table, field).iter().any(|other| it.overlaps(other)))
    };
    input.iter().chain(table.kind.iter().flat_map(|name| name.pointers())).find(tells)
}

/// The nearest source wins: the case before, the enclosing objects, the file's defaults, and then
/// the config's.
fn completion(
    table: &Fixtures,
    sending: &Sending,
    keys: &KeyLines,
) -> Result<Vec<Completion>, Problem> {
    let mut steps = Vec::new();
    if !table.positions.is_empty() {
        if table.positions.iter().collect::<BTreeSet<_>>().len() < table.positions.len() {
            return Err(keys.mistake("positions", "`positions` has one name twice"));
        }
        steps.push(Completion::Positions { names: table.positions.clone(), is_flat: table.flat });
    }
    steps.extend(table.carry.iter().cloned().map(Completion::Carry));
    for (name, inheritance) in table.inherit.0.iter().cloned() {
        steps.push(match inheritance {
            Inheritance::Nearest => Completion::Inherit(name),
            Inheritance::Merged => Completion::Merge(name),
            Inheritance::Stacked => Completion::Stack(name),
        });
    }
    if table.defaults.tables.len() > 1 {
        return Err(keys.mistake("defaults", "`defaults` has one table at most"));
    }
    steps.extend(table.defaults.pointer.clone().map(Completion::FileDefaults));
    for (name, value) in table.defaults.tables.iter().flatten() {
        steps.push(Completion::Default(name.clone(), Arc::new(value.clone())));
    }
    let mut derived = Vec::from_iter(table.derive.clone());
    // A field that is made from another has more sources than that one, and must come after it.
    derived.sort_by_cached_key(|(name, _)| sources(table, &Pointer::of([name])).len());
    steps.extend(derived.into_iter().map(|(name, from)| Completion::Derive(name, from)));
    for include in &table.include {
        if include.at.tokens().is_empty() || include.at.wildcards() > 0 {
            return Err(keys.mistake("include", "`at` names one field, with no `*`"));
        }
        let is_input = sending.listed().iter().any(|sent| include.at.is_within(sent));
        steps.push(Completion::Include(Include { is_input, ..include.clone() }));
    }
    for written in &table.rewrite {
        let rewrite = Rewrite::of(written).map_err(|mistake| keys.mistake("rewrite", mistake))?;
        steps.push(Completion::Rewrite(rewrite.into()));
    }
    Ok(steps)
}

fn naming(
    table: &Fixtures,
    checks: &[Arc<Check>],
    has_scenarios: bool,
    tiers: &[TierRule],
) -> Naming {
    let rules = Pointer::of(["rules"]);
    let mut read = table.input.iter().chain(checks.iter().map(|check| &check.want));
    let has_other_use = read.any(|field| field.overlaps(&rules))
        || table.steps.as_ref().is_some_and(|field| field.overlaps(&rules));
    let stated_or_usual = table.rules.clone().or((!has_other_use).then_some(rules));
    let mut naming = Naming {
        id: table.id.clone(),
        repeated_names: table.repeated_names,
        tags: table.tags.clone(),
        tier: table.tier.clone(),
        usual_tier: None,
        rules: stated_or_usual.filter(|field| !field.tokens().is_empty()),
        operation: table.operation.clone(),
    };
    if has_scenarios {
        if naming.tags.is_empty() {
            naming.tags.push(Pointer::of(["tags"]));
        }
        naming.tier.get_or_insert_with(|| built_in("{/tier}"));
        naming.usual_tier =
            tiers.iter().map(|tier| tier.name.clone()).find(|name| name == super::DEFAULT_TIER);
    }
    naming
}
