//! Gives each type its form, once the types are frozen. It follows the schemas again, and uses the
//! name of a type wherever the shaper made one, so that every language has the same names.

mod arrays;
mod constants;
mod objects;

use std::collections::{BTreeMap, HashMap, VecDeque};

use conformkit_schemas::{Node, NodeId, Types};

use super::draft::{Draft, Expression, just, only_node};
use super::shaper::{Known, Shaper};
use crate::identifiers::Scope;
use crate::ir::{Body, Declaration, DeclarationId, Form, Ir, ModuleId, Notes, Role, Shape, TypeId};

/// A form without a name is written out at each use. Past so many parts, the rest is any value.
const MAX_PARTS: usize = 1000;
/// So it is past this depth, which keeps well within what compilers parse.
const MAX_NESTING: usize = 24;
/// Each object among the constants of one type needs a name. Past so many, it is any object.
const MAX_CONSTANT_OBJECTS: usize = 100;
/// The greatest integer that no other rounds to, as a 64-bit float.
const MAX_SHORT: i128 = (1 << 53) - 1;

struct Former<'a> {
    shaper: &'a mut Shaper,
    /// How many modules have a schema.
    schemas: usize,
    declarations: Vec<Declaration>,
    /// For each draft in use, the declaration of its body.
    bodies: HashMap<TypeId, DeclarationId>,
    /// For each definition, the declaration that stands for all of it.
    definitions: HashMap<NodeId, DeclarationId>,
    /// The names in each module.
    scopes: BTreeMap<ModuleId, Scope>,
    /// The objects that have no type in Rust, and those of them that have no form yet.
    added: HashMap<(ModuleId, Expression), DeclarationId>,
    unformed: VecDeque<(DeclarationId, Expression)>,
    /// The module of the declaration being formed, and the name for an object that is met in it.
    module: ModuleId,
    wanted_name: String,
    /// The expressions being written out, outermost first.
    open: Vec<Expression>,
    parts_left: usize,
    objects_left: usize,
}

/// The declarations of `ir`, whose types were frozen from the drafts that are `used`.
pub(super) fn declarations(shaper: &mut Shaper, ir: &Ir, used: &[TypeId]) -> Vec<Declaration> {
    let mut former = Former {
        shaper,
        schemas: ir.modules.len(),
        declarations: Vec::new(),
        bodies: used.iter().copied().zip(0..).collect(),
        definitions: HashMap::new(),
        scopes: BTreeMap::new(),
        added: HashMap::new(),
        unformed: VecDeque::new(),
        module: 0,
        wanted_name: String::new(),
        open: Vec::new(),
        parts_left: 0,
        objects_left: 0,
    };
    for named in &ir.types {
        former.module = named.module.unwrap_or(former.schemas);
        former.declare(&named.name, named.notes.clone());
    }
    for (id, draft) in used.iter().enumerate() {
        former.note_definition(id, *draft);
    }
    let structs: HashMap<TypeId, Expression> =
        former.shaper.structs.iter().map(|((_, identity), id)| (*id, identity.clone())).collect();
    for (named, draft) in ir.types.iter().zip(used) {
        let id = former.bodies[draft];
        former.begin(id);
        former.declarations[id].form = match structs.get(draft) {
            Some(identity) => former.object(identity),
            None => former.body(*draft),
        };
        former.describe_variants(&named.body);
    }
    while let Some((id, identity)) = former.unformed.pop_front() {
        former.begin(id);
        former.declarations[id].form = former.object(&identity);
    }
    former.declarations
}

