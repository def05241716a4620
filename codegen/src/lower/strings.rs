//! Makes the enum for a string whose possible values are listed.

use std::collections::HashMap;

use conformkit_schemas::{Graph, Node};
use conformkit_suite::exact::{Map, Value};

use super::expression::{Expression, nodes_in};
use crate::identifiers::{Scope, camel};
use crate::ir::{Body, Notes, StringVariant};

/// The name of the constant that lists the variants of such an enum. No variant may have it.
pub(super) const ALL_VARIANTS: &str = "ALL";

/// The enum of the `strings` that `expression` allows.
pub(super) fn enum_body(graph: &Graph, expression: &Expression, strings: &Map) -> Body {
    let texts: Vec<&str> = strings.values().filter_map(Value::as_str).collect();

    // A branch that allows just one of the strings describes that string.
    let mut notes_by_text: HashMap<&str, Notes> = HashMap::new();
    for id in graph.reachable(nodes_in(expression), Node::in_place) {
        let node = &graph[id];
        let Some([Value::String(text)]) = node.values.as_deref() else { continue };
        let notes = notes_by_text.entry(text).or_default();
        if let Some(description) = node.description.as_ref().or(node.title.as_ref()) {
            notes.description = Some(description.clone());
        }
        // With one string, the deprecation is that of the whole type.
        notes.is_deprecated |= node.is_deprecated && texts.len() > 1;
    }

    let names = Scope::reserving(&[ALL_VARIANTS]).take_all(&texts, camel);
    let variants = texts.into_iter().zip(names).map(|(text, name)| StringVariant {
        text: text.to_owned(),
        name,
        notes: notes_by_text.remove(text).unwrap_or_default(),
    });
    Body::Strings(variants.collect())
}
