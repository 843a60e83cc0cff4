"""A restless student: a seeded walk through the pages in Chromium, with checks after each move."""

import random
import time
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import Error

from tests.browser.driver import Tab
from tests.tables import csv_of, patients

LOOKS = Path(__file__).with_name("looks.js").read_text()
SIZES = {"width": 1366, "height": 650}, {"width": 390, "height": 750}
LINKS = (
    "?data=bars&mu=0.1",
    "?family=autoencoder&data=superposition&enlarge=lifetime",
    "?data=bars&step=40&hide=lam",
    "concepts?grid=c",
    "algorithm?part=draw",
    "compare?data=bars&enlarge=d.filters",
    "map?measure=silent",
    "learn#a-sparse-code-uses-a-few",
)
# These go back in time, or to another model that is kept, and so replace nothing.
KEEPS_WORK = ("Undo", "Redo", "Step", "future", "update", "repair", "Dream", "stage", "motion")
SLOW = ("Population", "GIF")  # each would take the machine for most of a minute
READY = """window.explorer?.isBuilt && explorer.isConnected
    && (explorer.heard >= explorer.sent || !explorer.parts.notice)"""  # some pages need no Python
HAS_FOCUS = "document.activeElement != document.body"
DROP = """text => {
  const dataTransfer = new DataTransfer()
  dataTransfer.items.add(new File([text], "clinic.csv"))
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }))
}"""
LINE_IN_VIEW = """links => links.findIndex((link) => {
  const { x, y, width, height } = link.getBoundingClientRect()
  return link.getRootNode().elementFromPoint(x + width / 2, y + height / 2) == link
})"""


