//! Holds the cases that a table finds in a document to their schemas.

use super::{Excerpt, FixtureFile, Inspector, Portion, Suite};
use crate::config::{PathByKind, SchemaPath};
use crate::{Document, ErrorCode, Problem};

impl Suite {
    /// Validates `document` for the table of `portion`, and shows the `inspector` what each of the
    /// table's schemas describes.
    pub(super) fn validate(
        &self,
        file: &FixtureFile,
        document: &Document,
        portion: &Portion,
        inspector: &dyn Inspector,
    ) -> Vec<Problem> {
        let kind = &self.config.kinds[portion.identity.kind];
        let Some(SchemaPath::ByKind(paths)) = &kind.layout.schema else {
            return self.violations(document, portion, inspector);
        };

        let mut problems = Vec::new();
        for portion in self.split_by_kind(file, document, portion) {
            if portion.identity.schema.is_some() {
                problems.extend(self.violations(document, &portion, inspector));
            } else {
                problems.push(missing_schema(&portion, paths));
            }
        }
        problems
    }

    /// What the one schema of `portion` finds wrong with `document`.
    fn violations(
        &self,
        document: &Document,
        portion: &Portion,
        inspector: &dyn Inspector,
    ) -> Vec<Problem> {
        let config = &self.config;
        let kind = &config.kinds[portion.identity.kind];
        let schema = portion.identity.schema.as_deref();

        if let Some(path) = schema {
            if self.describes_excerpts(path) {
                return self.violations_in_excerpt(document, portion, path, inspector);
            }
            inspector.document(document, path);
        }
        let Some(schemas) = &self.schema_inspector else { return Vec::new() };
        schemas.fixture(config, kind, schema, document, &portion.cases)
    }

    fn violations_in_excerpt(
        &self,
        document: &Document,
        portion: &Portion,
        schema: &str,
        inspector: &dyn Inspector,
    ) -> Vec<Problem> {
        let Some(schemas) = &self.schema_inspector else { return Vec::new() };
        // A file that several kinds read need not have cases of each.
        if portion.cases.is_empty() {
            return Vec::new();
        }

        let kind = &self.config.kinds[portion.identity.kind];
        let excerpt = Excerpt::of(kind, document, &portion.cases);
        inspector.document(&excerpt.document, schema);
        schemas.excerpt(&self.config, kind, schema, &excerpt, document)
    }
}

/// The problem that the kind of `portion` has no schema among the `paths` of its table.
fn missing_schema(portion: &Portion, paths: &PathByKind) -> Problem {
    let name = &portion.identity.kind_name;
    let path = paths.path_of(name);
    let message = format!(
        "the kind {name} has no schema at {path}\nif the kind is new, run `conformkit infer`"
    );
    let line = portion.cases.first().map_or(1, |case| case.line);
    ErrorCode::UnknownSchema.because(message).on_line(line)
}
