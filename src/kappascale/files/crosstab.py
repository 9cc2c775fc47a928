"""Files that hold counts: a cross-table of two raters, or subjects by categories."""

from collections.abc import Hashable, Sequence

import numpy as np

from kappascale.errors import RatingsError, quoted
from kappascale.files.cells import Cells, trimmed
from kappascale.files.options import Options
from kappascale.files.vocabulary import INDEX, SUBJECT, TOTAL, called, key, number, words
from kappascale.ratings import build
from kappascale.ratings.arrays import Floats
from kappascale.ratings.encoding import encode
from kappascale.ratings.model import Ratings


def is_table(table: Cells, options: Options) -> bool:
    """Whether the first column repeats the header's labels, as in a cross-table."""
    named = options.subject or options.rater or options.raters or options.by or options.cluster
    if options.layout or options.transpose or named or called(SUBJECT, table.names[:1]):
        return False
    if len(table.names) < 3 or len(table) > 2 * len(table.names) + 5:
        return False
    across = {key(name) for name in table.names[1:] if not _is_total(name)}
    down = {key(cell) for cell in table.columns[0] if trimmed(cell) and not _is_total(cell)}
    is_index = all(isinstance(label, int) for label in down)
    needed = len(across | down) if is_index and 0 in down else max(len(across), len(down)) / 2
    return len(across & down) >= max(needed, 1)


def read_table(table: Cells, options: Options) -> Ratings:
    """A cross-table, with labels or without. Totals are checked and left out."""
    table = table.without_blank_rows(table.names)
    down = [trimmed(cell) for cell in table.columns[0]]
    is_bare = all(number(cell) is not None for cell in down) and len(down) == len(table.names)
    across = table.names if is_bare else table.names[1:]
    cells = numbers(table, across)
    if is_bare or (table.names[-1].startswith("column ") and table.header_row is None):
        return _unlabelled(table, cells, options)
    notes = []
    if len(down) > 1 and (down[-1] is None or _is_total(down[-1])):
        _check_totals(cells, table)
        cells, down, notes = cells[:-1], down[:-1], ["Left out the row of totals."]
    if len(across) > 1 and (called(INDEX, across[-1:]) or _is_total(across[-1])):
        _check_totals(cells.T, table)
        cells, across = cells[:, :-1], across[:-1]
        notes.append("Left out the column of totals.")
    if None in down:
        raise RatingsError(f"There is no label in {table.locate(down.index(None))}.")
    both = categories(table, [*across, *map(str, down)], options)
    rows, columns = both[len(across) :], both[: len(across)]
    return build.table(cells, rows, columns, options.declaration).with_origin(notes)


def _unlabelled(table: Cells, cells: Floats, options: Options) -> Ratings:
    if cells.shape[0] != cells.shape[1]:
        raise RatingsError(f"The table in {table.file} has no labels, so it must be square.")
    labels = categories(table, table.names[: len(cells)], options)
    return build.table(cells, labels, labels, options.declaration)


def _is_total(label: object) -> bool:
    return bool(TOTAL.fullmatch(words(label)))


def _check_totals(cells: Floats, table: Cells) -> None:
    sums = cells[:-1].sum(axis=0)
    if (wrong := np.flatnonzero(sums != cells[-1])).size:
        raise RatingsError(
            f"A total in {table.file} is {cells[-1, wrong[0]]:g}, but its counts add up to "
            f"{sums[wrong[0]]:g}. Correct the table, or delete its totals."
        )


def categories(table: Cells, names: Sequence[str], options: Options) -> list[Hashable]:
    """The labels that head columns of counts. With no header, the declared ones or 1, 2, 3…"""
    if len(called(INDEX, names)) < len(names):
        first: dict[Hashable, Hashable] = {}
        return [
            name if name in options.labels else first.setdefault(key(name), _label(name))
            for name in names
        ]
    if options.labels and len(options.labels) != len(names):
        raise RatingsError(
            f"The scale has {len(options.labels)} categories, "
            f"but {table.file} has {len(names)} columns of counts."
        )
    return list(options.labels or range(1, len(names) + 1))


def _label(name: str) -> Hashable:
    return name if (value := number(name)) is None else value


def numbers(table: Cells, names: Sequence[str]) -> Floats:
    """These columns as counts. A blank or a dash is 0."""
    if not names or not len(table):
        raise RatingsError(f"There are no ratings in {table.file}: it has no columns of counts.")
    blocks = []
    for name in names:
        column = encode(table[name]).compact()
        cells = [trimmed(label) for label in column.label_list()]
        values = [0 if cell in (None, "-", "–", ".") else number(cell) for cell in cells]
        for code, (cell, value) in enumerate(zip(cells, values, strict=True)):
            # 1,200 and 1.000 are thousands in one country and fractions in another.
            if value is None or (cell and len(cell) > 4 and str(cell)[-4] in ",."):
                raise RatingsError(
                    f"{quoted(cell)} in {table.locate(int((column.codes == code).argmax()))} is "
                    "not a count. Counts are whole numbers, with no mark between thousands."
                )
        blocks.append(np.array([*values, 0], float)[column.codes])
    return np.column_stack(blocks)
