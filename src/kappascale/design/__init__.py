"""Design a rating scale and a study: the paper's curve, steps, merges and sample size.

Names load on first use, so each question pays only for its own imports.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kappascale.design.identity import chance_agreement as chance_agreement
    from kappascale.design.identity import chance_factor as chance_factor
    from kappascale.design.identity import kappa as kappa
    from kappascale.design.identity import plateau as plateau
    from kappascale.design.identity import required_agreement as required_agreement
    from kappascale.design.merging import merge as merge
    from kappascale.design.planning import plan as plan
    from kappascale.design.resolution import steps as steps
    from kappascale.design.tabulation import curve as curve

_HOMES = {
    "chance_agreement": "identity",
    "chance_factor": "identity",
    "kappa": "identity",
    "required_agreement": "identity",
    "plateau": "identity",
    "curve": "tabulation",
    "steps": "resolution",
    "merge": "merging",
    "plan": "planning",
}

__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
