"""An autoencoder in the files of SAELens 6."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from explorer.engine.autoencoder.masks import active_units
from explorer.engine.autoencoder.model import Autoencoder
from explorer.engine.backend import FORMULAS
from explorer.errors import UserError
from explorer.outputs import reserved_folder, write_together
from explorer.runs.record import Record

_CONFIG = "cfg.json"
_VERSION = "6.0.0"  # without one, SAELens reads the config as its older format


def write_saelens(record: Record, folder: Path) -> None:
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
