//! `conformkit.toml`. The doc comments here are also the help that editors show.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::exact::Value;
use crate::pointer::from_config_string;
use crate::{CasePath, ErrorCode, Filter, Pointer, Problem, Template};

/// Describes a suite. Paths and patterns start at the suite's folder.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "conformkit.toml")]
pub struct Config {
    /// The suite's name in reports and archives.
    pub name: Option<String>,
    /// The suite's version. Without it, the manifest's.
    pub version: Option<String>,
    /// Patterns of schema files. By default `**/*.schema.json` and all in `schema/` or `schemas/`.
    pub schemas: Option<Vec<String>>,
    /// For each URL prefix that schemas refer to, the folder that stands for it.
    pub map: BTreeMap<String, String>,
    /// Patterns of other files that cases depend on. They are packed, and part of the digest.
    pub assets: Vec<String>,
    /// The interface that adapters speak unless `--persistent` is given.
    pub interface: Interface,
    /// Tiers, lowest first.
    pub tiers: Vec<TierRule>,
    /// Conformance levels that are read from manifests, one folder per version of the spec.
    pub levels: Option<Levels>,
    /// The rules of the spec. Each needs a case that names it.
    pub rules: Vec<String>,
    /// The operations of the spec. Each needs a case.
    pub operations: Vec<String>,
    /// Schema properties that no fixture needs to have, by name or location, each with a reason.
    pub unexercised: BTreeMap<String, String>,
    /// One table per kind of fixture. With none, the suite is an envelope suite.
    pub fixtures: Vec<Fixtures>,
}

/// How requests reach an adapter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Interface {
    /// JSON lines with `seq`.
    #[default]
    Lines,
    /// A process per request reads the file's bytes and prints the output; a non-zero exit rejects.
    Decoder,
    /// A process per request reads the input and prints the output; a non-zero exit is a crash.
    Bare,
}

/// A tier, and the files in it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TierRule {
    /// Its name.
    pub name: String,
    /// Patterns of its files. A file that several tiers match is in the last of them.
    #[serde(default)]
    pub files: Vec<String>,
    /// An earlier tier that must be reached too.
    pub builds_on: Option<String>,
}

/// Level manifests: `{"levels": {NAME: {"test_files": [...], "operations": [...]}}}`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Levels {
    /// The pattern of the manifests. Each one's folder is named for a version of the spec.
    pub manifests: String,
    /// The kind of fixture that their test files hold.
    pub kind: String,
    /// Test files may be named before they are written. Their level is then not reached.
    #[serde(default)]
    pub planned: bool,
}

