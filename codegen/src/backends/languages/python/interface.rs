//! The package that an adapter imports: the protocol class, the error codes, and `serve`.

use conformkit_suite::scan::registry::Registry;
use conformkit_suite::visible;
use heck::ToShoutySnakeCase;

use super::{PACKAGE_FILE, docstring, file_header, identifier};
use crate::backends::languages::{plain_lines, quoted};
use crate::backends::{Files, SuiteFacts, error_code_names};
use crate::identifiers::{Scope, snake};
use crate::ir::{Ir, Kind};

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

/// A kind, with the names of its method, its input and its output.
fn methods(ir: &Ir) -> Vec<(&Kind, String, [String; 2])> {
    let kinds = Vec::from_iter(ir.kinds.iter().map(|kind| kind.name.as_str()));
    let names =
        Scope::reserving(&["abstractmethod"]).take_all(&kinds, |kind| identifier(&snake(kind)));
    let types =
        |kind: &Kind| [kind.input, kind.output].map(|id| identifier(&ir.declarations[id].name));
    ir.kinds.iter().zip(names).map(|(kind, name)| (kind, name, types(kind))).collect()
}

/// The names of the inputs and outputs.
fn type_names(ir: &Ir) -> Vec<String> {
    methods(ir).into_iter().flat_map(|(.., types)| types).collect()
}

fn indented(names: &[String]) -> String {
    names.iter().map(|name| format!("    {name},\n")).collect()
}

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

fn protocol(ir: &Ir) -> String {
    let mut text = "class Implementation(Protocol):\n    \
        \"\"\"The implementation under test: one method for each kind of fixture.\"\"\"\n"
        .to_owned();
    for (kind, name, [input, output]) in methods(ir) {
        let docs = plain_lines(&format!("Answers a case of the kind \"{}\".", kind.name));
        text += &format!(
            "\n    @abstractmethod\n    def {name}(self, given: {input}, /) -> {output}:\n"
        );
        text += &docstring(&docs, "        ");
    }
    text
}

pub(super) fn files(ir: &Ir, suite: &SuiteFacts<'_>) -> Files {
    let types = type_names(ir);
    let own = ["SUITE_VERSION", "Implementation", "Rejection", "Unsupported", "diagnose", "serve"];
    let own = own.into_iter().chain(suite.registry.map(|_| "ErrorCode"));
    let exported = Vec::from_iter(own.chain(types.iter().map(String::as_str)).map(quoted));
    let table = Vec::from_iter(
        methods(ir).iter().map(|(kind, name, _)| format!("{}: \"{name}\"", quoted(&kind.name))),
    );
    let mut start = format!("{}\nfrom abc import abstractmethod\n", file_header());
    start.extend(suite.registry.map(|_| "from enum import StrEnum\n"));
    start += "from typing import Protocol\n\nfrom ._serve import Rejection, Unsupported, diagnose, serve_kinds\n";
    start.extend(
        (!types.is_empty()).then(|| format!("from .kinds import (\n{})\n", indented(&types))),
    );
    start += &format!("\n__all__ = [\n{}]\n", indented(&exported));
    start += &format!(
        "\nSUITE_VERSION: str = {}\n\"\"\"The version of the suite.\"\"\"\n",
        quoted(suite.version)
    );
    start += &format!("\n_METHODS: dict[str, str] = {{\n{}}}\n", indented(&table));
    let parts =
        [Some(start), suite.registry.map(error_codes), Some(protocol(ir)), Some(SERVE.to_owned())];
    vec![
        (PACKAGE_FILE.to_owned(), Vec::from_iter(parts.into_iter().flatten()).join("\n\n")),
        ("_serve.py".to_owned(), format!("{}{RUNTIME}", file_header())),
    ]
}

pub(in crate::backends) fn stub(ir: &Ir, folder: &str, remark: &dyn Fn(&str) -> String) -> String {
    let methods = methods(ir).into_iter().map(|(kind, name, [input, output])| {
        format!(
            "    def {name}(self, given: fixtures.{input}) -> fixtures.{output}:\n        # {}\n        \
             raise fixtures.Unsupported(\"not written yet\")\n",
            visible(&remark(&kind.name))
        )
    });
    format!(
        "\"\"\"A conformkit adapter.\"\"\"\n\nimport {folder} as fixtures\n\n\nclass Adapter:\n    \
         \"\"\"Each method returns its output, or raises `fixtures.Rejection` to reject the input.\"\"\"\n\n\
         {}\n\nfixtures.serve(Adapter())\n",
        Vec::from_iter(methods).join("\n")
    )
}
