//! One id for each case of a file.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::Case;
use crate::exact::Value;
use crate::{ErrorCode, Problems, files, odd};

/// Gives cases whose name is missing or repeated a digest of their input, which unlike a position
/// stays the same when other cases are added. Only cases with equal input are numbered.
///
/// Returns a problem for each repeated name that the config does not allow.
pub(crate) fn make_ids_unique(cases: &mut [Case]) -> Problems {
    let mut first_with: HashMap<&str, usize, foldhash::fast::RandomState> = HashMap::default();
    first_with.reserve(cases.len());
    // Each ambiguous case, with the first that has its name.
    let mut ambiguous = BTreeMap::new();
    for (index, case) in cases.iter().enumerate() {
        let first = *first_with.entry(&case.id).or_insert(index);
        if first != index || case.id.ends_with("::") {
            ambiguous.extend([(first, first), (index, first)]);
        }
    }
    let mut problems = Problems::default();
    if ambiguous.is_empty() {
        return problems;
    }
    let mut taken: HashSet<String> = first_with.into_keys().map(str::to_owned).collect();
    let mut repeats: HashMap<String, usize> = HashMap::new();
    for (index, first) in ambiguous {
        let is_of_one_table = Arc::ptr_eq(&cases[first].kind, &cases[index].kind);
        let (first_line, case) = (cases[first].line, &mut cases[index]);
        let name = case.name();
        if first != index && !name.is_empty() && !case.kind.naming.repeated_names {
            let tables = if is_of_one_table { "" } else { ", where another table finds a case" };
            let message = format!("the name {name:?} is also on line {first_line}{tables}");
            problems.push(ErrorCode::DuplicateId.because(message).on_line(case.line));
        }
        let inputs: Value = case.steps.iter().map(|step| step.input.to_value()).collect();
        let digest = files::digest(&*odd::as_written(&inputs.canonical()));
        let space = if name.is_empty() { "" } else { " " };
        let base = format!("{}::{name}{space}#{}", case.origin.file, &digest[..8]);
        let repeat = repeats.entry(base.clone()).or_insert(1);
        case.id.clone_from(&base);
        while !taken.insert(case.id.clone()) {
            *repeat += 1;
            case.id = format!("{base}-{repeat}");
        }
    }
    problems
}
