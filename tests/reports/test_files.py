"""The files of a report, and the folders that it must get past."""

import itertools
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from rlexp.cli.report import report_runs
from rlexp.core.archive import save_tree
from rlexp.core.errors import InputError
from rlexp.experiment.folder import RunFolder
from rlexp.reports.files.latex import escape

HOSTILE = [
    "50% a_b & #1 $x$",
    "<script>alert(1)</script>",
    "=1+1",
    "[café] ñ ą ε 日本 🏁",
    '*\\input{x} ^~|"`--\n',
    "_hidden",
]


def hostile_study(lab):
    metrics = {"return": {"label": "a_b & c", "better": "higher", "percent": True}}
    for index, name in enumerate(HOSTILE):
        settings = {"variant": name, "baseline": HOSTILE[0], "agent.lr": index}
        summary = {"metrics": metrics, "agent_note": name}
        lab.seeds(settings, [0.1, 0.2], cases=HOSTILE, suites=HOSTILE[:1], summary=summary)


def picture(*layers, **more):
    return {"figure": "Map", "title": "$ one", "layers": list(layers), **more}


def test_special_signs_are_escaped_exactly_once(lab):
    hostile_study(lab)
    lab.report()
    text = lab.text("summary.tex")
    assert r"{a\_b \& c (\%)}" in text
    assert r"\textit{50\% a\_b \& \#1 \$x\$}" in text
    assert "\n" + r"50\% a\_b \& \#1 \$x\$ & 1k & 2 & " in text


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text())
def test_any_text_becomes_one_line_of_ascii_with_matched_braces(text):
    escaped = escape(text)
    assert escaped.isascii()
    assert escaped.isprintable()
    bare = escaped.replace(r"\{", "").replace(r"\}", "")
    assert bare.count("{") == bare.count("}")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("name", ["tables", "paper"])
def test_tables_with_hostile_names_compile(lab, name):
    hostile_study(lab)
    lab.report()
    folder = lab.root / "report"
    parts = [path.stem for path in folder.glob("*.tex") if path.stem != "tables"]
    assert len(parts) == 4
    body = "".join(rf"\begin{{table}}\input{{{part}}}\end{{table}}" for part in parts)
    (folder / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Missing character" not in (folder / f"{name}.log").read_text(errors="replace")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_a_table_of_many_metrics_fits_a_page_without_shrinking(lab):
    metrics = {f"m{k}": {"label": f"Metric {k}", "percent": k < 2} for k in range(8)}
    for seed, agent in itertools.product(range(3), ("ppo", "sac")):
        results = {key: (0.5 if k < 2 else 90) * (1 + seed / 9) for k, key in enumerate(metrics)}
        lab.run({"agent.name": agent}, seed, summary={"metrics": metrics}, **results)
    lab.report()
    assert all(lab.text("summary.tex").count(f"Metric {k}") == 1 for k in range(8))
    paper = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}Results."
    paper += r"\begin{table*}\input{summary.tex}\end{table*}\end{document}"
    command = ["pdflatex", "-interaction=nonstopmode", paper]
    done = subprocess.run(command, cwd=lab.root / "report", capture_output=True, errors="replace")
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout[-2000:]


def test_hostile_names_stay_text_in_the_page_and_in_csv(lab):
    hostile_study(lab)
    lab.report("figures=true")
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(lab.text("index.html"))
    assert set(HOSTILE) <= set(texts)
    # Plotly, the page's own script, and the curves' data: no name has opened another.
    assert [tag for tag, _ in tags].count("script") == 3
    links = [attributes[k] for _, attributes in tags for k in ("src", "href") if k in attributes]
    assert any(link.startswith("data:image/png") for link in links)
    assert all(link.startswith(("data:", "#")) for link in links)

    expected = {*HOSTILE, "'=1+1"} - {"=1+1"}
    assert set(lab.returns()) == expected
    assert {row["case"] for row in lab.rows("cases_50_a_b_1_x")} == expected


def test_every_kind_of_figure_is_drawn(lab):
    curve = [
        {"steps": s, "wall_seconds": s, "train/return": s, "agent/epsilon": 1 / s} for s in (1, 2)
    ]
    for lr, gamma in itertools.product([1, 2], [0.9, 0.99]):
        settings = {"agent.lr": lr, "agent.gamma": gamma}
        first, _ = lab.seeds(settings, [lr, gamma], progress=curve, cases=("a",), lap_s=None)
    for wind in (0, 1):
        lab.eval(first, {"env.wind": wind}, cases=("a",))
    points = np.array([[0.0, 0], [1, 2], [3, 1]])
    sketches = [
        picture(
            {"kind": "line", "data": points, "values": np.arange(3.0), "label": "Speed"},
            {"kind": "points", "data": points[:0], "label": "None of these"},
            {"kind": "points", "data": points, "marker": "x", "label": "Hit"},
            axis_unit="m",
        ),
        picture(
            {"kind": "cells", "data": np.eye(3)}, {"kind": "segments", "data": points[None, 1:]}
        ),
        picture({"kind": "image", "data": np.full((4, 4, 3), (255, 0, 255), np.uint8)}),
    ]
    save_tree(first.path / "sketches.npz", {"test": sketches})
    lab.report("figures=true")

    folder, sketch = lab.root / "report", "map_test_lr_2_gamma_0_99"
    expected = {"suites", "grid", "curves_steps", "curves_time", "probe_env_wind", sketch}
    assert {path.stem for path in folder.glob("*.png")} == expected
    assert all((folder / f"{name}.pdf").read_bytes().startswith(b"%PDF") for name in expected)
    with Image.open(folder / f"{sketch}.png") as image:
        assert (np.array(image.convert("RGB")) == (255, 0, 255)).all(axis=2).mean() > 0.05
    assert {row["curve"] for row in lab.rows("curves")} == {"train/return", "agent/epsilon"}


