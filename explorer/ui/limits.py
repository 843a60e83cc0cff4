"""What one visitor may ask of a server that others share."""

from dataclasses import dataclass

from explorer.data.dataset import Limits
from explorer.recipe import Recipe, SettingError, check_size

WORK_PER_WEIGHT = 200  # the largest model may use batches of 100 and one Gibbs step


@dataclass(frozen=True)
class VisitorLimits:
    visitors: int = 60
    upload_mb: int = 100
    weights: int = 4_000_000

    @property
    def data(self) -> Limits:
        return Limits(
            unpacked_bytes=5 * self.upload_mb * 10**6, values=self.upload_mb * 10**6, files=100_000
        )

    def check(self, n_features: int, recipe: Recipe) -> None:
        """Refuse a model whose single step would hold the others up."""
        check_size(n_features, recipe.n_components, self.weights)
        work = n_features * recipe.n_components * recipe.batch_size * (1 + recipe.gibbs_steps)
        if work > WORK_PER_WEIGHT * self.weights:
            raise SettingError(
                "Sorry, one step with those settings would hold up everyone on this server. "
                "Use fewer hidden units, a smaller batch or fewer Gibbs steps."
            )
