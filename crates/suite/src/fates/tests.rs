//! Tests that a claim reaches exactly the values that it is meant for.

use super::*;
use crate::Held;
use crate::fields::CopyBudget;

fn json(text: &str) -> Value {
    Document::parse(text, false).unwrap().value
}

fn pointer(text: &str) -> Pointer {
    text.parse().unwrap()
}

/// A document with the claims on it.
struct Sample {
    value: Value,
    fates: Fates,
}

impl Sample {
    fn new(text: &str) -> Self {
        let document = Document::parse(text, false).unwrap();
        Self { fates: Fates::new(&document), value: document.value }
    }

    /// The whole document as one case.
    fn case(&mut self) -> Traced {
        Traced::of(self.value.clone(), &Source::ROOT, &mut self.fates).unwrap()
    }

    fn source_of(&mut self, path: &str) -> Source {
        self.fates.locate(&self.value, &Source::ROOT, pointer(path).tokens()).unwrap().1
    }

    fn add(&mut self, text: &str, made_from: Option<Source>) -> Source {
        let value = Arc::new(json(text));
        self.fates.add(Added { value, made_from, field: Pointer::default(), case: 0 })
    }

    /// The pointers of the leaves in the document that nothing accounts for.
    fn unused(&mut self) -> Vec<String> {
        self.fates.propagate();
        let mut unused = Vec::new();
        self.find_unused(&self.value, "", &mut 0, &mut unused);
        unused
    }

    /// Numbers the values by itself, so that it does not rely on the code under test for that.
    fn find_unused(&self, value: &Value, path: &str, next: &mut usize, unused: &mut Vec<String>) {
        if self.fates.has_unused_leaf(*next..*next + 1) {
            unused.push(path.to_owned());
        }
        *next += 1;
        for (token, child) in value.children() {
            self.find_unused(child, &format!("{path}/{token}"), next, unused);
        }
    }

    fn reported_additions(&self) -> Vec<String> {
        let additions = self.fates.additions_with_unused_leaves();
        additions.map(|addition| addition.added.value.to_string()).collect()
    }
}

