"""Code that is hard to unwind, stopped at each instruction. A stepper knows the true calls."""

import platform
from pathlib import Path

import pytest

from support.build import BUILD, SOURCE, compile_program, run
from support.peers import conda_environment

HERE = Path(__file__).parent
pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64's trap flag")
# OpenBLAS's families of kernels, and what each needs of the processor.
CORES = {
    "Prescott": "pni",
    "Nehalem": "sse4_2",
    "Sandybridge": "avx",
    "Haswell": "avx2",
    "SkylakeX": "avx512vl",
}


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    stepper = compile_program(
        HERE / "stepper.c",
        tmp_path_factory.mktemp("stepper") / "stepper.so",
        *("-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{SOURCE}/src", "-Wl,-z,now"),
        BUILD / ".libs" / "libhost.a",
    )

    def every_stack_is_whole(*command, stride=1, **settings):
        result = run(command, env={"LD_PRELOAD": stepper, "STRIDE": stride, **settings})
        whole, cut, wrong = map(int, result.stdout.split())
        assert (cut, wrong) == (0, 0), result.stderr
        assert whole > 300

    return every_stack_is_whole


@pytest.mark.parametrize("flags", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_assembly_has_its_callers(check, tmp_path, flags):
    check(compile_program(HERE / "assembly.c", tmp_path / "assembly", flags, compiler="gcc"))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-O0", "-O2 -fstack-protector-all", "-Os"])
def test_code_compiled_with_no_tables_has_its_callers(check, tmp_path, compiler, flags):
    flags = [*flags.split(), "-g0", "-fno-asynchronous-unwind-tables"]
    check(compile_program(HERE / "compiled.c", tmp_path / "compiled", *flags, compiler=compiler))


@pytest.mark.parametrize("flags", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_a_stack_is_not_taken_for_an_earlier_one_that_looks_alike(check, tmp_path, flags):
    flags = flags, "-fno-stack-clash-protection"
    check(
        compile_program(HERE / "lookalikes.c", tmp_path / "ways", *flags, compiler="gcc"), stride=97
    )


@pytest.fixture(scope="module")
def blas(tmp_path_factory):
    libraries = conda_environment("openblas", "libopenblas") / "lib"
    linking = [libraries / "libopenblas.so.0", f"-Wl,-rpath,{libraries}"]
    return compile_program(HERE / "blas.c", tmp_path_factory.mktemp("blas") / "blas", *linking)


@pytest.mark.parametrize("core", CORES)
def test_openblas_kernels_have_their_callers(check, blas, core):
    if CORES[core] not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"needs a processor with {CORES[core]}")
    check(blas, 7, stride=7, OPENBLAS_CORETYPE=core, OPENBLAS_NUM_THREADS=1)
