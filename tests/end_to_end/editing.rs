//! Commands that read a file and write it back, in real processes that run at the same time.

use std::process::{Child, Command, Stdio};

use crate::support::{Ran, Scratch, adapter};

/// Starts all `commands` before it waits for any, and returns their exit statuses.
fn at_once(commands: impl Iterator<Item = Command>) -> Vec<Option<i32>> {
    let start =
        |mut command: Command| command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let children: Vec<Child> = commands.map(start).collect();
    children.into_iter().map(|mut child| child.wait().unwrap().code()).collect()
}

#[test]
fn no_case_is_lost_among_appends() {
    let scratch = Scratch::with_sums();
    scratch.run("generate").exits(0);
    let files = scratch.files();
    let append = |number: usize| {
        let file = ["large", "large", "small/ones"][number % 3];
        let input = format!(r#"{{"a": {number}, "b": 1}}"#);
        scratch.command(&format!(
            "ask {} --append conformance/{file}.json --name new{number} --input '{input}'",
            adapter("")
        ))
    };
    assert_eq!(at_once((0..12).map(append)), [Some(0); 12]);
    scratch.run("list --grep new").exits(0).says(&["12 cases"]);
    assert_eq!(scratch.files(), files);
}

#[test]
fn no_failure_is_lost_among_shards_with_their_own_temporary_folders() {
    let scratch = Scratch::with_many_sums(24);
    let run = format!("run {}", adapter("always wrong"));
    let shard = |index: usize| {
        let temporary = format!("temporary/{index}");
        scratch.write(&format!("{temporary}/keep"), "");
        let mut command = scratch
            .command(&format!("{run} --shard {index}/12 --baseline b.toml --update-baseline"));
        command.env("TMPDIR", scratch.path(&temporary));
        command
    };
    assert_eq!(at_once((1..=12).map(shard)), [Some(0); 12]);
    scratch.run(&format!("{run} --baseline b.toml")).exits(0).says(&["24 xfailed"]);
}

#[test]
fn each_shard_runs_its_own_last_failures_again() {
    let scratch = Scratch::with_many_sums(24);
    let run = |options: &str| {
        let mut command = scratch.command(&format!("run {} {options}", adapter("always wrong")));
        command.env("XDG_CACHE_HOME", scratch.path("cache"));
        command
    };
    let first_shards = (1..=6).map(|index| run(&format!("--shard {index}/8")));
    assert_eq!(at_once(first_shards), [Some(1); 6]);
    Ran::of(&mut run("--shard 2/8 --last-failed")).exits(1).says(&["run: 18 cases", "3 failed"]);
}

#[test]
fn an_append_never_drops_a_part_of_the_input() {
    let scratch = Scratch::new();
    let config = "[[fixtures]]\nkind = 'k'\nfiles = ['a.json']\ninput = ['/a', '/base']\n\
                  fails = '@.invalid == true'\ncheck = [{ want = '/out' }]\n";
    let cases =
        r#"[{"name": "x", "a": 1, "base": 10, "out": 1}, {"name": "y", "a": 2, "invalid": true}]"#;
    scratch.write("conformance/conformkit.toml", config).write("conformance/a.json", cases);
    scratch.run("infer").exits(0);
    let rejecting = adapter(r#"answer '"error": {}'"#);
    let input = r#"{"a": 7, "base": "ten"}"#;
    scratch
        .run(&format!("ask {rejecting} --append conformance/a.json --name z --input '{input}'"))
        .exits(3)
        .says(&["nothing was appended", "base"]);
    assert_eq!(scratch.read("conformance/a.json"), cases);
}

#[test]
fn a_manifest_keeps_its_line_ends() {
    let scratch = Scratch::with_sums();
    scratch.run("generate").exits(0);
    let manifest = "conformance/manifest.json";
    scratch.write(manifest, scratch.read(manifest).replace('\n', "\r\n"));
    let input = r#"{"a": 1, "b": 1}"#;
    scratch
        .run(&format!(
            "ask {} --append conformance/large.json --name new --input '{input}'",
            adapter("")
        ))
        .exits(0);
    scratch.write("conformance/more.json", scratch.read("conformance/large.json"));
    scratch.run("generate").exits(0);
    let saved = scratch.read(manifest);
    assert!(saved.contains("more.json"));
    assert_eq!(saved.matches('\n').count(), saved.matches("\r\n").count());
}
