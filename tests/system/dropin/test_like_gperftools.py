"""One binary, built against Debian's libprofiler, runs on that library and on ours."""

import re
import struct
from pathlib import Path

import pytest
from support.build import LIBRARY, SOURCE, compile_program, run
from support.peers import GPERFTOOLS, perl_pprof
from support.top import top

CLIENT = Path(__file__).with_name("client.c")
FLAGS = "-D_GNU_SOURCE", "-rdynamic", "-lprofiler"
WAYS = {"found first": {"LD_LIBRARY_PATH": LIBRARY.parent}, "preloaded": {"LD_PRELOAD": LIBRARY}}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    program = compile_program(CLIENT, tmp_path_factory.mktemp("client") / "client", *FLAGS)
    assert str(GPERFTOOLS.name) in run(["readelf", "-d", program]).stdout
    assert str(LIBRARY.parent) in run(["ldd", program], env=WAYS["found first"]).stdout
    return program


def observe(client, folder, arguments, settings):
    """What the program prints, and which of its two functions are in each file that it leaves."""
    folder.mkdir()
    output = run([client, *arguments], env=settings, cwd=folder).stdout
    reports = {path.name: top(client, path) for path in folder.iterdir()}
    times = {
        name: {function: report.cum.get(function, 0) for function in ("first", "second")}
        for name, report in reports.items()
    }
    return output, times


def present(times):
    return {
        name: {key for key, time in each.items() if time > 0.02} for name, each in times.items()
    }


@pytest.mark.parametrize(
    "way, arguments, settings, expected",
    [
        ("found first", ["control"], {}, {"one": {"first"}, "two": {"second"}}),
        ("preloaded", ["control"], {}, {"one": {"first"}, "two": {"second"}}),
        ("found first", ["filtered"], {}, {"one": {"second"}}),
        ("found first", ["stacks"], {}, {}),
        ("found first", [], {"CPUPROFILE": "p"}, {"p": {"first"}}),
        ("preloaded", [], {"CPUPROFILE": "p"}, {"p": {"first"}}),
        (
            "found first",
            [],
            {"CPUPROFILE": "p", "CPUPROFILE_PER_THREAD_TIMERS": 1, "CPUPROFILE_TIMER_SIGNAL": 40},
            {"p": {"first"}},
        ),
        *(
            (
                way,
                ["toggle"],
                {"CPUPROFILE": "p", "CPUPROFILESIGNAL": 12},
                {"p.0": {"first"}, "p.1": {"second"}},
            )
            for way in WAYS
        ),
    ],
)
def test_it_behaves_the_same(client, tmp_path, way, arguments, settings, expected):
    their_output, their_times = observe(client, tmp_path / "theirs", arguments, settings)
    output, times = observe(client, tmp_path / "ours", arguments, {**settings, **WAYS[way]})
    assert output == their_output
    assert present(times) == present(their_times) == expected
    for name, functions in expected.items():
        assert [times[name][each] for each in functions] == [pytest.approx(0.2, abs=0.04)]


def test_every_profiler_function_is_exported():
    def exported(library):
        return set(re.findall(r" T (Profil\w+)", run(["nm", "-D", library]).stdout))

    assert len(exported(GPERFTOOLS)) >= 10
    assert exported(GPERFTOOLS) <= exported(LIBRARY.with_name("libprofiler.so.0"))


def test_our_header_has_the_same_structs(client, tmp_path):
    ours = compile_program(CLIENT, tmp_path / "client", f"-I{SOURCE}/include", *FLAGS)
    assert run([ours, "layout"]).stdout == run([client, "layout"]).stdout


@pytest.mark.parametrize("frequency", [50, 200])
def test_the_header_has_the_same_period_and_perl_pprof_the_same_total(client, tmp_path, frequency):
    headers = []
    for library in {}, WAYS["found first"]:
        profile = tmp_path / "profile"
        run([client], env={"CPUPROFILE": profile, "CPUPROFILE_FREQUENCY": frequency, **library})
        headers.append(struct.unpack_from("5Q", profile.read_bytes()))
    assert headers[0] == headers[1]
    total = re.search(r"Total: (\d+)", perl_pprof("--text", client, profile).stdout)[1]
    assert int(total) / frequency == pytest.approx(0.2, abs=0.03)


def test_use_pid_puts_the_process_id_in_the_name(client, tmp_path):
    settings = {"CPUPROFILE": "p", "CPUPROFILE_USE_PID": 1, **WAYS["found first"]}
    shell = run(["sh", "-c", 'echo $$; exec "$0"', client], env=settings, cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [f"p_{shell.stdout.split()[0]}"]
