//! The entries of `check`: which field of a case is compared with which part of a reply, and by
//! which rule. This file only describes comparisons. The harness crate makes them.
//!
//! # Adding a rule of comparison
//!
//! 1. Add a variant to [`Compare`]. Its name is what users write after `compare =`, and its doc
//!    comment is the help that editors show.
//! 2. Add the arms that the compiler then asks for:
//!    - `Compare::operands` says what the rule works on. That decides which options, such as
//!      `tolerance`, are refused because the rule would ignore them.
//!    - `refuse_wrong_type` in `cases/wanted.rs` says which expectations fit the rule.
//!    - `crates/harness/src/judge/compare.rs` makes the comparison.
//!    - `answers_for` in `codegen/src/lower/outputs.rs` gives the type of the answers that can pass.
//!    - `is_partial` in `src/program/tools/explore/comparison.rs` says whether the rule wants only
//!      a part of an answer.
//! 3. If some expectation would hold for every answer, as an empty prefix does, say so in
//!    `matches_anything` in `cases.rs`. If the rule works on items, name it in the message about
//!    `items` and `by`, in `Check::refuse_ignored_options`.
//! 4. Add the rule's name to `conformance/schema/compare-fixture.schema.json`, and cases to
//!    `conformance/compare`. Describe the rule in docs/config.md.
//! 5. Run `cargo codegen`, which updates the config's JSON Schema and the files of that suite.
//!
//! # Adding an option
//!
//! Add a field to [`Check`], copy it in `Check::for_field`, and refuse it in `Check::validate` for
//! the rules that would ignore it. If Gherkin's assertions may have it too, list it in
//! `CHECK_OPTIONS` in `config/assertion.rs`.

use std::borrow::Cow;
use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::written::OneOrMany;
use crate::exact::Value;
use crate::{Fields, Filter, Pointer};

// `W` is `OneOrMany<Pointer>` as the config has it, and `Pointer` after `for_each_field`.
/// One comparison between a field of the case and a part of the reply.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Check")]
pub struct Check<W = Pointer> {
    /// The field with the expectation. A case that lacks it is not checked. Of a list of fields,
    /// each is compared with the member of the answer that has its name. In `assertions`, it is the
    /// wanted value itself, or a hole such as "{0}" or "{table}".
    #[schemars(with = "Option<serde_json::Value>")]
    pub want: W,
    /// The field with the expectation of a case that lacks `want`; of a list, the first that it has.
    pub otherwise: Option<W>,
    /// The check is made only of cases for which this holds.
    pub when: Option<Filter>,
    /// The check is not made of a case that has one of these fields, for which its `want` stands in.
    #[serde(skip)]
    pub stands_in_for: Vec<Pointer>,
    /// Whether conformkit added this check itself. Beside each check that has a `*`, it adds one
    /// that the two lists are equally long.
    #[serde(skip)]
    pub is_implied: bool,
    /// Where the answer is. By default all of it.
    #[serde(default)]
    pub got: Pointer,
    /// The member of the reply that `got` starts at.
    #[serde(default)]
    pub from: Source,
    /// The rule.
    #[serde(default)]
    pub compare: Compare,
    /// For `exact`, `set`, `multiset`, `includes` and `prefix`: the rule for items.
    #[serde(default)]
    pub items: Compare,
    /// For the same rules: compare only these parts of items that are objects.
    #[serde(default)]
    pub by: Vec<Pointer>,
    /// `want` is one value, or lists alternatives. All such checks of a case must hold at one index.
    #[serde(default)]
    pub any_of: bool,
    /// How far numbers may be apart.
    pub tolerance: Option<f64>,
    /// What counts of a number besides its value.
    #[serde(default)]
    pub numbers: Numbers,
    /// Text is compared without regard to letter case. The names of members are not.
    #[serde(default)]
    pub ignore_case: bool,
    /// The items of every list, at any depth, may come in any order. Repeats count.
    #[serde(default)]
    pub ignore_order: bool,
    /// Members left out on both sides. A `*` token stands for every item or member.
    #[serde(default)]
    pub ignore: Vec<Pointer>,
    /// The check binds only implementations whose `hello` lists this among its `features`.
    pub requires: Option<String>,
    /// `want` is part of the input on purpose, as in a round trip.
    #[serde(default)]
    pub echo: bool,
}

