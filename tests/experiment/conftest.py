"""A researcher's own folder, which tests edit between commands."""

import importlib
import io
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import pandas as pd
import pytest

from rlexp.cli.main import execute

SHOP = """\
import json, os
from pathlib import Path
import gymnasium as gym

class Shop(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def __init__(self, **options):
        self.options = options

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {{}}

    def step(self, action):
        return 0, float({pay}), True, False, {{}}

{more}
gym.register("Shop-v0", Shop)
"""


class Project:
    """One step of its task pays the expression `pay`, whatever the action."""

    line = "env=gym env.id=shop:Shop-v0 agent=q train.steps=64 train.validations=2 episodes=2"

    def __init__(self, path):
        self.path = path

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(str(text))

    def task(self, pay, more=""):
        self.write("shop.py", SHOP.format(pay=pay, more=more))

    def run(self, line, *more):
        """As a new process would, which has loaded none of the user's modules."""
        out, path, modules = io.StringIO(), list(sys.path), set(sys.modules)
        registered, before = set(gymnasium.registry), Path.cwd()
        os.chdir(self.path)
        importlib.invalidate_caches()
        try:
            with redirect_stdout(out), redirect_stderr(out):
                code = execute([*line.split(), *map(str, more)])
        finally:
            os.chdir(before)
            sys.path[:] = path
            for name in set(gymnasium.registry) - registered:
                if name.startswith("Shop"):
                    del gymnasium.registry[name]
            for name in set(sys.modules) - modules:
                if str(self.path.parent) in repr(vars(sys.modules[name]).get("__spec__")):
                    del sys.modules[name]
        text = out.getvalue()
        folder = self.path / text.rpartition("Run folder: ")[2].strip()
        return SimpleNamespace(code=code, text=text, folder=folder)

    def train(self, *more):
        result = self.run(self.line, *more)
        assert result.code == 0, result.text
        result.paid = pd.read_csv(result.folder / "episodes.csv")["return"].mean()
        result.is_fresh = "This run is finished" not in result.text
        return result

    def report(self):
        """The mean return and the seed count of each row, section by section."""
        result = self.run("report runs figures=false")
        assert result.code == 0, result.text
        self.printed = result.text
        try:
            rows = pd.read_csv(self.path / "runs/report/summary.csv")
        except pd.errors.EmptyDataError:
            return []
        sections = rows.query("metric == 'return' and seeds > 0").groupby("task", sort=False)
        return [list(zip(own["mean"], own["seeds"], strict=True)) for _, own in sections]


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return Project(tmp_path / "project")


@pytest.fixture
def make_project():
    return Project
