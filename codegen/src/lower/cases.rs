//! Finds what the schema of a fixture file says about a field of its cases.
//!
//! The config says where the cases are in a file, and how each is completed before it is used: a
//! field may be inherited from an enclosing object, given a default, and so on. This module does
//! to the schema what the config does to the values.

use std::collections::BTreeMap;

use conformkit_schemas::{NodeId, Types};
use conformkit_suite::config::{Completion, Effect, Filling, Kind, OwnValue};
use conformkit_suite::exact::{Value, index_of};
use conformkit_suite::{Pointer, Segment};

use super::alternatives::alternatives;
use super::expression::{Conjunction, Expression, anything, just};
use super::items::{Items, Length};
use super::members;
use super::schema_set::SchemaSet;

/// The schema of the cases of one table of the config.
pub(super) struct CaseSchema<'a> {
    pub schemas: &'a mut SchemaSet,
    pub kind: &'a Kind,
    /// What a whole fixture file satisfies.
    file: Expression,
    /// What a case satisfies, as it is written.
    pub case: Expression,
    /// What each value around a case satisfies, from the nearest out to the file.
    enclosing: Vec<Expression>,
    /// How many levels above a case the first of `enclosing` is, if that is the same for all cases.
    nearest_level: Option<usize>,
    purpose: Purpose,
    /// The fields that have been worked out, each after so many steps of the completion. Without
    /// this, templates that read one another's fields would take exponential time.
    known_fields: BTreeMap<(usize, Pointer), FieldSchema>,
}

/// Why the fields of a case are looked up.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// To find what an implementation is sent.
    Input,
    /// To find what the checks want of an answer.
    Output,
}

/// The schema of a field of a completed case.
#[derive(Clone, Copy)]
pub(super) struct FieldSchema {
    pub node: NodeId,
    /// Whether every case has the field.
    pub is_required: bool,
}

/// What a schema says of the value at some pointer.
#[derive(Default)]
pub(super) struct Lookup {
    pub expression: Expression,
    /// Whether the schema names the last member on the way, and does not merely allow it.
    pub is_declared: bool,
    /// Whether the value is always there.
    is_required: bool,
}

impl Lookup {
    fn declared(expression: Expression, is_required: bool) -> Self {
        Self { expression, is_declared: true, is_required }
    }
}

/// What is known of a field after some steps of the completion.
#[derive(Default)]
struct FieldSoFar<'a> {
    /// Each place that the value may come from.
    origins: Vec<Lookup>,
    default: Option<&'a Value>,
    /// The last effect that replaces the value, so that its origins no longer describe it.
    rewrite: Option<Effect<'a>>,
    is_merged: bool,
    may_be_cancelled: bool,
}

impl<'a> CaseSchema<'a> {
    /// Finds the cases of `kind` in a file that satisfies `file`.
    pub(super) fn new(
        schemas: &'a mut SchemaSet,
        kind: &'a Kind,
        file: Expression,
        purpose: Purpose,
    ) -> Self {
        let case = file.clone();
        // The way down to the cases is the same for either purpose.
        let mut this = Self {
            schemas,
            kind,
            file,
            case,
            enclosing: Vec::new(),
            nearest_level: None,
            purpose: Purpose::Input,
            known_fields: BTreeMap::new(),
        };
        this.descend_to_cases();
        Self { purpose, ..this }
    }

    fn descend_to_cases(&mut self) {
        let Some(segments) = self.kind.layout.cases.outline() else {
            self.enclosing.push(std::mem::replace(&mut self.case, anything()));
            return;
        };
        for segment in &segments {
            let parent = std::mem::take(&mut self.case);
            self.case = self.children(&parent, segment);
            self.enclosing.insert(0, parent);
        }

        self.nearest_level = self.find_nearest_level();

        // A list of cases stands for its items, unless the schema does not describe any items.
        if !self.kind.layout.has_positions {
            let items = any_item(self.schemas, &self.case);
            if !items.contains(&Conjunction::new()) {
                self.case.extend(items);
            }
        }
    }

    /// 1 if the config's path finds cases, and 2 if it finds lists that stand for their items.
    fn find_nearest_level(&mut self) -> Option<usize> {
        let finds_lists = !alternatives(self.schemas, &self.case, Types::ARRAY).is_empty();
        let finds_objects = !alternatives(self.schemas, &self.case, Types::OBJECT).is_empty();
        if self.kind.layout.has_positions || !finds_lists {
            Some(1)
        } else if finds_objects {
            None
        } else {
            Some(2)
        }
    }

