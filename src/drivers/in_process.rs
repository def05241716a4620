//! An implementation in this process.

use std::io::{self, BufRead, BufReader, BufWriter, Write};

use crate::exact::{self, FromValue};
use crate::types::request;
use crate::{Hello, Reply, Value};

/// Answers requests of any kind. The generated `driver` function makes one from the typed trait.
pub trait Driver {
    /// What the implementation says about itself.
    fn hello(&self) -> Hello {
        Hello::default()
    }

    /// Answers one request, or says why its input is not of the kind's type.
    fn answer(&mut self, kind: &str, input: Value) -> exact::Result<Reply>;
}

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
        let request = request::Root::from_value(line.parse().map_err(io::Error::other)?)
            .map_err(io::Error::other)?;
        let reply =
            driver.answer(&request.kind, Value::Object(request.input)).map_err(io::Error::other)?;
        line.clear();
        Value::Object(reply.into_members()).write_compact(&mut line);
        writeln!(replies, "{{\"seq\":{},{}", request.seq, &line[1..])?;
    }
}
