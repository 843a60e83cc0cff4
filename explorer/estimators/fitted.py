"""What a fitted `SparseRBM` can do: encode, decode, sample and score."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils import check_array, gen_batches
from sklearn.utils.validation import check_is_fitted

from explorer.engine import Array
from explorer.engine.devices import select_backend
from explorer.engine.metrics import Activity, refuse_masked
from explorer.engine.noise import Noise
from explorer.engine.rbm import stack
from explorer.engine.rbm.likelihood import log_partition, pseudo_likelihood, reverse_log_partition
from explorer.engine.rbm.model import RBM
from explorer.errors import UserError
from explorer.estimators.base import DEFAULT_SWEEPS, CodeTransformer, check_count, warn_of
from explorer.runs.diagnosis import diagnose_samples, stuck_units
from explorer.runs.record import Point, Record

_CHUNK_ROWS, _CHUNK_VALUES = 4096, 1 << 22
_LEAST_JUDGED = 32  # chains, to tell whether a model's samples vary
_JUDGED_WEIGHTS = 1_000_000  # chains × weights that take no time to speak of


class FittedRBM(CodeTransformer):
    """`SparseRBM` without its settings and training."""

    device: str

    def _adopt(self, record: Record) -> Self:
        self._record = record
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
        self.random_state_ = np.random.RandomState(record.recipe.seed)
        backend = select_backend(self.device)
        self.device_ = f"{backend.name}: {backend.reason}"
        return self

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

    def _map(
        self,
        function: Callable[[RBM, Array], Array],
        X: Any,
        finish: Callable[[np.ndarray], np.ndarray] = lambda result: result,
    ) -> np.ndarray:
        """`function` of the scaled X on the device, then `finish` on the host, chunk by chunk."""
        rbm = self._rbm()
        return self._map_checked(rbm, function, self._validated(X), finish)

    def _map_checked(
        self,
        rbm: RBM,
        function: Callable[[RBM, Array], Array],
        X: Any,
        finish: Callable[[np.ndarray], np.ndarray] = lambda result: result,
    ) -> np.ndarray:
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
        rbm, X = self._rbm(), self._validated(X)
        is_unscaled = self._record.preprocessing.scaling == "none"
        if hasattr(X, "toarray") and is_unscaled and rbm.backend.xp is np:
            return rbm.hidden_mean(X.astype(np.float32))  # SciPy's product skips the zeros
        return self._map_checked(rbm, RBM.hidden_mean, X)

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
        return self._map_checked(
            rbm,
            lambda rbm, v: rbm.gibbs(v, self._noise(rbm))[0],
            self._validated(v),
            (lambda states: states.astype(bool)) if are_flags else preprocessing.invert,
        )

    def sample(self, n_samples: int = 1, sweeps: int = DEFAULT_SWEEPS) -> np.ndarray:
        """Examples that the model makes up.

        Gibbs chains go on from those of training, which lie all over the data. If they end up
        alike, or most units are silent, a warning says which settings to change.

        Parameters
        ----------
        n_samples : int
        sweeps : int
            How long each chain runs.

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
        return self._map(RBM.free_energy, X)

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
        return self._map(pseudo_likelihood, X)

    def log_likelihood(
        self,
        X: Any,
        chains: int = 100,
        temperatures: int = 5000,
        *,
        return_std: bool = False,
        reverse: bool = False,
    ) -> Any:
        """Each scaled example's log-probability in nats, by annealed importance sampling (AIS).

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        chains, temperatures : int
            How many chains estimate log Z, and in how many steps they anneal.
        return_std : bool
            Also give the standard error of log Z, which all the values share.
        reverse : bool
            Use reverse AIS, as a check on AIS: believe the lower of the two. Its chains start
            from evenly spaced rows of X, so X should be typical, held-out data.

        Returns
        -------
        values : ndarray of shape (n_samples,)
        std : float
            Only with `return_std`. It cannot show a mode that every chain missed.
        """
        rbm, X, seed = self._rbm(), self._validated(X), self._record.recipe.seed
        chains = check_count("chains", chains, 1)
        temperatures = check_count("temperatures", temperatures, 1)
        if reverse:
            rows = np.arange(chains) * X.shape[0] // chains
            starts = rbm.backend.to_device(self._record.preprocessing.apply(X, rows))
            log_z, error = reverse_log_partition(rbm, starts, temperatures, seed)
        else:
            log_z, error = log_partition(rbm, chains, temperatures, seed)
        values = -self._map_checked(rbm, RBM.free_energy, X) - log_z
        return (values, error) if return_std else values


def sample_from(
    layers: Sequence[FittedRBM], count: int, sweeps: int
) -> tuple[np.ndarray, str | None]:
    """Samples of a stack of layers, and what is wrong with them, if anything."""
    count, sweeps = check_count("n_samples", count), check_count("sweeps", sweeps)
    rbms, top = [layer._rbm() for layer in layers], layers[-1]
    backend, recipe = rbms[0].backend, top._record.recipe
    chains = top.h_samples_ if len(top.h_samples_) else np.zeros((1, rbms[-1].shape[1]))
    # Small models can afford more, which rare events such as a burst of spikes need to be seen.
    judged = np.clip(_JUDGED_WEIGHTS // max(rbm.weights.size for rbm in rbms), _LEAST_JUDGED, 500)
    order = np.resize(top.random_state_.permutation(len(chains)), max(count, int(judged)))
    start = backend.to_device(chains[order])
    means = backend.to_host(stack.sample(rbms, start, sweeps, top._noise(rbms[-1])))
    problem = stuck_units(Activity(chains), recipe) if len(chains) >= _LEAST_JUDGED else None
    problem = problem or diagnose_samples(means, rbms[0], recipe)
    return layers[0]._record.preprocessing.invert(means[:count]), problem
