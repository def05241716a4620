//! Tests of the way from a config's text to its kinds. They start no process.

use std::path::Path;

use crate::config::origin::Origin;
use crate::config::{
    Completion, Config, Description, Input, Judge, Judging, Kind, Record, Syntax, presets,
};
use crate::{ErrorCode, Pointer, Problem};

/// The start of a table. It takes three lines, so the keys that a test adds begin on line 4.
const HEADER: &str = "[[fixtures]]\nkind = 'k'\nfiles = ['*']\n";

fn lower_in(root: &Path, text: &str) -> Result<Config, Problem> {
    let origin = Origin { root, description: &Description::Own };
    Config::lower(text.to_owned(), "conformkit.toml".into(), &origin)
}

fn lower(text: &str) -> Result<Config, Problem> {
    lower_in(Path::new("no-such-suite"), text)
}

fn kind_with(keys: &str) -> std::sync::Arc<Kind> {
    lower(&format!("{HEADER}{keys}")).unwrap().kinds.remove(0)
}

fn texts(pointers: &[Pointer]) -> Vec<String> {
    pointers.iter().map(Pointer::to_string).collect()
}

#[track_caller]
fn assert_config_refused(text: &str, line: Option<u32>, message: &str) {
    let Err(problem) = lower(text) else { panic!("this config was accepted:\n{text}") };
    assert!(problem.message.contains(message), "{:?} for:\n{text}", problem.message);
    assert_eq!(problem.code, ErrorCode::UnusableConfig, "{text}");
    assert_eq!(problem.line, line, "{text}");
}

/// Asserts that a table with the keys in `setting` is refused at `faulty_key`, which follows them.
#[track_caller]
fn assert_refused(setting: &str, faulty_key: &str, message: &str) {
    let before = format!("{HEADER}{setting}\n");
    let line = before.lines().count() as u32 + 1;
    // A last line shows that the error is at the key, and not merely at the end of the file.
    let text = format!("{before}{faulty_key}\nif_present = true\n");
    assert_config_refused(&text, Some(line), message);
}

/// Asserts that each of `keys` is refused as having no effect beside the keys in `setting`.
#[track_caller]
fn assert_ignored(setting: &str, keys: &[&str], reason: &str) {
    for key in keys {
        let (name, _) = key.split_once(" = ").unwrap();
        assert_refused(setting, key, &format!("`{name}` would be ignored {reason}"));
    }
}

const INPUT: &str = "input = ['/in']";
const TEXT: &str = "format = 'text'\nstarts = '^x'\npattern = 'x(?<in>.)'\ninput = ['/in']";
const CHECK_KEYS: [&str; 6] = [
    "check = [{ want = '/out' }]",
    "fails = '@.bad'",
    "accepts = '@.good'",
    "may_fail = '@.odd'",
    "record = true",
    "steps = '/then'",
];

#[test]
fn a_small_table_gets_its_defaults() {
    let kind = kind_with("input = ['/in']\ncheck = [{ want = '/out' }]");

    assert_eq!(kind.name.as_ref().unwrap().literal(), Some("k"));
    assert_eq!(kind.line, Some(1));
    assert_eq!(kind.layout.cases.as_str(), "$");
    assert_eq!(texts(kind.sending.listed()), ["/in"]);
    assert_eq!(kind.comparisons()[0].want.to_string(), "/out");
    assert_eq!(kind.naming.rules, Some(Pointer::of(["rules"])));
    assert!(kind.completion.is_empty());
}

#[test]
fn a_config_with_no_table_describes_envelopes() {
    let config = lower("").unwrap();
    let [kind] = config.kinds.as_slice() else { panic!("expected one kind") };

    assert!(kind.layout.is_envelope && kind.name.is_none() && kind.line.is_none());
    assert!(matches!(kind.sending.input, Input::Rest));
    assert!(kind.is_envelope_input("amount"));
    for name in ["expect", "expected", "exepct", "description", "tags"] {
        assert!(!kind.is_envelope_input(name), "{name}");
    }
}

#[test]
fn a_schema_for_each_kind_is_named_like_a_schema() {
    assert_refused(INPUT, "schema = '{kind}.json'", "ends in .schema.json");
}

