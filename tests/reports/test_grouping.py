"""What is averaged with what, and what it is called."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlexp.reports.data.labels import Config, find_factors, make_labels


def means(rows):
    return {label: (float(row["mean"]), int(row["seeds"])) for label, row in rows.items()}


def test_an_agent_explains_its_hyperparameters_but_not_the_envs(lab):
    ppo = {"agent.name": "ppo", "agent.lr": 0.5, "agent.clip": 0.2, "train.steps": 5}
    lab.run({"env.wind": 0} | ppo)
    lab.run({"env.wind": 0})
    lab.report()
    assert list(lab.returns()) == ["ppo", "sac"]

    lab.run({"env.wind": 0, "agent.lr": 0.0003})
    lab.run({"env.wind": 2} | ppo)
    lab.report()
    expected = ["ppo wind=0", "ppo wind=2", "sac wind=0 lr=0.0003", "sac wind=0 lr=0.001"]
    assert list(lab.returns()) == expected


def test_a_preset_explains_its_keys(lab):
    for car, mass in (("grip", 250), ("dynamic", 180)):
        choices = {"agent": "sac", "env/car": car}
        lab.run({"env.car.mass": mass, "env.car.drag": mass / 50}, summary={"choices": choices})
    lab.report()
    assert list(lab.returns()) == ["car=dynamic", "car=grip"]


def test_a_key_that_is_not_set_goes_unsaid(lab):
    for start in (None, "/runs/a/seed0"):
        lab.run({"init_from": start})
    lab.report()
    assert list(lab.returns()) == ["sac", "sac continued"]

    lab.run({"init_from": "/runs/b/seed0"})
    lab.report()
    assert list(lab.returns()) == ["sac", "sac init_from=a/seed0", "sac init_from=b/seed0"]


def test_variants_go_by_name_with_the_baseline_first(lab):
    for name, lr in (("slow", 1), ("fast", 3), ("usual", 2)):
        lab.run({"variant": name, "baseline": "usual", "agent.lr": lr})
    lab.report()
    assert list(lab.returns()) == ["usual", "slow", "fast"]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sets(st.tuples(st.sampled_from("ab"), *[st.integers(0, 2)] * 7), min_size=2, max_size=12))
def test_different_configs_get_different_labels(points):
    keys = ["agent.x", "env.x", "agent.y", "env.z", "reward.w", "train.v", "agent.u"]
    configs = [Config({"agent": a}, dict(zip(keys, rest, strict=True))) for a, *rest in points]
    assert len(set(make_labels(find_factors(configs)))) == len(points)


def test_a_label_of_many_keys_is_cut_short():
    configs = [Config({}, {f"agent.k{k}": trial + k for k in range(9)}) for trial in (0, 10)]
    assert make_labels(find_factors(configs))[0] == "k0=0 k1=1 k2=2 k3=3 +5 more"


def test_two_hashes_of_release_0_1_with_equal_configs_are_versions_the_newest_first(lab):
    old = lab.seeds({}, [1, 2, 3], code="old")
    lab.eval(old[0], {"env.wind": 1})
    lab.seeds({}, [10, 20], code="new")
    lab.report()
    name = old[0].read_summary().hash[:6]
    found = [(row["task"], row["mean"], row["seeds"]) for row in lab.rows(metric="return")]
    assert found == [("toy", "15.0", "2"), (f"toy (version {name})", "2.0", "3")]
    assert [path.name for path in lab.root.glob("report/*evals.csv")] == [
        f"version_{name}_evals.csv"
    ]


def test_a_copied_run_counts_once(lab, capsys):
    first, _ = lab.seeds({}, [0, 6])
    shutil.copytree(first.path, lab.root / "backup" / "seed0")
    lab.report()
    assert means(lab.returns()) == {"sac": (3, 2)}
    assert "is the same run as" in capsys.readouterr().out


def test_suites_with_different_keys_stay_apart(lab):
    for seed, (key, gain) in enumerate([("old", 1), ("old", 3), ("new", 50)]):
        lab.run(None, seed, key=key, gain=gain)
    lab.report()
    found = {row["suite_key"]: float(row["mean"]) for row in lab.rows(metric="return")}
    assert found == {"oldtest": 2, "newtest": 50}


def test_tasks_stay_apart_even_under_one_env_name(lab):
    for name, gain in (("Left-v0", 1), ("Right-v0", 100)):
        lab.seeds({"env.name": "gym", "env.id": name}, [gain, gain + 0.1, gain - 0.1])
    lab.report()
    rows = lab.rows(metric="return")
    assert {row["task"]: float(row["mean"]) for row in rows} == pytest.approx(
        {"gym Left-v0": 1, "gym Right-v0": 100}
    )
    assert {row["best"] for row in rows} == {"False"}


@pytest.mark.parametrize(("key", "best"), [("agent.lr", "True"), ("reward.goal", "False")])
def test_returns_under_different_rewards_have_no_best(lab, key, best):
    for value, gains in ((1, [1, 2, 3]), (2, [101, 102, 103])):
        for seed, gain in enumerate(gains):
            lab.run({key: value}, seed, gain=gain, lap_s=200 - gain)
    lab.report()
    assert [row["best"] for row in lab.rows(metric="return")] == ["False", best]
    assert [row["best"] for row in lab.rows(metric="lap_s")] == ["False", "True"]
    assert ("different rewards" in lab.text("summary.tex")) == (best == "False")
