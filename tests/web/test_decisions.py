"""From a CSV to a model with a review queue and a limit by group, and on to an audit."""

import numpy as np
import onnx
from playwright.sync_api import expect

from skerry_schema.words import LABELS, VERDICTS
from tests.web.browsing import choose_file, downloaded, press, settled, type_and_preview


def loans(seed, drift=0.0, rows=1600):
    """With `drift`, good loans come to look like bad ones."""
    rng = np.random.default_rng(seed)
    is_bad = rng.random(rows) < 0.3
    risk = rng.normal(np.where(is_bad, 2, drift)).round(3)
    columns = risk, rng.integers(1, 50, rows), rng.choice(["north", "south"], rows)
    cells = zip(*columns, np.where(is_bad, "bad", "good"), strict=True)
    return "\n".join(
        ["risk,amount,region,outcome", *(",".join(map(str, row)) for row in cells)]
    ).encode()


def test_from_a_file_to_an_audit(page, server, tmp_path):
    page.goto("/")
    choose_file(page, "loans.csv", loans(0))
    page.get_by_text("More options").click()
    page.get_by_label("Generations").fill("2")
    press(page, "Start the search")
    settled(page)
    expect(page.get_by_label("Groups by")).to_be_hidden()

    for fold in ("A review queue", "Costs by amount", "Groups and fairness"):
        page.get_by_text(fold).click()
    page.get_by_label("Send unsure cases to a person").check()
    page.get_by_label("Reviewed, at most").fill("20")
    page.get_by_label("Costs grow with").select_option("amount")
    page.get_by_label("The multiple of the amount for “bad” taken for “good”").fill("0.1")
    page.get_by_label("Groups by").select_option("region")
    page.get_by_label("Hold the limits above in every group").check()
    preview = type_and_preview(page, "The limit on “good” taken for “bad”", "10")
    settled(page)
    wanted = preview["selection"]
    assert wanted["costs"] == {"bad": {"good": {"column": "amount", "times": 0.1, "plus": 0}}}
    assert [(each["max"], each["each_group"]) for each in wanted["limits"]] == [
        (0.1, True),
        (0.2, False),
    ]
    search = preview["estimates"]["search"]
    reviewed = [f"{rates[2]['value']:.1%}" for rates in search["rates"]]
    expect(page.locator("td.action b")).to_have_text(reviewed)
    south = search["groups"][1]["rates"][1][0]["value"]
    expect(page.get_by_role("row", name="south").locator("td").last).to_contain_text(f"{south:.1%}")
    page.get_by_role("button", name="See its price").first.click()
    expect(page.locator("[data-figure=limit_curve][data-drawn]")).to_be_visible()

    press(page, "Keep this choice")
    expect(page.get_by_role("heading", name="How it does")).to_be_visible()
    model = server.http.get(f"/v1/models/{page.url.rpartition('/')[2]}").json()
    assert model["selection"] == wanted
    expect(page.locator(".badge")).to_have_text(
        [VERDICTS[each["verdict"]] for each in model["limits"]]
    )
    graph = onnx.load(downloaded(page, "Download as ONNX", tmp_path / "model.onnx")).graph
    assert {each.name for each in graph.input} == set(model["features"])

    choose_file(page, "march.csv", loans(1, drift=1))
    expect(page.locator(".audit").get_by_role("row", name="in each group")).to_contain_text(
        "Broken"
    )
    report = downloaded(page, "Download report with this audit", tmp_path / "audit.html")
    assert "Fresh rows" in report.read_text(encoding="utf-8")
    page.refusals = [422]
    choose_file(page, "monday.csv", loans(2, rows=40))
    expect(page.locator(".audit .verdict")).to_contain_text("40")
    press(page, "Retune on these rows")
    expect(page.get_by_role("button", name="Retune with the nearest limits")).to_be_visible()
    expect(page.locator(".audit")).not_to_contain_text(LABELS["confidence"])

    page.get_by_label("Or a stored table").select_option(label="march.csv")
    press(page, "Retune on these rows")
    expect(page.get_by_role("heading", name="Your retuned mlr model")).to_be_visible()
    expect(page.locator(".limits .met")).to_have_count(2)
