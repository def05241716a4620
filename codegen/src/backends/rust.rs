//! The Rust backend, which turns the IR into Rust source.
//!
//! | To change | Edit |
//! |---|---|
//! | the methods or impls of every generated type, such as by adding a method | `common` |
//! | what only one sort of type has | `structs`, `enums` or `newtypes` |
//! | which traits a type derives | `derives` |
//! | the impls for schemars | `json_schemas` |
//! | which Rust type a shape gets | `layout` |
//! | the traits that an implementation under test has | `traits` |
//! | the loader and the test of each fixture file | `fixture_functions` |
//!
//! Generated code calls the support library as `exact`. A new method should be `#[inline]`, so that
//! it is compiled only where it is used. It needs a line in docs/types.md, and its name belongs in
//! `RESERVED_METHODS`, in `shared_fields`, if a union can have it.
//!
//! After a change, `cargo codegen` and `examples/generate` rewrite this repository's own generated
//! files, and their diff shows what the change does. The tests in `shared_fields` show how to check
//! generated source without compiling it.

mod common;
mod derives;
mod docs;
mod enums;
mod error_codes;
mod fixture_functions;
mod items;
mod json_schemas;
mod layout;
mod literals;
mod newtypes;
mod replacements;
mod rust_type;
mod shared_fields;
mod structs;
mod traits;
mod writer;

use conformkit_suite::{ErrorCode, Problem};
pub(crate) use docs::doc;
pub(crate) use error_codes::{error_code_enum, error_code_page};
pub(crate) use fixture_functions::{Loader, Test, loaders, tests};
pub(crate) use items::{Home, Items};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
pub(crate) use traits::Traits;

use crate::ir::{Ir, Module};

/// The module of embedded schemas, which every crate of types has.
pub(crate) const SCHEMAS_MODULE: &str = "__schemas";

/// Where the types of a suite are, as its typed tests see them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    SameCrate,
    /// In a crate of types, whose `exact` need not be that of the tests.
    OtherCrate,
}

pub(crate) fn is_keyword(name: &str) -> bool {
    // `gen` is a keyword since edition 2024, though `syn` accepts it as an identifier.
    name == "gen" || syn::parse_str::<Ident>(name).is_err()
}

/// `name` as an identifier, which is raw if it is a keyword.
pub(crate) fn ident(name: &str) -> Ident {
    if is_keyword(name) {
        Ident::new_raw(name, Span::call_site())
    } else {
        Ident::new(name, Span::call_site())
    }
}

/// An expression of type `Option<&str>`.
pub(crate) fn optional_str(text: Option<&str>) -> TokenStream {
    match text {
        Some(text) => quote!(Some(#text)),
        None => quote!(None),
    }
}

/// The lints that generated code allows. Its names and sizes come from the schema, so a user could
/// not act on these lints.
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
    Ok(prettyplease::unparse(&syn::parse2(tokens).map_err(internal_error)?))
}

/// Formats `tokens` as a file, under the header that marks it as generated.
pub(crate) fn source(tokens: TokenStream) -> Result<String, Problem> {
    let text = formatted(tokens)?;
    let mut spaced = super::header("//");
    // The formatter leaves no blank lines, so one is put before each item that is not a further `use`.
    let mut is_between_items = true;
    for line in text.lines() {
        let continues_imports = line.starts_with("use ") && spaced.ends_with(";\n");
        if is_between_items && !continues_imports {
            spaced += "\n";
        }
        spaced += line;
        spaced += "\n";
        is_between_items = !line.starts_with([' ', '/']) && line.ends_with(['}', ';']);
    }
    Ok(spaced)
}

fn internal_error(error: impl std::fmt::Display) -> Problem {
    ErrorCode::MalformedSchema
        .because(format!("no Rust could be generated, which is a fault in conformkit: {error}"))
}

pub(crate) fn module_doc(module: &Module) -> TokenStream {
    doc(&format!("The types of {}.", module.file_name))
}

pub(crate) fn suite_version(version: &str) -> TokenStream {
    quote! {
        /// The version of the suite, from its manifest.
        #[allow(dead_code)]
        pub const SUITE_VERSION: &str = #version;
    }
}

/// One `static` per module, holding its schema and all that the schema refers to.
pub(crate) fn embedded_schemas(ir: &Ir) -> TokenStream {
    let statics = ir.modules.iter().map(|module| {
        let name = ident(&module.name);
        let asserts_formats = module.asserts_formats;
        let documents = module.documents.iter().map(|(uri, document)| {
            let text = document.to_string();
            quote!((#uri, #text))
        });
        quote!(pub static #name: Schema = Schema::new(&[#(#documents),*], #asserts_formats);)
    });
    quote!(#(#statics)*)
}
