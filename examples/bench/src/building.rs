//! The rows about a user's `cargo test`.

use std::path::Path;
use std::process::Command;

use crate::Bench;
use crate::measure::{fact, medians, must, quietly, row};

pub fn cargo(folder: &Path, arguments: &str) -> Command {
    let mut cargo = Command::new("cargo");
    cargo.args(arguments.split(' ')).current_dir(folder);
    cargo
}

pub fn typed_tests(bench: &Bench) {
    let package = bench.checkout.join("examples/bench");
    let [mut generated, mut datatest] = ["generated", "datatest"].map(|name| {
        let built = must(&mut cargo(
            &package,
            &format!("test --no-run --test {name} --message-format json"),
        ));
        let messages =
            built.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        let mut own = messages.filter(|message| message["target"]["name"] == name);
        Command::new(
            own.find_map(|message| message["executable"].as_str().map(str::to_owned)).unwrap(),
        )
    });
    // The liquid crate fails some cases, and some of those by chance.
    let [generated, datatest] = medians(
        15,
        [&mut || quietly(&mut generated, &[0, 101]), &mut || quietly(&mut datatest, &[101])],
    );
    row(
        ("generated tests on golden-liquid", generated),
        ("datatest-stable with handwritten structs", datatest),
        Some(1.5),
    );
}

pub fn cold_build(bench: &Bench) {
    let suite = bench.scratch.path().join("user");
    must(bench.conformkit("init", &suite).args(["--adapter", "rust"]));
    let dependencies = "typify = \"=0.8.0\"\njsonschema = { version = \"0.68\", default-features = false }\nserde = { version = \"1\", features = [\"derive\"] }";
    bench.write("bare/src/lib.rs", "");
    let bare = bench.write(
        "bare/Cargo.toml",
        format!("[package]\nname = \"bare\"\nedition = \"2024\"\n[dependencies]\n{dependencies}"),
    );
    let [user, bare] = [suite.join("adapter"), bare.with_file_name("")];
    let test = |folder: &Path, options: &str| {
        must(
            cargo(folder, &format!("test --offline{options}"))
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
    let compiled = ["clap", "ctrlc", "indicatif", "process-wrap", "quick-junit", "zip"]
        .iter()
        .filter(|name| printed.contains(&format!("Compiling {name} ")))
        .count();
    fact("CLI dependencies compiled in that build", &compiled.to_string(), "none", compiled == 0);
    let is_fresh = test(&user, " -v").contains("Fresh adapter");
    fact(
        "a user's build with nothing changed",
        if is_fresh { "fresh" } else { "rebuilt" },
        "`build.rs` does not rerun",
        is_fresh,
    );
}
