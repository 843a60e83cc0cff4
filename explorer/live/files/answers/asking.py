"""From a question's name to its answer."""

import re

from explorer.data.dataset import Dataset
from explorer.errors import UserError
from explorer.live.files.answers.assemblies import assemblies
from explorer.live.files.answers.population import population
from explorer.live.files.answers.reactivation import overview, reactivation
from explorer.live.files.answers.selectivity import selectivity
from explorer.live.frames.pages.recording import Answer
from explorer.recordings.periods import Period
from explorer.recordings.progress import Progress

_ANSWERS = {
    "assemblies": assemblies,
    "overview": overview,
    "selectivity": selectivity,
    "population": population,
}
_FOR_PROGRAMS = re.compile(r" \(\w+=[^()]*--[^()]*\)")  # as in "(transpose=True, or --transpose)"


def answer(
    dataset: Dataset, question: str, periods: tuple[Period, ...], progress: Progress
) -> Answer:
    try:
        if question == "reactivation":
            return reactivation(dataset, periods[0], periods[1], progress)
        return _ANSWERS[question](dataset, progress)
    except UserError as error:
        raise UserError(_FOR_PROGRAMS.sub("", str(error))) from error
