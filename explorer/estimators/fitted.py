"""What a fitted RBM can do besides encode: its scores, and samples that are checked for sense."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from explorer.data.preprocessing import DataFacts
from explorer.engine.devices import select_backend
from explorer.engine.metrics import Activity
from explorer.engine.noise import Noise
from explorer.engine.rbm import stack
from explorer.engine.rbm.likelihood import log_partition, pseudo_likelihood, reverse_log_partition
from explorer.engine.rbm.model import RBM
from explorer.errors import UserError
from explorer.estimators.base import check_count, warn_of
from explorer.estimators.training import Trainable
from explorer.runs.diagnosis import stuck_units
from explorer.runs.families.rbm import Recipe
from explorer.runs.record import Record
from explorer.runs.unit_range import check_suits

DEFAULT_SWEEPS = 500
_LEAST_JUDGED, _MOST_JUDGED = 64, 500  # chains, to tell whether a model's samples are good
_JUDGED_WEIGHTS = 4_000_000  # chains × weights that take no time to speak of
# The least variance of varied samples: as a share of their squared distance from the data's mean,
# and of the visible units' own noise.
_LEAST_VARIETY, _LEAST_SIGNAL = 0.4, 0.01
_DIGITS_VARIANCE = 64  # over all pixels. Half of the usual rate suits the digits.
_MOST_DRIFT = 1.5  # the factor by which samples may be denser, sparser or wider than the data


class FittedRBM(Trainable):
    """`SparseRBM` without its settings and training."""

    _from_record = (*Trainable._from_record, "h_samples_")

    def _expose(self, record: Record) -> None:
        super()._expose(record)
        self.visible_ = cast(Recipe, record.recipe).visible
        no_chains = np.zeros((0, record.shape[1]), np.float32)
        self.h_samples_ = record.state.memory.get("chain", no_chains)

    def _views(self, model: RBM) -> dict[str, np.ndarray]:
        return {
            "components_": model.filters,
            "intercept_hidden_": model.hidden_bias,
            "intercept_visible_": model.visible_bias,
        }

    def _rbm(self) -> RBM:
        return self._current_record().rbm(select_backend(self.device))

    def _noise(self, rbm: RBM) -> Noise:
        return Noise(rbm.backend.kernels, int(self.random_state_.randint(2**31 - 1)), "sampling")

    def _scorable(self, X: Any) -> Any:
        """Return X checked and clipped for scoring, or refuse values the units cannot model.

        A probability needs values that the visible units model.
        """
        X, record = self._checked_and_clipped(X), self._record
        # Formats 1 and 2 let Bernoulli units learn other values, which reach them unclipped.
        if record.preprocessing.unchecked_up_to or record.recipe.scaling != "none":
            check_suits(record.recipe, DataFacts.of(X))
        return X

    def transform(self, X: Any) -> np.ndarray:
        """Return the code Pr(h = 1 | v). Regularisers act only in training.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        rbm, X = self._rbm(), self._checked_and_clipped(X)
        preprocessing = self._record.preprocessing
        if hasattr(X, "toarray") and preprocessing.keeps_zeros and rbm.backend.xp is np:
            return rbm.hidden_mean(preprocessing.apply_sparse(X))  # SciPy's product skips zeros
        return self._map(rbm, RBM.hidden_mean, X)

    def gibbs(self, v: Any) -> np.ndarray:
        """Return the visible states after one Gibbs sweep from each example.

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
            self._checked_and_clipped(v),
            (lambda states: states.astype(bool)) if are_flags else preprocessing.invert,
        )

    def sample(self, n_samples: int = 1, sweeps: int | None = None) -> np.ndarray:
        """Return examples that the model makes up.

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
        """Return the free energy F(v) of each example. Lower is more probable.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._map(self._rbm(), RBM.free_energy, self._scorable(X))

    def score_samples(self, X: Any) -> np.ndarray:
        """Return how typical each example is, in nats. Examples far from the data score lower.

        Bernoulli units give the log pseudo-likelihood: for binary examples, the exact value that
        `BernoulliRBM` estimates. Gaussian units give −F(v), which is the log-likelihood up to a
        constant. A bias or a penalty moves that likelihood's peaks far from the data, so a model
        that was trained with one gives −½‖v − v̂‖² instead, where v̂ is the reconstruction.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        rbm, record = self._rbm(), self._record
        if not rbm.visible.is_binary:
            used = record.steering.values_of
            if used("phi") != {0} or used("penalty") != {"none"}:
                return -0.5 * rbm.shape[0] * self.reconstruction_error(X)
            return -self.free_energy(X)
        scores = self._map(rbm, pseudo_likelihood, self._scorable(X))
        # Clipping would make a row beyond the fitted range as typical as one at its edge.
        beyond = [np.square(row - kept).sum(axis=1) for row, kept in self._scaled_chunks(X)]
        return scores - np.concatenate(beyond)

    def log_likelihood(
        self,
        X: Any,
        return_std: bool = False,
        reverse: bool = False,
        *,
        chains: int = 100,
        temperatures: int = 5000,
    ) -> Any:
        """Return each scaled example's log-probability in nats, by annealed importance sampling.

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
        rbm, X, seed = self._rbm(), self._scorable(X), self._record.recipe.seed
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


def sample_from(
    layers: Sequence[FittedRBM], count: int, sweeps: int | None
) -> tuple[np.ndarray, str | None]:
    """Return samples from a stack of RBMs, and a message on what is wrong with them, or None.

    Unless `sweeps` is given, poor samples raise a UserError instead.
    """
    count = check_count("n_samples", count)
    length = DEFAULT_SWEEPS if sweeps is None else check_count("sweeps", sweeps)
    rbms, top = [layer._rbm() for layer in layers], layers[-1]
    recipes = [cast(Recipe, layer._record.recipe) for layer in layers]
    backend, recipe = rbms[0].backend, recipes[-1]
    chains = top.h_samples_ if len(top.h_samples_) else np.zeros((1, rbms[-1].shape[1]))
    # Small models can afford more, which rare events such as a burst of spikes need to be seen.
    affordable = _JUDGED_WEIGHTS // max(rbm.weights.size for rbm in rbms)
    judged = min(max(affordable, _LEAST_JUDGED), _MOST_JUDGED)
    order = np.resize(top.random_state_.permutation(len(chains)), max(count, judged))
    start = backend.to_device(chains[order])
    means = backend.to_host(stack.sample(rbms, start, length, top._noise(rbms[-1])))

    fault = _collapse(means, rbms[0]) or _drift(
        means, backend.to_host(stack.decode(rbms, start)), rbms[0]
    )
    problem = None
    if fault:
        # Silent units explain a fault. Alone they are none: a batch of chains is too few to tell.
        is_dead = recipe.lam and len(chains) >= _LEAST_JUDGED
        problem = stuck_units(Activity(chains), recipe) if is_dead else None
        problem = problem or f"{fault}. {_remedy(recipes, rbms)}"
    if problem and sweeps is None:
        raise UserError(f"{problem} To see the chains as they are, give sweeps.")
    return layers[0]._record.preprocessing.invert(means[:count]), problem


def _collapse(samples: np.ndarray, rbm: RBM) -> str | None:
    """Return a message if the samples are all much alike, or else None."""
    spread = samples.var(axis=0).sum()
    distance = np.square(samples - rbm.data_mean).mean(axis=0).sum()
    noise = rbm.visible.variance(samples).mean(axis=0).sum()
    is_varied = spread >= max(_LEAST_VARIETY * distance, _LEAST_SIGNAL * noise)
    return None if is_varied else "The samples are all much alike"


def _drift(samples: np.ndarray, starts: np.ndarray, rbm: RBM) -> str | None:
    """Return a message on how the samples have left the data, or None if they have not.

    `starts` are the chains' first visible means.
    """
    if not rbm.visible.is_binary:
        now, then = (np.square(each - rbm.data_mean).mean() + 1 for each in (samples, starts))
        if (width := np.sqrt(now / then)) > _MOST_DRIFT:
            return f"The samples lie {width:.2g} times as far from the mean as the data does"
        return None
    levels, usual = samples.mean(axis=1), max(float(rbm.data_mean.mean()), 1e-3)
    level, doubt = levels.mean(), 2 * levels.std() / np.sqrt(len(levels))
    is_dense = max(level - doubt, level / _MOST_DRIFT) > _MOST_DRIFT * usual
    if is_dense or level + doubt < usual / _MOST_DRIFT:
        return f"The samples have {level / usual:.2g} times the data's mean activity"
    return None


def _generator_rate(rbm: RBM) -> float:
    """Return a learning rate that suits persistent chains in this RBM.

    Data with little variance, such as spikes, needs a higher rate.
    """
    gentle = rbm.visible.learning_rate / 2
    if not rbm.visible.is_binary:
        return gentle
    variance = max(float(rbm.visible.variance(rbm.data_mean).sum()), 1)
    return max(gentle, float(f"{gentle * np.sqrt(_DIGITS_VARIANCE / variance):.1g}"))


def _remedy(recipes: list[Recipe], rbms: list[RBM]) -> str:
    """Return advice that names the settings to change, in any layer, to make a good generator."""
    changes: dict[str, object] = {}
    rate = min(map(_generator_rate, rbms))
    for recipe in recipes:
        wanted = {"phi": 0, "lam": 0, "penalty": "none", "schedule": "linear", "centred": True}
        wanted |= {} if recipe.temperatures > 1 else {"persistent": True}
        changes |= {name: value for name, value in wanted.items() if getattr(recipe, name) != value}
        if not rate / 2 < recipe.learning_rate <= rate:
            changes["learning_rate"] = rate
        if recipe.momentum > 0.5:
            changes["momentum"] = 0.5
    if not changes:
        return (
            "Train this model for longer (n_iter) or with more temperatures, and check that the "
            "features are related."
        )
    listed = ", ".join(f"{name}={value!r}" for name, value in changes.items())
    return f"To make a generator, fit this model again with {listed}."
