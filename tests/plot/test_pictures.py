import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from examples_of_chains import gambler, random_weights, weather
from matplotlib import pyplot

import amble
from amble import Chain, Discrete, Metropolis, plot

matplotlib.use("agg")
ODD = ["$\\frac{$", "<b>", '"', "_hidden"]


@pytest.fixture
def ax():
    figure, ax = pyplot.subplots()
    yield ax
    figure.canvas.draw()
    pyplot.close(figure)


def names(texts):
    return [text.get_text() for text in texts]


def test_bars_have_the_chances(ax):
    assert plot.distribution(Discrete({1: 1, 3: 3}), ax=ax) is ax
    assert np.allclose([(bar.get_center()[0], bar.get_height()) for bar in ax.patches], [(1, 0.25), (3, 0.75)])


def test_the_heat_map_is_the_matrix(ax):
    assert plot.heatmap(weather(), ax=ax) is ax
    assert np.allclose(ax.images[0].get_array(), weather().matrix().toarray())
    assert names(ax.get_yticklabels()) == ["S", "C", "R"]


def test_forecast_and_paths_draw_their_numbers(ax):
    plot.forecast(weather(), 5, ax=ax)
    assert np.allclose([line.get_ydata() for line in ax.lines], weather().forecast(5).to_numpy().T)
    ax.clear()
    plot.paths(paths := gambler().simulate(9, 3, rng=1), ax=ax)
    assert [line.get_ydata().tolist() for line in ax.lines] == paths


def test_a_trace_shows_the_target_and_any_warning(ax):
    draws = Metropolis(log_density=lambda x: -x * x / 2, initial=0.0).run(50, rng=1)
    assert plot.trace(draws, ax=ax) is ax and len(ax.lines) == 4 and "Not converged" in ax.get_title("left")
    assert ax.child_axes[0].lines[0].get_xdata().max() == pytest.approx(0.4, abs=0.03)


@pytest.mark.parametrize("picture", [plot.heatmap, plot.forecast, plot.diagram])
def test_labels_stay_text(picture, ax):
    assert picture(amble.fit([ODD * 2]), ax=ax) is ax
    if picture is not plot.diagram:
        assert names(ax.get_legend().get_texts() if ax.get_legend() else ax.get_xticklabels()) == ODD


def test_a_large_chain_is_cut_down_and_says_so(ax):
    plot.heatmap(Chain.from_counts(random_weights(500, 5)), ax=ax)
    assert ax.images[0].get_array().shape == (30, 30) and "of 500" in ax.get_title("right")


def test_notebook_tables_escape_their_labels():
    chain = amble.fit([["<script>", "a"] * 2])
    for value in (chain, chain.initial, chain.stationary(), chain.forecast(2)):
        assert "<table" in (html := value._repr_html_()) and "&lt;script&gt;" in html and "<script>" not in html


def test_without_the_extra_the_error_names_the_install_command():
    code = "import sys, amble; sys.modules['matplotlib'] = None; amble.plot"
    assert (
        'pip install ".[plot]"' in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
