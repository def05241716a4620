//! The intermediate representation (IR): the types of a set of schemas, as plain data. The IR is
//! complete before any backend runs, and has no syntax of any language in it.
//!
//! A shape may admit more than its schema does, never less. Validity is decided at run time, by
//! the schema itself.
//!
//! Names are ASCII, and distinct within their scope. The names of types and variants are in
//! `UpperCamelCase` and the others in `snake_case`. A name may be a keyword of some language.

mod api_schemas;
#[cfg_attr(not(feature = "languages"), allow(dead_code))]
mod forms;
mod listing;

pub(crate) use api_schemas::{ApiSchema, Link};
use conformkit_suite::exact::Value;
pub(crate) use forms::*;
pub(crate) use listing::Detail;

/// An index into [`Ir::types`].
pub(crate) type TypeId = usize;
/// An index into [`Ir::modules`].
pub(crate) type ModuleId = usize;

/// Everything that a backend needs to write the types of some schemas, or of a suite.
pub(crate) struct Ir {
    /// One module for each schema, in the order in which the files were given.
    pub modules: Vec<Module>,
    pub types: Vec<Type>,
    /// The kinds of fixture, for a suite.
    pub kinds: Vec<Kind>,
    /// The types as TypeScript and Python see them: one declaration for each of the `types`, and
    /// then those that Rust does not need. The list is empty if only Rust is asked for.
    pub declarations: Vec<Declaration>,
    /// The schema of each of the `types`, and then those that they refer to. The list is empty
    /// unless the settings ask for `JsonSchema`.
    pub api_schemas: Vec<ApiSchema>,
    /// Whether the type of an integer must hold `1.0`, in a language that reads that as a float.
    #[allow(dead_code, reason = "only the languages besides Rust read it")]
    pub has_whole_floats: bool,
}

/// One schema file.
pub(crate) struct Module {
    pub name: String,
    pub file_name: String,
    /// The schema and then every document that it refers to, each with its URI.
    pub documents: Vec<(String, Value)>,
    /// Whether validation checks the `format` keyword.
    pub asserts_formats: bool,
}

/// A kind of fixture. An implementation has one method for each kind.
pub(crate) struct Kind {
    pub name: String,
    /// What an implementation is sent.
    pub input: TypeId,
    /// The parts of an answer that the kind's checks read.
    pub output: TypeId,
}

/// A type with a name: a struct, an enum or a newtype.
pub(crate) struct Type {
    /// `None` for the types of a suite's inputs and outputs.
    pub module: Option<ModuleId>,
    pub name: String,
    pub role: Role,
    pub notes: Notes,
    /// The subschema that the type stands for, if there is exactly one.
    pub subschema: Option<Address>,
    pub body: Body,
}

impl Type {
    /// Whether the type is only another name for a shape. That is so for an output that is no
    /// struct or enum, so that an implementation can return a plain `String`, say.
    pub(crate) fn is_alias(&self) -> bool {
        self.role == Role::Output && matches!(self.body, Body::Newtype(_))
    }
}

/// Why a type exists.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// A whole document of its module's schema.
    Root,
    /// An entry of `$defs` or `definitions`.
    Definition,
    /// The input of a kind of fixture.
    Input,
    /// The output of a kind of fixture.
    Output,
    /// A type that exists only because another type holds it.
    Part,
}

/// What a schema says for human readers. Backends turn it into documentation.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Notes {
    pub description: Option<String>,
    pub is_deprecated: bool,
    /// Where the subschema is written, as `file#/pointer`.
    pub source: Option<String>,
}

/// A subschema in one of the documents of a module.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Address {
    /// An index into [`Module::documents`].
    pub document: usize,
    pub pointer: String,
}

/// What a named type consists of.
#[derive(Clone, Debug)]
pub(crate) enum Body {
    /// An object. `rest` holds the members that have no field, unless the schema forbids them.
    Struct { fields: Vec<Field>, rest: Option<Rest> },
    /// One of a fixed list of strings.
    Strings(Vec<StringVariant>),
    /// One of several variants. A value belongs to the variant of the first arm that holds.
    Union { variants: Vec<Variant>, arms: Vec<Arm> },
    /// A wrapper that gives a shape a name.
    Newtype(Shape),
}

/// A field of a struct.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    /// The member's name in JSON.
    pub member: String,
    /// The field's name in code.
    pub name: String,
    pub shape: Shape,
    pub is_required: bool,
    /// The member's position in `required`, which orders the parameters of a constructor.
    pub rank: usize,
    pub default: Option<Value>,
    pub notes: Notes,
}

/// The field of a struct that holds all undeclared members, as a map.
#[derive(Clone, Debug)]
pub(crate) struct Rest {
    pub name: String,
    /// The shape of each value in the map.
    pub shape: Shape,
}

/// One of the strings that an enum of strings allows.
#[derive(Clone, Debug)]
pub(crate) struct StringVariant {
    /// The string in JSON.
    pub text: String,
    /// The variant's name in code.
    pub name: String,
    pub notes: Notes,
}

/// A variant of a union.
#[derive(Clone, Debug)]
pub(crate) struct Variant {
    pub name: String,
    pub shape: Shape,
    pub notes: Notes,
}

