"""packageurl-python, for `--preset purl`."""

from typing import Any

from packageurl import PackageURL
from serve import serve


def answer(_kind: str, case: dict[str, Any]) -> object:
    if case["test_type"] == "build":
        return PackageURL(**case["input"]).to_string()
    parsed = PackageURL.from_string(case["input"])
    return parsed.to_dict() if case["test_type"] == "parse" else parsed.to_string()


serve("packageurl-python", answer, ValueError)
