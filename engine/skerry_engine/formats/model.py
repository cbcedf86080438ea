"""The model file that users download."""

from dataclasses import replace
from typing import TypeVar

from skerry_engine.data.classes import Classes
from skerry_engine.data.grouping import Grouping
from skerry_engine.families.registry import family_class
from skerry_engine.formats.container import Document, Record, UnreadableError, pack, unpack
from skerry_engine.formats.encoder import read_encoder, write_encoder
from skerry_engine.models.fitted import Fitted
from skerry_engine.models.labelling import Labelling
from skerry_engine.models.predictor import Predictor
from skerry_engine.models.rule import DecisionRule
from skerry_schema.errors import Refusal
from skerry_schema.selections import Choice

FORMAT, VERSION = "Skerry model", 2

Grouped = TypeVar("Grouped", DecisionRule, Labelling)

_RULE = Record(DecisionRule, costs="costs", actions="actions", amounts="amounts")
_GROUPING = Record(
    Grouping, column="column", cuts="cuts", names="names", keys="keys", is_numeric="is_numeric"
)
_LABELLING = Record(
    Labelling, target="target", weight="weight", priors="priors", starting_costs="starting_costs"
)


def write_model(predictor: Predictor) -> bytes:
    document = {
        "encoder": write_encoder(predictor.encoder),
        "models": [_write_fitted(model) for model in predictor.models],
        "classes": predictor.classes and predictor.classes.labels,
        "rule": predictor.rule and _write_grouped(_RULE, predictor.rule),
        "choice": predictor.choice and predictor.choice.model_dump(mode="json"),
        "labelling": predictor.labelling and _write_grouped(_LABELLING, predictor.labelling),
    }
    return pack(FORMAT, VERSION, document, compress=True)


def read_model(data: bytes) -> Predictor:
    try:
        return _read_predictor(unpack(FORMAT, VERSION, data))
    except UnreadableError as error:
        raise Refusal("unreadable_model", str(error)) from error
    except Refusal as error:
        detail = f"This model needs the plugin that provides its family. {error}"
        raise Refusal("unreadable_model", detail) from error
    except (ImportError, MemoryError):  # no fault of the file
        raise
    except Exception as error:  # zipfile and zlib have an exception for each kind of damage
        detail = f"This {FORMAT} file is damaged. Download it again."
        raise Refusal("unreadable_model", detail) from error


def _read_predictor(document: Document) -> Predictor:
    return Predictor(
        read_encoder(document["encoder"]),
        [_read_fitted(model) for model in document["models"]],
        document["classes"] and Classes(document["classes"]),
        _read_rule(document),
        document.get("choice") and Choice.model_validate(document["choice"], extra="ignore"),
        _read_grouped(_LABELLING, document.get("labelling")),
    )


def _write_grouped(record: Record[Grouped], value: Grouped) -> Document:
    return record.write(value) | {"grouping": value.grouping and _GROUPING.write(value.grouping)}


def _read_grouped(record: Record[Grouped], document: Document | None) -> Grouped | None:
    if document is None:
        return None
    grouping = document["grouping"] and _GROUPING.read(document["grouping"])
    return replace(record.read(document), grouping=grouping)


def _read_rule(document: Document) -> DecisionRule | None:
    if "costs" in document:  # version 1: one plain matrix, or none
        return None if document["costs"] is None else DecisionRule(document["costs"][None, None])
    return _read_grouped(_RULE, document["rule"])


def _write_fitted(model: Fitted) -> Document:
    return {
        "family": model.family.name,
        "n_classes": model.family.n_classes,
        "state": model.state,
        "calibration": model.calibration,
        "columns": model.columns,
    }


def _read_fitted(document: Document) -> Fitted:
    family = family_class(document["family"])(document["n_classes"])
    return Fitted(family, document["state"], document["calibration"], document["columns"])
