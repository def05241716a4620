//! From the IR to a package of Python 3.11.

mod annotations;
mod interface;
mod rivals;
mod types;

pub(super) use interface::stub;

use crate::backends::{Files, PACKAGE_FILE, SuiteFacts, TYPES_FOLDER, header};
use crate::ir::Ir;

const LINE_LENGTH: usize = 100;

const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";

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

fn identifier(name: &str) -> String {
    format!("{name}{}", if is_keyword(name) { "_" } else { "" })
}

/// A formatter or a linter that changed the file would make it differ from what is generated.
fn file_header() -> String {
    header("#") + "# ruff: noqa\n# fmt: off\n"
}

/// A docstring of `lines`, which may hold any text.
fn docstring(lines: &[String], indent: &str) -> String {
    let escaped = |line: &String| {
        let mut line = line.replace('\\', "\\\\").replace("\"\"", "\"\\\"");
        if line.ends_with('"') && !line.ends_with("\"\\\"") {
            line.insert(line.len() - 1, '\\');
        }
        // mypy takes its settings from any line that starts like a comment, even in a string.
        line.strip_prefix("# mypy").map_or(line.clone(), |rest| format!("\\x23 mypy{rest}"))
    };
    match lines {
        [] => String::new(),
        [only] => format!("{indent}\"\"\"{}\"\"\"\n", escaped(only)),
        [first, others @ ..] => {
            let others = others
                .iter()
                .map(|line| format!("{indent}{}", escaped(line)).trim_end().to_owned() + "\n");
            format!(
                "{indent}\"\"\"{}\n{}{indent}\"\"\"\n",
                escaped(first),
                String::from_iter(others)
            )
        }
    }
}