/// One kind of fixture.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fixtures {
    /// What adapters are told, and the name of the trait's method.
    pub kind: Option<String>,
    /// Patterns of the files. Each must match at least one.
    pub files: Vec<String>,
    /// Patterns of files to leave out.
    pub exclude: Vec<String>,
    /// A file that lists, one per line and from its own folder, the files that count.
    pub list: Option<String>,
    /// How to read the files. By default JSON or YAML, by their extension.
    pub format: Option<Format>,
    /// With `format = "bytes"`: the extension of the file beside each that holds the expectation.
    pub sidecar: Option<String>,
    /// A command that is given a file's path and prints it as JSON.
    pub loader: Vec<String>,
    /// Files are `{schema, version, cases}`: the kind follows from `schema`, and the input is
    /// every field that has no other use.
    pub envelope: bool,
    /// The files' schema. Without it, each file's own `schema` or `$schema` member decides.
    pub schema: Option<String>,
    /// The JSONPath that finds the cases in a file. By default the file is the case.
    #[schemars(with = "Option<String>")]
    pub cases: CasePath,
    /// Where a file states how many cases it has.
    pub count: Option<Pointer>,
    /// Fields taken from the nearest enclosing object that has them.
    pub inherit: Vec<String>,
    /// Fields whose objects are merged, at every depth, with those of all enclosing objects.
    pub merge: Vec<String>,
    /// Fields taken from the case before. `null` cancels one.
    pub carry: Vec<String>,
    /// Where a file keeps an object of defaults for its cases.
    pub defaults_from: Option<Pointer>,
    /// Defaults for fields that a case still lacks.
    #[schemars(with = "Option<BTreeMap<String, serde_json::Value>>")]
    pub defaults: BTreeMap<String, Value>,
    /// Changes to text fields, made in order.
    pub rewrite: Vec<Rewrite>,
    /// The case's name, which follows the file's path in its id. By default its `name` field.
    pub id: Option<Template>,
    /// Names may repeat within a file; a digest of the input tells such cases apart.
    pub repeated_names: bool,
    /// All that the adapter sees.
    pub input: Vec<Pointer>,
    /// Sends each case once per entry, with the entry's members added to the input.
    #[schemars(with = "Option<Vec<BTreeMap<String, serde_json::Value>>>")]
    pub runs: Vec<BTreeMap<String, Value>>,
    /// Sends each case whole, and again split into chunks.
    pub chunks: Option<Chunks>,
    /// Where a case keeps follow-up steps, which are read like cases and sent after it.
    pub steps: Option<Pointer>,
    /// When this holds, the case must be rejected.
    pub fails: Option<Filter>,
    /// When this holds, the case must be accepted even if it has nothing to compare.
    pub accepts: Option<Filter>,
    /// When this holds, the case may be rejected.
    pub may_fail: Option<Filter>,
    /// When this holds, the case is not run.
    pub skip: Option<Filter>,
    /// What to compare.
    #[serde(deserialize_with = "shared")]
    pub check: Vec<Arc<Check>>,
    /// Cases with nothing to compare are meant: their answers are pinned in the baseline.
    pub record: bool,
    /// A built-in judge's name, or a command, that conducts and judges each case.
    pub judge: Option<Judge>,
    /// The fields that the `judge` reads.
    pub judged: Vec<Pointer>,
    /// Fields that are knowingly neither input nor checked.
    pub unchecked: Vec<Pointer>,
    /// Fields that hold tags: a list, or one string of words.
    pub tags: Vec<Pointer>,
    /// The case's tier. By default its file's.
    pub tier: Option<Template>,
    /// The field that lists the rules a case covers. By default `/rules`, unless that is input.
    pub rules: Option<Pointer>,
    /// The field that names a case's operation. By default the operation is the kind.
    pub operation: Option<Pointer>,
    /// With `format = "gherkin"`: the file that binds each step's text to an action.
    pub vocabulary: Option<String>,
    /// With `format = "gherkin"`: what each `Then` action asserts about the output.
    pub assertions: BTreeMap<String, Vec<Assertion>>,
}

/// How a fixture file is read.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// JSON.
    Json,
    /// One document of YAML 1.2.
    Yaml,
    /// The file is one case: `path`, `base64`, `text` if it is UTF-8, and `sidecar`.
    Bytes,
    /// Each scenario is a case.
    Gherkin,
}

/// A change to text fields. Give `replace` and `with`, or `as`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rewrite {
    /// The fields.
    pub at: Vec<Pointer>,
    /// A regular expression.
    pub replace: Option<Pattern>,
    /// The literal text for each match.
    pub with: Option<String>,
    /// Another reading of the field.
    #[serde(rename = "as")]
    pub reading: Option<Reading>,
}

/// Another reading of a field.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reading {
    /// A list of strings and `{repeat, times}` parts becomes one string.
    Joined,
    /// Text becomes the JSON value in it. Text with no value, or with several, is removed.
    Json,
}

/// A regular expression.
#[derive(Clone, Debug)]
pub struct Pattern(pub regex::Regex);

from_config_string!(Pattern);

impl FromStr for Pattern {
    type Err = regex::Error;

    fn from_str(text: &str) -> Result<Self, regex::Error> {
        regex::Regex::new(text).map(Self)
    }
}

/// Splitting a text field into chunks of bytes. The adapter gets a list of base64 strings.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Chunks {
    /// The field, within the input.
    pub at: Pointer,
    /// The chunk sizes, in bytes.
    pub sizes: Vec<std::num::NonZeroUsize>,
}

/// Who judges cases that checks cannot describe.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a built-in judge's name, or a command as a list of words")]
pub enum Judge {
    /// A built-in judge.
    BuiltIn(String),
    /// A command, run in the suite's folder.
    Command(Vec<String>),
}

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
    /// Members left out on both sides. A `*` token stands for every item or member.
    #[serde(default)]
    pub ignore: Vec<Pointer>,
    /// The check binds only implementations whose `hello` lists this among its `features`.
    pub requires: Option<String>,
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
}

/// serde's own support for `Arc` is a feature, which would be turned on for users too.
fn shared<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Arc<Check>>, D::Error> {
    Ok(Vec::deserialize(deserializer)?.into_iter().map(Arc::new).collect())
}

