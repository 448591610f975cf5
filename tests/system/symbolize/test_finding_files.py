"""Which files names are taken from, and which are refused."""

import os
import re
import shutil
import threading
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support.build import nprof, run
from support.profiles import cpu_profile
from support.top import parse_top
from support.symbols import (
    CHAIN,
    Loaded,
    build,
    build_id,
    inlined_address,
    names_at,
    split_off_debug_file,
    symbols,
)

NO_ID = "-Wl,--build-id=none"
NAMED = (CHAIN, "")


@dataclass
class Case:
    program: Path
    address: int
    stand_in: list

    def profile(self, notes=True, **changes):
        path = self.program.with_name("profile")
        return Loaded(self.program, **changes).profile(path, [self.address], notes=notes)


def case(folder, *flags):
    program = build(folder, *flags)
    start = symbols(program)["hidden"].start
    return Case(program, inlined_address(program), [f"program+{start:#x}"])


def by_id(folder, program):
    identity = build_id(program)
    return folder / identity[:2] / f"{identity[2:]}.debug"


@pytest.mark.parametrize("place", ["program.debug", ".debug/program.debug", ".debug/program"])
@pytest.mark.parametrize("flag", ["-Wl,--build-id", NO_ID])
def test_a_debug_link_is_followed_unless_the_file_is_of_another_build(place, flag, tmp_path):
    it = case(tmp_path, flag)
    debug = split_off_debug_file(it.program, tmp_path / place)
    run(["objcopy", f"--add-gnu-debuglink={debug}", it.program])
    profile = it.profile()
    assert names_at(profile) == NAMED

    split_off_debug_file(build(tmp_path, flag, "-Dhidden=other", name="other"), debug)
    assert names_at(profile)[0] == it.stand_in


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_a_debug_file_serves_even_without_its_program(linker, tmp_path):
    it = case(tmp_path, f"-fuse-ld={linker}", "-Wl,--build-id")
    split_off_debug_file(it.program, by_id(tmp_path / "usr/lib/debug/.build-id", it.program))
    profile = it.profile()
    assert names_at(f"-sysroot={tmp_path}", profile) == NAMED
    it.program.unlink()
    assert names_at(f"-sysroot={tmp_path}", profile) == NAMED


def test_names_that_dwz_moved_are_found(tmp_path):
    it = case(tmp_path)
    twin = shutil.copy(it.program, tmp_path / "twin")
    run(["dwz", "-m", tmp_path / "common", "-M", "common", it.program, twin])
    profile = it.profile()
    assert names_at(profile) == NAMED
    (tmp_path / "common").unlink()
    assert names_at(profile)[0] == ["hidden"]


def test_missing_split_dwarf_is_said_and_found_once_it_is_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    it = case(tmp_path)
    profile = Case(build(tmp_path, "-gsplit-dwarf"), it.address, []).profile()
    (split,) = tmp_path.glob("*.dwo")
    split.rename("away")
    names, warning = names_at(profile)
    assert names == ["hidden"] and ".dwo files" in warning
    Path("away").rename(split)
    assert names_at(profile) == NAMED


def test_mini_debug_info_names_static_functions(tmp_path):
    it = case(tmp_path)
    mini = split_off_debug_file(it.program, tmp_path / "mini")
    run(["strip", "--strip-debug", mini])
    run(["xz", mini])
    run(["objcopy", f"--add-section=.gnu_debugdata={mini}.xz", it.program])
    assert names_at(it.profile()) == (["hidden"], "")


@pytest.mark.parametrize("flag", ["-Wl,--build-id", NO_ID])
@pytest.mark.parametrize("notes", [True, False], ids=["nprof", "gperftools"])
def test_an_unstripped_copy_names_a_stripped_programs_profile(flag, notes, tmp_path):
    it = case(tmp_path, flag)
    copy = shutil.copy(it.program, tmp_path / "copy")
    run(["strip", it.program])
    assert names_at(copy, it.profile(notes)) == NAMED


