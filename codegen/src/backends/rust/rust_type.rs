//! The Rust type of a field, a variant or an item.

use crate::ir::TypeId;

/// A type expression. Unlike a shape, it says where the boxes are, and which integer type is used.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum RustType {
    Unit,
    Bool,
    /// The name of a primitive.
    Integer(String),
    Number,
    String,
    Bytes,
    Value,
    Never,
    /// The path of a type of the user's.
    Foreign(String),
    Named(TypeId),
    Option(Box<RustType>),
    Box(Box<RustType>),
    Vec(Box<RustType>),
    Map(Box<RustType>),
    Tuple(Vec<RustType>),
}

impl RustType {
    /// This type, and every type within it. Named types are not looked into.
    pub(super) fn with_parts(&self) -> Vec<&Self> {
        let parts = match self {
            Self::Option(inner) | Self::Box(inner) | Self::Vec(inner) | Self::Map(inner) => {
                std::slice::from_ref(&**inner)
            }
            Self::Tuple(items) => items,
            _ => &[],
        };
        std::iter::once(self).chain(parts.iter().flat_map(Self::with_parts)).collect()
    }

    /// What the type holds, if it is a box, and else the type itself.
    pub(super) fn unboxed(&self) -> &Self {
        match self {
            Self::Box(inner) => inner,
            other => other,
        }
    }

    pub(super) fn has_i128(&self) -> bool {
        self.with_parts().iter().any(|part| matches!(part, Self::Integer(name) if name == "i128"))
    }

    /// Whether this type is, or contains, a type of the user's.
    pub(super) fn has_foreign(&self) -> bool {
        self.with_parts().iter().any(|part| matches!(part, Self::Foreign(_)))
    }

    /// The type that `path` names. Any but a few well-known ones is a type of the user's.
    pub(super) fn of_path(path: &str) -> Self {
        match integer_range(path) {
            Some(_) => Self::Integer(path.to_owned()),
            None if path == "bool" => Self::Bool,
            None if path.replace(' ', "") == "exact::Number" => Self::Number,
            None => Self::Foreign(path.to_owned()),
        }
    }
}

/// The least and greatest value of the primitive integer type `name`, on any machine.
pub(super) fn integer_range(name: &str) -> Option<(i128, i128)> {
    Some(match name {
        "i8" => (i8::MIN.into(), i8::MAX.into()),
        "i16" => (i16::MIN.into(), i16::MAX.into()),
        "i32" | "isize" => (i32::MIN.into(), i32::MAX.into()),
        "i64" => (i64::MIN.into(), i64::MAX.into()),
        "i128" => (i128::MIN, i128::MAX),
        "u8" => (0, u8::MAX.into()),
        "u16" => (0, u16::MAX.into()),
        "u32" | "usize" => (0, u32::MAX.into()),
        "u64" => (0, u64::MAX.into()),
        _ => return None,
    })
}
