"""What a fitted `SparseRBM` can do: encode, decode, sample and score."""

import io
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.utils import check_array, gen_batches
from sklearn.utils.validation import check_is_fitted

from explorer.engine import Array
from explorer.engine.devices import select_backend
from explorer.engine.metrics import refuse_masked
from explorer.engine.noise import Noise
from explorer.engine.rbm.likelihood import log_partition, pseudo_likelihood, reverse_log_partition
from explorer.engine.rbm.model import RBM
from explorer.errors import UserError
from explorer.estimators.base import CodeTransformer, check_count, warn_of
from explorer.estimators.pickles import released_record
from explorer.estimators.sampling import sample_from
from explorer.runs import model_file
from explorer.runs.record import Point, Record
from explorer.runs.unit_range import admitted

_CHUNK_ROWS, _CHUNK_VALUES = 4096, 1 << 22
# The attributes that `_expose` makes from the record, which a pickle need not hold.
_FROM_RECORD = (
    *("_record", "components_", "intercept_hidden_", "intercept_visible_", "h_samples_"),
    *("history_", "random_state_"),
)


class FittedRBM(CodeTransformer):
    """`SparseRBM` without its settings and training."""

    device: str

    def __getstate__(self) -> dict[str, Any]:
        """Plain values and a model file's bytes, so that no pickle depends on private names."""
        state = {name: value for name, value in vars(self).items() if name not in _FROM_RECORD}
        if hasattr(self, "_record"):
            saved = model_file.SavedModel("rbm", (self._current_record(),), {})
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
        self._expose(record)
        backend = select_backend(self.device)
        self.device_ = f"{backend.name}: {backend.reason}"
        return self

    def _expose(self, record: Record) -> None:
        self._record, recipe = record, record.recipe
        self.visible_, self.scaling_ = recipe.visible, recipe.scaling
        self.learning_rate_, self.batch_size_ = recipe.learning_rate, recipe.batch_size
        self.n_features_in_, self._n_features_out = record.shape
        rbm = record.rbm(select_backend("cpu"))
        # Views of the record's parameters, so that editing them in place edits the model.
        self.components_ = rbm.weights.T
        self.intercept_hidden_, self.intercept_visible_ = rbm.hidden_bias, rbm.visible_bias
        no_chains = np.zeros((0, record.shape[1]), np.float32)
        self.h_samples_ = record.state.memory.get("chain", no_chains)
        self.n_steps_ = record.state.steps
        columns = np.array(record.history, dtype=float).reshape(-1, len(Point._fields)).T
        self.history_ = dict(zip(Point._fields, columns, strict=True))
        self.random_state_ = np.random.RandomState(recipe.seed)

    def _has_learnt(self) -> bool:
        return getattr(self, "n_steps_", 0) > 0

    def _current_record(self) -> Record:
        """The record, with any weights that the user has assigned to the fitted attributes."""
        check_is_fitted(self)
        rbm = self._record.rbm(select_backend("cpu"))
        assigned = self.components_.T, self.intercept_hidden_, self.intercept_visible_
        for own, given in zip(
            (rbm.weights, rbm.hidden_bias, rbm.visible_bias), assigned, strict=True
        ):
            if not np.may_share_memory(own, given) and not np.array_equal(own, given):
                own[...] = given
        return self._record

    def _rbm(self) -> RBM:
        return self._current_record().rbm(select_backend(self.device))

    def _noise(self, rbm: RBM) -> Noise:
        return Noise(rbm.backend.kernels, int(self.random_state_.randint(2**31 - 1)), "sampling")

    def _admitted(self, X: Any, scored: bool = False) -> Any:
        """X, validated, and refused or clipped where the visible units cannot take it."""
        record = self._current_record()
        return admitted(self._validated(X), record.recipe, record.preprocessing, scored)

    def _map(
        self,
        rbm: RBM,
        function: Callable[[RBM, Array], Array],
        X: Any,
        finish: Callable[[np.ndarray], np.ndarray] = lambda result: result,
    ) -> np.ndarray:
        """`function` of the scaled X on the device, then `finish` on the host, in chunks."""
        results = None
        for rows in gen_batches(X.shape[0], max(1, min(_CHUNK_ROWS, _CHUNK_VALUES // X.shape[1]))):
            v = rbm.backend.to_device(self._record.preprocessing.apply(X[rows]))
            result = finish(rbm.backend.to_host(function(rbm, v)))
            if results is None:
                results = np.empty((X.shape[0], *result.shape[1:]), result.dtype)
            results[rows] = result
        return np.asarray(results)

    def transform(self, X: Any) -> np.ndarray:
        """The code Pr(h = 1 | v). Regularisers act only in training.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        rbm, X = self._rbm(), self._admitted(X)
        preprocessing = self._record.preprocessing
        if hasattr(X, "toarray") and preprocessing.keeps_zeros and rbm.backend.xp is np:
            return rbm.hidden_mean(preprocessing.apply_sparse(X))  # SciPy's product skips zeros
        return self._map(rbm, RBM.hidden_mean, X)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The mean example for each code, in the data's units.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_components)

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        rbm = self._rbm()
        refuse_masked(X)
        codes = check_array(X)
        if codes.shape[1] != rbm.shape[1]:
            raise UserError(f"Codes must have {rbm.shape[1]} columns, not {codes.shape[1]}.")
        means = rbm.visible_mean(rbm.backend.to_device(codes))
        return self._record.preprocessing.invert(rbm.backend.to_host(means))

    def gibbs(self, v: Any) -> np.ndarray:
        """One Gibbs sweep from each example.

        Parameters
        ----------
        v : array-like or sparse matrix of shape (n_samples, n_features) or (n_features,)

        Returns
        -------
        ndarray of the same shape
            In the data's units. Unscaled Bernoulli states are booleans.
        """
        rbm, preprocessing = self._rbm(), self._record.preprocessing
        if np.ndim(v) == 1:
            row = v.to_frame().T if hasattr(v, "to_frame") else np.reshape(v, (1, -1))
            return self.gibbs(row)[0]
        are_flags = rbm.visible.is_binary and preprocessing.scaling == "none"
        return self._map(
            rbm,
            lambda rbm, v: rbm.gibbs(v, self._noise(rbm))[0],
            self._admitted(v),
            (lambda states: states.astype(bool)) if are_flags else preprocessing.invert,
        )

    def sample(self, n_samples: int = 1, sweeps: int | None = None) -> np.ndarray:
        """Examples that the model makes up.

        Gibbs chains go on from those of training, which lie all over the data. If they end up
        alike or leave the data, a ValueError names the settings that make a generator.

        Parameters
        ----------
        n_samples : int
        sweeps : int, optional
            How long each chain runs: 500 by default. If you give it, you get the chains however
            they end, with a warning in place of the error.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The chains' last visible means, in the data's units.
        """
        samples, problem = sample_from([self], n_samples, sweeps)
        warn_of(problem)
        return samples

    def free_energy(self, X: Any) -> np.ndarray:
        """F(v) for each example. Lower is more probable.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._map(self._rbm(), RBM.free_energy, self._admitted(X, scored=True))

    def score_samples(self, X: Any) -> np.ndarray:
        """Each example's log pseudo-likelihood: the exact value that `BernoulliRBM` estimates.

        Gaussian units give −F(v) instead, which is the log-likelihood up to a constant.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._map(self._rbm(), pseudo_likelihood, self._admitted(X, scored=True))

    def log_likelihood(
        self,
        X: Any,
        return_std: bool = False,
        reverse: bool = False,
        *,
        chains: int = 100,
        temperatures: int = 5000,
    ) -> Any:
        """Each scaled example's log-probability in nats, by annealed importance sampling (AIS).

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        return_std : bool
            Also give the standard error of log Z, which all the values share.
        reverse : bool
            Use reverse AIS, as a check on AIS: believe the lower of the two. Its chains start
            from evenly spaced rows of X, so X should be typical, held-out data.
        chains, temperatures : int
            How many chains estimate log Z, and in how many steps they anneal.

        Returns
        -------
        values : ndarray of shape (n_samples,)
        std : float
            Only with `return_std`. It cannot show a mode that every chain missed.
        """
        if not all(isinstance(flag, bool | np.bool_) for flag in (return_std, reverse)):
            raise UserError(
                "return_std and reverse are True or False. Give chains and temperatures by name."
            )
        rbm, X, seed = self._rbm(), self._admitted(X, scored=True), self._record.recipe.seed
        chains = check_count("chains", chains, 1)
        temperatures = check_count("temperatures", temperatures, 1)
        if reverse:
            rows = np.arange(chains) * X.shape[0] // chains
            starts = rbm.backend.to_device(self._record.preprocessing.apply(X, rows))
            log_z, error = reverse_log_partition(rbm, starts, temperatures, seed)
        else:
            log_z, error = log_partition(rbm, chains, temperatures, seed)
        values = -self._map(rbm, RBM.free_energy, X) - log_z
        return (values, error) if return_std else values
