//! From the IR to Rust source.

mod choices;
mod derives;
mod docs;
mod error_codes;
mod harness;
mod items;
mod layout;
mod literals;
mod methods;
mod records;
mod replacements;
mod rust_type;

use conformkit_suite::{ErrorCode, Problem};
pub(crate) use docs::doc;
pub(crate) use error_codes::{error_code_enum, error_code_page};
pub(crate) use harness::{Test, loaders, tests};
pub(crate) use items::Items;
pub(crate) use methods::Methods;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use crate::ir::{Ir, Module};

pub(crate) fn is_keyword(name: &str) -> bool {
    name == "gen" || syn::parse_str::<Ident>(name).is_err()
}

pub(crate) fn ident(name: &str) -> Ident {
    if is_keyword(name) {
        Ident::new_raw(name, Span::call_site())
    } else {
        Ident::new(name, Span::call_site())
    }
}

/// Names and sizes come from the schema, so lints about them are nothing a user could act on.
pub(crate) fn allowed_lints() -> TokenStream {
    quote!(
        dead_code,
        deprecated,
        missing_docs,
        unreachable_code,
        clippy::box_default,
        clippy::enum_variant_names,
        clippy::large_enum_variant,
        clippy::module_inception,
        clippy::type_complexity,
        clippy::upper_case_acronyms,
        clippy::too_long_first_doc_paragraph,
        clippy::too_many_arguments,
        clippy::disallowed_names,
        clippy::wrong_self_convention,
        clippy::new_ret_no_self
    )
}

pub(crate) fn formatted(tokens: TokenStream) -> Result<String, Problem> {
    Ok(prettyplease::unparse(&syn::parse2(tokens).map_err(internal)?))
}

/// Formats `tokens` as a file, under the header that marks it as generated.
pub(crate) fn source(tokens: TokenStream) -> Result<String, Problem> {
    let text = formatted(tokens)?;
    let mut spaced = super::header("//");
    let mut is_between_items = true;
    for line in text.lines() {
        let is_import = line.starts_with("use ");
        spaced +=
            if is_between_items && !(is_import && spaced.ends_with(";\n")) { "\n" } else { "" };
        spaced += line;
        spaced += "\n";
        is_between_items = !line.starts_with([' ', '/']) && line.ends_with(['}', ';']);
    }
    Ok(spaced)
}

fn internal(error: impl std::fmt::Display) -> Problem {
    ErrorCode::MalformedSchema
        .because(format!("no Rust could be generated, which is a fault in conformkit: {error}"))
}

pub(crate) fn module_doc(module: &Module) -> TokenStream {
    doc(&format!("The types of {}.", module.file_name))
}

/// One `static` per module, holding its schema and all that the schema refers to.
pub(crate) fn embedded_schemas(ir: &Ir) -> TokenStream {
    let statics = ir.modules.iter().map(|module| {
        let (name, asserts_formats) = (ident(&module.name), module.asserts_formats);
        let documents = module.documents.iter().map(|(uri, document)| {
            let text = document.to_string();
            quote!((#uri, #text))
        });
        quote!(pub static #name: Schema = Schema::new(&[#(#documents),*], #asserts_formats);)
    });
    quote!(#(#statics)*)
}
