"""What --help prints."""

from rlexp.cli.arguments import describe_options
from rlexp.cli.commands import all_commands
from rlexp.config.composer import Composer
from rlexp.config.launch import Launch
from rlexp.config.overrides import APPENDED_GROUPS, Override
from rlexp.config.planning import run_config
from rlexp.config.search_path import SearchPath
from rlexp.experiment.config import RunConfig

_USAGE = """\
rlexp: reinforcement-learning studies in minutes, with numbers you can defend.

Train, evaluate and print the results:
  python -m rlexp env=fsracing agent=sac +aug=mirror
  python -m rlexp env=cartpole agent=ppo train.steps=5e4 seed=1

Sweep with -m, then get tables and figures. The same command again resumes:
  python -m rlexp -m env=fsracing agent=sac,ppo seed=0,1,2
  python -m rlexp -m +experiment=racing_ablations dry_run=true

Every option of a task and an agent: python -m rlexp env=fsracing agent=sac --help
The config that a command would use: --cfg job, or a part of it with --package agent
Where that config comes from: --info
Your own YAML files and modules: --config-dir DIR
Your own primary config: --config-path DIR --config-name NAME
To replace a file that rlexp did not write: overwrite=true, with any command
Completion in the shell: eval "$(rlexp -sc install=bash)"
Learning curves: tensorboard --logdir runs

Other commands, each with its own --help:"""


def print_usage(files: SearchPath) -> None:
    print(_USAGE)
    for name, command in dict(all_commands(files)).items():
        print(f"  {name:<12}{command.summary}")
    print()
    for group in (group for group in files.groups() if group != "tuned"):
        print(f"{'+' * (group in APPENDED_GROUPS) + group + '=':<13}", end="")
        print(", ".join(files.options(group)))
    print("", *describe_options(RunConfig), *describe_options(Launch), sep="\n")


def print_options(composer: Composer, overrides: list[Override]) -> None:
    config = run_config(composer.compose(overrides).tree)
    tree = config.dump()
    for key, plugin in (("env", config.env), ("agent", config.agent)):
        print(f"{key}={plugin.name}")
        print(*describe_options(plugin, tree[key], f"{key}."), sep="\n")
    print("Reward weights", *(f"  reward.{k}={v:g}" for k, v in config.reward.items()), sep="\n")
    print("Features", "  " + ", ".join(f.name for f in config.env.interface().features), sep="\n")
    print("The run", *describe_options(RunConfig, tree), *describe_options(Launch), sep="\n")
