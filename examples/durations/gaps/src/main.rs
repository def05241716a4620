//! `duration-gaps SUITE TEXT...`: a second tool on the suite's types. For each text, it prints a
//! case if the implementation gives an error code that no case of the suite expects yet.
//! With no arguments, it prints the schema of such a case.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs::read_to_string;
use std::path::Path;

use duration_types::parse_fixture::{Case, ExpectError};
use duration_types::{ErrorCode, SUITE_VERSION, manifest, parse_fixture};

type Fallible<T> = Result<T, Box<dyn Error>>;

/// The error codes that the suite's cases of parsing expect.
fn expected_codes(suite: &Path) -> Fallible<BTreeSet<ErrorCode>> {
    let manifest = manifest::Root::from_json(&read_to_string(suite.join("manifest.json"))?)?;
    if manifest.suite_version != SUITE_VERSION {
        return Err(format!("this tool is for version {SUITE_VERSION} of the suite").into());
    }

    let mut codes = BTreeSet::new();
    for file in manifest.files.iter().filter(|file| file.path.starts_with("parse/")) {
        let fixture = parse_fixture::Root::from_json(&read_to_string(suite.join(&file.path))?)?;
        for case in fixture.cases {
            if let Case::ExpectError(case) = case {
                codes.extend(ErrorCode::from_code(&case.expect_error));
            }
        }
    }
    Ok(codes)
}

/// A case for each of `texts` that gets an error code for which the suite has none.
fn new_cases(suite: &Path, texts: &[String]) -> Fallible<Vec<Case>> {
    let mut covered = expected_codes(suite)?;
    let mut cases = Vec::new();
    for text in texts {
        if let Err(code) = durations::parse(text)
            && covered.insert(code)
        {
            let case = Case::from(ExpectError::new(code.title(), text, code.code()));
            case.validate()?;
            cases.push(case);
        }
    }
    Ok(cases)
}

fn main() -> Fallible<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let json = match arguments.split_first() {
        Some((suite, texts)) => serde_json::to_value(new_cases(suite.as_ref(), texts)?)?,
        None => schemars::schema_for!(Case).to_value(),
    };
    println!("{json:#}");
    Ok(())
}

#[test]
fn only_an_error_that_the_suite_lacks_gives_a_case() {
    let suite = Path::new(env!("CARGO_MANIFEST_DIR")).join("../conformance");
    let texts = ["1h", "soon", "10000h", "20000h"].map(String::from);
    let cases = new_cases(&suite, &texts).unwrap();

    let found: Vec<_> = cases.iter().map(|case| (case.name(), case.text())).collect();
    assert_eq!(found, [("too long", "10000h")]);
}
