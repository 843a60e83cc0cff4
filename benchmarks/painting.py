"""A tab that times its own painted frames, on the browser's clock."""

import measuring  # noqa: F401 (puts the driver on the path)

from tests.browser.driver import Tab

_WATCH = """
window.painted = []
addEventListener("keydown", (event) => { window.pressed = event.timeStamp }, true)
addEventListener("painted", ({detail}) => {
  const at = performance.now() / 1000
  // Frames that arrive together are painted once.
  if (detail?.step >= 0 && !(at - painted.at(-1)?.at < 0.01)) painted.push({...detail, at})
})"""


class WatchedTab(Tab):
    def __init__(self, browser):
        super().__init__(browser)
        self.page.add_init_script(_WATCH)

    def now(self):
        return self.page.evaluate("performance.now() / 1000")

    def frames_since(self, start):
        return self.page.evaluate("start => painted.filter(frame => frame.at > start)", start)

    def nudge(self, slider, key):
        """Seconds from a key press to a painted frame that has learnt with the new value."""
        before = self.frame()[slider]
        self.page.locator(f".slider-{slider} .noUi-handle").press(key)
        effect = """([name, before]) => painted.find(frame =>
            frame.at * 1000 > pressed && frame[name] != before && frame.step > frame.steered_at
        )?.at - pressed / 1000"""
        return self.page.wait_for_function(effect, arg=[slider, before], polling=100).json_value()
