//! An adapter for the end-to-end tests. It adds `a` and `b`, and misbehaves as its arguments say:
//! on the case whose `a` is 13 or, given `always`, on every case. Given `worn`, it is right on its
//! first two. It needs nothing but `rustc`.

use std::io::{BufRead, BufWriter, Write};
use std::process::{Command, exit};
use std::time::Duration;

fn number(line: &str, member: &str) -> u64 {
    let rest = line.split_once(&format!("\"{member}\":")).map_or("", |(_, rest)| rest);
    rest.split(|character: char| !character.is_ascii_digit())
        .next()
        .and_then(|digits| digits.parse().ok())
        .unwrap_or(0)
}

/// Adds up all numbers in the values of the input. An odd sum is rejected, and a large one warned of.
fn total(line: &str) -> String {
    let start = line.find("\"text\":").or(line.find("\"input\":")).unwrap_or(0);
    let numbers = line[start..].split(|character: char| !character.is_ascii_digit());
    let sum: u64 = numbers.filter_map(|digits| digits.parse::<u64>().ok()).sum();
    let actions = line.split("\"action\":").skip(1).filter_map(|rest| rest.split(',').next());
    let performed = match Vec::from_iter(actions).join(",") {
        none if none.is_empty() => none,
        actions => format!(", \"performed\": [{actions}]"),
    };
    match sum {
        _ if sum % 2 == 1 => "\"error\": {\"code\": \"odd\"}".to_owned(),
        ..100 => format!("\"output\": {{\"sum\": {sum}{performed}}}"),
        _ => format!("\"output\": {{\"sum\": {sum}{performed}}}, \"diagnostics\": [\"large\"]"),
    }
}

fn sleep() {
    std::thread::sleep(Duration::from_secs(120));
}

/// Starts a process that holds stdout open, and notes both process ids in a file.
#[allow(clippy::zombie_processes)]
fn start_grandchild(leaves_the_group: bool) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    #[cfg(unix)]
    if leaves_the_group {
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
    }
    let child = command.arg("sleep").spawn().unwrap();
    let mut noted = std::fs::File::options().create(true).append(true).open("pids").unwrap();
    noted.write_all(format!("{}\n{}\n", std::process::id(), child.id()).as_bytes()).unwrap();
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let given = |word: &str| arguments.iter().any(|argument| argument == word);
    let after = |word: &str| arguments.iter().skip_while(|argument| *argument != word).nth(1);
    if given("sleep") {
        return sleep();
    }
    if let Some(file) = after("cat") {
        return print!("{}", std::fs::read_to_string(file).unwrap());
    }
    let mut out = BufWriter::new(std::io::stdout());
    if let Some(text) = after("print") {
        println!("{text}");
    }
    if let Some(status) = after("exit") {
        eprintln!("cannot load the library");
        exit(status.parse().unwrap());
    }
    for (count, line) in std::io::stdin().lock().lines().map_while(Result::ok).enumerate() {
        let (seq, a) = (number(&line, "seq"), number(&line, "a"));
        let answer = match after("answer") {
            Some(answer) => answer.clone(),
            None if given("total") => total(&line),
            None => format!("\"output\": {}", a + number(&line, "b")),
        };
        let mut reply = format!("{{\"seq\": {seq}, {answer}}}");
        // What earlier cases left behind, rather than this one, is the cause.
        match after("tire").filter(|_| count == 10).map(String::as_str) {
            Some("nan") => reply = format!("{{\"output\": NaN, \"seq\": {seq}}}"),
            Some(status) => exit(status.parse().unwrap()),
            None => {}
        }
        let is_due = (a == 13 || given("always")) && (count >= 2 || !given("worn"));
        for fault in arguments.iter().filter(|_| is_due) {
            match fault.as_str() {
                "complain" => eprintln!("the last words"),
                "flood" => (0..20_000).for_each(|_| eprintln!("{}", "noise ".repeat(20))),
                "grandchild" | "daemon" => start_grandchild(fault == "daemon"),
                "crash" => exit(7),
                "abort" => std::process::abort(),
                "hang" => sleep(),
                "slow" => std::thread::sleep(Duration::from_millis(8)),
                "log" => writeln!(out, "working on it\n{{\"level\": \"info\"}}\n{line}").unwrap(),
                "garble" => reply = "}{ oops".to_owned(),
                "cut" => reply.truncate(12),
                "caught" => reply = format!("{{\"seq\": {seq}, \"crashed\": \"oops\"}}"),
                "silent" => reply.clear(),
                "twice" => reply = format!("{reply}\n{reply}"),
                "other-seq" => reply = format!("{{\"seq\": {}, {answer}}}", seq + 1),
                "both" => reply = format!("{{\"seq\": {seq}, {answer}, \"error\": {{}}}}"),
                "wrong" => reply = format!("{{\"seq\": {seq}, \"output\": \"a b\\t\"}}"),
                "echo" => reply = format!("{{\"seq\": {seq}, \"output\": {line:?}}}"),
                "pid" => reply = format!("{{\"seq\": {seq}, \"output\": {}}}", std::process::id()),
                "endless" => while out.write_all(&[b'x'; 1 << 16]).is_ok() {},
                _ => {}
            }
        }
        writeln!(out, "{reply}").unwrap();
        if !given("buffered") {
            out.flush().unwrap();
        }
    }
    out.flush().unwrap();
    match after("finally").map(String::as_str) {
        Some("linger") => sleep(),
        Some("abort") => std::process::abort(),
        Some(line) => println!("{line}"),
        None => {}
    }
}
