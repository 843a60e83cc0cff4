"""Each picture, written once and with NumPy alone. Start with `picture.py`.

A picture says what to draw, as layers of plain marks. Renderers that know only the kinds of layer
turn it into Bokeh (`ui/views/plot.py`), Matplotlib (`figures/rendering.py`) or SVG (`svg.py`).
"""
