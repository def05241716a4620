//! The crate of a suite's types, and crates of types that are built without validation.

use serde_json::json;

use crate::compiled::Compiled;
use crate::support::{CHECKOUT, Ran, Scratch};

const CODES: &str = r#"{"version": "1.0.0", "codes": [
  {"code": "SM-0001", "title": "too large", "description": "The sum overflows.", "help": "Add less."}
]}"#;
const SCHEMA: &str = "conformance/schema/sum-fixture.schema.json";

fn suite() -> Scratch {
    let scratch = Scratch::with_sums();
    scratch.write("conformance/error-codes.json", CODES);
    scratch
}

#[test]
fn a_suites_crate_has_its_formats_its_codes_and_its_version() {
    let scratch = suite();
    scratch.write("conformance/schema/report.schema.json", r#"{"enum": ["our own"]}"#);
    scratch.write("conformance/conformkit.toml", "version = '2.1.0'\ngenerate.rust = '../sums'");
    scratch.run("generate").exits(0);

    let library = scratch.read("sums/src/lib.rs");
    for module in ["sum_fixture", "manifest", "error_codes", "report"] {
        assert_eq!(library.matches(&format!("pub mod {module};")).count(), 1, "{library}");
    }
    assert!(library.contains("pub const SUITE_VERSION: &str = \"2.1.0\""), "{library}");
    assert!(scratch.read("sums/src/report.rs").contains("OurOwn"));
    assert!(scratch.read("sums/src/__suite.rs").contains("TooLarge,"));
    assert!(!scratch.path("conformance/generated/types").exists(), "the crate is the only copy");

    scratch.run("generate --check").exits(0);
    scratch.remove("sums/src/manifest.rs");
    scratch.run("generate --check").exits(1).says(&["manifest.rs: the file is missing"]);
}

#[test]
fn a_reworded_title_is_drift_that_the_lock_shows() {
    let scratch = suite();
    scratch.run("generate").exits(0);
    let lock = "conformance/generated/conformkit.lock";
    assert_eq!(scratch.json(lock)["errorCodes"], json!({"SM-0001": "TooLarge"}));

    scratch.edit("conformance/error-codes.json", "too large", "overflow");
    let change = "SM-0001 was `ErrorCode::TooLarge`, and is `ErrorCode::Overflow`";
    scratch.run("generate --check").exits(1).says(&["CK-1020", change]);
}

#[test]
fn no_command_takes_over_a_crate_that_has_other_types() {
    let scratch = suite();
    scratch.write("other.json", r#"{"type": "string"}"#);
    scratch.run("types other.json --crate others").exits(0);
    scratch.run("generate --crate others").exits(2).says(&["CK-2007", "other schemas"]);

    // A crate of the same schemas loses nothing.
    scratch.run(&format!("types {SCHEMA} --crate sums")).exits(0);
    scratch.run("generate --crate sums").exits(0);
    scratch.run(&format!("types {SCHEMA} --crate sums")).exits(2).says(&["for a suite"]);

    scratch.run("init second").exits(0);
    scratch.run("generate second --crate sums").exits(2).says(&["another suite"]);
    scratch.remove("sums/.conformkit-suite");
    scratch.run("generate second --crate sums").exits(2).says(&["other schemas"]);

    scratch.write("loose/word.json", r#"{"type": "string"}"#);
    scratch.run("generate loose --schemas-only --crate others").exits(2).says(&["other schemas"]);
    scratch.run("generate loose --schemas-only --crate words").exits(0);
    scratch.run("types other.json --crate words").exits(2).says(&["CK-2007"]);

    scratch.write("mine/Cargo.toml", "[package]\nname = 'mine'\n");
    scratch.run("generate --crate mine").exits(2).says(&["did not generate this file"]);
    assert!(!scratch.path("mine/src").exists());
}

#[test]
fn the_support_library_is_not_written_over_another_crate() {
    let scratch = Scratch::new();
    scratch.write("any.json", r#"{"type": "array"}"#);
    scratch.run("types any.json --crate left").exits(0);
    scratch.run("types any.json --crate right").exits(0);
    let manifest = scratch.read("left/Cargo.toml") + "conformkit-exact.path = '../right'\n";
    scratch.write("left/Cargo.toml", manifest);

    scratch.run("types any.json --crate left").exits(2).says(&["CK-2007", "this other crate"]);
    assert!(scratch.path("right/src/any.rs").exists());
}

#[test]
fn a_crate_that_was_asked_for_once_is_kept_up_to_date_until_it_is_deleted() {
    for folder in ["sums", "."] {
        let scratch = suite();
        scratch.run(&format!("generate --crate {folder}")).exits(0);
        scratch.run(&format!("generate --crate {folder} --check")).exits(0);
        scratch.run("generate --check").exits(0);

        scratch.edit("conformance/error-codes.json", "Add less.", "Add little.");
        scratch.run("generate --check").exits(1).says(&["__suite.rs"]);
        scratch.run("generate").exits(0);
        assert!(scratch.read(&format!("{folder}/src/__suite.rs")).contains("Add little."));

        std::fs::remove_dir_all(scratch.path(&format!("{folder}/src"))).unwrap();
        scratch.run("generate").exits(0);
        assert!(!scratch.path(&format!("{folder}/src")).exists());
    }
}

#[test]
fn the_fingerprint_changes_with_all_that_the_crate_is_made_from() {
    let scratch = suite();
    let fingerprint = |settings: &str| {
        scratch.write("settings.toml", settings);
        scratch.run("generate --crate sums --settings settings.toml").exits(0);
        let library = scratch.read("sums/src/lib.rs");
        library.lines().find(|line| line.contains("__FINGERPRINT")).unwrap().to_owned()
    };
    let first = fingerprint("");
    assert_ne!(fingerprint("assert_formats = true"), first);
    assert_eq!(fingerprint("# nothing"), first);

    scratch.edit("conformance/error-codes.json", "Add less.", "Add little.");
    assert_ne!(fingerprint(""), first);
}

#[test]
fn the_users_derives_are_not_put_on_the_types_of_our_formats() {
    let scratch = suite();
    scratch.write("settings.toml", "[derive]\n'*' = ['mine::Describe']");
    scratch.run("generate --crate sums --settings settings.toml").exits(0);
    assert!(scratch.read("sums/src/sum_fixture.rs").contains("mine::Describe"));
    assert!(!scratch.read("sums/src/report.rs").contains("mine::Describe"));
}

#[test]
fn the_types_of_kinds_are_named_like_their_methods() {
    let scratch = Scratch::new();
    let config = "[[fixtures]]\nfiles = ['cases.json']\nkind = '{/op}'\ninput = ['/a']\ncheck = [{ want = '/is' }]";
    let cases = ["+", "-", "a+", "a-"].map(|op| json!({"op": op, "a": 1, "is": 1}));
    scratch.write("conformance/conformkit.toml", config);
    scratch.write("conformance/cases.json", json!(cases).to_string());
    scratch.run("generate --crate signs").exits(0);

    let types = scratch.read("signs/src/__suite.rs");
    for name in ["PlusInput", "MinusInput", "MinusOutput", "AInput", "AMinusInput"] {
        assert!(types.contains(&format!(" {name}")), "{name} is not in:\n{types}");
    }
}

#[test]
fn a_manifest_that_cannot_be_read_is_named_and_left_alone() {
    let scratch = suite();
    scratch.run("generate --crate sums").exits(0);
    scratch.edit("sums/Cargo.toml", "[features]", "[features");
    let broken = scratch.read("sums/Cargo.toml");

    scratch.run("generate --crate sums").exits(2).says(&["Cargo.toml:8", "cannot be read"]);
    assert_eq!(scratch.read("sums/Cargo.toml"), broken);
}

const TYPED_TESTS: &str = r#"
conformkit::tests!(Adder);

struct Adder;

impl fixtures::TypedImplementation for Adder {
    fn sum(&mut self, input: sums::SumInput) -> Result<sums::SumOutput, conformkit::Refusal> {
        let sum = input.a.checked_add(input.b);
        sum.map(i128::from).ok_or(conformkit::Refusal::error(sums::ErrorCode::TooLarge, "overflow"))
    }

    fn take_diagnostics(&mut self) -> Vec<sums::exact::Value> {
        Vec::new()
    }
}

#[test]
fn files_are_loaded_as_the_crates_types() {
    let file: sums::sum_fixture::Root = fixtures::load::large().unwrap();
    assert_eq!((file.cases.len(), fixtures::SUITE_VERSION), (1, sums::SUITE_VERSION));
}
"#;

#[test]
#[ignore = "it builds a crate; CI runs it"]
fn typed_tests_use_the_crate_and_do_not_build_when_it_is_out_of_date() {
    let scratch = suite();
    // A module of the crate has the crate's name.
    scratch.write("conformance/schema/sums.schema.json", r#"{"type": "string"}"#);
    scratch.run("generate --crate sums").exits(0);
    scratch.as_user_crate("on-a-types-crate").write("tests/conformance.rs", TYPED_TESTS);
    scratch.edit("Cargo.toml", "[workspace]", "[workspace]\n[dependencies]\nsums.path = 'sums'");
    scratch.edit(
        "build.rs",
        "build(\"conformance\")",
        "Generator::suite(\"conformance\").types_from(\"sums\").build()",
    );
    let test = || Ran::of(&mut scratch.cargo("test --test conformance"));
    test().exits(0).says(&["4 passed"]).lacks("warning");

    let out_of_date = ["CK-1020", "the crate `sums` does not have the types of the suite as it is"];
    scratch.edit(
        SCHEMA,
        r#""b": { "type": "integer""#,
        r#""b": { "maximum": 9999, "type": "integer""#,
    );
    test().exits(101).says(&out_of_date);
    scratch.run("generate --crate sums --out conformance/generated").exits(0);
    test().exits(0);

    scratch.edit("conformance/error-codes.json", "too large", "overflow");
    test().exits(101).says(&out_of_date);

    // With a lock beside it, the build also sees an edit of the crate.
    scratch.edit("conformance/error-codes.json", "overflow\"", "too large\"");
    scratch.run("generate --crate sums --out generated").exits(0);
    test().exits(0);
    scratch.edit("sums/src/__suite.rs", "Add less.", "Add little.");
    test().exits(101).says(&["__suite.rs", "was edited by hand"]);
}

#[test]
#[ignore = "it builds a crate; CI runs it"]
fn crates_that_share_the_support_library_have_one_value() {
    let scratch = Scratch::new();
    scratch.write("any.json", r#"{"type": "array"}"#);
    for name in ["left", "right"] {
        let generate = format!("types any.json --crate {name}");
        scratch.run(&generate).exits(0);
        let manifest = format!("{name}/Cargo.toml");
        scratch.write(&manifest, scratch.read(&manifest) + "conformkit-exact.path = '../exact'\n");
        scratch.run(&generate).exits(0);
        assert!(!scratch.path(&format!("{name}/src/exact/validation/keywords.rs")).exists());
    }

    // The user also depends on the original, which must not clash with the copy.
    let manifest = format!(
        "[package]\nname = 'on-two-crates'\nedition = '2024'\n[dependencies]\nleft.path = '../left'\n\
         right.path = '../right'\nconformkit-exact.path = '{CHECKOUT}/crates/exact'\n"
    );
    let main = r#"fn main() {
        let left = left::any::Root::from_json("[1.50]").unwrap();
        let right = right::any::Root(left.0);
        println!("{} {:?}", right[0], right.validate());
    }"#;
    scratch.write("user/Cargo.toml", manifest).write("user/src/main.rs", main);
    Ran::of(&mut scratch.cargo_in("user", "run")).exits(0).says(&["1.50 Ok(())"]);
}

const WITHOUT_VALIDATION: &str = r##"
use unchecked::{nested, shape};

#[test]
fn only_the_shape_is_checked() {
    // The validator would call this a square, as a radius cannot be negative.
    let both = shape::Root::from_json(r#"{"radius": -1, "side": 2}"#).unwrap();
    assert!(matches!(both, shape::Root::Circle(_)));
    assert!(shape::Root::from_json(r#"{"radius": "wide"}"#).is_err());
}

#[test]
fn unions_within_unions_are_each_tried_once() {
    // Each level fits its first variant until the last member, so it is read twice.
    let level = |inner: String| format!(r#"{{"next": {inner}, "value": {{"a": true}}}}"#);
    let text = (0..60).fold(r#"{"value": {"a": true}}"#.to_owned(), |inner, _| level(inner));
    assert!(matches!(nested::Root::from_json(&text), Ok(nested::Root::Flag(_))));
}
"##;

#[test]
#[ignore = "it builds a crate; CI runs it"]
fn without_validation_the_first_variant_that_fits_is_taken() {
    let scratch = Scratch::new();
    let shape = json!({"type": "object", "oneOf": [
        {"title": "Circle", "required": ["radius"], "properties": {"radius": {"type": "number", "minimum": 0}}},
        {"title": "Square", "required": ["side"], "properties": {"side": {"type": "number"}}}]});
    let level = |title: &str, of_value: &str| {
        let value = json!({"type": "object", "properties": {"a": {"type": of_value}}});
        json!({"title": title, "properties": {"next": {"$ref": "#"}, "value": value, of_value: {}}})
    };
    let nested =
        json!({"type": "object", "anyOf": [level("Text", "string"), level("Flag", "boolean")]});
    scratch.write("shape.json", shape.to_string()).write("nested.json", nested.to_string());

    let schemas = vec![scratch.path("shape.json"), scratch.path("nested.json")];
    let compiled = Compiled::generate(&scratch.path("unchecked"), schemas, Vec::new());
    scratch.write("unchecked/tests/user.rs", WITHOUT_VALIDATION);
    assert!(compiled.cargo("test --no-default-features --test user").contains("2 passed"));
    compiled.cargo("clippy --lib --no-default-features -- -D warnings");

    let tree = compiled.cargo("tree --no-default-features --edges normal,build --prefix none");
    assert!(tree.contains("serde_json") && !tree.contains("jsonschema"), "{tree}");
}
