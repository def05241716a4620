"""Holds `conformkit init` to the presets, on copies of ten public suites.

Usage: guesses.py CONFORMKIT SUITES

Each suite must be recognised. With recognition off, a guess must ask, or else send and want for each
case what the preset does, so that no run could be green on a wrong guess.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

RIGHT = ["mustache", "uritemplate", "structured-fields", "json-patch", "kdl"]
ASKING = ["wpt-url", "jsonata", "commonmark", "html5lib", "publicsuffix"]


def run(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.argv[1], *arguments], capture_output=True, text=True, check=False)


def essence(case: dict[str, Any]) -> object:
    """A guess has other names for things. A want that only repeats an input is not in the fixture."""
    sent = sorted(json.dumps(value) for request in case["requests"] for value in request.values())
    wants = [want for want in case["wants"] if json.dumps(want) not in sent]
    return case["file"], case["line"], case["skipped"], sent, wants


def outcome(suite: Path, copy: Path) -> str:
    shutil.copytree(suite, copy, copy_function=shutil.copyfile)
    copy.chmod(0o755)
    if f"a copy of the preset {suite.name}," not in run("init", copy).stdout:
        return "not recognised"
    wanted = json.loads(run("list", copy, "--json", "--requests").stdout)
    (copy / "conformkit.toml").unlink()
    is_written = run("init", copy, "--no-preset").returncode == 0
    listed = run("list", copy, "--json", "--requests")
    if not is_written or listed.returncode != 0:
        return "asks"
    is_same = list(map(essence, json.loads(listed.stdout))) == list(map(essence, wanted))
    return "right" if is_same else "wrong"


def main() -> int:
    status = 0
    for name in RIGHT + ASKING:
        with tempfile.TemporaryDirectory() as scratch:
            found = outcome(Path(sys.argv[2], name), Path(scratch, name))
        print(f"init on {name}: {found}")
        status |= found != ("right" if name in RIGHT else "asks")
    return status


if __name__ == "__main__":
    sys.exit(main())
