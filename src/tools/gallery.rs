//! A page on which to browse a suite's cases, with a reference of the fields in its schemas.

use std::collections::BTreeMap;

use conformkit_suite::cases::{Case, Expect, Step};
use conformkit_suite::config::Compare;
use conformkit_suite::scan::{Scan, Suite};
use conformkit_suite::schemas::{Graph, NodeId, Types};
use conformkit_suite::{PerField, Result, odd};
use serde_json::{Value as Json, json};

use crate::Value;
use crate::dialects::Dialects;
use crate::report::web;

const MAX_SHOWN_BYTES: usize = 4096;

/// The page for `suite`.
pub fn gallery(suite: &Suite) -> Result<String> {
    let (mut cases, mut texts) = (Vec::new(), PerField::new(shown));
    let findings =
        Scan::whole(suite, &Dialects, |case| cases.push(entry(case, &mut texts)))?.sound()?;
    let data = json!({ "version": findings.inventory.version, "cases": cases, "objects": objects(suite)? });
    let mut page = Vec::new();
    (web::GALLERY.write(suite.name(), &mut page, |out| write!(out, "{data}")))
        .map_err(|error| crate::ErrorCode::CannotWrite.because(error))?;
    Ok(String::from_utf8_lossy(&page).into_owned())
}

/// Values travel as text, so that the browser's JSON parser cannot round or reorder them.
fn shown(value: &Value) -> String {
    let is_plain =
        |text: &&str| text.trim() == *text && !text.is_empty() && text.parse::<Value>().is_err();
    crate::report::cut_short(
        value
            .as_str()
            .filter(|text| is_plain(text) && !odd::is_in(value))
            .map_or_else(|| odd::as_written(&format!("{value:#}")).into_owned(), str::to_owned),
        MAX_SHOWN_BYTES,
    )
}

fn entry(case: &Case, texts: &mut PerField) -> Json {
    let step = |step: &Step| {
        let input = texts.of_all(&step.input);
        let wants = step.wants.iter().map(|want| {
            let rule = if want.check.compare == Compare::Exact {
                String::new()
            } else {
                format!(" ({:?})", want.check.compare).to_lowercase()
            };
            let field = if want.check.want.tokens().is_empty() {
                &want.check.got
            } else {
                &want.check.want
            };
            (
                format!(
                    "{}{rule}{}",
                    field.tokens().join("/"),
                    if want.check.any_of { " (any of)" } else { "" }
                ),
                shown(&want.value),
            )
        });
        let judged =
            case.kind.judged().iter().filter_map(|field| {
                Some((field.tokens().join("/"), shown(case.fields.get(field)?)))
            });
        json!({ "input": input, "expected": Vec::from_iter(wants.chain(judged)) })
    };
    let verdict = match case.steps[0].expect {
        _ if case.is_skipped => "skipped",
        _ if case.kind.judge().is_some() => "judged",
        Expect::Accept => "accepted",
        Expect::Reject => "rejected",
        Expect::Either => "right or rejected",
        Expect::Unstated => "recorded",
    };
    json!({
        "id": case.id, "line": case.line, "kind": *case.origin.kind_name, "tier": *case.origin.tier, "verdict": verdict,
        "description": case.description, "tags": case.tags, "rules": case.rules, "steps": Vec::from_iter(case.steps.iter().map(step)),
    })
}

/// Each subschema that declares properties.
fn objects(suite: &Suite) -> Result<Vec<Json>> {
    let mut graph = Graph::default();
    for schema in suite.schemas.paths().iter().filter_map(|path| suite.schemas.get(path)) {
        graph.add_schema(schema)?;
    }
    let mut found = BTreeMap::new();
    for (_, node) in graph.nodes().filter(|(_, node)| !node.properties.is_empty()) {
        let Some(place) = node.place.as_ref().filter(|place| place.file.is_file()) else {
            continue;
        };
        let field = |(name, id): (&String, &NodeId)| json!({ "name": name, "type": type_of(&graph, *id, 3), "required": node.required.contains(name), "description": graph.description(*id) });
        let label =
            format!("{}#{}", place.file.file_name().unwrap_or_default().display(), place.pointer);
        found.insert(place, json!({ "place": label.trim_end_matches('#'), "description": node.description, "fields": Vec::from_iter(node.properties.iter().map(field)) }));
    }
    Ok(found.into_values().collect())
}

fn type_of(graph: &Graph, id: NodeId, depth: usize) -> String {
    let nodes: Vec<_> = graph.closure([id]).into_iter().map(|id| &graph[id]).collect();
    let inner =
        |id: NodeId| if depth == 0 { "…".to_owned() } else { type_of(graph, id, depth - 1) };
    let types = nodes.iter().fold(Types::ALL, |types, node| types & node.types);
    let options: Vec<String> = match (
        nodes.iter().find_map(|node| node.values.as_ref()),
        nodes.iter().find_map(|node| node.choices.first()),
    ) {
        (Some(values), _) => values.iter().map(Value::to_string).collect(),
        (None, Some(choice)) if types == Types::ALL => {
            choice.branches.iter().map(|branch| inner(*branch)).collect()
        }
        _ if types == Types::ALL => vec!["any".to_owned()],
        _ if types == Types::NONE => vec!["not allowed".to_owned()],
        _ => Types::NAMED
            .iter()
            .filter(|(_, kind)| types.meets(*kind))
            .map(|(name, kind)| match nodes.iter().find_map(|node| node.items) {
                Some(items) if *kind == Types::ARRAY => format!("list of {}", inner(items)),
                _ if types & *kind == Types::INTEGER => "integer".to_owned(),
                _ => (*name).to_owned(),
            })
            .collect(),
    };
    options.join(" or ")
}
