//! Sound suites for the check of fates.

use fastrand::Rng;
use serde_json::json;

use crate::support::adapter_program;

/// Each with its path. The first is the config.
pub type Files = Vec<(String, String)>;

pub const FORMATS: [&str; 11] =
    ["json", "jsonc", "jsonl", "yaml", "toml", "csv", "xml", "text", "bytes", "gherkin", "loader"];

fn suite(table: &str, files: &[(&str, &str)]) -> Files {
    let config = ("conformkit.toml".to_owned(), format!("[[fixtures]]\n{table}\n"));
    [config]
        .into_iter()
        .chain(files.iter().map(|(path, text)| ((*path).to_owned(), (*text).to_owned())))
        .collect()
}

/// A few cases of `name`, `given` and either `want` or `error`. No word is in them twice.
pub fn random(format: &str, rng: &mut Rng) -> Files {
    let mut word = || std::iter::repeat_with(|| rng.lowercase()).take(8).collect::<String>();
    let mut rows: Vec<[String; 4]> = (0..5).map(|_| [word(), word(), word(), word()]).collect();
    for (index, row) in rows.iter_mut().enumerate() {
        let is_rejected = index == 1 || index > 1 && rng.bool();
        row[if is_rejected { 2 } else { 3 }].clear();
    }
    let each = |write: &dyn Fn(&[String; 4]) -> String| rows.iter().map(write).collect::<String>();
    let object = |[name, given, want, error]: &[String; 4]| json!({"name": name, "given": given, "want": want, "error": error});
    let list = serde_json::to_string_pretty(&rows.iter().map(object).collect::<Vec<_>>()).unwrap();

    let (keys, text) = match format {
        "json" => ("format = 'json'".to_owned(), list),
        "jsonc" => (
            "format = 'jsonc'".to_owned(),
            format!("// first\n{}", list.replace("},", "}, /* next */")),
        ),
        "jsonl" => ("format = 'jsonl'".to_owned(), each(&|row| format!("{}\n", object(row)))),
        "yaml" => ("format = 'yaml'".to_owned(), each(&|row| format!("- {}\n", object(row)))),
        "toml" => (
            "format = 'toml'\ncases = '$.case[*]'".to_owned(),
            each(&|[name, given, want, error]| {
                format!(
                    "[[case]]\nname = '{name}'\ngiven = '{given}'\nwant = '{want}'\nerror = '{error}'\n"
                )
            }),
        ),
        "csv" => (
            "format = 'csv'".to_owned(),
            format!("name,given,want,error\n{}", each(&|row| row.join(",") + "\n")),
        ),
        "xml" => (
            "format = 'xml'\ncases = '$.case[*]'\nderive = { given = '{/in/0/#text}' }".to_owned(),
            format!(
                "<cases>\n{}</cases>\n",
                each(&|[name, given, want, error]| {
                    format!(
                        "<case name='{name}' want='{want}' error='{error}'><in>{given}</in></case>\n"
                    )
                })
            ),
        ),
        "text" => (
            "format = 'text'\nstarts = '^>'\ncontext = '^# (?<name>.+)'\ncomments = '^;.*'\n\
             pattern = '> (?<given>\\w+) = (?<want>\\w*) ! (?<error>\\w*)$'"
                .to_owned(),
            each(&|[name, given, want, error]| {
                format!("# {name}\n; a remark\n> {given} = {want} ! {error}\n\n")
            }),
        ),
        "loader" => (format!("loader = ['{}', 'cat']", adapter_program()), list),
        "bytes" => {
            let table = "kind = 'k'\nfiles = ['*.in']\nformat = 'bytes'\nsidecar = 'json'\ncheck = [{ want = '/sidecar' }]";
            return suite(table, &[("a.in", &rows[0][1]), ("a.json", &list)]);
        }
        "gherkin" => {
            return scenarios(&each(&|[name, given, want, error]| {
                format!("  Scenario: {name}\n    Given \"{given}\"\n    Then \"{want}{error}\"\n")
            }));
        }
        other => panic!("there is no suite in the format {other}"),
    };
    let table = format!(
        "kind = 'k'\nfiles = ['cases']\n{keys}\ninput = ['/given']\nfails = \"@.error != ''\"\n\
         check = [{{ want = '/want' }}, {{ want = '/error', from = 'error' }}]"
    );
    suite(&table, &[("cases", &text)])
}

