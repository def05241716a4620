//! What the committed files were generated from, and how the schemas differ from that.

mod changes;
mod lock;
mod outline;
mod verdicts;

pub(crate) use changes::Drift;
pub(crate) use conformkit_suite::scan::LOCK_FILE;
pub(crate) use lock::Lock;