impl Former<'_> {
    /// Adds a declaration to the current module. It has no form yet.
    fn declare(&mut self, name: &str, notes: Notes) -> DeclarationId {
        let name = self.scopes.entry(self.module).or_default().take_numbered(name);
        let module = Some(self.module).filter(|module| *module < self.schemas);
        self.declarations.push(Declaration { module, name, notes, form: Form::Any });
        self.declarations.len() - 1
    }

    fn begin(&mut self, id: DeclarationId) {
        self.module = self.declarations[id].module.unwrap_or(self.schemas);
        self.wanted_name.clone_from(&self.declarations[id].name);
        (self.parts_left, self.objects_left) = (MAX_PARTS, MAX_CONSTANT_OBJECTS);
    }

    /// In Rust, the type of a definition may leave out its `null`. Here that part gets another name.
    fn note_definition(&mut self, id: DeclarationId, draft_id: TypeId) {
        let draft = &self.shaper.types[draft_id];
        let is_top = matches!(draft.role, Role::Root | Role::Definition);
        let Some(node) = draft.node.filter(|_| is_top) else { return };
        let lacks_null = !holds_null(draft);
        self.definitions.insert(node, id);
        if lacks_null && self.shaper.summary_of_node(node).types.meets(Types::NULL) {
            self.begin(id);
            let body = self.declare(&format!("NonNull{}", self.wanted_name), Notes::default());
            self.bodies.insert(draft_id, body);
            self.declarations[id].form = Form::either([Form::Named(body), Form::Null]);
        }
    }

    /// A union has no place for what is said of a variant, so its object gets that.
    fn describe_variants(&mut self, body: &Body) {
        let Body::Union { variants, .. } = body else { return };
        for variant in variants {
            if let Shape::Named(id) = variant.shape {
                let description = &mut self.declarations[id].notes.description;
                *description = description.take().or(variant.notes.description.clone());
            }
        }
    }

    /// The form of a draft that is no struct.
    fn body(&mut self, draft: TypeId) -> Form {
        let draft = &self.shaper.types[draft];
        let (expression, kind, node) = (draft.expression.clone(), draft.kind, draft.node);
        match (&draft.body, kind) {
            (Body::Strings(words), _) => Form::Either(
                words
                    .iter()
                    .map(|it| Form::Constant(it.text.as_str().into(), it.notes.clone()))
                    .collect(),
            ),
            (Body::Newtype(_), _) if expression.is_empty() => {
                let expression = self.shaper.normalized(node.map(just).unwrap_or_default());
                match only_node(&expression) == node {
                    true => self.undefined_form(&expression),
                    false => self.form(expression),
                }
            }
            (_, Some(kind)) => self.written_part(&expression, kind),
            _ if holds_null(draft) => self.by_kinds(&expression, Types::ALL),
            _ => self.by_kinds(&expression, Types::ALL.without(Types::NULL)),
        }
    }

    fn form(&mut self, expression: Expression) -> Form {
        let expression = self.shaper.normalized(expression);
        match only_node(&expression).and_then(|node| self.definitions.get(&node)) {
            Some(definition) => Form::Named(*definition),
            None => self.undefined_form(&expression),
        }
    }

    /// Its form, but for the name of the definition that it may be.
    fn undefined_form(&mut self, expression: &Expression) -> Form {
        if let Some(named) = self.known(expression, None).and_then(|shape| self.named(shape)) {
            return named;
        } else if self.parts_left == 0
            || self.open.len() > MAX_NESTING
            || self.open.contains(expression)
        {
            return Form::Any;
        }
        self.parts_left -= 1;
        self.open.push(expression.clone());
        let form = match self.defined_branches(expression) {
            Some(branches) => {
                Form::either(Vec::from_iter(branches.into_iter().map(|it| self.form(just(it)))))
            }
            None => self.by_kinds(expression, Types::ALL),
        };
        self.open.pop();
        form
    }

    /// The branches of a plain choice that has a definition among them, whose name is then kept.
    fn defined_branches(&self, expression: &Expression) -> Option<Vec<NodeId>> {
        let (id, shaper) = (only_node(expression)?, &self.shaper);
        let node = &shaper.graph[id];
        let [choice] = node.choices.as_slice() else { return None };
        let is_defined = |branch: &NodeId| {
            shaper.see_through(*branch).is_some_and(|it| self.definitions.contains_key(&it))
        };
        let is_plain = node.place.is_some() && node.has_only(&["anyOf", "oneOf"]);
        // No language allows a name that is an option of itself.
        let is_circular =
            || shaper.graph.reachable(choice.branches.clone(), Node::in_place).contains(&id);
        (is_plain && choice.branches.iter().any(is_defined) && !is_circular())
            .then(|| choice.branches.clone())
    }

    /// The shape that the shaper found for this part of `expression`.
    fn known(&self, expression: &Expression, kind: Option<Types>) -> Option<&Shape> {
        let module = self.shaper.home(self.module, expression.iter().flatten());
        match self.shaper.known.get(&(module, expression.clone(), kind))? {
            Known::Done(shape) => Some(shape),
            Known::Started(_) => None,
        }
    }

    /// `shape`, if it is a type that is in use, with or without `null`.
    fn named(&self, shape: &Shape) -> Option<Form> {
        match shape {
            Shape::Named(draft) => self.bodies.get(draft).copied().map(Form::Named),
            Shape::Nullable(inner) => Some(Form::either([self.named(inner)?, Form::Null])),
            Shape::Marked(_, inner) => self.named(inner),
            _ => None,
        }
    }

    /// An option for each of the JSON types among `wanted` that `expression` allows.
    fn by_kinds(&mut self, expression: &Expression, wanted: Types) -> Form {
        let types = self.shaper.summary(expression).types & wanted;
        let mut parts = Vec::new();
        for (_, kind) in Types::NAMED.into_iter().filter(|(_, kind)| types.meets(*kind)) {
            let narrowed = self.shaper.narrowed(expression, kind);
            let named = self.known(&narrowed, Some(kind)).and_then(|shape| self.named(shape));
            parts.push(named.unwrap_or_else(|| self.written_part(&narrowed, kind)));
        }
        let number = Form::Number { is_whole: false, can_be_long: true };
        let everything = [
            Form::Null,
            Form::Bool,
            number,
            Form::String,
            Form::list(Form::Any),
            Form::map(Form::Any),
        ];
        if parts == everything {
            return Form::Any;
        }
        // What the schema describes most closely comes first.
        parts.sort_by_key(|part| everything.contains(part));
        Form::either(parts)
    }

    /// The form of the values of one JSON type, without using a name for all of them.
    fn written_part(&mut self, expression: &Expression, kind: Types) -> Form {
        if let Some(listed) = self.listed(expression, kind) {
            return listed;
        }
        match kind {
            Types::NULL => Form::Null,
            Types::BOOLEAN => Form::Bool,
            Types::NUMBER => {
                let summary = self.shaper.summary(expression);
                let is_short = |bound: Option<i128>| {
                    bound.is_some_and(|it| (-MAX_SHORT..=MAX_SHORT).contains(&it))
                };
                Form::Number {
                    is_whole: !summary.types.meets(Types::FRACTION),
                    can_be_long: !(is_short(summary.minimum) && is_short(summary.maximum)),
                }
            }
            Types::STRING => Form::String,
            Types::ARRAY => self.arrays(expression),
            _ => self.objects(expression),
        }
    }
}

/// Whether a `null`, if its schema allows one, is a value of the draft itself. If not, each use says so.
fn holds_null(draft: &Draft) -> bool {
    match &draft.body {
        Body::Newtype(_) => draft.kind.is_none(),
        Body::Union { arms, .. } => arms.iter().any(|arm| arm.facts.is_empty()),
        Body::Struct { .. } | Body::Strings(_) => false,
    }
}

/// What fits any of `options`. The `widest` of their kind leaves no need for the others.
fn either_within(options: Vec<Form>, widest: Form) -> Form {
    if options.contains(&widest) { widest } else { Form::either(options) }
}
