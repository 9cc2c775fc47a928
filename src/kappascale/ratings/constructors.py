"""Data in memory to `Ratings`: pick the columns, check their shape, and build."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from kappascale.errors import RatingsError, listing
from kappascale.ratings import build, guards
from kappascale.ratings.arrays import Floats
from kappascale.ratings.containers import Columns, check_aligned, columns_of, lazy_frame
from kappascale.ratings.encoding import Column, encode, encode_together
from kappascale.ratings.labels import as_list, is_number, loose
from kappascale.ratings.model import Ratings, WideOptions
from kappascale.ratings.scale import Declaration

TOTAL_NAMES = frozenset({"all", "total", "totals", "sum"})


def as_ratings(data: Any, second: Any = None, **options: Unpack[WideOptions]) -> Ratings:
    """What a statistic was given, as `Ratings`: those already, two vectors, or a bare matrix."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if unknown := given.keys() - WideOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {listing(unknown)}")
    if second is not None:
        return _from_vectors(data, second, given)
    if not isinstance(data, Ratings):
        return from_wide(data, bare=True, **given)
    if not given:
        return data
    if "raters" in given:
        data = data.select(as_list(given.pop("raters")))
    _refuse_column_options(given, "when the ratings are read or built")
    ratings: Ratings = data.rescale(Declaration(**given))
    return ratings


def _refuse_column_options(given: dict[str, Any], where: str) -> None:
    for name in ("subject", "raters", "by", "cluster", "duplicates"):
        if name in given:
            raise RatingsError(f"Give `{name}=` {where}.")


def _from_vectors(first: Any, second: Any, given: dict[str, Any]) -> Ratings:
    if isinstance(first, Ratings) or isinstance(second, str):
        raise RatingsError('Options are given by keyword, as in `weights="linear"`.')
    keys: dict[str, Any] = {role: [given.pop(role)] for role in ("by", "cluster") if role in given}
    _refuse_column_options(given, "with a data frame, not with two vectors")
    check_aligned([first, second])
    columns = encode_together([first, second])
    if len(columns) == 2 and any(column.codes.ndim != 1 for column in columns):
        raise RatingsError("Each of two raters needs a flat vector, with one rating a subject.")
    names = [getattr(vector, "name", None) for vector in (first, second)]
    raters = names if all(names) and names[0] != names[1] else ["first", "second"]
    return build.wide(columns, raters, Declaration(**given), **keys)


def from_wide(
    data: Any,
    *,
    bare: bool,
    subject: Any = None,
    raters: Sequence[Any] | None = None,
    by: Any = None,
    cluster: Any = None,
    duplicates: str = "error",
    **scale: Any,
) -> Ratings:
    """Subjects by raters. A `bare` matrix is one whose layout the user has not stated."""
    said, table = Declaration(**scale), columns_of(data)
    roles = _roles(table, subject=subject, by=by, cluster=cluster)
    taken = [j for places in roles.values() for j in places]
    free = [j for j in range(len(table.names)) if j not in taken]
    places = free if raters is None else table.places(raters)
    if len(set(places) - set(taken)) < len(places):
        raise RatingsError("`raters=` names a column twice, or one that has another role.")
    columns, names = table.encoded(places), [table.names[j] for j in places]
    if raters is None and len({len(column) for column in columns}) == 1 and len(columns[0]):
        sample = guards.sample_of(columns, said.markers)
        if bare and (not taken or guards.misfit(sample, len(columns[0])) == "counts"):
            guards.refuse_misfit(sample, len(columns[0]), table.index, names)
        guards.refuse_id_column(sample, names)
    keys: dict[str, Any] = {
        role: [table.column(j) for j in places] for role, places in roles.items()
    }
    keys["subject"] = keys["subject"] or table.named_index()
    ratings = build.wide(columns, names, said, duplicates=duplicates, **keys)
    if table.index is not None and not keys["subject"]:
        rows = np.arange(len(table.index)) if ratings.ids is None else ratings.ids.codes
        ratings = replace(ratings, ids=Column(rows, table.index))
    ignored = sorted(set(free) - set(places))
    return _naming(ratings, table, ignored=ignored, **roles) if taken or ignored else ratings


def from_long(
    frame: Any,
    rater: Any,
    rating: Any,
    progress: Callable[[int, int], None] | None,
    *,
    subject: Any = "subject",
    raters: Sequence[Any] | None = None,
    by: Any = None,
    cluster: Any = None,
    duplicates: str = "error",
    **scale: Any,
) -> Ratings:
    """One row a rating. Unnamed columns are taken as subject, rater and rating."""
    said, lazy = Declaration(**scale), lazy_frame(frame)
    if lazy is None:
        table = columns_of(frame)
    else:
        table = Columns(lazy.collect_schema().names(), lambda _: None, lambda _: None)
    if not table.labelled and (subject, rater, rating) == ("subject", "rater", "rating"):
        subject, rater, rating = 0, 1, 2
    roles = _roles(table, subject=subject, by=by, cluster=cluster)
    who, what = table.places([rater, rating])
    keyed = {j for places in roles.values() for j in places}
    if not roles["subject"] or len({who, what} - keyed) < 2:
        raise RatingsError("`subject=`, `rater=` and `rating=` must name different columns.")
    chosen = None if raters is None else as_list(raters)
    if lazy is None:
        ids, groups, clusters = ([table.column(j) for j in places] for places in roles.values())
        columns = table.column(who), encode(table.column(what))
        ratings = build.long(
            ids, *columns, said, raters=chosen, by=groups, cluster=clusters, duplicates=duplicates
        )
    else:
        from kappascale.ratings.lazy import Names, from_lazy

        keys = ([table.names[j] for j in places] for places in roles.values())
        names = Names(table.names[who], table.names[what], *keys)
        ratings = from_lazy(lazy, names, said, chosen, duplicates, progress)
    ignored = [j for j in range(len(table.names)) if j not in keyed | {who, what}]
    ratings = ratings.with_origin(rater=str(table.names[who]), rating=str(table.names[what]))
    return _naming(ratings, table, ignored=ignored, **roles)


