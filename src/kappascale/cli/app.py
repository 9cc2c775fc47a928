"""The `kappascale` command: its subcommands, and how errors reach the user."""

import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer

from kappascale.errors import RatingsError, as_flags
from kappascale.version import __version__

COMMANDS = ("agree", "diagnose", "compare", "report", "curve", "steps", "merge", "plan")


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Spread each dataclass parameter of `command`, such as `Source`, into its fields."""
    own = inspect.signature(command).parameters
    shared: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    spread = {name: inspect.signature(kind).parameters for name, kind in shared.items()}
    parameters = [p for name, p in own.items() if name not in shared]
    parameters += [p for group in spread.values() for p in group.values()]

    @wraps(command)
    def run(**given: Any) -> None:
        groups = {n: kind(**{f: given.pop(f) for f in spread[n]}) for n, kind in shared.items()}
        command(**groups, **given)

    keywords = [p.replace(kind=p.KEYWORD_ONLY) for p in parameters]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


def show_version(asked: bool) -> None:
    if asked:
        print(f"kappascale {__version__}")
        raise typer.Exit


def overview(
    version: Annotated[
        bool,
        typer.Option(
            "--version", metavar="", callback=show_version, is_eager=True, help="Show the version."
        ),
    ] = False,
) -> None:
    """Measure agreement between raters, and design rating scales.

    Example: kappascale agree examples/knee.csv
    """


def build(arguments: list[str]) -> typer.Typer:
    """The application. Only the command that was asked for is imported."""
    app = typer.Typer(
        callback=overview,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [name for name in COMMANDS if [name] == arguments[:1]] or COMMANDS:
        module = import_module(f"kappascale.cli.{name}_command")
        app.command(name)(with_shared_options(module.run))
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. Unusable input gets one message and exit status 2."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        try:
            build(arguments)(arguments, prog_name="kappascale")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`; Python would try the flush again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    except RatingsError as error:
        print(f"kappascale: {as_flags(str(error))}", file=sys.stderr)
        raise SystemExit(2) from None
