//! An implementation in this process, as an adapter.

use std::io::{self, BufRead, BufReader, BufWriter, Write};

use conformkit_suite::Document;

use super::in_process::{Driver, odd_input};
use crate::exact::{self, Read, Tape};
use crate::{Reply, Value};

/// Speaks the adapter protocol on stdin and stdout, until stdin ends.
///
/// A panic ends the process, which the runner counts against that one case.
pub fn serve(mut driver: impl Driver) -> io::Result<()> {
    let mut requests = BufReader::with_capacity(1 << 16, io::stdin().lock());
    let mut replies = BufWriter::with_capacity(1 << 16, io::stdout());
    writeln!(replies, "{}", Value::object([("hello", Value::from_serialize(&driver.hello())?)]))?;
    let (mut line, mut last_flush) = (String::new(), std::time::Instant::now());
    loop {
        // Replies to requests that were sent ahead can share a write, but none may wait long.
        if !requests.buffer().contains(&b'\n') || last_flush.elapsed().as_millis() >= 5 {
            replies.flush()?;
            last_flush = std::time::Instant::now();
        }
        line.clear();
        if requests.read_line(&mut line)? == 0 {
            return Ok(());
        }
        let (seq, reply) = answer_line(&mut driver, &line).map_err(io::Error::other)?;
        line.clear();
        Value::Object(reply.into_members()).write_compact(&mut line);
        writeln!(replies, "{{\"seq\":{seq},{}", &line[1..])?;
    }
}

/// The input goes from the line's text to its own type, with no copy between.
fn answer_line(driver: &mut impl Driver, line: &str) -> exact::Result<(u64, Reply)> {
    let Ok(tape) = Tape::parse(line, usize::MAX) else {
        let request = Document::parse_fixture(line, false)
            .map_err(|problem| exact::Error::new(problem.message))?;
        let seq = request.value.get("seq").unwrap_or(&Value::Null);
        return Ok((u64::read(Tape::of(seq).root())?, odd_input()));
    };
    let member = |name| {
        tape.root()
            .child(name)
            .ok_or_else(|| exact::Error::new(format!("the request has no `{name}`")))
    };
    Ok((u64::read(member("seq")?)?, driver.answer(member("kind")?.string()?, member("input")?)?))
}
