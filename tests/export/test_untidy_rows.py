"""On untidy and on invalid rows, an export decides as the server does, or fails as it does."""

import random
import unicodedata
from dataclasses import replace

import numpy as np
import onnx
import pandas as pd
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

from skerry_engine.data.grouping import Groups
from skerry_engine.data.table import Table
from skerry_engine.decisions.rules import CostMatrixRule
from skerry_engine.export import graph
from skerry_engine.export.model import to_onnx
from skerry_engine.families.knn import Knn
from skerry_schema.errors import Refusal
from skerry_schema.specs import Bands
from tests.export.helpers import assert_agrees, run, session_of
from tests.export.models import THREE, kept, loans, refitted, searched

WORDS = ["North East", "McDonald", "Évry", "Straße", "a.b (c)*", "NA", "true", "Ltd.", "東京"]
WORDS += ["flat 1 12", "flat 11 2", "ΣΟΦΟΣ", "n/a", "", "3", "0", "-7", "1.5", "0.25"]
PADDING = ["", "", " ", "  ", "\t", "\r\n", "\u00a0", "\u3000", "\ufeff"]


def untidy(text, rng):
    if text.replace(".", "").lstrip("-").isdecimal():
        sign = "" if text[0] == "-" else rng.choice(["", "+"])
        text = sign + text + rng.choice(["", "0", "00"] if "." in text else ["", ".0", ".00"])
    else:
        case = rng.choice([str, str.upper, str.lower, str.title, None])
        text = case(text) if case else "".join(rng.choice([c.lower(), c.upper()]) for c in text)
        text = text.replace(" ", rng.choice([" ", " ", "  ", "", "\u00a0"]))
        text += rng.choice(["", "", "", "."])
        if rng.random() < 0.1:
            text = "".join(chr(ord(c) + 0xFEE0) if c.isascii() and c.isalpha() else c for c in text)
    text = unicodedata.normalize(rng.choice(["NFC", "NFD"]), text)
    return rng.choice(PADDING) + text + rng.choice(PADDING)


def untidy_rows(words, rng, n_rows):
    columns = {name: [rng.choice(words) for _ in range(n_rows)] for name in ("town", "region")}
    frame = pd.DataFrame({name: [untidy(w, rng) for w in own] for name, own in columns.items()})
    return frame.assign(y=[THREE[words.index(word) % 3] for word in columns["town"]])


@pytest.fixture(scope="module")
def predictor():
    return kept(searched(loans(THREE), "mlr", kinds={"grade": "category"}))


def with_rule(predictor, grouping=None, amounts=()):
    shape = len(grouping) + 1 if grouping else 1, 1 + len(amounts), 6
    costs = np.random.default_rng(0).uniform(0, 1, shape).astype(np.float32) ** 8
    return replace(predictor, rule=CostMatrixRule(costs, amounts=list(amounts), grouping=grouping))


def on_towns(frame, spellings):
    """A model that has its own probabilities for each level of `town`."""
    spec = {"kinds": {"town": "category"}, "spellings": {"town": spellings or "keep"}}
    predictor = kept(searched(frame[["town", "y"]], "mlr", **spec))
    (model,), (part,) = predictor.models, predictor.encoder.parts
    weights = np.random.default_rng(0).normal(0, 0.05, model.state["weights"].shape)
    models = [replace(model, state=model.state | {"weights": weights})]
    encoder = replace(predictor.encoder, parts=[replace(part, spellings=spellings)])
    return replace(predictor, encoder=encoder, models=models)


@pytest.mark.parametrize("spellings", ["merge", "keep", None])  # None is as 0.2.0 stored them
@pytest.mark.parametrize("seed", range(5))
def test_levels_and_groups_match_however_they_are_spelt(spellings, seed):
    rng = random.Random(seed)
    words = rng.sample(WORDS, 7)
    training, fresh = untidy_rows(words, rng, 900), untidy_rows(WORDS, rng, 2000)
    regions = training if spellings == "merge" else training[:25]
    table = Table.from_frame(regions).with_spellings({"region": spellings or "keep"})
    predictor = with_rule(on_towns(training, spellings), Groups.fit("region", table.column, "by"))
    found = assert_agrees(predictor, pd.concat([training, fresh]))
    assert len(np.unique(found["probabilities"], axis=0)) >= 5


