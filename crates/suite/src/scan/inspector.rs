//! The hooks through which other crates add their own checks to a scan.

use super::Excerpt;
use crate::cases::Case;
use crate::config::{Config, Kind};
use crate::{Document, Problem, ValueLocation};

/// Sees what a scan reads, and may find more that is wrong with it. It is called from several
/// threads at once.
pub trait Inspector: Sync {
    /// Fails if no case of `kind` could be judged, as when its judge is unknown.
    fn check_kind(&self, _kind: &Kind) -> Result<(), Problem> {
        Ok(())
    }

    /// Is called with each fixture file that has a schema, and with the path of that schema. If
    /// the schema describes excerpts, it is given the excerpt.
    fn document(&self, _document: &Document, _schema: &str) {}

    /// Fails if `case` could never be judged. The scan then reports the case and leaves it out.
    fn case(&self, _case: &Case) -> Result<(), Problem> {
        Ok(())
    }
}

/// The inspector that adds no checks.
impl Inspector for () {}

/// Validates a suite against its JSON Schemas, as this crate has no validator. It is stored in the
/// [`Suite`](super::Suite), so that no reading of that suite can skip validation.
pub trait SchemaInspector: Send + Sync {
    /// What is wrong with the schemas themselves.
    fn schemas(&self) -> Vec<Problem>;

    /// A problem for each place where `document` violates the schema at the path `schema`.
    fn document(&self, schema: &str, document: &Document) -> Vec<Problem>;

    /// Validates a fixture file of `kind`, allowing for what the `config` adds to the cases at the
    /// places `cases`. `schema` is `None` if the file has no schema.
    fn fixture(
        &self,
        config: &Config,
        kind: &Kind,
        schema: Option<&str>,
        document: &Document,
        cases: &[ValueLocation],
    ) -> Vec<Problem>;

    /// Whether the schema at the path `schema` describes excerpts of files.
    fn describes_excerpts(&self, schema: &str) -> bool;

    /// Like [`SchemaInspector::fixture`], for an `excerpt` of `file`. The problems point into the file.
    fn excerpt(
        &self,
        config: &Config,
        kind: &Kind,
        schema: &str,
        excerpt: &Excerpt,
        file: &Document,
    ) -> Vec<Problem>;
}
