//! Types that do not depend on conformkit: a crate, or modules in other languages.

use std::path::{Path, PathBuf};

use conformkit_schemas::SchemaLoader;
use conformkit_suite::config::Language;
use conformkit_suite::files::{self, GENERATED_MARKER, is_generated};
use conformkit_suite::{ErrorCode, Result};
use quote::quote;

use crate::artefacts::Artefacts;
use crate::backends::rust::{self, Items, allowed_lints, ident, is_keyword, module_doc};
use crate::backends::{self, TYPES_FOLDER};
use crate::identifiers::{Scope, snake};
use crate::ir::Ir;
use crate::lower::{self, with_deep_stack};
use crate::plan::Plan;
use crate::settings::Settings;

/// In `lib.rs`, so that a later run does not drop the settings unasked.
const ADJUSTED: &str = " They are adjusted by a file of settings.";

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
            let mut schemas = self.schemas.clone();
            schemas.sort();
            let mut seen = std::collections::HashSet::new();
            schemas.retain(|file| seen.insert(files::real_path(file)));
            let mut settings = Settings::read(self.settings.as_deref())?;
            settings.wants_forms = !self.languages.is_empty();
            let loader = SchemaLoader::new(&schemas, &self.map);
            let lowered = lower::schemas(Path::new(""), &schemas, &loader, &settings)?;
            let mut artefacts = Artefacts::default();
            if let Some(folder) = &self.folder {
                add_crate(&lowered.ir, &settings, folder, &mut artefacts)?;
            }
            for (language, folder) in &self.languages {
                let mut served =
                    backends::interface_files(*language).iter().map(|name| folder.join(name));
                if served.all(|file| is_generated(&file)) && folder.join(TYPES_FOLDER).is_dir() {
                    let message =
                        "it has what `conformkit generate` wrote for a suite; name another folder";
                    return Err(ErrorCode::WouldOverwrite.because(message).in_file(folder).into());
                }
            }
            artefacts.add_languages(&self.languages, &lowered.ir, None);
            if let Some(folder) = &self.bundles {
                for (module, schema) in lowered.ir.modules.iter().zip(&lowered.schemas) {
                    let file = folder.join(format!("{}.schema.json", module.name));
                    artefacts.add(file, marked_bundle(schema.bundle()?));
                }
            }
            if let Some(library) = self.folder.as_ref().map(|folder| folder.join("src/lib.rs"))
                && self.settings.is_none()
                && files::read_text(&library).is_ok_and(|text| text.contains(ADJUSTED))
            {
                let message = "the crate was generated with --settings; give that again, or an empty file for no settings";
                return Err(ErrorCode::UnusableCall.because(message).in_file(library).into());
            }
            Ok(Plan::of(&lowered, artefacts, self.folder.is_some() || self.languages.is_empty()))
        })
    }
}

fn marked_bundle(bundle: conformkit_suite::exact::Value) -> String {
    use conformkit_suite::exact::{Map, Value};
    let mut members = match bundle {
        Value::Object(members) => members,
        Value::Bool(false) => Map::from_iter([("not".to_owned(), Value::Object(Map::default()))]),
        _ => Map::default(),
    };
    let own = members
        .shift_remove("$comment")
        .map(|comment| format!(" {}", comment.to_text()))
        .unwrap_or_default();
    members.shift_insert(0, "$comment".to_owned(), format!("{GENERATED_MARKER}.{own}").into());
    format!("{:#}\n", Value::Object(members))
}

fn add_crate(ir: &Ir, settings: &Settings, folder: &Path, artefacts: &mut Artefacts) -> Result<()> {
    let source = folder.join("src");
    let module_names: Vec<&str> = ir.modules.iter().map(|module| module.name.as_str()).collect();
    let exact = ident(&Scope::reserving(&module_names).take_numbered("exact"));
    let path = if exact == "exact" { quote!(crate::exact) } else { quote!(crate::#exact as exact) };
    // A schema called `rustfmt` would hide the tool from a plain `#[rustfmt::skip]`.
    let unformatted = quote!(#[cfg_attr(rustfmt, rustfmt::skip)]);
    let mut declarations = Vec::new();
    let items = Items::of(ir, settings)?;
    for (index, module) in ir.modules.iter().enumerate() {
        let (name, docs) = (ident(&module.name), module_doc(module));
        // Cargo and rustc give files of these names a meaning of their own.
        let is_special = ["lib", "main", "mod"].contains(&module.name.as_str());
        let file = format!("{}{}.rs", module.name, if is_special { "_types" } else { "" });
        let place = is_special.then(|| quote!(#[path = #file]));
        declarations.push(quote!(#docs #place #unformatted pub mod #name;));
        artefacts.add(source.join(file), rust::source(items.module(Some(index), &path))?);
    }
    let (lints, schemas) = (allowed_lints(), rust::embedded_schemas(ir));
    let adjusted = settings.digest().map(|_| quote!(#![doc = #ADJUSTED]));
    let library = quote! {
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
    };
    artefacts.add(source.join("lib.rs"), rust::source(library)?);
    artefacts.add(
        source.join("__schemas.rs"),
        rust::source(quote!(use crate::#exact::Schema; #schemas))?,
    );
    for (name, text) in conformkit_suite::exact::sources::as_a_module() {
        artefacts.add(
            source.join(exact.to_string()).join(name),
            format!("// {GENERATED_MARKER}. Do not edit.\n\n{text}"),
        );
    }
    artefacts.own_folder(source.join(exact.to_string()), "rs");
    artefacts.own_folder(source.join(exact.to_string()).join("validation"), "rs");
    artefacts.own_folder(source, "rs");
    let manifest = folder.join("Cargo.toml");
    if !is_generated(&manifest) {
        artefacts.add(manifest, cargo_manifest(&crate_name(folder)?));
    }
    Ok(())
}

/// The folder's name, changed only as far as Cargo needs.
fn crate_name(folder: &Path) -> Result<String> {
    let absolute =
        folder.canonicalize().or_else(|_| std::path::absolute(folder)).unwrap_or_default();
    let name = absolute.file_name().ok_or_else(|| {
        ErrorCode::UnusableCall.because("the folder has no name to give the crate").in_file(folder)
    })?;
    let name = name.to_string_lossy();
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let name = if is_plain { name.into_owned() } else { snake(&name).trim_matches('_').to_owned() };
    let is_taken =
        ["core", "std", "test", "foldhash", "indexmap", "jsonschema", "serde", "serde_json"]
            .contains(&name.as_str());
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
