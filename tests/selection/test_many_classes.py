"""Many classes, limits for each of them, a second opinion, and what a refusal offers."""

import pickle

import numpy as np
import pytest
from scipy.stats import beta

import skerry
from benchmarks.threshold_cases import attainable_case, made_up_scores, tuned

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")

ASKED = {"objective": "predicted_share", "class": "ask"}
EACH_PRECISE = {"objective": "precision", "each_class": True, "min": 0.9}
ROUTING = {"actions": {"ask": 0}, "aim": ASKED, "limits": [EACH_PRECISE]}


def tickets(n_classes, n_rows, seed=0):
    """Labels, probabilities, and columns. The large model fails most where the small one does."""
    rng = np.random.default_rng(seed)
    y, p = made_up_scores(n_rows, n_classes, rng, strength=4)
    fails = rng.random(n_rows) < np.where(p.argmax(axis=1) == y, 0.02, 0.4)
    large = np.where(fails, (y + 1) % n_classes, y)
    return y, p, {"large": large, "team": rng.choice(["a", "b"], n_rows), "sum": rng.random(n_rows)}


@pytest.fixture(scope="module")
def many():
    return tickets(60, 9_000)


@pytest.fixture(scope="module")
def routed(many):
    y, p, _ = many
    rows = np.flatnonzero((y != 7) | (np.cumsum(y == 7) <= 15))[:6_000]
    return tuned(y[rows], p[rows], **ROUTING), y[rows], p[rows]


def test_each_class_that_is_given_meets_its_bound_and_the_others_are_named(routed):
    model, y, p = routed
    decided, report = model.predict(p), model.report_
    by_class = report.estimates["search"].by_class
    for k, line in enumerate(by_class):
        given, right = (decided == k).sum(), ((decided == k) & (y == k)).sum()
        assert (line.label, line.rows, line.given, line.right) == (k, (y == k).sum(), given, right)
        assert line.passed_on == ((decided == "ask") & (y == k)).sum()
        assert not given or beta.ppf(0.05, right, given - right + 1) >= 0.9
    never = {each.label: each for each in report.never_given}
    assert set(never) == {each.label for each in by_class if not each.given}
    assert never[7].needed > never[7].rows == (p.argmax(axis=1) == 7).sum()
    assert "class_never_given" in [each.code for each in report.notices]
    assert report.limits[0].met and report.limits[0].label not in never


def test_it_decides_as_many_rows_as_thresholds_by_hand(routed):
    model, y, p = routed
    by_hand = 0
    for k in range(p.shape[1]):
        rows = np.flatnonzero(p.argmax(axis=1) == k)
        right = (y[rows[np.argsort(-p[rows, k])]] == k).cumsum()
        given = np.arange(1, len(rows) + 1)
        by_hand += given[beta.ppf(0.05, right, given - right + 1) >= 0.9].max(initial=0)
    assert (model.predict(p) != "ask").sum() >= by_hand > 1_000


def test_the_stated_thresholds_are_the_rule(routed):
    model, _, p = routed
    (rule,) = model.report_.class_thresholds
    second, top = np.sort(p, axis=1)[:, -2:].T
    sureness, first = {"probability": top, "ratio": top / second}[rule.measure], p.argmax(axis=1)
    is_kept = sureness >= np.array(rule.thresholds, float)[first]
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(p) != "ask", is_kept)


@pytest.mark.parametrize("n_classes", [40, 200])
def test_a_report_stays_short_and_has_the_commonest_mistakes(n_classes):
    y, p, _ = tickets(n_classes, 3_000)
    model = tuned(y, p)
    report, search, first = model.report_, model.report_.estimates["search"], model.predict(p)
    counts = np.bincount((y * n_classes + first)[first != y])
    worst = search.mistakes[0]
    assert worst.rows == counts.max() == counts[worst.true * n_classes + worst.predicted]
    assert len(str(report)) < 3_000
    if n_classes > 50:
        assert search.confusion is None and len(report.model_dump_json()) < 600 * n_classes


