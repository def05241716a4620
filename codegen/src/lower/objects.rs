//! The shapes of objects: structs, maps, and enums of those.

use std::collections::{BTreeSet, HashMap};

use conformkit_schemas::{NodeId, Types};
use conformkit_suite::exact::Value;

use super::alternatives::{Alternative, has_structure};
use super::draft::{Conjunction, Expression, Hint};
use super::shaper::{Shaper, Unfilled};
use super::unions::OTHER;
use crate::identifiers::{Scope, camel_words, snake};
use crate::ir::{Body, Field, Rest, Shape, TypeId, Variant};

impl Shaper {
    pub(super) fn object(
        &mut self,
        expression: &Expression,
        node: Option<NodeId>,
        types: Types,
        hint: &Hint,
    ) -> Shape {
        let alternatives = self.alternatives(expression, Types::OBJECT);
        let (groups, arms) = self.group(alternatives, Types::OBJECT, hint.module);
        match groups.as_slice() {
            [] => return Shape::Never,
            [only] => {
                let first = self.types.len();
                let shape = self.record(only.alternatives.clone(), node, types, hint);
                if shape == Shape::Named(first) {
                    self.types[first].expression.clone_from(expression);
                }
                return shape;
            }
            _ => {}
        }
        let id = self.add_union(expression, Some(Types::OBJECT), node, hint);
        let variants = groups.into_iter().map(|group| {
            let hint = match group.name.as_str() {
                OTHER => Hint::within(hint.module, id, "", OTHER),
                name => Hint::within(hint.module, id, name, ""),
            };
            Variant {
                shape: self.record(group.alternatives, None, Types::OBJECT, &hint),
                name: group.name,
                notes: group.notes,
            }
        });
        self.types[id].body = Body::Union { variants: variants.collect(), arms };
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
            return Shape::Map(Box::new(self.shape(rest, &hint.one_of_many("Value"))));
        }
        let identity = self.identity(&alternatives);
        let mut node = node;
        if let ([only], true) =
            (alternatives.as_slice(), types.without(Types::NULL) == Types::OBJECT)
        {
            // The innermost subschema that says it all: `A` itself, for `allOf: [A]`.
            let closures = only.nodes.iter().map(|node| (self.graph.closure([*node]), *node));
            let complete =
                closures.filter(|(closure, _)| identity.contains(&self.structure(closure)));
            node = complete.min_by_key(|(closure, _)| closure.len()).map(|(_, node)| node).or(node);
        }
        let hint =
            Hint { module: self.home(hint.module, identity.iter().flatten()), ..hint.clone() };
        let key = (hint.module, identity);
        if let Some(id) = self.structs.get(&key) {
            return Shape::Named(*id);
        }
        let id = self.add_type(&hint, node, Body::Newtype(Shape::Any));
        self.structs.insert(key, id);
        alternatives.dedup_by(|left, right| left.nodes == right.nodes);
        self.unfilled.push_back((id, Unfilled::Struct(alternatives)));
        Shape::Named(id)
    }

    /// What decides the members of a struct. Equal ones share it.
    pub(super) fn identity(&self, alternatives: &[Alternative]) -> Expression {
        alternatives.iter().map(|alternative| self.structure(&alternative.nodes)).collect()
    }

    fn structure(&self, nodes: &Conjunction) -> Conjunction {
        nodes
            .iter()
            .copied()
            .filter(|node| has_structure(&self.graph[*node], Types::OBJECT))
            .collect()
    }

    pub(super) fn default_of(&self, expression: &Expression) -> Option<Value> {
        let mut nodes = expression.iter().flatten().flat_map(|node| self.graph.with_targets(*node));
        nodes.find_map(|node| node.default.clone())
    }

    fn rest_of(&self, alternatives: &[Alternative]) -> Expression {
        alternatives.iter().flat_map(|alternative| self.other_members(&alternative.nodes)).collect()
    }

    pub(super) fn struct_of(&mut self, id: TypeId, alternatives: &[Alternative]) -> Body {
        let module = self.types[id].module;
        let members: BTreeSet<String> =
            alternatives.iter().flat_map(|alternative| self.declared(&alternative.nodes)).collect();
        let required: Vec<_> =
            alternatives.iter().map(|alternative| self.required(&alternative.nodes)).collect();
        let mut ranks: HashMap<String, usize> = HashMap::new();
        for node in alternatives.iter().flat_map(|alternative| &alternative.nodes) {
            for member in &self.graph[*node].required {
                let next = ranks.len();
                ranks.entry(member.clone()).or_insert(next);
            }
        }
        let mut fields = Vec::new();
        for member in members {
            let expression: Expression = alternatives
                .iter()
                .map(|alternative| self.member(&alternative.nodes, &member))
                .collect();
            let notes = self.notes(expression.iter().flatten().copied());
            let default = self.default_of(&expression);
            let shape =
                self.shape(expression, &Hint::within(module, id, &camel_words(&member), ""));
            let is_required = required.iter().all(|required| required.contains(&member));
            if shape != Shape::Never || is_required {
                let rank = ranks.get(&member).copied().unwrap_or_default();
                let default = default.filter(|_| !is_required);
                fields.push(Field {
                    member,
                    name: String::new(),
                    shape,
                    is_required,
                    rank,
                    default,
                    notes,
                });
            }
        }
        let mut scope = Scope::default();
        let names =
            scope.take_all(&Vec::from_iter(fields.iter().map(|it| it.member.as_str())), snake);
        for (field, name) in fields.iter_mut().zip(names) {
            field.name = name;
        }
        let shape = self.shape(self.rest_of(alternatives), &Hint::within(module, id, "", "Extra"));
        let name = scope.take("extra").unwrap_or_else(|| scope.take_numbered("extra_members"));
        Body::Struct { fields, rest: (shape != Shape::Never).then_some(Rest { name, shape }) }
    }
}
