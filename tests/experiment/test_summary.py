import json
from pathlib import Path

import pytest

from rlexp.experiment.folder import RunFolder

STORED = Path(__file__).parents[1] / "stored"
QUICK = "env=corridor agent=tally train.steps=100"


@pytest.mark.parametrize("name", ["q", "dqn", "sac", "ppo", "pacsim"])
def test_rewriting_a_summary_of_0_1_0_changes_nothing(tmp_path, name):
    def parse(text):
        return json.loads(text, parse_int=lambda digits: f"int {digits}")

    stored = json.loads((STORED / name / "summary.json").read_text("utf-8"))
    text = json.dumps(stored | {"added_by_hand": [1]})
    (tmp_path / "summary.json").write_text(text, "utf-8")
    folder = RunFolder(tmp_path)
    folder.write_summary(folder.read_summary())
    assert parse((tmp_path / "summary.json").read_text("utf-8")) == parse(text)


@pytest.mark.parametrize(
    ("key", "value"),
    [("suite_details", None), ("suite_details", {}), ("hash", None), ("inputs", {"task": {}})],
)
def test_every_command_names_the_damage_in_a_summary(cli, key, value):
    run = cli(QUICK).folder
    summary = json.loads((run / "summary.json").read_text("utf-8")) | {key: value}
    text = json.dumps({k: v for k, v in summary.items() if v is not None})
    (run / "summary.json").write_text(text, "utf-8")

    assert "\ndamaged" in cli(f"{QUICK} dry_run=true").out
    for line in (
        QUICK,
        f"{QUICK} seed=1 init_from=runs",
        "eval runs",
        "eval -m runs",
        "export runs",
        "watch runs video=a.gif",
        "report runs",
        "runs",
        "runs runs",
        "runs merge runs runs",
    ):
        result = cli(line)
        printed = result.out + result.err
        assert f"summary.json is damaged: see its {key}." in printed, line
        assert "Traceback" not in printed, line
    assert (run / "summary.json").read_text("utf-8") == text
