//! Bundles a schema into one document, with all that it refers to embedded.

use crate::LoadedSchema;
use crate::loading::unresolved;
use conformkit_exact::Value;
use conformkit_suite::Problem;

/// The bundler rounds long numbers, so they go through it as strings that start with this.
const LONG_NUMBER: &str = "\0number ";

/// Replaces each scalar within `value` for which `replacement` gives a new value.
fn replace_scalars(value: &mut Value, replacement: &impl Fn(&Value) -> Option<Value>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| replace_scalars(item, replacement)),
        Value::Object(members) => {
            members.values_mut().for_each(|member| replace_scalars(member, replacement));
        }
        scalar => {
            if let Some(new) = replacement(scalar) {
                *scalar = new;
            }
        }
    }
}

impl LoadedSchema {
    /// The schema as one document, with all that it refers to embedded.
    pub fn bundle(&self) -> Result<Value, Problem> {
        let mut contents: Vec<_> =
            self.documents.iter().map(|document| document.contents.clone()).collect();
        for document in &mut contents {
            replace_scalars(document, &|scalar| {
                let long = scalar.as_number().filter(|number| !number.is_short())?;
                Some(format!("{LONG_NUMBER}{long}").into())
            });
        }

        let copies = self.copies_with(&contents);
        let failed = |error| unresolved(&error, &self.documents);
        let registry = copies.registry().map_err(failed)?;
        let options = jsonschema::options().with_registry(&registry).offline();
        let bundle = options.with_base_uri(&self.documents[0].uri).bundle(&contents[0].to_serde());
        let mut bundle = Value::from(&bundle.map_err(failed)?);

        replace_scalars(&mut bundle, &|scalar| {
            scalar.as_str()?.strip_prefix(LONG_NUMBER)?.parse().ok()
        });
        Ok(bundle)
    }
}
