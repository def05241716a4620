// The benchmark adds a `main` to this, and builds it beside two crates of types.

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

const ROUNDS: usize = 15;

/// Seconds for our types and for typify's.
struct Times {
    name: &'static str,
    reading: [f64; 2],
    writing: [f64; 2],
}

/// The median seconds of one call of each. They take turns.
fn medians(works: [&dyn Fn(); 2]) -> [f64; 2] {
    let mut times = [const { Vec::new() }; 2];
    for _ in 0..ROUNDS {
        for (work, times) in works.iter().zip(&mut times) {
            let started = Instant::now();
let mut calls = 0.0;
            while started.elapsed() < Duration::from_millis(10) {
                work();
                calls += 1.0;
            }
            times.push(started.elapsed().as_secs_f64() / calls);
        }
    }
    times.map(|mut times| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1)
}

fn read<T: DeserializeOwned>(text: &str) -> T {
    black_box(serde_json::from_str(black_box(text)).unwrap())
}

fn write(root: &impl Serialize) {
    black_box(serde_json::to_string(black_box(root)).unwrap());
}

fn compare<Ours, Theirs>(name: &'static str, file: &str) -> Times
where
    Ours: Serialize + DeserializeOwned,
    Theirs: Serialize + DeserializeOwned,
{
    let text = std::fs::read_to_string(file).unwrap();
    let ours = read::<Ours>(&text);
let theirs = read::<Theirs>(&text);
    Times {
        name,
        reading: medians([&|| drop(read::<Ours>(&text)), &|| drop(read::<Theirs>(&text))]),
        writing: medians([&|| write(&ours), &|| write(&theirs)]),
    }
}

fn print(all: &[Times]) {
    print_row("deserializing", all, |times| times.reading, 1.5);
    print_row("serializing", all, |times| times.writing, 1.2);
}

fn print_row(work: &str, all: &[Times], seconds: fn(&Times) -> [f64; 2], most: f64) {
    let mean = |side: usize| (all.iter().map(|times| seconds(times)[side].ln()).sum::<f64>() / all.len() as f64).exp();
    let ours = mean(0) * 1e6;
let theirs = mean(1) * 1e6;
    let verdict = if ours / theirs <= most { "met" } else { "**missed**" };
    let each: Vec<_> = all.iter().map(|timing| format!("{} {:.1}x", timing.name, seconds(timing)[0] / seconds(timing)[1])).collect();
    println!(
        "| {work} `Root`: {} | {ours:.0} µs | typify's types | {theirs:.0} µs | {:.2}x | at most {most}x: {verdict} |",
        each.join(", "),
        ours / theirs
    );
}
