"""What makes a run outdated, and what does not."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rlexp
from rlexp.core.files import PACKAGE_DIR
from rlexp.experiment.training import Trainer

# The rollout's seeds are small, so only the record can tell what later episodes read.
LATE = "({} if self.np_random_seed > 1000 else 1)"
IMPORTS = "import importlib, runpy, numpy"


@pytest.mark.parametrize(
    ("pay", "name", "content"),
    [
        ("json.loads(Path('price.json').read_text())", "price.json", "{}"),
        ("numpy.loadtxt(Path(__file__).parent / 'data/p.txt')", "data/p.txt", "{}"),
        ("importlib.import_module('he' + 'lper').PRICE", "helper.py", "PRICE = {}"),
        ("runpy.run_path('rules/pay.py')['PRICE']", "rules/pay.py", "PRICE = {}"),
    ],
)
def test_an_input_that_is_read_late_outdates_the_run_until_it_is_put_back(
    project, pay, name, content
):
    project.task(LATE.format(pay), IMPORTS)
    project.write(name, content.format(2))
    first = project.train()
    project.write(name, content.format(5))
    second = project.train()
    assert (first.paid, second.paid) == (2, 5) and name in second.text
    project.train("seed=1")
    assert project.report() == [[(5, 2)], [(2, 1)]]
    project.write(name, content.format(2))
    assert project.report() == [[(2, 1)], [(5, 2)]]
    again = project.train()
    assert again.folder == first.folder and not again.is_fresh


def test_a_variable_counts_if_the_task_asks_for_it_and_a_secret_is_not_stored(project, monkeypatch):
    more = f"{IMPORTS}\nos.environ.setdefault('SHOP_GL', 'egl'), dict(os.environ)"
    project.task(LATE.format("os.getenv('RATE', 2)"), f"{more}\nos.environ.get('SHOP_TOKEN')")
    monkeypatch.setenv("SHOP_GL", "osmesa")
    monkeypatch.setenv("SHOP_TOKEN", "hunter2")
    first = project.train()
    assert "SHOP_TOKEN" not in (first.folder / "summary.json").read_text()
    monkeypatch.setenv("UNRELATED", "1")
    assert not project.train().is_fresh
    monkeypatch.setenv("RATE", "3")
    result = project.train()
    assert result.paid == 3 and "variable RATE" in result.text


def test_a_file_that_appears_or_joins_a_listed_folder_is_a_change(project):
    read = "sum(int(path.read_text()) for path in Path('levels').glob('*.txt')) + bonus()"
    bonus = "def bonus():\n    try:\n        return int(Path('bonus').read_text())\n"
    project.task(LATE.format(read), f"{IMPORTS}\n{bonus}    except OSError:\n        return 0")
    project.write("levels/a.txt", 1)
    assert project.train().paid == 1
    project.write("levels/notes.md", "words")
    assert not project.train().is_fresh
    project.write("levels/b.txt", 2)
    assert project.train().paid == 3
    project.write("bonus", 10)
    assert project.train().paid == 13


@pytest.mark.parametrize(
    ("pay", "name"),
    [
        ("1 + Path('flag').exists()", "flag"),
        ("1 + len(glob.glob('levels/*/pay.txt'))", "levels/new/pay.txt"),
        ("len(os.listdir('levels'))", "levels/order"),
        ("sum(ThreadPoolExecutor(1).map(numpy.loadtxt, ['.cache/a.txt']))", ".cache/a.txt"),
        ("subprocess.check_output(['cat', '.cache/a.txt'])", ".cache/a.txt"),
    ],
)
def test_roundabout_ways_to_depend_on_a_file(project, pay, name):
    imports = "import glob, subprocess, numpy\nfrom concurrent.futures import ThreadPoolExecutor"
    project.task(LATE.format(pay), imports)
    project.write("levels/old/notes.md", "")
    project.write(".cache/a.txt", 1)
    assert (project.train().paid, project.train().is_fresh) == (1, False)
    project.write(name, 2)
    assert project.train().paid == 2


@pytest.mark.parametrize("name", ["PASSENGERS", "ROOM_TEMP", "KEY_REWARD"])
def test_a_variable_counts_however_its_name_is_spelled(project, monkeypatch, name):
    project.task(LATE.format(f"os.environ[{name.lower()!r}.upper()]"))
    for value in (1, 2):
        monkeypatch.setenv(name, str(value))
        assert project.train().paid == value
    assert project.report() == [[(2, 1)], [(1, 1)]] and f"{name}=1" in project.printed


def test_the_config_files_behind_make_env_are_no_inputs_of_a_task_that_calls_it(project):
    project.task(1, "import rlexp\nrlexp.make_env('acrobot')")
    inputs = json.loads((project.train().folder / "summary.json").read_text())["inputs"]
    assert [key for key in inputs["task"] if key.startswith("file:")] == ["file:shop.py"]


def test_a_module_that_became_a_package_is_another_version(project):
    project.task(LATE.format("helper.PRICE"), "import helper")
    project.write("helper.py", "PRICE = 1")
    project.train()
    (project.path / "helper.py").unlink()
    project.write("helper/__init__.py", "PRICE = 5")
    project.train("seed=1")
    assert project.report() == [[(5, 1)], [(1, 1)]]


def test_a_task_that_differs_in_every_process_is_not_trained_again(project, spawn, workdir):
    project.path = workdir
    project.task("hash('a') % 1000")
    outputs = [spawn(project.line, PYTHONHASHSEED=seed).communicate()[0] for seed in ("7", "8")]
    assert "This run is finished" in outputs[1]


@pytest.mark.parametrize("mode", ["w", "a"])
def test_trying_a_task_out_leaves_its_own_log_as_it_was(project, mode):
    start = f"lambda self: print('made', file=open('made.txt', {mode!r}))"
    project.task(
        f"open('log.txt', {mode!r}).write(str(self.np_random_seed))", f"Shop.__init__ = {start}"
    )
    assert project.run(project.line, "dry_run=true").code == 0
    assert not list(project.path.glob("*.txt"))
    project.train()
    project.write("made.txt", "mine")
    before = {path: path.read_text() for path in project.path.glob("*.txt")}
    assert not project.train().is_fresh and len(before) == 2
    assert all(path.read_text() == text for path, text in before.items())


def test_the_rollout_notices_a_change_whose_cause_nothing_recorded(project, monkeypatch):
    project.task("sys.shop_price", "import sys")
    for price in (1, 5):
        monkeypatch.setattr(sys, "shop_price", price, raising=False)
        result = project.train()
        assert result.paid == price
    assert "behaviour" in result.text and project.report() == [[(5, 1)], [(1, 1)]]


@pytest.mark.parametrize("draw", ["numpy.random.rand()", "numpy.random.default_rng().random()"])
def test_a_task_that_ignores_its_seed_is_not_trained_again_and_again(project, draw):
    project.task(draw, "import numpy")
    assert [project.train("env.checks=false").is_fresh for _ in range(2)] == [True, False]


def test_an_installed_task_counts_by_its_version_and_a_library_shows_under_the_tables(
    project, spawn, workdir
):
    site = workdir / "site-packages"

    def train(seed, **versions):
        shutil.rmtree(site, ignore_errors=True)
        for name, version in versions.items():
            (site / f"{name}-{version}.dist-info").mkdir(parents=True)
            (site / name).mkdir()
            (site / name / "__init__.py").touch()
        shutil.copy(project.path / "shop.py", site / "shop/__init__.py")
        line = f"{project.line} seed={seed} root={project.path}/runs"
        return spawn(line, PYTHONPATH=str(site)).communicate()[0]

    project.task(1, "import maths")
    train(0, shop="1.0", maths="1.0")
    assert "afresh" not in train(1, shop="1.0", maths="2.0")
    assert "the version of shop" in train(0, shop="1.1", maths="2.0")
    assert project.report() == [[(1, 1)], [(1, 2)]]
    assert "The version of maths differs: 1.0 for q seed 0; 2.0 for q seed 1" in project.printed


def test_outputs_comments_and_a_move_change_nothing(project):
    logger = (
        "class Logger(gym.Wrapper):\n"
        "    def __init__(self, env, log):\n"
        "        super().__init__(env)\n"
        "        print(os.urandom(8), file=open(log, 'a'), flush=True)\n"
        "        open(log).read()\n"
    )
    project.task("Path(__file__).with_name('price').read_text()", logger)
    project.write("price", 3)
    wrapper = "env.wrappers=[{_target_:shop.Logger,log:log.txt}]"
    first = project.train(wrapper)
    project.task("Path(__file__).with_name('price').read_text()", f'{logger}# why\n"""Words."""')
    project.path = project.path.rename(project.path.with_name("moved"))
    again = project.train(wrapper)
    assert not again.is_fresh and again.folder.parts[-2:] == first.folder.parts[-2:]
    assert "Changed" not in project.run("eval runs").text


def test_a_moved_project_finds_its_data_files(project):
    project.write("mazes/tiny.txt", "1 3\n0\n")
    line = "env=maze env.file=mazes/tiny.txt agent=q train.steps=2000 episodes=1"
    assert project.run(line).code == 0
    project.path = project.path.rename(project.path.with_name("moved"))
    assert "is finished" in project.run(line).text
    result = project.run("eval runs")
    assert result.code == 0 and "Changed" not in result.text


def test_an_edit_between_two_learning_rates_gives_a_section_for_each_version(project):
    for pay, lr in ((1, 0.1), (5, 0.2)):
        project.task(pay)
        for seed in (0, 1):
            project.train(f"agent.lr={lr}", f"seed={seed}")
    assert project.report() == [[(5, 2)], [(1, 2)]]
    assert "differs in shop.py" in project.printed and "*" not in project.printed


def test_an_edited_maze_file_is_another_version_of_the_task(project):
    line = "env=maze env.file=maze.txt agent=q train.steps=20000 episodes=1"
    mazes = ["2 3\n0\n", "2 3\n1\n0 1 1 1\n"]
    for maze, lr in zip(mazes, (0.5, 1), strict=True):
        project.write("maze.txt", maze)
        assert project.run(line, f"agent.lr={lr}").code == 0
    project.write("maze.txt", mazes[0])
    assert len(project.report()) == 2
    assert "agent.lr=0.5" in (project.path / "runs/report/index.html").read_text().split("<h2>")[1]
    assert "the data in maze.txt" in project.run(line, "agent.lr=1").text


def test_an_edit_that_crashed_hides_nothing(project):
    project.task(1)
    for seed in range(3):
        project.train(f"seed={seed}")
    project.task("1 / 0")
    assert project.run(project.line).code == 1
    project.task(1)
    assert project.report() == [[(1, 3)]] and "failed: q seed 0" in project.printed


def test_an_edit_to_an_agent_gives_rows_of_one_table(project):
    project.task(1)
    agent = "from rlexp.agents.q import Q\nclass Mine(Q):\n    pass\n"
    for more in ("", "EDITED = True"):
        project.write("mine.py", agent + more)
        result = project.train("agent._target_=mine.Mine")
    assert "mine.py" in result.text and project.report() == [[(1, 1), (1, 1)]]
    assert "q (code " in project.printed and "differs in mine.py" in project.printed


def test_merged_versions_pool_their_seeds_and_tables_say_so(project):
    project.task(1)
    first = project.train().folder
    project.train("agent.lr=0.9")
    project.task(1, "print('hello')")
    second = project.train("seed=1").folder
    assert "shop.py" in project.run("runs merge", first.parent, second.parent).text
    assert project.report() == [[(1, 2), (1, 1)]] and "runs merge" in project.printed
    assert not project.train().is_fresh
    assert "already" in project.run("runs merge", first, second).text
    project.task(2)
    third = project.train().folder
    assert "several versions" in project.run("runs merge", "runs", third).text


def test_a_file_that_is_edited_under_a_run_fails_it(project, monkeypatch):
    project.task("Path('price').read_text()")
    project.write("price", 1)
    log = Trainer._log

    def log_then_edit(trainer, validate):
        log(trainer, validate)
        if trainer.env.steps == 32:
            project.write("price", 55)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_log", log_then_edit)
        result = project.run(project.line)
    assert result.code == 1 and "price changed while" in result.text
    assert project.train().paid == 55


def test_what_a_simulator_writes_for_the_task_to_read_is_no_input(project):
    project.task("os.system(f'echo {os.urandom(8).hex()} > result') * len(open('result').read())")
    assert [project.train().is_fresh for _ in range(2)] == [True, False]


def test_a_file_that_only_a_helping_process_reads_is_recorded(project, monkeypatch):
    monkeypatch.setattr("rlexp.experiment.launcher._usable_cores", lambda: 2)
    pay = f"time.sleep(1e-3) or (open('price').read() if os.getpid() != {os.getpid()} else 1)"
    project.task(pay, "import time")
    project.write("price", 1)
    assert "file:price" in (project.train().folder / "summary.json").read_text()


def test_a_colleague_repeats_a_run_from_its_copy_of_the_code(project, make_project, tmp_path):
    project.task("helper.PRICE", "import helper")
    project.write("mine/helper.py", "PRICE = 7  # é")
    project.write("mine/agent/eager.yaml", "defaults: [q, _self_]\nlr: 1.0")
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", "-C", project.path]
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    run = project.train("--config-dir", "mine", "agent=eager").folder
    summary = json.loads((run / "summary.json").read_text())
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True)
    assert summary["git_commit"] == head.strip()
    colleague = make_project(shutil.copytree(run / "code", tmp_path / "colleague"))
    again = colleague.run(summary["command"].removeprefix("python -m rlexp"))
    assert again.folder.parts[-2:] == run.parts[-2:] and "7.00" in again.text


def test_values_survive_storage(project):
    project.task("self.options['pay'][0] * (self.options['cap'] == -float('inf'))")
    result = project.train("env.kwargs.pay={0:7}", "env.kwargs.cap=-inf")
    assert result.paid == 7 and "7.00" in project.run("eval runs").text
    other = project.run("eval runs env.kwargs.cap=inf")
    assert other.code == 0 and "0.00" in other.text
    assert project.train("env.kwargs.pay={0:7}", "env.kwargs.cap=inf").paid == 0
    assert len(project.report()[0]) == 2
    assert len(rlexp.load_results(project.path / "runs").evals) == 2


def test_test_seed_leaves_validation_alone(cli):
    line = "env=corridor agent=tally train.steps=400"
    first, second = (cli(f"{line} test_seed={k} root=r{k}") for k in (0, 1))
    assert first.summary["validation"] == second.summary["validation"]
    assert first.summary["suites"] != second.summary["suites"]


@pytest.mark.parametrize(
    ("file", "old", "new", "is_same"),
    [
        ("experiment/training.py", "self.score >= self._best", "self.score <= self._best", False),
        ("envs/racing/tracks/track.py", "Check that positions", "Are positions {length_m}", True),
        ("envs/racing/task.py", "To score on 14", "For scores on 14", True),
    ],
)
def test_the_training_loop_counts_and_a_message_does_not(workdir, file, old, new, is_same):
    shutil.copytree(PACKAGE_DIR, workdir / "rlexp", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in ("conf", "tracks"):
        (workdir / folder).symlink_to(PACKAGE_DIR.parent / folder)
    command = [sys.executable, "-B", "-m", "rlexp", "agent=pursuit", "dry_run=true"]
    before, source = subprocess.check_output(command), Path("rlexp", file).read_text()
    assert old in source
    Path("rlexp", file).write_text(source.replace(old, new))
    assert (subprocess.check_output(command) == before) == is_same
