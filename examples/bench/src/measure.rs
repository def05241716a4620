//! Timing, and the table that it is printed in.

use std::process::{Command, Stdio};
use std::time::Instant;

/// Runs `command` for its effect, and returns what it printed on both streams.
pub fn must(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}:\n{printed}");
    printed
}

/// Runs `command`, which must end with one of `statuses`: the time of a run that broke means nothing.
pub fn quietly(command: &mut Command, statuses: &[i32]) {
    let status =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    assert!(
        status.code().is_some_and(|code| statuses.contains(&code)),
        "{command:?} ended with {status}"
    );
}

/// The median seconds of each piece of work. They take turns, so that all meet the same machine.
pub fn medians<const N: usize>(rounds: usize, mut works: [&mut dyn FnMut(); N]) -> [f64; N] {
    // Otherwise the first to write a file also waits for the suites that have just been made.
    must(&mut Command::new("sync"));
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (work, times) in works.iter_mut().zip(&mut times) {
            let started = Instant::now();
            work();
            times.push(started.elapsed().as_secs_f64());
        }
    }
    times.map(|mut times| *times.select_nth_unstable_by(rounds / 2, f64::total_cmp).1)
}

/// The most memory, in MB, that any one process of `command` held. The kernel keeps that figure
/// per parent, so a fresh copy of this program is the parent.
pub fn peak_megabytes(command: &Command) -> f64 {
    let printed = must(
        Command::new(std::env::current_exe().unwrap())
            .arg("peak")
            .arg(command.get_program())
            .args(command.get_args()),
    );
    printed.trim().parse::<f64>().unwrap() / 1000.0
}

pub fn print_peak_kilobytes(words: &[String]) {
    quietly(Command::new(&words[0]).args(&words[1..]), &[0]);
    println!(
        "{}",
        nix::sys::resource::getrusage(nix::sys::resource::UsageWho::RUSAGE_CHILDREN)
            .unwrap()
            .max_rss()
    );
}

pub fn heading() {
    println!("| Work | Time | Baseline | Time | Ratio | Target |\n|---|--:|---|--:|--:|---|");
}

pub fn row(
    (work, seconds): (&str, f64),
    (baseline, baseline_seconds): (&str, f64),
    most: Option<f64>,
) {
    let ratio = seconds / baseline_seconds;
    let target =
        most.map(|most| format!("at most {most}x: {}", verdict(ratio <= most))).unwrap_or_default();
    println!(
        "| {work} | {seconds:.2} s | {baseline} | {baseline_seconds:.2} s | {ratio:.2}x | {target} |"
    );
}

pub fn fact(work: &str, found: &str, target: &str, is_met: bool) {
    println!("| {work} | {found} | | | | {target}: {} |", verdict(is_met));
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "**missed**" }
}