class Walker:
    def __init__(self, browser, url, seed, patience=25):
        self.url, self.dice, self.patience = url, random.Random(seed), patience
        self.tab, self.moves = Tab(browser), []
        self.tab.page.set_default_timeout(2000)
        self.tab.page.goto(f"{url}/", timeout=60_000)
        self.until(self.is_ready, 120)

    @property
    def page(self):
        return self.tab.page

    def walk(self, count):
        """Yields each fault, with the moves that led to it."""
        weights = {
            self.press: 36, self.choose: 12, self.slide: 10, self.tap: 8, self.type: 5,
            self.key: 6, self.follow_menu: 7, self.go_back: 4, self.resize: 4, self.drop: 2,
            self.scroll: 3, self.open_link: 1.5, self.reload: 1, self.second_tab: 0.5,
        }  # fmt: skip
        for _ in range(count):
            before = self.run()
            [move] = self.dice.choices([*weights], [*weights.values()])
            try:
                what = move()
            except Error:  # what it chose has gone, or is under something else
                what = None
            self.moves.append(f"{move.__name__} {what}")
            for fault in self.faults(move, what, before):
                yield f"{fault}, at {self.page.url}, after: {'; '.join(self.moves[-4:])}"

    # The checks.

    def faults(self, move, what, before):
        if not self.until(self.is_ready, 90):
            yield "The page does not come alive"
        if self.tab.errors:
            yield f"A script failed: {self.tab.errors.pop()}"
        if not self.until(lambda: self.look() == [], self.patience):
            yield f"It looks wrong: {self.look()}"
        is_control = move in (self.press, self.choose, self.slide, self.type) and what
        after = self.run()
        is_same_page = before["title"] == after["title"]
        if is_control and is_same_page and not self.until(lambda: self.ask(HAS_FOCUS), 3):
            yield "The focus is lost"
        may_replace = is_control or move in (self.open_link, self.go_back)
        is_rewound = 0 <= after["step"] < before["step"] and "replaced" in after["parts"]
        if may_replace and is_same_page and is_rewound and self.is_about_a_run(what):
            yield from self.check_way_back(before)
        # The tab's copy of a run may be two seconds old, so those steps are trained again.
        is_reloaded = move == self.reload and is_rewound and self.is_about_a_run(what)
        if is_reloaded and not self.until(lambda: self.run()["end"] >= before["end"], 15):
            yield f"A reload turned {before} into {self.run()}"

    def is_about_a_run(self, what):
        is_elsewhere = self.page.title().startswith(("Learn", "Map", "Recording"))
        return not (is_elsewhere or any(word in str(what) for word in KEEPS_WORK))

    def check_way_back(self, before):
        if self.until(lambda: self.run()["end"] >= before["end"] and not self.run()["line"], 0.1):
            return  # it is only replaying
        links = self.page.get_by_role("link", name="Undo")
        if not self.until(lambda: links.evaluate_all(LINE_IN_VIEW) >= 0, 3):
            yield f"With no line in view, {before} became {self.run()}"
        elif self.dice.random() < 0.5:
            self.moves.append("Undo in the line")
            links.nth(links.evaluate_all(LINE_IN_VIEW)).click(timeout=10_000)
            self.until(self.is_ready, 30)
            # After a reload, the tab's copy of the run may be two seconds old.
            least = before["end"] / 2 if self.moves[-2].startswith("open_link") else before["end"]
            if not self.until(lambda: self.run()["end"] >= least, 15):
                yield f"Undo did not bring back {before}, but {self.run()}"

    def run(self):
        found = self.ask("""({
            title: document.title,
            step: explorer.parts.seek?.value ?? explorer.parts.facts?.step ?? -1,
            end: explorer.parts.seek?.most ?? explorer.parts.facts?.step ?? -1,
            line: explorer.parts.replaced?.html,
            parts: explorer.parts.replaced ? "replaced" : "",
        })""")
        return found or {"title": "", "step": -1, "end": -1, "line": "", "parts": ""}

    def look(self):
        return self.ask(LOOKS)

    def is_ready(self):
        return self.ask(READY)

    def ask(self, script):
        with suppress(Error):  # it is going to another page
            return self.page.evaluate(script)

    def until(self, condition, seconds):
        deadline = time.monotonic() + seconds
        while not (is_so := condition()) and time.monotonic() < deadline:
            self.page.wait_for_timeout(40)
        return is_so

    # The moves. Each gives a few words on what it did.

    def one_of(self, selector):
        found = self.page.locator(f"#page {selector}").filter(visible=True)
        return found.nth(self.dice.randrange(found.count())) if found.count() else None

    def press(self):
        if (button := self.one_of("button:enabled")) is None:
            return None
        if (name := button.get_attribute("aria-label") or button.inner_text()) in SLOW:
            return None
        button.click() if self.dice.random() < 0.6 else button.press("Space")
        return name

    def choose(self):
        if (menu := self.one_of("select")) is None:
            return None
        values = menu.evaluate("m => [...m.options].filter(o => !o.disabled).map(o => o.value)")
        menu.focus()
        return values and menu.select_option(self.dice.choice(values))

    def slide(self):
        if (slider := self.one_of(":is([role=slider], [type=range])")) is None:
            return None
        name, key = slider.get_attribute("aria-label"), self.dice.choice(["PageUp", "PageDown"])
        slider.press(key)
        return f"{name} {key}"

    def type(self):
        if (box := self.one_of("input[type=text]")) is None:
            return None
        self.tab.type(box, text := self.dice.choice(["", "0", "3", "0.2", "12", "-1", "0 to 90"]))
        return repr(text)

    def tap(self):
        if (plot := self.one_of("[role=img]")) is None:
            return None
        box = plot.bounding_box()
        x, y = (self.dice.uniform(0.1, 0.9) * box[side] for side in ("width", "height"))
        plot.click(position={"x": x, "y": y})
        self.page.wait_for_timeout(100)
        return plot.get_attribute("aria-label")[:20]

    def key(self):
        self.page.keyboard.press(key := self.dice.choice(["Escape", "Tab", "Control+z"]))
        return key

    def scroll(self):
        self.page.mouse.wheel(0, distance := self.dice.choice([-2000, 400, 2000]))
        return distance

    def resize(self):
        self.page.set_viewport_size(size := self.dice.choice(SIZES))
        return size["width"]

    def drop(self):
        self.page.evaluate(DROP, csv_of(patients(60).dropna()).decode())
        return "clinic.csv"

    def follow_menu(self):
        links = self.page.locator("nav a:not([href^='#'], [aria-current])")
        link = links.nth(self.dice.randrange(links.count()))
        name = link.inner_text()
        link.click(no_wait_after=True)
        self.until(lambda: (self.ask("document.title") or "").startswith(name), 30)
        return name

    def open_link(self):
        self.page.goto(f"{self.url}/{(link := self.dice.choice(LINKS))}", timeout=60_000)
        return link

    def go_back(self):
        way = self.dice.choice(["back", "back", "forward"])
        if not self.ask(f"navigation.canGo{way.title()}"):
            return None
        self.page.evaluate(f"history.{way}()")
        self.page.wait_for_timeout(700)  # a page from the back/forward cache loads itself again
        return way

    def reload(self):
        self.page.reload(timeout=60_000)
        return "it"

    def second_tab(self):
        """A tab that the page opens has a copy of its storage, as a duplicate does."""
        with self.page.expect_popup(timeout=30_000) as opened:
            self.page.evaluate("void open(location.href)")
        second = Tab(None, page=opened.value)
        second.page.set_default_timeout(2000)
        self.tab, first = second, self.tab
        self.until(self.is_ready, 90)
        first.page.close()
        return "and go on there"
