"""Encoded columns to `Ratings`, in each layout. Data in memory and files both come this way.

`subject`, `by` and `cluster` are lists of columns, raw or encoded, and empty when not given.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kappascale.errors import RatingsError, check_choice, counted, listing, quoted
from kappascale.ratings.arrays import Floats, Ints, chunks, code_type, translate
from kappascale.ratings.coding import Coded, Locate, on_one_scale, row_number
from kappascale.ratings.encoding import Column, encode
from kappascale.ratings.keys import a_row_of_each, check_filled, in_order, key_of
from kappascale.ratings.labels import place_of
from kappascale.ratings.model import Ratings
from kappascale.ratings.repeats import DUPLICATE_RULES, without_repeats
from kappascale.ratings.scale import Declaration
from kappascale.ratings.sources import Counts, Entries, Grid
from kappascale.ratings.summary import Origin

MOST_SUBJECTS = 2**53  # beyond this, floats no longer count exactly


def wide(
    columns: Sequence[Column],
    raters: Sequence[Any],
    said: Declaration,
    *,
    subject: Sequence[Any] = (),
    by: Sequence[Any] = (),
    cluster: Sequence[Any] = (),
    duplicates: str = "error",
    locate: Locate = row_number,
) -> Ratings:
    """One row a subject. `raters` names the columns."""
    check_choice("duplicates", duplicates, DUPLICATE_RULES)
    if len(lengths := {len(column) for column in columns}) > 1:
        raise RatingsError(
            f"The raters have different numbers of ratings: {listing(sorted(lengths))}. "
            "Each needs one for every subject, with None for a gap."
        )
    coded = _coded(columns, said, locate)
    if len(coded.codes) == 1 and coded.codes[0].ndim == 2:
        codes = coded.codes[0]
    else:
        codes = np.array(coded.codes, code_type(len(coded.scale))).T
    ratings = Ratings(
        coded.scale, Grid(codes), tuple(raters), Origin(layout="wide", notes=coded.notes)
    )
    if subject or by or cluster:
        rated = np.logical_or.reduce([rater >= 0 for rater in codes.T])
        ratings = _with_keys(ratings, rated, subject, by, cluster, duplicates, locate)
    return _tidied(ratings, said, duplicates)


def long(
    subject: Sequence[Any],
    rater: Any,
    rating: Column,
    said: Declaration,
    *,
    raters: Sequence[Any] | None = None,
    by: Sequence[Any] = (),
    cluster: Sequence[Any] = (),
    duplicates: str = "error",
    locate: Locate = row_number,
) -> Ratings:
    """One row a rating. A subject that appears in several groups is a subject in each."""
    check_choice("duplicates", duplicates, DUPLICATE_RULES)
    who = in_order(key_of([rater]))
    if len(who) != len(rating):
        raise RatingsError(f"There are {len(rating):,} rows, but {len(who):,} raters' names.")
    if raters is not None:
        who, rating = _chosen(who, rating, raters, locate)
    coded = _coded([rating], said, locate)
    code = coded.codes[0]
    rated = code >= 0
    check_filled(who, rated, "rater", locate)
    named, group, clusters = _keys(subject, by, cluster, rated, locate)
    assert named is not None
    ids = named
    row = ids if group is None else key_of([group, ids])
    n_rows, n_raters = len(row.labels), len(who.labels)

    def describe(first: int, second: int) -> str:
        return (
            f"Rater {quoted(who.label(who.codes[first]))} rated subject "
            f"{quoted(ids.label(ids.codes[first]))} more than once, in {locate(first)} and "
            f"{locate(second)}."
        )

    cell = row.codes * np.int64(n_raters)
    cell += who.codes
    source = _placed(cell, code, rated, n_rows, n_raters, len(coded.scale))
    notes: tuple[str, ...] = ()
    if source is None:
        kept, notes = without_repeats(cell, rated, duplicates, describe, "rating")
        source = _placed(cell, code, kept, n_rows, n_raters, len(coded.scale))
        assert source is not None
    if group is not None or clusters is not None:
        rows = a_row_of_each(row.codes, n_rows)
        if clusters is not None:
            rows[row.codes[rated]] = np.flatnonzero(rated)  # an unrated row may name no cluster
            _check_one_cluster_each(row, rows, clusters, ids, rated, locate)
            clusters = clusters.take(rows)
        ids, group = ids.take(rows), group and group.take(rows)
    else:
        ids = Column(np.arange(n_rows, dtype=code_type(n_rows)), ids.labels)
    origin = Origin(layout="long", notes=coded.notes + notes)
    ratings = Ratings(coded.scale, source, tuple(who.labels), origin, ids, group, clusters)
    return _tidied(ratings, said, duplicates)


def table(
    cells: Floats,
    row_labels: Sequence[Any],
    column_labels: Sequence[Any],
    said: Declaration,
    raters: Sequence[Any] = ("rows", "columns"),
) -> Ratings:
    """Two raters' cross-table, without totals. Rows and columns are aligned by label."""
    _check_counts(cells)
    sides = [encode(list(row_labels)), encode(list(column_labels))]
    coded = _coded(sides, said, lambda _: "the table's labels")
    row, column = cells.nonzero()
    codes = np.column_stack([coded.codes[0][row], coded.codes[1][column]])
    origin = Origin(layout="table", notes=coded.notes)
    return Ratings(coded.scale, Grid(codes, cells[row, column].astype(float)), (*raters,), origin)


