"""What Go pprof has no counterpart of: threads, losses, and text that is not printable."""

import re

import pytest

from support.build import nprof
from support.profiles import Stack, cpu_profile, proto_profile
from support.top import top


def test_threads_have_running_and_waiting_time_apart(service):
    assert nprof("-threads", "-compact_labels", service).stdout == (
        "Showing 3 of 3 threads, of 1000ms total\n"
        "     total total%    running    waiting       id  thread\n"
        "     700ms 70.00%      400ms      300ms       11  worker-1\n"
        "     200ms 20.00%      200ms          0       12  worker-2\n"
        "     100ms 10.00%      100ms          0       10  boss\n"
    )


def test_the_header_splits_what_the_filters_kept_into_running_and_waiting(service):
    assert "\nStates: 700ms running, 300ms waiting\n" in nprof("-top", service).stdout
    assert "\nStates: 600ms running\n" in nprof("-tree", "-focus=parse", service).stdout


def test_samples_with_no_thread_are_still_counted(tmp_path):
    (tmp_path / "p").write_bytes(proto_profile([(["f"], 3), (["f"], 1, {"thread": "a"})]))
    rows = [row.split() for row in nprof("-threads", tmp_path / "p").stdout.splitlines()[-2:]]
    assert rows == [["3ns", "75.00%", "-", "<unknown>"], ["1ns", "25.00%", "-", "a"]]


@pytest.mark.parametrize(
    "flag, seconds",
    [
        ("-thread=^worker", 0.9),
        ("-thread=^[a-z]{3,4}$", 0.1),
        ("-thread=12", 0.2),
        ("-tagfocus=thread_id=11:12", 0.9),
        ("-tagfocus=state=waiting", 0.3),
        ("-tagfocus=status=404", 0.4),
        ("-tagignore=route=", 0.4),
    ],
)
def test_samples_are_chosen_by_thread_and_label(service, flag, seconds):
    assert top(flag, service).cum["main"] == pytest.approx(seconds)


def test_comments_include_those_kept_out_of_headers(service):
    printed = nprof("-comments", "-add_comment=mine", service).stdout
    assert printed == "a comment\n#not for headers\nmine\n"
    assert nprof("-top", service).stdout.startswith("a comment\nType: wall\n")


@pytest.mark.parametrize("cut, share, is_in_header", [(5, "0.5%", False), (20, "2.00%", True)])
def test_losses_are_in_the_header_from_one_percent(tmp_path, cut, share, is_in_header):
    stacks = [Stack(1000 - cut, [0x1000]), Stack(cut, [0x2000], cut=1)]
    (tmp_path / "p").write_bytes(cpu_profile(stacks))
    warning = f"Warning: {cut * 10}ms ({share})"
    assert warning in nprof("-comments", tmp_path / "p").stdout
    assert (warning in nprof("-top", "-compact_labels", tmp_path / "p").stdout) == is_in_header


def test_two_runs_cancel_whatever_their_ids_and_keep_their_own_losses(tmp_path):
    for number, cut in (1, 50), (2, 75):
        stacks = [Stack(50, [0x1000], "main", number), Stack(cut, [0x2000], "main", number, cut=2)]
        (tmp_path / str(number)).write_bytes(cpu_profile(stacks, process_id=number))
    header = nprof("-top", "-base", tmp_path / "1", tmp_path / "2").stdout
    assert "100% of 250ms total" in header
    assert re.findall("Warning: (.*) has", header) == ["60% of the profile", "50% of the base"]
    header = nprof("-top", "-sample_index=samples", tmp_path / "1").stdout
    assert "Warning: 500ms (50.00% of cpu) has" in header


@pytest.mark.parametrize("report", ["-top", "-traces", "-tags", "-threads", "-comments"])
def test_users_text_cannot_steer_the_terminal(tmp_path, report):
    text = b"caf\xc3\xa9\x1b[2J\xff\r%s"
    samples = [([text], 1, {"thread": text, text: "value"})]
    (tmp_path / "p").write_bytes(proto_profile(samples, comments=[text], types=[(text, text)]))
    printed = nprof(report, "-focus=^caf..\\[", tmp_path / "p", text=False).stdout.decode()
    assert "café\ufffd[2J\ufffd\ufffd%s" in printed
    assert all(line.isprintable() for line in printed.split("\n"))