#[test]
fn a_claim_on_a_container_holds_for_all_that_is_in_it() {
    let mut sample = Sample::new(r#"{"z": 0, "a": [1, {"b": 2}], "c": [], "d": 3}"#);
    let source = sample.source_of("/a");

    sample.fates.claim(&source, Claim::Input);

    assert_eq!(sample.unused(), ["/z", "/c", "/d"]);
}

#[test]
fn only_leaves_count_as_used_or_unused() {
    let mut sample = Sample::new("[[1], [2]]");
    let first = sample.source_of("/0/0");
    sample.fates.claim(&first, Claim::Input);
    sample.fates.propagate();

    let fates = &sample.fates;
    assert!(fates.has_used_leaf(fates.span(1)) && !fates.has_unused_leaf(fates.span(1)));
    assert!(!fates.has_used_leaf(fates.span(3)) && fates.has_unused_leaf(fates.span(3)));
}

#[test]
fn a_claim_on_joined_text_reaches_each_piece() {
    let mut sample = Sample::new("[1, 2, 3]");
    let pieces = vec![sample.source_of("/0"), Source::Config, sample.source_of("/2")];

    sample.fates.claim(&Source::Joined(pieces), Claim::Id);

    assert_eq!(sample.unused(), ["/1"]);
}

#[test]
fn the_children_of_a_value_end_where_it_ends() {
    let sample = Sample::new("[[1, [2, 3], 4], [], 5]");
    let children = |parent| sample.fates.child_numbers(parent).collect::<Vec<_>>();

    assert_eq!(children(0), [1, 7, 8]);
    assert_eq!(children(1), [2, 3, 6]);
    assert!(children(7).is_empty());
}

#[test]
fn an_item_of_a_long_list_is_found() {
    let list: Value = (0..200).map(|number| json(&format!("[{number}, {number}]"))).collect();
    let mut sample = Sample::new(&list.to_string());

    assert!(matches!(sample.source_of("/150/1"), Source::Written(453)));
    assert!(matches!(sample.source_of("/2/0"), Source::Written(8)));
}

#[test]
fn a_pointer_that_leads_nowhere_locates_nothing() {
    let Sample { value, mut fates } = Sample::new(r#"{"a": [1]}"#);
    for path in ["/b", "/a/1", "/a/x", "/a/0/0"] {
        assert!(fates.locate(&value, &Source::ROOT, pointer(path).tokens()).is_none(), "{path}");
    }
}

#[test]
fn text_has_the_fate_of_what_was_parsed_from_it() {
    let mut sample = Sample::new(r#""a b""#);
    let parsed = sample.add(r#"["a", "b"]"#, Some(Source::ROOT));
    let first = sample.fates.child(&parsed, 0);

    sample.fates.claim(&first, Claim::Check);

    assert!(sample.unused().is_empty());
    assert_eq!(sample.fates.claims_on(0).fate().0, Fate::Compared);
    assert_eq!(sample.reported_additions(), [r#"["a","b"]"#]);
}

#[test]
fn a_claim_goes_back_through_text_that_was_parsed_twice() {
    let mut sample = Sample::new(r#""text""#);
    let outer = sample.add(r#"["[1]"]"#, Some(Source::ROOT));
    let inner_text = sample.fates.child(&outer, 0);
    let inner = sample.add("[1]", Some(inner_text));

    sample.fates.claim(&inner, Claim::Input);

    assert!(sample.unused().is_empty());
    assert!(sample.reported_additions().is_empty());
}

#[test]
fn an_unused_included_file_is_reported_and_unused_text_is_reported_once() {
    let mut sample = Sample::new(r#""text""#);
    sample.add(r#"["parsed"]"#, Some(Source::ROOT));
    sample.add(r#"["included"]"#, None);
    sample.add(r#"["from the config"]"#, Some(Source::Config));

    assert_eq!(sample.unused(), [""]);
    assert_eq!(sample.reported_additions(), [r#"["included"]"#]);
}

#[test]
fn empty_and_blank_values_are_told_apart() {
    let texts = ["null", r#""""#, r#"" ""#, "0", "[]", "{}", "[0]", r##"[{"#text":" "}]"##];
    let passing = |test: fn(&Value) -> bool| -> Vec<&str> {
        texts.into_iter().filter(|text| test(&json(text))).collect()
    };

    assert_eq!(passing(is_scalar), texts[..4]);
    assert_eq!(passing(is_blank), texts[..2]);
    assert_eq!(passing(is_empty_container), ["[]", "{}"]);
    assert_eq!(passing(is_empty_element), texts[7..]);
    assert!(!is_empty_element(&json(r##"[{"#text": "x"}]"##)));
}

#[test]
fn a_pointer_into_a_case_claims_all_that_it_stands_for() {
    let text = r#"{"a": [{"x": 1, "y": 2}, {"x": 3}], "b": 4}"#;
    for (path, unused) in
        [("/b", &["/a/0/x", "/a/0/y", "/a/1/x"][..]), ("/a/*/x", &["/a/0/y", "/b"]), ("", &[])]
    {
        let mut sample = Sample::new(text);
        sample.case().claim(&pointer(path), Claim::Input, &mut sample.fates);
        assert_eq!(sample.unused(), unused, "{path}");
    }
}

#[test]
fn a_case_with_no_fields_is_used_by_being_a_case() {
    let mut sample = Sample::new("{}");
    sample.case();
    assert!(sample.unused().is_empty());
}

#[test]
fn an_empty_container_is_used_by_a_pointer_that_looks_into_it() {
    let mut sample = Sample::new(r##"{"a": {}, "b": [{"#text": ""}], "c": {"y": 1}, "d": []}"##);
    let case = sample.case();

    for path in ["/a/x", "/b/0/x", "/c/x", "/d"] {
        case.claim_blanks_on_the_way(&pointer(path), &mut sample.fates);
    }

    assert_eq!(sample.unused(), ["/c/y", "/d"]);
}

#[test]
fn a_member_keeps_its_source_when_those_beside_it_change() {
    let mut sample = Sample::new(r#"{"a": {"b": 1, "c": 2}, "d": 3}"#);
    let mut case = sample.case();
    let fates = &mut sample.fates;

    case.remove(&pointer("/a/b"), fates);
    case.set(&pointer("/a/e/f"), Held::Own(4.into()), Source::Config, fates);
    case.claim(&pointer("/a/c"), Claim::Input, fates);

    assert_eq!(case.to_string(), r#"{"a":{"c":2,"e":{"f":4}},"d":3}"#);
    assert_eq!(sample.unused(), ["/a/b", "/d"]);
}

#[test]
fn a_field_keeps_its_source_when_one_before_it_is_removed() {
    let mut sample = Sample::new(r#"{"a": 1, "b": 2, "c": 3}"#);
    let mut case = sample.case();

    case.remove(&pointer("/b"), &sample.fates);
    case.claim(&pointer("/c"), Claim::Input, &mut sample.fates);

    assert_eq!(sample.unused(), ["/a", "/b"]);
}

#[test]
fn a_value_that_is_set_brings_its_source() {
    for path in ["/old", "/new", "/list/1", "/deep/er/new"] {
        let mut sample =
            Sample::new(r#"{"old": 1, "list": [2, 3], "deep": {"er": {"x": 4}}, "y": 5}"#);
        let mut case = sample.case();
        let source = sample.source_of("/y");

        case.set(&pointer(path), Held::Own(5.into()), source, &mut sample.fates);
        case.claim(&pointer(path), Claim::Input, &mut sample.fates);

        assert_eq!(sample.unused(), ["/old", "/list/0", "/list/1", "/deep/er/x"], "{path}");
    }
}

#[test]
fn a_field_that_is_pushed_after_a_change_has_its_own_source() {
    let mut sample = Sample::new(r#"{"a": 1, "b": 2}"#);
    let mut case = sample.case();
    let source = sample.source_of("/b");

    case.set(&pointer("/a"), Held::Own(0.into()), Source::Config, &mut sample.fates);
    case.push("c", Held::Own(2.into()), source);
    case.claim(&pointer("/c"), Claim::Input, &mut sample.fates);

    assert_eq!(sample.unused(), ["/a"]);
}

#[test]
fn items_keep_their_sources_when_they_are_named_and_taken() {
    let mut sample = Sample::new("[1, 2]");
    let mut case = sample.case();

    case.name_items(&["in".to_owned(), "out".to_owned()]);
    let taken = case.take(&pointer("/out"), true, &mut CopyBudget::default()).unwrap();
    case.claim(&pointer("/out"), Claim::Check, &mut sample.fates);

    assert_eq!(taken.as_deref(), Some(&2.into()));
    assert_eq!(sample.unused(), ["/0"]);
}

#[test]
fn extracting_fields_claims_them_and_leaves_the_others_in_step() {
    let mut sample = Sample::new(r#"{"a": 1, "b": 2, "c": 3}"#);
    let mut case = sample.case();

    let input = case.extract(|name| name == "a", Claim::EnvelopeInput, &mut sample.fates);
    case.claim(&pointer("/c"), Claim::Check, &mut sample.fates);

    assert_eq!(input.to_string(), r#"{"a":1}"#);
    assert_eq!(sample.unused(), ["/b"]);
}