/// What counts of a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Numbers {
    /// Only its value: `1.0` is `1`, and `-0.0` is `0`.
    #[default]
    Value,
    /// Also the sign of a zero.
    Signed,
    /// Also the sign of a zero, and whether it is written as an integer.
    Strict,
    /// Only the nearest 64-bit float: `0.1` is `0.10000000000000001`.
    Float,
}

/// A member of a reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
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
    /// Lists with the same items, each as often, in any order.
    Multiset,
    /// Lists of the same length, whatever their items are.
    Length,
    /// The list has each wanted item.
    Includes,
    /// The list or string starts with what is wanted.
    Prefix,
    /// The string contains the wanted one.
    Substring,
    /// The wanted regular expression matches somewhere in the string.
    Pattern,
    /// Strings with the same HTML, once both are normalised as CommonMark's runner does it.
    Html,
}

/// What a rule works on. This decides which options of a check have an effect.
#[derive(Clone, Copy, PartialEq)]
enum Operands {
    /// Values of any type, with no separate rule for the items of a list.
    Values,
    /// Values that may be lists, whose items are compared as `items` and `by` say.
    Items,
    /// Only the lengths of two lists.
    Lengths,
    /// Only strings.
    Text,
}

impl Compare {
    fn operands(self) -> Operands {
        match self {
            Self::Subset | Self::TopSubset => Operands::Values,
            Self::Exact | Self::Set | Self::Multiset | Self::Includes | Self::Prefix => {
                Operands::Items
            }
            Self::Length => Operands::Lengths,
            Self::Substring | Self::Pattern | Self::Html => Operands::Text,
        }
    }
}

impl Check<OneOrMany<Pointer>> {
    /// Makes a check for each field that this entry names in `want` and `otherwise`.
    pub(super) fn for_each_field(&self) -> Result<Vec<Check>, &'static str> {
        let checks = match (&self.want, &self.otherwise) {
            (OneOrMany::One(want), None) => vec![self.for_field(want, self.got.clone())],
            (OneOrMany::One(want), Some(fallbacks)) => {
                self.for_fallbacks(want, fallbacks.as_slice())?
            }
            (OneOrMany::Many(wants), None) => self.for_members(wants)?,
            (OneOrMany::Many(_), Some(_)) => return Err("`otherwise` needs one field in `want`"),
        };
        checks.iter().try_for_each(Check::validate)?;
        Ok(checks)
    }

    /// Makes checks for `want` and its `fallbacks`. Each applies only to a case that lacks all the
    /// fields before it.
    fn for_fallbacks(
        &self,
        want: &Pointer,
        fallbacks: &[Pointer],
    ) -> Result<Vec<Check>, &'static str> {
        let mut checks = Vec::new();
        let mut preferred: Vec<Pointer> = Vec::new();
        for field in std::iter::once(want).chain(fallbacks) {
            if field.wildcards() > 0 || preferred.iter().any(|earlier| earlier.overlaps(field)) {
                return Err("`want` and `otherwise` are fields apart, with no `*`");
            }
            let check = self.for_field(field, self.got.clone());
            checks.push(Check { stands_in_for: preferred.clone(), ..check });
            preferred.push(field.clone());
        }
        Ok(checks)
    }

    /// Makes checks that compare each of `wants` with the answer's member of the same name.
    fn for_members(&self, wants: &[Pointer]) -> Result<Vec<Check>, &'static str> {
        if wants.is_empty() || wants.contains(&Pointer::default()) {
            return Err("a list in `want` names fields");
        }
        let names: BTreeSet<_> = wants.iter().map(|want| want.tokens().last()).collect();
        if names.len() < wants.len() {
            return Err(
                "two fields in `want` end in one name; give each a check with its own `got`",
            );
        }

        let member_of_answer =
            |want: &Pointer| Pointer::of(self.got.tokens().iter().chain(want.tokens().last()));
        Ok(wants.iter().map(|want| self.for_field(want, member_of_answer(want))).collect())
    }

    /// Makes a check of one field, with the options of this entry.
    fn for_field(&self, want: &Pointer, got: Pointer) -> Check {
        Check {
            want: want.clone(),
            otherwise: None,
            when: self.when.clone(),
            stands_in_for: Vec::new(),
            is_implied: false,
            got,
            from: self.from,
            compare: self.compare,
            items: self.items,
            by: self.by.clone(),
            any_of: self.any_of,
            tolerance: self.tolerance,
            numbers: self.numbers,
            ignore_case: self.ignore_case,
            ignore_order: self.ignore_order,
            ignore: self.ignore.clone(),
            requires: self.requires.clone(),
            echo: self.echo,
        }
    }
}

