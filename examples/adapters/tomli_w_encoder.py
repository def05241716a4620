"""tomli-w behind toml-test's encoder interface, for `--preset toml-encoder`."""

import datetime
import json
import sys
from collections.abc import Callable
from typing import Any

import tomli_w

READERS: dict[str, Callable[[str], object]] = {
    "string": str,
    "integer": int,
    "float": float,
    "bool": lambda text: text == "true",
    "datetime": datetime.datetime.fromisoformat,
    "datetime-local": datetime.datetime.fromisoformat,
    "date-local": datetime.date.fromisoformat,
    "time-local": datetime.time.fromisoformat,
}


def untagged(value: Any) -> Any:
    if isinstance(value, list):
        return [untagged(item) for item in value]
    if value.keys() == {"type", "value"} and isinstance(value["value"], str):
        return READERS[value["type"]](value["value"])
    return {name: untagged(member) for name, member in value.items()}


tomli_w.dump(untagged(json.load(sys.stdin.buffer)), sys.stdout.buffer)
