import html
import json
import re

import numpy as np
import plotly.graph_objects as go
import pytest

from skerry_schema.base import Estimate
from skerry_service.figures import style, wording
from skerry_service.figures.names import ShortNames


@pytest.fixture
def figures(server):
    def figures(result):
        answers = server.http.get(f"/v1/{result['path']}/figures").raise_for_status().json()
        return {answer["name"]: go.Figure(answer["figure"]) for answer in answers}

    return figures


@pytest.fixture
def front(server):
    def front(job, split):
        query = {"split": split, "limit": 1000}
        page = server.http.get(f"/v1/{job['path']}/front", params=query).raise_for_status().json()
        assert page["total"] == len(page["rows"])
        return dict(
            zip(page["columns"], map(np.array, zip(*page["rows"], strict=True)), strict=True)
        )

    return front


def named(figure, name):
    return [trace for trace in figure.data if trace.name == name]


def close(drawn, true):
    return np.allclose(drawn, true, rtol=1e-4, atol=1e-9)


def test_the_roc_curve_is_the_front_with_its_hull(finished, upload, figures, front):
    job = finished(
        "jobs", data=upload([False, True]), family={"name": "mlr"}, search={"generations": 4}
    )
    figure = figures(job)["roc"]
    false_alarm, miss = job["result"]["objectives"]
    for split in ("search", "test"):
        table, (points,) = front(job, split), named(figure, style.rows_name(split))
        assert close(points.x, table[false_alarm]) and close(points.y, 1 - table[miss])
    table, hull = front(job, "search"), named(figure, "Convex hull")[0]
    assert close(hull.x[1:-1], np.sort(table[false_alarm][table["on_hull"]]))
    assert figure.layout.yaxis.title.text == "“true” found"
    assert not figure.layout.annotations


def test_pairs_show_the_same_members_on_both_splits(surface_job, figures, front):
    figure = figures(surface_job)["pairs"]
    for split in ("search", "test"):
        table, traces = front(surface_job, split), named(figure, style.rows_name(split))
        assert len(traces) == 6
        for trace in traces:
            for axis, drawn in ((trace.xaxis, trace.x), (trace.yaxis, trace.y)):
                title = figure.layout[f"{axis[0]}axis{axis[1:]}"].title.text
                label = html.unescape(title)[1 : -len("” found")]
                error = sum(table[name] for name in table if name.startswith(f"rate:{label}->"))
                assert close(drawn, 1 - error[list(trace.customdata)])


def test_a_thinned_front_keeps_its_extremes_and_says_so(surface_job, figures, front):
    figure, table = figures(surface_job)["parallel"], front(surface_job, "search")
    lines = np.array(figure.data[0].x, dtype=float).reshape(-1, 13)[:, :-1]
    size = surface_job["result"]["front_size"]
    assert len(lines) < size
    assert (
        figure.layout.annotations[0].text == f"{len(lines)} of {size} points drawn, extremes kept"
    )
    names = [html.unescape(name).replace(" → ", "->") for name in figure.layout.yaxis.ticktext]
    rates = np.column_stack([table[f"rate:{name}"] for name in names])
    assert close(lines.min(axis=0), rates.min(axis=0)) and close(
        lines.max(axis=0), rates.max(axis=0)
    )
    assert close(lines[0].sum(), rates.sum(axis=1).min())


def test_the_histogram_counts_every_member(surface_job, figures, front):
    (trace,) = named(figures(surface_job)["distance"], "Test rows")
    assert sum(trace.y[:-1]) == surface_job["result"]["front_size"]
    width = trace.x[1] - trace.x[0]
    mean = np.average(np.array(trace.x[:-1]) + width / 2, weights=trace.y[:-1])
    assert abs(mean - front(surface_job, "test")["distance"].mean()) < width / 2


