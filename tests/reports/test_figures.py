import re
import sys
from pathlib import Path

import numpy as np
import pytest

from rlexp.cli.main import execute
from rlexp.reports import figures
from rlexp.reports.data.series import Series
from rlexp.reports.figures.bars import draw_bars
from rlexp.reports.figures.learning_curves import draw_curves
from rlexp.reports.plot_style import Panel

MANUAL = Path(__file__).parents[2] / "docs/reports.md"


@pytest.mark.parametrize(("longest", "scale"), [(5e3, "linear"), (2e8, "log")])
def test_curves_of_very_unlike_lengths_share_a_logarithmic_axis(longest, scale):
    ones = np.ones(2)
    curves = {f"{end}": Series(np.array([end / 2, end]), *[ones] * 4) for end in (1e3, longest)}
    assert draw_curves([Panel(curves, "Return")], list(curves)).axes[0].get_xscale() == scale


def test_a_bars_interval_is_drawn_whole():
    series = Series(*np.array([[0.0], [146], [-106], [398], [3]]))
    low, high = draw_bars([Panel({"a": series}, "Return")], ["a"], ["test"]).axes[0].get_ylim()
    assert low <= -106 and high >= 398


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
    assert {path.stem for path in lab.root.glob("report/*.png")} == {"toy_suites", "other_suites"}
