//! Everything that a suite or a folder of schemas generates, in memory.

use std::path::{Path, PathBuf};

use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::scan::Suite;
use conformkit_suite::schemas::{LoadedSchema, SchemaLoader};
use conformkit_suite::{ErrorCode, Result};
use proc_macro2::TokenStream;
use quote::quote;

use crate::emit::{self, doc};
use crate::identifiers::ident;
use crate::inputs;
use crate::lock::Lock;
use crate::model::Model;
use crate::sources::Sources;

/// Names and sizes come from the schema, so lints about them are nothing a user could act on.
pub(crate) fn allowed_lints() -> TokenStream {
    quote!(
        dead_code,
        missing_docs,
        unreachable_code,
        clippy::enum_variant_names,
        clippy::large_enum_variant,
        clippy::module_inception,
        clippy::type_complexity,
        clippy::upper_case_acronyms,
        clippy::too_long_first_doc_paragraph,
        clippy::disallowed_names,
        clippy::wrong_self_convention,
        clippy::new_ret_no_self
    )
}

pub(crate) struct Rendering {
    pub model: Model,
    pub lock: Lock,
    pub sources: Sources,
    /// The body of each schema's module.
    bodies: Vec<TokenStream>,
    /// The input types and the trait, for a suite.
    interface: Option<TokenStream>,
}

impl Rendering {
    pub(crate) fn of_suite(suite: &Suite) -> Result<Self> {
        let files: Vec<PathBuf> = suite.schemas.paths().iter().map(PathBuf::from).collect();
        let mut model =
            Model::load(&suite.root, &files, suite.schemas.loader(), &["load", "conformkit"])?;
        let sources = Sources::of(suite);
        let mut lock = Lock::of(&model, &suite.root);
        let kinds;
        (kinds, lock.kinds) = inputs::add(&sources, suite, &mut model)?;
        model.shaper.assign_names();
        let mut bodies = emit::modules(&model, &quote!(conformkit::exact))?;
        let (inputs, interface) = (bodies.pop(), emit::interface(&model, &kinds));
        Ok(Self { model, lock, sources, bodies, interface: Some(quote!(#inputs #interface)) })
    }

    pub(crate) fn of_schemas(folder: &Path) -> Result<Self> {
        let files: Vec<PathBuf> = patterns::find(folder, "**/*.json", Reach::Authored)?
            .into_iter()
            .map(PathBuf::from)
            .collect();
        if files.is_empty() {
            return Err(ErrorCode::NoFixtureFiles
                .because("there is no schema here")
                .in_file(folder)
                .into());
        }
        let loader =
            SchemaLoader::new(&files.iter().map(|file| folder.join(file)).collect::<Vec<_>>(), &[]);
        let mut model = Model::load(folder, &files, &loader, &[])?;
        model.shaper.assign_names();
        let bodies = emit::modules(&model, &quote!(conformkit::exact))?;
        Ok(Self {
            lock: Lock::of(&model, folder),
            model,
            sources: Sources::default(),
            bodies,
            interface: None,
        })
    }

    /// The files that are committed for review, by their path within the generated folder.
    pub(crate) fn review_files(&self) -> Result<Vec<(String, String)>> {
        let types = self
            .model
            .modules
            .iter()
            .zip(&self.bodies)
            .map(|(module, body)| (format!("types/{}.rs", module.name), body));
        let all =
            types.chain(self.interface.iter().map(|body| ("implementation.rs".to_owned(), body)));
        all.map(|(path, body)| Ok((path, emit::source(body.clone())?))).collect()
    }

    /// The modules of types, as they are compiled.
    pub(crate) fn types(&self) -> TokenStream {
        let lints = allowed_lints();
        let modules = self.model.modules.iter().zip(&self.bodies).map(|(module, body)| {
            let (name, docs) = (ident(&module.name), module_doc(&module.schema));
            quote!(#docs #[allow(#lints)] pub mod #name { #body })
        });
        let schemas = emit::embedded_schemas(&self.model);
        quote! {
            #(#modules)*
            #[allow(non_upper_case_globals, unused_imports)]
            mod __schemas { use conformkit::exact::Schema; #schemas }
        }
    }

    /// The trait, the loaders, the version and the error codes of `suite`.
    pub(crate) fn suite_items(&self, suite: &Suite, version: &str) -> TokenStream {
        let with_schema = self.sources.files.iter().filter_map(|(path, schema)| {
            let index = suite.schemas.position(schema.as_ref()?)?;
            Some((&**path, self.model.modules[index].name.as_str()))
        });
        let (lints, interface, loaders) =
            (allowed_lints(), &self.interface, emit::loaders(&with_schema.collect::<Vec<_>>()));
        let registry = suite.registry.as_ref().filter(|_| suite.keeps_own_manifest());
        let codes = registry.map(emit::error_code_enum);
        quote! {
            /// The version of the suite, from its manifest.
            #[allow(dead_code)]
            pub const SUITE_VERSION: &str = #version;
            #[allow(#lints)]
            mod __interface { #interface #codes }
            pub use __interface::*;
            /// One function per fixture file, in modules that mirror the folders.
            #[allow(#lints)]
            pub mod load { #loaders }
        }
    }
}

pub(crate) fn module_doc(schema: &LoadedSchema) -> TokenStream {
    doc(&format!(
        "The types of {}.",
        schema.documents[0].file.file_name().unwrap_or_default().display()
    ))
}
