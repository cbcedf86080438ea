"""The figures that go with each kind of problem."""

from skerry_engine.outcome import Outcome
from skerry_schema.figures import Figure
from skerry_service.figures.roc_curve import roc_curve
from skerry_service.figures.separability import pairwise_curves
from skerry_service.figures.surface import surface_figures
from skerry_service.figures.tradeoff import tradeoff_figures


def front_figures(outcome: Outcome) -> list[Figure]:
    """Most important first. A cancelled job may have none."""
    kind, classes = outcome.spec.problem.kind, outcome.result.classes or []
    if not outcome.result.front_size:
        return []
    if kind == "tradeoff":
        return tradeoff_figures(outcome)
    if kind == "separability":
        return [pairwise_curves(outcome, classes)] if outcome.curves("search") else []
    if len(classes) == 2:
        return [roc_curve(outcome, classes)]
    return surface_figures(outcome, classes)
