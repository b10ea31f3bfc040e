"""Hydra's flags that show a config and run nothing: --cfg, --info and --shell-completion."""

import logging
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from omegaconf import DictConfig, OmegaConf

from rlexp.config.composer import Composer, job_settings
from rlexp.config.overrides import Override, parse
from rlexp.config.planning import run_config
from rlexp.core.errors import InputError, suggest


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
    with suppress(Exception):  # a half-typed line has no completions
        hydra.shell_completion(composer.files.config_name, arguments)
