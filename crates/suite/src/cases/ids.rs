//! Makes the ids of the cases in one file unique.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::Case;
use crate::exact::Value;
use crate::{ErrorCode, Problem, Problems, files, odd};

/// How many hexadecimal digits of the input's digest go into an id.
const DIGEST_DIGITS: usize = 8;

/// Adds a digest of the input to the id of each case whose name is missing or repeated. Unlike a
/// position, that stays the same when other cases are added. Only cases with equal input are
/// numbered.
///
/// Returns a problem for each repeated name that the config does not allow.
pub(crate) fn make_ids_unique(cases: &mut [Case]) -> Problems {
    let mut first_with_id: HashMap<&str, usize, foldhash::fast::RandomState> = HashMap::default();
    first_with_id.reserve(cases.len());
    // For the index of each case that needs a new id, the index of the first case with its old one.
    let mut ambiguous = BTreeMap::new();
    for (index, case) in cases.iter().enumerate() {
        let first = *first_with_id.entry(&case.id).or_insert(index);
        let is_nameless = case.id.ends_with("::");
        if first != index || is_nameless {
            ambiguous.insert(first, first);
            ambiguous.insert(index, first);
        }
    }

    let mut problems = Problems::default();
    if ambiguous.is_empty() {
        return problems;
    }

    let mut taken_ids: HashSet<String> = first_with_id.into_keys().map(str::to_owned).collect();
    let mut last_numbers: HashMap<String, usize> = HashMap::new();
    for (index, first) in ambiguous {
        if index != first {
            problems.extend(repeated_name(&cases[index], &cases[first]));
        }

        let case = &mut cases[index];
        let unnumbered = id_with_digest(case);
        let number = last_numbers.entry(unnumbered.clone()).or_insert(1);
        case.id.clone_from(&unnumbered);
        while !taken_ids.insert(case.id.clone()) {
            *number += 1;
            case.id = format!("{unnumbered}-{number}");
        }
    }
    problems
}

/// A problem for a `case` that has the name of an `earlier` one, unless its table allows that.
fn repeated_name(case: &Case, earlier: &Case) -> Option<Problem> {
    let name = case.name();
    if name.is_empty() || case.kind.naming.repeated_names {
        return None;
    }
    let is_of_same_table = Arc::ptr_eq(&earlier.kind, &case.kind);
    let note = if is_of_same_table { "" } else { ", where another table finds a case" };
    let message = format!("the name {name:?} is also on line {}{note}", earlier.line);
    Some(ErrorCode::DuplicateId.because(message).on_line(case.line))
}

/// The id of `case` with a digest of its input at the end, as in `a.json::name #1a2b3c4d`.
fn id_with_digest(case: &Case) -> String {
    let inputs: Value = case.steps.iter().map(|step| step.input.to_value()).collect();
    let digest = files::digest(&*odd::as_written(&inputs.canonical()));
    let name = case.name();
    let space = if name.is_empty() { "" } else { " " };
    format!("{}::{name}{space}#{}", case.origin.file, &digest[..DIGEST_DIGITS])
}
