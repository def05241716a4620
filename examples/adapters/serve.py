"""The protocol, for the Python adapters."""

import json
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

Answer = Callable[[str, dict[str, Any]], object]


def serve(package: str, answer: Answer, *rejections: type[Exception]) -> None:
    """Replies with what `answer` gives for each kind and input. Only `rejections` are errors."""
    print(json.dumps({"hello": {"name": package, "version": version(package)}}))
    for line in sys.stdin.buffer:
        request = json.loads(line)
        reply: dict[str, object]
        try:
            reply = {"output": answer(request["kind"], request["input"])}
        except rejections as error:
            reply = {"error": {"message": str(error)}}
        except Exception as error:  # noqa: BLE001 - any other is a bug, and the next case need not wait for a new process
            reply = {"crashed": repr(error)}
        print(json.dumps({"seq": request["seq"], **reply}), flush=True)
