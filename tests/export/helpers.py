"""Runs an export in ONNX Runtime, beside the predictor that it came from."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

from benchmarks.databases import CONNECTIONS, evaluate
from skerry_engine.data.table import Table
from skerry_engine.export.model import to_onnx
from skerry_engine.readable.sql.model import to_sql
from skerry_schema.base import text_of


def session_of(predictor):
    exported = to_onnx(predictor)
    onnx.checker.check_model(exported, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(exported, options)


def run(session, frame):
    def given(column, is_text):
        if is_text:
            return np.array(["" if pd.isna(value) else str(value) for value in column], object)
        if column.dtype.kind == "M":
            column = (column - pd.Timestamp(0)).dt.total_seconds()
        return column.to_numpy(float)

    inputs = session.get_inputs()
    feed = {each.name: given(frame[each.name], each.type == "tensor(string)") for each in inputs}
    return dict(
        zip([each.name for each in session.get_outputs()], session.run(None, feed), strict=True)
    )


def assert_agrees(predictor, frame, rtol=1e-9):
    """On all the rows, on one and on none. Returns the outputs for all."""
    session, table = session_of(predictor), Table.from_frame(frame)
    found = run(session, frame)
    if predictor.classes is None:
        np.testing.assert_allclose(found["prediction"], predictor.predict(table), rtol, 1e-12)
    else:
        rtol = rtol if len(predictor.classes) == 2 else max(rtol, 2e-7)  # more are in float32
        np.testing.assert_allclose(found["probabilities"], predictor.probabilities(table), rtol)
        expected = predictor.predict(table)
        if predictor.rule and predictor.rule.actions:
            expected = list(map(text_of, expected))
        assert found["decision"].tolist() == expected
    for n_rows in (1, 0):
        for name, values in run(session, frame[:n_rows]).items():
            assert values.shape == found[name][:n_rows].shape
    return found


def assert_sql_agrees(predictor, frame):
    expected, sql = predictor.predict(Table.from_frame(frame)), to_sql(predictor)
    if predictor.rule and predictor.rule.actions:
        expected = list(map(text_of, expected))
    for database in CONNECTIONS:
        found = evaluate(database, sql, frame)
        assert found == (expected if predictor.classes else pytest.approx(expected, 1e-5, 1e-6)), (
            database
        )
    assert len(set(expected)) > 1
