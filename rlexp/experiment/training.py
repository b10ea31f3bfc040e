"""The training loop: learn, log, validate and checkpoint."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from rlexp.core.agent import Tree
from rlexp.core.archive import load_tree, save_tree
from rlexp.core.errors import InputError
from rlexp.core.policies import PolicyProxy
from rlexp.core.streams import stream_key
from rlexp.core.task import Policy, Setup
from rlexp.experiment.config import RunConfig
from rlexp.experiment.continuation import Start
from rlexp.experiment.curves import Curves
from rlexp.experiment.evaluation import Evaluator
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.progress import Clock, Progress, Stop
from rlexp.experiment.saved_agent import load_players
from rlexp.experiment.watchdog import report_activity

_CURVE_POINTS = 100
_NOTIFY_EVERY_S = 0.25


class Trainer:
    """Picks up from the folder's checkpoint, if it has one.

    All that shapes the result happens at fixed steps, and only saving goes by the clock, so a
    resumed run ends exactly as an unbroken one.
    """

    def __init__(
        self,
        config: RunConfig,
        folder: RunFolder,
        clock: Clock,
        cores: int = 1,
        seed: int | None = None,
    ) -> None:
        self.config, self.folder, self.clock = config, folder, clock
        task, agent = config.env, config.agent
        self._frozen_policy: Policy  # the agent as of the last point on its curves, for self-play
        players = load_players(task.players(), task, PolicyProxy(lambda: self._frozen_policy))
        setup = Setup(
            agent.num_envs, config.reward, config.aug, players=players, cores=cores,
            has_busy_learner=agent.learns_while_stepping,
        )  # fmt: skip
        self.env = task.make_env(setup)
        seed = config.seed if seed is None else seed
        self.start = Start.of(config)
        if self.start and self.start.is_same_task:  # or it would replay the earlier episodes
            seed = stream_key(seed, self.start.steps) % 2**31
        self.env.reset(seed=seed)
        self.learner = agent.learner(self.env, seed, config.train.steps, config.device)
        self.evaluator = Evaluator(config, task.validation_suite(), cores=cores)
        self.score: float | None = None
        self._best_score = -np.inf

        rows, self._set_up_s = [], clock.wall_seconds  # the curves leave set-up time out
        if folder.checkpoint("resume").is_file():
            saved = load_tree(folder.checkpoint("resume"))
            self.env.load_state(saved["env"])
            self.learner.load_weights(saved["weights"])
            self.learner.load_state(saved["learner"])
            self._freeze(saved["frozen"])
            clock.carry_over(*saved["seconds"])
            rows, self.score = saved["curves"], saved["score"]
            self._set_up_s += saved.get("set_up_s", 0.0)
            # Without it, a later and worse agent would pass for the best.
            if self.score is not None and not folder.checkpoint("best").is_file():
                raise InputError(
                    f"{folder.checkpoint('best')} is missing. Restore it, or delete "
                    f"{folder.checkpoint('resume')} to train from the start."
                )
            if folder.checkpoint("best").is_file():
                self._best_score = load_tree(folder.checkpoint("best"))["validation"]["score"]
        else:
            folder.checkpoint("best").unlink(missing_ok=True)
            if self.start:
                self.start.prepare(self.learner)
                rows = self.start.curves()
                self._set_up_s -= rows[-1]["wall_seconds"] if rows else 0.0
            plays_itself = players.keys() - task.saved_players()
            self._freeze(self.learner.weights() if plays_itself else None)
        self.curves = Curves(folder, config, rows)

    @property
    def steps(self) -> int:
        """With those of the run that it goes on from."""
        return self.env.steps + (self.start.steps if self.start else 0)

    def train(
        self, notify: Callable[[Progress], object], stop: Stop, pause_at: int | None = None,
        before_saving: Callable[[], None] = lambda: None,
    ) -> None:  # fmt: skip
        """Returns at the end of the budget, or with a checkpoint at `pause_at` steps or `stop`."""
        env, settings = self.env, self.config.train
        saved_at, notified_at = time.monotonic(), 0.0
        last_step = settings.steps if pause_at is None else pause_at
        if self.start and self.score is None:  # so that it never ends worse than it began
            self._validate_in_turn(self._validate)
        while env.steps < last_step and not stop.requested:
            before = env.steps
            self.learner.advance()
            validation_is_due = self._passed_mark(before, settings.validations)
            if validation_is_due:
                self._validate_in_turn(partial(self._log, validate=True))
            elif self._passed_mark(before, _CURVE_POINTS):
                self._log(validate=False)
            now = time.monotonic()
            if validation_is_due or now - notified_at > _NOTIFY_EVERY_S:
                notify(Progress(env.steps, settings.steps, self.score, validation_is_due))
                notified_at = now
            if now - saved_at >= settings.checkpoint_s:
                before_saving()
                self._save(resumable=True)
                saved_at = time.monotonic()
        before_saving()
        self._save(resumable=env.steps < settings.steps or pause_at is not None)

    def close(self) -> None:
        self.env.close()
        self.evaluator.env.close()

    def _passed_mark(self, before: int, marks: int) -> bool:
        total = self.config.train.steps
        return self.env.steps * marks // total > before * marks // total

    def _freeze(self, weights: Tree | None) -> None:
        self._frozen = weights
        if weights is not None:
            self._frozen_policy = self.config.agent.policy(weights, self.env.interface)

    def _validate_in_turn(self, validation: Callable[[], object]) -> None:
        """A task that exists once first finishes its training episode, unless training is over."""

        def take_turn() -> None:
            self.env.before_reset = None
            validation()

        if self.config.env.exists_once and self.env.steps < self.config.train.steps:
            self.env.before_reset = take_turn
        else:
            take_turn()

    def _log(self, validate: bool) -> None:
        if self.curves.rows and self.curves.rows[-1]["steps"] == self.steps:
            return  # a validation that had waited for its turn has just done so
        training_s = self.clock.wall_seconds - self._set_up_s
        row = {"steps": self.steps, "wall_seconds": round(training_s, 3)}
        row |= self.env.pop_episode_stats()
        row |= {f"agent/{name}": value for name, value in self.learner.statistics().items()}
        if self._frozen is not None:
            self._freeze(self.learner.weights())
        if validate:
            row |= {f"validation/{k}": v for k, v in self._validate().items() if v is not None}
        self.curves.add(row)
        if validate:
            self.curves.flush()

    def _validate(self) -> dict[str, float | None]:
        weights = self.learner.weights()
        means = validation_means(self.evaluator, weights)
        self.score = means["score"]
        if self.score is not None and self.score >= self._best_score:
            self._best_score = self.score
            best = {"weights": weights, "steps": self.steps, "validation": means}
            best["optimiser"] = self.learner.optimiser_state()
            save_tree(self.folder.checkpoint("best"), best)
        return means

    def _save(self, *, resumable: bool) -> None:
        last = {"weights": self.learner.weights(), "steps": self.steps}
        self.curves.flush()
        save_tree(self.folder.checkpoint("last"), last)
        if resumable:
            state = {
                "env": self.env.state(),
                "learner": self.learner.state(),
                "frozen": self._frozen,
                "curves": self.curves.rows,
                "score": self.score,
                "set_up_s": self._set_up_s,
                "seconds": [self.clock.wall_seconds, self.clock.cpu_seconds],
            }
            with report_activity(None):  # a large buffer takes a while, which is no stall
                save_tree(self.folder.checkpoint("resume"), last | state)


def validation_means(evaluator: Evaluator, weights: Tree) -> dict[str, float | None]:
    outcome = evaluator.score(weights)
    return {"score": float(evaluator.config.env.score(outcome.episodes).mean())} | outcome.means()
