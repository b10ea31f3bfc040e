import shlex
import shutil
import subprocess

import numpy as np
import pytest
from matplotlib.colors import to_hex

from rlexp.core.errors import InputError
from rlexp.reports.files.scores_file import read_scores

GAINS = {
    "left": {"ppo": [0, 10, 20], "sac": [30, 50, 100]},
    "right": {"ppo": [-9, -8, -7], "sac": [-7.5, -3, 1]},
}


def aggregates(lab, group):
    return {row["statistic"]: float(row["value"]) for row in lab.rows("aggregate", group=group)}


def test_scores_are_normalised_from_the_worst_run_to_the_best_or_by_a_file(lab, capsys):
    lab.tasks(GAINS)
    lab.report()
    means = {(r["task"], r["group"]): float(r["mean"]) for r in lab.rows("benchmark")}
    assert means == pytest.approx({(t, g): np.mean(GAINS[t][g]) for t in GAINS for g in GAINS[t]})
    assert lab.text("aggregate.csv").startswith("group,statistic,value,low,high\n")
    # Normalised, sac has 0.3, 0.5 and 1 on the left, and 0.15, 0.6 and 1 on the right.
    expected = {"iqm": 2.4 / 4, "mean": 3.55 / 6, "median": 3.55 / 6, "optimality_gap": 2.45 / 6}
    assert aggregates(lab, "sac") == pytest.approx(expected)
    assert "0 is its worst run and 1 its best" in lab.text("benchmark.tex")
    assert float(lab.rows("improvement", group="sac")[0]["value"]) == pytest.approx(17 / 18)
    assert "sac has the best normalised IQM over 2 tasks: 0.60." in capsys.readouterr().out

    lab.report(lab.file("scores.csv", "task,low,high\nunused,0,1\nRIGHT,-10,0\nleft,0,50\n"))
    # Now 0.6, 1 and 2, and 0.25, 0.7 and 1.1.
    expected = {"iqm": 0.85, "mean": 5.65 / 6, "median": 5.65 / 6, "optimality_gap": 1.45 / 6}
    assert aggregates(lab, "sac") == pytest.approx(expected)


def test_a_group_that_lacks_a_task_is_named_and_not_aggregated(lab, capsys):
    lab.tasks(GAINS | {"left": GAINS["left"] | {"lucky": [99, 98, 97]}})
    lab.report()
    for name in ("aggregate", "improvement"):
        assert {row["group"] for row in lab.rows(name)} == {"ppo", "sac"}
    assert lab.rows("benchmark", group="lucky", task="right")[0]["seeds"] == "0"
    for text in (capsys.readouterr().out, lab.text("benchmark.tex"), lab.text("aggregate.tex")):
        assert "lucky lacks right" in text

    lab.tasks({"stray": {"q": [1]}})
    lab.report()
    assert "No group has every task" in capsys.readouterr().out
    assert not (lab.root / "report/aggregate.csv").exists()


def test_a_task_without_a_scale_or_with_unlike_rewards_is_named_and_not_aggregated(lab):
    lab.tasks(GAINS | {"solved": {"ppo": [5, 5], "sac": [5, 5]}})
    metrics = {"metrics": {"return": {"label": "Return", "better": "higher", "percent": False}}}
    for agent, weight in (("ppo", 100), ("sac", 1)):
        settings = {"env.name": "paid", "agent.name": agent, "reward.goal": weight}
        lab.seeds(settings | {"variant": agent}, [weight, 2 * weight], summary=metrics)
    lab.report()
    assert aggregates(lab, "sac")["iqm"] == pytest.approx(0.6)
    assert "all runs score the same: solved" in lab.text("aggregate.tex")
    assert "rewards differ: paid" in lab.text("aggregate.tex")


def test_a_lead_with_a_failed_seed_is_not_marked_nor_called_best(lab, capsys):
    lab.tasks({task: {"ppo": [0, 1, 2], "sac": [100, 101, 102]} for task in GAINS})
    lab.report()
    assert r"\textbf{0.99}" in lab.text("aggregate.tex")
    lab.run({"env.name": "left"}, 3, summary={"status": "failed"})
    lab.report()
    assert r"\textbf" not in lab.text("aggregate.tex") + lab.text("improvement.tex")
    assert "Failed episodes or seeds may explain the score of sac" in capsys.readouterr().out


