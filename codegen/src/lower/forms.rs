//! Gives each type its [`Form`], for TypeScript and Python, once the types are frozen.
//!
//! A form can say more than a shape, so it is worked out from the schemas again. Wherever the
//! shaper made a named type, the form refers to that name, so every language has the same names.

mod arrays;
mod constants;
mod keys;
mod objects;

use std::collections::{BTreeMap, HashMap, VecDeque};

use conformkit_schemas::{Node, NodeId, Types};

use super::draft::Draft;
use super::expression::{Expression, just, only_node};
use super::schema_set::SchemaSet;
use super::shaper::{Progress, ShapeKey, Shaper};
use crate::identifiers::Scope;
use crate::ir::{Body, Declaration, DeclarationId, Form, Ir, ModuleId, Notes, Role, Shape, TypeId};

/// A form without a name is written out at each use. Past this many parts, the rest is any value.
const MAX_PARTS: usize = 1000;
/// A form that is nested deeper is any value, which keeps well within what compilers parse.
const MAX_NESTING: usize = 24;
/// Each object among the constants of one type needs a name. Past this many, it is any object.
const MAX_CONSTANT_OBJECTS: usize = 100;
/// The greatest integer to which no other integer rounds as a 64-bit float.
const MAX_SAFE_INTEGER: i128 = (1 << 53) - 1;

/// Works out the form of each declaration, and declares the objects that Rust has no type for.
struct FormBuilder<'a> {
    schemas: &'a mut SchemaSet,
    // These three are what the shaper found.
    drafts: &'a [Draft],
    shapes: &'a HashMap<ShapeKey, Progress>,
    structs: &'a HashMap<(ModuleId, Expression), TypeId>,

    /// The module of inputs and outputs, which follows those of the schemas.
    module_of_kinds: ModuleId,
    declarations: Vec<Declaration>,
    /// For each draft in use, the declaration of its body.
    bodies: HashMap<TypeId, DeclarationId>,
    /// For each root and definition, the declaration that stands for all of it, `null` included.
    definitions: HashMap<NodeId, DeclarationId>,
    /// The names in each module.
    scopes: BTreeMap<ModuleId, Scope>,
    /// The objects that have no type in Rust, by their module and their identity.
    added_objects: HashMap<(ModuleId, Expression), DeclarationId>,
    /// Those of the added objects that have no form yet.
    pending_objects: VecDeque<(DeclarationId, Expression)>,
    current: Current,
}

/// The state of the work on one declaration.
#[derive(Default)]
struct Current {
    module: ModuleId,
    /// What the name of an object starts with, if one has to be declared here.
    name_prefix: String,
    /// The expressions that are being written out, outermost first.
    open: Vec<Expression>,
    parts_left: usize,
    constant_objects_left: usize,
}

/// The declarations of `ir`. `used_drafts` has the draft that each of its types was frozen from.
pub(super) fn declarations(
    shaper: &mut Shaper,
    ir: &Ir,
    used_drafts: &[TypeId],
) -> Vec<Declaration> {
    let mut builder = FormBuilder {
        schemas: &mut shaper.schemas,
        drafts: &shaper.drafts,
        shapes: &shaper.shapes,
        structs: &shaper.structs,
        module_of_kinds: ir.modules.len(),
        declarations: Vec::new(),
        bodies: used_drafts.iter().copied().zip(0..).collect(),
        definitions: HashMap::new(),
        scopes: BTreeMap::new(),
        added_objects: HashMap::new(),
        pending_objects: VecDeque::new(),
        current: Current::default(),
    };

    // Every type is declared first, so that a form can refer to any of them.
    for named in &ir.types {
        builder.current.module = named.module.unwrap_or(builder.module_of_kinds);
        builder.declare(&named.name, named.notes.clone());
    }
    for (id, draft) in used_drafts.iter().enumerate() {
        builder.note_definition(id, *draft);
    }

    let identities: HashMap<TypeId, &Expression> =
        shaper.structs.iter().map(|((_, identity), draft)| (*draft, identity)).collect();
    for (named, draft) in ir.types.iter().zip(used_drafts) {
        let id = builder.bodies[draft];
        builder.begin(id);
        builder.declarations[id].form = match identities.get(draft) {
            Some(identity) => builder.object(identity),
            None => builder.of_draft(&shaper.drafts[*draft]),
        };
        builder.describe_variants(&named.body);
    }

    while let Some((id, identity)) = builder.pending_objects.pop_front() {
        builder.begin(id);
        builder.declarations[id].form = builder.object(&identity);
    }
    builder.declarations
}

