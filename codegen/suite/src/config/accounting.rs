//! Finds the fields of a case that the config has no use for: that is how an expectation that
//! nobody checks is caught.

use std::sync::Arc;

use super::{Check, Completion, Format, Kind, Naming, REMARKS};
use crate::exact::Value;
use crate::jsonpath::Test;
use crate::{EACH, Fields, Pointer, spelling};

/// The pointers that have a use, as a tree.
#[derive(Clone, Debug, Default)]
pub(crate) struct Accounted {
    /// Whether all of the value is used, whatever it is.
    is_whole: bool,
    /// Whether the value may say why its case is skipped.
    is_reason_to_skip: bool,
    /// The checks that want the value of some cases only.
    checks: Vec<Arc<Check>>,
    /// What filters ask of the value. They account for no more than that.
    tests: Vec<Test>,
    children: Vec<(String, Accounted)>,
}

impl Accounted {
    /// What `kind` has a use for, counting only the checks that are `made`.
    pub(super) fn of(kind: &Kind, unchecked: &[Pointer], made: fn(&Check) -> bool) -> Self {
        let of_format: &[&str] = match kind.format {
            Format::Bytes(_) => &["path", "base64", "text"],
            Format::Gherkin(_) => &["steps", "tags", "tier"],
            _ => &[],
        };
        let implied =
            Vec::from_iter(REMARKS.iter().chain(of_format).map(|name| Pointer::of([*name])));
        let Naming { id, tier, tags, rules, operation, .. } = &kind.naming;
        let templates = kind.completion.iter().filter_map(Completion::template);
        let templates = templates.chain(id).chain(tier).chain(&kind.name);
        let whole = (kind.sending.listed().iter())
            .chain(kind.checks().and_then(|checks| checks.steps.as_ref()))
            .chain(kind.judged())
            .chain(tags.iter().chain(rules).chain(operation))
            .chain(templates.flat_map(|template| template.fields()))
            .chain(unchecked)
            .chain(&implied);
        let mut accounted = Self::default();
        for field in whole {
            accounted.node(field).is_whole = true;
        }
        for check in kind.comparisons().iter().filter(|check| made(check)) {
            let node = accounted.node(&check.want);
            match check.when {
                Some(_) => node.checks.push(Arc::clone(check)),
                None => node.is_whole = true,
            }
        }
        for (key, filter) in kind.filters() {
            // A `when` that reads a `want` picks cases, and checks nothing of those that it leaves out.
            let is_wanted =
                |field| kind.comparisons().iter().any(|check| check.want.overlaps(field));
            for mention in
                filter.mentions.iter().filter(|it| key != "when" || !is_wanted(&it.field))
            {
                accounted.node(&mention.field).tests.push(mention.test.clone());
            }
        }
        for field in kind.skip.iter().flat_map(|skip| skip.fields()) {
            accounted.node(field).is_reason_to_skip = true;
        }
        accounted
    }

    fn node(&mut self, pointer: &Pointer) -> &mut Self {
        let mut node = self;
        for token in pointer.tokens() {
            let known = node.children.iter().position(|(name, _)| name == token);
            let index = known.unwrap_or_else(|| {
                node.children.push((token.clone(), Self::default()));
                node.children.len() - 1
            });
            node = &mut node.children[index].1;
        }
        node
    }

    fn child(&self, token: &str) -> Option<&Self> {
        self.children.iter().find(|(name, _)| name == token).map(|(_, child)| child)
    }

    /// Whether the field called `name`, or a part of it, has a use.
    pub(super) fn names(&self, name: &str) -> bool {
        self.child(name).is_some()
    }

    /// Whether filters hear all that `value` says. `"Error"` beside a comparison with `'error'`
    /// says more than that it is something else.
    fn is_heard(&self, value: &Value) -> bool {
        let literals = || self.tests.iter().filter_map(|test| test.literal()?.as_str());
        let is_a_slip = value.as_str().is_some_and(|text| {
            literals().all(|literal| literal != text)
                && literals().any(|literal| spelling::is_slip(text, literal))
        });
        !is_a_slip && self.tests.iter().any(|test| test.exhausts(value))
    }

    fn is_checked_in(&self, case: &Fields) -> bool {
        self.is_whole || self.checks.iter().any(|check| check.is_meant_for(case))
    }

    /// The parts of `case` that have no use.
    pub(crate) fn left_over(&self, case: &Fields, is_skipped: bool) -> Vec<Pointer> {
        let mut search = Search { case, is_skipped, path: Vec::new(), found: Vec::new() };
        if !self.is_checked_in(case) {
            for (name, value) in case.iter() {
                search.visit(self.child(name), name, value);
            }
        }
        search.found
    }
}

/// Whether `value` is how a format with a place for every field says that there is nothing there.
pub fn is_blank(value: &Value) -> bool {
    *value == Value::Null || value.as_str() == Some("")
}

/// Whether a person would read `value` as "do not".
fn says_no(value: &Value) -> bool {
    ["", "0", "false", "no"].iter().any(|no| value.to_text().eq_ignore_ascii_case(no))
}

struct Search<'a> {
    case: &'a Fields,
    is_skipped: bool,
    path: Vec<String>,
    found: Vec<Pointer>,
}

impl Search<'_> {
    fn visit(&mut self, node: Option<&Accounted>, token: &str, value: &Value) {
        let is_used = |node: &Accounted| {
            node.is_checked_in(self.case)
                || !node.checks.is_empty() && is_blank(value)
                || node.is_reason_to_skip && self.is_skipped && !says_no(value)
                || node.is_heard(value)
        };
        if node.is_some_and(is_used) {
            return;
        }
        self.path.push(token.to_owned());
        match (node, value) {
            (Some(node), Value::Array(_) | Value::Object(_)) => {
                let of_each_item = node.child(EACH).filter(|_| value.as_array().is_some());
                for (token, child) in value.children() {
                    self.visit(node.child(&token).or(of_each_item), &token, child);
                }
            }
            _ => self.found.push(Pointer::of(&self.path)),
        }
        self.path.pop();
    }
}
