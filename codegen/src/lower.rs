//! Lowering: from schemas, and the kinds of a suite, to the IR.
//!
//! All schemas are loaded into one graph, with a node for each subschema. The thing that gets a
//! type is an *expression*: an "any of" over "all of" over nodes. Lowering then has four stages.
//!
//! 1. The modules from `expression` to `strings` answer questions about an expression, as plain
//!    functions and data: which JSON types it allows, which members an object has, whether an
//!    array is a tuple, how the variants of a union differ. None of them makes a type.
//! 2. `shaper` alone recurses. It asks those questions, and makes a *draft* of each type.
//! 3. `freeze` drops the drafts that nothing uses, names the rest, and makes the IR. `renames`
//!    then applies the user's names, `forms` adds what TypeScript and Python need, and
//!    `api_schemas` what schemars does.
//! 4. For a suite, `kinds` also makes up a schema for the input and the output of each kind of
//!    fixture, and has the shaper treat those like any other.

// Each module may use only those declared before it.
mod expression;

mod keywords;

mod summary;

mod schema_set;

mod dialects;

mod nullable;

mod members;

mod items;

mod conditions;

mod alternatives;

mod name_paths;

mod marks;

mod profiles;

mod variant_names;

mod unions;

mod json_types;

mod objects;

mod arrays;

mod strings;

mod draft;

mod shaper;

mod top_types;

mod copies;

mod short_names;

mod naming;

mod freeze;

mod renames;

#[cfg_attr(not(feature = "languages"), path = "lower/no_forms.rs")]
mod forms;

mod api_schemas;

mod sources;

mod cases;

mod inputs;

mod outputs;

mod kinds;

mod stack;

mod input_schemas;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use conformkit_schemas::{LoadedSchema, NodeId, SchemaLoader, ValidatedSuite};
use conformkit_suite::{Problem, Problems, Result, visible};
pub use input_schemas::input_schemas;
use kinds::Kinds;
use schema_set::SchemaSet;
use shaper::Shaper;
pub(crate) use sources::Sources;
pub(crate) use stack::with_deep_stack;

use crate::identifiers::{Scope, snake, stem};
use crate::ir::{Ir, Module, Role};
use crate::settings::Settings;

/// The generated code of a suite uses these names beside the modules of its schemas.
const RESERVED_MODULES: &[&str] = &["load", "conformkit"];

/// The IR, and what it was made from.
pub(crate) struct Lowered {
    pub ir: Ir,
    /// The schema of each module.
    pub schemas: Vec<LoadedSchema>,
    pub loader: SchemaLoader,
    /// For the lock, a line that describes the input of each kind.
    pub inputs: BTreeMap<String, String>,
    /// For the user, a line on each part of the schemas that the types leave out.
    pub left_out: Vec<String>,
    /// The schema files that are kept beside the config and not in the suite, by their path in
    /// the config.
    pub beside_config: BTreeMap<String, PathBuf>,
}

/// Lowers the schemas in `files`, whose paths start at `folder`.
pub(crate) fn schemas(
    folder: &Path,
    files: &[PathBuf],
    loader: &SchemaLoader,
    settings: &Settings,
) -> Result<Lowered> {
    let paths: Vec<PathBuf> = files.iter().map(|file| folder.join(file)).collect();
    let lowering = Lowering::start(&paths, loader, settings, Roots::OfPlainSchemas)?;
    lowering.finish(module_names(files, &[]), Kinds::default())
}

/// Lowers the schemas of `suite`, and the input and output of each of its kinds.
pub(crate) fn suite(
    suite: &ValidatedSuite,
    sources: &Sources,
    settings: &Settings,
) -> Result<Lowered> {
    let loader = suite.loaded.loader();
    let mut lowering = Lowering::start(suite.schemas.files(), loader, settings, Roots::OfAll)?;
    let kinds = kinds::add(&mut lowering.shaper, suite, sources, &lowering.roots)?;

    let paths: Vec<PathBuf> = suite.schemas.paths().iter().map(PathBuf::from).collect();
    let mut lowered = lowering.finish(module_names(&paths, RESERVED_MODULES), kinds)?;

    for (path, file) in suite.schemas.paths().iter().zip(suite.schemas.files()) {
        if *file != suite.root.join(path) {
            lowered.beside_config.insert(path.clone(), file.clone());
        }
    }
    Ok(lowered)
}

/// Which files get a type `Root`.
#[derive(Clone, Copy, PartialEq)]
enum Roots {
    /// In a suite, a fixture file is loaded as the `Root` of its schema, whichever that is.
    OfAll,
    /// An OpenAPI document describes no one document, and gives only its components.
    OfPlainSchemas,
}