@pytest.mark.parametrize("n_classes", [3, 60])
def test_a_class_can_be_ruled_out_by_hand(n_classes):
    y, p, _ = tickets(n_classes, 1_200)
    assert np.array_equal(tuned(y, p, never=[0]).predict(p), 1 + p[:, 1:].argmax(axis=1))
    decided = tuned(y, p, never=[0], actions={"ask": 0.4}).predict(p)
    assert (decided[p.argmax(axis=1) == 0] == "ask").all() and 1 in decided


def test_a_class_that_is_ruled_out_is_not_offered_as_an_aim():
    y, p, _ = tickets(3, 600)
    limits = [{"objective": "error_rate", "max": 0.9}]
    assert tuned(y, p, never=[0], limits=limits).report_.limits[0].used_up_by.label in (1, 2)


def test_costs_of_many_classes_give_the_bayes_rule(many):
    p, columns = many[1][:2_000], {"sum": many[2]["sum"][:2_000]}
    y = np.random.default_rng(0).multinomial(1, p).argmax(axis=1)  # so that p is calibrated
    costs, actions = {3: {4: 30, "ask": 0}, 5: {3: {"column": "sum", "times": 9}}}, {"ask": 0.3}
    matrices = np.tile(np.column_stack([1 - np.eye(60), np.full(60, 0.3)]), (len(y), 1, 1))
    matrices[:, 3, 4], matrices[:, 3, 60], matrices[:, 5, 3] = 30, 0, 9 * columns["sum"]
    model = tuned(y, p, columns, costs=costs, actions=actions)
    expected = np.einsum("nk,nka->na", p, matrices).argmin(axis=1)
    assert [60 if d == "ask" else d for d in model.predict(p, columns=columns)] == expected.tolist()
    cost = matrices[np.arange(len(y)), y, expected].mean()
    assert model.report_.estimates["search"].cost.value == pytest.approx(cost)


@pytest.mark.parametrize("rule_by_group", [False, True])
def test_a_limit_holds_in_each_group_of_many_classes(many, rule_by_group):
    y, p, columns = many
    limits = [{"objective": "selective_error", "max": 0.03, "each_group": True}]
    wish = ROUTING | {"limits": limits, "by": "team", "rule_by_group": rule_by_group}
    model = tuned(y, p, columns, **wish)
    decided = model.predict(p, columns=columns)
    for group in model.report_.estimates["search"].groups:
        rows = (columns["team"] == group.group) & (decided != "ask")
        error = np.mean(decided[rows] != y[rows])
        assert (
            0.015 < group.figures["selective_error"].value == pytest.approx(error) and error < 0.03
        )


@pytest.mark.parametrize("n_classes", [3, 60])
def test_figures_are_those_of_the_final_answer(n_classes):
    y, p, columns = tickets(n_classes, 4_000)
    small, large = np.mean(p.argmax(axis=1) != y), np.mean(columns["large"] != y)
    limits = [{"objective": "error_rate", "max": (2 * small + large) / 3}]
    actions = {"ask": {"answer": "large", "cost": 0.25}}
    model = tuned(y, p, columns, actions=actions, aim=ASKED, limits=limits, costs={0: {1: 5}})
    decided, search = model.predict(p), model.report_.estimates["search"]
    final = np.where(is_asked := decided == "ask", columns["large"], decided)
    assert search.error_rate.value == pytest.approx(np.mean(final != y))
    assert 0 < search.figures["predicted_share:ask"].value == pytest.approx(is_asked.mean())
    cost = np.where((y == 0) & (final == 1), 5, final != y) + 0.25 * is_asked
    assert search.cost.value == pytest.approx(cost.mean())
    recall = search.by_class[1].recall if search.by_class else search.figures["recall:1"]
    assert recall.value == pytest.approx(np.mean(final[y == 1] == 1))


def test_an_audit_and_a_retune_of_many_classes(many, routed):
    model, (y, p) = routed[0], (each[7_000:] for each in many[:2])
    audit = model.audit(p, y)
    assert audit.verdict == "unsure" and not audit.decision_mix.moved
    assert [each.given for each in audit.by_class] == [
        (model.predict(p) == k).sum() for k in range(60)
    ]
    best = max(audit.by_class, key=lambda each: each.right).label
    broken = model.audit(p, np.where(y == best, 0 if best else 1, y))
    assert (broken.verdict, broken.limits[0].test_class) == ("broken", best)
    assert broken.class_mix.moved
    rows = y != 7  # a rare class need not be among the fresh rows
    retuned = model.retune(p[rows], y[rows])
    assert 7 in [each.label for each in retuned.report_.never_given]


