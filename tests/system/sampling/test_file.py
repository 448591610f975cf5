"""The file as three readers see it, at any moment and in any later release."""

import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from pytest import approx

from support.build import LIBRARY, nprof, run
from support.peers import go_pprof, perl_pprof
from support.shares import compile_shares
from support.top import parse_top, top

VERSION_1 = Path(__file__).with_name("version-1.profile")


def totals(program, profile, period):
    go = go_pprof("-top", "-symbolize=none", "-unit=us", program, profile).stdout
    perl = re.search(r"Total: (\d+) samples", perl_pprof("--text", program, profile).stdout)
    return [top(profile).total, parse_top(go).total, int(perl[1]) * period]


def test_all_three_readers_agree_while_it_runs_and_after_it_is_killed(tmp_path, profile):
    program = compile_shares(tmp_path)
    settings = {"CPUPROFILE": profile, "CPUPROFILE_FREQUENCY": "1000", "LD_PRELOAD": LIBRARY}
    host, seen = subprocess.Popen([program, "short", "100"], env=settings), [0]
    try:
        while seen[-1] < 0.3:
            time.sleep(0.02)
            if profile.exists() and profile.stat().st_size > 1000:
                report = nprof("-top", "-unit=us", profile)
                assert "cut" not in report.stderr
                seen.append(parse_top(report.stdout).total)
        host.send_signal(signal.SIGSTOP)
        while "\tT" not in Path(f"/proc/{host.pid}/status").read_text().split("State:")[1][:3]:
            time.sleep(0.01)
        stopped = shutil.copy(profile, tmp_path / "stopped")
    finally:
        host.kill()
        host.wait()
    assert seen == sorted(seen)
    for each in [Path(stopped), profile]:
        ours, *theirs = totals(program, each, 0.001)
        assert ours >= seen[-1] and theirs == approx([ours, ours])


def test_size_follows_distinct_stacks_and_not_time(tmp_path, profile):
    program, sizes = compile_shares(tmp_path), []
    for seconds in [0.3, 3]:
        run([program, "unequal", seconds], env={"CPUPROFILE": profile, "LD_PRELOAD": LIBRARY})
        sizes.append(profile.stat().st_size)
    assert sizes[1] < sizes[0] + 4096


@pytest.mark.parametrize("folders, least_listed", [(2, 100), (15, 40)])
def test_libraries_that_load_one_by_one_all_get_their_time(
    program, record, tmp_path, profile, folders, least_listed
):
    """Their paths are long, so that few make a list as long as that of a big Python program."""
    folder = tmp_path.joinpath(*["f" * 250] * folders)
    folder.mkdir(parents=True)
    plugin = program("plugins.c", "-shared", "-fPIC", "-Wl,--build-id=none")
    copies = [shutil.copy(plugin, folder / f"{number}.so") for number in range(150)]
    record(program("plugins.c"), *copies)
    assert top(profile).cum["work"] == approx(1.2, rel=0.1)
    # Go pprof reads the list, which ends at 250 KB.
    listed = go_pprof("-raw", "-symbolize=none", profile).stdout.count(str(folder))
    assert listed >= least_listed


def test_a_profile_of_version_1_opens_whole():
    """Of a Python that was killed in wall mode, with a label, a second thread and a cut stack."""
    flags = ["-symbolize=none", VERSION_1]
    report = nprof("-top", *flags)
    assert "Type: wall" in report.stdout
    go = go_pprof("-top", "-symbolize=none", "-unit=us", VERSION_1)
    assert top(*flags).total == parse_top(go.stdout).total == approx(1.37)
    tags = nprof("-tags", *flags).stdout
    assert all(value in tags for value in ["/café", "sleeper", "running", "waiting"])
    assert {"work", "doze", "[cut: too deep]"} <= set(top(*flags).cum)
