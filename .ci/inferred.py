"""Holds the schemas that `conformkit infer` writes for the public suites to their fixtures.

Usage: inferred.py CONFORMKIT SUITES

Each preset is pointed at schemas inferred from its suite, in place of any that the suite has. The
suite must then list the same cases, and its types must be generated.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

# The steps of a scenario are not written as data.
WITHOUT_SCHEMA = {"envelope", "regelrecht"}


def run(*arguments: str | Path) -> str:
    done = subprocess.run([sys.argv[1], *arguments], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{arguments} failed:\n{done.stderr[:2000]}")
    return done.stdout


def hold(preset: str, scratch: Path) -> str:
    suite = Path(sys.argv[2]).resolve() / re.sub(r"(-1\.1)?(-encoder)?$", "", preset)
    config = scratch / "conformkit.toml"
    run("infer", suite, "--preset", preset, "--out", scratch / "inferred")
    text = f"suite = '{suite}'\n{run('preset', preset)}"
    config.write_text(re.sub(r'(?m)^schema = "(.*/)?', 'schema = "inferred/', text))
    if "pointed" not in run("infer", scratch) and "inferred/" not in config.read_text():
        # Its files name a schema themselves, which a table's own overrules.
        [only] = (scratch / "inferred").iterdir()
        config.write_text(text.replace("[[fixtures]]\n", f'[[fixtures]]\nschema = "inferred/{only.name}"\n'))
    wanted = run("list", suite, "--preset", preset, "--json", "--requests")
    if run("list", scratch, "--json", "--requests") != wanted:
        sys.exit(f"{preset} has other cases once its schemas are inferred")
    return run("generate", scratch, "--out", scratch / "generated").splitlines()[-1]


def main() -> None:
    for preset in run("preset").split():
        if preset not in WITHOUT_SCHEMA:
            with tempfile.TemporaryDirectory() as scratch:
                print(f"{preset}: {hold(preset, Path(scratch))}")


main()
