import pytest
from support.unwinders import Probe


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    return Probe(tmp_path_factory.mktemp("probe"))


@pytest.mark.parametrize("program", ["cc1plus", "CPython"])
def test_stacks_are_those_of_unw_step(probe, program):
    totals = probe.run(probe.commands[program], UNWINDER="both")
    assert totals.samples >= 30 and totals.frames > 10 * totals.samples
    assert totals.different == 0
    assert totals.whole >= 0.97 * totals.samples
