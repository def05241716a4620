//! From verdicts and a baseline to outcomes, tiers and the exit status.

pub mod baseline;
mod editing;
