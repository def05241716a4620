//! Adapters in Python and Node that are only their methods, and the generated `serve`.

use crate::support::{SUM_SCHEMA, Scratch, sums};

/// Gives the demo suite a second kind, `sum`.
fn add_a_kind(scratch: &Scratch) {
    scratch.write("conformance/schema/sum-fixture.schema.json", SUM_SCHEMA);
    scratch.write("conformance/sums.json", sums(&[("two", 1, 1, 2)]).replace("1.0.0", "0.1.0"));
    scratch.run("generate --check").exits(1).says(&["kinds."]);
    scratch.run("generate").exits(0);
}

#[test]
#[ignore = "it needs Python and mypy; CI runs it"]
fn python_from_init_to_a_new_kind() {
    let scratch = Scratch::new();
    let run = "run --impl 'python3 conformance/adapter.py'";
    let check = || scratch.tool("mypy --strict conformance/adapter.py");
    scratch.run("init --adapter python").exits(0);
    scratch.run(run).exits(0).says(&["3 passed"]);
    check().exits(0);
    add_a_kind(&scratch);
    check().exits(1).says(&["missing following \"Implementation\" protocol member", "sum"]);
    scratch.run(run).exits(1).says(&["3 passed", "there is no method sum"]);
    let method = "    def sum(self, given: fixtures.SumInput) -> int:\n        return given['a'] + given['b']\n\n    def divide";
    scratch.edit("conformance/adapter.py", "    def divide", method);
    check().exits(0);
    scratch.run(run).exits(0).says(&["4 passed"]);
}

#[test]
#[ignore = "it needs Node and tsc; CI runs it"]
fn javascript_from_init_to_a_new_kind() {
    let scratch = Scratch::new();
    let run = "run --impl 'node conformance/adapter.mjs'";
    let check = || scratch.tsc("--noEmit --allowJs conformance/adapter.mjs");
    scratch.run("init --adapter node").exits(0);
    scratch.run(run).exits(0).says(&["3 passed"]);
    check().exits(0);
    add_a_kind(&scratch);
    check().says(&["Property 'sum' is missing"]);
    scratch.run(run).exits(1).says(&["3 passed", "there is no method sum"]);
    scratch.edit(
        "conformance/adapter.mjs",
        "  divide(",
        "  sum: ({ a, b }) => Number(a) + Number(b),\n  divide(",
    );
    check().exits(0);
    scratch.run(run).exits(0).says(&["4 passed"]);
}

