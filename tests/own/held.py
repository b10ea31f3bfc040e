"""An agent that tests can interrupt in mid-run, however quick or busy the machine is."""

import sys
import time
from pathlib import Path

from tally import Tally, TallyLearner


class Held(Tally):
    def learner(self, env, seed, total_steps, device):
        return HeldLearner(env, seed, 0.9 * total_steps)


class HeldLearner(TallyLearner):
    """In a process of its own, it stops stepping shortly before the end."""

    def __init__(self, env, seed, last_step):
        super().__init__(env, seed)
        self.last_step = last_step

    def advance(self):
        if self.env.steps > self.last_step and "pytest" not in sys.modules:
            time.sleep(0.01)
            return
        is_first = self.env.steps == 0
        super().advance()
        if is_first:
            Path("stepped").write_text("")
