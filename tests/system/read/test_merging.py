"""Several files in one report."""

from collections import Counter
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st
from system.read.reading import APP, HEAP, address_stacks, raw, refusal, save, stacks

from support.build import nprof
from support.profiles import Module, cpu_profile, proto_profile

STACKS = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map(tuple)
SAMPLES = st.lists(st.tuples(STACKS, st.integers(-(2**40), 2**40)), max_size=6)


@settings(max_examples=30)
@given(st.lists(SAMPLES, min_size=2, max_size=4))
def test_merging_sums_each_stack_in_any_order(tmp_path_factory, files):
    folder = tmp_path_factory.mktemp("merge")
    paths = [save(folder, proto_profile(samples), str(n)) for n, samples in enumerate(files)]
    sums = Counter()
    for stack, value in sum(files, []):
        sums[stack[::-1]] += value
    expected = {stack: value for stack, value in sums.items() if value}
    assert stacks(*paths) == stacks(*reversed(paths)) == expected


def test_a_module_is_one_mapping_wherever_it_was_loaded_and_at_any_rate(tmp_path):
    moved = replace(APP, start=0x70000, limit=0x80000)
    first = save(tmp_path, cpu_profile([(1, [0x10010])], [APP]), "first")
    second = save(tmp_path, cpu_profile([(3, [0x70010])], [moved], period=1000), "second")
    assert address_stacks(first, second) == {(0x10010,): 13_000_000}
    assert raw(first, second).count("/missing/app") == 1


def test_different_programs_at_one_address_stay_apart(tmp_path):
    other = Module(APP.start, APP.limit, "/missing/other", build_id="bb22")
    paths = [save(tmp_path, cpu_profile([(1, [0x10010])], [m]), m.build_id) for m in (APP, other)]
    assert stacks("-sample_index=samples", *paths) == {("[app]",): 1, ("[other]",): 1}


def test_the_header_names_each_program_and_counts_shared_time_once(tmp_path):
    paths = []
    for name, start, seconds in [("make", 10, 5), ("cc", 11, 1), ("cc", 14, 3), ("ld", 30, 2)]:
        module = Module(APP.start, APP.limit, f"/missing/{name}", build_id=name.encode().hex())
        times = {"start": start * 10**9, "duration": seconds * 10**9}
        paths.append(save(tmp_path, cpu_profile([(1, [0x10010])], [module], **times), str(start)))
    header = nprof("-top", *paths).stdout
    assert header.startswith("File: make, cc, ld\nType: cpu\n") and "Duration: 9s," in header


def test_files_that_hold_nothing_do_not_stop_the_rest(tmp_path):
    whole = cpu_profile([(2, [0x10010])], [APP])
    files = [b"", cpu_profile([], wall=True), whole[:30], whole[:3], whole]
    paths = [save(tmp_path, data, str(n)) for n, data in enumerate(files)]
    assert address_stacks(*paths) == {(0x10010,): 20_000_000}


def test_cpu_time_and_wall_time_are_not_added_up(tmp_path):
    cpu = save(tmp_path, cpu_profile([(1, [0x10010])]), "first")
    wall = save(tmp_path, cpu_profile([(1, [0x10010])], wall=True), "second")
    assert "cannot be merged" in refusal(cpu, wall)


def test_heap_dumps_merge_on_the_types_that_they_share(tmp_path):
    both = save(tmp_path, HEAP, "both")
    in_use = save(tmp_path, HEAP.replace("7: 9216", "0: 0"), "in use")
    doubled = {stack: 2 * value for stack, value in address_stacks(both).items()}
    assert address_stacks(both, in_use) == address_stacks(in_use, both) == doubled


def test_one_type_in_two_units_is_summed_in_the_finer(tmp_path):
    coarse = save(tmp_path, proto_profile([(["f"], 2)], types=[("cpu", "milliseconds")]), "coarse")
    fine = save(tmp_path, proto_profile([(["f"], 5)]), "fine")
    assert stacks(coarse, fine) == stacks(fine, coarse) == {("f",): 2_000_005}
