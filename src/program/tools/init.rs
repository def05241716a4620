//! A first config for a folder that has fixtures: a preset if one fits, and otherwise a draft.
//!
//! A draft finds the structure: which files, where their cases are, and which are of one kind. It
//! gives a field a role only on plain evidence. A person decides the rest, and confirms the whole.

mod case_set;
mod data_files;
mod file_pairs;
mod file_patterns;
mod guess;
mod judging;
mod recognition;
mod references;
mod roles;
mod survey;
mod table;
mod words;

pub use guess::{Guess, guess};
pub use recognition::presets_for;