def test_where_lower_is_better_the_lowest_scores_1(lab):
    for task in GAINS:
        lab.tasks({task: {"ppo": [0, 0]}}, lap_s=10)
        lab.tasks({task: {"sac": [1, 1]}}, lap_s=30)
    view = lab.file("view.yaml", "metrics: [lap_s]")
    lab.report(view)
    assert [aggregates(lab, group)["mean"] for group in ("ppo", "sac")] == [1, 0]
    assert lab.rows("improvement", group="ppo")[0]["value"] == "1.0"
    with pytest.raises(InputError, match=r"line 2: left is scored by Lap \(s\), where lower"):
        lab.report(view, lab.file("scores.csv", "task,low,high\nleft,10,30\nright,30,10"))


def test_a_method_keeps_its_name_though_its_defaults_go_with_the_task(lab):
    for task, default in (("left", 0.1), ("right", 0.2)):
        for lr, typed in ((default, ""), (0.5, "agent.lr=0.5")):
            summary = {"command": f"python -m rlexp {typed}"}
            lab.run({"env.name": task, "agent.lr": lr}, gain=lr, summary=summary)
    for lr in (0.1, 0.5):  # labelled by their rate alone, they would pass for the others
        summary = {"command": f"python -m rlexp agent.lr={lr}"}
        lab.run({"env.name": "third", "agent.name": "q", "agent.lr": lr}, summary=summary)
    lab.report()
    found = {(r["task"], r["group"]) for r in lab.rows("benchmark") if r["mean"]}
    expected = {(task, group) for task in GAINS for group in ("sac", "sac lr=0.5")}
    assert found == expected | {("third", "q lr=0.1"), ("third", "q lr=0.5")}


def test_variants_that_name_their_task_are_compared_by_agent_and_given_settings_are_noted(lab):
    for lr, task in enumerate(GAINS):
        for agent in ("ppo", "sac"):
            settings = {"env.name": task, "agent.name": agent, "variant": f"{task}_{agent}"}
            typed = {"command": "python -m rlexp" + f" agent.lr={lr}" * (agent == "ppo")}
            lab.run(settings | {"agent.lr": lr}, summary=typed)
    lab.report()
    assert [row["group"] for row in lab.rows("benchmark")] == ["ppo", "sac"] * 2
    assert list(lab.returns(task="left")) == ["left_ppo", "left_sac"]
    assert "From task to task, ppo differed in agent.lr." in lab.text("benchmark.tex")


def test_an_unresolved_comparison_gets_a_number_of_seeds_and_its_commands(lab, capsys):
    lab.tasks({task: {"ppo": [0, 1, 2], "sac": [1, 2, 3], "q": [-90, -91, -92]} for task in GAINS})
    lab.tasks({"tied": dict.fromkeys(("ppo", "sac", "q"), (5, 5, 5))})
    lab.report()
    (own,), (across,) = (lab.rows("more_seeds", task=task) for task in ("left", "all"))
    # Cohen's (1988) table gives 17 of each for a difference of one standard deviation.
    assert (own["group"], own["other"], own["more_seeds"]) == ("sac", "ppo", "14")
    assert own["command"] == "python -m rlexp -m env=left agent=sac,ppo 'seed=range(3,17)'"
    assert shlex.split(across["command"])[4:6] == ["env=left,right,tied", "agent=sac,ppo"]
    assert 0 < int(across["more_seeds"]) < 14
    again = f"python -m rlexp report {lab.root} figures=false"
    assert f"{across['command']}\n  {again}\n" in capsys.readouterr().out


