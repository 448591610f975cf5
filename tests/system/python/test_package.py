"""The nprof package, used as people use it."""

import errno
import gzip
import os
import shutil
import zipapp

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

from support.browser import console_errors, wait_until_drawn
from support.build import BUILD, LIBRARY, SOURCE, nprof, run
from support.pythons import DEBIAN, find_python, seconds_in, stacks


def about(seconds):
    return pytest.approx(seconds, rel=0.3)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != "script.py")


def test_a_block_covers_threads_that_already_run_and_nothing_outside_it(script, tmp_path):
    script(
        """
        import threading
        go = threading.Event()
        def earlier():
            go.wait()
            spin(0.2)
        thread = threading.Thread(target=earlier, name="early bird")
        thread.start()
        spin(0.1)
        with nprof.profile("out"):
            go.set()
            thread.join()
        spin(0.1)
        """
    )
    found = stacks("-tagroot=thread", tmp_path / "out")
    assert seconds_in(found, "early bird", "earlier", "spin") == about(0.2)
    assert seconds_in(found, "MainThread", "spin") == 0


def test_threads_are_chosen_by_their_python_names(script, tmp_path):
    script(
        """
        from threading import Thread
        with nprof.profile("out", threads="^wanted", frequency=500):
            for name in "wanted by name", "other":
                thread = Thread(target=spin, args=[0.15], name=name)
                thread.start()
                thread.join()
        """
    )
    found = stacks("-tagroot=thread", tmp_path / "out")
    assert {stack[0] for stack in found} == {"wanted by name"}
    assert seconds_in(found, "spin") == about(0.15)


def test_the_suffix_picks_the_output(script, tmp_path):
    names = ["a b.pb.gz", "raw.prof", "é.HTML", "-x.svg"]
    script(f"for name in {names}:\n  with nprof.profile(name): spin(0.1)")
    assert names_in(tmp_path) == sorted(names)
    proto, raw, page, picture = (tmp_path / name for name in names)
    assert b"spin" in gzip.decompress(proto.read_bytes())
    assert seconds_in(stacks(proto), "spin") == about(0.1)
    assert seconds_in(stacks(raw), "spin") == about(0.1) and raw.read_bytes()[8] == 3
    assert page.read_text().lower().startswith("<!doctype html>")
    assert "<svg" in picture.read_text() and "spin" in picture.read_text()


def test_the_heap_is_profiled_with_no_preloading(script, tmp_path):
    script(
        """
        def keep():
            return bytearray(30 << 20)
        def drop():
            bytearray(50 << 20)
        with nprof.profile("heap.pb.gz", "heap"):
            kept = keep()
            drop()
        """
    )
    in_use, ever = (
        stacks(f"-{kind}_space", tmp_path / "heap.pb.gz") for kind in ("inuse", "alloc")
    )
    assert seconds_in(in_use, "keep") * 1e9 == pytest.approx(30 << 20, rel=0.01)
    assert seconds_in(in_use, "drop") == 0
    assert seconds_in(ever, "drop") * 1e9 == pytest.approx(50 << 20, rel=0.01)


def test_the_result_shows_itself_in_a_notebook(browser, script, tmp_path):
    script(
        """
        with open("notebook.html", "w") as page:
            for name in "out.prof", "out.html", "out.svg":
                with nprof.profile(name) as result:
                    spin(0.05)
                page.write('<meta charset="utf-8">' + result._repr_html_())
        """
    )
    browser.get((tmp_path / "notebook.html").as_uri())
    for index in range(2):
        browser.switch_to.frame(index)
        wait_until_drawn(browser)
        browser.execute_script("document.querySelector('#functions-tab').click()")
        WebDriverWait(browser, 60).until(
            lambda _: "spin" in browser.find_element(By.ID, "functions").text
        )
        browser.switch_to.parent_frame()
    browser.switch_to.frame(2)
    assert "spin" in browser.find_element(By.TAG_NAME, "svg").text
    assert console_errors(browser) == []


def test_an_exception_in_the_block_still_leaves_the_profile(script, tmp_path):
    result = script(
        """
        with nprof.profile("out.pb.gz"):
            spin(0.1)
            raise KeyError("mine")
        """,
        check=False,
    )
    assert result.stderr.endswith("KeyError: 'mine'\n")
    assert seconds_in(stacks(tmp_path / "out.pb.gz"), "spin") == about(0.1)


