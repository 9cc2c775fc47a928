"""A report in short: the answer in three sentences, and a methods paragraph."""

from collections.abc import Iterator
from typing import Any

from kappascale.design.merging import Merges
from kappascale.design.resolution import Steps
from kappascale.diagnosis.raters import Raters
from kappascale.errors import counted, quoted
from kappascale.present.blocks import Block, Text, notes
from kappascale.present.formats import label, number, percent
from kappascale.present.views.agreement import span
from kappascale.present.views.methods import methods_paragraph, with_interval
from kappascale.present.views.reading import echo
from kappascale.studies.agreement import Agreement
from kappascale.studies.review import Review


def outline(result: Review) -> list[Block]:
    how_good, weakest, advice = answer(result)
    return [
        *echo(result.data),
        Text(how_good, "lead"),
        Text(weakest),
        Text(advice),
        Text("Methods paragraph", "heading"),
        Text("".join(methods_paragraph(result))),
        *notes(note for note in result.agreement.notes if note not in result.data.notes),
    ]


def answer(result: Review) -> tuple[str, str, str]:
    """How good agreement is, where it is weakest, and what to change in the scale."""
    weakest = ", and ".join(_weak_points(result)) or "no category or rater can be singled out"
    if result.data.groups and result.diagnosis:
        weakest = f"over all groups, {weakest}"
    clauses = _how_good(result.agreement), weakest, _advice(result)
    first, second, third = (f"{clause[0].upper()}{clause[1:]}." for clause in clauses)
    return first, second, third


def _name(value: Any) -> str:
    return label(value) if isinstance(value, int | float) else quoted(label(value))


def _how_good(agreement: Agreement) -> str:
    headline = agreement.headline
    rows = sorted(
        (row for row in agreement.headlines if row.estimate == row.estimate),
        key=lambda row: row.estimate,
    )
    if not rows:
        why = headline.notes[0].removeprefix("Undefined: ").rstrip(".") if headline.notes else ""
        return f"{headline.title} is undefined: {why}".removesuffix(": ")
    title = headline.title + "," * ("," in headline.title)
    if agreement.data.groups is None:
        found = f"{title} is {with_interval(headline)}"
        if not agreement.bands:
            return found
        band = agreement.bands[0]
        return f"agreement is {span(band)} on the scale of {band.scale}: {found}"
    lowest, highest = (f"{with_interval(rows[i])} in {_name(rows[i].group)}" for i in (0, -1))
    found = f"{title} is {lowest}" if len(rows) == 1 else f"{title} runs from {lowest} to {highest}"
    n_undefined = len(agreement.headlines) - len(rows)
    return found + bool(n_undefined) * f", and is undefined in {counted(n_undefined, 'group')}"


def _weak_points(result: Review) -> Iterator[str]:
    diagnosis = result.diagnosis
    if labels := [row for row in result.agreement.labels if row.ci.high == row.ci.high]:
        row = min(labels, key=lambda row: row.ci.high)
        where = "" if row.group is None else f" in {_name(row.group)}"
        yield f"the weakest label is {_name(row.label)} ({number(row.estimate, 2)}{where})"
    elif diagnosis and (category := diagnosis.weakest_category) and category.estimate < 1:
        name, estimate = _name(category.category), number(category.estimate, 2)
        yield f"the weakest category is {name} ({estimate} against the rest)"
    if diagnosis and diagnosis.raters:
        yield from _weak_raters(diagnosis.raters)


def _weak_raters(raters: Raters) -> Iterator[str]:
    if len(outliers := raters.outliers) > 1:
        yield f"{len(outliers):,} raters are outliers, most clearly {_name(outliers[0].rater)}"
    elif outliers:
        [row] = outliers
        shares = f"{percent(row.agreement)} agreement, against the others' {percent(row.others)}"
        yield f"rater {_name(row.rater)} is an outlier ({shares})"
    elif len(raters.rows) == 2:
        higher, lower = sorted(raters.rows, key=lambda row: -row.lean)
        if higher.leans:
            yield f"{_name(higher.rater)} rates higher on the scale than {_name(lower.rater)}"
    elif raters.weakest is not None:
        yield "no rater is an outlier"


def _advice(result: Review) -> str:
    on_steps = result.steps and _on_steps(result.steps)
    on_merges = result.merges and _on_merges(result.merges)
    if advice := "; ".join(filter(None, [on_steps, on_merges])):
        return advice
    if result.measurements:
        return "the ratings are measurements, so the scale has no steps to add or merge"
    if result.data.n_categories == 2:
        return "the scale has two categories, so there is nothing to merge"
    return "no advice on the scale is given for these ratings"


def _on_steps(steps: Steps) -> str | None:
    now, advised = steps.pilot_steps, steps.recommended
    if now is None or advised is None:
        return None
    target = f"{percent(steps.keep)} of the information" + " in every group" * (len(steps.fits) > 1)
    if advised == now:
        return f"keep the scale's {now} steps, the fewest that hold {target}"
    if advised < now:
        return f"the scale could shrink from {now} steps to about {advised} and still hold {target}"
    return f"the scale would need about {advised} steps, not {now}, to hold {target}"


def _on_merges(merges: Merges) -> str | None:
    called_for = [evidence for evidence in merges.evidence if evidence.recommended]
    if not called_for:
        return "there is no evidence for merging categories" if merges.evidence else None
    best = max(called_for, key=lambda evidence: evidence.gain)
    where = "" if best.group is None else f" in {_name(best.group)}"
    return f"merge {' and '.join(map(_name, best.pair))}{where}, or define them better"
