//! The conformance suite, with a method for each kind of case. Its types are in `generated/`.

use conformkit::Refusal;

conformkit::tests!(Subject);

struct Subject;

// IMPLEMENTATION
