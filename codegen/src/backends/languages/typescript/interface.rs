//! Writes the module that an adapter imports: the interface, the error codes, and `serve`.

use conformkit_suite::scan::registry::Registry;
use conformkit_suite::visible;
use heck::ToLowerCamelCase;

use super::types::{INHERITED, doc_line};
use super::{Flavour, file_header};
use crate::backends::languages::quoted;
use crate::backends::{Files, SuiteFacts, error_code_names};
use crate::identifiers::{Scope, snake, starts_with_digit};
use crate::ir::Ir;

const RUNTIME: &str = include_str!("runtime.mjs");

/// Tells Deno where the declarations of the JavaScript module are.
const SELF_TYPES: &str = "// @ts-self-types=\"./implementation.d.mts\"\n";

/// The types that are the same for every suite.
const FIXED_TYPES: &str = "\
export interface Rejection extends Error {
  details?: { [member: string]: unknown };
}

export interface Unsupported extends Error {}

/** What an implementation says about itself, and how it is served. */
export interface Options {
  /** Its name in reports. */
  name?: string;
  /** Its version in reports. */
  version?: string;
  /** The optional checks that it wants to be held to. */
  features?: string[];
  /** The operations that it has. */
  operations?: string[];
  /** Classes of errors that reject the input, as a `Rejection` with their message does. */
  rejections?: (abstract new (...all: any[]) => Error)[];
  /** With `false`, a long integer arrives as the nearest number, as from `JSON.parse`. The types stay. */
  bigints?: boolean;
  /** With `true`, `1.0` arrives as `float(1)`, which `isFloat` tells from `1`. The types stay. */
  floats?: boolean;
}
";

/// A value that the module exports.
struct Export {
    doc: &'static str,
    name: &'static str,
    declared_type: String,
    value: String,
}

/// The name of each kind's method.
fn method_names(ir: &Ir) -> Vec<String> {
    let convert = |kind: &str| match snake(kind).to_lower_camel_case() {
        name if starts_with_digit(&name) => format!("_{name}"),
        name => name,
    };
    let kinds: Vec<&str> = ir.kinds.iter().map(|kind| kind.name.as_str()).collect();
    Scope::reserving(&INHERITED).take_all(&kinds, convert)
}

/// The interface `Implementation`.
fn interface(ir: &Ir) -> String {
    let methods = ir.kinds.iter().zip(method_names(ir)).map(|(kind, name)| {
        let input = &ir.declarations[kind.input].name;
        let output = &ir.declarations[kind.output].name;
        let docs = doc_line(&format!("Answers a case of the kind \"{}\".", kind.name), "  ");
        // TypeScript checks the parameter of a property strictly, and that of a method loosely.
        format!("{docs}  {name}: (input: kinds.{input}) => Answer<kinds.{output}>;\n")
    });
    format!(
        "/** An output, or the promise of one. */\n\
         export type Answer<Output> = Output | PromiseLike<Output>;\n\n\
         /** The implementation under test: one method for each kind of fixture. */\n\
         export interface Implementation {{\n{}}}\n",
        methods.collect::<String>()
    )
}

fn error_codes(registry: &Registry) -> Export {
    let mut types = String::new();
    let mut values = String::new();
    for (entry, name) in registry.entries.iter().zip(error_code_names(registry)) {
        let code = quoted(&entry.code);
        types += &format!("{}  readonly {name}: {code};\n", doc_line(&entry.description, "  "));
        values += &format!("  {name}: {code},\n");
    }
    Export {
        doc: "The codes of `error-codes.json`.",
        name: "ErrorCode",
        declared_type: format!("{{\n{types}}}"),
        value: format!("{{\n{values}}}"),
    }
}