@pytest.mark.parametrize("flag", ["-Wl,--build-id", NO_ID])
@pytest.mark.parametrize("is_passed", [False, True])
def test_a_rebuilt_program_is_said_once_and_not_used(flag, is_passed, tmp_path):
    it = case(tmp_path, flag)
    profile = it.profile()
    original = shutil.copy(it.program, tmp_path / "original")
    build(tmp_path, flag, "-Dhidden=change")
    arguments = [it.program] * is_passed + [profile]

    names, warning = names_at(*arguments)

    assert names == []
    assert re.fullmatch(rf"nprof: {it.program} was rebuilt after this profile .*\n", warning)
    assert names_at("-symbolize=force", *arguments)[0][-1] == "change"
    assert names_at(original, profile) == NAMED


def test_stripped_code_goes_by_the_name_that_the_user_gave(tmp_path):
    it = case(tmp_path)
    run(["strip", it.program])
    (tmp_path / "link").symlink_to(it.program)
    by_link = [it.stand_in[0].replace("program", "link")]
    assert names_at(tmp_path / "link", it.profile())[0] == by_link
    for command, expected in [("link -x", by_link), ("title: idle", it.stand_in)]:
        profile = Loaded(it.program).profile(tmp_path / "profile", [it.address], command=command)
        assert names_at(profile)[0] == expected


def test_another_program_is_refused_and_the_right_one_used(tmp_path):
    it = case(tmp_path)
    names, warning = names_at(build(tmp_path, "-Dhidden=other", name="other"), it.profile())
    assert names == CHAIN and "is not the profiled" in warning


def test_the_binary_goes_to_its_own_mapping_in_a_merged_profile(tmp_path):
    profiles = []
    for name in "first", "second":
        program = build(tmp_path, f"-Dhidden={name}", name=name)
        address = symbols(program)[name].start
        profiles.append(Loaded(program).profile(tmp_path / f"{name}.prof", [address]))
        program.rename(tmp_path / "moved")
    result = nprof("-top", tmp_path / "moved", *profiles)
    assert {"[first]", "second"} <= set(parse_top(result.stdout).cum)
    assert re.fullmatch(rf"nprof: cannot find {tmp_path}/first, .*\n", result.stderr)


def test_a_library_as_the_binary_is_never_applied_to_the_program(tmp_path):
    it = case(tmp_path)
    library = build(tmp_path, "-shared", "-fPIC", "-Dhidden=other", name="lib.so")
    names, warning = names_at(library, it.profile(notes=False))
    assert names == CHAIN and "matches no program or library" in warning


def test_a_profile_without_mappings_takes_the_binarys_own_addresses(tmp_path):
    it = case(tmp_path, "-no-pie")
    (tmp_path / "profile").write_bytes(cpu_profile([(1, [it.address])], notes=False))
    assert names_at(it.program, tmp_path / "profile") == NAMED


@pytest.mark.parametrize("place", ["server", "{id}/anything", "app/bin/server"])
def test_a_file_from_another_machine_is_found_in_the_binary_path(place, tmp_path):
    it = case(tmp_path)
    profile = it.profile(path="/app/bin/server")
    copy = tmp_path / "root" / place.format(id=build_id(it.program))
    copy.parent.mkdir(parents=True)
    it.program.rename(copy)
    assert names_at(profile)[0] == []
    assert names_at(profile, env={"PPROF_BINARY_PATH": f"/missing:{tmp_path}/root"}) == NAMED
    if place.startswith("app"):
        assert names_at(f"-sysroot={tmp_path}/root", profile) == NAMED


def test_a_pipe_at_the_programs_path_is_not_opened(tmp_path):
    it = case(tmp_path)
    profile = it.profile()
    it.program.unlink()
    os.mkfifo(it.program)
    assert names_at(profile, timeout=20)[0] == []


