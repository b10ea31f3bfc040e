"""The text of --help."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from rlexp.cli.config.overrides import spell
from rlexp.core.validation import nested_settings

USAGE = """\
rlexp: reinforcement-learning studies in minutes, with numbers you can defend.

Train, evaluate and print the results:
  python -m rlexp env=fsracing agent=sac +aug=mirror
  python -m rlexp env=cartpole agent=ppo train.steps=5e4 seed=1

Sweep with -m, then get tables and figures. The same command again resumes:
  python -m rlexp -m env=fsracing agent=sac,ppo seed=0,1,2
  python -m rlexp -m +experiment=racing_ablations dry_run=true

Other commands, each with its own --help:
  eval RUN [overrides]   score a saved agent again, on other tracks or opponents too
  report DIR             CSV, LaTeX, figures and one HTML page
  runs [DIR|RUN]         list runs, or describe one
  watch RUN              a window, or video=lap.gif
  play human strong      Pong between any two players
  duel q dqn             two agents learn Pong against each other
  tournament DIR strong  Pong's round robin, with ratings
  export RUN             format=onnx|sb3 out=FILE
  tracks                 fetch, show, generate or convert racing tracks

Curves: tensorboard --logdir runs
Your own YAML and modules: --config-dir DIR
The config that a command would use: --cfg job
Every option of a task and an agent: python -m rlexp env=fsracing agent=sac --help
"""


def describe_options(
    model: type[BaseModel], values: dict[str, Any] | None = None, prefix: str = ""
) -> Iterator[str]:
    """A line for each option, with its value (by default its default) and its meaning."""
    for name, field in model.model_fields.items():
        key = field.alias or name
        value = (values or {}).get(key, "" if field.is_required() else field.default)
        if isinstance(field.default, BaseModel) and (nested := nested_settings(field.annotation)):
            inner = value if isinstance(value, dict) else value.model_dump(mode="json")
            yield from describe_options(nested, inner, f"{prefix}{key}.")
        elif field.description and name != "target" and not (prefix and name == "name"):
            shown = list(value) if isinstance(value, tuple) else value
            shown = shown if isinstance(shown, list | dict | int | float | None) else str(shown)
            yield f"  {f'{prefix}{key}={spell(shown)}':<40} {field.description}"