def from_table(data: Any, raters: Sequence[Any] | None, said: Declaration) -> Ratings:
    """Row labels come from a pandas index, inner dictionaries, or a first column."""
    table = columns_of(data)
    if isinstance(data, dict) and table.index is not None:  # rows are the outer keys
        rows, columns = list(table.names), list(table.index)
        cells = np.nan_to_num(_numbers(table, range(len(rows))).T, nan=0, posinf=np.inf)
    else:
        places = list(range(len(table.names)))
        rows = None if table.index is None else list(table.index)  # type: ignore[assignment]
        if rows is None and table.labelled and _starts_with_labels(table):
            first = encode(table.column(places.pop(0)))
            rows = [first.label(code) for code in first.codes]
        cells = _numbers(table, places)
        columns = [table.names[j] for j in places] if table.labelled else _unlabelled(cells, said)
        if rows is None and len(cells) != len(columns):
            raise RatingsError(f"A table without row labels must be square, not {cells.shape}.")
        rows = columns if rows is None else rows
    notes = []
    if loose(rows[-1]) in TOTAL_NAMES and (cells[-1] == cells[:-1].sum(axis=0)).all():
        notes.append(f"Left out the row of totals, {rows[-1]!r}.")
        cells, rows = cells[:-1], rows[:-1]
    if loose(columns[-1]) in TOTAL_NAMES and (cells[:, -1] == cells[:, :-1].sum(axis=1)).all():
        notes.append(f"Left out the column of totals, {columns[-1]!r}.")
        cells, columns = cells[:, :-1], columns[:-1]
    if raters is not None and len(as_list(raters)) != 2:
        raise RatingsError("A cross-table has two raters: `raters=` needs two names.")
    return build.table(cells, rows, columns, said, raters or ("rows", "columns")).with_origin(notes)


def from_counts(data: Any, subject: Any, by: Any, said: Declaration) -> Ratings:
    """Columns are categories, but for those that `subject` and `by` name."""
    table = columns_of(data)
    roles = _roles(table, subject=subject, by=by)
    places = [j for j in range(len(table.names)) if j not in roles["subject"] + roles["by"]]
    names = [table.names[j] for j in places]
    if table.labelled and places and not subject:
        first = guards.sample_of([encode(table.column(places[0]))] * 2)
        guards.refuse_id_column(first, [names[0], None])
    cells = _numbers(table, places)
    keys: dict[str, Any] = {
        role: [table.column(j) for j in places] for role, places in roles.items()
    }
    labels = names if table.labelled else _unlabelled(cells, said)
    ratings = build.counts(cells, labels, said, **keys)
    return _naming(ratings, table, **roles)


def _roles(table: Columns, **names: Any) -> dict[str, list[int]]:
    return {role: table.places(given) for role, given in names.items()}


def _naming(ratings: Ratings, table: Columns, **roles: list[int]) -> Ratings:
    """Record which columns had which role."""
    names = {role: tuple(str(table.names[j]) for j in places) for role, places in roles.items()}
    return ratings.with_origin(**names)


def _starts_with_labels(table: Columns) -> bool:
    """Whether the first column holds words, or numbers beside columns that are named by numbers."""
    if not table.names:
        return False
    numbered = [is_number(loose(name)) for name in table.names]
    words = not all(map(is_number, encode(table.column(0)).label_list()))
    return words or (not numbered[0] and any(numbered))


def _numbers(table: Columns, places: Sequence[int]) -> Floats:
    if not places:
        raise RatingsError("There are no ratings.")
    try:
        block = table.block(list(places))
        if isinstance(block, np.ndarray):
            return np.asarray(block, float)
        return np.array([np.asarray(table.column(j), float) for j in places]).T
    except (TypeError, ValueError, OverflowError) as error:
        raise RatingsError(
            f"Counts must be numbers, in columns of one length ({error}). "
            "Name a column of ids with `subject=`."
        ) from None


def _unlabelled(cells: Floats, said: Declaration) -> list[Any]:
    """Unnamed columns are the declared categories, or the steps 1, 2, 3, ..."""
    k = cells.shape[1]
    if said.labels is not None and len(said.labels) != k:
        raise RatingsError(
            f"The scale has {len(said.labels)} categories, but there are {k} columns."
        )
    return list(said.labels or range(1, k + 1))
