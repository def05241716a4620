"""Holds the cases of the preset fhirpath to those that Python's own parser of XML finds.

Usage: fhirpath.py CONFORMKIT SUITE
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

SENT_ATTRIBUTES = ["inputfile", "predicate", "mode", "checkOrderedFunctions"]


def expected_case(test: ElementTree.Element, line: int) -> dict[str, Any]:
    [expression] = test.findall("expression")
    request = {name: test.attrib[name] for name in SENT_ATTRIBUTES if name in test.attrib}
    request["text"] = expression.text or ""
    if "mode" in expression.attrib:
        request["expressionMode"] = expression.attrib["mode"]

    wants: list[Any] = [[{**output.attrib, "#text": output.text or ""} for output in test.findall("output")]]
    if "invalid" in expression.attrib:
        wants.append(expression.attrib["invalid"])
    return {"line": line, "requests": [request], "wants": wants}


def lines_of_tests(text: str) -> list[int]:
    tags = re.finditer(r"<!--.*?-->|(<test\s)", text, re.DOTALL)
    return [text.count("\n", 0, tag.start()) + 1 for tag in tags if tag[1]]


def main() -> None:
    suite = Path(sys.argv[2])
    text = (suite / "tests-fhir-r4.xml").read_text(encoding="utf-8-sig")
    tests = [(group, test) for group in ElementTree.fromstring(text) for test in group.findall("test")]

    command: list[str | Path] = [sys.argv[1], "list", suite, "--preset", "fhirpath", "--json", "--requests"]
    cases = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for case, (group, test), line in zip(cases, tests, lines_of_tests(text), strict=True):
        expected = expected_case(test, line)
        name = f"{group.attrib['name']} > {test.attrib['name']}"
        if {key: case[key] for key in expected} != expected or name not in case["id"]:
            sys.exit(f"conformkit has {case}, and ElementTree has {expected} for {name}")
    print(f"fhirpath: {len(cases)} cases are as ElementTree reads them")


if __name__ == "__main__":
    main()
