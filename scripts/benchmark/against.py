"""Training steps a CPU second in this checkout and in another, such as the last release's.

    python scripts/benchmark/against.py OTHER_CHECKOUT

The two take turns in short bursts, so that a busy machine slows both alike.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import yaml
from peers import SAME_SETTINGS

BURSTS, BURST_S = 15, 0.25


def serve() -> None:
    """A line of overrides starts a learner. That line, and each empty one, gets a burst's rate."""
    from rlexp.core.task import Setup
    from rlexp.experiment.config import build_config

    for line in sys.stdin:
        if line.strip():
            command = [sys.executable, "-Pm", "rlexp", "--cfg", "job", *line.split()]
            config = build_config(yaml.safe_load(subprocess.check_output(command)))
            env = config.env.make_env(Setup(config.agent.num_envs, config.reward))
            env.reset(seed=0)
            learner = config.agent.learner(env, 0, 10**9, "cpu")
            while env.steps <= getattr(config.agent, "learning_starts", 0) + 5 * env.num_envs:
                learner.advance()
        first_step, began = env.steps, time.process_time()
        while time.process_time() - began < BURST_S:
            learner.advance()
        print((env.steps - first_step) / (time.process_time() - began), flush=True)


def _start(checkout: Path) -> subprocess.Popen:
    environment = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, __file__, "--serve"], env=environment, **pipes)


def _ask(server: subprocess.Popen, line: str) -> float:
    print(line, file=server.stdin, flush=True)
    return float(server.stdout.readline())


def compare(other: Path) -> None:
    with _start(Path(__file__).resolve().parents[2]) as ours, _start(other) as theirs:
        for line in SAME_SETTINGS:
            for server in (ours, theirs):
                _ask(server, line)
            pairs = [(_ask(ours, ""), _ask(theirs, "")) for _ in range(BURSTS)]
            rates = [f"{median(side) / 1000:.1f}" for side in zip(*pairs, strict=True)]
            ratio = median(mine / others for mine, others in pairs)
            print(f"| `{line}` | {' | '.join(rates)} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    serve() if sys.argv[1] == "--serve" else compare(Path(sys.argv[1]).resolve())
