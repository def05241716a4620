//! `conformkit.toml` as it is written, before defaults are filled in and keys are checked against
//! each other.
//!
//! The doc comments on types that derive `JsonSchema` are the help that editors show to users. After
//! changing such a type, run `cargo codegen` to update docs/conformkit.schema.json.
//!
//! # Adding a key to `[[fixtures]]`
//!
//! 1. Add a field to [`Fixtures`], and describe the key in docs/config.md.
//! 2. Carry its value into the `Kind` in `config/lowering.rs`. Wherever the key would have no
//!    effect, refuse it with `KeyLines::refuse`, and add a row to `config/lowering/tests.rs`.
//! 3. If it holds pointers into a case, list them in `config/uses.rs`, so that a pointer which
//!    finds nothing is reported.
//! 4. If it gives values a use, add a `Claim` in `fates/claim.rs`, and a suite to
//!    `tests/end_to_end/fates/suites.rs`.
//!
//! To add a value of `format`, see `formats.rs`. To add a rule of comparison or an option of
//! `check`, see `config/check.rs`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::shorthand::{Inherited, PointerAndTables};
use super::{Assertion, Check, Include, LinePattern, Unchecked};
use crate::exact::Value;
use crate::pointer::from_config_string;
use crate::{CasePath, Filter, Pointer, Template};

/// The keys of [`Fixtures`] that have an effect only when checks judge the answers.
pub(super) const CHECK_KEYS: [&str; 6] =
    ["check", "fails", "accepts", "may_fail", "record", "steps"];

/// Describes a suite. Paths and patterns start at the suite's folder.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "conformkit.toml")]
pub(super) struct Written {
    /// The suite's folder, from this file's, for a config that is kept elsewhere. Naming this
    /// file's folder then names that suite. With no other key, the suite describes itself.
    pub suite: Option<String>,
    /// `init` wrote this config as a draft. No run is green until the line is deleted.
    pub guessed: bool,
    /// The preset that this config is a copy of. A checkout need not use all that the preset names.
    pub preset: Option<String>,
    /// The suite's name in reports and archives.
    pub name: Option<String>,
    /// The suite's version. Without it, the manifest's.
    pub version: Option<String>,
    /// Patterns of schema files. By default `**/*.schema.json` and all in `schema/` or `schemas/`.
    pub schemas: Option<Vec<String>>,
    /// For each URL prefix that schemas refer to, the folder that stands for it.
    pub map: BTreeMap<String, String>,
    /// Whether a fixture must also satisfy each `format` in its schema.
    pub assert_formats: bool,
    /// Patterns of other files that cases depend on. They are packed, and part of the digest.
    pub assets: Vec<String>,
    /// Files and folders that hold no cases, for all tables.
    pub exclude: Vec<String>,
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
    /// The languages that `conformkit generate` writes types for.
    pub generate: Generate,
    /// The implementations that `conformkit run` runs, by name.
    pub implementations: BTreeMap<String, Implementation>,
    /// Keys that each `[[fixtures]]` table has, unless it gives them itself.
    pub shared: Fixtures,
    /// One table per kind of fixture. With none, the suite is an envelope suite.
    pub fixtures: Vec<Fixtures>,
}

/// The folder for each language, from that of this file.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Generate {
    /// The folder for a Rust crate of types, which also names it.
    pub rust: Option<String>,
    /// The folder for TypeScript source files.
    pub typescript: Option<String>,
    /// The folder for modules that Node runs as they are, with their declarations.
    pub javascript: Option<String>,
    /// The folder for a Python package.
    pub python: Option<String>,
}

/// How to run one implementation. Its paths start at the folder of this file.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table with a `command`")]
pub struct Implementation {
    /// The command of its adapter, which starts in the folder of this file.
    pub command: String,
    /// Its file of known failures and pinned answers.
    pub baseline: Option<String>,
    /// Its table of text that the message of each named rejection must contain.
    pub errors: Option<String>,
    /// Whether each case gets a process of its own.
    #[serde(default)]
    pub one_shot: bool,
    /// Whether it speaks JSON lines, even if the suite has an interface of its own.
    #[serde(default)]
    pub persistent: bool,
    /// How many seconds one answer may take.
    pub timeout: Option<f64>,
}

impl Implementation {
    /// Whether `word` is allowed as the name of an implementation.
    pub fn is_name(word: &str) -> bool {
        word.starts_with(char::is_alphanumeric)
            && word.chars().all(|character| character.is_alphanumeric() || "-_".contains(character))
    }
}

