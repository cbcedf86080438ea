import numpy as np
import pytest
from scipy.stats import rankdata

from skerry_engine.data.table import Table
from tests.data.making import mentions, prepared, refusal

PETS = {"dog": [1, 0, 0.8, 0.3], "cat": [0, 1, 0.2, 0.7], "y": ["dog", "cat", "dog", "cat"]}


def scored(table, columns=None, **options):
    return prepared(table, family={"name": "scores", "columns": columns}, **options)


def test_columns_are_bound_by_label_not_by_position():
    renamed = {"q": PETS["cat"], "p": PETS["dog"], "y": PETS["y"]}
    for dataset in (scored(PETS), scored(renamed, {"dog": "p", "cat": "q"})):
        assert dataset.search.x.tolist() == [[0, 1], [1, 0], [0.2, 0.8], [0.7, 0.3]]
        assert dataset.search.x.argmax(axis=1).tolist() == dataset.search.y.tolist()


def test_columns_named_after_numeric_labels_are_found():
    dataset = scored({"1": PETS["dog"], "0": PETS["cat"], "y": [1.0, 0.0] * 2})
    assert dataset.encoder.features == ["0", "1"]


@pytest.mark.parametrize(("total", "is_odd"), [(0.9999, False), (100, False), (0.6, True)])
def test_probabilities_are_rescaled(total, is_odd):
    dataset = scored(PETS | {name: np.multiply(PETS[name], total) for name in ("dog", "cat")})
    np.testing.assert_allclose(dataset.search.x, scored(PETS).search.x)
    assert mentions(dataset.warnings, "neither 1 nor 100") == is_odd


@pytest.mark.parametrize("bad", [-0.1, np.nan, np.inf, "high"])
@pytest.mark.parametrize("row", [1, 6, 12])
def test_a_bad_probability_is_refused_by_row_whichever_split_holds_it(bad, row):
    table = {name: values * 3 for name, values in PETS.items()}
    table["cat"][row - 1] = bad
    error = refusal(scored, table, test_fraction=0.5)
    assert (error.code, error.context) == ("invalid_probabilities", {"row": row})


@pytest.mark.parametrize(
    ("table", "columns", "words"),
    [
        (PETS | {"dog": [0, 0, 1, 1]}, None, "row 1 sum to 0"),
        ({"p": PETS["dog"], "y": PETS["y"]}, None, "family.columns"),
        (PETS | {"bird": [0] * 4}, {"dog": "dog", "cat": "cat", "bird": "bird"}, "Add rows of it"),
        (PETS, {"dog": "dog", "cat": "dog"}, "of its own"),
        (PETS, {"dog": "dgo"}, "Did you mean 'dog'"),
        ({"p": [0.5] * 6, "y": list("abc") * 2}, {"a": "p"}, "'b', 'c'"),
    ],
)
def test_columns_that_do_not_fit_the_classes_are_refused(table, columns, words):
    assert words in refusal(scored, table, columns).detail


def test_a_class_absent_from_the_test_rows_keeps_its_column():
    def table(labels):
        return {label: [float(label == y) for y in labels] for label in "abcde"} | {"y": labels}

    dataset = scored(table(list("abcde") * 2), test=table(list("abde")))
    assert dataset.test.x.argmax(axis=1).tolist() == dataset.test.y.tolist() == [0, 1, 3, 4]
    assert mentions(dataset.warnings, "class 'c'", "undefined")


@pytest.mark.parametrize(("label", "column"), [("cat", 0), ("dog", 1)])
def test_one_column_in_the_unit_interval_is_that_labels_probability(label, column):
    dataset = scored(PETS, {label: label})
    assert dataset.search.x[:, column].tolist() == PETS[label]
    costs = np.array([[0, 1], [3, 0]])
    assert dataset.encoder.threshold(costs) == (0.25 if label == "dog" else 0.75)
    assert "0 to 1" in refusal(dataset.encoder.from_array, [1.5]).detail


SHAPES = {
    "ties": lambda z: np.round(z * 2),
    "offset": lambda z: z + 1e9,
    "heavy tails": lambda z: np.sinh(6 * z),
    "separable": lambda z: np.where(np.arange(len(z)) % 2, 1000, -1000) + z,
    "reversed": lambda z: -z,
    "constant": lambda z: 0 * z + 7,
    "huge": lambda z: z * 1e300,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_real_valued_score_keeps_its_ranks_and_ties(shape):
    y = np.arange(400) % 2
    score = SHAPES[shape](np.random.default_rng(0).normal(y))
    dataset = scored({"s": score, "y": y}, {"1": "s"}, test_fraction=0.5)
    x = dataset.encoder.transform(Table.from_frame({"s": score}))
    np.testing.assert_array_equal(rankdata(np.log(x[:, 1]) - np.log(x[:, 0])), rankdata(score))
    np.testing.assert_allclose(x.sum(axis=1), 1)
    assert mentions(dataset.warnings, "higher for 0") == (shape == "reversed")


@pytest.mark.parametrize("miss", [1e-12, 0.2, 1, 30, 1e12])
@pytest.mark.parametrize("label", ["0", "1"])
def test_the_threshold_is_where_the_decision_flips(miss, label):
    y = np.arange(200) % 2
    score = np.random.default_rng(0).normal(5 * (y == int(label)), 4)
    encoder = scored({"s": score, "y": y}, {label: "s"}).encoder
    costs = np.array([[0, 1], [miss, 0]])
    around = encoder.threshold(costs) + np.array([-1e-4, 1e-4])
    decisions = (encoder.from_array(around) @ costs).argmin(axis=1)
    assert decisions.tolist() == [1 - int(label), int(label)]
