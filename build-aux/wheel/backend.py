"""Lets pip build nprof (PEP 517). The wheel is the Python package, with the library and the tool
inside it. Only the standard library is used, so that building downloads nothing."""

import base64
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

from bundle import bundle

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
(VERSION,) = re.findall(r"AC_INIT\(\[nprof\], \[(.*?)\]", (SOURCE / "configure.ac").read_text())
NAME = f"nprof-{VERSION}"
METADATA = (HERE / "METADATA").read_text().format(version=VERSION)


def make(folder: Path, *arguments: str) -> None:
    if not (SOURCE / "configure").exists():
        subprocess.check_call(["autoreconf", "--install"], cwd=SOURCE)
    subprocess.check_call([SOURCE / "configure", "--quiet", "--prefix=/usr"], cwd=folder)
    subprocess.check_call(["make", "-s", f"-j{os.cpu_count()}", *arguments], cwd=folder)


def lay_out(staged: Path, wheel: Path) -> None:
    """Takes what Python needs from an installation. A wheel cannot hold links."""
    native = wheel / "nprof" / "_native"
    shutil.copytree(staged / "python" / "nprof", wheel / "nprof")
    shutil.copytree(staged / "lib/nprof", native / "lib/nprof")
    bundle(native)
    shutil.copy(HERE / "launcher.py", wheel / "_nprof_launcher.py")
    shutil.copytree(staged / "share", wheel / f"{NAME}.data" / "data" / "share")


def describe(wheel: Path, tag: str) -> None:
    folder = wheel / f"{NAME}.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text(METADATA)
    (folder / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: nprof\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )
    (folder / "entry_points.txt").write_text("[console_scripts]\nnprof = _nprof_launcher:main\n")


def pack(wheel: Path, output: Path) -> None:
    record_name, record = f"{NAME}.dist-info/RECORD", ""
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(path for path in wheel.rglob("*") if path.is_file()):
            name, content = file.relative_to(wheel), file.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            record += f"{name},sha256={digest.decode()},{len(content)}\n"
            archive.write(file, name)
        archive.writestr(record_name, f"{record}{record_name},,\n")


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    glibc = "_".join(re.findall(r"\d+", str(os.confstr("CS_GNU_LIBC_VERSION")))[:2])
    tag = f"py3-none-manylinux_{glibc}_{os.uname().machine}"
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        make(work, "install-strip", f"DESTDIR={work}/staged", "pythondir=/usr/python")
        lay_out(work / "staged" / "usr", work / "wheel")
        describe(work / "wheel", tag)
        pack(work / "wheel", Path(wheel_directory, f"{NAME}-{tag}.whl"))
    return f"{NAME}-{tag}.whl"


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder), "distdir")
        Path(folder, NAME, "PKG-INFO").write_text(METADATA)
        shutil.make_archive(os.path.join(sdist_directory, NAME), "gztar", folder, NAME)
    return f"{NAME}.tar.gz"
