//! Writes the package that an adapter imports: the protocol class, the error codes, and `serve`.

use conformkit_suite::scan::registry::Registry;
use conformkit_suite::visible;
use heck::ToShoutySnakeCase;

use super::{PACKAGE_FILE, docstring, file_header, identifier};
use crate::backends::languages::{plain_lines, quoted};
use crate::backends::{Files, SuiteFacts, error_code_names};
use crate::identifiers::{Scope, snake};
use crate::ir::Ir;

const RUNTIME: &str = include_str!("runtime.py");

const SERVE: &str = r#"def serve(
    implementation: Implementation,
    *,
    name: str | None = None,
    version: str | None = None,
    features: list[str] | None = None,
    operations: list[str] | None = None,
    rejections: tuple[type[Exception], ...] = (),
) -> None:
    """Answers `conformkit run` on stdin and stdout.

    The name and the version are those in reports, and `features` are the optional checks that the
    implementation wants to be held to. An exception among `rejections` rejects the input, as a
    `Rejection` does. Any other but `Unsupported` crashes its case.
    """
    hello = dict(name=name, version=version, features=features, operations=operations, suiteVersion=SUITE_VERSION)
    serve_kinds(_METHODS, implementation, hello, tuple(rejections))
"#;

/// The method that answers the cases of one kind, with the names of its types.
struct Method<'a> {
    kind: &'a str,
    name: String,
    input: String,
    output: String,
}

fn methods(ir: &Ir) -> Vec<Method<'_>> {
    let kinds: Vec<&str> = ir.kinds.iter().map(|kind| kind.name.as_str()).collect();
    // A method with the name of the decorator would hide it from the methods after it.
    let names =
        Scope::reserving(&["abstractmethod"]).take_all(&kinds, |kind| identifier(&snake(kind)));
    let methods = ir.kinds.iter().zip(names).map(|(kind, name)| Method {
        kind: &kind.name,
        name,
        input: identifier(&ir.declarations[kind.input].name),
        output: identifier(&ir.declarations[kind.output].name),
    });
    methods.collect()
}

/// The items of a list, a dict or an import, each on a line of its own.
fn indented(names: &[String]) -> String {
    names.iter().map(|name| format!("    {name},\n")).collect()
}

/// The enum `ErrorCode`.
fn error_codes(registry: &Registry) -> String {
    let mut text =
        "class ErrorCode(StrEnum):\n    \"\"\"The codes of `error-codes.json`.\"\"\"\n\n"
            .to_owned();
    let mut scope = Scope::default();
    for (entry, name) in registry.entries.iter().zip(error_code_names(registry)) {
        let name = scope.take_numbered(&name.to_shouty_snake_case());
        let docs = docstring(&plain_lines(&entry.description), "    ");
        text += &format!("    {name} = {}\n{docs}", quoted(&entry.code));
    }
    text
}

/// The class `Implementation`.
fn protocol(ir: &Ir) -> String {
    let mut text = "class Implementation(Protocol):\n    \
        \"\"\"The implementation under test: one method for each kind of fixture.\"\"\"\n"
        .to_owned();
    for Method { kind, name, input, output } in methods(ir) {
        let docs = plain_lines(&format!("Answers a case of the kind \"{kind}\"."));
        text += &format!(
            "\n    @abstractmethod\n    def {name}(self, given: {input}, /) -> {output}:\n"
        );
        text += &docstring(&docs, "        ");
    }
    text
}

/// The start of `__init__.py`: its imports, its exports and its constants.
fn preamble(ir: &Ir, suite: &SuiteFacts<'_>) -> String {
    let methods = methods(ir);
    let types: Vec<String> =
        methods.iter().flat_map(|method| [&method.input, &method.output]).cloned().collect();

    let mut text = format!("{}\nfrom abc import abstractmethod\n", file_header());
    if suite.registry.is_some() {
        text += "from enum import StrEnum\n";
    }
    text += "from typing import Protocol\n\nfrom ._serve import Rejection, Unsupported, diagnose, serve_kinds\n";
    if !types.is_empty() {
        text += &format!("from .kinds import (\n{})\n", indented(&types));
    }

    let mut exported =
        vec!["SUITE_VERSION", "Implementation", "Rejection", "Unsupported", "diagnose", "serve"];
    if suite.registry.is_some() {
        exported.push("ErrorCode");
    }
    exported.extend(types.iter().map(String::as_str));
    let exported: Vec<String> = exported.into_iter().map(quoted).collect();
    text += &format!("\n__all__ = [\n{}]\n", indented(&exported));

    text += &format!(
        "\nSUITE_VERSION: str = {}\n\"\"\"The version of the suite.\"\"\"\n",
        quoted(suite.version)
    );
    let methods_by_kind: Vec<String> = methods
        .iter()
        .map(|Method { kind, name, .. }| format!("{}: \"{name}\"", quoted(kind)))
        .collect();
    text += &format!("\n_METHODS: dict[str, str] = {{\n{}}}\n", indented(&methods_by_kind));
    text
}

/// The package's `__init__.py`, and the runtime that it imports.
pub(super) fn files(ir: &Ir, suite: &SuiteFacts<'_>) -> Files {
    let mut parts = vec![preamble(ir, suite)];
    parts.extend(suite.registry.map(error_codes));
    parts.push(protocol(ir));
    parts.push(SERVE.to_owned());
    vec![
        (PACKAGE_FILE.to_owned(), parts.join("\n\n")),
        ("_serve.py".to_owned(), format!("{}{RUNTIME}", file_header())),
    ]
}

/// An adapter that declines every case, and imports the package in `folder`.
pub(in crate::backends) fn stub(ir: &Ir, folder: &str, remark: &dyn Fn(&str) -> String) -> String {
    let methods = methods(ir).into_iter().map(|Method { kind, name, input, output }| {
        format!(
            "    def {name}(self, given: fixtures.{input}) -> fixtures.{output}:\n        # {}\n        \
             raise fixtures.Unsupported(\"not written yet\")\n",
            visible(&remark(kind))
        )
    });
    format!(
        "\"\"\"A conformkit adapter.\"\"\"\n\nimport {folder} as fixtures\n\n\nclass Adapter:\n    \
         \"\"\"Each method returns its output, or raises `fixtures.Rejection` to reject the input.\"\"\"\n\n\
         {}\n\nfixtures.serve(Adapter())\n",
        methods.collect::<Vec<_>>().join("\n")
    )
}
