"""Blocks as lines of text: coloured on a terminal, and plain anywhere else.

A table that is too wide wraps its headings, then its labels, and at last continues
below with its labels repeated. A number is never cut.
"""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from kappascale.present.blocks import Block, Table, Text, rewritten
from kappascale.present.formats import visible

WIDTH = 80
WIDEST_PARAGRAPH = 100
NARROWEST_LABEL = 16
GAP = "  "
STYLES = {"body": "", "lead": "bold", "heading": "bold cyan", "context": "dim", "note": "yellow"}

Line = tuple[str, str]  # its text, and its Rich style


def as_text(blocks: Sequence[Block], width: int = WIDTH) -> str:
    """The blocks as plain text."""
    return "\n".join(text for text, _ in _lines(blocks, width, rule="-"))


def show(blocks: Sequence[Block]) -> None:
    """Print the blocks to standard output."""
    blocks = [rewritten(block, _encodable) for block in blocks]
    if not sys.stdout.isatty():
        print(as_text(blocks))
        return
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    rule = "-" if console.options.ascii_only else "─"
    with console:
        for text, style in _lines(blocks, shutil.get_terminal_size().columns, rule):
            console.print(text, style=style)


def write(text: str) -> None:
    """Print text that is already laid out to standard output."""
    print(_encodable(text.removesuffix("\n")))


def _encodable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _lines(blocks: Sequence[Block], width: int, rule: str) -> Iterator[Line]:
    for before, block in zip([None, *blocks], blocks, strict=False):
        if before is not None and not _adjoin(before, block):
            yield "", ""
        shown = rewritten(block, visible)
        if isinstance(shown, Table):
            yield from _table(shown, width, rule)
        else:
            yield from _paragraph(shown, min(width, WIDEST_PARAGRAPH))


def _adjoin(before: Block, block: Block) -> bool:
    """Whether no blank line parts two blocks: after a heading, and within context or notes."""
    if not isinstance(before, Text):
        return False
    same_role = isinstance(block, Text) and block.role == before.role
    return before.role == "heading" or (same_role and before.role in ("context", "note"))


def _paragraph(block: Text, width: int) -> list[Line]:
    prefix = "Note: " if block.role == "note" else ""
    lines = _wrap(block.text, max(width - len(prefix), NARROWEST_LABEL))
    indents = [prefix] + [" " * len(prefix)] * (len(lines) - 1)
    return [(a + b, STYLES[block.role]) for a, b in zip(indents, lines, strict=True)]


def _table(table: Table, width: int, rule: str) -> Iterator[Line]:
    widths = _column_widths(table, width)
    for panel, columns in enumerate(_panels(widths, table.n_labels, width)):
        if panel:
            yield "", ""
        layout = [(column, widths[column], column < table.n_labels) for column in columns]
        yield from ((line, "bold") for line in _row(table.header, layout, heading=True))
        yield GAP.join(rule * widths[column] for column in columns), "dim"
        for index, row in enumerate(table.rows):
            style = "bold green" if index == table.highlight else ""
            yield from ((line, style) for line in _row(row, layout))


def _column_widths(table: Table, width: int) -> list[int]:
    """The columns' natural widths, narrowed no more than it takes to fit `width`."""
    columns = range(len(table.header))
    cells = [max((_cell_width(row[c]) for row in table.rows), default=1) for c in columns]
    words = [max(map(_cell_width, name.split()), default=1) for name in table.header]
    widths = [max(cells[c], _cell_width(table.header[c]), 1) for c in columns]
    headings_wrapped = [max(cells[c], min(words[c], NARROWEST_LABEL), 1) for c in columns]
    labels_wrapped = [
        min(least, NARROWEST_LABEL) if c < table.n_labels else least
        for c, least in enumerate(headings_wrapped)
    ]
    room = width - len(GAP) * (len(widths) - 1)
    for least in (headings_wrapped, labels_wrapped):
        if sum(least) >= room:
            widths = least
            continue
        while sum(widths) > room:
            slack = [now - floor for now, floor in zip(widths, least, strict=True)]
            widths[slack.index(max(slack))] -= 1
        break
    # A heading that has wrapped may no longer fill its column.
    headings = [max(map(_cell_width, _wrap(table.header[c], widths[c]))) for c in columns]
    return [min(widths[c], max(cells[c], headings[c], 1)) for c in columns]


def _panels(widths: list[int], n_labels: int, width: int) -> list[list[int]]:
    """Runs of columns that fit `width`, each led by the label columns."""
    labels = list(range(min(n_labels, len(widths))))
    starts, used = [len(labels)], 0
    room = width + len(GAP) - sum(widths[column] + len(GAP) for column in labels)
    for column in range(len(labels), len(widths)):
        if used and used + widths[column] + len(GAP) > room:
            starts.append(column)
            used = 0
        used += widths[column] + len(GAP)
    return [[*labels, *range(start, stop)] for start, stop in pairwise([*starts, len(widths)])]


def _row(
    row: Sequence[str], layout: list[tuple[int, int, bool]], heading: bool = False
) -> list[str]:
    """One row's lines. Cells hang from the first line, and headings stand on the last."""
    step = -1 if heading else 1
    cells = [_wrap(row[column], width)[::step] for column, width, _ in layout]
    lines = []
    for pieces in zip_longest(*cells, fillvalue=""):
        padded = (_pad(text, *column[1:]) for text, column in zip(pieces, layout, strict=True))
        lines.append(GAP.join(padded).rstrip())
    return lines[::step]


def _pad(text: str, width: int, left: bool) -> str:
    spaces = " " * (width - _cell_width(text))
    return text + spaces if left else spaces + text


def _wrap(text: str, width: int) -> list[str]:
    if _cell_width(text) <= width:
        return [text]
    lines = textwrap.wrap(text, width, break_on_hyphens=False) or [""]
    if text.isascii():
        return lines
    from rich.cells import chop_cells

    return [piece for line in lines for piece in chop_cells(line, width)]


def _cell_width(text: str) -> int:
    """The columns that `text` takes: two for an ideograph, none for a combining accent."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