def counts(
    cells: Floats,
    labels: Sequence[Any],
    said: Declaration,
    *,
    subject: Sequence[Any] = (),
    by: Sequence[Any] = (),
    cluster: Sequence[Any] = (),
    duplicates: str = "error",
    locate: Locate = row_number,
) -> Ratings:
    """Subjects by categories. `labels` names the columns."""
    _check_counts(cells, locate)
    coded = _coded([encode(list(labels))], said, lambda _: "the header")
    source = Counts(cells).recode(coded.codes[0], len(coded.scale))
    ratings = Ratings(coded.scale, source, None, Origin(layout="counts", notes=coded.notes))
    if subject or by or cluster:
        return _with_keys(ratings, cells.any(axis=1), subject, by, cluster, duplicates, locate)
    return ratings


def _tidied(ratings: Ratings, said: Declaration, duplicates: str) -> Ratings:
    """Leave out raters who gave no rating, and categories that only dropped repeats used."""
    if duplicates != "error" and not ratings.scale.declared:
        ratings = ratings.rescale(Declaration(scores=said.scores))
    names = ratings.raters or ()
    assert isinstance(ratings.source, Grid | Entries)
    active = ratings.source.active_raters()
    if len(active) == len(names):
        return ratings
    idle = [names[j] for j in np.setdiff1d(np.arange(len(names)), active)]
    note = f"Left out {counted(len(idle), 'rater')} with no rating: {listing(idle)}."
    source, kept = ratings.source.select(active), tuple(names[j] for j in active)
    return replace(ratings, source=source, raters=kept).with_origin([note])


def _coded(columns: Sequence[Column], said: Declaration, locate: Locate) -> Coded:
    if columns:
        coded = on_one_scale(columns, said, locate)
        declared_only = coded.scale.declared and all(c.max(initial=-1) < 0 for c in coded.codes)
        if len(coded.scale) and not declared_only:
            return coded
    raise RatingsError("There are no ratings.")


def _keys(
    subject: Sequence[Any], by: Sequence[Any], cluster: Sequence[Any], rated: Any, locate: Locate
) -> list[Column | None]:
    keys = [
        key_of(subject) if subject else None,
        in_order(key_of(by)) if by else None,
        in_order(key_of(cluster)) if cluster else None,
    ]
    for key, what in zip(keys, ("subject id", "group", "cluster"), strict=True):
        if key is not None:
            if len(key) != len(rated):
                raise RatingsError(f"There are {len(rated):,} rows, but {len(key):,} {what}s.")
            check_filled(key, rated, what, locate)
    return keys


