//! The traits that each type derives: those that hold for all its parts, and those asked for.

use conformkit_suite::{Problems, Result};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::rust_type::RustType;
use crate::ir::{Body, Ir, TypeId};
use crate::settings::Settings;

/// For each type, whether it has a trait that nothing `lacking` has.
fn holds(parts: &[Vec<RustType>], lacking: fn(&RustType) -> bool) -> Vec<bool> {
    let (mut users, mut pending) = (vec![Vec::new(); parts.len()], Vec::new());
    for (id, own) in parts.iter().enumerate() {
        for part in own.iter().flat_map(RustType::all) {
            match part {
                RustType::Named(used) => users[*used].push(id),
                part if lacking(part) => pending.push(id),
                _ => {}
            }
        }
    }
    let mut holds = vec![true; parts.len()];
    while let Some(id) = pending.pop() {
        if std::mem::take(&mut holds[id]) {
            pending.extend(&users[id]);
        }
    }
    holds
}

fn is_not_copy(part: &RustType) -> bool {
    use RustType::{Bool, Integer, Named, Never, Option, Tuple, Unit};
    !matches!(part, Unit | Bool | Integer(_) | Never | Option(_) | Tuple(_) | Named(_))
}

/// Whether the type has just one value, which is its default.
pub(super) fn is_constant(ir: &Ir, rust_type: &RustType) -> bool {
    matches!(rust_type, RustType::Named(id) if matches!(&ir.types[*id].body, Body::Strings(words) if words.len() == 1))
}

pub(super) struct Derives {
    is_copy: Vec<bool>,
    paths: Vec<Vec<TokenStream>>,
}

impl Derives {
    pub(super) fn of(ir: &Ir, parts: &[Vec<RustType>], settings: &Settings) -> Result<Self> {
        // Of a user's type, no more is assumed than a float has.
        let is_eq = holds(parts, |part| matches!(part, RustType::Foreign(_)));
        let is_hash = holds(parts, |part| matches!(part, RustType::Foreign(_) | RustType::Map(_)));
        let is_copy = holds(parts, is_not_copy);
        let asked = asked_for(ir, settings)?;
        let paths = ir.types.iter().enumerate().map(|(id, named)| {
            let is_ordered = matches!(named.body, Body::Strings(_));
            let has_default = match &named.body {
                Body::Struct { fields, .. } => fields
                    .iter()
                    .zip(&parts[id])
                    .all(|(field, part)| !field.is_required || is_constant(ir, part)),
                Body::Strings(words) => words.len() == 1,
                _ => false,
            };
            let own = [
                ("Clone", true),
                ("Copy", is_copy[id]),
                ("Debug", true),
                ("Default", has_default),
                ("PartialEq", true),
                ("Eq", is_eq[id]),
                ("Hash", is_hash[id]),
                ("PartialOrd", is_ordered),
                ("Ord", is_ordered),
            ];
            let mut names = Vec::from_iter(own.iter().filter(|it| it.1).map(|it| it.0.to_owned()));
            let mut paths =
                Vec::from_iter(names.iter().map(|name| super::ident(name).into_token_stream()));
            paths.push(quote!(exact::serde::Serialize));
            names.extend(["Serialize", "Deserialize"].map(str::to_owned));
            for (_, path) in asked.iter().filter(|(key, _)| keys_of(ir, id).contains(key)) {
                let name =
                    path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
                if !names.contains(&name) {
                    paths.push(path.to_token_stream());
                    names.push(name);
                }
            }
            paths
        });
        Ok(Self { paths: paths.collect(), is_copy })
    }

    pub(super) fn attribute(&self, id: TypeId) -> TokenStream {
        let paths = &self.paths[id];
        quote!(#[derive(#(#paths),*)])
    }

    pub(super) fn is_copy(&self, rust_type: &RustType) -> bool {
        rust_type.all().into_iter().all(|part| match part {
            RustType::Named(id) => self.is_copy[*id],
            part => !is_not_copy(part),
        })
    }
}

/// The keys of `[derive]` that speak of the type `id`.
fn keys_of(ir: &Ir, id: TypeId) -> Vec<String> {
    let module = ir.types[id].module.map(|module| ir.modules[module].name.clone());
    ["*".to_owned(), ir.path_of(&ir.types[id])].into_iter().chain(module).collect()
}

fn asked_for(ir: &Ir, settings: &Settings) -> Result<Vec<(String, syn::Path)>> {
    let (mut asked, mut problems) = (Vec::new(), Problems::default());
    for (key, paths) in &settings.keys.derive {
        let known = || (0..ir.types.len()).flat_map(|id| keys_of(ir, id));
        // A type that is renamed is known by both its names.
        let renamed = settings
            .keys
            .rename
            .get(key)
            .map(|name| format!("{}{name}", key.trim_end_matches(|last| last != ':')));
        let path_now = renamed.unwrap_or_else(|| key.clone());
        if !known().any(|known| known == path_now) {
            problems.push(settings.unknown_key(key, "generated module or type", known()));
        }
        for path in paths {
            match syn::parse::Parser::parse_str(syn::Path::parse_mod_style, path) {
                Ok(path) => asked.push((path_now.clone(), path)),
                Err(_) => problems.push(
                    settings
                        .problem(key, format!("has {path:?}, which is not the path of a derive")),
                ),
            }
        }
    }
    problems.or(asked)
}
