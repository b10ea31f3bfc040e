"""Composes the YAML groups with Hydra, in the layers that conf/config.yaml describes."""

import itertools
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple, cast

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rlexp.config.overrides import Override, apply, merge, spell
from rlexp.config.yaml_source import YamlSource
from rlexp.core.agent import Agent
from rlexp.core.errors import InputError, suggest
from rlexp.core.files import bundled
from rlexp.core.task import Task
from rlexp.core.trust import run_folder_around
from rlexp.experiment.config import P, build_plugin, plugin_class
from rlexp.experiment.saved import SavedAgent

_APPENDED = ("aug", "experiment")  # groups outside the defaults list, which need Hydra's `+`
_MOST_INTERPOLATIONS, _LONGEST_TEXT = 500, 100_000


class Composition(NamedTuple):
    tree: dict[str, Any]
    choices: dict[str, str]  # group -> option
    sweeps: dict[str, Any]  # an experiment's hydra.sweeper.params
    names_launcher: bool  # whether an experiment chooses one of Hydra's launchers


class Composer:
    def __init__(self, config_dirs: Sequence[str] = ()) -> None:
        Plugins.instance().register(YamlSource)
        YamlSource.loaded.clear()
        self.config_dirs = list(config_dirs)
        self._folders = [bundled("conf"), *map(_users_folder, config_dirs)]
        search_path = create_config_search_path(None)
        for folder in reversed(self._folders):
            search_path.prepend("rlexp", f"rlexp://{folder}")
        self.loader = ConfigLoaderImpl(search_path)
        self._compose_groups = cache(self._compose_groups)  # type: ignore[method-assign]
        self.preset = cache(self.preset)  # type: ignore[method-assign]

    def options(self, group: str) -> list[str]:
        return sorted({f.stem for root in self._folders for f in (root / group).glob("*.yaml")})

    def own_files(self) -> dict[Path, str]:
        """The text of the user's own files that have been read."""
        own = [folder for folder in self._folders if folder != bundled("conf")]
        return {p: text for p, text in YamlSource.loaded.items() if any(map(p.is_relative_to, own))}

    def is_group(self, override: Override) -> bool:
        key = override.key
        is_folder = "." not in key and any((root / key).is_dir() for root in self._folders)
        is_known = key.split("/")[0] in ("env", "agent", "reward", *_APPENDED)
        return is_folder and is_known and not isinstance(override.value, dict)

    def compose(self, overrides: Sequence[Override]) -> Composition:
        groups = {o.key: self.checked_choice(o) for o in overrides if self.is_group(o)}
        composed = self._compose_groups(tuple(map(str, groups.values())))
        chosen, choices = composed.tree, composed.choices
        for override in overrides:
            if not self.is_group(override):
                chosen = apply(chosen, self.checked_value(override))
        tree = merge(self._defaults_for(chosen), chosen)
        if "experiment" in choices:
            tree.setdefault("name", choices["experiment"])
        if "${" in repr(tree):
            with _as_input_errors(), _bounded_interpolation():
                tree = cast(dict, OmegaConf.to_container(OmegaConf.create(tree), resolve=True))
        shown = choices | {key: spell(choice.value) for key, choice in groups.items()}
        return composed._replace(tree=tree, choices=shown)

    def _defaults_for(self, chosen: dict[str, Any]) -> dict[str, Any]:
        """The reward weights, tuning and augmentation levels that lie under `chosen`."""
        try:
            task, agent = _build(Task, chosen, "env"), _build(Agent, chosen, "agent")
        except InputError:  # it is refused later, once the config is whole
            return {}
        defaults = merge(agent.defaults(chosen), self._first_preset("reward", task.names()))
        defaults = merge(defaults, self._first_preset("tuned", agent.tuned_files(task)))
        for name in chosen["aug"] if isinstance(chosen.get("aug"), dict) else ():
            defaults = merge(defaults, self.preset("aug", name))
        if isinstance(start := chosen.get("init_from"), str):
            defaults["agent"] = defaults.get("agent", {}) | _shape_of(start, agent)
        return defaults

    def _first_preset(self, group: str, options: Sequence[str]) -> dict[str, Any]:
        return next(filter(None, (self.preset(group, option) for option in options)), {})

    def preset(self, group: str, option: str) -> dict[str, Any]:
        """One file by itself, at its place in the tree; empty if there is none."""
        if option not in self.options(group):
            return {}
        return _plain(self.load(f"{group}/{option}", []))

    def load(self, name: str, overrides: Sequence[str], mode: RunMode = RunMode.RUN) -> DictConfig:
        with _as_input_errors():
            return self.loader.load_configuration(name, list(overrides), mode, from_shell=False)

    def checked_choice(self, override: Override) -> Override:
        known = self.options(override.key)
        picked = override.value if isinstance(override.value, list) else [override.value]
        names = [str(name).removesuffix(".yaml") for name in picked]
        for name in names:
            if name not in known:
                raise InputError(
                    f"{override}: there is no {name}. {suggest(name, known)} Files of your own "
                    f"go in DIR/{override.key}/, with --config-dir DIR."
                )
        if len(names) != 1 and override.key != "aug":
            raise InputError(f"{override}: choose one. To sweep, add -m and drop the brackets.")
        return Override(override.key, names[0] if len(names) == 1 else names)

    def checked_value(self, override: Override) -> Override:
        as_group = Override(override.key.replace(".", "/"), override.value)
        if self.is_group(as_group):
            raise InputError(f"{override}: choose a group with a slash, as in {as_group}")
        if "/" in override.key:
            groups = [str(p.relative_to(r)) for r in self._folders for p in r.glob("env/*/")]
            raise InputError(f"There is no group {override.key}. {suggest(override.key, groups)}")
        return override

    def _compose_groups(self, groups: tuple[str, ...]) -> Composition:
        # An experiment comes last, so that its values win over those of every group.
        config = self.load("config", sorted(groups, key=lambda g: g.startswith("+experiment=")))
        made = config.hydra.runtime.choices
        choices = {k: str(v) for k, v in made.items() if v and not k.startswith("hydra/")}
        tree = _plain(config)
        if "experiment" in choices:
            # What the command line chooses wins over the experiment too.
            for key in ("aug", "reward"):
                if typed := [g for g in groups if g.lstrip("+").startswith(f"{key}=")]:
                    tree[key] = _plain(self.load("config", typed)).get(key, {})
            for key, _, option in (g.partition("=") for g in groups if g.startswith("env/")):
                tree = merge(tree, self.preset(key, option))
        sweeps = _plain(config.hydra.sweeper).get("params") or {}
        return Composition(tree, choices, sweeps, made["hydra/launcher"] != "basic")


