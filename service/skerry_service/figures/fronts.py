"""The figures that go with each kind of problem."""

from skerry_engine.search.outcome import Outcome
from skerry_schema.figures import Figure
from skerry_service.figures.roc_curve import roc_curve
from skerry_service.figures.separability import pairwise_curves
from skerry_service.figures.surface import surface_figures
from skerry_service.figures.tradeoff import tradeoff_figures


def front_figures(outcome: Outcome) -> list[Figure]:
    """Most important first. A cancelled job may have none."""
    return _BY_MEASURE[outcome.result.measure](outcome) if outcome.result.front_size else []


def _roc_figures(outcome: Outcome) -> list[Figure]:
    classes = outcome.result.classes or []
    return [roc_curve(outcome, classes)] if len(classes) == 2 else surface_figures(outcome, classes)


def _separability_figures(outcome: Outcome) -> list[Figure]:
    classes = outcome.result.classes or []
    return [pairwise_curves(outcome, classes)] if outcome.curves("search") else []


_BY_MEASURE = {"G": _roc_figures, "M": _separability_figures, "hypervolume": tradeoff_figures}
