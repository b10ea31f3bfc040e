"""What sweeps cost, and what they survive."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

from timing import Table, rlexp, timed

from rlexp.experiment.config import Train

RACING = "-m env=fsracing episodes=2 suite=test train.validations=2"
KILLS = 50

# Times each checkpoint of a run whose replay buffer is full.
_CHECKPOINT_TIMER = """
import time
from rlexp.cli.main import main
from rlexp.experiment.training import Trainer
save = Trainer._save
def timed_save(self, resumable):
    began = time.perf_counter()
    save(self, resumable=True)
    print("checkpoint", time.perf_counter() - began)
Trainer._save = timed_save
main()
"""


def sweeps(seeds: range) -> Table:
    pair = f"{RACING} agent=ppo train.steps=5e6 seed=0,1"
    rlexp(f"{RACING} agent=ppo train.steps=1e4 name=warm")
    serial, parallel = (rlexp(f"{pair} jobs={jobs} name=jobs{jobs}").seconds for jobs in (1, 2))
    tiny = f"{RACING} agent=ppo train.steps=1 train.validations=1 episodes=1 jobs=1 name=tiny"
    hundred = (
        f"{tiny} agent.lr=1e-4,3e-4,1e-3,3e-3,1e-2 agent.gamma=0.9,0.95,0.98,0.99 seed=range(5)"
    )
    first, again = rlexp(hundred).seconds, rlexp(hundred).seconds
    output = timed("-c", _CHECKPOINT_TIMER, "agent=sac", "train.steps=1e6", "suite=test").output
    checkpoint_s = float(output.split("checkpoint ")[1].split()[0])
    between_s = Train().checkpoint_s
    idle_s = rlexp("-m env=maze agent=random seed=range(20) jobs=1 name=idle").seconds
    return [
        ["Measure", "Result"],
        [
            "Two PPO jobs one at a time, and at once",
            f"{serial:.0f} s, {parallel:.0f} s: {serial / parallel:.2f} ×",
        ],
        ["20 jobs with next to nothing to do: the launcher's cost", f"{idle_s / 20:.2f} s a job"],
        ["100 racing jobs of one step each, one at a time", f"{first / 100:.2f} s a job"],
        ["The same sweep again, with its report", f"{again:.1f} s"],
        [
            "A SAC checkpoint with a full buffer",
            f"{checkpoint_s:.2f} s, {checkpoint_s / between_s:.1%} of the "
            f"{between_s:.0f} s between two",
        ],
    ]


def _results(root: str) -> dict[Path, bytes]:
    """Of the finished runs."""
    files = ("episodes.csv", "checkpoints/best.npz", "checkpoints/last.npz")
    return {
        summary.parent.relative_to(root): b"".join((summary.parent / f).read_bytes() for f in files)
        for summary in Path(root).glob("*/*/*/summary.json")
        if '"status": "finished"' in summary.read_text()
    }


def kills(seeds: range) -> Table:
    line = f"{RACING} agent=sac,ppo seed=range(5) train.steps=6e5 train.checkpoint_s=0.3"
    unbroken_s = rlexp(f"{line} root=unbroken").seconds
    rng, finished, lost, landed = random.Random(0), {}, 0, 0
    for _ in range(KILLS):
        began, command = time.time(), [sys.executable, "-m", "rlexp", *line.split(), "root=killed"]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, start_new_session=True
        ) as process:
            while process.poll() is None and not _has_started_since(began):
                time.sleep(0.02)
            time.sleep(rng.uniform(0, 2 * unbroken_s / KILLS))
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                landed += 1
        lost += len(finished.items() - (finished := _results("killed")).items())
    rlexp(f"{line} root=killed")
    expected, results = _results("unbroken"), _results("killed")
    changed = sum(results.get(run) != content for run, content in expected.items())
    return [
        ["Runs", "`kill -9` at random moments", "Finished runs lost", "Runs that differ by a byte"],
        [f"{len(expected)}", f"{landed}", f"{lost}", f"{changed}"],
    ]


def _has_started_since(moment: float) -> bool:
    return any(path.stat().st_mtime > moment for path in Path("killed").glob("*/*/*/config.yaml"))
