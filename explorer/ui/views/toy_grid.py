"""A small units × examples grid, with each row's and column's activity ratio beside it."""

from explorer.lessons.grids import SIDE
from explorer.live.frames.parts import box, boxes
from explorer.pictures import LIFETIME, POPULATION
from explorer.ui.style import RULE
from explorer.ui.views.canvas import Canvas, fix


def toy_grid(name: str, is_painted: bool = False) -> Canvas:
    canvas = Canvas(name, keep_aspect=True, is_tapped=is_painted)
    canvas.set_extent(SIDE + 1.3, SIDE + 1)
    canvas.images()
    lines = (each for i in range(SIDE) for each in (box(i, 0, 1, SIDE), box(0, i, SIDE, 1)))
    fix(canvas.boxes("lines", None, RULE), boxes(*lines))
    size, weight = ("1.2em", "bold") if is_painted else ("0.9em", "normal")
    for kind, colour in ("lifetime", LIFETIME), ("population", POPULATION):
        canvas.words(kind, colour=colour, text_font_size=size, text_font_style=weight)
    canvas.marks()
    if is_painted:
        canvas.add_brush()
    return canvas
