//! `explore` beside `run`, which puts the very same requests to the slower adapter.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::Bench;
use crate::measure::{medians, quietly, row};

const CASES_PER_FILE: usize = 1000;
/// One search may meet inputs on which an implementation is very slow, and another may not.
const SEEDS: usize = 5;
const JOBS: [&str; 2] = ["-j1", "-j2"];

struct Search<'a> {
    name: &'a str,
    /// The suite, and the options that describe it.
    suite: (PathBuf, &'a [&'a str]),
    tries: usize,
    slower: String,
    faster: Option<PathBuf>,
}

impl Search<'_> {
    fn command(&self, bench: &Bench, slower: &str, jobs: &str, seed: usize) -> Command {
        let mut explore = bench.conformkit("explore", &self.suite.0);
        explore.args(self.suite.1).args([jobs, "--impl", slower]);
        explore.args([format!("--tries={}", self.tries), format!("--seed={seed}")]);
        if let Some(faster) = &self.faster {
            explore.arg("--impl").arg(faster);
        }
        explore
    }

    /// Each request that the slower adapter gets, with its reply.
    fn exchanges(&self, bench: &Bench, seed: usize) -> Vec<(Value, Value)> {
        let logs = tempfile::tempdir().unwrap();
        let log = logs.path().display();
        let logging = format!("tee '{log}/'$$.in | {} | tee '{log}/'$$.out", self.slower);
        quietly(&mut self.command(bench, &logging, "-j1", seed), &[0, 1]);
        let lines = |path: PathBuf| -> Vec<Option<Value>> {
            let text = std::fs::read_to_string(path).unwrap();
            let replies = text.lines().filter(|line| !line.starts_with("{\"hello\""));
            replies.map(|line| serde_json::from_str(line).ok()).collect()
        };
        let files = logs.path().read_dir().unwrap().map(|file| file.unwrap().path());
        let requests =
            files.filter(|path| path.extension().is_some_and(|extension| extension == "in"));
        let pairs = requests.flat_map(|path| {
            lines(path.clone()).into_iter().zip(lines(path.with_extension("out")))
        });
        pairs.filter_map(|(request, reply)| request.zip(reply)).collect()
    }

    /// A suite with a case for each of those, and how many that are.
    fn as_a_suite(&self, bench: &Bench, seed: usize) -> (PathBuf, usize) {
        let mut kinds = BTreeMap::<String, (BTreeSet<String>, Vec<Value>)>::new();
        let exchanges = self.exchanges(bench, seed);
        for (number, (request, reply)) in exchanges.iter().enumerate() {
            let (fields, cases) =
                kinds.entry(request["kind"].as_str().unwrap().to_owned()).or_default();
            let mut case = request["input"].clone();
            fields.extend(case.as_object().unwrap().keys().map(|name| format!("/{name}")));
            case["name"] = number.into();
            match reply.get("output") {
                Some(output) => case["wanted"] = output.clone(),
                None => case["rejected"] = true.into(),
            }
            cases.push(case);
        }
        let folder = format!("{}-{seed}", self.name.replace(' ', "-"));
        let mut config = String::new();
        config +=
            "[shared]\ncases = '$[*]'\nfails = '@.rejected'\ncheck = [{ want = '/wanted' }]\n";
        for (kind, (fields, cases)) in kinds {
            config += &format!(
                "[[fixtures]]\nkind = '{kind}'\nfiles = ['{kind}/*.json']\ninput = {}\n",
                json!(fields)
            );
            for (number, cases) in cases.chunks(CASES_PER_FILE).enumerate() {
                bench.write(&format!("{folder}/{kind}/{number}.json"), json!(cases).to_string());
            }
        }
        let config = bench.write(&format!("{folder}/conformkit.toml"), config);
        (config.parent().unwrap().to_owned(), exchanges.len())
    }

    fn measure(&self, bench: &Bench) {
        let mut requests = 0;
        let mut means = [[0.0; 2]; JOBS.len()];
        for seed in 1..=SEEDS {
            let (suite, count) = self.as_a_suite(bench, seed);
            requests += count;
            for (jobs, [explore_mean, run_mean]) in JOBS.into_iter().zip(&mut means) {
                let mut explore = self.command(bench, &self.slower, jobs, seed);
                let mut run = bench.conformkit("run", &suite);
                run.args([jobs, "--impl", &self.slower]);
                let [explore, run] = medians(
                    1,
                    [&mut || quietly(&mut explore, &[0, 1]), &mut || quietly(&mut run, &[0, 1])],
                );
                *explore_mean += explore / SEEDS as f64;
                *run_mean += run / SEEDS as f64;
            }
        }
        for (jobs, [explore, run]) in JOBS.into_iter().zip(means) {
            row(
                (&format!("`explore {jobs}`, {}, {} tries", self.name, self.tries), explore),
                (&format!("`run {jobs}` on its {} requests", requests / SEEDS), run),
                Some(2.0),
            );
        }
    }
}

pub fn explore(bench: &Bench) {
    let node = |script: &str| format!("node {:?}", bench.checkout.join(script));
    let jsonpath = |name, faster| Search {
        name,
        suite: (bench.suites.join("jsonpath"), &["--preset", "jsonpath"]),
        tries: 50_000,
        slower: node("examples/adapters/json-p3.mjs"),
        faster,
    };
    let handlebars = Search {
        name: "handlebars.js and the handlebars crate",
        suite: (bench.checkout.join("examples/templates/conformance"), &[]),
        tries: 20_000,
        slower: node("examples/templates/adapter.mjs"),
        faster: Some(bench.program("templates-example")),
    };
    jsonpath("json-p3 alone", None).measure(bench);
    jsonpath("json-p3 and serde_json_path", Some(bench.program("jsonpath-example"))).measure(bench);
    handlebars.measure(bench);
}
