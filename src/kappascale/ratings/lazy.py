"""Long ratings that stay in a query engine: Polars, DuckDB or Spark, through Narwhals.

The engine packs each subject's ratings into a few integers and counts the subjects that share
them. Only that table of patterns comes back, with the lists of labels, raters and groups.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from kappascale.errors import RatingsError, counted, quoted
from kappascale.ratings.arrays import Floats, Ints, tabulate
from kappascale.ratings.coding import on_one_scale
from kappascale.ratings.encoding import Column
from kappascale.ratings.labels import is_blank, natural, place_of
from kappascale.ratings.model import Ratings
from kappascale.ratings.patterns import Patterns
from kappascale.ratings.reduction import one_row_each
from kappascale.ratings.scale import Declaration
from kappascale.ratings.sources import Grid
from kappascale.ratings.summary import Origin

Frame = Any  # a Narwhals LazyFrame
Progress = Callable[[int, int], None] | None

MOST_LABELS = 2_000
MOST_ROWS = 2_000_000  # in any table that comes back
MOST_WORDS = 128
WORD_BITS = 52  # leaves room for repeats to be added up, and found, without overflow
RATINGS_A_SHARE = 3_000_000
COLLECT = "Collect the frame, or a sample of its subjects, and pass that."


class Names(NamedTuple):
    """The user's columns."""

    rater: str
    rating: str
    subject: list[str]
    by: list[str]
    cluster: list[str]


@dataclass(frozen=True, eq=False)
class LazySource:
    """A frame of the columns rater, rating, subject_0, ... and by_0, ..., with no gaps."""

    frame: Frame
    code_of: dict[Any, int]  # of each rating, as the engine holds it
    raters: Sequence[Any]
    groups: Sequence[tuple[Any, ...]]
    n_ratings: int
    reduced: dict[bool, Patterns] = field(default_factory=dict)

    def columns(self, *prefixes: str) -> list[str]:
        return [name for name in self.frame.collect_schema().names() if name.startswith(prefixes)]

    def reduce(self, k: int, raters: bool, progress: Progress = None) -> Patterns:
        """The patterns. Two raters' identity costs nothing, so it is kept for Cohen's kappa."""
        kept = raters or len(self.raters) <= 2
        if kept not in self.reduced:
            self.reduced[kept] = (self._by_choices if kept else self._by_counts)(k, progress)
        return self.reduced[kept] if raters else replace(self.reduced[kept], choices=None)

    def recode(self, lookup: Ints, k: int) -> "LazySource":
        code_of = {label: int(lookup[c]) for label, c in self.code_of.items() if lookup[c] >= 0}
        reduced = {kept: rows.recode(lookup, k) for kept, rows in self.reduced.items()}
        frame = self.frame.filter(nw.col("rating").is_in(list(code_of)))
        return replace(self, frame=frame, code_of=code_of, reduced=reduced)

    def select(self, raters: Ints) -> "LazySource":
        names = [self.raters[j] for j in raters]
        frame = self.frame.filter(nw.col("rater").is_in(names))
        return replace(self, frame=frame, raters=names, reduced={})

    def _by_counts(self, k: int, progress: Progress) -> Patterns:
        """A digit for each category, to which each of its ratings adds 1."""
        base = len(self.raters) + 1
        if k > 2 * _digits_a_word(base):
            sizes = self.frame.group_by(self.columns("subject", "by")).agg(n=nw.len())
            base = _fetch(sizes.select(nw.col("n").max()), 1, "")[0][0] + 1
        words = _words("rating", self.code_of, k, base)
        (row, code, count), weight, group = self._tally(words, base, progress)
        return Patterns(tabulate(row, code, (len(weight), k), count), weight, group=group)

    def _by_choices(self, k: int, progress: Progress) -> Patterns:
        """A digit for each rater: their choice, counted from 1."""
        n_raters = len(self.raters)
        if n_raters > 64:
            raise RatingsError(f"A lazy frame follows single raters only up to 64. {COLLECT}")
        choice = _mapped("rating", {label: code + 1 for label, code in self.code_of.items()})
        places = _words("rater", {name: j for j, name in enumerate(self.raters)}, n_raters, k + 1)
        words = [choice * place for place in places]
        (row, rater, digit), weight, group = self._tally(words, k + 1, progress)
        codes = np.full((len(weight), n_raters), -1, np.int16)
        codes[row, rater] = digit - 1
        return one_row_each(Grid(codes, weight), k, True, group)

    def _tally(
        self, words: list[nw.Expr], base: int, progress: Progress
    ) -> tuple[tuple[Ints, Ints, Ints], Floats, Ints | None]:
        """Sum the words over each subject, and count the subjects with equal sums."""
        by, totals = self.columns("by"), Counter[tuple[Any, ...]]()
        with self._shares() as shares:
            for done, share in enumerate(shares):
                if progress:
                    progress(done, len(shares))
                totals.update(self._patterns_in(share, words))
                _check_size(len(totals), MOST_ROWS, "patterns")
        code_of_group = {group: code for code, group in enumerate(self.groups)}
        rows = sorted(
            (code_of_group.get(key[: len(by)], 0), *key[len(by) :], n) for key, n in totals.items()
        )
        table = np.array(rows, np.int64).reshape(len(rows), len(words) + 2)
        return (
            _digits(table[:, 1:-1], base),
            table[:, -1].astype(float),
            table[:, 0] if by else None,
        )

    def _patterns_in(self, frame: Frame, words: list[nw.Expr]) -> dict[tuple[Any, ...], int]:
        """The one pipeline: ratings to subjects, and subjects to counted patterns."""
        named, by = {f"word_{w}": word for w, word in enumerate(words)}, self.columns("by")
        patterns = (
            frame.with_columns(**named)
            .group_by(self.columns("subject", "by"))
            .agg(nw.col(*named).sum(), n=nw.len(), n_raters=nw.col("rater").n_unique())
            .select(*by, nw.col(*named).cast(nw.Int64), repeats=nw.col("n") > nw.col("n_raters"))
            .group_by(*by, *named, "repeats")
            .agg(n=nw.len())
        )
        rows = _fetch(patterns, MOST_ROWS, "patterns")
        if any(repeats for *_, repeats, _ in rows):
            raise self._repeat_in(frame)
        return {tuple(key): n for *key, _, n in rows}

    @contextmanager
    def _shares(self) -> Iterator[list[Frame]]:
        """The frame, in parts that each hold whole subjects. Other engines spill by themselves."""
        n = math.ceil(self.n_ratings / RATINGS_A_SHARE)
        if n <= 1 or not self.frame.implementation.is_polars():
            yield [self.frame]
            return
        from kappascale.ratings.spilling import shares

        with shares(self.frame.to_native(), self.columns("subject", "by"), n) as parts:
            yield [nw.from_native(part) for part in parts]

    def _repeat_in(self, frame: Frame) -> RatingsError:
        cells = frame.group_by("rater", *self.columns("subject", "by")).agg(n=nw.len())
        [(rater, *subject, _)] = _fetch(cells.filter(nw.col("n") > 1).head(1), 1, "")
        return RatingsError(
            f"Rater {quoted(rater)} rated subject {', '.join(map(quoted, subject))} more than "
            "once. A lazy frame has no row order, so remove the repeats first."
        )