impl FormBuilder<'_> {
    /// Adds a declaration, with no form yet, to the current module.
    fn declare(&mut self, name: &str, notes: Notes) -> DeclarationId {
        let module = self.current.module;
        let name = self.scopes.entry(module).or_default().take_numbered(name);
        let module = (module != self.module_of_kinds).then_some(module);
        self.declarations.push(Declaration { module, name, notes, form: Form::Any });
        self.declarations.len() - 1
    }

    /// Starts the work on the declaration `id`.
    fn begin(&mut self, id: DeclarationId) {
        let declaration = &self.declarations[id];
        self.current = Current {
            module: declaration.module.unwrap_or(self.module_of_kinds),
            name_prefix: declaration.name.clone(),
            open: Vec::new(),
            parts_left: MAX_PARTS,
            constant_objects_left: MAX_CONSTANT_OBJECTS,
        };
    }

    /// Records the declaration `id` if it is a root or a definition.
    ///
    /// In Rust, the type of a definition may leave its `null` to an `Option` around each use. Here
    /// the definition includes its `null`, and the rest gets a declaration called `NonNull...`.
    fn note_definition(&mut self, id: DeclarationId, draft_id: TypeId) {
        let draft = &self.drafts[draft_id];
        let (Role::Root | Role::Definition, Some(node)) = (draft.role, draft.node) else { return };
        self.definitions.insert(node, id);

        if !holds_null(draft) && self.schemas.summary_of_node(node).types.meets(Types::NULL) {
            self.begin(id);
            let name = format!("NonNull{}", self.declarations[id].name);
            let body = self.declare(&name, Notes::default());
            self.bodies.insert(draft_id, body);
            self.declarations[id].form = Form::either([Form::Named(body), Form::Null]);
        }
    }

    /// A union of forms has no place for the description of a variant. So the variant's own
    /// declaration gets that description, unless it has one.
    fn describe_variants(&mut self, body: &Body) {
        let Body::Union { variants, .. } = body else { return };
        for variant in variants {
            if let Shape::Named(id) = variant.shape
                && self.declarations[id].notes.description.is_none()
            {
                self.declarations[id].notes.description.clone_from(&variant.notes.description);
            }
        }
    }

    /// The form of a draft that is no struct.
    fn of_draft(&mut self, draft: &Draft) -> Form {
        match (&draft.body, draft.json_type) {
            (Body::Strings(variants), _) => {
                let constants = variants.iter().map(|variant| {
                    Form::Constant(variant.text.as_str().into(), variant.notes.clone())
                });
                Form::Either(constants.collect())
            }
            // This is the newtype of a root or a definition, which must not refer to itself.
            (Body::Newtype(_), _) if draft.expression.is_empty() => {
                let expression = self.normalized(draft.node.map(just).unwrap_or_default());
                if only_node(&expression) == draft.node {
                    self.form_behind_definition(&expression)
                } else {
                    self.form(expression)
                }
            }
            (_, Some(json_type)) => self.of_one_type(&draft.expression, json_type),
            _ if holds_null(draft) => self.of_types(&draft.expression, Types::ALL),
            _ => self.of_types(&draft.expression, Types::ALL.without(Types::NULL)),
        }
    }

    /// The form of `expression`, which is a name wherever there is one.
    fn form(&mut self, expression: Expression) -> Form {
        let expression = self.normalized(expression);
        match only_node(&expression).and_then(|node| self.definitions.get(&node)) {
            Some(definition) => Form::Named(*definition),
            None => self.form_behind_definition(&expression),
        }
    }

    /// The form of `expression`, without asking whether the expression is itself a definition.
    fn form_behind_definition(&mut self, expression: &Expression) -> Form {
        if let Some(named) = self.name_from_shaper(expression, None) {
            return named;
        }
        let Current { open, parts_left, .. } = &mut self.current;
        if *parts_left == 0 || open.len() > MAX_NESTING || open.contains(expression) {
            return Form::Any;
        }
        *parts_left -= 1;

        open.push(expression.clone());
        let form = match self.branches_with_a_definition(expression) {
            Some(branches) => {
                let options: Vec<Form> =
                    branches.into_iter().map(|branch| self.form(just(branch))).collect();
                Form::either(options)
            }
            None => self.of_types(expression, Types::ALL),
        };
        self.current.open.pop();
        form
    }

    /// The branches of `expression`, if it is a plain choice that has a definition among them.
    /// Such a choice is written branch by branch, so that the definition's name is kept.
    fn branches_with_a_definition(&self, expression: &Expression) -> Option<Vec<NodeId>> {
        let graph = &self.schemas.graph;
        let id = only_node(expression)?;
        let [choice] = graph[id].choices.as_slice() else { return None };

        let is_plain = graph[id].place.is_some() && graph[id].has_only(&["anyOf", "oneOf"]);
        let is_definition = |branch: &NodeId| {
            self.schemas.resolve(*branch).is_some_and(|node| self.definitions.contains_key(&node))
        };
        // No language allows a name that is an option of itself.
        let is_circular = || graph.reachable(choice.branches.clone(), Node::in_place).contains(&id);
        (is_plain && choice.branches.iter().any(is_definition) && !is_circular())
            .then(|| choice.branches.clone())
    }

    /// A reference to the type that the shaper made for `expression`, or for its values of
    /// `json_type`, if there is such a type.
    fn name_from_shaper(&self, expression: &Expression, json_type: Option<Types>) -> Option<Form> {
        let module = self.schemas.home_module(self.current.module, expression);
        match self.shapes.get(&ShapeKey { module, expression: expression.clone(), json_type })? {
            Progress::Done(shape) => self.name_in(shape),
            Progress::Started | Progress::Recursive(_) => None,
        }
    }

    /// The form of `shape`, if the shape names a type that is in use, with or without `null`.
    fn name_in(&self, shape: &Shape) -> Option<Form> {
        match shape {
            Shape::Named(draft) => self.bodies.get(draft).copied().map(Form::Named),
            Shape::Nullable(inner) => Some(Form::either([self.name_in(inner)?, Form::Null])),
            Shape::Marked(_, inner) => self.name_in(inner),
            _ => None,
        }
    }

    /// A union with an option for each of the `wanted` JSON types that `expression` allows.
    fn of_types(&mut self, expression: &Expression, wanted: Types) -> Form {
        let types = self.schemas.summary(expression).types & wanted;
        let mut options = Vec::new();
        for (_, json_type) in Types::NAMED {
            if types.meets(json_type) {
                let narrowed = self.schemas.narrowed(expression, json_type);
                let named = self.name_from_shaper(&narrowed, Some(json_type));
                options.push(named.unwrap_or_else(|| self.of_one_type(&narrowed, json_type)));
            }
        }

        let unconstrained = [
            Form::Null,
            Form::Bool,
            Form::Number { is_whole: false, can_be_long: true },
            Form::String,
            Form::list(Form::Any),
            Form::map(Form::Any),
        ];
        if options == unconstrained {
            return Form::Any;
        }
        // The options that the schema says something about come first.
        options.sort_by_key(|option| unconstrained.contains(option));
        Form::either(options)
    }

    /// The form of the values of `json_type` that `expression` allows, written out.
    fn of_one_type(&mut self, expression: &Expression, json_type: Types) -> Form {
        if let Some(constants) = self.constants(expression, json_type) {
            return constants;
        }
        match json_type {
            Types::NULL => Form::Null,
            Types::BOOLEAN => Form::Bool,
            Types::NUMBER => {
                let summary = self.schemas.summary(expression);
                let safe = -MAX_SAFE_INTEGER..=MAX_SAFE_INTEGER;
                let is_safe =
                    |bound: Option<i128>| bound.is_some_and(|bound| safe.contains(&bound));
                Form::Number {
                    is_whole: !summary.types.meets(Types::FRACTION),
                    can_be_long: !(is_safe(summary.minimum) && is_safe(summary.maximum)),
                }
            }
            Types::STRING => Form::String,
            Types::ARRAY => self.arrays(expression),
            _ => self.objects(expression),
        }
    }
}

/// Whether `null`, if the schema allows it, is a value of the draft itself. If not, each use of the
/// draft is nullable.
fn holds_null(draft: &Draft) -> bool {
    match &draft.body {
        Body::Newtype(_) => draft.json_type.is_none(),
        // An arm without tests is that of the variant for every other value.
        Body::Union { arms, .. } => arms.iter().any(|arm| arm.facts.is_empty()),
        Body::Struct { .. } | Body::Strings(_) => false,
    }
}

/// The union of `options`, or `widest` alone if that is among them, as it covers all the others.
fn either_within(options: Vec<Form>, widest: Form) -> Form {
    if options.contains(&widest) { widest } else { Form::either(options) }
}
