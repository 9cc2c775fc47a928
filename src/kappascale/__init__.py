"""Measure inter-rater agreement and design rating scales.

Names load on first use, so `import kappascale` costs almost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kappascale.errors import RatingsError as RatingsError
from kappascale.version import __version__ as __version__

if TYPE_CHECKING:
    from kappascale import design as design
    from kappascale.design.pilots.correlation import polychoric as polychoric
    from kappascale.diagnosis.comparisons.comparison import compare as compare
    from kappascale.diagnosis.findings import diagnose as diagnose
    from kappascale.diagnosis.hierarchy import hierarchical_kappa as hierarchical_kappa
    from kappascale.files.reader import read as read
    from kappascale.measure.coefficients import brennan_prediger as brennan_prediger
    from kappascale.measure.coefficients import cohen_kappa as cohen_kappa
    from kappascale.measure.coefficients import conger_kappa as conger_kappa
    from kappascale.measure.coefficients import fleiss_kappa as fleiss_kappa
    from kappascale.measure.coefficients import gwet_ac as gwet_ac
    from kappascale.measure.coefficients import krippendorff_alpha as krippendorff_alpha
    from kappascale.measure.coefficients import light_kappa as light_kappa
    from kappascale.measure.coefficients import percent_agreement as percent_agreement
    from kappascale.measure.coefficients import scott_pi as scott_pi
    from kappascale.measure.concordance import kendall_w as kendall_w
    from kappascale.measure.intraclass import icc as icc
    from kappascale.measure.majority import majority_kappa as majority_kappa
    from kappascale.ratings.model import Ratings as Ratings
    from kappascale.studies.agreement import agree as agree
    from kappascale.studies.review import report as report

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
    "compare": "diagnosis.comparisons.comparison",
    "polychoric": "design.pilots.correlation",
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
