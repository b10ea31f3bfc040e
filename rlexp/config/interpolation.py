"""Resolves `${...}` with OmegaConf and Hydra's resolvers, within a limit on the work."""

import itertools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, cast

from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import setup_globals
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rlexp.core.agent import Tree
from rlexp.core.errors import InputError

_MAX_LOOKUPS, _MAX_TEXT_LENGTH = 500, 100_000


def needs_resolving(tree: Any) -> bool:
    text = repr(tree)
    return "${" in text or "'???'" in text


def resolve(
    tree: Tree, shared_cache: DictConfig | None = None, hydra: DictConfig | None = None
) -> Tree:
    """Calls that share a cache, such as those for the jobs of a sweep, get one `${now:}`."""
    if not needs_resolving(tree):
        return tree
    setup_globals()
    shared_cache = OmegaConf.create() if shared_cache is None else shared_cache
    config, callers_hydra = OmegaConf.create(tree), HydraConfig.instance().cfg
    OmegaConf.copy_cache(shared_cache, config)
    if hydra is not None:
        config.hydra = hydra
        HydraConfig.instance().set_config(config)
    try:
        with _bounded_work():
            resolved = {key: _resolved(config, key) for key in tree}
    except (OmegaConfBaseException, RecursionError) as error:
        key, problem = getattr(error, "full_key", "A value"), str(error).splitlines()[0]
        advice = "Give it a plain value, or refer to a key that --cfg job shows."
        raise InputError(f"{key} cannot be resolved: {problem}. {advice}") from error
    finally:
        HydraConfig.instance().cfg = callers_hydra
    OmegaConf.copy_cache(config, shared_cache)
    return resolved


def _resolved(config: DictConfig, key: str) -> Any:
    value = config[key]
    if not OmegaConf.is_config(value):
        return value
    return cast(Any, OmegaConf.to_container(value, resolve=True, throw_on_missing=True))


@contextmanager
def _bounded_work() -> Iterator[None]:
    """Each `${...}` is worked out anew, so a few lines that refer to each other can take years."""
    lookups = itertools.count()

    class TooLarge(BaseException):  # OmegaConf would wrap an Exception, or swallow it
        pass

    def count(frame: FrameType, event: str, value: Any) -> None:
        if event == "return" and frame.f_code.co_name == "visitInterpolation":
            if next(lookups) > _MAX_LOOKUPS:
                raise TooLarge
        elif event == "return" and isinstance(value, str) and len(value) > _MAX_TEXT_LENGTH:
            raise TooLarge

    profiler = sys.getprofile()
    if not profiler:
        sys.setprofile(count)
    try:
        yield
    except TooLarge:
        raise InputError(
            f"The config's ${{...}} expand to over {_MAX_LOOKUPS:,} lookups or "
            f"{_MAX_TEXT_LENGTH:,} characters. Make fewer of them refer to each other."
        ) from None
    finally:
        if not profiler:
            sys.setprofile(None)