/// How requests reach an adapter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Interface {
    /// JSON lines with `seq`.
    #[default]
    Lines,
    /// A process per request reads the file's bytes and prints the output; exit status 1 rejects.
    Decoder,
    /// A process per request reads the sidecar as JSON and prints text; exit status 1 rejects.
    Encoder,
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
pub(super) struct Fixtures {
    /// What adapters are told, and the name of the trait's method. It may have holes, as `id` has.
    pub kind: Option<Template>,
    /// Patterns of the files. Each must match at least one.
    pub files: Vec<String>,
    /// The suite may have none of these files, as when a checkout lacks one version's folder.
    pub if_present: bool,
    /// Patterns of files to leave out, or the names of folders.
    pub exclude: Vec<String>,
    /// A file that lists, one per line and from its own folder, the files that count.
    pub list: Option<String>,
    /// How to read the files. By default as their extension says, or else as JSON.
    pub format: Option<Format>,
    /// With `format = "bytes"`: the file that holds the expectation. It is an extension, or a path
    /// with holes such as `expected/{file.stem}.json`.
    pub sidecar: Option<Template>,
    /// With `format = "text"`: a regular expression for where a case begins.
    pub starts: Option<LinePattern>,
    /// With `format = "text"`: what must match at each start. Its named groups are the fields.
    pub pattern: Option<LinePattern>,
    /// With `format = "text"`: regular expressions, such as one for headings. The named groups of
    /// the last match before a case are its fields too.
    pub context: Option<OneOrMany<LinePattern>>,
    /// With `format = "csv"`: what stands between cells. By default a comma.
    pub delimiter: Option<String>,
    /// With `format = "xml"`: the elements whose content is kept as it is written, as their `#text`.
    pub markup: Vec<String>,
    /// A command that reads the files, and prints each as JSON.
    pub loader: Vec<String>,
    /// The `loader` and the `judge`, or the one that this names, stay running for many files or cases.
    pub persistent: Option<Persistence>,
    /// Files are `{schema, version, cases}`: the kind follows from `schema`, and the input is
    /// every field that has no other use.
    pub envelope: bool,
    /// The files' schema. Without it, each file's own `schema` or `$schema` member decides.
    /// `{kind}` in the file name gives each kind its own, as in `schema/{kind}.schema.json`.
    pub schema: Option<String>,
    /// The JSONPath that finds the cases in a file. By default the file is a case, or a list of them.
    #[schemars(with = "Option<String>")]
    pub cases: CasePath,
    /// JSONPaths of the parts of a file that are knowingly ignored.
    #[schemars(with = "Option<Vec<String>>")]
    pub aside: Vec<CasePath>,
    /// With `true`, strings among the cases are comments, and so are objects that have only a
    /// `comment`. In text, all other lines are, or else what these regular expressions match.
    /// In Gherkin, the lines of descriptions that they match are not taken for slips.
    pub comments: Comments,
    /// Cases are lists, whose items have these names. In CSV, there is then no row of names.
    pub positions: Vec<String>,
    /// With `positions`: the cases follow one another in a list, with no brackets around each.
    pub flat: bool,
    /// Where a file states how many cases it has.
    pub count: Option<Pointer>,
    /// Fields taken from the nearest enclosing object that has them; or a table that says of each
    /// field how it is taken.
    pub inherit: Inherited,
    /// Fields taken from the case before. `null` cancels one.
    pub carry: Vec<String>,
    /// Defaults for fields that a case still lacks: a pointer to those in each file, a table of
    /// them, or a list of both.
    pub defaults: PointerAndTables,
    /// New fields, each from a template. `{1#}` is the key of the list that a case is in.
    pub derive: BTreeMap<String, Template>,
    /// Fields whose value is in another file of the suite.
    pub include: Vec<Include>,
    /// Changes to text fields, made in order.
    pub rewrite: Vec<Rewrite>,
    /// The case's name, which follows the file's path in its id. By default its `name` field.
    pub id: Option<Template>,
    /// Names may repeat within a file; a digest of the input tells such cases apart.
    pub repeated_names: bool,
    /// All that the adapter sees.
    pub input: Vec<Pointer>,
    /// Sends each case once for each table, whose members are added to the input. With a pointer
    /// to an input that holds a list, it is sent once for each item, with that in its place.
    pub runs: PointerAndTables,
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
    pub check: Vec<Check<OneOrMany<Pointer>>>,
    /// Cases with nothing to compare are meant: their answers are pinned in the baseline.
    /// With "output", they must be accepted too.
    pub record: Option<Recording>,
    /// A built-in judge's name, or a command, that conducts and judges each case.
    pub judge: Option<Judge>,
    /// Options of a built-in `judge`.
    pub judge_options: Vec<String>,
    /// The fields that the `judge` reads.
    pub judged: Vec<Pointer>,
    /// Fields that are knowingly neither input nor checked, in all cases or `when` a filter holds.
    pub unchecked: Vec<Unchecked>,
    /// Fields that this table names, and that no case needs to have.
    pub optional: Vec<Pointer>,
    /// Fields that hold tags: a list, or one string of words.
    pub tags: Vec<Pointer>,
    /// The case's tier. By default its file's.
    pub tier: Option<Template>,
    /// The field that lists the rules a case covers. By default `/rules`, unless that is input;
    /// `""` for none.
    pub rules: Option<Pointer>,
    /// The field that names a case's operation. By default the operation is the kind.
    pub operation: Option<Pointer>,
    /// With `format = "gherkin"`: the file that binds each step's text to an action.
    pub vocabulary: Option<String>,
    /// With `format = "gherkin"`: what each `Then` action asserts about the output.
    #[schemars(with = "Option<BTreeMap<String, Vec<Check<OneOrMany<Pointer>>>>>")]
    pub assertions: BTreeMap<String, Vec<Assertion>>,

