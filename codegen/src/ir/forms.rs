//! The types for languages that describe JSON as it is parsed, such as TypeScript and Python.
//! A [`Form`] can say more than a [`Shape`](super::Shape): constants, lengths, and absent members.

use conformkit_suite::exact::Value;

use super::{ModuleId, Notes};

/// An index into [`Ir::declarations`](super::Ir::declarations). A type's declaration has the same
/// index as the type.
pub(crate) type DeclarationId = usize;

/// A form with a name.
pub(crate) struct Declaration {
    /// `None` for the types of a suite's inputs and outputs.
    pub module: Option<ModuleId>,
    pub name: String,
    pub notes: Notes,
    pub form: Form,
}

/// The type of a JSON value. Like a shape, a form may admit more than its schema does, never less.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Form {
    Any,
    Null,
    Bool,
    Number {
        is_whole: bool,
        /// Whether the number can be an integer that a 64-bit float would round.
        can_be_long: bool,
    },
    String,
    /// A boolean, a number or a string, and what the schema says of it.
    Constant(Value, Notes),
    Array(Box<Array>),
    /// An object that has members is always the whole form of a declaration.
    Object(Box<Object>),
    Named(DeclarationId),
    /// A union. With no options, no value fits.
    Either(Vec<Form>),
}

/// A list or a tuple.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Array {
    /// The forms of the first items, by position.
    pub prefix: Vec<Form>,
    /// The form of each item after the `prefix`.
    pub rest: Form,
    pub min_length: usize,
    /// `usize::MAX` if there is no limit.
    pub max_length: usize,
}

/// An object with declared members, or a map, or both at once.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Object {
    pub members: Vec<Member>,
    /// The form of the names in a map: any string, or those that are listed. An object that has
    /// `members` lists its names as members instead.
    pub keys: Form,
    /// The form of the members whose names fit each pattern.
    pub patterns: Vec<(NamePattern, Form)>,
    /// The form of each member that is not among the `members`.
    pub rest: Form,
    /// Whether the name of every undeclared member must fit one of the `patterns`.
    pub has_only_patterns: bool,
}

/// A declared member of an object.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Member {
    pub name: String,
    pub form: Form,
    pub is_required: bool,
    pub default: Option<Value>,
    pub notes: Notes,
}

/// The member names that contain `text`, such as those that `^x-` matches.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NamePattern {
    pub text: String,
    pub is_at_start: bool,
    pub is_at_end: bool,
}

impl Form {
    /// The form that no value fits.
    pub(crate) const NEVER: Self = Self::Either(Vec::new());

    /// The union of `forms`, flattened, with no option twice and with `null` last.
    pub(crate) fn either(forms: impl IntoIterator<Item = Self>) -> Self {
        let mut options: Vec<Self> = Vec::new();
        for form in forms {
            // The options of one union differ already, and an enum may have thousands. So each
            // is compared only with the options of the earlier forms.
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

    /// The options of a union, or else the form alone.
    pub(crate) fn options(&self) -> &[Self] {
        match self {
            Self::Either(options) => options,
            other => std::slice::from_ref(other),
        }
    }

    /// Any number of items of the form `item`.
    pub(crate) fn list(item: Self) -> Self {
        Self::Array(Box::new(Array {
            prefix: Vec::new(),
            rest: item,
            min_length: 0,
            max_length: usize::MAX,
        }))
    }

    /// Any members, each of the form `value`.
    pub(crate) fn map(value: Self) -> Self {
        Self::Object(Box::new(Object::new(Vec::new(), value)))
    }

    /// The declarations that the form refers to, at any depth.
    pub(crate) fn references(&self) -> Vec<DeclarationId> {
        let parts: Vec<&Self> = match self {
            Self::Named(id) => return vec![*id],
            Self::Either(options) => options.iter().collect(),
            Self::Array(array) => array.prefix.iter().chain([&array.rest]).collect(),
            Self::Object(object) => {
                let members = object.members.iter().map(|member| &member.form);
                let patterned = object.patterns.iter().map(|(_, form)| form);
                members.chain(patterned).chain([&object.keys, &object.rest]).collect()
            }
            _ => Vec::new(),
        };
        parts.into_iter().flat_map(Self::references).collect()
    }
}

impl Object {
    /// An object with no patterns, and with any string as a key.
    pub(crate) fn new(members: Vec<Member>, rest: Form) -> Self {
        Self { members, keys: Form::String, patterns: Vec::new(), rest, has_only_patterns: false }
    }
}

impl super::Ir {
    /// The declarations of `module`, the root first and then by name.
    pub(crate) fn declarations_of(&self, module: Option<ModuleId>) -> Vec<DeclarationId> {
        let declarations = &self.declarations;
        let mut ids: Vec<DeclarationId> =
            (0..declarations.len()).filter(|id| declarations[*id].module == module).collect();
        ids.sort_by_key(|id| (declarations[*id].name != "Root", &declarations[*id].name));
        ids
    }
}