#[test]
#[ignore = "it needs Node and tsc; CI runs it"]
fn typescript_from_init_to_a_new_kind() {
    let scratch = Scratch::new();
    let run = "run --impl 'node built/adapter.js'";
    let build =
        || scratch.tsc("--outDir built --noUnusedLocals --verbatimModuleSyntax src/adapter.ts");
    scratch.run("init --adapter node").exits(0);
    scratch.edit(
        "conformance/conformkit.toml",
        "javascript = \"generated\"",
        "typescript = \"../src/fixtures\"",
    );
    scratch.write("package.json", r#"{"type": "module"}"#).run("generate").exits(0);
    let adapter = scratch
        .read("conformance/adapter.mjs")
        .replace("generated/implementation.mjs", "fixtures/implementation.js");
    scratch.write("src/adapter.ts", adapter);
    build().exits(0);
    scratch.run(run).exits(0).says(&["3 passed"]);
    add_a_kind(&scratch);
    build().says(&["Property 'sum' is missing"]);
    scratch.edit("src/adapter.ts", "  divide(", "  sum: async ({ a }) => String(a),\n  divide(");
    build().says(&["Type 'string' is not assignable"]);
    scratch.edit("src/adapter.ts", "String(a)", "Number(a) * 2");
    build().exits(0);
    scratch.run(run).exits(0).says(&["4 passed"]);
}

#[test]
#[ignore = "it needs Python, Node and their checkers; CI runs it"]
fn init_gives_existing_fixtures_a_typed_stub() {
    let kinds = [("python", "python3 s/adapter.py"), ("node", "node s/adapter.mjs")];
    for (language, command) in kinds {
        let scratch = Scratch::new();
        scratch.write("s/a.json", r#"[{"name": "a", "input": "x\n*/", "expected": 1}, {"name": "b", "input": "", "expected": 0}]"#);
        scratch.run(&format!("init s --adapter {language}")).exits(0);
        scratch.edit("s/conformkit.toml", "guessed = true\n", "");
        scratch
            .run(&format!("run s --impl '{command}'"))
            .exits(1)
            .says(&["2 unsupported"])
            .lacks("warning");
        match language {
            "python" => scratch.tool("mypy --strict s/adapter.py").exits(0),
            _ => scratch.tsc("--noEmit --allowJs s/adapter.mjs").exits(0),
        };
    }
}

#[test]
#[ignore = "it needs Python; CI runs it"]
fn a_print_does_not_hide_the_hello_and_a_wrong_interface_rejects_nothing() {
    let scratch = Scratch::new();
    let run = "run --impl 'python3 conformance/adapter.py'";
    scratch.run("init").exits(0);
    scratch.edit(
        "conformance/adapter.py",
        "fixtures.serve(Adapter()",
        "print('x', end='', flush=True)\nfixtures.serve(Adapter(), features=['nope']",
    );
    scratch.run(run).exits(2).says(&["CK-2015"]);
    scratch.write("bad/a.txt", "no request").write("bad/conformkit.toml", "interface = 'decoder'\n[[fixtures]]\nkind = 'k'\nfiles = ['*.txt']\nformat = 'bytes'\nfails = '@'\n");
    scratch.run(&format!("{run} bad")).exits(2).says(&["--persistent"]);
}

const BEHAVIOURS: &str = r#"
[[fixtures]]
kind = "new"
files = ["cases.json"]
input = ["/act", "/value"]
fails = "@.error || @.fails == true"
check = [{ want = "/expect" }, { want = "/error", from = "error", got = "/code" }, { want = "/notes", from = "diagnostics" }]
"#;

/// Runs `command`, whose one method acts as each case says.
fn assert_serves(scratch: &Scratch, language: &str, command: &str) {
    let long = format!(
        "[-9007199254740993, 1{}, \"12345678901234567890 \\\" 12345678901234567890\", 0.12345678901234566]",
        "0".repeat(5000)
    );
    let cases = format!(
        r#"[{{"name": "long", "act": "echo", "value": {long}, "expect": {long}}},
        {{"name": "text", "act": "echo", "value": "é\u2028😀\ud800", "expect": "é\u2028😀\ud800"}},
        {{"name": "prints", "act": "print", "value": 1, "expect": 1, "notes": ["noted"]}},
        {{"name": "rejects", "act": "reject", "error": "bad"}},
        {{"name": "own error", "act": "syntax", "fails": true}},
        {{"name": "bug", "act": "bug", "fails": true}},
        {{"name": "nan", "act": "nan", "expect": null}},
        {{"name": "set", "act": "set", "expect": {{}}}},
        {{"name": "lossy", "act": "lossy", "expect": {{"1": null}}}},
        {{"name": "declines", "act": "decline", "expect": 1}},
        {{"name": "goes on", "act": "echo", "value": 2, "expect": 2, "notes": []}}]"#
    );
    scratch
        .write("s/cases.json", cases)
        .write("s/conformkit.toml", format!("generate.{language} = '../fixtures'\n{BEHAVIOURS}"));
    scratch.run("generate s").exits(0);
    for mode in ["-j1", "--one-shot"] {
        let ran = scratch
            .run(&format!("run s {mode} --impl '{command}' --full-report=report.json"))
            .exits(1);
        ran.says(&["the implementation crashed: TypeError", "adapter."]).lacks("warning");
        let expected =
            ["bug errored", "nan errored", "set errored", "lossy errored", "declines unsupported"];
        assert_eq!(
            scratch.not_passed("report.json"),
            expected.map(|name| format!("cases.json::{name}"))
        );
        assert_eq!(scratch.json("report.json")["implementation"]["name"], "actor");
        assert!(!scratch.read("report.json").contains("ck tést"));
    }
}

#[test]
#[ignore = "it needs Python; CI runs it"]
fn python_keeps_values_and_tells_a_crash_from_a_rejection() {
    let scratch = Scratch::new();
    scratch.write("adapter.py", r#"
import os, sys, fixtures
class Actor:
    def new(self, given):
        match given["act"]:
            case "print":
                print("no end", end=""); os.write(1, b'{"seq": 3'); sys.stdin.read(); fixtures.diagnose("noted")
            case "reject": raise fixtures.Rejection("no", code="bad")
            case "syntax": raise SyntaxError("no")
            case "bug": len(1)
            case "nan": return float("nan")
            case "set": return set()
            case "lossy": return {1: None}
            case "decline": raise fixtures.Unsupported("no")
        return given["value"]
fixtures.serve(Actor(), name="actor", rejections=(SyntaxError,))
"#);
    assert_serves(&scratch, "python", "python3 adapter.py");
}

#[test]
#[ignore = "it needs Node; CI runs it"]
fn node_keeps_values_and_tells_a_crash_from_a_rejection() {
    let scratch = Scratch::new();
    scratch.write("adapter.mjs", r#"
import { Rejection, Unsupported, diagnose, serve } from "./fixtures/implementation.mjs";
const acts = {
  print() { console.log("a line"); process.stdout.write('{"seq": 3'); diagnose("noted"); return 1; },
  reject() { throw new Rejection("no", { code: "bad" }); },
  async syntax() { JSON.parse("{"); },
  bug() { null.x; },
  nan: () => NaN,
  set: () => new Set([1]).values(),
  lossy: () => ({ 1: new Date("never") }),
  decline() { throw new Unsupported("no"); },
  echo: (value) => value,
};
await serve({ new: ({ act, value }) => acts[act](value) }, { name: "actor", rejections: [SyntaxError] });
"#);
    assert_serves(&scratch, "javascript", "node adapter.mjs");
}

#[test]
#[ignore = "it needs Node; CI runs it"]
fn node_can_tell_a_whole_float_from_an_integer() {
    let scratch = Scratch::new();
    let keys = "kind = 'k'\nfiles = ['a.json']\ninput = ['/numbers']\ncheck = [{ want = '/want', numbers = 'strict' }]";
    scratch.write(
        "s/conformkit.toml",
        format!("generate.javascript = '../fixtures'\n[[fixtures]]\n{keys}"),
    );
    scratch.write("s/a.json", r#"{"numbers": [1, 1.0, 2e0, -0.0, 0.5, 1e21, "1.0"], "want": [2, 2.0, 4.0, -0.0, 1.0, 2e21, "1.0"]}"#);
    scratch.write("adapter.mjs", r#"
import { float, isFloat, serve } from "./fixtures/implementation.mjs";
const double = (value) => (typeof value === "string" ? value : isFloat(value) ? float(value * 2) : value * 2);
await serve({ k: ({ numbers }) => numbers.map(double) }, { floats: true });
"#);
    scratch.run("generate s").exits(0);
    scratch.run("run s --impl 'node adapter.mjs'").exits(0);
    scratch.edit("adapter.mjs", "floats: true", "floats: false");
    scratch.run("run s --impl 'node adapter.mjs'").exits(1);
}
