//! Names for types. A name follows from where its subschema is written, never from the order in
//! which types were met, so adding a property renames only what wants the same name.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_schemas::{NodeId, Place};
use conformkit_suite::Pointer;

use super::draft::only_node;
use super::shaper::Shaper;
use super::short_names::short_names;
use super::tops::ROOT;
use crate::identifiers::{Scope, camel, camel_words, singular, stem};
use crate::ir::{ModuleId, TypeId};

/// Generated code uses these without a path.
const RESERVED: &[&str] = &[ROOT, "Box", "Err", "None", "Ok", "Option", "Some", "String", "Vec"];
/// Imported with `*`, these would hide the prelude's. Only a schema's author gives such a name.
const PRELUDE: &[&str] = &["Default", "From", "Into", "Result"];
/// These are beside the types of inputs.
const INTERFACE: &[&str] = &["Implementation", "ErrorCode"];

fn reserved(is_input: bool) -> Vec<&'static str> {
    [RESERVED, if is_input { INTERFACE } else { &[] }].concat()
}

pub(super) fn is_reserved(name: &str, is_input: bool) -> bool {
    reserved(is_input).contains(&name)
}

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

/// The words on the way to a subschema, from the nearest one that has a name of its own.
#[derive(Clone)]
struct Way {
    source: Source,
    words: Vec<String>,
}

impl Way {
    fn start(source: Source, word: String) -> Self {
        Self { source, words: vec![word] }
    }

    fn then(mut self, word: String) -> Self {
        self.words.push(word);
        Self { source: Source::Path, ..self }
    }

    /// Changes its last word. The root's own word is left for when nothing else tells.
    fn ending(mut self, change: impl FnOnce(&str) -> String) -> Self {
        let last = if self.is_root() { None } else { self.words.pop() };
        self.then(change(&last.unwrap_or_default()))
    }

    fn is_root(&self) -> bool {
        self.source == Source::Path && self.words == [ROOT]
    }
}

impl Shaper {
    /// The name that the schema's author gave to `node`, as a definition or in a title.
    pub(super) fn given_name(&self, node: NodeId) -> Option<String> {
        let place = self.graph[node].place.as_ref()?;
        if place.pointer.is_empty() {
            return Some(camel(&stem(&place.file)));
        }
        self.way_to(place).filter(|way| way.source != Source::Path)?.words.pop()
    }

    /// Whether `node` is the root of its file, or merely wrapped by it.
    pub(super) fn is_file_root(&self, node: NodeId) -> bool {
        self.graph[node]
            .place
            .as_ref()
            .and_then(|place| self.way_to(place))
            .is_some_and(|way| way.is_root())
    }

    /// There is none to a branch of a choice, unless it has a title.
    fn way_to(&self, place: &Place) -> Option<Way> {
        let pointer: Pointer = place.pointer.parse().ok()?;
        let mut way = Some(Way::start(Source::Path, ROOT.to_owned()));
        let mut rest = pointer.tokens();
        while let [keyword, after @ ..] = rest {
            let ending = |way: Option<Way>, ending: &str| {
                Some(way?.ending(|last| format!("{last}{ending}")))
            };
            let one_of_many =
                |way: Option<Way>, ending: &str| Some(way?.ending(|last| singular(last, ending)));
            let (key, mut consumed) = (after.first().map_or("", String::as_str), 2);
            way = match keyword.as_str() {
                "$defs" | "definitions" => Some(Way::start(Source::Definition, camel(key))),
                "properties" => way.map(|way| way.then(camel_words(key))),
                "patternProperties" => one_of_many(way, "Value"),
                "prefixItems" | "items" if key.parse::<usize>().is_ok() => {
                    ending(way, &format!("Item{key}"))
                }
                "allOf" => way,
                "anyOf" | "oneOf" | "dependencies" | "dependentSchemas" => None,
                other => {
                    consumed = 1;
                    match other {
                        "items" | "additionalItems" | "unevaluatedItems" => {
                            one_of_many(way, "Item")
                        }
                        "additionalProperties" | "unevaluatedProperties" => {
                            one_of_many(way, "Value")
                        }
                        "if" | "then" | "else" | "not" => None,
                        // Schemas kept under keys of the author's own, such as `components`.
                        _ => Some(Way::start(Source::Definition, camel(other))),
                    }
                }
            };
            rest = rest.get(consumed..).unwrap_or_default();
            let taken = &pointer.tokens()[..pointer.tokens().len() - rest.len()];
            let here = Place { pointer: Pointer::of(taken).to_string(), file: place.file.clone() };
            let is_named = keyword == "allOf"
                || way.as_ref().is_some_and(|way| way.source == Source::Definition);
            if let Some(title) = self.titles.get(&here).filter(|_| !is_named) {
                way = Some(Way::start(Source::Title, title.clone()));
            }
        }
        way
    }

