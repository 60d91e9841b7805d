"""The ``melsim`` command."""

import argparse
import contextlib
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from melsim_core.errors import MelsimError, MelsimNotice

from .commands import (
    classroom,
    compare,
    data,
    distances,
    lab,
    neighbours,
    notes,
    predict,
    recall,
    report,
    search,
)

# Each module has HELP, add_arguments(parser) and run(arguments). It leaves slow imports to run,
# so that "melsim --help" is quick.
COMMANDS = {
    "lab": lab,
    "notes": notes,
    "distances": distances,
    "search": search,
    "neighbours": neighbours,
    "compare": compare,
    "predict": predict,
    "recall": recall,
    "report": report,
    "class": classroom,
    "data": data,
}
_ENDED_BY_SIGNAL = 128  # shells add the signal's number to this, for the exit status


def parser() -> argparse.ArgumentParser:
    """Build the parser for the ``melsim`` command.

    Returns
    -------
    argparse.ArgumentParser
        The parser, with a subparser for each of ``COMMANDS``.

    Examples
    --------
    >>> parser().parse_args(["neighbours", "examples", "-k", "3"]).k
    3
    """
    melsim = argparse.ArgumentParser(prog="melsim", description="Study melodic similarity.")
    subparsers = melsim.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=command.HELP)
        subparser.set_defaults(run=command.run)
        command.add_arguments(subparser)
    return melsim


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. Tables go to standard output, notices and errors to standard error.

    Parameters
    ----------
    argv : sequence of str, optional
        The words after ``melsim``. By default, those that the program was started with.

    Returns
    -------
    int
        The exit status: 0 for success, and 1 for a mistake that the user can put right.

    Examples
    --------
    >>> main(["data", "get", "examples"])
    0
    """
    arguments = parser().parse_args(argv)
    try:
        with warnings.catch_warnings(), _signals_as_exits():
            warnings.simplefilter("default", MelsimNotice)
            warnings.showwarning = _print_warning
            return arguments.run(arguments) or 0
    except BrokenPipeError:  # the reader of the output, such as `head`, has stopped reading
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (MelsimError, OSError) as error:
        print(f"melsim: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _ENDED_BY_SIGNAL + signal.SIGINT


def _print_warning(message: Warning | str, *arguments: Any, **options: Any) -> None:
    print(f"notice: {message}", file=sys.stderr)


def _exit_on_signal(number: int, frame: object) -> NoReturn:
    sys.exit(_ENDED_BY_SIGNAL + number)


@contextlib.contextmanager
def _signals_as_exits() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into SystemExit, so that kernels stop and temporary files go."""
    if threading.current_thread() is not threading.main_thread():  # only it can handle signals
        yield
        return
    available = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    unhandled = [number for number in available if signal.getsignal(number) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, _exit_on_signal)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)