def use_modules_in(*folders: str | Path) -> None:
    """Let `_target_` and `env.id` name modules that lie in `folders`."""
    paths = [str(Path(folder).expanduser().absolute()) for folder in folders]
    sys.path += [path for path in paths if path not in sys.path and not run_folder_around(path)]


def _users_folder(typed: str) -> Path:
    folder, ours = Path(typed).expanduser().absolute(), bundled("conf")
    if not folder.is_dir():
        raise InputError(f"--config-dir {typed}: there is no such folder.")
    if run := run_folder_around(folder):
        raise InputError(
            f"--config-dir {typed} lies in the run folder {run}, and rlexp runs no code from a "
            "run. If you have read it and trust it, copy it to a folder of your own."
        )
    for file in ours.glob("*/**/*.yaml") if not folder.samefile(ours) else ():
        if (hidden := folder / file.relative_to(ours)).exists():
            raise InputError(
                f"{hidden} has the name of one of rlexp's own files, which would hide it. Rename "
                f"it; `defaults: [{file.stem}]` makes it extend that file."
            )
    return folder


def _shape_of(run: str, agent: Agent) -> dict[str, Any]:
    """What `agent` must share with the one that it goes on from, whatever today's tuning."""
    with suppress(InputError):  # it is refused later, with the cause
        saved = SavedAgent.open(run).config.agent
        if type(saved) is type(agent):
            return saved.model_dump(mode="json", include=set(agent.shape_settings))
    return {}


def _build(base: type[P], chosen: dict[str, Any], key: str) -> P:
    """As far as it can be built before tuning and interpolation fill it in."""
    try:
        return build_plugin(base, chosen, key)
    except InputError:
        found = plugin_class(base, chosen, key)
        return cast(P, found.model_construct(name=chosen[key].get("name", "")))


def _plain(config: DictConfig) -> dict[str, Any]:
    tree = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    return cast(dict, OmegaConf.to_container(tree))


@contextmanager
def _bounded_interpolation() -> Iterator[None]:
    """Each `${...}` is worked out anew, so a few lines that refer to each other can take years."""
    resolved = itertools.count()

    class TooLarge(BaseException):  # OmegaConf would wrap an Exception, or swallow it
        pass

    def watch(frame: FrameType, event: str, value: Any) -> None:
        if event == "return" and frame.f_code.co_name == "visitInterpolation":
            if next(resolved) > _MOST_INTERPOLATIONS:
                raise TooLarge
        elif event == "return" and isinstance(value, str) and len(value) > _LONGEST_TEXT:
            raise TooLarge

    profiler = sys.getprofile()
    if not profiler:
        sys.setprofile(watch)
    try:
        yield
    except TooLarge:
        raise InputError(
            f"The config's ${{...}} expand to over {_MOST_INTERPOLATIONS:,} lookups or "
            f"{_LONGEST_TEXT:,} characters. Make fewer of them refer to each other."
        ) from None
    finally:
        if not profiler:
            sys.setprofile(None)


@contextmanager
def _as_input_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # Hydra's notes on its own past versions
            yield
    except (HydraException, OmegaConfBaseException, ValueError, RecursionError) as error:
        if isinstance(error.__cause__, InputError):
            raise error.__cause__ from None
        problem = " ".join(str(error).split("Config search path:")[0].split())
        if "BasicLauncherConf" in problem:
            problem = "hydra.launcher needs `override /hydra/launcher: NAME` in the same file."
        raise InputError(f"The config cannot be composed: {problem}") from error
