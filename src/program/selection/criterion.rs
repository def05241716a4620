//! The options that narrow a selection, such as `--id` and `--tag`, one value at a time.

use std::fmt;

use conformkit_suite::cases::{Case, split_id};
use conformkit_suite::spelling;

/// One way to narrow a selection. Criteria of the same variant are alternatives, and criteria of
/// different variants must all hold.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Criterion {
    /// The case is in this file or folder of the suite. An empty path is the whole suite.
    Path(String),
    /// The case has this id.
    Id(String),
    /// The case's id contains this text.
    Containing(String),
    /// The case has this tag.
    Tag(String),
    /// The case does not have this tag. Unlike the others, all such criteria must hold.
    WithoutTag(String),
    /// The case is in this tier.
    Tier(String),
    /// The case is in this level, which is the tier `NAME`, `level-NAME` or `VERSION/NAME`.
    Level(String),
    /// The case is of this kind.
    Kind(String),
}

/// The level of a case in a suite with level manifests, where a tier is `VERSION/LEVEL`.
fn level_of(case: &Case) -> Option<&str> {
    let (_version, level) = case.origin.tier.split_once('/')?;
    Some(level)
}

/// Whether `file` is `path`, or lies in the folder `path`.
fn is_within(file: &str, path: &str) -> bool {
    let Some(rest) = file.strip_prefix(path) else { return false };
    path.is_empty() || rest.is_empty() || rest.starts_with('/')
}

impl Criterion {
    /// Whether `case` has the value that this criterion names. For [`Self::WithoutTag`], a match
    /// thus leaves the case out.
    pub(super) fn matches(&self, case: &Case, has_level_manifests: bool) -> bool {
        let tier = &*case.origin.tier;
        match self {
            Self::Path(path) => is_within(&case.origin.file, path),
            Self::Id(id) => case.id == *id,
            Self::Containing(text) => case.id.contains(text),
            Self::Tag(tag) | Self::WithoutTag(tag) => case.tags.contains(tag),
            Self::Tier(name) => tier == name,
            Self::Level(name) if has_level_manifests => level_of(case) == Some(name),
            Self::Level(name) => tier == name || tier.strip_prefix("level-") == Some(name),
            Self::Kind(kind) => *case.origin.kind_name == **kind,
        }
    }

    /// Whether the value is a whole name, for which a correction can be suggested.
    pub(super) fn can_be_misspelt(&self) -> bool {
        !matches!(self, Self::Path(_) | Self::Containing(_))
    }

    /// The value that was probably meant, if this one is misspelt. It is chosen from the values
    /// that `cases` have and the `best_so_far`, which earlier files gave.
    pub(super) fn suggestion(
        &self,
        cases: &[Case],
        best_so_far: Option<&str>,
        has_level_manifests: bool,
    ) -> Option<String> {
        let earlier = best_so_far.into_iter();
        let suggestion = match self {
            Self::Id(id) => {
                // The likeliest mistake is to give the name of a case without its file.
                let ids = earlier.chain(cases.iter().map(|case| &*case.id));
                let has_that_name = |full: &&str| split_id(full).1.strip_prefix("::") == Some(id);
                ids.clone().find(has_that_name).or_else(|| spelling::meant(id, ids))
            }
            Self::Tag(tag) | Self::WithoutTag(tag) => {
                let tags = cases.iter().flat_map(|case| &case.tags).map(String::as_str);
                spelling::meant(tag, earlier.chain(tags))
            }
            Self::Level(level) if has_level_manifests => {
                spelling::meant(level, earlier.chain(cases.iter().filter_map(level_of)))
            }
            Self::Tier(tier) | Self::Level(tier) => {
                let tiers = cases.iter().map(|case| &*case.origin.tier);
                spelling::meant(tier, earlier.chain(tiers))
            }
            Self::Kind(kind) => {
                let kinds = cases.iter().map(|case| &*case.origin.kind_name);
                spelling::meant(kind, earlier.chain(kinds))
            }
            Self::Path(_) | Self::Containing(_) => None,
        };
        suggestion.map(str::to_owned)
    }

    /// The message for a criterion that matches no case.
    pub(super) fn no_match_message(&self, suggestion: Option<&str>) -> String {
        let lacking = match self {
            Self::Containing(text) => format!("{text:?} in its id"),
            Self::WithoutTag(tag) => Self::Tag(tag.clone()).to_string(),
            _ => self.to_string(),
        };
        match suggestion {
            Some(suggestion) => format!("no case has {lacking}; did you mean {suggestion:?}?"),
            None => format!("no case has {lacking}"),
        }
    }
}

impl fmt::Display for Criterion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (option, value) = match self {
            Self::Path(value) => ("path", value),
            Self::Id(value) => ("id", value),
            Self::Containing(value) => ("grep", value),
            Self::Tag(value) => ("tag", value),
            Self::WithoutTag(value) => ("skip-tag", value),
            Self::Tier(value) => ("tier", value),
            Self::Level(value) => ("level", value),
            Self::Kind(value) => ("kind", value),
        };
        write!(formatter, "{option} {value:?}")
    }
}
