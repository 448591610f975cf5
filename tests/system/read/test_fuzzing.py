"""Damaged copies of the fuzzer's seeds end in a report or a message, never a crash."""

import random

import pytest

from fuzz.run import FINDINGS, SEEDS
from support.build import nprof
from system.read.reading import save


@pytest.mark.parametrize("kind", SEEDS)
def test_damaged_input_never_crashes(tmp_path, kind):
    generator = random.Random(kind)
    inputs = [path.read_bytes() for path in FINDINGS.glob(f"{kind}-*")]
    for _ in range(12):
        data = bytearray(generator.choice(SEEDS[kind]))
        data[generator.randrange(len(data))] = generator.randrange(256)
        inputs.append(bytes(data[: generator.randrange(len(data) * 2)]))
    for data in inputs:
        result = nprof("-raw", "-symbolize=none", save(tmp_path, data), check=False)
        assert result.returncode == 0 or (result.returncode == 1 and result.stderr), data
