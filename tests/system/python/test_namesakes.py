"""Python functions that share a name stay apart in reports."""

import pytest

from support.build import nprof
from support.profiles import Frame, proto_profile
from support.top import top


def python(name, file, start_line=1):
    return Frame(name, file, start_line + 1, start_line, kind=1)


@pytest.fixture
def profile_of(tmp_path):
    def write(*frames, name="profile"):
        """Each frame is one sample, of 1, 2, 4... seconds."""
        samples = [([frame], 10**9 << index) for index, frame in enumerate(frames)]
        (tmp_path / name).write_bytes(proto_profile(samples))
        return tmp_path / name

    return write


CASES = {
    "two files": (
        [python("run", "/a/jöb 1.py"), python("run", "/lib/threading.py"), python("go", "/a/b.py")],
        {"run (jöb 1.py)": 1, "run (threading.py)": 2, "go": 4},
    ),
    "native code": (
        [python("select", "/lib/selectors.py"), Frame("select", "/src/select.c")],
        {"select (selectors.py)": 1, "select": 2},
    ),
    "packages": (
        [python("<module>", file) for file in ("/p/x/__init__.py", "/p/y/__init__.py", "<string>")],
        {"<module> (x/__init__.py)": 1, "<module> (y/__init__.py)": 2, "<module> (<string>)": 4},
    ),
    "files of one name": (
        [python("index", "/site/blog/views.py", 5), python("index", "/site/shop/views.py", 9)],
        {"index (blog/views.py)": 1, "index (shop/views.py)": 2},
    ),
    "a copy for each worker": (
        [python("load", "/tmp/worker-a/job.py", 5), python("load", "/tmp/worker-b/job.py", 5)],
        {"load": 3},
    ),
    "two installations": (
        [python("sum", "/usr/core/frame.py", 5), python("sum", "/opt/core/frame.py", 9)],
        {"sum": 3},
    ),
}


@pytest.mark.parametrize("frames, rows", CASES.values(), ids=CASES)
def test_each_function_has_a_row_of_its_own(frames, rows, profile_of):
    assert top(profile_of(*frames)).flat == rows


@pytest.mark.parametrize("report", ["-dot", "-flame", "-collapsed", "-speedscope"])
def test_pictures_tell_them_apart(report, profile_of):
    text = nprof(report, profile_of(python("run", "/a.py"), python("run", "/b.py"))).stdout
    assert "run (a.py)" in text and "run (b.py)" in text


def test_filters_listings_and_exports_keep_the_plain_name(profile_of, tmp_path):
    profile = profile_of(python("run", "/a.py"), python("run", "/b.py"))
    assert top("-focus=^run$", profile).flat == {"run (a.py)": 1, "run (b.py)": 2}
    assert "run in /b.py" in nprof("-list=^run$", profile).stdout
    nprof("-proto", f"-output={tmp_path}/copy", profile)
    assert top("-filefunctions", tmp_path / "copy").flat == {"run /a.py": 1, "run /b.py": 2}


def test_a_hidden_namesake_does_not_count(profile_of):
    profile = profile_of(python("main", "/job.py"), Frame("main", "/python.c"))
    assert top("-hide=python.c", profile).flat == {"main": 1}


def test_a_function_that_moved_is_compared_with_itself(profile_of):
    before = profile_of(python("run", "/old/job.py", 5), name="before")
    after = profile_of(python("other", "/new/job.py"), python("run", "/new/job.py", 9))
    assert top(f"-diff_base={before}", after).flat == {"other": 1, "run": 1}
