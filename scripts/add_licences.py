"""Adds to an unpacked wheel the licences of the libraries that it bundles or was compiled from.

    add_licences.py UNPACKED_WHEEL BUILD_FOLDER

No list is kept. Each bundled library, and each header that the build read, is traced to its Debian package.
"""

import importlib.metadata
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

import nanobind
import numpy as np

ROOT = Path(__file__).resolve().parent.parent
NANOBIND = Path(nanobind.__file__).resolve().parent
# The wheel uses the user's copies of these.
HOSTS = [Path(folder).resolve() for folder in (sysconfig.get_path("include"), np.get_include())]
TOOLCHAIN = re.compile(r"libc6-dev|linux-libc-dev|lib(gcc|stdc\+\+|clang-common)-\d+-dev|libpython.*")
COMMON_LICENCES = Path("/usr/share/common-licenses")
PREFACE = """\
This wheel holds code from the packages below. Each has its terms in the file of its name, and the
licences that those cite from /usr/share/common-licenses are in common/. `apt-get source NAME=VERSION` fetches
the source of a Debian package. The libraries in plait.libs/ are linked dynamically, and may be replaced.
"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def system_headers(build: Path) -> set[str]:
    listing = output_of("ninja", "-C", build, "-t", "deps")
    files = {(build / name).resolve() for name in set(re.findall(r"^ +(.+)", listing, re.MULTILINE))}
    elsewhere = (ROOT, build.resolve(), NANOBIND, *HOSTS)
    return {str(file) for file in files if not any(map(file.is_relative_to, elsewhere))}


def bundled_libraries(wheel: Path) -> set[str]:
    """Patterns for the originals, to whose names auditwheel has added a hash."""
    return {"*/" + re.sub(r"-[0-9a-f]{8}(?=\.)", "", file.name) for file in wheel.glob("plait.libs/*")}


def packages_of(files: Iterable[str]) -> set[str]:
    try:
        owners = output_of("dpkg-query", "--search", *files)
    except (FileNotFoundError, subprocess.CalledProcessError):
        sys.exit(
            "plait: a wheel can hold only libraries from Debian packages, where their licences are known"
        )
    packages = {line.partition(":")[0] for line in owners.splitlines()}
    return {package for package in packages if not TOOLCHAIN.fullmatch(package)}


def debian_notices(packages: Iterable[str]) -> dict[tuple[str, str], str]:
    """By the name and version of the source package."""
    notices = {}
    for package in sorted(packages):
        source = output_of(
            "dpkg-query", "--show", r"--showformat=${source:Package} ${source:Version}\n", package
        )
        name, version = source.split()[:2]
        notices[name, version] = Path("/usr/share/doc", package, "copyright").read_text()
    return notices


def nanobind_notices() -> dict[tuple[str, str], str]:
    distribution = importlib.metadata.distribution("nanobind")
    [licence] = (file for file in distribution.files or () if file.name == "LICENSE")
    header = (NANOBIND / "ext/robin_map/include/tsl/robin_map.h").read_text()
    return {
        ("nanobind", distribution.version): licence.read_text(),
        ("robin-map", "(within nanobind)"): header[: header.index("#ifndef")],
    }


def write_notices(notices: dict[tuple[str, str], str], folder: Path) -> None:
    (folder / "common").mkdir(parents=True)
    for (name, _), text in notices.items():
        (folder / f"{name}.txt").write_text(text)
        for cited in re.findall(rf"{COMMON_LICENCES}/([\w.-]*\w)", text):
            shutil.copyfile(COMMON_LICENCES / cited, folder / "common" / cited)
    index = "".join(f"\n{name} {version}" for name, version in sorted(notices))
    (folder / "README.txt").write_text(f"{PREFACE}{index}\n")


def declare(files: Iterable[Path], metadata: Path) -> None:
    fields, _, description = metadata.read_text().partition("\n\n")
    added = "".join(f"\nLicense-File: {file}" for file in sorted(files))
    metadata.write_text(f"{fields}{added}\n\n{description}")


def main(wheel: Path, build: Path) -> None:
    packages = packages_of(system_headers(build) | bundled_libraries(wheel))
    [licences] = wheel.glob("*.dist-info/licenses")
    write_notices(debian_notices(packages) | nanobind_notices(), licences / "bundled")
    files = (file.relative_to(licences) for file in licences.glob("bundled/**/*") if file.is_file())
    declare(files, licences.parent / "METADATA")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
