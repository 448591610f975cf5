"""What an installation must be able to do, however it was made."""

from pathlib import Path

from support.build import run
from support.top import parse_top

# It calls none of our functions.
PROGRAM = Path(__file__).parents[1] / "system" / "install" / "plain.c"
PYTHON_PROGRAM = Path(__file__).parents[1] / "packaging" / "plain.py"


def make(folder, *arguments, **options):
    """Runs make as a user would, whatever the make that runs the tests was given."""
    environment = {"MAKEFLAGS": "", **options.pop("env", {})}
    return run(["make", "-s", "-C", folder, *arguments], env=environment, timeout=3600, **options)


def assert_is_profiled(program, tool, env=None):
    """Runs a build of PROGRAM, and checks its table and its graph."""
    profile = program.with_name("p.out")
    assert run([program], env={"CPUPROFILE": profile, **(env or {})}).stderr == ""
    table = parse_top(run([tool, "-top", program, profile]).stdout)
    assert table.cum["on_main_thread"] > 0.05 and table.cum["on_second_thread"] > 0.05
    assert table.cum["main"] >= table.cum["on_main_thread"]
    picture = run([tool, "-svg", "-focus=on_second_thread", program, profile]).stdout
    assert "<svg" in picture and "on_second_thread" in picture and "on_main_thread" not in picture
