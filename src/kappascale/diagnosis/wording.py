"""The findings of a diagnosis, in plain words."""

from collections.abc import Iterator
from typing import Any

from kappascale.diagnosis.categories import Categories
from kappascale.diagnosis.confusions import Confusions
from kappascale.diagnosis.raters import Raters
from kappascale.diagnosis.subjects import Subjects
from kappascale.diagnosis.table import CrossTable
from kappascale.errors import counted, listing, quoted
from kappascale.result import plain


def on_categories(part: Categories) -> Iterator[str]:
    """The weakest category, and whether the data set it apart from the best."""
    if (weakest := part.weakest) is None:
        return
    best = max(part.ranked, key=lambda row: row.ci.low)
    estimate = f"{part.coefficient} {weakest.estimate:z.2f}"
    found = f"The weakest category is {_name(weakest.category)} ({estimate})"
    if weakest.ci.high < best.ci.low:
        yield f"{found}, clearly below {_name(best.category)} ({best.estimate:z.2f})."
    else:
        yield f"{found}, but its interval overlaps all the others."


def on_confusions(part: Confusions) -> Iterator[str]:
    """The most confused pair, where there could have been another."""
    top = part.rows[0]
    if top.chance_share < 1 - 1e-9:
        yield (
            f"{_name(top.first)} and {_name(top.second)} are confused most: {_share(top.share)} of "
            f"all disagreements, where chance would give {_share(top.chance_share)}."
        )


def on_raters(part: Raters) -> Iterator[str]:
    """Who is an outlier, if anyone is, and who leans furthest."""
    if len(part.rows) > 2:
        yield _on_outliers(part)
    leaning = [row for row in part.rows if row.leans]
    if not leaning:
        return
    # The limit nearer to zero, so that a rater with few subjects does not lead by luck.
    top = max(
        leaning, key=lambda row: (round(max(row.lean_ci.low, -row.lean_ci.high), 9), row.lean)
    )
    others = "the others"
    if len(part.rows) == 2:
        others = next(_name(row.rater) for row in part.rows if row is not top)
    found = (
        f"{_name(top.rater)} rates {'higher' if top.lean > 0 else 'lower'} than {others}, "
        f"by {abs(top.lean):.2{'f' if abs(top.lean) >= 0.1 else 'g'}} on average"
    )
    more = len(part.rows) > 3 and len(leaning) > 1
    yield f"{found}; {len(leaning):,} raters lean in all." if more else f"{found}."


def _on_outliers(part: Raters) -> str:
    if (weakest := part.weakest) is None:
        return "No rater can be singled out: that takes disputed subjects with three ratings."
    name, outliers = _name(weakest.rater), [plain(row.rater) for row in part.outliers]
    if not outliers and weakest.p_value < 1 - weakest.agreement_ci.confidence_level:
        return f"No rater is an outlier. {name} agrees least with the others, but only slightly."
    if not outliers:
        return f"No rater is an outlier. {name} comes nearest, but within what chance explains."
    detail = (
        f"agrees {weakest.agreement:.0%} with the others, who agree {weakest.others:.0%} among "
        "themselves."
    )
    if len(outliers) == 1:
        return f"{name} is an outlier, and {detail}"
    return (
        f"{counted(len(outliers), 'rater')} are outliers: {listing(outliers, 4)}. {name} {detail}"
    )


def on_table(part: CrossTable, confidence_level: float) -> Iterator[str]:
    """Whether the two raters' margins differ, and the ceiling that this puts on kappa."""
    test = part.test("mcnemar_exact") or part.test("stuart_maxwell")
    if test is None or test.p_value != test.p_value:
        return
    if test.p_value <= 1 - confidence_level:
        yield (
            "The two raters use the categories at different rates, which holds unweighted kappa "
            f"to {part.kappa_max:z.2f} at most."
        )
    else:
        yield "There is no clear sign that the two raters use the categories at different rates."


def on_subjects(part: Subjects) -> Iterator[str]:
    """How many subjects need adjudication."""
    among = counted(part.n_subjects, "subject")
    if part.n_disputed:
        n_tied = "each" if part.n_tied == part.n_disputed else f"{part.n_tied:,}"
        ties = f", {n_tied} with a tie for the commonest label" if part.n_tied else ""
        yield f"Raters differ on {part.n_disputed:,} of {among}{ties}."
    elif part.n_subjects:
        yield "Raters agree on every subject."


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.05 else f"{100 * share:.2g}%"


def _name(label: Any) -> str:
    return quoted(plain(label))
