"""Tests the manual. Each page's `sh` blocks are run, in order, in a folder of their own.

A comment on the line before a block says what else it is:

    <!-- file PATH -->                        it is written to PATH, and linted if it is a workflow
    <!-- from PATH -->                        it is quoted from PATH in the checkout
    <!-- printed somewhere on this page -->   the page's commands print each of its lines
    <!-- tested by .ci/run -->                it is not run here

A command that ends in `# fails` must fail. Only `text` blocks may go untested.
"""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^(?:<!-- (.*?) -->\n)?```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([^)#:]+)(?:#[^)]*)?\)")


def squeezed(text: str) -> str:
    return re.sub(r"///|\s", "", text)


def place_for(page: Path, scratch: Path) -> Path:
    """The README is read in a copy of the checkout, and other pages beside one."""
    if page.name == "README.md":
        tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=CHECKOUT, text=True)
        for name in tracked.split("\0")[:-1]:
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(CHECKOUT / name, scratch / name)
        return scratch
    (scratch / "conformkit").symlink_to(CHECKOUT)
    (scratch / "work").mkdir()
    # The versions that the checkout has built already.
    shutil.copy(CHECKOUT / "Cargo.lock", scratch / "work")
    return scratch / "work"


def with_known_versions(commands: str) -> str:
    """A crate that `init` writes gets the versions that the checkout has built already."""
    lock = shlex.quote(str(CHECKOUT / "Cargo.lock"))
    init = re.compile(r"^conformkit init (\S+) --adapter rust$", re.MULTILINE)
    return init.sub(lambda found: f"{found[0]}; cp {lock} {found[1]}/adapter", commands)


def faults_of(page: Path) -> list[str]:
    text = page.read_text()
    faults = [
        f"{target} is not there" for target in LINK.findall(text) if not (page.parent / target).exists()
    ]
    script: list[str] = []
    printed: list[str] = []
    for note, language, body in BLOCK.findall(text):
        use, _, path = note.partition(" ")
        if use == "file":
            script.append(f"mkdir -p {Path(path).parent}; printf %s {shlex.quote(body)} > {path}")
            if path.startswith(".github/workflows/"):
                script.append(f"actionlint {path}")
        elif use == "from":
            if squeezed(body) not in squeezed((CHECKOUT / path).read_text()):
                faults.append(f"{path} does not have:\n{body}")
        elif use == "printed":
            printed += [line.strip() for line in body.splitlines()]
        elif language == "sh" and not note:
            script.append(
                with_known_versions(re.sub(r"(?m)^(.*?)\s+# fails$", r"if \1; then exit 9; fi", body))
            )
        elif language != "text" and use != "tested":
            faults.append(f"a {language} block is not tested")
    with tempfile.TemporaryDirectory() as scratch:
        command = ["bash", "-ec", "exec 2>&1\n" + "\n".join(script)]
        ran = subprocess.run(
            command, cwd=place_for(page, Path(scratch)), capture_output=True, text=True, check=False
        )
    faults += [f"nothing printed {line!r}" for line in printed if line not in ran.stdout]
    return faults + ([f"a command failed:\n{ran.stdout[-3000:]}"] if ran.returncode else [])


def main() -> int:
    status = 0
    for page in [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]:
        faults = faults_of(page)
        print(f"{page.name}: {'; '.join(faults) or 'ok'}", flush=True)
        status |= bool(faults)
    return status


if __name__ == "__main__":
    sys.exit(main())
