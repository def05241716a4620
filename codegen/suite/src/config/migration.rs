//! Reads the copies of presets that release 0.2.0 left in folders and in ZIPs.
//!
//! Those lack the key `preset`, and set less aside than a config now must. A ZIP cannot be edited,
//! so an unchanged copy takes both from today's preset. Its text, and so its digest, stays the same.

use super::tables::{self, KeyLines};
use super::written::Fixtures;
use super::{LOCAL_KEYS, parse_toml, presets};
use crate::exact::Value;
use crate::{ErrorCode, Problem, files};

/// The [`fingerprint`] of each preset of that release, without and with its option.
const RELEASED: &str = "\
    00f27a1f2547 b88f15252d49 bb6594bea33a 2358f332dd56 9a56656bb780 1e15d0832ec5 68e9b64a8848 \
    c4743b2a8770 1d854cf33a52 12db71a01981 56e5babc096b 84f04a3a255e c509c854b5be 5af847b0f1e0 \
    5583291e34a7 2b68c3b36bfd 170e57e04794 6d8686c721b9 aa21dc8f03fd f8df228c3132 ad8f3dc484c8 \
    e9ac6d1477bf 09bfe239e724 ca61c062604f fc37b029877d a372e64675e6 34130a26d393";

/// If `text`, whose suite is called `name`, is such a copy, completes its `tables` and names its preset.
pub(super) fn of_released_preset(
    name: &str,
    text: &str,
    tables: &mut [(Fixtures, KeyLines)],
) -> Result<Option<String>, Problem> {
    let Ok(today) = presets::text(name) else { return Ok(None) };
    let fingerprint = fingerprint(text)?;
    if !RELEASED.split_whitespace().any(|released| released == fingerprint) {
        return Ok(None);
    }
    for ((table, _), (model, _)) in tables.iter_mut().zip(tables::of(&today)?) {
        table.aside = model.aside;
        table.unchecked = model.unchecked;
        table.comments = model.comments;
    }
    Ok(Some(name.to_owned()))
}

/// A digest of what a config says, but for its comments and what `init` and `infer` add to a copy.
fn fingerprint(text: &str) -> Result<String, Problem> {
    let mut config: Value = parse_toml(text, ErrorCode::UnusableConfig)?;
    if let Value::Object(members) = &mut config {
        members.retain(|key, _| !LOCAL_KEYS.contains(&key.as_str()));
    }
    if let Some(Value::Array(tables)) = config.get_mut("fixtures") {
        for table in tables {
            crate::Pointer::of(["schema"]).remove(table);
        }
    }
    Ok(files::digest(config.canonical())[..12].to_owned())
}
