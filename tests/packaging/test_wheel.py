"""pip gives a Python user everything."""

import shutil
import socket
import sys

from support.bare_system import BareSystem, needs_root
from support.build import compile_program, run
from support.installed import PROGRAM, PYTHON_PROGRAM

PIP = ["-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]

DASK = """import distributed, nprof.dask, plain
if __name__ == "__main__":
    with distributed.Client(host="127.0.0.1", n_workers=1, dashboard_address=None) as client:
        with nprof.dask.profile(client, "dask.out"):
            client.submit(plain.in_python).result()
"""


def environment(folder):
    run([sys.executable, "-m", "venv", "--system-site-packages", folder], timeout=600)
    return folder / "bin"


def test_pip_installs_from_a_git_url_all_that_a_dask_worker_needs(git_url, tmp_path):
    commands = environment(tmp_path / "venv")
    run([commands / "python", *PIP, "install", "--no-index", f"git+{git_url}"], timeout=3600)
    shutil.copy(PYTHON_PROGRAM, tmp_path)
    (tmp_path / "cluster.py").write_text(DASK)
    run([commands / "python", "cluster.py"], cwd=tmp_path, timeout=600)
    assert "in_python" in run([commands / "nprof", "-top", tmp_path / "dask.out"]).stdout


@needs_root
def test_the_wheel_works_where_there_is_only_python(clone, tmp_path):
    system = BareSystem(tmp_path / "root")
    folder = system.root / "tmp"
    python = environment(tmp_path / "venv") / "python"
    run([python, *PIP, "wheel", "--no-index", "-w", folder, clone], timeout=3600)
    shutil.rmtree(clone)
    shutil.copy(PYTHON_PROGRAM, folder)
    compile_program(PROGRAM, folder / "plain")
    system.run(
        """apt-get update -qq
        apt-get install -qq --no-install-recommends python3-venv
        python3 -m venv venv
        venv/bin/pip install --no-index *.whl"""
    )

    def output(script):
        result = system.run(f". venv/bin/activate; {script}")
        assert "libunwind" not in result.stderr
        return result.stdout

    assert "in_python" in output("python plain.py; nprof -top python.out")
    assert "on_second_thread" in output("nprof record -o p.out -- ./plain; nprof -flame p.out")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
    request = f"r.Request('http://{address}/pprof/cmdline', None, {{'X-Profile-Token': 'secret'}})"
    ask = f'python -c "import urllib.request as r; print(r.urlopen({request}).read())"'
    assert "urlopen" in output(f"NPROF_TOKEN=secret NPROF_LISTEN={address} nprof record -- {ask}")
