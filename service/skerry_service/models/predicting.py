"""A prediction, from its rows to the parts of its answer."""

from collections.abc import Iterator
from itertools import chain

from skerry_schema.notices import notices_of
from skerry_schema.predictions import PredictionRequest
from skerry_service.api.json_rows import JsonRows
from skerry_service.api.streaming import in_pieces, json_parts
from skerry_service.config.enforcement import limit_error
from skerry_service.datasets import store as datasets
from skerry_service.models import store
from skerry_service.storage.backend import Backend
from skerry_service.storage.ownership import Caller

SMALL_ROWS, SMALL_CELLS = 1_000, 100_000


def is_small(rows: int, columns: int) -> bool:
    """Such a prediction waits for no turn, and is answered in one piece."""
    return rows <= SMALL_ROWS and rows * columns <= SMALL_CELLS


def answer(
    backend: Backend, caller: Caller, id: str, request: PredictionRequest, rows: JsonRows
) -> Iterator[bytes]:
    """Refuses at once, and not in mid-answer."""
    predictor = store.load_predictor(backend, caller, id)
    if request.dataset is not None:
        table = datasets.load_table(backend, caller, request.dataset, "dataset")
    else:
        table = rows.table(predictor.features)
    classes = predictor.classes.labels if predictor.classes else None
    if (cells := table.n_rows * len(classes or ())) > backend.settings.max_cells:
        what = f"These rows have {cells:,} probabilities"
        raise limit_error(backend.settings, "max_cells", what, "Predict fewer at a time.")
    probabilities = None
    if request.probabilities:  # worked out as they are sent, since they can be gigabytes
        probabilities = chain.from_iterable(map(in_pieces, predictor.probability_batches(table)))
    predictions, warnings = predictor.predict_with_warnings(table)
    return json_parts(
        {
            "predictions": in_pieces(predictions),
            "probabilities": probabilities,
            "classes": classes,
            "warnings": warnings,
            "notices": [each.model_dump() for each in notices_of(warnings)],
        }
    )
