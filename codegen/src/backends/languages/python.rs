//! The Python backend, which turns the IR into a package for Python 3.11.

mod annotations;
mod interface;
mod padding;
mod pydantic;
mod types;

pub(super) use interface::stub;

use crate::backends::{Files, PACKAGE_FILE, SuiteFacts, TYPES_FOLDER, header};
use crate::ir::Ir;

const LINE_LENGTH: usize = 100;

const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";

/// A module for each schema and, for a `suite`, all that an adapter needs.
pub(super) fn files(ir: &Ir, suite: Option<&SuiteFacts<'_>>) -> Files {
    let folder = if suite.is_some() { format!("{TYPES_FOLDER}/") } else { String::new() };
    let package = types::Package::of(ir);

    let mut files = Files::new();
    for (index, module) in ir.modules.iter().enumerate() {
        let source = package.source(Some(index));
        files.push((format!("{folder}{}.py", identifier(&module.name)), source));
    }
    files.push((format!("{folder}{PACKAGE_FILE}"), header("#")));

    if let Some(suite) = suite {
        files.push(("kinds.py".to_owned(), package.source(None)));
        files.extend(interface::files(ir, suite));
    }
    files
}

fn is_keyword(name: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == name)
}

/// `name`, with a final `_` if it is a keyword.
fn identifier(name: &str) -> String {
    format!("{name}{}", if is_keyword(name) { "_" } else { "" })
}

/// What an `import` says to give `name` the name `alias`.
fn renamed(name: &str, alias: String) -> String {
    if name == alias { alias } else { format!("{name} as {alias}") }
}

/// The first lines of a file. They turn off formatters and linters, whose changes would make the
/// file differ from what is generated.
fn file_header() -> String {
    header("#") + "# ruff: noqa\n# fmt: off\n"
}

/// A docstring of `lines`, which may hold any text.
fn docstring(lines: &[String], indent: &str) -> String {
    match lines {
        [] => String::new(),
        [only] => format!("{indent}\"\"\"{}\"\"\"\n", docstring_line(only)),
        [first, following @ ..] => {
            let mut text = format!("{indent}\"\"\"{}\n", docstring_line(first));
            for line in following {
                text += format!("{indent}{}", docstring_line(line)).trim_end();
                text += "\n";
            }
            text + indent + "\"\"\"\n"
        }
    }
}

/// `line`, escaped so that nothing in it can end a docstring.
fn docstring_line(line: &str) -> String {
    let mut line = line.replace('\\', r"\\").replace(r#""""#, r#""\""#);
    if line.ends_with('"') && !line.ends_with(r#""\""#) {
        line.insert(line.len() - 1, '\\');
    }
    // mypy takes its settings from any line that starts like a comment, even in a string.
    match line.strip_prefix("# mypy") {
        Some(rest) => format!("\\x23 mypy{rest}"),
        None => line,
    }
}

#[test]
fn nothing_in_a_line_can_end_its_docstring() {
    assert_eq!(docstring_line(r#"a """ b"#), r#"a "\"" b"#);
    assert_eq!(docstring_line(r#"say "hi""#), r#"say "hi\""#);
    assert_eq!(docstring_line(r"C:\"), r"C:\\");
}
