//! `conformkit types`, which writes types that do not depend on conformkit: a Rust crate, or
//! modules in other languages.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use conformkit_schemas::SchemaLoader;
use conformkit_suite::config::Language;
use conformkit_suite::exact::{Map, Value};
use conformkit_suite::files::{self, GENERATED_MARKER, is_generated};
use conformkit_suite::{ErrorCode, Result};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::artefacts::Artefacts;
use crate::backends::rust::{self, Items, allowed_lints, ident, is_keyword, module_doc};
use crate::backends::{self, TYPES_FOLDER};
use crate::identifiers::{Scope, snake};
use crate::ir::{Ir, Module};
use crate::lower::{self, with_deep_stack};
use crate::plan::Plan;
use crate::settings::Settings;

/// This sentence in a generated `lib.rs` lets a later run see that the crate needs its settings.
const ADJUSTED: &str = " They are adjusted by a file of settings.";

/// Cargo and rustc give files with these stems a meaning of their own.
const SPECIAL_FILES: &[&str] = &["lib", "main", "mod"];

/// The generated crate cannot be called like a crate that it uses.
const TAKEN_CRATE_NAMES: &[&str] =
    &["core", "std", "test", "foldhash", "indexmap", "jsonschema", "serde", "serde_json"];

/// What `conformkit types` writes.
#[derive(Clone, Debug, Default)]
pub struct TypesCrate {
    /// The schema files. Each becomes a module.
    pub schemas: Vec<PathBuf>,
    /// URL prefixes, and the folders that stand for them.
    pub map: Vec<(String, PathBuf)>,
    /// The crate's folder, which also names it.
    pub folder: Option<PathBuf>,
    /// Each other language, with its folder.
    pub languages: Vec<(Language, PathBuf)>,
    /// A folder for each schema as one self-contained document.
    pub bundles: Option<PathBuf>,
    /// The file that adjusts the types.
    pub settings: Option<PathBuf>,
}

impl TypesCrate {
    /// Works out the files, without writing them.
    pub fn plan(&self) -> Result<Plan> {
        with_deep_stack(|| {
            let schemas = self.distinct_schemas();
            let mut settings = Settings::read(self.settings.as_deref())?;
            settings.wants_forms = !self.languages.is_empty();
            let loader = SchemaLoader::new(&schemas, &self.map);
            loader.require_schemas()?;
            let lowered = lower::schemas(Path::new(""), &schemas, &loader, &settings)?;

            let mut artefacts = Artefacts::default();
            if let Some(folder) = &self.folder {
                add_crate(&lowered.ir, &settings, folder, &mut artefacts)?;
            }
            self.refuse_folders_of_suites()?;
            artefacts.add_languages(&self.languages, &lowered.ir, None);
            if let Some(folder) = &self.bundles {
                for (module, schema) in lowered.ir.modules.iter().zip(&lowered.schemas) {
                    let file = folder.join(format!("{}.schema.json", module.name));
                    artefacts.add(file, marked_bundle(schema.bundle()?));
                }
            }
            self.refuse_to_drop_settings()?;

            let has_rust = self.folder.is_some() || self.languages.is_empty();
            Ok(Plan::of(&lowered, artefacts, has_rust))
        })
    }

    /// The schema files in order, each once, by however many paths it was named.
    fn distinct_schemas(&self) -> Vec<PathBuf> {
        let mut schemas = self.schemas.clone();
        schemas.sort();
        let mut seen = HashSet::new();
        schemas.retain(|file| seen.insert(files::real_path(file)));
        schemas
    }

    /// Fails if the folder of a language has the files that an adapter of some suite imports.
    fn refuse_folders_of_suites(&self) -> Result<()> {
        for (language, folder) in &self.languages {
            let interface = backends::interface_files(*language);
            if interface.iter().all(|name| is_generated(&folder.join(name)))
                && folder.join(TYPES_FOLDER).is_dir()
            {
                let message =
                    "it has what `conformkit generate` wrote for a suite; name another folder";
                return Err(ErrorCode::WouldOverwrite.because(message).in_file(folder).into());
            }
        }
        Ok(())
    }

    /// Fails if the crate was generated with settings, and none are given now.
    fn refuse_to_drop_settings(&self) -> Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let library = folder.join("src/lib.rs");
        if self.settings.is_none()
            && files::read_text(&library).is_ok_and(|text| text.contains(ADJUSTED))
        {
            let message = "the crate was generated with --settings; give that again, or an empty file for no settings";
            return Err(ErrorCode::UnusableCall.because(message).in_file(library).into());
        }
        Ok(())
    }
}

/// The text of a bundled schema, with a first `$comment` that marks it as generated.
fn marked_bundle(bundle: Value) -> String {
    // A boolean schema has no room for a comment, so an object with the same meaning is written.
    let mut members = match bundle {
        Value::Object(members) => members,
        Value::Bool(false) => Map::from_iter([("not".to_owned(), Value::Object(Map::default()))]),
        _ => Map::default(),
    };
    let comment = match members.shift_remove("$comment") {
        Some(authored) => format!("{GENERATED_MARKER}. {}", authored.to_text()),
        None => format!("{GENERATED_MARKER}."),
    };
    members.shift_insert(0, "$comment".to_owned(), comment.into());
    format!("{:#}\n", Value::Object(members))
}

