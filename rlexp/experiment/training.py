"""The training loop: learn, log, validate and checkpoint."""

import time
from collections.abc import Callable

import numpy as np

from rlexp.core.agent import Tree
from rlexp.core.archive import load_tree, save_tree
from rlexp.core.errors import InputError
from rlexp.core.policies import PolicyProxy
from rlexp.core.task import Policy, Setup
from rlexp.experiment.config import RunConfig
from rlexp.experiment.curves import Curves
from rlexp.experiment.evaluation import Evaluator
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.progress import Clock, Progress, Stop
from rlexp.experiment.saved_agent import SavedAgent, load_players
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
        setup = Setup(agent.num_envs, config.reward, config.aug, players=players, cores=cores)
        self.env = task.make_env(setup)
        seed = config.seed if seed is None else seed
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
            if config.init_from:
                self.learner.load_weights(SavedAgent.open(config.init_from).weights)
            plays_itself = players.keys() - task.saved_players()
            self._freeze(self.learner.weights() if plays_itself else None)
        self.curves = Curves(folder, config, rows)

    def train(
        self, notify: Callable[[Progress], object], stop: Stop, pause_at: int | None = None,
        before_saving: Callable[[], None] = lambda: None,
    ) -> None:  # fmt: skip
        """Returns at the end of the budget, or with a checkpoint at `pause_at` steps or `stop`."""
        env, settings = self.env, self.config.train
        saved_at, notified_at = time.monotonic(), 0.0
        last_step = settings.steps if pause_at is None else pause_at
        while env.steps < last_step and not stop.requested:
            before = env.steps
            self.learner.advance()
            validation_is_due = self._passed_mark(before, settings.validations)
            if validation_is_due or self._passed_mark(before, _CURVE_POINTS):
                self._log(validation_is_due)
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

    def _log(self, validate: bool) -> None:
        training_s = self.clock.wall_seconds - self._set_up_s
        row = {"steps": self.env.steps, "wall_seconds": round(training_s, 3)}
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
            best = {"weights": weights, "steps": self.env.steps, "validation": means}
            save_tree(self.folder.checkpoint("best"), best)
        return means

    def _save(self, *, resumable: bool) -> None:
        last = {"weights": self.learner.weights(), "steps": self.env.steps}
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
