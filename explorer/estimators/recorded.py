"""An estimator whose fitted state is one run's record, of any family."""

import io
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from sklearn.utils import check_array, gen_batches
from sklearn.utils.validation import check_is_fitted

from explorer.engine import Array
from explorer.engine.backend import FORMULAS
from explorer.engine.devices import select_backend
from explorer.engine.metrics import refuse_masked
from explorer.engine.model import Model
from explorer.errors import UserError
from explorer.estimators.base import Reconstructing, released_record
from explorer.runs import model_file
from explorer.runs.fingerprint import Origin
from explorer.runs.record import Point, Record
from explorer.runs.unit_range import check_range, clipped

_CHUNK_ROWS, _CHUNK_VALUES = 4096, 1 << 22
M = TypeVar("M", bound=Model)


def _row_chunks(X: Any) -> Iterator[slice]:
    return gen_batches(X.shape[0], max(1, min(_CHUNK_ROWS, _CHUNK_VALUES // X.shape[1])))


class Recorded(Reconstructing):
    # What `_expose` makes from the record besides its views, and a pickle need not hold.
    _from_record: ClassVar[tuple[str, ...]] = ("_record", "history_", "random_state_")

    components_: np.ndarray
    device: str

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle, as plain values and a model file's bytes.

        No pickle then depends on private names.
        """
        state = dict(vars(self))
        if hasattr(self, "_record"):
            for name in *self._from_record, *self._views(self._record.model(FORMULAS)):
                del state[name]
            saved = model_file.SavedModel.of(self._current_record())
            kind, keys, *rest = self.random_state_.get_state()
            state["model_file"] = model_file.to_bytes(saved)
            state["sampling_state"] = (kind, np.asarray(keys).tolist(), *rest)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        content, sampling = state.pop("model_file", None), state.pop("sampling_state", None)
        super().__setstate__(state)
        if content is not None:
            self._expose(model_file.read(io.BytesIO(content), "The pickled model").layers[0])
        elif "_record" in state:
            self._expose(released_record(state))
            sampling = state["random_state_"].get_state()
        if sampling is not None:
            self.random_state_.set_state(sampling)

    def _adopt(self, record: Record) -> Self:
        """Make `record` the fitted state, note the device in use, and return the estimator."""
        self._expose(record)
        backend = select_backend(self.device)
        self.device_ = f"{backend.name}: {backend.reason}"
        return self

    def _views(self, model: Any) -> dict[str, np.ndarray]:
        """Return the fitted attributes that are views of the model's parameters, by name.

        Editing these arrays edits the model.
        """
        raise NotImplementedError

    def _expose(self, record: Record) -> None:
        """Store `record`, and set the fitted attributes from it."""
        self._record, recipe = record, record.recipe
        self.scaling_ = recipe.scaling
        self.learning_rate_, self.batch_size_ = recipe.learning_rate, recipe.batch_size
        self.n_features_in_, self._n_features_out = record.shape
        self.__dict__.update(self._views(record.model(FORMULAS)))
        self.n_steps_ = record.state.steps
        columns = np.array(record.history, dtype=float).reshape(-1, len(Point._fields)).T
        self.history_ = dict(zip(Point._fields, columns, strict=True))
        self.random_state_ = np.random.RandomState(recipe.seed)

    def _origin(self) -> Origin:
        names = getattr(self, "feature_names_in_", None)
        return Origin.parsed(columns=names, fills=self._record.origin.fills)

    def _has_learnt(self) -> bool:
        return getattr(self, "n_steps_", 0) > 0

    def _current_record(self) -> Record:
        """Return the record, updated with any weights that the user has assigned to attributes."""
        check_is_fitted(self)
        for name, own in self._views(self._record.model(FORMULAS)).items():
            given = getattr(self, name)
            if not np.may_share_memory(own, given) and not np.array_equal(own, given):
                own[...] = given
        return self._record

    def _model(self) -> Model:
        return self._current_record().model(select_backend(self.device))

    def _checked(self, X: Any) -> Any:
        """Return X validated, or refuse a row that lies far outside the visible units' range."""
        record, X = self._current_record(), self._validated(X)
        check_range(
            X, record.recipe, record.preprocessing, getattr(self, "feature_names_in_", None)
        )
        return X

    def _checked_and_clipped(self, X: Any) -> Any:
        """Return X checked, and clipped where the visible units cannot take it."""
        return clipped(self._checked(X), self._record.recipe, self._record.preprocessing)

    def _scaled_chunks(self, X: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield chunks of the checked, scaled X, both unclipped and clipped for the units."""
        X, recipe, scaling = self._checked(X), self._record.recipe, self._record.preprocessing
        for rows in _row_chunks(X):
            chunk = X[rows]
            yield scaling.apply(chunk, clip=False), scaling.apply(clipped(chunk, recipe, scaling))

    def _reconstructions(
        self, X: Any, layers_above: Sequence[Model] = ()
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        layers = [self._model(), *layers_above]
        backend = layers[0].backend
        for examples, visible in self._scaled_chunks(X):
            values = backend.to_device(visible)
            for layer in layers:
                values = layer.encode(values)
            for layer in reversed(layers):
                values = layer.decode(values)
            yield examples, backend.to_host(values)

    def _map(
        self,
        model: M,
        function: Callable[[M, Array], Array],
        X: Any,
        finish: Callable[[np.ndarray], np.ndarray] = lambda result: result,
    ) -> np.ndarray:
        """Return the results of `function` on the scaled X, computed in chunks of rows.

        `function` runs on the device, and `finish` is then applied to each result on the host.
        """
        results = None
        for rows in _row_chunks(X):
            v = model.backend.to_device(self._record.preprocessing.apply(X[rows]))
            result = finish(model.backend.to_host(function(model, v)))
            if results is None:
                results = np.empty((X.shape[0], *result.shape[1:]), result.dtype)
            results[rows] = result
        return np.asarray(results)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Return the example that each code decodes to, in the data's units.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_components)

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        model = self._model()
        refuse_masked(X)
        codes = check_array(X)
        if codes.shape[1] != model.shape[1]:
            raise UserError(f"Codes must have {model.shape[1]} columns, not {codes.shape[1]}.")
        means = model.decode(model.backend.to_device(codes))
        return self._record.preprocessing.invert(model.backend.to_host(means))
