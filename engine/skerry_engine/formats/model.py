"""The model file that users download."""

from dataclasses import replace

from skerry_engine.data.classes import Classes
from skerry_engine.data.grouping import Grouping, Groups
from skerry_engine.data.units import OwnRows
from skerry_engine.decisions.rules import RULES, CostMatrixRule, Rule
from skerry_engine.families.registry import family_class
from skerry_engine.formats.container import Document, Record, UnreadableError, pack, unpack
from skerry_engine.formats.encoder import read_encoder, write_encoder
from skerry_engine.formats.soundness import is_sound
from skerry_engine.models.fitted import Fitted
from skerry_engine.models.labelling import Labelling
from skerry_engine.models.predictor import Predictor
from skerry_schema.errors import Refusal
from skerry_schema.selections import Choice

FORMAT, VERSION = "Skerry model", 3

_GROUPING = Record(
    Grouping,
    column="column",
    cuts="cuts",
    names="names",
    keys="keys",
    is_numeric="is_numeric",
    spellings="spellings",
    aliases="aliases",
)
_LABELLING = Record(
    Labelling,
    target="target",
    weight="weight",
    priors="priors",
    starting_costs="starting_costs",
    group="group",
    independent_rows="independent_rows",
    in_order="in_order",
    has_negatives="has_negatives",
)
_OWN_ROWS = Record(OwnRows, seen="seen", tested="tested", chance="chance")


def write_model(predictor: Predictor) -> bytes:
    document = {
        "encoder": write_encoder(predictor.encoder),
        "models": [_write_fitted(model) for model in predictor.models],
        "classes": predictor.classes and predictor.classes.labels,
        "spellings": predictor.classes and predictor.classes.spellings,
        "rule": predictor.rule and _write_rule(predictor.rule),
        "choice": predictor.choice and predictor.choice.model_dump(mode="json"),
        "labelling": predictor.labelling and _write_labelling(predictor.labelling),
    }
    return pack(FORMAT, VERSION, document, compress=True)


def read_model(data: bytes) -> Predictor:
    try:
        predictor = _read_predictor(unpack(FORMAT, VERSION, data))
        if not is_sound(predictor):
            raise ValueError("its arrays do not fit together")
        return predictor
    except UnreadableError as error:
        raise Refusal("unreadable_model", str(error)) from error
    except (ImportError, MemoryError):  # no fault of the file
        raise
    except Exception as error:  # zipfile and zlib have an exception for each kind of damage
        detail = f"This {FORMAT} file is damaged. Download it again."
        if isinstance(error, Refusal) and error.code == "unknown_family":
            detail = f"This model needs the plugin that provides its family. {error}"
        raise Refusal("unreadable_model", detail) from error


def _read_predictor(document: Document) -> Predictor:
    return Predictor(
        read_encoder(document["encoder"]),
        [_read_fitted(model) for model in document["models"]],
        document["classes"] and Classes(document["classes"], document.get("spellings")),
        _read_rule(document),
        document.get("choice") and Choice.model_validate(document["choice"], extra="ignore"),
        document.get("labelling") and _read_labelling(document["labelling"]),
    )


def _write_groups(groups: Groups | None) -> Document | None:
    if groups is None:
        return None
    return {"parts": list(map(_GROUPING.write, groups.parts)), "combinations": groups.combinations}


def _read_groups(document: Document | None) -> Groups | None:
    if document is None:
        return None
    if "parts" not in document:  # version 2: one column
        return Groups([_GROUPING.read(document)], [[at] for at in range(len(document["names"]))])
    return Groups(list(map(_GROUPING.read, document["parts"])), document["combinations"])


def _write_labelling(labelling: Labelling) -> Document:
    own = labelling.own and _OWN_ROWS.write(labelling.own)
    return _LABELLING.write(labelling) | {"grouping": _write_groups(labelling.grouping), "own": own}


def _read_labelling(document: Document) -> Labelling:
    own = document.get("own") and _OWN_ROWS.read(document["own"])  # version 2 has none
    return replace(_LABELLING.read(document), grouping=_read_groups(document["grouping"]), own=own)


def _rule_record(kind: str) -> Record[Rule]:
    return Record(RULES[kind], actions="actions", amounts="amounts", **RULES[kind].stored)


def _write_rule(rule: Rule) -> Document:
    shared = {"kind": rule.kind, "grouping": _write_groups(rule.grouping)}
    return _rule_record(rule.kind).write(rule) | shared


def _read_rule(document: Document) -> Rule | None:
    if "costs" in document:  # version 1: one plain matrix, or none
        return None if document["costs"] is None else CostMatrixRule(document["costs"][None, None])
    if (stored := document["rule"]) is None:
        return None
    rule = _rule_record(stored.get("kind", CostMatrixRule.kind)).read(stored)
    return replace(rule, grouping=_read_groups(stored["grouping"]))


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
