//! Compiled generated types against public suites, which are in the folder `$CONFORMKIT_SUITES`.

#[path = "../../../tests/end_to_end/compiled.rs"]
mod compiled;
#[path = "../../../tests/end_to_end/shared_build.rs"]
mod shared_build;
mod suites;

use std::path::PathBuf;

use compiled::Compiled;
use conformkit_codegen::internal::TypesCrate;
use suites::{Groups, contents, files, suites};

/// Returns how many schemas compiled, verdicts were right, and valid documents came back equal.
/// The optional tests, which `stems` may name, have integers that no `i128` holds.
fn tests_of(draft: &str, stems: &str, meta_schema: &str) -> [usize; 3] {
    let folder = tempfile::tempdir().unwrap();
    let Groups { schemas, documents } = Groups::write(folder.path(), draft, stems, meta_schema);
    let map = vec![("http://localhost:1234/".to_owned(), suites().join("json-schema/remotes"))];
    let name = format!("{}_{}", draft.replace('-', "_"), schemas.len());
    let settings = folder.path().join("types.toml");
    std::fs::write(&settings, if stems == "*" { "" } else { "integer = \"exact::Number\"" })
        .unwrap();
    let folder = Some(folder.path().join(name));
    let settings = Some(settings);
    let compiled = Compiled::of(TypesCrate {
        schemas: schemas.clone(),
        map,
        folder,
        settings,
        ..TypesCrate::default()
    });
    compiled.assert_exact(&documents);
    compiled.assert_lossless_without_validation(&documents);
    compiled.assert_no_warnings();
    let figures = [
        schemas.len(),
        documents.len(),
        documents.iter().filter(|(.., is_valid)| *is_valid).count(),
    ];
    println!(
        "{draft}: {} schemas compile, {} verdicts are right, {} valid documents survive",
        figures[0], figures[1], figures[2]
    );
    figures
}

#[test]
fn draft_2020_12() {
    assert_eq!(
        tests_of("draft2020-12", "*", "https://json-schema.org/draft/2020-12/schema"),
        [383, 1299, 765]
    );
}

#[test]
fn draft_7() {
    assert_eq!(tests_of("draft7", "*", "http://json-schema.org/draft-07/schema#"), [257, 927, 550]);
}

#[test]
fn draft_6() {
    assert_eq!(tests_of("draft6", "*", "http://json-schema.org/draft-06/schema#"), [232, 839, 477]);
}

#[test]
fn draft_4() {
    assert_eq!(tests_of("draft4", "*", "http://json-schema.org/draft-04/schema#"), [160, 618, 357]);
}

#[test]
fn the_optional_tests_of_long_numbers_and_of_format_assertion() {
    let stems = "optional/{bignum,float-overflow,format-assertion}";
    assert_eq!(
        tests_of("draft2020-12", stems, "https://json-schema.org/draft/2020-12/schema")[0],
        10
    );
}

#[test]
fn every_suites_schemas_compile_and_their_fixtures_round_trip() {
    let patterns = [
        "**/*.schema.json",
        "purl/schemas/*.json",
        "json-schema/test-schema.json",
        "regelrecht/schema/*/schema.json",
    ];
    let schemas: Vec<PathBuf> = patterns.iter().flat_map(|pattern| files(pattern)).collect();
    let fixtures = [
        ("cts", "jsonpath/{cts.json,tests/**/*.json}", true),
        ("golden_liquid", "liquid/{golden_liquid.json,tests/**/*.json}", true),
        ("tests", "messageformat/test/tests/**/*.json", true),
        ("purl_test_0_2", "purl/tests/**/*.json", true),
        ("test_schema", "json-schema/tests/**/*.json", true),
        ("schema", "regelrecht/packages/engine/tests/conformance/valid/*", true),
        ("schema", "regelrecht/packages/engine/tests/conformance/invalid/*", false),
    ];
    let documents: Vec<_> = fixtures
        .iter()
        .flat_map(|(module, pattern, is_valid)| {
            contents(pattern).map(|file| ((*module).to_owned(), file, *is_valid))
        })
        .collect();
    let folder = tempfile::tempdir().unwrap();
    let compiled =
        Compiled::generate(&folder.path().join("suite_schemas"), schemas.clone(), Vec::new());
    compiled.assert_exact(&documents);
    compiled.assert_lossless_without_validation(&documents);
    compiled.assert_no_warnings();
    println!(
        "{} schemas compile, {} files get the right verdict and survive",
        schemas.len(),
        documents.len()
    );
}

#[test]
fn the_schemas_that_stand_for_remote_ones_compile() {
    let remotes = files(
        "json-schema/remotes/{*,nested/*,base*/*,draft4/**/*,draft6/**/*,draft7/**/*,draft2019-09/**/*,draft2020-12/**/*}.json",
    );
    let map = vec![("http://localhost:1234/".to_owned(), suites().join("json-schema/remotes"))];
    let folder = tempfile::tempdir().unwrap();
    Compiled::generate(&folder.path().join("remote_schemas"), remotes, map).assert_no_warnings();
}
