"""Runs of Pong and the grid worlds, through the command line but in this process."""

import json
from pathlib import Path

import pytest

from rlexp.cli.main import execute


@pytest.fixture
def train(tmp_path, capsys):
    """Trains the run that the words describe, and returns its folder and its test results."""

    def run(*words):
        assert execute([*" ".join(words).split(), f"root={tmp_path}"]) == 0
        folder = Path(capsys.readouterr().out.rpartition("Run folder: ")[2].strip())
        return folder, json.loads((folder / "summary.json").read_text())["suites"]

    return run


@pytest.fixture
def refusal(tmp_path, capsys, monkeypatch):
    """The message with which a command is refused."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        assert execute(" ".join(words).split()) == 2
        return capsys.readouterr().err

    return run
