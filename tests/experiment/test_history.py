"""Whatever a researcher does, and in any order, no printed number is stale, mixed or missing."""

import itertools
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from rlexp.experiment.training import Trainer

SEEDS = st.integers(0, 2)
# The task pays factor × price. The remark is an edit that changes nothing of that.
EDITS = [("factor", 1), ("factor", 3), ("price", 1), ("price", 7), ("remark", 0), ("remark", 1)]


class Killed(BaseException):
    pass


def test_any_history_reports_what_was_trained(tmp_path, make_project):
    names, seen = itertools.count(), Counter()

    class History(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.project = make_project(tmp_path / f"project{next(names)}")
            self.states = [{"factor": 1, "price": 1, "remark": 0}]
            self.runs = {}  # (factor, price, remark) -> seed -> folder
            self.merged_factors = set()  # whose two remarks are declared equal
            self.write()

        @property
        def now(self):
            return tuple(self.states[-1].values())

        def version(self, state):
            factor, price, remark = state
            return factor, price, remark * (factor not in self.merged_factors)

        def seeds_of(self, version):
            return {s for k, own in self.runs.items() if self.version(k) == version for s in own}

        def write(self):
            factor, price, remark = self.now
            self.project.task(f"{factor} * int(Path('price').read_text())", f"REMARK = {remark}")
            self.project.write("price", price)

        @rule(edit=st.sampled_from(EDITS), seed=st.none() | SEEDS)
        def edit(self, edit, seed):
            self.states.append(self.states[-1] | dict([edit]))
            self.write()
            if seed is not None:
                self.add_seed(seed)

        @precondition(lambda self: len(self.states) > 1)
        @rule()
        def revert(self):
            self.states.pop()
            self.write()

        @rule(seed=SEEDS)
        def add_seed(self, seed):
            result = self.project.train(f"seed={seed}")
            assert f" {self.now[0] * self.now[1]}.00 " in result.text
            assert result.is_fresh == (seed not in self.seeds_of(self.version(self.now)))
            if result.is_fresh:
                self.runs.setdefault(self.now, {})[seed] = result.folder.parts[-4:]
            seen["resumed"] += "Resuming" in result.text

        @rule(seed=SEEDS)
        def kill(self, seed):
            log = Trainer._log

            def log_then_die(trainer, validate):
                log(trainer, validate)
                if trainer.env.steps >= 48:
                    raise Killed

            with pytest.MonkeyPatch.context() as patch, suppress(Killed):
                patch.setattr(Trainer, "_log", log_then_die)
                self.project.run(self.project.line, f"seed={seed}", "train.checkpoint_s=0")

        @rule()
        def move(self):
            self.project.path = self.project.path.rename(tmp_path / f"project{next(names)}")

        def twins(self):
            pairs = itertools.combinations(self.runs, 2)
            return [
                (a, b) for a, b in pairs if a[:2] == b[:2] and self.version(a) != self.version(b)
            ]

        @precondition(twins)
        @rule()
        def merge(self):
            pair = self.twins()[0]
            folders = ["/".join(next(iter(self.runs[state].values()))) for state in pair]
            assert "Merged" in self.project.run("runs merge", *folders).text
            self.merged_factors.add(pair[0][0])
            seen["merged"] += 1
            self.report()

        @precondition(lambda self: self.runs)
        @rule()
        def report(self):
            versions = {self.version(state) for state in self.runs}
            expected = {v: [(v[0] * v[1], len(self.seeds_of(v)))] for v in versions}
            found = self.project.report()
            assert sorted(found) == sorted(expected.values())
            if self.version(self.now) in expected:
                assert found[0] == expected[self.version(self.now)]
                assert "Changed since" not in self.project.printed
            seen["several versions"] += len(found) > 1

        def teardown(self):
            if self.runs:
                self.report()

    run_state_machine_as_test(History, settings=settings(max_examples=3, stateful_step_count=14))

    # Chance may leave out the rarer events, so one history has them all.
    history = History()
    history.kill(0)
    history.add_seed(0)
    history.edit(("remark", 1), 1)
    history.report()
    history.merge()
    history.move()
    history.edit(("price", 7), 0)
    history.revert()
    history.report()
    assert all(seen[event] for event in ("resumed", "merged", "several versions")), seen
