//! Claims the values that describe or sort a case: its tags, and its *labels*, which are text for
//! people under a name such as `title` or `description`.

use crate::Pointer;
use crate::config::{Kind, LABELS, is_label};
use crate::document::text_of_element;
use crate::exact::Value;
use crate::fates::{Claim, Fates, Source, Traced, is_scalar};

/// Whether `value`, which stands under the label `name`, really is text for people. A description
/// or a comment may also be a list of lines.
fn is_text(name: &str, value: &Value) -> bool {
    let may_have_lines = matches!(name, "description" | "comment" | "$comment");
    match value {
        Value::String(_) | Value::Null => true,
        _ if text_of_element(value).is_some() => true,
        Value::Array(lines) => may_have_lines && lines.iter().all(|line| line.as_str().is_some()),
        _ => false,
    }
}

/// Claims the labels of an object that has cases inside it. If cases send or compare a field of the
/// same name, the member is left unclaimed, since it may be meant as a default for them.
pub(super) fn claim_in_group(kind: &Kind, group: &Value, source: &Source, fates: &mut Fates) {
    for name in LABELS {
        if let Some((value, source)) = fates.locate(group, source, &[name])
            && is_text(name, value)
            && !kind.sends_or_compares(name)
        {
            fates.claim(&source, Claim::Remark);
        }
    }
}

/// Claims the labels of a case, or of a follow-up.
pub(super) fn claim_in_case(case: &Traced, fates: &mut Fates) {
    for (name, value, source) in case.traced_fields() {
        if is_label(name) && is_text(name, value) {
            fates.claim(source, Claim::Remark);
        }
    }
}

/// The text of `field`, if that is a scalar. It is then given the `claim`.
pub(super) fn read_word(
    case: &Traced,
    field: &Pointer,
    claim: Claim,
    fates: &mut Fates,
) -> Option<String> {
    let (value, source) = case.locate(field, fates).filter(|(value, _)| is_scalar(value))?;
    fates.claim(&source, claim);
    Some(value.to_text().into_owned())
}

/// The words in these `fields`, each of which is given the `claim`. A string is split at white
/// space, and a list gives its items. A field with an object or a nested list is left unclaimed.
pub(super) fn read_words(
    case: &Traced,
    fields: &[Pointer],
    claim: Claim,
    fates: &mut Fates,
) -> Vec<String> {
    let mut words = Vec::new();
    for field in fields {
        let Some((value, source)) = case.locate(field, fates) else { continue };
        match value {
            Value::Null => {}
            Value::String(text) => words.extend(text.split_whitespace().map(str::to_owned)),
            _ if value.one_or_many().iter().all(is_scalar) => {
                words.extend(value.one_or_many().iter().map(|item| item.to_text().into_owned()));
            }
            _ => continue,
        }
        fates.claim(&source, claim);
    }
    words
}
