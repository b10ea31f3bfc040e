import pandas as pd
import pytest
import yaml

LINE = "agent=pursuit episodes=2 suite=test env.tracks.validation=builtin"


def contents(folder):
    return {p: p.read_bytes() for p in folder.rglob("*") if p.is_file() and "evals" not in p.parts}


def test_eval_gives_the_logged_episodes_and_leaves_the_run_alone(cli):
    run = cli(LINE)
    before, again = contents(run.folder), cli("eval runs episodes=3")
    assert contents(run.folder) == before and again.folder.parent == run.folder / "evals"
    rows = again.table("episodes.csv").query("episode < 2").reset_index(drop=True)
    pd.testing.assert_frame_equal(rows, run.table("episodes.csv"))


def test_a_group_replaces_its_subtree_and_values_go_on_top(cli):
    cli(f"{LINE} env.car.lock_rad=0.5 env.sensor.range_m=9")
    result = cli("eval runs env.car.friction=1.2 env/car=reference out=there")
    env = yaml.safe_load((result.folder / "config.yaml").read_text())["env"]
    assert result.folder.name == "there" and env["sensor"]["range_m"] == 9
    assert [env["car"][key] for key in ("model", "lock_rad", "friction")] == ["reference", 0.4, 1.2]


def test_recorded_steps_add_up_to_their_episodes(cli):
    cli("env=corridor agent=random")
    result = cli("eval runs record=true")
    steps, episodes = result.table("steps.csv").groupby("episode"), result.table("episodes.csv")
    assert (steps["t"].min() == 0).all()
    assert steps["t"].max().tolist() == episodes["length"].tolist()
    assert steps["reward"].sum().tolist() == pytest.approx(episodes["return"].tolist())


def test_epsilon_makes_a_good_agent_worse(cli):
    greedy = cli("env=corridor agent=tally train.steps=2000").summary["suites"]["test"]
    assert cli("eval runs epsilon=0.8").summary["suites"]["test"]["length"] > 1.5 * greedy["length"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("agent.lr=1", "how the agent was trained"),
        ("env.frame_stack=2", "differ"),
        ("env.cell=2", "Did you mean cells"),
        ("suite=tset", "Did you mean test"),
        ("out={run}", "already holds"),
        ("epsilon=0,0.5", "Add -m"),
    ],
)
def test_bad_input(cli, line, message):
    run = cli("env=corridor agent=tally train.steps=100").folder
    before, result = contents(run), cli(f"eval runs {line.format(run=run)}")
    assert result.code == 2 and message in result.err
    assert contents(run) == before and not (run / "evals").exists()


def test_a_sweep_of_runs_and_levels_ends_in_a_probe_curve(cli, workdir):
    for seed in (0, 1):
        cli(f"env=corridor agent=tally train.steps=500 seed={seed}")
    assert "holds 2 runs" in cli("eval runs").err
    result = cli("eval -m runs epsilon=0,0.3,0.6")
    assert result.code == 0, result
    assert len(list(workdir.glob("runs/*/*/*/evals/*/episodes.csv"))) == 6
    assert list(workdir.glob("runs/report/*probe*.png"))


def test_evals_with_an_edited_group_file_are_kept_apart(cli, workdir):
    cli("env=corridor agent=random")
    (workdir / "reward").mkdir()
    results = []
    for goal in (2, 3):
        (workdir / "reward/mine.yaml").write_text(f"goal: {goal}")
        results.append(cli("eval runs --config-dir . reward=mine"))
    assert results[0].folder != results[1].folder
    assert len({result.summary["suite_details"]["test"]["key"] for result in results}) == 2
