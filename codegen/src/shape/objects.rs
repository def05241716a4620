//! The shapes of objects: structs, maps, and enums of those.

use std::collections::BTreeSet;

use conformkit_suite::schemas::{NodeId, Types};

use super::alternatives::{Alternative, has_structure};
use super::shaper::Known;
use super::{Conjunction, Definition, Expression, Field, Hint, Shape, Shaper, TypeId, Variant};
use crate::identifiers::camel_words;

impl Shaper {
    pub(super) fn object(
        &mut self,
        expression: &Expression,
        node: Option<NodeId>,
        types: Types,
        hint: &Hint,
    ) -> Shape {
        let alternatives = self.alternatives(expression, Types::OBJECT);
        let (groups, arms) = self.group(alternatives, hint.module);
        match groups.as_slice() {
            [] => return Shape::Never,
            [only] => return self.record(only.alternatives.clone(), node, types, hint),
            _ => {}
        }
        let id = self.add_type(hint, node, Definition::Union(Vec::new(), Vec::new()));
        self.known.insert(
            (hint.module, expression.clone(), Some(Types::OBJECT)),
            Known::Done(Shape::Named(id)),
        );
        let variants = groups.into_iter().map(|group| {
            let hint = Hint { module: hint.module, parent: Some(id), suffix: group.name.clone() };
            Variant {
                shape: self.record(group.alternatives, None, Types::OBJECT, &hint),
                name: group.name,
                description: group.description,
            }
        });
        self.types[id].definition = Definition::Union(variants.collect(), arms);
        Shape::Named(id)
    }

    /// A struct, whose fields are worked out later so that recursion ends; or a map.
    fn record(
        &mut self,
        mut alternatives: Vec<Alternative>,
        node: Option<NodeId>,
        types: Types,
        hint: &Hint,
    ) -> Shape {
        let rest = self.rest_of(&alternatives);
        let has_fields =
            alternatives.iter().any(|alternative| !self.declared(&alternative.nodes).is_empty());
        if !has_fields && !self.summary(&rest).is_never() {
            return Shape::Map(Box::new(
                self.shape(rest, &Hint { suffix: format!("{}Value", hint.suffix), ..hint.clone() }),
            ));
        }
        let structure = |nodes: &Conjunction| {
            nodes
                .iter()
                .copied()
                .filter(|node| has_structure(&self.graph[*node], Types::OBJECT))
                .collect::<Conjunction>()
        };
        let identity: Expression =
            alternatives.iter().map(|alternative| structure(&alternative.nodes)).collect();
        let mut node = node;
        if let ([only], true) =
            (alternatives.as_slice(), types.without(Types::NULL) == Types::OBJECT)
        {
            // The innermost subschema that says it all: `A` itself, for `allOf: [A]`.
            let closures = only.nodes.iter().map(|node| (self.graph.closure([*node]), *node));
            let complete = closures.filter(|(closure, _)| identity.contains(&structure(closure)));
            node = complete.min_by_key(|(closure, _)| closure.len()).map(|(_, node)| node).or(node);
        }
        let hint = self.moved_home(hint, identity.iter().flatten());
        let key = (hint.module, identity);
        if let Some(id) = self.structs.get(&key) {
            return Shape::Named(*id);
        }
        let id = self.add_type(&hint, node, Definition::Newtype(Shape::Any));
        self.structs.insert(key, id);
        alternatives.dedup_by(|left, right| left.nodes == right.nodes);
        self.unfilled.push_back((id, alternatives));
        Shape::Named(id)
    }

    fn rest_of(&self, alternatives: &[Alternative]) -> Expression {
        alternatives.iter().flat_map(|alternative| self.other_members(&alternative.nodes)).collect()
    }

    pub(super) fn struct_of(&mut self, id: TypeId, alternatives: &[Alternative]) -> Definition {
        let module = self.types[id].module;
        let hint = |suffix: String| Hint { module, parent: Some(id), suffix };
        let names: BTreeSet<String> =
            alternatives.iter().flat_map(|alternative| self.declared(&alternative.nodes)).collect();
        let required: Vec<_> =
            alternatives.iter().map(|alternative| self.required(&alternative.nodes)).collect();
        let mut fields = Vec::new();
        for member in names {
            let expression: Expression = alternatives
                .iter()
                .map(|alternative| self.member(&alternative.nodes, &member))
                .collect();
            let description = expression
                .iter()
                .flatten()
                .find_map(|node| self.graph.description(*node))
                .map(str::to_owned);
            let node =
                expression.iter().flatten().copied().find(|node| self.graph[*node].place.is_some());
            let shape = self.shape(expression, &hint(camel_words(&member)));
            let is_required = required.iter().all(|required| required.contains(&member));
            if shape != Shape::Never || is_required {
                fields.push(Field { member, shape, is_required, description, node });
            }
        }
        let rest = self.shape(self.rest_of(alternatives), &hint("Extra".to_owned()));
        Definition::Struct { fields, rest: Some(rest).filter(|rest| *rest != Shape::Never) }
    }
}