def test_a_picture_that_cannot_be_drawn_is_named_and_left_out(lab, capsys):
    run = lab.run(suites=("test",), cases=("a",), summary={"steps": 0})
    save_tree(run.path / "sketches.npz", {"test": [picture({"kind": "line"})]})
    lab.report("figures=true")
    assert "the picture Map cannot be drawn" in capsys.readouterr().out


def test_stale_files_go_and_the_users_own_stay(lab):
    evaluated = lab.eval(lab.run(), {"env.wind": 1})
    lab.report()
    folder = lab.root / "report"
    assert (folder / "evals.tex").exists()
    (folder / "mine.csv").write_text("keep")
    shutil.rmtree(evaluated.path)
    lab.report()
    assert not list(folder.glob("eval*"))
    assert (folder / "mine.csv").read_text() == "keep"


DAMAGE = {
    "half a summary": ("summary.json", lambda text: text[:100]),
    "a foreign summary": ("summary.json", lambda text: '{"accuracy": 1}'),
    "a newer format": ("summary.json", lambda text: text.replace('"format": 1', '"format": 99')),
    "text for a mean": ("summary.json", lambda text: text.replace(": 20.0", ': "fast"')),
    "NaN for a mean": ("summary.json", lambda text: text.replace(": 20.0", ": NaN")),
    "no hash": ("summary.json", lambda text: text.replace('"hash"', '"hush"')),
    "no details": ("summary.json", lambda text: text.replace("suite_details", "other")),
    "half a config": ("config.yaml", lambda text: text[:30]),
    "no config": ("config.yaml", None),
}
DAMAGED_EPISODES = {
    "half the episodes": ("episodes.csv", lambda text: "\n".join(text.splitlines()[:3])),
    "empty episodes": ("episodes.csv", lambda text: ""),
    "text among the episodes": ("episodes.csv", lambda text: text.replace("20.0", "fast")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_run_is_named_and_left_out(lab, capsys, damage):
    *_, broken = lab.seeds({}, [1, 3, 1000])
    name, spoil = DAMAGE[damage]
    file = broken.path / name
    file.write_text(spoil(file.read_text())) if spoil else file.unlink()
    lab.report()
    assert lab.returns()["sac"]["mean"] == "2.0"
    assert f"Left out: {broken.path}" in capsys.readouterr().out
    assert "seed2" in lab.text("summary.tex")


@pytest.mark.parametrize("damage", DAMAGED_EPISODES)
def test_damaged_episodes_are_named_and_cost_only_the_tables_of_cases(lab, capsys, damage):
    *_, broken = lab.seeds({}, [1, 3, 8])
    file = broken.path / "episodes.csv"
    file.write_text(DAMAGED_EPISODES[damage][1](file.read_text()))
    lab.report()
    assert (lab.returns()["sac"]["mean"], lab.returns("cases_test")["sac"]["mean"]) == (
        "4.0",
        "2.0",
    )
    assert f"{file} is damaged" in capsys.readouterr().out


def test_damaged_curves_and_sketches_cost_only_their_figures(lab, capsys):
    runs = lab.seeds({}, [1, 3], cases=("a",))
    for run, name in itertools.product(runs, ("progress.csv", "sketches.npz")):
        (run.path / name).write_bytes(b"\xff\x00")
    lab.report("figures=true")
    printed = capsys.readouterr().out
    assert "progress.csv is damaged" in printed
    assert "sketches.npz is damaged" in printed
    assert lab.returns()["sac"]["seeds"] == "2"


def test_a_sweeps_report_says_what_is_missing(lab, capsys, monkeypatch):
    monkeypatch.setattr("rlexp.reports.charts.draw_charts", lambda subject: [])
    unscored = {"suites": {}, "suite_details": {}, "validation": {}}
    runs = [
        lab.run(),
        lab.run(None, 1, summary=unscored | {"status": "running"}),
        lab.run({"agent.name": "ppo"}, summary=unscored | {"status": "failed"}),
        lab.run({"agent.name": "q"}, summary=unscored | {"status": "interrupted", "pruned": True}),
        RunFolder(lab.root / "never" / "seed0"),
    ]
    report_runs([], lab.root, runs)
    assert {label: row["seeds"] for label, row in lab.returns().items()} == {"ppo": "0", "sac": "1"}
    printed = capsys.readouterr().out
    for said in (
        "interrupted: sac seed 1",
        "failed: ppo seed 0",
        "pruned: q seed 0",
        "never/seed0",
    ):
        assert said in printed
        assert said in lab.text("summary.tex")
    assert str(lab.root / "report") in printed

    report_runs([], lab.root, runs[1:])
    assert lab.rows() == []
    assert "failed: ppo seed 0" in lab.text("summary.tex")
    report_runs([], lab.root, runs[-1:])
    assert "never/seed0 was not started" in lab.text("index.html")


def test_a_folder_with_nothing_readable_is_refused(lab):
    (lab.root / "seed0").mkdir(parents=True)
    with pytest.raises(InputError, match="no run that can be read"):
        lab.report()


def test_tables_load_no_simulator_nor_matplotlib_and_runs_loads_no_pandas(lab):
    lab.seeds({}, [1, 2])
    program = (
        "import sys, rlexp.cli.runs; assert 'pandas' not in sys.modules; "
        "import rlexp.cli.main, rlexp.reports.results; "
        "assert rlexp.cli.main.execute(['report', sys.argv[1], 'figures=false']) == 0; "
        "assert not {'torch', 'numba', 'matplotlib'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program, lab.root]).returncode == 0
