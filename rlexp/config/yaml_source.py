"""Lets Hydra read YAML as people save it."""

import re
from pathlib import Path
from typing import Any, ClassVar

import yaml
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf

from rlexp.config.hydra_settings import check_hydra_key
from rlexp.core.errors import InputError
from rlexp.core.files import read_limited
from rlexp.core.text import dotted
from rlexp.core.trust import run_folder_around
from rlexp.core.yaml_limits import MAX_BYTES, check_size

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
            text = read_limited(path, MAX_BYTES).decode("utf-8-sig")
            check_size(text, path)
            tree = yaml.safe_load(text)
            config = OmegaConf.create(text) if tree is not None else OmegaConf.create()
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
        except yaml.YAMLError as error:
            problem = " ".join(str(error).replace('in "<unicode string>",', "at").split())
            advice = "Within [ ], put an override that has brackets or commas in quotes."
            raise InputError(f"{path} is not valid YAML: {problem}. {advice}") from error
        if isinstance(tree, dict):
            _check_hydra_keys(tree, path)
        self.loaded[path] = text
        header: dict[str, Any] = self._get_header_dict(text)
        if header["package"] is None and config_path.startswith(_GLOBAL_GROUPS):
            header["package"] = "_global_"
        return ConfigResult(self.provider, f"{self.scheme()}://{self.path}", config, header)


def _check_hydra_keys(tree: dict[str, Any], path: Path) -> None:
    keys = list(dotted({"hydra": tree.get("hydra") or {}}))
    keys += re.findall(r"\bhydra/\w+", str(tree.get("defaults")))
    if keys and (run := run_folder_around(path)):  # a launcher or a search path can run code
        raise InputError(f"{path} lies in the run folder {run}, so it may not hold {keys[0]}.")
    for key in keys:
        check_hydra_key(key, f"{path}: ")
