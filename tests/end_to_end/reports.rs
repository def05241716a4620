//! `report` and the gallery. What their pages do in a browser is tested in tests/browser.

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::support::{Scratch, adapter, sums};

const HOSTILE: &str = "</script><img src=x> ]]> a|b `c` [d](e) &amp; \u{1b}[0m\u{0}\n<!--";
const HOSTILE_SHOWN: &str = "</script><img src=x> ]]> a|b `c` [d](e) &amp; \\u{1b}[0m\\u{0}\\n<!--";

#[test]
fn hostile_names_and_outputs_stay_text_in_every_format() {
    let scratch = Scratch::new();
    scratch
        .write("conformance/a.json", sums(&[(HOSTILE, 1, 1, 2)]))
        .write("conformance/conformkit.toml", "name = '</text>\"&'");
    let answer = format!(
        "answer {}",
        shlex::try_quote(&format!("\"output\": {}", serde_json::json!(HOSTILE))).unwrap()
    );
    scratch
        .run(&format!("run {} --name '<b>' --full-report=r.json", adapter(&answer)))
        .exits(1)
        .lacks("\u{1b}");
    scratch.run("report r.json --html r.html --markdown r.md --junit r.xml --badge r.svg").exits(0);
    scratch.run("generate --gallery g.html").exits(0);

    for page in ["r.html", "g.html"].map(|file| scratch.read(file)) {
        assert!(
            page.matches("</script>").count() == 2
                && !page.contains("<img")
                && !page.contains("</text>")
                && !page.contains('\u{0}')
        );
        let data = page
            .split_once("type=\"application/json\">")
            .unwrap()
            .1
            .split_once("</script>")
            .unwrap()
            .0;
        assert!(
            serde_json::from_str::<serde_json::Value>(data)
                .unwrap()
                .to_string()
                .contains(&serde_json::json!(HOSTILE).to_string()[1..])
        );
    }
    let junit = scratch.read("r.xml");
    let badge = scratch.read("r.svg");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let element = |name: &str| junit.descendants().find(|node| node.has_tag_name(name)).unwrap();
    assert_eq!(element("testcase").attribute("name").unwrap(), format!("a.json::{HOSTILE_SHOWN}"));
    assert_eq!(element("testcase").attribute("classname"), Some("a_json"));
    assert!(element("failure").text().unwrap().contains("</script><img src=x> ]]>"));
    assert!(
        roxmltree::Document::parse(&badge)
            .unwrap()
            .descendants()
            .any(|node| node.text() == Some("</text>\"&"))
    );

    let markdown = scratch.read("r.md");
    let mut text = String::new();
    let mut cells = 0;
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
    {
        assert!(
            !matches!(
                event,
                Event::Html(_)
                    | Event::InlineHtml(_)
                    | Event::Code(_)
                    | Event::Start(Tag::Link { .. })
            ),
            "{event:?}"
        );
        cells += usize::from(matches!(event, Event::Start(Tag::TableCell)));
        text.extend(if let Event::Text(part) = event { Some(part.into_string()) } else { None });
    }
    assert!(
        text.contains(HOSTILE_SHOWN) && text.contains(" a|b ") && cells == 2 * 4 + 2 * 3,
        "{markdown}"
    );
}

#[test]
fn shards_merge_into_the_whole_report_or_not_at_all() {
    let scratch = Scratch::with_many_sums(20);
    let run = |options: &str| scratch.run(&format!("run {} {options}", adapter("wrong")));
    run("--full-report=whole.json");
    (1..=3).for_each(|index| drop(run(&format!("--shard {index}/3 --full-report={index}.json"))));
    scratch.run("report 3.json 1.json 2.json --json merged.json").exits(0);
    assert_eq!(scratch.read("merged.json"), scratch.read("whole.json"));
    scratch.run("report 1.json 3.json").exits(2).says(&["shard 2/3", "missing"]);
    scratch.run("report 1.json 2.json 2.json 3.json").exits(2).says(&["repeated"]);
    scratch.edit("conformance/sums.json", "\"expect\": 1}", "\"expect\": 0}");
    run("--shard 2/3 --full-report=2.json");
    scratch.run("report 1.json 2.json 3.json").exits(2).says(&["different suite"]);
    scratch
        .edit("whole.json", "\"passed\": 19", "\"passed\": 20")
        .run("report whole.json --badge b.svg")
        .exits(1);
}

