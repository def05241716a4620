//! The JSON parser against serde_json, on seeded random changes to a document.

use conformkit_suite::Document;
use conformkit_suite::exact::{ParseErrorKind, Value, parse};

const SEED: &str = r#"{"a": [1, -0.5e+2, 0, true, null, {}], "é\n\u00e9\ud83c\udf89": {"b": "x\\\"y", "c": [[], false, 10]}}"#;

#[test]
fn it_accepts_and_reads_what_serde_json_does() {
    let mut random = fastrand::Rng::with_seed(1);
    let alphabet: Vec<char> = "{}[]\",:\\ \n\t-+.eE019untf\u{1}é".chars().collect();
    let mut accepted = 0;
    for _ in 0..50_000 {
        let mut text: Vec<char> = SEED.chars().collect();
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..text.len());
            text.splice(
                at..at + random.usize(..2),
                random.bool().then(|| alphabet[random.usize(..alphabet.len())]),
            );
        }
        let text: String = text.into_iter().collect();

        match (parse(&text), serde_json::from_str::<serde_json::Value>(&text)) {
            (Ok(ours), Ok(theirs)) => {
                assert_eq!(ours.to_serde(), theirs, "{text}");
                for written in [
                    ours.to_string(),
                    format!("{ours:#}"),
                    ours.canonical(),
                    serde_json::to_string(&ours).unwrap(),
                ] {
                    assert_eq!(written.parse::<Value>().unwrap(), ours, "{text}");
                }
                accepted += 1;
            }
            (Err(_), Err(_)) => {}
            (Err(error), Ok(_)) => assert_eq!(error.kind, ParseErrorKind::DuplicateKey, "{text}"),
            (Ok(_), Err(error)) => assert!(error.to_string().contains("out of range"), "{text}"),
        }
        // YAML reads more than JSON does; here it only must not panic.
        let _ = Document::parse(&text, true);
    }
    assert!(accepted > 5_000);
}

#[test]
fn every_value_knows_its_line() {
    let json = "{\n\"a\": [1,\n{\"b\": 2}],\n\"c\":\n3}";
    let yaml = "# first\na: &x [1,\n  {b: 2}]\nd: *x\nc: |\n  3\n";
    for (text, is_yaml) in [(json, false), (yaml, true)] {
        let document = Document::parse(text, is_yaml).unwrap();
        assert_eq!(
            ["/a/0", "/a/1/b", "/a/1/absent", "/c"].map(|pointer| document.line_of(pointer)),
            [2, 3, 3, 5]
        );
    }
}
