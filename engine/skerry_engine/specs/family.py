"""The range of each hyperparameter, as the spec narrows it."""

from skerry_engine.families.base import Family, Hyper, MemoryFamily, WeightFamily
from skerry_engine.learning.genomes import evolves_weights
from skerry_engine.problems.objectives import objective_classes
from skerry_schema.errors import Refusal, suggestion
from skerry_schema.specs import FamilySpec, JobSpec

Range = float | tuple[float, float]


def resolved_family(spec: JobSpec, family: type[Family]) -> FamilySpec:
    """With a range, or one value, for every hyperparameter."""
    given, hypers = spec.family, {hyper.name: hyper for hyper in family.hypers}
    if spec.data.weight is not None and not family.takes_weights():
        detail = (
            f"Family {family.name!r} does not take row weights. Leave out `data.weight`, or use "
            "another family: every built-in one takes them."
        )
        raise _unsupported(detail, "name")
    if given.hidden and "hidden" not in hypers:
        raise _unsupported(f"Family {family.name!r} has no hidden units.", "hidden")
    for field in ("columns", "score_type", "calibrate"):
        if getattr(given, field) is not None and not family.precalibrated:
            raise _unsupported(f"`{field}` is for the family `scores`.", field)
    if family.precalibrated and spec.search.noise:
        detail = f"Family {family.name!r} has no features, so it takes no `search.noise`."
        raise _unsupported(detail, "name")
    if evolves_weights(spec, family):
        assert issubclass(family, WeightFamily)
        if given.ranges:
            detail = (
                f"Under `paper` the weights of {family.name!r} evolve, so it takes no `ranges`."
            )
            raise _unsupported(detail, "ranges")
        return given.model_copy(update={"hidden": given.hidden or family.paper_hidden or None})
    for name in given.ranges.keys() - hypers.keys():
        hint = suggestion(name, hypers) if hypers else "It has none."
        raise _unsupported(
            f"Family {family.name!r} has no hyperparameter {name!r}. {hint}", "ranges"
        )
    ranges: dict[str, Range] = {}
    for name, hyper in hypers.items():
        if name == "hidden" and given.hidden:
            ranges[name] = given.hidden
        elif name in given.ranges:
            ranges[name] = _checked(hyper, given.ranges[name])
        else:
            ranges[name] = (hyper.low, hyper.high) if _evolves(name, spec, family) else hyper.start
    return given.model_copy(update={"ranges": ranges})


def _evolves(name: str, spec: JobSpec, family: type[Family]) -> bool:
    if spec.problem.select_features:
        # The subsets are what is searched, each fitted once, unless the model's size is at stake.
        return any(metric.needs_fit for metric in objective_classes(spec.problem))
    is_moot = spec.search.preset == "standard" or spec.problem.task == "regression"
    return not (is_moot and issubclass(family, MemoryFamily) and name in family.absorbed)


def _checked(hyper: Hyper, given: Range) -> Range:
    low, high = given if isinstance(given, tuple) else (given, given)
    is_whole = float(low).is_integer() and float(high).is_integer()
    if not hyper.low <= low <= high <= hyper.high or (hyper.integer and not is_whole):
        raise Refusal(
            "invalid_request",
            f"{hyper.name!r} takes {'whole ' * hyper.integer}numbers from {hyper.low:g} to "
            f"{hyper.high:g}, as one value or [low, high]; {given} was given.",
            "family.ranges",
        )
    return given


def _unsupported(detail: str, field: str) -> Refusal:
    return Refusal("unsupported_combination", detail, f"family.{field}")