impl Config {
    /// Reads TOML. The problem lacks only the file's name.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let config: Self = parse_toml(text, ErrorCode::UnusableConfig)?;
        let mut table_lines = (1..)
            .zip(text.lines())
            .filter(|(_, line)| line.trim_start().starts_with("[[fixtures]]"));
        for table in &config.fixtures {
            let line = table_lines.next().map_or(1, |(number, _)| number);
            if let Some(mistake) = table.mistake() {
                return Err(ErrorCode::UnusableConfig.because(mistake).on_line(line));
            }
        }
        for (index, tier) in config.tiers.iter().enumerate() {
            let is_earlier =
                |base: &String| config.tiers[..index].iter().any(|other| other.name == *base);
            if let Some(base) = tier.builds_on.as_ref().filter(|base| !is_earlier(base)) {
                let message = format!(
                    "tier `{}` builds on `{base}`, which is not a tier before it",
                    tier.name
                );
                return Err(ErrorCode::UnusableConfig.because(message));
            }
        }
        Ok(config)
    }

    /// The JSON Schema of the config, for editors.
    pub fn json_schema() -> Value {
        Value::from_serialize(&schemars::schema_for!(Config)).unwrap_or_default()
    }
}

/// Reads TOML as `T`; a fault is reported under `code`, with its line.
pub fn parse_toml<T: serde::de::DeserializeOwned>(
    text: &str,
    code: ErrorCode,
) -> Result<T, Problem> {
    toml_edit::de::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        code.because(error.message()).on_line(before.matches('\n').count() as u32 + 1)
    })
}

impl Fixtures {
    fn mistake(&self) -> Option<&'static str> {
        let is_bytes = self.format == Some(Format::Bytes);
        let is_gherkin = self.format == Some(Format::Gherkin);
        let is_half = |rewrite: &Rewrite| {
            rewrite.replace.is_some() != rewrite.with.is_some()
                || rewrite.replace.is_some() == rewrite.reading.is_some()
        };
        let is_list_rule = |check: &Check| {
            matches!(check.compare, Compare::Set | Compare::Includes | Compare::Prefix)
        };
        let has_item_options =
            |check: &Check| check.items != Compare::Exact || !check.by.is_empty();
        let any_check =
            |is_wrong: &dyn Fn(&Check) -> bool| self.check.iter().any(|check| is_wrong(check));
        let mistakes = [
            (self.files.is_empty(), "`files` is missing"),
            (self.kind.is_none() && !self.envelope, "`kind` is missing"),
            (
                self.input.is_empty() && !(self.envelope || is_bytes || is_gherkin),
                "`input` is missing: list the fields that the adapter sees",
            ),
            (
                self.input.iter().any(|field| field.tokens().is_empty()),
                "`input` names fields, not the whole case",
            ),
            (
                is_bytes && self.input.contains(&Pointer::of(["path"])),
                "`/path` cannot be input: a file's path gives the answer away",
            ),
            (self.sidecar.is_some() && !is_bytes, "`sidecar` needs `format = \"bytes\"`"),
            (
                self.vocabulary.is_some() != is_gherkin,
                "`vocabulary` and `format = \"gherkin\"` go together",
            ),
            (
                self.format.is_some() && !self.loader.is_empty(),
                "give `format` or `loader`, not both",
            ),
            (self.judge.is_none() && !self.judged.is_empty(), "`judged` needs a `judge`"),
            (self.judge == Some(Judge::Command(Vec::new())), "`judge` is an empty command"),
            (
                self.judge.is_some()
                    && !(self.check.is_empty()
                        && self.runs.is_empty()
                        && self.chunks.is_none()
                        && self.steps.is_none()),
                "a `judge` conducts the whole case, so `check`, `runs`, `chunks` and `steps` would be ignored",
            ),
            (self.rewrite.iter().any(is_half), "a `rewrite` has `replace` and `with`, or `as`"),
            (
                any_check(&|check| has_item_options(check) && !is_list_rule(check)),
                "`items` and `by` need `compare` to be set, includes or prefix",
            ),
            (
                any_check(&|check| check.tolerance.is_some_and(|by| !by.is_finite() || by < 0.0)),
                "`tolerance` is a finite number, zero or more",
            ),
        ];
        mistakes.into_iter().find_map(|(is_made, message)| is_made.then_some(message))
    }
}
