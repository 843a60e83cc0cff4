"""What a page shows and does. `page.py` puts the menu's drawers, Undo and the notice round it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Generic, TypeVar

from explorer.errors import UserError
from explorer.lessons.prompts import PROMPTS
from explorer.live.frames.parts import Frame
from explorer.live.history.services import Services
from explorer.live.history.timeline import TimelineState
from explorer.live.links import Link
from explorer.live.protocol import Handlers
from explorer.live.references import DatasetRef, DroppedModel
from explorer.live.screens.components.playback import Playback
from explorer.live.screens.components.uploads import Uploads
from explorer.pictures.picture import Picture
from explorer.runs.families import DEFAULT_FAMILY
from explorer.runs.families.family import Prompt

C = TypeVar("C")


class Screen(Generic[C]):
    """The base class for one page's own state, commands and frames.

    Its state is `choices` and, if it trains, its timeline's place. Everything else follows from
    that state.
    """

    name: ClassVar[str]
    hideable: ClassVar[Sequence[str]] = ()
    enlargeable: ClassVar[Sequence[str]] = ()
    drawers: ClassVar[Sequence[str]] = ("Share", "Export")
    opens: ClassVar[Mapping[str, str]] = {}  # the commands that open a drawer of its own
    # Commands that come in bursts. Their frames can leave the large pictures for later.
    dragged: ClassVar[Collection[str]] = ()
    families: ClassVar[Collection[str]] = (DEFAULT_FAMILY,)  # of the models that it can show
    why_no_export: ClassVar[str] = "There is nothing to export yet."

    choices: C  # a frozen dataclass, which `plain.py` can read and write
    playback: Playback | None = None

    def __init__(self, services: Services, uploads: Uploads) -> None:
        self.services, self.uploads = services, uploads
        self.aspects: dict[str, float] = {}  # the width ÷ height of an enlarged plot, by its name
        self.is_narrow = False  # whether that plot's card is only as wide as a phone

    @classmethod
    def hide_words(cls) -> list[str]:
        """Return the names of the parts of the page that a link's `hide` may list."""
        return [*cls.hideable, "controls", *["prompts"] * cls.may_have_prompts()]

    @classmethod
    def may_have_prompts(cls) -> bool:
        """Return whether the page can ever show prompts, which ask the visitor for a prediction."""
        return cls.name in PROMPTS

    def choose(self, **changes: Any) -> None:
        """Replace the named fields of `choices` with new values."""
        self.choices = replace(self.choices, **changes)  # type: ignore[type-var]

    def follow(self, link: Link) -> None:
        """Change the screen's state to the settings of a link or a prompt."""
        raise NotImplementedError

    def link_values(self) -> dict[str, Any]:
        """Return the query values, by name, for a link to the screen's present settings."""
        raise NotImplementedError

    def handlers(self) -> Handlers:
        """Return the function that carries out each of the screen's commands, by command name."""
        raise NotImplementedError

    def controls(self, drawer: str) -> Frame:
        """Return the frame parts that set the screen's widgets, given the open drawer's name."""
        return {}

    def pictures(self, everything: bool) -> Frame:
        """Return the frame parts that draw the screen's plots and report its progress.

        Without `everything`, the large pictures may be left out.
        """
        raise NotImplementedError

    def minimal_frame(self) -> Frame:
        """Return the smallest frame that shows the screen moving, for a crowded worker."""
        return self.pictures(everything=False)

    def plots(self, names: Sequence[str]) -> Frame:
        """Return the frame parts of the named plots alone, for a user's own layout."""
        raise NotImplementedError

    def exports(self) -> Mapping[str, Picture]:
        """Return the pictures that can be exported now, by the names that Export's menu sends."""
        return {}

    def can_show(self, place: TimelineState) -> bool:
        """Return whether this page could have made the timeline state `place`.

        By default, the plan must be one run of one layer, of a family in `families`.
        """
        [run, *others] = place.plan.runs
        return run.first.family in self.families and not (others or place.plan.upper_sizes)

    def replaced(self, before: C, is_by_link: bool) -> str | None:
        """Return a line that says what work has been lost since the choices were `before`.

        The empty text says nothing. None leaves the page to describe any run that was replaced.
        `is_by_link` says that a link made the change.
        """
        return None

    def without_branches(self, choices: C) -> C:
        """Return the choices without any runs that they hold in reserve, to save room."""
        return choices

    def can_enlarge(self, name: str) -> bool:
        """Return whether the named plot is on the page as it is now."""
        return True

    @property
    def prompts(self) -> Sequence[Prompt]:
        """The prompts that suit what is shown now."""
        return PROMPTS.get(self.name, ())

    @property
    def has_prompts(self) -> bool:
        """Whether the page has prompts to show now."""
        return bool(self.prompts)

    def keep_for_comparison(self) -> bool:
        """Keep the run's results in view beside the next run's, or return False if too early."""
        return True

    @property
    def data(self) -> DatasetRef | None:
        """The data that the page is showing."""
        return self.playback.data if self.playback else None

    def use_upload(self, data: DatasetRef) -> None:
        """Switch the screen to the visitor's uploaded data.

        Only a page that has the Your data drawer needs this method.
        """
        raise NotImplementedError

    def open_model(self, model: DroppedModel) -> str:
        """Open a dropped model file, and return a message for the visitor.

        By default it raises a UserError, since most pages take only data.
        """
        raise UserError("This page takes data. Drop a model on the Explore page.")

    # For work of its own, besides its timeline's.

    def due_at(self) -> float | None:
        """Return the clock time at which `work` is next needed, or None for never."""
        return None

    def work(self, is_crowded: bool, is_held: bool) -> None:
        """Do any of the screen's own work that is due, apart from its timeline's training.

        `is_crowded` says that the worker is busy with other visitors. While `is_held`, nothing that
        is shown may move on by itself.
        """

    def refresh(self) -> None:
        """Bring the screen's own work into line with its choices, and let the work go on.

        It is called when a command has come or the visitor is back, so there may be work again.
        """

    def release(self) -> None:
        """Free the screen's memory, since nobody is looking at the page."""

    def stop(self, message: str) -> None:
        """Stop the screen's own work until `refresh`, after an error that is not the user's."""
