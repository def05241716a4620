//! Names a variant of a union of objects, or of arrays.

use std::collections::BTreeMap;

use conformkit_schemas::{NodeId, Types};
use conformkit_suite::exact::Value;

use super::name_paths::given_name;
use super::profiles::Profile;
use super::schema_set::SchemaSet;
use crate::identifiers::{camel, camel_if_short, camel_words};

/// The name of a variant of which nothing better can be said.
pub(super) const OTHER: &str = "Other";

/// A member with more possible values than this would make too long a name.
const MAX_CONSTANTS_IN_A_NAME: usize = 2;

/// The alternatives of a union, as one of its variants sees them.
pub(super) struct VariantProfiles<'a> {
    /// The alternatives that make up the variant. There is at least one.
    pub inside: Vec<&'a Profile>,
    /// The alternatives of all other variants.
    pub outside: Vec<&'a Profile>,
}

impl VariantProfiles<'_> {
    /// The branches that all alternatives of the variant took, and no other alternative did.
    pub(super) fn exclusive_branches(&self) -> Vec<NodeId> {
        let is_exclusive = |branch: &NodeId| {
            let took_branch = |profile: &&Profile| profile.alternative.branches.contains(branch);
            self.inside.iter().all(took_branch) && !self.outside.iter().any(took_branch)
        };
        self.inside[0].alternative.branches.iter().copied().filter(is_exclusive).collect()
    }

    /// The best name for the variant, given its exclusive `branches` and their `description`.
    /// Another variant may want the same name.
    pub(super) fn name(
        &self,
        schemas: &SchemaSet,
        branches: &[NodeId],
        description: Option<&str>,
        json_type: Types,
    ) -> String {
        let given =
            branches.iter().find_map(|branch| given_name(schemas, schemas.resolve(*branch)?));
        let name = given.or_else(|| self.name_by_constants());
        let by_description = || camel_if_short(description?);

        let name = if json_type == Types::OBJECT {
            name.or_else(|| self.name_by_required_member())
                .or_else(|| self.name_by_member_type())
                .or_else(by_description)
                .unwrap_or_else(|| OTHER.to_owned())
        } else {
            name.or_else(by_description)
                .unwrap_or_else(|| name_by_length(self.inside[0].tuple_length))
        };
        camel(&name)
    }

    /// Whether every value of the variant has `child`.
    fn requires(&self, child: &str) -> bool {
        self.inside.iter().all(|profile| profile.required.contains(child))
    }

    /// A name from the constants that tell the variant apart: `Circle` for `"shape": "circle"`.
    fn name_by_constants(&self) -> Option<String> {
        // The words from strings go first, as they say the most.
        let mut from_strings = Vec::new();
        let mut from_other_values = Vec::new();
        for child in self.inside[0].discriminators.iter().filter(|child| self.requires(child)) {
            let Some(values) = self.listed_values(child) else { continue };
            let is_any_boolean = values.contains_key("true") && values.contains_key("false");
            if is_any_boolean || !(1..=MAX_CONSTANTS_IN_A_NAME).contains(&values.len()) {
                continue;
            }

            let words: Vec<String> =
                values.values().map(|value| constant_words(child, value)).collect();
            if values.values().all(|value| value.as_str().is_some()) {
                from_strings.push(words.join("Or"));
            } else {
                from_other_values.push(words.join("Or"));
            }
        }

        let parts = [from_strings, from_other_values].concat();
        (!parts.is_empty()).then(|| parts.concat())
    }

    /// The values that `child` can have in the variant, by their canonical text, if all are listed.
    fn listed_values(&self, child: &str) -> Option<BTreeMap<&str, &Value>> {
        let mut values = BTreeMap::new();
        for profile in &self.inside {
            let listed = profile.children.get(child)?.values.as_ref()?;
            values.extend(listed.iter().map(|(text, value)| (text.as_str(), value)));
        }
        Some(values)
    }

    /// The name of a member that the variant requires, and as few other alternatives as possible.
    fn name_by_required_member(&self) -> Option<String> {
        let others_requiring = |member: &String| {
            self.outside.iter().filter(|profile| profile.required.contains(member)).count()
        };
        self.inside[0]
            .required
            .iter()
            .filter(|member| self.requires(member) && others_requiring(member) < self.outside.len())
            .min_by_key(|member| (others_requiring(member), member.len()))
            .cloned()
    }

    /// A name such as `string id`, if only this variant gives that member that JSON type.
    fn name_by_member_type(&self) -> Option<String> {
        let first = self.inside[0];
        let member = first.discriminators.iter().find(|member| self.requires(member))?;
        let types = first.children.get(member)?.type_names();
        let is_unique = self.outside.iter().all(|profile| {
            profile.children.get(member).is_none_or(|summary| summary.type_names() != types)
        });
        is_unique.then(|| format!("{} {member}", types.join(" or ")))
    }
}

/// The words that say that `child` is `value`.
fn constant_words(child: &str, value: &Value) -> String {
    match value {
        Value::String(text) => camel_words(text),
        Value::Bool(true) => camel_words(child),
        Value::Bool(false) => format!("Not{}", camel_words(child)),
        _ => camel_words(&format!("{child} {value}")),
    }
}

fn name_by_length(tuple_length: Option<usize>) -> String {
    match tuple_length {
        None => "List".to_owned(),
        Some(2) => "Pair".to_owned(),
        Some(3) => "Triple".to_owned(),
        Some(length) => format!("TupleOf{length}"),
    }
}
