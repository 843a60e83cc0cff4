"""A bank of filters or examples, as tiles or as named bars."""

from explorer.pictures import INK
from explorer.ui.views.canvas import Canvas


def bank(name: str, is_tapped: bool = False) -> Canvas:
    canvas = Canvas(name, keep_aspect=True, is_tapped=is_tapped)
    canvas.images()
    canvas.boxes("bars", INK)
    canvas.words("names", "right")
    canvas.words("headings")
    canvas.marks()
    return canvas