impl Check {
    /// The part of a list's `item` that is compared, as `by` says.
    ///
    /// With one pointer in `by`, that is the value it points at. With several, it is an object of
    /// those values. An item that is not an object is compared whole.
    pub fn compared_part<'a>(&self, item: &'a Value) -> Cow<'a, Value> {
        match (self.by.as_slice(), item) {
            ([only], Value::Object(_)) => Cow::Borrowed(only.get(item).unwrap_or(item)),
            (parts @ [_, _, ..], Value::Object(_)) => {
                let member =
                    |part: &Pointer| Some((part.tokens().join("/"), part.get(item)?.clone()));
                Cow::Owned(Value::object(parts.iter().filter_map(member)))
            }
            _ => Cow::Borrowed(item),
        }
    }

    /// The lists that the `*` tokens range over, as pairs of a list in the case and a list in the
    /// answer.
    pub(crate) fn paired_lists(&self) -> impl Iterator<Item = (Pointer, Pointer)> {
        self.want.lists().zip(self.got.lists())
    }

    /// Makes the implied check that two [paired lists](Self::paired_lists) have the same length.
    /// Without it, extra items in the answer would go unnoticed.
    pub(crate) fn of_length(&self, want: Pointer, got: Pointer) -> Self {
        Self {
            want,
            got,
            from: self.from,
            compare: Compare::Length,
            requires: self.requires.clone(),
            is_implied: true,
            ..Self::default()
        }
    }

    /// Whether the filter in `when`, if there is one, holds for `case`.
    pub(crate) fn is_meant_for(&self, case: &Fields) -> bool {
        self.when.as_ref().is_none_or(|filter| filter.matches(case))
    }

    /// Whether this check is made of `case`: the case has the wanted field, has no field that is
    /// preferred to it, and passes `when`.
    pub(crate) fn applies_to(&self, case: &Fields) -> bool {
        case.has(&self.want)
            && !self.stands_in_for.iter().any(|field| case.has(field))
            && self.is_meant_for(case)
    }

    /// Refuses an option that makes no sense, or that the rule would ignore.
    pub(super) fn validate(&self) -> Result<(), &'static str> {
        self.refuse_ignored_options()?;

        if self.ignore.contains(&Pointer::default()) {
            return Err("`ignore` names members, not the whole answer");
        }
        if self.want.wildcards() > 0 && self.got.wildcards() > self.want.wildcards() {
            return Err("`got` has a `*` for which `want` has none");
        }
        self.validate_tolerance()
    }

    fn refuse_ignored_options(&self) -> Result<(), &'static str> {
        let operands = self.compare.operands();

        let has_item_options = self.items != Compare::Exact || !self.by.is_empty();
        if has_item_options && operands != Operands::Items {
            return Err(
                "`items` and `by` need `compare` to be exact, set, multiset, includes or prefix",
            );
        }

        let loosens_values =
            self.tolerance.is_some() || self.ignore_case || !self.ignore.is_empty();
        if loosens_values && operands == Operands::Lengths {
            return Err("the rule `length` would ignore `tolerance`, `ignore_case` and `ignore`");
        }

        let compares_values = matches!(operands, Operands::Values | Operands::Items);
        if self.numbers != Numbers::Value && !compares_values {
            return Err("this rule would ignore `numbers`");
        }
        if !self.ignore.is_empty() && operands == Operands::Text {
            return Err("a rule for text would ignore `ignore`");
        }
        if self.ignore_order && (!compares_values || self.compare == Compare::Prefix) {
            return Err("this rule cannot ignore the order of lists");
        }
        Ok(())
    }

    fn validate_tolerance(&self) -> Result<(), &'static str> {
        let Some(tolerance) = self.tolerance else { return Ok(()) };
        if !tolerance.is_finite() || tolerance < 0.0 {
            return Err("`tolerance` is a finite number, zero or more");
        }
        if self.compare.operands() == Operands::Text {
            return Err("a rule for text would ignore `tolerance`");
        }
        Ok(())
    }
}
