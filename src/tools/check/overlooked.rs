//! What a config passes over. A run cannot tell these from what is left out on purpose, but a
//! maintainer should know of them.

use std::collections::BTreeSet;
use std::path::Path;

use conformkit_suite::config::Fixtures;
use conformkit_suite::integrity::MANIFEST_FILE;
use conformkit_suite::{Document, Filter, Pointer, Segment, Suite, find_files};

use crate::{ErrorCode, Problem, Value};

/// Cases that `table` does not reach, and expectations on groups that do not reach their cases.
pub(super) fn in_file(table: &Fixtures, document: &Document) -> Vec<Problem> {
    let filters =
        [&table.fails, &table.may_fail, &table.skip].into_iter().flatten().flat_map(Filter::fields);
    let expectations =
        table.check.iter().map(|check| &check.want).chain(filters).chain(&table.judged).collect();
    let mut search = Search { table, document, expectations, path: Vec::new(), found: Vec::new() };
    // A path with a filter says what it leaves out.
    if let Some(steps) = table.cases.plain() {
        search.on_the_way(&document.value, steps);
    }
    search.found
}

struct Search<'a> {
    table: &'a Fixtures,
    document: &'a Document,
    expectations: Vec<&'a Pointer>,
    path: Vec<String>,
    found: Vec<Problem>,
}

impl Search<'_> {
    fn report(&mut self, code: ErrorCode, what: &str) {
        let place = Pointer::of(&self.path).to_string();
        self.found
            .push(code.because(format!("{place} {what}")).on_line(self.document.line_of(&place)));
    }

    fn on_the_way(&mut self, value: &Value, steps: &[Segment]) {
        let [step, rest @ ..] = steps else { return };
        if rest.is_empty() && *step == Segment::Each {
            return;
        }
        for (token, child) in value.children() {
            let name = token.into_owned();
            let is_passed_down =
                self.table.inherit.contains(&name) || self.table.merge.contains(&name);
            let is_expectation =
                self.expectations.iter().any(|field| field.tokens().first() == Some(&name));
            let is_on_the_way = *step == Segment::Each || *step == Segment::Name(name.clone());
            self.path.push(name);
            if is_on_the_way {
                self.on_the_way(child, rest);
            } else if is_expectation && !is_passed_down {
                self.report(
                    ErrorCode::UnaccountedField,
                    "would decide the cases beside it, and `inherit` does not list it",
                );
            } else if !is_passed_down {
                self.aside(child);
            }
            self.path.pop();
        }
    }

    fn aside(&mut self, value: &Value) {
        let is_like_a_case = |item: &Value| {
            let has_input = self.table.input.iter().any(|field| field.get(item).is_some());
            let has_expectation = self.expectations.iter().any(|field| field.get(item).is_some());
            has_expectation && self.table.envelope
                || has_input && (has_expectation || item.get("name").is_some())
        };
        if value.as_array().is_some_and(|items| items.iter().any(is_like_a_case)) {
            return self.report(
                ErrorCode::NoCases,
                &format!(
                    "looks like a list of cases, and {} does not reach it",
                    self.table.cases.as_str()
                ),
            );
        }
        for (token, child) in value.children() {
            self.path.push(token.into_owned());
            self.aside(child);
            self.path.pop();
        }
    }
}

/// Patterns of tiers and assets that match nothing, and sidecars whose file is gone.
pub(super) fn in_suite(suite: &Suite) -> Vec<Problem> {
    let matches = |pattern: &str| find_files(&suite.root, pattern).unwrap_or_default();
    let patterns =
        suite.config.tiers.iter().flat_map(|tier| &tier.files).chain(&suite.config.assets);
    let idle = patterns.filter(|pattern| matches(pattern).is_empty());
    let mut found: Vec<Problem> = idle
        .map(|pattern| {
            super::in_config(
                suite,
                ErrorCode::MissingFile.because(format!("no file matches `{pattern}`")),
                pattern,
            )
        })
        .collect();
    let stems: BTreeSet<_> = suite
        .config
        .fixtures
        .iter()
        .filter(|table| table.sidecar.is_some())
        .flat_map(|table| &table.files)
        .flat_map(|pattern| matches(pattern))
        .map(|path| Path::new(&path).with_extension(""))
        .collect();
    for table in &suite.config.fixtures {
        let sidecars = table.sidecar.iter().flat_map(|extension| {
            table.files.iter().map(move |pattern| {
                Path::new(pattern).with_extension(extension.trim_start_matches('.'))
            })
        });
        let is_orphan = |path: &String| {
            !stems.contains(&Path::new(path).with_extension(""))
                && path != MANIFEST_FILE
                && !suite.support_files().is_ok_and(|files| files.contains(path))
        };
        let orphans =
            sidecars.flat_map(|pattern| matches(&pattern.to_string_lossy())).filter(is_orphan);
        found.extend(orphans.map(|path| {
            ErrorCode::MissingFile
                .because("this is a sidecar, and its file is missing")
                .in_file(suite.root.join(path))
        }));
    }
    found
}