FAILURES = {
    'nprof.profile("missing/out")': "Error: cannot create",
    'nprof.profile("missing/out.html")': "missing/out.html: No such file or directory",
    'nprof.profile("out", "gpu")': "ValueError: mode must be",
    'nprof.profile("out.svg", frequency=20000)': "ValueError: frequency must be from 1 to 10000",
    'nprof.profile("out", frequency=2**32 + 100)': "ValueError: frequency is not",
    'nprof.profile("out", "heap", frequency=5)': "a heap profile has no frequency",
    'nprof.profile("out", threads="(")': "ValueError: threads is not a regular expression",
    'nprof.profile("out", threads=5)': "ValueError: threads must be",
    'nprof.profile("out", python="no")': "ValueError: python must be",
    'nprof.profile("out" + chr(0))': "ValueError: a path cannot hold a zero byte",
    'nprof.profile("out", flags=["-focus=("])': "ValueError: bad regular expression for -focus",
    'nprof.profile("out.svg", flags=["-top"])': "ValueError: -flame and -top are both reports",
    'nprof.profile("out.svg", flags=["-nonsense"])': "unknown flag -nonsense",
    'nprof.labels(**{"k" * 64: 1})': "ValueError: a label's key",
    'nprof.labels(**dict.fromkeys("abcdefghi", 1))': "at most 8 labels",
}


def test_failures_say_why_before_the_block_runs(script, tmp_path):
    result = script(
        f"""
        for call in {list(FAILURES)}:
            try:
                with eval(call):
                    print("it ran")
            except Exception as error:
                print(repr(f"{{type(error).__name__}}: {{error}}"))
        """
    )
    for line, cause in zip(result.stdout.splitlines(), FAILURES.values(), strict=True):
        assert cause in line.replace("\\'", "'")
    assert names_in(tmp_path) == []


def test_a_second_time_profile_is_refused_and_spares_the_first(script, tmp_path):
    result = script(
        """
        with nprof.profile("first"):
            try:
                with nprof.profile("second.svg"): pass
            except nprof.Error as error:
                print(error.errno, error)
            spin(0.1)
        """
    )
    assert result.stdout.startswith(f"{errno.EBUSY} a profile is already being recorded")
    assert seconds_in(stacks(tmp_path / "first"), "spin") == about(0.1)


@pytest.mark.parametrize("children", ["SIG_DFL", "SIG_IGN"])
def test_the_raw_data_is_kept_if_the_report_fails(children, script, tmp_path):
    result = script(
        f"""
        import signal
        signal.signal(signal.SIGCHLD, signal.{children})
        with nprof.profile("o.svg", flags=["-focus=nowhere"]):
            spin(0.1)
        """,
        check=False,
    )
    (folder,) = tmp_path.glob("o.svg.raw-*")
    assert "matched no samples" in result.stderr and str(folder) in result.stderr
    assert seconds_in(stacks(folder / "profile"), "spin") == about(0.1)


def test_a_profile_can_be_used_again_but_not_as_a_decorator(script, tmp_path):
    result = script(
        """
        block = nprof.profile("out.HTM")
        for _ in range(2):
            with block: pass
        print(callable(block))
        """
    )
    assert result.stdout == "False\n"
    assert (tmp_path / "out.HTM").read_text().lower().startswith("<!doctype html>")


def test_the_viewer_has_the_source_of_a_notebooks_cell(browser, script, tmp_path):
    script(
        """
        import linecache
        name, cell = "/gone/ipykernel_1/2.py", "spin(0.1)  # in a cell"
        linecache.cache[name] = len(cell), None, [cell], name  # as IPython does
        with nprof.profile("out.html", flags=["-show=ipykernel"]):
            exec(compile(cell, name, "exec"))
        """
    )
    browser.get((tmp_path / "out.html").as_uri())
    wait_until_drawn(browser)
    ActionChains(browser).send_keys("4", Keys.DOWN, Keys.ENTER, "6").perform()
    assert "spin(0.1)  # in a cell" in browser.find_element(By.ID, "source").text


def test_forked_children_are_part_of_a_report(script, tmp_path):
    script(
        """
        def in_child():
            spin(0.2)
        with nprof.profile("out.pb.gz"):
            child = os.fork()
            os.wait() if child else in_child()
        """
    )
    assert seconds_in(stacks(tmp_path / "out.pb.gz"), "in_child") == about(0.2)
    assert names_in(tmp_path) == ["out.pb.gz"]


