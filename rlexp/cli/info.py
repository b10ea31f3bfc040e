"""The flags that print something and run nothing: --help, --cfg, --info and --shell-completion."""

import logging
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from omegaconf import DictConfig, OmegaConf

from rlexp.cli.arguments import CommandLine, describe_options
from rlexp.cli.commands import all_commands
from rlexp.config.composer import Composer, job_settings
from rlexp.config.launch import Launch
from rlexp.config.overrides import APPENDED_GROUPS, Override, parse
from rlexp.config.planning import run_config
from rlexp.config.search_path import SearchPath
from rlexp.config.sweeps import list_requests
from rlexp.core.errors import InputError, suggest
from rlexp.experiment.config import RunConfig
from rlexp.experiment.loggers.settings import build_logger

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


class _WholeConfigLoader(ConfigLoaderImpl):
    """Shows Hydra the defaults and the tuning too."""

    def __init__(self, composer: Composer, typed: Sequence[Override] = ()) -> None:
        super().__init__(composer.files.loader.get_search_path())
        self.composer, self.typed = composer, typed

    def load_configuration(
        self, config_name: str | None, overrides: list[str], *_: Any, **__: Any
    ) -> DictConfig:
        typed = self.typed or [parse(text)[0] for text in overrides]
        composition = self.composer.compose(typed)
        return OmegaConf.create(composition.tree | {"hydra": job_settings(composition, typed, 0)})


def show_if_asked(arguments: CommandLine) -> bool:
    """Returns whether one of these flags was given."""
    composer, flags = arguments.composer, arguments.flags
    if flags.shell_completion:
        complete(composer, arguments.texts)
    elif flags.help and not arguments.texts:
        print_usage(composer.files)
    elif flags.help or flags.cfg or flags.info:
        sweeps = [parse(text, composer.files.options) for text in arguments.texts]
        requests, _ = list_requests(composer, sweeps)
        first = requests[0].overrides
        if len(requests) > 1:
            print(f"# The first of {len(requests)} jobs: {requests[0]}")
        if flags.help:
            print_options(composer, first)
        elif flags.cfg:
            print_config(composer, first, flags.cfg, flags.package)
        else:
            print_info(composer, first, flags.info)
    elif flags.resolve or flags.package:
        raise InputError("--resolve and --package need --cfg job.")
    else:
        return False
    return True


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
    config = run_config(whole := composer.compose(overrides).tree)
    tree = config.dump()
    for key, plugin in (("env", config.env), ("agent", config.agent)):
        print(f"{key}={plugin.name}")
        print(*describe_options(plugin, tree[key], f"{key}."), sep="\n")
    if logger := build_logger(whole.get("logger")):
        options = describe_options(logger, logger.model_dump(), "logger.")
        print(f"logger={logger.service}", *options, sep="\n")
    print("Reward weights", *(f"  reward.{k}={v:g}" for k, v in config.reward.items()), sep="\n")
    print("Features", "  " + ", ".join(f.name for f in config.env.interface().features), sep="\n")
    print("The run", *describe_options(RunConfig, tree), *describe_options(Launch), sep="\n")


def print_config(composer: Composer, typed: list[Override], part: str, package: str | None) -> None:
    """The job's part is checked and resolved, as a run would store it."""
    composition = composer.compose(typed)
    shown = run_config(composition.tree).dump() if part != "hydra" else {}
    if part != "job":
        hydra = OmegaConf.to_container(job_settings(composition, typed, 0), enum_to_str=True)
        shown = {"hydra": hydra} | shown
    for key in package.split(".") if package and package != "_global_" else ():
        known = list(shown) if isinstance(shown, dict) else []
        if key not in known:
            raise InputError(f"--package {package}: the config has no {key}. {suggest(key, known)}")
        shown = shown[key]
    if package and isinstance(shown, dict | list):
        print(f"# @package {package}")
    print(yaml.safe_dump(shown, sort_keys=False, allow_unicode=True).removesuffix("...\n"), end="")


def print_info(composer: Composer, typed: list[Override], topic: str) -> None:
    hydra, root = Hydra("rlexp", _WholeConfigLoader(composer, typed)), logging.getLogger()
    handlers, level = list(root.handlers), root.level  # Hydra prints through the root logger
    arguments = list(composer.compose(typed).arguments)
    hydra.show_info(topic, composer.files.config_name, arguments)
    root.handlers, root.level = handlers, level


def complete(composer: Composer, arguments: list[str]) -> None:
    sys.argv[0] = "rlexp"  # the command that the shell is to complete
    hydra = Hydra("rlexp", _WholeConfigLoader(composer))
    if len(arguments) != 1 or not arguments[0].endswith(("=bash", "=zsh", "=fish")):
        raise InputError('Give a shell: bash, zsh or fish, as in eval "$(rlexp -sc install=bash)"')
    from unittest.mock import patch  # slow to import

    # A half-typed line has no completions. Hydra 1.3's parser fails argparse's check of help texts.
    with suppress(Exception), patch("argparse.ArgumentParser._check_help"):
        hydra.shell_completion(composer.files.config_name, arguments)
