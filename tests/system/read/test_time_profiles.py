"""gperftools' binary format, with and without our notes."""

import pytest
from system.read.reading import APP, address_stacks, raw, save, stacks

from support import profiles
from support.build import nprof
from support.profiles import LOST_ADDRESS, CpuWriter, Frame, Module, Stack, cpu_profile

PERIOD = 10_000_000


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("bits, notes", [(32, False), (64, False), (64, True)])
def test_every_word_size_and_byte_order_gives_the_same_stacks(tmp_path, bits, notes, order):
    records = [(3, [0x10010, 0x10101]), (2, [0x10020, 0x10201])]
    path = save(tmp_path, cpu_profile(records, [APP], notes=notes, bits=bits, order=order))
    assert address_stacks(path) == {(0x10100, 0x10010): 3 * PERIOD, (0x10200, 0x10020): 2 * PERIOD}
    assert "0x10000/0x20000/0x0 /missing/app" in raw(path)


def test_our_files_keep_a_caller_that_all_stacks_share_or_that_follows_the_leaf(tmp_path):
    path = save(tmp_path, cpu_profile([(1, [0x10010, 0x10010, 0x10101])], [APP]))
    assert address_stacks(path) == {(0x10100, 0x1000F, 0x10010): PERIOD}


def test_python_frames_stand_in_their_order_among_native_ones(tmp_path):
    frames = [Frame("leaf"), 0x10010, Frame("inner"), Frame("outer"), 0x10101, Frame("root")]
    path = save(tmp_path, cpu_profile([Stack(1, frames)], [APP]))
    assert address_stacks(path) == {("root", 0x10100, "outer", "inner", 0x10010, "leaf"): PERIOD}


def test_lost_and_cut_samples_are_marked_and_summed_by_cause(tmp_path):
    records = [Stack(cause, [LOST_ADDRESS + cause]) for cause in (1, 2, 3, 99)]
    records += [Stack(5, [0x10010], cut=1), Stack(6, [0x10020], cut=1), Stack(7, [0x10030], cut=2)]
    path = save(tmp_path, cpu_profile(records, [APP]))
    assert address_stacks("-sample_index=samples", path) == {
        ("[lost: size limit]",): 1,
        ("[unsampled]",): 2,
        ("[lost: no signal]",): 3,
        ("[lost]",): 99,
        ("[cut: too deep]", 0x10010): 5,
        ("[cut: too deep]", 0x10020): 6,
        (0x10030,): 7,
    }
    assert f"Loss: {11 * PERIOD} has a stack cut at the depth limit" in raw(path)
    assert f"Loss: {7 * PERIOD} has a stack that ends in code with no unwind table" in raw(path)


def test_a_users_label_never_passes_for_one_of_ours(tmp_path):
    stack = Stack(1, [0x10010], "worker", 7, {"thread": "mine", "state": "Ohio"}, state=2)
    cpu = raw(save(tmp_path, cpu_profile([stack], [APP])))
    assert " thread:[worker] user.state:[Ohio] user.thread:[mine]\n" in cpu
    assert "thread_id:[7]" in cpu and "waiting" not in cpu
    wall = raw(save(tmp_path, cpu_profile([stack], [APP], wall=True)))
    assert " state:[waiting] " in wall and "wall/nanoseconds" in wall


def test_a_newer_file_gives_what_is_understood_and_its_text_is_ignored(tmp_path):
    writer = CpuWriter()
    writer.note(profiles.PROCESS, 2, 0, 1, 0, 77)
    writer.note(4000, 1, 2, 3)
    writer.module(APP, True)
    writer.context(Stack(0, [], thread="unused"))
    writer.sample(0, [0x10020])
    writer.sample(4, [0x10010])
    path = save(tmp_path, writer.finish([Module(0x30000, 0x40000, "/junk")]) + b"\0\xff")
    assert address_stacks(path) == {(0x10010,): 4 * PERIOD}
    result = nprof("-raw", "-symbolize=none", path)
    assert "newer nprof" in result.stderr
    assert "junk" not in result.stdout and "unused" not in result.stdout


def test_a_profile_with_no_samples_is_valid(tmp_path):
    assert stacks(save(tmp_path, cpu_profile([], [APP]))) == {}
