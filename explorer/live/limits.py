"""What visitors may ask of a server that they share."""

from dataclasses import dataclass

from explorer.data.dataset import Limits
from explorer.runs.defaults import AnyRecipe
from explorer.runs.families import family_of
from explorer.runs.recipe import MAX_WEIGHTS, BaseRecipe, SettingError, check_size

WORK_PER_WEIGHT = 200  # the largest model may use batches of 100 and one Gibbs step
SWEEP_COST, UNIT_COST = 400_000, 15  # in multiplications: of any sweep, and of sampling one unit
FEWEST_UNITS = 16  # data so wide that even this many units pass the limit is not worth reading


@dataclass(frozen=True)
class VisitorLimits:
    """A host's limits on visitors, uploads, model size, memory and time."""

    visitors: int = 120
    upload_mb: int = 100
    weights: int = 4_000_000
    memory_mb: int = 2000  # for all visitors' keyframes and uploads together
    idle_seconds: int = 600  # how long a workspace outlives its page
    read_seconds: int = 60
    is_shared: bool = True  # false in a notebook, where a slow step holds up nobody else

    @property
    def data(self) -> Limits:
        """The limits that a reader applies to one upload."""
        return Limits(
            unpacked_bytes=5 * self.upload_mb * 10**6,
            values=self.upload_mb * 10**6,
            files=100_000,
            features=max(self.weights // FEWEST_UNITS, 1),
        )

    @property
    def read_bytes(self) -> int:
        """The bytes of memory that reading or scaling one upload may take, Python's included."""
        return (500 + 15 * self.upload_mb) * 10**6

    def weights_for(self, recipe: BaseRecipe) -> int:
        """Return the limit on features × units for the recipe's family of models.

        The limit is lower for a family that keeps more numbers for each weight.
        """
        side = 1000
        return self.weights // round(sum(family_of(recipe).sizes((side, side))) / (2 * side**2))

    def check(self, n_features: int, recipe: BaseRecipe) -> None:
        """Raise a SettingError if the model is too large, or one step would hold others up."""
        check_size(n_features, recipe.n_components, self.weights_for(recipe))
        units = recipe.n_components
        example = max(n_features * units, UNIT_COST * (n_features + units))
        work = family_of(recipe).passes(recipe) * max(recipe.batch_size * example, SWEEP_COST)
        if self.is_shared and work > WORK_PER_WEIGHT * max(self.weights, 100_000):
            raise SettingError(
                "Sorry, one step with those settings would hold up everyone on this server. "
                "Use fewer hidden units, a smaller batch or fewer Gibbs steps or temperatures."
            )

    def fitted(self, n_features: int, recipe: AnyRecipe) -> AnyRecipe:
        """Return a page's usual `recipe`, with fewer hidden units if the limit requires that."""
        return recipe.replace(
            n_components=min(recipe.n_components, max(self.weights_for(recipe) // n_features, 2))
        )


ALONE = VisitorLimits(weights=MAX_WEIGHTS, memory_mb=500, is_shared=False)
