//! The forms of arrays.

use conformkit_schemas::{Node, NodeId, Types};

use super::{Former, either_within};
use crate::ir::{Array, Form};
use crate::lower::draft::{Conjunction, Expression};

impl Former<'_> {
    pub(super) fn arrays(&mut self, expression: &Expression) -> Form {
        let alternatives = self.shaper.alternatives(expression, Types::ARRAY);
        let options = alternatives.iter().map(|alternative| self.array(&alternative.nodes));
        either_within(options.collect(), Form::list(Form::Any))
    }

    fn array(&mut self, nodes: &Conjunction) -> Form {
        let ((first, rest), (least, most)) = (self.shaper.items(nodes), self.shaper.lengths(nodes));
        let mut most =
            nodes.iter().filter_map(|node| self.most_evaluated(*node)).fold(most, usize::min);
        let mut forms = Vec::new();
        for item in first.into_iter().chain([rest]) {
            let form =
                if forms.len() < most { self.form(Expression::from([item])) } else { Form::NEVER };
            if form == Form::NEVER {
                most = most.min(forms.len());
                forms.push(form);
                break;
            }
            forms.push(form);
        }
        let rest = forms.pop().unwrap_or(Form::NEVER);
        match least <= most {
            true => Form::Array(Box::new(Array { first: forms, rest, least, most })),
            false => Form::NEVER,
        }
    }

    /// The most items that a node with `"unevaluatedItems": false` allows, if there is a limit.
    fn most_evaluated(&self, id: NodeId) -> Option<usize> {
        let graph = &self.shaper.graph;
        graph[id].scalars.get("unevaluatedItems").filter(|it| **it == false.into())?;
        let evaluators = graph.evaluators(id);
        let has = |node: &Node, keyword: &str| node.assertions.iter().any(|it| it == keyword);
        let mut most = 0;
        for other in evaluators {
            let node = &graph[other];
            let takes_the_rest = other != id && has(node, "unevaluatedItems");
            if takes_the_rest || node.items.is_some() || has(node, "contains") {
                return None;
            }
            most = most.max(node.prefix.len());
        }
        Some(most)
    }
}
