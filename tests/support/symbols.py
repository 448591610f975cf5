"""Asks nprof and its peers about chosen addresses, through synthetic profiles."""

import os
import re
from dataclasses import replace

from support.build import SOURCE, compile_program, nprof, run
from support.profiles import Module, cpu_profile

PROGRAMS = SOURCE / "tests/system/symbolize/programs"
INLINES = PROGRAMS / "inlines.c"
AARCH64 = "clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib -shared -fPIC -Wl,--build-id"
BASE = 0x55550000_0000
PAGE = 4096
# The frames at an instruction of `hidden` in inlines.c, where `innermost` is inlined.
CHAIN = ["innermost", "middle", "hidden"]


def build(folder, *flags, name="program", source=INLINES, compiler=None):
    return compile_program(source, folder / name, *flags, compiler=compiler)


def build_id(path):
    found = re.search(r"Build ID: (\w+)", run(["readelf", "-n", path], check=False).stdout)
    return found[1] if found else ""


def symbols(path, *flags):
    """Each function's addresses, according to nm."""
    rows = re.findall(r"^(\w+) (\w+) [itTwW] (.*)", run(["nm", "-S", *flags, path]).stdout, re.M)
    return {name: range(int(at, 16), int(at, 16) + int(size, 16)) for at, size, name in rows}


class Loaded:
    """A file as the kernel would map it, and as our library would describe it."""

    def __init__(self, path, /, base=BASE, **changes):
        headers = run(["readelf", "-lW", path], check=False).stdout
        code = re.search(r"LOAD +(\w+) (\w+) \w+ \w+ (\w+) R E", headers)
        offset, address, size = (int(number, 16) for number in code.groups())
        self.bias = 0 if "EXEC (" in headers else base
        status = os.stat(path)
        module = Module(
            self.bias + address // PAGE * PAGE,
            self.bias + -(-(address + size) // PAGE) * PAGE,
            str(path),
            offset // PAGE * PAGE,
            build_id(path),
            status.st_size,
            status.st_mtime_ns,
        )
        self.module = replace(module, **changes)

    def profile(self, path, addresses, **options):
        stacks = [(1, [self.bias + address]) for address in addresses]
        path.write_bytes(cpu_profile(stacks, [self.module], **options))
        return path


def frames_at(*arguments, **options):
    """From -raw: each address's (name, file, line), innermost first; and the warnings."""
    result = nprof("-raw", *arguments, **options)
    frames = {}
    for row in result.stdout.split("\nLocations\n")[1].split("\nMappings")[0].split("\n"):
        location = re.match(r" *\d+: (0x\w+) (?:M=\d+ ?)?", row)
        if location:
            chain = frames[int(location[1], 16)] = []
        frame = re.match(r" *(.+) (\S*):(\d+) s=\d+", row[location.end() if location else 0 :])
        if frame:
            chain.append((frame[1], os.path.basename(frame[2]), int(frame[3])))
    return frames, result.stderr


def names_at(*arguments, **options):
    """The names in a profile with one address, and the warnings."""
    frames, warnings = frames_at(*arguments, **options)
    (chain,) = frames.values()
    return [name for name, _, _ in chain], warnings


def llvm_frames(path, addresses):
    command = ["llvm-symbolizer", "--no-demangle", f"--obj={path}"]
    answers = run(command, input="".join(f"{address:#x}\n" for address in addresses)).stdout
    return {
        address: [
            (
                re.sub(r"\.(cold|constprop|isra|part|lto_priv)\b.*", "", name),
                file.strip("?"),
                int(line),
            )
            for name, file, line in re.findall(r"(.*)\n(?:.*/)?(.*):(\d+):\d+", answer)
        ]
        for address, answer in zip(addresses, answers.split("\n\n"))
    }


def inlined_address(path):
    """An address that has the frames CHAIN, according to llvm-symbolizer."""
    frames = llvm_frames(path, symbols(path)["hidden"])
    return next(at for at, chain in frames.items() if [name for name, _, _ in chain] == CHAIN)


def split_off_debug_file(program, debug_file):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    run(["objcopy", "--only-keep-debug", program, debug_file])
    run(["strip", program])
    return debug_file
