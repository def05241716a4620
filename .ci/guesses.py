"""Holds `conformkit init` to the presets, on copies of public suites.

Usage: guesses.py CONFORMKIT SUITES

Each suite must be recognised. With recognition off, a draft must find the files and the cases that the
preset does, and must send nothing that the preset compares. For cases in text, nothing is drafted.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

DRAFTED = ["mustache", "uritemplate", "structured-fields", "json-patch", "kdl", "wpt-url", "jsonata"]
DECLINED = ["commonmark", "html5lib", "publicsuffix"]
SAMPLED_FILES = 12


def run(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.argv[1], *arguments], capture_output=True, text=True, check=False)


def with_fate(fate: str, suite: Path, files: list[str]) -> set[tuple[str, str]]:
    """The values in `files` that have `fate`, each as its file and its pointer."""
    found: set[tuple[str, str]] = set()
    for file in files:
        values = json.loads(run("show", file, "--suite", suite, "--json").stdout)["values"]
        found.update((file, value["pointer"]) for value in values if value["fate"] == fate)
    return found


def outcome(suite: Path, copy: Path) -> str:
    shutil.copytree(suite, copy, copy_function=shutil.copyfile)
    copy.chmod(0o755)
    if f"a copy of the preset {suite.name}," not in run("init", copy).stdout:
        return "not recognised"
    cases = json.loads(run("list", copy, "--json").stdout)
    all_files = sorted({case["file"] for case in cases})
    files = all_files[:: 1 + len(all_files) // SAMPLED_FILES]
    compared = with_fate("compared", copy, files)

    (copy / "conformkit.toml").unlink()
    shutil.rmtree(copy / "generated")
    drafting = run("init", copy, "--no-preset")
    if drafting.returncode != 0:
        return "declined" if not (copy / "conformkit.toml").exists() else "failed"
    if f"Found {len(cases)} cases in {len(all_files)} files." not in drafting.stdout:
        return "other cases"
    if compared & with_fate("sent", copy, files):
        return "sends an answer"
    return "drafted"


def main() -> int:
    status = 0
    for name in DRAFTED + DECLINED:
        with tempfile.TemporaryDirectory() as scratch:
            found = outcome(Path(sys.argv[2], name), Path(scratch, name))
        print(f"init on {name}: {found}")
        status |= found != ("drafted" if name in DRAFTED else "declined")
    return status


if __name__ == "__main__":
    sys.exit(main())