#[test]
fn the_format_wins_over_the_extension() {
    let by_extension = kind_with(INPUT);
    assert_eq!(by_extension.format.syntax_of("a.YML"), Some(Syntax::Yaml));
    assert_eq!(by_extension.format.syntax_of("a.unknown"), Some(Syntax::Json));

    let stated = kind_with("input = ['/in']\nformat = 'csv'\ndelimiter = ';'");
    assert_eq!(stated.format.syntax_of("a.json"), Some(Syntax::Csv));
    assert_eq!(stated.format.data_options().unwrap().delimiter, b';');
}

#[test]
fn bytes_are_sent_without_being_listed_and_may_have_a_sidecar() {
    let beside = kind_with("format = 'bytes'\nsidecar = '.json'");
    assert_eq!(texts(beside.sending.listed()), ["/base64", "/text"]);
    assert_eq!(beside.sidecar_of("a/b.toml").as_deref(), Some("a/b.json"));

    let elsewhere = kind_with("format = 'bytes'\nsidecar = 'out/{file.stem}.txt'");
    assert_eq!(elsewhere.sidecar_of("a/b.toml").as_deref(), Some("out/b.txt"));
}

#[test]
fn a_scenario_is_its_own_input_and_expectation() {
    let suite = tempfile::tempdir().unwrap();
    std::fs::write(suite.path().join("words.json"), r#"{"steps": []}"#).unwrap();
    let text = format!(
        "tiers = [{{ name = 'core' }}]\n{HEADER}format = 'gherkin'\nvocabulary = 'words.json'"
    );

    let kind = &lower_in(suite.path(), &text).unwrap().kinds[0];

    assert!(matches!(kind.sending.input, Input::Actions));
    assert!(matches!(kind.judging, Judging::Assertions(_)));
    assert_eq!(texts(&kind.naming.tags), ["/tags"]);
    assert_eq!(kind.naming.usual_tier.as_deref(), Some("core"));
}

#[test]
fn positions_make_the_file_a_list_of_lists() {
    let kind =
        kind_with("positions = ['in', 'out']\nflat = true\ninput = ['/in']\noptional = ['/out']");

    assert_eq!(kind.layout.cases.as_str(), "$[*]");
    assert_eq!(kind.layout.items_per_case, Some(2));
    assert_eq!(kind.layout.required_items, ["in"]);
}

#[test]
fn the_nearest_source_of_a_field_comes_first() {
    let kind = kind_with(
        "cases = '$.tests[*]'\ninput = ['/a']\ndefaults = [{ a = 1 }, '/defaults']\n\
         inherit = ['a']\ncarry = ['a']",
    );
    assert!(matches!(
        kind.completion.as_slice(),
        [
            Completion::Carry(_),
            Completion::Inherit(_),
            Completion::FileDefaults(_),
            Completion::Default(..)
        ]
    ));
}

#[test]
fn a_derived_field_comes_after_those_that_it_is_made_from() {
    let kind = kind_with("input = ['/a']\nderive = { a = '{/b}', b = '{/c}' }");
    let [Completion::Derive(first, _), Completion::Derive(second, _)] = kind.completion.as_slice()
    else {
        panic!("expected two derived fields")
    };
    assert_eq!([first, second], ["b", "a"]);
}

#[test]
fn an_entry_of_check_becomes_a_check_for_each_field() {
    let kind =
        kind_with("input = ['/in']\ncheck = [{ want = ['/in', '/x/b'], got = '/r', echo = true }]");
    let checks: Vec<_> =
        kind.comparisons().iter().map(|check| (check.got.to_string(), check.echo)).collect();
    assert_eq!(checks, [("/r/in".to_owned(), true), ("/r/b".to_owned(), false)]);

    let kind = kind_with("input = ['/in']\ncheck = [{ want = '/a', otherwise = ['/b', '/c'] }]");
    assert_eq!(texts(&kind.comparisons()[2].stands_in_for), ["/a", "/b"]);
}

#[test]
fn record_may_be_a_flag_or_a_word() {
    let record =
        |value: &str| kind_with(&format!("{INPUT}\nrecord = {value}")).checks().unwrap().record;
    assert_eq!(record("false"), None);
    assert_eq!(record("true"), Some(Record::Answer));
    assert_eq!(record("'output'"), Some(Record::Output));
}

#[test]
fn persistent_may_name_one_of_two_commands() {
    let kind = kind_with("input = ['/in']\nloader = ['a']\njudge = ['b']\npersistent = 'judge'");
    assert!(!kind.format.loader().unwrap().is_persistent());
    assert!(matches!(kind.judge(), Some(Judge::Command(judge)) if judge.is_persistent()));
}

#[test]
fn the_field_rules_lists_rules_unless_it_has_another_use() {
    assert_eq!(kind_with("input = ['/rules/a']").naming.rules, None);
    assert_eq!(kind_with("input = ['/in']\nrules = ''").naming.rules, None);
    assert_eq!(kind_with("input = ['/in']\nrules = '/r'").naming.rules, Some(Pointer::of(["r"])));
}

#[test]
fn a_table_takes_shared_keys_unless_it_has_its_own() {
    let shared = "[shared]\ninput = ['/a', '/b']\ndefaults = { a = 1 }\n";
    let text = format!("{shared}{HEADER}defaults = {{ b = 2 }}\n{HEADER}input = ['/a']");
    let config = lower(&text).unwrap();

    assert_eq!(texts(config.kinds[0].sending.listed()), ["/a", "/b"]);
    assert_eq!(config.kinds[0].completion.len(), 2, "the two tables of defaults are merged");
    assert_eq!(texts(config.kinds[1].sending.listed()), ["/a"]);
}

#[test]
fn a_shared_key_is_refused_at_its_own_line() {
    let replaced = format!("[shared]\ninput = ['/a']\n{HEADER}{INPUT}");
    assert_config_refused(&replaced, Some(2), "no `[[fixtures]]` table takes `input`");

    let ignored = format!("[shared]\ndelimiter = ';'\n{HEADER}{INPUT}");
    assert_config_refused(&ignored, Some(2), "`delimiter` would be ignored");
}

#[test]
fn a_key_that_is_false_or_empty_is_not_refused() {
    kind_with("input = ['/in']\nflat = false\njudged = []\npersistent = false");
}

#[test]
fn a_missing_key_is_reported_at_its_table() {
    assert_config_refused("\n[[fixtures]]\nkind = 'k'", Some(2), "`files` is missing");
    assert_config_refused("\n[[fixtures]]\nfiles = ['*']", Some(2), "`kind` is missing");
    assert_config_refused(&format!("\n{HEADER}"), Some(2), "`input` is missing");
    assert!(lower(&format!("guessed = true\n{HEADER}")).is_ok(), "a draft may lack `input`");
}

#[test]
fn mistakes_outside_the_tables_are_explained() {
    assert_config_refused("[fixtures]\n", Some(1), "two brackets");
    assert_refused(INPUT, "name = 'suite'", "move it above the first `[`");
    assert_config_refused("\npreset = 'none'", Some(2), "there is no preset `none`");
    assert_config_refused("tiers = [{ name = 'a' }, { name = 'a' }]", None, "two tiers `a`");
    assert_config_refused(
        "tiers = [{ name = 'a', builds_on = 'a' }]",
        None,
        "not a tier before it",
    );
    assert!(lower(&presets::text("toml").unwrap()).is_ok());
}

#[test]
fn the_keys_of_one_format_are_refused_in_others() {
    assert_ignored(INPUT, &["sidecar = 'json'"], "without `format = \"bytes\"`");
    assert_ignored(INPUT, &["delimiter = ';'"], "without `format = \"csv\"`");
    let text_keys = ["starts = 'a'", "pattern = 'a'", "context = 'a'"];
    assert_ignored(INPUT, &text_keys, "without `format = \"text\"`");
    let gherkin_keys = ["vocabulary = 'v.json'", "assertions = { a = [] }"];
    assert_ignored(INPUT, &gherkin_keys, "without `format = \"gherkin\"`");
    for setting in ["format = 'json'", "loader = ['a']"] {
        assert_ignored(setting, &["markup = ['a']"], "unless the files are read as XML");
    }
    assert_ignored("loader = ['a']", &["format = 'json'"], "with a `loader`");
    assert_refused(INPUT, "comments = '^#'", "`comments` is true or false");
}

#[test]
fn gherkin_refuses_the_keys_for_data_and_for_checks() {
    let data_keys = [
        "carry = ['a']",
        "inherit = ['a']",
        "aside = ['$.a']",
        "positions = ['a']",
        "derive = { a = 'b' }",
        "include = [{ at = '/a', file = 'b' }]",
        "envelope = true",
        "schema = 'a.json'",
        "cases = '$.a'",
        "count = '/a'",
        "defaults = '/a'",
        "rewrite = [{ at = ['/a'], as = 'json' }]",
        "input = ['/a']",
        "chunks = { at = '/a', sizes = [1] }",
        "judge = 'toml'",
        "judged = ['/a']",
    ];
    assert_ignored("format = 'gherkin'", &data_keys, "in Gherkin");
    assert_ignored("format = 'gherkin'", &CHECK_KEYS, "in Gherkin");

    assert_refused("", "format = 'gherkin'", "needs a `vocabulary`");
    assert_refused(
        "format = 'gherkin'\nvocabulary = 'v'",
        "comments = true",
        "a regular expression",
    );
}

#[test]
fn text_refuses_the_keys_that_find_cases_in_data() {
    let keys = ["cases = '$.a'", "envelope = true", "count = '/n'", "positions = ['a']"];
    assert_ignored(TEXT, &keys, "with `format = \"text\"`");
    assert_refused(TEXT, "defaults = '/a'", "a file has no defaults");

    assert_refused("starts = 'a'", "format = 'text'", "needs `starts` and `pattern`");
    assert_refused("format = 'text'\nstarts = 'a'", "pattern = 'a'", "has no named group");
    assert_refused(TEXT, "context = '(?<in>.)'", "two groups are called `in`");
}

#[test]
fn bytes_and_csv_refuse_what_they_cannot_use() {
    let bytes = "format = 'bytes'";
    let keys = ["envelope = true", "positions = ['a']", "comments = true"];
    assert_ignored(bytes, &keys, "with `format = \"bytes\"`");
    assert_refused(bytes, "sidecar = 'a/b'", "`sidecar` is an extension");
    assert_refused(bytes, "sidecar = '{/name}'", "the holes of `sidecar` are parts of the path");

    for delimiter in ["delimiter = ';;'", "delimiter = '\"'", "delimiter = 'é'"] {
        assert_refused("format = 'csv'", delimiter, "one character of ASCII");
    }
}

#[test]
fn a_judge_and_checks_refuse_each_others_keys() {
    let judged = "input = ['/in']\njudge = 'toml'";
    assert_ignored(judged, &CHECK_KEYS, "with a `judge`");
    let run_keys = ["runs = { a = 1 }", "chunks = { at = '/in', sizes = [1] }"];
    assert_ignored(judged, &run_keys, "with a `judge`");

    assert_ignored(INPUT, &["judged = ['/a']"], "without a `judge`");
    assert_ignored("judge = ['a']", &["judge_options = ['b']"], "without a built-in `judge`");
    assert_config_refused(&format!("{HEADER}judge = []"), Some(1), "an empty command");
}

#[test]
fn persistent_needs_the_command_that_it_names() {
    for (setting, key) in [
        (INPUT, "persistent = true"),
        ("judge = 'toml'", "persistent = true"),
        ("judge = ['a']", "persistent = 'loader'"),
        ("loader = ['a']", "persistent = 'judge'"),
    ] {
        assert_ignored(setting, &[key], "without such a command");
    }
}

#[test]
fn the_layout_refuses_what_it_cannot_do() {
    // An old spelling of a key is refused under that spelling.
    assert_ignored(INPUT, &["inherit = ['a']", "merge = ['a']"], "without `cases`");
    assert_ignored(INPUT, &["flat = true"], "without `positions`");
    assert_refused("positions = ['a']\ncomments = true", "flat = true", "`flat` takes every item");
    assert_refused(INPUT, "positions = ['a', 'a']", "one name twice");
    assert_refused(INPUT, "exclude = ['[']", "unclosed character class");
}

#[test]
fn completion_refuses_what_it_cannot_do() {
    for (key, message) in [
        ("defaults = [{ in = 1 }, { in = 2 }]", "one table at most"),
        ("defaults = { inn = 1 }", "gives cases the field `inn`, and no other key names it"),
        ("derive = { inn = '{/a}' }", "gives cases the field `inn`, and no other key names it"),
        ("optional = ['/inn']", "which no other key names"),
        ("include = [{ at = '/in/*', file = 'a' }]", "`at` names one field"),
        ("rewrite = [{ at = ['/in'], replace = 'a' }]", "has `replace` and `with`"),
        ("rewrite = [{ at = [], as = 'json' }]", "`at` lists the fields"),
        ("rewrite = [{ at = ['/in'], split = ',', otherwise = '/b' }]", "`otherwise` needs"),
    ] {
        assert_refused(INPUT, key, message);
    }
}

#[test]
fn the_adapter_is_not_sent_the_answer() {
    let check = "check = [{ want = '/out' }]";
    for setting in [
        "input = ['/out']",
        "input = ['/out/part']",
        "input = ['/in']\nderive = { in = '{/between}', between = '{/out}' }",
        "input = ['/in']\nderive = { out = '{/in}' }",
    ] {
        assert_refused(setting, check, "the adapter would get the answer");
    }
    let in_kind_name = format!("[[fixtures]]\nkind = '{{/out}}'\nfiles = ['*']\n{INPUT}\n{check}");
    assert_config_refused(&in_kind_name, Some(5), "the adapter would get the answer");

    assert_refused(INPUT, "steps = '/in/then'", "would get the answers of the `steps`");
    assert_refused("", "input = ['']", "not the whole case");
    assert_refused("format = 'bytes'", "input = ['/path']", "gives the answer away");
}

#[test]
fn runs_must_fit_the_input() {
    assert_refused(INPUT, "runs = '/elsewhere'", "names one field of `input`");
    assert_refused(INPUT, "runs = '/in/*'", "names one field of `input`");
    assert_refused(INPUT, "runs = { in = 1 }", "would replace the case's own `in`");
    assert_refused("input = ['/in']\nfails = '@.in'", "runs = '/in'", "a filter reads /in");
}

#[test]
fn a_check_refuses_the_options_that_its_rule_would_ignore() {
    for (options, message) in [
        ("echo = true", "`echo` would be ignored, as /out is not input"),
        ("compare = 'subset', by = ['/a']", "`items` and `by` need"),
        ("compare = 'length', items = 'subset'", "`items` and `by` need"),
        ("compare = 'length', ignore_case = true", "the rule `length` would ignore"),
        ("compare = 'length', numbers = 'strict'", "would ignore `numbers`"),
        ("compare = 'html', numbers = 'strict'", "would ignore `numbers`"),
        ("compare = 'pattern', ignore = ['/a']", "would ignore `ignore`"),
        ("compare = 'substring', tolerance = 0.1", "would ignore `tolerance`"),
        ("compare = 'substring', ignore_order = true", "cannot ignore the order"),
        ("compare = 'prefix', ignore_order = true", "cannot ignore the order"),
        ("tolerance = -1.0", "a finite number, zero or more"),
        ("ignore = ['']", "not the whole answer"),
    ] {
        assert_refused(INPUT, &format!("check = [{{ want = '/out', {options} }}]"), message);
    }
}

#[test]
fn a_check_refuses_fields_that_it_cannot_pair_with_the_answer() {
    for (entry, message) in [
        ("want = []", "a list in `want` names fields"),
        ("want = ['/a/x', '/b/x']", "end in one name"),
        ("want = ['/a', '/b'], otherwise = '/c'", "needs one field in `want`"),
        ("want = '/a', otherwise = '/a/b'", "are fields apart"),
        ("want = '/a/*', got = '/*/*'", "`got` has a `*` for which `want` has none"),
    ] {
        assert_refused(INPUT, &format!("check = [{{ {entry} }}]"), message);
    }
}
