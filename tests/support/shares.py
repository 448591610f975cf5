"""Compares a profile of shares.c with what the program measured itself."""

from support.build import LIBRARY, SOURCE, compile_program, run
from support.top import top

KINDS = ["unequal", "kernel", "short", "in-step"]


def compile_shares(folder):
    return compile_program(SOURCE / "tests" / "support" / "shares.c", folder / "shares")


def errors(program, profile, kind, seconds, frequency, library=LIBRARY):
    """The relative errors of `first`, `second` and `all`."""
    settings = {"CPUPROFILE": profile, "CPUPROFILE_FREQUENCY": frequency, "LD_PRELOAD": library}
    lines = run([program, kind, seconds], env=settings).stdout.splitlines()
    report = top(profile)
    shown = {**report.cum, "all": report.total}
    return {name: shown.get(name, 0) / float(truth) - 1 for name, truth in map(str.split, lines)}
