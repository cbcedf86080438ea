"""Finds a family by name, among the built-in ones and those of installed plugins."""

import logging
from dataclasses import asdict
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from skerry_engine.families.base import Family
from skerry_schema.errors import Refusal, suggestion
from skerry_schema.jobs import FamilyInfo, Hyperparameter

logger = logging.getLogger(__name__)

GROUP = "skerry.families"

# Named by text, so that a process imports only the families that it uses.
BUILT_IN = {
    "knn": "skerry_engine.families.knn:Knn",
    "knn_tricube": "skerry_engine.families.knn:KnnTricube",
    "mlr": "skerry_engine.families.linear:Mlr",
    "linear": "skerry_engine.families.linear:Linear",
    "mlp": "skerry_engine.families.mlp:Mlp",
    "rbf": "skerry_engine.families.rbf:Rbf",
    "tree": "skerry_engine.families.trees:Tree",
    "random_forest": "skerry_engine.families.trees:RandomForest",
    "gradient_boosting": "skerry_engine.families.boosting:GradientBoosting",
    "svm": "skerry_engine.families.svm:Svm",
    "scores": "skerry_engine.families.scores:Scores",
}


def family_class(name: str) -> type[Family]:
    """A plugin cannot take the name of a built-in family."""
    if name in BUILT_IN:
        return EntryPoint(name, BUILT_IN[name], GROUP).load()
    if name in _plugins():
        return _load_plugin(_plugins()[name])
    hint = suggestion(name, _names())
    raise Refusal("unknown_family", f"There is no family {name!r}. {hint}", "family.name")


def import_built_in() -> None:
    """Loads what the first selection or prediction would otherwise wait for."""
    for name in BUILT_IN:
        family_class(name)


def describe_families() -> list[FamilyInfo]:
    """Every family that can be used. A broken plugin is logged and left out."""
    described = []
    for name in _names():
        try:
            described.append(_describe(family_class(name)))
        except Refusal as refusal:
            logger.warning("%s", refusal)
    return described


def _names() -> list[str]:
    return list(BUILT_IN | _plugins())


@cache
def _plugins() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=GROUP)}


def _load_plugin(point: EntryPoint) -> type[Family]:
    try:
        family = point.load()
    except Exception as error:  # importing another package can raise anything
        raise _broken(point, f"could not be imported ({error})") from error
    if not (isinstance(family, type) and issubclass(family, Family)):
        raise _broken(point, "is not a subclass of Family")
    if missing := ", ".join(f"`{name}`" for name in sorted(family.__abstractmethods__)):
        raise _broken(point, f"does not define {missing}")
    if getattr(family, "name", None) != point.name or not hasattr(family, "description"):
        raise _broken(point, f"must have the `name` {point.name!r} and a `description`")
    return family


def _broken(point: EntryPoint, fault: str) -> Refusal:
    detail = f"Family {point.name!r} comes from {point.value}, which {fault}. Mend that package."
    return Refusal("unknown_family", detail, "family.name")


def _describe(family: type[Family]) -> FamilyInfo:
    return FamilyInfo(
        name=family.name,
        description=family.description,
        tasks=list(family.tasks),
        hyperparameters=[Hyperparameter(**asdict(hyper)) for hyper in family.hypers],
        complexities=list(family.complexities),
        generations=family.generations,
        takes_weights=family.takes_weights(),
    )
