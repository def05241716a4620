//! Decides which traits each type derives: those that all its parts have, and those that the
//! settings ask for.

use conformkit_suite::{Problems, Result};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::ident;
use super::layout::Layout;
use super::rust_type::RustType;
use crate::ir::{Body, Ir, TypeId};
use crate::settings::{JSON_SCHEMA, Settings};

/// The derives of every type of an IR.
pub(super) struct Derives {
    /// For each type, whether it is `Copy`.
    is_copy: Vec<bool>,
    /// For each type, the paths of its derives.
    paths: Vec<Vec<TokenStream>>,
    /// The path of schemars, if its trait is asked for.
    schemars: Option<TokenStream>,
}

/// One derive that the settings ask for.
struct Request {
    /// `*`, the name of a module, or the path of a type.
    target: String,
    derive: syn::Path,
}

impl Derives {
    pub(super) fn of(ir: &Ir, layout: &Layout, settings: &Settings) -> Result<Self> {
        // A type of the user's is assumed to have no more traits than a float has.
        let is_eq = have_trait(layout, |part| matches!(part, RustType::Foreign(_)));
        let is_hash =
            have_trait(layout, |part| matches!(part, RustType::Foreign(_) | RustType::Map(_)));
        let is_copy = have_trait(layout, lacks_copy);
        let requests = requests(ir, settings)?;

        let mut paths = Vec::new();
        for (id, named) in ir.types.iter().enumerate() {
            let is_ordered = matches!(named.body, Body::Strings(_));
            let standard = [
                ("Clone", true),
                ("Copy", is_copy[id]),
                ("Debug", true),
                ("Default", has_default(ir, &named.body, &layout[id])),
                ("PartialEq", true),
                ("Eq", is_eq[id]),
                ("Hash", is_hash[id]),
                ("PartialOrd", is_ordered),
                ("Ord", is_ordered),
            ];
            let standard: Vec<&str> =
                standard.iter().filter(|(_, applies)| *applies).map(|(name, _)| *name).collect();
            let requested =
                requests.iter().filter(|request| targets_of(ir, id).contains(&request.target));
            paths.push(derive_paths(&standard, requested));
        }
        let schemars = settings.schemars().and_then(|path| path.parse().ok());
        Ok(Self { is_copy, paths, schemars })
    }

    pub(super) fn schemars(&self) -> Option<&TokenStream> {
        self.schemars.as_ref()
    }

    /// The `#[derive(...)]` of the type `id`.
    pub(super) fn attribute(&self, id: TypeId) -> TokenStream {
        let paths = &self.paths[id];
        quote!(#[derive(#(#paths),*)])
    }

    pub(super) fn is_copy(&self, rust_type: &RustType) -> bool {
        rust_type.with_parts().into_iter().all(|part| match part {
            RustType::Named(id) => self.is_copy[*id],
            part => !lacks_copy(part),
        })
    }
}

/// For each type, whether it can derive some trait. It cannot if it holds, at any depth, a part
/// that `lacks_trait`.
fn have_trait(layout: &Layout, lacks_trait: fn(&RustType) -> bool) -> Vec<bool> {
    let mut holders = vec![Vec::new(); layout.len()];
    let mut lacking = Vec::new();
    for (id, parts) in layout.iter().enumerate() {
        for part in parts.iter().flat_map(RustType::with_parts) {
            match part {
                RustType::Named(held) => holders[*held].push(id),
                part if lacks_trait(part) => lacking.push(id),
                _ => {}
            }
        }
    }

    // A type that lacks the trait passes that on to every type that holds it.
    let mut has_trait = vec![true; layout.len()];
    while let Some(id) = lacking.pop() {
        if has_trait[id] {
            has_trait[id] = false;
            lacking.extend(&holders[id]);
        }
    }
    has_trait
}

/// Whether `part` is not `Copy`, whatever it holds.
fn lacks_copy(part: &RustType) -> bool {
    use RustType::{Bool, Integer, Named, Never, Option, Tuple, Unit};
    !matches!(part, Unit | Bool | Integer(_) | Never | Option(_) | Tuple(_) | Named(_))
}

/// Whether `rust_type` is an enum of a single string, which is then its default.
pub(super) fn is_constant(ir: &Ir, rust_type: &RustType) -> bool {
    let RustType::Named(id) = rust_type else { return false };
    matches!(&ir.types[*id].body, Body::Strings(variants) if variants.len() == 1)
}

/// Whether a value of a type with this `body` and these `parts` can be made without any choice.
fn has_default(ir: &Ir, body: &Body, parts: &[RustType]) -> bool {
    match body {
        Body::Struct { fields, .. } => fields
            .iter()
            .zip(parts)
            .all(|(field, part)| !field.is_required || is_constant(ir, part)),
        Body::Strings(variants) => variants.len() == 1,
        Body::Union { .. } | Body::Newtype(_) => false,
    }
}

/// The paths of the `standard` derives, of `Serialize`, and of the `requested` derives that the
/// type does not have already.
fn derive_paths<'a>(
    standard: &[&str],
    requested: impl Iterator<Item = &'a Request>,
) -> Vec<TokenStream> {
    let mut paths: Vec<TokenStream> =
        standard.iter().map(|name| ident(name).into_token_stream()).collect();
    paths.push(quote!(exact::serde::Serialize));

    // `Deserialize` and `JsonSchema` are not derived, but written out.
    let present = standard.iter().chain(&["Serialize", "Deserialize", JSON_SCHEMA]);
    let mut names: Vec<String> = present.map(|name| (*name).to_owned()).collect();
    for Request { derive, .. } in requested {
        let name = derive.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        if !names.contains(&name) {
            paths.push(derive.to_token_stream());
            names.push(name);
        }
    }
    paths
}

/// The keys of `[derive]` that apply to the type `id`.
fn targets_of(ir: &Ir, id: TypeId) -> Vec<String> {
    let module = ir.types[id].module.map(|module| ir.modules[module].name.clone());
    ["*".to_owned(), ir.path_of(&ir.types[id])].into_iter().chain(module).collect()
}

/// The derives in the settings. It fails if a key names no module or type, or a derive is no path.
fn requests(ir: &Ir, settings: &Settings) -> Result<Vec<Request>> {
    let known_targets = || (0..ir.types.len()).flat_map(|id| targets_of(ir, id));
    let mut requests = Vec::new();
    let mut problems = Problems::default();
    for (key, derives) in &settings.keys.derive {
        let is_for_all = key == "*";
        // A type that is renamed is known by both its names.
        let target = match settings.keys.rename.get(key) {
            Some(new_name) => format!("{}{new_name}", key.trim_end_matches(|last| last != ':')),
            None => key.clone(),
        };
        if !is_for_all && !known_targets().any(|known| known == target) {
            problems.push(settings.unknown_key(key, "generated module or type", known_targets()));
        }

        for text in derives {
            match syn::parse::Parser::parse_str(syn::Path::parse_mod_style, text) {
                Ok(derive) => requests.push(Request { target: target.clone(), derive }),
                Err(_) => {
                    let message = format!("has {text:?}, which is not the path of a derive");
                    problems.push(settings.problem(key, message));
                }
            }
        }
    }
    problems.fail_or(requests)
}