/// Every value that the module exports.
fn exports(ir: &Ir, suite: &SuiteFacts<'_>) -> Vec<Export> {
    let export = |doc, name, declared_type: &str, value: &str| Export {
        doc,
        name,
        declared_type: declared_type.to_owned(),
        value: value.to_owned(),
    };
    let methods: String = (ir.kinds.iter().zip(method_names(ir)))
        .map(|(kind, name)| format!("    [{}, \"{name}\"],\n", quoted(&kind.name)))
        .collect();

    let mut exports = vec![
        export("The version of the suite.", "SUITE_VERSION", "string", &quoted(suite.version)),
        export(
            "Throw it to reject the input. The details, such as `{ code }`, are members of the error.",
            "Rejection",
            "new (message?: string, details?: { [member: string]: unknown }) => Rejection",
            "RejectionError",
        ),
        export(
            "Throw it to decline to answer. The case does not pass.",
            "Unsupported",
            "new (reason: string) => Unsupported",
            "UnsupportedError",
        ),
        export(
            "Adds diagnostics, which are codes or objects, to the answer that is being worked out.",
            "diagnose",
            "(...diagnostics: unknown[]) => void",
            "addDiagnostics",
        ),
        export(
            "Marks a number in an output, so that a whole one is written as `1.0` and not as `1`.",
            "float",
            "(value: number) => number",
            "(value) => new Float(value)",
        ),
        export(
            "Whether a value is a number with a fraction, or one that `float` or the option `floats` has marked.",
            "isFloat",
            "(value: unknown) => boolean",
            "(value) => value instanceof Float || (typeof value === \"number\" && !Number.isInteger(value))",
        ),
        export(
            "Answers `conformkit run` on stdin and stdout. Any other error than those above crashes its case.",
            "serve",
            "(implementation: Implementation, options?: Options) => Promise<void>",
            &format!(
                "(implementation, options) => {{\n  const methods = new Map([\n{methods}  ]);\n  \
                 return serveKinds(methods, SUITE_VERSION, implementation, options);\n}}"
            ),
        ),
    ];
    exports.extend(suite.registry.map(error_codes));
    exports
}

/// The module `implementation`: one file of TypeScript, or one of JavaScript and its declarations.
pub(super) fn files(ir: &Ir, suite: &SuiteFacts<'_>, flavour: Flavour) -> Files {
    let mut types = flavour.types_from("import type * as kinds", "./kinds");
    types += &flavour.types_from("export type *", "./kinds");
    types += &format!("\n{}\n{FIXED_TYPES}", interface(ir));
    if suite.registry.is_some() {
        types += "\n/** One of the codes of `error-codes.json`. */\n";
        types += "export type ErrorCode = (typeof ErrorCode)[keyof typeof ErrorCode];\n";
    }
    let exports = exports(ir, suite);

    // The runtime is JavaScript, and must not need a project's settings or Node's types.
    let unchecked = format!("{}// @ts-nocheck\n", file_header());
    if flavour == Flavour::TypeScript {
        let values = statements(&exports, |Export { name, declared_type, value, .. }| {
            format!("const {name}: {declared_type} = {value}")
        });
        return vec![(
            "implementation.ts".to_owned(),
            format!("{unchecked}\n{types}\n{RUNTIME}{values}"),
        )];
    }

    let declared = statements(&exports, |Export { name, declared_type, .. }| {
        format!("declare const {name}: {declared_type}")
    });
    let values =
        statements(&exports, |Export { name, value, .. }| format!("const {name} = {value}"));
    vec![
        ("implementation.d.mts".to_owned(), format!("{}\n{types}{declared}", file_header())),
        ("implementation.mjs".to_owned(), format!("{unchecked}{SELF_TYPES}\n{RUNTIME}{values}")),
    ]
}

/// A documented `export` statement for each of `exports`, whose `declaration` follows that keyword.
fn statements(exports: &[Export], declaration: fn(&Export) -> String) -> String {
    let mut text = String::new();
    for export in exports {
        text += &format!("\n{}export {};\n", doc_line(export.doc, ""), declaration(export));
    }
    text
}

/// An adapter in JavaScript that declines every case, and imports the module in `folder`.
pub(in crate::backends) fn stub(ir: &Ir, folder: &str, remark: &dyn Fn(&str) -> String) -> String {
    let methods = ir.kinds.iter().zip(method_names(ir)).map(|(kind, name)| {
        let remark = visible(&remark(&kind.name));
        format!("  {name}(input) {{\n    // {remark}\n    throw new Unsupported(\"not written yet\");\n  }},\n")
    });
    format!(
        "// @ts-check\n\
         // A conformkit adapter. Each method returns its output, or throws a `Rejection` to reject the input.\n\
         import {{ Rejection, Unsupported, serve }} from \"./{folder}/implementation.mjs\";\n\n\
         await serve({{\n{}}});\n",
        methods.collect::<String>()
    )
}
