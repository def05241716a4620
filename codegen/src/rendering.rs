//! Generates the Rust code and the lock of a suite, or of a folder of schemas, in memory. Both
//! `conformkit generate` and `build.rs` start from this.

use std::path::{Path, PathBuf};

use conformkit_schemas::{SchemaLoader, ValidatedSuite};
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::{ErrorCode, Result};
use proc_macro2::TokenStream;
use quote::quote;

use crate::backends::rust::{self, Home, Items, Origin, Traits, allowed_lints, ident, module_doc};
use crate::backends::{SuiteFacts, TYPES_FOLDER, generated_registry};
use crate::drift::{Drift, Lock};
use crate::lower::{self, Lowered, Sources};
use crate::settings::Settings;

/// The types, and the lock of what they were made from.
pub(crate) struct Rendering {
    pub lowered: Lowered,
    pub settings: Settings,
    pub lock: Lock,
    /// The files and kinds of a suite; empty for a folder of schemas.
    pub sources: Sources,
    /// The traits for an implementation of the suite.
    pub traits: Traits,
    code: Code,
}

/// The Rust code of the types, for a crate that depends on conformkit.
struct Code {
    /// The body of each schema's module.
    bodies: Vec<TokenStream>,
    /// For a suite, its input and output types.
    kinds: Option<TokenStream>,
    json_schemas: Option<TokenStream>,
}

impl Rendering {
    pub(crate) fn of_suite(suite: &ValidatedSuite, settings: Settings) -> Result<Self> {
        let sources = Sources::of(suite);
        let lowered = lower::suite(suite, &sources, &settings)?;
        let lock = Lock::of(&lowered, &settings, &suite.root, generated_registry(suite));
        Self::of(lowered, Some(sources), settings, lock)
    }

    pub(crate) fn of_schemas(folder: &Path, settings: Settings) -> Result<Self> {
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
        let lowered = lower::schemas(folder, &files, &SchemaLoader::new(&paths, &[]), &settings)?;
        let lock = Lock::of(&lowered, &settings, folder, None);
        Self::of(lowered, None, settings, lock)
    }

    fn of(
        lowered: Lowered,
        sources: Option<Sources>,
        settings: Settings,
        lock: Lock,
    ) -> Result<Self> {
        let ir = &lowered.ir;
        let items = Items::of(ir, &settings, Home::BuildScript)?;
        let code = Code {
            bodies: (0..ir.modules.len()).map(|module| items.module(Some(module))).collect(),
            kinds: sources.is_some().then(|| items.module(None)),
            json_schemas: items.json_schemas(),
        };
        let traits = Traits::of(ir, &settings)?;
        Ok(Self { lowered, settings, lock, sources: sources.unwrap_or_default(), traits, code })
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
        for (module, body) in self.lowered.ir.modules.iter().zip(&self.code.bodies) {
            files.push((format!("{TYPES_FOLDER}/{}.rs", module.name), rust::source(body.clone())?));
        }
        if let Some(kinds) = &self.code.kinds {
            let traits = self.traits.definitions(Origin::SameCrate);
            files.push(("implementation.rs".to_owned(), rust::source(quote!(#kinds #traits))?));
        }
        Ok(files)
    }

    /// The modules of types, as they are compiled.
    pub(crate) fn types(&self) -> TokenStream {
        let lints = allowed_lints();
        let modules =
            self.lowered.ir.modules.iter().zip(&self.code.bodies).map(|(module, body)| {
                let name = ident(&module.name);
                let docs = module_doc(module);
                quote!(#docs #[allow(#lints)] pub mod #name { #body })
            });
        let schemas = rust::embedded_schemas(&self.lowered.ir);
        let json_schemas = self.code.json_schemas.as_ref().map(
            |impls| quote!(#[allow(#lints)] mod __json_schemas { use conformkit::exact; #impls }),
        );
        quote! {
            #(#modules)*
            #json_schemas
            #[allow(non_upper_case_globals, unused_imports)]
            mod __schemas { use conformkit::exact::Schema; #schemas }
        }
    }

    /// The traits and the loaders of `suite`, and either its other types or, if a `types_crate` has
    /// all of them, their import.
    pub(crate) fn suite_items(
        &self,
        suite: &ValidatedSuite,
        facts: &SuiteFacts<'_>,
        types_crate: Option<&syn::Path>,
    ) -> TokenStream {
        let with_schema = self.sources.files.iter().filter_map(|(path, schema)| {
            // A loader reads a whole file, for which a schema of excerpts has no type.
            let schema = schema.as_ref().filter(|schema| !suite.describes_excerpts(schema))?;
            let index = suite.schemas.position(schema)?;
            Some(rust::Loader { path, module: &self.lowered.ir.modules[index].name })
        });
        let origin = if types_crate.is_some() { Origin::OtherCrate } else { Origin::SameCrate };
        let loaders = rust::loaders(&with_schema.collect::<Vec<_>>(), origin);
        let traits = self.traits.definitions(origin);

        let (outer, types) = match types_crate {
            Some(path) => {
                let check = self.check_of_crate(path, facts);
                (quote!(pub use #path::*; #check), quote!(use conformkit::exact; use #path::*;))
            }
            None => {
                let kinds = &self.code.kinds;
                let codes = facts.registry.map(rust::error_code_enum);
                (rust::suite_version(facts.version), quote!(#kinds #codes))
            }
        };

        let lints = allowed_lints();
        quote! {
            #[allow(unused_imports)]
            #outer
            #[allow(#lints)]
            mod __interface { #types #traits }
            pub use __interface::*;
            /// One function per fixture file, in modules that mirror the folders.
            #[allow(#lints)]
            pub mod load { #loaders }
        }
    }

    /// An item that does not compile unless the crate at `path` has the types of the suite as it is.
    fn check_of_crate(&self, path: &syn::Path, facts: &SuiteFacts<'_>) -> TokenStream {
        let fingerprint = self.lock.fingerprint(facts);
        let name = quote!(#path).to_string().replace(' ', "");
        let name = name.trim_start_matches("::");
        let message = format!(
            "[{}] the crate `{name}` does not have the types of the suite as it is now; run \
             `conformkit generate` on the suite, with `--crate` if it has not written that crate before, \
             and with the same settings as in build.rs",
            ErrorCode::Drift.code()
        );
        quote!(
            const _: () = assert!(#path::__FINGERPRINT == #fingerprint, #message);
        )
    }
}
