//! The types of a set of schemas, as plain data. It is complete before any backend runs, and no
//! language shows in it.
//!
//! A shape may admit more than its schema does, never less. Validity is decided at run time, by
//! the schema itself.
//!
//! Names are words in ASCII, and distinct where they have to be. Those of types and variants are
//! in `UpperCamelCase` and the others in `snake_case`. One may be a keyword of some language.

#[cfg_attr(not(feature = "languages"), allow(dead_code))]
mod forms;
mod listing;

use conformkit_suite::exact::Value;
pub(crate) use forms::*;

/// An index into [`Ir::types`].
pub(crate) type TypeId = usize;
/// An index into [`Ir::modules`].
pub(crate) type ModuleId = usize;

pub(crate) struct Ir {
    /// In the order of the files given.
    pub modules: Vec<Module>,
    pub types: Vec<Type>,
    /// The kinds of fixture, for a suite.
    pub kinds: Vec<Kind>,
    /// One for each of the `types`, and then some that Rust has no use for. It is empty unless
    /// another language is asked for.
    pub declarations: Vec<Declaration>,
    /// Whether the type of an integer must hold `1.0`, in a language that reads that as a float.
    #[allow(dead_code, reason = "only the languages besides Rust read it")]
    pub has_whole_floats: bool,
}

/// One schema file.
pub(crate) struct Module {
    pub name: String,
    pub file_name: String,
    /// The schema and then all that it refers to, each with its URI.
    pub documents: Vec<(String, Value)>,
    pub asserts_formats: bool,
}

pub(crate) struct Kind {
    pub name: String,
    pub input: TypeId,
    /// What its checks read of an answer.
    pub output: TypeId,
}

pub(crate) struct Type {
    /// `None` for the types of a suite's inputs and outputs.
    pub module: Option<ModuleId>,
    pub name: String,
    pub role: Role,
    pub notes: Notes,
    /// The subschema that it stands for, if it is exactly one.
    pub subschema: Option<Address>,
    pub body: Body,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// A whole document of its module's schema.
    Root,
    /// An entry of `$defs` or `definitions`.
    Definition,
    Input,
    Output,
    /// A part of one of those.
    Part,
}

/// What a schema tells its readers.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Notes {
    pub description: Option<String>,
    pub is_deprecated: bool,
    /// Where it is written, as `file#/pointer`.
    pub source: Option<String>,
}

/// A subschema in one of the documents of a module.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Address {
    pub document: usize,
    pub pointer: String,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    /// `rest` holds the members that have no field.
    Struct {
        fields: Vec<Field>,
        rest: Option<Rest>,
    },
    Strings(Vec<Word>),
    /// A value is the variant of the first arm that holds.
    Union {
        variants: Vec<Variant>,
        arms: Vec<Arm>,
    },
    Newtype(Shape),
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub member: String,
    pub name: String,
    pub shape: Shape,
    pub is_required: bool,
    /// Orders the required fields as `required` lists them.
    pub rank: usize,
    pub default: Option<Value>,
    pub notes: Notes,
}

#[derive(Clone, Debug)]
pub(crate) struct Rest {
    pub name: String,
    /// That of each member.
    pub shape: Shape,
}

/// One of the strings that a type allows.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub text: String,
    pub name: String,
    pub notes: Notes,
}

#[derive(Clone, Debug)]
pub(crate) struct Variant {
    pub name: String,
    pub shape: Shape,
    pub notes: Notes,
}

/// How to recognize a variant.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Arm {
    pub variant: usize,
    /// What every value of the variant satisfies.
    pub facts: Vec<Fact>,
    /// The subschemas that settle it when the facts of several variants hold.
    pub branches: Vec<Address>,
}

