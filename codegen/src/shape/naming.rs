//! Names for types. A name follows from where its subschema is written, never from the order in
//! which types were met, so adding one property renames nothing else.

use std::collections::HashMap;

use conformkit_suite::Pointer;
use conformkit_suite::schemas::{NodeId, Place};

use super::{Shaper, TypeId};
use crate::identifiers::{Scope, camel, camel_words, singular};

pub(super) const ROOT: &str = "Root";
/// Generated code uses these without a path.
const RESERVED: &[&str] = &[
    ROOT,
    "Box",
    "Err",
    "None",
    "Ok",
    "Option",
    "Some",
    "String",
    "Vec",
    "Implementation",
    "ErrorCode",
];

/// A title or description as a name, unless it is a whole sentence.
pub(super) fn short_name(text: &str) -> Option<String> {
    (1..=5).contains(&text.split_whitespace().count()).then(|| camel(text))
}

/// How a name was arrived at, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Definition,
    Title,
    Path,
}

impl Shaper {
    /// The name that the schema's author gave to `node`, as a definition or in a title.
    pub(super) fn given_name(&self, node: NodeId) -> Option<String> {
        let place = self.graph[node].place.as_ref()?;
        if place.pointer.is_empty() {
            return Some(camel(&crate::identifiers::stem(&place.file)));
        }
        self.name_at(place).filter(|(source, _)| *source != Source::Path).map(|(_, name)| name)
    }

    /// Whether `node` is the root of its file, or merely wrapped by it.
    pub(super) fn is_file_root(&self, node: NodeId) -> bool {
        self.graph[node]
            .place
            .as_ref()
            .and_then(|place| self.name_at(place))
            .is_some_and(|found| found == (Source::Path, String::new()))
    }

    /// The empty name is the file's root. A branch of a choice has none, unless it has a title.
    fn name_at(&self, place: &Place) -> Option<(Source, String)> {
        let pointer: Pointer = place.pointer.parse().ok()?;
        let mut name = Some((Source::Path, String::new()));
        let mut rest = pointer.tokens();
        while let [keyword, after @ ..] = rest {
            let extended = |suffix: &str| {
                name.as_ref().map(|(_, name)| (Source::Path, format!("{name}{suffix}")))
            };
            let (key, mut consumed) = (after.first().map_or("", String::as_str), 2);
            let is_index = key.parse::<usize>().is_ok();
            name = match keyword.as_str() {
                "$defs" | "definitions" => Some((Source::Definition, camel(key))),
                "properties" => extended(&camel_words(key)),
                "patternProperties" => extended("Value"),
                "prefixItems" | "items" if is_index => extended(&format!("Item{key}")),
                "allOf" => name,
                "anyOf" | "oneOf" | "dependencies" | "dependentSchemas" => None,
                other => {
                    consumed = 1;
                    match other {
                        "items" | "additionalItems" | "unevaluatedItems" => {
                            name.map(|(_, name)| (Source::Path, singular(&name)))
                        }
                        "additionalProperties" | "unevaluatedProperties" => extended("Value"),
                        "if" | "then" | "else" | "not" => None,
                        // Schemas kept under keys of the author's own, such as `components`.
                        _ => Some((Source::Definition, camel(other))),
                    }
                }
            };
            rest = rest.get(consumed..).unwrap_or_default();
            let here = Place {
                pointer: Pointer::of(&pointer.tokens()[..pointer.tokens().len() - rest.len()])
                    .to_string(),
                file: place.file.clone(),
            };
            let is_named = keyword == "allOf"
                || name.as_ref().is_some_and(|(source, _)| *source == Source::Definition);
            if let Some(title) = self.titles.get(&here).filter(|_| !is_named) {
                name = Some((Source::Title, title.clone()));
            }
        }
        name
    }

    pub(super) fn note_titles(&mut self) {
        let fresh = self.graph.nodes().skip(self.titled_nodes);
        self.titles.extend(fresh.filter_map(|(_, node)| {
            Some((node.place.clone()?, short_name(node.title.as_deref()?)?))
        }));
        self.titled_nodes = self.graph.nodes().count();
    }

    /// Names every type that has no name yet.
    pub(crate) fn assign_names(&mut self) {
        let mut scopes: HashMap<usize, Scope> = HashMap::new();
        let mut wishes: Vec<(bool, Source, usize, Place, String, TypeId)> = Vec::new();
        for (id, named) in self.types.iter().enumerate() {
            let scope = scopes.entry(named.module).or_insert_with(|| {
                let is_interface = self.modules[named.module].file.is_none();
                Scope::reserving(&RESERVED[..RESERVED.len() - if is_interface { 0 } else { 2 }])
            });
            if !named.name.is_empty() {
                scope.take(&named.name);
            } else if let Some(place) = named.node.and_then(|node| self.graph[node].place.as_ref())
                && let Some((source, name)) = self.name_at(place)
            {
                let is_foreign = self.modules[named.module].file.as_ref() != Some(&place.file);
                let file = if is_foreign && source == Source::Path {
                    camel(&crate::identifiers::stem(&place.file))
                } else {
                    String::new()
                };
                wishes.push((
                    is_foreign,
                    source,
                    place.pointer.len(),
                    place.clone(),
                    file + &name,
                    id,
                ));
            }
        }
        wishes.sort();
        for (_, source, _, _, name, id) in wishes.into_iter().filter(|wish| !wish.4.is_empty()) {
            let (scope, name) = (scopes.entry(self.types[id].module).or_default(), camel(&name));
            let is_reserved = source != Source::Path && RESERVED.contains(&name.as_str());
            self.types[id].name = scope
                .take(&name)
                .or_else(|| scope.take(&format!("{name}Type")).filter(|_| is_reserved))
                .unwrap_or_default();
        }
        // A type is made after the one that uses it, so its parent is named by now.
        for id in 0..self.types.len() {
            let named = &self.types[id];
            if named.name.is_empty() {
                let parent = named.hint.parent.map_or("", |parent| &self.types[parent].name);
                let scope = scopes.entry(named.module).or_default();
                let alone =
                    (parent == ROOT).then(|| scope.take(&camel(&named.hint.suffix))).flatten();
                self.types[id].name = alone.unwrap_or_else(|| {
                    scope.take_numbered(&camel(&format!("{parent} {}", named.hint.suffix)))
                });
            }
        }
    }
}