/// Adds the files of a crate in `folder`: a module for each schema, and a copy of `exact`, the
/// support code that the modules call.
fn add_crate(ir: &Ir, settings: &Settings, folder: &Path, artefacts: &mut Artefacts) -> Result<()> {
    let source = folder.join("src");
    // A schema may be called `exact` too.
    let module_names: Vec<&str> = ir.modules.iter().map(|module| module.name.as_str()).collect();
    let exact = ident(&Scope::reserving(&module_names).take_numbered("exact"));
    let import =
        if exact == "exact" { quote!(crate::exact) } else { quote!(crate::#exact as exact) };

    let items = Items::of(ir, settings)?;
    for (index, module) in ir.modules.iter().enumerate() {
        let file = special_file(module).unwrap_or_else(|| format!("{}.rs", module.name));
        artefacts.add(source.join(file), rust::source(items.module(Some(index), &import))?);
    }
    artefacts.add(source.join("lib.rs"), rust::source(library(ir, settings, &exact))?);
    let schemas = rust::embedded_schemas(ir);
    let schemas = rust::source(quote!(use crate::#exact::Schema; #schemas))?;
    artefacts.add(source.join("__schemas.rs"), schemas);

    let exact_folder = source.join(exact.to_string());
    for (name, text) in conformkit_suite::exact::sources::as_a_module() {
        let text = format!("// {GENERATED_MARKER}. Do not edit.\n\n{text}");
        artefacts.add(exact_folder.join(name), text);
    }
    artefacts.own_folder(exact_folder.join("validation"), "rs");
    artefacts.own_folder(exact_folder, "rs");
    artefacts.own_folder(source, "rs");

    // The manifest is written once, and is then the user's to edit.
    let manifest = folder.join("Cargo.toml");
    if !is_generated(&manifest) {
        artefacts.add(manifest, cargo_manifest(&crate_name(folder)?));
    }
    Ok(())
}

/// The file of `module`, if it cannot be named after the module.
fn special_file(module: &Module) -> Option<String> {
    SPECIAL_FILES.contains(&module.name.as_str()).then(|| format!("{}_types.rs", module.name))
}

/// The crate's `lib.rs`. `exact` is the name of the module of support code.
fn library(ir: &Ir, settings: &Settings, exact: &Ident) -> TokenStream {
    // A schema called `rustfmt` would hide the tool from a plain `#[rustfmt::skip]`.
    let unformatted = quote!(#[cfg_attr(rustfmt, rustfmt::skip)]);
    let declarations = ir.modules.iter().map(|module| {
        let name = ident(&module.name);
        let docs = module_doc(module);
        let path = special_file(module).map(|file| quote!(#[path = #file]));
        quote!(#docs #path #unformatted pub mod #name;)
    });
    let adjusted = settings.digest().is_some().then(|| quote!(#![doc = #ADJUSTED]));
    let lints = allowed_lints();

    quote! {
        //! Types generated from JSON Schemas, one module per schema.
        //!
        //! Each module's `Root` deserializes exactly the documents that its schema accepts, and
        //! serializes them back without loss.
        #adjusted
        #![allow(#lints, clippy::deprecated_cfg_attr)]
        #(#declarations)*
        #unformatted
        pub mod #exact;
        #[allow(non_upper_case_globals)]
        #unformatted
        mod __schemas;
    }
}

/// The name of the crate in `folder`: the folder's name, changed only as far as Cargo needs.
fn crate_name(folder: &Path) -> Result<String> {
    let absolute =
        folder.canonicalize().or_else(|_| std::path::absolute(folder)).unwrap_or_default();
    let name = absolute.file_name().ok_or_else(|| {
        ErrorCode::UnusableCall.because("the folder has no name to give the crate").in_file(folder)
    })?;

    let name = name.to_string_lossy();
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let name = if is_plain { name.into_owned() } else { snake(&name).trim_matches('_').to_owned() };
    let is_taken = TAKEN_CRATE_NAMES.contains(&name.as_str());
    Ok(if is_taken || is_keyword(&name.replace('-', "_")) {
        format!("schema-{}", name.trim_start_matches('-'))
    } else {
        name
    })
}

fn cargo_manifest(name: &str) -> String {
    format!(
        r#"# {GENERATED_MARKER}, once. This file is yours to edit: later runs leave it alone.
[package]
name = "{name}"
version = "0.1.0"
edition = "2024"
description = "Types generated from JSON Schemas"

[dependencies]
foldhash = "0.2"
indexmap = {{ version = "2", features = ["serde"] }}
jsonschema = {{ version = "0.68", default-features = false }}
serde = {{ version = "1", features = ["derive"] }}
serde_json = {{ version = "1", features = ["raw_value"] }}
"#
    )
}
