"""ckdl, for `--preset kdl`."""

from typing import Any

import ckdl  # type: ignore[import-untyped]
from serve import serve

STYLE = ckdl.EmitterOptions(
    version=2,
    float_mode=ckdl.FloatMode(always_write_decimal_point=True, capital_e=True, exponent_plus=True),
)


def reprint(_kind: str, case: dict[str, Any]) -> object:
    return ckdl.parse(case["text"], version=2).dump(STYLE) or "\n"


serve("ckdl", reprint, ckdl.ParseError)
