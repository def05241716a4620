"""Python's jsonschema, for `--preset json-schema`. `./generate` writes the package that it imports."""

import json
import os
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import json_schema_fixtures as fixtures
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.jsonschema import specification_with

REMOTE = "http://localhost:1234/"


def validator_of(suite: Path) -> Callable[[fixtures.ValidateInput], bool]:
    @cache
    def registry(dialect: str) -> Registry[Any]:
        @cache
        def retrieve(uri: str) -> Resource[Any]:
            contents = json.loads((suite / "remotes" / uri.removeprefix(REMOTE)).read_bytes())
            return Resource.from_contents(contents, specification_with(dialect))

        return Registry(retrieve=retrieve)  # type: ignore[call-arg]

    def is_valid(case: fixtures.ValidateInput) -> bool:
        draft = validator_for(case["schema"], validator_for({"$schema": case["dialect"]}))
        formats = draft.FORMAT_CHECKER if case["assertFormats"] else None
        validator = draft(case["schema"], registry=registry(case["dialect"]), format_checker=formats)
        return bool(validator.is_valid(case["data"]))

    return is_valid


class Adapter:
    is_valid = staticmethod(validator_of(Path(os.environ.get("CONFORMKIT_SUITE", ""))))

    def validate(self, given: fixtures.ValidateInput) -> bool:
        return self.is_valid(given)


if __name__ == "__main__":
    fixtures.serve(
        Adapter(), name="python-jsonschema", version=version("jsonschema"), rejections=(Exception,)
    )
