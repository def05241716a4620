//! Loaders and judges are held to limits, and end when the command does.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Stdio;

use crate::support::{Scratch, adapter, send_signal, wait_until};

/// A command that runs until it is killed. Its limit only cleans up after a test that has failed.
const HANG: &str = "sleep 600";
/// The script of a judge that asks one question, and passes the case.
const PASS: &str = r#"read case; echo '{"ask": {}}'; read reply; echo '{"verdict": "passed"}'"#;

/// A suite of one case, whose config gives the shell `script` for `key`: a loader or a judge.
fn suite_with(key: &str, script: &str) -> Scratch {
    let scratch = Scratch::new();
    let checks = if key == "judge" { "" } else { "check = [{ want = '/out' }]" };
    let config = format!(
        "[[fixtures]]\nkind = 'k'\nfiles = ['*.json']\ninput = ['/a']\n{key} = ['sh', 'own.sh']\n{checks}"
    );
    scratch.write("conformance/conformkit.toml", config).write("conformance/own.sh", script);
    scratch.write("conformance/a.json", r#"{"a": 1}"#);
    scratch
}

#[test]
fn a_signal_ends_a_loader_and_what_it_started() {
    for (key, command) in
        [("loader", "check"), ("persistent_loader", "list"), ("loader", "generate")]
    {
        let scratch = suite_with(key, &format!("{HANG} & echo $$ $! > new; mv new pids; wait"));
        let mut child =
            scratch.command(command).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();

        wait_until("the loader has started", || {
            assert_eq!(child.try_wait().unwrap(), None);
            scratch.path("conformance/pids").exists()
        });
        send_signal("TERM", &child);

        assert_eq!(child.wait().unwrap().code(), Some(130));
        for pid in scratch.read("conformance/pids").split_whitespace() {
            assert!(!Path::new("/proc").join(pid).exists(), "{command} left its {key}");
        }
    }
}

#[test]
fn the_output_of_a_loader_has_a_limit() {
    suite_with("loader", "cat /dev/zero")
        .run("check")
        .exits(2)
        .says(&["CK-2011", "limit of 128 MiB"]);
}

#[test]
#[ignore = "it waits for a minute; CI runs it"]
fn the_time_of_a_loader_and_of_a_judge_has_a_limit() {
    let run = format!("run {}", adapter(""));
    let pass_and_hang = format!("{PASS}; {HANG}");
    let trials = [
        ("loader", HANG, 2, "in 30 seconds"),
        ("persistent_loader", HANG, 2, "in 30 seconds"),
        ("judge", HANG, 3, "in 60 seconds"),
        ("judge", &pass_and_hang, 3, "did not end when its input did"),
    ];
    std::thread::scope(|scope| {
        for (key, script, status, words) in trials {
            let run = &run;
            scope.spawn(move || suite_with(key, script).run(run).exits(status).says(&[words]));
        }
    });
}

#[test]
fn a_judge_has_one_verdict() {
    let script = &format!(r#"{PASS}; echo '{{"verdict": "failed"}}'"#);
    suite_with("judge", script)
        .run(&format!("run {}", adapter("")))
        .exits(3)
        .says(&["printed a line that answers nothing"]);
}

#[test]
fn a_judge_that_fails_late_has_failed() {
    // The judge fails as late as it can: with its output closed, once its input has ended too.
    let script = &format!("{PASS}; exec >&-; while read rest; do :; done; exit 1");
    suite_with("judge", script)
        .run(&format!("run {}", adapter("")))
        .exits(3)
        .says(&["ended with exit status: 1"]);
}
