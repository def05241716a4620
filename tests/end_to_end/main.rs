//! The program and the generated code, used as a user would use them.
#![cfg(feature = "cli")]

mod baseline_file;
mod generate;
mod support;
mod user_crate;
