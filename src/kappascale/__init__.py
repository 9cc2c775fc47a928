"""Measure inter-rater agreement and design rating scales.

Names load on first use, so `import kappascale` costs almost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kappascale.errors import RatingsError as RatingsError
from kappascale.version import __version__ as __version__

if TYPE_CHECKING:
    from kappascale import design as design
    from kappascale.ratings.model import Ratings as Ratings

_HOMES = {
    "Ratings": "ratings.model",
    "read": "files.reader",
    "percent_agreement": "measure.coefficients",
    "cohen_kappa": "measure.coefficients",
    "scott_pi": "measure.coefficients",
    "fleiss_kappa": "measure.coefficients",
    "conger_kappa": "measure.coefficients",
    "light_kappa": "measure.coefficients",
    "brennan_prediger": "measure.coefficients",
    "gwet_ac": "measure.coefficients",
    "krippendorff_alpha": "measure.coefficients",
    "icc": "measure.intraclass",
    "kendall_w": "measure.concordance",
    "majority_kappa": "measure.majority",
    "hierarchical_kappa": "diagnosis.hierarchy",
    "diagnose": "diagnosis.findings",
    "compare": "diagnosis.comparison",
    "polychoric": "design.correlation",
    "agree": "studies.agreement",
    "report": "studies.review",
}

__all__ = ["RatingsError", "design", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "design":
        return import_module("kappascale.design")
    if name not in _HOMES:
        raise AttributeError(f"module 'kappascale' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"kappascale.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