def _with_keys(
    ratings: Ratings,
    rated: Any,
    subject: Sequence[Any],
    by: Sequence[Any],
    cluster: Sequence[Any],
    duplicates: str,
    locate: Locate,
) -> Ratings:
    """Attach ids, groups and clusters to ratings that have one row a subject."""
    ids, group, clusters = _keys(subject, by, cluster, rated, locate)
    ratings = replace(ratings, ids=ids, group=group, cluster=clusters)
    kept = rated
    notes: tuple[str, ...] = ()
    if ids is not None and len(ids.labels) < len(ids):

        def describe(first: int, second: int) -> str:
            return (
                f"Subject {quoted(ids.label(ids.codes[first]))} appears more than once, in "
                f"{locate(first)} and {locate(second)}."
            )

        row = ids if group is None else key_of([group, ids])
        kept, notes = without_repeats(row.codes, rated, duplicates, describe, "row")
    if unrated := len(rated) - int(rated.sum()):
        notes += (f"Left out {counted(unrated, 'subject')} with no rating.",)
    if kept.all():
        return ratings
    if ids is None:  # rows keep their numbers
        ratings = replace(ratings, ids=Column(np.arange(len(kept)), np.arange(1, len(kept) + 1)))
    return ratings.take(np.flatnonzero(kept)).with_origin(notes)


def _chosen(
    who: Column, rating: Column, raters: Sequence[Any], locate: Locate
) -> tuple[Column, Column]:
    """Blank the ratings of all but these raters."""
    check_filled(who, rating.codes >= 0, "rater", locate)
    places = list(dict.fromkeys(place_of(name, who.labels, "rater") for name in raters))
    lookup = np.full(len(who.labels), -1)
    lookup[places] = np.arange(len(places))
    who = Column(translate(who.codes, lookup), [who.labels[place] for place in places])
    return who, Column(np.where(who.codes < 0, -1, rating.codes), rating.labels, rating.order)


def _placed(
    cell: Ints, code: Ints, kept: Any, n_rows: int, n_raters: int, k: int
) -> Grid | Entries | None:
    """Place each rating in its cell of subjects by raters. None if two share a cell."""
    if not kept.all():
        cell, code = cell[kept], code[kept]
    if n_rows * n_raters <= 4 * len(cell):
        codes = np.full(n_rows * n_raters, -1, code_type(k))
        codes[cell] = code
        fits = np.count_nonzero(codes >= 0) == len(cell)
        return Grid(codes.reshape(n_rows, n_raters)) if fits else None
    bits = k.bit_length()
    if (n_rows * n_raters) << bits < 2**63:  # sorting values is far quicker than sorting indices
        cell = cell << bits
        cell |= code
        cell.sort()
        code = (cell & (2**bits - 1)).astype(code_type(k))
        cell >>= bits
    else:
        order = cell.argsort()
        cell, code = cell[order], code[order]
    if (cell[1:] == cell[:-1]).any():
        return None
    subject, rater = np.empty(len(cell), np.intp), np.empty(len(cell), code_type(n_raters))
    for part in chunks(len(cell)):
        subject[part] = cell[part] // n_raters
        rater[part] = cell[part] - subject[part] * n_raters
    return Entries(subject, rater, code, n_rows, n_raters)


def _check_one_cluster_each(
    row: Column, rows: Ints, clusters: Column, ids: Column, rated: Any, locate: Locate
) -> None:
    differs = (clusters.codes[rows][row.codes] != clusters.codes) & rated
    if differs.any():
        at = int(differs.argmax())
        raise RatingsError(
            f"Subject {quoted(ids.label(ids.codes[at]))} is in two clusters: see {locate(at)}. "
            "If ids start again in each cluster, add the cluster's column to `subject=`."
        )


def _check_counts(cells: Floats, locate: Locate = row_number) -> None:
    bad = ~((cells >= 0) & (cells == cells.round()) & (cells < np.inf))
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise RatingsError(
            f"Counts are whole numbers, 0 or more, but {locate(row)} has {cells[row, column]:g}."
        )
    if not cells.any():
        raise RatingsError("There are no ratings: every count is 0.")
    if cells.max() > MOST_SUBJECTS or cells.sum() > MOST_SUBJECTS:
        raise RatingsError(f"The counts add up to more than the limit, {MOST_SUBJECTS:,}.")
