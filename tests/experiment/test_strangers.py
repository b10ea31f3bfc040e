"""Opening a run executes nothing that it supplies or names."""

import shutil
import subprocess
import sys

import pytest
import yaml

import rlexp
from rlexp.core.errors import InputError

MARK = "import pathlib; pathlib.Path({!r}).touch()\n"
WRAPPER = "import gymnasium\nclass Wrap(gymnasium.Wrapper): pass\n"


@pytest.fixture
def stranger(project):
    """A run in theirs/, and a way to rewrite its task."""
    line = "env=cartpole agent=q train.steps=64 episodes=1 train.validations=1"
    run = shutil.move(project.run(line).folder, project.path / "theirs")
    marking = MARK.format(str(project.path / "ran"))
    project.write("theirs/extra.py", marking + WRAPPER)
    project.write(
        "tidy.py",
        f"{marking}A, B = 1, 2  # gym.register() comes later\ndef main(env):\n    return env\n",
    )

    def rewrite(**keys):
        config = yaml.safe_load((run / "config.yaml").read_text())
        (run / "config.yaml").write_text(yaml.safe_dump(config | {"env": config["env"] | keys}))

    return rewrite


@pytest.mark.parametrize(
    "keys",
    [
        {"wrappers": ["builtins.print"]},
        {"wrappers": ["numpy.asarray"]},
        {"wrappers": ["tidy.main"]},
        {"wrappers": ["tidy.A"]},
        {"wrappers": ["theirs.extra.Wrap"]},
        {"wrappers": ["pip.__main__.Wrap"]},
        {"id": "theirs.extra:CartPole-v1"},
        {"id": "tidy:CartPole-v1"},
        {"id": "this:CartPole-v1"},
        {"_target_": "theirs.extra.Wrap"},
    ],
    ids=str,
)
def test_only_classes_of_the_right_base_from_outside_the_run_are_built(
    project, stranger, monkeypatch, keys
):
    stranger(**keys)
    lines = ["eval theirs", "eval theirs dry_run=true", "watch theirs video=a.gif", "export theirs"]
    for line in [*lines, "env=cartpole agent=q init_from=theirs dry_run=true"]:
        result = project.run(line)
        assert result.code == 2 and ("must" in result.text or "runs no code" in result.text)
    monkeypatch.syspath_prepend(project.path)
    with pytest.raises(InputError):
        rlexp.load_agent(project.path / "theirs")
    assert not (project.path / "ran").exists() and "this" not in sys.modules


def test_nothing_is_loaded_from_a_run_that_is_the_working_or_the_config_folder(project, stranger):
    stranger(wrappers=["extra.Wrap"])
    assert "runs no code" in project.run("eval theirs --config-dir theirs").text
    shutil.copy(project.path / "theirs/extra.py", project.path / "theirs/numpy.py")
    command = [sys.executable, "-m", "rlexp", "eval", "."]
    done = subprocess.run(command, cwd=project.path / "theirs", capture_output=True, text=True)
    assert done.returncode == 2 and not (project.path / "ran").exists()


def test_code_beside_a_run_needs_the_users_word(project, stranger):
    stranger(wrappers=["sent.beside.Wrap"])
    project.write("sent/beside.py", (project.path / "theirs/extra.py").read_text())
    shutil.move(project.path / "theirs", project.path / "sent/seed0")
    assert "came with a run" in project.run("eval sent").text
    assert not (project.path / "ran").exists()
    assert project.run("eval sent --config-dir sent").code == 0


def test_a_wrapper_from_the_users_own_folder_is_built(project, stranger):
    project.write("mine.py", WRAPPER)
    stranger(wrappers=["mine.Wrap"])
    assert project.run("eval theirs").code == 0


def test_a_config_that_expands_without_end_is_refused(project, stranger):
    levels = "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(40))
    project.write("theirs/config.yaml", f"a0: &a0 [1]\n{levels}env: *a40\n")
    assert "values" in project.run("eval theirs").text
    assert "values" in project.run("report theirs").text
