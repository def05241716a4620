//! Tells the user where `nullable` does not do what it seems to.

use std::collections::{BTreeMap, HashMap, HashSet};

use conformkit_schemas::{Graph, LoadedSchema, NodeId, Place, Types};
use conformkit_suite::Pointer;
use conformkit_suite::exact::Value;

use super::schema_set::SchemaSet;

const OUTSIDE_3_0: &str =
    "only OpenAPI 3.0 has it; if it is meant, add \"null\" to `type`, or as a branch of `anyOf`";
const NO_BOOLEAN: &str = "it is no boolean; if it is meant, write `true` without quotes";
const BESIDE_ENUM: &str = "`enum` lacks null; if it is meant, add null there";
const BESIDE_OTHERS: &str = "it overrides no `$ref`, `allOf` or other keyword that refuses null; \
    if it is meant, write `anyOf: [SCHEMA, {type: object, nullable: true, enum: [null]}]`";

/// A line for each `nullable: true` of OpenAPI 3.0 whose schema refuses `null` all the same, and
/// for the first `nullable` in each file of another dialect.
pub(super) fn ignored(schemas: &SchemaSet, loaded: &[LoadedSchema]) -> Vec<String> {
    let documents: HashMap<_, _> = loaded
        .iter()
        .flat_map(|schema| &schema.documents)
        .map(|document| (document.canonical_file(), document))
        .collect();

    let mut lines: BTreeMap<&Place, String> = BTreeMap::new();
    let mut named_files = HashSet::new();
    let mut verdicts = HashMap::new();
    for (id, node) in schemas.graph.nodes() {
        let Some(place) = &node.place else { continue };
        let Some(document) = documents.get(&*place.file) else { continue };
        let Some(written) = written_flag(&document.source.value, &place.pointer) else { continue };

        let reason = if !document.is_openapi_3_0 {
            if !named_files.insert(&place.file) {
                continue;
            }
            OUTSIDE_3_0
        } else if *written == false.into() || accepts_null(&schemas.graph, id, &mut verdicts) {
            continue;
        } else if *written != true.into() {
            NO_BOOLEAN
        } else if node.types != Types::ALL && lacks_null(node.values.as_deref()) {
            BESIDE_ENUM
        } else {
            BESIDE_OTHERS
        };
        let source = schemas.source(id).unwrap_or_default();
        lines.insert(place, format!("{source}: `nullable` is ignored, as {reason}"));
    }
    lines.into_values().collect()
}

/// The `nullable` of the subschema at `pointer` in a file as it is written.
fn written_flag<'a>(file: &'a Value, pointer: &str) -> Option<&'a Value> {
    let pointer: Pointer = pointer.parse().ok()?;
    pointer.get(file)?.get("nullable")
}

fn lacks_null(listed: Option<&[Value]>) -> bool {
    listed.is_some_and(|values| !values.contains(&Value::Null))
}

/// Whether the schema `id` accepts `null`. `verdicts` has the answers so far.
fn accepts_null(graph: &Graph, id: NodeId, verdicts: &mut HashMap<NodeId, bool>) -> bool {
    if let Some(verdict) = verdicts.get(&id) {
        return *verdict;
    }
    // A reference that comes back to this node adds no limit.
    verdicts.insert(id, true);

    let node = &graph[id];
    let mut accepts = |part: NodeId| accepts_null(graph, part, verdicts);
    let mut verdict = node.types.meets(Types::NULL) && !lacks_null(node.values.as_deref());
    verdict &= node.all.iter().all(|part| accepts(*part));
    verdict &= !node.not.is_some_and(&mut accepts);
    for choice in &node.choices {
        let holding = choice.branches.iter().filter(|branch| accepts(**branch)).count();
        verdict &= if choice.is_exclusive { holding == 1 } else { holding > 0 };
    }
    if let Some(condition) = node.condition {
        let outcome = if accepts(condition.test) { condition.then } else { condition.otherwise };
        verdict &= outcome.is_none_or(accepts);
    }

    verdicts.insert(id, verdict);
    verdict
}
