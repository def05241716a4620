//! Works out the shape of an expression, and drafts the named types that the shape needs.
//!
//! The modules before this one decide what a value is, one level at a time. The shaper follows
//! those decisions down into members and items, and sees to it that the recursion ends.

use std::collections::{HashMap, VecDeque};

use conformkit_schemas::{NodeId, Types};
use conformkit_suite::limits::{MAX_DEPTH, MAX_SHAPES};
use conformkit_suite::{ErrorCode, Problem};

use super::alternatives::{Alternative, alternatives};
use super::arrays::{self, Sequence};
use super::draft::{Draft, NameHint};
use super::expression::{Expression, just, only_node};
use super::json_types::TypeSplit;
use super::keywords::is_only_or_null;
use super::schema_set::SchemaSet;
use super::unions::{self, UnionPlan};
use super::variant_names::OTHER;
use super::{marks, objects, strings};
use crate::identifiers::camel_words;
use crate::ir::{Body, ModuleId, Role, Shape, TypeId, Variant};

/// How many shapes one root, definition, input or output may need.
const SHAPE_BUDGET: usize = 5 * MAX_SHAPES;
/// Each level of nesting takes two steps: the whole value, and then its part of one JSON type.
const MAX_RECURSION: usize = 2 * MAX_DEPTH;

/// What a shape is wanted for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ShapeKey {
    /// The module in which the shape's types belong.
    pub module: ModuleId,
    pub expression: Expression,
    /// The one JSON type whose values are meant; `None` for all values of the expression.
    pub json_type: Option<Types>,
}

/// How far the shape for a key has got.
pub(super) enum Progress {
    Started,
    /// The shape has turned out to contain itself, as a list of such lists does. Only a named
    /// type can do that, so the shape will be wrapped in this newtype.
    Recursive(TypeId),
    Done(Shape),
}

/// The body of a draft, put off so that a part which holds the type again finds the draft.
enum Deferred {
    Struct(Vec<Alternative>),
    UnionOfArrays(UnionPlan),
}

/// Drafts the types of a set of schemas.
pub(super) struct Shaper {
    pub schemas: SchemaSet,
    /// Until they are frozen, a [`TypeId`] is an index into these.
    pub drafts: Vec<Draft>,
    /// Every shape that has been asked for, so that equal expressions share their types.
    pub shapes: HashMap<ShapeKey, Progress>,
    /// Each struct, by its module and its [identity](objects::identity).
    pub structs: HashMap<(ModuleId, Expression), TypeId>,
    deferred: VecDeque<(TypeId, Deferred)>,
    depth: usize,
    /// How many more shapes may be worked out. It drops to zero when any limit is passed.
    budget: usize,
}

impl Shaper {
    pub(super) fn new(schemas: SchemaSet) -> Self {
        Self {
            schemas,
            drafts: Vec::new(),
            shapes: HashMap::new(),
            structs: HashMap::new(),
            deferred: VecDeque::new(),
            depth: 0,
            budget: 0,
        }
    }

    /// The shape of a root, a definition, an input or an output. The types that it names are not
    /// complete until [`Self::finish_deferred`] has run.
    pub(super) fn top_shape(&mut self, node: NodeId, hint: &NameHint) -> Shape {
        self.budget = SHAPE_BUDGET;
        self.shape(just(node), hint)
    }

    /// Works out every body that was put off. It fails if a limit has been passed; the limit on
    /// the number of types counts the drafts from `first` on.
    pub(super) fn finish_deferred(&mut self, first: TypeId) -> Result<(), Problem> {
        while let Some((id, deferred)) = self.deferred.pop_front() {
            self.drafts[id].body = match deferred {
                Deferred::Struct(alternatives) => self.struct_body(id, &alternatives),
                Deferred::UnionOfArrays(plan) => self.union_of_arrays(id, plan),
            };
            if self.drafts.len() - first > MAX_SHAPES {
                self.budget = 0;
            }
        }

        if self.budget == 0 {
            let message = format!(
                "the schema expands past the limit of {MAX_SHAPES} types, or nests lists and maps deeper than {MAX_DEPTH}"
            );
            return Err(ErrorCode::LimitExceeded.because(message));
        }
        Ok(())
    }

