"""Composes the config of one run. Each of these layers wins over the one before:

1. the defaults, which `defaults.py` lists in their own order;
2. the YAML files of the chosen config groups, as Hydra composes them;
3. the values on the command line, as Hydra applies them.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cache, cached_property, reduce
from typing import Any, NamedTuple

from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from rlexp.config.defaults import defaults_under
from rlexp.config.hydra_settings import check_hydra_key
from rlexp.config.interpolation import needs_resolving, resolve
from rlexp.config.launch import Launch
from rlexp.config.overrides import Override, apply, format_value, merge
from rlexp.config.probes import Probes
from rlexp.config.search_path import SearchPath, without_hydra
from rlexp.core.agent import Tree
from rlexp.core.errors import InputError, import_extra
from rlexp.experiment.config import RunConfig

_MAX_PASSES = 5
_KNOWN_KEYS = {*RunConfig.model_fields, *Launch.model_fields}
_DECIDING_KEYS = ("env", "agent", "aug", "init_from")  # with the names of the reward terms


class Composition(NamedTuple):
    tree: Tree
    choices: dict[str, str]  # the option of each config group
    hydra: DictConfig  # Hydra's own settings
    arguments: tuple[str, ...]  # from which Hydra composed the files


class Composer:
    def __init__(self, files: SearchPath | None = None) -> None:
        self.files = files or SearchPath()
        self._load = cache(self._load)  # type: ignore[method-assign]
        self._known_defaults: dict[str, Tree] = {}
        self.probes = Probes()
        self._resolver_cache = OmegaConf.create()

    def compose(self, overrides: Sequence[Override], job_number: int = 0) -> Composition:
        """The whole config, with its `${...}` resolved."""
        files = self.compose_files(overrides)
        values = [self.files.checked_value(o) for o in overrides if not self._is_hydras(o)]
        chosen = files.tree
        for override in values:
            with suppress(InputError):  # it may refer to a default, as agent.hidden.0=32 does
                chosen = apply(chosen, override)

        # The tuning depends on values, and through `${...}` a value may depend on the tuning.
        defaults: Tree = {}
        with suppress(InputError):  # raised again below, unless resolving mends it
            defaults = self._defaults(chosen)
        for _ in range(_MAX_PASSES):
            tree = reduce(apply, values, merge(defaults, files.tree))
            tree = self.resolve(tree, files, overrides, job_number)
            earlier, defaults = defaults, self._defaults(_with_keys_of(chosen, tree))
            if defaults == earlier:
                _check_packages(tree, files.choices)
                return files._replace(tree=tree)
        raise InputError(
            "A ${...} changes the tuned settings that it refers to. Give it a plain value."
        )

    def compose_keys(self, overrides: Sequence[Override], keys: set[str]) -> Composition:
        """Enough to read these top-level keys, which have no tuned defaults. This is quicker."""
        files = self.compose_files(overrides)
        own = [override for override in overrides if override.key.partition(".")[0] in keys]
        tree = {key: value for key, value in files.tree.items() if key in keys}
        tree = reduce(apply, [o for o in own if not self._is_hydras(o) and o.prefix != "~"], tree)
        is_partial = needs_resolving(tree) or any(override.prefix == "~" for override in own)
        return self.compose(overrides) if is_partial else files._replace(tree=tree)

    def compose_files(self, overrides: Sequence[Override]) -> Composition:
        """The second layer alone. For this no task or agent is imported."""
        for_hydra = {o.key: self._for_hydra(o) for o in overrides if self._is_hydras(o)}
        return self._load(tuple(for_hydra.values()))

    def resolve(
        self,
        tree: Tree,
        files: Composition | None = None,
        overrides: Sequence[Override] = (),
        job_number: int = 0,
    ) -> Tree:
        # A key of the user's own, as in `+lr=0.1 agent.lr=${lr}`, is no part of the result.
        variables = own_keys([tree, files and files.tree])
        if found := re.search(
            r"\$\{hydra[:.](run\.|sweep\.|runtime\.output_dir)[^}]*}", repr(tree)
        ):
            raise InputError(f"{found[0]} has no value in rlexp. Runs go under ${{root}}.")
        hydra = files and "${hydra" in repr(tree) and job_settings(files, overrides, job_number)
        resolved = resolve(tree, self._resolver_cache, hydra or None)
        return {key: value for key, value in resolved.items() if key not in variables}

    def _defaults(self, chosen: Tree) -> Tree:
        deciding = {key: chosen[key] for key in _DECIDING_KEYS if key in chosen}
        if isinstance(chosen.get("reward"), dict):
            deciding["reward"] = dict.fromkeys(chosen["reward"], 0.0)
        if (key := repr(deciding)) not in self._known_defaults:
            self._known_defaults[key] = defaults_under(deciding, self.files, self.probes)
        return self._known_defaults[key]

    def _is_hydras(self, override: Override) -> bool:
        return override.key.startswith(("hydra.", "hydra/")) or self.files.is_group(override)

    def _for_hydra(self, override: Override) -> str:
        """With the `+` that Hydra wants, whether or not the user typed it."""
        if override.key.startswith(("hydra.", "hydra/")):
            check_hydra_key(override.key)
        if override.key.startswith("hydra.sweeper.params"):
            raise InputError(f"{override.key} is for files. Here, give a sweep as in -m seed=0,1.")
        if override.key == "hydra/launcher" and "submitit" in str(override.value):
            import_extra("hydra_plugins.hydra_submitit_launcher", "slurm")
        if override.prefix == "~":
            return str(override)
        if not self.files.is_group(override):
            is_open = "env_set" in override.key or "additional_parameters" in override.key
            return str(override._replace(prefix="++" * is_open))  # else Hydra finds the typos
        key, option, prefix = self.files.checked_choice(override)
        if "/" not in key:
            prefix = "" if key in self._listed_groups else "+"
        return f"{prefix}{key}={format_value(option)}"

    @cached_property
    def _listed_groups(self) -> set[str]:
        """Those in the primary config's defaults list."""
        if not {"--config-name", "--config-path"} & set(self.files.flags):
            return {"env", "agent", "reward", "logger"}
        listing = self.files.loader.compute_defaults_list(
            self.files.config_name, [], RunMode.MULTIRUN
        )
        return set(listing.overrides.known_choices)

    def _load(self, arguments: tuple[str, ...]) -> Composition:
        try:
            config = self.files.load(arguments)
        except InputError as error:  # a chosen file lists that group, so it needs no `+` after all
            listed = re.search(r"Multiple values for ([\w/]+)", str(error))
            plain = tuple(re.sub(rf"^\+(?={listed and listed[1]}=)", "", a) for a in arguments)
            if plain == arguments:
                raise
            return self._load(plain)
        tree, made = without_hydra(config), config.hydra.runtime.choices
        choices = {k: str(v) for k, v in made.items() if v and not k.startswith("hydra/")}
        choices.pop("logger", None)  # it is no part of a run
        choices |= dict(re.findall(r"^\+?([\w/]+)=(\[.*])$", "\n".join(arguments), re.MULTILINE))
        if isinstance(tree.get("reward"), dict) and tree["reward"].keys() & {"env", "reward"}:
            raise InputError(f"Start reward/{choices.get('reward')}.yaml with: # @package _global_")
        if "experiment" in choices:
            tree = {"name": choices["experiment"]} | self._typed_groups_on_top(tree, arguments)
        return Composition(tree, choices, config.hydra, arguments)

    def _typed_groups_on_top(self, tree: Tree, arguments: tuple[str, ...]) -> Tree:
        """Unlike in Hydra, a group on the command line wins over an experiment's values."""
        for argument in arguments:
            group, _, option = argument.lstrip("+").partition("=")
            if group in ("aug", "reward"):
                alone = self.files.load([f"+{group}={option}"], "_dummy_empty_config_")
                tree = tree | {group: without_hydra(alone).get(group, {})}
            elif group.startswith("env/"):
                tree = merge(tree, self.files.preset(group, option))
        return tree