    /// The expression for the children that `segment` selects of a value that satisfies `parent`.
    fn children(&mut self, parent: &Expression, segment: &Segment) -> Expression {
        if let Segment::Name(name) = segment {
            let member = self.look_up(parent.clone(), std::slice::from_ref(name));
            return self.schemas.normalized(member.expression);
        }

        let mut children = any_item(self.schemas, parent);
        let is_list = !children.is_empty() && !children.contains(&Conjunction::new());
        let objects = alternatives(self.schemas, parent, Types::OBJECT);
        if !is_list {
            for object in objects {
                for name in members::declared(self.schemas, &object.nodes) {
                    children.insert(members::named(self.schemas, &object.nodes, &name));
                }
                children.extend(members::undeclared(self.schemas, &object.nodes));
            }
        }
        self.schemas.normalized(children)
    }

    /// The schema of the field at `pointer` in a completed case.
    pub(super) fn field(&mut self, pointer: &Pointer) -> FieldSchema {
        self.field_after(&self.kind.completion, pointer)
    }

    /// The schema of the field at `pointer` once these `steps` of the completion have run.
    fn field_after(&mut self, steps: &[Completion], pointer: &Pointer) -> FieldSchema {
        let key = (steps.len(), pointer.clone());
        if let Some(field) = self.known_fields.get(&key) {
            return *field;
        }
        let field = self.work_out_field(steps, pointer);
        self.known_fields.insert(key, field);
        field
    }

    fn work_out_field(&mut self, steps: &[Completion], pointer: &Pointer) -> FieldSchema {
        // Each effect comes with the steps that ran before it.
        let effects: Vec<(&[Completion], Effect<'_>)> = (0..steps.len())
            .filter_map(|index| Some((&steps[..index], steps[index].effect_on(pointer)?)))
            .collect();

        if let Some((earlier, Effect::CopyOf(original))) = effects.last() {
            let original = Pointer::of([original.tokens(), &pointer.tokens()[1..]].concat());
            return self.field_after(earlier, &original);
        }

        let has_only_text = self.kind.format.properties().has_only_text;
        if effects.is_empty() && has_only_text && self.case == anything() {
            let node = self.schemas.node_of_types(Types::STRING);
            return FieldSchema { node, is_required: false };
        }

        let written = self.look_up(self.case.clone(), pointer.tokens());
        let mut field = FieldSoFar { origins: vec![written], ..FieldSoFar::default() };
        for (earlier, effect) in effects {
            self.apply(effect, earlier, pointer, &mut field);
        }
        field.origins.extend(self.in_follow_ups(pointer));

        let is_always_written =
            field.origins.iter().any(|origin| origin.is_required) && !field.may_be_cancelled;
        let is_required = field.default.is_some() || is_always_written;
        let (types, is_required) = match field.rewrite {
            _ if field.is_merged => (Types::ALL, is_required),
            Some(Effect::Text) => (Types::STRING, is_required),
            Some(_) => (Types::ALL, false),
            None => {
                let node = self.any_of(field.origins, field.default);
                return FieldSchema { node, is_required };
            }
        };
        FieldSchema { node: self.schemas.node_of_types(types), is_required }
    }

    /// Adds to the `field` at `pointer` the `effect` of the step that follows the `earlier` ones.
    fn apply<'e>(
        &mut self,
        effect: Effect<'e>,
        earlier: &[Completion],
        pointer: &Pointer,
        field: &mut FieldSoFar<'e>,
    ) {
        match effect {
            Effect::FromEnclosing => self.add_enclosing(pointer, &mut field.origins),
            Effect::Merged => {
                self.add_enclosing(pointer, &mut field.origins);
                field.is_merged = true;
            }
            Effect::FromFileDefaults(place) => {
                let defaults = self.look_up(self.file.clone(), place.tokens()).expression;
                let origin = self.look_up(defaults, pointer.tokens());
                field.origins.push(Lookup { is_required: false, ..origin });
            }
            Effect::FromPosition(position) => self.add_item(position, pointer, &mut field.origins),
            Effect::Defaulted(value) => field.default = Some(value),
            Effect::Filled(filling) => self.fill(filling, earlier, field),
            Effect::Text | Effect::Unknown | Effect::CopyOf(_) => field.rewrite = Some(effect),
            Effect::MayBeCancelled => {
                field.may_be_cancelled = true;
                // The value may be carried over from a case of another kind, with another schema.
                if self.kind.has_schema_by_kind() && self.kind.differs_within_files() {
                    field.origins.push(Lookup::declared(anything(), false));
                }
            }
        }
    }

