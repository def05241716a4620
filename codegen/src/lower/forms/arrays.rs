//! The forms of arrays.

use conformkit_schemas::{Graph, Node, NodeId, Types};

use super::{FormBuilder, either_within};
use crate::ir::{Array, Form};
use crate::lower::alternatives::alternatives;
use crate::lower::expression::{Conjunction, Expression};
use crate::lower::items::{Items, Length};

impl FormBuilder<'_> {
    /// A union with an option for each way in which an array can satisfy `expression`.
    pub(super) fn arrays(&mut self, expression: &Expression) -> Form {
        let alternatives = alternatives(self.schemas, expression, Types::ARRAY);
        let options = alternatives.iter().map(|alternative| self.array(&alternative.nodes));
        either_within(options.collect(), Form::list(Form::Any))
    }

    fn array(&mut self, nodes: &Conjunction) -> Form {
        let length = Length::of(self.schemas, nodes);
        let limits = nodes.iter().filter_map(|node| evaluated_length(&self.schemas.graph, *node));
        let mut max_length = limits.fold(length.max, usize::min);

        // The forms of the prefix, and then of the rest. The array ends before an impossible item.
        let mut forms = Vec::new();
        for item in Items::of(self.schemas, nodes).into_all() {
            let index = forms.len();
            forms.push(if index < max_length { self.form([item].into()) } else { Form::NEVER });
            if forms[index] == Form::NEVER {
                max_length = max_length.min(index);
                break;
            }
        }

        if length.min > max_length {
            return Form::NEVER;
        }
        let rest = forms.pop().unwrap_or(Form::NEVER);
        Form::Array(Box::new(Array { prefix: forms, rest, min_length: length.min, max_length }))
    }
}

/// The most items that the node `id` allows by `"unevaluatedItems": false`, if that sets a limit.
fn evaluated_length(graph: &Graph, id: NodeId) -> Option<usize> {
    if *graph[id].scalars.get("unevaluatedItems")? != false.into() {
        return None;
    }

    let has = |node: &Node, keyword: &str| node.assertions.iter().any(|name| name == keyword);
    let mut longest_prefix = 0;
    for evaluator in graph.evaluators(id) {
        let node = &graph[evaluator];
        let may_evaluate_any_item = node.items.is_some()
            || has(node, "contains")
            || evaluator != id && has(node, "unevaluatedItems");
        if may_evaluate_any_item {
            return None;
        }
        longest_prefix = longest_prefix.max(node.prefix.len());
    }
    Some(longest_prefix)
}
