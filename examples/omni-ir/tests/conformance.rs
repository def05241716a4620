use omni_ir_example::{Client, fixtures};

conformkit::tests!(Client, fixtures);

/// Decodes each read on its own, as many real clients do.
struct SplitsCharacters;

impl fixtures::Implementation for SplitsCharacters {
    fn parse(&mut self, input: fixtures::ParseInput) -> conformkit::Reply {
        Client.parse(input)
    }

    fn transport(&mut self, mut input: fixtures::TransportInput) -> conformkit::Reply {
        for read in &mut input.response.body {
            read.0 = String::from_utf8_lossy(read).into_owned().into_bytes();
        }
        Client.transport(input)
    }
}

#[test]
fn a_client_that_splits_characters_is_caught() {
    let path = "conformance/transport/sse.json";
    let verdicts = fixtures::SUITE
        .verdicts(path, &mut || Box::new(fixtures::driver(SplitsCharacters)))
        .unwrap();
    let fell = verdicts.into_iter().filter_map(|(case, verdict)| match verdict {
        conformkit::internal::Verdict::Failed(failure) => {
            Some((case.name().to_owned(), failure.code))
        }
        _ => None,
    });
    assert_eq!(
        fell.collect::<Vec<_>>(),
        [("sse-utf8".to_owned(), conformkit::ErrorCode::RunsDisagree)]
    );
}