def test_a_preloaded_library_is_the_one_that_is_used(script, tmp_path):
    shutil.copy(LIBRARY, tmp_path / "preloaded.so")
    result = script(
        """
        with nprof.profile("out.pb.gz"):
            spin(0.1)
        print(open("/proc/self/maps").read())
        """,
        env={"LD_PRELOAD": tmp_path / "preloaded.so"},
    )
    assert "libnprof" not in result.stdout
    assert seconds_in(stacks(tmp_path / "out.pb.gz"), "spin") == about(0.1)


@pytest.mark.parametrize(
    "version, runner",
    [("debian", "uvloop"), *((each, "asyncio") for each in ("3.9", "3.15", "3.13t", "3.14t"))],
)
def test_labels_stay_with_their_asyncio_task(version, runner, script, tmp_path):
    script(
        f"""
        import asyncio, contextvars, {runner}
        variables = [contextvars.ContextVar(str(index)) for index in range(100)]
        def red(): spin(0.005)
        def blue(): spin(0.005)
        def plain(): spin(0.005)
        async def steps(function):
            for _ in range(10):
                function()
                await asyncio.sleep(0)
            await asyncio.to_thread(lambda: [function() for _ in range(10)])
        async def task(function, color):
            for variable in variables if function is red else []:
                variable.set(1)
            with nprof.labels(color=color):
                await asyncio.create_task(steps(function))
        async def main():
            with nprof.labels(color="outer", job=7):
                await asyncio.gather(task(red, "rød"), task(blue, "b" * 300), task(plain, None))
        asyncio.set_event_loop({runner}.new_event_loop())
        with nprof.profile("out", frequency=1000):
            asyncio.get_event_loop().run_until_complete(main())
        """,
        find_python(version),
    )
    found = stacks("-tagroot=job,color", tmp_path / "out")
    for function, color in ("red", "rød"), ("blue", "b" * 191):
        assert seconds_in(found, "7", color, function) == seconds_in(found, function) == about(0.1)
    unlabelled = stacks("-tagignore=color=.", tmp_path / "out")
    assert seconds_in(unlabelled, "plain") == seconds_in(found, "7", "plain") == about(0.1)


def test_a_generator_does_not_bring_back_labels_that_have_ended(script, tmp_path):
    script(
        """
        def rows():
            with nprof.labels(inner=1):
                yield
        with nprof.labels(outer=1):
            next(unfinished := rows())
            next(closed_in_a_block := rows())
        unfinished.close()
        with nprof.profile("out"), nprof.labels(later=1), nprof.labels(a=1), nprof.labels(b=1):
            closed_in_a_block.close()
            spin(0.05)
        """
    )
    tags = nprof("-tags", tmp_path / "out").stdout
    assert "later:" in tags and "outer:" not in tags and "inner:" not in tags


PROGRAM = """
import pickle, sys, threading, work
class Thing: pass
def late():
    threading.main_thread().join()
    work.spin(0.1)
    print(type(pickle.loads(pickle.dumps(Thing()))).__name__)
print(__name__, __file__, __package__, sys.argv, sys.path[0], sys.stdin.read())
threading.Thread(target=late).start()
sys.exit(3)
"""


@pytest.mark.parametrize("target", [["app/__main__.py"], ["-m", "app"], ["app"], ["app.pyz"]])
def test_python_m_nprof_runs_a_program_as_python_does(target, tmp_path, environment):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__main__.py").write_text(PROGRAM)
    zipapp.create_archive(tmp_path / "app")
    options = dict(cwd=tmp_path, env=environment, check=False, input="input")
    plain = run([DEBIAN, *target, "-o", "a b", "--help"], **options)
    profiled = run([DEBIAN, "-m", "nprof", *target, "-o", "a b", "--help"], **options)
    assert (profiled.returncode, profiled.stdout) == (3, plain.stdout)
    assert profiled.stderr == f"nprof: wrote {tmp_path}/nprof.out\n"
    assert seconds_in(stacks(tmp_path / "nprof.out"), "late", "spin") == about(0.1)


@pytest.mark.parametrize("target", ["app/__main__.py", "app"])
def test_python_m_nprof_leaves_a_program_its_own_modules(target, tmp_path, environment):
    (tmp_path / "app/signal").mkdir(parents=True)  # a folder of data hides nothing
    (tmp_path / "app/argparse.py").write_text("OWNER = 'the program'")
    (tmp_path / "app/__main__.py").write_text(
        "import argparse, signal; print(argparse.OWNER, signal.SIGINT.name)"
    )
    for words in [target], ["-m", "nprof", target]:
        assert run([DEBIAN, *words], cwd=tmp_path, env=environment).stdout == "the program SIGINT\n"