    pub(super) fn note_titles(&mut self) {
        let titled = self.graph.nodes().filter_map(|(_, node)| {
            Some((node.place.clone()?, short_name(node.title.as_deref()?)?))
        });
        self.titles.extend(titled);
    }

    /// The way to the subschema of the type `id`, and whether that is in another file.
    fn own_way(&self, id: TypeId) -> Option<(bool, &Place, Way)> {
        self.way_from(self.types[id].node?, self.types[id].module)
    }

    fn way_from(&self, node: NodeId, module: ModuleId) -> Option<(bool, &Place, Way)> {
        let place = self.graph[node].place.as_ref()?;
        let mut way = self.way_to(place)?;
        let is_foreign = self.modules[module].file.as_ref() != Some(&place.file);
        if is_foreign && way.source == Source::Path && way.words[0] == ROOT {
            way.words[0] = camel(&stem(&place.file));
        }
        (!way.is_root()).then_some((is_foreign, place, way))
    }

    /// Names those of `used` that have no name yet.
    pub(super) fn assign_names(&mut self, used: &BTreeSet<TypeId>) {
        let is_input = |module: usize| self.modules[module].file.is_none();
        let mut scopes = Vec::from_iter(
            (0..self.modules.len()).map(|it| Scope::reserving(&reserved(is_input(it)))),
        );
        for id in used {
            scopes[self.types[*id].module].take(&self.types[*id].name);
        }
        self.take_given_names(used, &mut scopes);
        // A type is made after the one that uses it, so its parent's way is known by then.
        let mut ways: Vec<Way> = Vec::new();
        for id in 0..self.types.len() {
            ways.push(self.derived_way(id, &ways));
        }
        let mut unnamed: BTreeMap<usize, Vec<TypeId>> = BTreeMap::new();
        for id in used.iter().filter(|id| self.types[**id].name.is_empty()) {
            unnamed.entry(self.types[*id].module).or_default().push(*id);
        }
        for (module, ids) in unnamed {
            for name in PRELUDE {
                scopes[module].take(name);
            }
            let ways = Vec::from_iter(ids.iter().map(|id| ways[*id].words.clone()));
            for (id, name) in ids.into_iter().zip(short_names(&ways, &mut scopes[module])) {
                self.types[id].name = name;
            }
        }
    }

    /// Of two definitions with one name, the second is numbered. A title that is taken is passed over.
    fn take_given_names(&mut self, used: &BTreeSet<TypeId>, scopes: &mut [Scope]) {
        let unnamed = used.iter().copied().filter(|id| self.types[*id].name.is_empty());
        let mut wishes = Vec::from_iter(unnamed.filter_map(|id| {
            let (is_foreign, place, mut way) = self.own_way(id)?;
            let rank = (is_foreign, way.source, place.pointer.len(), place.clone());
            (way.source != Source::Path).then_some((rank, way.words.pop()?, id))
        }));
        wishes.sort();
        for (_, name, id) in &wishes {
            let name =
                if RESERVED.contains(&name.as_str()) { format!("{name}Type") } else { camel(name) };
            self.types[*id].name = scopes[self.types[*id].module].take(&name).unwrap_or_default();
        }
        for ((_, source, ..), name, id) in wishes {
            if source == Source::Definition && self.types[id].name.is_empty() {
                self.types[id].name = scopes[self.types[id].module].take_numbered(&camel(&name));
            }
        }
    }

    fn derived_way(&self, id: TypeId, earlier: &[Way]) -> Way {
        let (name, hint) = (&self.types[id].name, &self.types[id].hint);
        if !name.is_empty() {
            return Way::start(Source::Path, name.clone());
        }
        if let Some((.., way)) = self.own_way(id).filter(|(.., way)| way.source == Source::Path) {
            return way;
        }
        // The part of a subschema that is of one JSON type is named for it, wherever it is met.
        let whole = only_node(&self.types[id].expression).filter(|_| self.types[id].node.is_none());
        let way = match whole.and_then(|node| self.way_from(node, self.types[id].module)) {
            Some((.., way)) if way.source != Source::Path => way,
            _ => {
                let root = || Way::start(Source::Path, ROOT.to_owned());
                let around = hint.parent.map_or_else(root, |parent| earlier[parent].clone());
                if hint.word.is_empty() { around } else { around.then(hint.word.clone()) }
            }
        };
        // An ending is said once, however deep lists and unions nest.
        way.ending(|last| {
            format!("{}{}", last.strip_suffix(&hint.ending).unwrap_or(last), hint.ending)
        })
    }
}
