"""The README's two commands, on a system that has nothing else."""

import re
import shutil

from support.bare_system import BareSystem, needs_root


@needs_root
def test_bootstrap_draws_the_demo_and_passes_the_tests(clone, tmp_path):
    system = BareSystem(tmp_path / "root")
    shutil.move(clone, system.root / "tmp")
    assert "server.svg" in system.run("nprof/bootstrap demo").stdout
    assert "epoll_wait" in (system.root / "tmp/nprof/build/demo/server.svg").read_text()
    assert re.search(
        r"^[1-9]\d* passed, 0 failed", system.run("nprof/bootstrap check").stdout, re.M
    )
