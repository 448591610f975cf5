"""Heap profiles of hosts whose stacks, threads and labels never repeat."""

import sys

import pytest
from system.heap.dumps import EXACT, LINK, MB, PROGRAMS, amounts, dumps, only

from support.build import LIBRARY, compile_program, nprof, run
from support.peers import go_pprof
from support.top import parse_top

REQUESTS = 2000
ONLY_ON_REQUEST = {"HEAP_PROFILE_ALLOCATION_INTERVAL": 0, "HEAP_PROFILE_INUSE_INTERVAL": 0}
SMALL = {**EXACT, **ONLY_ON_REQUEST, "NPROF_MAX_SIZE": "1M"}


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    program = tmp_path_factory.mktemp("endless") / "endless"
    flags = ["-fno-optimize-sibling-calls", "-fno-builtin", "-fno-ipa-icf", "-ldl"]
    return compile_program(PROGRAMS / "endless.c", program, *LINK, *flags)


@pytest.fixture(scope="module")
def rounds(endless):
    """A dump after each round, of which the first alone has more stacks than fit."""
    folder = endless.parent
    plugin = compile_program(PROGRAMS / "plugin.c", folder / "plugin.so", "-shared", "-fPIC")
    run([endless, REQUESTS, plugin], env=SMALL, cwd=folder)
    return sorted(folder.glob("h.*"))[:4]


def test_always_on_profiling_levels_off(endless):
    # Kept for good, each round's stacks would take 8 MB.
    settings = {"NPROF_ENABLE": 1, "NPROF_DIR": "profiles", "NPROF_ROTATE": "24h"}
    resident = run([endless, 25000], env=settings).stdout.split()
    # A dump may be on its way to the disk at any one of these moments.
    assert min(map(int, resident[2:])) < 12 * 1024


def test_blocks_and_the_peak_keep_their_whole_sites(rounds):
    own = "-thread=^latecome$", "-tagfocus=request=^the last$"
    names = "leak", "spike", "[other stacks]", "[lost: size limit]"
    assert only(amounts(rounds[3], "inuse_space", *own), *names) == [3 * MB, 0, 0, 0]
    assert only(amounts(rounds[3], "peak_space", *own), *names) == [3 * MB, 7 * MB, 0, 0]
    assert amounts(rounds[3], "inuse_space", f"-base={rounds[1]}")["leak"] == 3 * MB


@pytest.mark.parametrize("size, depth", [("", 0), ("1M", 30)], ids=["labels", "nearly full"])
def test_every_leak_keeps_its_stack_and_label(tmp_path, size, depth):
    flags = "-fno-optimize-sibling-calls", "-fno-builtin"
    program = compile_program(PROGRAMS / "leaks_now_and_then.c", tmp_path / "host", *LINK, *flags)
    run([program, 35000, depth], env={**SMALL, "NPROF_MAX_SIZE": size})
    assert amounts(None, "inuse_space", r"-tagfocus=request=^r\d+$")["take"] == 700 * 1000
    assert amounts(None, "alloc_space")["take"] == 35000 * 1000


def test_a_late_library_is_named_and_so_is_the_command(rounds):
    assert amounts(rounds[3])["plugin_work"] == 5000
    assert f"endless {REQUESTS} " in nprof("-raw", rounds[3]).stdout


def test_every_allocation_counts_at_its_innermost_function(rounds):
    allocated = amounts(rounds[3], "alloc_space")
    assert allocated["take"] == (4 * REQUESTS + 1000 + 7 + 3) * MB
    assert allocated["[other stacks]"] > 0
    assert "request" in (tags := nprof("-tags", "-alloc_space", rounds[3]).stdout)
    assert "[other]" in tags


def test_a_late_stack_that_allocates_much_is_kept(rounds):
    assert amounts(rounds[3], "alloc_space", "-thread=^latecome$")["busy"] > 500 * MB


def test_no_stack_ever_loses_allocations(rounds):
    for base, dump in zip(rounds, rounds[1:]):
        lines = nprof("-collapsed", "-alloc_space", f"-base={base}", dump).stdout.splitlines()
        assert min(int(line.split()[-1]) for line in lines) >= 0
    assert amounts(rounds[3], "alloc_objects", f"-base={rounds[2]}")["take"] == REQUESTS


def test_the_history_adds_up_for_each_site_of_a_dump(rounds):
    in_use, changes = {}, {}
    for words in map(str.split, rounds[3].read_text().split("\n\n")[0].splitlines()[1:]):
        if words[1] == "site":
            site = words[2]
        elif words[0] != "#":
            assert site not in in_use
            in_use[site] = int(words[1])
        for change in words[3:] if words[1] == "changes_at" else []:
            number, amount = change.replace("-", "+-").split("+")
            changes[number] = changes.get(number, 0) + int(amount)
    assert changes.keys() <= in_use.keys()
    assert {site: changes.get(site, 0) for site in in_use} == in_use


@pytest.mark.parametrize("kind", ["inuse_space", "alloc_space"])
def test_go_pprof_agrees_on_the_totals(endless, rounds, kind):
    flags = "-top", "-unit=B", f"-sample_index={kind}", "-symbolize=none"
    theirs = parse_top(go_pprof(*flags, endless, rounds[3]).stdout)
    assert theirs.total == parse_top(nprof(*flags, rounds[3]).stdout).total


def test_python_frames_outlast_code_that_is_made_without_end():
    script = f"""
def make_garbage(first):
    for number in range(first, first + 2000):
        exec(f"def made_{{number}}(): bytes({MB})\\nmade_{{number}}()")
def leak(): return bytes({40 * MB})
def handle(): return leak()
make_garbage(0)
kept = handle()
make_garbage(2000)
"""
    settings = {**SMALL, "NPROF_HEAP_SAMPLE_BYTES": "", "LD_PRELOAD": LIBRARY}
    run([sys.executable, "-c", script], env=settings)
    assert only(amounts(), "handle", "leak") == pytest.approx([40 * MB] * 2, abs=100)
    assert "[lost: size limit]" in amounts(None, "alloc_space")
    assert dumps()[-1].stat().st_size < MB
