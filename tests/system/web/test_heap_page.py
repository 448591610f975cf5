"""The page of a heap dump, in Chromium."""

from pathlib import Path

from system.web.test_page import assert_same_as_top

from support.top import top

DUMP = Path(__file__).parents[1] / "heap" / "version-1.heap"


def test_each_sample_type_has_the_figures_of_top(reader):
    reader.open(DUMP)
    assert_same_as_top(reader.costs(), top(DUMP, unit="B"))
    for kind in ("peak_space", "alloc_space", "alloc_objects"):
        reader.choose("Sample type", kind)
        assert_same_as_top(reader.costs(), top(f"-{kind}", DUMP, unit="B"))
