import gc
import json
import multiprocessing.forkserver
import os
import re
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings
from matplotlib import rc_context
from matplotlib.figure import Figure

from rlexp.cli.main import execute
from rlexp.config.composer import Composer
from rlexp.config.overrides import parse_single
from rlexp.config.planning import run_config
from rlexp.config.search_path import SearchPath, YamlSource, use_modules_in
from rlexp.core.files import bundled

OWN = Path(__file__).parent / "own"  # a user's own tasks, agent and YAML
SHARED = Path(__file__).resolve().parents[2] / "shared"
SLOW = [  # only `make test-all` runs these, so that CI stays within its time
    r"an_experiment_ends_in_its_report\[(?!onboard|control)",
    r"examples_of_a_page_work\[(extending|stable-baselines3|agents|racing|runs|config)",
    r"the_notebook_runs",
    r"circuits_survive_scrambling",
    r"a_noisy_recording_is_read_right_or_refused\[.*(miscoloured|missing)",
    r"crashes_twice.*\[line1",
    r"test_it_learns\[(line4|line6|env=pendulum agent=ddpg)",
    r"trained_on_like_a_built_in\[agent=(ddpg|dropout_sac)",
    r"a_sweep_sets_a_variant_beside_built_in",
    r"a_search_prunes_resumes",
    r"submitit_fills_the_same_folders",
    r"any_history_reports_what_was_trained",
    r"an_installed_task_counts_by_its_version",
    r"videos_need_no_display",
    r"q_solves_layouts_that_it_has_not_seen",
    r"one_layout_is_learnt_by_heart",
    r"two_launchers_on_one_folder",
    r"ppo_imitates_its_teacher",
    r"fitting_network_that_exports\[.*qrdqn",
    r"the_sb3_file_loads_and_trains_on",
    r"the_training_loop_counts_and_a_message_does_not\[envs",
]
USED_BY_MANY_JOBS = [
    *(f"rlexp.agents.{name}" for name in ("dqn", "ppo", "q", "sac", "q_table", "stock.learner")),
    *(f"rlexp.agents.deep.{kind}_policy" for kind in ("off", "on")),
    *(
        f"rlexp.envs.{name}.{part}"
        for name in ("gym", "pong", "racing")
        for part in ("env", "task")
    ),
]

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True)
settings.load_profile("quick")
use_modules_in(OWN)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if re.search("|".join(SLOW), item.name):
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    gc.collect()
    gc.set_threshold(20_000)
    gc.freeze()  # the libraries' objects live on, so no later collection need scan them


@pytest.fixture(scope="session", autouse=True)
def shared_set_up():
    """Spares a test the work that an earlier one has done. Spawned commands get none of this."""
    preload = multiprocessing.forkserver.set_forkserver_preload
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SearchPath, "load", once_per_choice(SearchPath.load))
        patch.setattr(SearchPath, "preset", once_per_choice(SearchPath.preset))
        # The first sweep's fork server serves all later ones, whose jobs would each import torch.
        patch.setattr(
            "multiprocessing.forkserver.set_forkserver_preload",
            lambda modules: preload([*USED_BY_MANY_JOBS, *modules]),
        )
        patch.setattr(os, "fsync", lambda descriptor: None)  # no test cuts the power
        yield


@pytest.fixture(autouse=True)
def quick_pdf_fonts(request, monkeypatch):
    """Embedding TrueType fonts takes half of a figure's time. The tests of reports still do."""
    if request.path.parent.name != "reports" and "cli" in request.fixturenames:
        monkeypatch.setattr(Figure, "savefig", rc_context({"pdf.fonttype": 3})(Figure.savefig))


def once_per_choice(read):
    """Hydra composes the same YAML files once, unless a test has written some of its own."""
    known = {}

    def remembered(files, *choice):
        key = repr((files._folders, files.config_name, choice))
        if not {bundled("conf"), OWN}.issuperset(files._folders) or "hydra" in repr(choice):
            return read(files, *choice)
        if key not in known:
            earlier = dict(YamlSource.loaded)
            YamlSource.loaded.clear()
            try:
                known[key] = read(files, *choice), dict(YamlSource.loaded)
            finally:
                YamlSource.loaded.update(earlier)
        result, texts = known[key]
        YamlSource.loaded.update(texts)
        if not isinstance(result, dict):
            result.hydra.runtime.cwd = str(Path.cwd())
        return result

    return remembered


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def folder(self):
        assert self.code == 0, self.err
        return Path(re.search(r"(?:Run folder|Written to): (.*)", self.out)[1]).absolute()

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    def table(self, name):
        return pd.read_csv(self.folder / name)


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """An empty working folder, with no real circuits installed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RLEXP_DATA", str(tmp_path / ".data"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


@pytest.fixture
def cli(workdir, capsys):
    """Runs a command line in this process. Further arguments are passed whole."""

    def run(line, *more):
        code = execute([*line.split(), *map(str, more), "--config-dir", str(OWN)])
        result = Result(code, *capsys.readouterr())
        assert "Left out: figures/" not in result.out
        return result

    return run


@pytest.fixture
def spawn(workdir):
    """Starts a command line as a process group of its own, and ends what is left of it."""
    started = []

    def start(line, **environment):
        command = [sys.executable, "-m", "rlexp", *line.split(), "--config-dir", str(OWN)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        options = {"env": os.environ | environment, "start_new_session": True, **pipes}
        # A shell starts a background job with Ctrl-C ignored, and children inherit that.
        inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
        started.append(subprocess.Popen(command, **options))
        signal.signal(signal.SIGINT, inherited)
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, 9)
        process.wait()


@pytest.fixture(scope="session")
def configure():
    composer = Composer(SearchPath([str(OWN)]))
    return lambda line="": run_config(composer.compose([*map(parse_single, line.split())]).tree)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        end = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        end("other people's data is not in ../shared")
    return SHARED


@pytest.fixture
def no_training(monkeypatch):
    """For input that must be refused. Else the test would sit through a whole run."""
    for name in ("attempt", "launch"):
        monkeypatch.setattr(f"rlexp.experiment.launcher.{name}", lambda *_: pytest.fail("it ran"))