def test_a_tradeoff_marks_the_switch_back_and_the_features(tradeoff_job, figures, front):
    drawn, table = figures(tradeoff_job), front(tradeoff_job, "validation")
    (curve,), (cross,) = (
        named(drawn["tradeoff"], name) for name in ("Validation rows", "Switch-back")
    )
    assert close(curve.x, table["n_features"]) and close(curve.y, table["log_loss"])
    assert close(cross.y, table["log_loss"].min())
    squares = drawn["features"].data[0]
    used = {
        (member, html.unescape(name))
        for member, name in zip(squares.customdata, squares.text, strict=True)
    }
    assert used == {
        (k, name) for k, names in enumerate(table["features"]) for name in names.split(", ")
    }


def test_the_envelopes_enclose_m(finished, hostile_data, figures):
    problem, search = {"kind": "separability"}, {"generations": 8}
    job = finished(
        "jobs", data=hostile_data, family={"name": "knn"}, problem=problem, search=search
    )
    envelopes = named(figures(job)["curves"], "Envelope, search rows")
    area = np.mean([np.trapezoid(curve.y, curve.x) for curve in envelopes])
    assert area == pytest.approx(job["result"]["scores"]["search"]["M"]["value"], abs=0.003)


def test_a_comparison_is_drawn_best_first(comparison, figures):
    drawn, table = figures(comparison), comparison["tables"][0]
    labels = [entry["label"] for entry in table["entries"]]
    first, second = map(labels.index, table["ranking"])
    (dots,) = named(drawn["scores"], "Test rows")
    assert close(dots.x, [table["values"][k]["value"] for k in (first, second)])
    assert close(
        dots.error_x.array[0], table["values"][first]["high"] - table["values"][first]["value"]
    )
    assert drawn["delta"].data[0].z[0][1] == table["delta"][first][second]["value"]
    assert list(map(html.unescape, drawn["scores"].layout.yaxis.ticktext)) == table["ranking"]


def test_users_text_is_never_markup_or_a_template(surface_job, tradeoff_job, comparison, figures):
    for result in (surface_job, tradeoff_job, comparison):
        for figure in figures(result).values():
            assert not re.search(r"<[bi]>|</script|\$a\$|%\{x\} ", json.dumps(figure.to_dict()))


@pytest.mark.parametrize("most", [14, 16, 22])
def test_short_forms_differ(most):
    topics = ["password reset", "two-factor reset", "password and PIN reset"]
    names = [f"{area} - {topic}" for area in ("Account", "Accounts payable") for topic in topics]
    names += ["x" * 30 + middle + "y" * 30 for middle in ("a", "b", "a" * 20 + "b", "a" * 21)]
    short = ShortNames([*names, "cat"], most)
    assert len(set(short)) == len(names) + 1 and max(map(len, short)) <= most + 4
    assert list(short.in_full.values()) == names


def test_a_short_form_shows_the_word_that_differs():
    names = ShortNames(["Account - password reset", "Account - two-factor reset"], 14)
    assert list(names) == ["Acc…password…", "Acc…two-facto…"]


def test_over_fitting_is_claimed_only_where_validation_error_rises(server, tradeoff_job, front):
    error = front(tradeoff_job, "validation")["log_loss"]
    caption = server.http.get(f"/v1/{tradeoff_job['path']}/figures").json()[0]["caption"]
    assert ("a sign of over-fitting" in caption) == (error[-1] > error.min())


def test_a_long_name_keeps_its_end():
    assert style.text("Department of things number 12", 12) == "Departm…r 12"


@pytest.mark.parametrize(
    ("value", "log10", "text"),
    [
        (0.4321, -0.36, "0.432"),
        (0.0, -400.5, "3.2e-401"),
        (0.0, None, "0"),
        (1e-5, -5.0001, "1.0e-5"),
        (None, None, "–"),
    ],
)
def test_g_is_written_even_below_the_smallest_float(value, log10, text):
    assert (
        wording.number(Estimate(value=value, low=0, high=0, covers="nothing", log10=log10)) == text
    )
