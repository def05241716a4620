//! Drafts the input type and the output type of each kind of fixture.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_schemas::{NodeId, ValidatedSuite};
use conformkit_suite::Problem;

use super::cases::{CaseSchema, Purpose};
use super::expression::{Conjunction, Expression, anything, just};
use super::inputs::input_schema;
use super::outputs::{CheckedPart, checked_parts, output_schema};
use super::schema_set::SchemaSet;
use super::shaper::Shaper;
use super::sources::{KindSource, Sources};
use super::top_types::add_named;
use crate::identifiers::{Scope, camel_with};
use crate::ir::{Kind, Role};

/// The kinds of a suite, whose types are still drafts.
#[derive(Default)]
pub(super) struct Kinds {
    pub kinds: Vec<Kind>,
    /// For the lock, a line that describes the input of each kind.
    pub descriptions: BTreeMap<String, String>,
}

/// Adds the module of input and output types. `roots` has the root of each schema of the suite.
pub(super) fn add(
    shaper: &mut Shaper,
    suite: &ValidatedSuite,
    sources: &Sources,
    roots: &[NodeId],
) -> Result<Kinds, Problem> {
    let module = shaper.schemas.add_module_of_kinds();

    let names: Vec<&str> = sources.kinds.keys().map(String::as_str).collect();
    let mut scope = Scope::default();
    let input_names = scope.take_all(&names, |kind| camel_with(kind, "input"));
    let output_names = scope.take_all(&names, |kind| camel_with(kind, "output"));

    let mut added = Kinds::default();
    for (index, (name, sources)) in sources.kinds.iter().enumerate() {
        let kind = KindSchemas::of(&mut shaper.schemas, suite, sources, roots);
        let input = add_named(shaper, module, kind.input, Role::Input, &input_names[index])?;

        let output_node = output_schema(&mut shaper.schemas, kind.checked_parts);
        let output = add_named(shaper, module, output_node, Role::Output, &output_names[index])?;

        added.kinds.push(Kind { name: name.clone(), input, output });
        added.descriptions.insert(name.clone(), kind.description);
    }
    Ok(added)
}

/// What all the sources of one kind together say of its input and its output.
pub(super) struct KindSchemas {
    pub input: NodeId,
    checked_parts: Vec<CheckedPart>,
    /// The input fields and the schema of each source.
    description: String,
}

impl KindSchemas {
    pub(super) fn of(
        schemas: &mut SchemaSet,
        suite: &ValidatedSuite,
        sources: &BTreeSet<KindSource>,
        roots: &[NodeId],
    ) -> Self {
        let mut inputs = Expression::new();
        let mut parts = Vec::new();
        let mut descriptions = BTreeSet::new();
        for KindSource { table, schema } in sources {
            let kind = &suite.config.kinds[*table];
            let module = schema.as_ref().and_then(|path| suite.schemas.position(path));
            let file = module.map_or_else(anything, |module| just(roots[module]));

            let mut cases = CaseSchema::new(schemas, kind, file.clone(), Purpose::Input);
            let input = input_schema(&mut cases);
            inputs.insert(Conjunction::from([input.node]));

            let mut cases = CaseSchema::new(schemas, kind, file, Purpose::Output);
            parts.extend(checked_parts(&mut cases));

            let schema = schema.as_deref().unwrap_or("no schema");
            descriptions.insert(format!("{} of {schema}", input.pointers.join(" ")));
        }

        let descriptions: Vec<String> = descriptions.into_iter().collect();
        let description = descriptions.join("; ");
        Self { input: schemas.node_for(&inputs), checked_parts: parts, description }
    }
}
