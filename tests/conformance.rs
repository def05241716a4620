//! conformkit's own suite, through its own generated tests.

use conformkit::Reply;
use conformkit::judge::holds;

conformkit::tests!(Runner);

struct Runner;

impl fixtures::Implementation for Runner {
    fn compare(&mut self, input: fixtures::CompareInput) -> Reply {
        Reply::output(holds(&Default::default(), &input.want, &input.got))
    }
}
