"""The NAME=VALUE forms that options take."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from skerry_schema.jobs import ObjectiveInfo


def apply_settings(spec: dict[str, Any], settings: Iterable[str]) -> None:
    """Each setting is `path.to.field=VALUE`, where the value is JSON or else plain text."""
    for setting in settings:
        path, equals, text = setting.partition("=")
        *parents, field = path.split(".")
        if not equals or not parents or parents[0] not in spec:
            sections = ", ".join(spec)
            raise _bad("--set", setting, f"SECTION.FIELD=VALUE, with a section among {sections}")
        node = spec
        for parent in parents:
            node = node.setdefault(parent, {})
            if not isinstance(node, dict):
                raise _bad("--set", setting, f"a path to a field, and {parent!r} has no fields")
        node[field] = _json_or_text(text)


def objective(text: str, known: Sequence["ObjectiveInfo"]) -> str | dict[str, Any]:
    """`NAME`, or `NAME:ARGUMENT` as results name it: `recall:fraud`, `error_quantile:0.9`."""
    name, colon, argument = text.partition(":")
    field = next((each.argument for each in known if each.name == name), None)
    if not (colon and field):
        return text
    if field == "class":
        return {"name": name, field: argument}
    try:
        return {"name": name, field: _named_number("--objective", f"{name}={argument}")[1]}
    except typer.BadParameter:
        raise _bad("--objective", text, f"{name}:NUMBER") from None


def grouping(text: str) -> str | dict[str, Any]:
    """`COLUMN`, or `COLUMN:25,60` for bands of a number."""
    column, _, cuts = text.rpartition(":")
    try:
        return (
            {"column": column, "cuts": [float(cut) for cut in cuts.split(",")]} if column else text
        )
    except ValueError:  # the colon is a part of the column's name
        return text


def numbers(option: str, texts: Iterable[str] | None) -> list[tuple[str, float]]:
    return [_named_number(option, text) for text in texts or ()]


def costs(texts: Iterable[str] | None, classes: Sequence[str]) -> dict[str, dict[str, float]]:
    matrix: dict[str, dict[str, float]] = {}
    for name, cost in numbers("--cost", texts):
        true, predicted = _classes_in(name, classes)
        if predicted is None:
            raise _bad("--cost", name, "TRUE:PREDICTED=COST")
        matrix.setdefault(true, {})[predicted] = cost
    return matrix


def limits(
    bound: str,
    texts: Iterable[str] | None,
    classes: Sequence[str],
    objectives: Sequence[str],
    known: Sequence["ObjectiveInfo"],
) -> list[dict[str, Any]]:
    """`objectives` are the front's own, and `known` all that the server has."""
    named = numbers(f"--{bound}", texts)
    return [_limited(name, classes, objectives, known) | {bound: value} for name, value in named]


def priorities(texts: Iterable[str] | None) -> list[dict[str, Any]]:
    """`OBJECTIVE`, `OBJECTIVE=0.01`, or `OBJECTIVE=2se` for a tolerance in standard errors."""
    steps = []
    for text in texts or ():
        text = text if "=" in text else f"{text}=0"
        name, value = _named_number("--priority", text.removesuffix("se"))
        unit = "standard_errors" if text.endswith("se") else "tolerance"
        steps.append({"objective": name, unit: value})
    return steps


def _limited(
    name: str, classes: Sequence[str], objectives: Sequence[str], known: Sequence["ObjectiveInfo"]
) -> dict[str, Any]:
    head, colon, label = name.partition(":")
    if name in objectives or not classes:
        return {"objective": name}
    for each in known:
        is_named = each.name == head and bool(colon) == bool(each.argument)
        if is_named and each.on_any_front and head not in classes:
            return {"objective": head} | ({"class": label} if colon else {})
    true, predicted = _classes_in(name, classes)
    return {"true": true, "predicted": predicted}


def _classes_in(name: str, classes: Sequence[str]) -> tuple[str, str | None]:
    """Splits TRUE:PREDICTED, where a class's own name may hold a colon."""
    if name in classes:
        return name, None
    for true in sorted(classes, key=len, reverse=True):
        if name.startswith(f"{true}:"):
            return true, name[len(true) + 1 :]
    true, colon, predicted = name.partition(":")
    return true, predicted if colon else None


def _named_number(option: str, text: str) -> tuple[str, float]:
    name, _, digits = text.rpartition("=")
    try:
        value = float(digits.removesuffix("%")) / (100 if digits.endswith("%") else 1)
    except ValueError:
        value = math.nan
    if not name or not math.isfinite(value):
        raise _bad(option, text, "NAME=NUMBER")
    return name, value


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _bad(option: str, given: str, form: str) -> typer.BadParameter:
    return typer.BadParameter(f"{given!r} is not {form}.", param_hint=option)
