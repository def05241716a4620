"""Python's jsonschema, for `--preset json-schema`."""

import json
import os
import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.jsonschema import specification_with

REMOTE = "http://localhost:1234/"


def validator_of(suite: Path) -> Callable[[dict[str, Any]], bool]:
    @cache
    def registry(dialect: str) -> Registry[Any]:
        @cache
        def retrieve(uri: str) -> Resource[Any]:
            contents = json.loads((suite / "remotes" / uri.removeprefix(REMOTE)).read_bytes())
            return Resource.from_contents(contents, specification_with(dialect))

        return Registry(retrieve=retrieve)  # type: ignore[call-arg]

    def is_valid(case: dict[str, Any]) -> bool:
        draft = validator_for(case["schema"], validator_for({"$schema": case["dialect"]}))
        formats = draft.FORMAT_CHECKER if case["assertFormats"] else None
        validator = draft(case["schema"], registry=registry(case["dialect"]), format_checker=formats)
        return bool(validator.is_valid(case["data"]))

    return is_valid


def main() -> None:
    is_valid = validator_of(Path(os.environ["CONFORMKIT_SUITE"]))
    print(json.dumps({"hello": {"name": "python-jsonschema", "version": version("jsonschema")}}))
    for line in sys.stdin.buffer:
        request = json.loads(line)
        reply: dict[str, object]
        try:
            reply = {"output": is_valid(request["input"])}
        except Exception as error:  # noqa: BLE001 - whatever the library raises is its answer
            reply = {"error": {"code": type(error).__name__, "message": str(error)}}
        print(json.dumps({"seq": request["seq"], **reply}), flush=True)


if __name__ == "__main__":
    main()