/// A lowering in which the schemas have their drafts, and to which kinds can still be added.
struct Lowering<'a> {
    shaper: Shaper,
    /// The schema of each module.
    loaded: Vec<LoadedSchema>,
    /// The root node of each module's schema.
    roots: Vec<NodeId>,
    loader: SchemaLoader,
    left_out: Vec<String>,
    settings: &'a Settings,
}

impl<'a> Lowering<'a> {
    /// Loads `files`, and drafts a type for the root and for every definition of each.
    fn start(
        files: &[PathBuf],
        loader: &SchemaLoader,
        settings: &'a Settings,
        wanted_roots: Roots,
    ) -> Result<Self> {
        let loader = loader.asserting_formats(settings.keys.assert_formats);
        let loader = dialects::override_dialects(loader, files, settings)?;
        let loaded = load_all(&loader, files)?;

        let mut schemas = SchemaSet::new();
        let mut roots = Vec::new();
        let mut definitions = Vec::new();
        let mut left_out = Vec::new();
        for schema in &loaded {
            let (root, defined) = schemas.add_module(schema)?;
            roots.push(root);
            definitions.push(defined.nodes);
            left_out.extend(defined.unusable.iter().map(Problem::located));
        }
        left_out.extend(dialects::ignored_keywords(&schemas).iter().map(|line| visible(line)));
        left_out.extend(nullable::ignored(&schemas, &loaded).iter().map(|line| visible(line)));
        schemas.titles = name_paths::titles(&schemas.graph);
        schemas.marks = marks::find(&schemas.graph, settings);

        let mut shaper = Shaper::new(schemas);
        let file_of = |module: usize| &loaded[module].documents[0].file;
        for (module, root) in roots.iter().enumerate() {
            let has_components = !loaded[module].documents[0].components.is_empty();
            if has_components && wanted_roots == Roots::OfPlainSchemas {
                continue;
            }
            top_types::add_named(&mut shaper, module, *root, Role::Root, name_paths::ROOT)
                .map_err(|problem| problem.in_file(file_of(module)))?;
        }
        for (module, nodes) in definitions.iter().enumerate() {
            top_types::add_definitions(&mut shaper, module, nodes)
                .map_err(|problem| problem.in_file(file_of(module)))?;
        }
        Ok(Self { shaper, loaded, roots, loader, left_out, settings })
    }

    /// Turns the drafts into the IR.
    fn finish(self, module_names: Vec<String>, kinds: Kinds) -> Result<Lowered> {
        let Self { mut shaper, loaded, loader, left_out, settings, .. } = self;
        let modules =
            module_names.into_iter().zip(&loaded).map(|(name, schema)| module(name, schema));

        let (mut ir, used_drafts) = freeze::freeze(
            &shaper.schemas,
            &mut shaper.drafts,
            modules.collect(),
            kinds.kinds,
            settings,
        )?;
        renames::rename(&mut ir, settings)?;
        if settings.wants_forms {
            ir.declarations = forms::declarations(&mut shaper, &ir, &used_drafts);
        }
        if settings.schemars().is_some() {
            ir.api_schemas = api_schemas::api_schemas(&mut shaper, &loaded, &ir, &used_drafts)?;
        }

        Ok(Lowered {
            ir,
            schemas: loaded,
            loader,
            inputs: kinds.descriptions,
            left_out,
            beside_config: BTreeMap::new(),
        })
    }
}

/// Loads every file, or returns the problems of all that cannot be loaded.
fn load_all(loader: &SchemaLoader, files: &[PathBuf]) -> Result<Vec<LoadedSchema>> {
    let mut problems = Problems::default();
    let schemas = files.iter().filter_map(|file| problems.absorb(loader.load(file))).collect();
    // Several schemas may refer to one broken file.
    problems.0.dedup();
    problems.fail_or(schemas)
}

fn module(name: String, schema: &LoadedSchema) -> Module {
    let documents =
        schema.documents.iter().map(|document| (document.uri.clone(), document.contents.clone()));
    Module {
        name,
        file_name: schema.name(),
        documents: documents.collect(),
        asserts_formats: schema.copies.asserts_formats(),
    }
}

/// Names the module of each file after the file's stem. Where files share a stem, the shallowest
/// keeps it, and the others are prefixed with the name of their folder.
fn module_names(files: &[PathBuf], reserved: &[&str]) -> Vec<String> {
    let mut order: Vec<usize> = (0..files.len()).collect();
    order.sort_by_key(|index| (files[*index].components().count(), &files[*index]));

    let mut scope = Scope::reserving(reserved);
    let mut names = vec![None; files.len()];
    for index in &order {
        names[*index] = scope.take(&snake(&stem(&files[*index])));
    }
    for index in order {
        let file = &files[index];
        let folder = file.parent().and_then(Path::file_name).unwrap_or("schema".as_ref());
        names[index].get_or_insert_with(|| {
            scope.take_numbered(&snake(&format!("{} {}", folder.display(), stem(file))))
        });
    }
    names.into_iter().flatten().collect()
}
