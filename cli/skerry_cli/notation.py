"""The NAME=VALUE forms that options take."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from skerry_schema.jobs import ObjectiveInfo

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"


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
    field = (found := _described(name, known)) and found.argument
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


def costs(texts: Iterable[str] | None, classes: Sequence[str]) -> dict[str, dict[str, Any]]:
    matrix: dict[str, dict[str, Any]] = {}
    for text in texts or ():
        name, _, given = text.rpartition("=")
        true, predicted = _classes_in(name, classes)
        if predicted is None or not given:
            raise _bad("--cost", text, "TRUE:PREDICTED=COST")
        matrix.setdefault(true, {})[predicted] = cost("--cost", given)
    return matrix


def actions(texts: Iterable[str] | None, answers: Iterable[str] | None) -> dict[str, Any]:
    """`NAME=COST`, or `NAME` for an action that is free; and `NAME=COLUMN` for its answer."""
    pairs = ((text if "=" in text else f"{text}=0").rpartition("=") for text in texts or ())
    costs = {name: cost("--action", given) for name, _, given in pairs}
    found: dict[str, Any] = dict(costs)
    for text in answers or ():
        name, _, column = text.partition("=")
        if not (name and column):
            raise _bad("--answer", text, "ACTION=COLUMN")
        found[name] = {"answer": column, "cost": costs.get(name, 0)}
    return found


def class_limits(option: str, texts: Iterable[str] | None, bound: str) -> list[dict[str, Any]]:
    limits = numbers(option, texts)
    return [{"objective": name, "each_class": True, bound: value} for name, value in limits]


@dataclass(frozen=True)
class Vocabulary:
    """What a limit or an aim can name on one front."""

    classes: Sequence[str]
    objectives: Sequence[str]  # the front's own
    known: Sequence["ObjectiveInfo"]  # all that the server has

    def limits(self, option: str, texts: Iterable[str] | None, bound: str) -> list[dict[str, Any]]:
        return [self.figure(name) | {bound: value} for name, value in numbers(option, texts)]

    def figure(self, name: str) -> dict[str, Any]:
        head, colon, label = name.partition(":")
        if name in self.objectives or not self.classes:
            return {"objective": name}
        found = _described(head, self.known)
        is_named = found and found.on_any_front and bool(colon) == bool(found.argument)
        if is_named and head not in self.classes:
            return {"objective": head} | ({"class": label} if colon else {})
        true, predicted = _classes_in(name, self.classes)
        return {"true": true, "predicted": predicted}


def priorities(texts: Iterable[str] | None) -> list[dict[str, Any]]:
    """`OBJECTIVE`, `OBJECTIVE=0.01`, or `OBJECTIVE=2se` for a tolerance in standard errors."""
    steps = []
    for text in texts or ():
        text = text if "=" in text else f"{text}=0"
        name, value = _named_number("--priority", text.removesuffix("se"))
        unit = "standard_errors" if text.endswith("se") else "tolerance"
        steps.append({"objective": name, unit: value})
    return steps


def _described(name: str, known: Sequence["ObjectiveInfo"]) -> "ObjectiveInfo | None":
    """`recall_gap` is described by `recall`, and `f2` by `f_beta`."""
    plain = re.sub(r"^f[0-9.]+$", "f_beta", name.removesuffix("_gap"))
    return next((each for each in known if each.name == plain), None)


def cost(option: str, text: str) -> float | dict[str, Any]:
    """A number, or `[TIMES*]COLUMN[+PLUS]`."""
    if re.fullmatch(rf"[+-]?({_NUMBER}|nan|inf)%?", text.strip()):
        return _named_number(option, f"cost={text}")[1]
    parts = re.fullmatch(rf"(?:({_NUMBER}) *\* *)?(.+?)(?: *\+ *({_NUMBER}))?", text)
    if parts is None:
        raise _bad(option, text, "a number or a column")
    return {"column": parts[2], "times": float(parts[1] or 1), "plus": float(parts[3] or 0)}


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