def test_a_group_has_one_colour_in_every_figure_and_every_panel_a_title(lab, charts):
    lab.tasks({"left": {"dqn": [1, 2], "ppo": [2, 4]}, "right": {"ppo": [1, 2], "sac": [4, 8]}})
    lab.report("figures=true")
    colours = {}
    for axes in (axes for chart in charts.values() for axes in chart.figure.axes):
        assert axes.get_title()
        for artist, label in zip(*axes.get_legend_handles_labels(), strict=True):
            colour = artist[0].get_facecolor() if isinstance(artist, tuple) else artist.get_color()
            colours.setdefault(label.strip(), set()).add(to_hex(colour))
    assert colours == {"dqn": {"#0072b2"}, "ppo": {"#d55e00"}, "sac": {"#009e73"}}
    assert [a.get_title() for a in charts["", "benchmark_curves"].figure.axes] == ["left", "right"]
    # Its runs are 2 and 4 of 0.5 to 4, and 1 and 2 of 0.5 to 8; half of that half-way.
    (curve,) = charts["", "aggregate_curves"].figure.axes[0].lines
    expected = [[50, (0.5 / 7.5 + 0.5 / 3.5) / 2], [100, (1.5 / 7.5 + 1.5 / 3.5) / 2]]
    np.testing.assert_allclose(curve.get_xydata(), expected)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_tables_and_figures_fit_a_two_column_article(lab):
    rng, agents = np.random.default_rng(0), ("dqn", "ppo", "sac", "my_50%_variant")
    tasks = [f"MountainCar_{k}-v0" for k in range(5)]
    lab.tasks({t: {a: rng.normal(-500, 200, 2).tolist() for a in agents} for t in tasks})
    lab.report("figures=true")
    floats = [("table", rf"\input{{{k}.tex}}") for k in ("benchmark", "aggregate", "improvement")]
    floats += [("table*", r"\input{benchmark.tex}")]
    for kind, names in (
        ("figure*", ["aggregate", "benchmark_curves", "benchmark_scores"]),
        ("figure", ["profile", "improvement", "aggregate_curves"]),
    ):
        floats += [(kind, rf"\includegraphics{{{name}.pdf}}") for name in names]
    body = "".join(rf"\begin{{{kind}}}{text}\end{{{kind}}}" for kind, text in floats)
    (lab.root / "report/paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
        rf"\begin{{document}}Results.{body}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    done = subprocess.run(command, cwd=lab.root / "report", capture_output=True, errors="replace")
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout[-2000:]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffTask;Low;High\r\n;;\r\nHöpper;-20,5;3.234,0\r\n",
        'Reference scores\n\nnote,HIGH,low,task\n,"3,234.0",−20.5, Höpper \n# the end\n',
        "task\tlow\thigh\nHöpper\t-20.5\t3,234\n".encode("utf-16"),
        "env,random,expert,\rHöpper,-2.05e1,3 234,\r".encode("cp1252"),
        "task   low    high\nHöpper -20.5  3234",
        "```csv\ntask,low,high\nHöpper,-２０．５,3234\n```\n",
    ],
)
def test_a_scores_file_is_read_as_people_save_it(lab, content):
    lab.file("scores.csv", content)
    assert [row[:3] for row in read_scores(lab.root.parent / "scores.csv")] == [
        ("Höpper", -20.5, 3234)
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("left,0,many", "line 3: `many` is not a number"),
        ("left,0,nan", "line 3: `nan` is not a number"),
        ("left,,1", "line 3: a score is missing"),
        ("left,0", "line 3: the header has 3 cells, and this row 2"),
        ("left,0,1,5", "line 3: the header has 3 cells, and this row 4"),
        ('left,0,"1,234"', "line 3: 1,234 could be 1234 or 1.234"),
        ("left,2,2", "line 3: low and high are both 2"),
        ("left,0,1\nLeft,0,2", "line 4: Left has other scores in .*line 3"),
        ("left,5,1", "line 3: left is scored by Return, where higher is better"),
        ("lefft,0,1", "has no row for left.*lefft"),
    ],
)
def test_a_bad_scores_file_gets_one_message_and_changes_nothing(lab, rows, message):
    lab.tasks({task: {"sac": [1]} for task in GAINS})
    with pytest.raises(InputError, match=message):
        lab.report(lab.file("scores.csv", f"task,low,high\nright,0,1\n{rows}\n"))
    assert not (lab.root / "report").exists()
