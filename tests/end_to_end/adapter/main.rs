//! An adapter for the end-to-end tests. It adds `a` and `b`, and misbehaves as its arguments say:
//! on the case whose `a` is 13 or, given `always`, on every case. Given `worn`, it is right on its
//! first two. It needs nothing but `rustc`.

use std::io::{BufRead, BufWriter, Write};
use std::process::{Command, exit};
use std::time::Duration;

/// The `a` of the case on which the adapter misbehaves.
const UNLUCKY_TERM: u64 = 13;
/// Given `tire`, the adapter fails after this many requests, whatever the next one is.
const REQUESTS_BEFORE_TIRING: usize = 10;

struct Arguments(Vec<String>);

impl Arguments {
    fn has(&self, word: &str) -> bool {
        self.0.iter().any(|argument| argument == word)
    }

    /// The argument that follows `word`.
    fn after(&self, word: &str) -> Option<&str> {
        self.0.iter().skip_while(|argument| *argument != word).nth(1).map(String::as_str)
    }
}

/// The whole number that `member` has in the JSON of `line`, or else 0.
fn number(line: &str, member: &str) -> u64 {
    let Some((_, rest)) = line.split_once(&format!("\"{member}\":")) else { return 0 };
    let digits = rest.split(|character: char| !character.is_ascii_digit()).next();
    digits.and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

/// Adds up all numbers in the values of the input. An odd sum is rejected, and a large one warned of.
fn total(line: &str) -> String {
    let start = line.find("\"text\":").or(line.find("\"input\":")).unwrap_or(0);
    let numbers = line[start..].split(|character: char| !character.is_ascii_digit());
    let sum: u64 = numbers.filter_map(|digits| digits.parse::<u64>().ok()).sum();

    let actions = line.split("\"action\":").skip(1).filter_map(|rest| rest.split(',').next());
    let actions = actions.collect::<Vec<_>>().join(",");
    let performed =
        if actions.is_empty() { String::new() } else { format!(", \"performed\": [{actions}]") };

    match sum {
        _ if sum % 2 == 1 => "\"error\": {\"code\": \"odd\"}".to_owned(),
        ..100 => format!("\"output\": {{\"sum\": {sum}{performed}}}"),
        _ => format!("\"output\": {{\"sum\": {sum}{performed}}}, \"diagnostics\": [\"large\"]"),
    }
}

/// Does nothing until the process is killed. The limit only cleans up after a test that has failed.
fn hang() {
    std::thread::sleep(Duration::from_secs(600));
}

/// Appends to the file at `path` in one write, as other processes may be appending too.
fn append(path: &str, text: &str) {
    let mut file = std::fs::File::options().create(true).append(true).open(path).unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

/// Starts a process that holds stdout open, and notes both process ids in a file.
#[allow(clippy::zombie_processes)]
fn start_grandchild(leaves_the_group: bool) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    #[cfg(unix)]
    if leaves_the_group {
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
    }
    let child = command.arg("idle").spawn().unwrap();
    append("pids", &format!("{}\n{}\n", std::process::id(), child.id()));
}

/// Makes the reply to the request in `line`, after `answered` earlier requests. The adapter may
/// also die or hang in here, or print other things to `out`.
fn reply_to(line: &str, answered: usize, arguments: &Arguments, out: &mut impl Write) -> String {
    let seq = number(line, "seq");
    let a = number(line, "a");
    let answer = match arguments.after("answer") {
        Some(answer) => answer.to_owned(),
        None if arguments.has("total") => total(line),
        None => format!("\"output\": {}", a + number(line, "b")),
    };
    let mut reply = format!("{{\"seq\": {seq}, {answer}}}");

    // This fault stands for one that is caused by what earlier cases left behind.
    if answered == REQUESTS_BEFORE_TIRING {
        match arguments.after("tire") {
            Some("nan") => reply = format!("{{\"output\": NaN, \"seq\": {seq}}}"),
            Some(status) => exit(status.parse().unwrap()),
            None => {}
        }
    }

    let is_chosen = a == UNLUCKY_TERM || arguments.has("always");
    let is_still_fresh = arguments.has("worn") && answered < 2;
    if !is_chosen || is_still_fresh {
        return reply;
    }

    for fault in &arguments.0 {
        match fault.as_str() {
            "complain" => eprintln!("the last words"),
            "flood" => (0..20_000).for_each(|_| eprintln!("{}", "noise ".repeat(20))),
            "grandchild" | "daemon" => start_grandchild(fault == "daemon"),
            "crash" => exit(7),
            "abort" => std::process::abort(),
            "hang" => hang(),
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
    reply
}

/// Answers requests until stdin ends. Given `buffered`, it does not flush before then.
fn serve(arguments: &Arguments) {
    let mut out = BufWriter::new(std::io::stdout());
    let mut answered = 0;
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        let reply = reply_to(&line, answered, arguments, &mut out);
        writeln!(out, "{reply}").unwrap();
        if !arguments.has("buffered") {
            out.flush().unwrap();
        }
        answered += 1;
    }

    if let Some(file) = arguments.after("count-requests-in") {
        append(file, &format!("{answered}\n"));
    }
    out.flush().unwrap();
}

fn main() {
    let arguments = Arguments(std::env::args().collect());
    if arguments.has("idle") {
        return hang();
    }
    if let Some(file) = arguments.after("cat") {
        return print!("{}", std::fs::read_to_string(file).unwrap());
    }

    if let Some(file) = arguments.after("note-start-in") {
        append(file, "started\n");
    }
    if let Some(text) = arguments.after("print") {
        println!("{text}");
    }
    if let Some(status) = arguments.after("exit") {
        eprintln!("cannot load the library");
        exit(status.parse().unwrap());
    }

    serve(&arguments);

    match arguments.after("finally") {
        Some("linger") => hang(),
        Some("abort") => std::process::abort(),
        Some(line) => println!("{line}"),
        None => {}
    }
}
