//! The runtime of generated types: a JSON value that loses nothing, and conversion from JSON.
//!
//! `serde_json::Value` sorts members and rounds long numbers unless features are turned on that
//! would change every other user of `serde_json` in the build. [`Value`] keeps both as written.
//!
//! A document is parsed once, to a flat [`Tape`]. The validator and the conversion both read the
//! tape, so neither needs a copy of the document.

// A crate from `conformkit types` has a copy of these files as a module, so they use only `super::`
// paths. `sources` lists the files, and says which lines of this file the copy leaves out.

mod bytes;
mod decimal;
mod deserialize;
mod error;
mod format;
mod number;
mod parse;
mod read;
mod schema;
mod serialize;
pub mod sources;
mod tape;
#[cfg_attr(not(feature = "validate"), path = "no_validation.rs")]
pub mod validation;
mod value;
mod variants;

pub use bytes::Bytes;
pub use deserialize::deserialize;
pub use error::{Error, Result};
pub use format::write_string;
pub use number::Number;
pub use parse::{
    Lenience, MAX_DEPTH, Mark, ParseError, ParseErrorKind, parse, parse_marked, parse_within,
};
pub use read::{Foreign, FromValue, Member, Never, Read, present, require, unknown_variant};
pub use schema::{Schema, SubschemaRef};
pub use serde;
pub use serialize::{Plain, Write};
pub use tape::{Json, JsonType, Tape};
pub use value::{Map, Value, escape_token, index_of};
pub use variants::{Arm, Fact, choose};
