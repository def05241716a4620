//! Everything that a suite or a folder of schemas generates, in memory.

use std::path::{Path, PathBuf};

use conformkit_schemas::{SchemaLoader, ValidatedSuite};
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::{ErrorCode, Result};
use proc_macro2::TokenStream;
use quote::quote;

use crate::backends::SuiteFacts;
use crate::backends::rust::{self, Items, allowed_lints, ident, module_doc};
use crate::drift::{Drift, Lock};
use crate::lower::{self, Lowered, Sources};
use crate::settings::Settings;

pub(crate) struct Rendering {
    pub lowered: Lowered,
    pub lock: Lock,
    pub sources: Sources,
    /// The body of each schema's module.
    bodies: Vec<TokenStream>,
    /// The input types and the trait, for a suite.
    interface: Option<TokenStream>,
    /// An implementation that declines every case.
    pub stub: TokenStream,
}

impl Rendering {
    pub(crate) fn of_suite(suite: &ValidatedSuite, settings: &Settings) -> Result<Self> {
        let sources = Sources::of(suite);
        Self::of(lower::suite(suite, &sources, settings)?, Some(sources), settings, &suite.root)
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
        let loader =
            SchemaLoader::new(&files.iter().map(|file| folder.join(file)).collect::<Vec<_>>(), &[]);
        Self::of(lower::schemas(folder, &files, &loader, settings)?, None, settings, folder)
    }

    fn of(
        lowered: Lowered,
        sources: Option<Sources>,
        settings: &Settings,
        folder: &Path,
    ) -> Result<Self> {
        let (ir, exact) = (&lowered.ir, quote!(conformkit::exact));
        let items = Items::of(ir, settings)?;
        let bodies =
            (0..ir.modules.len()).map(|module| items.module(Some(module), &exact)).collect();
        let methods = rust::Methods::of(ir, settings)?;
        let interface = sources
            .is_some()
            .then(|| TokenStream::from_iter([items.module(None, &exact), methods.interface()]));
        let stub = methods.stub();
        let lock = Lock::of(&lowered, settings, folder);
        Ok(Self { lowered, lock, sources: sources.unwrap_or_default(), bodies, interface, stub })
    }

    /// How it differs from `stored`. `folder` is that of the schemas, if there is no suite.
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
        let types = self.lowered.ir.modules.iter().zip(&self.bodies).map(|(module, body)| {
            (format!("{}/{}.rs", crate::backends::TYPES_FOLDER, module.name), body)
        });
        let all =
            types.chain(self.interface.iter().map(|body| ("implementation.rs".to_owned(), body)));
        all.map(|(path, body)| Ok((path, rust::source(body.clone())?))).collect()
    }

    /// The modules of types, as they are compiled.
    pub(crate) fn types(&self) -> TokenStream {
        let lints = allowed_lints();
        let modules = self.lowered.ir.modules.iter().zip(&self.bodies).map(|(module, body)| {
            let (name, docs) = (ident(&module.name), module_doc(module));
            quote!(#docs #[allow(#lints)] pub mod #name { #body })
        });
        let schemas = rust::embedded_schemas(&self.lowered.ir);
        quote! {
            #(#modules)*
            #[allow(non_upper_case_globals, unused_imports)]
            mod __schemas { use conformkit::exact::Schema; #schemas }
        }
    }

    /// The trait, the loaders, the version and the error codes of `suite`.
    pub(crate) fn suite_items(
        &self,
        suite: &ValidatedSuite,
        facts: &SuiteFacts<'_>,
    ) -> TokenStream {
        let with_schema = self.sources.files.iter().filter_map(|(path, schema)| {
            let index = suite.schemas.position(schema.as_ref()?)?;
            Some((&**path, self.lowered.ir.modules[index].name.as_str()))
        });
        let (lints, interface, loaders) =
            (allowed_lints(), &self.interface, rust::loaders(&with_schema.collect::<Vec<_>>()));
        let (codes, version) = (facts.registry.map(rust::error_code_enum), facts.version);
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
