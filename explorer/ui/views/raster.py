"""Units as rows, examples as columns, and their ratios in the margins."""

from explorer.live.frames.parts import box, boxes, word, words
from explorer.live.frames.raster import BELOW, BOTTOM, GAP, RIGHT
from explorer.pictures import LIFETIME, POPULATION
from explorer.ui.style import PAPER, RULE
from explorer.ui.views.canvas import Canvas, fix


def raster(name: str, is_tapped: bool = True, is_labelled: bool = True) -> Canvas:
    canvas, right = Canvas(name, is_tapped=is_tapped), 100 + GAP + RIGHT
    canvas.set_extent(right, BOTTOM, top=-8)
    margins = boxes(box(100 + GAP, 0, RIGHT, 100), box(0, BOTTOM - BELOW, 100, BELOW))
    fix(canvas.boxes("margins", PAPER), margins)
    canvas.images()
    fix(canvas.boxes("frame", None, RULE), boxes(box(0, 0, 100, 100)))
    canvas.bars("lifetime", LIFETIME, 100 + GAP, across=True)
    canvas.bars("population", POPULATION, -BOTTOM)
    canvas.words("classes")
    canvas.marks()
    if is_labelled:
        fix(canvas.words("right", "right", LIFETIME), words(word(right, -4, "lifetime")))
        fix(canvas.words("below", "right", POPULATION), words(word(right, 108, "population")))
    return canvas
