"""From a file to a readable tree, to a rule for 77 classes, and to a regression with a limit."""

import io
import sqlite3

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.special import softmax

from tests.web.browsing import (
    choose_file,
    downloaded,
    press,
    set_generations,
    settled,
    started,
    type_and_preview,
)


def as_file(**columns):
    return pd.DataFrame(columns).to_csv(index=False).encode()


def loans(rows=600):
    rng = np.random.default_rng(0)
    income, debt = rng.normal(50, 15, rows).round(1), rng.random(rows).round(2)
    home = rng.choice(["owns", "rents", "<b>other</b>"], rows)
    is_bad = ((debt > 0.6) & (home != "owns")) | (income < 32)
    outcome = np.where(is_bad ^ (rng.random(rows) < 0.08), "bad", "good")
    return as_file(income=income, debt=debt, home=home, outcome=outcome)


def tickets(rows=4000, n_classes=77):
    """A small model's probabilities, and the answer of a larger one that is seldom wrong."""
    rng = np.random.default_rng(0)
    names, y = np.array([f"card_topic_{k}" for k in range(n_classes)]), np.arange(rows) % n_classes
    clarity = np.linspace(1.5, 4, n_classes)
    signal = rng.normal(size=(rows, n_classes)) + np.eye(n_classes)[y] * clarity
    scores = softmax(signal * clarity - clarity**2 / 2, axis=1).round(5)
    large = np.where(rng.random(rows) < 0.97, y, rng.integers(n_classes, size=rows))
    return as_file(**dict(zip(names, scores.T, strict=True)), large=names[large], topic=names[y])


def deliveries(rows=800):
    rng = np.random.default_rng(0)
    km, depot = rng.uniform(1, 30, rows).round(1), rng.choice(["north", "south"], rows)
    minutes = 15 + 2 * km + 6 * (depot == "south") + rng.normal(size=rows) * (2 + km / 5)
    return as_file(km=km, depot=depot, minutes=minutes.round(1))


@pytest.fixture
def keep_choice(page, server):
    """Keeps the choice, and checks that the way back leads to the same one, in boxes."""

    def keep_choice():
        settled(page)
        press(page, "Keep this choice")
        expect(page.get_by_role("heading", name="How it does")).to_be_visible()
        id = page.url.rpartition("/")[2]
        page.get_by_role("link", name="Back to the chooser").click()
        settled(page)
        expect(page.locator(".read-only")).to_have_count(0)
        page.goto(f"/#/models/{id}")
        return server.http.get(f"/v1/models/{id}").json()

    return keep_choice


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth === 360")
    page.set_viewport_size({"width": 1280, "height": 900})


def test_from_a_file_to_a_readable_tree(page, server, keep_choice, tmp_path):
    page.goto("/")
    choose_file(page, "loans.csv", loans())
    page.get_by_label("Trade error against simplicity").check()
    page.get_by_label("Against", exact=True).select_option("leaves")
    set_generations(page, 40)
    assert started(page)["family"]["name"] == "tree"
    preview = type_and_preview(page, "Leaves of the tree, at most", "4")
    leaves = [node["outcome"] for node in preview["outline"]["nodes"] if node["outcome"]]
    assert 2 <= len(leaves) <= 4
    expect(page.locator(".beside .tree .leaf")).to_have_text(leaves)
    expect(page.locator(".beside [data-figure=tradeoff][data-drawn]")).to_be_visible()
    fits_a_phone(page)

    model = keep_choice()
    expect(page.locator(".tree .leaf")).to_have_text(leaves)
    text = downloaded(page, "Download as text", tmp_path / "tree.txt").read_text(encoding="utf-8")
    assert all(node["condition"] in text for node in model["outline"]["nodes"][1:])
    sql = downloaded(page, "Download as SQL", tmp_path / "tree.sql").read_text(encoding="utf-8")
    rows, database = pd.read_csv(io.BytesIO(loans())), sqlite3.connect(":memory:")
    rows.to_sql("t", database)
    decided = [each for (each,) in database.execute(f"SELECT {sql} FROM t")]
    database.close()
    asked = {"rows": rows.to_dict("records")}
    served = server.http.post(f"/v1/models/{model['id']}/predict", json=asked).json()
    assert decided == served["predictions"]


