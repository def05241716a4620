//! A page on which to browse a suite's cases, with a reference of each kind's fields.

mod reference;

use std::io::Write;

use conformkit_harness::dialects::Dialects;
use conformkit_harness::judge::escaped;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::{Case, Expect, Step};
use conformkit_suite::config::{Check, Compare};
use conformkit_suite::scan::Scan;
use conformkit_suite::{PerField, Result, odd};
use reference::{Use, Uses};
use serde::Serialize;
use serde_json::json;

use crate::program::report::{cut_short, web};
use crate::{ErrorCode, Map, Value};

const MAX_SHOWN_BYTES: usize = 4096;

/// The page for `suite`.
pub fn gallery(suite: &ValidatedSuite) -> Result<String> {
    // The cases go straight into a JSON array, which is left open until the page is written.
    let mut cases = Vec::new();
    let mut input_texts = PerField::new(shown);
    let mut uses = Uses::new();
    let add_case = |case: &Case| {
        cases.push(if cases.is_empty() { b'[' } else { b',' });
        // Writing strings to memory cannot fail.
        let _ = serde_json::to_writer(&mut cases, &entry(case, &mut input_texts, &mut uses));
    };
    let findings = Scan::whole(suite, &Dialects, add_case)?.sound()?;

    let version = json!(findings.inventory.version);
    let kinds = json!(reference::kinds(suite, &uses)?);
    let write_data = |out: &mut dyn Write| {
        write!(out, r#"{{"version":{version},"kinds":{kinds},"cases":"#)?;
        out.write_all(&cases)?;
        out.write_all(b"]}")
    };

    let mut page = Vec::new();
    web::GALLERY
        .write(suite.name(), &mut page, write_data)
        .map_err(|error| ErrorCode::CannotWrite.because(error))?;
    Ok(String::from_utf8_lossy(&page).into_owned())
}

/// The text that the page shows for `value`. Values are sent to the page as text, so that the
/// browser's JSON parser cannot round or reorder them.
fn shown(value: &Value) -> String {
    let text = match value.as_str() {
        Some(text) if needs_no_quotes(text) && !odd::is_in(value) => text.to_owned(),
        _ => escaped(&odd::as_written(&format!("{value:#}"))),
    };
    cut_short(text, MAX_SHOWN_BYTES)
}

/// Whether all of `text` can be seen without quotes, and it cannot be mistaken for JSON.
fn needs_no_quotes(text: &str) -> bool {
    text.trim() == text
        && escaped(text) == text
        && !text.is_empty()
        && text.parse::<Value>().is_err()
}

/// How `check` compares, unless it is plainly exact.
fn note_on(check: &Check) -> String {
    let mut note = String::new();
    if check.want.tokens().is_empty() && !check.got.tokens().is_empty() {
        note += &format!(" at {}", check.got);
    }
    if check.compare != Compare::Exact {
        note += &format!(" ({:?})", check.compare).to_lowercase();
    }
    if check.ignore_order {
        note += " (in any order)";
    }
    if check.any_of { note + " (any of)" } else { note }
}

/// A field's path, a note on how it is compared, and its value.
type Shown = [String; 3];

#[derive(Serialize)]
struct ShownStep {
    input: Vec<Shown>,
    expected: Vec<Shown>,
}

/// A case, as the page's script reads it.
#[derive(Serialize)]
struct Entry<'a> {
    id: &'a str,
    line: u32,
    kind: &'a str,
    tier: &'a str,
    verdict: &'a str,
    description: Option<&'a str>,
    tags: &'a [String],
    rules: &'a [String],
    steps: Vec<ShownStep>,
}

/// The entry for `case`. Its fields are also added to `uses`.
fn entry<'a>(case: &'a Case, input_texts: &mut PerField, uses: &mut Uses) -> Entry<'a> {
    let uses_of_kind = uses.entry(case.origin.kind_name.to_string()).or_default();
    let mut steps = Vec::new();
    for step in &case.steps {
        let step = ShownStep {
            input: shown_input(step, input_texts),
            expected: shown_expectations(case, step),
        };
        note_uses(uses_of_kind, &step.input, Use::Input);
        note_uses(uses_of_kind, &step.expected, Use::Expected);
        steps.push(step);
    }

    Entry {
        id: &case.id,
        line: case.line,
        kind: &case.origin.kind_name,
        tier: &case.origin.tier,
        verdict: verdict(case),
        description: case.description.as_deref(),
        tags: &case.tags,
        rules: &case.rules,
        steps,
    }
}

fn shown_input(step: &Step, input_texts: &mut PerField) -> Vec<Shown> {
    let fields = input_texts.of_all(&step.input).into_iter();
    fields.map(|(name, text)| [name.to_owned(), String::new(), text]).collect()
}

/// The values that `step` expects, and then the fields of `case` that its judge reads.
fn shown_expectations(case: &Case, step: &Step) -> Vec<Shown> {
    let mut expected = Vec::new();
    for want in step.wants.iter().filter(|want| !want.check.is_implied) {
        let path = want.check.want.tokens().join("/");
        expected.push([path, note_on(&want.check), shown(&want.value)]);
    }
    for field in case.kind.judged() {
        if let Some(value) = case.fields.get(field) {
            expected.push([field.tokens().join("/"), String::new(), shown(value)]);
        }
    }
    expected
}

/// A field keeps the first use that is noted for it.
fn note_uses(uses: &mut Map<String, Use>, fields: &[Shown], usage: Use) {
    for [path, ..] in fields {
        uses.entry(path.clone()).or_insert(usage);
    }
}

/// What `case` expects, in the words of the page.
fn verdict(case: &Case) -> &'static str {
    match case.steps[0].expect {
        _ if case.is_skipped => "skipped",
        _ if case.kind.judge().is_some() => "judged",
        Expect::Accept => "accepted",
        Expect::Reject => "rejected",
        Expect::Either => "right or rejected",
        Expect::Unstated => "recorded",
    }
}
