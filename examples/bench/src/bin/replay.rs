//! A compiled adapter that costs next to nothing, so that what is timed is the runner. Given a
//! file of `input<TAB>reply` lines it looks answers up; without one, it rejects everything.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, BufWriter, Write};

fn main() -> io::Result<()> {
    let table =
        std::env::args().nth(1).map(std::fs::read_to_string).transpose()?.unwrap_or_default();
    let replies: HashMap<&str, &str> =
        table.lines().filter_map(|line| line.split_once('\t')).collect();
    let mut requests = BufReader::with_capacity(1 << 16, io::stdin());
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout());
    let mut line = String::new();
    while requests.read_line(&mut line)? > 0 {
        let (seq, rest) = line.split_once(',').unwrap_or_default();
        let input =
            rest.split_once("\"input\":").map_or("", |(_, input)| &input[..input.len() - 2]);
        writeln!(out, "{seq},{}}}", replies.get(input).unwrap_or(&"\"error\":{}"))?;
        if requests.buffer().is_empty() {
            out.flush()?;
        }
        line.clear();
    }
    out.flush()
}
