"""What nprof record leaves."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from support.build import NPROF, nprof
from support.peers import go_pprof, perl_pprof
from support.top import parse_top, top


def seconds(expected):
    return approx(expected, abs=0.045)


@pytest.mark.parametrize("steps", [["work", 100], ["work", 50, "fork", "work", 50]])
def test_one_file_keeps_names_lines_and_inlines_with_no_binary(build_worker, tmp_path, steps):
    program = build_worker(tmp_path / "app")
    nprof("record", "nice", program, *steps)
    assert sorted(os.listdir()) == ["app", "nprof.out"]
    program.unlink()
    elsewhere = {"XDG_CACHE_HOME": tmp_path / "cache"}
    result = nprof("-top", "-lines", env=elsewhere)
    assert re.search(r"inlined \S*worker.c:\d+ \(inline\)", result.stdout) and not result.stderr
    assert parse_top(nprof("-top", env=elsewhere).stdout).cum["work"] == seconds(0.1)
    assert nprof("-comments").stdout.startswith("Command: nice ")


def test_both_pprofs_read_one_process_and_go_pprof_several(worker):
    nprof("record", "-o", "one", "nice", worker, "work", 100)
    nprof("record", "-o", "two", worker, "work", 50, "fork", "work", 50)
    count = round(top("one").total * 100)
    text = perl_pprof("--text", worker, Path("one")).stdout
    assert f"Total: {count} samples" in text and " work" in text
    for name in "one", "two":
        seen = parse_top(go_pprof("-top", Path(name)).stdout)
        assert (seen.total, seen.cum["work"]) == approx((top(name).total, top(name).cum["work"]))


def test_a_comparison_has_both_sides_names_after_a_rebuild(build_worker, tmp_path):
    for name in "before", "after":
        program = build_worker(tmp_path / "app", f"-DWORK={name}")
        nprof("record", "-o", name, program, "work", 100, env={"XDG_CACHE_HOME": os.devnull})
        program.unlink()
    change = top("-diff_base=before", "after").cum
    assert (change["before"], change["after"]) == (seconds(-0.1), seconds(0.1))


def start_recording(*command):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    recorder = subprocess.Popen([NPROF, "record", *map(str, command)], text=True, **pipes)
    assert recorder.stdout.readline()
    return recorder


def test_nothing_is_lost_if_record_is_killed(worker):
    with start_recording(worker, "fork", "work", 100, "await", "work", 100) as recorder:
        recorder.send_signal(signal.SIGKILL)
        recorder.wait()
        recorder.communicate()
    assert top("nprof.out").total == seconds(0.2)


@pytest.mark.parametrize("children", [[], ["fork", "work", 50]])
def test_a_daemon_that_outlives_the_command_counts_once(worker, children):
    steps = "work", 50, *children, "detach", "work", 100, "await", "work", 100
    with start_recording(worker, *steps) as recorder:
        recorder.wait()
        assert "still running" in recorder.communicate()[1]
    assert top("nprof.out").total == seconds(0.3 if children else 0.25)


# Three subshells from one place. The first two are brief, so the last puts off making its file.
LATE_DAEMON = """exec 3<&0
for job in : : 'echo; read line; i=0; while [ $i -lt 300000 ]; do i=$((i + 1)); done'; do
    eval "$job" <&3 & [ "$job" != : ] || wait
