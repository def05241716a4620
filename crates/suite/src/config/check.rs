//! What is compared with what, and by which rule.

use std::borrow::Cow;
use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::written::OneOrMany;
use crate::exact::Value;
use crate::{Fields, Filter, Pointer};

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
    /// The config does not have it: it follows from a `*` in another check.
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
        matches!(self, Self::Substring | Self::Pattern | Self::Html)
    }
}

impl Check<OneOrMany<Pointer>> {
    /// A check for each field that it names.
    pub(super) fn for_each_field(&self) -> Result<Vec<Check>, &'static str> {
        let checks = match (&self.want, &self.otherwise) {
            (OneOrMany::One(want), None) => vec![self.of(want, self.got.clone())],
            (OneOrMany::One(want), Some(others)) => {
                let (mut checks, mut earlier) = (Vec::new(), Vec::<Pointer>::new());
                for field in [want].into_iter().chain(others.as_slice()) {
                    if field.wildcards() > 0 || earlier.iter().any(|it| it.overlaps(field)) {
                        return Err("`want` and `otherwise` are fields apart, with no `*`");
                    }
                    checks.push(Check {
                        stands_in_for: earlier.clone(),
                        ..self.of(field, self.got.clone())
                    });
                    earlier.push(field.clone());
                }
                checks
            }
            (OneOrMany::Many(_), Some(_)) => return Err("`otherwise` needs one field in `want`"),
            (OneOrMany::Many(wants), None) => {
                if wants.is_empty() || wants.contains(&Pointer::default()) {
                    return Err("a list in `want` names fields");
                }
                let names = BTreeSet::from_iter(wants.iter().map(|want| want.tokens().last()));
                if names.len() < wants.len() {
                    return Err(
                        "two fields in `want` end in one name; give each a check with its own `got`",
                    );
                }
                let member = |want: &Pointer| {
                    Pointer::of(self.got.tokens().iter().chain(want.tokens().last()))
                };
                wants.iter().map(|want| self.of(want, member(want))).collect()
            }
        };
        checks.iter().try_for_each(Check::validate)?;
        Ok(checks)
    }

    fn of(&self, want: &Pointer, got: Pointer) -> Check {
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
    /// What is compared of an `item` of a list. With one pointer in `by`, an object stands for that
    /// part, and other items for themselves.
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

    /// Each list of `want` whose items a `*` pairs with those of a list of `got`, and that list.
    pub(crate) fn paired_lists(&self) -> impl Iterator<Item = (Pointer, Pointer)> {
        self.want.lists().zip(self.got.lists())
    }

    /// The check that one of its paired lists is as long in the answer as in the case.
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

    /// Whether `when` lets it be made of `case`.
    pub(crate) fn is_meant_for(&self, case: &Fields) -> bool {
        self.when.as_ref().is_none_or(|filter| filter.matches(case))
    }

    /// Whether it is made of `case`.
    pub(crate) fn applies_to(&self, case: &Fields) -> bool {
        case.has(&self.want)
            && !self.stands_in_for.iter().any(|field| case.has(field))
            && self.is_meant_for(case)
    }

    /// Says which of its options would have no effect.
    pub(super) fn validate(&self) -> Result<(), &'static str> {
        let is_for_lists = matches!(
            self.compare,
            Compare::Exact | Compare::Set | Compare::Multiset | Compare::Includes | Compare::Prefix
        );
        let reads_items = self.tolerance.is_some() || self.ignore_case || !self.ignore.is_empty();
        if !is_for_lists && (self.items != Compare::Exact || !self.by.is_empty()) {
            Err("`items` and `by` need `compare` to be exact, set, multiset, includes or prefix")
        } else if self.compare == Compare::Length && reads_items {
            Err("the rule `length` would ignore `tolerance`, `ignore_case` and `ignore`")
        } else if self.numbers != Numbers::Value
            && (self.compare.is_for_text() || self.compare == Compare::Length)
        {
            Err("this rule would ignore `numbers`")
        } else if self.compare.is_for_text() && !self.ignore.is_empty() {
            Err("a rule for text would ignore `ignore`")
        } else if self.ignore_order
            && (self.compare.is_for_text()
                || matches!(self.compare, Compare::Length | Compare::Prefix))
        {
            Err("this rule cannot ignore the order of lists")
        } else if self.ignore.contains(&Pointer::default()) {
            Err("`ignore` names members, not the whole answer")
        } else if self.want.wildcards() > 0 && self.got.wildcards() > self.want.wildcards() {
            Err("`got` has a `*` for which `want` has none")
        } else {
            self.compare.refuse_tolerance(self.tolerance)
        }
    }
}
