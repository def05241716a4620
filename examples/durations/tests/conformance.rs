//! The typed tests. Inputs go to the implementation, and its results come back, as they are.

use conformkit::Refusal;
use duration_types::common::Duration;
use duration_types::{AddInput, ErrorCode, ParseInput};

conformkit::tests!(Durations);

struct Durations;

fn refusal(code: ErrorCode) -> Refusal {
    Refusal::error(code, code.description())
}

impl fixtures::TypedImplementation for Durations {
    fn add(&mut self, input: AddInput) -> Result<Duration, Refusal> {
        durations::add(&input.terms).map_err(refusal)
    }

    fn parse(&mut self, input: ParseInput) -> Result<Duration, Refusal> {
        durations::parse(&input.text).map_err(refusal)
    }
}

#[test]
fn a_loaded_file_has_the_types_of_the_crate() {
    let file: duration_types::add_fixture::Root = fixtures::load::add::basic().unwrap();
    assert_eq!(durations::add(file.cases[1].terms()), Ok(Duration::new(2, 15)));
}