    /// Adds to `field` the value that a template gives it, and takes away what that replaces.
    fn fill(&mut self, filling: Filling<'_>, earlier: &[Completion], field: &mut FieldSoFar<'_>) {
        let is_always_given = !filling.may_give_nothing && self.always_fills(filling, earlier);
        if is_always_given {
            *field = FieldSoFar::default();
        }

        // If no schema declares the field, a case that names no file may have anything there.
        let is_declared = field.origins.iter().any(|origin| origin.is_declared);
        if !is_declared && filling.own_value != OwnValue::IfDeclared {
            for origin in &mut field.origins {
                origin.is_declared = true;
            }
        }
        if filling.own_value == OwnValue::FileName && !filling.may_give_nothing {
            // Only `null` names no file, and so stays as it is.
            let all_but_null = Types::ALL.without(Types::NULL);
            for origin in &mut field.origins {
                origin.expression = without_types(self.schemas, &origin.expression, all_but_null);
            }
        }

        let types = if filling.is_text { Types::STRING } else { Types::ALL };
        let given = just(self.schemas.node_of_types(types));
        field.origins.push(Lookup::declared(given, is_always_given));
    }

    /// Whether every sound case fills the template of `filling`, after the `earlier` steps.
    fn always_fills(&mut self, filling: Filling<'_>, earlier: &[Completion]) -> bool {
        let mut holes = filling.template.values().peekable();
        // Keys and parts of the file's path are always there.
        holes.peek().is_none()
            || holes.any(|(levels, pointer)| self.always_has_content(levels, pointer, earlier))
    }

    /// Whether `pointer` always finds something other than `null`, from so many `levels` above a case.
    fn always_has_content(
        &mut self,
        levels: usize,
        pointer: &Pointer,
        earlier: &[Completion],
    ) -> bool {
        let found = if levels == 0 {
            let field = self.field_after(earlier, pointer);
            Lookup::declared(just(field.node), field.is_required)
        } else {
            let index = self.nearest_level.and_then(|nearest| levels.checked_sub(nearest));
            let Some(around) = index.and_then(|index| self.enclosing.get(index)) else {
                return false;
            };
            self.look_up(around.clone(), pointer.tokens())
        };
        found.is_required && !self.schemas.summary(&found.expression).types.meets(Types::NULL)
    }

    /// The field at `pointer` as the follow-up steps of a case write it, if the schema declares it.
    fn in_follow_ups(&mut self, pointer: &Pointer) -> Option<Lookup> {
        let place = self.kind.checks()?.steps.as_ref()?;
        let steps = self.look_up(self.case.clone(), place.tokens()).expression;
        let step = one_or_each(self.schemas, &steps);
        let origin = self.look_up(step, pointer.tokens());
        origin.is_declared.then_some(Lookup { is_required: false, ..origin })
    }

    /// Adds the field at `pointer` in each value around the case to its `origins`.
    fn add_enclosing(&mut self, pointer: &Pointer, origins: &mut Vec<Lookup>) {
        for level in self.enclosing.clone() {
            let origin = self.look_up(level, pointer.tokens());
            // A nearer object may have the outer member without the nested one, and hide this one.
            let is_required = origin.is_required && pointer.tokens().len() == 1;
            origins.push(Lookup { is_required, ..origin });
        }
    }

    /// For a case that is written as a list, adds the item at `position` to the `origins` of the
    /// field at `pointer`.
    fn add_item(&mut self, position: usize, pointer: &Pointer, origins: &mut Vec<Lookup>) {
        let tokens = [&[position.to_string()], &pointer.tokens()[1..]].concat();
        origins.push(self.look_up(self.case.clone(), &tokens));

        // A case that is a scalar counts as a list of one item.
        let can_be_scalar = [Types::STRING, Types::NUMBER, Types::BOOLEAN, Types::NULL]
            .into_iter()
            .any(|scalar| !alternatives(self.schemas, &self.case, scalar).is_empty());
        if can_be_scalar && tokens == ["0"] {
            origins.push(Lookup { expression: self.case.clone(), ..Lookup::default() });
        } else if can_be_scalar {
            for origin in origins {
                origin.is_required = false;
            }
        }
    }