def _digits_a_word(base: int) -> int:
    return max(1, int(WORD_BITS / math.log2(base)))


def _mapped(column: str, numbers: dict[Any, int]) -> nw.Expr:
    return nw.col(column).replace_strict(numbers, default=0, return_dtype=nw.Int64)


def _words(column: str, digit_of: dict[Any, int], n_digits: int, base: int) -> list[nw.Expr]:
    """For each word, the place value that a row's digit has in it, or 0."""
    size = _digits_a_word(base)
    if n_digits > size * MOST_WORDS:
        raise RatingsError(f"There are too many categories to reduce in the engine. {COLLECT}")
    return [
        _mapped(column, {x: base ** (d % size) * (d // size == w) for x, d in digit_of.items()})
        for w in range(math.ceil(n_digits / size))
    ]


def _digits(words: Ints, base: int) -> tuple[Ints, Ints, Ints]:
    """The row, place and value of each digit that is not zero."""
    size = _digits_a_word(base)
    row, word = words.nonzero()
    digits = words[row, word, None] // base ** np.arange(size) % base
    which, place = digits.nonzero()
    return row[which], word[which] * size + place, digits[which, place]


def _fetch(frame: Frame, most: int, what: str) -> list[tuple[Any, ...]]:
    """Run a query whose answer must be small."""
    options = {"engine": "streaming"} if frame.implementation.is_polars() else {}
    rows: list[tuple[Any, ...]] = frame.head(most + 1).collect(**options).rows()
    _check_size(len(rows), most, what)
    return rows


def _check_size(n: int, most: int, what: str) -> None:
    if n > most:
        raise RatingsError(f"A lazy frame is limited to {most:,} distinct {what}. {COLLECT}")


def from_lazy(
    frame: Frame,
    names: Names,
    said: Declaration,
    raters: Sequence[Any] | None,
    duplicates: str,
    progress: Progress,
) -> Ratings:
    """Find the scale, raters and groups, and reduce at once, so that repeats are caught here."""
    if duplicates != "error":
        raise RatingsError("A lazy frame has no row order, so `duplicates=` cannot choose a row.")
    if names.cluster:
        raise RatingsError(f"`cluster=` needs a row for each subject. {COLLECT}")
    kind = frame.collect_schema()[names.rating]
    if kind.is_nested():
        raise RatingsError(f"Sets of labels cannot be reduced in the engine. {COLLECT}")
    frame = _renamed(frame, names)
    if raters is not None:
        known = [name for (name,) in _fetch(frame.select("rater").unique(), MOST_ROWS, "raters")]
        raters = list(dict.fromkeys(known[place_of(name, known, "rater")] for name in raters))
        frame = frame.filter(nw.col("rater").is_in(raters))

    uses = _fetch(frame.group_by("rating").agg(n=nw.len()), MOST_LABELS, "ratings")
    labels = [label for label, _ in uses]
    order = tuple(kind.categories) if isinstance(kind, nw.Enum) else None
    coded = on_one_scale([Column(np.arange(len(uses)), labels, order)], said, lambda _: "the frame")
    code_of = {x: int(code) for x, code in zip(labels, coded.codes[0], strict=True) if code >= 0}
    if not code_of:
        raise RatingsError("There are no ratings.")
    notes = coded.notes
    if n_gaps := sum(n for label, n in uses if label not in code_of):
        frame = frame.filter(nw.col("rating").is_in(list(code_of)))
        notes += (f"Left out {counted(n_gaps, 'row')} with no rating.",)

    if progress:
        progress(0, 1)
    active, groups = _raters_and_groups(frame, names)
    active = active if raters is None else [name for name in raters if name in active]
    source = LazySource(frame, code_of, active, groups, sum(n for _, n in uses))
    source.reduce(len(coded.scale), False, progress)
    shown = [group[0] if len(group) == 1 else group for group in groups]
    group = Column(np.zeros(0, int), shown) if names.by else None
    return Ratings(
        coded.scale, source, tuple(active), Origin(layout="long", notes=notes), group=group
    )


def _renamed(frame: Frame, names: Names) -> Frame:
    """Only the columns in use, under names that cannot clash with the pipeline's own."""
    roles = {"rater": names.rater, "rating": names.rating}
    roles |= {f"subject_{j}": name for j, name in enumerate(names.subject)}
    roles |= {f"by_{j}": name for j, name in enumerate(names.by)}
    schema = frame.collect_schema()
    as_text = {name for name in roles.values() if schema[name] in (nw.Enum, nw.Categorical)}
    return frame.select(
        (nw.col(name).cast(nw.String) if name in as_text else nw.col(name)).alias(role)
        for role, name in roles.items()
    )


def _raters_and_groups(frame: Frame, names: Names) -> tuple[list[Any], list[tuple[Any, ...]]]:
    """The raters and the groups that have a rating, sorted. No id may be blank."""
    schema, blanks = frame.collect_schema(), []
    for name in (f"subject_{j}" for j in range(len(names.subject))):
        blanks.append(nw.col(name).is_null())
        if schema[name] == nw.String or schema[name].is_float():
            blanks.append(
                nw.col(name) == "" if schema[name] == nw.String else nw.col(name).is_nan()
            )
    marked = frame.with_columns(blank=nw.any_horizontal(*blanks, ignore_nulls=True))
    found = _fetch(marked.select("rater", "blank").unique(), MOST_ROWS, "raters")
    by = [f"by_{j}" for j in range(len(names.by))]
    groups = _fetch(frame.select(by).unique(), MOST_ROWS, "groups") if by else []
    for what, is_missing in (
        ("subject id", any(blank for _, blank in found)),
        ("rater", any(is_blank(name) for name, _ in found)),
        ("group", any(is_blank(part) for group in groups for part in group)),
    ):
        if is_missing:
            raise RatingsError(f"There is a rating but no {what} in some rows of the frame.")
    by_label = sorted(groups, key=lambda group: natural(group[0] if len(group) == 1 else group))
    return sorted((name for name, _ in found), key=natural), by_label
