//! Writes a crate of types that does not depend on conformkit. `conformkit types` writes one for
//! any schemas, and `conformkit generate` writes one for a suite.

mod formats;
mod manifest;
mod support;

use std::path::Path;

use conformkit_suite::files::{self, is_generated};
use conformkit_suite::{ErrorCode, Result};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::artefacts::Artefacts;
use crate::backends::SuiteFacts;
use crate::backends::rust::{self, Home, Items, SCHEMAS_MODULE, allowed_lints, ident, module_doc};
use crate::identifiers::Scope;
use crate::ir::{Ir, Module};
use crate::settings::Settings;
use manifest::Manifest;

/// This sentence in a generated `lib.rs` lets a later run see that the crate needs its settings.
const ADJUSTED: &str = " They are adjusted by a file of settings.";
/// This one lets it see that the crate is a suite's.
const OF_A_SUITE: &str = " The crate also has the inputs, outputs and version of a suite.";

/// Cargo and rustc give files with these stems a meaning of their own.
const SPECIAL_FILES: &[&str] = &["lib", "main", "mod"];

/// What the crate of a suite has, besides the types of the suite's schemas.
pub(crate) struct SuiteParts<'a> {
    pub facts: &'a SuiteFacts<'a>,
    /// Lets typed tests see that the crate is not out of date.
    pub fingerprint: u64,
}

/// A crate that is to be written.
pub(crate) struct CrateWriter<'a> {
    pub folder: &'a Path,
    pub ir: &'a Ir,
    pub settings: &'a Settings,
    pub suite: Option<SuiteParts<'a>>,
}