def test_python_m_nprof_takes_options_and_keeps_the_profile_of_a_failure(tmp_path, environment):
    (tmp_path / "job.py").write_text("import time\ndef nap(): time.sleep(0.3)\nnap()\n1 / 0")
    command = [DEBIAN, "-m", "nprof", "--wall", "-o", "out.pb.gz", "job.py"]
    result = run(command, cwd=tmp_path, env=environment, check=False)
    plain = run([DEBIAN, "job.py"], cwd=tmp_path, check=False)
    assert result.returncode == 1 and result.stderr.startswith(plain.stderr)
    assert "Type: wall" in nprof("-top", tmp_path / "out.pb.gz").stdout
    assert seconds_in(stacks(tmp_path / "out.pb.gz"), "nap") > 0.1


def test_python_m_nprof_covers_the_import_of_a_package(tmp_path, environment):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__init__.py").write_text("import work; work.spin(0.1)")
    (tmp_path / "app/__main__.py").touch()
    run([DEBIAN, "-m", "nprof", "-m", "app"], cwd=tmp_path, env=environment)
    assert seconds_in(stacks(tmp_path / "nprof.out"), "spin") == about(0.1)


def test_python_m_nprof_does_not_write_over_the_script(tmp_path, environment):
    (tmp_path / "job.py").write_text("pass")
    command = [DEBIAN, "-m", "nprof", "-o", "./job.py", "job.py"]
    assert "would replace job.py" in run(command, cwd=tmp_path, env=environment, check=False).stderr
    assert (tmp_path / "job.py").read_text() == "pass"


@pytest.mark.parametrize("target", [["absent.py"], ["-m", "absent"]])
def test_python_m_nprof_names_a_missing_program(target, tmp_path, environment):
    result = run([DEBIAN, "-m", "nprof", *target], cwd=tmp_path, env=environment, check=False)
    assert result.returncode == 1 and result.stderr.startswith("nprof: cannot run absent")
    assert names_in(tmp_path) == []


def test_an_installed_package_finds_the_library_and_the_tool(script, tmp_path, environment):
    run(["make", "-C", BUILD, "install", f"DESTDIR={tmp_path}/staged"], env={"MAKEFLAGS": ""})
    moved = (tmp_path / "staged").rename(tmp_path / "moved here")
    (package,) = moved.glob("**/*-packages")
    assert (package / "nprof/py.typed").exists()
    result = script(
        """
        import nprof.dask
        with nprof.profile("out.pb.gz"):
            spin(0.1)
        print(open("/proc/self/maps").read())
        """,
        env={"PYTHONPATH": f"{package}:{environment['PYTHONPATH'].split(os.pathsep)[1]}"},
    )
    assert str(moved) in result.stdout and str(LIBRARY.parent) not in result.stdout
    assert seconds_in(stacks(tmp_path / "out.pb.gz"), "spin") == about(0.1)


@pytest.mark.skipif(shutil.which("nprof") is not None, reason="take the installed nprof off PATH")
def test_the_package_alone_says_what_is_missing(tmp_path):
    for path, cause in ("out", "cannot load nprof's library"), ("o.svg", "find the nprof program"):
        code = f"import nprof\nwith nprof.labels(a=1), nprof.profile('{path}'): pass"
        settings = {"PYTHONPATH": SOURCE / "tools/python"}
        assert cause in run([DEBIAN, "-c", code], cwd=tmp_path, env=settings, check=False).stderr


def test_the_libunwind_of_a_conda_environment_does_not_hang_the_host(script, tmp_path):
    """It is a later one than Debian's, and changes the signal mask through another function."""
    result = script(
        """
        import numpy
        numbers, callback = numpy.random.rand(100_000), Callback(lambda: None)
        with nprof.profile("out", frequency=10_000):
            while time.thread_time() < 1.5:
                numpy.sort(numbers)
                repeat(lambda: bridge.native_outer(callback), 0.001)
        print(open("/proc/self/maps").read())
        """,
        find_python("dask"),
    )
    assert "python-dask/lib/libunwind" in result.stdout
    assert seconds_in(stacks(tmp_path / "out"), "sort") > 0
