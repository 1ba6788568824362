"""The `corbandit` program."""

import errno
import importlib
import io
import logging
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from corbandit.cli import commands
from corbandit.cli.terminal import NoticeHandler, notice
from corbandit.errors import CorbanditError, DataError, OptionError
from corbandit.phrasing import as_command

_INTERRUPTED = 130


class _Commands(TyperGroup):
    """Typer would keep the last value of a repeated option, and drop the others in silence."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        command: Any = self
        rest = list(args)
        while rest and rest[0] in getattr(command, "commands", ()):
            command = command.commands[rest.pop(0)]
        if not isinstance(command, TyperGroup):
            lenient = command.context_class(command, parent=ctx, resilient_parsing=True)
            given = command.make_parser(lenient).parse_args(rest)[2]
            for option in given:
                if given.count(option) > 1 and not (option.multiple or option.is_flag):
                    raise OptionError(f"{option.opts[0]} is given twice, and takes one value")
        return super().resolve_command(ctx, args)


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(version("corbandit"))
        raise typer.Exit


@app.callback()
def corbandit(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Correlated multi-armed bandits: every result teaches something about every option."""


for module in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{module.name}").register(app)


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit: with 0, with 2 after bad input, or with 130 after Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that its encoding lacks
    log, handler = logging.getLogger("corbandit"), NoticeHandler()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with as_command(), _output_delivered():
            # On Windows, Typer would otherwise replace a pattern for columns with files' names.
            app(arguments, prog_name="corbandit", windows_expand_args=False)
    except CorbanditError as error:
        notice(f"error: {error}")
        sys.exit(2)
    except SystemExit as ending:
        if ending.code == _INTERRUPTED:
            _leave_workers_behind()
        raise
    finally:
        log.removeHandler(handler)


@contextmanager
def _output_delivered() -> Iterator[None]:
    """Redirected output may meet a full disk, while it is printed or once it is flushed."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EPIPE):
            raise
        with suppress(OSError):  # or Python would try the flush again as it exits
            sys.stdout.close()
        if error.errno == errno.EPIPE:
            sys.exit(1)
        raise DataError(
            f"the output is incomplete ({error.strerror}); make room, and run this again"
        ) from None


def _leave_workers_behind() -> None:
    """Python would wait for a thread in the middle of a long round, whose result nobody wants."""
    from corbandit.evaluate.simulation.workers import has_running_workers

    if has_running_workers():
        os._exit(_INTERRUPTED)
