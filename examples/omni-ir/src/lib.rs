//! Omni-IR's transport cases, against a client built on the eventsource-stream crate.

use std::convert::Infallible;

use conformkit::{Bytes, Reply};
use eventsource_stream::Eventsource;
use serde_json::{Value, json};

conformkit::generated!(pub mod fixtures);

pub struct Client;

/// `defaults`, with whichever members `data` has instead.
fn outcome(mut defaults: Value, data: &Value) -> Value {
    for (name, value) in
        data.as_object().into_iter().flatten().filter(|(name, _)| *name != "status")
    {
        defaults[name] = value.clone();
    }
    defaults
}

/// What a client does with a response whose body arrives as `reads`.
pub fn receive(status: u16, reads: Vec<Vec<u8>>) -> Value {
    let failure = |code: &str, is_retryable: bool| json!({"status": "error", "code": code, "retryable": is_retryable});
    if status != 200 {
        let body: Value = serde_json::from_slice(&reads.concat()).unwrap_or_default();
        return json!({"written": "", "ended": false, "outcome": outcome(failure("server_error", status >= 500), &body["error"])});
    }
    let mut written = String::new();
    let mut ending = failure("connection_lost", true);
    let events = futures::stream::iter(reads.into_iter().map(Ok::<_, Infallible>)).eventsource();
    for event in futures::executor::block_on_stream(events).map_while(Result::ok) {
        let data: Value = serde_json::from_str(&event.data).unwrap_or_default();
        match event.event.as_str() {
            "chunk" => written += data["text"].as_str().unwrap_or_default(),
            "done" | "error" => {
                ending = outcome(
                    if event.event == "done" {
                        json!({"status": "done"})
                    } else {
                        failure("server_error", false)
                    },
                    &data,
                );
                break;
            }
            _ => {}
        }
    }
    json!({"written": written, "ended": true, "outcome": ending})
}

impl fixtures::Implementation for Client {
    fn parse(&mut self, _: fixtures::ParseInput) -> Reply {
        Reply::unsupported("this is a transport client, with no parser")
    }

    fn transport(&mut self, input: fixtures::TransportInput) -> Reply {
        let status = input.response.status.and_then(|status| status.as_number()?.as_integer());
        let reads = input.response.body.into_iter().map(|Bytes(read)| read).collect();
        status.map_or(Reply::rejected("no status"), |status| Reply::output(receive(status, reads)))
    }
}
