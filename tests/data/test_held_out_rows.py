"""Which rows are the latest, and that held-out rows change nothing about the search rows."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

from tests.data.making import mentions, prepared, refusal

N = 80
DAYS = pd.date_range("2023-01-01", periods=N, freq="5D")
TIMES = {
    "iso": DAYS.strftime("%F"),
    "day first": DAYS.strftime("%d/%m/%Y"),
    "numbers": np.arange(N) ** 2 / 7,
    "nanoseconds": 17 * 10**17 + np.arange(N),
    "numbers as text": [str(k**2) for k in range(N)],
    "clock": [f"{k // 4}:{k % 4 * 15:02}" for k in range(N)],
}


def frame_of(seed, **columns):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"x": rng.normal(size=N), "y": rng.permutation(N) % 2, **columns})


@pytest.mark.parametrize("form", TIMES)
def test_order_by_gives_the_splits_of_the_sorted_table(form):
    frame, options = frame_of(0, t=TIMES[form]), {"test_fraction": 0.2, "ignore": ["t"]}
    expected = prepared(frame, split="ordered", **options)
    found = prepared(frame.sample(frac=1, random_state=1), order_by="t", **options)
    for split in ("search", "test"):
        rows, same = found.split(split), expected.split(split)
        np.testing.assert_equal(vars(rows) | {"source": None}, vars(same) | {"source": None})
        assert rows.column("t", "by").values.equals(same.column("t", "by").values)
    assert found.warnings == []


def test_an_ordered_split_of_unsorted_dates_brings_a_warning():
    frame = frame_of(0, sold=np.roll(TIMES["day first"], 3))
    assert mentions(prepared(frame, split="ordered").warnings, "'sold'", "row 4", "order_by")
    assert not mentions(prepared(frame).warnings, "order_by")


@pytest.mark.parametrize(
    ("t", "options", "words"),
    [
        ([None, *np.roll(TIMES["iso"][1:], 30)], {}, "no value in row 1"),
        (["early", "late"] * 40, {}, "'early' in row 1"),
        (["01/02/2024", "03/02/2024"] * 40, {}, "day or the month"),
        (TIMES["iso"], {"split": "random"}, "'ordered'"),
        (TIMES["iso"], {"order_by": "T"}, "Did you mean 't'"),
    ],
)
def test_an_unusable_order_is_refused(t, options, words):
    error = refusal(prepared, frame_of(0, t=t), **{"order_by": "t"} | options)
    assert (error.field, words in error.detail) == ("data.order_by", True)


FAMILIES = {
    "features": {"name": "knn"},
    "probability": {"name": "scores", "columns": {"1": "p"}},
    "score": {"name": "scores", "columns": {"1": "x"}},
    "calibrated": {"name": "scores", "columns": {"0": "x", "1": "p"}, "score_type": "margins"},
}
ODD_VALUES = {
    "x": [1e39, -9999.0, 0.0],
    "p": [1.01, -0.2, 40.0],
    "flat": [7.0, 0.1 + 0.2, np.nan],
    "count": ["oops", "1e12", None, "12:30"],
    "code": ["1.10", "NEW", "Red", None],
    "day": ["9999-12-31", "02/13/2023", "never", None],
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("source", ["random", "ordered", "table"])
@pytest.mark.parametrize("family", FAMILIES)
def test_held_out_rows_influence_nothing(family, source, seed):
    rng = np.random.default_rng(seed)
    frame = frame_of(
        seed,
        p=rng.random(N),
        flat=0.3,
        count=rng.integers(40, size=N).astype(str),
        code=rng.choice(["1.1", "red", "blue"], N),
        day=rng.permutation(TIMES["day first"]),
    )
    options = {"validation_fraction": 0.2, "test_fraction": 0.2, "split_seed": seed}
    options["split"] = "ordered" if source == "ordered" else "random"
    probe = prepared(frame, family=FAMILIES["probability"], **options)
    held = np.flatnonzero(~np.isin(frame["p"], probe.search.x[:, 1]))
    changed = frame.copy()
    for name, values in ODD_VALUES.items():
        changed.loc[rng.choice(held, len(values), replace=False), name] = values
    if source == "table":
        pairs = [(frame.drop(held), {"test": one.iloc[held]}) for one in (frame, changed)]
    else:
        pairs = [(one, options) for one in (frame, changed)]
    before, after = (prepared(one, family=FAMILIES[family], **how) for one, how in pairs)
    np.testing.assert_array_equal(after.search.x, before.search.x)
    assert fitted_part(after.encoder) == fitted_part(before.encoder)
    assert not np.array_equal(held_out_x(after), held_out_x(before))


def fitted_part(encoder):
    """All but the words that are accepted as missing, which no number depends on."""
    parts = [dataclasses.asdict(part) | {"missing_words": None} for part in encoder.parts]
    return encoder.features, parts, encoder.scores


def held_out_x(dataset):
    return np.vstack([rows.x for rows in (dataset.validation, dataset.test) if rows])


def test_a_held_out_probability_past_one_is_clipped_with_a_warning():
    frame = frame_of(0, p=[*np.linspace(0, 1, N - 1), 1.01])
    dataset = prepared(frame, family=FAMILIES["probability"], test_fraction=0.2, split="ordered")
    assert dataset.test.x[-1].tolist() == [0, 1]
    assert mentions(dataset.warnings, "1.01 in row 80", "score_type")
