"""The chooser and the kept model: what is shown is what is applied, and it can be read."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.web.browsing import press, settled, type_and_preview

TICKETS = [
    f"Account - {topic} reset requested by post"
    for topic in ("password", "two-factor", "security PIN")
]


def opening_preview(page, act):
    with page.expect_response(re.compile("preview=true")) as answer:
        act()
    settled(page)
    return answer.value.json()


@pytest.fixture
def keep(server):
    def keep(result, **selection):
        answer = server.http.post(f"/v1/{result['path']}/selections", json=selection)
        return answer.raise_for_status().json()

    return keep


def test_the_costs_shown_are_the_costs_applied(page, surface_job):
    first = opening_preview(page, lambda: page.goto(f"/#/{surface_job['path']}"))
    assert first["selection"]["method"] == "min_cost"
    a, b = first["classes"][:2]
    label = f"The cost of “{a}” taken for “{b}”"
    dearer = type_and_preview(page, label, "5")
    rates = [each["estimates"]["search"]["rates"][0][1]["value"] for each in (first, dearer)]
    assert rates[1] <= rates[0] and dearer["selection"]["costs"] == {a: {b: 5}}
    assert type_and_preview(page, label, "") == first

    page.get_by_label("Aim, within the limits").select_option("Treat the classes alike")
    expect(page.get_by_label(label)).to_be_hidden()


def test_a_percentage_is_a_percentage(page, error_tradeoff_job):
    page.refusals = [422]
    opening_preview(page, lambda: page.goto(f"/#/{error_tradeoff_job['path']}"))
    refusal = type_and_preview(page, "Share of rows wrong, at most", "1%")
    assert refusal["context"]["limits"][0]["limit"]["max"] == 0.01
    expect(page.locator(".limits .unmet")).to_contain_text("at most 1.0%")
    expect(page.get_by_label("How sure a limit must be")).to_be_visible()
    page.get_by_label("Number of columns used, at most").fill("1%")
    expect(page.get_by_role("alert")).to_contain_text("with no unit")


def test_a_kept_model_says_what_is_reweighted_and_what_to_doubt(page, server, finished, keep):
    rng = np.random.default_rng(0)
    rows = [f"{rng.normal(n % 2):.3f},{rng.normal():.3f},{'ab'[n % 2]}\n" for n in range(100)]
    table = server.http.post("/v1/datasets", content="x,y,kind\n" + "".join(rows * 3)).json()
    job = finished("jobs", data={"dataset": table["id"], "target": "kind"}, family={"name": "knn"})
    model = keep(job, method="farthest", priors={"a": 0.95})
    page.goto(f"/#/models/{model['id']}")

    test = model["estimates"]["test"]
    counted = 1 - np.trace(test["confusion"]) / test["rows"]
    for name, share in (
        ("Cases wrong, at your class shares", test["error_rate"]["value"]),
        ("Wrong among these rows", counted),
    ):
        cell = page.get_by_role("row", name=name).get_by_role("cell").last
        assert float(cell.inner_text().partition("%")[0]) == pytest.approx(100 * share, abs=0.051)
    (copies,) = [each for each in job["notices"] if each["code"] == "copies_kept_together"]
    expect(page.locator(".note.defaults")).to_contain_text(copies["plain"])
    (reweighted,) = [each for each in model["notices"] if each["code"] == "reweighted"]
    expect(page.locator(".note.warning")).to_contain_text(reweighted["plain"])
    expect(page.locator("main")).not_to_contain_text(re.compile(r"Expect these|data\.[a-z]|`"))


@pytest.mark.parametrize(
    ("selection", "is_editable"),
    [
        (
            {"limits": [{"objective": "recall", "class": "=1+1", "min": 0.4}], "confidence": 0.9},
            True,
        ),
        (
            {
                "costs": {"=1+1": {"__proto__": 2}},
                "actions": {"ask": 0.3},
                "by": {"column": "width", "cuts": [1]},
            },
            True,
        ),
        ({"aim": {"objective": "f1", "class": "=1+1"}}, True),
        ({"limits": [{"true": "=1+1", "min": 0.001, "max": 0.6}], "confidence": None}, False),
        ({"method": "knee"}, False),
    ],
)
def test_any_selection_makes_the_round_trip(page, comparison, keep, selection, is_editable):
    model = keep(comparison, **selection)
    page.goto(f"/#/models/{model['id']}")
    again = opening_preview(page, page.get_by_role("link", name="Back to the chooser").click)
    assert f"/#/{comparison['path']}/choose" in page.url
    assert again["selection"] == model["selection"]
    expect(page.get_by_label("The limit on “=1+1” found")).to_be_visible(visible=is_editable)
    if not is_editable:
        press(page, "Drop those settings and edit the rest")
        expect(page.get_by_label("The limit on “=1+1” found")).to_be_visible()


def test_long_names_differ_and_can_be_read_in_full(page, finished, upload):
    names = [*TICKETS, "Account - password and e-mail reset requested by post"]
    names += [name.replace("Account", "Account and billing") for name in TICKETS]
    job = finished("jobs", data=upload(names), family={"name": "knn"})
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"/#/{job['path']}")
    settled(page)
    headers = page.locator(".matrix th > span")
    assert len(set(headers.all_inner_texts())) == len(names)
    assert headers.evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth + 1)"), (
        "a name is clipped"
    )
    page.get_by_text("Names in full").press("Enter")
    for name in names:
        expect(page.locator(".names").get_by_role("cell", name=name, exact=True)).to_be_visible()

    page.get_by_role("link", name="Trade-offs").click()
    card = page.locator("figure", has=page.locator("[data-figure=parallel]"))
    card.get_by_text("Names in full").click()
    expect(card.get_by_role("cell", name=names[0], exact=True)).to_be_visible()
    expect(card.locator(".ytick").first).to_be_attached()
    ticks = card.locator(".ytick").all_text_contents()
    assert len(set(ticks)) == len(ticks) == 20


def test_arrows_stay_among_costs_and_escape_keeps_the_focus(page, surface_job):
    page.refusals = [422]
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"/#/{surface_job['path']}")
    settled(page)
    a, b, c, _ = surface_job["result"]["classes"]
    page.get_by_label(f"The cost of “{a}” taken for “{b}”").press("ArrowDown")
    page.keyboard.press("Escape")
    expect(page.get_by_label(f"The cost of “{c}” taken for “{b}”")).to_be_focused()
    expect(page.locator("td:focus-within .editor")).to_have_css("opacity", "0")

    page.keyboard.press("Shift+Tab")
    page.keyboard.type("0")
    expect(page.get_by_role("button", name="Nothing meets these limits")).to_be_in_viewport()


def test_limits_that_conflict_have_no_price_but_a_curve(page, finished, upload):
    page.refusals = [422]
    job = finished("jobs", data=upload("ab"), family={"name": "mlr"}, search={"generations": 1})
    page.goto(f"/#/{job['path']}")
    type_and_preview(page, "The limit on “a” taken for “b”", "5")
    refusal = type_and_preview(page, "The limit on “b” taken for “a”", "5")
    assert refusal["code"] == "limits_unmet"
    settled(page, "refused")
    expect(page.locator(".price")).to_have_count(0)
    with page.expect_response(re.compile("/curve")) as answer:
        page.get_by_role("button", name="See its price").first.click()
    met = [point["at"] for point in answer.value.json()["points"] if point["value"] is not None]
    expect(page.locator("[data-figure=limit_curve][data-drawn]")).to_be_visible()
    assert "code" not in type_and_preview(page, "The limit on “a” taken for “b”", f"{met[0]:%}")


def test_what_is_typed_is_neither_lost_nor_misread(page, surface_job):
    page.refusals = [503, 422]
    page.goto(f"/#/{surface_job['path']}")
    a, b, c, _ = surface_job["result"]["classes"]
    filled = page.get_by_label(f"The cost of “{a}” taken for “{c}”")
    settled(page)
    page.route(re.compile("preview=true"), lambda route: route.fulfill(status=503), times=1)
    filled.fill("5")
    settled(page, "refused")
    again = opening_preview(page, lambda: press(page, "Try again"))
    assert again["selection"]["costs"] == {a: {c: 5}}

    page.get_by_label(f"The cost of “{a}” taken for “{b}”").press("ArrowRight")
    page.keyboard.type("7")
    expect(filled).to_have_value("7")

    page.get_by_text("Groups and fairness").click()
    page.get_by_label("Groups by").select_option("width")
    page.get_by_label("Cut into bands at").fill("1,500")
    expect(page.get_by_label("Cut into bands at")).to_have_attribute("aria-invalid", "true")
    preview = type_and_preview(page, "Cut into bands at", "0.5, 1.5")
    assert preview["selection"]["by"]["cuts"] == [0.5, 1.5]
