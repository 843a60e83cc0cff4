"""`fit`, `partial_fit` and `advance`, for an estimator of any family."""

import warnings
from dataclasses import asdict
from numbers import Integral
from typing import Any, Self

from sklearn.utils import check_random_state
from tqdm.auto import tqdm

from explorer.data.preprocessing import DataFacts
from explorer.engine.devices import select_backend
from explorer.engine.rbm.regularisers import TargetFunction
from explorer.estimators.base import DEFAULT, check_count, warn_of
from explorer.estimators.recorded import Recorded
from explorer.runs.defaults import (
    carried_on,
    is_auto,
    length_in_steps,
    recipe_for,
    with_batch_for_mu,
)
from explorer.runs.diagnosis import ENOUGH_UPDATES, PoorModelWarning, misfit_of
from explorer.runs.families import FAMILIES
from explorer.runs.recipe import BaseRecipe, SettingError, check_size
from explorer.runs.run import CURVE_EXAMPLES, Run
from explorer.runs.training_data import TrainingData

_LEAST_ROWS_TO_SCALE = 10


def parameters_for(recipe: BaseRecipe) -> dict[str, Any]:
    """Return a recipe's settings as an estimator's keyword arguments."""
    parameters = asdict(recipe)
    parameters["random_state"] = parameters.pop("seed")
    return parameters


class Trainable(Recorded):
    batch_size: int | None
    n_iter: int | None
    scaling: str
    random_state: Any
    schedule_steps: int | None
    targets: TargetFunction | None = None
    verbose: int

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train new weights for `n_iter` epochs, or for the default length.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : ignored
        """
        warn_of(self._fit(X))
        return self

    def _fit(self, X: Any) -> str | None:
        """Train new weights on X, and return a message if the model is poor, or else None."""
        with self._undone_if_refused():
            run = self._run_on(X, carry_on=False)
            self._train(run, self._length(run.data, run.recipe))
        return _diagnosis(run) if run.steps else None

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Go on from the present weights for one epoch of X.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : ignored
        """
        with self._undone_if_refused():
            run = self._run_on(X, carry_on=True)
            self._check_chunk(run)
            run.begin_chunk()
            self._train(run, run.batches.per_epoch)
        warn_of(_interim_diagnosis(run))
        return self

    def advance(self, X: Any, steps: int) -> Self:
        """Go on from the present weights for `steps` updates, with the present parameters.

        On the same X, advancing by m and then n steps equals advancing by m + n.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        steps : int
        """
        with self._undone_if_refused():
            steps = check_count("steps", steps)
            run = self._run_on(X, carry_on=True)
            self._train(run, steps)
        warn_of(_interim_diagnosis(run))
        return self

    def _run_on(self, X: Any, carry_on: bool) -> Run:
        """Return a run on X, which resumes any fitted model if `carry_on` is set."""
        record = self._current_record() if carry_on and hasattr(self, "_record") else None
        before = record.recipe if record else None
        backend = select_backend(self.device)
        X = self._to_train_on(X, reset=record is None)
        facts = None if record else DataFacts.of(X)
        recipe = self._recipe(facts, before)
        check_size(self.n_features_in_, recipe.n_components)
        data = TrainingData.of(X, recipe, backend, record.preprocessing if record else None, facts)
        if misfit := misfit_of(backend.to_host(data.held), recipe):
            warnings.warn(misfit, PoorModelWarning, stacklevel=3 if carry_on else 4)
        if self.schedule_steps is None and recipe.schedule != (before or DEFAULT).schedule:
            recipe = recipe.replace(schedule_steps=max(1, self._length(data, recipe)))
        if record is None:
            return Run(recipe, data, self.targets)
        run = Run.resumed(record, data, self.targets)
        run.steer(recipe)
        return run

    def _recipe(self, facts: DataFacts | None, before: BaseRecipe | None) -> BaseRecipe:
        """Return the estimator's arguments as a recipe, with the automatic values resolved.

        `before` is the recipe of the run that is being carried on, or None for a new run.
        """
        settings = {
            name: getattr(self, name) for name in FAMILIES[self._family].settings if name != "seed"
        }
        if before is None:
            recipe: BaseRecipe = recipe_for(facts, self._family, **settings, seed=self._new_seed())
        else:
            recipe = carried_on(before, **settings)
        if self.batch_size is None and self.targets is None:
            return with_batch_for_mu(recipe)
        return recipe

    def _length(self, data: TrainingData, recipe: BaseRecipe) -> int:
        epochs = None if self.n_iter is None else check_count("n_iter", self.n_iter)
        return length_in_steps(epochs, data.train.shape[0], recipe.batch_size)

    def _check_chunk(self, run: Run) -> None:
        """Raise a SettingError if `partial_fit` would have to guess the schedule or the scaling.

        One chunk cannot tell how long training will last, and a few rows cannot fix a scaling.
        """
        falling, rows = run.trainer.rule.falls_over, run.data.train.shape[0]
        is_falling_anew = falling is not None and falling.start == run.steps
        if is_falling_anew and self.schedule_steps is None and self.n_iter is None:
            raise SettingError(
                "partial_fit cannot know when training will end, so schedule='linear' needs "
                "schedule_steps: the number of updates in all. Or use schedule='constant'."
            )
        is_guessed = is_auto(self.scaling) and run.recipe.scaling != "none"
        if is_guessed and not hasattr(self, "_record") and rows < _LEAST_ROWS_TO_SCALE:
            raise SettingError(
                f"The first chunk fixes the scaling, which takes {_LEAST_ROWS_TO_SCALE} or more "
                f"rows, not {rows}. Start with a larger chunk that is typical of the data."
            )

    def _new_seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _train(self, run: Run, steps: int) -> None:
        """Make `steps` updates, and keep the last good weights even if training is cut short.

        Raise a SettingError first if the steps would outlast a schedule of automatic length.
        """
        falling = run.trainer.rule.falls_over
        if falling and steps and self.schedule_steps is None and run.steps + steps > falling.stop:
            raise SettingError(
                f"The learning rate falls to 0 at step {falling.stop:,}, so the steps up to "
                f"{run.steps + steps:,} would teach nothing. Set schedule_steps to the number of "
                "updates in all, or use schedule='constant'."
            )
        try:
            if self.verbose:
                with tqdm(total=run.steps + steps, initial=run.steps, unit="step") as bar:
                    run.step(steps, lambda: bar.update(run.steps - bar.n))
            else:
                run.step(steps)
        finally:  # after divergence or Ctrl-C, the model keeps its last good weights
            self._adopt(run.record())


def _diagnosis(run: Run) -> str | None:
    """Return the run's diagnosis, or None if it would repeat the warning given before training."""
    return (
        None if misfit_of(run.data.backend.to_host(run.data.held), run.recipe) else run.diagnosis()
    )


def _interim_diagnosis(run: Run) -> str | None:
    """Return the diagnosis of a run that is being trained in pieces, or None.

    The model is not judged early, nor on a handful of examples. Until it can be judged, only steps
    made at a learning rate of 0 are reported.
    """
    if run.steps < ENOUGH_UPDATES or len(run.data.held) < CURVE_EXAMPLES:
        return run.idle_steps_notice()
    return _diagnosis(run)