    // The keys of earlier releases, which `migration` moves into those above.
    #[schemars(skip)]
    pub persistent_loader: Vec<String>,
    #[schemars(skip)]
    pub merge: Vec<String>,
    #[schemars(skip)]
    pub stack: Vec<String>,
    #[schemars(skip)]
    pub defaults_from: Option<Pointer>,
    #[schemars(skip)]
    pub runs_from: Option<Pointer>,
}

/// Which of a table's commands stay running.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "true, false, \"loader\" or \"judge\"")]
pub(super) enum Persistence {
    /// All, or none.
    All(bool),
    /// One.
    Only(Role),
}

/// What a command is for.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Role {
    /// It reads files.
    Loader,
    /// It judges cases.
    Judge,
}

/// How a fixture file is read.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Format {
    /// JSON.
    Json,
    /// One document of YAML 1.2.
    Yaml,
    /// JSON Lines: a list, with an item on each line.
    Jsonl,
    /// JSON with comments and trailing commas.
    Jsonc,
    /// TOML.
    Toml,
    /// CSV: a list of rows, whose cells are text.
    Csv,
    /// XML: the root element, with each attribute as text, and the children of each name as a list.
    Xml,
    /// Text, in which `starts` and `pattern` find the cases.
    Text,
    /// The file is one case: `path`, `base64`, `text` if it is UTF-8, and `sidecar`.
    Bytes,
    /// Each scenario is a case.
    Gherkin,
}

/// A change to text fields. Give `replace` and `with`, or `split`, or `as`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Rewrite {
    /// The fields.
    pub at: Vec<Pointer>,
    /// The change is made only to cases for which this holds.
    pub when: Option<Filter>,
    /// A regular expression.
    pub replace: Option<Pattern>,
    /// The literal text for each match.
    pub with: Option<String>,
    /// A regular expression at which the text is split into a list.
    pub split: Option<Pattern>,
    /// Another reading of the field.
    #[serde(rename = "as")]
    pub reading: Option<Reading>,
    /// With `as = "json"`: the field that gets the list of values, if there is not exactly one.
    pub otherwise: Option<Pointer>,
}

/// Whether answers are pinned, or which.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "true, false or \"output\"")]
pub(super) enum Recording {
    /// `true` is "answer".
    Flag(bool),
    /// What is pinned.
    Of(Record),
}

/// What is pinned of a case with nothing to compare.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Record {
    /// An output or a rejection.
    Answer,
    /// An output; a rejection fails.
    Output,
}

/// Another reading of a field.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Reading {
    /// A list of strings and `{repeat, times}` parts becomes one string.
    Joined,
    /// Text becomes the JSON value in it. Text with no value, or with several, is removed.
    Json,
    /// Text becomes the list of the JSON values in it, however many there are.
    JsonValues,
    /// Each `\uXXXX` becomes its character, in all text inside the field.
    Unescaped,
    /// Text that is a JSON number, `true`, `false` or `null` becomes that. Other text stays.
    Literal,
}

/// One string, or a list of them.
#[derive(Clone, Debug, JsonSchema)]
#[serde(untagged)]
pub(super) enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

impl<T> OneOrMany<T> {
    pub(super) fn as_slice(&self) -> &[T] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Many(many) => many,
        }
    }
}

impl<T: FromStr<Err: Display>> OneOrMany<T> {
    /// Parses a string, or each string in a list.
    fn parse(written: Value) -> Result<Self, String> {
        let parse_item = |item: &Value| match item.as_str() {
            Some(text) => text.parse().map_err(|error: T::Err| error.to_string()),
            None => Err("expected a string, or a list of strings".to_owned()),
        };
        match written {
            Value::Array(items) => {
                items.iter().map(parse_item).collect::<Result<_, _>>().map(Self::Many)
            }
            item => parse_item(&item).map(Self::One),
        }
    }
}

/// A derived implementation would only say that no variant fits, and not what is wrong with a
/// string.
impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(Value::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

/// What in a file is a comment.
#[derive(Clone, Debug, JsonSchema)]
#[serde(untagged)]
pub(super) enum Comments {
    Flag(bool),
    Matching(OneOrMany<LinePattern>),
}

impl Default for Comments {
    fn default() -> Self {
        Self::Flag(false)
    }
}

impl Comments {
    /// Whether the config has `comments = true`.
    pub(super) fn is_on(&self) -> bool {
        matches!(self, Self::Flag(true))
    }
}

impl<'de> Deserialize<'de> for Comments {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Bool(flag) => Ok(Self::Flag(flag)),
            patterns => OneOrMany::parse(patterns).map(Self::Matching).map_err(D::Error::custom),
        }
    }
}

/// A regular expression.
#[derive(Clone, Debug)]
pub(super) struct Pattern(pub regex::Regex);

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
pub(super) enum Judge {
    /// A built-in judge.
    BuiltIn(String),
    /// A command, run in the suite's folder.
    Command(Vec<String>),
}
