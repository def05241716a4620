use yaml_example::{Saphyr, fixtures};

conformkit::tests!(Saphyr, fixtures);
