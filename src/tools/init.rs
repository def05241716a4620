//! Starting a suite.

pub mod guess;
