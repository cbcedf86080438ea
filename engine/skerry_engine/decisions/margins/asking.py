"""What a selection asks of a regression's margin, as far as its names tell."""

from skerry_engine.metrics.groups import GAP_SUFFIX
from skerry_engine.metrics.signed import SIGNED
from skerry_schema.selections import Selection


def has_signed_costs(selection: Selection) -> bool:
    return (selection.under_cost, selection.over_cost) != (None, None)


def asks_for_margin(selection: Selection) -> bool:
    """Whether it has costs, or names a figure that tells too low from too high."""
    figures = [*selection.limits, *filter(None, [selection.aim])]
    names = {(each.objective or "").removesuffix(GAP_SUFFIX) for each in figures}
    has_costs = has_signed_costs(selection) or selection.method == "min_cost"
    return has_costs or bool(names & {"cost", *SIGNED})


def opposite_mean(selection: Selection) -> str | None:
    """If its limits all push the predictions one way, the mean error on that side."""
    pushes = {
        SIGNED[limit.objective].side * way
        for limit in selection.limits
        for way, threshold in ((-1, limit.max), (1, limit.min))
        if limit.objective in SIGNED and threshold is not None
    }
    return None if len(pushes) != 1 else "mean_over" if pushes == {1} else "mean_under"
