"""`watch`: a saved agent's test episodes, in a window or as a video."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from rlexp.cli.arguments import CommandLine, split_options
from rlexp.cli.evaluate import overridden
from rlexp.config.overrides import parse_single
from rlexp.core.errors import InputError, suggest
from rlexp.core.outputs import check_replaceable
from rlexp.core.settings import Count, Positive, Settings, Whole
from rlexp.core.task import Suite
from rlexp.experiment.config import RunConfig
from rlexp.experiment.saved_agent import SavedAgent, stored_tree

USAGE = """\
python -m rlexp watch RUN [RUN ...] [overrides]

  python -m rlexp watch RUN suite=competition case=FSG24 video=lap.gif
  python -m rlexp watch RUN failures=true env.missing_cones=0.3 video=failures.mp4

It shows the very episodes that `eval` scores, and takes the same overrides. Further runs appear
as ghosts. The window lists its keys.
"""


class Options(Settings):
    video: str | None = None
    """Write this .gif or .mp4 file, and open no window."""
    case: str | None = None
    """The case to start with, such as a track; null for the suite's first."""
    episode: Whole = 0
    """The episode to start with, as numbered in episodes.csv."""
    failures: bool = False
    """Show only the episodes that do not succeed."""
    clips: Count = 1
    """How many episodes a video holds."""
    speed: Annotated[Positive, Field(ge=0.05, le=100)] = 1.0
    """The playback speed, as a multiple of real time."""
    camera: str | None = None
    """One of the task's cameras, if it has several; null for its first."""
    checkpoint: Literal["best", "last"] = "best"
    """The checkpoint to show: the best on validation, or the last."""


def run(arguments: CommandLine) -> None:
    arguments.help_if_asked(USAGE, Options)
    composer, words = arguments.composer, arguments.words
    if not words:
        raise InputError("watch needs a run's folder: python -m rlexp watch RUN [video=lap.gif]")
    options, changes = split_options(list(map(parse_single, arguments.assignments)), Options)
    if options.video and not options.video.lower().endswith((".gif", ".mp4")):
        raise InputError(f"video={options.video}: end the name in .gif or .mp4.")
    if options.video:
        check_replaceable(Path(options.video).expanduser())
    agents = [SavedAgent.open(word, options.checkpoint) for word in words]
    configs = [overridden(composer, stored_tree(agent.folder), changes) for agent in agents]
    for agent, config in zip(agents, configs, strict=True):
        agent.check_fits(config.env)
        if type(config.env) is not type(configs[0].env):
            raise InputError(f"{agent.folder.path} is of another task. Watch one task at a time.")
    suite = configs[0].chosen_suites()[0]
    playlist = _playlist(options, configs[0], suite, agents[0])

    if options.video:  # a foreign task may look for a display as it draws
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    from rlexp.cli.views.viewer import Viewer

    viewer = Viewer(agents, configs, suite, playlist, options.speed)
    if options.camera:
        viewer.scene.use_camera(options.camera)
    if options.video:
        viewer.record(Path(options.video).expanduser(), options.clips)
        print(f"Wrote {options.video}")
    else:
        viewer.show()


def _playlist(
    options: Options, config: RunConfig, suite: Suite, agent: SavedAgent
) -> list[tuple[int, int]]:
    """Pairs of a case's index and an episode's number, from the chosen one on."""
    if options.case is not None and options.case not in suite.cases:
        raise InputError(
            f"case={options.case} is not in suite={suite.name}. "
            + suggest(options.case, suite.cases)
        )
    first, count = suite.cases.index(options.case or suite.cases[0]), len(suite.cases)
    if not options.failures:
        episodes = range(options.episode, options.episode + suite.episodes)
        return [((first + k) % count, episode) for episode in episodes for k in range(count)]

    from rlexp.experiment.evaluation import Evaluator

    succeeded = Evaluator(config, suite).score(agent.weights).episodes["success"]
    failed = [divmod(k, suite.episodes) for k, success in enumerate(succeeded) if not success]
    if failed := [pair for pair in failed if options.case is None or pair[0] == first]:
        return failed
    raise InputError(f"No episode of suite={suite.name} fails. Try another suite, or a probe.")
