use liquid_example::{Liquid, fixtures};

conformkit::tests!(Liquid, fixtures);
