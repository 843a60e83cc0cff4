"""`SparseAutoencoder`, and its files for SAELens 6."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from explorer.engine.autoencoder.masks import active_units
from explorer.engine.autoencoder.model import Autoencoder
from explorer.engine.backend import FORMULAS
from explorer.errors import UserError
from explorer.estimators.training import Trainable
from explorer.outputs import reserved_folder, write_together
from explorer.runs.families.autoencoder import AutoencoderRecipe
from explorer.runs.record import Record

DEFAULT = AutoencoderRecipe(holdout=0.0)
_CONFIG = "cfg.json"
_VERSION = "6.0.0"  # without one, SAELens reads the config as its older format


class SparseAutoencoder(Trainable):
    """A sparse autoencoder whose units compete for a few places in the code.

    The code is h = relu((x − c)W + b) where a mask allows it, and the reconstruction is hD + c,
    with c the data's mean. It learns by Adam, in float32. `X` may be an array, a sparse matrix, a
    DataFrame or the result of `load_data`. If training leaves a useless model, a warning says what
    to change.

    Parameters
    ----------
    n_components : int
        The number of units.
    mu : float
        The share of the units that are active.
    phi : float
        With bias="both", how much a rarely used unit is helped. At 0 the units compete freely,
        and at 1 they are pushed towards equal shares of the examples.
    bias : {"both", "sparsity", "selectivity", "none"}
        "both" keeps a batch's largest responses, each weighted by (mu / its unit's share) ** phi.
        "sparsity" is top-k, with k = mu × n_components. "selectivity" keeps each unit's top
        examples in a batch. "none" keeps everything, and leaves sparsity to `lam`.
    lam : float
        The weight of the code's L1 norm, beside half the squared error.
    learning_rate : float, optional
        Adam's step size, by default 0.002.
    schedule : {"constant", "linear"}
    schedule_steps : int, optional
    weight_decay : float
        An update shrinks W by this × the learning rate × √n_features.
    batch_size : int, optional
        By default 100, or 2 / mu if bias="selectivity" and that is more.
    scaling : {"auto", "none", "range", "log", "binary", "standardise", "whiten"}
    whitening, holdout : float
    n_iter : int, optional
    verbose : int
    random_state : int or RandomState, optional
    device : {"auto", "cpu", "gpu"}
        These are as for `SparseRBM`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The decoder D, for scaled data. Its rows have length 1.
    encoder_ : ndarray of shape (n_components, n_features)
        W, transposed.
    intercept_hidden_ : ndarray of shape (n_components,)
    thresholds_ : ndarray of shape (n_components,)
        With "both" and "selectivity", `transform` keeps the responses above these.
    scaling_, learning_rate_, batch_size_, n_steps_, history_, device_
        As for `SparseRBM`.

    Examples
    --------
    >>> import explorer
    >>> data = explorer.load_data("superposition")
    >>> explorer.SparseAutoencoder(128, mu=0.025, n_iter=1).fit(data).transform(data).shape
    (20000, 128)
    """

    __module__ = "explorer"  # the name under which it is pickled
    _family = AutoencoderRecipe.family

    def __init__(
        self,
        n_components: int = 256,
        *,
        mu: float = DEFAULT.mu,
        phi: float = DEFAULT.phi,
        bias: str = DEFAULT.bias,
        lam: float = DEFAULT.lam,
        learning_rate: float | None = None,
        schedule: str = DEFAULT.schedule,
        schedule_steps: int | None = None,
        weight_decay: float = DEFAULT.weight_decay,
        batch_size: int | None = None,
        scaling: str = "auto",
        whitening: float = DEFAULT.whitening,
        holdout: float = DEFAULT.holdout,
        n_iter: int | None = None,
        verbose: int = 0,
        random_state: Any = None,
        device: str = "auto",
    ) -> None:
        self._keep_arguments(locals())

    def _views(self, model: Autoencoder) -> dict[str, np.ndarray]:
        return {
            "components_": model.decoder,
            "encoder_": model.encoder,
            "intercept_hidden_": model.hidden_bias,
            "thresholds_": model.thresholds,
        }

    def transform(self, X: Any) -> np.ndarray:
        """Return each row's code, which the other rows do not affect.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        return self._map(
            self._model(), lambda model, v: model.encode(v), self._checked_and_clipped(X)
        )

    def to_saelens(self, folder: str | os.PathLike[str]) -> None:
        """Write the model for `sae_lens.SAE.load_from_disk`, with its scaling folded in.

        Parameters
        ----------
        folder : str or path
            It is made if need be, and gets cfg.json and sae_weights.safetensors.
        """
        write_saelens(self._current_record(), Path(folder).expanduser())


__test__ = {"SparseAutoencoder": SparseAutoencoder.__doc__}  # doctest goes by __module__


def write_saelens(record: Record, folder: Path) -> None:
    """Write an autoencoder's weights and config to `folder`, in SAELens's format.

    Raise a UserError for binary or log scaling, which cannot be folded into the weights.
    """
    from safetensors.numpy import save

    model, scaling = cast(Autoencoder, record.model(FORMULAS)), record.preprocessing
    if scaling.scaling == "binary":
        raise UserError(
            "SAELens cannot apply scaling='binary'. Fit the model on X > 0 with scaling='none'."
        )
    if scaling.scaling == "log":
        raise UserError(
            "SAELens cannot apply scaling='log'. Fit the model with scaling='range', or on "
            "log(1 + X) with another scaling."
        )
    # SAELens takes and gives the data's own units, so the scaling goes into the weights.
    encoder, centre = model.weights, model.data_mean
    if scaling.whitening is not None:
        encoder = scaling.whitening @ encoder
    tensors = {
        "W_enc": encoder / scaling.scale[:, None],
        "W_dec": replace(scaling, offset=np.zeros(model.shape[0])).invert(model.decoder),
        "b_enc": model.hidden_bias,
        "b_dec": scaling.invert(centre[None])[0],
    }
    config: dict[str, Any] = {"architecture": "standard"}
    if model.bias == "sparsity":
        config = {"architecture": "topk", "k": active_units(model.mu, model.shape[1])}
    elif model.bias != "none":
        config, tensors["threshold"] = {"architecture": "jumprelu"}, model.thresholds
    config |= {
        "d_in": model.shape[0],
        "d_sae": model.shape[1],
        "dtype": "float32",
        "apply_b_dec_to_input": True,
        "metadata": {"sae_lens_version": _VERSION},
    }
    arrays = {name: np.ascontiguousarray(each, np.float32) for name, each in tensors.items()}
    files = {
        "sae_weights.safetensors": save(arrays),
        _CONFIG: json.dumps(config, indent=1).encode(),
    }
    with reserved_folder(folder, _CONFIG):
        write_together(folder, files)
