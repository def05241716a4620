//! Tells what one line of an adapter's stdout is: a reply, a hello, or something that it logged.

use conformkit_harness::judge::{Failure, abridged};
use conformkit_suite::odd;

use crate::exact::{self, Json};
use crate::program::adapters::failures::{caught_crash, protocol_broken};
use crate::{Map, Reply, Value};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const START_OF_HELLO: &[u8] = b"{\"hello\"";

/// A reply, or a crash of the implementation that its adapter has caught and outlived.
pub type ReplyOrCrash = Result<Reply, Failure>;

/// What an adapter sent for the request with the number `seq`.
pub(super) struct NumberedReply {
    pub seq: u64,
    pub reply: ReplyOrCrash,
}

pub(super) enum Line<'a> {
    Blank,
    /// The value of the member `hello`, which has not been checked yet.
    Hello(Value),
    Reply(NumberedReply),
    /// Text that is not meant for conformkit, and belongs on stderr.
    Log(&'a [u8]),
}

impl<'a> Line<'a> {
    /// Fails if `line` looks like a reply or a hello, and cannot be read as one. While the session
    /// `may_get_hello`, a hello is also found behind other text on the line.
    pub(super) fn parse(line: &'a [u8], may_get_hello: bool) -> Result<Self, Failure> {
        let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii();
        if line.is_empty() {
            return Ok(Self::Blank);
        }
        if may_get_hello && let Some(hello) = hello_at_end(line) {
            return Ok(Self::Hello(hello));
        }
        if !line.starts_with(b"{") {
            return Ok(Self::Log(line));
        }

        let Ok(text) = str::from_utf8(line) else {
            return Self::from_broken_json(line, "it is not UTF-8");
        };
        match odd::parse_reply(text, |json| Self::from_json(line, json)) {
            Ok(Ok(parsed)) => Ok(parsed),
            Ok(Err(error)) => Err(protocol_broken(format!("the reply is malformed {error}"))),
            Err(error) => Self::from_broken_json(line, &error.message),
        }
    }

    /// Sorts a `line` that parsed as `json`.
    fn from_json(line: &'a [u8], json: Json<'_>) -> exact::Result<Self> {
        if is_reply(json) {
            let (seq, reply) = Reply::from_wire(json)?;
            let reply = reply.map_err(|description| caught_crash(&description));
            return Ok(Self::Reply(NumberedReply { seq, reply }));
        }
        Ok(match json.to_value() {
            Value::Object(members) if is_hello(&members) => Self::Hello(members["hello"].clone()),
            _ => Self::Log(line),
        })
    }

    /// Sorts a `line` that starts like a JSON object, and is none for this `reason`.
    fn from_broken_json(line: &'a [u8], reason: &str) -> Result<Self, Failure> {
        if memchr::memmem::find(line, b"\"seq\"").is_some() {
            let shown = abridged(&String::from_utf8_lossy(line));
            Err(protocol_broken(format!("the reply is not JSON: {reason}\n{shown}")))
        } else if line.starts_with(START_OF_HELLO) {
            Err(protocol_broken(format!("the hello is not JSON: {reason}")))
        } else {
            Ok(Self::Log(line))
        }
    }
}

/// The hello that `printed` ends with, if any. Text that was printed before it with no line break
/// must not hide a hello, or the checks of the declared features would silently be left out.
pub fn hello_at_end(printed: &[u8]) -> Option<Value> {
    let start = memchr::memmem::rfind(printed, START_OF_HELLO)?;
    let greeting: Value = str::from_utf8(&printed[start..]).ok()?.parse().ok()?;
    greeting.get("hello").filter(|hello| hello.as_object().is_some()).cloned()
}

/// Whether `members` are meant as a hello, rather than a log record with a member of that name.
fn is_hello(members: &Map) -> bool {
    members.get("hello").is_some_and(|hello| members.len() == 1 || hello.as_object().is_some())
}

/// Whether `line` is meant as a reply. A request that is echoed for debugging has a `seq` too.
fn is_reply(line: Json<'_>) -> bool {
    let has = |name: &str| line.child(name).is_some();
    has("seq") && (!has("input") || has("output") || has("error") || has("unsupported"))
}
