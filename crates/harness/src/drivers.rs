//! Puts cases to an implementation that is written in Rust, in this process.

pub mod in_process;
mod last_words;
pub mod serving;
pub mod typed;
