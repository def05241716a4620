//! A first config for a folder that has fixtures: a preset if one fits, and otherwise a guess.
//!
//! A guess may be wrong only in ways that fail a run. So a field is sent as input, or left out, only
//! on evidence, and what has none is left unaccounted for, which the first run then asks about.

mod file_pairs;
mod file_patterns;
mod guess;
mod recognition;
mod references;
mod roles;
mod survey;
mod table;
mod words;

pub use guess::{Guess, UNSURE_KIND, guess};
pub use recognition::presets_for;
