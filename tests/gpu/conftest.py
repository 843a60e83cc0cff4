import shutil
import warnings

import pytest

from explorer.engine import devices as backends
from explorer.engine.kernels.cuda import CudaKernels
from explorer.engine.kernels.generic import Kernels
from tests.conftest import need
from tests.gpu import stand_in


@pytest.fixture(params=["stand-in", "stand-in kernels", "gpu", "gpu kernels"])
def device(request, monkeypatch):
    """A backend that `device="gpu"` now selects."""
    if request.param.startswith("gpu"):
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "The CUDA kernels")
            real = backends.select_backend("auto")
        if real.name != "CuPy":
            pytest.skip(f"no GPU: {real.reason}")
        xp = real.xp
    else:
        xp = stand_in.StandIn()
        monkeypatch.setattr(stand_in, "card", stand_in.Card())
        if "kernels" in request.param:
            need(shutil.which("g++"), "g++ is needed to run the CUDA source on the CPU")
    backend = backends.Backend(
        (CudaKernels if "kernels" in request.param else Kernels)(xp), "CuPy", request.param
    )
    monkeypatch.setattr(backends, "_best_backend", lambda: backend)
    return backend
