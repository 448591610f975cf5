"""What the library remembers of one code object must not pass to the next one at its address."""

import pytest

from support.pythons import VERSIONS, find_python, stacks


@pytest.mark.parametrize("version", VERSIONS)
def test_code_that_differs_only_in_its_lines_or_its_names_is_told_apart(version, script, tmp_path):
    result = script(
        """
        def call(blank_lines, name, file):
            source = f"def {name}():\\n" + "    x = 0\\n" * 30 + "\\n" * blank_lines
            space = {"allocate": bridge.native_allocate}
            exec(compile(source + "    allocate(100)", file, "exec"), space)
            function = space.pop(name)
            function()
            return id(function.__code__)
        with nprof.profile("out.heap", "heap", sample_bytes=1):
            places = {call(5 + n // 4, "ab"[n % 2], "ab"[n // 2 % 2] + ".py") for n in range(80)}
        print(len(places))
        """,
        python=find_python(version),
    )
    assert int(result.stdout) < 20, "no address was reused for the same names"
    found = stacks("-lines", "-alloc_space", "-focus=^native_allocate$", tmp_path / "out.heap")
    assert {frame for stack in found for frame in stack if frame[:2] in ("a ", "b ")} == {
        f"{name} {file}.py:{line}" for name in "ab" for file in "ab" for line in range(37, 57)
    }
