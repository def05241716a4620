//! The JSONPath compliance suite against the serde_json_path crate.

use conformkit::{Hello, Reply};
use serde_json::json;
use serde_json_path::JsonPath;

conformkit::generated!(pub mod fixtures);

pub struct SerdeJsonPath;

impl fixtures::Implementation for SerdeJsonPath {
    fn query(&mut self, input: fixtures::QueryInput) -> Reply {
        let document = input.document.unwrap_or_default().to_serde();
        JsonPath::parse(&input.selector)
            .map(|path| {
                let found = path.query_located(&document);
                let paths: Vec<String> = found.locations().map(ToString::to_string).collect();
                json!({ "values": found.nodes().collect::<Vec<_>>(), "paths": paths })
            })
            .into()
    }

    fn hello(&self) -> Hello {
        Hello {
            name: Some("serde_json_path".into()),
            version: Some("0.7.2".into()),
            ..Hello::default()
        }
    }
}
