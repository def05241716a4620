//! The rows about a user's `cargo test`.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Bench;
use crate::measure::{fact, medians, must, quietly, row};

pub fn cargo(folder: &Path, arguments: &str) -> Command {
    let mut cargo = Command::new("cargo");
    cargo.args(arguments.split(' ')).current_dir(folder);
    cargo
}

/// The program of one of the benchmark's own tests. `optimised` are built with `opt-level = 2`.
fn test_program(bench: &Bench, name: &str, optimised: &[&str]) -> Command {
    let arguments = format!("test --no-run --test {name} --message-format json");
    let mut cargo = cargo(&bench.checkout.join("examples/bench"), &arguments);
    for package in optimised {
        cargo.arg("--config").arg(format!("profile.dev.package.{package}.opt-level=2"));
    }
    let built = must(&mut cargo);
    let messages =
        built.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let mut own = messages.filter(|message| message["target"]["name"] == name);
    Command::new(own.find_map(|message| message["executable"].as_str().map(str::to_owned)).unwrap())
}

pub fn typed_tests(bench: &Bench) {
    let mut generated = test_program(bench, "generated", &[]);
    let own_crates = ["conformkit-exact", "conformkit-harness", "conformkit-suite"];
    let mut optimised = test_program(bench, "generated", &own_crates);
    let mut datatest = test_program(bench, "datatest", &[]);
    // The liquid crate fails some cases, and some of those by chance.
    let [generated, optimised, datatest] = medians(
        15,
        [
            &mut || quietly(&mut generated, &[0, 101]),
            &mut || quietly(&mut optimised, &[0, 101]),
            &mut || quietly(&mut datatest, &[101]),
        ],
    );
    let baseline = ("datatest-stable with handwritten structs", datatest);
    row(("generated tests on golden-liquid", generated), baseline, Some(1.2));
    row(("the same, with three of conformkit's crates optimised", optimised), baseline, Some(1.2));
}

/// A test crate, with the liquid crate under test, on a copy of golden-liquid.
fn liquid_test_crate(bench: &Bench) -> PathBuf {
    let suite = bench.scratch.path().join("liquid");
    let folder = bench.scratch.path().join("checks");
    must(
        Command::new("cp")
            .args(["-RL", "--no-preserve=mode"])
            .arg(bench.suites.join("liquid"))
            .arg(&suite),
    );
    must(bench.conformkit("init", &suite).arg("--test-crate").arg(&folder));
    for (from, to) in [
        ("Cargo.lock", "Cargo.lock"),
        ("bench/timed/generated.rs", "tests/conformance.rs"),
        ("bench/timed/render.rs", "tests/render/mod.rs"),
        ("liquid/conformkit-baseline.toml", "conformkit-baseline.toml"),
    ] {
        let text = std::fs::read(bench.checkout.join("examples").join(from)).unwrap();
        bench.write(&format!("checks/{to}"), text);
    }
    must(&mut cargo(&folder, "add --offline --dev liquid@=0.26.11 serde"));
    folder
}

pub fn edited_fixture(bench: &Bench) {
    let folder = liquid_test_crate(bench);
    let test_after = |edited: Option<&str>| {
        if let Some(path) = edited {
            let text = std::fs::read_to_string(bench.scratch.path().join(path)).unwrap();
            bench.write(path, text + "\n");
        }
        quietly(&mut cargo(&folder, "test --offline"), &[0, 101]);
    };
    must(&mut cargo(&folder, "test --offline --no-run"));
    let [unchanged, relinked, edited] = medians(
        9,
        [
            &mut || test_after(None),
            &mut || test_after(Some("checks/tests/conformance.rs")),
            &mut || test_after(Some("liquid/tests/filters/abs.json")),
        ],
    );
    let relink = relinked - unchanged;
    row(
        (
            &format!(
                "`cargo test` after a fixture is edited, less the test crate's relink of {relink:.2} s"
            ),
            edited - relink,
        ),
        ("with nothing changed", unchanged),
        Some(1.5),
    );
}

pub fn cold_build(bench: &Bench) {
    let [suite, user] = ["demo", "user"].map(|name| bench.scratch.path().join(name));
    must(bench.conformkit("init", &suite).arg("--test-crate").arg(&user));
    let dependencies = "typify = \"=0.8.0\"\njsonschema = { version = \"0.68\", default-features = false }\nserde = { version = \"1\", features = [\"derive\"] }";
    bench.write("bare/src/lib.rs", "");
    let bare = bench.write(
        "bare/Cargo.toml",
        format!("[package]\nname = \"bare\"\nedition = \"2024\"\n[dependencies]\n{dependencies}"),
    );
    let bare = bare.with_file_name("");
    let test = |folder: &Path, options: &str| {
        must(
            cargo(folder, &format!("test --offline --no-run{options}"))
                .env("CARGO_TARGET_DIR", folder.join("target")),
        )
    };
    let cold = |folder: &Path| {
        std::fs::remove_dir_all(folder.join("target")).unwrap_or_default();
        test(folder, "")
    };
    for folder in [&user, &bare] {
        std::fs::copy(bench.checkout.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        must(&mut cargo(folder, "fetch"));
    }
    let mut printed = String::new();
    let [with, without] = medians(1, [&mut || printed = cold(&user), &mut || drop(cold(&bare))]);
    row(
        ("a user's cold `cargo test`", with),
        ("a crate with only typify, jsonschema and serde", without),
        Some(1.4),
    );
    let crates = printed.lines().filter(|line| line.trim_start().starts_with("Compiling ")).count();
    fact("crates compiled in that build", &crates.to_string(), "under 115", crates < 115);
    let compiled = ["clap", "ctrlc", "indicatif", "process-wrap", "quick-junit", "zip"]
        .iter()
        .filter(|name| printed.contains(&format!("Compiling {name} ")))
        .count();
    fact("CLI dependencies compiled in that build", &compiled.to_string(), "none", compiled == 0);
    let is_fresh = test(&user, " -v").contains("Fresh suite-user");
    fact(
        "a user's build with nothing changed",
        if is_fresh { "fresh" } else { "rebuilt" },
        "`build.rs` does not rerun",
        is_fresh,
    );
}
