"""Flags, files, errors and where a report goes."""

import os
import re
import shutil
import stat

import pytest

from support.build import NPROF, SOURCE, compile_program, nprof, run
from support.profiles import Module, cpu_profile, proto_profile
from support.top import top


@pytest.mark.parametrize(
    "words",
    [
        "--text --focus=wait P",
        "-top -focus wait P",
        "P --focus wait -top",
        "-top -focus=wait -cum=false -noinlines=0 -sample_index 0 --functions -- P",
        "-top -focus=main -focus=wait -symbolize=LOCAL:demangle=default -tools=/bin P",
    ],
)
def test_flags_may_be_spelled_and_placed_as_for_either_pprof(service, words):
    printed = nprof(*(service if word == "P" else word for word in words.split())).stdout
    assert printed == nprof("-top", "-focus=wait", service).stdout
    assert "300ms, 30.00% of 1000ms total" in printed


@pytest.mark.parametrize(
    "flags, total",
    [
        ("--inuse_space --show_bytes", "4096B"),
        ("--inuse_objects", "2"),
        ("--alloc_space", "8kB"),
        ("--alloc_objects", "4"),
        ("--alloc_space --divide_by=4", "2kB"),
    ],
)
def test_perl_pprofs_flags_choose_the_sample_type(tmp_path, flags, total):
    kinds = [("objects", "count"), ("space", "bytes")]
    types = [(f"{when}_{what}", unit) for when in ("alloc", "inuse") for what, unit in kinds]
    (tmp_path / "heap").write_bytes(proto_profile([(["main"], (4, 8192, 2, 4096))], types=types))
    assert f"of {total} total" in nprof("--text", *flags.split(), tmp_path / "heap").stdout


def test_a_heap_with_nothing_freed_gives_what_is_in_use_as_allocated(tmp_path):
    (tmp_path / "heap").write_text(
        "heap profile: 2: 64 [ 2: 64] @ heapprofile\n2: 64 [2: 64] @ 0x1\n"
    )
    result = nprof("--text", "--alloc_objects", "-symbolize=none", tmp_path / "heap")
    assert "of 2 total" in result.stdout and "no freed memory" in result.stderr


def test_slow_work_shows_progress_on_a_terminal_and_erases_it(service, tmp_path, terminal):
    os.mkfifo(tmp_path / "slow")
    session = terminal("-top", "slow")
    session.expect("nprof: reading profiles (")
    (tmp_path / "slow").write_bytes(service.read_bytes())
    assert session.expect("a comment").endswith(" s)\r\x1b[Ka comment")
    assert session.wait() == 0


def test_version_is_the_packages():
    version = re.search(r"AC_INIT\(\[nprof\], \[(.*?)\]", (SOURCE / "configure.ac").read_text())[1]
    assert nprof("--version").stdout == f"nprof {version}\n"


@pytest.mark.parametrize("command", [[], ["record"]])
def test_every_flag_in_the_help_is_in_the_manual(command):
    manual = "".join(page.read_text() for page in SOURCE.glob("doc/**/*.md"))
    flags = re.findall(r"^  (-\w+)", nprof(*command, "-help").stdout, re.MULTILINE)
    assert len(flags) > 5
    assert [flag for flag in flags if not re.search(rf"[` ]{flag}\b", manual)] == []


@pytest.mark.parametrize(
    "words, message",
    [
        ("-top missing", "missing"),
        ("-top empty", "empty"),
        ("-top foreign", "foreign"),
        ("-top", "no profile was given"),
        ("-top /bin/sh", "/bin/sh is a binary"),
        ("-top /bin/sh /bin/ls P", "both binaries"),
        ("-top -focus=( P", "bad regular expression for -focus"),
        ("-top -tagfocus=route=[ P", "bad regular expression for -tagfocus"),
        ("-peek=( P", "bad regular expression for -peek"),
        ("-top -focus=nothing P", "-focus=nothing matched no samples"),
        ("-top -thread=nobody P", "-thread=nobody matched no samples"),
        ("-top -foccus=main P", "unknown flag -foccus"),
        ("-top P -focus", "-focus needs a value"),
        ("-top=5 P", "-top takes no value"),
        ("-top -traces P", "both reports"),
        ("-top -nodecount=many P", "whole number"),
        ("-top -nodefraction=nan P", "takes a number"),
        ("-top -divide_by=0 P", "cannot be 0"),
        ("-top -cum=maybe P", "true or false"),
        ("-top -sort=size P", "one of flat, cum"),
        ("-top -sample_index=cpu P", "can be wall"),
        ("-top -sample_index=1 P", "can be wall"),
        ("-top -symbolize=quickly P", "-symbolize takes"),
        ("-top -sysroot=missing P", "not a folder"),
        ("-top -normalize P", "needs -base"),
        ("-top -base P -diff_base P P", "cannot be used together"),
        ("-top -base heap P", "cannot subtract the base"),
        ("-http P", "is taken as the [HOST]:PORT of -http"),
        ("-top -unit=parsec P", "-unit takes a unit"),
        ("-top -output=./heap heap", "is an input"),
        ("-weblist=nothing P", "matched no function"),
        ("-svg P", "raphviz"),
    ],
)
def test_an_error_is_one_line_and_leaves_the_output_file(service, tmp_path, words, message):
    (tmp_path / "empty").touch()
    (tmp_path / "foreign").write_text("<html>\n")
    (tmp_path / "heap").write_bytes(proto_profile([(["f"], 1)], types=[("space", "bytes")]))
    (tmp_path / "out").write_text("precious")
    before = sorted(tmp_path.iterdir())
    arguments = [service if word == "P" else word for word in words.split()]
    result = nprof("-output=out", *arguments, cwd=tmp_path, env={"PATH": tmp_path}, check=False)
    assert result.returncode > 0 and result.stdout == ""
    assert re.fullmatch(rf"nprof: .*{re.escape(message)}.*\n", result.stderr)
    assert (tmp_path / "out").read_text() == "precious"
    assert sorted(tmp_path.iterdir()) == before


