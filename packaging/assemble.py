"""Makes the npm package and the plain archives from the wheels in a folder: `assemble.py FOLDER`.

Every way to install then has the same program. It needs npm, and writes into that folder.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
DOCUMENTS = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"]
# A part of a wheel's platform tag, and what Node calls that.
SYSTEMS = {"linux": "linux", "macosx": "darwin", "win": "win32"}
PROCESSORS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}


def system_of(wheel: Path) -> str:
    tag = wheel.stem.rsplit("-", 1)[1]
    names = [
        next((name for part, name in table.items() if part in tag), None) for table in (SYSTEMS, PROCESSORS)
    ]
    if None in names:
        sys.exit(f"{wheel}: the platform {tag} is not known; add it to {Path(__file__).name}")
    return f"{names[0]}-{names[1]}"


def unpack_program(wheel: Path, folder: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        [entry] = [name for name in archive.namelist() if Path(name).parent.name == "scripts"]
        program = folder / Path(entry).name
        folder.mkdir(parents=True)
        program.write_bytes(archive.read(entry))
        program.chmod(0o755)


def add_documents(folder: Path) -> None:
    for name in DOCUMENTS:
        shutil.copy(CHECKOUT / name, folder)


def main(folder: Path, scratch: Path) -> None:
    wheels = sorted(folder.glob("conformkit-*.whl"))
    versions = {wheel.name.split("-")[1] for wheel in wheels}
    if len(versions) != 1:
        sys.exit(
            f"{folder} must have the wheels of one version; run `maturin build --release --out {folder}`"
        )
    [version], package = versions, scratch / "npm"
    shutil.copytree(CHECKOUT / "packaging/npm", package)
    for wheel in wheels:
        system = system_of(wheel)
        unpack_program(wheel, package / "programs" / system)
        name = f"conformkit-{version}-{system}"
        unpack_program(wheel, scratch / name)
        add_documents(scratch / name)
        shutil.make_archive(
            str(folder / name), "zip" if system.startswith("win32") else "gztar", scratch, name
        )
    add_documents(package)
    manifest = package / "package.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "version": version}, indent=2))
    subprocess.run(["npm", "pack", "--loglevel=error", "--pack-destination", folder], cwd=package, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))
