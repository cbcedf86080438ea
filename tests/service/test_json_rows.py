"""Rows that are read straight into columns, against those that `json.loads` gives."""

import json
import random

import pytest

from skerry_engine.data.table import Table
from skerry_schema.limits import Limits
from skerry_service.api.json_rows import JsonRows
from skerry_service.config.settings import Settings
from tests.service.helpers import api_in_process, refusal

VALUES = [1, -2.5, None, True, "a", ' "rows": [', "é", 10**30, [1, {"rows": []}], ""]


@pytest.mark.parametrize("seed", range(20))
def test_they_give_the_same_table(seed):
    rng = random.Random(seed)
    kinds = {name: rng.sample(VALUES, 2) for name in ("a", " b ", "rows", "Unused")}
    rows = [
        {name: rng.choice(kinds[name]) for name in rng.sample(list(kinds), rng.randint(0, 4))}
        for _ in range(30)
    ]
    text = json.dumps({"probabilities": True, "rows": rows}, indent=rng.choice([None, 1]))
    read, wanted = JsonRows(Limits()), ["A", "b", "rows"]
    assert json.loads(read.cut_from(text)) == {"probabilities": True, "rows": []}
    assert read.table(wanted).matching(wanted) == Table.from_records(rows).matching(wanted)


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ('{"rows": [{"a": 1},]}', "invalid_request"),
        ('{"rows": [{"a": 1} {"a": 1}]}', "invalid_request"),
        ('{"rows": [{"a": 1}', "invalid_request"),
        ('{"rows": [{"a": 1}, 2]}', "invalid_request"),
        ('{"rows": [{"a": "\\ud800"}]}', "invalid_request"),
        ('{"rows": [{"a": 1}], "dataset": "both"}', "invalid_request"),
        ('{"rows": [{"a": [[]]}]}', "limit_exceeded"),
        ('{"rows": [{"a": []}]}', "not_found"),
    ],
)
def test_faults_in_them_are_refused(tmp_path, body, code):
    with api_in_process(Settings(data_dir=tmp_path, port=0, max_json_depth=4)) as api:
        headers = {"Content-Type": "application/json"}
        refusal(api.http.post("/v1/models/any/predict", content=body, headers=headers), code)
