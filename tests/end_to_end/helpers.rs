//! Loaders and judges that a suite brings: where they are found, and judges that stay running.
#![cfg(unix)]

use conformkit::types::{judge, loader};

use crate::support::{Scratch, adapter};

/// It notes each start and each line, and wants the sum 3. `AFTER` follows each verdict.
const JUDGE: &str = r#"echo start >> starts
say() { printf '%s\n' "$1" | tee -a lines; }
while read -r opening; do
  id=${opening%%,*}
  say '{"ask": {"a": 1, "b": 2}}'
  read -r reply
  printf '%s\n%s\n' "$opening" "$reply" >> lines
  case $reply in *'"output":3'*) verdict=passed ;; *) verdict=failed ;; esac
  say "$id, \"verdict\": \"$verdict\"}"
  AFTER
done"#;

fn judged(after: &str) -> Scratch {
    let scratch = Scratch::new();
    let keys = "kind = 'k'\nfiles = ['*.json']\ninput = ['/a']\njudge = ['sh', 'judge.sh']\npersistent = true";
    scratch.write("conformance/conformkit.toml", format!("[[fixtures]]\n{keys}\n"));
    scratch.write(
        "conformance/a.json",
        r#"[{"name": "x", "a": 1}, {"name": "y", "a": 2}, {"name": "z", "a": 3}]"#,
    );
    scratch.write("conformance/judge.sh", JUDGE.replace("AFTER", after));
    scratch
}

#[test]
fn a_persistent_judge_is_started_once_however_the_cases_end() {
    for (behaviour, status, summary) in [
        ("", 0, "3 passed"),
        ("always wrong", 1, "3 failed"),
        (r#"answer '"unsupported": "no"'"#, 1, "3 unsupported"),
        ("always caught", 1, "3 errored"),
    ] {
        let scratch = judged("");
        scratch.run(&format!("run -j1 {}", adapter(behaviour))).exits(status).says(&[summary]);
        assert_eq!(scratch.read("conformance/starts"), "start\n");
        for line in scratch.read("conformance/lines").lines() {
            serde_json::from_str::<judge::Root>(line)
                .unwrap_or_else(|error| panic!("{line}: {error}"));
        }
    }
}

#[test]
fn under_a_judge_only_a_case_that_crashes_alone_is_blamed() {
    // The adapter crashes on its third request, whichever that is.
    let worn_out = judged("").run(&format!("run -j1 {}", adapter("always worn crash")));
    worn_out.exits(1).says(&["3 passed", "near a.json::z, and no case does it alone"]);

    // It crashes whenever it is sent 13, which the judge does for one case.
    let scratch = judged("");
    let ask =
        r#"case $id in *::y*) a=13 ;; *) a=1 ;; esac; say "{\"ask\": {\"a\": $a, \"b\": 2}}""#;
    scratch.edit("conformance/judge.sh", r#"say '{"ask": {"a": 1, "b": 2}}'"#, ask);
    let ran = scratch.run(&format!("run -j1 {}", adapter("crash")));
    assert!(!ran.all().contains("does it alone"), "{}", ran.all());
    ran.exits(1).says(&["2 passed, 1 errored"]);
}

#[test]
fn a_persistent_judge_has_no_say_on_a_case_without_an_answer() {
    let scratch = judged("");
    scratch.edit("conformance/judge.sh", "verdict=failed", "verdict=passed");
    scratch.run(&format!("run {}", adapter("always caught"))).exits(1).says(&["0 passed"]);
}

#[test]
fn a_persistent_judge_that_misbehaves_breaks_the_run() {
    let last = |act: &str| format!("case $id in *::z*) {act} ;; esac");
    for (after, message) in [
        ("exit 0".to_owned(), "it must go on until its input ends"),
        (r#"say "$id, \"verdict\": \"failed\"}""#.to_owned(), "must have the `id` of the case"),
        (last("say '{}'"), "answered for a.json::z, and then printed a line that answers nothing"),
        (last("exit 1"), "answered for a.json::z, and then ended with"),
    ] {
        let ran = judged(&after).run(&format!("run -j1 {}", adapter("")));
        assert!(ran.status > Some(1), "{}", ran.all());
        ran.says(&["CK-2011", message]);
    }
}

#[test]
fn a_loader_and_a_judge_are_found_beside_a_config_outside_the_suite() {
    let scratch = Scratch::new();
    let keys = "kind = 'k'\nfiles = ['*.txt']\ninput = ['/a']\npersistent = true\n\
                loader = ['sh', 'load.sh']\njudge = ['sh', 'tools/judge.sh']";
    scratch.write("mine/conformkit.toml", format!("suite = '../theirs'\n[[fixtures]]\n{keys}"));
    scratch.write("mine/tools/judge.sh", JUDGE.replace("AFTER", "")).write("theirs/a.txt", "1");
    let answer = r#"{\"path\": \"a.txt\", \"document\": {\"a\": $(cat a.txt)}}"#;
    scratch.write(
        "mine/load.sh",
        format!("read -r line; echo \"$line\" > asked; echo \"{answer}\" | tee -a asked"),
    );
    scratch.run(&format!("run mine {}", adapter(""))).exits(0).says(&["1 passed"]);
    for line in scratch.read("theirs/asked").lines() {
        serde_json::from_str::<loader::Root>(line).unwrap();
    }

    // What the suite itself has comes first.
    scratch.write("theirs/load.sh", "echo theirs >&2");
    scratch.run("check mine").exits(2).says(&["theirs"]);
}

#[test]
fn a_vocabulary_beside_the_config_is_found_and_packed() {
    let scratch = Scratch::new();
    let keys = "kind = 'k'\nfiles = ['*.feature']\nformat = 'gherkin'\nvocabulary = 'steps.yaml'\n\
                assertions.is = [{ got = '/sum', want = '{0}' }]";
    scratch.write("mine/conformkit.toml", format!("suite = '../theirs'\n[[fixtures]]\n{keys}"));
    scratch.write("mine/steps.yaml", "steps: [{keyword: then, text: 'it is {n}', action: is}]");
    scratch.write("theirs/a.feature", "Feature: f\nScenario: s\nThen it is 1\n");
    scratch.run("pack mine --out suite.zip").exits(0);
    scratch.remove("mine/steps.yaml").run("list suite.zip").exits(0).says(&["a.feature::s"]);
}