impl CrateWriter<'_> {
    /// Adds the files of the crate to `artefacts`.
    pub(crate) fn add_to(&self, artefacts: &mut Artefacts) -> Result<()> {
        let formats = self.formats()?;
        let irs = std::iter::once(self.ir).chain(formats.as_ref().map(|(ir, _)| ir));
        let modules: Vec<&Module> = irs.flat_map(|ir| &ir.modules).collect();

        // A schema may be called `exact` too.
        let module_names: Vec<&str> = modules.iter().map(|module| module.name.as_str()).collect();
        let exact = ident(&Scope::reserving(&module_names).take_numbered("exact"));
        let home = Home::TypesCrate(exact.clone());
        let mut all_items = vec![Items::of(self.ir, self.settings, home.clone())?];
        if let Some((ir, settings)) = &formats {
            all_items.push(Items::of(ir, settings, home.clone())?);
        }

        let manifest = Manifest::of(self.folder, self.settings)?;
        let shared_support = manifest.shared_support();
        let has_own_support = shared_support.is_none();
        let source = self.folder.join("src");
        support::add(&source.join(exact.to_string()), shared_support, artefacts)?;

        let mut declarations = add_modules(&all_items, &source, artefacts)?;
        declarations.extend(support::declaration(&exact, has_own_support));
        for (name, body) in self.private_modules(&all_items, &home, has_own_support) {
            artefacts.add(source.join(format!("{name}.rs")), rust::source(body)?);
            let name = ident(name);
            let unformatted = unformatted();
            declarations.extend(quote!(#unformatted mod #name;));
        }
        artefacts.add(source.join("lib.rs"), rust::source(self.library(&declarations, &exact))?);
        artefacts.own_folder(source, "rs");

        manifest.add_to(artefacts);
        self.refuse_to_lose_types()
    }

    /// For a suite, the types of those of conformkit's formats that it has no schema of its own
    /// for, and the settings that apply to them.
    fn formats(&self) -> Result<Option<(Ir, Settings)>> {
        if self.suite.is_none() {
            return Ok(None);
        }
        let settings = self.settings.for_other_schemas();
        Ok(Some((formats::lacking_in(self.ir, &settings)?, settings)))
    }

    /// The name and the body of each module that users do not see.
    fn private_modules(
        &self,
        all_items: &[Items<'_>],
        home: &Home,
        has_own_support: bool,
    ) -> Vec<(&'static str, TokenStream)> {
        let import = home.import();
        let own_items = &all_items[0];
        let statics = all_items.iter().map(|items| rust::embedded_schemas(items.ir));
        let mut modules = vec![(
            SCHEMAS_MODULE,
            quote!(#![allow(non_upper_case_globals)] #import use exact::Schema; #(#statics)*),
        )];

        if let Some(suite) = &self.suite {
            let kinds = own_items.module(None);
            let codes = suite.facts.registry.map(rust::error_code_enum);
            modules.push(("__suite", quote!(#![allow(unused_imports)] #kinds #codes)));
        }

        let mut impls: TokenStream = all_items.iter().filter_map(Items::json_schemas).collect();
        if has_own_support {
            impls.extend(own_items.json_schemas_of_exact());
        }
        if !impls.is_empty() {
            modules.push(("__json_schemas", quote!(#import #impls)));
        }
        modules
    }

    /// The crate's `lib.rs`, which has these `declarations` of modules.
    fn library(&self, declarations: &TokenStream, exact: &Ident) -> TokenStream {
        let adjusted = self.settings.digest().map(|_| quote!(#![doc = #ADJUSTED]));
        let of_a_suite = self.suite.as_ref().map(|_| quote!(#![doc = #OF_A_SUITE]));
        let suite_items = self.suite.as_ref().map(|SuiteParts { facts, fingerprint }| {
            let version = rust::suite_version(facts.version);
            quote! {
                pub use self::__suite::*;
                #version
                #[doc(hidden)]
                pub const __FINGERPRINT: u64 = #fingerprint;
                #[doc(hidden)]
                pub type __Value = #exact::Value;
            }
        });
        let lints = allowed_lints();

        quote! {
            //! Types generated from JSON Schemas, one module per schema.
            //!
            //! With the default feature `validate`, each module's `Root` deserializes exactly the
            //! documents that its schema accepts. Without it, a document need only fit the types.
            //! Either way, a document is serialized back without loss.
            #of_a_suite
            #adjusted
            #![allow(#lints, clippy::deprecated_cfg_attr)]
            #declarations
            #suite_items
        }
    }

    /// Fails if the crate is there already, and was made in a way that this run would undo.
    fn refuse_to_lose_types(&self) -> Result<()> {
        let library = self.folder.join("src/lib.rs");
        if !is_generated(&library) {
            return Ok(());
        }
        let text = files::read_text(&library)?;

        let problem = if text.contains(ADJUSTED) && !self.settings.is_given() {
            ErrorCode::UnusableCall.because(
                "the crate was generated with --settings; give that again, or an empty file for no settings",
            )
        } else if text.contains(OF_A_SUITE) && self.suite.is_none() {
            ErrorCode::WouldOverwrite
                .because("`conformkit generate` wrote this crate for a suite; name another folder")
        } else {
            return Ok(());
        };
        Err(problem.in_file(library).into())
    }
}

/// Keeps rustfmt out of a module. A schema called `rustfmt` would hide the tool from a plain
/// `#[rustfmt::skip]`.
fn unformatted() -> TokenStream {
    quote!(#[cfg_attr(rustfmt, rustfmt::skip)])
}

/// Adds a file in `source` for the module of each schema, and returns their declarations.
fn add_modules(
    all_items: &[Items<'_>],
    source: &Path,
    artefacts: &mut Artefacts,
) -> Result<TokenStream> {
    let mut declarations = TokenStream::new();
    for items in all_items {
        for (index, module) in items.ir.modules.iter().enumerate() {
            let is_special = SPECIAL_FILES.contains(&module.name.as_str());
            let file = format!("{}{}.rs", module.name, if is_special { "_types" } else { "" });
            artefacts.add(source.join(&file), rust::source(items.module(Some(index)))?);

            let name = ident(&module.name);
            let docs = module_doc(module);
            let path = is_special.then(|| quote!(#[path = #file]));
            let unformatted = unformatted();
            declarations.extend(quote!(#docs #path #unformatted pub mod #name;));
        }
    }
    Ok(declarations)
}
