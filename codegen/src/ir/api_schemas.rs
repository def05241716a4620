//! The JSON Schema of each type, in a form that can stand in the description of an API.

use conformkit_suite::exact::Value;

/// A named schema in draft 2020-12. Those of an IR refer to one another, and to nothing else.
pub(crate) struct ApiSchema {
    /// What a description calls it. Names need not be distinct.
    pub name: String,
    /// The schema, with `true` in place of each of the `links`.
    pub contents: Value,
    pub links: Vec<Link>,
}

/// A place at which one [`ApiSchema`] holds another.
pub(crate) struct Link {
    /// The JSON Pointer of the place.
    pub pointer: String,
    /// An index into [`super::Ir::api_schemas`].
    pub target: usize,
}
