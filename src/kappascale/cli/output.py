"""The options that say how a command shows its result."""

import json
import sys
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from kappascale.errors import RatingsError, as_flags
from kappascale.present import saving

if TYPE_CHECKING:
    from kappascale.result import Result

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
PANEL = "Output"


@dataclass(frozen=True)
class Output:
    """Where a result goes: to standard output in one format, and perhaps to a picture."""

    json: Annotated[
        bool,
        typer.Option("--json", metavar="", help="Short for --format json.", rich_help_panel=PANEL),
    ] = False
    format: Annotated[
        Literal["text", "json", "markdown", "csv", "latex"] | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="text (the default), json, or the main table as markdown, csv or latex.",
            rich_help_panel=PANEL,
        ),
    ] = None
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Also draw a picture: .png, .svg or .pdf.", rich_help_panel=PANEL
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.json and self.format not in (None, "json"):
            raise RatingsError(f"--json contradicts --format {self.format}. Give one of them.")
        if self.plot is not None:
            if self.plot.suffix.lower() not in PICTURE_SUFFIXES:
                raise RatingsError(f"--plot {self.plot} must end in .png, .svg or .pdf.")
            saving.check_destination(self.plot)

    def show(self, result: "Result", inputs: Iterable[saving.Pathname] = ()) -> None:
        """Save the picture, if one was asked for, and print the result."""
        if self.plot is not None:
            _save_picture(result, self.plot, inputs)
        if self.json or self.format == "json":
            print(json.dumps(_with_flags(result.to_dict()), indent=2))
        else:
            _print(result, self.format or "text")


def _print(result: "Result", format: str) -> None:
    from kappascale.present import display, markup, spreadsheet, terminal
    from kappascale.present.blocks import Text, main_tables

    blocks = [
        replace(block, text=as_flags(block.text)) if isinstance(block, Text) else block
        for block in display.outline(result)
    ]
    if format == "text":
        terminal.show(blocks)
        return
    if format == "csv":
        terminal.write(spreadsheet.as_csv(_with_flags(result.records())))
    else:
        render = markup.as_markdown if format == "markdown" else markup.as_latex
        terminal.write("\n\n".join(map(render, main_tables(blocks))))
    # A bare table has no place for warnings, and they must not be lost.
    if notes := [block for block in blocks if isinstance(block, Text) and block.role == "note"]:
        print(terminal.as_text(notes), file=sys.stderr)


def _save_picture(result: "Result", path: Path, inputs: Iterable[saving.Pathname]) -> None:
    from kappascale.present import display
    from kappascale.present.plots import canvas

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", canvas.MissingFontWarning)
        picture = canvas.picture(display.drawing(result), path.suffix[1:].lower())
    saving.save(path, picture, inputs)
    for warning in caught:
        print(f"Note: {warning.message}", file=sys.stderr)


def _with_flags(value: Any, in_notes: bool = False) -> Any:
    """Plain data, with the options that its notes name respelt for the command line."""
    if isinstance(value, dict):
        return {key: _with_flags(item, key == "notes") for key, item in value.items()}
    if isinstance(value, list):
        return [_with_flags(item, in_notes) for item in value]
    return as_flags(value) if in_notes and isinstance(value, str) else value
