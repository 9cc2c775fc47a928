"""`Ratings`: who said what about which subject, on which scale."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from kappascale.errors import RatingsError, counted
from kappascale.ratings import reduction
from kappascale.ratings.arrays import Ints
from kappascale.ratings.coding import on_one_scale
from kappascale.ratings.encoding import Column
from kappascale.ratings.labels import loose, place_of
from kappascale.ratings.patterns import Patterns
from kappascale.ratings.regrouping import merged_scale
from kappascale.ratings.scale import Declaration, Scale, ScaleOptions
from kappascale.ratings.sources import NO_RATERS, Entries, Local
from kappascale.ratings.summary import Origin, Summary

if TYPE_CHECKING:
    from kappascale.ratings.lazy import LazySource


class WideOptions(ScaleOptions, total=False):
    """The keywords of `Ratings.from_wide`."""

    subject: Any
    raters: Sequence[Any] | None
    by: Any
    cluster: Any
    duplicates: str


@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """Ratings in any layout, checked once. Make them with `kappascale.read` or a constructor.

    Every constructor takes `order=` (an ordered scale), `categories=` (an unordered one),
    `missing=` (more markers of a gap) and `scores=` ("values", "ranks" or a mapping).

    >>> Ratings.from_wide([["yes", "yes"], ["no", "yes"], ["no", None]])
    <Ratings: 3 subjects, 2 raters, 5 ratings, 2 categories>
    """

    scale: Scale
    source: Local | LazySource
    raters: tuple[Any, ...] | None
    origin: Origin
    ids: Column | None = None  # these three have one code for each row of the source
    group: Column | None = None
    cluster: Column | None = None
    _reduced: dict[bool, Patterns] = field(default_factory=dict, init=False)

    @staticmethod
    def from_wide(data: Any, **options: Unpack[WideOptions]) -> Ratings:
        """Rows are subjects and columns are raters: rows, an array, a dict or any data frame.

        `subject=` names the id column or columns, `raters=` the columns to use, `by=` a column
        of groups and `cluster=` one of clusters. A repeated id is an error unless `duplicates=`
        is "first" or "last".
        """
        from kappascale.ratings import constructors

        return constructors.from_wide(data, bare=False, **options)

    @staticmethod
    def from_long(
        frame: Any,
        *,
        rater: Any = "rater",
        rating: Any = "rating",
        progress: Callable[[int, int], None] | None = None,
        **options: Unpack[WideOptions],
    ) -> Ratings:
        """One row a rating, in the columns that `subject=`, `rater=` and `rating=` name.

        A Polars LazyFrame, DuckDB relation or PySpark DataFrame is reduced by its own engine,
        which calls `progress(done, total)` as it goes. Other options are as in `from_wide`.
        """
        from kappascale.ratings import constructors

        return constructors.from_long(frame, rater, rating, progress, **options)

    @staticmethod
    def from_table(
        table: Any, *, raters: Sequence[Any] | None = None, **options: Unpack[ScaleOptions]
    ) -> Ratings:
        """The cross-table of two raters, the first in the rows. Labels, if any, align it."""
        from kappascale.ratings import constructors

        return constructors.from_table(table, raters, Declaration(**options))

    @staticmethod
    def from_counts(
        counts: Any, *, subject: Any = None, by: Any = None, **options: Unpack[ScaleOptions]
    ) -> Ratings:
        """Subjects by categories: how many raters chose each."""
        from kappascale.ratings import constructors

        return constructors.from_counts(counts, subject, by, Declaration(**options))

    @property
    def categories(self) -> tuple[Any, ...]:
        """The scale's categories, in order where there is one."""
        return self.scale.categories

    @property
    def groups(self) -> tuple[Any, ...] | None:
        """The values of `by=`."""
        return None if self.group is None else tuple(self.group.labels)

    @property
    def subjects(self) -> list[Any]:
        """The id of each row: the user's own, or the row's number from 1."""
        if self.ids is None:
            return list(range(1, self.local().n_rows + 1))
        labels = [*self.ids.label_list(), None]
        return [labels[code] for code in self.ids.codes.tolist()]

    @property
    def n_subjects(self) -> int:
        """The number of subjects with at least one rating."""
        return self.summary.n_subjects

    @property
    def n_raters(self) -> int | None:
        """The number of raters with at least one rating. Counts do not say."""
        return None if self.raters is None else len(self.raters)

    @property
    def n_ratings(self) -> int:
        """The number of ratings."""
        return self.summary.n_ratings

    @property
    def notes(self) -> tuple[str, ...]:
        """What was dropped, merged or matched loosely on the way in."""
        return self.summary.notes

    @property
    def is_lazy(self) -> bool:
        """Whether the ratings stay in another engine."""
        return not isinstance(self.source, Local)

    @cached_property
    def summary(self) -> Summary:
        """What was read."""
        patterns, scale = self.patterns(), self.scale
        n_subjects = int(patterns.weight @ (patterns.size > 0))
        n_ratings = int(patterns.weight @ patterns.size)
        ends = (scale.labels[0], scale.labels[-1])
        return Summary(
            **{**vars(self.origin), "notes": self.notes_from(patterns)},
            n_subjects=n_subjects,
            n_raters=self.n_raters,
            n_ratings=n_ratings,
            n_missing=None if self.raters is None else n_subjects * len(self.raters) - n_ratings,
            raters=self.raters,
            n_categories=len(scale),
            categories=scale.categories if len(scale) <= 10_000 or not scale.numeric else None,
            ordered=scale.ordered,
            value_range=(float(min(ends)), float(max(ends))) if scale.numeric else None,
            groups=self.groups,
            n_clusters=None if self.cluster is None else len(self.cluster.labels),
        )

    def notes_from(self, patterns: Patterns) -> tuple[str, ...]:
        """`notes`, from whichever of the two reductions is at hand."""
        if unrated := patterns.weight @ (patterns.size == 0):
            return (*self.origin.notes, f"Left out {counted(unrated, 'subject')} with no rating.")
        return self.origin.notes

    def patterns(self, raters: bool = False) -> Patterns:
        """The reduction that statistics work on, with the raters' identity if `raters` is true."""
        if raters not in self._reduced:
            self._reduced[raters] = self._reduce(raters)
        return self._reduced[raters]

    def _reduce(self, raters: bool) -> Patterns:
        if not isinstance(self.source, Local):
            rows = self.source.reduce(len(self.scale), raters)
            return replace(rows, group=None) if self.group is None else rows
        if self.cluster is not None:
            return self.subject_rows(raters)
        group = None if self.group is None else self.group.codes
        n_groups = 1 if self.group is None else len(self.group.labels)
        return reduction.reduce(self.source, len(self.scale), raters, group, n_groups)

    def subject_rows(self, raters: bool = False) -> Patterns:
        """One row for each of `subjects`, for statistics that follow single subjects."""
        group, cluster = (None if key is None else key.codes for key in (self.group, self.cluster))
        return reduction.one_row_each(self.local(), len(self.scale), raters, group, cluster)

    def entries(self) -> Entries:
        """Each rating's row, rater and code."""
        return self.local().entries()

    def local(self) -> Local:
        """The source, for work that needs every subject. Lazy ratings are never collected."""
        if not isinstance(self.source, Local):
            raise RatingsError(
                "This needs a row for each subject, which would collect the whole lazy frame. "
                "Collect it, or a sample of its subjects, and pass that."
            )
        return self.source

    def refuse_groups(self) -> None:
        """A function with a single result cannot take grouped ratings."""
        if self.group is not None:
            raise RatingsError("These ratings have groups. `agree` gives a result for each group.")

    def rater_index(self, name: Any) -> int:
        """The place of a rater in `raters`."""
        if self.raters is None:
            raise RatingsError(NO_RATERS)
        return place_of(name, self.raters, "rater")

    def select(self, raters: Iterable[Any]) -> Ratings:
        """The ratings of these raters only, in this order, on the same scale and rows."""
        chosen = [self.rater_index(name) for name in raters]
        if len(set(chosen)) < len(chosen):
            raise RatingsError("`raters=` names one rater twice.")
        names = tuple((self.raters or ())[j] for j in chosen)
        return replace(self, source=self.source.select(np.array(chosen, int)), raters=names)

    def take(self, rows: Ints) -> Ratings:
        """The ratings in these rows, which are given in increasing order."""
        ids, group, cluster = (
            None if key is None else key.take(rows) for key in (self.ids, self.group, self.cluster)
        )
        cluster = cluster and cluster.compact()
        return replace(self, source=self.local().take(rows), ids=ids, group=group, cluster=cluster)

    def split(self) -> dict[Any, Ratings]:
        """Each group's ratings, on the scale and with the raters that the groups share."""
        if self.group is None:
            return {None: self}
        self.local()
        order = np.argsort(self.group.codes, kind="stable")
        ends = np.searchsorted(self.group.codes[order], np.arange(1, len(self.group.labels)))
        pooled = replace(self, group=None)
        parts = (pooled.take(rows) for rows in np.split(order, ends))
        return dict(zip(self.group.labels, parts, strict=True))

    def merge(self, groups: Iterable[Iterable[Any]] | Mapping[Any, Iterable[Any]]) -> Ratings:
        """Make each group of categories one. A mapping names the new ones; others stay.

        >>> ratings = Ratings.from_wide([[1, 2], [3, 3], [2, 2]])
        >>> ratings.merge([[1, 2]]).categories
        ('1+2', 3)
        """
        return self.recode(*merged_scale(self.scale, groups))

    def recode(self, scale: Scale, lookup: Ints) -> Ratings:
        """The ratings on another scale, where category c becomes `lookup[c]`, or a gap for -1."""
        return replace(self, scale=scale, source=self.source.recode(lookup, len(scale)))

    def rescale(self, said: Declaration) -> Ratings:
        """The same ratings under another declaration of their scale."""
        patterns, in_use = self.patterns(), np.arange(len(self.scale))
        keeps_positions = said.labels is None and said.scores is None
        if said.labels is None and self.scale.declared:
            gaps = {loose(marker) for marker in said.markers}
            kept = [label for label in self.categories if loose(label) not in gaps]
            said = (
                replace(said, order=kept) if self.scale.ordered else replace(said, categories=kept)
            )
        else:
            in_use[patterns.weight @ patterns.counts == 0] = -1
        coded = on_one_scale([Column(in_use, self.scale.labels)], said, lambda _: "the ratings")
        scale, lookup = coded.scale, coded.codes[0]
        if keeps_positions and self.scale.positions is not None and scale.positions is not None:
            positions = scale.positions.copy()
            positions[lookup[lookup >= 0]] = self.scale.positions[lookup >= 0]
            scale = replace(scale, positions=positions)
        if not len(scale):
            raise RatingsError("There are no ratings.")
        return self.recode(scale, lookup).with_origin(coded.notes)

    def with_origin(self, notes: Sequence[str] = (), **facts: Any) -> Ratings:
        """The same ratings, with more facts of `Origin` and with `notes` before its own."""
        origin = replace(self.origin, notes=(*notes, *self.origin.notes), **facts)
        return replace(self, origin=origin)

    def __repr__(self) -> str:
        raters = "" if self.raters is None else f"{counted(len(self.raters), 'rater')}, "
        return (
            f"<Ratings: {counted(self.n_subjects, 'subject')}, {raters}"
            f"{counted(self.n_ratings, 'rating')}, "
            f"{counted(len(self.scale), 'category', 'categories')}>"
        )
