"""http-sf, for `--preset structured-fields`."""

from base64 import b32decode, b32encode
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import http_sf
from serve import serve


def to_suite(value: object) -> object:
    match value:
        case dict():
            return [[name, to_suite(member)] for name, member in value.items()]
        case list() | tuple():
            return [to_suite(item) for item in value]
        case Decimal():
            return float(value)
        case http_sf.Token():
            return {"__type": "token", "value": str(value)}
        case http_sf.DisplayString():
            return {"__type": "displaystring", "value": str(value)}
        case bytes():
            return {"__type": "binary", "value": b32encode(value).decode()}
        case datetime():
            return {"__type": "date", "value": int(value.timestamp())}
    return value


def bare_item(value: Any) -> Any:
    match value:
        case float():
            return Decimal(str(value))
        case {"__type": "token"}:
            return http_sf.Token(value["value"])
        case {"__type": "displaystring"}:
            return http_sf.DisplayString(value["value"])
        case {"__type": "binary"}:
            return b32decode(value["value"])
        case {"__type": "date"}:
            return datetime.fromtimestamp(value["value"], UTC)
    return value


def member(pair: list[Any]) -> Any:
    value, parameters = pair
    inner = [member(item) for item in value] if isinstance(value, list) else bare_item(value)
    return inner, {name: bare_item(parameter) for name, parameter in parameters}


def lines(field: Any) -> list[str]:
    return [http_sf.ser(field)] if field else []


def answer(kind: str, case: dict[str, Any]) -> object:
    if kind == "parse":
        field = http_sf.parse(", ".join(case["raw"]).encode(), tltype=case["header_type"])
        return {"parsed": to_suite(field), "serialized": lines(field)}
    if case["header_type"] == "dictionary":
        return lines({name: member(pair) for name, pair in case["value"]})
    if case["header_type"] == "list":
        return lines([member(pair) for pair in case["value"]])
    return lines(member(case["value"]))


serve("http-sf", answer, ValueError)
