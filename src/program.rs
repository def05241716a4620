//! The `conformkit` program.

// Each of these may use those before it, and none after it.
mod report;

mod selection;

mod adapters;

mod tools;

mod cli;

pub use cli::main;
