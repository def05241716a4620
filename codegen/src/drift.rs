//! The lock, which records what the committed files were generated from, and drift, which is how
//! the schemas and the generated API have changed since.

mod changes;
mod edits;
mod interface;
mod lock;
mod outline;
mod verdicts;

pub(crate) use changes::Drift;
pub(crate) use conformkit_suite::scan::LOCK_FILE;
pub(crate) use lock::Lock;
