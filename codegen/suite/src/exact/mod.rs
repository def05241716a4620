//! What generated types stand on: a JSON value that loses nothing, and conversion from it.
//!
//! `serde_json::Value` sorts members and rounds long numbers unless features are turned on that
//! would change every other user of `serde_json` in the build. [`Value`] keeps both as written.

mod convert;
mod number;
mod parse;
mod schema;
mod serde_impls;
mod value;

pub use convert::{Error, FromValue, Members, Never, Result, deserialize, variant};
pub use number::Number;
pub use parse::{MAX_DEPTH, Mark, ParseError, ParseErrorKind, parse, parse_marked, parse_within};
pub use schema::{Arm, Fact, Schema, compile, innermost, registry};
pub use serde;
pub use value::{Map, Value, escape_token, index_of, write_string};
