//! Puts cases to an implementation that is written in Rust and linked into this process.
//!
//! Generated code wraps the implementation as an [`in_process::Driver`]. [`typed`] runs a driver
//! under `cargo test`, and [`serving`] turns one into an adapter for `conformkit run`.

mod exit_guard;
pub mod in_process;
pub mod serving;
pub mod typed;