def test_from_a_file_to_a_rule_for_77_classes(page, keep_choice):
    page.goto("/")
    page.get_by_label("I have my own model's probabilities").check()
    choose_file(page, "tickets.csv", tickets())
    assert started(page)["data"]["target"] == "topic"
    settled(page)
    page.get_by_text("A review queue").click()
    page.get_by_label("Send unsure cases to a person").check()
    page.get_by_label("Aim, within the limits").select_option("Send the fewest to review")
    page.get_by_label("Never give “card_topic_76”").check()
    preview = type_and_preview(page, "Each class right when given, at least", "80")
    settled(page)
    (limit,) = preview["selection"]["limits"]
    assert (limit["objective"], limit["each_class"], limit["min"]) == ("precision", True, 0.8)
    assert preview["selection"]["never"] == ["card_topic_76"]

    lines = page.locator(".classes tbody tr:visible")
    expect(lines).to_have_count(77)
    unshown = {each["class"] for each in preview["never_given"]} | {"card_topic_76"}
    assert 1 < len(unshown) < 70
    expect(page.locator(".never:not(:empty)")).to_have_count(len(unshown))
    press(page, "Given")
    given = sorted(each["given"] for each in preview["estimates"]["search"]["by_class"])
    expect(lines.locator(".given")).to_have_text(list(map(str, given)))
    page.get_by_label("Find a class").fill("Topic 7")
    expect(lines).to_have_count(8)
    fits_a_phone(page)

    page.get_by_label("Each class right when given, at least").fill("")
    page.get_by_label("The second opinion is in").select_option("large")
    type_and_preview(page, "Cases wrong, at most", "8")
    model = keep_choice()
    assert model["selection"]["actions"]["review"]["answer"] == "large"
    assert model["limits"][0]["bound"] <= 0.08 and "large" not in model["features"]
    expect(page.locator(".classes").first.locator("tbody tr")).to_have_count(77)

    page.get_by_role("link", name="Back to the chooser").click()
    page.get_by_label("Aim, within the limits").select_option("Lower the total cost")
    settled(page)
    page.get_by_text("The commonest mistakes").click()
    page.get_by_role("button", name="Limit or price it").first.click()
    settled(page)
    name = page.locator(".named-mistakes p").inner_text()
    ((truth, row),) = type_and_preview(page, f"The cost of {name}", "9")["selection"][
        "costs"
    ].items()
    assert name.startswith(f"“{truth}”") and list(row.values()) == [9]


def test_from_a_file_to_a_regression_with_a_limit(page, keep_choice):
    page.goto("/")
    choose_file(page, "deliveries.csv", deliveries())
    page.get_by_label("Against", exact=True).select_option("n_features")
    set_generations(page, 12)
    assert started(page)["family"]["name"] == "linear"
    dear = type_and_preview(page, "The cost of each unit too low", "3")
    assert (dear["selection"]["method"], dear["selection"]["under_cost"]) == ("min_cost", 3)
    assert dear["estimates"]["search"]["figures"]["under_share"]["value"] == pytest.approx(
        0.25, 0.2
    )

    page.get_by_label("The cost of each unit too low").fill("")
    preview = type_and_preview(page, "Share of rows predicted too low, at most", "10")
    assert preview["selection"]["aim"]["objective"] == "mean_over"
    share = preview["estimates"]["search"]["figures"]["under_share"]["value"]
    expect(page.locator(".limits .met")).to_contain_text(f"{share:.1%}")
    expect(page.locator("[data-figure=sides][data-drawn]")).to_be_visible()
    expect(page.locator(".terms tbody tr")).to_have_count(len(preview["outline"]["terms"]))
    fits_a_phone(page)

    model = keep_choice()
    assert model["limits"][0]["bound"] <= model["limits"][0]["limit"]["max"] == 0.1
    choose_file(page, "april.csv", deliveries(500))
    press(page, "Retune on these rows")
    expect(page.get_by_role("heading", name="Your retuned linear model")).to_be_visible()
