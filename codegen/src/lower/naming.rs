//! Names the types. A name follows from where its subschema is written, never from the order in
//! which types were met, so adding a property renames only the types that want the same name.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_schemas::{NodeId, Place};

use super::draft::Draft;
use super::expression::only_node;
use super::name_paths::{NamePath, Origin, ROOT, path_to};
use super::schema_set::SchemaSet;
use super::short_names::short_names;
use crate::identifiers::{Scope, camel, stem};
use crate::ir::{ModuleId, TypeId};

/// Generated code uses these names without a path.
const RESERVED: &[&str] = &[ROOT, "Box", "Err", "None", "Ok", "Option", "Some", "String", "Vec"];
/// The module of inputs and outputs has these names besides.
const RESERVED_AMONG_KINDS: &[&str] = &["Implementation", "ErrorCode"];
/// Imported with `*`, types with these names would hide those of Rust's prelude. So a type gets
/// such a name only if the schema's author gave it.
const PRELUDE: &[&str] = &["Default", "From", "Into", "Result"];

/// The names that no type may have, in the module of inputs and outputs or in that of a schema.
pub(super) fn reserved_names(is_module_of_kinds: bool) -> Vec<&'static str> {
    [RESERVED, if is_module_of_kinds { RESERVED_AMONG_KINDS } else { &[] }].concat()
}

/// Names each of the `used` drafts that has no name yet.
pub(super) fn assign_names(schemas: &SchemaSet, drafts: &mut [Draft], used: &BTreeSet<TypeId>) {
    let mut scopes: Vec<Scope> = (0..schemas.module_count())
        .map(|module| Scope::reserving(&reserved_names(schemas.file_of(module).is_none())))
        .collect();
    for id in used {
        scopes[drafts[*id].module].take(&drafts[*id].name);
    }

    assign_given_names(schemas, drafts, used, &mut scopes);
    assign_derived_names(schemas, drafts, used, &mut scopes);
}

/// A type's claim on the name that the schema's author gave it. The strongest claim sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Claim<'a> {
    /// Whether the subschema is in another file than the schema of the type's module.
    is_foreign: bool,
    origin: Origin,
    pointer_length: usize,
    place: &'a Place,
    name: String,
    id: TypeId,
}

impl<'a> Claim<'a> {
    /// `None` unless the subschema of `draft` is a definition or has a title.
    fn of(schemas: &'a SchemaSet, id: TypeId, draft: &Draft) -> Option<Self> {
        let place = schemas.graph[draft.node?].place.as_ref()?;
        let mut path = path_to(schemas, place).filter(|path| path.origin != Origin::Derived)?;
        Some(Self {
            is_foreign: schemas.file_of(draft.module) != Some(&place.file),
            origin: path.origin,
            pointer_length: place.pointer.len(),
            place,
            name: path.words.pop()?,
            id,
        })
    }
}

/// Names the types of definitions and of titled subschemas. Of two definitions with one name, the
/// second is numbered. A title that is taken is passed over, and its type gets a derived name.
fn assign_given_names(
    schemas: &SchemaSet,
    drafts: &mut [Draft],
    used: &BTreeSet<TypeId>,
    scopes: &mut [Scope],
) {
    let unnamed = used.iter().copied().filter(|id| drafts[*id].name.is_empty());
    let mut claims: Vec<Claim<'_>> =
        unnamed.filter_map(|id| Claim::of(schemas, id, &drafts[id])).collect();
    claims.sort();

    for Claim { name, id, .. } in &claims {
        let draft = &mut drafts[*id];
        let is_reserved = RESERVED.contains(&name.as_str());
        let name = if is_reserved { format!("{name}Type") } else { camel(name) };
        draft.name = scopes[draft.module].take(&name).unwrap_or_default();
    }

    for Claim { origin, name, id, .. } in claims {
        let draft = &mut drafts[id];
        if origin == Origin::Definition && draft.name.is_empty() {
            draft.name = scopes[draft.module].take_numbered(&camel(&name));
        }
    }
}

/// Names the remaining types for where they are used.
fn assign_derived_names(
    schemas: &SchemaSet,
    drafts: &mut [Draft],
    used: &BTreeSet<TypeId>,
    scopes: &mut [Scope],
) {
    // A draft is made after the draft that holds it, so its parent's path is known by then.
    let mut paths: Vec<NamePath> = Vec::new();
    for draft in drafts.iter() {
        paths.push(derived_path(schemas, draft, &paths));
    }

    let mut unnamed: BTreeMap<ModuleId, Vec<TypeId>> = BTreeMap::new();
    for id in used.iter().filter(|id| drafts[**id].name.is_empty()) {
        unnamed.entry(drafts[*id].module).or_default().push(*id);
    }

    for (module, ids) in unnamed {
        let scope = &mut scopes[module];
        for name in PRELUDE {
            scope.take(name);
        }
        let words: Vec<Vec<String>> = ids.iter().map(|id| paths[*id].words.clone()).collect();
        for (id, name) in ids.into_iter().zip(short_names(&words, scope)) {
            drafts[id].name = name;
        }
    }
}

/// The words from which the name of `draft` is derived. `earlier` has the paths of the drafts
/// before it.
fn derived_path(schemas: &SchemaSet, draft: &Draft, earlier: &[NamePath]) -> NamePath {
    if !draft.name.is_empty() {
        return NamePath::new(Origin::Derived, draft.name.clone());
    }
    if let Some(node) = draft.node
        && let Some(path) = path_seen_from(schemas, node, draft.module)
        && path.origin == Origin::Derived
    {
        return path;
    }

    let path = path_of_whole(schemas, draft).unwrap_or_else(|| path_of_use(draft, earlier));
    // A suffix is said once, however deep lists and unions nest.
    let suffix = &draft.hint.suffix;
    path.with_last_word(|last| format!("{}{suffix}", last.strip_suffix(suffix).unwrap_or(last)))
}

/// The path of the named subschema of which `draft` is the part of one JSON type. Such a part is
/// named for the whole subschema, wherever it is first met.
fn path_of_whole(schemas: &SchemaSet, draft: &Draft) -> Option<NamePath> {
    if draft.node.is_some() {
        return None;
    }
    let path = path_seen_from(schemas, only_node(&draft.expression)?, draft.module)?;
    (path.origin != Origin::Derived).then_some(path)
}

/// The path of the type that holds `draft`, followed by the word for its place there.
fn path_of_use(draft: &Draft, earlier: &[NamePath]) -> NamePath {
    let hint = &draft.hint;
    let parent = hint.parent.map_or_else(NamePath::root, |parent| earlier[parent].clone());
    if hint.word.is_empty() { parent } else { parent.followed_by(hint.word.clone()) }
}

/// The path to `node` for a type in `module`, where the root of another file is called by the name
/// of that file. `None` for the module's own root.
fn path_seen_from(schemas: &SchemaSet, node: NodeId, module: ModuleId) -> Option<NamePath> {
    let place = schemas.graph[node].place.as_ref()?;
    let mut path = path_to(schemas, place)?;
    let is_foreign = schemas.file_of(module) != Some(&place.file);
    if is_foreign && path.origin == Origin::Derived && path.words[0] == ROOT {
        path.words[0] = camel(&stem(&place.file));
    }
    (!path.is_root()).then_some(path)
}
