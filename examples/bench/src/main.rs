//! Measures conformkit beside a baseline, in one run. Start it with `examples/bench/run [ROW...]`.

mod building;
mod exploring;
mod formats;
mod growth;
mod large;
mod loading;
mod measure;
mod running;
mod types;

use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Bench {
    checkout: PathBuf,
    suites: PathBuf,
    scratch: tempfile::TempDir,
}

impl Bench {
    /// A program that was built beside this one.
    fn program(&self, name: &str) -> PathBuf {
        std::env::current_exe().unwrap().with_file_name(name)
    }

    fn conformkit(&self, command: &str, suite: &Path) -> Command {
        let mut conformkit = Command::new(self.program("conformkit"));
        conformkit.arg(command).arg(suite);
        conformkit
    }

    fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.scratch.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }
}

type Row = fn(&Bench);

const ROWS: [(&str, Row); 15] = [
    ("python", running::python),
    ("one-shot", running::one_shot),
    ("large", large::large),
    ("commands", large::commands),
    ("formats", large::formats),
    ("huge", large::huge),
    ("explore", exploring::explore),
    ("growth", growth::growth),
    ("helpers", loading::helpers),
    ("types", types::running),
    ("weight", types::weight),
    ("compile", types::compiling),
    ("typed", building::typed_tests),
    ("edit", building::edited_fixture),
    ("cold", building::cold_build),
];

fn main() {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    if asked.first().is_some_and(|first| first == "peak") {
        return measure::print_peak_kilobytes(&asked[1..]);
    }
    assert!(
        asked.iter().all(|name| ROWS.iter().any(|(known, _)| known == name)),
        "the rows are {:?}",
        ROWS.map(|(name, _)| name)
    );
    let bench = Bench {
        checkout: Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap(),
        suites: std::env::var_os("CONFORMKIT_SUITES").expect("set CONFORMKIT_SUITES").into(),
        scratch: tempfile::Builder::new()
            .prefix("bench-")
            .disable_cleanup(std::env::var_os("BENCH_KEEP").is_some())
            .tempdir()
            .unwrap(),
    };
    measure::heading();
    ROWS.iter()
        .filter(|(name, _)| asked.is_empty() || asked.iter().any(|asked| asked == name))
        .for_each(|(_, row)| row(&bench));
}
