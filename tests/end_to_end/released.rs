//! What users of a release have stored must still open, build and pass.

use conformkit_suite::config::{Config, Description};

use crate::support::{CHECKOUT, Ran, Scratch, adapter};

fn user_of(version: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy_from(&format!("tests/released/{version}"));
    scratch
}

#[test]
fn a_crate_of_0_1_0_builds_and_passes_unchanged() {
    let user = user_of("0.1.0");
    user.run("check").exits(0);
    let checkout = CHECKOUT.replace('\\', "/");
    user.write("Cargo.toml", user.read("Cargo.toml").replace("../conformkit", &checkout));
    Ran::of(&mut user.cargo("test --test conformance"))
        .exits(0)
        .says(&["3 passed"])
        .lacks("warning");
    // The types have gained methods, which is no drift.
    user.run("generate").exits(0).lacks("changed").lacks("manifest.json");
}

#[test]
fn the_reports_zip_and_baseline_of_0_1_0_still_hold() {
    let user = user_of("0.1.0");
    for report in ["claim.json", "inexact.json"] {
        for suite in ["conformance", "divide-0.1.0.zip"] {
            user.run(&format!("verify {report} {suite}")).exits(0);
        }
    }
    user.run("report claim.json inexact.json --html m.html --junit j.xml --markdown m.md").exits(0);
    user.run("pack --since divide-0.1.0.zip").exits(0).says(&["No case was added"]);
    let wrong = adapter(r#"answer '"output": 3.5'"#);
    user.run(&format!("run {wrong} --baseline known.toml --grep rounds"))
        .exits(0)
        .says(&["1 xfailed"]);
    let before = user.read("known.toml");
    user.run(&format!("run {wrong} --baseline known.toml --grep rounds --update-baseline"))
        .exits(0);
    assert_eq!(user.read("known.toml"), before.replace("version = 1", "version = 2"));
}

#[test]
fn a_test_crate_of_0_2_0_builds_and_passes_unchanged() {
    let user = user_of("99a26e5");
    user.run("check").exits(0);
    let checkout = CHECKOUT.replace('\\', "/");
    let manifest = user.read("conformance/Cargo.toml").replace("../../conformkit", &checkout);
    user.write("conformance/Cargo.toml", manifest);
    Ran::of(&mut user.cargo("test -p calculator-conformance"))
        .exits(0)
        .says(&["2 passed"])
        .lacks("warning");
    user.run("generate").exits(0).lacks("changed").lacks("manifest.json");
}

#[test]
fn the_report_zip_and_baseline_of_0_2_0_still_hold() {
    let user = user_of("99a26e5");
    for suite in ["conformance", "divide-1.0.0.zip"] {
        user.run(&format!("verify claim.json {suite}")).exits(0);
    }
    user.run("report claim.json --html m.html --junit j.xml --markdown m.md").exits(0);
    user.run("pack --since divide-1.0.0.zip").exits(0).says(&["No case was added"]);
    let run =
        format!("run {} --baseline conformance/known.toml", adapter(r#"answer '"output": -3'"#));
    user.run(&format!("{run} --grep negative --grep open"))
        .exits(0)
        .says(&["1 xfailed", "1 recorded"]);
}

#[test]
fn a_copy_of_a_preset_of_0_2_0_is_still_that_preset() {
    let scratch = Scratch::new();
    scratch.copy_from("tests/released/0.2.0-presets");
    scratch.write("bdd/grammar.yaml", "steps: []");
    for file in scratch.files().iter().filter(|file| file.ends_with(".toml")) {
        let config =
            Config::read(&scratch.path(""), &Description::File(scratch.path(file))).unwrap();
        assert_eq!(config.preset.as_deref(), file.strip_suffix(".toml"));
    }

    let spec = r#"{"overview": "prose", "tests": [{"template": "", "data": {}, "expected": ""}]}"#;
    scratch.write("suite/specs/a.json", spec).run("check suite --config mustache.toml").exits(0);
    scratch.edit("mustache.toml", "repeated_names = true", "");
    scratch.run("check suite --config mustache.toml").exits(3).says(&["/overview"]);
}

#[test]
fn a_report_of_format_1_0_is_verified_by_its_own_rule_on_tiers() {
    let scratch = Scratch::new();
    let table = "[[fixtures]]\nkind = \"k\"\nfiles = [\"a.json\"]\ncases = \"$[*]\"\ninput = [\"/a\"]\nskip = \"@.a == 2\"\ncheck = [{ want = \"/x\" }]";
    scratch.write("conformance/conformkit.toml", table);
    scratch.write("conformance/a.json", r#"[{"a": 1, "x": 1}, {"a": 2, "x": 1}]"#);
    scratch
        .run(&format!("run {} --full-report=r.json", adapter("")))
        .exits(0)
        .says(&["1/1  reached"]);
    scratch.run("verify r.json conformance").exits(0);
    let mut report = scratch.json("r.json");
    report["reportFormat"] = "1.0".into();
    scratch.write("r.json", report.to_string()).run("verify r.json conformance").exits(1);
    (report["tiers"][0]["cases"], report["tiers"][0]["reached"]) = (2.into(), false.into());
    scratch.write("r.json", report.to_string()).run("verify r.json conformance").exits(0);
}
