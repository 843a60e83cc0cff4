"""The autoencoder on a GPU, and on a strict stand-in for one."""

import numpy as np
import pytest

from explorer import SparseAutoencoder
from explorer.engine.autoencoder.masks import BIASES
from explorer.engine.devices import select_backend
from explorer.runs.families.autoencoder import AutoencoderRecipe
from explorer.runs.run import Run
from explorer.runs.training_data import TrainingData
from tests.gpu import stand_in

EXAMPLES = np.random.default_rng(0).random((200, 17), np.float32)


@pytest.mark.parametrize("bias", BIASES)
def test_it_learns_as_on_numpy_and_nothing_crosses_inside_a_step(device, bias):
    recipe = AutoencoderRecipe(n_components=13, batch_size=11, mu=0.2, lam=0.1, bias=bias)
    ours, numpys = (
        Run(recipe, TrainingData.of(EXAMPLES, recipe, each))
        for each in (device, select_backend("cpu"))
    )
    numpys.step(3)
    ours.step(1)
    stand_in.crossings.clear()
    ours.step(2)
    assert dict(stand_in.crossings) in ({}, {"to host": 1})  # the check for divergence
    np.testing.assert_allclose(
        device.to_host(ours.model.parameters), numpys.model.parameters, atol=1e-5
    )


@pytest.mark.filterwarnings("ignore::explorer.runs.diagnosis.PoorModelWarning")
@pytest.mark.parametrize("device", ["stand-in", "gpu kernels"], indirect=True)
@pytest.mark.parametrize("bias", ["both", "sparsity"])
def test_the_estimator_gives_the_same_code_on_either_device(device, bias):
    model = SparseAutoencoder(8, mu=0.2, bias=bias, n_iter=26, random_state=0, device="gpu")
    code = model.fit(EXAMPLES).transform(EXAMPLES)
    assert model.device_.startswith("CuPy") and model.inverse_transform(code).shape == (200, 17)
    np.testing.assert_allclose(model.set_params(device="cpu").transform(EXAMPLES), code, atol=1e-5)
