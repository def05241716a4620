//! No command writes over anything but an earlier output of its own sort.

use std::collections::BTreeMap;

use crate::support::{SUM_SCHEMA, Scratch, adapter, sums};

/// The bytes of every file in `scratch`, by path.
fn contents(scratch: &Scratch) -> BTreeMap<String, Vec<u8>> {
    let read = |path: String| (path.clone(), std::fs::read(scratch.path(&path)).unwrap());
    scratch.files().into_iter().map(read).collect()
}

/// Fails unless `command` is refused, and changes no file.
#[track_caller]
fn assert_refused(scratch: &Scratch, command: &str) {
    let before = contents(scratch);
    scratch.run(command).exits(2).says(&["CK-200"]);
    assert!(before == contents(scratch), "{command} changed a file");
}

#[test]
fn an_option_replaces_only_its_own_sort() {
    let scratch = Scratch::with_sums();
    let run = format!("run {}", adapter(""));
    scratch.run(&format!("{run} --full-report=input.json")).exits(0);
    let outputs = [
        (format!("{run} --full-report="), "report"),
        (format!("{run} --update-baseline --baseline "), "baseline"),
        ("report input.json --json ".to_owned(), "report"),
        ("report input.json --html ".to_owned(), "page"),
        ("report input.json --markdown ".to_owned(), "summary"),
        ("report input.json --junit ".to_owned(), "junit"),
        ("report input.json --badge ".to_owned(), "badge"),
        ("generate --gallery ".to_owned(), "gallery"),
        ("pack --out ".to_owned(), "archive"),
    ];
    for (command, file) in &outputs {
        scratch.write(file, "").run(&format!("{command}{file}")).exits(0);
    }

    scratch.write("notes.md", "## Notes\n\n**Keep** this.\n");
    for (command, own_output) in &outputs {
        let others = outputs.iter().map(|(_, file)| *file).filter(|file| file != own_output);
        for other in others.chain(["notes.md", "conformance/large.json"]) {
            assert_refused(&scratch, &format!("{command}{other}"));
        }
        scratch.run(&format!("{command}{own_output}")).exits(0);
    }

    assert_refused(&scratch, "report input.json --json ./input.json");
    assert_refused(&scratch, "report input.json --html new --junit ./new");
    assert_refused(&scratch, &format!("{run} --baseline new --update-baseline --full-report=new"));
    assert_refused(&scratch, "pack --since archive --out archive");
    assert_refused(&scratch, "report input.json --markdown ~/summary.md");
    assert_refused(
        scratch.edit("conformance/large.json", "hundred", "other"),
        "pack --out archive",
    );
    scratch.write("conformance/conformkit.toml", "version = \"2\"").run("generate").exits(0);
    assert_refused(&scratch, "pack --out archive");
}

#[test]
fn an_empty_fixture_and_a_bundled_schema_are_inputs_too() {
    let scratch = Scratch::new();
    let table =
        "[[fixtures]]\nkind = \"k\"\nfiles = [\"*.txt\"]\nformat = \"bytes\"\nfails = \"@\"";
    scratch.write("conformance/conformkit.toml", table).write("conformance/empty.txt", "");
    assert_refused(&scratch, &format!("run {} --full-report=conformance/empty.txt", adapter("")));
    scratch.write("s.json", SUM_SCHEMA).run("types s.json --bundle out").exits(0);
    assert_refused(&scratch, "types out/s.schema.json --bundle out");
}

#[test]
fn a_suite_nested_in_another_crate_leaves_its_generated_files_alone() {
    for crate_suite in ["conformance", "tests/spec"] {
        let scratch = Scratch::new();
        scratch.write("Cargo.toml", "");
        for (suite, schema) in [(crate_suite, "sum-fixture"), ("docs/demo", "total-fixture")] {
            scratch.write(&format!("{suite}/{schema}.schema.json"), SUM_SCHEMA);
            scratch.write(
                &format!("{suite}/a.json"),
                sums(&[("a", 1, 1, 2)]).replace("sum-fixture", schema),
            );
        }
        scratch.run(&format!("generate {crate_suite}")).exits(0);
        scratch.run("generate docs/demo --gallery demo.html").exits(0);
        scratch.run("init docs/fresh").exits(0);
        scratch.run(&format!("generate {crate_suite} --check")).exits(0);
        assert!(scratch.path("generated/types/sum_fixture.rs").exists());
        assert!(scratch.path("docs/demo/generated/types/total_fixture.rs").exists());
    }
}

