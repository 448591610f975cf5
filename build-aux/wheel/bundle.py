"""Makes an installed prefix independent of every library on this machine but glibc."""

import os
import re
import shutil
import subprocess
from pathlib import Path

GLIBC = re.compile(r"ld-linux|lib(c|m|dl|pthread|resolv|rt|util)\.so")


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True).strip()


def dependencies(file: Path) -> dict[str, Path]:
    found = re.findall(r"(\S+) => (.+) \(0x", output_of("ldd", file))
    return {name: Path(path) for name, path in found if not GLIBC.match(name)}


def private(name: str) -> str:
    """Under its own name, our copy would be taken for the one that the host asks for."""
    return f"nprof-{name}"


def bundle(prefix: Path) -> None:
    ours = [prefix / "bin/nprof", prefix / "lib/libnprof.so.0", *prefix.glob("lib/nprof/*.so")]
    folder = prefix / "lib" / "bundled"
    folder.mkdir()

    # The library opens this one by name.
    unwinder = f"libunwind-{os.uname().machine}.so.8"
    copies = {unwinder: Path(output_of("cc", f"-print-file-name={unwinder}"))}
    for file in [*ours, copies[unwinder]]:
        copies.update({private(name): path for name, path in dependencies(file).items()})
    for name, path in copies.items():
        shutil.copyfile(path, folder / name)
        output_of("patchelf", "--set-soname", private(name.removeprefix("nprof-")), folder / name)

    for file in [*ours, *folder.iterdir()]:
        for name in output_of("patchelf", "--print-needed", file).split():
            if private(name) in copies:
                output_of("patchelf", "--replace-needed", name, private(name), file)
        output_of(
            "patchelf", "--set-rpath", f"$ORIGIN/{os.path.relpath(folder, file.parent)}", file
        )
