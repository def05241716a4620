//! Saves computing the same thing again for a value that many cases share.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Fields, Held};
use crate::exact::Value;

/// Computes a string, such as a digest, from the values of fields. For a value that consecutive
/// cases share, it does so only once.
pub struct PerField {
    compute: fn(&Value) -> String,
    /// For each name, the value that was last shared under it, and the result for that.
    last: HashMap<String, (Arc<Value>, String)>,
}

impl PerField {
    /// Starts a cache for the results of `compute`.
    pub fn new(compute: fn(&Value) -> String) -> Self {
        Self { compute, last: HashMap::new() }
    }

    /// Starts a cache for the digests of values, as they are written.
    pub fn digests() -> Self {
        Self::new(|value| crate::files::digest(value.to_string()))
    }

    /// The result for `held`, which is the field `name` of some case.
    pub fn of(&mut self, name: &str, held: &Held) -> String {
        let Held::Shared(value) = held else { return (self.compute)(held) };
        if let Some((last_value, result)) = self.last.get(name)
            && Arc::ptr_eq(last_value, value)
        {
            return result.clone();
        }

        let result = (self.compute)(value);
        self.last.insert(name.to_owned(), (Arc::clone(value), result.clone()));
        result
    }

    /// Each name in `fields`, with its result.
    pub fn of_all<'a>(&mut self, fields: &'a Fields) -> Vec<(&'a str, String)> {
        fields.fields.iter().map(|(name, held)| (name.as_str(), self.of(name, held))).collect()
    }
}
