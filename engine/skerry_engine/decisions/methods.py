"""The methods of selection, their arguments, and which one a selection means."""

from skerry_engine.decisions.costs import SIGNED_COSTS
from skerry_engine.decisions.margins.asking import opposite_mean
from skerry_schema.errors import Refusal
from skerry_schema.selections import FigureName, Method, Selection

# Arguments imply the first method that takes them all.
ARGUMENTS: dict[Method, tuple[str, ...]] = {
    "min_cost": ("costs", "actions", "never", *SIGNED_COSTS),
    "aim": ("aim", "costs", "actions", "never", *SIGNED_COSTS),
    "farthest": (),
    "weighted_sum": ("weights",),
    "weighted_product": ("weights",),
    "lexicographic": ("priorities",),
    "most_dominating": (),
    "knee": (),
    "member": ("member",),
    "best_validation": ("ensemble",),
}
# These need only a model's outputs. The others rank the members of a front.
SOLVED: tuple[Method, ...] = ("min_cost", "aim", "farthest")


def given_arguments(selection: Selection) -> dict[str, object]:
    blank, names = Selection(), dict.fromkeys(n for each in ARGUMENTS.values() for n in each)
    return {n: getattr(selection, n) for n in names if getattr(selection, n) != getattr(blank, n)}


def with_method(selection: Selection, default: Method) -> Selection:
    """The selection with its method filled in, if that takes the arguments that are given.

    Limits alone mean the fewest mistakes within them or, if they push a regression one way, the
    least mean error on that side. With nothing at all, it is `default`.
    """
    if not (selection.method or given_arguments(selection)) and (mean := opposite_mean(selection)):
        selection = selection.model_copy(update={"aim": FigureName(objective=mean)})
    given = given_arguments(selection)
    takers = {name: [m for m, taken in ARGUMENTS.items() if name in taken] for name in given}
    implied = [m for m, taken in ARGUMENTS.items() if given and given.keys() <= set(taken)]
    implied += [methods[0] for methods in takers.values()]
    method = selection.method or next(iter(implied), "min_cost" if selection.limits else default)
    for name, methods in takers.items():
        if method not in methods:
            owners = " or ".join(map(repr, methods))
            detail = f"`{name}` goes with the method {owners}, not {method!r}. Leave one out."
            raise Refusal("invalid_request", detail, name)
    if method == "aim" and selection.aim is None:
        raise Refusal("invalid_request", "The method 'aim' needs `aim`.", "aim")
    return selection.model_copy(update={"method": method})
