use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use conformkit_suite::patterns::{self, Reach};

pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
pub const PROGRAM: &str = env!("CARGO_BIN_EXE_conformkit");

/// A schema for envelopes of `{name, a, b, expect}`.
pub const SUM_SCHEMA: &str = r#"{
  "$schema": "https://json-schema.org/draft/2020-12/schema",
  "type": "object",
  "required": ["schema", "version", "cases"],
  "properties": {
    "schema": { "type": "string" },
    "version": { "type": "string" },
    "cases": { "type": "array", "items": {
      "type": "object",
      "required": ["name", "a", "b"],
      "additionalProperties": false,
      "properties": {
        "name": { "type": "string" },
        "a": { "description": "The first term.", "type": "integer", "minimum": 0 },
        "b": { "type": "integer", "minimum": 0 },
        "expect": { "type": "integer" }
      }
    } }
  }
}"#;

/// An envelope of sums, one case to a line from line 2.
pub fn sums(cases: &[(&str, u64, u64, u64)]) -> String {
    let cases = cases.iter().map(|(name, a, b, sum)| {
        format!(r#"{{"name": {}, "a": {a}, "b": {b}, "expect": {sum}}}"#, serde_json::json!(name))
    });
    format!(
        "{{\"schema\": \"sum-fixture.schema.json\", \"version\": \"1.0.0\", \"cases\": [\n{}\n]}}\n",
        cases.collect::<Vec<_>>().join(",\n")
    )
}

/// A temporary folder, with a space and an accent in its path.
pub struct Scratch(tempfile::TempDir);

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    pub fn all(&self) -> String {
        format!("{}\n{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.all());
        self
    }

    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        for part in parts {
            assert!(self.all().contains(part), "no {part:?} in:\n{}", self.all());
        }
        self
    }

    #[track_caller]
    pub fn lacks(self, part: &str) -> Self {
        assert!(!self.all().contains(part), "{part:?} in:\n{}", self.all());
        self
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { status: output.status.code(), stdout, stderr }
    }
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("ck tést ").tempdir().unwrap())
    }

    /// With a suite in `conformance` of two files and three sums.
    pub fn with_sums() -> Self {
        let scratch = Self::new();
        scratch.write("conformance/schema/sum-fixture.schema.json", SUM_SCHEMA);
        scratch.write("conformance/small/ones.json", sums(&[("zero", 0, 0, 0), ("one", 1, 0, 1)]));
        scratch.write("conformance/large.json", sums(&[("hundred", 60, 40, 100)]));
        scratch
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), contents).unwrap();
        self
    }

    /// Copies in all that is in a folder of this checkout.
    pub fn copy_from(&self, folder: &str) {
        let folder = Path::new(CHECKOUT).join(folder);
        for path in patterns::find(&folder, "**/*", Reach::Everywhere).unwrap() {
            self.write(&path, std::fs::read(folder.join(&path)).unwrap());
        }
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap()
    }

    /// The paths of all files in it.
    pub fn files(&self) -> BTreeSet<String> {
        patterns::find(self.0.path(), "**/*", Reach::Everywhere).unwrap()
    }

    pub fn json(&self, path: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn remove(&self, path: &str) -> &Self {
        std::fs::remove_file(self.path(path)).unwrap();
        self
    }

    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(from), "no {from:?} in {text}");
        self.write(path, text.replacen(from, to, 1))
    }

    /// `conformkit`, with arguments as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(shlex::split(arguments).unwrap()).current_dir(self.path(""));
        command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn cargo(&self, arguments: &str) -> Command {
        self.cargo_in("", arguments)
    }

    pub fn cargo_in(&self, folder: &str, arguments: &str) -> Command {
        let folder = self.path(folder);
        if !folder.join("Cargo.lock").exists() {
            crate::shared_build::join(&folder);
        }
        let mut command = crate::shared_build::cargo(&folder);
        command.args(shlex::split(arguments).unwrap());
        command.env_remove("CONFORMKIT_CASE").env_remove("CONFORMKIT_UPDATE");
        command
    }

    /// Makes this a crate that uses conformkit for its tests.
    pub fn as_user_crate(&self, name: &str) -> &Self {
        let manifest = format!(
            "[package]\nname = \"{name}\"\nedition = \"2021\"\n[workspace]\n\
             [dev-dependencies]\nconformkit = {{ path = {CHECKOUT:?}, default-features = false }}\n\
             [build-dependencies]\nconformkit-codegen = {{ path = {:?} }}\n",
            Path::new(CHECKOUT).join("codegen")
        );
        self.write("Cargo.toml", manifest).write("src/lib.rs", "");
        self.write("build.rs", "fn main() {\n    conformkit_codegen::build(\"conformance\");\n}\n")
    }
}

/// Polls until `is_met` holds, and fails the test if the `event` has not come after minutes. The
/// deadline is so far off that the speed of the machine decides no test.
#[track_caller]
pub fn wait_until(event: &str, mut is_met: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(300);
    while !is_met() {
        assert!(Instant::now() < deadline, "gave up waiting until {event}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Sends the signal with this `name`, such as `INT` for Ctrl-C, to a process that the test started.
#[cfg(unix)]
#[track_caller]
pub fn send_signal(name: &str, child: &std::process::Child) {
    Ran::of(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())])).exits(0);
}

/// The path of the adapter in `tests/end_to_end/adapter`.
pub fn adapter_program() -> &'static str {
    static PROGRAM: std::sync::LazyLock<PathBuf> = std::sync::LazyLock::new(|| {
        let source = Path::new(CHECKOUT).join("tests/end_to_end/adapter/main.rs");
        let digest = conformkit_suite::files::digest(std::fs::read(&source).unwrap());
        let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!(
            "adapter-{}{}",
            &digest[..8],
            std::env::consts::EXE_SUFFIX
        ));
        if !program.exists() {
            // Under nextest, several processes may be here at once.
            let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
            let built = folder.path().join(program.file_name().unwrap());
            Ran::of(Command::new("rustc").arg("--edition=2024").arg(source).arg("-o").arg(&built))
                .exits(0);
            std::fs::rename(built, &program).unwrap();
        }
        program
    });
    PROGRAM.to_str().unwrap()
}

/// `--impl` and the command of that adapter, with these arguments.
pub fn adapter(arguments: &str) -> String {
    let command = format!("{} {arguments}", shlex::try_quote(adapter_program()).unwrap());
    format!("--impl {}", shlex::try_quote(&command).unwrap())
}

impl Scratch {
    /// With a suite of `count` sums in one file, named `n0`, `n1` and so on after their `a`.
    pub fn with_many_sums(count: u64) -> Self {
        let scratch = Self::new();
        let names: Vec<_> = (0..count).map(|a| format!("n{a}")).collect();
        let cases = (0..).zip(&names).map(|(a, name)| (name.as_str(), a, 1, a + 1));
        scratch.write("conformance/sums.json", sums(&cases.collect::<Vec<_>>()));
        scratch
    }

    /// `id outcome` for each case of the report in `file` that did not pass.
    pub fn not_passed(&self, file: &str) -> Vec<String> {
        let report: conformkit::types::report::Root =
            serde_json::from_str(&self.read(file)).unwrap();
        report
            .cases
            .iter()
            .filter(|case| case.outcome != conformkit::Outcome::Passed)
            .map(|case| format!("{} {}", case.id, case.outcome))
            .collect()
    }
}
