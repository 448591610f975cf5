"""%%nprof in a real kernel, and profiles with no path."""

import html
import re

import pytest
from jupyter_client.manager import KernelManager

from support.pages import page_data
from support.pythons import DEBIAN


@pytest.fixture(scope="module")
def execute(tmp_path_factory, environment):
    """Runs a cell. Returns the content of each kind of message."""
    folder = tmp_path_factory.mktemp("kernel")
    manager = KernelManager(transport="ipc", ip=str(folder / "k"))
    manager.connection_file = str(folder / "connection.json")
    manager.kernel_spec.argv[0] = str(DEBIAN)
    settings = {name: str(value) for name, value in environment.items()}
    manager.start_kernel(cwd=folder, env={**settings, "HOME": str(folder)})
    client = manager.client()
    client.start_channels()

    def execute(cell):
        messages = {}

        def keep(message):
            messages[message["msg_type"]] = message["content"]

        client.execute_interactive(cell, output_hook=keep, timeout=100)
        return messages

    try:
        client.wait_for_ready(100)
        assert "error" not in execute("%load_ext nprof\nfrom work import *")
        execute.folder = folder
        yield execute
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def shown(messages):
    frame = messages["display_data"]["data"]["text/html"]
    return page_data(html.unescape(re.search('srcdoc="([^"]*)"', frame)[1]).encode())


def test_a_cell_shows_its_profile_and_keeps_its_value_and_names(execute):
    messages = execute("%%nprof -F 500\ndef slow():\n    spin(0.1)  # hot\nslow()\nx = 6\nx * 7")
    page = shown(messages)
    assert b"slow" in page and b"spin(0.1)  # hot" in page
    table = messages["display_data"]["data"]["text/plain"]
    assert "spin" in table and "run_cell" not in table and "Kernel" not in table
    assert messages["execute_result"]["data"]["text/plain"] == "42"
    assert execute("x")["execute_result"]["data"]["text/plain"] == "6"
    assert not list(execute.folder.glob("*nprof*"))


def test_a_cell_that_fails_has_its_error_and_its_profile(execute):
    messages = execute("%%nprof --heap -o 'a b.html'\nlen(bytearray(30 << 20))\n1 / 0")
    assert messages["error"]["ename"] == "ZeroDivisionError"
    assert b"Showing the peak" in shown(messages)
    assert (execute.folder / "a b.html").exists()


def test_a_wrong_option_is_named_and_the_cell_does_not_run(execute):
    assert "unrecognized arguments: --fast" in execute("%%nprof --fast\nprint(1)")["stream"]["text"]


def test_a_block_needs_no_path(script, tmp_path):
    (tmp_path / "tmp").mkdir()
    result = script(
        """
        with nprof.profile(mode="heap") as result:
            bytearray(30 << 20)
        print(result.peak >> 20, result.path.exists(), "Type: peak_space" in result.top())
        result.save("copy.svg")
        """,
        env={"TMPDIR": tmp_path / "tmp"},
    )
    assert result.stdout == "30 True True\n"
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["copy.svg", "script.py", "tmp"]
    assert "Showing the peak" in (tmp_path / "copy.svg").read_text()
