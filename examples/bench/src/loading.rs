//! The row on loaders and judges: one that stays running, against one that is started each time.

use crate::Bench;
use crate::measure::{medians, quietly, row};

const FILES: usize = 300;
const LOADER: &str = r#"import json, sys

def document(path):
    return {"x": open(path).read(), "w": 1}

if sys.argv[1:]:
    print(json.dumps(document(sys.argv[1])))
else:
    for path in (json.loads(line)["path"] for line in sys.stdin):
        print(json.dumps({"path": path, "document": document(path)}), flush=True)
"#;

const CASES: usize = 313;
const JUDGE: &str = r#"import json, sys

while line := sys.stdin.readline():
    case = json.loads(line)
    print(json.dumps({"ask": case["input"]}), flush=True)
    holds = json.loads(sys.stdin.readline())["output"] == case["input"]
    print(json.dumps({"id": case["id"], "verdict": "passed" if holds else "failed"}), flush=True)
"#;
const ADAPTER: &str = r#"import json, sys

for request in map(json.loads, sys.stdin):
    print(json.dumps({"seq": request["seq"], "output": request["input"]}), flush=True)
"#;

pub fn helpers(bench: &Bench) {
    loader(bench);
    judge(bench);
}

fn loader(bench: &Bench) {
    let [mut persistent, mut plain] = [true, false].map(|is_persistent| {
        let folder = format!("loader-{is_persistent}");
        for number in 0..FILES {
            bench.write(&format!("{folder}/{number}.txt"), number.to_string());
        }
        bench.write(&format!("{folder}/load.py"), LOADER);
        let config = format!(
            "[[fixtures]]\nkind = 'k'\nfiles = ['*.txt']\nloader = ['python3', 'load.py']\n\
             persistent = {is_persistent}\ninput = ['/x']\ncheck = [{{ want = '/w' }}]"
        );
        let config = bench.write(&format!("{folder}/conformkit.toml"), config);
        let mut list = bench.conformkit("list", config.parent().unwrap());
        move || quietly(&mut list, &[0])
    });
    let [persistent, plain] = medians(3, [&mut persistent, &mut plain]);
    let work = format!("`list`, {FILES} files through a persistent `loader` in Python");
    row((&work, persistent), ("the same, started for each file", plain), None);
}

fn judge(bench: &Bench) {
    let cases: String = (0..CASES).map(|number| format!("{{\"x\": {number}}}\n")).collect();
    let adapter = bench.write("echo.py", ADAPTER);
    let [mut persistent, mut plain] = [true, false].map(|is_persistent| {
        let folder = format!("judge-{is_persistent}");
        bench.write(&format!("{folder}/cases.jsonl"), &cases);
        bench.write(&format!("{folder}/judge.py"), JUDGE);
        let config = format!(
            "[[fixtures]]\nkind = 'k'\nfiles = ['*.jsonl']\njudge = ['python3', 'judge.py']\n\
             persistent = {is_persistent}\ninput = ['/x']"
        );
        let config = bench.write(&format!("{folder}/conformkit.toml"), config);
        let mut run = bench.conformkit("run", config.parent().unwrap());
        run.arg("--impl").arg(format!("python3 {}", adapter.display()));
        move || quietly(&mut run, &[0])
    });
    let [persistent, plain] = medians(3, [&mut persistent, &mut plain]);
    let work = format!("`run`, {CASES} cases through a persistent `judge` in Python");
    row((&work, persistent), ("the same, started for each case", plain), None);
}
