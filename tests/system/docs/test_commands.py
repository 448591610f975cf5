"""Runs the code of each page from top to bottom. What cannot be run here is in excused.py."""

import contextlib
import json
import re

import pytest

from support.build import BUILD, LIBRARY, SOURCE, run
from system.docs import excused
from system.docs.manual import PAGES, blocks_of, commands_in, commands_of, name_of
from system.docs.reader import Reader

SETTING = re.compile(r"\b((?:NPROF_|CPUPROFILE|HEAP_?PROFILE)[A-Z_]*)=([^\s`]*)")
# They name places on the reader's machine.
PLACES = re.compile(r"CPUPROFILE|HEAPPROFILE|NPROF_(DIR|LISTEN|TOKEN_FILE|ENABLE)")


def target_of(command):
    match = re.match(r"make (?:-C build )?([\w-]+)", command)
    return match and match[1]


def follow(reader, block):
    if block.language in ("sh", "console"):
        for command in commands_in(block):
            if command not in excused.COMMANDS and target_of(command) not in excused.TARGETS:
                reader.type(command)
    elif block.language == "python":
        reader.run_python(block.text)
    elif block.language in ("c", "cpp"):
        reader.run_native(block.language, block.text)
    elif block.language == "cmake":
        reader.run_cmake(block.text)
    elif block.language == "ini":
        reader.run_unit(block.text)
    elif block.language == "json":
        json.loads(block.text)
    else:
        assert block.language == "text", f"run this block, or excuse it:\n{block.text}"
        # Only a synopsis may look like a command.
        assert not re.search(r"^(\$ |nprof [-a-z][^[]*$)", block.text, re.M), block.text


@pytest.mark.parametrize("page", [page for page in PAGES if any(blocks_of(page))], ids=name_of)
def test_a_reader_can_follow_the_page(page, tmp_path):
    with contextlib.closing(Reader(tmp_path)) as reader:
        for block in blocks_of(page):
            if not block.text.startswith(tuple(excused.BLOCKS)):
                follow(reader, block)


@pytest.mark.parametrize(
    "text",
    [
        "Run\n\n    no-such-program\n",
        "```sh\nnprof -top -focus=absent nprof.out\n```\n",
        "```console\n$ nprof -no_such_flag | cat\n```\n",
        "```sh\nCPUPROFILE=p.out LD_PRELOAD=absent.so ./server\n```\n",
        "```sh\nCPUPROFILE=p.out ./server\n```\n",
        "```sh\n./absent_service 8080 &\n```\n",
        "| Command |\n|---|\n| `false` |\n",
        "```python\nnprof.absent()\n```\n",
        "```c\nint main(void) { nprof_absent(); }\n```\n",
        "```ini\n[Service]\nEnvironment=NPROF_LISTEN=6060\n```\n",
        "```ruby\nputs 1\n```\n",
        "```text\nnprof -top\n```\n",
    ],
)
def test_a_wrong_page_fails(tmp_path, text):
    (tmp_path / "page.md").write_text(text)
    (block,) = blocks_of(tmp_path / "page.md")
    with contextlib.closing(Reader(tmp_path)) as reader, pytest.raises(AssertionError):
        follow(reader, block)


def test_every_excuse_is_in_use_and_every_excused_target_exists():
    commands = {command for page in PAGES for command in commands_of(page)}
    texts = [block.text for page in PAGES for block in blocks_of(page)]
    assert set(excused.COMMANDS) - commands == set()
    assert set(excused.TARGETS) == set(map(target_of, commands)) - {None}
    assert [key for key in excused.BLOCKS if not any(t.startswith(key) for t in texts)] == []
    rules = re.findall(r"^([\w -]+):", (BUILD / "Makefile").read_text(), re.M)
    assert set(excused.TARGETS) <= set(" ".join(rules).split())


def test_every_setting_is_known_and_has_a_value_that_the_library_takes(tmp_path):
    known = (SOURCE / "doc/man/libnprof.3").read_text()
    settings = {setting for page in PAGES for setting in SETTING.findall(page.read_text())}
    assert settings
    for name, value in settings:
        assert re.search(rf"\b{name}\b", known), name
        if not PLACES.fullmatch(name):
            files = {"CPUPROFILE": "cpu", "HEAPPROFILE": "heap", "LD_PRELOAD": LIBRARY}
            assert "ignoring" not in run(["true"], env={**files, name: value}, cwd=tmp_path).stderr
