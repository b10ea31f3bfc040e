"""Picks the command, before Hydra sees the arguments, and turns errors into one message."""

import argparse
import gc
import importlib
import io
import os
import sys
from contextvars import copy_context
from pathlib import Path
from typing import NoReturn, cast

from rlexp.cli.supervisor import supervised
from rlexp.core import recorder
from rlexp.core.errors import HelpShown, InputError, NotFiniteError
from rlexp.core.outputs import may_overwrite
from rlexp.core.plugins import describe
from rlexp.experiment.progress import Interrupted

_INFO_TOPICS = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")
_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        advice = " Options are key=value, as in seed=1." * message.startswith("unrecognized")
        raise InputError(f"{message}.{advice} See python -m rlexp --help")


def main() -> NoReturn:
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"), PYGAME_HIDE_SUPPORT_PROMPT="1")
    for stream in (sys.stdout, sys.stderr):  # a pipe on Windows has no ε or †
        cast(io.TextIOWrapper, stream).reconfigure(errors="backslashreplace")
    # The libraries make millions of objects that live on, and scanning them takes a second.
    gc.set_threshold(200_000)
    status = supervised(lambda: execute(sys.argv[1:]))
    if "triton" not in sys.modules:  # torch may load it, and it lists frozen objects as leaks
        gc.freeze()
    sys.exit(status)


def execute(arguments: list[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        return copy_context().run(_dispatch, arguments)
    except HelpShown:
        return 0
    except SystemExit as error:
        return _fail(f"The task or the agent called exit: {describe(error)}.")
    except MemoryError as error:
        return _fail(f"Memory ran out: {describe(error)}. Use smaller sizes.")
    except (InputError, NotFiniteError) as error:
        return _fail(str(error), status=2)
    except BrokenPipeError:  # as in `rlexp runs | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return _fail(f"{error}. Check the path, its permissions and the free space.")
    except Interrupted, KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        return 130
    finally:
        recorder.stop()


def _fail(message: str, status: int = 1) -> int:
    print(f"Error: {message}", file=sys.stderr)
    return status


def _dispatch(arguments: list[str]) -> int:
    from rlexp.cli.arguments import CommandLine  # here, where Ctrl-C is caught
    from rlexp.cli.commands import find_command
    from rlexp.config.composer import Composer
    from rlexp.config.interpolation import resolve
    from rlexp.config.overrides import parse_single
    from rlexp.config.search_path import SearchPath, use_modules_in

    flags = _parser().parse_intermixed_args(arguments)
    texts = flags.texts
    for text in _taken_from(texts, "overwrite"):
        if (value := text.partition("=")[2].lower()) not in ("true", "false"):
            raise InputError(f"{text}: it should be true or false.")
        may_overwrite.set(value == "true")
    for text in _taken_from(texts, "hydra.searchpath"):
        folders = resolve({"folders": parse_single(text).value})["folders"]
        flags.config_dir += map(str, folders if isinstance(folders, list) else [folders])
    use_modules_in(Path.cwd())
    files = SearchPath(flags.config_dir, flags.config_path, flags.config_name)
    recorder.start()

    module = "rlexp.cli.train"
    if texts and "=" not in texts[0] and not texts[0].startswith("~"):
        name = texts.pop(0)
        module = find_command(name, files).module
        if flags.cfg or flags.info:
            raise InputError(f"--cfg and --info show a run to be trained. Leave it out of {name}.")
    return importlib.import_module(module).run(CommandLine(texts, flags, Composer(files))) or 0


def _parser() -> _Parser:
    """Hydra's flags, under its names."""
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("texts", nargs="*")
    parser.add_argument("-h", "--help", "--hydra-help", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-r", "--run", action="store_false", dest="multirun")
    parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"])
    parser.add_argument("-p", "--package")
    parser.add_argument("--resolve", action="store_true")  # --cfg job always does
    parser.add_argument("-i", "--info", nargs="?", const="all", choices=_INFO_TOPICS)
    parser.add_argument("-sc", "--shell-completion", action="store_true")
    parser.add_argument("-cd", "--config-dir", action="append", default=[])
    parser.add_argument("-cp", "--config-path")
    parser.add_argument("-cn", "--config-name", default="config")
    return parser


def _taken_from(texts: list[str], key: str) -> list[str]:
    """Removes the arguments for a key that every command takes, and returns them."""
    taken = [text for text in texts if text.lstrip("+").startswith(f"{key}=")]
    texts[:] = [text for text in texts if text not in taken]
    return taken
