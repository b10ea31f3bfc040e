from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from rlexp.core.errors import InputError
from rlexp.reports.files.view_file import read_view, view_text
from rlexp.reports.view import GroupEntry, View

QUICK = "env=corridor agent=q train.steps=200 episodes=1"


@pytest.fixture
def study(lab):
    for gain, agent in enumerate(("dqn", "ppo", "sac")):
        lab.seeds({"agent.name": agent}, [gain, gain + 1], suites=("test", "hard"), cases=("a",))
    return lab


def test_a_view_chooses_orders_labels_colours_and_sizes(study, charts, capsys):
    view = """
        groups:
          SAC: {label: Ours & co, color: teal}
          dqn:
        tasks: {toy: The toy}
        metrics: {lap_s: {label: Time, digits: 0}, Return: }
        suites: [hard]
        digits: 3
        width: 8.89 cm
    """
    study.report("figures=true", study.file("view.yaml", view))
    expected = [(g, "hard", m) for g in ("Ours & co", "dqn") for m in ("lap_s", "return")]
    assert [(row["group"], row["suite"], row["metric"]) for row in study.rows()] == expected
    assert r"Ours \& co & 1k & 2 & 20 & {\scriptsize (=)} & 2.500 &" in study.text("summary.tex")
    assert "The toy: Test results" in study.text("summary.tex")
    assert "Left out by the view: ppo." in capsys.readouterr().out
    lines = charts["The toy", "curves_steps"].figure.axes[0].lines
    assert [line.get_color() for line in lines] == ["#008080", "#0072b2"]
    assert [c.figure.get_figwidth() for c in charts.values()] == pytest.approx([3.5] * 3)


def test_smoothing_changes_the_figures_and_not_the_csv(lab, charts):
    lab.run(progress=[{"steps": k, "wall_seconds": k, "train/return": k % 2} for k in range(1, 21)])
    for smoothing, peak in ((0, 1), (0.1, 2 / 3)):
        lab.report("figures=true", lab.file("view.yaml", f"smoothing: {smoothing}"))
        heights = charts["toy", "curves_steps"].figure.axes[0].lines[0].get_ydata()
        assert max(heights[1:-1]) == pytest.approx(peak)
        assert {row["centre"] for row in lab.rows("curves")} == {"0.0", "1.0"}


def test_hiding_a_metric_does_not_hide_that_episodes_failed(lab):
    lab.seeds({}, [1, 2], success=0.5)
    lab.report(lab.file("view.yaml", "metrics: lap_s"))
    assert [row["flattered"] for row in lab.rows()] == ["True"]


def test_the_written_view_gives_the_same_report(lab):
    lab.tasks({task: {"ppo": [0, 1], "no": [2, 4]} for task in ("left", "right")})
    lab.report("statistic=deviation", lab.file("scores.csv", "task,low,high\nleft,0,9\nright,1,3"))
    first = {path: path.read_bytes() for path in lab.root.glob("report/*.*")}
    lab.report(lab.file("view.yaml", lab.text("view.yaml")))
    assert {path: path.read_bytes() for path in lab.root.glob("report/*.*")} == first


@given(st.text(min_size=1, max_size=200))
@example("\xa0")
def test_any_name_survives_a_view_file(tmp_path_factory, name):
    view, path = View(groups={name: GroupEntry(label=name)}), tmp_path_factory.getbasetemp() / "v"
    path.write_text(view_text(view, {"metrics": name}), "utf-8")
    assert read_view(path).groups == view.groups


def test_an_edited_view_is_used_and_never_replaced_unasked(study):
    study.report()
    file = study.root / "report/view.yaml"
    file.write_text(edited := file.read_text().replace("label: ppo", "label: Mine"))
    for options in ([], [f"view={file}"]):
        study.report(*options)
        assert list(study.returns()) == ["dqn", "Mine", "sac"]
    with pytest.raises(InputError, match="overwrite=true"):
        study.report(study.file("view.yaml", "digits: 1"))
    assert file.read_text() == edited
    file.unlink()
    study.report()
    assert list(study.returns()) == ["dqn", "ppo", "sac"]


