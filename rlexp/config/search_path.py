"""The folders of YAML files, rlexp's and the user's, and Hydra's loader over them."""

import os
import re
import shlex
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, cast

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.utils import create_config_search_path
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rlexp.config.hydra_settings import check_hydra_key
from rlexp.config.overrides import Override
from rlexp.core import recorder
from rlexp.core.agent import Tree
from rlexp.core.errors import InputError, suggest
from rlexp.core.files import bundled, read_limited
from rlexp.core.limits import MAX_BYTES, check_size
from rlexp.core.sources import module_files
from rlexp.core.text import dotted
from rlexp.core.trust import run_folder_around

PRIMARY = "config"
_NO_SUCH_GROUP = (
    "This task or config has no such group. To add one, start with +; to switch augmentations "
    "off, give +aug=none."
)
_SINGLE_CHOICE_GROUPS = ("env", "agent", "experiment", "logger", "hydra")
_GLOBAL_GROUPS = ("experiment/", "tuned/")


class YamlSource(FileConfigSource):
    """Hydra's own source overlooks `# @package` after a byte-order mark, and has no limits."""

    loaded: ClassVar[dict[Path, str]] = {}  # the text of each file, for a run to keep

    @staticmethod
    def scheme() -> str:
        return "rlexp"

    def load_config(self, config_path: str) -> ConfigResult:
        path = Path(self.path, self._normalize_file_name(config_path))
        try:
            with recorder.paused():  # a config counts by its values, whoever asked for it
                text = read_limited(path, MAX_BYTES).decode("utf-8-sig")
            check_size(text, path)
            tree = yaml.safe_load(text)
            config = OmegaConf.create(text) if tree is not None else OmegaConf.create()
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
        except yaml.YAMLError as error:
            problem = " ".join(str(error).replace('in "<unicode string>",', "at").split())
            advice = " Within [ ], quote an override that has brackets or commas."
            advice *= "flow" in problem
            raise InputError(f"{path} is not valid YAML: {problem}.{advice}") from error
        if isinstance(tree, dict):
            _check_hydra_keys(tree, path)
        self.loaded[path] = text
        header: dict[str, Any] = self._get_header_dict(text)
        if header["package"] is None and config_path.startswith(_GLOBAL_GROUPS):
            header["package"] = "_global_"
        return ConfigResult(self.provider, f"{self.scheme()}://{self.path}", config, header)


