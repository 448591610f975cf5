"""Runs the commands in the documents, with real files in place of those that they name."""

import os
import re
import shlex
import socket
import subprocess
from types import SimpleNamespace

import pytest

from support.build import LIBRARY, SOURCE, compile_program, nprof, run

PAGES = [*SOURCE.glob("README*"), *sorted(SOURCE.glob("doc/**/*.md"))]
ASSIGNMENT = re.compile(r"[A-Z_]+=")
WITH_SPANS = SOURCE / "tests/system/timeline/version-1-timeline.profile"
TOKEN = {"NPROF_TOKEN": "secret"}
# They name places on the reader's machine.
PLACES = re.compile(r"(CPUPROFILE|HEAPPROFILE|NPROF_(DIR|LISTEN|TOKEN_FILE|ENABLE))=")
# A page may ask for a function, a label or a time that the example lacks. These, it has.
CHOICES = {
    **dict.fromkeys(["-focus", "-show", "-show_from", "-peek", "-list", "-disasm"], "main|run_"),
    "-weblist": "main|run_",
    "-thread": "worker",
    "-tagfocus": "thread=worker",
    "-since": "1h",
    "-until": "0s",
}


def commands():
    """The words of each line of code that starts with nprof or a variable, but for synopses."""
    for page in PAGES:
        text = page.read_text().replace("\\\n", " ")
        for line in re.findall(r"^(?:    |\$ )+((?:[A-Z_]+=|nprof ).*)", text, re.M):
            if not re.search(r"\[[A-Z-]|\.\.\.", line):
                words = shlex.split(re.split(r" (?:[|>&]|2>)", line)[0], comments=True)
                yield page.name, words


def tool_commands():
    for page, words in commands():
        words = [word for word in words if not ASSIGNMENT.match(word)]
        if words[:1] == ["nprof"]:
            yield pytest.param(words[1:], id=f"{page}: {' '.join(words)}")


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """The example service, its profiles, and a process with an endpoint."""
    folder = tmp_path_factory.mktemp("real")
    server = compile_program(SOURCE / "doc/examples/server.cc", folder / "server")
    files = {"CPUPROFILE": folder / "cpu", "HEAPPROFILE": folder / "heap", "LD_PRELOAD": LIBRARY}
    run([server], env={**files, "NPROF_ENABLE": 1, "NPROF_DIR": folder / "profiles"})
    waits = {"CPUPROFILE": folder / "wall", "CPUPROFILE_REALTIME": 1, "LD_PRELOAD": LIBRARY}
    run([server], env=waits)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
    settings = {"LD_PRELOAD": str(LIBRARY), "NPROF_LISTEN": address, "NPROF_DIR": str(folder / "n")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        ["cat"], env=os.environ | settings | TOKEN, bufsize=0, **pipes
    ) as service:
        service.stdin.write(b"has started\n")
        service.stdout.readline()
        heap = max(folder.glob("heap.*"))
        yield SimpleNamespace(folder=folder, address=address, heap=heap, pid=service.pid)


def stand_in(real, name, wants_heap):
    if "://" in name:
        return re.sub(r".*://[^/]*", f"http://{real.address}", name)
    if name.startswith("./") or name.endswith(".old"):
        return str(real.folder / "server")
    if "." not in name.rstrip("/").rpartition("/")[2]:
        return str(real.folder / "profiles")
    return str(real.heap if wants_heap else real.folder / "cpu")


def made_runnable(real, words):
    if "-p" in words[1:2]:
        return [words[0], "-p", str(real.pid), *words[3:]] + ["-seconds=0.1"] * (words[0] != "dump")
    if words[0] == "record":
        flags = re.match(r"record(?: -(?:[oF]|threads) \S+| -\w\S*)*", " ".join(words))[0]
        return [*map(os.path.basename, flags.split()), "--", "true"]
    if words[0] == "compare":
        return [
            each if each[0] == "-" or not at else f"{real.folder}/cpu"
            for at, each in enumerate(words)
        ]
    if "-locks" in words:
        return [word if word[0] == "-" else f"{real.folder}/wall" for word in words]
    wants_heap = bool(re.search(r"heap|_space|_objects|bytes", " ".join(words)))
    if any(word.startswith(("-slowest", "-slower_than")) for word in words):
        return [word if word[0] == "-" else str(WITH_SPANS) for word in words]
    runnable = []
    for word in words:
        flag, _, value = word.partition("=")
        if not word.startswith("-"):
            word = stand_in(real, word, wants_heap)
        elif flag.endswith("base"):
            word = f"{flag}={stand_in(real, value, wants_heap)}"
        elif flag == "-sysroot":
            word = "-sysroot=/"
        elif flag == "-seconds":
            word = "-seconds=1"
        elif flag == "-output":
            word = f"-output={os.path.basename(value)}"
        runnable.append(word)
    if any("://" in word for word in words):
        runnable.insert(0, "-seconds=1")
    # These wait for a person, so only their flags are checked.
    return runnable + ["-help"] * any(re.match("-(http|web)", word) for word in words)


def with_examples_choice(word):
    flag = word.partition("=")[0]
    return f"{flag}={CHOICES[flag]}" if flag in CHOICES else word


def absences(word):
    """What the tool says if a choice is well formed, and selects nothing."""
    flag, _, value = word.partition("=")
    if flag in ("-since", "-until"):
        return ["has no profile in that span of time"]
    return [f"{word} matche{end}" for end in ("d no ", "s no ")] + [f"samples matches '{value}'"]


@pytest.mark.parametrize("words", tool_commands())
def test_a_command_of_the_tool_runs(real, tmp_path, words):
    options = {"cwd": tmp_path, "env": {"HOME": tmp_path, **TOKEN}}
    as_written = made_runnable(real, words)
    nprof(*map(with_examples_choice, as_written), **options)

    if choices := [word for word in as_written if word != with_examples_choice(word)]:
        result = nprof(*as_written, **options, check=False)
        if result.returncode != 0:
            assert result.returncode == 1
            last = result.stderr.splitlines()[-1]
            assert any(text in last for word in choices for text in absences(word)), result.stderr


def test_every_setting_is_known_and_has_a_value_that_the_library_takes(tmp_path):
    known = (SOURCE / "doc/man/libnprof.3").read_text()
    settings = {word for _, words in commands() for word in words if ASSIGNMENT.match(word)}
    ours = {word for word in settings if word.startswith(("NPROF_", "CPUPROFILE", "HEAP"))}
    assert ours
    for setting in ours:
        name, _, value = setting.partition("=")
        assert re.search(rf"\b{name}\b", known)
        if not PLACES.match(setting):
            files = {"CPUPROFILE": "cpu", "HEAPPROFILE": "heap", "LD_PRELOAD": LIBRARY}
            assert "ignoring" not in run(["true"], env={**files, name: value}, cwd=tmp_path).stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_example_exists(page):
    text = page.read_text()
    links = [page.parent / link for link in re.findall(r"\]\(([^):#]+)[#)]", text)]
    examples = [SOURCE / path for path in re.findall(r"doc/examples/[\w.]+\w", text)]
    assert [str(path) for path in links + examples if not path.exists()] == []
