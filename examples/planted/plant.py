"""How many planted bugs `conformkit explore` finds: `plant.py CONFORMKIT SUITES [--seed N] [--only TEXT]`.

Each bug of bugs.toml goes into a copy of its library, which must still pass its whole suite, and is then explored
beside the library as it was. The packages of ../adapters must be installed.
"""

import argparse
import importlib.util
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ADAPTERS = HERE.parent / "adapters"
# A seed makes the same first inputs however many follow, so most bugs need only the first of these.
TRIES = [2_000, 8_000, 50_000]
TARGET = 0.8


@dataclass
class Library:
    preset: str
    adapter: str
    package: str

    def copy(self, folder: Path) -> Path:
        """Puts its adapter in `folder`, with a copy of its package in place of the installed one."""
        for name in [self.adapter, "serve.mjs", "serve.py"]:
            shutil.copy(ADAPTERS / name, folder)
        if self.adapter.endswith(".py"):
            found = importlib.util.find_spec(self.package)
            assert found and found.origin, f"{self.package} is not installed"
            skipped = shutil.ignore_patterns("__pycache__")
            return shutil.copytree(Path(found.origin).parent, folder / self.package, ignore=skipped)
        (folder / "node_modules").mkdir()
        for other in (ADAPTERS / "node_modules").iterdir():
            if other.name != self.package:
                (folder / "node_modules" / other.name).symlink_to(other)
        return shutil.copytree(
            ADAPTERS / "node_modules" / self.package, folder / "node_modules" / self.package
        )

    def option(self, folder: Path) -> str:
        return "--impl=" + shlex.join(
            [sys.executable if self.adapter.endswith(".py") else "node", str(folder / self.adapter)]
        )


def conformkit(command: str, library: Library, *options: str) -> subprocess.CompletedProcess[str]:
    suite = [str(ARGUMENTS.suites / library.preset), f"--preset={library.preset}", "-j1"]
    ran = subprocess.run(
        [ARGUMENTS.conformkit, command, *suite, *options], capture_output=True, text=True, check=False
    )
    if ran.returncode > 1:
        sys.exit(ran.stderr)
    return ran


def findings(library: Library, other: Path, tries: int) -> list[dict[str, object]]:
    options = [
        library.option(ADAPTERS),
        library.option(other),
        f"--seed={ARGUMENTS.seed}",
        f"--tries={tries}",
        "--json",
    ]
    return list(json.loads(conformkit("explore", library, *options).stdout)["findings"])


def is_found(library: Library, bug: list[str], folder: Path) -> bool:
    what, file, old, new = bug
    source = library.copy(folder) / file
    if old not in source.read_text():
        sys.exit(f"{what}: {file} has no {old!r}")
    source.write_text(source.read_text().replace(old, new))
    if conformkit("run", library, library.option(folder)).returncode:
        sys.exit(f"{what}: the suite catches this bug")
    for tries in TRIES:
        if found := findings(library, folder, tries):
            print(
                f"  within {tries:>6}, as {len(found)}: {what}: {json.dumps(found[0]['input'])[:100]}",
                flush=True,
            )
            return True
    print(f"  MISSED: {what}", flush=True)
    return False


def main() -> int:
    results: list[bool] = []
    for preset, table in tomllib.loads((HERE / "bugs.toml").read_text()).items():
        library = Library(preset, table["adapter"], table["package"])
        print(preset, flush=True)
        if not ARGUMENTS.only and findings(library, ADAPTERS, TRIES[-1]):
            sys.exit(f"two copies of {library.package} disagree")
        for bug in table["bugs"]:
            if ARGUMENTS.only in f"{preset} {bug[0]}":
                with tempfile.TemporaryDirectory() as folder:
                    results.append(is_found(library, bug, Path(folder)))
    print(f"{sum(results)} of {len(results)} found")
    return sum(results) < TARGET * len(results)


parser = argparse.ArgumentParser()
parser.add_argument("conformkit", type=Path)
parser.add_argument("suites", type=Path)
parser.add_argument("--seed", default="1")
parser.add_argument("--only", default="", help="plant only the bugs whose suite or description has this text")
ARGUMENTS = parser.parse_args()
sys.exit(main())