    /// A node that allows what any of `origins` allows, and the `default`. If some origins declare
    /// the field, those that merely allow it are ignored.
    fn any_of(&mut self, mut origins: Vec<Lookup>, default: Option<&Value>) -> NodeId {
        if origins.iter().any(|origin| origin.is_declared) {
            origins.retain(|origin| origin.is_declared);
        }
        let expression = origins.into_iter().flat_map(|origin| origin.expression).collect();
        let mut expression = self.schemas.normalized(expression);

        if let Some(default) = default
            && !has_room_for(self.schemas, &expression, default)
        {
            let like_default = self.schemas.node_of_types(Types::of(default));
            if expression.is_empty() {
                return like_default;
            }
            expression.extend(just(like_default));
        }
        self.schemas.node_for(&expression)
    }

    /// What `expression` says of the value that these `tokens` of a pointer lead to.
    pub(super) fn look_up(&mut self, expression: Expression, tokens: &[String]) -> Lookup {
        let mut current = Lookup { expression, is_declared: true, is_required: true };
        for name in tokens {
            let mut objects = alternatives(self.schemas, &current.expression, Types::OBJECT);
            if objects.is_empty()
                && let Some(index) = index_of(name)
            {
                current = look_up_item(self.schemas, &current, index);
                continue;
            }

            let schemas = &*self.schemas;
            let declares = |nodes: &Conjunction| members::declared(schemas, nodes).contains(name);
            let requires = |nodes: &Conjunction| members::required(schemas, nodes).contains(name);
            let is_declared = objects.iter().any(|object| declares(&object.nodes));
            let is_required = current.is_required
                && !objects.is_empty()
                && objects.iter().all(|object| requires(&object.nodes));

            // A variant of a case that has no such field wants nothing of an answer.
            if self.purpose == Purpose::Output && is_declared {
                objects.retain(|object| declares(&object.nodes));
            }
            let expression =
                objects.iter().map(|object| members::named(schemas, &object.nodes, name)).collect();
            current = Lookup { expression, is_declared, is_required };
        }
        current
    }
}

/// What the schema of `list` says of the item at `index`.
fn look_up_item(schemas: &mut SchemaSet, list: &Lookup, index: usize) -> Lookup {
    let arrays = alternatives(schemas, &list.expression, Types::ARRAY);
    let is_required = list.is_required && !arrays.is_empty();
    let mut item = Lookup { is_required, ..Lookup::default() };
    for array in arrays {
        item.is_required &= Length::of(schemas, &array.nodes).min > index;
        item.expression.insert(Items::of(schemas, &array.nodes).into_item(index));
    }
    item
}

/// Whether `expression` allows the type of `value` and, if it lists values, that very value.
fn has_room_for(schemas: &mut SchemaSet, expression: &Expression, value: &Value) -> bool {
    let alternatives = alternatives(schemas, expression, Types::of(value));
    let allows_value = |node: &NodeId| {
        schemas.graph[*node].values.as_ref().is_none_or(|listed| listed.contains(value))
    };
    alternatives.iter().any(|alternative| alternative.nodes.iter().all(allows_value))
}

/// The expression for an item, at any position, of an array that satisfies `expression`.
fn any_item(schemas: &mut SchemaSet, expression: &Expression) -> Expression {
    let arrays = alternatives(schemas, expression, Types::ARRAY);
    arrays.iter().flat_map(|array| Items::of(schemas, &array.nodes).into_all()).collect()
}

/// For a field that holds one value or a list of them, the expression for one such value.
pub(super) fn one_or_each(schemas: &mut SchemaSet, expression: &Expression) -> Expression {
    let mut single = without_types(schemas, expression, Types::ARRAY);
    single.extend(any_item(schemas, expression));
    schemas.normalized(single)
}

/// `expression` without the values of the `removed` types.
pub(super) fn without_types(
    schemas: &mut SchemaSet,
    expression: &Expression,
    removed: Types,
) -> Expression {
    let kept = Types::ALL.without(removed);
    let only_kept = schemas.node_of_types(kept);

    let mut remaining = Expression::new();
    for nodes in expression {
        let allowed = schemas.summary_of_all(nodes).types;
        if allowed.meets(kept) {
            let mut nodes = nodes.clone();
            if allowed.meets(removed) {
                nodes.insert(only_kept);
            }
            remaining.insert(nodes);
        }
    }
    remaining
}
