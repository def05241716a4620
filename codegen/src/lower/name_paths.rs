//! Reads the words for a type's name off the JSON Pointer of its subschema.
//!
//! For example, `/$defs/job/properties/steps/items` gives the words `Job` and `Step`.

use std::collections::HashMap;

use conformkit_schemas::{Graph, NodeId, Place};
use conformkit_suite::Pointer;

use super::schema_set::SchemaSet;
use crate::identifiers::{camel, camel_if_short, camel_words, singular, stem};

/// The name of the type of a whole document.
pub(super) const ROOT: &str = "Root";

/// Where the last word of a [`NamePath`] comes from, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    /// The subschema's key in `$defs`.
    Definition,
    /// The subschema's `title`.
    Title,
    /// The subschema has no name of its own, so the word says where it is used.
    Derived,
}

/// The words that lead to a subschema, from the nearest enclosing one that has a name of its own.
#[derive(Clone)]
pub(super) struct NamePath {
    pub origin: Origin,
    /// Outermost first.
    pub words: Vec<String>,
}

impl NamePath {
    pub(super) fn new(origin: Origin, word: String) -> Self {
        Self { origin, words: vec![word] }
    }

    pub(super) fn root() -> Self {
        Self::new(Origin::Derived, ROOT.to_owned())
    }

    pub(super) fn is_root(&self) -> bool {
        self.origin == Origin::Derived && self.words == [ROOT]
    }

    /// The path with one more word.
    pub(super) fn followed_by(mut self, word: String) -> Self {
        self.words.push(word);
        Self { origin: Origin::Derived, ..self }
    }

    /// The path with its last word changed. `Root` is never changed, but followed by a new word:
    /// the items of a root are called `Item`, and `RootItem` only if that name is taken.
    pub(super) fn with_last_word(mut self, change: impl FnOnce(&str) -> String) -> Self {
        let last = if self.is_root() { None } else { self.words.pop() };
        self.followed_by(change(&last.unwrap_or_default()))
    }
}

/// Each title in `graph` that is short enough to be a name, by where it is written.
pub(super) fn titles(graph: &Graph) -> HashMap<Place, String> {
    let titled = graph.nodes().filter_map(|(_, node)| {
        let name = camel_if_short(node.title.as_deref()?)?;
        Some((node.place.clone()?, name))
    });
    titled.collect()
}

/// The name that the schema's author gave to `node`: by its file, as a definition, or in a title.
pub(super) fn given_name(schemas: &SchemaSet, node: NodeId) -> Option<String> {
    let place = schemas.graph[node].place.as_ref()?;
    if place.pointer.is_empty() {
        return Some(camel(&stem(&place.file)));
    }
    let mut path = path_to(schemas, place)?;
    if path.origin == Origin::Derived { None } else { path.words.pop() }
}

/// Whether `node` is the root of its file, or a part of the root's `allOf`.
pub(super) fn is_file_root(schemas: &SchemaSet, node: NodeId) -> bool {
    let Some(place) = &schemas.graph[node].place else { return false };
    path_to(schemas, place).is_some_and(|path| path.is_root())
}

/// The words that lead to the subschema at `place`. There are none for a subschema within a
/// branch of a choice or a condition, unless a title or a definition starts the path anew.
pub(super) fn path_to(schemas: &SchemaSet, place: &Place) -> Option<NamePath> {
    let pointer: Pointer = place.pointer.parse().ok()?;
    let tokens = pointer.tokens();

    let mut path = Some(NamePath::root());
    let mut position = 0;
    // The name of a component may be a keyword, such as `items`.
    if let [section, kind, name, ..] = tokens
        && section == "components"
        && kind == "schemas"
    {
        path = Some(NamePath::new(Origin::Definition, camel(name)));
        position = 3;
    }
    while let Some(keyword) = tokens.get(position) {
        let key = tokens.get(position + 1).map_or("", String::as_str);
        path = step(path, keyword, key);
        position += if takes_key(keyword, key) { 2 } else { 1 };

        // A definition's key is a better name than its title. The title of a part of an `allOf`
        // describes only that part.
        let ignores_title = keyword == "allOf"
            || path.as_ref().is_some_and(|path| path.origin == Origin::Definition);
        let pointer = Pointer::of(&tokens[..position.min(tokens.len())]).to_string();
        let title = schemas.titles.get(&Place { pointer, file: place.file.clone() });
        if let Some(title) = title
            && !ignores_title
        {
            path = Some(NamePath::new(Origin::Title, title.clone()));
        }
    }
    path
}