fn scenarios(text: &str) -> Files {
    let table = "kind = 'k'\nfiles = ['*.feature']\nformat = 'gherkin'\nvocabulary = 'v.yaml'\n\
                 skip = \"@.tags[?@ == 'wip']\"\noptional = ['/tags']\nassertions.is = [{ got = '/out', want = '{0}' }]";
    let vocabulary = "steps:\n- {action: take, keyword: given, text: '\"{x}\"'}\n- {action: is, keyword: then, text: '\"{x}\"'}";
    suite(table, &[("a.feature", &format!("Feature: f\n{text}")), ("v.yaml", vocabulary)])
}

/// Suites that between them use each way to claim a value, each with how many values get which fate
/// by which key.
pub fn with_every_key() -> Vec<(&'static str, Files)> {
    let json =
        |keys: &str, text: &str| suite(&format!("files = ['a.json']\n{keys}"), &[("a.json", text)]);
    let sorting = json(
        r#"kind = '{/op}'
           cases = '$.groups[?@.live == true].tests[*]'
           aside = ['$.notes', '$.groups[*].tests[?@.draft == true]']
           count = '/total'
           comments = true
           id = '{2/heading} {/id}'
           tier = '{/level}'
           tags = ['/tags']
           operation = '/verb'
           input = ['/a']
           fails = '@.bad == true'
           may_fail = '@.shaky == true'
           accepts = '@.fine == true'
           skip = '@.todo'
           unchecked = ['/hint', { at = '/out', when = '@.bad == true' }]
           check = [{ want = '/out' }, { want = '/more', when = '@.full == true' }]"#,
        r#"{"title": "file", "total": 5, "notes": {"any": [1]}, "groups": [
            {"live": true, "description": "none yet", "tests": []},
            {"live": true, "heading": "first", "tests": ["a remark",
              {"id": 1, "op": "add", "verb": "plus", "level": "core", "tags": ["fast"], "rules": ["R1"], "a": 1, "out": 1, "hint": 0},
              {"id": 2, "op": "add", "a": 2, "bad": true, "out": 0, "description": ["two", "lines"], "draft": false},
              {"id": 3, "op": "add", "a": 3, "shaky": true, "out": 3, "full": true, "more": 4},
              {"id": 4, "op": "add", "a": 4, "fine": true},
              {"id": 5, "op": "add", "a": 5, "out": 5, "bad": false, "todo": "not yet"},
              {"draft": true, "a": 6}]}]}"#,
    );
    let completing = json(
        r#"kind = 'k'
           cases = '$.*.tests[*]'
           carry = ['last']
           inherit = ['mode']
           merge = ['env']
           defaults_from = '/usual'
           derive = { sign = '{2/sign}', text = '{/word}!' }
           rewrite = [{ at = ['/list'], split = ',' }, { at = ['/long'], as = 'joined' }, { at = ['/out'], as = 'json' }]
           input = ['/last', '/mode', '/env', '/size', '/sign', '/text', '/list', '/long', '/deep/a']
           record = true
           check = [{ want = '/out' }]"#,
        r#"{"usual": {"size": 1, "mode": "never"}, "env": {"a": 1, "b": {"c": 2, "d": 3}},
            "one": {"mode": "fast", "sign": -1, "tests": [
              {"last": 7, "env": {"b": {"c": 4}}, "word": "hello", "list": "p,q", "out": "[1]", "deep": {"a": 1}},
              {"env": {"b": {"c": 5}, "a": 0}, "long": ["ab", {"repeat": "c", "times": 2}], "word": null, "deep": {}}]},
            "two": {"mode": "unused", "tests": [{"last": null, "mode": "own", "env": {"b": {}}, "out": "1 2"}]}}"#,
    );
    let comparing = json(
        r#"kind = 'k'
           input = ['/a']
           steps = '/then'
           fails = "@.code && @.code != ''"
           check = [
             { want = '/out', otherwise = '/usual' },
             { want = '/code', from = 'error' },
             { want = '/issues', from = 'diagnostics', compare = 'set', by = ['/line'] },
             { want = '/meta', ignore = ['/time'], any_of = true },
           ]"#,
        r#"[{"a": 1, "out": 1, "usual": 2, "code": "", "then": [{"a": 2, "usual": 3, "then": []}]},
            {"a": 3, "out": null, "code": "E1", "issues": [{"line": 1, "text": "t"}]},
            {"a": 4, "meta": [{"size": 1, "time": 2}]}]"#,
    );
    let judging = json(
        "kind = 'k'\ncases = '$.tests[*]'\nstack = ['setup']\ninput = ['/a']\njudge = ['true']\njudged = ['/setup']",
        r#"{"setup": {"x": 1}, "tests": [{"a": 1, "setup": {"y": 2}}, {}]}"#,
    );
    let whole = json(
        "kind = 'k'\ncases = '$[*]'\ninput = ['/a']\ncheck = [{ want = '', echo = true }]",
        r#"[{"a": 1, "b": 2}]"#,
    );
    let flat = json(
        "kind = 'k'\ncases = '$.rows[*]'\npositions = ['a', 'out']\nflat = true\ndefaults_from = '/usual'\ninput = ['/a']\ncheck = [{ want = '/out' }]",
        r#"{"usual": {}, "rows": [[1, 2], 3, 4, {"p": 5}]}"#,
    );
    let including = suite(
        "kind = 'k'\nfiles = ['a.json']\ninclude = [{ at = '/a', file = 'd/{/from}.json' }]\ninput = ['/a']\naccepts = '@'",
        &[
            ("a.json", r#"{"schema": "s.schema.json", "from": "x"}"#),
            ("d/x.json", "[1]"),
            ("s.schema.json", "{}"),
        ],
    );
    let aliased = suite(
        "kind = 'k'\nfiles = ['a.yaml']\ncases = '$.tests[*]'\ninput = ['/a']\ncheck = [{ want = '/out' }]",
        &[(
            "a.yaml",
            "base: &base {a: shared, out: replaced}\ntests:\n- {<<: *base, out: wanted}\n",
        )],
    );
    let bytes = suite(
        "kind = 'k'\nfiles = ['*.in']\nformat = 'bytes'\ninput = ['/text']\nfails = \"search(@.path, 'n_')\"",
        &[("n_a.in", "contents")],
    );
    let encoded = suite(
        "kind = 'k'\nfiles = ['*.in']\nformat = 'bytes'\ninput = ['/base64']\naccepts = '@'",
        &[("a.in", "contents")],
    );
    let empty = json("kind = 'k'\ncases = '$[?!@.a]'\ninput = ['/a']\naccepts = '@'", "[{}]");
    let envelope = r#"{"schema": "k-fixture", "version": "1", "cases": [{"name": "n", "title": "sent", "expect": 1}]}"#;
    let envelopes = vec![
        ("conformkit.toml".to_owned(), String::new()),
        ("a.json".to_owned(), envelope.to_owned()),
    ];
    let tagged = "  @tier:extra\n  Scenario: one\n    Given \"a\"\n    Then \"b\"\n  @wip\n  Scenario: two\n    Given \"c\"\n    Then \"d\"\n";
    vec![
        (
            "2 aside compare, 2 sent input, 1 steers fails",
            json(
                "kind = 'k'\ninput = ['/a']\nfails = \"@.out == 'error'\"\ncheck = [{ want = '/out', compare = 'length' }]",
                r#"[{"a": 1, "out": [5, 6]}, {"a": 2, "out": "error"}]"#,
            ),
        ),
        (
            "2 aside aside, 1 aside comments, 4 aside skip, 2 aside unchecked, 3 compared check, \
             4 label (remark), 6 label id, 4 sent input, 1 steers accepts, 2 steers aside, 3 \
             steers cases, 1 steers count, 1 steers fails, 5 steers kind, 1 steers may_fail, 1 \
             steers operation, 1 steers rules, 1 steers tags, 1 steers tier, 1 steers when",
            sorting,
        ),
        (
            "3 aside (blank), 2 aside (overridden), 1 aside rewrite, 1 compared check, 17 sent \
             input, 1 steers carry",
            completing,
        ),
        (
            "2 aside (blank), 1 aside by, 1 aside ignore, 1 aside otherwise, 5 compared check, 4 \
             sent input, 1 steers fails",
            comparing,
        ),
        ("2 compared judged, 1 sent input, 1 steers cases", judging),
        ("1 compared check, 1 sent input", whole),
        ("1 aside (blank), 2 compared check, 3 sent input", flat),
        ("1 label (file), 1 steers include", including),
        ("1 aside (overridden), 1 compared check, 2 sent input", aliased),
        ("1 label (file), 2 sent input", bytes),
        ("1 label (file), 2 sent input", encoded),
        ("1 steers cases", empty),
        (
            "1 compared check, 1 label (file), 1 label id, 1 sent envelope, 1 steers envelope",
            envelopes,
        ),
        (
            "4 aside skip, 2 compared assertions, 2 label id, 2 sent vocabulary, 2 steers skip, 1 \
             steers tier",
            scenarios(tagged),
        ),
    ]
}