#[test]
fn a_lock_that_names_no_suite_belongs_to_the_one_in_the_build_script() {
    let scratch = Scratch::new();
    scratch.copy_from("tests/released/0.1.0");
    for path in scratch.files().iter().filter(|path| path.starts_with("conformance/")) {
        scratch.write(
            &path.replace("conformance", "copy"),
            scratch.read(path).replace("integer", "number"),
        );
    }
    std::fs::rename(scratch.path("conformance"), scratch.path("spec")).unwrap();
    let lock = scratch.read("generated/conformkit.lock");
    scratch.edit("build.rs", "conformance", "spec").run("generate copy").exits(0);
    assert_eq!(scratch.read("generated/conformkit.lock"), lock);
    scratch.run("generate spec").exits(0).says(&["wrote generated/"]).lacks("changed");
}

#[test]
fn the_demo_goes_only_into_an_empty_folder() {
    let scratch = Scratch::new();
    scratch.write("real/tests.txt", "1 + 1 = 2\n").write("fresh/.gitkeep", "");
    assert_refused(&scratch, "init real");
    assert_refused(scratch.write("dotted/.env", ""), "init dotted");
    scratch.run("init fresh").exits(0);
    for command in
        ["generate fresh/divide", "pack fresh/divide --out s.zip", "init fresh/divide", "list ."]
    {
        scratch.run(command).exits(2).says(&["CK-2013", "name that folder"]);
    }
}

#[test]
fn an_output_that_was_written_or_edited_by_hand_is_kept() {
    let scratch = Scratch::with_sums();
    let run = |option: &str| scratch.run(&format!("run {} {option}=out", adapter("")));
    let alike = "## Results\n\n**All** of it is mine\n";
    scratch.write("out", alike);
    run("--markdown").exits(2).says(&["CK-2007"]);
    assert_eq!(scratch.read("out"), alike);
    for option in ["--markdown", "--junit", "--html", "--badge", "--full-report"] {
        scratch.remove("out");
        run(option).exits(0);
        scratch.write("out", scratch.read("out").replace('\n', "\r\n"));
        run(option).exits(0);
        let edited = scratch.read("out") + "a note\n";
        scratch.write("out", &edited);
        run(option).exits(2).says(&["CK-2007"]);
        assert_eq!(scratch.read("out"), edited);
    }

    scratch.remove("out");
    run("--full-report").exits(0);
    scratch.edit("out", "{\n", "{\n  \"note\": 1,\n");
    run("--full-report").exits(2).says(&["CK-2007"]);
}

#[cfg(unix)]
#[test]
fn a_run_that_does_not_finish_leaves_no_earlier_green() {
    use crate::support::{send_signal, wait_until};

    let scratch = Scratch::with_sums();
    let outputs = "--full-report=r.json --junit r.xml --badge r.svg --markdown r.md";
    let run = |implementation: &str| format!("run {implementation} {outputs}");
    let make_green = || scratch.run(&run(&adapter(""))).exits(0);
    let assert_unfinished = || {
        assert_eq!(scratch.json("r.json")["partial"], true);
        assert!(scratch.read("r.xml").contains("<error "));
        assert!(
            scratch.read("r.svg").contains("partial") && scratch.read("r.md").contains("partial")
        );
    };
    for failing in [
        format!("{} --preset none", adapter("")),
        format!("{} --grep none", adapter("")),
        "--impl ./none".to_owned(),
    ] {
        make_green();
        scratch.run(&run(&failing)).exits(2);
        assert_unfinished();
    }

    make_green();
    let mut child = scratch.command(&run(&adapter("always grandchild hang"))).spawn().unwrap();
    wait_until("the adapter hangs", || scratch.path("pids").exists());
    assert_unfinished();
    send_signal("TERM", &child);
    child.wait().unwrap();
    assert_unfinished();

    make_green();
    scratch.run("report missing.json --junit r.xml").exits(2);
    assert!(scratch.read("r.xml").contains("<error "));
}
