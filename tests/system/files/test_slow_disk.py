"""A slow disk gets few writes from the host's threads, and the profile is whole all the same."""

import select

import pytest
from pytest import approx
from support.top import top
from system.files.writers import MB, running, write
from system.live.services import wait_until


def next_line(host):
    assert select.select([host.stdout], [], [], 20)[0], "the host waits for the disk"
    return host.stdout.readline()


def go_on(host):
    host.stdin.write("\n"), host.stdin.flush()


def test_a_slow_disk_gets_a_few_writes_and_every_sample(writer, disk):
    disk.write_microseconds = 20_000
    assert write(writer, "work", 0.5, CPUPROFILE=disk.path / "p").stderr == ""
    assert disk.writes <= 4
    assert top(disk.backing / "p").cum["work"] == approx(0.5, abs=0.03)


def test_counts_that_keep_changing_do_not_prolong_a_write(writer, disk):
    """The watcher adds to the counts all the while. A second write is due after some 3 s."""
    disk.write_microseconds = 4000
    settings = {"CPUPROFILE": disk.path / "p", "CPUPROFILE_FREQUENCY": 1000}
    with running(writer, "pause", CPUPROFILE_REALTIME=1, **settings) as host:
        assert next_line(host) == "paused\n"
        at_start = disk.writes
        wait_until(lambda: disk.writes > at_start)
        go_on(host)
        assert host.wait(20) == 0 and disk.writes <= 14


def test_a_child_writes_to_a_server_only_once_it_has_a_sample(writer, disk):
    write(
        writer, *["fork", "shell", "true"] * 5, CPUPROFILE=disk.path / "p", CPUPROFILE_FREQUENCY=1
    )
    assert disk.writes <= 6 + 4 * len(list(disk.backing.glob("p_*")))
    write(writer, "fork", "work", 0.1, CPUPROFILE=disk.path / "q")
    [profile] = disk.backing.glob("q_*")
    assert top(profile).cum["work"] == approx(0.1, abs=0.03)


def test_a_host_that_is_killed_on_a_slow_disk_leaves_a_file_that_opens(writer, disk):
    disk.write_microseconds = 1000
    with running(writer, "pause", "work", 60, CPUPROFILE=disk.path / "p") as host:
        assert next_line(host) == "paused\n"
        at_start = disk.writes
        go_on(host)
        wait_until(lambda: disk.writes > at_start)
        wait_until(lambda: "work" in top(disk.backing / "p").cum)
        host.kill()
        assert host.wait() == -9
    assert top(disk.backing / "p").cum["work"] > 0


def test_heap_dumps_are_spaced_out_on_a_slow_disk(writer, disk):
    disk.write_microseconds = 20_000
    assert write(writer, "hold", 400, HEAPPROFILE=disk.path / "p").stderr == ""
    assert disk.writes <= 4
    last = max(disk.backing.glob("p.*.heap"))
    assert top(last, unit="B").cum["hold"] == approx(400 * MB, rel=0.1)


def test_always_on_keeps_every_sample_on_a_slow_disk(writer, disk):
    disk.write_microseconds = 5000
    settings = {"NPROF_ENABLE": 1, "NPROF_DIR": disk.path, "NPROF_ROTATE": "300ms"}
    assert write(writer, "work", 0.5, "hold", 50, **settings).stderr == ""
    assert top(disk.backing).cum["work"] == approx(0.5, abs=0.03)
    held = top(disk.backing, "-inuse_space", unit="B").cum["hold"]
    assert held == approx(50 * MB, rel=0.25)


@pytest.mark.parametrize("is_frozen_at_start", [False, True])
def test_always_on_goes_on_while_the_disk_is_frozen(writer, disk, is_frozen_at_start):
    """The kernel lets no process be reaped while a thread of it waits for FUSE."""
    disk.is_frozen = is_frozen_at_start
    settings = {"NPROF_ENABLE": 1, "NPROF_DIR": disk.path / "d", "NPROF_ROTATE": "100ms"}
    steps = ["work", 0.3, "hold", 50, "read", "true", "fork", "work", 0.1, "hold", 20]
    with running(writer, "work", 0.1, "pause", *steps, "pause", **settings) as host:
        try:
            assert next_line(host) == "paused\n"
            disk.is_frozen = True
            go_on(host)
            assert next_line(host) == "paused\n" and disk.waiting
        finally:
            disk.is_frozen = False
        go_on(host)
        assert host.wait(20) == 0 and host.stderr.read() == ""
    assert top(disk.backing / "d").cum["work"] == approx(0.5, abs=0.05)


def test_a_frozen_disk_does_not_keep_the_hosts_pipes_open(writer, disk):
    settings = {"NPROF_ENABLE": 1, "NPROF_DIR": disk.path}
    with running(writer, "work", 0.1, "pause", "work", 0.1, **settings) as host:
        assert next_line(host) == "paused\n"
        disk.is_frozen = True
        try:
            go_on(host)
            assert (next_line(host), next_line(host)) == ("done\n", "")
        finally:
            disk.is_frozen = False
