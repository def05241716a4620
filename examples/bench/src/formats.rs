//! The JSONPath cases in each format of fixture, and that format's own library reading them.

use std::hint::black_box;
use std::sync::LazyLock;

use saphyr::LoadableYamlNode;
use serde_json::{Value, json};

const FIELDS: [&str; 6] = ["name", "selector", "document", "values", "paths", "invalid"];
const TEXT_PATTERN: &str = r"^name (?<name>.+)\nselector (?<selector>.+)\n(?:invalid (?<invalid>.+)|document (?<document>.+)\nvalues (?<values>.+)\npaths (?<paths>.+))\n\n";

pub struct Format {
    pub name: &'static str,
    pub extension: &'static str,
    pub library: &'static str,
    /// Whether each field is a JSON text, as the format cannot hold every value.
    holds_only_text: bool,
    keys: &'static str,
    pub write: fn(&[Value]) -> String,
    pub parse: fn(&str),
}

impl Format {
    pub fn config(&self) -> String {
        let pointers = json!(FIELDS.map(|name| format!("/{name}")));
        let rewrite = if self.holds_only_text {
            format!("rewrite = [{{ at = {pointers}, as = 'json' }}]")
        } else {
            String::new()
        };
        format!(
            "[[fixtures]]\nkind = 'query'\nfiles = ['tests/*.{}']\n{}\n{rewrite}\ninput = ['/selector', '/document']\nfails = '@.invalid == true'\n\
             check = [{{ want = '/values', got = '/values' }}, {{ want = '/paths', got = '/paths' }}]\n",
            self.extension,
            self.keys.replace("PATTERN", TEXT_PATTERN)
        )
    }
}

/// The value of each of the [`FIELDS`], if `case` has it. Of alternatives, it is the first.
fn cells(case: &Value) -> [Option<&Value>; 6] {
    let wanted =
        |name: &str| case.get(name).or_else(|| case.get(name.replace("result", "results"))?.get(0));
    [
        case.get("name"),
        case.get("selector"),
        case.get("document"),
        wanted("result"),
        wanted("result_paths"),
        case.get("invalid_selector"),
    ]
}

/// Each case as its fields, which `line` writes, between `start` and `end`.
fn in_lines(cases: &[Value], start: &str, line: fn(&str, &Value) -> String, end: &str) -> String {
    let case = |case| {
        let lines = FIELDS
            .into_iter()
            .zip(cells(case))
            .filter_map(|(name, value)| Some(line(name, value?)));
        format!("{start}{}{end}", lines.collect::<String>())
    };
    cases.iter().map(case).collect()
}

fn as_csv(cases: &[Value]) -> String {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(FIELDS).unwrap();
    for case in cases {
        csv.write_record(cells(case).map(|cell| cell.map(Value::to_string).unwrap_or_default()))
            .unwrap();
    }
    String::from_utf8(csv.into_inner().unwrap()).unwrap()
}

fn as_xml(cases: &[Value]) -> String {
    let attribute = |name: &str, value: &Value| {
        let json = value.to_string().replace('\u{ffff}', "\\uffff");
        let escaped = json.replace('&', "&amp;").replace('<', "&lt;").replace('\'', "&apos;");
        format!(" {name}='{escaped}'")
    };
    format!("<cases>\n{}</cases>\n", in_lines(cases, "<case", attribute, "/>\n"))
}

fn as_json_lines(cases: &[Value]) -> String {
    in_lines(cases, "{", |name, value| format!("\"{name}\":{value},"), "}\n").replace(",}\n", "}\n")
}

fn parse_text(text: &str) {
    static CASE: LazyLock<regex::Regex> =
        LazyLock::new(|| regex::Regex::new(&format!("(?m){TEXT_PATTERN}")).unwrap());
    let fields = |case: regex::Captures<'_>| {
        case.iter().skip(1).flatten().map(|cell| cell.as_str().to_owned()).collect::<Vec<_>>()
    };
    black_box(CASE.captures_iter(text).map(fields).collect::<Vec<_>>());
}

pub const FORMATS: [Format; 6] = [
    Format {
        name: "YAML",
        extension: "yaml",
        library: "saphyr",
        holds_only_text: false,
        keys: "",
        write: |cases| in_lines(cases, "-\n", |name, value| format!("  {name}: {value}\n"), ""),
        parse: |text| drop(black_box(saphyr::Yaml::load_from_str(text).unwrap())),
    },
    Format {
        name: "text",
        extension: "txt",
        library: "regex",
        holds_only_text: true,
        keys: "format = 'text'\nstarts = '^.'\npattern = 'PATTERN'",
        write: |cases| in_lines(cases, "", |name, value| format!("{name} {value}\n"), "\n"),
        parse: parse_text,
    },
    Format {
        name: "JSON Lines",
        extension: "jsonl",
        library: "serde_json",
        holds_only_text: false,
        keys: "",
        write: as_json_lines,
        parse: |text| {
            drop(black_box(
                text.lines().map(|line| line.parse::<Value>().unwrap()).collect::<Vec<_>>(),
            ))
        },
    },
    Format {
        name: "TOML",
        extension: "toml",
        library: "toml_edit",
        holds_only_text: true,
        keys: "cases = '$.case[*]'",
        write: |cases| {
            in_lines(
                cases,
                "[[case]]\n",
                |name, value| format!("{name} = {}\n", toml_edit::Value::from(value.to_string())),
                "",
            )
        },
        parse: |text| drop(black_box(toml_edit::Document::parse(text).unwrap())),
    },
    Format {
        name: "XML",
        extension: "xml",
        library: "roxmltree, and serde_json for its attributes",
        holds_only_text: true,
        keys: "cases = '$.case[*]'",
        write: as_xml,
        parse: |text| {
            let tree = roxmltree::Document::parse(text).unwrap();
            let attributes = tree.descendants().flat_map(|node| node.attributes());
            let values = attributes.map(|attribute| attribute.value().parse::<Value>().unwrap());
            black_box(values.collect::<Vec<_>>());
        },
    },
    Format {
        name: "CSV",
        extension: "csv",
        library: "csv, and serde_json for its cells",
        holds_only_text: true,
        keys: "",
        write: as_csv,
        parse: |text| {
            let cells = |row: csv::Result<csv::StringRecord>| {
                row.unwrap().iter().flat_map(str::parse::<Value>).collect::<Vec<_>>()
            };
            black_box(
                csv::Reader::from_reader(text.as_bytes()).records().map(cells).collect::<Vec<_>>(),
            );
        },
    },
];
