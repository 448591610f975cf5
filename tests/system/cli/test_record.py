"""nprof record, with the real library."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.build import LIBRARY, NPROF, compile_program, nprof, run
from support.top import parse_top, top

SPIN = Path(__file__).with_name("spin.c")


@pytest.fixture(scope="module")
def spin(tmp_path_factory):
    return compile_program(SPIN, tmp_path_factory.mktemp("spin") / "spin")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def view_as_told(closing_lines):
    command = re.findall(r"^nprof: view with: (.*)$", closing_lines, re.MULTILINE)[-1]
    path = f"{NPROF.parent}:{os.environ['PATH']}"
    return parse_top(run(["sh", "-c", command], env={"PATH": path}).stdout)


def settings_seen(*flags, **options):
    lines = nprof("record", *flags, "--", "env", "-0", **options).stdout.split("\0")
    return dict(line.split("=", 1) for line in lines if line)


@pytest.mark.parametrize("flags", [[], ["-o", "it's ré corded"], ["-o=-dash", "-F", "1000"]])
def test_the_closing_lines_say_how_to_view_the_run(spin, flags):
    profile = view_as_told(nprof("record", *flags, "--", spin, 300).stderr)
    assert profile.cum["main"] == pytest.approx(0.3, abs=0.05)


def test_after_a_wall_clock_run_they_name_the_reports_for_waits(spin):
    closing_lines = nprof("record", "-wall", "--", spin, 50).stderr
    assert "-locks" in closing_lines and "-timeline" in closing_lines


@pytest.mark.parametrize("children, has_stale_file", [(2, True), (10, True), (10, False)])
def test_children_are_named_and_stale_files_are_not(spin, children, has_stale_file):
    if has_stale_file:
        nprof("record", "-o", "p_1", spin, 200)
    script = f"cd /; {'$0 40; ' * (children - 1)} exec $0 40"
    closing_lines = nprof("record", "-o", "p", "-F=1000", "sh", "-c", script, spin).stderr
    assert not re.search(r"\bp_1\b", closing_lines)
    assert view_as_told(closing_lines).total == pytest.approx(0.04 * children, rel=0.25)


def test_a_pipe_gets_the_profile_and_is_not_read_back(tmp_path, spin):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert "wrote pipe" in nprof("record", "-o", "pipe", spin, 100, timeout=20).stderr
        (tmp_path / "copy").write_bytes(pipe.read())
    assert top("copy").total == pytest.approx(0.1, abs=0.03)


def test_wall_time_counts_sleep():
    nprof("record", "-wall", "sleep", 0.3)
    assert top("-tagfocus=state=waiting", "-relative_percentages", "nprof.out").total > 0.15


def test_flags_become_the_librarys_settings(tmp_path):
    """The library respells a path for children, so it is compared as a path."""
    seen = settings_seen("-o", "p", "-frequency=250", "-wall", "-threads", "^io-")
    assert Path(seen["CPUPROFILE"]) == tmp_path / "p" and "HEAPPROFILE" not in seen
    names = "CPUPROFILE_FREQUENCY", "CPUPROFILE_REALTIME", "NPROF_THREADS"
    assert [seen[name] for name in names] == ["250", "1", "^io-"]

    seen = settings_seen("-heap", "-o", "h")
    assert Path(seen["HEAPPROFILE"]) == tmp_path / "h" and "CPUPROFILE" not in seen
    seen = settings_seen("-heap", "-cpu", "-o", "h", env={"CPUPROFILE_REALTIME": 1})
    assert seen["CPUPROFILE_REALTIME"] == "0"
    assert Path(seen["HEAPPROFILE"]) == Path(seen["CPUPROFILE"]) == tmp_path / "h"


def test_an_existing_preload_is_kept():
    ours, theirs = settings_seen(env={"LD_PRELOAD": "libm.so.6"})["LD_PRELOAD"].split(":")
    assert Path(ours).samefile(LIBRARY) and theirs == "libm.so.6"


@pytest.mark.parametrize("prefix", ["moved", "with space", "with:colon"])
def test_a_moved_prefix_uses_its_own_library(tmp_path, spin, prefix):
    for folder, source, name in [("bin", NPROF, "nprof"), ("lib", LIBRARY, "libnprof.so.0")]:
        (tmp_path / prefix / folder).mkdir(parents=True)
        shutil.copy(source, tmp_path / prefix / folder / name)
    (tmp_path / "link").symlink_to(tmp_path / prefix / "bin" / "nprof")
    maps = run([tmp_path / "link", "record", "cat", "/proc/self/maps"]).stdout
    assert f"{tmp_path}/{prefix}/lib/libnprof.so.0" in maps
    library = run([tmp_path / "link", "-library"]).stdout.removesuffix("\n")
    maps = run(["cat", "/proc/self/maps"], env={"LD_PRELOAD": library}).stdout
    assert f"{tmp_path}/{prefix}/lib/libnprof.so.0" in maps


def test_stdin_stdout_and_the_exit_code_pass_through():
    result = nprof("record", "sh", "-c", "cat; exit 7", "-o", input="hello", check=False)
    assert (result.returncode, result.stdout) == (7, "hello")


def test_a_command_killed_by_a_signal_is_seen_as_such():
    result = nprof("record", "sh", "-c", "kill -TERM $$", check=False)
    assert result.returncode == -signal.SIGTERM and "wrote nprof.out" in result.stderr


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "USR1"])
def test_signals_reach_the_command(tmp_path, name):
    number = signal.Signals[f"SIG{name}"]
    program = compile_program(SPIN.with_name("await_signal.c"), tmp_path / "await_signal")
    command = ["env", "--default-signal", NPROF, "record", program]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        assert recorder.stdout.readline() == b"ready\n"
        recorder.send_signal(number)
        assert recorder.wait(60) == number


@pytest.fixture(scope="module")
def list_signals(tmp_path_factory):
    source = SPIN.with_name("list_signals.c")
    return compile_program(source, tmp_path_factory.mktemp("signals") / "list_signals")


def with_children(process):
    return [
        process,
        *map(int, Path(f"/proc/{process}/task/{process}/children").read_text().split()),
    ]


def kill_each(process, number):
    """As systemd does."""
    for each in with_children(process):
        os.kill(each, number)


def kill_by_name(process, number):
    """As pkill does, with -f or without."""
    for each in with_children(process):
        name, words = (Path(f"/proc/{each}/{file}").read_text() for file in ("comm", "cmdline"))
        if "nprof" in name or f"{NPROF}\0" in words:
            os.kill(each, number)


@pytest.mark.parametrize("send", [os.kill, os.killpg, kill_each, kill_by_name])
@pytest.mark.parametrize("launcher", [[], ["setsid"]])
def test_each_signal_reaches_the_command_once(list_signals, launcher, send):
    """Real-time signals are queued, so none can hide behind another."""
    command = [NPROF, "record", *launcher, list_signals]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as recorder:
        assert recorder.stdout.readline() == b"ready\n"
        send(recorder.pid, signal.SIGTERM)
        assert int(recorder.stdout.readline()) == signal.SIGTERM
        send(recorder.pid, signal.SIGRTMIN)
        send(recorder.pid, signal.SIGRTMIN)
        recorder.send_signal(signal.SIGRTMIN)
        recorder.send_signal(signal.SIGRTMAX)
        assert list(map(int, recorder.stdout)) == [signal.SIGRTMIN] * 3
    assert recorder.returncode == 0


def test_control_c_reaches_the_command_once(terminal, list_signals):
    session = terminal("record", list_signals)
    session.expect("ready\r\n")
    session.type("\x03")
    session.expect(f"{signal.SIGINT:d}\r\n")
    os.kill(session.pid, signal.SIGRTMAX)
    assert session.expect("nprof: ") == "nprof: "
    assert session.wait() == 0


def test_control_c_ends_the_command_and_the_closing_lines_follow(terminal):
    session = terminal("record", "cat")
    session.type("ready\n")
    session.expect("ready\r\nready")
    session.type("\x03")
    session.expect("wrote nprof.out")
    assert session.wait() == -signal.SIGINT


def test_ignored_and_blocked_signals_are_inherited_unchanged():
    launcher = ["env", "--ignore-signal=HUP,CHLD", "--block-signal=USR2"]
    command = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    recorded = run([*launcher, NPROF, "record", "-repeat=2", *command])
    assert recorded.stdout == run([*launcher, *command]).stdout * 2


def test_as_a_containers_first_process_it_reaps_orphans_and_leaves_out_their_time(spin):
    if os.geteuid() or run(["unshare", "-pf", "true"], check=False).returncode:
        pytest.skip("run as root, to make a PID namespace")
    script = "id=$(LD_PRELOAD= $0 300 >/dev/null & echo $!); while kill -0 $id; do sleep 0.2; done"
    run(["unshare", "-pf", "--kill-child", NPROF, "record", "sh", "-c", script, spin], timeout=20)
    assert top("nprof.out").total < 0.15


def test_what_systemd_meant_for_nprof_is_meant_for_the_command():
    def seen_after(settings):
        show = 'echo "${LISTEN_PID/#$$/own} ${WATCHDOG_PID/#$$/own} ${LISTEN_PIDFDID-none}"'
        script = f'export {settings} LISTEN_PIDFDID=7; exec "$@"'
        return run(["sh", "-c", script, "sh", NPROF, "record", "bash", "-c", show]).stdout

    assert seen_after("LISTEN_PID=$$ WATCHDOG_PID=$$") == "own own none\n"
    assert seen_after("LISTEN_PID=1 WATCHDOG_PID=1") == "1 1 7\n"


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_a_static_program_is_explained(tmp_path, flag):
    (tmp_path / "nprof.out").write_text("stale")
    closing_lines = nprof("record", compile_program(SPIN, tmp_path / "spin", flag)).stderr
    assert "spin is statically linked" in closing_lines
    assert closing_lines.endswith("no profile was written to nprof.out\n")


@pytest.mark.skipif(os.getuid() != 0, reason="run as root, to give a file away")
def test_a_set_uid_program_is_explained(tmp_path, spin):
    program = shutil.copy(spin, tmp_path / "spin")
    shutil.chown(program, "nobody")
    program.chmod(0o4755)
    assert "spin is set-uid" in nprof("record", program).stderr


@pytest.mark.parametrize(
    "words, code, message",
    [
        ("-o p --", 2, "no command"),
        ("-F 0 touch ran", 2, "from 1 to 10000"),
        ("-F 10001 touch ran", 2, "from 1 to 10000"),
        ("-threads ( touch ran", 2, "bad regular expression"),
        ("-threads [[:alpha:]] touch ran", 2, "named classes"),
        ("-o - touch ran", 2, "keeps stdout"),
        ("-cpu -wall touch ran", 2, "two clocks"),
        ("-o no/folder touch ran", 2, "cannot write no/folder"),
        ("-o . touch ran", 2, "name of a file"),
        ("-fast touch ran", 2, "see nprof record -help"),
        ("./missing", 127, "cannot run ./missing"),
        ("/dev/null", 126, "cannot run /dev/null"),
    ],
)
def test_a_mistake_is_one_line_and_nothing_runs(tmp_path, words, code, message):
    result = nprof("record", *words.split(), check=False)
    assert result.returncode == code and re.fullmatch(f"nprof: .*{message}.*\n", result.stderr)
    assert list(tmp_path.iterdir()) == []
