//! The row on loaders: one that serves many files, against one that is started for each.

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

pub fn loader(bench: &Bench) {
    let [mut persistent, mut plain] = ["persistent_loader", "loader"].map(|key| {
        for number in 0..FILES {
            bench.write(&format!("{key}/{number}.txt"), number.to_string());
        }
        bench.write(&format!("{key}/load.py"), LOADER);
        let config = format!(
            "[[fixtures]]\nkind = 'k'\nfiles = ['*.txt']\n{key} = ['python3', 'load.py']\n\
             input = ['/x']\ncheck = [{{ want = '/w' }}]"
        );
        let config = bench.write(&format!("{key}/conformkit.toml"), config);
        let mut list = bench.conformkit("list", config.parent().unwrap());
        move || quietly(&mut list, &[0])
    });
    let [persistent, plain] = medians(3, [&mut persistent, &mut plain]);
    let work = format!("`list`, {FILES} files through a `persistent_loader` in Python");
    row((&work, persistent), ("the same as a `loader`", plain), None);
}
