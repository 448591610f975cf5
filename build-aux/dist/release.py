"""`./bootstrap dist`: a movable tarball and a wheel, for any system with glibc 2.17 or later."""

import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from bundle import bundle
from commands import output_of
from staging import NAME, SOURCE, install
from toolchain import GLIBC, MACHINE, Toolchain
from wheel_file import write_wheel

# The second is the older name of the first, which pip needs before 20.3.
SYSTEMS = [f"manylinux_{GLIBC.replace('.', '_')}", "manylinux2014"]


def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    return member


def add_manual(folder: Path) -> None:
    """Laid out as in the sources, so that the links between pages hold."""
    shutil.copytree(SOURCE / "doc", folder / "doc", ignore=shutil.ignore_patterns("man", "*.mk"))
    for name in "README.md", "CHANGELOG.md":
        shutil.copy(SOURCE / name, folder)


def write_tarball(prefix: Path, toolchain: Toolchain, folder: Path) -> Path:
    add_manual(prefix)
    bundle(prefix, toolchain, prefix / "share/doc/nprof/licenses", ["libcurl.so.4"])
    for file in prefix.glob("lib/pkgconfig/*.pc"):
        file.write_text(file.read_text().replace("prefix=/usr", "prefix=${pcfiledir}/../..", 1))
    name = f"{NAME}-{MACHINE}"
    with tarfile.open(folder / f"{name}.tar.gz", "w:gz", compresslevel=6) as archive:
        archive.add(prefix, name, filter=owned_by_root)
    return folder / f"{name}.tar.gz"


def audit(wheel: Path) -> None:
    verdict = " ".join(output_of("auditwheel", "show", wheel).split())
    if f'the following platform tag: "{SYSTEMS[0]}_{MACHINE}"' not in verdict:
        sys.exit(f"auditwheel does not accept the wheel: {verdict}")


def main() -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    toolchain = Toolchain(cache.resolve() / "nprof-dist-tools")
    os.environ["PATH"] = f"{toolchain.folder}/bin:{os.environ['PATH']}"
    output = SOURCE / "build/dist"
    shutil.rmtree(output, ignore_errors=True)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        print(f"Building {NAME} for glibc {GLIBC}", flush=True)
        prefix = install(work, toolchain.settings())
        wheel = write_wheel(prefix, toolchain, SYSTEMS, work)
        audit(wheel)
        tarball = write_tarball(prefix, toolchain, work)
        output.mkdir(parents=True)
        for file in tarball, wheel:
            print(shutil.move(file, output / file.name))


if __name__ == "__main__":
    main()
