"""Options that several commands share, so that one meaning has one name."""

from typing import Annotated

import typer

Weights = Annotated[
    str | None,
    typer.Option(
        metavar="FAMILY",
        help="Give partial credit for near misses: linear, quadratic, radical, ordinal, ratio, "
        "circular or bipolar; for sets of labels, masi or jaccard.",
    ),
]
Coefficient = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The coefficient: cohen, fleiss, alpha, ac1, conger, scott, light, bp or percent. "
        "By default, Cohen's kappa for two raters and Fleiss' for more.",
    ),
]
ConfidenceLevel = Annotated[float, typer.Option(metavar="LEVEL", help="The level of intervals.")]
Minimum = Annotated[
    float | None,
    typer.Option(
        "--min", metavar="X", help="Exit with status 1 unless the lower limit is at least X."
    ),
]


def require(low: float, minimum: float | None, what: str) -> None:
    """The gate of `--min`. An undefined limit fails it."""
    if minimum is not None and not low >= minimum:
        found = f"{low:.4f}" if low == low else "undefined"
        typer.echo(f"--min {minimum:g} is not met: the lower limit of {what} is {found}.", err=True)
        raise typer.Exit(1)
