//! Whose suite, manifest and generated folder a command may write to, and whom it tells.

use crate::support::{Ran, Scratch, adapter, sums};

/// A library with the test crate `checks` for the suite `conformance`.
fn with_test_crate(scratch: &Scratch) {
    scratch
        .write("Cargo.toml", "[package]\nname = \"library\"\nedition = \"2024\"\n")
        .write("src/lib.rs", "");
    scratch.run("init conformance --test-crate checks").exits(0);
    let config = scratch.read("checks/conformkit.toml").replace("guessed = true\n", "");
    scratch.write("checks/conformkit.toml", config);
}

fn suite_files(scratch: &Scratch) -> Vec<(String, String)> {
    let paths = scratch.files().into_iter().filter(|path| path.starts_with("conformance/"));
    paths.map(|path| (scratch.read(&path), path)).collect()
}

#[test]
fn every_command_heeds_the_manifest_of_a_test_crate() {
    let scratch = Scratch::new();
    for name in ["a", "b"] {
        scratch.write(
            &format!("conformance/{name}.json"),
            r#"[{"name": "x", "input": 1, "expected": 0}]"#,
        );
    }
    with_test_crate(&scratch);
    let run = format!("run checks {}", adapter(""));
    scratch.run(&format!("{run} --full-report=claim.json")).exits(0);
    scratch.remove("conformance/b.json");
    let by_config = "check conformance --config checks/conformkit.toml";
    for command in [
        "check checks",
        "list checks",
        &run,
        "verify claim.json checks",
        "pack checks --out s.zip",
        by_config,
    ] {
        scratch.run(command).exits(3).says(&["b.json is listed, and is missing"]);
    }
    scratch
        .run("generate checks")
        .exits(0)
        .says(&["no longer in the manifest: b.json, with its 1 case"]);
    scratch.run("check checks").exits(0);
    scratch
        .remove("checks/generated/manifest.json")
        .run("check checks")
        .exits(3)
        .says(&["no manifest"]);
}

#[test]
fn a_suite_that_is_described_from_outside_has_its_manifest_here() {
    let scratch = Scratch::new();
    scratch.write(
        "my.toml",
        "[[fixtures]]\nkind = 'k'\nfiles = ['*.json']\ninput = ['/a']\naccepts = '@'",
    );
    scratch.write("spec/a.json", r#"{"a": 1}"#).write("spec/b.json", r#"{"a": 2}"#);
    scratch.run("generate spec --config my.toml").exits(0);
    assert!(!scratch.path("spec/generated").exists());
    scratch
        .remove("spec/b.json")
        .run("check spec --config my.toml")
        .exits(3)
        .says(&["b.json is listed"]);
}

#[test]
fn a_submodule_is_someone_elses() {
    let scratch = Scratch::with_sums();
    scratch.write(".git/HEAD", "").write("Cargo.toml", "").run("generate").exits(0);
    scratch
        .write("conformance/.git", "gitdir: ../.git/modules/conformance")
        .remove("conformance/large.json");
    scratch.run("generate").exits(3).says(&["someone else's"]);
}

#[test]
fn an_implementer_leaves_the_suite_alone() {
    for (has_manifest, is_submodule) in [(true, false), (false, false), (true, true)] {
        let scratch = Scratch::with_sums();
        if is_submodule {
            scratch
                .write("conformance/conformkit.toml", "name = 'theirs'")
                .write("conformance/.git", "");
        }
        if has_manifest {
            scratch.run("generate --out theirs").exits(0);
        }
        let before = suite_files(&scratch);
        with_test_crate(&scratch);
        scratch.run("generate checks").exits(0);
        assert_eq!(suite_files(&scratch), before);

        scratch.remove("conformance/large.json");
        let before = suite_files(&scratch);
        scratch.run("check checks").exits(3).says(&["large.json is listed"]);
        scratch
            .run("generate checks")
            .exits(if has_manifest { 3 } else { 0 })
            .says(&["large.json"]);
        assert_eq!(suite_files(&scratch), before);
    }
}

#[test]
fn no_schema_is_inferred_into_a_suite_of_someone_else() {
    let scratch = Scratch::with_sums();
    scratch.remove("conformance/schema/sum-fixture.schema.json");
    let before = suite_files(&scratch);
    with_test_crate(&scratch);
    scratch.run("infer checks").exits(2).says(&["someone else's"]);
    assert_eq!(suite_files(&scratch), before);
}

#[test]
fn an_owner_is_told_what_leaves_the_manifest() {
    let scratch = Scratch::with_sums();
    scratch.write("conformance/more.json", sums(&[("x", 1, 1, 2), ("y", 1, 2, 3), ("z", 1, 3, 4)]));
    scratch.run("generate").exits(0).lacks("no longer");
    scratch
        .write("conformance/more.json", sums(&[("x", 1, 1, 2)]))
        .remove("conformance/large.json");
    scratch
        .run("generate")
        .exits(0)
        .says(&["manifest: large.json, with its", "manifest: 2 cases of the 3 in more.json"]);
}

#[test]
fn a_config_that_describes_a_suite_from_outside_may_have_the_usual_name() {
    let scratch = Scratch::with_sums();
    scratch.write("mine/conformkit.toml", "name = 'sums'");
    for check in ["", "--check"] {
        let arguments = format!("generate ../conformance --config conformkit.toml {check}");
        Ran::of(scratch.command(&arguments).current_dir(scratch.path("mine"))).exits(0);
    }
    assert!(scratch.path("mine/generated/conformkit.lock").exists());
}

#[test]
fn no_suite_takes_over_the_folder_of_another() {
    let scratch = Scratch::new();
    scratch.run("init one").exits(0);
    scratch.run("init two").exits(0);
    scratch.run("generate one --python package").exits(0);
    for options in ["--python one/generated", "--out one/generated", "--python package"] {
        scratch
            .run(&format!("generate two {options}"))
            .exits(2)
            .says(&["CK-2007", "another suite"]);
    }
    scratch.write("three/a.json", r#"[{"input": 1, "expected": 1}]"#).run("init three").exits(0);
    scratch.remove("package/.conformkit-suite").run("generate three --python package").exits(2);
    scratch.run("generate one --python package").exits(0);
    std::fs::rename(scratch.path("one"), scratch.path("moved")).unwrap();
    scratch.run("generate moved --python package").exits(0);
    scratch
        .remove("package/.conformkit-suite")
        .run("generate moved --python package --check")
        .exits(0);
}