#[test]
fn two_runs_are_compared() {
    let scratch = Scratch::new();
    scratch.write(
        "conformance/a.json",
        sums(&[("breaks", 13, 0, 13), ("mended", 1, 1, 3), ("gone", 1, 1, 2)]),
    );
    scratch.run(&format!("run {} --full-report=old.json", adapter("")));
    scratch.edit("conformance/a.json", "\"expect\": 3", "\"expect\": 2").edit(
        "conformance/a.json",
        "gone",
        "fresh",
    );
    scratch.run(&format!(
        "run {} --baseline b.toml --update-baseline --full-report=new.json",
        adapter("wrong")
    ));
    let said = [
        "Regressions: 1\n  a.json::breaks",
        "Fixes: 1\n  a.json::mended",
        "New cases: 1\n  a.json::fresh",
        "gone: 1\n  a.json::gone",
    ];
    scratch.run("report old.json new.json --compare --markdown r.md").exits(1).says(&said);
    assert!(scratch.read("r.md").contains("### Regressions (1)"));
    scratch.run("report new.json new.json --compare").exits(0);
    scratch
        .edit("new.json", "\"partial\": false", "\"partial\": true")
        .run("report new.json new.json --compare")
        .exits(2);
}

#[test]
fn a_comparison_fails_on_a_failed_run_and_on_lost_passes() {
    let scratch = Scratch::with_sums();
    let compared = |fault: &str| {
        scratch.run(&format!("run {} --full-report=new.json", adapter(fault)));
        scratch.run("report old.json new.json --compare --junit r.xml")
    };
    scratch.run(&format!("run {} --full-report=old.json", adapter(""))).exits(0);
    compared("finally abort").exits(1).says(&["Regressions: 0", "failed as a whole"]);
    assert!(scratch.read("r.xml").contains(r#"classname="small.ones_json""#));
    std::fs::rename(scratch.path("conformance/small"), scratch.path("conformance/moved")).unwrap();
    compared("").exits(0).says(&["gone: 0"]);
    compared("always wrong").exits(1).says(&["Regressions: 3", "moved/ones.json::one"]);
    scratch.edit("conformance/large.json", "hundred", "other");
    compared("").exits(1).says(&["Gone, and held before: 1 case"]);
}

#[test]
fn moved_files_with_the_same_cases_are_not_mixed_up() {
    let scratch = Scratch::new();
    let report = |folder: &str, [a, b]: [u64; 2]| {
        scratch.write(&format!("{folder}/{folder}/a.json"), sums(&[("t", 1, 1, a)]));
        scratch.write(&format!("{folder}/{folder}/b.json"), sums(&[("t", 1, 1, b)]));
        scratch.run(&format!("run {folder} {} --full-report={folder}.json", adapter("")));
        scratch.run(&format!("report old.json {folder}.json --compare"))
    };
    report("old", [2, 3]).exits(0);
    report("same", [2, 3]).exits(0).says(&["Fixes: 0"]);
    report("swapped", [3, 2]).exits(1).says(&["Regressions: 1\n  swapped/a.json::t"]);
}

#[test]
fn junit_has_times_and_only_what_the_schema_of_jenkins_allows() {
    let scratch = Scratch::with_many_sums(3);
    // Flooding stderr is enough work for each case to take a measurable time.
    scratch.run(&format!("run -j1 {} --junit r.xml", adapter("always flood"))).exits(0);
    let text = scratch.read("r.xml");
    let junit = roxmltree::Document::parse(&text).unwrap();
    let mut seconds_of_cases = 0.0;
    for element in junit.descendants().filter(|node| node.is_element()) {
        let names: Vec<&str> = element.attributes().map(|attribute| attribute.name()).collect();
        let seconds: f64 = element.attribute("time").unwrap().parse().unwrap();
        match element.tag_name().name() {
            "testsuites" => assert_eq!(names, ["name", "tests", "failures", "errors", "time"]),
            "testsuite" => assert!(seconds > 0.0),
            _ => seconds_of_cases += seconds,
        }
    }
    assert!(seconds_of_cases > 0.0);
}