/// Whether `keyword` holds several subschemas, so that the `next` token picks one of them.
fn takes_key(keyword: &str, next: &str) -> bool {
    match keyword {
        "$defs" | "definitions" | "properties" | "patternProperties" | "allOf" | "anyOf"
        | "oneOf" | "dependencies" | "dependentSchemas" => true,
        "prefixItems" | "items" => next.parse::<usize>().is_ok(),
        _ => false,
    }
}

/// The path to a subschema under `keyword`, given the `path` to the schema that has the keyword.
/// `key` is the next token of the pointer.
fn step(path: Option<NamePath>, keyword: &str, key: &str) -> Option<NamePath> {
    Some(match keyword {
        "$defs" | "definitions" => NamePath::new(Origin::Definition, camel(key)),
        "properties" => path?.followed_by(camel_words(key)),
        "prefixItems" | "items" if takes_key(keyword, key) => {
            path?.with_last_word(|last| format!("{last}Item{key}"))
        }
        "items" | "additionalItems" | "unevaluatedItems" => {
            path?.with_last_word(|last| singular(last, "Item"))
        }
        "patternProperties" | "additionalProperties" | "unevaluatedProperties" => {
            path?.with_last_word(|last| singular(last, "Value"))
        }
        "allOf" => path?,
        "anyOf" | "oneOf" | "dependencies" | "dependentSchemas" => return None,
        "if" | "then" | "else" | "not" => return None,
        // Some authors keep schemas under keys of their own, such as `components`.
        _ => NamePath::new(Origin::Definition, camel(keyword)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(pointer: &str) -> Place {
        Place { file: std::path::Path::new("a.json").into(), pointer: pointer.to_owned() }
    }

    fn words(schemas: &SchemaSet, pointer: &str) -> Option<String> {
        Some(path_to(schemas, &place(pointer))?.words.join(" "))
    }

    #[test]
    fn a_pointer_gives_the_words_from_the_nearest_definition() {
        for (pointer, expected) in [
            ("/$defs/job/properties/steps/items", Some("Job Step")),
            ("/properties/env/additionalProperties", Some("Root EnvValue")),
            ("/properties/range/prefixItems/1", Some("Root RangeItem1")),
            ("/allOf/0/properties/items", Some("Root Items")),
            ("/items", Some("Root Item")),
            ("/components/schemas/pet", Some("Pet")),
            ("/components/schemas/properties/properties/tags/items", Some("Properties Tag")),
            ("/oneOf/0/properties/mode", None),
        ] {
            assert_eq!(words(&SchemaSet::new(), pointer).as_deref(), expected, "{pointer}");
        }
    }

    #[test]
    fn a_title_names_a_branch_but_not_a_definition_or_a_part_of_all_of() {
        let mut schemas = SchemaSet::new();
        for pointer in ["/oneOf/0", "/$defs/job", "/allOf/0"] {
            schemas.titles.insert(place(pointer), "Titled".to_owned());
        }

        assert_eq!(words(&schemas, "/oneOf/0/properties/mode").unwrap(), "Titled Mode");
        assert_eq!(words(&schemas, "/$defs/job").unwrap(), "Job");
        assert_eq!(words(&schemas, "/allOf/0").unwrap(), "Root");
    }
}
