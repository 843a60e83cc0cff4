"""Numba's cache, shared between unlike machines or damaged, and the check of the loaded loops."""

import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from explorer.engine.kernels import cpu
from explorer.engine.kernels.trials import autoencoder_trials, free_energy_trials, rbm_trials

LOOP = """
from options import loop

@loop("i8(i8)")
def doubled(x):
    return 2 * x

print(doubled(7), "from the cache" if doubled.stats.cache_hits else "compiled")
"""

# One machine of a pair. It reports AVX-512 if its argument is "wide".
MACHINE = """
import sys
from llvmlite import binding

features = binding.get_host_cpu_features()
features["avx512f"] = sys.argv[1] == "wide"
binding.get_host_cpu_features = lambda: features

import numpy as np
from explorer import rank_targets
from explorer.engine.kernels.cpu import CpuKernels

random = np.random.default_rng(0)
left = np.float32(random.random((100, 784)) < 0.2)
for width in 100, 400:  # the first is wider than one machine's tile, and narrower than the other's
    right = random.standard_normal((784, width), np.float32)
    np.testing.assert_allclose(CpuKernels().product(left, right), left @ right, atol=1e-3)
    targets = CpuKernels().rank_targets(right, 0.1, (1, 0))
    np.testing.assert_allclose(targets, rank_targets(right, 0.1), atol=1e-7)
"""


def python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture
def script(tmp_path):
    shutil.copy(Path(cpu.__file__).parent / "compiled" / "options.py", tmp_path)
    (tmp_path / "doubling.py").write_text(LOOP)
    return tmp_path / "doubling.py"


def test_loops_compile_where_nothing_can_be_written(script):
    (blocked := script.with_name("__pycache__")).touch()  # a file in its place stops even root
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    done = python(script, **homes)
    assert done.stdout == "14 compiled\n"
    assert "Set NUMBA_CACHE_DIR" in done.stderr


@pytest.mark.parametrize(("suffix", "kept_bytes"), [("nbi", 0), ("nbc", 100)])
def test_a_damaged_cache_is_written_again(script, suffix, kept_bytes):
    cache = script.with_name("cache")
    python(script, NUMBA_CACHE_DIR=str(cache))
    [damaged] = cache.rglob(f"*.{suffix}")
    damaged.write_bytes(damaged.read_bytes()[:kept_bytes])
    assert python(script, NUMBA_CACHE_DIR=str(cache)).stdout == "14 compiled\n"
    assert python(script, NUMBA_CACHE_DIR=str(cache)).stdout == "14 from the cache\n"


@pytest.mark.slow
@pytest.mark.parametrize("machines", [("narrow", "wide"), ("wide", "narrow")], ids="-".join)
def test_a_pinned_target_gives_right_results_from_another_machines_cache(machines, tmp_path):
    pinned = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    for machine in machines:  # falling back on the formulas would warn, and so fail
        python("-Werror", "-c", MACHINE, machine, NUMBA_CACHE_DIR=str(tmp_path), **pinned)


@pytest.fixture
def unchecked():
    cpu.loops_agree.cache_clear()
    yield
    cpu.loops_agree.cache_clear()


@pytest.mark.parametrize(
    ("trials", "module", "loop", "kernel"),
    [
        (rbm_trials, "product", "multiply", "product"),
        (rbm_trials, "ranking", "rank_lines", "rank_targets"),
        (rbm_trials, "elementwise", "ascend", "ascend"),
        (autoencoder_trials, "descent", "adam", "adam"),
        (autoencoder_trials, "descent", "listed_dots", "product_where"),
        (free_energy_trials, "softplus", "moved_sums", "moved_softplus_sums"),
    ],
)
@pytest.mark.usefixtures("unchecked")
def test_a_loop_that_disagrees_with_its_formula_is_not_used(
    monkeypatch, trials, module, loop, kernel
):
    def spoil(*arguments):
        for each in arguments:
            if isinstance(each, np.ndarray) and each.dtype.kind == "f" and each.ndim == 2:
                each.fill(0.25)

    right_results = [(name, each.copy()) for name, each in trials(cpu.Kernels(np))]
    monkeypatch.setattr(import_module(f"explorer.engine.kernels.compiled.{module}"), loop, spoil)
    with pytest.warns(RuntimeWarning, match=f"compiled kernels are not used .{kernel} disagrees"):
        results = [(name, each.copy()) for name, each in trials(cpu.CpuKernels())]
    np.testing.assert_equal(results, right_results)