def test_the_last_checkpoint_is_shown_once_it_has_been_scored(lab):
    runs, view = lab.seeds({}, [10, 20]), lab.file("view.yaml", "\ncheckpoint: last")
    lab.run({"agent.name": "random"}, gain=-1, summary={"steps": 0})
    for run in runs:
        with pytest.raises(InputError, match=f"line 2: .* eval -m {lab.root} checkpoint=last"):
            lab.report(view)
        lab.eval(run, {"checkpoint": "last"}, gain=3)
    lab.report(view)
    found = [(k, row["mean"], row["checkpoint"]) for k, row in lab.returns().items()]
    assert found == [("random", "-1.0", "last"), ("sac", "3.0", "last")]
    assert "Scored: the last checkpoint." in lab.text("cases_test.tex")


def test_several_folders_give_one_report(lab, tmp_path):
    lab.run(gain=1)
    lab.run(None, 1, gain=3, path=tmp_path / "more/seed1")
    lab.run({"agent.name": "ppo"}, gain=7, path=tmp_path / "more/ppo/seed0")
    lab.report(str(tmp_path / "more"), str(lab.root))
    assert {k: row["mean"] for k, row in lab.returns().items()} == {"ppo": "7.0", "sac": "2.0"}


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffGroups:\r\n  - sac: Ours\r\n  - dqn\r\n",
        "groups:\n- name: sac\n  Label: Ours  # é\n- name: dqn\n".encode("cp1252"),
        "---\ngroups: {sac: {label: Ours}, dqn: }\nmetrics: ALL".encode("utf-16"),
    ],
)
def test_a_view_is_read_as_people_write_it(lab, content):
    lab.file("view.yaml", content)
    expected = View(groups={"sac": GroupEntry(label="Ours"), "dqn": GroupEntry()})
    assert read_view(lab.root.parent / "view.yaml").model_dump() == expected.model_dump()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("smothing: 0", "line 2: there is no key `smothing`.*smoothing"),
        ("smoothing: 5", "line 2: `smoothing: 5`: it should be less than or equal to 1"),
        ("width: wide", "line 2: `width: wide`: it should be page, column"),
        ("digits: 2", "line 2: `digits` is given twice"),
        ("groups:\n  - ppo\n  - sak", "line 4: of the groups, none has the name `sak`"),
        ("groups:\n  sac:\n    colour: #ff0000", "line 4: # starts a comment"),
        ("groups:\n  sac: {colour: reddish}", "line 3: `colour: reddish`"),
        ("groups:\n  dqn: sac\n  sac:", "line 4: dqn and sac would both be called `sac`"),
        ("groups:\n\t- sac", "line 3: YAML allows no tabs"),
        ("groups: [sac\nsuites: test", "line 2: this is not valid YAML"),
        ("tasks:\n  Toy:\n    metric: laps", "line 4: toy has no metric `laps`"),
        ("suites: [easy]", "line 2: of the suites, none has the name `easy`.*hard, test"),
        ("a: &a [*a]", "over 20,000 values"),
    ],
)
def test_a_bad_view_gets_one_message_with_its_line(lab, text, message):
    for agent in ("dqn", "ppo", "sac"):
        lab.run({"agent.name": agent}, suites=("test", "hard"))
    with pytest.raises(InputError, match=message):
        lab.report(lab.file("view.yaml", f"digits: 1\n{text}\n"))
    assert not (lab.root / "report").exists()


def test_an_experiment_holds_a_view_which_later_reports_keep(cli, charts):
    Path("mine/experiment").mkdir(parents=True)
    file, line = Path("mine/experiment/x.yaml"), f"-m --config-dir mine +experiment=x {QUICK}"
    file.write_text("view: {checkpoint: final}")
    assert "`checkpoint: final`" in cli(line).err and not Path("runs/x").exists()

    file.write_text("view: {checkpoint: last, groups: {q: Tabular, later: Later}}")
    assert cli(line).code == cli("report runs/x figures=false").code == 0
    summary = Path("runs/x/report/summary.csv").read_text()
    assert ",Tabular," in summary and ",last," in summary
    assert "Add -m" in cli(f"{QUICK} view.digits=1").err
