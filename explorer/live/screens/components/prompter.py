"""A page's prompts, each of which asks for a prediction and then shows a run that tests it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from explorer.errors import UserError
from explorer.live.links import Link, is_same_subject, query
from explorer.live.screens.screen import Screen


@dataclass(frozen=True)
class PromptPlace:
    """Which prompt a page shows, and how far the visitor has got with it."""

    prompt: Annotated[int, range(100)] = 0
    tried: str | None = None  # the link that Try it led to
    is_preparing: bool = False  # that link is of the run to compare with, which is still learning


class Prompter:
    """Takes a visitor through a screen's prompts, from each question to its run and its answer."""

    def __init__(
        self,
        screen: Screen[Any],
        read: Callable[[], PromptPlace],
        change: Callable[..., None],
        follow: Callable[[Link, bool], bool],
    ) -> None:
        """Set up a prompter, whose PromptPlace `read` gets and `change` alters by keyword.

        `follow` gives the screen a link's settings. If its flag is set, it keeps a run that has
        them already, and it returns whether it did.
        """
        self._screen, self._read, self._change, self._follow = screen, read, change, follow
        self._timeline = screen.playback.timeline if screen.playback else None

    def try_it(self) -> None:
        """Apply the shown prompt's settings, after first training any run to compare with."""
        prompt = self._screen.prompts[self._index]
        is_preparing = prompt.compared_with is not None
        link = Link(prompt.compared_with if is_preparing else prompt.controls)
        if self._follow(link, is_preparing and self._timeline is not None):
            assert self._timeline
            self._timeline.play()  # the run on the screen is the one to compare with
        self._change(tried=self._link, is_preparing=is_preparing)
        self.go_on()

    def go_on(self) -> None:
        """Start the prompt's own run, once the run to compare it with has learnt enough."""
        screen = self._screen
        if self._is_preparing and screen.keep_for_comparison():
            screen.follow(Link(screen.prompts[self._index].controls))
            self._change(tried=self._link, is_preparing=False)
            screen.services.counters.changes += 1
            screen.services.counters.redraws += 1

    def show_next(self, _: object) -> None:
        """Show the next prompt's question, going back to the first prompt after the last."""
        self._change(prompt=(self._index + 1) % len(self._screen.prompts), tried=None)

    def html(self) -> str:
        """Return the HTML of the prompt's question, or of its answer once it has been tried.

        The answer stays for as long as the data and the model are the prompt's own.
        """
        prompt, place, link = self._screen.prompts[self._index], self._read(), self._link
        if self._is_preparing:
            return "<b>One moment.</b> First comes the usual run, to compare with."
        if place.tried == link:
            return f"<b>What to see.</b> {prompt.outcome}"
        if place.tried and not place.is_preparing and is_same_subject(place.tried, link):
            return f"<b>With the prompt's settings.</b> {prompt.outcome}"
        count = f"{self._index + 1} of {len(self._screen.prompts)}"
        return f"<b>Predict ({count}).</b> {prompt.question}"

    @property
    def _index(self) -> int:
        """The index of the prompt that is shown. It raises a UserError if there are none."""
        if not self._screen.prompts:
            raise UserError("This model has no prompts.")
        return self._read().prompt % len(self._screen.prompts)

    @property
    def _link(self) -> str:
        """The query of a link to the screen's present settings."""
        return query(self._screen.link_values())

    @property
    def _is_preparing(self) -> bool:
        """Whether the screen is still training the run that a prompt will be compared with."""
        place = self._read()
        return place.is_preparing and place.tried == self._link
