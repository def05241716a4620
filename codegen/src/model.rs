//! A set of schemas as modules of named types: what every output is rendered from.

use std::fmt;
use std::path::{Path, PathBuf};

use conformkit_suite::schemas::{LoadedSchema, NodeId, SchemaLoader};
use conformkit_suite::{Problems, Result, counted};

use crate::identifiers::{Scope, snake, stem};
use crate::shape::{Definition, Shaper, TypeId};

pub(crate) struct Module {
    pub name: String,
    pub schema: LoadedSchema,
    pub node: NodeId,
    pub root: TypeId,
}

pub(crate) struct Model {
    pub shaper: Shaper,
    /// In the order of the files given. A suite's interface is one more module, after these.
    pub modules: Vec<Module>,
}

/// A field that can hold any JSON value.
#[derive(Clone, Debug)]
pub struct UntypedField {
    /// Its Rust path.
    pub path: String,
    /// The subschema that allows it, as `file#/pointer`; empty if none speaks of it.
    pub schema: String,
}

impl fmt::Display for UntypedField {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(
            conformkit_suite::visible(&format!("{}  {}", self.path, self.schema)).trim_end(),
        )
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

impl Model {
    /// `files` start at `folder`. The types have no names until [`Shaper::assign_names`].
    pub(crate) fn load(
        folder: &Path,
        files: &[PathBuf],
        loader: &SchemaLoader,
        reserved: &[&str],
    ) -> Result<Self> {
        let mut problems = Problems::default();
        let schemas: Vec<_> = files
            .iter()
            .filter_map(|file| problems.absorb(loader.load(&folder.join(file))))
            .collect();
        problems.0.dedup();
        let schemas = problems.or(schemas)?;
        let mut shaper = Shaper::new();
        let nodes = schemas
            .iter()
            .map(|schema| shaper.add_module(schema))
            .collect::<Result<Vec<_>, _>>()?;
        let mut modules = Vec::new();
        for ((name, schema), node) in
            module_names(files, reserved).into_iter().zip(schemas).zip(nodes)
        {
            let root = shaper
                .root(modules.len(), node)
                .map_err(|problem| problem.in_file(&schema.documents[0].file))?;
            modules.push(Module { name, schema, node, root });
        }
        Ok(Self { shaper, modules })
    }

    pub(crate) fn summary(&self) -> String {
        format!(
            "{}, {}",
            counted(self.modules.len(), "schema"),
            counted(self.shaper.types.len(), "type")
        )
    }

    /// The fields, variants and newtypes of the schemas' modules that hold any JSON value. The
    /// map of an open object's undeclared members is not counted.
    pub(crate) fn untyped_fields(&self) -> Vec<UntypedField> {
        let mut found = Vec::new();
        for named in &self.shaper.types {
            let Some(module) = self.modules.get(named.module) else { continue };
            let parts = match &named.definition {
                Definition::Struct { fields, .. } => fields
                    .iter()
                    .map(|field| (format!(".{}", snake(&field.member)), &field.shape, field.node))
                    .collect(),
                Definition::Union(variants, _) => variants
                    .iter()
                    .map(|variant| (format!("::{}", variant.name), &variant.shape, None))
                    .collect(),
                Definition::Newtype(shape) => {
                    vec![(String::new(), shape, Some(module.node).filter(|_| named.node.is_none()))]
                }
                Definition::Strings(_) => Vec::new(),
            };
            for (part, _, node) in parts.into_iter().filter(|(_, shape, _)| shape.holds_any()) {
                let place =
                    node.or(named.node).and_then(|node| self.shaper.graph[node].place.as_ref());
                let schema = place.map(|place| {
                    format!(
                        "{}#{}",
                        place.file.file_name().unwrap_or_default().display(),
                        place.pointer
                    )
                });
                found.push(UntypedField {
                    path: format!("{}::{}{part}", module.name, named.name),
                    schema: schema.unwrap_or_default(),
                });
            }
        }
        found.sort_by(|left, right| left.path.cmp(&right.path));
        found
    }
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
