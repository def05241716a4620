//! The rows about a large suite.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::Bench;
use crate::formats::FORMATS;
use crate::measure::{fact, medians, must, peak_megabytes, quietly, row};

const CASES_PER_FILE: usize = 700;

/// The JSONPath cases, repeated, with their schema and a manifest.
struct Repeated {
    folder: PathBuf,
    answers: PathBuf,
    /// Those of one file.
    cases: Vec<Value>,
}

impl Repeated {
    fn new(bench: &Bench, files: usize) -> Self {
        let source = bench.suites.join("jsonpath");
        let name = format!("repeated-{files}");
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
        Self {
            folder,
            answers: bench.write("answers.tsv", answers),
            cases: all["tests"].as_array().unwrap().clone(),
        }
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
    let [mut run, mut check] = suite.commands(bench);
    let mut real = suite.run(bench, &format!("{:?}", bench.program("jsonpath-example")));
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
        Some(3.0),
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

/// One case of the 140,000, and each command that reads them all.
pub fn commands(bench: &Bench) {
    let suite = Repeated::new(bench, 200);
    let [mut run, _] = suite.commands(bench);
    let on_suite = |command: &str, options: &[&str]| {
        let mut command = bench.conformkit(command, &suite.folder);
        command.args(options).current_dir(bench.scratch.path());
        command
    };
    let replay = format!("{:?} {:?}", bench.program("replay"), suite.answers);
    let id = format!("tests/7.json::{}", suite.cases[0]["name"].as_str().unwrap());
    let mut verify = bench.conformkit("verify", &suite.folder.with_extension("json"));
    verify.arg(&suite.folder);
    let others = [
        (
            "`run --id`, one of the 140,000 cases",
            on_suite("run", &["--impl", &replay, "--id", &id]),
            Some(0.1),
        ),
        (
            "`run --junit --html --markdown`",
            on_suite(
                "run",
                &["--impl", &replay, "--junit=r.xml", "--html=r.html", "--markdown=r.md"],
            ),
            None,
        ),
        ("`list`", on_suite("list", &[]), None),
        ("`generate`", on_suite("generate", &[]), None),
        ("`generate --gallery`", on_suite("generate", &["--gallery=g.html"]), None),
        ("`pack`", on_suite("pack", &["--out=s.zip"]), None),
        ("`verify`", verify, None),
    ];
    for (name, mut other, target) in others {
        let [run, other] =
            medians(3, [&mut || quietly(&mut run, &[0]), &mut || quietly(&mut other, &[0])]);
        row((name, other), ("`run` on all of them", run), target);
    }
}

/// The same cases in each other format.
pub fn formats(bench: &Bench) {
    let json = Repeated::new(bench, 1);
    for format in FORMATS {
        let text = (format.write)(&json.cases);
        let extension = format.extension;
        let files: Vec<_> = (0..200)
            .map(|number| bench.write(&format!("{extension}/tests/{number}.{extension}"), &text))
            .collect();
        let config = bench.write(&format!("{extension}/conformkit.toml"), format.config());
        let folder = config.parent().unwrap().to_owned();
        must(&mut bench.conformkit("infer", &folder));
        let suite = Repeated { folder, answers: json.answers.clone(), cases: Vec::new() };
        let [mut run, _] = suite.commands(bench);
        let mut parse = || {
            files.iter().for_each(|file| (format.parse)(&std::fs::read_to_string(file).unwrap()))
        };
        let [run, parse] = medians(5, [&mut || quietly(&mut run, &[0]), &mut parse]);
        row(
            (&format!("`run`, the 140,000 cases as {}", format.name), run),
            (&format!("one parse by {}", format.library), parse),
            Some(3.0),
        );
    }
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
