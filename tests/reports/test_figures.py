import re
import sys
from pathlib import Path

import numpy as np
import pytest

from rlexp.cli.main import execute
from rlexp.core.archive import save_tree
from rlexp.reports import figures
from rlexp.reports.data.looks import assign_looks
from rlexp.reports.data.series import Series, learning_curve, moving_average
from rlexp.reports.figures.bars import draw_bars
from rlexp.reports.plot_style import Panel, draw_curves
from rlexp.reports.statistics import Statistic

MANUAL = Path(__file__).parents[2] / "docs/reports.md"


@pytest.mark.parametrize(("longest", "scale"), [(5e3, "linear"), (2e8, "log")])
def test_curves_of_very_unlike_lengths_share_a_logarithmic_axis(longest, scale):
    ones = np.ones(2)
    curves = {f"{end}": Series(np.array([end / 2, end]), *[ones] * 4) for end in (1e3, longest)}
    assert (
        draw_curves([Panel(curves, "Return")], assign_looks(curves)).axes[0].get_xscale() == scale
    )


def test_a_bars_interval_is_drawn_whole():
    series = Series(*np.array([[0.0], [146], [-106], [398], [3]]))
    low, high = (
        draw_bars([Panel({"a": series}, "Return")], assign_looks("a"), ["test"]).axes[0].get_ylim()
    )
    assert low <= -106 and high >= 398


@pytest.mark.parametrize("seeds", [2, 4, 5])
def test_few_seeds_are_drawn_themselves_and_a_band_is_drawn_whole(seeds):
    logs = [{"steps": np.array([1, 2]), "y": np.array([0, 10.0**k])} for k in range(seeds)]
    curve = learning_curve(logs, "steps", "y", Statistic())
    axes = draw_curves([Panel({"a": curve}, "Return")], assign_looks("a")).axes[0]
    (drawn,), (bottom, top) = axes.collections, axes.get_ylim()
    heights = np.concatenate([path.vertices[:, 1] for path in drawn.get_paths()])
    expected = {0, *10.0 ** np.arange(seeds)} if seeds < 5 else {0, curve.low[1], curve.high[1]}
    assert set(heights) == expected
    assert bottom <= heights.min() and heights.max() <= top < 1.2 * heights.max()
    assert axes.get_title() == "Return"


def test_smoothing_is_a_centred_moving_average_that_keeps_a_straight_line():
    noisy, line = np.random.default_rng(0).normal(size=40), np.arange(40.0)
    expected = np.convolve(noisy, np.ones(5) / 5, "valid")
    np.testing.assert_allclose(moving_average(noisy, 0.1)[2:-2], expected, atol=1e-12)
    np.testing.assert_allclose(moving_average(line, 0.5), line)
    np.testing.assert_array_equal(moving_average(noisy, 0), noisy)


def save_sketch(folder, title, **more):
    line = {"kind": "line", "data": np.array([[0.0, 0], [300, 2]])}
    sketch = {"figure": "Map", "title": title, "layers": [line], **more}
    save_tree(folder.path / "sketches.npz", {"test": [sketch, sketch]})


def test_sketches_with_axis_labels_are_graphs_above_one_another(lab, charts):
    save_sketch(lab.run(cases=("a",)), "Oval", axis_labels=("Distance (m)", "Speed"))
    lab.report("figures=true")
    upper, lower = charts["toy", "map: test sac"].figure.axes
    labels = [(axes.get_title(), axes.get_xlabel(), axes.get_ylabel()) for axes in (upper, lower)]
    assert labels == [("Oval", "", "Speed"), ("", "Distance (m)", "Speed")]
    assert (lower.lines[0].get_label(), lower.lines[0].get_color()) == (" sac", "#0072b2")
    assert lower.get_aspect() == "auto" and lower.get_ylim()[1] < 3 < 300 < lower.get_xlim()[1]


def test_of_a_probes_sketches_only_the_worst_seed_at_the_worst_level_is_drawn(lab, charts):
    successes = {1: (0.9, 0.1), 2: (0.5, 0.3), 3: (0.6, 0.6)}
    for seed, run in enumerate(lab.seeds({}, [1, 2], cases=("a",))):
        for wind, own in successes.items():
            evaluated = lab.eval(run, {"env.wind": wind}, success=own[seed], cases=("a",))
            save_sketch(evaluated, f"wind {wind} seed {seed}")
    lab.report("figures=true")
    (chart,) = (chart for (_, name), chart in charts.items() if name.startswith("map"))
    assert chart.figure.axes[0].get_title() == "wind 2 seed 1"
    assert "env.wind=2. sac, seed 1" in chart.caption


def test_the_manuals_figure_takes_only_its_own_file(lab, tmp_path, monkeypatch):
    text = MANUAL.read_text("utf-8").partition("## Adding a figure")[2]
    name = re.search(r"`rlexp/reports/figures/(\w+)\.py`", text)[1]
    source = re.search(r"```python\n(.*?)```", text, re.DOTALL)[1]
    (tmp_path / f"{name}.py").write_text(source, "utf-8")
    monkeypatch.setattr(figures, "__path__", [*figures.__path__, str(tmp_path)])
    lab.seeds({}, [1, 2], summary={"cpu_seconds": 30.0})
    lab.report("figures=true")
    del sys.modules[f"{figures.__name__}.{name}"]

    assert (lab.root / "report/cpu_time.pdf").read_bytes().startswith(b"%PDF")
    page = lab.text("index.html")
    headings = re.findall("<h3>(.*?)</h3>", page)
    assert headings == ["Summary", "Learning curves", "Training cost", "Cases"]
    assert "toy: CPU time of a run." in page


@pytest.mark.usefixtures("charts")
def test_a_figure_that_fails_is_named_and_costs_nothing_else(lab, tmp_path, monkeypatch, capsys):
    (tmp_path / "faulty.py").write_text("def charts(study):\n    return 1 / 0\n", "utf-8")
    monkeypatch.setattr(figures, "__path__", [*figures.__path__, str(tmp_path)])
    lab.seeds({}, [1, 2])
    assert execute(["report", str(lab.root)]) == 0
    del sys.modules[f"{figures.__name__}.faulty"]
    assert "figures/faulty.py failed. ZeroDivisionError" in capsys.readouterr().out
    assert (lab.root / "report/suites.png").exists() and lab.returns()


def test_without_figures_the_earlier_ones_stay_until_the_next_full_report(lab, capsys):
    lab.run(cases=("a",), summary={"steps": 0})
    lab.report("figures=true")
    before = (lab.root / "report/suites.png").read_bytes()
    lab.run({"env.name": "other"}, cases=("a",), summary={"steps": 0})
    lab.report()
    assert (lab.root / "report/suites.png").read_bytes() == before
    assert "possibly out of date: suites.pdf, suites.png" in capsys.readouterr().out
    assert "data:image/png" in lab.text("index.html").partition("of an earlier report</h2>")[2]

    lab.report("figures=true")
    names = {path.stem for path in lab.root.glob("report/*.png")}
    assert names == {"toy_suites", "other_suites", "benchmark_scores"}
