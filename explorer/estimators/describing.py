"""`describe_units`."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from explorer.data.dataset import Dataset
from explorer.estimators.dbn import SparseDBN
from explorer.estimators.training import Trainable
from explorer.runs.descriptions import UnitDescription, unit_descriptions

_CHUNK_ROWS = 4096


def describe_units(model: Trainable | SparseDBN, data: Any) -> pd.DataFrame:
    """Return a table that says what each of a fitted model's units has learnt.

    Parameters
    ----------
    model : SparseRBM, SparseAutoencoder or SparseDBN
        Of a SparseDBN, the top layer's units are described.
    data : the result of `load_data`, a DataFrame, or an array of shape (n_samples, n_features)

    Returns
    -------
    DataFrame
        It has a row for each unit. `activity` is the unit's mean activity, and `lifetime_ratio`
        is NaN if it is silent or always on. `top_features` lists the names of its strongest
        columns, and `top_weights` their signed weights, for the scaled data. `top_examples` lists
        the rows that excite it most, by their names or else their positions. All three have the
        strongest first. `label` is the label whose rows excite it most, and `twin` is another unit
        whose responses have a correlation over 0.95 with its own, if there is one.

    Examples
    --------
    >>> import explorer
    >>> data = explorer.load_data("bars")
    >>> model = explorer.SparseRBM(24, n_iter=20, random_state=0).fit(data)
    >>> len(explorer.describe_units(model, data))
    24
    """
    check_is_fitted(model)
    layers: list[Any] = model.layers_ if isinstance(model, SparseDBN) else [model]
    X = layers[0]._checked_and_clipped(data if layers[0] is model else model._validated(data))
    models = [layer._model() for layer in layers]
    backend, scaling = models[0].backend, layers[0]._record.preprocessing

    def code_of(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        code = backend.to_device(scaling.apply(X[rows]))
        for each in models:
            code = each.encode(code)
        return backend.to_host(code), backend.to_host(models[-1].on(code))

    is_dataset = isinstance(data, Dataset)
    rows = data.example_names if is_dataset else data.index if hasattr(data, "columns") else None
    unnamed = [f"x{feature}" for feature in range(X.shape[1])]
    descriptions = unit_descriptions(
        map(code_of, gen_batches(X.shape[0], _CHUNK_ROWS)),
        model.features() if isinstance(model, SparseDBN) else model.components_,
        list(getattr(model, "feature_names_in_", unnamed)),
        range(X.shape[0]) if rows is None else list(rows),
        data.labels if is_dataset else None,
    )
    table = pd.DataFrame(descriptions, columns=UnitDescription._fields, dtype=object)
    kinds = {"activity": float, "lifetime_ratio": float, "twin": "Int64"}
    return table.astype(kinds).rename_axis("unit")
