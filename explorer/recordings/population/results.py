"""What `fit_population` gives."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.estimators.rbm import SparseRBM

MODELS = ("independent", "pairwise", "rbm")
CLEAR = 2  # standard errors, from which one model beats another


@dataclass(frozen=True, eq=False, repr=False)
class PopulationFit:
    """Three models of which units fire in a bin, scored on bins that none has seen.

    Attributes
    ----------
    model : SparseRBM
        It takes binary bins, `counts > 0`.
    held_out : boolean array of shape (bins,)
        The bins that were scored. They had no part in training or in choosing settings.
    log_likelihood : dict
        The mean nats of a held-out bin, for "independent", "pairwise" and "rbm".
    standard_error : dict
        That of the RBM's lead over "independent" and over "pairwise", across blocks of time.
    active_units, rates, correlations : DataFrame
        With a column for the held-out "data" and for each model: the probability that K units
        fire in a bin, each unit's probability of firing, and each pair's correlation.
    """

    model: SparseRBM
    held_out: np.ndarray
    log_likelihood: dict[str, float]
    standard_error: dict[str, float]
    active_units: pd.DataFrame
    rates: pd.DataFrame
    correlations: pd.DataFrame

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} {value:.3f}" for name, value in self.log_likelihood.items())
        return f"<Held-out nats a bin: {scores}. {self.verdict}>"

    @property
    def verdict(self) -> str:
        """A sentence on whether the RBM beats each rival, loses to it or cannot be told from it."""
        independent, pairwise, rbm = (self.log_likelihood[name] for name in MODELS)
        said = (
            f"The RBM {self._against('independent', 'independent units')}, and "
            f"{self._against('pairwise', 'the pairwise model')}."
        )
        if min(rbm, pairwise) - independent > CLEAR * self.standard_error["independent"]:
            share = (rbm - independent) / (pairwise - independent)
            said += f" It makes {share:.0%} of that model's gain over independence."
        return said

    def _against(self, rival: str, name: str) -> str:
        lead = self.log_likelihood["rbm"] - self.log_likelihood[rival]
        error = self.standard_error[rival]
        outcome = "beats" if lead > 0 else "loses to"
        if abs(lead) <= CLEAR * error:
            outcome = "cannot be told from"
        return f"{outcome} {name} ({lead:+.3f} ± {error:.3f} nats a bin)"

    @property
    def table(self) -> pd.DataFrame:
        """All the numbers in one table, whose first column says what each row measures."""
        parts = {
            "log_likelihood": pd.DataFrame([self.log_likelihood]),
            "active_units": self.active_units.reset_index(),
            "rate": self.rates.reset_index(),
            "correlation": self.correlations.reset_index(),
        }
        table = pd.concat([part.assign(measure=name) for name, part in parts.items()])
        return table[["measure", "k", "unit", "other_unit", "data", *MODELS]].reset_index(drop=True)
