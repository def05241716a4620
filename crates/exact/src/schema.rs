//! The schema that is embedded in generated code, and that decides which documents are valid.

use serde::{Deserializer, Serialize};

use super::deserialize::deserialize_by;
use super::parse::read_text;
use super::validation::Validators;
use super::{Error, Json, Read, Result, Tape};

/// Names a subschema: the index of a document among those of a [`Schema`], and a JSON Pointer into
/// that document.
pub type SubschemaRef = (usize, &'static str);

/// The whole of the first document, which is the schema itself.
pub(super) const ROOT: SubschemaRef = (0, "");

/// A schema and all that it refers to, compiled on first use.
pub struct Schema {
    pub(super) validators: Validators,
}

impl Schema {
    /// `texts` has the URI and the JSON text of each document. The first is the schema itself. If
    /// `asserts_formats`, a value must also satisfy the keyword `format`.
    pub const fn new(
        texts: &'static [(&'static str, &'static str)],
        asserts_formats: bool,
    ) -> Self {
        Self { validators: Validators::new(texts, asserts_formats) }
    }

    /// Validates `json` against the subschema at `place`, and then converts it.
    fn read<T: Read>(&self, place: SubschemaRef, json: Json<'_>) -> Result<T> {
        self.validators.check_before_reading(place, json)?;
        T::read(json)
    }

    /// `Deserialize` for the schema's root type.
    pub fn deserialize<'de, T: Read, D: Deserializer<'de>>(
        &self,
        from: D,
    ) -> std::result::Result<T, D::Error> {
        deserialize_by(from, |json| self.read(ROOT, json))
    }

    /// Reads `text`, which may start with a byte order mark, if the subschema at `place` accepts it.
    pub fn parse<T: Read>(&self, place: SubschemaRef, text: &str) -> Result<T> {
        read_text(text.strip_prefix('\u{feff}').unwrap_or(text), |json| self.read(place, json))
    }

    /// Checks what `value` serializes to against the subschema at `place`.
    pub fn validate(&self, place: SubschemaRef, value: &impl Serialize) -> Result<()> {
        let text = serde_json::to_string(value).map_err(|error| Error::new(error.to_string()))?;
        let tape = Tape::parse(&text, usize::MAX).map_err(|error| Error::new(error.message))?;
        self.validators.validate(place, tape.root())
    }
}
