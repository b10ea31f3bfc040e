"""What it costs to record a run's inputs.

The difference between two whole runs drowns in their noise, so this times the parts themselves.
"""

from pathlib import Path

from timing import Table, spread, timed

_TIMER = """
import os, sys, time
spent = 0.0
def clocked(function, clock):
    def run(*arguments, **options):
        global spent
        before, began = spent, clock()
        try:
            return function(*arguments, **options)
        finally:
            spent = before + clock() - began
    return run
def family_time():
    import resource
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
add_hook = sys.addaudithook
sys.addaudithook = lambda hook: add_hook(clocked(hook, time.perf_counter))
from rlexp.cli import main
from rlexp.core import reads
from rlexp.experiment import catalogue, provenance
catalogue.behaviour = clocked(catalogue.behaviour, family_time)
reads.Recording.check = clocked(reads.Recording.check, family_time)
for name in ("__init__", "_copy_code", "inputs"):
    setattr(provenance.RunLog, name, clocked(getattr(provenance.RunLog, name), family_time))
execute = main.execute
main.execute = lambda arguments: (execute(arguments), print("recording", spent))[0]
main.main()
"""
_READER = """
import gymnasium
class Priced(gymnasium.RewardWrapper):
    def reward(self, reward):
        with open("price.txt") as file:
            return reward * float(file.read())
"""
_RUNS = {
    "`env=cartpole agent=ppo`": "env=cartpole agent=ppo",
    "`env=pong agent=q`": "env=pong agent=q",
    "CartPole with a wrapper that opens a file at every step": (
        "env=cartpole agent=ppo env.wrappers=[reader.Priced]"
    ),
}


def recording(seeds: range) -> Table:
    Path("reader.py").write_text(_READER)
    Path("price.txt").write_text("1")
    rows = [["Run", "CPU seconds", "Of those, recording (%)"]]
    for title, line in _RUNS.items():
        runs = [timed("-c", _TIMER, *line.split(), "name=recording", f"seed={k}") for k in seeds]
        shares = [100 * float(r.output.split("recording ")[-1]) / r.cpu_seconds for r in runs]
        rows.append([title, spread(run.cpu_seconds for run in runs), spread(shares)])
    return rows
