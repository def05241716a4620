//! From the IR to TypeScript, or to JavaScript with its declarations.

mod interface;
mod types;

pub(super) use interface::stub;

use crate::backends::{Files, SuiteFacts, TYPES_FOLDER, header};
use crate::ir::Ir;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flavour {
    TypeScript,
    /// Node runs it as it is.
    JavaScript,
}

impl Flavour {
    /// That of a file of types.
    fn extension(self) -> &'static str {
        if self == Self::TypeScript { "ts" } else { "d.mts" }
    }

    /// That by which such a file is imported.
    fn imported_extension(self) -> &'static str {
        if self == Self::TypeScript { "js" } else { "mjs" }
    }
}

pub(super) fn files(ir: &Ir, suite: Option<&SuiteFacts<'_>>, flavour: Flavour) -> Files {
    let (extension, is_served) = (flavour.extension(), suite.is_some());
    let folder = if is_served { format!("{TYPES_FOLDER}/") } else { String::new() };
    let source = |module| types::source(ir, module, flavour, is_served);
    let mut files = Files::new();
    for (index, module) in ir.modules.iter().enumerate() {
        files.push((format!("{folder}{}.{extension}", module.name), source(Some(index))));
    }
    if let Some(suite) = suite {
        files.push((format!("kinds.{extension}"), source(None)));
        files.extend(interface::files(ir, suite, flavour));
    }
    files
}

fn file_header() -> String {
    header("//") + "/* eslint-disable */\n"
}

/// A doc comment of `lines`, which may hold any text, and then of `tags`.
fn doc(lines: &[String], tags: &[String], indent: &str) -> String {
    let as_text = |line: &String| {
        let words = line
            .split(' ')
            .map(|it| if it.starts_with('@') { format!("\\{it}") } else { it.to_owned() });
        Vec::from_iter(words).join(" ")
    };
    let all = lines.iter().map(as_text).chain(tags.iter().cloned());
    match Vec::from_iter(all.map(|line| line.replace("*/", "*\\/"))).as_slice() {
        [] => String::new(),
        [only] => format!("{indent}/** {only} */\n"),
        lines => {
            let starred =
                lines.iter().map(|line| format!("{indent} * {line}").trim_end().to_owned() + "\n");
            format!("{indent}/**\n{}{indent} */\n", String::from_iter(starred))
        }
    }
}
