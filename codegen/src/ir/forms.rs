//! The same types for languages that describe JSON as it is parsed, such as TypeScript and Python.
//! They can tell more apart than a [`Shape`](super::Shape) does: constants, lengths, and absent members.

use conformkit_suite::exact::Value;

use super::{ModuleId, Notes};

/// An index into [`Ir::declarations`](super::Ir::declarations). That of a type is its `TypeId`.
pub(crate) type DeclarationId = usize;

/// A form with a name.
pub(crate) struct Declaration {
    /// `None` for the types of a suite's inputs and outputs.
    pub module: Option<ModuleId>,
    pub name: String,
    pub notes: Notes,
    pub form: Form,
}

/// Like a shape, it may admit more than its schema does, never less.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Form {
    Any,
    Null,
    Bool,
    Number {
        is_whole: bool,
        /// Whether it can be an integer that a 64-bit float would round.
        can_be_long: bool,
    },
    String,
    /// A boolean, a number or a string, and what the schema says of it.
    Constant(Value, Notes),
    Array(Box<Array>),
    /// One that has members is always the whole form of a declaration.
    Object(Box<Object>),
    Named(DeclarationId),
    /// With no options, no value fits.
    Either(Vec<Form>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Array {
    pub first: Vec<Form>,
    /// That of each item after the `first`.
    pub rest: Form,
    pub least: usize,
    /// `usize::MAX` if there is no limit.
    pub most: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Object {
    pub members: Vec<Member>,
    /// What holds of the members whose names have a fixed part.
    pub patterns: Vec<(NamePattern, Form)>,
    /// That of each member that is not among the `members`.
    pub rest: Form,
    /// Whether the names of all such members fit one of the `patterns`.
    pub has_only_patterns: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Member {
    pub name: String,
    pub form: Form,
    pub is_required: bool,
    pub default: Option<Value>,
    pub notes: Notes,
}

/// The names that contain `text`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NamePattern {
    pub text: String,
    pub is_at_start: bool,
    pub is_at_end: bool,
}

impl Form {
    pub(crate) const NEVER: Self = Self::Either(Vec::new());

    /// What fits any of `forms`, with no option twice.
    pub(crate) fn either(forms: impl IntoIterator<Item = Self>) -> Self {
        let mut options: Vec<Self> = Vec::new();
        for form in forms {
            // The options of one union differ already, and an enum may have thousands.
            let earlier = options.len();
            for option in form.options() {
                if *option == Self::Any {
                    return Self::Any;
                } else if !options[..earlier].contains(option) {
                    options.push(option.clone());
                }
            }
        }
        options.sort_by_key(|option| *option == Self::Null);
        if options.len() == 1 { options.remove(0) } else { Self::Either(options) }
    }

    /// The options of a union, or else itself alone.
    pub(crate) fn options(&self) -> &[Self] {
        match self {
            Self::Either(options) => options,
            other => std::slice::from_ref(other),
        }
    }

    /// Any number of items of the form `item`.
    pub(crate) fn list(item: Self) -> Self {
        Self::Array(Box::new(Array { first: Vec::new(), rest: item, least: 0, most: usize::MAX }))
    }

    /// Any members, each of the form `value`.
    pub(crate) fn map(value: Self) -> Self {
        Self::Object(Box::new(Object::with(Vec::new(), value)))
    }

    /// The declarations that it names, at any depth.
    pub(crate) fn names(&self) -> Vec<DeclarationId> {
        let parts: Vec<&Self> = match self {
            Self::Named(id) => return vec![*id],
            Self::Either(options) => options.iter().collect(),
            Self::Array(array) => array.first.iter().chain([&array.rest]).collect(),
            Self::Object(object) => {
                let members = object.members.iter().map(|member| &member.form);
                let patterned = object.patterns.iter().map(|(_, form)| form);
                members.chain(patterned).chain([&object.rest]).collect()
            }
            _ => Vec::new(),
        };
        parts.into_iter().flat_map(Self::names).collect()
    }
}

impl Object {
    pub(crate) fn with(members: Vec<Member>, rest: Form) -> Self {
        Self { members, patterns: Vec::new(), rest, has_only_patterns: false }
    }
}

impl super::Ir {
    /// The declarations of `module`, the root first and then by name.
    pub(crate) fn declarations_of(&self, module: Option<ModuleId>) -> Vec<DeclarationId> {
        let all = &self.declarations;
        let mut ids = Vec::from_iter((0..all.len()).filter(|id| all[*id].module == module));
        ids.sort_by_key(|id| (all[*id].name != "Root", &all[*id].name));
        ids
    }
}