    pub(super) fn add_draft(
        &mut self,
        hint: &NameHint,
        node: Option<NodeId>,
        body: Body,
    ) -> TypeId {
        self.drafts.push(Draft {
            module: hint.module,
            name: String::new(),
            role: Role::Part,
            node,
            expression: Expression::new(),
            json_type: None,
            hint: hint.clone(),
            body,
        });
        self.drafts.len() - 1
    }

    /// Adds a draft that stands for `key`, and whose body the caller will replace.
    fn add_placeholder(&mut self, key: &ShapeKey, node: Option<NodeId>, hint: &NameHint) -> TypeId {
        let id = self.add_draft(hint, node, Body::Newtype(Shape::Any));
        self.drafts[id].expression.clone_from(&key.expression);
        self.drafts[id].json_type = key.json_type;
        id
    }

    /// Adds a union with no variants yet. It counts as the shape for `key` at once, as a variant
    /// may hold the union again.
    fn add_union(&mut self, key: &ShapeKey, node: Option<NodeId>, hint: &NameHint) -> TypeId {
        let id = self.add_placeholder(key, node, hint);
        self.shapes.insert(key.clone(), Progress::Done(Shape::Named(id)));
        id
    }

    /// The shape of all values of `expression`.
    fn shape(&mut self, expression: Expression, hint: &NameHint) -> Shape {
        let expression = self.schemas.normalized(expression);
        self.cached_shape(expression, None, hint)
    }

    /// The shape of those values of `expression` that are of `json_type`.
    fn part_shape(&mut self, expression: &Expression, json_type: Types, hint: &NameHint) -> Shape {
        let expression = self.schemas.narrowed(expression, json_type);
        self.cached_shape(expression, Some(json_type), hint)
    }

    /// Looks a shape up, or else works it out within the limits. All recursion passes through here.
    fn cached_shape(
        &mut self,
        expression: Expression,
        json_type: Option<Types>,
        hint: &NameHint,
    ) -> Shape {
        let module = self.schemas.home_module(hint.module, &expression);
        let hint = NameHint { module, ..hint.clone() };
        let key = ShapeKey { module, expression, json_type };

        match self.shapes.get(&key) {
            Some(Progress::Done(shape)) => shape.clone(),
            Some(Progress::Recursive(id)) => Shape::Named(*id),
            Some(Progress::Started) => {
                let id = self.add_placeholder(&key, only_node(&key.expression), &hint);
                self.shapes.insert(key, Progress::Recursive(id));
                Shape::Named(id)
            }
            // `finish_deferred` will report this.
            None if self.budget == 0 || self.depth > MAX_RECURSION => {
                self.budget = 0;
                Shape::Any
            }
            None => self.new_shape(key, &hint),
        }
    }

    /// Works out the shape for a `key` that is met for the first time, and remembers it.
    fn new_shape(&mut self, key: ShapeKey, hint: &NameHint) -> Shape {
        self.budget -= 1;
        self.shapes.insert(key.clone(), Progress::Started);

        self.depth += 1;
        let mut shape = match key.json_type {
            None => self.of_all_types(&key, hint),
            Some(json_type) => self.of_one_type(&key, json_type, hint),
        };
        self.depth -= 1;

        if let Some(Progress::Recursive(id)) = self.shapes.get(&key) {
            self.drafts[*id].body = Body::Newtype(shape);
            shape = Shape::Named(*id);
        }
        if let Some(mark) = marks::common_mark(&mut self.schemas, &key.expression, key.json_type) {
            shape = marks::marked(mark, shape);
        }
        self.shapes.insert(key, Progress::Done(shape.clone()));
        shape
    }

