"""Holds the generated TypeScript and Python to public suites: `languages.py CONFORMKIT SUITES [PART...]`.

Each document is written as a literal of its schema's `Root`, and `tsc --strict` or `mypy --strict` accepts or
refuses it. pydantic validates it as that `Root` too. The generated code must also pass strict `pyright` and
`deno check`. All four programs must be on PATH.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Never, Union, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypeAliasType, is_typeddict

CONFORMKIT, SUITES = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
CHECKOUT = Path(__file__).resolve().parent.parent
DRAFTS = {
    "draft2020-12": "https://json-schema.org/draft/2020-12/schema",
    "draft7": "http://json-schema.org/draft-07/schema#",
    "draft6": "http://json-schema.org/draft-06/schema#",
    "draft4": "http://json-schema.org/draft-04/schema#",
}
# The fewest valid documents that are accepted, and invalid ones that are refused, of draft 2020-12.
TARGETS = {"TypeScript": (765, 280), "Python": (735, 250), "pydantic": (765, 250)}
TSC = ["tsc", "--strict", "--noEmit", "--pretty", "false", "--module", "nodenext"]
MYPY = ["mypy", "--strict", "--no-pretty", "--cache-dir", ".cache"]
DENO = ["deno", "check", "--quiet", "--no-remote", "--no-config"]
PYRIGHT_SETTINGS = {"typeCheckingMode": "strict", "pythonVersion": "3.11", "include": ["**/py"]}
# These parts have the same constructs as draft 2020-12, so pyright and Deno are spared them.
OLDER_DRAFTS = ["draft7", "draft6", "draft4"]
FAULTS: list[str] = []


@dataclass
class Document:
    name: str
    module: str
    value: object
    is_valid: bool


def run(command: Sequence[str | Path], folder: Path) -> str:
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if ran.stderr.strip() or ran.returncode not in ((0,) if command[0] == CONFORMKIT else (0, 1, 2)):
        sys.exit(f"{command[0]} failed:\n{ran.stdout[-3000:]}{ran.stderr[-3000:]}")
    return ran.stdout


def import_without_libraries(modules: list[str], folder: Path) -> None:
    """With `-S`, Python finds no installed package, such as pydantic or typing_extensions."""
    run([sys.executable, "-S", "-c", "".join(f"import {module}\n" for module in modules)], folder)


def errors_by_line(output: str, in_literals: str) -> dict[int, list[str]]:
    """Any error outside the file of literals is one in the generated code."""
    found: dict[int, list[str]] = defaultdict(list)
    for line in output.splitlines():
        if place := re.match(in_literals, line):
            found[int(place[1]) - 1].append(line)
        elif re.search(r"\berror\b", line) and not line.startswith((" ", "Found ")):
            sys.exit(f"the generated code does not check:\n{line}")
    return found


def refusals(folder: Path, documents: list[Document]) -> dict[str, dict[int, list[str]]]:
    """For each language, the errors of each document that it refuses. The types are in `folder`."""
    typescript = [
        f'export const d{index}: import("./ts/{it.module}.js").Root = {json.dumps(it.value)};'
        for index, it in enumerate(documents)
    ]
    (folder / "literals.ts").write_text("\n".join(typescript))
    # Each is in a function, since nothing after a value of the type `Never` would be checked.
    python = [
        f"def d{index}() -> None: root: py.{it.module}.Root = {it.value!a}"
        for index, it in enumerate(documents)
    ]
    modules = sorted(path.stem for path in (folder / "py").glob("*.py") if path.stem != "__init__")
    (folder / "literals.py").write_text("\n".join(python + [f"import py.{module}" for module in modules]))
    import_without_libraries([f"py.{module}" for module in modules], folder)
    tsc = run([*TSC, "literals.ts", *sorted(folder.glob("ts/*.ts"))], folder)
    mypy = run([*MYPY, "literals.py"], folder)
    return {
        "TypeScript": errors_by_line(tsc, r"literals\.ts\((\d+),"),
        "Python": errors_by_line(mypy, r"literals\.py:(\d+): error"),
    }


def generate(folder: Path, schemas: list[Path], *options: str) -> None:
    folder.mkdir(exist_ok=True)
    run([CONFORMKIT, "types", *schemas, "--typescript", "ts", "--python", "py", *options], folder)


def fits(value: object, annotation: Any, is_lenient: bool) -> bool:
    """Whether `value` is of a generated type at run time.

    With `is_lenient`, it may have what mypy cannot be told of: undeclared keys, and `1.0` for an integer.
    """
    if isinstance(annotation, TypeAliasType):
        return fits(value, resolved(annotation.__value__, str(annotation.__module__)), is_lenient)
    origin, parts = get_origin(annotation), get_args(annotation)
    if is_lenient and isinstance(value, float) and value.is_integer():
        value = int(value)
    if is_typeddict(annotation):
        members = hints_of(annotation)
        return (
            isinstance(value, dict)
            and annotation.__required_keys__ <= value.keys()
            and all(
                fits(value[key], members[key], is_lenient) if key in members else is_lenient for key in value
            )
        )
    if origin in (Union, UnionType):
        return any(fits(value, part, is_lenient) for part in parts)
    if origin is Literal:
        return any(value == part and type(value) is type(part) for part in parts)
    if origin is list:
        return isinstance(value, list) and all(fits(item, parts[0], is_lenient) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(
            fits(key, parts[0], is_lenient) and fits(item, parts[1], is_lenient)
            for key, item in value.items()
        )
    if annotation in (Any, Never):
        return annotation is not Never
    return isinstance(value, (int, float) if annotation is float else annotation or NoneType)


hints_of = cache(get_type_hints)


def resolved(annotation: Any, module: str) -> Any:
    """`annotation`, with each name in quotes looked up in `module`."""
    holder = type("Holder", (), {"__annotations__": {"held": annotation}})
    return get_type_hints(holder, vars(import_module(module)))["held"]


def is_excused(document: Document, package: str) -> bool:
    module = f"{package}.{document.module}"
    root = resolved(import_module(module).Root, module)
    return fits(document.value, root, True) and not fits(document.value, root, False)


def pydantic_adapters(folder: Path) -> dict[str, TypeAdapter[Any]]:
    """An adapter for the `Root` of each module. A root that pydantic cannot take is a fault."""
    modules = sorted(path.stem for path in folder.glob("py/*.py") if path.stem != "__init__")
    adapters: dict[str, TypeAdapter[Any]] = {}
    for module in modules:
        try:
            root = import_module(f"{folder.name}.py.{module}").Root
            adapter = TypeAdapter[Any](root)
            # An adapter that could not resolve a name says nothing until it is used or rebuilt.
            adapter.rebuild()
            adapters[module] = adapter
        except (NameError, RuntimeError, TypeError) as error:
            FAULTS.append(f"pydantic cannot take the root of {module}: {str(error)[:300]}")
    print(f"  pydantic: {len(adapters)} of {len(modules)} roots taken")
    return adapters


def pydantic_refusals(folder: Path, documents: list[Document]) -> dict[int, list[str]]:
    """The error of each document that pydantic refuses. To change a valid one counts as refusing it."""
    adapters = pydantic_adapters(folder)
    refused: dict[int, list[str]] = {}
    for index, document in enumerate(documents):
        if document.module not in adapters:
            refused[index] = ["there is no adapter"]
            continue
        try:
            validated = adapters[document.module].validate_python(document.value, extra="allow")
        except ValidationError as error:
            refused[index] = [str(error)]
            continue
        if document.is_valid and validated != document.value:
            refused[index] = [f"it became {validated!r}"]
    return refused


def measure(folder: Path, documents: list[Document]) -> dict[str, tuple[int, int]]:
    """For each language, how many valid documents are accepted, and how many invalid ones refused."""
    figures: dict[str, tuple[int, int]] = {}
    valid = sum(it.is_valid for it in documents)
    by_checker = refusals(folder, documents) | {"pydantic": pydantic_refusals(folder, documents)}
    for language, refused in by_checker.items():
        wronged = [index for index in refused if documents[index].is_valid]
        accepted, caught = figures[language] = (valid - len(wronged), len(refused) - len(wronged))
        invalid = len(documents) - valid
        print(f"  {language}: {accepted} of {valid} valid accepted, {caught} of {invalid} invalid refused")
        for index in wronged:
            if language != "Python" or not is_excused(documents[index], f"{folder.name}.py"):
                FAULTS.append(f"{language} refuses {documents[index].name}: {refused[index][0][:300]}")
    return figures


def json_schema_tests(draft: str, folder: Path) -> None:
    schemas: list[Path] = []
    documents: list[Document] = []
    for file in sorted((SUITES / "json-schema/tests" / draft).glob("*.json")):
        for group in json.loads(file.read_bytes()):
            module, schema = f"s{len(schemas)}", group["schema"]
            if isinstance(schema, dict):
                # The suite states the draft by its folder.
                schema.setdefault("$schema", DRAFTS[draft])
            schemas.append(folder / f"{module}.json")
            schemas[-1].write_text(json.dumps(schema))
            for test in group["tests"]:
                name = f"{file.name}: {group['description']}: {test['description']}"
                documents.append(Document(name, module, test["data"], test["valid"]))
    generate(folder, schemas, f"--map=http://localhost:1234/={SUITES}/json-schema/remotes")
    for language, (accepted, refused) in measure(folder, documents).items():
        if draft == "draft2020-12" and (accepted < TARGETS[language][0] or refused < TARGETS[language][1]):
            FAULTS.append(f"{language} misses its target of {TARGETS[language]}")


def schema_store(folder: Path) -> None:
    store = SUITES / "schemastore/src"
    schemas = sorted((store / "schemas/json").iterdir())
    documents: list[Document] = []
    for schema in schemas:
        module = re.sub(r"[-.]", "_", schema.stem.replace(".schema", ""))
        for tests, is_valid in [("test", True), ("negative_test", False)]:
            for file in sorted((store / tests / schema.stem).glob("*")):
                documents.append(Document(file.name, module, json.loads(file.read_bytes()), is_valid))
    urls = ["https://json.schemastore.org/", "https://www.schemastore.org/"]
    generate(folder, schemas, *[f"--map={url}={store}/schemas/json" for url in urls])
    measure(folder, documents)


def own_and_suite_schemas(folder: Path) -> None:
    patterns = [
        "**/*.schema.json",
        "purl*/schemas/*.json",
        "json-schema/test-schema.json",
        "regelrecht/schema/*/*.json",
    ]
    public = [path for pattern in patterns for path in SUITES.glob(pattern)]
    own = [
        *CHECKOUT.glob("schema/*.json"),
        *CHECKOUT.glob("conformance/schema/*.json"),
        *CHECKOUT.glob("docs/*.json"),
    ]
    # Two releases of purl have the same `$id`s, so each suite is generated alone.
    for name in sorted({path.relative_to(SUITES).parts[0] for path in public} - {"schemastore"}):
        generate(
            folder / name.replace("-", "_").replace(".", "_"),
            [it for it in public if SUITES / name in it.parents],
        )
    generate(folder / "conformkit", own)
    check_all(folder)


def served_suites(folder: Path) -> None:
    """What `generate` writes for each preset, the interface and `serve` among it."""
    for preset in run([CONFORMKIT, "preset"], folder).split():
        suite = SUITES / re.sub(r"(-[0-9.]+)?(-encoder)?$", "", preset)
        out = "of_" + re.sub(r"\W", "_", preset)
        languages = [f"--python={out}/py", f"--typescript={out}/ts", f"--javascript={out}/js"]
        if suite.is_dir():
            run([CONFORMKIT, "generate", suite, f"--preset={preset}", f"--out={out}", *languages], folder)
    check_all(folder)


def check_all(folder: Path) -> None:
    python = sorted(path.relative_to(folder) for path in folder.glob("*/py/**/*.py"))
    modules = [".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in python]
    import_without_libraries(modules, folder)
    typescript = [*folder.glob("*/ts/**/*.ts"), *folder.glob("*/js/**/*.mts")]
    checked = run([*TSC, *typescript], folder) + run([*MYPY, "--explicit-package-bases", *python], folder)
    errors_by_line(checked, "$^")
    print(f"  {len(typescript)} TypeScript files and {len(python)} Python files check")


def faults_of(command: Sequence[str | Path], folder: Path) -> list[str]:
    """What `command` prints, if it fails."""
    environment = os.environ | {
        "NO_COLOR": "1",
        "DENO_NO_UPDATE_CHECK": "1",
        "DENO_DIR": str(folder / ".deno"),
    }
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if ran.returncode == 0:
        return []
    return [f"{command[0]} fails in {folder.name}:\n{(ran.stdout + ran.stderr)[:3000]}"]


def check_with_pyright_and_deno(folder: Path) -> list[str]:
    """The faults that those two find in the generated code of `folder`."""
    (folder / "pyrightconfig.json").write_text(json.dumps(PYRIGHT_SETTINGS))
    typescript = [*folder.glob("**/ts/**/*.ts"), *folder.glob("**/js/**/*.m[jt]s")]
    return faults_of(["pyright", "--warnings"], folder) + faults_of([*DENO, *typescript], folder)


def main() -> int:
    parts: dict[str, Callable[[Path], None]] = {draft: partial(json_schema_tests, draft) for draft in DRAFTS}
    parts |= {"schemastore": schema_store, "schemas": own_and_suite_schemas, "suites": served_suites}
    # pyright and Deno check one part while the next is measured.
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(max_workers=1) as background:
        sys.path.append(scratch)
        checks = []
        for name in sys.argv[3:] or parts:
            print(name, flush=True)
            folder = Path(scratch, "of_" + name.replace("-", "_"))
            folder.mkdir()
            parts[name](folder)
            if name not in OLDER_DRAFTS:
                checks.append(background.submit(check_with_pyright_and_deno, folder))
        for check in checks:
            FAULTS.extend(check.result())
    sys.stderr.writelines(f"{fault}\n" for fault in FAULTS)
    return bool(FAULTS)


if __name__ == "__main__":
    sys.exit(main())
