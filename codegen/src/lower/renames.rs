//! Applies `[rename]` in the settings, which gives types, fields and variants other names.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_suite::{Problems, Result};

use super::naming::reserved_names;
use super::strings::ALL_VARIANTS;
use crate::identifiers::{camel, snake};
use crate::ir::{Body, Ir, Role};
use crate::settings::Settings;

/// A name in the IR, which can be changed through this.
struct NameSlot<'a> {
    /// The key by which the settings know the name, such as `module::Type.field`.
    path: String,
    /// Names with the same scope must differ.
    scope: String,
    name: &'a mut String,
    item: Item,
}

/// What a name belongs to.
#[derive(Clone, Copy, PartialEq)]
enum Item {
    Root,
    Type { is_in_module_of_kinds: bool },
    Variant,
    Field,
}

/// Renames what the settings ask for. It fails if a key names nothing or a new name is unusable.
pub(super) fn rename(ir: &mut Ir, settings: &Settings) -> Result<()> {
    let renames = &settings.keys.rename;
    if renames.is_empty() {
        return Ok(());
    }

    // Everything is renamed before anything is checked, so that two names can be swapped.
    let mut slots = name_slots(ir);
    for slot in &mut slots {
        if let Some(new_name) = renames.get(&slot.path) {
            new_name.clone_into(slot.name);
        }
    }

    let mut uses: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    for slot in &slots {
        *uses.entry((&slot.scope, slot.name)).or_default() += 1;
    }

    let mut problems = Problems::default();
    for slot in slots.iter().filter(|slot| renames.contains_key(&slot.path)) {
        let name = slot.name.as_str();
        let is_taken = uses[&(slot.scope.as_str(), name)] > 1;
        if let Some(reason) = objection(name, slot.item, is_taken) {
            problems.push(settings.problem(&slot.path, format!("cannot be `{name}`: {reason}")));
        }
    }

    let paths: BTreeSet<String> = slots.into_iter().map(|slot| slot.path).collect();
    for key in renames.keys().filter(|key| !paths.contains(*key)) {
        let noun = "generated type, field or variant";
        problems.push(settings.unknown_key(key, noun, paths.iter().cloned()));
    }
    problems.fail_or(())
}

/// The name of every type, field and variant.
fn name_slots(ir: &mut Ir) -> Vec<NameSlot<'_>> {
    let paths: Vec<String> = ir.types.iter().map(|named| ir.path_of(named)).collect();
    let mut slots = Vec::new();
    for (named, path) in ir.types.iter_mut().zip(paths) {
        let is_struct = matches!(named.body, Body::Struct { .. });
        let separator = if is_struct { "." } else { "::" };
        let item = if is_struct { Item::Field } else { Item::Variant };
        for name in part_names(&mut named.body) {
            let part_path = format!("{path}{separator}{name}");
            slots.push(NameSlot { path: part_path, scope: path.clone(), name, item });
        }

        let item = match named.role {
            Role::Root => Item::Root,
            _ => Item::Type { is_in_module_of_kinds: named.module.is_none() },
        };
        let scope = format!("{:?}", named.module);
        slots.push(NameSlot { path, scope, name: &mut named.name, item });
    }
    slots
}

/// The names of the fields or the variants of `body`.
fn part_names(body: &mut Body) -> Vec<&mut String> {
    match body {
        Body::Struct { fields, rest } => {
            let rest = rest.iter_mut().map(|rest| &mut rest.name);
            fields.iter_mut().map(|field| &mut field.name).chain(rest).collect()
        }
        Body::Strings(variants) => variants.iter_mut().map(|variant| &mut variant.name).collect(),
        Body::Union { variants, .. } => {
            variants.iter_mut().map(|variant| &mut variant.name).collect()
        }
        Body::Newtype(_) => Vec::new(),
    }
}

/// Why `item` cannot be called `name`; `None` if it can.
fn objection(name: &str, item: Item, is_taken: bool) -> Option<String> {
    let is_camel = name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && name != "Self";
    let is_reserved = match item {
        Item::Type { is_in_module_of_kinds } => {
            reserved_names(is_in_module_of_kinds).contains(&name)
        }
        Item::Variant => name == ALL_VARIANTS,
        Item::Root | Item::Field => false,
    };

    Some(match item {
        Item::Root => "every module has a `Root`".to_owned(),
        Item::Field if snake(name) != name => format!("write it as `{}`", snake(name)),
        Item::Type { .. } | Item::Variant if !is_camel => format!("write it as `{}`", camel(name)),
        _ if is_reserved => "generated code uses that name".to_owned(),
        _ if is_taken => "that name is taken".to_owned(),
        _ => return None,
    })
}