    /// The shape of the one JSON type that is allowed, or else a union with a variant for each.
    /// Null makes the shape nullable, and gets no variant.
    fn of_all_types(&mut self, key: &ShapeKey, hint: &NameHint) -> Shape {
        if only_node(&key.expression) == Some(self.schemas.bytes) {
            return Shape::Bytes;
        }

        let split = TypeSplit::of(&mut self.schemas, &key.expression);
        match split.parts.as_slice() {
            [] if split.is_open => Shape::Any,
            [] if split.is_nullable => Shape::Null,
            [] => Shape::Never,
            [only] if !split.is_open => {
                split.with_null(self.part_shape(&key.expression, only.json_type, hint))
            }
            _ => self.union_of_types(key, &split, hint),
        }
    }

    fn union_of_types(&mut self, key: &ShapeKey, split: &TypeSplit, hint: &NameHint) -> Shape {
        let id = self.add_placeholder(key, only_node(&key.expression), hint);
        let shape = split.with_null(Shape::Named(id));
        // A variant may hold the union again.
        self.shapes.insert(key.clone(), Progress::Done(shape.clone()));

        let mut part_shapes = Vec::new();
        for part in &split.parts {
            // The items of a list are named for the union, and not for its variant.
            let suffix = if part.json_type == Types::ARRAY { "" } else { &part.variant_name };
            let hint = NameHint::suffix(hint.module, id, suffix);
            part_shapes.push(self.part_shape(&key.expression, part.json_type, &hint));
        }
        self.drafts[id].body = split.union_body(part_shapes);
        shape
    }

    fn of_one_type(&mut self, key: &ShapeKey, json_type: Types, hint: &NameHint) -> Shape {
        let summary = self.schemas.summary(&key.expression);
        // A subschema of several types lends its name to the union of them, not to each part.
        let is_only_type = is_only_or_null(summary.types, json_type);
        let node = if is_only_type { only_node(&key.expression) } else { None };

        match json_type {
            Types::BOOLEAN => Shape::Bool,
            Types::NUMBER if summary.types.meets(Types::FRACTION) => Shape::Number,
            Types::NUMBER => Shape::Integer { minimum: summary.minimum, maximum: summary.maximum },
            Types::STRING => {
                let Some(listed) = &summary.strings else { return Shape::String };
                let body = strings::enum_body(&self.schemas.graph, &key.expression, listed);
                let id = self.add_draft(hint, node, body);
                self.drafts[id].expression.clone_from(&key.expression);
                Shape::Named(id)
            }
            Types::ARRAY => self.array(key, node, hint),
            _ => {
                let is_only_objects = summary.types.without(Types::NULL) == Types::OBJECT;
                self.object(key, node, is_only_objects, hint)
            }
        }
    }

    /// A list, a tuple, or a union of those.
    fn array(&mut self, key: &ShapeKey, node: Option<NodeId>, hint: &NameHint) -> Shape {
        let alternatives = alternatives(&mut self.schemas, &key.expression, Types::ARRAY);
        let Some(plan) = arrays::union_plan(&mut self.schemas, &alternatives, hint.module) else {
            return self.list_or_tuple(&alternatives, hint);
        };
        let id = self.add_union(key, node, hint);
        self.deferred.push_back((id, Deferred::UnionOfArrays(plan)));
        Shape::Named(id)
    }

    fn union_of_arrays(&mut self, id: TypeId, plan: UnionPlan) -> Body {
        let mut variants = Vec::new();
        for variant in plan.variants {
            let hint = NameHint::word(self.drafts[id].module, id, &variant.name);
            let shape = self.list_or_tuple(&variant.alternatives, &hint);
            variants.push(Variant { name: variant.name, shape, notes: variant.notes });
        }
        Body::Union { variants, arms: plan.arms }
    }

