//! `explore` beside `run`, on as many inputs as that has cases.

use crate::Bench;
use crate::measure::{medians, quietly, row};
use crate::running::Repeated;

const FILES: usize = 100;
const TRIES: &str = "70000";

pub fn explore(bench: &Bench) {
    let slower = format!("node {:?}", bench.checkout.join("examples/adapters/json-p3.mjs"));
    let mut run = bench.conformkit("run", &Repeated::new(bench, FILES).folder);
    run.args(["--impl", &slower]);
    let [mut alone, mut both] =
        [(); 2].map(|()| bench.conformkit("explore", &bench.suites.join("jsonpath")));
    for command in [&mut alone, &mut both] {
        command.args(["--preset", "jsonpath", "--tries", TRIES, "--impl", &slower]);
    }
    both.arg("--impl").arg(bench.program("jsonpath-example"));
    let works: [&mut dyn FnMut(); 3] =
        [&mut || quietly(&mut run, &[0]), &mut || quietly(&mut alone, &[0, 1]), &mut || {
            quietly(&mut both, &[1])
        }];
    let [run, alone, both] = medians(5, works);
    let baseline = ("`run`, json-p3, 70,000 cases", run);
    row(("`explore`, json-p3 alone, 70,000 tries", alone), baseline, Some(2.0));
    row(("the same beside serde_json_path, with the shrinking", both), baseline, Some(2.0));
}
