//! From the IR to source, in one language each.

pub(crate) mod rust;
