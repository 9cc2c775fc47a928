"""Find the table among a file's cells: its header above, and its totals or footnotes below.

A header differs from what is under it. Each cell of a row either *fits* its column (a number over
numbers, a label that recurs, an id shaped like the other ids), or *stands out* from a column that
is otherwise regular, or says nothing. The header is the widest row above the first row of data.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from kappascale.errors import RatingsError, counted, listing
from kappascale.files import vocabulary
from kappascale.files.cells import Cell, Cells, blank
from kappascale.files.vocabulary import MISSING, RATER, RATING, SUBJECT, TOTAL, called, number

SAMPLE_ROWS = 200
SAMPLE_COLUMNS = 300
MAX_TITLE_ROWS = 50
NUMBER = "0"  # the shape of every number


@dataclass(frozen=True)
class Row:
    """The evidence on one row near the top of a file."""

    index: int
    width: int
    is_wide: bool
    fits: int
    stands_out: int
    words_over_numbers: int
    usual_names: int
    distinct: int
    has_corner: bool  # an id column's name, or a blank, and then distinct names such as 1, 2, 3
    follows_blank: bool

    @property
    def may_be_header(self) -> bool:
        return bool(
            self.usual_names or self.has_corner or self.stands_out > self.fits or not self.fits
        )


def table_in(cells: Cells, header_row: int | None, known: Collection[object]) -> Cells:
    """The named columns and the rows of data. `known` are labels that the user declared."""
    if cells.names:
        if header_row is not None:
            raise RatingsError(f"{cells.file} names its own columns: leave out `header_row=`.")
        return replace(cells, names=_unique(list(cells.names)))
    top = cells.grid(slice(max(SAMPLE_ROWS, header_row or 0)))
    if header_row is None:
        header, start = _guess(top, known, cells.file)
    elif 0 <= header_row <= len(top):
        header, start = header_row - 1 if header_row else None, header_row
    else:
        raise RatingsError(f"`header_row=` must be 0, for none, or a row of {cells.file}.")

    body = cells.part(slice(start, None))
    names = [None] * len(cells.columns) if header is None else top[header]
    if header is not None and cells.fields[header + 1 :]:
        names = _aligned(names, header, cells, body)
    used = [i for i, column in enumerate(body.columns) if names[i] or not blank(column).all()]
    unique = _unique(names)
    body = replace(
        body,
        names=[unique[i] for i in used],
        columns=[body.columns[i] for i in used],
        header_row=None if header is None else header + 1,
    )
    first = 0 if header is None else header + 1
    if skipped := [i + 1 for i in range(first, start) if any(top[i])]:
        body = body.noting(f"Left out row {listing(skipped)}, which holds no ratings.")
    return _without_repeated_header(body, [names[i] for i in used])


def _guess(top: list[list[Cell]], known: Collection[object], file: str) -> tuple[int | None, int]:
    """The index of the header, if there is one, and of the first row of data."""
    above: list[Row] = []
    for row in _evidence(top, known):
        has_header = any(r.is_wide and r.may_be_header for r in above)
        silent = not (row.stands_out or row.usual_names)
        if row.is_wide and ((has_header and silent) or (row.fits and not row.may_be_header)):
            if row.fits > row.stands_out or silent:
                break
        above.append(row)
    header = max(
        (row for row in above if row.is_wide and row.may_be_header),
        key=lambda row: (row.width, row.usual_names, row.distinct, row.follows_blank),
        default=None,
    )
    start = 0 if header is None else header.index + 1
    if header is None and _is_default_header(top):
        raise RatingsError(
            f"The first row of {file} is 0, 1, 2…, which may be names or ratings. "
            "Give `header_row=1`, or `header_row=0` if there is no header."
        )
    for row in (row for row in above if row.index >= start):
        if row.fits or not (row.stands_out or header is None):
            break
        if header is not None and row.is_wide and not row.words_over_numbers:
            raise RatingsError(
                f"Row {header.index + 1} or row {row.index + 1} of {file} may be the header: "
                f"{listing([cell for cell in top[row.index] if cell], 4)} occur nowhere else. "
                "Give `header_row=`."
            )
        start = row.index + 1
    return None if header is None else header.index, start


def _evidence(top: list[list[Cell]], known: Collection[object]) -> Iterator[Row]:
    rows = {
        i: {j: cell for j, cell in enumerate(row[:SAMPLE_COLUMNS]) if cell is not None}
        for i, row in enumerate(top)
        if any(cell is not None for cell in row)
    }
    usual_width = median(map(len, rows.values())) if rows else 0
    shapes: dict[int, Counter[object]] = {j: Counter() for row in rows.values() for j in row}
    values: dict[int, Counter[object]] = {j: Counter() for j in shapes}
    for row in rows.values():
        for j, cell in row.items():
            shapes[j][_shape(cell)] += 1
            values[j][_key(cell)] += 1
    declared = {_key(str(label)) for label in known}
    first = min(shapes, default=0)

    for i, row in list(rows.items())[:MAX_TITLE_ROWS]:
        for j, cell in row.items():  # from here on, the counts are of the rows below
            shapes[j] -= Counter([_shape(cell)])
            values[j] -= Counter([_key(cell)])
        labels = declared.union(*values.values())
        verdicts = {j: _verdict(cell, shapes[j], labels) for j, cell in row.items()}
        odd = [row[j] for j in row if verdicts[j] != "fits"]
        rest = [_key(cell) for j, cell in row.items() if j != first]
        has_corner = (
            len(set(rest)) == len(rest) > 1
            and len(values[first]) == sum(index > i for index in rows) > 1
            and verdicts.get(first) != "fits"
            and (
                verdicts.get(first) == "stands out"
                or all(key in values[first] for key in rest[:2])
                or (first not in row and not any(isinstance(key, float) for key in rest))
            )
        )
        width = len(row) + (has_corner and first not in row)
        yield Row(
            index=i,
            width=width,
            is_wide=width > usual_width / 2,
            fits=sum(verdict == "fits" for verdict in verdicts.values()),
            stands_out=sum(verdict == "stands out" for verdict in verdicts.values()),
            words_over_numbers=sum(verdicts[j] != "fits" and _numeric(shapes[j]) for j in row),
            usual_names=sum(len(called(k, map(str, odd))) for k in (SUBJECT, RATER, RATING)),
            distinct=len(set(row.values())),
            has_corner=has_corner,
            follows_blank=i - 1 not in rows and i > 0,
        )


def _verdict(cell: Cell, below: Counter[object], labels: set[object]) -> str:
    if _key(cell) in MISSING:
        return "silent"
    if _shape(cell) in below or (_key(cell) in labels and not _numeric(below)):
        return "fits"
    recurring = sum(count for count in below.values() if count > 1)
    is_regular = _numeric(below) or recurring >= 0.8 * below.total() > 0
    return "stands out" if is_regular else "silent"


def _numeric(shapes: Counter[object]) -> bool:
    return shapes[NUMBER] > shapes.total() / 2


def _key(cell: Cell) -> object:
    """A cell's identity. Raters A and B are not the labels a and b."""
    is_letter = isinstance(cell, str) and len(cell) == 1 and cell.isalpha()
    return cell if is_letter else vocabulary.key(cell)


