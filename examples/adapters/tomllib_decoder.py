"""Python's tomllib behind toml-test's decoder interface, for `--preset toml`."""

import datetime
import json
import sys
import tomllib

TAGS: dict[type, str] = {
    bool: "bool",
    int: "integer",
    float: "float",
    str: "string",
    datetime.date: "date-local",
    datetime.time: "time-local",
}


def tagged(value: object) -> object:
    if isinstance(value, dict):
        return {name: tagged(member) for name, member in value.items()}
    if isinstance(value, list):
        return [tagged(item) for item in value]
    if isinstance(value, datetime.datetime):
        return {"type": "datetime" if value.tzinfo else "datetime-local", "value": value.isoformat()}
    return {"type": TAGS[type(value)], "value": str(value)}


print(json.dumps(tagged(tomllib.load(sys.stdin.buffer))))
