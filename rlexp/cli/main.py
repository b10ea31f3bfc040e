"""Picks the command, before Hydra sees the arguments, and turns errors into one message."""

import argparse
import gc
import importlib
import os
import sys
from contextvars import copy_context
from pathlib import Path
from typing import NoReturn

from rlexp.cli.supervisor import supervised
from rlexp.core import recorder
from rlexp.core.errors import HelpShown, InputError, NotFiniteError, suggest
from rlexp.core.outputs import may_overwrite
from rlexp.core.plugins import describe
from rlexp.experiment.progress import Interrupted

_MODULES = {name: f"rlexp.cli.{name}" for name in ("watch", "report", "runs", "export")}
_MODULES |= {name: f"rlexp.games.{name}" for name in ("play", "duel", "tournament")}
_MODULES |= {"eval": "rlexp.cli.evaluate", "tracks": "rlexp.envs.racing.tracks.command"}
_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See python -m rlexp --help")


def main() -> NoReturn:
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"), PYGAME_HIDE_SUPPORT_PROMPT="1")
    # The libraries make millions of objects that never die, and sweeping them takes a second.
    gc.set_threshold(200_000)
    status = supervised(lambda: execute(sys.argv[1:]))
    gc.freeze()
    sys.exit(status)


def execute(arguments: list[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        return copy_context().run(_dispatch, arguments)
    except HelpShown:
        return 0
    except SystemExit as error:
        print(f"Error: The task or the agent called exit: {describe(error)}.", file=sys.stderr)
        return 1
    except MemoryError as error:
        print(f"Error: Memory ran out: {describe(error)}. Use smaller sizes.", file=sys.stderr)
        return 1
    except (InputError, NotFiniteError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # as in `rlexp runs | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        print(
            f"Error: {error}. Check the path, its permissions and the free space.", file=sys.stderr
        )
        return 1
    except (Interrupted, KeyboardInterrupt):
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        return 130
    finally:
        recorder.stop()


def _dispatch(arguments: list[str]) -> int:
    from rlexp.cli.arguments import CommandLine
    from rlexp.config.composer import use_modules_in  # here, where Ctrl-C is caught

    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("words", nargs="*")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-c", "--cfg", choices=["job"])
    parser.add_argument("-cd", "--config-dir", action="append", default=[])
    parsed = parser.parse_intermixed_args(arguments)
    flags = {flag for flag in ("multirun", "help", "cfg") if getattr(parsed, flag)}
    use_modules_in(Path.cwd(), *parsed.config_dir)
    recorder.start()

    command, rest = "train", _less_overwrite(parsed.words)
    if rest and "=" not in rest[0]:
        command, *rest = rest
        if command not in _MODULES:
            advice = suggest(command, _MODULES)
            raise InputError(f"There is no command {command}. {advice} Options are key=value.")
    if parsed.cfg and command != "train":
        raise InputError(
            f"--cfg shows the config of a run to be trained. Leave it out of {command}."
        )
    module = importlib.import_module(_MODULES.get(command, "rlexp.cli.train"))
    return module.run(CommandLine(rest, frozenset(flags), parsed.config_dir)) or 0


def _less_overwrite(words: list[str]) -> list[str]:
    """Every command takes overwrite=, so it is read here."""
    own = [word for word in words if word.lstrip("+").startswith("overwrite=")]
    for word in own:
        if (value := word.partition("=")[2].lower()) not in ("true", "false"):
            raise InputError(f"{word}: it should be true or false.")
        may_overwrite.set(value == "true")
    return [word for word in words if word not in own]
