"""packageurl-python, for `--preset purl`."""

import json
import sys
from importlib.metadata import version
from typing import Any

from packageurl import PackageURL


def answer(test_type: str, given: Any) -> object:
    if test_type == "build":
        return PackageURL(**given).to_string()
    parsed = PackageURL.from_string(given)
    return parsed.to_dict() if test_type == "parse" else parsed.to_string()


print(json.dumps({"hello": {"name": "packageurl-python", "version": version("packageurl-python")}}))
for line in sys.stdin.buffer:
    request = json.loads(line)
    reply: dict[str, object]
    try:
        reply = {"output": answer(request["input"]["test_type"], request["input"]["input"])}
    except ValueError as error:
        reply = {"error": {"message": str(error)}}
    print(json.dumps({"seq": request["seq"], **reply}), flush=True)
