"""`kappascale curve`."""

from typing import Annotated

import typer

from kappascale.cli import lists
from kappascale.cli.output import Output


def run(
    output: Output,
    k: Annotated[
        str | None,
        typer.Option("--k", metavar="LIST", help="Numbers of categories: 5, or 3,5,7 or 2..10."),
    ] = None,
    observed: Annotated[
        str | None, typer.Option(metavar="LIST", help="Observed agreement, from 0 to 1.")
    ] = None,
    shape: Annotated[
        str | None,
        typer.Option(
            "--shape",
            metavar="SHAPE",
            help="How ratings spread over the categories: uniform, triangular, peak, dip, "
            "or proportions such as 0.7,0.2,0.1.",
        ),
    ] = None,
    kappa: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="Find the agreement that these kappas take instead."),
    ] = None,
    tolerance: Annotated[
        float, typer.Option(metavar="X", help="The fall in C below which the curve is flat.")
    ] = 0.02,
) -> None:
    """Show how kappa depends on the number of categories.

    With no options, prints Archer and Reccius's table; --plot draws their figures.

    Example: kappascale curve --k 5 --observed 0.8 --shape peak
    """
    from kappascale.design.tabulation import curve

    result = curve(
        lists.numbers("k", k),
        lists.numbers("observed", observed),
        lists.shape(shape),
        kappa=lists.numbers("kappa", kappa),
        tolerance=tolerance,
    )
    output.show(result)