    fn list_or_tuple(&mut self, alternatives: &[Alternative], hint: &NameHint) -> Shape {
        match arrays::sequence(&mut self.schemas, alternatives) {
            Sequence::List(item) => {
                Shape::List(Box::new(self.shape(item, &hint.for_element("Item"))))
            }
            Sequence::Tuple(items) => {
                let shapes = items.into_iter().enumerate().map(|(index, item)| {
                    self.shape(item, &hint.followed_by(&format!("Item{index}")))
                });
                Shape::Tuple(shapes.collect())
            }
        }
    }

    /// A map, a struct, or a union of those. `is_only_objects` says whether the expression allows
    /// nothing else, null aside.
    fn object(
        &mut self,
        key: &ShapeKey,
        node: Option<NodeId>,
        is_only_objects: bool,
        hint: &NameHint,
    ) -> Shape {
        let alternatives = alternatives(&mut self.schemas, &key.expression, Types::OBJECT);
        let mut plan = unions::plan(&mut self.schemas, alternatives, Types::OBJECT, hint.module);
        if plan.variants.len() > 1 {
            let id = self.add_union(key, node, hint);
            self.drafts[id].body = self.union_of_objects(id, plan);
            return Shape::Named(id);
        }

        let Some(only) = plan.variants.pop() else { return Shape::Never };
        let next_id = self.drafts.len();
        let shape = self.map_or_struct(only.alternatives, node, is_only_objects, hint);
        let is_new_struct = shape == Shape::Named(next_id);
        if is_new_struct {
            self.drafts[next_id].expression.clone_from(&key.expression);
        }
        shape
    }

    fn union_of_objects(&mut self, id: TypeId, plan: UnionPlan) -> Body {
        let module = self.drafts[id].module;
        let mut variants = Vec::new();
        for variant in plan.variants {
            let hint = match variant.name.as_str() {
                OTHER => NameHint::suffix(module, id, OTHER),
                name => NameHint::word(module, id, name),
            };
            let is_only_objects = true;
            let shape = self.map_or_struct(variant.alternatives, None, is_only_objects, &hint);
            variants.push(Variant { name: variant.name, shape, notes: variant.notes });
        }
        Body::Union { variants, arms: plan.arms }
    }

    /// One map or struct for all of `alternatives`. The fields of a struct are put off.
    fn map_or_struct(
        &mut self,
        mut alternatives: Vec<Alternative>,
        node: Option<NodeId>,
        is_only_objects: bool,
        hint: &NameHint,
    ) -> Shape {
        if let Some(values) = objects::map_values(&mut self.schemas, &alternatives) {
            return Shape::Map(Box::new(self.shape(values, &hint.for_element("Value"))));
        }

        let identity = objects::identity(&self.schemas, &alternatives);
        let module = self.schemas.home_module(hint.module, &identity);
        let key = (module, identity);
        if let Some(id) = self.structs.get(&key) {
            return Shape::Named(*id);
        }

        let node = match alternatives.as_slice() {
            [only] if is_only_objects => objects::defining_node(&self.schemas, only).or(node),
            _ => node,
        };
        let hint = NameHint { module, ..hint.clone() };
        let id = self.add_draft(&hint, node, Body::Newtype(Shape::Any));
        self.structs.insert(key, id);

        alternatives.dedup_by(|left, right| left.nodes == right.nodes);
        self.deferred.push_back((id, Deferred::Struct(alternatives)));
        Shape::Named(id)
    }

    fn struct_body(&mut self, id: TypeId, alternatives: &[Alternative]) -> Body {
        let module = self.drafts[id].module;
        let mut fields = Vec::new();
        for mut field in objects::fields(&self.schemas, alternatives) {
            let hint = NameHint::word(module, id, &camel_words(&field.member));
            let shape = self.shape(std::mem::take(&mut field.expression), &hint);
            fields.push((field, shape));
        }

        let undeclared = objects::undeclared_members(&self.schemas, alternatives);
        let rest = self.shape(undeclared, &NameHint::suffix(module, id, "Extra"));
        objects::struct_body(fields, rest)
    }
}
