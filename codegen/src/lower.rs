//! From schemas, and the kinds of a suite, to the IR.

mod alternatives;
mod arrays;
mod copies;
mod draft;
#[cfg_attr(not(feature = "languages"), path = "lower/no_forms.rs")]
mod forms;
mod freeze;
mod input_schemas;
mod inputs;
mod marks;
mod naming;
mod objects;
mod outputs;
mod renames;
mod schema_drafts;
mod shaper;
mod short_names;
#[cfg(test)]
mod snapshots;
mod sources;
mod summary;
mod tops;
mod unions;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use conformkit_schemas::{LoadedSchema, NodeId, SchemaLoader, ValidatedSuite};
use conformkit_suite::{Problem, Problems, Result};
pub use input_schemas::input_schemas;
use shaper::Shaper;
pub(crate) use sources::Sources;

use crate::identifiers::{Scope, snake, stem};
use crate::ir::{Ir, Kind, Module, Role};
use crate::settings::Settings;

/// The IR, and what it was made from.
pub(crate) struct Lowered {
    pub ir: Ir,
    /// One for each module.
    pub schemas: Vec<LoadedSchema>,
    pub loader: SchemaLoader,
    /// For the lock, a line on the input of each kind.
    pub inputs: BTreeMap<String, String>,
    /// Lines on the parts of the schemas that the types leave out.
    pub left_out: Vec<String>,
    /// The files of the schemas that are not in the suite, by what its config calls them.
    pub beside_config: BTreeMap<String, PathBuf>,
}

/// The types of the schemas in `files`, which start at `folder`.
pub(crate) fn schemas(
    folder: &Path,
    files: &[PathBuf],
    loader: &SchemaLoader,
    settings: &Settings,
) -> Result<Lowered> {
    let places = Vec::from_iter(files.iter().map(|file| folder.join(file)));
    Lowering::start(&places, loader, settings)?.finish(
        module_names(files, &[]),
        Vec::new(),
        BTreeMap::new(),
    )
}

/// The types of the schemas of `suite`, and of its inputs.
pub(crate) fn suite(
    suite: &ValidatedSuite,
    sources: &Sources,
    settings: &Settings,
) -> Result<Lowered> {
    let files = Vec::from_iter(suite.schemas.paths().iter().map(PathBuf::from));
    let mut lowering = Lowering::start(suite.schemas.files(), suite.loaded.loader(), settings)?;
    let (kinds, inputs) = inputs::add(sources, suite, &lowering.roots, &mut lowering.shaper)?;
    let lowered = lowering.finish(module_names(&files, &["load", "conformkit"]), kinds, inputs)?;
    let places = suite.schemas.paths().iter().cloned().zip(suite.schemas.files().iter().cloned());
    let beside_config = places.filter(|(path, file)| *file != suite.root.join(path)).collect();
    Ok(Lowered { beside_config, ..lowered })
}

struct Lowering<'a> {
    shaper: Shaper,
    schemas: Vec<LoadedSchema>,
    roots: Vec<NodeId>,
    loader: SchemaLoader,
    left_out: Vec<String>,
    settings: &'a Settings,
}

impl<'a> Lowering<'a> {
    fn start(files: &[PathBuf], loader: &SchemaLoader, settings: &'a Settings) -> Result<Self> {
        let loader = loader.asserting_formats(settings.keys.assert_formats);
        let loader = schema_drafts::with_other_drafts(loader, files, settings)?;
        let mut problems = Problems::default();
        let schemas =
            Vec::from_iter(files.iter().filter_map(|file| problems.absorb(loader.load(file))));
        problems.0.dedup();
        let schemas = problems.or(schemas)?;
        let mut shaper = Shaper::new();
        let added = schemas.iter().map(|schema| shaper.add_module(schema));
        let (roots, definitions): (Vec<_>, Vec<_>) = added.collect::<Result<_, _>>()?;
        shaper.note_titles();
        shaper.note_marks(settings);
        let in_file = |module: usize| {
            let file = &schemas[module].documents[0].file;
            move |problem: Problem| problem.in_file(file)
        };
        for (module, root) in roots.iter().enumerate() {
            shaper.top_type(module, *root, Role::Root, tops::ROOT).map_err(in_file(module))?;
        }
        for (module, definitions) in definitions.iter().enumerate() {
            shaper.define(module, &definitions.nodes).map_err(in_file(module))?;
        }
        let unusable = definitions.into_iter().flat_map(|definitions| definitions.unusable);
        let ignored =
            shaper.foreign_keywords().into_iter().map(|line| conformkit_suite::visible(&line));
        let left_out = unusable.map(|problem| problem.located()).chain(ignored).collect();
        Ok(Self { shaper, schemas, roots, loader, left_out, settings })
    }

    fn finish(
        self,
        names: Vec<String>,
        kinds: Vec<Kind>,
        inputs: BTreeMap<String, String>,
    ) -> Result<Lowered> {
        let Self { mut shaper, schemas, loader, left_out, settings, .. } = self;
        let modules = names.into_iter().zip(&schemas).map(|(name, schema)| Module {
            name,
            file_name: schema.name(),
            documents: schema
                .documents
                .iter()
                .map(|it| (it.uri.clone(), it.contents.clone()))
                .collect(),
            asserts_formats: schema.copies.asserts_formats(),
        });
        let (mut ir, drafts) = shaper.freeze(modules.collect(), kinds, settings)?;
        renames::rename(&mut ir, settings)?;
        if settings.wants_forms {
            ir.declarations = forms::declarations(&mut shaper, &ir, &drafts);
        }
        Ok(Lowered { ir, schemas, loader, inputs, left_out, beside_config: BTreeMap::new() })
    }
}

/// Of files with one stem, the shallowest keeps it, and the others are prefixed with their folder.
fn module_names(files: &[PathBuf], reserved: &[&str]) -> Vec<String> {
    let mut order: Vec<usize> = (0..files.len()).collect();
    order.sort_by_key(|index| (files[*index].components().count(), &files[*index]));
    let (mut scope, mut names) = (Scope::reserving(reserved), vec![None; files.len()]);
    for index in &order {
        names[*index] = scope.take(&snake(&stem(&files[*index])));
    }
    for index in order {
        let folder = files[index]
            .parent()
            .and_then(Path::file_name)
            .unwrap_or("schema".as_ref())
            .to_string_lossy();
        names[index].get_or_insert_with(|| {
            scope.take_numbered(&snake(&format!("{folder} {}", stem(&files[index]))))
        });
    }
    names.into_iter().flatten().collect()
}

/// Runs `work` on a stack that long chains of references cannot exhaust.
pub(crate) fn with_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| {
            conformkit_suite::ErrorCode::LimitExceeded
                .because(format!("no room for the generator's stack: {error}"))
        })?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
