//! What the committed files were generated from, and how the schemas differ from that.

mod changes;
mod lock;
mod outline;
mod verdicts;

pub(crate) use changes::Drift;
pub(crate) use lock::{LOCK_FILE, Lock};
