//! The rows about `run` and `check`.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::Bench;
use crate::measure::{fact, medians, must, peak_megabytes, quietly, row};

const CASES_PER_FILE: usize = 700;

pub fn python(bench: &Bench) {
    let (suite, adapters) =
        (bench.suites.join("json-schema"), bench.checkout.join("examples/adapters"));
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
        Some(1.5),
    );
    row(("Bowtie, on all but two of those files", bowtie), ("the same loop", bare), None);
}

pub fn one_shot(bench: &Bench) {
    const CASES: usize = 4000;
    let cases = Value::from_iter(
        (0..CASES).map(|number| json!({"name": number, "bad": true, "number": number})),
    );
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
        Some(1.25),
    );
}

/// The JSONPath cases, repeated, with their schema and a manifest.
struct Repeated {
    folder: PathBuf,
    answers: PathBuf,
}

impl Repeated {
    fn new(bench: &Bench, files: usize) -> Self {
        let (source, name) = (bench.suites.join("jsonpath"), format!("repeated-{files}"));
        let mut all: Value =
            serde_json::from_slice(&std::fs::read(source.join("cts.json")).unwrap()).unwrap();
        let cases = all["tests"].as_array_mut().unwrap();
        cases.truncate(CASES_PER_FILE);
        let answer = |case: &Value| {
            let [values, paths] = ["result", "result_paths"]
                .map(|name| case.get(name).unwrap_or(&case[name.replace("result", "results")][0]));
            format!(
                "{{\"selector\":{},\"document\":{}}}\t\"output\":{}\n",
                case["selector"],
                case["document"],
                json!({"values": values, "paths": paths})
            )
        };
        // These two are escaped on the wire.
        let answers = cases
            .iter()
            .filter(|case| case.get("document").is_some())
            .map(answer)
            .collect::<String>()
            .replace('\u{2028}', "\\u2028")
            .replace('\u{2029}', "\\u2029");
        let text = serde_json::to_string_pretty(&all).unwrap();
        (0..files)
            .for_each(|number| drop(bench.write(&format!("{name}/tests/{number}.json"), &text)));
        bench.write(
            &format!("{name}/cts.schema.json"),
            std::fs::read(source.join("cts.schema.json")).unwrap(),
        );
        let preset = must(Command::new(bench.program("conformkit")).args(["preset", "jsonpath"]));
        let folder =
            bench.write(&format!("{name}/conformkit.toml"), preset).parent().unwrap().to_owned();
        must(&mut bench.conformkit("generate", &folder));
        Self { folder, answers: bench.write("answers.tsv", answers) }
    }

    fn run(&self, bench: &Bench, adapter: &str) -> Command {
        let mut run = bench.conformkit("run", &self.folder);
        run.args(["--impl", adapter])
            .arg(format!("--full-report={}", self.folder.with_extension("json").display()));
        run
    }

    /// `run` with the adapter that looks its answers up, and `check`.
    fn commands(&self, bench: &Bench) -> [Command; 2] {
        [
            self.run(bench, &format!("{:?} {:?}", bench.program("replay"), self.answers)),
            bench.conformkit("check", &self.folder),
        ]
    }
}

fn parse_all(folder: &Path) {
    for file in folder.read_dir().unwrap() {
        std::hint::black_box(
            serde_json::from_str::<Value>(&std::fs::read_to_string(file.unwrap().path()).unwrap())
                .unwrap(),
        );
    }
}

pub fn large(bench: &Bench) {
    let suite = Repeated::new(bench, 200);
    let ([mut run, mut check], mut real) = (
        suite.commands(bench),
        suite.run(bench, &format!("{:?}", bench.program("jsonpath-example"))),
    );
    let works: [&mut dyn FnMut(); 4] = [
        &mut || quietly(&mut run, &[0]),
        &mut || quietly(&mut check, &[0]),
        &mut || quietly(&mut real, &[1]),
        &mut || parse_all(&suite.folder.join("tests")),
    ];
    let [run, check, real, parse] = medians(7, works);
    row(
        ("`run`, compiled persistent adapter, 140,000 cases, report written", run),
        ("parsing the files to `serde_json::Value` on one thread", parse),
        Some(4.0),
    );
    row(
        ("the same with serde_json_path doing the real work", real),
        ("the same parse", parse),
        None,
    );
    row(
        ("`check`, same suite, schemas and manifest included", check),
        ("the same parse", parse),
        Some(2.0),
    );
}

pub fn huge(bench: &Bench) {
    let [large, huge] = [200, 2000].map(|files| Repeated::new(bench, files).commands(bench));
    for ((mut large, mut huge), name) in large.into_iter().zip(huge).zip(["`run`", "`check`"]) {
        let [large_time, huge_time] =
            medians(5, [&mut || quietly(&mut large, &[0]), &mut || quietly(&mut huge, &[0])]);
        row(
            (&format!("{name}, 1,400,000 cases"), huge_time),
            ("itself on 140,000", large_time),
            Some(11.0),
        );
        let peak = peak_megabytes(&huge);
        fact(
            &format!("{name}, 1,400,000 cases, peak memory"),
            &format!("{peak:.0} MB"),
            "under 500 MB",
            peak < 500.0,
        );
    }
}
