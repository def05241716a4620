//! What is compared with what, and by which rule.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Pointer;
use crate::exact::Value;

/// One comparison between a field of the case and a part of the reply.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// The field with the expectation. A case that lacks it is not checked.
    pub want: Pointer,
    /// Where the answer is. By default all of it.
    #[serde(default)]
    pub got: Pointer,
    /// The member of the reply that `got` starts at.
    #[serde(default)]
    pub from: Source,
    /// The rule.
    #[serde(default)]
    pub compare: Compare,
    /// For `set`, `includes` and `prefix`: the rule for items.
    #[serde(default)]
    pub items: Compare,
    /// For `set`, `includes` and `prefix`: compare only these parts of items that are objects.
    #[serde(default)]
    pub by: Vec<Pointer>,
    /// `want` lists alternatives. All such checks of a case must hold at one index.
    #[serde(default)]
    pub any_of: bool,
    /// How far numbers may be apart.
    pub tolerance: Option<f64>,
    /// Text is compared without regard to letter case. The names of members are not.
    #[serde(default)]
    pub ignore_case: bool,
    /// Members left out on both sides. A `*` token stands for every item or member.
    #[serde(default)]
    pub ignore: Vec<Pointer>,
    /// The check binds only implementations whose `hello` lists this among its `features`.
    pub requires: Option<String>,
    /// `want` is part of the input on purpose, as in a round trip.
    #[serde(default)]
    pub echo: bool,
}

/// A member of a reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    /// `output`
    #[default]
    Output,
    /// `error`
    Error,
    /// `diagnostics`; an empty list when the reply has none.
    Diagnostics,
}

/// A rule for comparing values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Compare {
    /// Equal, apart from member order and the spelling of numbers.
    #[default]
    Exact,
    /// Objects may have more members, at any depth. Lists keep their length and order.
    Subset,
    /// The outermost object may have more members.
    TopSubset,
    /// Lists with the same distinct items, in any order.
    Set,
    /// The list has each wanted item.
    Includes,
    /// The list or string starts with what is wanted.
    Prefix,
    /// The string contains the wanted one.
    Substring,
    /// The wanted regular expression matches somewhere in the string.
    Pattern,
}

/// What a `Then` step asserts. `{0}`, `{1}` and so on are its arguments, then its literals.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Assertion {
    /// The JSON Pointer into the output.
    pub got: String,
    /// The wanted value, or `"{n}"` for an argument.
    #[serde(default)]
    #[schemars(with = "Option<serde_json::Value>")]
    pub want: Value,
    /// The argument is a value of the language, typed as the vocabulary says, rather than text.
    #[serde(default)]
    pub typed: bool,
    /// The argument is a list, with this between its items.
    pub split: Option<String>,
    /// The rule.
    #[serde(default)]
    pub compare: Compare,
    /// How far numbers may be apart.
    pub tolerance: Option<f64>,
    /// Text is compared without regard to letter case.
    #[serde(default)]
    pub ignore_case: bool,
}

impl Compare {
    /// Says why the rule would ignore `tolerance`, or could not use it.
    fn refuse_tolerance(self, tolerance: Option<f64>) -> Result<(), &'static str> {
        match tolerance {
            Some(distance) if !distance.is_finite() || distance < 0.0 => {
                Err("`tolerance` is a finite number, zero or more")
            }
            Some(_) if self.is_for_text() => Err("a rule for text would ignore `tolerance`"),
            _ => Ok(()),
        }
    }

    fn is_for_text(self) -> bool {
        matches!(self, Self::Substring | Self::Pattern)
    }
}

impl Check {
    /// Says which of its options would have no effect.
    pub(super) fn validate(&self) -> Result<(), &'static str> {
        let is_for_lists =
            matches!(self.compare, Compare::Set | Compare::Includes | Compare::Prefix);
        if !is_for_lists && (self.items != Compare::Exact || !self.by.is_empty()) {
            Err("`items` and `by` need `compare` to be set, includes or prefix")
        } else if self.compare.is_for_text() && !self.ignore.is_empty() {
            Err("a rule for text would ignore `ignore`")
        } else if self.ignore.contains(&Pointer::default()) {
            Err("`ignore` names members, not the whole answer")
        } else if self.want.wildcards() > 0 && self.got.wildcards() > self.want.wildcards() {
            Err("`got` has a `*` for which `want` has none")
        } else {
            self.compare.refuse_tolerance(self.tolerance)
        }
    }
}

impl Assertion {
    /// Says which of its options is malformed, or would have no effect.
    pub(super) fn validate(&self) -> Result<(), String> {
        self.got.parse::<Pointer>()?;
        if self.typed && self.split.is_some() {
            return Err("an assertion has `typed` or `split`, not both".to_owned());
        }
        Ok(self.compare.refuse_tolerance(self.tolerance)?)
    }
}
