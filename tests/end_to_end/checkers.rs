//! `tsc` and `mypy`, which must be on PATH, on generated types.

use std::path::PathBuf;
use std::process::Command;

use conformkit::Value;

use crate::support::{Ran, Scratch};

impl Scratch {
    /// Another program than conformkit, with its arguments.
    pub fn tool(&self, line: &str) -> Ran {
        let words = shlex::split(line).unwrap();
        Ran::of(Command::new(&words[0]).args(&words[1..]).current_dir(self.path("")))
    }

    pub fn tsc(&self, arguments: &str) -> Ran {
        self.tool(&format!("tsc --strict --pretty false --module nodenext {arguments}"))
    }
}

/// Asserts that the documents fit their `Root` at run time, where a `TypedDict` is open unless it is final.
/// mypy cannot be asked, as it refuses every undeclared key.
const PYTHON_CHECK: &str = r#"
import importlib, json, pkgutil, sys, types, typing

def fits(value, wanted, names):
    if isinstance(wanted, (str, typing.ForwardRef)):
        return fits(value, eval(getattr(wanted, "__forward_arg__", wanted), names), names)
    origin, parts = typing.get_origin(wanted), typing.get_args(wanted)
    if typing.is_typeddict(wanted):
        members, names = wanted.__annotations__, vars(sys.modules[wanted.__module__])
        return isinstance(value, dict) and wanted.__required_keys__ <= value.keys() and all(
            fits(value[key], members[key], names) if key in members else not hasattr(wanted, "__final__")
            for key in value)
    if origin in (typing.Union, types.UnionType, typing.NotRequired):
        return any(fits(value, part, names) for part in parts)
    if origin is typing.Literal:
        return any(value == part and type(value) is type(part) for part in parts)
    if origin is list:
        return isinstance(value, list) and all(fits(item, parts[0], names) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(
            fits(key, parts[0], names) and fits(item, parts[1], names) for key, item in value.items())
    if origin is typing.Annotated:
        return fits(value, parts[0], names)
    if wanted in (typing.Any, typing.Never):
        return wanted is typing.Any
    return isinstance(value, (int, float) if wanted is float else wanted or types.NoneType)

for found in pkgutil.iter_modules(["py"]):
    importlib.import_module("py." + found.name)

for line in open("documents.jsonl", encoding="utf-8"):
    name, value = json.loads(line)
    module = importlib.import_module("py." + name)
    assert fits(value, module.Root, vars(module)), line
"#;

/// Generates both languages, which must check, and in which each document must be of its module's `Root`.
pub fn assert_accepted(
    scratch: &Scratch,
    schemas: &[PathBuf],
    documents: &[(String, Value, bool)],
) {
    scratch.write("types.toml", "whole_floats = true");
    let mut types = scratch.command("types --typescript ts --python py --settings types.toml");
    Ran::of(types.args(schemas)).exits(0);
    let mut literals = String::new();
    let mut lines = String::new();
    for (index, (module, value, _)) in
        documents.iter().filter(|(.., is_valid)| *is_valid).enumerate()
    {
        literals +=
            &format!("export const d{index}: import(\"./ts/{module}.js\").Root = {value};\n");
        lines += &format!("[\"{module}\", {value}]\n");
    }
    scratch
        .write("literals.ts", &literals)
        .write("documents.jsonl", lines)
        .write("check.py", PYTHON_CHECK);
    scratch.write("tsconfig.json", r#"{"include": ["literals.ts", "ts"]}"#);
    let checked = scratch.tsc("--noEmit");
    let first = checked
        .stdout
        .strip_prefix("literals.ts(")
        .and_then(|number| number.split(',').next()?.parse::<usize>().ok());
    assert_eq!(
        checked.status,
        Some(0),
        "{:?}\n{}",
        first.and_then(|number| literals.lines().nth(number - 1)),
        checked.all()
    );
    // With `-S`, Python finds no installed package, and the types must need none.
    scratch.tool("python3 -S -W error check.py").exits(0);
    scratch.tool("mypy --strict py").exits(0);
}
