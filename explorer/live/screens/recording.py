"""The Recording page: a spike recording's assemblies, and the three questions that follow."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from typing import Annotated, Any, ClassVar

from explorer.data.preprocessing import DataFacts
from explorer.errors import UserError
from explorer.live.frames import parts
from explorer.live.frames.answer import RECORDING_PLOTS, Answer
from explorer.live.frames.parts import Frame
from explorer.live.frames.wording import for_page
from explorer.live.history.services import Services
from explorer.live.host import Host, Lane
from explorer.live.links import Link
from explorer.live.plain import Count
from explorer.live.protocol import Handlers, one_of, whole_number
from explorer.live.references import DatasetRef, short_hash
from explorer.live.screens.components.uploads import Uploads
from explorer.live.screens.screen import Screen
from explorer.live.store import Key
from explorer.pictures.picture import Picture
from explorer.pictures.recordings.timeline import COLUMNS, TIMELINES, Rasters, Timeline
from explorer.recordings.periods import Period

BUILT_IN = {
    id: DatasetRef(id, id, 80, DataFacts(0.0, 10.0), has_truth=True)
    for id in ("session", "assemblies")
}
QUESTIONS = {  # and what is said while each is worked out
    "assemblies": "Looking for assemblies…",
    "reactivation": "Finding assemblies in one period, and testing them in the other…",
    "selectivity": "Measuring each unit against chance…",
    "population": "Fitting three models. This takes a minute or two…",
}
OVERVIEW = "overview"  # the spikes alone, which are quick to draw
PERIODS = ("find", "test", "before")  # the last is a rest before the task, if there is one
BYTES_A_BIN = 100  # in an answer, besides its rasters
LOOK_EVERY = 0.25  # seconds


@dataclass(frozen=True)
class AnswerRequest:
    """A request to the shared cache for the answer to one question about a recording."""

    data: DatasetRef
    question: str
    periods: tuple[Period, ...] = ()
    lane: ClassVar[Lane] = Lane.ANALYSING

    @property
    def detail(self) -> str:
        """The text that tells this request from others on the same data: question and periods."""
        return self.question + (short_hash(self.periods) if self.periods else "")

    @property
    def what(self) -> str:
        """The name of the task, as messages give it."""
        return f"Analysing {self.data.name}"

    @property
    def progress(self) -> Key:
        """The key under which the analysis writes its progress to the store."""
        return Key(self.data.id, f"progress{self.detail}")

    def make(self, owner: str, host: Host) -> tuple[Answer, int]:
        """Analyse the recording, and return the answer with its rough size in bytes."""
        dataset = self.data.load(host, owner)
        host.store.remove(owner, self.data.id, self.question)  # an upload keeps one set of periods
        report = partial(host.store.write, self.progress)
        answer = host.files.analyse(dataset, self.question, self.periods, report)
        return answer, dataset.examples.size * 2 + len(dataset.examples) * BYTES_A_BIN

    def opened_on(self, made: Answer, host: Host) -> Answer:
        """Return the answer unchanged, since it needs no preparing for a host."""
        return made


@dataclass(frozen=True)
class Choices:
    """What the visitor has chosen on the Recording page: data, question, window and periods."""

    data: DatasetRef = BUILT_IN["session"]
    question: Annotated[str, QUESTIONS] = "assemblies"
    zoom: Count = 0
    first_bin: Count = 0  # it counts the bins that a gap would hold, too
    find: str = ""  # as in "0 to 300", or empty for the usual period
    test: str = ""
    before: str = ""
    marking: Annotated[str, PERIODS] = PERIODS[0]  # the one that a drag sets
    is_tested: bool = True  # new periods wait for the button, since both may be about to change


def _file_name(data: DatasetRef) -> str:
    """Return the name of the data's spikes, without a copy's number or a second table's name."""
    return re.sub(r" \+ .*| \(\d+\)$", "", data.name)