def test_a_filter_that_removes_nothing_is_a_warning(service):
    result = nprof("-top", "-ignore=nothing", service)
    assert result.stderr == "nprof: -ignore=nothing matched no samples\n"
    assert "100% of 1000ms total" in result.stdout


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_output_goes_through_links_and_keeps_permissions(service, tmp_path, link):
    target = tmp_path / "ré port"
    target.write_text("old " * 1000)
    target.chmod(0o660)
    link(target, tmp_path / "link")
    assert nprof("-top", "-output", tmp_path / "link", service).stdout == ""
    assert target.read_text() == nprof("-top", service).stdout
    assert stat.S_IMODE(target.stat().st_mode) == 0o660


@pytest.mark.parametrize(
    "script",
    [
        '"$@" -output=/dev/stdout | cat',
        '"$@" -output=/dev/stdout >>log; cat log',
        'mkfifo fifo; cat fifo & "$@" -output=fifo; wait',
        '"$@" -output=>(cat)',
        'exec 3<>file; "$@" -output=/dev/fd/3; cat <&3',
        'ln -s new link; "$@" -output=link; cat new',
    ],
)
def test_output_may_be_a_device_a_pipe_or_a_descriptor(service, tmp_path, script):
    printed = run(["bash", "-ec", script, "-", NPROF, "-top", service], cwd=tmp_path).stdout
    assert printed == nprof("-top", service).stdout


@pytest.mark.parametrize("redirection", [">/dev/full", "-output=/dev/full", "-output=no/folder"])
def test_a_failed_write_is_an_error(service, redirection):
    result = run(["sh", "-c", f'"$@" {redirection}', "-", NPROF, "-top", service], check=False)
    assert result.returncode == 1 and result.stderr.startswith("nprof: cannot write")


def test_a_write_that_fails_half_way_leaves_the_old_file(service, tmp_path):
    (tmp_path / "out").write_text("precious")
    script = 'trap "" XFSZ; ulimit -f 1; exec "$@"'
    command = ["sh", "-c", script, "-", NPROF, "-svg", "-output=out", service]
    assert run(command, cwd=tmp_path, check=False).returncode == 1
    assert (tmp_path / "out").read_text() == "precious"


def test_a_picture_for_a_terminal_goes_to_a_new_file(service, tmp_path, terminal):
    (tmp_path / "profile001.svg").write_text("precious")
    session = terminal("-svg", service)
    assert session.expect("\n") == "nprof: wrote profile002.svg\r\n"
    assert session.wait() == 0
    assert "<svg" in (tmp_path / "profile002.svg").read_text()
    assert (tmp_path / "profile001.svg").read_text() == "precious"


@pytest.mark.parametrize("script", ['"$0" -top <(cat "$1") "$1"', '"$0" -top - "$1" <"$1"'])
def test_a_profile_may_come_through_a_pipe(service, script):
    assert "of 2000ms total" in run(["bash", "-c", script, NPROF, service]).stdout


def test_an_empty_profile_points_to_those_of_child_processes(tmp_path):
    (tmp_path / "p.out").write_bytes(cpu_profile([]))
    assert nprof("-top", "p.out", cwd=tmp_path).stderr == "nprof: p.out has no samples\n"
    for name in ["p.out_123", "p.out_old"]:
        (tmp_path / name).touch()
    assert nprof("-top", "p.out", cwd=tmp_path).stderr.endswith("beside it: p.out_123\n")


def build_with_profile(folder, padding, counts):
    """A program whose functions lie `padding` bytes further on, and a profile of it."""
    folder.mkdir()
    functions = "".join(f"int {name}(int x) {{ return x * {len(name)}; }}\n" for name in counts)
    (folder / "app.c").write_text(f'asm(".text; .skip {padding}");\n{functions}int main() {{}}\n')
    program = compile_program(folder / "app.c", folder / "app", "-no-pie")
    listing = run(["nm", "--defined-only", program]).stdout
    symbols = dict(line.split()[::-2] for line in listing.splitlines())
    stacks = [(count, [int(symbols[name], 16)]) for name, count in counts.items()]
    build_id = re.search(r"Build ID: (\w+)", run(["readelf", "-n", program]).stdout)[1]
    module = Module(0x400000, 0x500000, str(program), build_id=build_id)
    (folder / "profile").write_bytes(cpu_profile(stacks, [module]))
    return program, folder / "profile"


@pytest.mark.parametrize("flag", ["-base", "-diff_base"])
def test_two_builds_are_compared_by_name(tmp_path, flag):
    old_program, old = build_with_profile(tmp_path / "old", 16, {"grew": 10, "shrank": 30})
    new_program, new = build_with_profile(tmp_path / "new", 4096, {"grew": 50, "shrank": 10})
    expected = pytest.approx({"grew": 0.4, "shrank": -0.2})
    assert top(flag, old, new).flat == expected
    assert top(flag, old, new_program, new).flat == expected
    assert top(flag, old, new, "-normalize").flat == pytest.approx(
        {"grew": 0.7 / 3, "shrank": -0.7 / 3}, abs=1e-5
    )

    moved = [shutil.move(path, path.with_name("kept")) for path in (old_program, new_program)]
    assert top(flag, moved[0], flag, old, new, moved[1]).flat == expected
