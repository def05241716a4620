"""The same library on the required draft 2020-12 tests, with no runner: `bare_loop.py SUITE [REPORT]`.

Given a report, it fails unless that has the same verdict on every case.
"""

import json
import sys
from pathlib import Path

from python_jsonschema import validator_of

DIALECT = "https://json-schema.org/draft/2020-12/schema"


def verdicts(suite: Path) -> list[bool]:
    is_valid = validator_of(suite)
    found: list[bool] = []
    for file in sorted((suite / "tests/draft2020-12").glob("*.json"), key=lambda path: path.name):
        for group in json.loads(file.read_bytes()):
            for test in group["tests"]:
                schema, data = group["schema"], test["data"]
                try:
                    answer = is_valid(
                        {"schema": schema, "data": data, "dialect": DIALECT, "assertFormats": False}
                    )
                    found.append(answer == test["valid"])
                except Exception:  # noqa: BLE001 - an exception is a failure like any other
                    found.append(False)
    return found


own = verdicts(Path(sys.argv[1]))
print(f"bare loop: {sum(own)} of {len(own)} hold")
for report in sys.argv[2:]:
    if [case["outcome"] == "passed" for case in json.loads(Path(report).read_bytes())["cases"]] != own:
        sys.exit(f"{report} has other verdicts")
    print("the report has the same verdict on each")