done"""


@pytest.mark.parametrize("output, raw", [("nprof.out", "nprof.out"), ("p.svg", "p.svg.raw")])
def test_a_daemon_that_has_no_file_yet_is_told_of(output, raw):
    with start_recording("-o", output, "sh", "-c", LATE_DAEMON) as recorder:
        recorder.wait()
        told = re.search(r"still running go on writing (\S+);", recorder.communicate()[1])
    assert top(raw).total >= top(told[1]).total > 0 and Path(raw).exists()


def test_a_daemon_that_is_not_profiled_is_not_told_of():
    # It is the child of a shell with no library: a fork of ours might have a sample, and so a file.
    script = "exec 3<&0; echo $(LD_PRELOAD= sh -c '(echo; exec cat >/dev/null) <&3 &')"
    with start_recording("sh", "-c", script) as recorder:
        recorder.wait()
        assert "still running" not in recorder.communicate()[1]


def test_merged_files_that_were_not_removed_count_once(worker):
    with start_recording(worker, "work", 50, "fork", "work", 100, "await") as recorder:
        [child] = Path().glob("nprof.out_*")
        contents, status = child.read_bytes(), child.stat()
        recorder.communicate()
    child.write_bytes(contents)
    os.utime(child, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert top("nprof.out").total == seconds(0.15)


def test_two_recordings_at_once_keep_apart(worker):
    with start_recording(worker, "work", 50, "await") as recorder:
        said = nprof("record", worker, "work", 100, "fork", "work", 100).stderr
        recorder.communicate()
    assert top("nprof.out").total == seconds(0.05)
    assert top(re.search(r"wrote (\S+)", said)[1]).total == seconds(0.2)


def test_a_command_that_cannot_start_leaves_another_runs_result(worker):
    with start_recording(worker, "await", "work", 100) as good:
        with start_recording("sh", "-c", "$0 work 50 await; ./missing", worker) as bad:
            good.communicate()
            bad.communicate()
    assert os.listdir() == ["nprof.out"] and top("nprof.out").total > 0.05


def test_unprofiled_time_goes_through_a_link_and_leaves_one_list_of_modules(worker):
    Path("target").touch()
    Path("link").symlink_to("target")
    script = """import os, sys, time
while time.process_time() < 0.2:
    sum(range(100_000))
os.waitpid(os.posix_spawn(sys.argv[1], sys.argv[1:], {}), 0)
os.kill(os.getpid(), 9)"""
    nprof("record", "-o", "link", sys.executable, "-c", script, worker, "work", 100, check=False)
    assert Path("link").is_symlink() and top("target").flat["[not profiled]"] > 0.05
    assert len(re.findall(rb" r-xp .*/libc[.-]", Path("target").read_bytes())) == 1


def test_a_profile_stays_whole_if_nprof_has_no_room_to_write(worker):
    script = "export LD_PRELOAD=; prlimit --pid $PPID --fsize=100; $0 work 100; true"
    said = nprof("record", "sh", "-c", f"$0 work 100; {script}", worker, check=False).stderr
    assert "stay as they were recorded" in said and top("nprof.out").cum["work"] > 0.05


@pytest.mark.parametrize("wrapper", [[], ["nice"], ["sh", "-c"]])
@pytest.mark.parametrize("name", ["p", "p.html"])
def test_a_command_that_cannot_start_leaves_the_earlier_file(wrapper, name):
    Path(name).write_text("earlier")
    assert nprof("record", "-o", name, *wrapper, "./missing", check=False).returncode == 127
    assert os.listdir() == [name] and Path(name).read_text() == "earlier"


@pytest.mark.parametrize(
    "name, flags, start",
    [("x.HTML", [], b"<!doctype html"), ("x.svg", ["-heap"], b"<?xml"), ("x.pb.gz", [], b"\x1f")],
)
def test_the_suffix_picks_the_output(worker, name, flags, start):
    nprof("record", "-o", name, *flags, worker, "hold", 20, "fork", "work", 50)
    contents = Path(name).read_bytes()
    assert os.listdir() == [name] and contents.lower().startswith(start)
    if name.endswith("gz"):
        assert top(name).cum["work"] == seconds(0.05)
    if name.endswith("svg"):
        assert b"Total: 20MB inuse_space" in contents


def test_a_later_heap_recording_is_not_hidden_by_a_time_profile(worker):
    nprof("record", worker, "work", 30)
    nprof("record", "-heap", worker, "hold", 20)
    assert "Type: inuse_space" in nprof("-top").stdout
    nprof("record", "-heap", "-cpu", worker, "hold", 30, "work", 30)
    assert "Type: cpu" in nprof("-top").stdout
    assert top("-inuse_space", unit="B").total == approx(30 * 2**20, rel=0.05)