def _shape(cell: Cell) -> object:
    key = _key(cell)
    if isinstance(key, int | float):
        return NUMBER
    return re.sub(r"\d+", "0", key) if isinstance(key, str) else key


def _is_default_header(top: list[list[Cell]]) -> bool:
    """Whether the file starts as a data frame with unnamed columns is saved."""
    first = [cell for row in top[:1] for cell in row if cell is not None]
    return len(first) > 1 and first == [str(i) for i in range(len(first))]


def _aligned(names: list[Cell], header: int, cells: Cells, body: Cells) -> list[Cell]:
    """The header of delimited text, checked against the number of fields in the rows."""
    n_names = cells.fields[header]
    below = {n for n in cells.fields[header + 1 :] if n}
    if below == {n_names + 1} and not blank(body.columns[n_names]).all():
        names, n_names = [None, *names[:-1]], n_names + 1  # R gives its row names no heading
    for column in body.columns[n_names:]:
        for index in map(int, np.flatnonzero(~blank(column))[:1000]):
            if column[index].strip():
                raise RatingsError(
                    f"There are more cells on {body.locate(index)} than the "
                    f"{counted(n_names, 'name')} on row {header + 1}. Put quotation marks around "
                    "a cell that holds the delimiter, or give `delimiter=` or `header_row=`."
                )
    return names


def _unique(names: list[Cell] | list[None]) -> list[str]:
    seen: Counter[str] = Counter()
    unique = []
    for position, cell in enumerate(names, start=1):
        name = " ".join(unicodedata.normalize("NFC", str(cell or "")).split())
        name = name or f"column {position}"
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return unique


def _without_repeated_header(body: Cells, names: list[Cell]) -> Cells:
    """Files that were joined end to end keep their headers, which are not ratings."""
    if not called(SUBJECT, map(str, names)) and not called(RATER, map(str, names)):
        return body
    repeated = np.ones(len(body), dtype=bool)
    for name, column in zip(names, body.columns, strict=True):
        if name is not None and repeated.any():
            is_list = isinstance(column, list)
            same = [cell == name for cell in column] if is_list else column.eq_missing(name)
            repeated &= np.asarray(same)
    if not repeated.any():
        return body
    return body.without(repeated).noting(
        f"Left out {counted(repeated.sum(), 'repeat')} of the header."
    )


def without_footer(table: Cells) -> Cells:
    """Leave out the last rows if they are blank, totals, or a line of text."""
    tail = table.grid(slice(-SAMPLE_ROWS, None))
    counts = Counter(_shape(cell) for row in tail for cell in row)
    n_kept, left_out = len(table), []
    for row in reversed(tail):
        filled = [cell for cell in row if cell is not None]
        if filled:
            first = filled[0]
            is_odd = counts[_shape(first)] == 1 and number(first) is None
            is_text = len(filled) == 1 < len(row) and row[0] == first and len(tail) > 5
            is_total = TOTAL.fullmatch(vocabulary.words(first)) and all(
                number(cell) is not None for cell in filled[1:]
            )
            if not (is_odd and (is_text or is_total)):
                break
            left_out.insert(0, first)
        n_kept -= 1
    table = table.part(slice(n_kept))
    return table.noting(f"Left out the last rows: {listing(left_out)}.") if left_out else table
