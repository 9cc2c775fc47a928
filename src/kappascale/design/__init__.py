"""Design a rating scale and a study: the paper's curve, steps, merges and sample size.

Names load on first use, so each question pays only for its own imports.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kappascale.design.merges.merging import merge as merge
    from kappascale.design.paper.identity import chance_agreement as chance_agreement
    from kappascale.design.paper.identity import chance_factor as chance_factor
    from kappascale.design.paper.identity import kappa as kappa
    from kappascale.design.paper.identity import plateau as plateau
    from kappascale.design.paper.identity import required_agreement as required_agreement
    from kappascale.design.paper.tabulation import curve as curve
    from kappascale.design.sample_size.planning import plan as plan
    from kappascale.design.scale_length.resolution import steps as steps

_HOMES = {
    "chance_agreement": "paper.identity",
    "chance_factor": "paper.identity",
    "kappa": "paper.identity",
    "required_agreement": "paper.identity",
    "plateau": "paper.identity",
    "curve": "paper.tabulation",
    "steps": "scale_length.resolution",
    "merge": "merges.merging",
    "plan": "sample_size.planning",
}

__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
