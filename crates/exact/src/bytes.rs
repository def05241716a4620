//! The type of binary data in a generated input.

use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Error, Json, Read, deserialize};

/// Bytes in an input: a whole file, or one chunk. JSON has them as base64.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bytes(pub Vec<u8>);

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Read for Bytes {
    fn read(json: Json<'_>) -> super::Result<Self> {
        let decoded = data_encoding::BASE64.decode(json.string()?.as_bytes());
        decoded.map(Self).map_err(|error| Error::new(format!("this is not base64: {error}")))
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        data_encoding::BASE64.encode(&self.0).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        deserialize(from)
    }
}