class SearchPath:
    """As in Hydra, `config_path` comes before rlexp's own folder, and `config_dirs` after it."""

    def __init__(
        self,
        config_dirs: Sequence[str] = (),
        config_path: str | None = None,
        config_name: str = PRIMARY,
    ) -> None:
        Plugins.instance().register(YamlSource)
        YamlSource.loaded.clear()
        if JobRuntime().get("name") == "UNKNOWN_NAME":  # else this runs inside a Hydra app
            JobRuntime().set("name", "rlexp")
        self.config_name = config_name.removesuffix(".yaml")
        self.flags = [word for folder in config_dirs for word in ("--config-dir", folder)]
        self.flags += ["--config-path", config_path] if config_path else []
        self.flags += ["--config-name", config_name] if config_name != PRIMARY else []
        self.options = cache(self.options)  # type: ignore[method-assign]
        self.preset = cache(self.preset)  # type: ignore[method-assign]

        self._folders = [_existing(config_path)] if config_path else []
        self._add([bundled("conf"), *map(_checked, config_dirs)])
        if config_path or config_name != PRIMARY:
            self._add([_checked(entry) for entry in self._primarys_searchpath()])

    def options(self, group: str) -> list[str]:
        return self.loader.repository.get_group_options(group)

    def groups(self) -> list[str]:
        """Those at the top, and those within a task."""
        patterns = ("*/*.yaml", "env/*/*.yaml")
        files = (f.relative_to(top) for top in self._folders for p in patterns for f in top.glob(p))
        return sorted({file.parent.as_posix() for file in files})

    def own_files(self) -> dict[Path, str]:
        """The text of the user's own files that have been read."""
        ours = bundled("conf")
        return {p: text for p, text in YamlSource.loaded.items() if not p.is_relative_to(ours)}

    def is_group(self, override: Override) -> bool:
        group = override.key.partition("@")[0]
        is_value = "." in group or isinstance(override.value, dict)
        return not is_value and bool(self.options(group))

    def checked_choice(self, override: Override) -> Override:
        """The choice of a config group, with each option's name as Hydra wants it."""
        if override.prefix == "~":
            return override
        group = override.key.partition("@")[0]
        picked = override.value if isinstance(override.value, list) else [override.value]
        names = ["null" if name is None else str(name).removesuffix(".yaml") for name in picked]
        for name in names:
            for file in (f for top in self._folders if (f := top / group / f"{name}.yml").exists()):
                raise InputError(f"{override}: Hydra reads only .yaml files. Rename {file}.")
            if not self.loader.repository.config_exists(f"{group}/{name}"):
                advice = _advice(group, name, self.options(group))
                raise InputError(f"{override}: there is no {name}. {advice}")
        if len(names) != 1 and group.split("/")[0] in _SINGLE_CHOICE_GROUPS:
            raise InputError(f"{override}: choose one. To sweep, add -m and drop the brackets.")
        return override._replace(value=names[0] if len(names) == 1 else names)

    def checked_value(self, override: Override) -> Override:
        """An override that is no choice of a config group."""
        as_group = override._replace(key=override.key.replace(".", "/"))
        if self.is_group(as_group):
            raise InputError(f"{override}: choose a group with a slash, as in {as_group}")
        if "/" in override.key:
            advice = suggest(override.key, self.groups())
            raise InputError(f"There is no group {override.key}. {advice}")
        return override

    def preset(self, group: str, option: str) -> Tree:
        """One file by itself, at its place in the tree; empty if there is none."""
        if not option or not (file := self.loader.repository.load_config(f"{group}/{option}")):
            return {}
        if file.defaults_list or file.header["package"] not in (None, "_global_"):
            return without_hydra(self.load([], f"{group}/{option}"))
        # There is nothing to compose, and Hydra would take a tenth of a second to find that out.
        tree = without_hydra(cast(DictConfig, file.config))
        for key in () if file.header["package"] else reversed(group.split("/")):
            tree = {key: tree}
        return tree

    def load(self, arguments: Sequence[str], config_name: str | None = None) -> DictConfig:
        """What Hydra composes from these command-line arguments."""
        try:
            with warnings.catch_warnings(action="ignore"):  # Hydra's notes on its past versions
                return self.loader.load_configuration(
                    config_name or self.config_name, list(arguments), RunMode.RUN, from_shell=False
                )
        except (HydraException, OmegaConfBaseException, ValueError, RecursionError) as error:
            problem = " ".join(str(error).split("Config search path:")[0].split())
            if "BasicLauncherConf" in f"{problem}{error.__cause__}":
                problem = (
                    "hydra.launcher needs hydra/launcher=NAME, or in a file "
                    "`override /hydra/launcher: NAME`."
                )
            problem = re.sub(r"No match in the defaults list.*", _NO_SUCH_GROUP, problem)
            raise InputError(f"The config cannot be composed: {problem}") from error
        except KeyError as error:
            raise InputError(f"hydra.job.env_copy names {error}, which is not set.") from error

    def _add(self, folders: list[Path]) -> None:
        self._folders += folders
        use_modules_in(*(folder for folder in self._folders if folder != bundled("conf")))
        search_path = create_config_search_path(None)
        for folder in reversed(self._folders):
            search_path.prepend("rlexp", f"rlexp://{folder}")
        self.loader = ConfigLoaderImpl(search_path)

    def _primarys_searchpath(self) -> list[str]:
        if (primary := self.loader.repository.load_config(self.config_name)) is None:
            raise InputError(
                f"--config-name {self.config_name}: there is no {self.config_name}.yaml. Name "
                "its folder with --config-path DIR."
            )
        entries = OmegaConf.select(primary.config, "hydra.searchpath") or []
        return [entries] if isinstance(entries, str) else list(map(str, entries))


def without_hydra(config: DictConfig) -> Tree:
    tree = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    return cast(Tree, OmegaConf.to_container(tree))


def use_modules_in(*folders: str | Path) -> None:
    """Let `_target_` and `env.id` name modules that lie in `folders`."""
    paths = [str(Path(folder).expanduser().absolute()) for folder in folders]
    sys.path += [path for path in paths if path not in sys.path and not run_folder_around(path)]


def _advice(group: str, name: str, options: list[str]) -> str:
    """For a choice that no config folder holds."""
    folders = [Path(), *sorted(filter(Path.is_dir, Path().iterdir()))]
    for folder in (f for f in folders if os.path.isfile(f / group / f"{name}.yaml")):  # noqa: PTH113  # takes any text
        return f"To use {folder / group / name}.yaml, add --config-dir {shlex.quote(str(folder))}"
    if group == "env" and re.fullmatch(r".+(-v\d+|:\w+)", name):
        return f"Name a Gymnasium task as env=gym env.id={name}"
    if group == "agent" and re.fullmatch(r"[\w.]+\.[A-Z]\w*", name):
        return f"Name a class beside the agent that it extends, as agent=ppo agent._target_={name}"
    return f"{suggest(name, options)} Files of your own go in DIR/{group}/, with --config-dir DIR."


def _existing(typed: str) -> Path:
    folder = Path(typed.removeprefix("file://")).expanduser().absolute()
    if typed.startswith("pkg://"):
        files = module_files(typed.removeprefix("pkg://").replace("/", "."))
        folder = next((file.parent if file.is_file() else file for file in files[-1:]), folder)
    if not folder.is_dir():
        raise InputError(f"There is no folder {typed} to read config files from.")
    return folder


def _checked(typed: str) -> Path:
    folder, ours = _existing(typed), bundled("conf")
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


def _check_hydra_keys(tree: dict[str, Any], path: Path) -> None:
    keys = list(dotted({"hydra": tree.get("hydra") or {}}))
    keys += re.findall(r"\bhydra/\w+", str(tree.get("defaults")))
    if keys and (run := run_folder_around(path)):  # a launcher or a search path can run code
        raise InputError(f"{path} lies in the run folder {run}, so it may not hold {keys[0]}.")
    for key in keys:
        check_hydra_key(key, f"{path}: ")
