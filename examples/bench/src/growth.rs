//! The rows that show cost to follow the size of the job: each is timed at one size, and at ten
//! times that.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::Bench;
use crate::measure::{fact, medians, peak_megabytes, quietly, row};

const MOST_FOR_TEN_TIMES: f64 = 12.0;
const TABLE: &str = "[[fixtures]]\nkind = \"k\"\nfiles = [\"*.json\"]\ncases = \"$.tests[*]\"\n";

/// Makes the work for a size, in the folder of that name.
type Work<'a> = &'a dyn Fn(&str, usize) -> Box<dyn FnMut() + 'a>;

fn grows(what: &str, size: usize, work: Work<'_>) {
    let name: String = what.chars().filter(char::is_ascii_alphabetic).collect();
    let [mut small, mut large] = [size, 10 * size].map(|size| work(&format!("{name}{size}"), size));
    let [small, large] = medians(5, [&mut small, &mut large]);
    let what = what.replace("{}", &(10 * size).to_string());
    row((&what, large), ("itself on a tenth", small), Some(MOST_FOR_TEN_TIMES));
}

fn ends_with(status: i32, mut command: Command) -> Box<dyn FnMut()> {
    Box::new(move || quietly(&mut command, &[status]))
}

impl Bench {
    /// `command` on a suite of one file.
    fn on_suite(&self, command: &str, folder: &str, keys: &str, file: &Value) -> Command {
        self.write(&format!("{folder}/a.json"), file.to_string());
        let config = self.write(&format!("{folder}/conformkit.toml"), format!("{TABLE}{keys}"));
        self.conformkit(command, config.parent().unwrap())
    }

    /// `run` with an adapter that rejects every case.
    fn rejecting(&self, folder: &str, keys: &str, file: &Value) -> Command {
        let mut run = self.on_suite("run", folder, keys, file);
        run.arg("--impl").arg(self.program("replay"));
        run
    }
}

fn numbered(count: usize) -> Value {
    (0..count)
        .map(|number| json!({"name": format!("case-{number}"), "x": number, "w": number}))
        .collect()
}

pub fn growth(bench: &Bench) {
    const PLAIN: &str = "input = [\"/x\"]\ncheck = [{ want = \"/w\" }]\n";
    grows("`run`, a set of {} numbers with a tolerance", 10_000, &|folder, size| {
        let numbers = |offset: f64| (0..size).map(move |number| number as f64 + offset);
        let given: Value = numbers(0.5 + 1e-10).rev().collect();
        let answers =
            bench.write(&format!("{folder}.tsv"), format!("{{\"x\":1}}\t\"output\":{given}\n"));
        let keys =
            "input = [\"/x\"]\ncheck = [{ want = \"/w\", compare = \"set\", tolerance = 1e-9 }]";
        let file = json!({"tests": [{"x": 1, "w": numbers(0.5).collect::<Value>()}]});
        let mut run = bench.on_suite("run", folder, keys, &file);
        run.arg("--impl").arg(format!("{:?} {answers:?}", bench.program("replay")));
        ends_with(0, run)
    });
    grows("`list`, {} cases that inherit as many items", 10_000, &|folder, size| {
        let keys =
            "inherit = [\"given\"]\ninput = [\"/x\", \"/given\"]\ncheck = [{ want = \"/w\" }]";
        let file = json!({"given": numbered(size), "tests": numbered(size)});
        ends_with(0, bench.on_suite("list", folder, keys, &file))
    });
    grows("`list`, {} cases in a text with headings", 10_000, &|folder, size| {
        let case = |number| format!("# Part {number}\n\nProse.\n\n> {number}\n{number}\n\n");
        bench.write(&format!("{folder}/a.md"), (0..size).map(case).collect::<String>());
        let config = r"[[fixtures]]
            kind = 'k'
            files = ['a.md']
            format = 'text'
            starts = '^>'
            pattern = '> (?<x>.+)\n(?<w>(?s:.*?))(?=\n\n)'
            context = '^# (?<name>.+)'
            comments = true
            input = ['/x']
            check = [{ want = '/w' }]";
        let config = bench.write(&format!("{folder}/conformkit.toml"), config);
        ends_with(0, bench.conformkit("list", config.parent().unwrap()))
    });
    grows("`check`, one file of {} invalid cases", 10_000, &|folder, size| {
        let schema =
            json!({"properties": {"tests": {"items": {"properties": {"x": {"type": "string"}}}}}});
        bench.write(&format!("{folder}/s/k.json"), schema.to_string());
        let keys = format!("{PLAIN}schema = \"s/k.json\"");
        ends_with(3, bench.on_suite("check", folder, &keys, &json!({"tests": numbered(size)})))
    });
    grows("`run --update-baseline`, dropping {} pins", 10_000, &|folder, size| {
        let pins: String =
            (0..size).map(|number| format!("\"a.json::old-{number}\" = \"1\"\n")).collect();
        let mut run = bench.rejecting(folder, PLAIN, &json!({"tests": numbered(1)}));
        let baseline = format!("{folder}.toml");
        run.arg("--update-baseline").arg("--baseline").arg(bench.write(&baseline, ""));
        Box::new(move || {
            // An update that would leave nothing of the baseline is refused.
            let kept = "[[known]]\nreason = \"r\"\ncases = [\"a.json::case-0\"]\n";
            bench.write(&baseline, format!("{kept}[recorded]\n{pins}"));
            quietly(&mut run, &[0]);
        })
    });
    let render = |folder: &str, size: usize| {
        let report = bench.write(&format!("{folder}.report"), "");
        let mut run = bench.rejecting(folder, PLAIN, &json!({"tests": numbered(size)}));
        quietly(run.arg(format!("--full-report={}", report.display())), &[1]);
        (rendering(bench, &report), report)
    };
    grows("`report`, {} failures as JUnit and HTML", 40_000, &|folder, size| {
        ends_with(0, render(folder, size).0)
    });
    let (command, report) = render("memory", 400_000);
    let peak = peak_megabytes(&command);
    let size = report.metadata().unwrap().len() as f64 / 1e6;
    let found = format!("{peak:.0} MB for {size:.0} MB");
    fact("the same, peak memory", &found, "at most 3x the report", peak <= 3.0 * size);
}

fn rendering(bench: &Bench, report: &Path) -> Command {
    let mut command = bench.conformkit("report", report);
    command.arg("--junit").arg(report.with_extension("xml"));
    command.arg("--html").arg(report.with_extension("html"));
    command
}
