use templates_example::{Engine, fixtures};

conformkit::tests!(Engine, fixtures);