def assert_agrees_or_both_refuse(predictor, frame):
    session, refused = session_of(predictor), 0
    for at in range(len(frame)):
        row = frame[at : at + 1]
        try:
            expected = predictor.predict(Table.from_frame(row))
        except Refusal:
            refused += 1
            with pytest.raises(InvalidArgument, match="must"):
                run(session, row)
        else:
            assert run(session, row)["decision"].tolist() == expected, row
    assert 0 < refused < len(frame)
    with pytest.raises(InvalidArgument):
        run(session, frame)


def test_a_row_with_no_valid_amount_gets_no_decision(predictor):
    amounts = [0, -0.0, 3.5, 1e12, 1.1e12, -1e-300, np.nan, np.inf, -np.inf]
    frame = loans(THREE, len(amounts)).assign(amount=amounts)
    assert_agrees_or_both_refuse(with_rule(predictor, amounts=["amount"]), frame)


def test_nor_does_one_whose_number_is_a_word(predictor):
    """The fit reads `grade` as a category, so it comes as text."""
    grades = [
        "2",
        " 2 ",
        "+2.50",
        "1e1",
        "-1",
        "inf",
        "TRUE",
        " false",
        "",
        "N/A",
        "2x",
        "0x2",
        "a",
    ]
    frame = loans(THREE, len(grades)).assign(grade=grades)
    bands = Groups.fit(Bands(column="grade", cuts=[2]), Table.from_frame(loans(THREE)).column, "by")
    assert_agrees_or_both_refuse(with_rule(predictor, amounts=["grade"]), frame)
    assert_agrees_or_both_refuse(with_rule(predictor, bands), frame)


@pytest.mark.parametrize("n_columns", [1, 3])
@pytest.mark.parametrize("calibrate", [False, True])
@pytest.mark.parametrize("score_type", ["probabilities", "logits", "log_probabilities"])
def test_nor_one_whose_scores_are_invalid(score_type, calibrate, n_columns):
    rng, labels = np.random.default_rng(0), THREE[: max(n_columns, 2)]
    p, named = rng.dirichlet(np.ones(len(labels)), 200), labels[-n_columns:]
    scores = pd.DataFrame(p if score_type == "probabilities" else np.log(p), columns=labels)[named]
    family = {"name": "scores", "columns": {label: label for label in named}}
    family |= {"score_type": score_type, "calibrate": calibrate}
    outcome = searched(scores.assign(y=np.array(labels)[p.argmax(axis=1)]), family)
    odd = [0, 0.3, 1, 1.5, -0.1, -3, 1e-5, np.nan, np.inf, -np.inf]
    rows = np.vstack([rng.choice(odd, (150, n_columns)), np.tile(odd, (n_columns, 1)).T])
    predictor = kept(outcome, costs={"bad": {"fair": 1.7}})
    assert_agrees_or_both_refuse(predictor, pd.DataFrame(rows, columns=named))


def test_rows_are_stored_once_and_a_model_too_large_for_the_format_is_refused(
    predictor, monkeypatch
):
    single = refitted(predictor, Knn)
    triple = replace(single, models=single.models * 3)
    stored = [onnx.load_from_string(to_onnx(each)).graph.initializer for each in (single, triple)]
    rows = single.models[0].state["x"].nbytes
    assert [sum(each.ByteSize() > rows for each in own) for own in stored] == [1, 1]
    monkeypatch.setattr(graph, "MOST_BYTES", len(to_onnx(single)) // 2)
    with pytest.raises(Refusal) as raised:
        to_onnx(single)
    assert raised.value.code == "limit_exceeded"
