"""A conformkit adapter: one JSON request per line in, one JSON reply per line out."""

import json
import sys
from typing import Any


def answer(kind: str, given: dict[str, Any]) -> dict[str, object]:
    """Returns {"output": ...}, or {"error": {"code": ..., "message": ...}} to reject the input."""
    # KINDS
    return {"unsupported": kind}


for line in sys.stdin.buffer:
    request = json.loads(line)
    print(json.dumps({"seq": request["seq"], **answer(request["kind"], request["input"])}), flush=True)
