"""A run: a recipe at work on data."""

import math
from collections.abc import Callable
from itertools import chain
from typing import Self, cast

import numpy as np

from explorer.engine import Array
from explorer.engine.batches import Batches
from explorer.engine.metrics import Activity, squared_error, unexplained_variance
from explorer.engine.model import Model, activity_of
from explorer.engine.rbm.model import RBM
from explorer.engine.rbm.regularisers import TargetFunction
from explorer.engine.trainer import CHECK_EVERY, State
from explorer.runs.diagnosis import diagnose, stuck_units
from explorer.runs.families import family_of
from explorer.runs.fingerprint import Origin
from explorer.runs.recipe import BaseRecipe, SettingError, check_size
from explorer.runs.record import Point, Record, Steering
from explorer.runs.training_data import TrainingData

CURVE_EXAMPLES = 100  # held-out examples behind each point of a learning curve
_CHANCES_TO_WAKE = 20  # a unit is judged on examples among which it should answer this many


def _converted(state: State, convert: Callable[[Array], Array]) -> State:
    """Return a trainer's state with `convert` applied to each of its arrays."""
    memory = {name: convert(array) for name, array in state.memory.items()}
    return State(state.steps, convert(state.parameters), convert(state.velocity), memory)


class Run:
    """A model in training, with its data, its history of settings and its learning curves."""

    def __init__(
        self,
        recipe: BaseRecipe,
        data: TrainingData,
        targets: TargetFunction | None = None,
        model: Model | None = None,
    ) -> None:
        check_size(data.train.shape[1], recipe.n_components)
        self.data = data
        self._earlier = Origin()  # of the data that it trained on before
        self.history: list[Point] = []
        self._targets = targets and (lambda h, rows: targets(h, data.given_rows(rows)))
        family = self.family = family_of(recipe)
        model = model or family.untrained(recipe, data.backend, data.mean)
        self.trainer = family.trainer(model, family.rule(recipe, None, 0), recipe.seed)
        self._use(Steering(recipe))

    @classmethod
    def resumed(
        cls, record: Record, data: TrainingData, targets: TargetFunction | None = None
    ) -> Self:
        """Return a run that continues from where `record` stopped.

        `data` must have been made with the record's preprocessing. Raise a SettingError if the
        model was trained with its own targets function and `targets` is missing.
        """
        if record.has_own_targets and targets is None:
            raise SettingError(
                "This model was trained with its own targets function, which a file cannot hold. "
                "Pass it again, with set_params(targets=...)."
            )
        own_copy = data.backend.to_device(record.state.parameters).copy()
        model = family_of(record.recipe).model(
            record.recipe, data.backend, own_copy, record.data_mean
        )
        run = cls(record.steering.first, data, targets, model)
        run.trainer.restore(_converted(record.state, data.backend.to_device))
        run.history = list(record.history)
        run._earlier = record.origin
        run._use(record.steering)
        return run

    @property
    def model(self) -> Model:
        return cast(Model, self.trainer.model)

    @property
    def rbm(self) -> RBM:
        """The model typed as an RBM, for callers that need an RBM's own methods."""
        return cast(RBM, self.model)

    @property
    def steps(self) -> int:
        """The number of updates made so far."""
        return self.trainer.steps

    @property
    def recipe(self) -> BaseRecipe:
        """The recipe now in force."""
        return self.steering.last

    def record(self) -> Record:
        """Return a copy, in host arrays, of everything needed to save or resume the run."""
        trainer, origin = self.trainer, self.data.origin()
        in_use = State(trainer.steps, self.model.parameters, trainer.velocity, trainer.memory)
        state = _converted(in_use, self.data.backend.to_host)  # which copies
        return Record(
            self.steering,
            tuple(self.history),
            self.data.preprocessing,
            state,
            self.model.data_mean,
            bool(self._targets),
            self._earlier.followed_by(origin),
        )

    def steer(self, recipe: BaseRecipe) -> None:
        """Switch to `recipe`, keeping the present weights, and note the change for replay."""
        self._use(self.steering.steered(self.steps, recipe))

    def _use(self, steering: Steering) -> None:
        """Adopt `steering`, and rebuild the learning rule and batches from its latest recipe."""
        self.steering, recipe = steering, steering.last
        self.trainer.use(self.family.rule(recipe, self._targets, steering.schedule_start))
        backend, train = self.data.backend, self.data.train
        kept_back = self.trainer.rows_to_keep_back(train.shape[0])
        self.batches = Batches(backend, train, recipe.batch_size, recipe.seed, kept_back)

    def begin_chunk(self) -> None:
        """Treat the run's data as the next chunk of a larger data set.

        An epoch starts at the present step, and the chunk's mean is blended into the model's mean
        of the data. Neither is noted for replay, which needs the same data throughout.
        """
        model, per_epoch = self.model, self.batches.per_epoch
        self.batches.begin_epoch(self.steps)
        share = per_epoch / (self.steps + per_epoch)
        mean = model.data_mean + share * (self.data.mean.astype("float32") - model.data_mean)
        self.trainer.model = self.family.model(self.recipe, model.backend, model.parameters, mean)

    def step(self, count: int = 1, between: Callable[[], object] = lambda: None) -> None:
        """Make `count` updates and extend the learning curves.

        `between` is called after every few updates.
        """
        goal = self.steps + count
        try:
            while self.steps < goal:
                self.trainer.step(
                    self.batches, min(goal - self.steps, CHECK_EVERY - self.steps % CHECK_EVERY)
                )
                self._extend_history()
                between()
        except (ArithmeticError, KeyboardInterrupt):
            # The trainer may have gone back some steps. Later changes now date from here.
            self.steer(self.recipe)
            self._extend_history()
            raise

    def _extend_history(self) -> None:
        """Add a point to the learning curves, if one is due at the present step."""
        last = self.history[-1].step if self.history else 0
        if self.steps % CHECK_EVERY == 0 and self.steps > last:
            self.history.append(self.measure())

    def measure(self) -> Point:
        """Return a point of the learning curves, from the present weights and held-out examples."""
        model, v = self.model, self.data.held[:CURVE_EXAMPLES]
        h = model.encode(v, product := model.backend.kernels.matmul_without_blas)
        summary, error = activity_of(model, h).summary(), squared_error(v, model.decode(h, product))
        return Point(self.steps, error, *(summary[name] for name in Point._fields[2:]))

    def diagnosis(self) -> str | None:
        """Return what is wrong with the model or its settings and what to change, or None."""
        held, recipe = self.data.backend.to_host(self.data.held), self.recipe
        problem = self.idle_steps_notice() or diagnose(
            self._extremes(), recipe, self.steps, held, self._unexplained()
        )
        if problem or self._targets:
            return problem
        return self.family.unattainable_mu(recipe, self.batches.size, self.data.train.shape[0])

    def dead_units(self) -> str | None:
        """Return advice if most units are silent or always on, and otherwise None.

        A model that is judged by its reconstructions gets no advice while they are good.
        """
        return stuck_units(self._extremes(), self.recipe, self._unexplained())

    def _unexplained(self) -> float | None:
        """Return the held-out variance's unexplained share, if the family is judged by it."""
        if not self.family.learns_to_reconstruct:
            return None
        held = self.data.held
        return unexplained_variance(held, self.model.decode(self.model.encode(held)))

    def _extremes(self) -> Activity:
        """Return each hidden unit's weakest and strongest response, as the rows of an `Activity`.

        The held-out examples are often too few to wake a selective unit, so training ones follow.
        """
        backend, model, recipe = self.data.backend, self.model, self.recipe
        batches = Batches(backend, self.data.train, CURVE_EXAMPLES, recipe.seed)
        share = self.family.target_activity(recipe) or 1 / model.shape[1]
        count = min(batches.per_epoch, math.ceil(_CHANCES_TO_WAKE / share / batches.size))
        extremes = np.zeros((0, model.shape[1]), np.float32)
        for v in chain([self.data.held], (batches.at(step)[0] for step in range(count))):
            h = np.concatenate([extremes, backend.to_host(model.on(model.encode(v)))])
            extremes = h if len(h) == 1 else np.stack([h.min(axis=0), h.max(axis=0)])
        return Activity(extremes)

    def idle_steps_notice(self) -> str | None:
        """Return advice if steps were made after the learning rate fell to 0, or else None."""
        falling = self.trainer.rule.falls_over
        if falling is None or self.steps <= falling.stop:
            return None
        return (
            f"The learning rate fell to 0 at step {falling.stop:,}, so later steps taught nothing. "
            f"Raise schedule_steps (now {len(falling):,}), or set schedule='constant'."
        )
