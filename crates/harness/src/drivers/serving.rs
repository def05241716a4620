//! Turns an implementation in this process into an adapter, which speaks JSON lines.

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::time::{Duration, Instant};

use conformkit_suite::Document;

use super::in_process::{Driver, decline_odd_input};
use crate::exact::{self, Read, Tape};
use crate::{Reply, Value};

const BUFFER_BYTES: usize = 1 << 16;
/// How long replies may be held back so that they can share one write.
const FLUSH_INTERVAL: Duration = Duration::from_millis(5);

/// Speaks the adapter protocol on stdin and stdout, until stdin ends.
///
/// A panic ends the process, which the runner counts against that one case.
pub fn serve(mut driver: impl Driver) -> io::Result<()> {
    let mut requests = BufReader::with_capacity(BUFFER_BYTES, io::stdin().lock());
    let mut replies = BufWriter::with_capacity(BUFFER_BYTES, io::stdout());

    let hello = Value::from_serialize(&driver.hello())?;
    writeln!(replies, "{}", Value::object([("hello", hello)]))?;

    // One buffer holds each request, and then its reply.
    let mut line = String::new();
    let mut last_flush = Instant::now();
    loop {
        // Without a whole request at hand the next read may block, while the runner waits for replies.
        let has_next_request = requests.buffer().contains(&b'\n');
        if !has_next_request || last_flush.elapsed() >= FLUSH_INTERVAL {
            replies.flush()?;
            last_flush = Instant::now();
        }

        line.clear();
        if requests.read_line(&mut line)? == 0 {
            return Ok(());
        }
        let (seq, reply) = answer_line(&mut driver, &line).map_err(io::Error::other)?;

        // `seq` is put in as the first member, in place of the object's opening brace.
        line.clear();
        Value::Object(reply.into_members()).write_compact(&mut line);
        writeln!(replies, "{{\"seq\":{seq},{}", &line[1..])?;
    }
}

/// Answers the request in `line`, and returns its `seq` with the reply. The input is read straight
/// from the line into its generated type, without a [`Value`] in between.
fn answer_line(driver: &mut impl Driver, line: &str) -> exact::Result<(u64, Reply)> {
    let Ok(tape) = Tape::parse(line, usize::MAX) else {
        return Ok((seq_of_odd_request(line)?, decline_odd_input()));
    };
    let member = |name| {
        let missing = || exact::Error::new(format!("the request has no `{name}`"));
        tape.root().child(name).ok_or_else(missing)
    };

    let seq = u64::read(member("seq")?)?;
    let reply = driver.answer(member("kind")?.string()?, member("input")?)?;
    Ok((seq, reply))
}

/// Finds the `seq` of a request that the strict parser refuses. The parser for fixtures also takes
/// a repeated key or half a surrogate pair, which a suite may send on purpose.
fn seq_of_odd_request(line: &str) -> exact::Result<u64> {
    let request = Document::parse_fixture(line, false)
        .map_err(|problem| exact::Error::new(problem.message))?;
    let seq = request.value.get("seq").unwrap_or(&Value::Null);
    u64::read(Tape::of(seq).root())
}
