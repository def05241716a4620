use conformkit::Refusal;
use fixtures::{PatchInput, PatchOutput};

conformkit::tests!(Subject);

struct Subject;

impl fixtures::TypedImplementation for Subject {
    fn patch(&mut self, input: PatchInput) -> Result<PatchOutput, Refusal> {
        let patch: json_patch::Patch = serde_json::from_value(serde_json::to_value(input.patch)?)?;
        let mut doc = input.doc.to_serde();
        json_patch::patch(&mut doc, &patch)?;
        Ok(doc.into())
    }
}
