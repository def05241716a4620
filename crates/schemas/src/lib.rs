//! JSON Schemas for conformkit: loading them with all that they refer to, a graph in which the
//! drafts no longer differ, comparing two versions, and making up values. Nothing is fetched.
//!
//! Depend on `conformkit` and `conformkit-codegen` rather than on this crate.

// Each module may use the modules above it, and none below it.
mod subschemas;

mod loose_patterns;

mod repair;

mod openapi;

mod recognition;

mod dialects;

mod locator;

mod fragments;

mod graph;

mod loading;

mod bundle;

mod compile;

mod containment;

pub mod samples;

pub mod coverage;

mod defaults;

mod validated_suite;

pub use compile::{ANNOTATIONS, Definitions, Keywords, Operand, Restatements, keywords_of_made_up};
pub use containment::Relation;
pub use graph::{Choice, Condition, Graph, Node, NodeId, Place, Types};
pub use loading::{LoadedSchema, SchemaDocument, SchemaLoader, meta_schema_of};
pub use subschemas::{DATA, SCHEMA_MAPS};
pub use validated_suite::{ENVELOPE_SCHEMA, LoadedSchemas, ValidatedSuite};