/// A test on a value. A child is a member by its name, or an item by its index. A test of what a
/// child is also holds when the child is absent.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Fact {
    /// It has the JSON type of this name.
    Is(&'static str),
    Has(String),
    Lacks(String),
    ChildIs(String, Vec<&'static str>),
    ChildIn(String, Vec<Value>),
    ChildNotIn(String, Vec<Value>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    Any,
    Never,
    Null,
    Bool,
    /// The bounds are inclusive, and may be wider than the schema's.
    Integer {
        minimum: Option<i128>,
        maximum: Option<i128>,
    },
    Number,
    String,
    /// JSON has them as base64 text.
    Bytes,
    Nullable(Box<Shape>),
    List(Box<Shape>),
    Map(Box<Shape>),
    Tuple(Vec<Shape>),
    Named(TypeId),
    /// A backend may have a type of the user's for this.
    Marked(Mark, Box<Shape>),
}

/// The narrowest machine integer that the bounds of an integer call for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Width {
    Unsigned64,
    Signed64,
    Unbounded,
}

impl Width {
    pub(crate) fn of(minimum: Option<i128>, maximum: Option<i128>) -> Self {
        match (minimum, maximum) {
            (Some(0..), most) if most.is_none_or(|most| most <= u64::MAX.into()) => {
                Self::Unsigned64
            }
            (Some(least), Some(most)) if least >= i64::MIN.into() && most <= i64::MAX.into() => {
                Self::Signed64
            }
            _ => Self::Unbounded,
        }
    }
}

/// Something that the settings single out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mark {
    /// A subschema, as the settings write its place.
    Place(String),
    Format(String),
}

impl Shape {
    /// The shapes directly within it.
    pub(crate) fn parts(&self) -> &[Shape] {
        match self {
            Self::Nullable(inner)
            | Self::List(inner)
            | Self::Map(inner)
            | Self::Marked(_, inner) => std::slice::from_ref(inner),
            Self::Tuple(items) => items,
            _ => &[],
        }
    }

    /// Shows `edit` each shape within it, and then itself.
    pub(crate) fn edit(&mut self, edit: &mut impl FnMut(&mut Shape)) {
        match self {
            Self::Nullable(inner)
            | Self::List(inner)
            | Self::Map(inner)
            | Self::Marked(_, inner) => {
                inner.edit(edit);
            }
            Self::Tuple(items) => items.iter_mut().for_each(|item| item.edit(edit)),
            _ => {}
        }
        edit(self);
    }

    fn holds_any(&self) -> bool {
        !matches!(self, Self::Marked(..))
            && (*self == Self::Any || self.parts().iter().any(Self::holds_any))
    }
}

impl Body {
    /// Shows `edit` every shape in it, at any depth.
    pub(crate) fn edit_shapes(&mut self, mut edit: impl FnMut(&mut Shape)) {
        let shapes: Vec<&mut Shape> = match self {
            Self::Struct { fields, rest } => {
                let rest = rest.iter_mut().map(|rest| &mut rest.shape);
                fields.iter_mut().map(|field| &mut field.shape).chain(rest).collect()
            }
            Self::Strings(_) => Vec::new(),
            Self::Union { variants, .. } => variants.iter_mut().map(|it| &mut it.shape).collect(),
            Self::Newtype(shape) => vec![shape],
        };
        shapes.into_iter().for_each(|shape| shape.edit(&mut edit));
    }
}

/// A field, variant or newtype that can hold any JSON value.
#[derive(Clone, Debug)]
pub(crate) struct UntypedField {
    /// Its path, from the module on.
    pub path: String,
    /// The subschema that allows it, as `file#/pointer`; empty if none speaks of it.
    pub schema: String,
}

impl Ir {
    /// `module::Type`, or the name alone for an input.
    pub(crate) fn path_of(&self, named: &Type) -> String {
        match named.module {
            Some(module) => format!("{}::{}", self.modules[module].name, named.name),
            None => named.name.clone(),
        }
    }

    /// Those fields, variants and newtypes that hold any JSON value, and
    /// how many there are in all. The map of an open object's undeclared members is not counted.
    pub(crate) fn untyped_fields(&self) -> (Vec<UntypedField>, usize) {
        let (mut found, mut count) = (Vec::new(), 0);
        for named in &self.types {
            let mut note = |part: String, shape: &Shape, notes: &Notes| {
                count += 1;
                if shape.holds_any() {
                    let schema = notes.source.clone().or(named.notes.source.clone());
                    let path = self.path_of(named) + &part;
                    found.push(UntypedField { path, schema: schema.unwrap_or_default() });
                }
            };
            match &named.body {
                Body::Struct { fields, .. } => {
                    for field in fields {
                        note(format!(".{}", field.name), &field.shape, &field.notes);
                    }
                }
                Body::Union { variants, .. } => {
                    for variant in variants {
                        note(format!("::{}", variant.name), &variant.shape, &variant.notes);
                    }
                }
                Body::Newtype(shape) => note(String::new(), shape, &named.notes),
                Body::Strings(_) => {}
            }
        }
        found.sort_by(|left, right| left.path.cmp(&right.path));
        (found, count)
    }
}
