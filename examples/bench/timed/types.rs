// The benchmark adds a `main` to this, and builds it beside three crates of types: ours with
// validation, ours without it, and typify's.

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

const ROUNDS: usize = 15;

/// What is compared: the work, its baseline, and the target for their ratio.
const ROWS: [(&str, &str, Option<f64>); 6] = [
    ("`from_json`, without `validate`", "typify's types", Some(0.6)),
    ("`serde_json::from_str`, without `validate`", "typify's types", None),
    ("`from_json`, with `validate`", "`Value`, jsonschema and typify's types", Some(0.45)),
    ("`serde_json::from_str`, with `validate`", "`Value`, jsonschema and typify's types", None),
    ("`serde_json::from_str`, with `validate`", "typify's types", Some(1.5)),
    ("serializing", "typify's types", Some(1.2)),
];

/// The times for one schema.
struct Times {
    name: &'static str,
    /// For each of the `ROWS`, the seconds of the work and of its baseline.
    seconds: [[f64; 2]; ROWS.len()],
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

fn compare<Checked, Unchecked, Theirs>(
    name: &'static str,
    schema: &str,
    document: &str,
    checked: fn(&str) -> checked::exact::Result<Checked>,
    unchecked: fn(&str) -> unchecked::exact::Result<Unchecked>,
) -> Times
where
    Checked: Serialize + DeserializeOwned,
    Unchecked: DeserializeOwned,
    Theirs: Serialize + DeserializeOwned,
{
    let text = std::fs::read_to_string(document).unwrap();
    let schema: Value = read(&std::fs::read_to_string(schema).unwrap());
    // Our types do not check formats unless they are asked to.
    let validator = jsonschema::options().should_validate_formats(false).build(&schema).unwrap();

    let typify = || drop(read::<Theirs>(&text));
    let all_three = || {
        let value: Value = read(&text);
        assert!(validator.is_valid(&value));
        black_box(serde_json::from_value::<Theirs>(value).unwrap());
    };
    let ours = read::<Checked>(&text);
    let theirs = read::<Theirs>(&text);

    let seconds = [
        medians([&|| drop(black_box(unchecked(black_box(&text)).unwrap())), &typify]),
        medians([&|| drop(read::<Unchecked>(&text)), &typify]),
        medians([&|| drop(black_box(checked(black_box(&text)).unwrap())), &all_three]),
        medians([&|| drop(read::<Checked>(&text)), &all_three]),
        medians([&|| drop(read::<Checked>(&text)), &typify]),
        medians([&|| write(&ours), &|| write(&theirs)]),
    ];
    Times { name, seconds }
}

fn print(all: &[Times]) {
    for (row, (work, baseline, most)) in ROWS.into_iter().enumerate() {
        let mean_microseconds = |side: usize| {
            let logarithms = all.iter().map(|times| times.seconds[row][side].ln());
            (logarithms.sum::<f64>() / all.len() as f64).exp() * 1e6
        };
        let ours = mean_microseconds(0);
        let theirs = mean_microseconds(1);
        let ratio = ours / theirs;

        let each = all.iter().map(|Times { name, seconds }| {
            format!("{name} {:.2}x", seconds[row][0] / seconds[row][1])
        });
        let each = each.collect::<Vec<_>>().join(", ");
        let target = most.map_or(String::new(), |most| {
            format!("at most {most}x: {}", if ratio <= most { "met" } else { "**missed**" })
        });
        println!("| {work}: {each} | {ours:.1} µs | {baseline} | {theirs:.1} µs | {ratio:.2}x | {target} |");
    }
}
