"""`view.plots`, its parameters and `steps`, with no browser."""

import threading

import numpy as np
import panel as pn
import pytest
from bokeh.models import Div

import explorer
from tests.drawn import clipped_texts
from tests.ui.test_view import until, view  # noqa: F401

# ruff: noqa: F811


def test_a_plot_is_filled_at_once_with_its_runs_filters(view):
    view.step(50)
    roots = (pn.Row(view.plots.raster).get_root() for _ in range(2))
    first, second = (root.select_one({"name": "raster.images"}) for root in roots)
    [words] = first.data["image"]
    greys = (words[::-1] & 255) / 255  # Bokeh has the bottom row first
    np.testing.assert_allclose(1 - greys, view.activations.T, atol=0.04)
    assert (words >> 24 == 255).all() and second is not first


def test_a_plot_takes_panels_layout_parameters(view):
    root = pn.Row(plot := view.plots.curves).get_root()
    plot.param.update(width=555, visible=False)
    assert (root.children[0].width, root.children[0].visible) == (555, False)


@pytest.mark.parametrize("kind", ["lifetime", "population"])
def test_a_histograms_table_has_a_ratio_for_each_unit_or_example(view, kind):
    view.step(100)
    code, axis = view.activations, int(kind == "population")
    table = getattr(view.plots, kind).table()
    known = table.ratio.notna()
    assert len(table) == code.shape[1 - axis] and known.mean() > 0.8
    expected = code.mean(axis) ** 2 / (code**2).mean(axis)
    np.testing.assert_allclose(table.ratio[known], expected[known], rtol=1e-4)


def test_every_plot_has_a_figure_that_names_its_step_and_a_table(view):
    view.step(100)
    assert dir(view.plots) == ["curves", "filters", "lifetime", "population", "raster", "unit"]
    for plot in (getattr(view.plots, name) for name in dir(view.plots)):
        assert "step 100" in (figure := plot.figure()).get_suptitle()
        assert clipped_texts(figure) == [] and len(plot.table())


def test_a_plot_that_does_not_exist_is_refused_with_the_names(view):
    with pytest.raises(AttributeError, match="They are filters, raster, unit"):
        _ = view.plots.histogram
    with pytest.raises(ValueError, match="filters, raster, unit"):
        view.widget("histogram")


def test_a_plot_says_when_its_run_has_diverged(bars):
    view = explorer.Explorer(bars, visible="gaussian", learning_rate=10)
    with pytest.raises(explorer.DivergenceError):
        view.step(100)
    [heading] = view.plots.lifetime.get_root().select({"type": Div})
    assert "diverged" in heading.text
    view.close()


def test_panel_makes_the_right_widget_for_each_setting(view):
    widgets = pn.Param(view).layout
    kinds = {each.name: type(each).__name__ for each in widgets}
    assert (kinds["μ"], kinds["Bias domain"]) == ("FloatSlider", "Select")
    slider = pn.widgets.FloatSlider.from_param(view.param.mu)
    assert (slider.start, slider.end, slider.step) == (0.001, 0.5, 0.001)
    slider.value = 0.2
    assert view.model.mu == 0.2
    assert pn.widgets.IntSlider.from_param(view.param.batch_size).end == 1000


def test_a_watcher_of_steps_has_the_step_when_a_call_returns(view):
    seen = []
    view.param.watch(lambda event: seen.append(event.new), "steps")
    pane = pn.panel(pn.bind("step {}".format, view.param.steps))
    root = pane.get_root()
    for call, step in (lambda: view.step(7), 7), (lambda: view.seek(3), 3), (view.restart, 0):
        call()
        assert seen[-1] == step and f"step {step}" in root.children[0].text


def test_a_watcher_follows_training_to_its_end_after_one_that_fails(view, caplog):
    seen = []
    view.param.watch(lambda event: 1 / 0, "steps")
    view.param.watch_values(lambda steps: seen.append(steps), "steps")
    view.play()
    until(lambda: seen[-1:] == [120])
    view.mu = 0.1
    until(lambda: seen[-1:] == [240])
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError]


def test_the_run_goes_on_while_a_watcher_is_stuck(view):
    has_begun, may_end = threading.Event(), threading.Event()
    view.param.watch(lambda event: (has_begun.set(), may_end.wait(60)), "steps")
    view.play()
    assert has_begun.wait(60)
    until(lambda: view.steps == 120)
    view.mu = 0.1
    until(lambda: view.steps == 240)
    may_end.set()


def test_a_watcher_may_steer_the_run_that_it_follows(view):
    view.param.watch(lambda event: event.new >= 10 and view.pause(), "steps")
    view.param.watch(lambda event: setattr(view, "lam", 0.1), "steps")
    view.step(10)
    view.step(5)
    assert (view.steps, view.model.lam) == (15, 0.1)
