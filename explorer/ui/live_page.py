"""A page that draws a live task."""

from html import escape
from typing import Any

from explorer.engine.backend import select_backend
from explorer.live.snapshot import Frame
from explorer.ui.controls import button
from explorer.ui.hosts import Host
from explorer.ui.page import Page, Site
from explorer.ui.steering import Steering
from explorer.ui.streaming import Stream
from explorer.ui.style import pane, ticking_text


class LivePage(Page):
    resting = "resting until a slider moves"

    def __init__(self, site: Site, host: Host, steering: Steering) -> None:
        super().__init__(site, host)
        self.steering, self.task = steering, steering.task
        steering.tell = self.tell
        steering.listeners.append(self.settings_changed)
        self.stream = Stream(self.task, host, self._draw)
        self.frame: Frame | None = None
        self._play = button("Pause", self._play_or_pause, primary=True, ems=5.2)
        self._progress = ticking_text(
            name="progress",
            sizing_mode=None,
            styles={"width": "22.5em", "white-space": "nowrap"},
            align="center",
        )
        self._problem = ""

    def draw(self, frame: Frame, everything: bool) -> None:
        raise NotImplementedError

    def settings_changed(self) -> None:
        self.show_link()

    def shown(self) -> Frame:
        if self.frame is None:
            raise ValueError("There is nothing to export yet.")
        return self.frame

    def tools(self) -> list[Any]:
        buttons = (
            self._play,
            button("Step", self.task.step),
            button("Restart", self.steering.restart),
        )
        return [*(self.can_hide("play", each) for each in buttons), pane(self._progress)]

    def mailboxes(self) -> list[Any]:
        return [*super().mailboxes(), self.stream.sent, self.stream.painted]

    def close(self) -> None:
        if self.host.is_closed:
            return
        super().close()
        self.stream.close()
        self.steering.listeners.remove(self.settings_changed)
        if self.site.is_served:
            self.task.close()

    def position(self, frame: Frame) -> str:
        return f"step {frame.snapshots[0].step:,}"

    def _play_or_pause(self) -> None:
        (self.task.pause if self._play.label == "Pause" else self.task.play)()

    def _draw(self, frame: Frame, everything: bool) -> None:
        self.frame = frame
        is_training = frame.status == "training"
        if (action := "Pause" if is_training else "Play") != self._play.label:
            self._play.label = action
        if frame.problem != self._problem:
            self._problem = frame.problem
            self.tell(frame.problem)
        backend = select_backend(self.site.device)
        speed = (
            f'<span title="{escape(backend.reason)}">{backend.name}</span>, '
            f"{frame.steps_a_second:,.0f} steps/s"
        )
        state = (
            speed if is_training else self.resting if frame.status == "resting" else frame.status
        )
        self._progress.text = f"<b>{self.position(frame)}</b> · {state}"
        self.draw(frame, everything)
