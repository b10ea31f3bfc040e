"""Run folders written by hand, with results that each test chooses."""

import csv
import hashlib
import itertools
import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from rlexp.cli import report as report_command
from rlexp.cli.arguments import CommandLine
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.summary import Summary

METRICS = {
    "success": {"label": "Laps", "better": "higher", "percent": True},
    "return": {"label": "Return", "better": "higher", "percent": False},
    "lap_s": {"label": "Lap (s)", "better": "lower", "percent": False},
}
DEFAULTS = {
    "env.name": "toy",
    "agent.name": "sac",
    "agent.lr": 0.001,
    "agent.gamma": 0.99,
    "reward.goal": 1.0,
    "train.steps": 1000,
}


class Lab:
    def __init__(self, root):
        self.root = root
        self._minutes = itertools.count()

    def run(
        self,
        settings=None,
        seed=0,
        *,
        code="",
        path=None,
        suites=("test",),
        cases=("a", "b"),
        key="k",
        progress=None,
        summary=None,
        **results,
    ):
        """A result is one value for every episode, or a list with one for each case."""
        settings = DEFAULTS | (settings or {}) | {"seed": seed}
        trained = {k: v for k, v in settings.items() if k not in ("seed", "variant", "baseline")}
        digest = hashlib.sha256(json.dumps([trained, code]).encode()).hexdigest()[:10]
        folder = RunFolder(path or self.root / f"run-{digest}" / f"seed{seed}")
        score = results.pop("score", 1.0)
        results = {"success": 1.0, "return": results.pop("gain", 0.0), "lap_s": 20.0} | results
        shape = (len(suites), len(cases))
        values = {k: np.broadcast_to(np.array(v, float), shape) for k, v in results.items()}
        folder.write_rows(
            "episodes.csv",
            [
                {"suite": suite, "case": case, "episode": episode}
                | {name: float(table[i, j]) for name, table in values.items()}
                for i, suite in enumerate(suites)
                for j, case in enumerate(cases)
                for episode in range(2)
            ],
        )
        curve = [{"steps": s, "wall_seconds": s / 100, "train/return": s + seed} for s in (1, 1000)]
        folder.write_rows("progress.csv", progress or curve)
        folder.write_config(_nested(settings))
        details = {"cases": len(cases), "episodes": 2, "trained_on": []}
        usual = {
            "format": 1,
            "status": "finished",
            "steps": 1000,
            "hash": digest,
            "seed": seed,
            "created": self._now(),
            "command": f"python -m rlexp agent={settings['agent.name']} seed={seed}",
            "choices": {"env": settings["env.name"], "agent": settings["agent.name"]},
            "metrics": METRICS,
            "suites": {
                suite: {name: _mean(table[i]) for name, table in values.items()}
                for i, suite in enumerate(suites)
            },
            "suite_details": {suite: details | {"key": key + suite} for suite in suites},
            "validation": {"steps": 900, "score": score},
        }
        folder.write_summary(Summary.model_validate(usual | (summary or {})))
        return folder

    def seeds(self, settings, gains, **more):
        return [self.run(settings, seed, gain=gain, **more) for seed, gain in enumerate(gains)]

    def tasks(self, gains, **more):
        """`gains` has, for each task and agent, the return of each seed."""
        for task, own in gains.items():
            for agent, values in own.items():
                for seed, gain in enumerate(values):
                    command = f"python -m rlexp env={task} agent={agent} seed={seed}"
                    curve = [
                        {"steps": s, "wall_seconds": s, "validation/return": gain * s / 1000}
                        for s in (500, 1000)
                    ]
                    extras = {"progress": curve, "cases": ("a",), "summary": {"command": command}}
                    self.run(
                        {"env.name": task, "agent.name": agent}, seed, gain=gain, **extras | more
                    )

    def file(self, name, content):
        """Writes a file of the user's, and gives the option that names it."""
        path = self.root.parent / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return f"{path.stem}={path}"

    def eval(self, run, overrides, *, path=None, steps=900, **results):
        path = path or run.path / "evals" / f"eval{next(self._minutes)}"
        parent = run.read_summary()
        summary = {"run": str(run.path), "overrides": overrides, "steps": steps}
        summary |= {"hash": parent.hash, "choices": parent.choices}
        folder = self.run(None, parent.seed, path=path, summary=summary, **results)
        folder.write_config(_nested(overrides, run.read_config()))
        return folder

    def report(self, *options):
        report_command.run(CommandLine([str(self.root), "figures=false", *options]))
        if (page := self.root / "report/index.html").exists():
            assert "Left out: figures/" not in page.read_text("utf-8")

    def rows(self, name="summary", **where):
        with (self.root / "report" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            return [row for row in csv.DictReader(file) if where.items() <= row.items()]

    def returns(self, name="summary", **where):
        """The rows of the return, by group."""
        return {row["group"]: row for row in self.rows(name, metric="return", **where)}

    def text(self, name):
        return (self.root / "report" / name).read_text(encoding="utf-8")

    def _now(self):
        return (
            datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=next(self._minutes))
        ).isoformat()


def _mean(values):
    return None if np.isnan(values).all() else float(np.nanmean(values))


def _nested(settings, tree=None):
    tree = tree or {}
    for key, value in settings.items():
        *parents, last = key.split(".")
        node = tree
        for parent in parents:
            node = node.setdefault(parent, {})
        node[last] = value
    return tree


@pytest.fixture
def charts(monkeypatch):
    """The figures of a report by their task and name. Their files stay empty, which is quick."""
    from rlexp.reports import charts as module

    found, draw = {}, module.draw_charts

    def keep(subject):
        drawn = draw(subject)
        found.update({(subject.title, chart.name): chart for chart, _ in drawn})
        return drawn

    monkeypatch.setattr(module, "_render", lambda figure, title: {"png": b""})
    monkeypatch.setattr(module, "draw_charts", keep)
    return found


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "runs")
