"""The model file that users download."""

from skerry_engine.data.classes import Classes
from skerry_engine.families.registry import family_class
from skerry_engine.formats.container import Document, UnreadableError, pack, unpack
from skerry_engine.formats.encoder import read_encoder, write_encoder
from skerry_engine.models.fitted import Fitted
from skerry_engine.models.predictor import Predictor
from skerry_schema.errors import Refusal

FORMAT, VERSION = "Skerry model", 2


def write_model(predictor: Predictor) -> bytes:
    document = {
        "encoder": write_encoder(predictor.encoder),
        "models": [_write_fitted(model) for model in predictor.models],
        "classes": predictor.classes and predictor.classes.labels,
        "costs": predictor.costs,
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
    except Exception as error:  # zipfile and zlib have an exception for each kind of damage
        detail = f"This {FORMAT} file is damaged. Download it again."
        raise Refusal("unreadable_model", detail) from error


def _read_predictor(document: Document) -> Predictor:
    return Predictor(
        read_encoder(document["encoder"]),
        [_read_fitted(model) for model in document["models"]],
        document["classes"] and Classes(document["classes"]),
        document["costs"],
    )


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
