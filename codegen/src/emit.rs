//! From the model to Rust source.

mod docs;
mod error_codes;
mod harness;
mod items;
mod layout;

use conformkit_suite::exact::Value;
use conformkit_suite::files::GENERATED_MARKER;
use conformkit_suite::{ErrorCode, Problem};
pub(crate) use docs::doc;
pub(crate) use error_codes::{error_code_enum, error_code_page};
pub(crate) use harness::{interface, loaders, tests};
pub(crate) use items::modules;
use proc_macro2::TokenStream;
use quote::quote;

use crate::identifiers::ident;
use crate::model::Model;

/// Formats `tokens` as a file, under the header that marks it as generated.
pub(crate) fn source(tokens: TokenStream) -> Result<String, Problem> {
    let text = prettyplease::unparse(&syn::parse2(tokens).map_err(internal)?);
    let mut spaced =
        format!("// {GENERATED_MARKER}. Do not edit: change the source and regenerate.\n");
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

/// One `static` per module, holding its schema and all that the schema refers to.
pub(crate) fn embedded_schemas(model: &Model) -> TokenStream {
    let statics = model.modules.iter().map(|module| {
        let name = ident(&module.name);
        let documents = module.schema.documents.iter().map(|document| {
            let (uri, text) = (&document.uri, Value::from(&document.contents).to_string());
            quote!((#uri, #text))
        });
        quote!(pub static #name: Schema = Schema::new(&[#(#documents),*]);)
    });
    quote!(#(#statics)*)
}
