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
    """Its state is `choices` and, if it trains, its timeline's place. The rest follows."""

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

    @classmethod
    def hide_words(cls) -> list[str]:
        return [*cls.hideable, "controls", *["prompts"] * cls.may_have_prompts()]

    @classmethod
    def may_have_prompts(cls) -> bool:
        return cls.name in PROMPTS

    def choose(self, **changes: Any) -> None:
        self.choices = replace(self.choices, **changes)  # type: ignore[type-var]

    def follow(self, link: Link) -> None:
        """Take the settings of a link or a prompt."""
        raise NotImplementedError

    def link_values(self) -> dict[str, Any]:
        raise NotImplementedError

    def handlers(self) -> Handlers:
        raise NotImplementedError

    def controls(self, drawer: str) -> Frame:
        return {}

    def pictures(self, everything: bool) -> Frame:
        """Without `everything`, the large ones may be left out."""
        raise NotImplementedError

    def minimal_frame(self) -> Frame:
        """The least that shows it moving, for a crowded worker."""
        return self.pictures(everything=False)

    def plots(self, names: Sequence[str]) -> Frame:
        """Return the parts of some plots alone, for a user's own layout."""
        raise NotImplementedError

    def exports(self) -> Mapping[str, Picture]:
        """Return the pictures that can be exported now, by the names that Export's menu sends."""
        return {}

    def can_show(self, place: TimelineState) -> bool:
        """Whether this page could have made `place`."""
        [run, *others] = place.plan.runs
        return run.first.family in self.families and not (others or place.plan.upper_sizes)

    def replaced(self, before: C, is_by_link: bool) -> str | None:
        """Return a line on the work that has gone since `before`. None leaves that to the run."""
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
        return bool(self.prompts)

    def keep_for_comparison(self) -> bool:
        """Keep the run's results in view beside the next run's. Return False if it is too early."""
        return True

    @property
    def data(self) -> DatasetRef | None:
        """The data that the page is showing."""
        return self.playback.data if self.playback else None

    def use_upload(self, data: DatasetRef) -> None:
        """For a page that has the Your data drawer."""
        raise NotImplementedError

    def open_model(self, model: DroppedModel) -> str:
        """Gives what to tell the visitor."""
        raise UserError("This page takes data. Drop a model on the Explore page.")

    # For work of its own, besides its timeline's.

    def due_at(self) -> float | None:
        """When there is some to do, or None for never."""
        return None

    def work(self, is_crowded: bool, is_held: bool) -> None:
        """While `is_held`, nothing that is shown may move on by itself."""

    def refresh(self) -> None:
        """A command has come, or the visitor is back, so there may be work again."""

    def release(self) -> None:
        """Nobody is looking: free the memory."""

    def stop(self, message: str) -> None:
        """After an error that is not the user's: do no more work until `refresh`."""