def test_a_cut_or_damaged_program_does_not_stop_the_report(tmp_path):
    it = case(tmp_path)
    whole = it.program.read_bytes()
    loaded = Loaded(it.program)
    profile = loaded.profile(tmp_path / "profile", range(0x1000, 0x1300, 5))
    for at in range(64, len(whole), len(whole) // 40):
        for damaged in whole[:at], whole[:at] + b"\xff" * 64 + whole[at + 64 :]:
            it.program.write_bytes(damaged)
            nprof("-top", "-lines", "-symbolize=force", profile, env={"XDG_CACHE_HOME": os.devnull})


@pytest.fixture
def debuginfod(tmp_path):
    """Serves tmp_path/served on loopback alone, which the debuginfod program cannot be told to."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": tmp_path / "downloads",
            "no_proxy": "127.0.0.1",
        }
        server.shutdown()


def test_debuginfod_supplies_the_debug_file_and_the_program(debuginfod, tmp_path):
    it = case(tmp_path)
    served = tmp_path / "served/buildid" / build_id(it.program)
    split_off_debug_file(it.program, served / "debuginfo")
    profile = it.profile()
    assert names_at(profile)[0] == it.stand_in
    assert names_at(profile, env=debuginfod) == NAMED
    it.program.rename(served / "executable")
    assert "ROUTINE" in nprof("-disasm=hidden", profile, env=debuginfod).stdout


def cache_entries(folder):
    return list(folder.glob("nprof/symbols/*"))


def test_a_damaged_or_unwritable_cache_changes_nothing(tmp_path):
    profile = case(tmp_path).profile()
    settings = {"XDG_CACHE_HOME": tmp_path}
    assert names_at(profile, env=settings) == NAMED
    (entry,) = cache_entries(tmp_path)
    sound = entry.read_bytes()
    for damaged in b"", sound[:-3], sound.replace(b"middle", b"muddle"), b"\xff" * len(sound):
        entry.write_bytes(damaged)
        assert names_at(profile, env=settings) == NAMED
        assert entry.read_bytes() == sound
    assert names_at(profile, env={"XDG_CACHE_HOME": profile}) == NAMED


def test_the_cache_answers_again_and_learns_new_addresses(tmp_path):
    it = case(tmp_path)
    settings = {"XDG_CACHE_HOME": tmp_path}
    loaded = Loaded(it.program)
    first = loaded.profile(tmp_path / "first", [it.address])
    second = loaded.profile(tmp_path / "second", [symbols(it.program)["complain"].start])
    expected = [NAMED, (["complain"], "")]
    assert [names_at(profile, env=settings) for profile in (first, second)] == expected

    # Only the cache still has the names, and nothing shows that the file has changed.
    modified = it.program.stat().st_mtime_ns
    content = it.program.read_bytes()
    it.program.write_bytes(content.replace(b"middle", b"muddle").replace(b"compl", b"expl_"))
    os.utime(it.program, ns=(modified, modified))
    assert [names_at(profile, env=settings) for profile in (first, second)] == expected


def test_a_debug_file_installed_later_outdates_the_cache(tmp_path):
    it = case(tmp_path)
    debug = split_off_debug_file(it.program, tmp_path / "debug")
    profile = it.profile()
    settings = {"XDG_CACHE_HOME": tmp_path, "PPROF_BINARY_PATH": tmp_path / "store"}
    assert names_at(profile, env=settings)[0] == it.stand_in
    installed = by_id(tmp_path / "store", it.program)
    installed.parent.mkdir(parents=True)
    debug.rename(installed)
    assert names_at(profile, env=settings) == NAMED
    installed.unlink()
    assert names_at(profile, env=settings)[0] == it.stand_in


def test_the_cache_drops_its_oldest_entries_to_stay_under_256_mib(tmp_path):
    folder = tmp_path / "nprof/symbols"
    folder.mkdir(parents=True)
    for age in range(4):
        (folder / f"age-{age}").touch()
        os.truncate(folder / f"age-{age}", 100 * 2**20)
        os.utime(folder / f"age-{age}", (1000 - age, 1000 - age))
    names_at(case(tmp_path).profile(), env={"XDG_CACHE_HOME": tmp_path})
    assert sorted(entry.name for entry in folder.glob("age-*")) == ["age-0", "age-1"]
    assert len(cache_entries(tmp_path)) == 3