class RecordingScreen(Screen[Choices]):
    """The screen that analyses a spike recording, and shows the answer to the chosen question."""

    name = "recording"
    hideable = ("data",)
    enlargeable = tuple(RECORDING_PLOTS)
    drawers = ("Your data", "Share", "Export")
    dragged = ("seek",)
    choices = Choices()

    def __init__(self, services: Services, uploads: Uploads) -> None:
        super().__init__(services, uploads)
        self._answers: list[tuple[AnswerRequest, Answer]] = []
        self._problem, self._look_at = "", 0.0

    def follow(self, link: Link) -> None:
        """Reset the choices to the link's recording, question and periods."""
        built_in = BUILT_IN[link.choice("data", BUILT_IN, Choices.data.id)]
        question = link.choice("question", QUESTIONS, Choices.question)
        self.choices = Choices(self.uploads.linked(link) or built_in, question)
        for name in PERIODS:
            try:
                self.choose(**{name: (text := link.text(name)) and str(Period.parsed(text))})
            except UserError as error:
                link.problems.append(str(error))

    def link_values(self) -> dict[str, Any]:
        chosen = {name: getattr(self.choices, name) for name in ("question", *PERIODS)}
        own = {name: value for name, value in chosen.items() if value != getattr(Choices, name)}
        return self.choices.data.link_values | own

    def use_upload(self, data: DatasetRef) -> None:
        """Switch to the recording `data`, keeping the question.

        The periods are kept too, if the data is the same file's, read again or given positions.
        """
        is_same_file = _file_name(data) == _file_name(self.choices.data)
        periods = {name: getattr(self.choices, name) for name in PERIODS if is_same_file}
        self.choices = Choices(data, self.choices.question, **periods)

    @property
    def data(self) -> DatasetRef:
        return self.choices.data

    def handlers(self) -> Handlers:
        return {
            "data": lambda id: self.use_upload(self.uploads.chosen(id, BUILT_IN)),
            "question": lambda name: self.choose(question=one_of("The question", name, QUESTIONS)),
            "zoom": lambda zoom: self.choose(
                zoom=int(one_of("The window", zoom, dict(self._windows())))
            ),
            "seek": lambda n: self.choose(
                first_bin=whole_number("The first bin", n, 0, self._last_start)
            ),
            **{name: partial(self._type_period, name) for name in PERIODS},
            "marking": lambda name: self.choose(marking=one_of("The period", name, PERIODS)),
            "periods.stroke": self._drag_period,
            "test-periods": lambda _: self.choose(is_tested=True),
        }

    def controls(self, drawer: str) -> Frame:
        choices = self.choices
        return {
            "data": parts.value(
                choices.data.id, self.uploads.choices(list(BUILT_IN), choices.data)
            ),
            "question": parts.value(choices.question),
            "question.holder": {"shows": choices.question},
            "zoom": parts.value(str(self._zoom), self._windows()),
            **{name: parts.value(str(self._periods.get(name, ""))) for name in PERIODS},
            "marking": parts.value(choices.marking),
            "test-periods": {"disabled": choices.is_tested},
        }

    def pictures(self, everything: bool) -> Frame:
        """Return the parts for the answers so far, the rasters' window and the report."""
        frame, first_bin = Frame(), min(self.choices.first_bin, self._last_start)
        for name, design in RECORDING_PLOTS.items():
            frame |= parts.blank(name, design)
        for _, answer in self._answers:
            frame |= answer.frame
        del frame["periods.title"]  # the page's own heading says how to drag
        if (rasters := self._rasters) and self.choices.question == "reactivation":
            marked = Timeline(rasters, "own", periods=self._periods)
            frame |= parts.picture("periods", marked, has_heading=False)
        elif rasters:
            for rows in (each for each in TIMELINES if each == "own" or not self._awaited):
                frame |= parts.picture(rows, Timeline(rasters, rows, self._zoom, first_bin))
        status = "stopped" if self._problem else "training" if self._awaited else "finished"
        return frame | {
            "seek": {"value": first_bin, "least": 0, "most": self._last_start},
            "report": parts.html(self._report()),
            "answer": parts.html(self._answers[-1][1].table if self._answers else ""),
            "facts": {"step": first_bin if status == "finished" else -1, "status": status},
        }

    def exports(self) -> dict[str, Picture]:
        """Return the pictures of the answers so far, each labelled with the recording's name."""
        return {
            name: replace(picture, context=f"Recording: {self.choices.data.name}")
            for _, answer in self._answers
            for name, picture in answer.exports.items()
        }

    def due_at(self) -> float | None:
        """Return when to look for the awaited answer, or None if none is awaited or it failed."""
        return self._look_at if self._awaited and not self._problem else None

    def work(self, is_crowded: bool, is_held: bool) -> None:
        """Ask the cache for the awaited answer, and keep the answer or the reason it failed."""
        services, request = self.services, self._awaited
        if not request or self._problem or (now := services.host.clock()) < self._look_at:
            return
        self._look_at, services.counters.changes = now + LOOK_EVERY, services.counters.changes + 1
        try:
            if answer := services.cache.get(request, services.owner):
                self._answers.append((request, answer))
        except UserError as error:
            self._problem = for_page(str(error))

    def refresh(self) -> None:
        """Clear any problem, and drop the answers and analyses that are no longer needed."""
        self._problem, self._look_at = "", 0.0
        self.services.cache.give_up(self.services.owner)  # `work` asks again for what it needs
        for _ in range(2):  # the periods that are wanted depend on the overview that is kept
            wanted = self._requests
            self._answers = [each for each in self._answers if each[0] in wanted]

    def release(self) -> None:
        """Drop the answers. `work` will ask the cache for them again."""
        self._answers = []

    def stop(self, message: str) -> None:
        """Drop the answers, and show `message` in place of the report until `refresh`."""
        self._answers, self._problem = [], message

    @property
    def _requests(self) -> list[AnswerRequest]:
        """The requests for the answers that the page needs, in the order in which they are made."""
        data, question = self.choices.data, self.choices.question
        if question == "assemblies":
            return [AnswerRequest(data, OVERVIEW), AnswerRequest(data, question)]
        if question != "reactivation":
            return [AnswerRequest(data, question)]
        periods = tuple(self._periods.values())
        test = (
            [AnswerRequest(data, question, periods)] if periods and self.choices.is_tested else []
        )
        return [AnswerRequest(data, OVERVIEW), *test]

    @property
    def _awaited(self) -> AnswerRequest | None:
        """The first request that has no answer yet, or None if all are answered."""
        made = [request for request, _ in self._answers]
        return next((each for each in self._requests if each not in made), None)

    def _report(self) -> str:
        """Return the HTML of the latest answer's report, or of the problem or progress so far."""
        if self._problem:
            return f'<p role="alert" class="warning">{escape(self._problem)}</p>'
        if request := self._awaited:
            if self.services.cache.is_queueing(self.services.owner):
                return "<p>This analysis has not started yet.</p>"
            done = self.services.host.store.read(request.progress) or 0
            return f'<p>{QUESTIONS[self.choices.question]}</p><progress value="{done}"></progress>'
        return self._answers[-1][1].report

    # The periods.

    @property
    def _periods(self) -> dict[str, Period]:
        """The periods of the reactivation test by name: the visitor's own, or else the usual.

        It is empty until the overview says what the usual periods are.
        """
        usual = self._answers[0][1].periods if self._answers else ()
        periods = dict(zip(PERIODS, usual, strict=False))
        for name in PERIODS if periods else ():
            with suppress(UserError):
                periods[name] = Period.parsed(getattr(self.choices, name))
        return periods

    def _type_period(self, name: str, text: object) -> None:
        """Set the named period from text such as "0 to 300", or reset it if the text is empty.

        A changed period is not tested until the visitor presses the button.
        """
        chosen = str(Period.parsed(text)) if text != "" else ""
        if chosen != str(self._periods.get(name, "")):
            self.choose(**{name: chosen}, is_tested=False)

    def _drag_period(self, points: object) -> None:
        """Set the period being marked from a drag's ends, and move on to marking another."""
        match points:
            case [[int(first) | float(first), _], *_, [int(last) | float(last), _]]:
                name = self.choices.marking
                self._type_period(name, str(Period.dragged(first, last)))
                self.choose(marking="test" if name == "find" else "find")
            case _:
                raise UserError("Drag from where a period starts to where it stops.")

    # The window on the rasters.

    @property
    def _rasters(self) -> Rasters | None:
        """The rasters of the latest answer that has any, or None."""
        return next((each.rasters for _, each in self._answers[::-1] if each.rasters), None)

    @property
    def _zoom(self) -> int:
        """The chosen zoom level, kept within the levels that the rasters have."""
        return min(self.choices.zoom, len(self._rasters.levels) - 1) if self._rasters else 0

    @property
    def _last_start(self) -> int:
        """The last bin at which the window on the rasters can start, at the present zoom."""
        if self._rasters is None:
            return 0
        level = self._rasters.levels[self._zoom]
        return max(level.length - COLUMNS, 0) * level.bins_a_column

    def _windows(self) -> list[tuple[str, str]]:
        """Return the zoom menu's options: each level's number, and the time that it spans."""
        if (rasters := self._rasters) is None:
            return [("0", "")]
        spans = (COLUMNS * level.bins_a_column * rasters.bin_width for level in rasters.levels[:-1])
        labels = [*(f"{span:,.10g} {rasters.unit}" for span in spans), "all of it"]
        return [(str(number), label) for number, label in enumerate(labels)]