/// How to recognize a variant of a union. A variant may have several arms.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Arm {
    /// The variant's index in its union.
    pub variant: usize,
    /// Quick tests that every value of this arm passes.
    pub facts: Vec<Fact>,
    /// The subschemas that a value is validated against when it passes the tests of several arms.
    pub branches: Vec<Address>,
}

/// A test on a value. A child is a member by its name, or an item by its index. The three `Child`
/// tests also hold when the child is absent.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Fact {
    /// The value has the JSON type of this name.
    Is(&'static str),
    /// The value has this child.
    Has(String),
    /// The value does not have this child.
    Lacks(String),
    /// The child has one of these JSON types.
    ChildIs(String, Vec<&'static str>),
    /// The child is one of these values.
    ChildIn(String, Vec<Value>),
    /// The child is none of these values.
    ChildNotIn(String, Vec<Value>),
}

/// The type of a field, a variant or an item, as far as Rust can express it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    /// Any JSON value.
    Any,
    /// No value is valid.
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
    /// Bytes, which JSON has as base64 text.
    Bytes,
    Nullable(Box<Shape>),
    List(Box<Shape>),
    Map(Box<Shape>),
    Tuple(Vec<Shape>),
    Named(TypeId),
    /// A shape that the settings replace with a type of the user's own.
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
        let fits_u64 = minimum.is_some_and(|minimum| minimum >= 0)
            && maximum.is_none_or(|maximum| maximum <= u64::MAX.into());
        let fits_i64 = minimum.is_some_and(|minimum| minimum >= i64::MIN.into())
            && maximum.is_some_and(|maximum| maximum <= i64::MAX.into());

        if fits_u64 {
            Self::Unsigned64
        } else if fits_i64 {
            Self::Signed64
        } else {
            Self::Unbounded
        }
    }
}

/// A key of the settings that replaces generated types with a type of the user's own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mark {
    /// A key of `[replace]`, which names a subschema as `file#/pointer`.
    Subschema(String),
    /// A key of `[formats]`, which names a value of the `format` keyword.
    Format(String),
}

impl Shape {
    /// The shapes directly within this shape.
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

    /// Calls `edit` on each shape within this shape, innermost first, and then on the shape itself.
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

    /// Whether the shape is or contains [`Shape::Any`]. A type of the user's does not count.
    fn holds_any(&self) -> bool {
        !matches!(self, Self::Marked(..))
            && (*self == Self::Any || self.parts().iter().any(Self::holds_any))
    }
}

impl Body {
    /// Calls `edit` on every shape in the body, at any depth.
    pub(crate) fn edit_shapes(&mut self, mut edit: impl FnMut(&mut Shape)) {
        let shapes: Vec<&mut Shape> = match self {
            Self::Struct { fields, rest } => {
                let rest = rest.iter_mut().map(|rest| &mut rest.shape);
                fields.iter_mut().map(|field| &mut field.shape).chain(rest).collect()
            }
            Self::Strings(_) => Vec::new(),
            Self::Union { variants, .. } => {
                variants.iter_mut().map(|variant| &mut variant.shape).collect()
            }
            Self::Newtype(shape) => vec![shape],
        };
        shapes.into_iter().for_each(|shape| shape.edit(&mut edit));
    }
}

/// A field, variant or newtype that can hold any JSON value.
#[derive(Clone, Debug)]
pub(crate) struct UntypedField {
    /// Such as `module::Type.field`.
    pub path: String,
    /// The subschema that allows any value, as `file#/pointer`; empty if there is none.
    pub schema: String,
}

/// The fields, variants and newtypes that can hold any JSON value.
pub(crate) struct UntypedFields {
    /// Sorted by path.
    pub fields: Vec<UntypedField>,
    /// How many fields, variants and newtypes there are in all.
    pub total: usize,
}

impl Ir {
    /// `module::Type`, or the name alone for an input or an output.
    pub(crate) fn path_of(&self, named: &Type) -> String {
        match named.module {
            Some(module) => format!("{}::{}", self.modules[module].name, named.name),
            None => named.name.clone(),
        }
    }

    /// Finds where the types fall back to any JSON value, so that the user can be told.
    /// The map of an open object's undeclared members is not counted.
    pub(crate) fn untyped_fields(&self) -> UntypedFields {
        let mut untyped = Vec::new();
        let mut total = 0;
        for named in &self.types {
            let mut visit = |suffix: String, shape: &Shape, notes: &Notes| {
                total += 1;
                if shape.holds_any() {
                    let schema = notes.source.clone().or(named.notes.source.clone());
                    let path = self.path_of(named) + &suffix;
                    untyped.push(UntypedField { path, schema: schema.unwrap_or_default() });
                }
            };
            match &named.body {
                Body::Struct { fields, .. } => {
                    for field in fields {
                        visit(format!(".{}", field.name), &field.shape, &field.notes);
                    }
                }
                Body::Union { variants, .. } => {
                    for variant in variants {
                        visit(format!("::{}", variant.name), &variant.shape, &variant.notes);
                    }
                }
                Body::Newtype(shape) => visit(String::new(), shape, &named.notes),
                Body::Strings(_) => {}
            }
        }

        untyped.sort_by(|left, right| left.path.cmp(&right.path));
        UntypedFields { fields: untyped, total }
    }
}