/// Broken suites, each with a part of its one error. In some, a weak claim would hide the slip. In
/// the others, a case stops short, and what it has not yet claimed must not be blamed.
pub fn with_one_slip() -> Vec<(&'static str, Files)> {
    let json = |keys: &str, text: &str| {
        let table = format!("kind = 'k'\nfiles = ['a.json']\ncases = '$..tests[*]'\n{keys}");
        suite(&table, &[("a.json", text), ("d.json", "[1]")])
    };
    let labelled = |keys: &str, value: &str| {
        let keys = format!("id = '{{/x}}'\ninput = ['/a']\naccepts = '@'\n{keys}");
        json(&keys, &format!(r#"{{"tests": [{{"a": 1, "x": {value}}}]}}"#))
    };
    let shared = |key: &str, text: &str| {
        json(&format!("{key} = ['env']\ninput = ['/env/a']\naccepts = '@'"), text)
    };
    let stopping = |keys: &str, case: &str| {
        let keys = format!(
            "inherit = ['mode']\nid = '{{2/heading}}'\ninput = ['/a', '/mode']\naccepts = '@'\n{keys}"
        );
        json(&keys, &format!(r#"{{"heading": "h", "mode": 1, "tests": [{case}]}}"#))
    };
    let joined = "rewrite = [{ at = ['/a'], as = 'joined' }]\ninput = ['/a']\naccepts = '@'";
    vec![
        ("account for /x", labelled("fails = '@'\ncheck = [{ want = '/x' }]", "1")),
        ("account for /x", labelled("check = [{ want = '/x', when = '@.a == 2' }]", "1")),
        ("account for /x", labelled("fails = '@.x'", r#""E1""#)),
        ("account for /x", labelled("skip = \"@.x == 'later'\"", r#""Later""#)),
        ("/env/b is in no case", shared("inherit", r#"{"env": {"a": 1, "b": 2}, "tests": [{}]}"#)),
        (
            "/env/b is in no case",
            shared("merge", r#"{"env": {"b": 2}, "tests": [{"env": {"a": 1}}]}"#),
        ),
        (
            "/env is in no case",
            json(
                "stack = ['env']\ninput = ['/a']\naccepts = '@'",
                r#"{"env": 1, "tests": [{"a": 1}]}"#,
            ),
        ),
        (
            "account for /env/b",
            shared(
                "inherit",
                r#"{"tests": [{"env": {"a": 1, "b": 2}, "tests": [{"env": {"a": 1}}]}]}"#,
            ),
        ),
        (
            "found string",
            json("input = ['/a']\naccepts = '@'", r#"{"tests": [{"a": 1}, "stray"]}"#),
        ),
        ("expected text", stopping("rewrite = [{ at = ['/a'], split = ',' }]", r#"{"a": 1}"#)),
        ("has its own /a", stopping("include = [{ at = '/a', file = 'd.json' }]", r#"{"a": 1}"#)),
        (
            "expected text",
            json(
                "carry = ['a']\nrewrite = [{ at = ['/b'], split = ',' }]\ninput = ['/a', '/b']",
                r#"{"tests": [{"a": null, "b": 1, "c": {}}]}"#,
            ),
        ),
        (
            "expected text",
            stopping(
                "rewrite = [{ at = ['/b'], as = 'json' }, { at = ['/a'], split = ',' }]",
                r#"{"a": 1, "b": "1 2"}"#,
            ),
        ),
        (
            "past the limit",
            json(joined, r#"{"tests": [{"a": [{"repeat": "x", "times": 1e9}]}, {"a": "b"}]}"#),
        ),
    ]
}