def test_an_audit_does_not_guess_at_unlabelled_answers(many):
    y, p, columns = many
    limits = [{"objective": "error_rate", "max": 0.11}]
    wish = {"actions": {"ask": {"answer": "large"}}, "aim": ASKED, "limits": limits}
    model = tuned(y[:6_000], p[:6_000], {"large": columns["large"][:6_000]}, **wish)
    y, p, fresh = y[6_000:], p[6_000:], {"large": columns["large"][6_000:]}
    audit = model.audit(p, np.where(model.predict(p) == "ask", None, y), columns=fresh)
    assert audit.error_rate.value is None and audit.verdict is None


def test_columns_of_many_classes_in_another_order_are_warned_of(many):
    y, p, _ = many
    assert not tuned(y, p).report_.warnings
    assert len(tuned(y, p[:, [1, 0, *range(2, 60)]]).report_.warnings) == 1


@pytest.mark.parametrize(
    ("wish", "large", "code", "field"),
    [
        ({}, [0, 1, 9], "unknown_class", "actions.ask.answer"),
        ({}, [0, 1, None], "invalid_value", "actions.ask.answer"),
        ({"actions": {"ask": {"answer": "other"}}}, [0], "unknown_column", "columns"),
        ({"actions": {"ask": {"cost": 1}}}, [0], "invalid_request", None),
        ({"never": [9]}, [0], "unknown_class", "never"),
        ({"never": [0, 1, 2]}, [0], "invalid_request", "never"),
        (
            {
                "actions": {},
                "never": [1],
                "limits": [{"objective": "recall", "class": 1, "min": 0.5}],
            },
            [0],
            "invalid_request",
            "limits.0",
        ),
        ({"limits": [EACH_PRECISE | {"class": 1}]}, [0], "invalid_request", None),
        (
            {"limits": [EACH_PRECISE | {"objective": "error_rate"}]},
            [0],
            "invalid_request",
            "limits.0.each_class",
        ),
    ],
)
def test_bad_input_is_refused(wish, large, code, field):
    y, p, _ = tickets(3, 60)
    columns = {"large": np.resize(np.array(large, object), 60)}
    with pytest.raises(skerry.InvalidInput) as caught:
        tuned(y, p, columns, **{"actions": {"ask": {"answer": "large"}}} | wish)
    assert caught.value.code == code and field in (None, caught.value.field)


def test_more_classes_than_the_limit_are_refused():
    with pytest.raises(skerry.InvalidInput) as caught:
        tuned(np.arange(1_001).repeat(3), np.eye(1_001).repeat(3, axis=0))
    assert caught.value.context == {"limit": "max_score_classes", "max": 1_000}


@pytest.mark.parametrize("seed", [0, 1, 2, *range(4, 10), 212, 278])
def test_what_a_threshold_for_each_class_can_meet_is_not_refused(seed):
    y, p, columns, selection = attainable_case(seed)
    assert all(each.met for each in tuned(y, p, columns, **selection).report_.limits)


@pytest.mark.parametrize("n_classes", [2, 4, 60])
def test_the_limits_that_a_refusal_offers_are_accepted(n_classes):
    y, p = made_up_scores(3_000, n_classes, np.random.default_rng(1), strength=1.5)
    limits = [{"true": 0, "max": 0.1}, {"objective": "precision", "class": 0, "min": 0.95}]
    with pytest.raises(skerry.LimitsUnmet) as caught:
        tuned(y, p, limits=limits)
    context = caught.value.context
    assert context["price"] is None and context["is_certain"] == bool(context["too_few_rows"])
    offered = [
        limit | ({} if found["met"] else {side: found["bound"]})
        for limit, side, found in zip(limits, ("max", "min"), context["limits"], strict=True)
    ]
    assert offered == context["nearest_limits"] != limits
    assert all(each.met for each in tuned(y, p, limits=offered).report_.limits)