def own_keys(value: Any) -> set[str]:
    """The top-level keys that its `${...}` refer to, other than rlexp's and Hydra's."""
    return (
        set(re.findall(r"\$\{(?:oc\.select:)?(\w+)\b(?![\w.]*:)", repr(value)))
        - _KNOWN_KEYS
        - {"hydra"}
    )


def job_settings(files: Composition, overrides: Sequence[Override], number: int) -> DictConfig:
    """Hydra's own settings, with what it would know of one job."""
    hydra = deepcopy(files.hydra)
    style = hydra.job.config.override_dirname
    own = [o for o in overrides if not o.key.startswith("hydra") and "${hydra" not in str(o)]
    hydra.overrides.task = list(map(str, own))
    named = sorted(str(override) for override in own if override.key not in style.exclude_keys)
    hydra.job.override_dirname = style.item_sep.join(named).replace("=", style.kv_sep)
    hydra.job.num, hydra.job.id = number, str(number)
    return hydra


def _check_packages(tree: Tree, choices: dict[str, str]) -> None:
    for group in choices.keys() & tree.keys() - _KNOWN_KEYS:
        raise InputError(
            f"The keys of {group}/{choices[group]}.yaml land under `{group}`, which is no option. "
            "Start the file with the line: # @package _global_"
        )


def _with_keys_of(pattern: Any, tree: Any) -> Any:
    if isinstance(pattern, dict) and isinstance(tree, dict):
        return {key: _with_keys_of(pattern[key], tree[key]) for key in pattern if key in tree}
    return tree
