//! The TypeScript backend, which turns the IR into TypeScript, or into JavaScript with declarations.

mod interface;
mod types;

pub(super) use interface::stub;

use crate::backends::{Files, SuiteFacts, TYPES_FOLDER, header};
use crate::ir::Ir;

/// Which of the two languages is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flavour {
    TypeScript,
    /// Modules that Node runs as they are, with their types in files of declarations.
    JavaScript,
}

impl Flavour {
    /// The extension of a file of types.
    fn extension(self) -> &'static str {
        if self == Self::TypeScript { "ts" } else { "d.mts" }
    }

    /// The extension by which a file of types is imported.
    fn imported_extension(self) -> &'static str {
        if self == Self::TypeScript { "js" } else { "mjs" }
    }

    /// A `statement` such as `export type *`, from the file of types at `path`, which has no
    /// extension. Deno looks for no other file than the one that is named, so a comment directs it.
    fn types_from(self, statement: &str, path: &str) -> String {
        format!(
            "// @ts-types=\"{path}.{}\"\n{statement} from \"{path}.{}\";\n",
            self.extension(),
            self.imported_extension()
        )
    }
}

/// A module for each schema and, for a `suite`, all that an adapter needs.
pub(super) fn files(ir: &Ir, suite: Option<&SuiteFacts<'_>>, flavour: Flavour) -> Files {
    let extension = flavour.extension();
    let is_served = suite.is_some();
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
    let lines = lines.iter().map(|line| with_tags_escaped(line)).chain(tags.iter().cloned());
    let lines: Vec<String> = lines.map(|line| line.replace("*/", "*\\/")).collect();
    match lines.as_slice() {
        [] => String::new(),
        [only] => format!("{indent}/** {only} */\n"),
        _ => {
            let mut text = format!("{indent}/**\n");
            for line in &lines {
                text += format!("{indent} * {line}").trim_end();
                text += "\n";
            }
            text + indent + " */\n"
        }
    }
}

/// `line` with a backslash before each word that starts with `@`, which would be read as a tag.
fn with_tags_escaped(line: &str) -> String {
    let words: Vec<String> = line
        .split(' ')
        .map(|word| if word.starts_with('@') { format!("\\{word}") } else { word.to_owned() })
        .collect();
    words.join(" ")
}
