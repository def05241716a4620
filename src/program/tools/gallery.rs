//! A page on which to browse a suite's cases, with a reference of each kind's fields.

mod reference;

use std::io::Write;

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::{Case, Expect};
use conformkit_suite::config::{Check, Compare};
use conformkit_suite::scan::Scan;
use conformkit_suite::{PerField, Result, odd};
use reference::{Use, Uses};
use serde::Serialize;
use serde_json::json;

use crate::Value;
use crate::program::report::web;
use conformkit_harness::dialects::Dialects;
use conformkit_harness::judge::escaped;

const MAX_SHOWN_BYTES: usize = 4096;

/// The page for `suite`.
pub fn gallery(suite: &ValidatedSuite) -> Result<String> {
    let (mut cases, mut texts, mut uses) = (Vec::new(), PerField::new(shown), Uses::new());
    let add = |case: &Case| {
        cases.push(if cases.is_empty() { b'[' } else { b',' });
        // Writing strings to memory cannot fail.
        let _ = serde_json::to_writer(&mut cases, &entry(case, &mut texts, &mut uses));
    };
    let findings = Scan::whole(suite, &Dialects, add)?.sound()?;
    let (version, kinds) =
        (json!(findings.inventory.version), json!(reference::kinds(suite, &uses)?));
    let write_data = |out: &mut dyn Write| {
        write!(out, r#"{{"version":{version},"kinds":{kinds},"cases":"#)?;
        out.write_all(&cases)?;
        out.write_all(b"]}")
    };
    let mut page = Vec::new();
    (web::GALLERY.write(suite.name(), &mut page, write_data))
        .map_err(|error| crate::ErrorCode::CannotWrite.because(error))?;
    Ok(String::from_utf8_lossy(&page).into_owned())
}

/// Values travel as text, so that the browser's JSON parser cannot round or reorder them.
fn shown(value: &Value) -> String {
    let is_plain = |text: &&str| {
        text.trim() == *text
            && escaped(text) == *text
            && !text.is_empty()
            && text.parse::<Value>().is_err()
    };
    crate::program::report::cut_short(
        value
            .as_str()
            .filter(|text| is_plain(text) && !odd::is_in(value))
            .map_or_else(|| escaped(&odd::as_written(&format!("{value:#}"))), str::to_owned),
        MAX_SHOWN_BYTES,
    )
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

/// A field's path, what else there is to say of it, and its value.
type Shown = [String; 3];

#[derive(Serialize)]
struct ShownStep {
    input: Vec<Shown>,
    expected: Vec<Shown>,
}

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

fn entry<'a>(case: &'a Case, texts: &mut PerField, uses: &mut Uses) -> Entry<'a> {
    let own = uses.entry(case.origin.kind_name.to_string()).or_default();
    let mut used = |name: String, how: Use, note: String, text: String| {
        own.entry(name.clone()).or_insert(how);
        [name, note, text]
    };
    let mut steps = Vec::new();
    for step in &case.steps {
        let fields = texts.of_all(&step.input).into_iter();
        let input: Vec<_> = fields
            .map(|(name, text)| used(name.to_owned(), Use::Input, String::new(), text))
            .collect();
        let wants = step
            .wants
            .iter()
            .filter(|want| !want.check.is_implied)
            .map(|want| (&want.check.want, note_on(&want.check), &*want.value));
        let judged = case
            .kind
            .judged()
            .iter()
            .filter_map(|field| Some((field, String::new(), case.fields.get(field)?)));
        let expected = wants.chain(judged).map(|(field, note, value)| {
            used(field.tokens().join("/"), Use::Expected, note, shown(value))
        });
        steps.push(ShownStep { input, expected: expected.collect() });
    }
    let verdict = match case.steps[0].expect {
        _ if case.is_skipped => "skipped",
        _ if case.kind.judge().is_some() => "judged",
        Expect::Accept => "accepted",
        Expect::Reject => "rejected",
        Expect::Either => "right or rejected",
        Expect::Unstated => "recorded",
    };
    Entry {
        id: &case.id,
        line: case.line,
        kind: &case.origin.kind_name,
        tier: &case.origin.tier,
        verdict,
        description: case.description.as_deref(),
        tags: &case.tags,
        rules: &case.rules,
        steps,
    }
}
