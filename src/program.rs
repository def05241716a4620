//! The `conformkit` program: all that the command line needs, and typed tests do not.

// Each of these modules may use those before it, and none after it.
#[cfg(test)]
mod test_suite;

mod report;

mod selection;

mod adapters;

mod tools;

mod cli;

pub use cli::main;
