"""The engine on a GPU, and on a strict stand-in for one. Needs no Panel."""

from importlib.util import find_spec

import numpy as np
import pytest
from scipy import sparse

import explorer
from explorer.engine.devices import select_backend
from explorer.engine.kernels.cuda import KERNELS, SOURCE, CudaKernels, checked_kernels
from explorer.engine.kernels.generic import Kernels
from explorer.engine.ranking import DOMAINS
from explorer.runs.families.rbm import Recipe
from explorer.runs.run import Run
from explorer.runs.training_data import TrainingData
from tests.conftest import need
from tests.gpu import stand_in

SETTINGS = [
    {"phi": 0},
    {"lam": 0.2},
    {"bias": "selectivity", "gibbs_steps": 2},
    {"bias": "sparsity", "persistent": True},
    {"visible": "gaussian", "reconstruction": "sample"},
    {"penalty": "lee"},
    {"penalty": "nair-hinton", "reconstruction": "mean"},
    {"schedule": "linear", "schedule_steps": 20, "centred": True, "topography": 1},
    {"temperatures": 3, "gibbs_steps": 2},
]


def run_on(backend, **settings):
    recipe = Recipe(n_components=13, batch_size=11).replace(**settings)
    examples = np.random.default_rng(0).random((200, 17), np.float32)
    return Run(recipe, TrainingData.of(examples, recipe, backend))


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_the_same_noise_gives_numpys_update(device, settings):
    ours, numpys = run_on(device, **settings), run_on(select_backend("cpu"), **settings)
    start = numpys.rbm.parameters.copy()
    for run in ours, numpys:
        run.step(3)
    for array in ours.rbm.parameters, *ours.trainer.memory.values():
        assert array.dtype == np.float32
    assert np.abs(numpys.rbm.parameters - start).max() > 1e-3
    np.testing.assert_allclose(
        device.to_host(ours.rbm.parameters), numpys.rbm.parameters, atol=2e-6
    )


@pytest.mark.parametrize("bias", DOMAINS)
@pytest.mark.parametrize("shape", [(2, 2), (33, 7), (5, 1000), (3, 4096), (4097, 2)])
def test_ranking_matches_the_plain_formula_with_ties(device, shape, bias):
    values = np.random.default_rng(0).normal(size=shape).round(1).astype(np.float32)
    targets = device.kernels.rank_targets(device.to_device(values), 0.05, DOMAINS[bias])
    np.testing.assert_allclose(
        device.to_host(targets), explorer.rank_targets(values, 0.05, bias), atol=1e-7
    )


@pytest.mark.parametrize("device", ["stand-in", "stand-in kernels"], indirect=True)
@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_nothing_crosses_to_the_host_inside_a_step(device, settings):
    run = run_on(device, **settings)
    run.step(1)
    stand_in.crossings.clear()
    run.step(10)
    assert stand_in.crossings == {"to host": 1}  # the check for divergence, after the last step


@pytest.mark.filterwarnings("ignore::explorer.runs.diagnosis.PoorModelWarning")
def test_the_estimator_works_and_its_file_opens_on_a_cpu(device, bars, tmp_path):
    model = explorer.SparseRBM(8, n_iter=26, random_state=0, device="gpu").fit(
        sparse.csr_array(bars)
    )
    assert model.device_.startswith("CuPy")
    assert model.gibbs(bars).shape == bars.shape
    assert model.sample(2, sweeps=3).shape == (2, 16)
    explorer.save(model, tmp_path / "gpu.rbm")
    on_cpu = explorer.load(tmp_path / "gpu.rbm", device="cpu")
    np.testing.assert_allclose(on_cpu.transform(bars), model.transform(bars), atol=1e-5)
    np.testing.assert_allclose(on_cpu.score_samples(bars), model.score_samples(bars), atol=1e-3)
    for reverse in False, True:
        ours, numpys = (
            m.log_likelihood(bars, reverse=reverse, chains=5, temperatures=5)
            for m in (model, on_cpu)
        )
        np.testing.assert_allclose(ours, numpys, atol=1e-3)
    assert on_cpu.advance(bars, 1).n_steps_ == 53


@pytest.mark.parametrize("device", ["stand-in"], indirect=True)
@pytest.mark.parametrize("short_of", ["free", "pool_limit", "largest"])
def test_data_that_does_not_fit_is_streamed_with_the_same_result(device, short_of):
    examples = np.random.default_rng(0).random((3000, 17), np.float32)
    recipe = Recipe(n_components=13, batch_size=11, centred=True)

    def trained():
        run = Run(recipe, TrainingData.of(examples, recipe, device))
        run.step(50)
        return run

    whole = trained()
    assert isinstance(whole.data.train, stand_in.DeviceArray)
    assert stand_in.card.pinned < 1000  # a table, and neither the data nor the weights
    setattr(stand_in.card, short_of, examples.nbytes // 2)
    streamed = trained()
    assert isinstance(streamed.data.train, np.ndarray)
    np.testing.assert_array_equal(*(run.record().state.parameters for run in (streamed, whole)))
    assert (streamed.history, streamed.diagnosis()) == (whole.history, whole.diagnosis())


@pytest.mark.parametrize("device", ["stand-in", "stand-in kernels"], indirect=True)
def test_each_card_has_its_own_tables(device):
    results = []
    for stand_in.card.number in 0, 1, 0:
        run = run_on(device, topography=1)
        run.step(2)
        results.append(run.record().state.parameters)
    np.testing.assert_array_equal(results[1:], results[:-1])


def test_divergence_is_caught(device):
    with pytest.raises(explorer.DivergenceError):
        run_on(device, visible="gaussian", learning_rate=50).step(30)


@pytest.mark.parametrize("device", ["stand-in kernels", "gpu kernels"], indirect=True)
def test_if_one_kernel_disagrees_none_is_used(device):
    assert type(checked_kernels(device.xp)) is CudaKernels
    wrong = SOURCE.replace("ranks[at] = first;", "ranks[at] = count - first;")
    with pytest.warns(RuntimeWarning, match="rank_targets disagrees"):
        assert type(checked_kernels(device.xp, wrong)) is Kernels


def test_the_stand_in_rejects_what_cupy_would():
    xp = stand_in.StandIn()
    on_device = xp.asarray(np.ones(3))
    for mistake in (
        lambda: on_device + np.ones(3),
        lambda: np.asarray(on_device),
        lambda: xp.exp([1.0]),
    ):
        with pytest.raises(TypeError):
            mistake()
    assert not hasattr(xp, "errstate")


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
def test_nvrtc_compiles_every_kernel(architecture):
    need(find_spec("cuda") and find_spec("cuda.bindings"), "cuda-bindings is not installed")
    from cuda.bindings import nvrtc

    _, program = nvrtc.nvrtcCreateProgram(SOURCE.encode(), b"kernels.cu", 0, [], [])
    [status] = nvrtc.nvrtcCompileProgram(program, 1, [f"-arch={architecture}".encode()])
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    assert status == nvrtc.nvrtcResult.NVRTC_SUCCESS, log.decode()
    ptx = bytearray(nvrtc.nvrtcGetPTXSize(program)[1])
    nvrtc.nvrtcGetPTX(program, ptx)
    assert all(f".entry {name}(".encode() in ptx for name in KERNELS)
