//! Generates the Rust code and the lock of a suite, or of a folder of schemas, in memory. Both
//! `conformkit generate` and `build.rs` start from this.

use std::path::{Path, PathBuf};

use conformkit_schemas::{SchemaLoader, ValidatedSuite};
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::{ErrorCode, Result};
use proc_macro2::TokenStream;
use quote::quote;

use crate::backends::rust::{self, Items, allowed_lints, ident, module_doc};
use crate::backends::{SuiteFacts, TYPES_FOLDER};
use crate::drift::{Drift, Lock};
use crate::lower::{self, Lowered, Sources};
use crate::settings::Settings;

/// The generated Rust code, and the lock of what it was generated from.
pub(crate) struct Rendering {
    pub lowered: Lowered,
    pub lock: Lock,
    /// The files and kinds of a suite; empty for a folder of schemas.
    pub sources: Sources,
    /// The body of each schema's module.
    bodies: Vec<TokenStream>,
    /// For a suite, its input and output types and the traits for an implementation.
    interface: Option<TokenStream>,
    /// An implementation that declines every case.
    pub stub: TokenStream,
}

impl Rendering {
    pub(crate) fn of_suite(suite: &ValidatedSuite, settings: &Settings) -> Result<Self> {
        let sources = Sources::of(suite);
        let lowered = lower::suite(suite, &sources, settings)?;
        Self::of(lowered, Some(sources), settings, &suite.root)
    }

    pub(crate) fn of_schemas(folder: &Path, settings: &Settings) -> Result<Self> {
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

        let paths: Vec<PathBuf> = files.iter().map(|file| folder.join(file)).collect();
        let lowered = lower::schemas(folder, &files, &SchemaLoader::new(&paths, &[]), settings)?;
        Self::of(lowered, None, settings, folder)
    }

    fn of(
        lowered: Lowered,
        sources: Option<Sources>,
        settings: &Settings,
        folder: &Path,
    ) -> Result<Self> {
        let ir = &lowered.ir;
        let exact = quote!(conformkit::exact);
        let items = Items::of(ir, settings)?;
        let bodies =
            (0..ir.modules.len()).map(|module| items.module(Some(module), &exact)).collect();

        let traits = rust::Traits::of(ir, settings)?;
        let interface = sources.is_some().then(|| {
            let mut interface = items.module(None, &exact);
            interface.extend(traits.definitions());
            interface
        });
        let stub = traits.stub();

        let lock = Lock::of(&lowered, settings, folder);
        Ok(Self { lowered, lock, sources: sources.unwrap_or_default(), bodies, interface, stub })
    }

    /// Compares the lock with the `stored` one. If there is no suite, the schemas are in `folder`.
    pub(crate) fn drift<'a>(
        &'a self,
        stored: &'a Lock,
        folder: &'a Path,
        suite: Option<&'a ValidatedSuite>,
    ) -> Drift<'a> {
        let folder = suite.map_or(folder, |suite| &suite.root);
        let suite = suite.map(|suite| (suite, &self.sources));
        Drift { stored, current: &self.lock, lowered: &self.lowered, folder, suite }
    }

    /// The files that are committed for review, by their path within the generated folder.
    pub(crate) fn review_files(&self) -> Result<Vec<(String, String)>> {
        let mut files = Vec::new();
        for (module, body) in self.lowered.ir.modules.iter().zip(&self.bodies) {
            files.push((format!("{TYPES_FOLDER}/{}.rs", module.name), rust::source(body.clone())?));
        }
        if let Some(interface) = &self.interface {
            files.push(("implementation.rs".to_owned(), rust::source(interface.clone())?));
        }
        Ok(files)
    }

    /// The modules of types, as they are compiled.
    pub(crate) fn types(&self) -> TokenStream {
        let lints = allowed_lints();
        let modules = self.lowered.ir.modules.iter().zip(&self.bodies).map(|(module, body)| {
            let name = ident(&module.name);
            let docs = module_doc(module);
            quote!(#docs #[allow(#lints)] pub mod #name { #body })
        });
        let schemas = rust::embedded_schemas(&self.lowered.ir);
        quote! {
            #(#modules)*
            #[allow(non_upper_case_globals, unused_imports)]
            mod __schemas { use conformkit::exact::Schema; #schemas }
        }
    }

    /// The traits, the loaders, the version and the error codes of `suite`.
    pub(crate) fn suite_items(
        &self,
        suite: &ValidatedSuite,
        facts: &SuiteFacts<'_>,
    ) -> TokenStream {
        let with_schema = self.sources.files.iter().filter_map(|(path, schema)| {
            // A loader reads a whole file, for which a schema of excerpts has no type.
            let schema = schema.as_ref().filter(|schema| !suite.describes_excerpts(schema))?;
            let index = suite.schemas.position(schema)?;
            Some(rust::Loader { path, module: &self.lowered.ir.modules[index].name })
        });
        let loaders = rust::loaders(&with_schema.collect::<Vec<_>>());

        let lints = allowed_lints();
        let interface = &self.interface;
        let codes = facts.registry.map(rust::error_code_enum);
        let version = facts.version;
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
