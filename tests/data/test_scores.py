import numpy as np
import pytest
from scipy.special import expit, log_softmax, softmax
from scipy.stats import rankdata

from skerry_engine.data.table import Table
from skerry_engine.formats.container import pack, unpack
from skerry_engine.formats.encoder import read_encoder, write_encoder
from tests.data.making import mentions, notices, prepared, refusal

PETS = {"dog": [1, 0, 0.8, 0.3], "cat": [0, 1, 0.2, 0.7], "y": ["dog", "cat", "dog", "cat"]}


def scored(table, columns=None, score_type=None, calibrate=None, **options):
    reading = {"columns": columns, "score_type": score_type, "calibrate": calibrate}
    return prepared(table, family={"name": "scores", **reading}, **options)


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


def true_logits(n_classes, n_rows=3000, seed=0):
    """Logits, and labels drawn from their softmax, so that they are calibrated."""
    rng = np.random.default_rng(seed)
    z = rng.normal(0, 2, (n_rows, n_classes))
    return z, (z + rng.gumbel(size=z.shape)).argmax(axis=1)


def by_class(scores, y):
    return {str(k): column for k, column in enumerate(scores.T)} | {"y": y}


@pytest.mark.parametrize("n_classes", [2, 3, 7])
def test_logits_and_log_probabilities_give_their_softmax(n_classes):
    z, y = true_logits(n_classes, 200)
    forms = [("logits", z), ("logits", z + 1000), ("log_probabilities", log_softmax(z, axis=1))]
    for score_type, scores in forms:
        dataset = scored(by_class(scores, y), score_type=score_type)
        np.testing.assert_allclose(dataset.search.x, softmax(z, axis=1))
        assert dataset.warnings == []


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("score_type", ["margins", "logits", "probabilities", "log_probabilities"])
def test_calibration_recovers_the_true_probabilities(score_type, n_classes):
    z, y = true_logits(n_classes)
    skewed = 3 * z + np.arange(n_classes)
    scores = {
        "margins": skewed * 1e-6,
        "logits": skewed,
        "probabilities": softmax(skewed, axis=1),
        "log_probabilities": log_softmax(skewed, axis=1),
    }[score_type]
    calibrate = None if score_type == "margins" else True
    dataset = scored(by_class(scores, y), None, score_type, calibrate)
    assert np.abs(dataset.search.x - softmax(z, axis=1)).mean() < 0.015
    stored = read_encoder(unpack("encoder", 1, pack("encoder", 1, write_encoder(dataset.encoder))))
    np.testing.assert_array_equal(stored.from_array(scores), dataset.search.x)


@pytest.mark.parametrize("calibrate", [False, True])
@pytest.mark.parametrize("score_type", ["logits", "probabilities", "log_probabilities"])
def test_one_column_of_any_type_has_its_threshold_in_its_own_unit(score_type, calibrate):
    z, y = true_logits(2)
    p = expit(z[:, 1] - z[:, 0])
    scores = {"logits": z[:, 1] - z[:, 0], "probabilities": p, "log_probabilities": np.log(p)}
    dataset = scored({"s": scores[score_type], "y": y}, {"1": "s"}, score_type, calibrate)
    np.testing.assert_allclose(dataset.search.x[:, 1], p, atol=0.04 if calibrate else 1e-9)
    threshold = dataset.encoder.threshold(np.array([[0, 1], [3, 0]]))
    assert dataset.encoder.from_array([threshold])[0, 1] == pytest.approx(0.25)


@pytest.mark.parametrize("calibrate", [False, True])
@pytest.mark.parametrize("columns", [None, {"dog": "dog"}])
def test_a_probability_of_zero_has_a_logarithm(columns, calibrate):
    with np.errstate(divide="ignore"):
        logs = PETS | {name: np.log(PETS[name]) for name in ("dog", "cat")}
    dataset = scored(logs, columns, "log_probabilities", calibrate)
    assert rankdata(dataset.search.x[:, 1]).tolist() == rankdata(PETS["dog"]).tolist()


def test_scores_that_are_no_probabilities_are_met_with_the_option():
    z, y = true_logits(3, 60)
    assert "score_type to 'logits'" in refusal(scored, by_class(z, y)).detail
    assert "'log_probabilities'" in refusal(scored, by_class(log_softmax(z, axis=1), y)).detail
    assert mentions(scored(by_class(z + 20, y)).warnings, "logits", "family.score_type")
    assert "up to 0" in refusal(scored, by_class(z, y), None, "log_probabilities").detail


def test_only_the_columns_that_need_it_are_named():
    z, y = true_logits(3, 60)
    table = by_class(softmax(z, axis=1), y)
    table["p_one"] = table.pop("1")
    assert scored(table, {"1": "p_one"}).encoder.features == ["0", "p_one", "2"]
    assert "class '1'" in refusal(scored, table).detail


@pytest.mark.parametrize("order", [[1, 0], [1, 2, 0], [0, 3, 2, 1, 4]])
def test_columns_bound_to_the_wrong_classes_bring_a_warning(order):
    z, y = true_logits(len(order), 200)
    moved = ", ".join(str(k) for at, k in enumerate(order) if at != k)
    dataset = scored(by_class(softmax(z, axis=1)[:, order], y))
    assert mentions(dataset.warnings, f"highest for {moved}.", "family.columns")


@pytest.mark.parametrize("n_classes", [2, 4, 12])
def test_useless_scores_are_not_blamed_on_their_binding(n_classes):
    for seed in range(10):
        z, y = true_logits(n_classes, 300, seed)
        assert scored(by_class(z, np.roll(y, 1)), None, "logits").warnings == []


@pytest.mark.parametrize("score_type", [None, "logits"])
def test_one_column_named_after_one_of_two_classes_needs_no_more(score_type):
    table = {"Dog": PETS["dog"], "age": [3, 9, 4, 4], "y": PETS["y"]}
    found, named = scored(table, None, score_type), scored(table, {"dog": "Dog"}, score_type)
    assert (found.encoder, found.warnings) == (named.encoder, [])


@pytest.mark.parametrize(
    ("name", "values"),
    [("cat", [0.1, 0.9, 0.5, 0.6]), ("p_cat", [-2, 3, 0, 1]), ("rest", PETS["cat"])],
)
def test_a_second_score_column_is_not_passed_over(name, values):
    table = {"dog": PETS["dog"], name: values, "y": PETS["y"]}
    assert notices(scored(table, {"dog": "dog"}).warnings)["unused_score_column"] == {
        "column": name
    }
    assert scored(table, {"dog": "dog"}, ignore=[name]).warnings == []
    if name != "cat":
        assert refusal(scored, table).field == "family.columns"
