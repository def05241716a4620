//! The type of each kind's output: what its checks read of an answer, typed like what they want.

use std::collections::BTreeMap;

use conformkit_schemas::{Node, NodeId, Types};
use conformkit_suite::config::{Check, Compare, Source};
use conformkit_suite::exact::index_of;
use conformkit_suite::{EACH, Filter};

use super::draft::{Expression, just};
use super::inputs::{InputBuilder, anything};
use super::shaper::Shaper;

/// What one check reads of an answer.
pub(super) struct Wanted {
    /// The names of the members that lead to it.
    way: Vec<String>,
    expression: Expression,
    /// Whether every implementation is held to it.
    is_required: bool,
}

impl InputBuilder<'_> {
    /// What each check of the table reads of an output, if any case could want something of it.
    pub(super) fn wanted(&mut self) -> Vec<Wanted> {
        let (kind, levels) = (self.kind, self.levels());
        self.reads_wants = true;
        let mut all = Vec::new();
        for check in kind.comparisons().iter().filter(|check| check.from == Source::Output) {
            let is_name = |token: &&String| *token != EACH && index_of(token).is_none();
            let way = Vec::from_iter(check.got.tokens().iter().take_while(is_name).cloned());
            let is_in_a_list = way.len() < check.got.tokens().len();
            let expression =
                if is_in_a_list { anything() } else { self.answer_for(check, &levels) };
            if !expression.is_empty() {
                all.push(Wanted { way, expression, is_required: check.requires.is_none() });
            }
        }
        all
    }

    /// The answers that `check` could find to hold, and others like them.
    fn answer_for(&mut self, check: &Check, levels: &[Expression]) -> Expression {
        if check.want.field().is_none() || check.want.tokens().iter().any(|token| token == EACH) {
            return anything();
        }
        let (node, _) = self.completed_field(&check.want, levels);
        let mut wanted = self.without(&just(node), Types::NONE);
        if check.any_of {
            wanted = self.one_or_each(&wanted);
        }
        // Where `false` in place of an answer says that a case must fail, it is no answer.
        let fails = self.kind.checks().and_then(|checks| checks.fails.as_ref());
        if fails.into_iter().flat_map(Filter::fields).any(|field| *field == check.want)
            && wanted != anything()
        {
            wanted = self.without(&wanted, Types::BOOLEAN);
        }
        match check.compare {
            _ if wanted.is_empty() => wanted,
            Compare::Pattern | Compare::Substring | Compare::Html => just(self.text()),
            Compare::Length => {
                just(self.shaper.graph.add(Node { types: Types::ARRAY, ..Node::default() }))
            }
            _ => wanted,
        }
    }
}

/// The schema of an answer that has all that is `wanted`. With nothing wanted, any will do.
pub(super) fn node(shaper: &mut Shaper, wanted: Vec<Wanted>) -> NodeId {
    let (whole, parts): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|it| it.way.is_empty());
    if whole.is_empty() == parts.is_empty() {
        return shaper.graph.add(Node::default());
    } else if parts.is_empty() {
        let all = shaper.normalized(whole.into_iter().flat_map(|it| it.expression).collect());
        return shaper.node_for(&all);
    }
    let mut members = BTreeMap::<String, Vec<Wanted>>::new();
    for mut part in parts {
        members.entry(part.way.remove(0)).or_default().push(part);
    }
    let mut object =
        Node { types: Types::OBJECT, additional: Some(shaper.never), ..Node::default() };
    for (name, wanted) in members {
        object.required.extend(wanted.iter().any(|it| it.is_required).then(|| name.clone()));
        object.properties.insert(name, node(shaper, wanted));
    }
    shaper.graph.add(object)
}
