//! What only the validator refuses in a baseline. The harness's own unit tests are built without it.

use conformkit::ErrorCode;
use conformkit::internal::{Baseline, Mode};

#[test]
fn a_baseline_that_breaks_its_schema_is_refused() {
    let blank_reason = "[[known]]\nreason = \" \"\ncases = [\"a\"]\n";
    for text in [blank_reason, "version = 4", "[[knwon]]"] {
        let problem = Baseline::parse(text.to_owned(), "b.toml".as_ref(), Mode::Check).unwrap_err();
        assert_eq!(problem.code, ErrorCode::UnusableBaseline);
    }
}
