//! The rows about what `run` adds to an adapter's own time.

use std::process::Command;

use serde_json::{Value, json};

use crate::Bench;
use crate::measure::{medians, must, quietly, row};

pub fn python(bench: &Bench) {
    let suite = bench.suites.join("json-schema");
    let adapters = bench.checkout.join("examples/adapters");
    let mut run = bench.conformkit("run", &suite);
    run.args(["--preset", "json-schema", "--tier", "draft2020-12", "-j1", "--impl"]);
    run.arg(format!("python3 {:?}", adapters.join("python_jsonschema.py")));
    let mut bare = Command::new("python3");
    bare.arg(adapters.join("bare_loop.py")).arg(&suite);
    let mut bowtie = Command::new("bowtie");
    bowtie
        .args(["suite", "-i", "direct:python-jsonschema"])
        .arg(bench.scratch.path().join("tests/draft2020-12"));
    // Bowtie stops at the first pattern that Python cannot compile, so it is spared two files.
    must(
        Command::new("cp")
            .args(["-r", "--no-preserve=mode"])
            .args([suite.join("tests"), suite.join("remotes")])
            .arg(bench.scratch.path()),
    );
    for file in ["pattern", "patternProperties"] {
        std::fs::remove_file(bench.scratch.path().join(format!("tests/draft2020-12/{file}.json")))
            .unwrap();
    }
    let [run, bare, bowtie] = medians(
        7,
        [&mut || quietly(&mut run, &[1]), &mut || quietly(&mut bare, &[0]), &mut || {
            quietly(&mut bowtie, &[0, 65])
        }],
    );
    row(
        ("`run -j 1`, Python jsonschema adapter, 1,299 cases", run),
        ("a bare Python loop", bare),
        Some(1.15),
    );
    row(("Bowtie, on all but two of those files", bowtie), ("the same loop", bare), None);
}

pub fn one_shot(bench: &Bench) {
    const CASES: usize = 4000;
    let cases: Value =
        (0..CASES).map(|number| json!({"name": number, "bad": true, "number": number})).collect();
    bench.write("shot/cases.json", cases.to_string());
    let config = "[[fixtures]]\nkind = \"k\"\nfiles = [\"cases.json\"]\ncases = \"$[*]\"\ninput = [\"/number\"]\nfails = \"@.bad\"";
    let mut run =
        bench.conformkit("run", bench.write("shot/conformkit.toml", config).parent().unwrap());
    run.args(["--one-shot", "-j2", "--impl"]).arg(bench.program("replay"));
    let replay = bench.program("replay");
    let spawn_half = || (0..CASES / 2).for_each(|_| quietly(&mut Command::new(&replay), &[0]));
    let mut bare =
        || std::thread::scope(|scope| drop((scope.spawn(spawn_half), scope.spawn(spawn_half))));
    let [run, bare] = medians(7, [&mut || quietly(&mut run, &[0]), &mut bare]);
    row(
        ("`run --one-shot -j 2`, trivial compiled adapter, 4,000 cases", run),
        ("bare spawn and wait on two threads", bare),
        Some(1.11),
    );
}
