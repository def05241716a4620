"""Fails if rustdoc shows an item of the two public crates that the manual does not name.

The argument is the folder that `cargo doc` wrote. The module `types` is left out: it is generated
from the schemas, which are its manual.
"""

import re
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
CODE = re.compile(r"^```rust\n.*?^```$|`[^`\n]+`", re.MULTILINE | re.DOTALL)
ITEM = re.compile(r'<li><a href="([^"]+)">([\w:]+)</a>')
OWN_IMPLEMENTATIONS = re.compile(r'id="implementations-list"(.*?)id="trait-implementations"', re.DOTALL)


def documented(crate: Path) -> list[str]:
    """Each item of the crate, and each method, constant and field of one."""
    paths: list[str] = []
    for page, item in ITEM.findall((crate / "all.html").read_text()):
        if item.startswith("types::"):
            continue
        text = (crate / page).read_text()
        own = "".join(OWN_IMPLEMENTATIONS.findall(text))
        members = re.findall(r'id="(?:method|associatedconstant)\.(\w+)', own)
        members += re.findall(r'id="structfield\.([a-z]\w*)', text)
        paths += [item, *(f"{item}::{member}" for member in members)]
    if not paths:
        sys.exit(f"no items were found in {crate}")
    return paths


def main() -> None:
    manual = "\n".join(page.read_text() for page in CHECKOUT.glob("docs/*.md") if page.stem != "architecture")
    named = set(re.findall(r"\w+", "\n".join(CODE.findall(manual))))
    unnamed = [
        f"{crate}::{path}"
        for crate in ["conformkit", "conformkit_codegen"]
        for path in documented(Path(sys.argv[1]) / crate)
        if path.rpartition("::")[2] not in named
    ]
    if unnamed:
        sys.exit("Name these in the manual, or hide them:\n" + "\n".join(unnamed))


if __name__ == "__main__":
    main()
